"""Parse a column of cells as numbers: decimal points or commas, thousands, units and missing values."""

import datetime
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from python_calamine import CellError

from coursekit.errors import CourseError

MISSING_MARKERS = {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "none"}
MISSING_MARKERS |= {".", "..", "-", "--", "–", "—"}
BOOLEAN_VALUES = {"true": 1.0, "false": 0.0}
DECIMAL_MARKS = {"point": ".", "comma": ","}
MAX_MAGNITUDE = 1e100  # sums of squares must not overflow
UNIT_PATTERN = re.compile(r"([+-]?)\s*([$€£¥₹])\s*(.+)|(.+?)\s*([%$€£¥₹])")
ACCOUNTING_NEGATIVE = re.compile(r"\((.+)\)|(.*\d)-")  # (12) or 12-
ASCII_SYMBOLS = str.maketrans("−–－＋．，％", "---+.,%")
DATE_PATTERN = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}\b.*|\d{1,2}:\d\d.*|\d{4}-\d\d")


def _compile_numeral_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    integer_part = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}\s'’]\d{{2,3}})*[{thousands}\s'’]\d{{3}}"
    return re.compile(rf"[+-]?(?:(?:{integer_part})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


NUMERAL_PATTERNS = {"point": _compile_numeral_pattern(".", ","), "comma": _compile_numeral_pattern(",", ".")}
FLOAT_TRANSLATIONS = {
    mark: str.maketrans(sign, ".", "'’ \t\u00a0\u2009\u202f" + ".,".replace(sign, ""))
    for mark, sign in DECIMAL_MARKS.items()
}


@dataclass
class NumericColumn:
    name: str
    rows: Sequence[int]  # as the spreadsheet numbers them
    cells: list[str | float] = field(default_factory=list)  # numbers, NaN, and unparsed numerals
    unit: str = ""
    marks: set[str] = field(
        default_factory=lambda: set(DECIMAL_MARKS)
    )  # the decimal marks that are valid for every cell
    ambiguous_index: int | None = None  # the first cell whose value depends on the mark

    def describe_cell(self, index: int, cell: object) -> str:
        return f"row {self.rows[index]}, column '{self.name}': '{str(cell)[:60]}'"

    def parse_values(self, mark: str) -> list[float]:
        translation = FLOAT_TRANSLATIONS[mark]
        values = [
            float(cell.translate(translation)) if isinstance(cell, str) else cell for cell in self.cells
        ]
        for index, value in enumerate(values):
            if abs(value) > MAX_MAGNITUDE or 0 < abs(value) < 1 / MAX_MAGNITUDE:
                raise CourseError(
                    f"{self.describe_cell(index, self.cells[index])} is outside the supported magnitudes, "
                    "1e-100 to 1e100. Change its units."
                )
        return values


def get_cell_text(cell: object) -> str:
    return (cell.value if isinstance(cell, CellError) else str(cell)).strip()


def is_text(cell: object) -> bool:
    """Test whether a cell holds something other than a number, a date, a boolean or a missing value."""
    return (
        isinstance(cell, str)
        and cell.strip().lower() not in {*MISSING_MARKERS, *BOOLEAN_VALUES}
        and not is_number_or_date(cell)
    )


def is_number_or_date(cell: object) -> bool:
    """Test whether a cell holds a number or a date."""
    if not isinstance(cell, str):
        return not isinstance(cell, bool | CellError)
    numeral = _split_unit(cell.strip())[0]
    return any(pattern.fullmatch(numeral) for pattern in (*NUMERAL_PATTERNS.values(), DATE_PATTERN))


def scan_column(
    name: str, cells: Sequence[object], rows: Sequence[int], decimal: str | None
) -> NumericColumn:
    """Validate every cell, and determine which decimal marks the column could use."""
    column = NumericColumn(name, rows, marks={decimal} if decimal else set(DECIMAL_MARKS))
    unit: str | None = None
    for index, cell in enumerate(cells):
        if isinstance(cell, float | int):
            column.cells.append(float(cell))
            continue
        text = get_cell_text(cell)
        if (keyword := text.lower()) in MISSING_MARKERS or keyword in BOOLEAN_VALUES:
            column.cells.append(BOOLEAN_VALUES.get(keyword, math.nan))
            continue
        numeral, cell_unit = _split_unit(text)
        valid_marks = {mark for mark in column.marks if NUMERAL_PATTERNS[mark].fullmatch(numeral)}
        if not valid_marks:
            raise CourseError(
                f"{column.describe_cell(index, text)} {_explain_invalid_cell(cell, numeral, column.marks)}"
            )
        if unit is not None and cell_unit != unit:
            above = f"are in {unit}" if unit else "have no unit"
            raise CourseError(
                f"{column.describe_cell(index, text)} differs from the cells above, which {above}."
            )
        column.marks, unit = valid_marks, cell_unit
        if column.ambiguous_index is None and ("." in numeral or "," in numeral):
            column.ambiguous_index = index
        column.cells.append(numeral)
    column.unit = unit or ""
    return column


def _split_unit(text: str) -> tuple[str, str]:
    text = text.translate(ASCII_SYMBOLS) if not text.isascii() else text
    if text.replace(".", "").isdigit():  # fast path for most cells
        return text, ""
    if negative := ACCOUNTING_NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    match = UNIT_PATTERN.fullmatch(text)
    return (match[4] or match[1] + match[3], match[2] or match[5]) if match else (text, "")


def resolve_decimal_mark(
    column: NumericColumn, others: Sequence[NumericColumn], delimiter: str
) -> tuple[str, str]:
    """Return the column's decimal mark, and a note for the user if its own cells did not determine it."""
    if len(column.marks) == 1 or column.ambiguous_index is None:
        return min(column.marks), ""
    cell = str(column.cells[column.ambiguous_index])
    location = column.describe_cell(column.ambiguous_index, cell)
    known_marks = {min(other.marks): other.name for other in others if len(other.marks) == 1}
    if len(known_marks) == 1:
        mark, reason = min(known_marks), f"as in column '{known_marks[min(known_marks)]}'"
    elif delimiter == "," and "." in cell:
        mark, reason = "point", "since commas separate the columns"
    else:
        readings = (
            f"{float(cell.translate(FLOAT_TRANSLATIONS[mark])):g} (--decimal {mark})"
            for mark in DECIMAL_MARKS
        )
        raise CourseError(f"{location} could be {' or '.join(readings)}. Add the correct option.")
    value = float(cell.translate(FLOAT_TRANSLATIONS[mark]))
    return (
        mark,
        f"{location} was read as {value:g}, with a decimal {mark}, {reason}. --decimal overrides that.",
    )


def _explain_invalid_cell(cell: object, numeral: str, marks: set[str]) -> str:
    if any(pattern.fullmatch(numeral) for pattern in NUMERAL_PATTERNS.values()):
        return f"does not use the column's decimal {min(marks)}. Write all its numbers the same way."
    if isinstance(cell, datetime.date | datetime.time | datetime.timedelta) or DATE_PATTERN.fullmatch(
        numeral
    ):
        return (
            "is a date or a time. Add a column that holds it as a number, such as the year or days elapsed."
        )
    return "is not a number. Correct it, empty the cell, or exclude the row with --skip-rows."
