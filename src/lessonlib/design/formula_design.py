"""The design that a formula describes. patsy chooses the coding of its categorical factors."""

import ast
import re
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property, lru_cache, reduce
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
import patsy.builtins

from lessonlib.design.base import MAX_COLUMN_COUNT, ColumnLabel, Design, check_levels
from lessonlib.design.factors import Factor, FactorValue, wrap_evaluation_errors
from lessonlib.design.formula_parser import parse_formula
from lessonlib.design.variables import (
    CategoricalVariable,
    Variable,
    check_not_numeric_text,
    encode_variable,
    find_column,
)
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    Predictors,
    TableLike,
    check_alignment,
    get_column_names,
    get_index,
    is_table,
)
from lessonlib.show.terms import TermFactor, TermFormatter, format_tex_text

# A factor's code, its levels or its column count, and its contrast.
type FactorShape = tuple[str, tuple[Any, ...] | int, Any]


class FactorColumn(NamedTuple):
    """One factor's contribution to a column of the design matrix."""

    code: str
    selector: Any  # the position of a numeric factor's column, or the contrast's value for each level
    label: TermFactor

    def evaluate(self, values: Mapping[str, FactorValue]) -> FloatArray:
        value = values[self.code]
        return np.asarray(
            self.selector[value.codes] if isinstance(value, CategoricalVariable) else value[self.selector]
        )


class ColumnSpec(NamedTuple):
    """A column of the design matrix: its term, and the factor columns whose product it is."""

    term: str
    factors: tuple[FactorColumn, ...]


