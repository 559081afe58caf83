"""The top-level functions, such as `pd.concat`."""

from typing import Any

from lessonlib.browser.pandas.frame import DataFrame
from lessonlib.browser.pandas.guard import guard_errors, require
from lessonlib.browser.pandas.index import Index
from lessonlib.browser.pandas.series import Series
from lessonlib.browser.pandas.values import concatenate_values, convert_to_values, is_missing, is_scalar


def read_csv(*_: object, **__: object) -> None:
    require(False, "read_csv(); use ll.load to read the course's data")


@guard_errors
def isna(values: Any) -> Any:
    if isinstance(values, Series | DataFrame):
        return values.isna()
    return is_missing(values) if is_scalar(values) else convert_to_values(values)._get_missing_mask()


@guard_errors
def notna(values: Any) -> Any:
    return not isna(values) if is_scalar(values) else ~isna(values)


@guard_errors
def concat(objs: Any, *, axis: Any = 0, ignore_index: bool = False) -> Any:
    require(
        isinstance(objs, list | tuple) and axis in (0, 1, "index", "columns"),
        "concat() unless objs is a list or a tuple, and axis is 0 or 1",
    )
    first = objs[0]
    require(
        all(obj.index.names == first.index.names and len(obj) for obj in objs),
        "concat() of empty objects, or of objects whose index names differ",
    )
    if axis in (1, "columns"):
        require(
            not ignore_index and all(obj.index.equals(first.index) for obj in objs),
            "concat(axis=1) with ignore_index=True, or of objects whose indexes differ",
        )
        frames = [DataFrame(obj) for obj in objs]
        require(
            all(frame.columns.name is None for frame in frames),
            "concat(axis=1) of DataFrames whose columns axis has a name",
        )
        names = [name for frame in frames for name in frame]
        return DataFrame._from_parts(
            [column for frame in frames for column in frame._columns], first.index, names
        )
    levels = [concatenate_values(level) for level in zip(*(obj.index._levels for obj in objs), strict=True)]
    index = (
        Index(range(len(levels[0])))
        if ignore_index
        else Index._from_parts(levels, first.index.names)._infer_range()
    )
    if all(isinstance(obj, Series) for obj in objs):
        name = first.name if all(obj.name == first.name for obj in objs) else None
        require(len({obj.dtype == bool for obj in objs}) == 1, "concat() of bool with another dtype")
        return Series(concatenate_values([obj._values for obj in objs]), index, name=name)
    require(
        all(obj.columns.equals(first.columns) for obj in objs), "concat() of DataFrames whose columns differ"
    )
    columns = [concat([obj[name] for obj in objs])._values for name in first]
    return DataFrame._from_parts(columns, index, first.columns)


@guard_errors
def get_dummies(
    data: Any, *, prefix: Any = None, columns: Any = None, drop_first: bool = False, dtype: Any = bool
) -> Any:
    if isinstance(data, DataFrame):
        require(prefix is None, "get_dummies(prefix=...) for a DataFrame")
        names = (
            [name for name, column in data.items() if column.dtype.kind == "O"]
            if columns is None
            else columns
        )
        indicators = [
            get_dummies(data[name], prefix=name, drop_first=drop_first, dtype=dtype) for name in names
        ]
        return concat([data.drop(columns=names), *indicators], axis=1)
    column = Series(data)
    levels = (
        column.dtype.categories if column._values._is_categorical else column._values._factorize()[1].tolist()
    )
    require(len(levels) > drop_first, "get_dummies() that yields no column")
    names = {level: level if prefix is None else f"{prefix}_{level}" for level in list(levels)[drop_first:]}
    return DataFrame({name: (column == level).astype(dtype) for level, name in names.items()})


@guard_errors
def crosstab(index: Any, columns: Any) -> Any:
    series = [factor for factor in (index, columns) if isinstance(factor, Series)]
    require(
        all(factor.index.equals(series[0].index) for factor in series),
        "crosstab() of Series whose indexes differ",
    )
    factors = zip((index, columns), ("row_0", "col_0"), strict=True)
    table = DataFrame(
        {getattr(factor, "name", None) or default: convert_to_values(factor) for factor, default in factors}
    )
    return table.groupby(list(table)).size().unstack().fillna(0).astype(int)
