"""Series: one labelled column."""

import builtins
import operator
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from lessonlib.browser.pandas import printing
from lessonlib.browser.pandas.categorical import Categorical
from lessonlib.browser.pandas.generic import COMPARISONS, Locator, NDFrame, SortKind, compute_sort_order
from lessonlib.browser.pandas.guard import (
    SHADOWING_METHODS,
    Guarded,
    guard_errors,
    mark_as_pandas_error,
    require,
)
from lessonlib.browser.pandas.index import Index
from lessonlib.browser.pandas.reductions import REDUCTIONS, compute_covariance, reduce_values
from lessonlib.browser.pandas.values import (
    STRING_DTYPE,
    Array,
    Values,
    convert_to_values,
    create_object_values,
    is_missing,
    is_scalar,
)
from lessonlib.browser.ties import warn_about_ties


class Series(NDFrame):
    ndim = 1

    def __init__(self, data: Any, index: Any = None, dtype: Any = None, name: Hashable = None) -> None:
        if isinstance(data, dict | Series):
            require(
                index is None and len(data), "Series(data) with empty labelled data, or with index= as well"
            )
            index = data.index if isinstance(data, Series) else Index(list(data))._infer_range()
        self.name = getattr(data, "name", None) if name is None else name
        data = list(data.values()) if isinstance(data, dict) else data
        self._values: Values = convert_to_values(data, None if index is None else len(index))
        self._index = Index(range(len(self._values)) if index is None else index)
        if dtype is not None:
            require(
                self.dtype.kind != "f" or dtype is float,
                "Series(dtype=...) that converts floats to another dtype",
            )
            self._values = self.astype(dtype)._values

    dtype = property(lambda self: self._values.dtype)
    shape = property(lambda self: (len(self),))
    array = property(lambda self: self._values)
    values = property(lambda self: self.to_numpy() if isinstance(self.dtype, np.dtype) else self._values)
    T = property(lambda self: self)
    _axes = property(lambda self: [self._index])

    def __repr__(self) -> builtins.str:
        return printing.format_series(self)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __contains__(self, label: Any) -> bool:
        return label in self._index

    def __getattr__(self, name: builtins.str) -> Any:
        if not name.startswith("_") and name in self._index._positions:
            require(name not in SHADOWING_METHODS.split(), f"Series.{name}")
            return self[name]
        return super().__getattr__(name)

    def __getitem__(self, key: Any) -> Any:
        return self._get(self._choose_locator(key), key)

    def __setitem__(self, key: Any, value: Any) -> None:
        (self.iloc if self._choose_locator(key) is Index._locate_positions else self.loc)[key] = value

    def _choose_locator(self, key: object) -> Locator:
        by_position = isinstance(key, slice) and not any(
            isinstance(bound, str) for bound in (key.start, key.stop)
        )
        return Index._locate_positions if by_position else Index._locate_labels

    def _get(self, locate: Locator, key: Any) -> Any:
        positions = locate(self._index, key(self) if callable(key) else key)
        if np.ndim(positions) == 0:
            return self._values[positions]
        return self._take(
            positions,
            key
            if isinstance(key, slice) and (locate is Index._locate_positions or key == slice(None))
            else None,
        )

    def _set(self, locate: Locator, key: Any, value: Any) -> None:
        positions = locate(self._index, key)
        require(
            not isinstance(value, Series) or locate is Index._locate_labels, "assigning a Series through iloc"
        )
        self._values = self._replace_at(np.atleast_1d(positions), value)

    def _replace_at(self, positions: Array, value: Any) -> Values:
        is_labelled = isinstance(value, Series)
        new_values = (
            value._align(self._index._take(positions))
            if is_labelled
            else convert_to_values(value, len(positions))
        )
        is_compatible = new_values.dtype == self.dtype or (self.dtype.kind, new_values.dtype.kind) == (
            "f",
            "i",
        )
        require(is_compatible, f"assigning {new_values.dtype} values to a column of dtype {self.dtype}")
        array = self._values._array.copy()
        array[positions] = new_values._array
        return Values(array, self.dtype)

    def _take(self, positions: Array, row_slice: slice | None = None) -> "Series":
        return Series(self._values._take(positions), self._index._take(positions, row_slice), name=self.name)

    def _with_values(self, values: Any) -> "Series":
        return Series(values, self._index, name=self.name)

    def _align(self, index: Index) -> Values:
        """Return the values reordered to match `index`, with missing values for absent labels."""
        return (
            self._values if self._index.equals(index) else self._values._take(self._index._get_indexer(index))
        )

    def _transform(self, function: Callable[[Array], Array]) -> "Series":
        return self._with_values(function(self._values._require_numeric("arithmetic")))

    def _combine(self, function: Callable[[Any, Any], Any], other: Any, is_reflected: bool) -> Any:
        if isinstance(other, NDFrame) and other.ndim == 2:
            return other._combine(function, self, not is_reflected)
        kind = function.__name__.strip("_")
        index, name, left = self._index, self.name, self._values
        if isinstance(other, Series | Index):
            name = name if name == other.name else None
        if isinstance(other, Series) and not index.equals(other.index):
            if kind in COMPARISONS:
                raise mark_as_pandas_error(ValueError("Can only compare identically-labeled Series objects"))
            require(not isinstance(function, np.ufunc), f"np.{kind} on Series whose indexes differ")
            index = index._union(other.index)
            left, other = self._align(index), other._align(index)
        elif isinstance(other, np.ndarray) and not other.ndim:
            other = other[()]
        require(other is not None, "arithmetic with None")
        right = convert_to_values(other, 1 if is_scalar(other) else len(index))
        if left._is_numeric and right._is_numeric:
            kinds = {left.dtype.kind, right.dtype.kind}
            require(
                (kinds == {"b"}) >= (kind in ("and", "or", "xor")), f"the operator {kind} on numeric columns"
            )
            require(
                kinds != {"b"} or kind not in ("truediv", "floordiv", "pow", "mod"),
                f"the operator {kind} on boolean columns",
            )
        else:
            require(
                kind in ("eq", "ne") or (kind == "add" and left.dtype is right.dtype is STRING_DTYPE),
                f"the operator {kind} on non-numeric columns",
            )
            require(not right._is_categorical, "comparison with a categorical column")
        operands = [left._array, other if is_scalar(other) else right._array][:: -1 if is_reflected else 1]
        require(kind not in ("floordiv", "mod") or np.all(operands[1]), "floor division or modulo by zero")
        with np.errstate(all="ignore" if function.__module__ == operator.add.__module__ else None):
            result = function(*operands)
        return Series(Values(result, STRING_DTYPE) if result.dtype == object else result, index, name=name)

    def tolist(self) -> list[Any]:
        return self._values.tolist()

    to_list = tolist

    def to_numpy(self, dtype: Any = None, copy: bool = False) -> Array:
        return self._values.__array__(dtype, copy or None)

    def to_dict(self) -> dict[Any, Any]:
        return dict(self.items())

    def to_frame(self, name: Hashable = None) -> Any:
        require(self.name is not None or name is not None, "to_frame() for a Series with no name")
        return self._classes[2]({self.name if name is None else name: self})

    def items(self) -> Iterator[tuple[Any, Any]]:
        return zip(self._index, self, strict=True)

    def keys(self) -> Index:
        return self._index

    def item(self) -> Any:
        (value,) = self
        return value

    def rename(self, name: Any) -> "Series":
        if isinstance(name, dict):
            return self.set_axis(Index([name.get(label, label) for label in self._index], self._index.name))
        require(is_scalar(name), "rename() with anything but a scalar or a dict")
        return Series(self._values, self._index, name=name)

    def set_axis(self, labels: Any) -> "Series":
        return Series(self._values, labels, name=self.name)

    def reset_index(self, *, drop: bool = False, name: Hashable = None) -> Any:
        return Series(self._values, name=self.name) if drop else self.to_frame(name).reset_index()

    def reindex(self, labels: Any) -> "Series":
        index = Index(labels, getattr(labels, "name", self._index.name))
        require(index.dtype == self._index.dtype, "reindex() with labels of another dtype")
        return Series(self._align(index), index._infer_range(), name=self.name)

    def drop(self, labels: Any) -> "Series":
        return self._take(self._index._locate_remaining(labels))

    def unstack(self) -> Any:
        (row_codes, rows), (column_codes, columns) = (level._factorize() for level in self._index._levels)
        require(len(self._index._positions) == len(self), "unstack() with duplicate labels")
        positions = np.full((len(columns), len(rows)), -1, np.intp)
        positions[column_codes, row_codes] = np.arange(len(self))
        cells = self._values._take(positions.ravel())
        column_values = [cells[i * len(rows) : (i + 1) * len(rows)] for i in range(len(columns))]
        return self._classes[2]._from_parts(column_values, *map(Index, (rows, columns), self._index.names))

    def astype(self, dtype: Any) -> "Series":
        if dtype == "category":
            return self._with_values(Categorical(self))
        if dtype in (str, "str"):
            return self._with_values(
                Values(
                    create_object_values([item if is_missing(item) else str(item) for item in self])._array,
                    STRING_DTYPE,
                )
            )
        target_dtype = np.dtype(np.int64 if dtype in (int, "int") else dtype)
        numbers = self._values._require_numeric("astype")
        require(target_dtype.kind in "bif", f"astype({target_dtype})")
        if target_dtype.kind == "i" and not np.isfinite(numbers).all():
            raise mark_as_pandas_error(ValueError("Cannot convert non-finite values (NA or inf) to integer"))
        return self._with_values(numbers.astype(target_dtype))

    def round(self, decimals: int = 0, out: None = None) -> "Series":
        return self.copy() if self.dtype == bool else self._transform(lambda array: array.round(decimals))

    def isna(self) -> "Series":
        return self._with_values(self._values._get_missing_mask())

    def notna(self) -> "Series":
        return self._with_values(~self._values._get_missing_mask())

    isnull, notnull = isna, notna

    def dropna(self) -> "Series":
        return self._take(np.flatnonzero(~self._values._get_missing_mask()))

    def fillna(self, value: Any) -> "Series":
        require(
            is_scalar(value) or isinstance(value, Series),
            "fillna(value) unless value is a scalar or a Series",
        )
        missing = np.flatnonzero(self._values._get_missing_mask())
        return self._with_values(self._replace_at(missing, value) if len(missing) else self._values)

    def where(self, condition: Any, other: Any = np.nan) -> "Series":
        require(
            not isinstance(condition, Series) or condition.index.equals(self._index),
            "where() with a condition whose index differs",
        )
        require(
            is_scalar(other) and np.asarray(condition).dtype == bool,
            "where() with a non-boolean condition or a non-scalar other",
        )
        replaced_positions = np.flatnonzero(~np.asarray(condition).reshape(len(self)))
        if not len(replaced_positions):
            return self.copy()  # type: ignore[no-any-return]
        if is_missing(other):
            return self._with_values(self._values._take(np.where(condition, np.arange(len(self)), -1)))
        return self._with_values(self._replace_at(replaced_positions, other))

    def clip(self, lower: Any = None, upper: Any = None, out: None = None) -> "Series":
        bounds = [bound for bound in (lower, upper) if bound is not None]
        require(
            all(isinstance(bound, int if self.dtype.kind == "i" else int | float) for bound in bounds),
            "clip() with bounds that are not scalars of the column's dtype",
        )
        require(
            bounds == sorted(bounds) and self.dtype != bool and not np.isnan(bounds).any(),
            "clip() with NaN or reversed bounds, or on a boolean column",
        )
        return self._transform(lambda array: array.clip(lower, upper))

    def isin(self, values: Any) -> "Series":
        require(
            not is_scalar(values) and not any(map(is_missing, values)),
            "isin() with a scalar or with missing values",
        )
        value_set = set(values)
        return self._with_values(np.array([item in value_set for item in self], bool))

    def between(self, left: Any, right: Any) -> Any:
        return (self >= left) & (self <= right)

    def map(self, mapper: Any) -> "Series":
        require(len(self) and not self._values._is_categorical, "map() on an empty or categorical column")
        if isinstance(mapper, dict | Series):
            require(isinstance(mapper, Series) or type(mapper) is dict, "map() with a subclass of dict")
            mapping = mapper if isinstance(mapper, Series) else Series(mapper)
            require(
                (mapping.index.dtype.kind == "b") == (self.dtype.kind == "b"),
                "map() that mixes boolean and non-boolean keys",
            )
            return self._with_values(mapping._values._take(mapping.index._get_indexer(Index(self._values))))
        results = [mapper(item) for item in self]
        require(all(map(is_scalar, results)), "map() with a function that returns a non-scalar")
        return self._with_values(results)

    def apply(self, function: Any) -> Any:
        require(callable(function), "apply() with a non-callable")
        return function(self) if isinstance(function, np.ufunc) else self.map(function)

    def shift(self, periods: int = 1) -> "Series":
        require(self.dtype != np.dtype(object), "shift() for dtype object")
        positions = np.arange(len(self)) - periods
        return self._with_values(self._values._take(np.where(positions < len(self), positions, -1)))

    def diff(self, periods: int = 1) -> Any:
        return self.astype(float)._combine(operator.sub, self.shift(periods), False)

    def cumsum(self, axis: None = None, dtype: None = None, out: None = None) -> "Series":
        numbers, missing = self._values._require_numeric("cumsum"), self._values._get_missing_mask()
        return self._with_values(
            np.where(missing, np.nan, np.nancumsum(numbers)) if missing.any() else numbers.cumsum()
        )

    def argsort(
        self, axis: int = 0, kind: SortKind = "quicksort", order: None = None, stable: None = None
    ) -> "Series":
        require(not self._values._get_missing_mask().any(), "argsort() with missing values")
        warn_about_ties(self._values._array, kind)
        return self._transform(lambda array: array.argsort(kind=kind))

    def sort_values(self, *, ascending: bool = True, kind: SortKind = "quicksort") -> "Series":
        return self._take(compute_sort_order([self._values], ascending, kind))

    def nlargest(self, n: int = 5) -> Any:
        return self._select_extremes(self._values, n, ascending=False)

    def nsmallest(self, n: int = 5) -> Any:
        return self._select_extremes(self._values, n, ascending=True)

    def idxmax(self) -> Any:
        return self._index[self.argmax()]

    def idxmin(self) -> Any:
        return self._index[self.argmin()]

    def unique(self) -> Any:
        first_positions: dict[Any, int] = {}
        for position, item in enumerate(self):
            first_positions.setdefault(None if is_missing(item) else item, position)
        distinct = self._values._take(np.array(list(first_positions.values()), np.intp))
        return np.array(distinct) if isinstance(self.dtype, np.dtype) else distinct

    def value_counts(self, normalize: bool = False, sort: bool = True) -> "Series":
        require(
            not self._values._is_categorical and self.dtype != np.dtype(object),
            "value_counts() for dtype category or object",
        )
        present = self.dropna()
        counts = np.array(list(Counter(present).values()), np.int64)
        labels = Index(present.unique(), self.name)
        result = Series(
            counts / counts.sum() if normalize else counts,
            labels,
            name="proportion" if normalize else "count",
        )
        return result.sort_values(ascending=False, kind="stable") if sort else result

    def quantile(self, q: Any = 0.5) -> Any:
        result = reduce_values("quantile", self._values, q)
        return result if is_scalar(q) else Series(result, np.asarray(q, float), name=self.name)

    def describe(self) -> "Series":
        require(
            self.count() and (self.dtype is STRING_DTYPE or self.dtype.kind in "bif"),
            "describe() for a column with no values, or of dtype category or object",
        )
        if self.dtype.kind in "if":
            statistics = [
                self.count(),
                self.mean(),
                self.std(),
                self.min(),
                *self.quantile([0.25, 0.5, 0.75]),
                self.max(),
            ]
            return Series(
                statistics, ["count", "mean", "std", "min", "25%", "50%", "75%", "max"], name=self.name
            )
        counts = self.value_counts()
        statistics = [self.count(), len(counts), counts.index[0], counts.iloc[0]]
        return Series(create_object_values(statistics), ["count", "unique", "top", "freq"], name=self.name)

    def agg(self, func: Any) -> Any:
        require(
            set([func] if is_scalar(func) else func) <= {*REDUCTIONS} and not isinstance(func, dict),
            f"agg({func!r})",
        )
        require(is_scalar(func) or len(set(func)) == len(func), "agg() with duplicate names")
        return (
            getattr(self, func)() if is_scalar(func) else Series([*map(self.agg, func)], func, name=self.name)
        )

    def cov(self, other: "Series") -> Any:
        return compute_covariance(self._values, other._align(self._index), normalize=False)

    def corr(self, other: "Series") -> Any:
        return compute_covariance(self._values, other._align(self._index), normalize=True)

    def groupby(self, by: Any, *, observed: bool = True) -> Any:
        require(observed, "groupby(observed=False)")
        return NDFrame._create_groupby(self, by)

    @property
    def str(self) -> "StringMethods":
        return StringMethods(self)