class FormulaDesign(Design):
    """The columns of `formula` evaluated on `data`. `scope` holds the functions that it may call."""

    def __init__(self, formula: str, data: Predictors, scope: Mapping[str, object]) -> None:
        if not isinstance(formula, str) or not is_table(data):
            raise ValueError('expected a formula and then a table, as in ("price ~ area", houses)')
        description = parse_formula(formula)
        self.formula, self.source = formula, copy(data)
        self._outcome_factor = Factor(description.lhs_termlist[0].factors[0].code, data, scope)
        terms = sorted(description.rhs_termlist, key=lambda term: len(term.factors))
        codes = dict.fromkeys(factor.code for term in terms for factor in term.factors)
        self._factors = {code: Factor(code, data, scope) for code in codes}
        self.x_names = list(
            dict.fromkeys(name for factor in self._factors.values() for name in factor.inputs)
        )

        input_names = dict.fromkeys(self._outcome_factor.inputs + self.x_names)
        columns = [(name, _find_formula_column(data, name, formula)) for name in input_names]
        variables = {name: encode_variable(values, name) for name, values in columns}
        check_alignment(columns, list(variables.values()))
        self.variables = [variables[name] for name in self.x_names]
        self.y_name = self._outcome_factor.name
        self.outcome = self._fit_outcome(variables, data)
        self.source_index = get_index(columns[0][1]) if columns else None

        values = {code: factor.fit(variables, data) for code, factor in self._factors.items()}
        self.levels = {
            name: variable.levels
            for name in self.x_names
            if isinstance(variable := variables[name], CategoricalVariable)
        }
        for code, value in values.items():
            factor = self._factors[code]
            if len(value if isinstance(value, CategoricalVariable) else value[0]) != self.n:
                raise ValueError(f"{factor.name!r} does not have a value for each of the {self.n} rows")
            if isinstance(value, CategoricalVariable):
                check_levels(value, factor.name)
                if not factor.is_declared_categorical:
                    check_not_numeric_text(value, factor.name)
                if factor.name in self.x_names:
                    self.levels[factor.name] = value.levels
        self.intercept = not terms[0].factors
        self._specs = self._build_column_specs(terms, values)
        self.columns = self._multiply_factors(values)

    def _fit_outcome(self, variables: Mapping[str, Variable], data: TableLike) -> Variable:
        """Evaluate the left side. If C() chooses a reference level, that level comes first."""
        factor = self._outcome_factor
        outcome = factor.fit(variables, data)
        if isinstance(outcome, list):
            if len(outcome) > 1:
                raise ValueError(f"the outcome must be one column, but {factor.name!r} has {len(outcome)}")
            return outcome[0]
        self.has_outcome_reference = factor.has_explicit_levels or factor.contrast is not None
        if factor.contrast is None:
            return outcome
        contrast = factor.contrast() if factor.contrast is patsy.Treatment else factor.contrast
        if not isinstance(contrast, patsy.Treatment):
            raise ValueError(f"the outcome {factor.code!r} has a contrast; only Treatment applies to one")
        with wrap_evaluation_errors(factor.code):
            coding = contrast.code_without_intercept(list(outcome.levels)).matrix
        order = np.argsort(coding.any(axis=1), kind="stable")  # the reference level's row is all zeros
        return outcome.recode([outcome.levels[j] for j in order], factor.name)

    def _build_column_specs(
        self, terms: Sequence[Any], values: Mapping[str, FactorValue]
    ) -> list[ColumnSpec]:
        widths = {
            code: len(value.levels) - 1 if isinstance(value, CategoricalVariable) else len(value)
            for code, value in values.items()
        }
        term_codes = tuple(tuple(factor.code for factor in term.factors) for term in terms)
        if (count := sum(prod(widths[code] for code in term) for term in term_codes)) > MAX_COLUMN_COUNT:
            raise ValueError(f"{self.formula!r} makes {count:,} columns, and the limit is {MAX_COLUMN_COUNT}")
        shapes = tuple(
            (code, factor.levels or widths[code], factor.contrast) for code, factor in self._factors.items()
        )
        is_cacheable = all(contrast is None for *_, contrast in shapes)  # a contrast may not be hashable
        with wrap_evaluation_errors(str(self.formula)):
            codings = (_choose_codings if is_cacheable else _choose_codings.__wrapped__)(term_codes, shapes)
        specs = []
        for term, term_codings in zip(term_codes[self.intercept :], codings[self.intercept :], strict=True):
            name = ":".join(self._factors[code].name for code in term)
            for coding in term_codings:
                choices = [
                    _list_factor_columns(
                        self._factors[key.name()], coding.contrast_matrices.get(key), widths[key.name()]
                    )
                    for key in coding.factors
                ]
                # The first factor varies fastest, as it does in R and statsmodels.
                specs += [ColumnSpec(name, factors[::-1]) for factors in product(*choices[::-1])]
        return specs

    def _multiply_factors(self, values: Mapping[str, FactorValue]) -> list[FloatArray]:
        columns = []
        for spec in self._specs:
            columns.append(reduce(np.multiply, [factor.evaluate(values) for factor in spec.factors]))
            if len(spec.factors) > 1 and not np.isfinite(columns[-1]).all():
                raise ValueError(f"the interaction {spec.term!r} overflows a float; change the units")
        return columns

    def _evaluate_factors(self, variables: Sequence[Variable]) -> dict[str, FactorValue]:
        variables_by_name = dict(zip(self.x_names, variables, strict=True))
        return {code: factor.evaluate(variables_by_name) for code, factor in self._factors.items()}

    def encode(self, variables: Sequence[Variable]) -> list[FloatArray]:
        if not self._is_elementwise:
            raise ValueError(
                f"a term of {self.formula!r} depends on the other rows, as a rank does, so it has no value "
                "for new data; make it a column of the table first"
            )
        return self._multiply_factors(self._evaluate_factors(variables))

    @cached_property
    def _is_elementwise(self) -> bool:
        """Whether the extreme rows, each encoded alone, get the values that they have in the full matrix."""
        if all(factor.is_column_name for factor in self._factors.values()):
            return True
        numeric_columns = [
            values
            for values in [*self.variables, *self.columns]
            if not isinstance(values, CategoricalVariable)
        ]
        extreme_rows = {int(row) for values in numeric_columns for row in (values.argmin(), values.argmax())}
        for row in {self.n - 1, *extreme_rows}:
            try:
                actual = self._multiply_factors(
                    self._evaluate_factors([values[[row]] for values in self.variables])
                )
            except (ValueError, IndexError):
                return False
            expected = [values[row] for values in self.columns]
            if not np.allclose(np.ravel(actual), expected, rtol=1e-9, atol=0):
                return False
        return True

    def get_labels(self) -> list[ColumnLabel]:
        # patsy may code a:b partly by columns of b alone, so a term's factors are pooled over its columns.
        codes: dict[str, frozenset[str]] = {}
        for term, factors in self._specs:
            codes[term] = codes.get(term, frozenset()) | {factor.code for factor in factors}
        return [
            ColumnLabel(tuple(factor.label for factor in factors), term, codes[term])
            for term, factors in self._specs
        ]

    def format_outcome_tex(self, use_names: bool) -> str:
        if self.y_name != self._outcome_factor.name:  # refitted to another outcome
            return super().format_outcome_tex(use_names)
        inputs = self._outcome_factor.inputs
        symbols = {name: format_tex_text(name) if use_names or len(inputs) > 1 else "y" for name in inputs}
        return TermFormatter(symbols, tex=True).format_expression(self._outcome_factor.node)

    def describe_collinearity(self, column: int, other_columns: list[int]) -> str:
        values = self._evaluate_factors(self.variables)
        for codes in dict.fromkeys(tuple(factor.code for factor in spec.factors) for spec in self._specs):
            crossed = {
                code: value for code in codes if isinstance(value := values[code], CategoricalVariable)
            }
            is_observed = np.zeros([len(value.levels) for value in crossed.values()], dtype=bool)
            is_observed[tuple(value.codes for value in crossed.values())] = True
            if not is_observed.all():
                cell = " and ".join(
                    f"{self._factors[code].name} = {value.levels[k]}"
                    for (code, value), k in zip(crossed.items(), np.argwhere(~is_observed)[0], strict=True)
                )
                return f"no row has {cell}, so that cell is empty; drop the term, or merge levels"
        return super().describe_collinearity(column, other_columns)


