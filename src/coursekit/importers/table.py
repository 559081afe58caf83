"""Read the predictors and the outcome from a file, rejecting what would distort a fit or identify someone."""

import csv
import io
import math
from dataclasses import dataclass, replace
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError

from coursekit.errors import CourseError
from coursekit.importers import row_classification, summary_rows
from coursekit.importers.body import Body, is_text_column, read_body
from coursekit.importers.categorical import read_groups, reject_small_groups
from coursekit.importers.header import find_header, normalize_cell
from coursekit.importers.identifiers import reject_identifier
from coursekit.importers.numeric import resolve_decimal_mark, scan_column
from coursekit.importers.readers import open_grids
from coursekit.importers.request import ImportRequest, format_row_ranges
from lessonlib.csv_parser import Array

MAX_PREDICTOR_COUNT = 6
MAX_LISTED_ROW_COUNT = 6


@dataclass(frozen=True)
class Table:
    """Imported columns, with the outcome last. A missing number is NaN, and a missing group is ""."""

    columns: dict[str, Array]
    notes: list[str]
    boundary_rows: tuple[
        str, str
    ]  # the first and last rows used; for the terminal only, since they name people

    @property
    def groups(self) -> dict[str, list[str]]:
        """The labels in each categorical column."""
        return {
            name: sorted(set(cells) - {""}) for name, cells in self.columns.items() if cells.dtype == object
        }

    def sort_by_value(self) -> Table:
        """Return the rows in an order that depends only on their values, and so hides the file's order."""
        keys = [np.unique(cells, return_inverse=True)[1] for cells in self.columns.values()]
        order = np.lexsort(keys[::-1])
        return replace(self, columns={name: cells[order] for name, cells in self.columns.items()})

    def format_csv(self) -> str:
        """Write a missing number as NA, because `ll.load` drops trailing rows that are entirely empty."""

        def format_cell(cell: str | float) -> str:
            if isinstance(cell, str):
                return cell
            return "NA" if math.isnan(cell) else repr(cell).removesuffix(".0")

        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(self.columns)
        writer.writerows(
            zip(*(map(format_cell, cells.tolist()) for cells in self.columns.values()), strict=True)
        )
        return text.getvalue()


def read_table(request: ImportRequest) -> Table:
    """Read the requested columns, in the file's row order."""
    try:
        return _build_table(request)
    except (CalamineError, ParseError) as error:
        raise CourseError(f"{request.data}: this workbook cannot be read ({error}). Save it again.") from None
    except CourseError as error:
        raise CourseError(f"{request.data}: {error}") from None


def _build_table(request: ImportRequest) -> Table:
    if len(request.x) > MAX_PREDICTOR_COUNT:
        raise CourseError(f"--x was given {len(request.x)} times, and the limit is {MAX_PREDICTOR_COUNT}.")
    queries = [*request.x, request.y]
    header = find_header(open_grids(request.data, request.sheet, request.encoding), queries)
    column_indexes = [header.get_column_index(query) for query in queries]
    names = [header.names[index] for index in column_indexes]
    for name in names:
        if names.count(name) > 1:
            options = "--x and --y both name" if name == names[-1] else "--x twice names"
            raise CourseError(f"{options} '{name}'. {header.describe_columns()}")
    body = read_body(header, column_indexes, request)
    if not body.row_numbers:
        raise CourseError(f"there are no rows below the column names in row {header.row}.")
    cells = dict(zip(names, body.selected_columns, strict=True))
    text_names = [name for name in names if is_text_column(cells[name])]
    exempt_names = {header.names[i] for query in request.not_identifier for i in header.match_columns(query)}
    for name in names:
        if name not in exempt_names:
            reject_identifier(name, cells[name], name in text_names)

    columns: dict[str, Array] = {}
    numeric_columns = [
        scan_column(name, cells[name], body.row_numbers, request.decimal)
        for name in names
        if name not in text_names
    ]
    for column in numeric_columns:
        mark, note = resolve_decimal_mark(column, numeric_columns, header.grid.delimiter)
        columns[column.name] = np.array(column.parse_values(mark))
        body.notes += [note] if note else []
    reasons = _find_computed_rows(body, columns, [names.index(name) for name in columns]) if columns else {}
    reasons |= _find_marked_rows(body, [cells[name] for name in text_names], min(column_indexes) > 0)
    _reject_summary_rows(reasons, request)

    groups = {}
    for name in text_names:
        groups[name], notes = read_groups(name, cells[name], body.row_numbers)
        columns[name] = np.array(groups[name], dtype=object)
        body.notes += notes
    if not request.small_groups:
        reject_small_groups({name: groups[name] for name in groups if name != names[-1]}, body.row_numbers)
        reject_small_groups({name: groups[name] for name in groups if name == names[-1]}, body.row_numbers)
    units = {column.name: f" ({column.unit})" for column in numeric_columns if column.unit not in column.name}
    return Table(
        {name + units.get(name, ""): columns[name] for name in names},
        body.notes,
        _describe_boundary_rows(body, names, columns),
    )


