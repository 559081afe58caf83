"""Tables as Markdown, which suits a deck, a notebook and a PDF alike. HTML output would not."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from lessonlib.inputs import ColumnLike, TableLike, get_index, is_table, split_columns, validate_integer
from lessonlib.show.formatting import MINUS, Markdown, Number, num, text


def table(
    data: TableLike | ColumnLike,
    decimals: int | Mapping[Any, int] | None = None,
    *,
    sig: int | None = None,
    index: bool | None = None,
    max_rows: int | None = 20,
) -> Markdown:
    """Format a table from a DataFrame, a Series or a dict of columns.

    `decimals` is one number or a dict by column; by default each column gets about four significant digits.
    A DataFrame's index is shown if it is more than row numbers. Beyond `max_rows`, the middle is omitted.
    Headings and cells are escaped unless they are `Markdown`, such as `Markdown("$x_i$")` or `num(x)`.

    >>> table({"line": ["bad", "best"], "SSE": [1484.12, 817.52]}, decimals=1)
    line     SSE
    bad   1484.1
    best   817.5
    """
    columns = _extract_columns(data, index)
    if len(lengths := {len(values) for _, values in columns}) != 1:
        raise ValueError(f"a table needs columns of one length, not of lengths {sorted(lengths)}")
    rows = select_visible_rows(lengths.pop(), max_rows, "max_rows")
    cells, numeric = [], []
    for name, values in columns:
        items = [Markdown("⋮") if i is None else values[i] for i in rows]
        column_decimals = decimals.get(name) if isinstance(decimals, Mapping) else decimals
        cells.append([_format_label(name), *format_column(items, column_decimals, sig)])
        present = [item for item in items if not _is_missing(item) and not isinstance(item, bool)]
        numeric.append(any(isinstance(item, Real | Number) for item in present))

    widths = [max(len(str(cell)) for cell in column) for column in cells]
    lines = list(zip(*cells, strict=True))
    specs = [f"{'>' if right else '<'}{width}" for right, width in zip(numeric, widths, strict=True)]
    plain = ["  ".join(map(format, line, specs)).rstrip() for line in lines]
    source = ["| " + " | ".join(cell.source for cell in line) + " |" for line in lines]
    # Pandoc divides a wide table's width in proportion to these dashes.
    rules = ["-" * (w + 2) + ":" if r else ":" + "-" * (w + 2) for r, w in zip(numeric, widths, strict=True)]
    source.insert(1, "|" + "|".join(rules) + "|")
    return Markdown("\n".join(source), "\n".join(plain))


class Tabular(ABC):
    """A result that is displayed as its table."""

    @abstractmethod
    def table(self) -> Markdown: ...

    def __repr__(self) -> str:
        return str(self.table())

    def _repr_markdown_(self) -> str:
        return self.table().source


def select_visible_rows(n: int, limit: int | None, name: str) -> list[int | None]:
    """Choose which of n rows to show in `limit` lines. None marks the ellipsis."""
    if limit is None or n <= validate_integer(limit, name, 3):
        return list(range(n))
    tail = (limit - 1) // 2
    return [*range(limit - 1 - tail), None, *range(n - tail, n)]


def format_column(items: list[Any], decimals: int | None, sig: int | None) -> list[Markdown]:
    """Format cells with the same number of decimal places, so that the decimal points align."""
    if decimals is None and sig is None:
        magnitudes = [abs(float(item)) for item in items if isinstance(item, Real)]
        magnitudes = [magnitude for magnitude in magnitudes if 0 < magnitude < math.inf]
        decimals = max(3 - math.floor(math.log10(max(magnitudes, default=1))), 1)
        if decimals > 8 or any(
            1e-12 * max(magnitudes) < magnitude < 10.0**-decimals for magnitude in magnitudes
        ):
            sig = 4  # shared decimal places would show the small ones as zero
        while decimals and all(
            abs(round(magnitude, decimals - 1) - magnitude) <= 1e-12 * max(magnitudes)
            for magnitude in magnitudes
        ):
            decimals -= 1  # exact values such as 2.5 need no padding
    return [_format_cell(item, decimals or 0, sig) for item in items]


def _format_cell(item: Any, decimals: int, sig: int | None) -> Markdown:
    if _is_missing(item):
        return Markdown("")
    if isinstance(item, bool) or not isinstance(item, Real):
        return _format_label(item)
    return Markdown(str(item).replace("-", MINUS)) if isinstance(item, Integral) else num(item, decimals, sig)


def _is_missing(item: Any) -> bool:
    nan = isinstance(item, float | np.floating) and math.isnan(item)
    return nan or item is None or type(item).__name__ in ("NAType", "NaTType")


def _format_label(item: Any) -> Markdown:
    if isinstance(item, Markdown):
        return item
    return text(" ".join(map(str, item)) if isinstance(item, tuple) else item)


def _extract_columns(data: Any, show_index: bool | None) -> list[tuple[Any, Any]]:
    index = get_index(data)
    if index is None:
        if not is_table(data):
            raise ValueError(f"a table needs a DataFrame or a dict of columns, not a {type(data).__name__}")
        named_columns = data.items() if isinstance(data, Mapping) else split_columns(data)
        return [(name, _convert_to_sequence(values)) for name, values in named_columns]
    items = data.items() if data.ndim == 2 else [("" if data.name is None else data.name, data)]
    columns = [(name, values.array) for name, values in items]
    if show_index is None:
        show_index = any(index.names) or index.dtype.kind not in "iu" or not columns
    labels = [(name or "", index.get_level_values(i)) for i, name in enumerate(index.names)]
    return labels + columns if show_index else columns


def _convert_to_sequence(values: Any) -> Any:
    if get_index(values) is not None:
        return values.array
    if isinstance(values, str | Markdown) or not np.iterable(values):
        return [values]
    return values if isinstance(values, np.ndarray) else list(values)
