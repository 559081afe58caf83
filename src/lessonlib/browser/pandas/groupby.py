"""GroupBy: the result of `groupby`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lessonlib.browser.pandas.frame import DataFrame
from lessonlib.browser.pandas.generic import NDFrame
from lessonlib.browser.pandas.guard import Guarded, guard_errors, mark_as_pandas_error, require
from lessonlib.browser.pandas.index import Index
from lessonlib.browser.pandas.series import Series
from lessonlib.browser.pandas.values import Array, concatenate_values, convert_to_values, is_scalar

REDUCTIONS = {"count", "nunique", "sum", "mean", "median", "min", "max", "var", "std", "sem"}
REDUCTIONS |= {"idxmin", "idxmax"}


def create_groupby(table: Series | DataFrame, by: Any, as_index: bool = True) -> "GroupBy":
    """Group the rows of `table` by `by`, in sorted order, and drop the rows with a missing key."""
    require(
        len(table) and not (isinstance(by, list) and len(by) == len(table)),
        "groupby() on no rows, or with a list of one label for each row",
    )
    keys, key_names = [], []
    for key in by if isinstance(by, list) else [by]:
        require(
            is_scalar(key) or isinstance(key, Series | np.ndarray), f"groupby(by) with a {type(key).__name__}"
        )
        if is_scalar(key):
            require(
                isinstance(table, DataFrame) and key not in table.index.names,
                "groupby(by) with an index level",
            )
            key_names.append(key)
            key = table[key]
        elif isinstance(table, DataFrame) and getattr(key, "name", None) in table:
            key_names += [key.name] * (key._values is table[key.name]._values)
        values = key._align(table.index) if isinstance(key, Series) else convert_to_values(key, len(table))
        keys.append((getattr(key, "name", None), *values._factorize()))
    positions_by_group: dict[tuple[int, ...], list[int]] = {}
    for position, ranks in enumerate(zip(*(ranks.tolist() for _, ranks, _ in keys), strict=True)):
        if -1 not in ranks:
            positions_by_group.setdefault(ranks, []).append(position)
    group_codes = np.array(sorted(positions_by_group)).T
    levels = [distinct._take(codes) for (_, _, distinct), codes in zip(keys, group_codes, strict=True)]
    labels = Index._from_parts(levels, [name for name, _, _ in keys])
    require(as_index or len(key_names) == len(keys), "as_index=False unless every key is a column")
    rows = [np.array(positions_by_group[ranks]) for ranks in sorted(positions_by_group)]
    return GroupBy(table, labels, rows, key_names, as_index, isinstance(by, list))


@dataclass(eq=False, repr=False)
class GroupBy(Guarded):
    _table: Any
    _labels: Index
    _rows: list[Array]
    _key_names: list[Any]  # the names of the key columns, which aggregations exclude
    _as_index: bool
    _by_list: bool

    def __repr__(self) -> str:
        return "<pandas groups: call an aggregation on them, such as .mean()>"

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        as_tuple = self._by_list and len(self._labels.names) == 1
        labels = [(label,) if as_tuple else label for label in self._labels]
        return zip(labels, map(self._table._take, self._rows), strict=True)

    def __getitem__(self, names: Any) -> "GroupBy":
        require(
            isinstance(self._table, DataFrame) and (is_scalar(names) or isinstance(names, list)),
            "selecting from groups unless the key is a column or a list of columns",
        )
        return replace(self, _table=self._table[names], _key_names=[])

    def __getattr__(self, name: str) -> Any:
        if name in REDUCTIONS:
            return guard_errors(lambda **kwargs: self._wrap_result(self._aggregate(name, **kwargs)))
        if not name.startswith("_") and isinstance(self._table, DataFrame) and name in self._table:
            return getattr(self._table, name) is None or self[name]
        return super().__getattr__(name)

    def get_group(self, label: Any) -> Any:
        if label not in (groups := dict(iter(self))):
            raise mark_as_pandas_error(KeyError(label))
        return groups[label]

    def size(self) -> Any:
        name = "size" if not self._as_index else self._table.name if isinstance(self._table, Series) else None
        return self._wrap_result(Series([len(rows) for rows in self._rows], self._labels, name=name))

    def agg(self, func: Any = None, **named_funcs: Any) -> Any:
        groups = replace(self, _as_index=True)
        if isinstance(self._table, Series) and (named_funcs or isinstance(func, list)):
            funcs = named_funcs or {aggregation: aggregation for aggregation in func}
            require(
                named_funcs or (all(map(is_scalar, func)) and len(funcs) == len(func)),
                "agg() with a list that has functions or duplicates",
            )
            return self._wrap_result(
                DataFrame({name: groups.agg(aggregation) for name, aggregation in funcs.items()})
            )
        if named_funcs or isinstance(func, dict):
            pairs = named_funcs or {name: (name, aggregation) for name, aggregation in func.items()}
            return self._wrap_result(
                DataFrame(
                    {name: groups[column].agg(aggregation) for name, (column, aggregation) in pairs.items()}
                )
            )
        require(func == "size" or func in REDUCTIONS or callable(func), f"agg({func!r}) for groups")
        return self.size() if func == "size" else self._wrap_result(self._aggregate(func))

    def apply(self, function: Any) -> Any:
        require(
            callable(function) and self._as_index,
            "apply() for groups with a non-callable, or with as_index=False",
        )
        table = self._table if isinstance(self._table, Series) else self._table.drop(columns=self._key_names)
        results = [function(table._take(rows)) for rows in self._rows]
        if all(map(is_scalar, results)) and None not in results:
            return Series(results, self._labels, name=table.name if isinstance(table, Series) else None)
        have_same_index = all(
            isinstance(result, Series) and result.name is None and result.index.equals(results[0].index)
            for result in results
        )
        require(
            have_same_index and isinstance(table, DataFrame) and results[0].dtype.kind in "if",
            "apply() for groups unless the function returns scalars or like-indexed numeric Series",
        )
        return self._stack_rows(results)

    def transform(self, func: Any) -> Any:
        if isinstance(self._table, DataFrame):
            return self._table.drop(columns=self._key_names)._map_columns(
                lambda column: self[column.name].transform(func)
            )
        require(callable(func) or func in REDUCTIONS, f"transform({func!r})")
        groups = [self._table._take(rows) for rows in self._rows]
        results = [func(group) if callable(func) else getattr(group, func)() for group in groups]
        values = concatenate_values(
            [
                Series(group.to_frame(0)._convert_column(result))._values
                for group, result in zip(groups, results, strict=True)
            ]
        )
        positions = np.full(len(self._table), -1, np.intp)
        positions[np.concatenate(self._rows)] = np.arange(len(values))
        return self._table._with_values(values._take(positions))

    def describe(self) -> Any:
        require(
            isinstance(self._table, Series) and self._table.dtype.kind in "if",
            "describe() for groups, except of a numeric Series",
        )
        return self._wrap_result(self._stack_rows([group.describe() for _, group in self]))

    def _stack_rows(self, results: list[Series]) -> DataFrame:
        return DataFrame(np.array([result.to_numpy() for result in results]), self._labels, results[0].index)

    def _aggregate(self, func: Any, numeric_only: bool = False, **kwargs: Any) -> Any:
        def aggregate_column(column: Series) -> Series:
            groups = map(column._take, self._rows)
            results = [func(group) if callable(func) else getattr(group, func)(**kwargs) for group in groups]
            require(all(map(is_scalar, results)), "an aggregation that returns a non-scalar")
            result = Series(results, self._labels, name=column.name)
            require(
                not callable(func) or result.dtype == column.dtype or result.dtype.kind == "f",
                "an aggregation function that returns another dtype, except float64",
            )
            return result

        if isinstance(self._table, Series):
            return aggregate_column(self._table)
        return (
            self._table.drop(columns=self._key_names)
            ._select_numeric(numeric_only)
            ._map_columns(aggregate_column)
        )

    def _wrap_result(self, result: Any) -> Any:
        return result if self._as_index else result.reset_index()


NDFrame._create_groupby = staticmethod(create_groupby)
