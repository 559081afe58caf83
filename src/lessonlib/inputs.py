"""Input types, and validation that converts a caller's data to finite floats or names what is wrong."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

type FloatArray = NDArray[np.float64]
type IntArray = NDArray[np.intp]
type BoolArray = NDArray[np.bool_]
# The result of a vectorised function: a scalar for a scalar argument, otherwise an array.
type FloatOrArray = float | FloatArray
# One column: a list, an array, or a pandas or polars Series. A scalar is a column of one row.
type ColumnLike = ArrayLike
# One level of a categorical variable, such as "Adelie", 3 or True.
type Level = Hashable
# A pandas Index, or None. pandas may not be installed, so its classes cannot be named here.
type RowIndex = Any


class TableLike(Protocol):
    """Named columns: a data frame or a dict. It is a protocol because pandas may not be installed."""

    def __getitem__(self, name: str, /) -> Any: ...
    def __contains__(self, name: str, /) -> bool: ...
    def __iter__(self) -> Iterator[Any]: ...
    def items(self) -> Iterable[tuple[Any, Any]]: ...


# The predictors of a model: one column, a list of columns, a matrix or a table.
type Predictors = ColumnLike | TableLike
# A column's name, and its values before validation.
type NamedColumn = tuple[str, Any]


def get_column_name(values: object, default: str) -> str:
    """Return the name of a pandas or polars Series, or `default` if it has none."""
    name = getattr(values, "name", None)
    return default if name is None or name == "" else str(name)


def get_index(values: Any) -> RowIndex:
    """Return the row labels of a pandas object, or None."""
    return values.index if hasattr(type(values), "iloc") else None


def is_table(data: object) -> TypeGuard[TableLike]:
    """Return whether `data` is a mapping or a data frame."""
    return isinstance(data, Mapping) or hasattr(type(data), "columns")


def get_column_names(table: Any) -> list[Any]:
    """Return the keys of a mapping, or the column labels of a data frame."""
    if type(table).__name__ == "LazyFrame":
        raise ValueError("a polars LazyFrame has no rows yet; pass data.collect()")
    return list(table.columns if hasattr(type(table), "columns") else table)


def get_categories(values: Any) -> Any:
    """Return the ordered categories of a pandas or polars categorical column, or None."""
    dtype = getattr(values, "dtype", None)
    if type(dtype).__name__ == "Categorical":  # polars: unlike its Enum, this type has no order of its own
        return sorted(values.drop_nulls().unique())
    return getattr(dtype, "categories", None)


def take_rows(values: Any, rows: IntArray | BoolArray) -> Any:
    """Select `rows` by position and reset the index. A pandas column keeps its dtype and categories."""
    if get_index(values) is not None:
        return values.iloc[rows].reset_index(drop=True)
    return (np.asarray(values) if get_categories(values) is None else values)[rows]


def validate_column(values: Any, name: str) -> FloatArray:
    """Return a one-dimensional float copy of `values`, which must all be finite numbers."""
    if get_categories(values) is not None:
        raise ValueError(f"{name!r} holds categories, but numbers are needed here; try .astype(float)")
    try:
        array = np.asarray(values if get_index(values) is None else values.to_numpy())
    except ValueError:
        raise ValueError(f"{name!r} has rows of unequal lengths") from None
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        description = f"has shape {array.shape}" if array.ndim else f"is {values!r}"
        raise ValueError(f"{name!r} must be one column of numbers, but it {description}")
    if not len(array):
        raise ValueError(f"{name!r} has no rows")
    if array.dtype.kind in "mM":
        raise ValueError(
            f"{name!r} holds dates or times; convert them to numbers, such as days from the first"
        )
    if array.dtype.kind in "biuf":
        numbers = array.astype(float)
    else:
        # Without dtype=object, one string would convert every number to a string.
        items = np.asarray(values, dtype=object).ravel()
        numbers = np.array([_convert_to_float(item, name, values, row) for row, item in enumerate(items)])
    if isinstance(values, np.ma.MaskedArray):
        numbers[np.ma.getmaskarray(values).ravel()] = np.nan
    is_finite = np.isfinite(numbers)
    if not is_finite.all():
        row = int(is_finite.argmin())
        if np.isnan(numbers[row]):
            raise build_missing_value_error(values, name, row)
        location = describe_row(get_index(values), row)
        raise ValueError(f"{name!r} is infinite in {location}; was it a log of 0 or a division by 0?")
    return numbers


def validate_positive_column(values: ColumnLike, name: str) -> FloatArray:
    """Validate a column whose values must all be greater than 0."""
    numbers = validate_column(values, name)
    if numbers.min() <= 0:
        location = describe_row(get_index(values), int(numbers.argmin()))
        raise ValueError(f"{name} must be positive, but {location} has {numbers.min():g}; drop such rows")
    return numbers


def build_missing_value_error(values: object, name: str, row: int) -> ValueError:
    return ValueError(
        f"{name!r} has a missing value (NaN) in {describe_row(get_index(values), row)}; "
        "drop such rows first, as with data = data.dropna(), or fill them in"
    )


def _convert_to_float(item: Any, name: str, values: object, row: int) -> float:
    if item is None or type(item).__name__ == "NAType":
        return np.nan
    if not isinstance(item, str | bytes | complex) and hasattr(item, "__float__"):
        return float(item)
    location = describe_row(get_index(values), row)
    if isinstance(item, str | bytes):
        raise ValueError(
            f"{name!r} has text ({item!r}) in {location}; "
            "use numbers, or ll.linear for a categorical predictor"
        )
    raise ValueError(f"{name!r} has {item!r} in {location}, which is not a real number")


def describe_row(index: RowIndex, row: int) -> str:
    """Name a row for an error message: its position, and its index label if that differs."""
    return f"row {row}" if index is None or str(index[row]) == str(row) else f"row {row} (index {index[row]})"


def format_values(values: Sequence[object]) -> str:
    """List up to 25 values for an error message."""
    return ", ".join(map(repr, values[:25])) + ", …" * (len(values) > 25)


def split_columns(x: Any) -> list[NamedColumn]:
    """Split a column, a table, a list of columns or a matrix (one row per observation) into named columns."""
    columns: list[NamedColumn]
    if is_table(x):
        # polars has no items(), and indexing a pandas frame by a repeated name gives several columns.
        items = x.items() if hasattr(x, "items") else [(name, x[name]) for name in get_column_names(x)]
        columns = [(str(name), values) for name, values in items]
    elif isinstance(x, list | tuple) and x and any(len(getattr(item, "shape", ())) == 1 for item in x[:2]):
        columns = [(get_column_name(values, f"x{j}"), values) for j, values in enumerate(x, 1)]
    elif getattr(x, "ndim", 0) == 2 or (isinstance(x, list | tuple) and x and isinstance(x[0], list | tuple)):
        matrix = x if isinstance(x, np.ndarray) else np.array(x, dtype=object)
        if matrix.ndim != 2:
            raise ValueError("'x' has rows of unequal lengths")
        columns = [(f"x{j}" if matrix.shape[1] > 1 else "x", values) for j, values in enumerate(matrix.T, 1)]
    else:
        columns = [(get_column_name(x, "x"), x)]
    if not columns:
        raise ValueError("'x' has no columns")
    return columns


def validate_columns(columns: Sequence[NamedColumn]) -> list[FloatArray]:
    """Validate and copy numeric columns whose rows must be aligned."""
    arrays = [validate_column(values, name) for name, values in columns]
    check_alignment(columns, arrays)
    return arrays


def check_alignment(columns: Sequence[NamedColumn], arrays: Sequence[Sized]) -> None:
    """Raise ValueError if `arrays`, converted from `columns`, differ in length or in pandas index."""
    for (name, _), array in zip(columns, arrays, strict=True):
        if len(array) != len(arrays[0]):
            raise ValueError(
                f"unequal lengths: {columns[0][0]!r} has {len(arrays[0])} rows and {name!r} has {len(array)}"
            )
    indexes = [(name, index) for name, values in columns if (index := get_index(values)) is not None]
    for name, index in indexes[1:]:
        if not index.equals(indexes[0][1]):
            raise ValueError(
                f"{indexes[0][0]!r} and {name!r} have different indexes, so their rows may not match; "
                "take both from one table, or use .to_numpy() to pair them by position"
            )


def validate_xy(x: ColumnLike, y: ColumnLike) -> tuple[FloatArray, FloatArray]:
    """Validate and copy one predictor and its outcome."""
    x_values, y_values = validate_columns([(get_column_name(x, "x"), x), (get_column_name(y, "y"), y)])
    return x_values, y_values


def validate_integer(value: int, name: str, minimum: int) -> int:
    """Return `value` as an int, or raise ValueError if it is not an integer of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise ValueError(f"{name} must be an integer of at least {minimum}; got {value!r}")
    return int(value)


def validate_choice(value: object, name: str, choices: Sequence[object]) -> None:
    """Raise ValueError if `value` is not one of `choices`."""
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def validate_level(level: float) -> None:
    """Raise ValueError unless `level` is a confidence level."""
    if not 0 < level < 1:
        raise ValueError(f"level must be in (0, 1), such as 0.95; got {level:g}")
