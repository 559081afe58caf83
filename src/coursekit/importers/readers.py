"""Open a file as candidate grids of cells: one for each sheet, or one for each delimiter."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
lazy from bs4.dammit import UnicodeDammit

from coursekit.errors import CourseError
from coursekit.importers.request import MAX_ROW_COUNT
from coursekit.importers.sheet_layout import UNSUPPORTED_WORKBOOK_MESSAGE, Layout, read_layout

MAX_FILE_MEGABYTES = 500
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DELIMITERS = ",;\t| "
ENCODINGS = ["utf-8", "cp1252"]  # without a byte-order mark; a few accents cannot identify a code page

type Row = Sequence[object]


@dataclass(frozen=True)
class Grid:
    """One sheet of a workbook, or a text file split at one delimiter."""

    iter_rows: Callable[[], Iterator[Row]]  # includes empty rows, so row numbers match a spreadsheet's
    sheet: str = ""
    delimiter: str = ""
    read_layout: Callable[[], Layout] = Layout


def open_grids(path: Path, sheet: str | None, encoding: str | None) -> list[Grid]:
    if not path.is_file():
        raise CourseError("there is no such file.")
    if not path.stat().st_size:
        raise CourseError("the file is empty.")
    if path.stat().st_size > MAX_FILE_MEGABYTES * 10**6:
        raise CourseError(
            f"the limit is {MAX_FILE_MEGABYTES} MB. Save only the selected columns, or a sample."
        )
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _open_sheets(path, sheet)
    if sheet is not None:
        raise CourseError("only a workbook has sheets. Omit --sheet.")
    text = _decode_text(path.read_bytes(), encoding).encode()
    return [Grid(partial(_split_rows, text, delimiter), delimiter=delimiter) for delimiter in DELIMITERS]


def _validate_row_count(line_count: int) -> None:
    if line_count > MAX_ROW_COUNT + 1:
        raise CourseError(
            f"it has {line_count:,} lines, and the limit is {MAX_ROW_COUNT:,} rows. Use a sample."
        )


def _decode_text(content: bytes, encoding: str | None) -> str:
    _validate_row_count(max(content.count(b"\n"), content.count(b"\r")))
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise CourseError(f"--encoding {encoding} cannot decode the file: {error}.") from None
    text = UnicodeDammit(content, user_encodings=ENCODINGS).unicode_markup
    if text is None or text.count("\0") > len(text) / 100:
        raise CourseError(
            "the file is not text in a known encoding. Save it as CSV UTF-8 or xlsx, or give --encoding."
        )
    return text


def _split_rows(text: bytes, delimiter: str) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    csv.field_size_limit(MAX_FILE_MEGABYTES * 10**6)
    # Without `strict`, an unclosed quotation mark would absorb the rows after it.
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _open_sheets(path: Path, sheet_name: str | None) -> list[Grid]:
    def iter_rows(name: str) -> Iterator[Row]:
        if name not in open_sheets:
            open_sheets[name] = workbook.get_sheet_by_name(name, load_merged_cells=False)
        _validate_row_count(open_sheets[name].height)
        return open_sheets[name].iter_rows(preserve_errors=True) if open_sheets[name].height else iter([])

    def read_sheet_layout(name: str) -> Layout:
        if not is_zipfile(io.BytesIO(content)):
            raise CourseError(UNSUPPORTED_WORKBOOK_MESSAGE)
        return read_layout(ZipFile(io.BytesIO(content)), name, (open_sheets[name].start or (0, 0))[1])

    content = path.read_bytes()
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    open_sheets: dict[str, CalamineSheet] = {}
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and (sheet_name or sheet.visible == SheetVisibleEnum.Visible)
    ]
    selected_names = [
        name
        for name in names
        if sheet_name is None or name.strip().casefold() == sheet_name.strip().casefold()
    ]
    if not selected_names:
        raise CourseError(f"there is no sheet '{sheet_name}'. The sheets are: {', '.join(names)}.")
    return [
        Grid(partial(iter_rows, name), sheet=name, read_layout=partial(read_sheet_layout, name))
        for name in selected_names
    ]
