"""Parse a CSV file into typed NumPy columns, with the same result on every platform.

`docs/your-data.md` states the format. A file that does not follow it raises `ValueError`.
"""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # the dtype depends on the file

MISSING_MARKERS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "."}
SAMPLE_ROW_COUNT = 50  # a longer file is split in compiled code, with the dtypes of these rows
MAX_LABEL_ROW_COUNT = 5
MAX_LEVEL_COUNT = 50  # a column with more distinct labels is free text, not a categorical variable
SUMMARY_LABEL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
NUMERAL_PATTERNS = {  # by decimal mark; the other mark or a space may separate thousands
    mark: re.compile(
        rf"[+-]?(((\d+|[1-9]\d{{0,2}}([{other} ]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?"
        r"|inf(inity)?)",
        re.ASCII | re.IGNORECASE,
    )
    for mark, other in (".,", ",.")
}


class Column(NamedTuple):
    """A value for each row or, with `codes`, the distinct values and each row's index into them."""

    values: Array
    codes: Array | None = None

    def decode(self, rows: slice = slice(None)) -> Array:
        return self.values[rows] if self.codes is None else self.values[self.codes[rows]]


def parse_csv(
    content: bytes, text_columns: Collection[str] = (), pandas: ModuleType | None = None
) -> dict[str, Column]:
    """Return each column as integers, floats, booleans or strings. `pandas` only splits long files faster.

    >>> [column.decode() for column in parse_csv(b"dose;country\\n1,5; NA\\nNA;FR\\n").values()]
    [array([1.5, nan]), array(['NA', 'FR'], dtype=object)]
    """
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line_number} is not UTF-8 text; save the file as CSV UTF-8") from None
    delimiter = _find_delimiter(text)
    columns = _split_columns(_clear_unquoted_na(text, delimiter), delimiter, text_columns, pandas)
    if unknown_names := set(text_columns) - set(columns):
        raise ValueError(f"text_columns has {min(unknown_names)!r}, but the columns are {list(columns)}")
    for name, column in columns.items():
        columns[name] = _clean_labels(column) if name in text_columns else _convert_cells(column, delimiter)
    inferred = {name: column for name, column in columns.items() if name not in text_columns}
    columns |= _convert_formatted_numbers(inferred, delimiter)
    for name in inferred:
        if columns[name].values.dtype == object:
            _reject_label_rows(name, columns[name])
            _reject_inconsistent_labels(name, columns[name])
            _reject_summary_row(name, columns)
    return columns


def _find_delimiter(text: str) -> str:
    """Return a semicolon, tab or bar if it splits the header and the first rows alike, or else a comma."""
    head = re.sub(r'"[^"]*"', "_", text[:50_000]).lstrip("\r\n")
    lines = [line for line in re.split(r"[\r\n]+", head, maxsplit=10)[:10] if line.strip()]
    if not lines:
        raise ValueError("the file is empty")
    for delimiter in ";\t|":
        counts = {line.count(delimiter) for line in lines}
        if delimiter in lines[0] and (len(counts) == 1 or "," not in lines[0]):
            return delimiter
    if "," not in lines[0] and lines[1:] and len(lines[0].split()) > 1:
        rows = [line.split() for line in lines[1:]]
        if all(len(row) > 1 and "," not in "".join(row) and _is_numeral(row[-1]) for row in rows):
            raise ValueError("the fields are separated by spaces; separate them with commas")
    return ","


def _clear_unquoted_na(text: str, delimiter: str) -> str:
    """Empty each bare NA in a file that quotes all its text, as R's `write.csv` does. "NA" stays text."""
    if not text.startswith('"') or "NA" not in text:
        return text
    segments = text.split('"')
    unquoted = '"'.join(segments[::2])
    if re.search(r"[^\W\d]", re.sub(r"NA|NaN|Inf|TRUE|FALSE|\d[eE]", "", unquoted[:50_000])):
        return text
    segments[::2] = re.sub(rf"NA(?<![^{delimiter}\r\n]NA)(?![^{delimiter}\r\n])", "", unquoted).split('"')
    return '"'.join(segments)


