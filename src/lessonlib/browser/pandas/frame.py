"""DataFrame: a table of labelled columns."""

from collections import namedtuple
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from lessonlib.browser.pandas import printing
from lessonlib.browser.pandas.generic import Locator, NDFrame, SortKind, compute_sort_order
from lessonlib.browser.pandas.guard import SHADOWING_METHODS, guard_errors, mark_as_pandas_error, require
from lessonlib.browser.pandas.index import Index
from lessonlib.browser.pandas.query import evaluate_query
from lessonlib.browser.pandas.reductions import REDUCTIONS, compute_covariance
from lessonlib.browser.pandas.series import Series
from lessonlib.browser.pandas.values import (
    Array,
    Values,
    concatenate_values,
    convert_to_values,
    create_object_values,
    is_scalar,
)

FULL_SLICE = slice(None)


class DataFrame(NDFrame):
    ndim = 2
    _columns: list[Values]
    _names: Index

    def __init__(self, data: Any, index: Any = None, columns: Any = None) -> None:
        if isinstance(data, DataFrame | Series):
            require(index is None and columns is None, "index= or columns= when data is already labelled")
            vars(self).update(vars(data.copy() if isinstance(data, DataFrame) else data.to_frame()))
            return
        if isinstance(data, list) and data and all(isinstance(row, dict) for row in data):
            require(all(list(row) == list(data[0]) for row in data), "rows whose keys differ")
            data = {name: [row[name] for row in data] for name in data[0]}
        if isinstance(data, dict):
            require(columns is None and data, "DataFrame(dict) with an empty dict or with columns=")
            columns, column_data = (
                list(data),
                [Series(entries) if isinstance(entries, dict) else entries for entries in data.values()],
            )
        elif isinstance(data, np.ndarray):
            column_data = list(data.T) if data.ndim == 2 else [data]
        else:
            rows = list(data)
            require(
                rows and all(isinstance(row, list | tuple | np.ndarray) for row in rows),
                "DataFrame(data) unless data is a dict, an array or a non-empty list of rows",
            )
            column_data = list(zip(*rows, strict=True))
        indexes = [entries.index for entries in column_data if isinstance(entries, Series)]
        if index is None:
            require(
                all(
                    indexes[0].equals(other_index) and other_index.names == indexes[0].names
                    for other_index in indexes
                ),
                "columns whose indexes differ",
            )
            lengths = {len(entries) for entries in column_data if not is_scalar(entries)}
            if len(lengths) != 1:
                raise mark_as_pandas_error(
                    ValueError("All arrays must be of the same length, and at least one must be an array")
                )
            index = indexes[0] if indexes else range(lengths.pop())
        require(len(index) or isinstance(data, np.ndarray), "constructing a DataFrame with no rows")
        self._index = Index(index)
        self._columns = [self._convert_column(entries) for entries in column_data]
        self.columns = range(len(column_data)) if columns is None else columns

    @classmethod
    def _from_parts(cls, columns: list[Values], index: Index, names: Any) -> "DataFrame":
        frame = cls.__new__(cls)
        frame._columns, frame._index = columns, Index(index)
        frame.columns = names
        return frame

    @property
    def columns(self) -> Any:
        return self._names

    @columns.setter
    def columns(self, names: Any) -> None:
        index = Index(names)
        require(
            len(index) == len(self._columns) == len(index._positions),
            "duplicate column names, or a number of names other than the number of columns",
        )
        require(len(index.names) == 1, "a MultiIndex as the columns")
        self._names = index

    shape = property(lambda self: (len(self), len(self._columns)))
    values = property(lambda self: self.to_numpy())
    dtypes = property(
        lambda self: Series(create_object_values([column.dtype for column in self._columns]), self._names)
    )
    T = property(lambda self: self.transpose())
    _axes = property(lambda self: [self._index, self._names])

    def __repr__(self) -> str:
        return printing.format_frame(self)

    def to_string(self) -> str:
        return printing.format_frame(self, show_all=True)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._names)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._names

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and name in self._names:
            require(name not in SHADOWING_METHODS.split(), f"DataFrame.{name}")
            return self[name]
        return super().__getattr__(name)

    def _describe_missing_attribute(self, name: str) -> str:
        columns = ", ".join(map(str, self._names))
        return f"{name!r} is not a column ({columns}), nor an attribute that pandas in the browser supports."

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_") or name in ("index", "columns"):
            object.__setattr__(self, name, value)
        else:
            require(name in self._names, f'adding a column as an attribute; write table["{name}"] = …')
            self[name] = value

    def __getitem__(self, key: Any) -> Any:
        key = key(self) if callable(key) else key
        if isinstance(key, slice):
            return self.iloc[key]
        require(not isinstance(key, DataFrame | tuple), "a DataFrame or a tuple as a key")
        is_mask = not is_scalar(key) and convert_to_values(key).dtype == np.dtype(bool)
        return self.loc[key] if is_mask else self.loc[:, key]

    def __setitem__(self, name: Hashable, value: Any) -> None:
        require(
            is_scalar(name) and len(self), "assigning to several columns at once, or to an empty DataFrame"
        )
        columns = dict(zip(self._names, self._columns, strict=True)) | {name: self._convert_column(value)}
        names = self._names if name in self._names else Index(list(columns), self._names.name)
        self._columns, self._names = list(columns.values()), names

    def __delitem__(self, name: Hashable) -> None:
        vars(self).update(vars(self.drop(columns=[name])))

    def _convert_column(self, value: Any) -> Values:
        """Convert `value` to a column of this table: align a Series, and broadcast a scalar."""
        require(not isinstance(value, DataFrame), "a DataFrame as the value of a column")
        return value._align(self._index) if isinstance(value, Series) else convert_to_values(value, len(self))

    def _split_key(self, key: Any) -> tuple[Any, Any]:
        """Split an indexer's `key` into its row key and its column key."""
        require(
            not isinstance(key, tuple) or len(self._index.names) == 1 or isinstance(key[0], slice),
            "a tuple as a key for a MultiIndex",
        )
        rows, columns = key if isinstance(key, tuple) else (key, FULL_SLICE)
        return rows(self) if callable(rows) else rows, columns

    def _get(self, locate: Locator, key: Any) -> Any:
        rows, columns = self._split_key(key)
        column_positions = locate(self._names, columns)
        if np.ndim(column_positions) == 0:
            column = Series(self._columns[column_positions], self._index, name=self._names[column_positions])
            return column if _is_full_slice(rows) else column._get(locate, rows)
        names = self._names if _is_full_slice(columns) else self._names._take(column_positions)
        frame = DataFrame._from_parts([self._columns[i] for i in column_positions], self._index, names)
        if _is_full_slice(rows):
            return frame
        row_positions = locate(self._index, rows)
        if np.ndim(row_positions):
            return frame._take(
                row_positions, rows if isinstance(rows, slice) and locate is Index._locate_positions else None
            )
        row = concatenate_values([values[row_positions : row_positions + 1] for values in frame._columns])
        row = (
            create_object_values([values[row_positions] for values in frame._columns])
            if row.dtype == np.dtype(object)
            else row
        )
        return Series(row, names, name=self._index[row_positions])

    def _set(self, locate: Locator, key: Any, value: Any) -> None:
        rows, name = self._split_key(key)
        require(is_scalar(name), "assigning to several columns at once")
        column = self._get(locate, (FULL_SLICE, name))
        column._set(locate, rows, value)
        self[column.name] = column._values

    def _take(self, positions: Array, row_slice: slice | None = None) -> "DataFrame":
        columns = [column._take(positions) for column in self._columns]
        return DataFrame._from_parts(columns, self._index._take(positions, row_slice), self._names)

    def _map_columns(self, transform: Callable[[Series], Series]) -> "DataFrame":
        """Build a table by applying `transform` to each column."""
        require(self._columns, "this operation on a DataFrame with no columns")
        columns = [transform(column) for _, column in self.items()]
        return DataFrame._from_parts([result._values for result in columns], columns[0].index, self._names)

    def _transform(self, function: Callable[[Array], Array]) -> "DataFrame":
        return self._map_columns(lambda column: column._transform(function))

    def _combine(self, function: Callable[[Any, Any], Any], other: Any, is_reflected: bool) -> "DataFrame":
        if isinstance(other, DataFrame):
            require(
                other.index.equals(self._index) and other.columns.equals(self._names),
                "arithmetic on DataFrames whose labels differ",
            )
            operands = other._columns
        elif isinstance(other, Series):
            require(
                other.index.equals(self._names),
                "arithmetic with a Series whose index differs from the DataFrame's columns",
            )
            operands = list(other._values)
        elif np.ndim(other) == 2:
            operands = list(np.broadcast_to(other, self.shape).T)
        else:
            operands = (
                [other] * len(self._columns)
                if is_scalar(other)
                else list(convert_to_values(other, len(self._columns)))
            )
        operand_iterator = iter(operands)
        return self._map_columns(
            lambda column: column._combine(function, next(operand_iterator), is_reflected)
        )

    def items(self) -> Iterator[tuple[Any, Series]]:
        return (
            (name, Series(column, self._index, name=name))
            for name, column in zip(self, self._columns, strict=True)
        )

    def keys(self) -> Index:
        return self._names

    def iterrows(self) -> Iterator[tuple[Any, Series]]:
        rows = zip(self._index, self.to_numpy(), strict=True)
        return ((label, Series(row, self._names, name=label)) for label, row in rows)

    def itertuples(self, index: bool = True) -> Iterator[Any]:
        row: Any = namedtuple("Pandas", ["Index"] * index + list(self), rename=True)  # type: ignore[misc]
        return map(
            row._make,
            zip(*[self._index] * index, *(column.tolist() for column in self._columns), strict=True),
        )

    def to_numpy(self, dtype: Any = None, copy: bool = False) -> Array:
        kinds = {column.dtype.kind for column in self._columns}
        common_dtype = None if len(kinds) == 1 or kinds == {"i", "f"} else object
        return np.array(
            [column._array for column in self._columns], common_dtype if dtype is None else dtype
        ).T

    def transpose(self) -> "DataFrame":
        require(
            len(self) and all(column.dtype.kind in "if" for column in self._columns),
            "transposing an empty or non-numeric DataFrame",
        )
        return DataFrame(self.to_numpy().T, self._names, self._index)

    def assign(self, **columns: Any) -> Any:
        frame = self.copy()
        for name, value in columns.items():
            frame[name] = value(frame) if callable(value) else value
        return frame

    def drop(self, labels: Any = None, *, axis: int | str = 0, index: Any = None, columns: Any = None) -> Any:
        if labels is not None:
            require(index is None and columns is None, "drop() with labels= as well as index= or columns=")
            index, columns = (None, labels) if _is_column_axis(axis) else (labels, None)
        require(index is not None or columns is not None, "drop() without labels=, index= or columns=")
        frame = self if columns is None else self.iloc[:, self._names._locate_remaining(columns)]
        return frame if index is None else frame._take(self._index._locate_remaining(index))

    def dropna(self, *, subset: Any = None) -> "DataFrame":
        missing = [
            column._get_missing_mask()
            for column in (self if subset is None else self[_ensure_list(subset)])._columns
        ]
        return self._take(np.flatnonzero(~np.any(missing, axis=0)))

    def query(self, condition: str) -> Any:
        return self.loc[evaluate_query(self, condition)]

    def select_dtypes(self, include: Any) -> Any:
        require(include in ("number", np.number), f"select_dtypes(include={include!r})")
        return self.loc[:, [column.dtype.kind in "if" for column in self._columns]]

    def rename(self, *, columns: Any = None, index: Any = None) -> Any:
        frame = self.copy()
        for axis, mapper in (("columns", columns), ("index", index)):
            if mapper is not None:
                old_labels = getattr(self, axis)
                labels = [
                    mapper(label) if callable(mapper) else mapper.get(label, label) for label in old_labels
                ]
                setattr(frame, axis, Index(labels, old_labels.name))
        return frame

    def set_axis(self, labels: Any, *, axis: int | str = 0) -> Any:
        frame = self.copy()
        setattr(frame, "columns" if _is_column_axis(axis) else "index", labels)
        return frame

    def set_index(self, names: Any) -> Any:
        index = Index._from_parts(self[_ensure_list(names)]._columns, _ensure_list(names))
        return self.drop(columns=names).set_axis(index._infer_range())

    def reset_index(self, *, drop: bool = False) -> "DataFrame":
        rows = Index(range(len(self)))
        if drop:
            return DataFrame._from_parts(self._columns, rows, self._names)
        names = ["index" if name is None else name for name in self._index.names]
        return DataFrame._from_parts(
            self._index._levels + self._columns, rows, Index([*names, *self], self._names.name)
        )

    def sort_values(
        self, by: Any, *, ascending: Any = True, kind: SortKind = "quicksort", ignore_index: bool = False
    ) -> Any:
        require(
            not set(_ensure_list(by)) & set(self._index.names),
            "sort_values(by=...) with an index level; use sort_index",
        )
        frame = self._take(compute_sort_order(self[_ensure_list(by)]._columns, ascending, kind))
        return frame.reset_index(drop=True) if ignore_index else frame

    def nlargest(self, n: int, columns: str) -> Any:
        return self._select_extremes(self[columns]._values, n, ascending=False)

    def nsmallest(self, n: int, columns: str) -> Any:
        return self._select_extremes(self[columns]._values, n, ascending=True)

    def round(self, decimals: Any = 0, out: None = None) -> "DataFrame":
        decimals_by_column = decimals if isinstance(decimals, dict) else dict.fromkeys(self, decimals)
        return self._map_columns(
            lambda column: (
                column.round(decimals_by_column[column.name])
                if column.dtype.kind in "if" and column.name in decimals_by_column
                else column
            )
        )

    def astype(self, dtype: Any) -> "DataFrame":
        types = dtype if isinstance(dtype, dict) else dict.fromkeys(self, dtype)
        require(all(name in self for name in types), "astype() with a key that is not a column")
        return self._map_columns(
            lambda column: column.astype(types[column.name]) if column.name in types else column
        )

    def isna(self) -> "DataFrame":
        return self._map_columns(Series.isna)

    def notna(self) -> "DataFrame":
        return self._map_columns(Series.notna)

    isnull, notnull = isna, notna

    def fillna(self, value: Any) -> "DataFrame":
        require(is_scalar(value), "fillna(value) with a non-scalar value")
        return self._map_columns(lambda column: column.fillna(value))

    def describe(self) -> "DataFrame":
        return self.select_dtypes("number")._map_columns(Series.describe)  # type: ignore[no-any-return]

    def agg(self, func: Any) -> Any:
        require(isinstance(func, list), "DataFrame.agg() with anything but a list of names")
        return self._map_columns(lambda column: column.agg(func))

    def cov(self, *, numeric_only: bool = False) -> "DataFrame":
        return self._select_numeric(numeric_only)._compute_pairwise(normalize=False)

    def corr(self, *, numeric_only: bool = False) -> "DataFrame":
        return self._select_numeric(numeric_only)._compute_pairwise(normalize=True)

    def groupby(self, by: Any, *, as_index: bool = True, observed: bool = True) -> Any:
        require(observed, "groupby(observed=False)")
        return NDFrame._create_groupby(self, by, as_index)

    def _select_numeric(self, numeric_only: bool) -> "DataFrame":
        return self.loc[:, [column._is_numeric or not numeric_only for column in self._columns]]  # type: ignore[no-any-return]

    def _compute_pairwise(self, normalize: bool) -> "DataFrame":
        matrix = [
            [compute_covariance(first, second, normalize=normalize) for first in self._columns]
            for second in self._columns
        ]
        return DataFrame(np.array(matrix), self._names, self._names)