class StringMethods(Guarded):
    """The `.str` accessor."""

    def __init__(self, series: Series) -> None:
        require(
            series.dtype is STRING_DTYPE and len(series) and not series.isna().any(),
            ".str for an empty or non-string column, or one with missing values",
        )
        self._map = series.map

    def contains(self, pattern: str) -> Series:
        return self._map(lambda text: bool(re.search(pattern, text)))

    def len(self) -> Series:
        return self._map(len)

    def __getattr__(self, name: str) -> Any:
        if name in ("startswith", "endswith", "lower", "upper", "title", "capitalize", "strip"):
            return guard_errors(lambda *args: self._map(lambda text: getattr(text, name)(*args)))
        return super().__getattr__(name)

    def _describe_missing_attribute(self, name: str) -> str:
        return f"pandas in the browser does not support .str.{name}."


def _add_reduction(name: str) -> None:
    def method(self: Series, axis: Any = None, *, dtype: None = None, out: None = None, **kwargs: Any) -> Any:
        require(not axis and dtype is None and out is None, f"{name}() with axis=, dtype= or out=")
        return reduce_values(name, self._values, **kwargs)

    method.__name__ = name
    setattr(Series, name, guard_errors(method))


for _name in {*REDUCTIONS} - {"quantile"}:
    _add_reduction(_name)