def _list_factor_columns(factor: Factor, contrast: Any, width: int) -> list[FactorColumn]:
    """List the columns of a numeric factor, or those of a categorical one under patsy's `contrast`."""
    if contrast is None or factor.levels is None:
        nodes = [ast.Subscript(factor.node, ast.Constant(j)) for j in range(width)]
        return [
            FactorColumn(factor.code, j, TermFactor(node if width > 1 else factor.node))
            for j, node in enumerate(nodes)
        ]
    columns = []
    for level_values, suffix in zip(contrast.matrix.T, contrast.column_suffixes, strict=True):
        is_indicator = np.count_nonzero(level_values) == 1 == level_values.sum()
        level = factor.levels[level_values.argmax()] if is_indicator else suffix.strip("[].")
        columns.append(FactorColumn(factor.code, level_values, TermFactor(factor.node, level)))
    return columns


@lru_cache(maxsize=64)
def _choose_codings(terms: tuple[tuple[str, ...], ...], shapes: tuple[FactorShape, ...]) -> list[Any]:
    """Ask patsy how to code each term. It needs only the levels, not the rows."""
    table = {
        code: np.zeros((1, shape)) if isinstance(shape, int) else patsy.builtins.C([], contrast, shape)
        for code, shape, contrast in shapes
    }
    lookups = [patsy.Term(map(patsy.LookupFactor, term)) for term in terms]
    (info,) = patsy.design_matrix_builders([lookups], lambda: [table], patsy.EvalEnvironment([]))
    return [info.term_codings[term] for term in lookups]


def _find_formula_column(data: TableLike, name: str, formula: str) -> ColumnLike:
    """Return the column `name`. If there is none, a name such as Sepal.Length may have been parsed as two."""
    try:
        column: ColumnLike = find_column(data, name)
    except ValueError:
        for full_name in map(str, get_column_names(data)):
            if full_name != name and name in re.split(r"\W", full_name) and full_name in formula:
                raise ValueError(
                    f"in a formula, write the column {full_name!r} as Q({full_name!r})"
                ) from None
        raise
    return column
