"""NDFrame: the row selection and arithmetic that Series and DataFrame share."""

import operator
from collections.abc import Callable
from typing import Any, ClassVar, Literal

import numpy as np

from lessonlib.browser.pandas.guard import Guarded, guard_errors, mark_as_pandas_error, require
from lessonlib.browser.pandas.index import Index
from lessonlib.browser.pandas.values import STRING_DTYPE, Array, Values, is_scalar
from lessonlib.browser.ties import warn_about_ties

SortKind = Literal["quicksort", "mergesort", "heapsort", "stable"]
Locator = Callable[[Index, Any], Any]  # maps the key of `loc` or `iloc` to a position or positions
ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor")
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
UFUNCS: dict[np.ufunc, Callable[[Any, Any], Any]] = {
    **{np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul, np.power: operator.pow},
    **{np.divide: operator.truediv, np.floor_divide: operator.floordiv, np.remainder: operator.mod},
    **{np.equal: operator.eq, np.not_equal: operator.ne},
}


class NDFrame(Guarded):
    """The base class. A subclass defines `_take`, `_get`, `_set`, `_axes`, `_combine` and `_transform`."""

    __array_priority__ = 1000
    _index: Index
    # Series, DataFrame and GroupBy create one another, so each registers here instead of being imported.
    _classes: ClassVar[dict[int, Any]] = {}  # by ndim
    _create_groupby: ClassVar[Callable[..., Any]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        NDFrame._classes[vars(cls)["ndim"]] = cls

    @property
    def index(self) -> Index:
        return self._index

    @index.setter
    def index(self, labels: Any) -> None:
        require(len(labels) == len(self), "assigning an index of another length")
        self._index = Index(labels)

    loc = property(lambda self: Indexer(self, Index._locate_labels))
    iloc = property(lambda self: Indexer(self, Index._locate_positions))
    at, iat = loc, iloc
    size = property(lambda self: int(np.prod(self.shape)))
    empty = property(lambda self: not self.size)

    def __len__(self) -> int:
        return len(self._index)

    def __bool__(self) -> bool:
        hint = "Use a.any() or a.all(); to combine conditions on rows, use & and | with parentheses."
        raise mark_as_pandas_error(
            ValueError(f"The truth value of a {type(self).__name__} is ambiguous. {hint}")
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.to_numpy(), dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if method == "reduce" and self.ndim == 1:
            return ufunc.reduce(self._values._require_numeric(ufunc.__name__), **kwargs)
        require(
            method == "__call__" and not kwargs and ufunc.nout == 1,
            f"np.{ufunc.__name__} with keywords, a ufunc method or several outputs",
        )
        if len(inputs) == 1:
            return self._transform(ufunc)
        is_reflected = inputs[0] is not self
        if ufunc is np.matmul:
            return _multiply_matrices(*inputs)
        return self._combine(UFUNCS.get(ufunc, ufunc), inputs[not is_reflected], is_reflected)

    def __matmul__(self, other: Any) -> Any:
        return _multiply_matrices(self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return _multiply_matrices(other, self)

    dot = __matmul__

    def __neg__(self) -> Any:
        return self._transform(lambda array: ~array if array.dtype == bool else -array)

    def __invert__(self) -> Any:
        return self._transform(np.invert)

    def __abs__(self) -> Any:
        return self._transform(np.abs)

    abs = __abs__

    def __round__(self, decimals: int = 0) -> Any:
        return self.round(decimals)

    def copy(self) -> Any:
        return self.iloc[:]

    def __deepcopy__(self, _: object = None) -> Any:
        return self.copy()

    __copy__ = __deepcopy__

    def head(self, n: int = 5) -> Any:
        return self.iloc[:n]

    def tail(self, n: int = 5) -> Any:
        return self.iloc[-n:] if n else self.iloc[0:0]

    def pipe(self, function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return function(self.copy(), *args, **kwargs)

    def sample(
        self,
        n: int | None = None,
        frac: float | None = None,
        replace: bool = False,
        *,
        random_state: Any = None,
        ignore_index: bool = False,
    ) -> Any:
        require(n is None or frac is None, "sample() with both n and frac")
        size = round(frac * len(self)) if frac is not None else 1 if n is None else n
        if (size > len(self) or (frac or 0) > 1) and not replace:
            raise mark_as_pandas_error(
                ValueError("Cannot take a larger sample than population when 'replace=False'")
            )
        is_seed = isinstance(random_state, int | np.integer)
        generator: Any = np.random.RandomState(random_state) if is_seed else random_state or np.random
        sampled = self._take(generator.choice(len(self), size=size, replace=replace).astype(np.intp))
        return sampled.reset_index(drop=True) if ignore_index else sampled

    def sort_index(self, *, ascending: bool = True) -> Any:
        require(len(self._index._positions) == len(self), "sort_index() with duplicate labels")
        return self._take(compute_sort_order(self._index._levels, ascending, "stable"))

    def _select_extremes(self, values: Values, n: int, ascending: bool) -> Any:
        require(
            0 < n < (values._require_numeric("nlargest() or nsmallest()") == values._array).sum(),
            f"n={n} in nlargest() or nsmallest(); n must be positive and less than the count of values",
        )
        return self._take(compute_sort_order([values], ascending, "stable")[:n])


class Indexer(Guarded):
    """The object behind `loc` and `iloc`."""

    def __init__(self, table: NDFrame, locate: Locator) -> None:
        self._table, self._locate = table, locate

    def __getitem__(self, key: Any) -> Any:
        return self._table._get(self._locate, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        try:
            self._table._set(self._locate, key, value)
        except KeyError:
            require(False, "adding rows or columns through loc")


def compute_sort_order(keys: list[Values], ascending: Any, kind: SortKind) -> Array:
    """Return the positions that sort by `keys`, with missing values last and ties in pandas' order."""
    directions = [ascending] * len(keys) if is_scalar(ascending) else ascending
    if len(keys) == 1 and (keys[0]._is_numeric or keys[0].dtype is STRING_DTYPE):
        step = 1 if directions[0] else -1
        missing = keys[0]._get_missing_mask()
        present = np.flatnonzero(~missing)[::step]
        warn_about_ties(keys[0]._array[present], kind)
        return np.r_[present[keys[0]._array[present].argsort(kind=kind)][::step], np.flatnonzero(missing)]
    require(
        len(keys) > 1 or kind == "stable" or not keys[0]._is_categorical,
        'sorting a categorical column without kind="stable"',
    )
    ranks = [key._factorize()[0] for key in keys]
    signed = [
        np.where(rank < 0, len(rank), rank if is_ascending else -rank)
        for rank, is_ascending in zip(ranks, directions, strict=True)
    ]
    return np.asarray(np.lexsort(signed[::-1]))


def _multiply_matrices(left: Any, right: Any) -> Any:
    operands = [operand if isinstance(operand, NDFrame) else np.asarray(operand) for operand in (left, right)]
    (*rows, inner), (other_inner, *columns) = (
        operand._axes if isinstance(operand, NDFrame) else [None] * operand.ndim for operand in operands
    )
    require(
        inner is None or other_inner is None or inner.equals(other_inner),
        "a matrix product of operands whose labels differ",
    )
    arrays = [np.asarray(operand) for operand in operands]
    require(all(array.dtype.kind in "if" for array in arrays), "a matrix product of non-numeric columns")
    result = np.dot(*arrays)
    labels = rows + columns
    if all(axis is None for axis in labels):
        return result
    return NDFrame._classes[len(labels)](result, *labels)


def _add_operators(name: str) -> None:
    function = getattr(operator, f"__{name}__")

    def apply_in_place(self: NDFrame, other: object) -> NDFrame:
        result = self._combine(function, other, False)
        require(result.index.equals(self.index), "an in-place operator on operands whose indexes differ")
        vars(self).update(
            {
                attribute: vars(result)[attribute]
                for attribute in ("_values", "_columns")
                if attribute in vars(result)
            }
        )
        return self

    setattr(NDFrame, f"__{name}__", guard_errors(lambda self, other: self._combine(function, other, False)))
    if name in ARITHMETIC:
        setattr(
            NDFrame, f"__r{name}__", guard_errors(lambda self, other: self._combine(function, other, True))
        )
        setattr(NDFrame, f"__i{name}__", guard_errors(apply_in_place))


for _name in ARITHMETIC + COMPARISONS:
    _add_operators(_name)
NDFrame.__hash__ = None  # type: ignore[assignment,method-assign]
