"""Index: the labels of rows or columns."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from lessonlib.browser.pandas.guard import Guarded, mark_as_pandas_error, require
from lessonlib.browser.pandas.sequences import format_index
from lessonlib.browser.pandas.values import (
    STRING_DTYPE,
    Array,
    Values,
    convert_to_values,
    create_object_values,
    is_scalar,
)


class Index(Guarded):
    """One level of labels, or several (a MultiIndex) after grouping by several columns."""

    ndim = 1

    def __init__(self, data: Any, name: Any = None) -> None:
        self._levels: list[Values] = data._levels if isinstance(data, Index) else [convert_to_values(data)]
        require(
            not is_scalar(data) and not any(isinstance(label, tuple) for label in self._levels[0][:1]),
            "an Index of a scalar or of tuples",
        )
        self.names = (
            [name] if name is not None else list(getattr(data, "names", [getattr(data, "name", None)]))
        )
        # The range if pandas would use a RangeIndex, False if not, and None if undetermined.
        self._range: range | bool | None = data if isinstance(data, range) else getattr(data, "_range", False)

    @classmethod
    def _from_parts(cls, levels: list[Values], names: list[Any]) -> Self:
        index = cls(levels[0])
        index._levels, index.names = levels, names
        return index

    @cached_property
    def _values(self) -> Values:
        if len(self._levels) == 1:
            return self._levels[0]
        return create_object_values(list(zip(*(level.tolist() for level in self._levels), strict=True)))

    @property
    def name(self) -> Any:
        return self.names[0] if len(self.names) == 1 else None

    @name.setter
    def name(self, name: Any) -> None:
        require(len(self.names) == 1, "setting name on a MultiIndex")
        self.names = [name]

    dtype = property(lambda self: self._values.dtype)
    size = property(lambda self: len(self))
    shape = property(lambda self: (len(self),))
    values = property(lambda self: self._values if self.dtype.kind == "O" else self.to_numpy())

    def __len__(self) -> int:
        return len(self._levels[0])

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __contains__(self, label: Any) -> bool:
        require(len(self.names) == 1 or isinstance(label, tuple), "a partial label of a MultiIndex")
        return label in self._positions

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            label = self._values[self._locate_positions(key)]
            return int(label) if self._range is not False else label
        key = key.to_numpy() if hasattr(key, "iloc") else key
        return self._take(self._locate_positions(key), key if isinstance(key, slice) else None)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self._values.__array__(dtype, copy)

    def __array_ufunc__(self, *_: object, **__: object) -> None:
        require(False, "arithmetic on an Index; call .to_numpy() first")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __array_ufunc__
    __truediv__ = __mod__ = __pow__ = __lt__ = __le__ = __gt__ = __ge__ = __array_ufunc__

    def __eq__(self, other: Any) -> Any:
        require(len(self.names) == 1, "comparing a MultiIndex")
        return self.to_numpy() == (other if is_scalar(other) else np.asarray(other))

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)

    def __bool__(self) -> bool:
        raise mark_as_pandas_error(ValueError("The truth value of an Index is ambiguous."))

    def __repr__(self) -> str:
        require(self._range is not None, "printing this Index; try list(…)")
        require(
            len(self.names) == 1 and not self._values._is_categorical,
            "printing a MultiIndex or a CategoricalIndex",
        )
        name = "" if self.name is None else f", name={self.name!r}"
        if isinstance(labels := self._range, range):
            return f"RangeIndex(start={labels.start}, stop={labels.stop}, step={labels.step}{name})"
        return format_index(self.tolist(), self.dtype, self.name)

    def tolist(self) -> list[Any]:
        return self._values.tolist()

    to_list = tolist

    def to_numpy(self) -> Array:
        return self._values._array

    def equals(self, other: object) -> bool:
        if not isinstance(other, Index):
            return False
        return (
            other._levels is self._levels
            or np.array_equal(self.to_numpy(), other.to_numpy())
            or (bool(self._values._get_missing_mask().any()) and repr(self.tolist()) == repr(other.tolist()))
        )

    def isin(self, labels: Any) -> Array:
        require(
            not is_scalar(labels) and not self._values._get_missing_mask().any(),
            "Index.isin() with a scalar, or with missing labels",
        )
        label_set = set(labels)
        return np.array([label in label_set for label in self], bool)

    def get_level_values(self, level: Any) -> "Index":
        position = self.names.index(level) if level in self.names else level
        return (
            self
            if len(self.names) == 1 and position == 0
            else Index(self._levels[position], self.names[position])
        )

    def get_loc(self, label: Any) -> int:
        if label not in self:
            require(is_scalar(label) and label == label, "a missing or non-scalar label")
            raise mark_as_pandas_error(KeyError(label))
        require(
            isinstance(label, bool | np.bool_) == (self.dtype.kind == "b"),
            "mixing boolean and non-boolean labels",
        )
        require(len(self._positions[label]) == 1, "selecting one row by a duplicate label")
        return self._positions[label][0]

    def drop(self, labels: Any) -> Self:
        return self._take(self._locate_remaining(labels))

    @property
    def _positions(self) -> dict[Any, list[int]]:
        return self._values._positions

    def _take(self, positions: Array, row_slice: slice | None = None) -> Self:
        index = self._from_parts([level._take(positions) for level in self._levels], list(self.names))
        if isinstance(self._range, range) and row_slice:
            index._range = self._range[row_slice]
        elif self._range is not False:
            return index._infer_range()
        return index

    def _infer_range(self) -> Self:
        """Mark evenly spaced labels as undetermined, since pandas often makes a RangeIndex of them."""
        steps = set(np.diff(self.to_numpy()).tolist()) if self.dtype.kind == "i" else {0}
        self._range = False if len(steps) > 1 or 0 in steps else None
        return self

    def _locate_positions(self, key: Any) -> Any:
        """Return the position or positions that `iloc[key]` selects."""
        require(not isinstance(key, bool | tuple), "a bool or a tuple as a position")
        require(not hasattr(key, "iloc") or key.dtype != bool, "iloc with a boolean Series")
        if not isinstance(key, slice | int | np.integer):
            key = np.asarray(key) if len(key) else np.zeros(0, np.intp)
            require(key.ndim == 1, "a two-dimensional array of positions")
        try:
            return np.arange(len(self))[key]
        except IndexError as error:
            raise mark_as_pandas_error(IndexError(str(error))) from None

    def _locate_labels(self, key: Any) -> Any:
        """Return the position or positions that `loc[key]` selects."""
        if isinstance(key, slice):
            require(key.step is None, "a label slice with a step")
            require(
                all(bound is None or bound in self for bound in (key.start, key.stop)),
                "a label slice whose bound is not in the index",
            )
            first = 0 if key.start is None else self.get_loc(key.start)
            return np.arange(first, len(self) if key.stop is None else self.get_loc(key.stop) + 1)
        if is_scalar(key) or isinstance(key, tuple):
            positions = self._positions.get(key, ())
            return np.array(positions) if len(positions) > 1 else self.get_loc(key)
        if (labels := convert_to_values(key)).dtype == np.dtype(bool):
            return self._locate_positions(key._align(self)._array if hasattr(key, "iloc") else labels._array)
        require(
            len(self.names) == 1 and self.dtype.kind != "b" and not labels._get_missing_mask().any(),
            "a list of labels with missing values, or for a boolean Index or a MultiIndex",
        )
        if missing_labels := [label for label in labels.tolist() if label not in self]:
            raise mark_as_pandas_error(KeyError(f"{missing_labels} not in index"))
        return np.array([i for label in labels.tolist() for i in self._positions[label]], np.intp)

    def _locate_remaining(self, labels: Any) -> Array:
        """Return the positions that remain after dropping `labels`."""
        dropped = self._locate_labels([labels] if is_scalar(labels) else labels)
        require(
            convert_to_values(labels).dtype != np.dtype(bool) and len(self.names) == 1,
            "drop() with boolean labels, or on a MultiIndex",
        )
        return np.setdiff1d(np.arange(len(self)), dropped)

    def _get_indexer(self, other: "Index") -> Array:
        """Return the position in this index of each label of `other`, or -1 if it is absent."""
        require(len(self._positions) == len(self), "aligning on an index with duplicate labels")
        require(
            len(self.names) == len(other.names) and not self._values._get_missing_mask().any(),
            "aligning indexes with missing labels or different numbers of levels",
        )
        return np.array([self._positions.get(label, [-1])[0] for label in other], np.intp)

    def _union(self, other: "Index") -> "Index":
        comparable = self.dtype == other.dtype and (self.dtype is STRING_DTYPE or self.dtype.kind in "if")
        require(
            comparable and len(self) and len(other),
            "aligning indexes that are empty or have different dtypes",
        )
        index = Index(sorted({*self, *other}), self.name if self.name == other.name else None)
        return index._infer_range()
