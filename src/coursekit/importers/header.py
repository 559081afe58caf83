"""Find the header row. The requested column names also determine the delimiter or the sheet."""

import csv
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from coursekit.errors import CourseError
from coursekit.importers.readers import Grid

MAX_HEADER_ROW = 100


@dataclass(frozen=True)
class Header:
    grid: Grid
    row: int  # starts at 1
    names: list[str]

    def match_columns(self, query: str) -> list[int]:
        """Return the indexes of exact matches or, if there are none, of matches ignoring case and spaces."""
        query = normalize_cell(query)
        named = [(index, name) for index, name in enumerate(self.names) if name]
        exact = [index for index, name in named if name == query]
        return exact or [index for index, name in named if _fold_name(name) == _fold_name(query)]

    def get_column_index(self, query: str) -> int:
        indexes = self.match_columns(query)
        if len(indexes) > 1:
            columns = " and ".join(f"{index + 1} ('{self.names[index]}')" for index in indexes)
            raise CourseError(f"'{query}' could mean columns {columns}. Give them different names.")
        return indexes[0]

    def describe_columns(self) -> str:
        names = ", ".join(f"'{name}'" for name in self.names if name)
        return f"Sheet '{self.grid.sheet}' has: {names}." if self.grid.sheet else f"The columns are: {names}."


def normalize_cell(cell: object) -> str:
    """Return a cell as one line of visible text. A workbook stores the heading 2024 as 2024.0."""
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    visible = "".join(c for c in text if c.isspace() or unicodedata.category(c) != "Cc")
    return " ".join(unicodedata.normalize("NFC", visible).replace("\u200b", "").replace("\ufeff", "").split())


def find_header(grids: list[Grid], column_names: Sequence[str]) -> Header:
    candidates_by_grid = [_read_candidates(grid) for grid in grids]
    first_matches = (
        next((row for row in candidates if all(map(row.match_columns, column_names))), None)
        for candidates in candidates_by_grid
    )
    headers = [header for header in first_matches if header]
    if len(headers) > 1 and headers[0].grid.sheet:
        sheets = ", ".join(f"'{header.grid.sheet}'" for header in headers)
        raise CourseError(f"sheets {sheets} all have these columns. Choose one with --sheet.")
    if headers:
        # Any title splits at its spaces, so the space delimiter has the lowest priority.
        best = max(headers, key=lambda header: (header.grid.delimiter != " ", len(header.names)))
        return replace(best, names=["", *best.names]) if _has_row_names(best) else best

    def score_candidate(header: Header) -> tuple[bool, bool, int]:
        word_count = sum(any(c.isalpha() for c in name) for name in header.names)
        is_delimited = word_count > 1 and header.grid.delimiter != " "
        return is_delimited and any(map(header.match_columns, column_names)), is_delimited, word_count

    best_by_grid = [max(candidates, key=score_candidate) for candidates in candidates_by_grid if candidates]
    if not best_by_grid:
        raise CourseError("the file is empty.")
    best = max(best_by_grid, key=score_candidate)
    if not score_candidate(best)[-1]:
        raise CourseError("the file has no row of column names. Add one above the numbers.")
    missing = " or ".join(f"'{name}'" for name in column_names if not best.match_columns(name))
    descriptions = " ".join(
        header.describe_columns() for header in (best_by_grid if best.grid.sheet else [best])
    )
    may_be_misdecoded = not best.grid.sheet and not (descriptions + "".join(column_names)).isascii()
    advice = (
        " If their letters look wrong, save the file as CSV UTF-8, or give --encoding." * may_be_misdecoded
    )
    raise CourseError(f"there is no column {missing}. {descriptions}{advice}")


def _has_row_names(header: Header) -> bool:
    """Test for the row labels that R's `write.table` writes in a first column with no heading."""
    rows = [row.names for row in _read_candidates(header.grid) if row.row > header.row]
    width, row_labels = len(header.names) + 1, {row[0] for row in rows}
    # In a file split at commas, a decimal comma is the more likely cause of an extra cell.
    is_longer = header.grid.delimiter != "," and all(len(row) == width and row[-1] for row in rows)
    is_numbered = [row[0] for row in rows] == [str(i) for i in range(1, len(rows) + 1)]
    is_named = len(row_labels) == len(rows) and all(any(map(str.isalpha, label)) for label in row_labels)
    return bool(rows) and is_longer and (is_numbered or is_named)


def _read_candidates(grid: Grid) -> list[Header]:
    candidates = []
    with suppress(csv.Error):  # the wrong delimiter makes the quoting invalid
        for row_number, row in enumerate(islice(grid.iter_rows(), MAX_HEADER_ROW), 1):
            if any(names := [normalize_cell(cell) for cell in row]):
                candidates.append(Header(grid, row_number, names))
    return candidates


def _fold_name(name: str) -> str:
    return name.replace(" ", "").casefold()