def _find_marked_rows(body: Body, text_columns: list[list[object]], has_row_labels: bool) -> dict[int, str]:
    """Return a reason, by row number, for each row whose labels show that it is not an observation."""
    reasons = row_classification.find_unidentified_rows(body.context_columns)
    if has_row_labels:
        reasons |= row_classification.find_unnumbered_rows(body.context_columns[0])
    reasons |= row_classification.find_labelled_rows([*body.context_columns, *text_columns])
    return {body.row_numbers[index]: reason for index, reason in reasons.items()}


def _find_computed_rows(body: Body, columns: dict[str, Array], numeric_indexes: list[int]) -> dict[int, str]:
    """Return a reason, by row number, for each row whose values appear to be computed from other rows."""
    values, row_numbers = np.column_stack(list(columns.values())), np.array(body.row_numbers, dtype=np.int64)
    alphas = row_classification.compute_alphas(body.context_columns, len(row_numbers))
    tables = [summary_rows.NumericRows.from_values(row_numbers, values, alphas)]
    if body.hidden_rows:  # a spreadsheet's AVERAGE includes hidden rows
        hidden = ([row[index] for index in numeric_indexes] for row in body.hidden_rows.values())
        values = np.vstack([values, [[c if isinstance(c, float) else np.nan for c in row] for row in hidden]])
        row_numbers = np.r_[row_numbers, list(body.hidden_rows)]
        alphas = np.r_[alphas, [alphas.max()] * len(body.hidden_rows)]
        tables.append(summary_rows.NumericRows.from_values(row_numbers, values, alphas))
    text_columns = (
        cells for index, cells in enumerate(body.selected_columns) if index not in numeric_indexes
    )
    other_columns = [*body.context_columns, *text_columns]
    reasons = summary_rows.find_maximum_row(tables[0])
    for table in tables:
        for row, reason in summary_rows.find_uncertain_rows(table).items():
            if row in body.row_numbers and not any(
                row_classification.confirms_observation(cells, body.row_numbers.index(row))
                for cells in other_columns
            ):
                reasons.setdefault(row, reason)
        reasons |= summary_rows.find_summary_rows(table)
    return {row: reason for row, reason in reasons.items() if row not in body.hidden_rows}


def _reject_summary_rows(reasons: dict[int, str], request: ImportRequest) -> None:
    if rows := sorted(reasons.keys() - request.keep_rows - {request.last_row}):
        listing = ", ".join(f"row {row} {reasons[row]}" for row in rows[:MAX_LISTED_ROW_COUNT])
        raise CourseError(
            f"{listing}{', …' * (len(rows) > MAX_LISTED_ROW_COUNT)}. A summary is not an observation: "
            f"exclude it with --skip-rows {format_row_ranges({*rows, *request.skip_rows})}. "
            f"If it is an observation, add --keep-rows {format_row_ranges({*rows, *request.keep_rows})}."
        )


def _describe_boundary_rows(body: Body, names: list[str], columns: dict[str, Array]) -> tuple[str, str]:
    """Describe the first and last complete rows by their row number, unselected cells and values."""

    def describe_row(index: int) -> str:
        labels = ", ".join(
            filter(None, (normalize_cell(cells[index])[:30] for cells in body.context_columns))
        )
        values = ", ".join(f"{name} = {normalize_cell(columns[name][index])}" for name in names)
        return f"row {body.row_numbers[index]}{f' ({labels})' * bool(labels)}: {values}"

    is_present = [cells != "" if cells.dtype == object else ~np.isnan(cells) for cells in columns.values()]
    is_complete = np.all(is_present, axis=0)
    return describe_row(int(is_complete.argmax())), describe_row(-1 - int(is_complete[::-1].argmax()))
