"""The design behind `fit(x, y)`: columns as they are passed, or the powers of one column."""

import ast
from collections.abc import Mapping, Sequence
from math import comb
from typing import Any

import numpy as np

from lessonlib.design.base import MAX_COLUMN_COUNT, ColumnLabel, Design, FittedScale, check_levels
from lessonlib.design.scale_checks import contains_fitted_rows, is_outside_fitted_range, is_rescaled_copy
from lessonlib.design.variables import (
    CategoricalVariable,
    Variable,
    decode_variable,
    encode_categorical,
    encode_variable,
)
from lessonlib.inputs import (
    FloatArray,
    NamedColumn,
    Predictors,
    TableLike,
    check_alignment,
    get_categories,
    get_column_name,
    get_column_names,
    get_index,
    is_table,
    split_columns,
    validate_column,
    validate_integer,
)
from lessonlib.models.qr import IDENTITY_SCALING, Scaling
from lessonlib.show.terms import TermFactor, TermFormatter
from lessonlib.units import get_column_label

FORMULA_REMEDY = 'fit a formula, which applies its own transformations: ll.linear("y ~ log(x)", data)'
PREDICT_REMEDY = f"pass values on the fitted scale as an array, with .to_numpy(), or {FORMULA_REMEDY}"


class ArrayDesign(Design):
    """One column for each numeric predictor, and one for each level but the first of a `Categorical`."""

    def __init__(self, x: Predictors, y: Predictors, intercept: bool, names: Sequence[str] | None) -> None:
        columns = split_columns(x) if names is None else _rename_columns(split_columns(x), names)
        self.intercept = intercept
        self.x_names, self.y_name = [name for name, _ in columns], get_column_name(y, "y")
        self.variables = [
            validate_column(values, name)
            if get_categories(values) is None
            else encode_categorical(values, name)
            for name, values in columns
        ]
        self.outcome = encode_variable(y, self.y_name)
        check_alignment([*columns, (self.y_name, y)], [*self.variables, self.outcome])
        self.source = dict(zip(self.x_names, map(decode_variable, self.variables), strict=True))
        indexes = map(get_index, [y, *(values for _, values in columns)])
        self.source_index = next((index for index in indexes if index is not None), None)

        # An inherited name comes from a Series or a data frame, and survives a transformation.
        self._is_named_by_caller = names is not None or isinstance(x, Mapping)
        series_names = {get_column_name(values, "") for _, values in columns} - {""}
        self._inherited_x_names = set() if self._is_named_by_caller else series_names
        self._inherited_y_name = get_column_name(y, "")
        self._is_from_series = bool(self._inherited_x_names) and not is_table(x)

        self.levels = {}
        self._column_sources: list[tuple[int, int | None]] = []  # each column's variable, and level code
        for j, variable in enumerate(self.variables):
            if isinstance(variable, CategoricalVariable):
                check_levels(variable, self.x_names[j])
                first_code = intercept or bool(self.levels)
                self._column_sources += [(j, code) for code in range(first_code, len(variable.levels))]
                self.levels[self.x_names[j]] = variable.levels
            else:
                self._column_sources.append((j, None))
        self.columns = ArrayDesign.encode(self, self.variables)

    def encode(self, variables: Sequence[Variable]) -> list[FloatArray]:
        return [
            (variable.codes == code).astype(float)
            if isinstance(variable := variables[j], CategoricalVariable)
            else variable
            for j, code in self._column_sources
        ]

    def get_labels(self) -> list[ColumnLabel]:
        labels = []
        for j, code in self._column_sources:
            name = self.x_names[j]
            factor = TermFactor(ast.Name(str(j)), None if code is None else self.levels[name][code])
            labels.append(ColumnLabel((factor,), name, frozenset([str(j)])))
        return labels

    def build_formatter(self, symbols: Sequence[str], tex: bool = False) -> TermFormatter:
        return TermFormatter({str(j): symbol for j, symbol in enumerate(symbols)}, tex)  # names may repeat

    def check_names(self, predictors: bool, outcome: bool) -> None:
        inherited = []
        if predictors:
            self._check_unique_names()
            pairs = zip(self.x_names, self.variables, strict=True)
            inherited += [("x", name, values) for name, values in pairs if name in self._inherited_x_names]
        if outcome and self.y_name == self._inherited_y_name:
            inherited.append(("y", self.y_name, self.outcome))
        for parameter, name, variable in inherited:
            if not self._is_untransformed(name, variable):
                raise ValueError(
                    f"{_describe_ambiguous_name(name)}; pass its symbol as {parameter}=, or {FORMULA_REMEDY}"
                )

    def _match_by_name(self, table: TableLike) -> list[NamedColumn]:
        """Look up the predictors in `table`, under the contract that `ll.fit` documents."""
        self._check_unique_names()
        columns = super()._match_by_name(table)
        if isinstance(table, FittedScale):
            return columns
        table_names = set(map(str, get_column_names(table))) - {self.exposure_name, self.group_name}
        has_other_columns = not table_names <= set(self.x_names)
        accepts_new_rows = self._is_named_by_caller or not (self._is_from_series or has_other_columns)
        for (name, column), fitted in zip(columns, self.variables, strict=True):
            if isinstance(fitted, CategoricalVariable):
                continue  # its levels are matched later
            if accepts_new_rows:
                values = validate_column(column if np.ndim(column) else [column], name)
                checks_range = has_other_columns or name in self._inherited_x_names
                if not (
                    is_rescaled_copy(values, get_index(column), fitted, self.index)
                    or (checks_range and is_outside_fitted_range(values, fitted))
                ):
                    continue
            if not (contains_fitted_rows(column, fitted, self.index) or self._is_untransformed(name, fitted)):
                raise ValueError(
                    f"{_describe_ambiguous_name(name)}, and this table does not hold the fitted values "
                    f"({fitted.min():.4g} to {fitted.max():.4g}); {PREDICT_REMEDY}"
                )
        return columns

    def _check_series(self, position: int, values: Any) -> None:
        super()._check_series(position, values)
        name, fitted = self.x_names[position], self.variables[position]
        if (
            name in self._inherited_x_names
            and get_column_name(values, "") == name
            and not isinstance(fitted, CategoricalVariable)
            and is_rescaled_copy(validate_column(values, name), get_index(values), fitted, self.index)
            and not self._is_untransformed(name, fitted)
        ):
            raise ValueError(
                f"{_describe_ambiguous_name(name)}, and these are the fitted rows on another scale; "
                f"{PREDICT_REMEDY}"
            )

    def _check_unique_names(self) -> None:
        if repeated := [name for name in self.x_names if self.x_names.count(name) > 1]:
            raise ValueError(
                f"several predictors are named {repeated[0]!r}, so the name is ambiguous; "
                f"rename them with names=, or {FORMULA_REMEDY}"
            )

    def _is_untransformed(self, name: str, variable: Variable) -> bool:
        """Return whether `variable` is categorical, or equals a column that a course data file declares."""
        return (
            isinstance(variable, CategoricalVariable) or get_column_label(name, variable, self.index) != name
        )


