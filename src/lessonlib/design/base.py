"""The design: a model's columns, their names, and the encoding of new data."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from lessonlib.design.variables import (
    CategoricalVariable,
    Variable,
    decode_variable,
    encode_categorical,
    encode_variable,
    find_column,
)
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    IntArray,
    NamedColumn,
    Predictors,
    RowIndex,
    TableLike,
    check_alignment,
    get_column_name,
    get_column_names,
    get_index,
    is_table,
    split_columns,
    take_rows,
    validate_column,
    validate_positive_column,
)
from lessonlib.models.qr import CentredQR, Scaling
from lessonlib.show.terms import TermFactor, TermFormatter, format_tex_text

MAX_COLUMN_COUNT = 500


class ColumnLabel(NamedTuple):
    """What one column of the design matrix represents."""

    factors: tuple[TermFactor, ...]  # the column is their product
    term: str  # shared by the columns that are tested together, such as a categorical variable's indicators
    factor_names: frozenset[str]  # the term a:b has {a, b}, so it contains the terms a and b


class FittedScale(dict[str, Any]):
    """New data whose values are known to be on the scale that was fitted, such as a plot's grid."""


class Design(ABC):
    """A model's data. `encode` turns `variables` into `columns`: the solver's X, without the intercept."""

    intercept: bool
    degree = 1
    x_names: list[str]
    variables: list[Variable]
    levels: dict[str, tuple[Any, ...]]
    columns: list[FloatArray]
    y_name: str
    outcome: Variable
    has_outcome_reference = False  # whether the formula chose the outcome's first level, with C()
    source: TableLike  # the table that the variables came from
    source_index: RowIndex
    formula: str | None = None
    rows: IntArray | None = None  # the positions of the rows in `source`, if only some are used
    scalings: list[Scaling] | None = None  # of `columns`, if they are known in advance
    to_named_coef: FloatArray | None = None  # maps coefficients of `columns` to those of the named columns

    # Optional values for each row, which `take` keeps aligned with the variables.
    weights: FloatArray | None = None
    trials: FloatArray | None = None
    exposure: FloatArray | None = None
    groups: CategoricalVariable | None = None
    exposure_name: str | None = None
    group_name: str | None = None

    @abstractmethod
    def encode(self, variables: Sequence[Variable]) -> list[FloatArray]:
        """Return the solver's columns for any values of the variables."""

    @abstractmethod
    def get_labels(self) -> list[ColumnLabel]:
        """Return a label for each column."""

    def build_formatter(self, symbols: Sequence[str], tex: bool = False) -> TermFormatter:
        """Return a formatter that writes the labels with one of `symbols` for each variable."""
        return TermFormatter(dict(zip(self.x_names, symbols, strict=True)), tex)

    def check_names(self, predictors: bool, outcome: bool) -> None:  # noqa: B027
        """Raise ValueError if the names of the predictors, or of the outcome, may hide a transformation."""

    def format_outcome_tex(self, use_names: bool) -> str:
        return format_tex_text(self.y_name) if use_names else "y"

    @property
    def n(self) -> int:
        return len(self.outcome)

    @property
    def names(self) -> list[str]:
        """A name for each column."""
        formatter = self.build_formatter(self.x_names)
        return [formatter.format_product(label.factors) for label in self.get_labels()]

    @property
    def index(self) -> RowIndex:
        index = self.source_index
        return index if index is None or self.rows is None else index[self.rows]

    def get_named_columns(self, columns: Sequence[FloatArray]) -> list[FloatArray]:
        """Convert the solver's columns to those that the labels describe."""
        return list(columns)

    def build_matrix(self) -> FloatArray:
        """Return the design matrix X, including the intercept's column."""
        return np.column_stack([np.ones(self.n)] * self.intercept + self.get_named_columns(self.columns))

    def factorize(self) -> CentredQR:
        """Return the QR factorisation of the design matrix."""
        p = len(self.columns) + self.intercept
        if self.n <= p:
            raise ValueError(
                f"too few rows: {p} coefficients and their errors need at least {p + 1}, not {self.n}"
            )
        return CentredQR(
            self.columns,
            self.n,
            self.intercept,
            self.describe_collinearity,
            self.weights,
            self.to_named_coef,
            self.scalings,
        )

    def describe_collinearity(self, column: int, other_columns: list[int]) -> str:
        return describe_collinearity(self.names, column, other_columns)

    def set_weights(self, weights: ColumnLike | None) -> Self:
        if weights is not None:
            self.weights = validate_positive_column(self.align_column(weights, "weights"), "weights")
        return self

    def align_column(self, values: Any, name: str) -> Any:
        """Return one value per row: `values` if aligned with the data, or the source column that it names."""
        if isinstance(values, str):
            if self.groups is not None and values == self.group_name:
                return decode_variable(self.groups)
            column = find_column(self.source, values)
            return column if self.rows is None else take_rows(column, self.rows)
        if not np.ndim(values) or len(values) != self.n:
            raise ValueError(f"{name} must be a column's name, or have a value for each of the {self.n} rows")
        if get_index(values) is not None and self.index is not None and not self.index.equals(values.index):
            raise ValueError(
                f"{name} and the data have different indexes, so their rows may not match; "
                "take both from one table, or use .to_numpy() to pair them by position"
            )
        return values

    def get_argument_name(self, argument: ColumnLike, default: str) -> str:
        """Return the name under which new data will hold a per-row argument, such as the exposure.

        A Series' name counts only if the table has those values under it: `data.days / 365` is not "days".
        """
        if isinstance(argument, str):
            return argument
        name = get_column_name(argument, default)
        if name in get_column_names(self.source):
            is_same = np.asarray(self.align_column(name, name)).tolist() == np.asarray(argument).tolist()
            if is_same:
                return name
        return f"fitted {default}" if default in get_column_names(self.source) else default

    def encode_clusters(self, values: ColumnLike) -> CategoricalVariable:
        """Encode the cluster of each row, from a column or its name."""
        name = values if isinstance(values, str) else "clusters"
        clusters = encode_categorical(self.align_column(values, "clusters"), name)
        if len(clusters.levels) < 2:
            raise ValueError(f"{name!r} puts all the rows in one cluster; at least 2 clusters are needed")
        if self.groups is not None:
            pairs = np.unique(self.groups.codes.astype(float) * len(clusters.levels) + clusters.codes)
            if len(pairs) > len(np.unique(self.groups.codes)):
                raise ValueError(
                    f"{name!r} splits a group of {self.group_name!r}, but clusters must be independent; "
                    "use clusters that contain whole groups"
                )
        return clusters

    def take(self, rows: ColumnLike | None = None, y: ColumnLike | None = None) -> Self:
        """Return the same encoding on a subset of the `rows`, or with another outcome `y`."""
        subset = copy(self)
        if y is not None:
            subset.y_name = y if isinstance(y, str) else "y"
            subset.outcome = encode_variable(self.align_column(y, "y"), subset.y_name)
            subset.has_outcome_reference = False
        if rows is not None:
            positions = self._resolve_rows(rows)
            subset.rows = positions if self.rows is None else self.rows[positions]
            subset.variables = [values[positions] for values in self.variables]
            subset.columns = [values[positions] for values in self.columns]
            for name in ("outcome", "weights", "trials", "exposure", "groups"):
                if (values := getattr(subset, name)) is not None:
                    setattr(subset, name, values[positions])
        return subset

    def select_columns(self, positions: Sequence[int]) -> Self:
        """Return a copy with only these columns, for a reduced model's loss. Its labels are not updated."""
        reduced = copy(self)
        reduced.columns = [self.columns[j] for j in positions]
        reduced.scalings = reduced.to_named_coef = None
        return reduced

    def _resolve_rows(self, rows: ColumnLike) -> IntArray:
        selector = np.asarray(rows)
        if selector.dtype == bool:
            self.align_column(rows, "rows")
        elif hasattr(rows, "get_loc") and self.index is not None and list(self.index) != list(range(self.n)):
            raise ValueError("rows are positions, and these are an index's labels; use data.index.isin(rows)")
        try:
            return np.asarray(np.arange(self.n)[selector])
        except IndexError:
            raise ValueError(
                f"rows must be positions below {self.n}, or True or False for each row"
            ) from None

    def encode_new_data(
        self, new: Predictors, extra: NamedColumn | None = None
    ) -> tuple[list[FloatArray], int]:
        """Return the solver's columns for new data, and their row count.

        Scalars are broadcast to the length of the other variables and of `extra`, an exposure or a group.
        """
        columns = self._match_variables(new)
        vectors = [(name, values) for name, values in [*columns, *filter(None, [extra])] if np.ndim(values)]
        check_alignment(vectors, [values for _, values in vectors])
        n = len(vectors[0][1]) if vectors else 1
        if not self.x_names:
            return [], n
        columns = [(name, values if np.ndim(values) else [values] * n) for name, values in columns]
        variables: list[Variable] = [
            encode_categorical(values, name).recode(fitted.levels, name)
            if isinstance(fitted, CategoricalVariable)
            else validate_column(values, name)
            for (name, values), fitted in zip(columns, self.variables, strict=True)
        ]
        return self.encode(variables), n

    def find_new_column(self, new: Any, name: str | None) -> Any:
        """Return the values called `name` in a table, a row or a list of rows, or None if there are none."""
        if self._is_row_list(new):
            values = [self.find_new_column(row, name) for row in new]
            return None if all(value is None for value in values) else values
        if is_table(new):
            return find_column(new, name) if name and name in get_column_names(new) else None
        return new[name] if self._is_row(new) and name in new.index else None

    def _match_variables(self, new: Any) -> list[NamedColumn]:
        """Put new data in the order of `x_names`: by name where they have names, otherwise by position."""
        expected = self.x_names
        if self._is_row_list(new):
            rows = [[value for _, value in self._match_variables(row)] for row in new]
            return list(zip(expected, map(list, zip(*rows, strict=True)), strict=True))
        if is_table(new) or self._is_row(new):
            return self._match_by_name(new if is_table(new) else dict(zip(new.index, new, strict=True)))
        if not np.iterable(new) or isinstance(new, str):
            if len(expected) == 1:
                return [(expected[0], new)]
            new = [new]
        columns = split_columns(new)
        names = [name for name, _ in columns]
        if len(columns) == 1 < len(expected) and np.shape(new) == (len(expected),):  # a single new row
            if get_index(new) is not None and any(isinstance(label, str) for label in new.index):
                raise ValueError(f"the new row is labelled {list(new.index)}, but the model needs {expected}")
            return list(zip(expected, new, strict=True))
        if len(columns) != len(expected):
            raise ValueError(f"the model has {len(expected)} predictors, but the new x has {len(columns)}")
        if names != expected and sorted(names) == sorted(expected):
            return self._match_by_name(dict(columns))
        for j, (_, values) in enumerate(columns):
            self._check_series(j, values)
        return [(name, values) for name, (_, values) in zip(expected, columns, strict=True)]

    def _check_series(self, position: int, values: Any) -> None:
        """Raise ValueError if a Series is named as another column, or is a row of another table."""
        name = self.x_names[position]
        other_name = get_column_name(values, name)
        if other_name != name and other_name in [*map(str, get_column_names(self.source)), self.y_name]:
            raise ValueError(f"the model needs {name!r}, but the new values are named {other_name!r}")
        index = get_index(values)
        if index is not None and not isinstance(values.name, str) and any(isinstance(i, str) for i in index):
            raise ValueError(
                f"the new row is labelled {list(index)[:5]}, but the model needs {self.x_names}; "
                f"if these are all values of {name!r}, pass .to_numpy()"
            )

    def _is_row_list(self, new: object) -> bool:
        return isinstance(new, list | tuple) and len(new) > 0 and all(map(self._is_row, new))

    def _is_row(self, item: Any) -> bool:
        if isinstance(item, dict):
            return not any(map(np.ndim, item.values()))
        return (
            getattr(item, "ndim", 0) == 1
            and get_index(item) is not None
            and all(name in item.index for name in self.x_names)
        )

    def _match_by_name(self, table: TableLike) -> list[NamedColumn]:
        keys = get_column_names(table)
        names = list(map(str, keys))
        if missing := [name for name in self.x_names if names.count(name) != 1]:
            raise ValueError(f"the new data need one column named {missing[0]!r}; they have {names}")
        return [(name, table[keys[names.index(name)]]) for name in self.x_names or names]


def check_levels(variable: CategoricalVariable, name: str) -> None:
    """Raise ValueError unless a categorical predictor has from 2 to `MAX_COLUMN_COUNT` levels."""
    if len(variable.levels) < 2:
        raise ValueError(
            f"{name!r} is {variable.levels[0]!r} in every row, so there are no levels to compare; drop it"
        )
    if len(variable.levels) > MAX_COLUMN_COUNT:
        raise ValueError(
            f"{name!r} has {len(variable.levels):,} levels, and the limit is {MAX_COLUMN_COUNT}; "
            "is it an identifier, or numbers stored as text?"
        )


def describe_collinearity(names: Sequence[str], column: int, other_columns: list[int]) -> str:
    """Explain that `column` is a linear combination of `other_columns`, or constant if there are none."""
    if other_columns:
        other_names = " and ".join(repr(names[k]) for k in other_columns)
        return f"{names[column]!r} is collinear with {other_names}: it adds no information, so drop one"
    return f"{names[column]!r} is constant, so its slope cannot be estimated; drop it"