def _is_full_slice(key: object) -> bool:
    return isinstance(key, slice) and key == FULL_SLICE


def _is_column_axis(axis: int | str) -> bool:
    require(axis in (0, 1, "index", "columns"), f"axis={axis!r}")
    return axis in (1, "columns")


def _ensure_list(names: Any) -> list[Any]:
    return [names] if is_scalar(names) else list(names)


def _add_reduction(name: str) -> None:
    def method(self: DataFrame, *, axis: int | str = 0, numeric_only: bool = False, **kwargs: Any) -> Series:
        frame = self._select_numeric(numeric_only)
        require(not numeric_only or name != "nunique", "nunique(numeric_only=True)")
        require(frame.size, f"{name}() of an empty DataFrame")
        if _is_column_axis(axis):
            require(name != "idxmax" and name != "idxmin", f"{name}(axis=1)")
            array = frame.to_numpy()
            require(array.dtype != object, f"{name}(axis=1) of columns with mixed dtypes")
            return Series([getattr(Series(row), name)(**kwargs) for row in array], frame.index)
        return Series([getattr(column, name)(**kwargs) for _, column in frame.items()], frame.columns)

    method.__name__ = name
    setattr(DataFrame, name, guard_errors(method))


for _name in {*REDUCTIONS, "idxmin", "idxmax"} - {"quantile", "argmin", "argmax"}:
    _add_reduction(_name)
