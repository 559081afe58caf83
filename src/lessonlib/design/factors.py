"""Factors: the expressions between a formula's operators, which patsy evaluates.

A name in a factor is a column of the data or a function, never one of the caller's variables.
"""

import ast
import builtins
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from types import ModuleType
from typing import Any

import numpy as np
import patsy.builtins

from lessonlib.design.formula_parser import find_variable_names, parse_expression
from lessonlib.design.variables import (
    CategoricalVariable,
    Variable,
    decode_variable,
    encode_categorical,
    encode_variable,
)
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    TableLike,
    get_categories,
    get_column_names,
    get_index,
    take_rows,
    validate_column,
)
from lessonlib.show.terms import TermFormatter

FUNCTIONS = {"np": np} | {name: getattr(np, name) for name in ("log", "log2", "log10", "exp", "sqrt")}
AGGREGATE_NAMES = {"mean", "median", "std", "var", "min", "max", "sum", "quantile", "percentile"}

type FactorValue = CategoricalVariable | list[FloatArray]


class Factor:
    """One expression between a formula's operators. Its value is categorical, or numeric columns."""

    def __init__(self, code: str, table: TableLike, scope: Mapping[str, object]) -> None:
        self.code, self.node = code, parse_expression(code)
        self.is_column_name = isinstance(self.node, ast.Name)
        self.levels: tuple[Any, ...] | None = None
        self.contrast: Any = None  # the second argument of C()
        self.has_explicit_levels = False  # whether C() was given levels=
        self.is_declared_categorical = False  # by C(), or by the column's dtype
        if self.is_column_name:
            self.name, self.inputs = code, [code]
            return
        names = {node.id for node in ast.walk(self.node) if isinstance(node, ast.Name)}
        self._functions = {name: function for name in names if (function := _find_function(name, scope))}
        column_names = get_column_names(table)
        self.inputs = [
            name
            for name in dict.fromkeys(find_variable_names(self.node))
            if name in column_names or name not in self._functions
        ]
        self.name = TermFormatter({name: name for name in self.inputs}).format_expression(self.node)

    def fit(self, variables: Mapping[str, Variable], table: TableLike) -> FactorValue:
        """Evaluate the factor, and store what new data will need: its levels, and means to centre on."""
        if not self.is_column_name:
            # One row of the original column for each level, in the order of the codes.
            self._level_rows = {
                name: take_rows(table[name], np.unique(variable.codes, return_index=True)[1])
                for name in self.inputs
                if isinstance(variable := variables[name], CategoricalVariable)
                and _needs_original_dtype(table[name], variable)
            }
            environment, arrays = patsy.EvalEnvironment([self._functions]), self._build_arrays(variables)
            rewriter = _ExpressionRewriter(environment, {name: table[name] for name in self.inputs})
            self._state: dict[str, Any] = {}
            with wrap_evaluation_errors(self.code):
                self._evaluator = patsy.EvalFactor(ast.unparse(rewriter.visit(deepcopy(self.node))))
                for pass_index in range(self._evaluator.memorize_passes_needed(self._state, environment)):
                    self._evaluator.memorize_chunk(self._state, pass_index, arrays)
                    self._evaluator.memorize_finish(self._state, pass_index)
        elif isinstance(variables[self.code], CategoricalVariable):
            self.is_declared_categorical = get_categories(table[self.code]) is not None
        value = self.evaluate(variables)
        if isinstance(value, CategoricalVariable):
            self.levels = value.levels
        return value

    def evaluate(self, variables: Mapping[str, Variable]) -> FactorValue:
        """Return the factor's value for these values of its inputs."""
        value = variables[self.code] if self.is_column_name else self._evaluate_expression(variables)
        if isinstance(value, CategoricalVariable):
            return value if self.levels in (None, value.levels) else value.recode(self.levels, self.name)
        return value if isinstance(value, list) else [value]

    def _evaluate_expression(self, variables: Mapping[str, Variable]) -> Variable | list[FloatArray]:
        arrays = self._build_arrays(variables)
        with wrap_evaluation_errors(self.code):
            value = self._evaluator.eval(self._state, arrays)
        if hasattr(value, "contrast"):  # the result of C(…)
            self.contrast, self.has_explicit_levels = value.contrast, value.levels is not None
            self.is_declared_categorical = True
            variable = next((variables[name] for name in self.inputs if arrays[name] is value.data), None)
            if not isinstance(variable, CategoricalVariable):
                variable = encode_categorical(value.data, self.name)
            return variable if value.levels is None else variable.recode(value.levels, self.name)
        if np.ndim(value) == 2:
            return [validate_column(values, self.name) for values in np.asarray(value).T]
        if np.ndim(value) == 1 and np.asarray(value).dtype.kind == "f" and np.isnan(value).any():
            row = np.isnan(value).argmax()
            raise ValueError(
                f"{self.name!r} is undefined in row {row}; was it a log or root of a negative number?"
            )
        self.is_declared_categorical = get_categories(value) is not None
        return encode_variable(value, self.name)

    def _build_arrays(self, variables: Mapping[str, Variable]) -> dict[str, ColumnLike]:
        """Rebuild categorical inputs with their original dtype, so that `size > "low"` uses their order."""
        return {
            name: take_rows(self._level_rows[name], variable.codes)
            if isinstance(variable := variables[name], CategoricalVariable) and name in self._level_rows
            else decode_variable(variable)
            for name in self.inputs
        }


def _needs_original_dtype(column: ColumnLike, variable: CategoricalVariable) -> bool:
    """Return whether an expression could use the column's own methods, such as `.str` or `.cat`."""
    has_methods = get_index(column) is not None or get_categories(column) is not None
    return has_methods and not isinstance(variable.levels[0], bool)


def _find_function(name: str, scope: Mapping[str, object]) -> object:
    """Return the function or module called `name`, skipping a variable that happens to be called I or log."""
    candidates = (names.get(name) for names in (scope, FUNCTIONS, vars(patsy.builtins), vars(builtins)))
    return next((item for item in candidates if callable(item) or isinstance(item, ModuleType)), None)


class _ExpressionRewriter(ast.NodeTransformer):
    """Rewrite the expressions whose NumPy or patsy semantics would give a surprising result."""

    def __init__(self, environment: Any, columns: Mapping[str, ColumnLike]) -> None:
        self.environment, self.columns = environment, columns

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        """Make True + True equal 2. In NumPy it is True."""
        self.generic_visit(node)
        if isinstance(node.op, ast.Add | ast.Sub):
            node.left = ast.BinOp(ast.Constant(1), ast.Mult(), node.left)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """Replace an aggregate such as x.mean() by its value, or new data would use their own mean."""
        if getattr(node.func, "attr", getattr(node.func, "id", None)) in AGGREGATE_NAMES:
            environment = self.environment.with_outer_namespace(vars(patsy.builtins))
            value = environment.eval(ast.unparse(node), inner_namespace=self.columns)
            if not np.ndim(value):
                return ast.Call(ast.Name("float"), [ast.Constant(repr(float(value)))], [])
        return self.generic_visit(node)


@contextmanager
def wrap_evaluation_errors(code: str) -> Iterator[None]:
    """Convert any exception from the caller's `code` to a ValueError. NaNs are reported later, by row."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Exception as error:
        cause = error.__cause__ or error
        raise ValueError(f"cannot evaluate {code!r}: {getattr(cause, 'message', cause)}") from cause
