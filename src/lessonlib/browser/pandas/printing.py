"""Format a Series or a DataFrame as text, with the layout that pandas uses in a notebook."""

import numpy as np

from lessonlib.browser.pandas.display import UNLIMITED, get_display_option
from lessonlib.browser.pandas.generic import NDFrame
from lessonlib.browser.pandas.guard import require
from lessonlib.browser.pandas.index import Index
from lessonlib.browser.pandas.values import Array, Values, is_missing


def format_series(series: NDFrame) -> str:
    is_truncated = len(series) > get_display_option("max_rows")
    attributes = [f"Name: {series.name}"] * (series.name is not None) + [
        f"Length: {len(series)}"
    ] * is_truncated
    footer = ", ".join([*attributes, f"dtype: {series.dtype}"])
    require(not isinstance(series.name, tuple), "printing a Series whose name is a tuple")
    if series._values._is_categorical:
        levels = series.dtype.categories
        names = (" < " if series.dtype.ordered else ", ").join(map(repr, levels))
        footer += f"\nCategories ({len(levels)}, {levels.dtype}): [{names}]"
        require(
            len(levels) <= 8 and len(footer.rpartition("\n")[2]) < get_display_option("width") - 4,
            "printing more categories than fit on one line",
        )
    if not len(series):
        return f"Series([], {footer})"
    series = _truncate_rows(series) if is_truncated else series
    levels = _format_labels(series.index)
    heading, *labels = levels[0] if len(levels) == 1 else _join_columns(levels, gap=2)
    cells = _justify(_format_values(series._values))
    if is_truncated:
        labels.insert(_get_edge_row_count(), "")
        cells.insert(_get_edge_row_count(), _get_ellipsis(cells[0]).center(len(cells[0])))
    return "\n".join([heading] * _is_named(series.index) + _join_columns([labels, cells], gap=3) + [footer])


def format_frame(frame: NDFrame, *, show_all: bool = False) -> str:
    row_count, column_count = frame.shape
    is_truncated = row_count > get_display_option("max_rows") and not show_all
    require(
        show_all or column_count <= get_display_option("max_columns"),
        f"printing {column_count} columns, which exceeds display.max_columns",
    )
    footer = f"\n\n[{row_count} rows x {column_count} columns]" * is_truncated
    if not row_count or not column_count:
        require(
            row_count <= get_display_option("max_rows") and len(frame.index.names) == 1,
            "printing a long or multi-indexed DataFrame with no cells",
        )
        names, labels = (", ".join(map(str, axis)) for axis in (frame.columns, frame.index))
        return f"Empty DataFrame\nColumns: [{names}]\nIndex: [{labels}]"
    frame = _truncate_rows(frame) if is_truncated else frame
    has_names = _is_named(frame.index)
    max_width = UNLIMITED if show_all else get_display_option("max_colwidth")
    levels = [
        _justify(level[not has_names :], max_width=max_width, left=True)
        for level in _format_labels(frame.index)
    ]
    columns = [[str(frame.columns.name or ""), *_join_columns(levels, gap=1)]]
    for name, values in zip(_format_labels(frame.columns)[0][1:], frame._columns, strict=True):
        name = " " * values._is_numeric + name
        cells = _justify(
            _justify(_format_values(values), max_width=max_width), min_width=len(name), max_width=max_width
        )
        columns.append(
            [line.rjust(max(len(name), len(cells[0]))) for line in [name, *[""] * has_names]] + cells
        )
    for column_index, column in enumerate(columns if is_truncated else ()):
        sample_cell = column[_get_edge_row_count()]
        ellipsis = (
            _get_ellipsis(sample_cell).rjust(len(sample_cell)) if column_index else _get_ellipsis(sample_cell)
        )
        column.insert(1 + has_names + _get_edge_row_count(), ellipsis)
    blocks = (
        [columns[1:]]
        if show_all
        else _wrap_columns(columns[1:], get_display_option("width") - max(map(len, columns[0])) - 1)
    )
    for block in blocks if len(blocks) > 1 else ():
        body_line_count = len(columns[0]) - 1
        block.append(
            [" "] * (body_line_count + 1) if block is blocks[-1] else [" \\"] + ["  "] * body_line_count
        )
    return "\n\n".join("\n".join(_join_columns([columns[0], *block], gap=1)) for block in blocks) + footer


