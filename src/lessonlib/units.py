"""Look up the axis label and unit of a column, as `data/NAME.toml` declares them:

tree_density = { label = "Tree density", unit = "trees per km" }
"""

import tomllib
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from lessonlib.csv_parser import Array
from lessonlib.datasets import Columns, get_data_directory, heights, read_columns
from lessonlib.inputs import ColumnLike, get_index, validate_choice

SIMULATED_HEIGHT_LABELS = {"height": "Height (in)", "weight": "Weight (lb)"}  # `heights` has no TOML file
MIN_DISTINCT_VALUE_COUNT = 10  # fewer values could match a file's by chance


def axis_label(data: str, column: str) -> str:
    """Return the label and unit that `data/NAME.toml` declares for a column.

    A plot looks this up itself when it receives rows of that column. Call it for new values in the same
    unit, such as a grid of predictions.

    >>> axis_label("lakes", "tree_density")
    'Tree density (trees per km)'
    """
    path = get_data_directory() / f"{data}.toml"
    if data != "heights" and not path.is_file():
        raise ValueError(f"there is no data/{data}.toml to declare the labels of {data!r}")
    labels = _read_labels(path) if path.is_file() else SIMULATED_HEIGHT_LABELS
    validate_choice(column, f"a column in data/{data}.toml", list(labels))
    return labels[column]


def get_column_label(name: str, values: ColumnLike, index: ColumnLike | None = None) -> str:
    """Return the declared label if `values` are rows of a data file's column `name`, and otherwise `name`.

    The name alone is not enough: `np.log` preserves it, and another table's "height" may be in cm.
    """
    index = get_index(values) if index is None else index
    labels = {label for label, column in _find_declared_columns(name) if _are_rows_of(column, values, index)}
    return labels.pop() if len(labels) == 1 else name


def _find_declared_columns(name: str) -> Iterator[tuple[str, Array]]:
    """Yield the label and the values of each declared column called `name`."""
    for path in get_data_directory().glob("*.toml"):
        csv_path = path.with_suffix(".csv")
        if csv_path.is_file() and name in (labels := _read_labels(path)):
            columns = _load_cached(csv_path, csv_path.stat().st_mtime_ns)
            if columns is None:
                continue
            if name not in columns:
                raise ValueError(
                    f"data/{path.name} declares {name!r}, which is not a column of {csv_path.name}"
                )
            yield labels[name], columns[name]
    if name in SIMULATED_HEIGHT_LABELS:
        yield SIMULATED_HEIGHT_LABELS[name], heights(plain=True)[name]


def _read_labels(path: Path) -> dict[str, str]:
    try:
        entries = tomllib.loads(path.read_text("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"data/{path.name} cannot be read: {error}") from None
    labels = {}
    for name, entry in entries.items():
        if not isinstance(entry, dict) or set(entry) - {"label", "unit"}:
            raise ValueError(f'in data/{path.name}, write {name} = {{ label = "…", unit = "…" }}')
        labels[name] = str(entry.get("label", name)) + (f" ({entry['unit']})" if entry.get("unit") else "")
    return labels


@cache
def _load_cached(csv_path: Path, modified_time: int) -> Columns | None:
    """Load a file once for each `modified_time`. Return None if it loads only with `text_columns`."""
    try:
        return read_columns(csv_path)
    except ValueError:
        return None


def _are_rows_of(column: Array, values: ColumnLike, index: ColumnLike | None) -> bool:
    """Test whether `values` equal `column` at `index` or, if the rows were renumbered, are most of it."""
    column, array = _reduce_precision(column), _reduce_precision(values)
    rows = np.arange(len(array)) if index is None else np.asarray(index)
    in_bounds = rows.dtype.kind in "iu" and rows.ndim == 1 and ((rows >= 0) & (rows < len(column))).all()
    if in_bounds and column[rows].tolist() == array.tolist():
        return True
    if not len(column) / 2 < len(array) <= len(column):
        return False
    counts = Counter(array.tolist())
    return len(counts) >= MIN_DISTINCT_VALUE_COUNT and counts <= Counter(column.tolist())


def _reduce_precision(values: ColumnLike) -> Array:
    """Round numbers to 32 bits, since `pandas.read_csv` may differ from `load` in the last bit."""
    array = np.asarray(values)
    with np.errstate(over="ignore"):
        return array.astype(np.float32) if array.dtype.kind in "biuf" else array
