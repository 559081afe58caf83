"""The values of one column, with pandas' rules for dtype inference and missing values."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lessonlib.browser.pandas.guard import Guarded, mark_as_pandas_error, require
from lessonlib.browser.pandas.sequences import format_items

Array = NDArray[Any]  # a column's dtype is known only at run time


class Dtype(Guarded):
    name, kind = "", "O"

    def __eq__(self, other: object) -> bool:
        return other is self or (isinstance(other, str) and other == self.name)

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return self.name


class StringDtype(Dtype):
    name = "str"

    def __repr__(self) -> str:
        return "<StringDtype(storage='python', na_value=nan)>"


STRING_DTYPE = StringDtype()


class Values(Guarded):
    """An immutable column. Tables can therefore share it, which matches pandas' copy-on-write."""

    def __init__(self, array: Array, dtype: Any = None) -> None:
        array.flags.writeable = False
        self._array = array
        self.dtype: Any = array.dtype if dtype is None else dtype

    def __len__(self) -> int:
        return len(self._array)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._array)

    def __getitem__(self, key: Any) -> Any:
        selection = self._array[key]
        return selection if isinstance(key, int | np.integer) else _with_same_dtype(self, selection)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._array.view(), dtype, copy=copy)

    def __eq__(self, other: Any) -> Any:
        return self._array == other

    def __ne__(self, other: Any) -> Any:
        return self._array != other

    def __repr__(self) -> str:
        require(self.dtype is STRING_DTYPE, "printing a non-string pandas array")
        items = format_items(self.tolist(), indent=0, justify=True).rstrip(", \n")
        return f"<StringArray>\n{items}\nLength: {len(self)}, dtype: str"

    def tolist(self) -> list[Any]:
        return list(self._array.tolist())

    @property
    def _is_numeric(self) -> bool:
        return self.dtype.kind in "bif"

    @property
    def _is_categorical(self) -> bool:
        return isinstance(self.dtype, Dtype) and self.dtype.name == "category"

    @cached_property
    def _positions(self) -> dict[Any, list[int]]:
        positions: dict[Any, list[int]] = {}
        for position, item in enumerate(self.tolist()):
            positions.setdefault(item, []).append(position)
        return positions

    def _require_numeric(self, operation: str) -> Array:
        if not self._is_numeric:  # formatting a dtype is slow, so do it only on failure
            require(False, f"{operation} for dtype {self.dtype}")
        return self._array

    def _get_missing_mask(self) -> Array:
        if self._array.dtype.kind == "O":
            return np.array([type(item) is not str and is_missing(item) for item in self._array], bool)
        return np.asarray(self._array != self._array)

    def _take(self, positions: Array) -> "Values":
        """Return the values at `positions`, where -1 yields a missing value."""
        if not (is_absent := positions < 0).any():
            return _with_same_dtype(self, self._array[positions])
        require(
            self.dtype.kind != "b" and len(self), "introducing missing values in an empty or boolean column"
        )
        array = self._array[positions].astype(object if self._array.dtype.kind == "O" else float)
        array[is_absent] = np.nan
        return _with_same_dtype(self, array)

    def _factorize(self) -> tuple[Array, "Values"]:
        """Return each value's rank among the sorted distinct values (-1 if missing), and those values."""
        require(self.dtype != np.dtype(object), "sorting dtype object")
        items = self.tolist()
        present = set(self._array[~self._get_missing_mask()].tolist())
        levels = (
            [level for level in self.dtype.categories if level in present] if self._is_categorical else None
        )
        rank_by_level = {level: i for i, level in enumerate(levels or sorted(present))}
        distinct = _with_same_dtype(self, np.array(list(rank_by_level), self._array.dtype))
        return np.array([rank_by_level.get(item, -1) for item in items], np.intp), distinct


def _with_same_dtype(template: Values, array: Array) -> Values:
    return Values(array, template.dtype if isinstance(template.dtype, Dtype) else None)


def is_missing(item: object) -> bool:
    return item is None or (isinstance(item, float | np.floating) and math.isnan(item))


def is_scalar(item: object) -> bool:
    return item is None or isinstance(item, str | int | float | np.generic)


def create_object_values(items: Sequence[object]) -> Values:
    return Values(np.fromiter(items, object, len(items)))


def convert_to_values(data: Any, length: int | None = None) -> Values:
    """Convert a list or an array as pandas does, or repeat a scalar `length` times."""
    if is_scalar(data):
        return _infer_values([data])._take(np.zeros(1 if length is None else length, np.intp))
    if isinstance(wrapped := getattr(data, "_values", data), Values):
        values = wrapped
    elif isinstance(data, np.ndarray):
        require(
            data.ndim == 1 and not np.ma.isMaskedArray(data),
            "a column from a masked or multidimensional array",
        )
        if data.dtype.kind in "OU":
            inferred = _infer_values(data.tolist())
            values = inferred if inferred.dtype is STRING_DTYPE else create_object_values(list(data))
        else:
            require(data.dtype in (bool, np.intp, np.int64, np.float64), f"a column of dtype {data.dtype}")
            values = Values(data.astype(np.int64 if data.dtype.kind == "i" else data.dtype))
    else:
        require(not isinstance(data, dict | set | frozenset), f"a column from a {type(data).__name__}")
        values = _infer_values(list(data))
    if length is not None and len(values) != length:
        raise mark_as_pandas_error(
            ValueError(f"Length of values ({len(values)}) does not match length of index ({length})")
        )
    return values


def _infer_values(items: list[Any]) -> Values:
    kinds = {_classify_scalar(item) for item in items}
    if "text" in kinds and kinds <= {"text", "none", "nan"}:
        return Values(
            np.array([np.nan if is_missing(item) else str(item) for item in items], object), STRING_DTYPE
        )
    if kinds in ({"bool"}, {"integer"}):
        return Values(np.array(items, bool if kinds == {"bool"} else np.int64))
    if kinds - {"none"} and kinds <= {"integer", "float", "none", "nan"}:
        return Values(np.array(items, float))
    return create_object_values(items)


def _classify_scalar(item: object) -> str:
    if is_missing(item):
        return "none" if item is None else "nan"
    kinds: dict[str, Any] = {
        "text": str,
        "bool": bool | np.bool_,
        "integer": int | np.intp | np.int64,
        "float": float,
    }
    kind_name = next((name for name, kind in kinds.items() if isinstance(item, kind)), "other")
    require(
        kind_name != "other" or not (np.isscalar(item) or hasattr(item, "isoformat")),
        f"a value of type {type(item).__name__}",
    )
    return kind_name


def concatenate_values(columns: Sequence[Values]) -> Values:
    """Concatenate `columns` in a dtype that holds all their values."""
    kinds = {str(column.dtype) for column in columns}
    if kinds <= {"int64", "float64"} or all(column.dtype == columns[0].dtype for column in columns):
        return _with_same_dtype(columns[0], np.concatenate([column._array for column in columns]))
    require("category" not in kinds, "concatenating dtype category with another dtype")
    return create_object_values([item for column in columns for item in column.tolist()])