def _get_edge_row_count() -> int:
    """Return the number of rows shown at each end of a truncated table."""
    return int(min(get_display_option("max_rows"), 10) // 2)


def _truncate_rows(table: NDFrame) -> NDFrame:
    truncated: NDFrame = table.iloc[np.r_[: _get_edge_row_count(), -_get_edge_row_count() : 0]]
    return truncated


def _get_ellipsis(sample_cell: str) -> str:
    return "..." if len(sample_cell) > 3 else ".."


def _is_named(index: Index) -> bool:
    return any(name is not None for name in index.names)


def _format_labels(index: Index) -> list[list[str]]:
    """Return for each level its name and its labels, with repeated outer labels left blank."""
    levels = []
    for name, values in zip(index.names, index._levels, strict=True):
        cells = _format_values(values)
        if values._is_numeric:
            cells = _justify([" NaN" if cell == "NaN" else cell for cell in cells], left=True)
        margin = min(len(cell) - len(cell.lstrip()) for cell in cells)
        levels.append(["" if name is None else str(name), *(cell[margin:] for cell in cells)])
    rows = list(zip(*levels, strict=True))
    for depth, level in enumerate(levels[:-1], 1):
        for i in range(2, len(rows)):
            level[i] = "" if rows[i][:depth] == rows[i - 1][:depth] else level[i]
    return levels


def _format_values(values: Values) -> list[str]:
    if values.dtype.kind == "f":
        return _format_floats(values._array)
    if values.dtype.kind == "i":
        return [f"{item: d}" for item in values.tolist()]
    return [_format_object(item) for item in values]


def _format_object(item: object) -> str:
    if is_missing(item):
        return " None" if item is None else " NaN"
    if isinstance(item, float):
        require(not get_display_option("float_format"), "display.float_format for dtype object")
        digits = f"{item: .{get_display_option('precision')}f}".rstrip("0")
        return digits + "0" * digits.endswith(".")
    require(
        isinstance(item, str | int | np.generic) or hasattr(item, "kind"),
        f"printing a value of type {type(item).__name__}",
    )
    return " " + str(item).replace("\t", r"\t").replace("\r", r"\r").replace("\n", r"\n")


def _format_floats(numbers: Array) -> list[str]:
    if formatter := get_display_option("float_format"):
        return ["NaN" if np.isnan(number) else formatter(number) for number in numbers]
    digits = get_display_option("precision")
    finite = [f"{number:.{digits}f}" for number in numbers if np.isfinite(number)]
    decimals = max((len(text.partition(".")[2].rstrip("0")) for text in finite), default=1) or 1
    magnitudes = abs(numbers)
    cells = ["NaN" if np.isnan(number) else f"{number: .{decimals}f}" for number in numbers]
    if ((magnitudes > 0) & (magnitudes < 10**-digits)).any() or (
        (magnitudes > 1e6).any() and max(map(len, cells)) > digits + 6
    ):
        return ["NaN" if np.isnan(number) else f"{number: .{digits}e}" for number in numbers]
    return cells


def _justify(cells: list[str], *, min_width: int = 0, max_width: int = 0, left: bool = False) -> list[str]:
    width = min(max(min_width, *map(len, cells)), max_width or get_display_option("max_colwidth"))
    cells = [cell[: width - 3] + "..." if len(cell) > width else cell for cell in cells]
    return [cell.ljust(width) if left else cell.rjust(width) for cell in cells]


def _join_columns(columns: list[list[str]], gap: int) -> list[str]:
    widths = [max(map(len, column)) for column in columns]
    return [(" " * gap).join(map(str.ljust, row, widths)) for row in zip(*columns, strict=True)]


def _wrap_columns(columns: list[list[str]], max_width: int) -> list[list[list[str]]]:
    blocks: list[list[list[str]]] = [[]]
    line_width = 0
    for column in columns:
        width = max(map(len, column)) + 1
        if blocks[-1] and line_width + width + (1 if column is columns[-1] else 2) > max_width:
            blocks.append([])
            line_width = 0
        blocks[-1].append(column)
        line_width += width
    return blocks