def _read_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the last line number and the fields of each row that is not a blank line."""
    lines = (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    # Without `strict`, an unclosed quotation mark would absorb the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = 0
    try:
        for row in reader:
            line_number = reader.line_num
            if len(row) > 1 or "".join(row).strip():
                yield line_number, row
    except csv.Error as error:
        raise ValueError(f"line {line_number + 1} has an unmatched quotation mark ({error})") from None


def _split_columns(
    text: str, delimiter: str, text_columns: Collection[str], pandas: ModuleType | None
) -> dict[str, Column]:
    """Return the cells of each named column, as strings or, in a long file, possibly as numbers."""
    rows = _read_rows(text, delimiter)
    header_line, header = next(((line, row) for line, row in rows if any(row)), (0, []))
    names = _parse_header(header, header_line)
    width = len(names)

    def validate_row(line_number: int, row: list[str]) -> list[str]:
        if len(row) < width or "".join(row[width:]).strip():
            raise ValueError(
                f"line {line_number} has {len(row)} field(s), but the header in line {header_line} has "
                f"{width}; remove any title or footnote, name every column, and quote values that contain "
                f"{delimiter!r}"
            )
        return row[:width]

    cells = [validate_row(*row) for row in islice(rows, SAMPLE_ROW_COUNT)]
    if len(cells) == SAMPLE_ROW_COUNT and delimiter == "," and _is_regular(text):
        sample = zip(names, np.array(cells, dtype=object).T, strict=True)
        dtypes = ["O" if name in text_columns else _choose_dtype(values) for name, values in sample]
        columns = None
        if pandas and not text_columns:  # pandas converts categories that are all numbers or all booleans
            columns = _split_with_pandas(text, header_line, dtypes, pandas)
        if columns := columns or _split_with_numpy(text, header_line, dtypes):
            return dict(zip(names, columns, strict=True))
    cells += (validate_row(*row) for row in rows)
    while cells and not "".join(cells[-1]).strip():  # a spreadsheet saves formatted but empty rows
        cells.pop()
    if not cells:
        raise ValueError("there are no rows below the header")
    return dict(zip(names, map(Column, np.array(cells, dtype=object).T), strict=True))


def _parse_header(header: list[str], line_number: int) -> list[str]:
    """Return the column names. As in pandas, a repeated name gets a suffix and row labels get a name."""
    labels = [_clean_label(field) for field in header]
    while labels and not labels[-1]:
        labels.pop()
    if all(map(_is_numeral, labels)):
        raise ValueError("there is no header; the first line must name the columns")
    if labels[0].lower().startswith("sep="):
        raise ValueError(f"line {line_number} is a 'sep=' directive, not the header; remove it")
    names: list[str] = []
    for index, label in enumerate(labels):
        name, copy_number = label or f"Unnamed: {index}", 0
        while name in names:
            copy_number += 1
            name = f"{label}.{copy_number}"
        names.append(name)
    return names


def _choose_dtype(sample: Array) -> str:
    try:
        return _parse_plain_numbers(sample.tolist()).dtype.str
    except ValueError:
        return "O"


def _is_regular(text: str) -> bool:
    """Test that the text has no unpaired quote, no space before a quote and no empty last row."""
    has_irregular_quotes = '"' in text and (text.count('"') % 2 or ', "' in text)
    return not has_irregular_quotes and bool(text[-1000:].rstrip().splitlines()[-1].strip(', "'))


def _split_with_pandas(
    text: str, header_line: int, dtypes: list[str], pandas: ModuleType
) -> list[Column] | None:
    """Split the rows with pandas. Return None if their lengths differ or a numeric column has text."""
    content = text.encode()
    try:
        table = pandas.read_csv(
            io.BytesIO(content),
            header=None,
            skiprows=header_line,
            dtype={index: "category" for index, dtype in enumerate(dtypes) if dtype == "O"},
            na_values={index: ["", "NA"] for index, dtype in enumerate(dtypes) if dtype != "O"},
            keep_default_na=False,
            low_memory=False,
        )
    except ValueError:
        return None
    # pandas pads a short row silently, so count the delimiters.
    unquoted = b"".join(content.split(b'"')[::2]) if '"' in text else content
    delimiter_count = np.count_nonzero(np.frombuffer(unquoted, np.uint8) == ord(","))
    if table.shape[1] != len(dtypes) or delimiter_count != (len(table) + 1) * (len(dtypes) - 1):
        return None
    columns = [
        Column(np.array(list(map(str, series.array.categories.tolist())), object), series.array.codes)
        if dtype == "O"
        else Column(series.to_numpy(copy=True))
        for dtype, (_, series) in zip(dtypes, table.items(), strict=True)
    ]
    return (
        columns if all(codes is not None or values.dtype.kind in "if" for values, codes in columns) else None
    )


def _split_with_numpy(text: str, header_line: int, dtypes: list[str]) -> list[Column] | None:
    """Split the rows with NumPy. Return None if their lengths differ."""
    for attempt in dict.fromkeys([tuple(dtypes), ("O",) * len(dtypes)]):
        # Before 2.3, NumPy truncates 1.5 in an integer column, with only a warning.
        with suppress(ValueError, DeprecationWarning), warnings.catch_warnings(action="error"):
            table = np.loadtxt(
                io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=""),
                dtype=[(f"f{index}", dtype) for index, dtype in enumerate(attempt)],
                delimiter=",",
                quotechar='"',
                comments=None,
                skiprows=header_line,
            )
            return [Column(table[f"f{index}"].copy()) for index in range(len(attempt))]
    return None


def _convert_cells(column: Column, delimiter: str) -> Column:
    """Convert plain numbers and booleans. Return anything else as cleaned labels."""
    if column.values.dtype != object:
        return column
    # With another delimiter, 1.250 may have a thousands separator, which only the whole file can show.
    if delimiter == ",":
        with suppress(ValueError):
            return Column(_parse_plain_numbers(column.values.tolist()), column.codes)
    column = _clean_labels(column)
    booleans = {"true": True, "false": False} | dict.fromkeys(MISSING_MARKERS, np.nan)
    if all(label.lower() in booleans for label in column.values):
        values = [booleans[label.lower()] for label in column.values]
        if any(isinstance(value, bool) for value in values):
            return Column(np.array(values, dtype=object if np.isnan(values).any() else bool), column.codes)
    return column


def _parse_plain_numbers(cells: list[str]) -> Array:
    try:
        values: Array = np.fromiter(map(int, cells), np.int64, len(cells))
    except (ValueError, OverflowError):
        numerals = map({"": "nan", "NA": "nan"}.get, cells, cells)
        values = np.fromiter(map(float, numerals), float, len(cells))
    text = "".join(cells)
    if "_" in text or not text.isascii():  # Python accepts 1_000, and digits of any script
        raise ValueError("not plain numbers")
    return values


def _clean_label(cell: str) -> str:
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\u00a0", " ").replace("\u200b", "")
    return cell.strip()


def _clean_labels(column: Column) -> Column:
    """Strip and normalise each distinct label. The result always has `codes`."""
    if column.codes is None:
        cells = column.values.tolist()
        indexes = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
        column = Column(
            np.array(list(indexes), object), np.fromiter(map(indexes.get, cells), int, len(cells))
        )
    return Column(np.array([_clean_label(cell) for cell in column.values], object), column.codes)


def _normalize_numeral(label: str) -> str:
    """Replace full-width digits, the minus sign and narrow spaces. NFKC would also turn 10² into 102."""
    if label.isascii():
        return label
    return label.translate(str.maketrans("０１２３４５６７８９．，－−\u2009\u202f", "0123456789.,--  "))


def _is_numeral(label: str) -> bool:
    return any(pattern.fullmatch(_normalize_numeral(label)) for pattern in NUMERAL_PATTERNS.values())


def _is_numeric_cell(label: object) -> bool:
    return isinstance(label, str) and (label.lower() in MISSING_MARKERS or _is_numeral(label))


def _convert_formatted_numbers(columns: dict[str, Column], delimiter: str) -> dict[str, Column]:
    """Convert the text columns that hold only numbers, using one decimal mark for the whole file."""
    numerals = {
        name: {cell: _normalize_numeral(cell) for cell in cells if cell.lower() not in MISSING_MARKERS}
        for name, (cells, _) in columns.items()
        if cells.dtype == object and all(map(_is_numeric_cell, cells))
    }
    if not numerals:
        return {}
    has_fractions = any(np.any(_get_finite_numbers(values) % 1) for values, _ in columns.values())
    marks = {"."} if has_fractions else set(NUMERAL_PATTERNS)
    for name, column_numerals in numerals.items():
        for cell, numeral in column_numerals.items():
            marks = {mark for mark in marks if NUMERAL_PATTERNS[mark].fullmatch(numeral)}
            # Between commas, "1,2" is as likely to be a list of choices as a number.
            if not marks or (delimiter == "," and "." not in marks):
                raise _create_numeral_error(name, cell, "does not use the file's decimal mark")
    converted = {}
    for name, column_numerals in numerals.items():
        plain = {}
        for cell, numeral in column_numerals.items():
            readings = {numeral.replace(".,".replace(mark, ""), "").replace(mark, ".") for mark in marks}
            if len(readings) > 1 and (delimiter != "," or "," in numeral):
                raise _create_numeral_error(name, cell, f"could be {' or '.join(sorted(readings))}")
            plain[cell] = max(readings, key=len).replace(" ", "")
        cells, codes = columns[name]
        converted[name] = Column(_parse_plain_numbers([plain.get(cell, "") for cell in cells]), codes)
    return converted


def _get_finite_numbers(values: Array) -> Array:
    return values[np.isfinite(values)] if values.dtype.kind in "if" else np.empty(0)


def _create_numeral_error(name: str, cell: str, reason: str) -> ValueError:
    return ValueError(
        f"{cell!r} in column {name!r} {reason}; save the file with commas between fields, decimal points "
        f"and no thousands separators, or pass text_columns=[{name!r}] if the column is text"
    )


def _reject_label_rows(name: str, column: Column) -> None:
    """Raise if a column is numeric except for its first rows, which then hold units or a second header."""
    if not any(isinstance(cell, str) and _is_numeral(cell) for cell in column.values[:SAMPLE_ROW_COUNT]):
        return
    cells = column.decode()
    top = cells[: min(MAX_LABEL_ROW_COUNT, len(cells) // 3)]
    labels = [cell for cell in top if isinstance(cell, str) and not re.search(r"\d", cell)]
    labels = [label for label in labels if not _is_numeric_cell(label)]
    rest = cells[len(top) :]
    if labels and all(map(_is_numeric_cell, rest)) and any(map(_is_numeral, rest)):
        raise ValueError(
            f"column {name!r} has {labels[0]!r} above its numbers; keep one header row, with no title or "
            f"units row, and leave missing cells empty, or pass text_columns=[{name!r}] if the column is text"
        )


def _reject_inconsistent_labels(name: str, column: Column) -> None:
    """Raise if two levels differ only in case, width or a final period. "Aa" and "aa" are exempt."""
    labels = dict.fromkeys(label for label in column.values if isinstance(label, str) and len(label) > 2)
    if len(labels) > MAX_LEVEL_COUNT:
        return
    spellings: dict[str, str] = {}
    for label in labels:
        other = spellings.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if other != label:
            raise ValueError(
                f"column {name!r} has both {other!r} and {label!r}; use one spelling, or pass "
                f"text_columns=[{name!r}] if they are different levels"
            )


def _reject_summary_row(name: str, columns: dict[str, Column]) -> None:
    """Raise if the last row is labelled as a total or a mean in column `name`, and holds one."""
    (label,) = columns[name].decode(slice(-1, None))
    if not SUMMARY_LABEL.fullmatch(str(label)) or np.sum(columns[name].decode() == label) > 1:
        return
    for values in map(Column.decode, columns.values()):
        others = _get_finite_numbers(values[:-1])
        if len(others) > 1 and np.isclose(values[-1], [others.sum(), others.mean()], rtol=0.01).any():
            raise ValueError(
                f"the last row, {label!r}, summarises the rows above it; remove it, or pass "
                f"text_columns=[{name!r}] to keep it"
            )
