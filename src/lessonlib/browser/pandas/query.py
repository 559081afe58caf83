"""Evaluate the expression language of `DataFrame.query`."""

import ast
import operator
import re
import sys
from functools import reduce
from itertools import pairwise
from typing import Any

from lessonlib.browser.pandas.generic import NDFrame
from lessonlib.browser.pandas.guard import require

VARIABLE_PREFIX = "caller_variable__"
TOKEN_REPLACEMENTS = {"&": " and ", "|": " or ", "@": VARIABLE_PREFIX}
OPERATORS: dict[type, Any] = {
    **{ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le},
    **{ast.Gt: operator.gt, ast.GtE: operator.ge, ast.And: operator.and_, ast.Or: operator.or_},
    **{ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv},
    **{ast.Not: operator.invert, ast.Invert: operator.invert, ast.USub: operator.neg},
    ast.In: lambda column, values: column.isin(values),
    ast.NotIn: lambda column, values: ~column.isin(values),
}


def evaluate_query(table: NDFrame, condition: str) -> Any:
    """Return the boolean mask for `condition`. As in pandas, `@name` is a variable of the caller."""
    caller: Any = sys._getframe()
    while caller.f_globals.get("__name__", "").startswith(__package__):
        caller = caller.f_back

    def evaluate(node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name) if name.startswith(VARIABLE_PREFIX):
                return eval(name.removeprefix(VARIABLE_PREFIX), caller.f_globals, caller.f_locals)
            case ast.Name(id=name) if name in table.columns:
                return table.loc[:, name]
            case ast.BoolOp():
                return reduce(OPERATORS[type(node.op)], map(evaluate, node.values))
            case ast.BinOp():
                return OPERATORS[type(node.op)](evaluate(node.left), evaluate(node.right))
            case ast.UnaryOp():
                return OPERATORS[type(node.op)](evaluate(node.operand))
            case ast.Compare():
                operands = [evaluate(operand) for operand in (node.left, *node.comparators)]
                comparisons = list(zip(node.ops, pairwise(operands), strict=True))
                require(
                    all(
                        isinstance(op, ast.In | ast.NotIn) or not isinstance(pair[1], list | tuple)
                        for op, pair in comparisons
                    ),
                    "comparing a column with a list in query(); use `in`",
                )
                return reduce(operator.and_, (OPERATORS[type(op)](*pair) for op, pair in comparisons))
        return ast.literal_eval(node)

    source = re.sub(
        r"""("[^"]*"|'[^']*')|[&|@]""", lambda match: match[1] or TOKEN_REPLACEMENTS[match[0]], condition
    )
    mask = evaluate(ast.parse(source.strip(), mode="eval").body)
    require(mask.dtype == bool, "query() with a non-boolean expression")
    return mask
