"""Read the rows below the header, omitting hidden rows, label rows and footnotes."""

import csv
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from coursekit.errors import CourseError
from coursekit.importers.header import Header
from coursekit.importers.numeric import is_number_or_date, is_text
from coursekit.importers.readers import Row
from coursekit.importers.request import ImportRequest, describe_rows
from coursekit.importers.sheet_layout import Layout

CONTEXT_COLUMN_COUNT = 3  # a row's label is in one of the first unselected columns
MAX_LABEL_ROW_COUNT = 5
SAMPLE_SIZE = 1000


@dataclass
class Body:
    selected_columns: list[list[object]]
    context_columns: list[list[object]]  # used to classify rows, and never published
    row_numbers: array[int] = field(default_factory=lambda: array("l"))
    hidden_rows: dict[int, list[object]] = field(default_factory=dict)  # their selected cells
    notes: list[str] = field(default_factory=list)

    def remove_rows(self, indexes: slice) -> None:
        del self.row_numbers[indexes]
        for column in (*self.selected_columns, *self.context_columns):
            del column[indexes]


def read_body(header: Header, column_indexes: Sequence[int], request: ImportRequest) -> Body:
    width, layout = len(header.names), header.grid.read_layout()
    context_indexes = [index for index in range(width) if index not in column_indexes][:CONTEXT_COLUMN_COUNT]
    body = Body([[] for _ in column_indexes], [[] for _ in context_indexes])
    columns = list(
        zip([*column_indexes, *context_indexes], [*body.selected_columns, *body.context_columns], strict=True)
    )
    first_short_row = observation_count = 0
    for row_number, row, filled_count in _iter_filled_rows(header, layout, request):
        if row_number in layout.hidden:
            body.hidden_rows[row_number] = [row[index] for index in column_indexes]
            continue
        if len(row) != width:
            _reject_misaligned_row(header, row_number, row, filled_count)
            first_short_row = first_short_row or row_number * (len(row) < width)
            row = [*row, *[""] * (width - len(row))]
        body.row_numbers.append(row_number)
        for index, cells in columns:
            cells.append(row[index])
        # A row with one unselected cell is a footnote if no observation follows it.
        if filled_count > 1 or any(str(row[index]).strip() for index in column_indexes):
            observation_count = len(body.row_numbers)
    if body.hidden_rows:
        omitted = f"{len(body.hidden_rows):,} omitted ({describe_rows(list(body.hidden_rows))})"
        body.notes.append(f"rows that the sheet hides are not copied: {omitted}.")
    if observation_count and 0 < first_short_row <= body.row_numbers[observation_count - 1]:
        body.notes.append(f"row {first_short_row} has too few cells. Its last values count as missing.")
    if observation_count < len(body.row_numbers):
        first_footnote_row = body.row_numbers[observation_count]
        body.notes.append(f"the rows from {first_footnote_row} on have no values, and are not counted.")
    body.remove_rows(slice(observation_count, None))
    _remove_label_rows(body)
    return body


def sample_filled_cells(cells: Sequence[object]) -> list[object]:
    """Return about `SAMPLE_SIZE` evenly spaced non-empty cells, or all of them if there are fewer."""
    filled = [cell for cell in cells if cell != ""]
    return filled[:: len(filled) // SAMPLE_SIZE + 1]


def is_text_column(cells: Sequence[object]) -> bool:
    """Test whether most cells are text. A minority of text cells are errors; of numbers, group labels."""
    sample = sample_filled_cells(cells)
    return sum(map(is_text, sample)) > sum(map(is_number_or_date, sample))


def _iter_filled_rows(
    header: Header, layout: Layout, request: ImportRequest
) -> Iterator[tuple[int, Row, int]]:
    """Yield the number, the cells and the count of filled cells of each requested, non-empty row."""
    if request.last_row is not None and request.last_row <= header.row:
        raise CourseError(f"--last-row must come after the column names, which are in row {header.row}.")
    row_number = header.row
    merged: dict[int, tuple[int, object]] = {}  # by column: the last row that a cell covers, and its value
    try:
        rows = islice(header.grid.iter_rows(), header.row, request.last_row)
        for row_number, row in enumerate(rows, header.row + 1):
            filled_count = sum(1 for cell in row if not isinstance(cell, str) or cell.strip())
            if layout.merged:
                merged = {index: span for index, span in merged.items() if span[0] >= row_number}
                new_spans = layout.merged.get(row_number, {}).items()
                merged |= {index: (last_row, row[index]) for index, last_row in new_spans if index < len(row)}
                row = [merged[index][1] if index in merged else cell for index, cell in enumerate(row)]
            if filled_count and row_number not in request.skip_rows:
                yield row_number, row, filled_count
    except csv.Error as error:
        raise CourseError(f"row {row_number + 1} has an unmatched quotation mark ({error}).") from None


def _reject_misaligned_row(header: Header, row_number: int, row: Row, filled_count: int) -> None:
    names, delimiter = header.names, header.grid.delimiter
    # With the space delimiter an empty cell is undetectable, so later cells would shift to the wrong columns.
    has_gap = delimiter == " " and filled_count < sum(map(bool, names))
    if has_gap or any(str(cell).strip() for cell in row[len(names) :]):
        remedy = "Write NA for a missing value" if has_gap else "Name every column"
        raise CourseError(
            f"row {row_number} has {len(row)} cells, but there are {len(names)} column names. "
            f"{remedy}, and quote any cell that contains {delimiter!r}. --skip-rows excludes a row."
        )


def _remove_label_rows(body: Body) -> None:
    """Remove the rows below the header that hold survey questions or units."""

    def is_label_row(index: int) -> bool:
        has_text = any(is_text(cells[index]) for cells in numeric_columns)
        return has_text and not any(is_number_or_date(cells[index]) for cells in body.selected_columns)

    max_count = min(MAX_LABEL_ROW_COUNT, len(body.row_numbers) // 2)
    numeric_columns = [cells for cells in body.selected_columns if not is_text_column(cells[max_count:])]
    count = next((index for index in range(max_count) if not is_label_row(index)), max_count)
    if count:
        label_rows = describe_rows(body.row_numbers[:count])
        body.notes.append(f"labels below the column names are not counted: {label_rows}.")
        body.remove_rows(slice(count))