class PolynomialDesign(ArrayDesign):
    """x, x², … The solver uses powers of z = (x − centre)/scale, since a year's are nearly collinear."""

    def __init__(
        self, x: Predictors, y: Predictors, intercept: bool, names: Sequence[str] | None, degree: int
    ) -> None:
        super().__init__(x, y, intercept, names)
        check_degree(degree, len(self.x_names))
        if self.levels:
            raise ValueError(f"{self.x_names[0]!r} holds categories, which have no powers")
        if degree > MAX_COLUMN_COUNT:
            raise ValueError(f"degree must be at most {MAX_COLUMN_COUNT}; got {degree}")
        self._powers = range(2, degree + 1)
        self._scaling = Scaling.from_values(self.columns[0], centred=intercept)
        self.columns, self.degree = self.encode(self.variables), degree
        self.scalings = [self._scaling] + [IDENTITY_SCALING] * (degree - 1)
        centre, scale, _ = self._scaling
        self.to_named_coef = np.eye(degree + 1)
        for k in self._powers:  # the binomial theorem, on zᵏ = (x/scale − centre/scale)ᵏ
            for i in range(k + 1):
                self.to_named_coef[i, k] = comb(k, i) * (-centre / scale) ** (k - i) * (1 / scale) ** i

    def encode(self, variables: Sequence[Variable]) -> list[FloatArray]:
        (x,) = columns = super().encode(variables)
        power = z = self._scaling.apply(x)
        return columns + [power := power * z for _ in self._powers]

    def get_named_columns(self, columns: Sequence[FloatArray]) -> list[FloatArray]:
        return [columns[0], *(columns[0] ** k for k in self._powers)]

    def get_labels(self) -> list[ColumnLabel]:
        powers = [TermFactor(ast.BinOp(ast.Name("0"), ast.Pow(), ast.Constant(k))) for k in self._powers]
        # The powers contain x, as an interaction does: the test of x given x² would depend on the origin.
        factor_names = frozenset(["0", "powers"])
        return super().get_labels() + [ColumnLabel((power,), "powers", factor_names) for power in powers]

    def describe_collinearity(self, column: int, other_columns: list[int]) -> str:
        if not column:
            return super().describe_collinearity(column, other_columns)
        return f"{self.x_names[0]!r} has too few distinct values for degree {self.degree}; lower the degree"


def build_array_design(
    x: Predictors, y: Predictors, degree: int = 1, intercept: bool = True, names: Sequence[str] | None = None
) -> Design:
    """Build the design for predictors `x` and outcome `y`, with powers of x up to `degree`."""
    if isinstance(x, str) and "~" in x:
        raise ValueError(f"{x!r} is a formula: use ll.linear(formula, data)")
    if validate_integer(degree, "degree", 1) > 1:
        return PolynomialDesign(x, y, bool(intercept), names, degree)
    return ArrayDesign(x, y, bool(intercept), names)


def check_degree(degree: int, predictor_count: int) -> None:
    if validate_integer(degree, "degree", 1) > 1 and predictor_count > 1:
        raise ValueError(
            f"degree={degree} needs one predictor, not {predictor_count}; add powers as columns of x"
        )


def _rename_columns(columns: list[NamedColumn], names: Sequence[str]) -> list[NamedColumn]:
    names = [names] if isinstance(names, str) else names
    if len(names) != len(columns):
        raise ValueError(f"names has {len(names)} entries, but x has {len(columns)} columns")
    return [(name, values) for name, (_, values) in zip(names, columns, strict=True)]


def _describe_ambiguous_name(name: str) -> str:
    return f"the fitted {name!r} may be transformed (a column keeps its name through np.log or scaling)"
