"""Parse a formula with patsy, and reject syntax that patsy would silently misinterpret."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from patsy import ModelDesc, PatsyError
from patsy.parse_formula import parse_formula as parse_tree


@lru_cache(maxsize=256)
def parse_formula(formula: str) -> Any:
    """Return patsy's `ModelDesc` for a formula, which must have one outcome and at least one term."""
    if "^" in re.sub(r"""(["']).*?\1""", "", formula):
        raise ValueError(f"^ is not a power in Python; in {formula!r}, write a square as I(x**2)")
    try:
        tree = parse_tree(formula)
        if len(tree.args) != 2 or tree.args[0].type != "PYTHON_EXPR":
            raise ValueError(
                f'{formula!r} needs one outcome to the left of ~, as in "y ~ x" or "I(y / n) ~ x"'
            )
        _check_operators(tree.args[1])
        description = ModelDesc.from_formula(formula)
        for code in _list_factor_codes(tree):
            parse_expression(code)
    except (PatsyError, SyntaxError) as error:
        raise ValueError(
            f"cannot parse the formula {formula!r}: {getattr(error, 'message', 'it is not valid Python')}. "
            'Name each predictor, put arithmetic inside I(…), and write a name with spaces as Q("my name")'
        ) from None
    if not description.rhs_termlist:
        raise ValueError(f"{formula!r} has nothing to estimate")
    return description


@lru_cache(maxsize=1024)
def parse_expression(code: str) -> ast.expr:
    return ast.parse(code.strip(), mode="eval").body


def find_variable_names(node: ast.AST) -> Iterator[str]:
    """Yield the names in an expression that could be columns."""
    match node:
        case ast.Name(name) | ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            yield name
        case _:
            for child in ast.iter_child_nodes(node):
                if not (isinstance(node, ast.Call) and child is node.func and isinstance(child, ast.Name)):
                    yield from find_variable_names(child)


def _check_operators(node: Any) -> None:
    """Reject **, * and − where they have no effect: they combine terms, and are not arithmetic."""
    if len(node.args) == 2:
        left, right = map(_list_factor_codes, node.args)
        if len(left) == 1 and (node.type == "**" or (node.type in "*:" and left == right)):
            power = node.args[1].token.extra if node.type == "**" and node.args[1].token else 2
            raise ValueError(
                f"in a formula {node.type} combines terms, and is not a power; write I({left[0]}**{power})"
            )
        if node.type == "-" and (absent := [code for code in right if code not in left]):
            raise ValueError(
                f"in a formula - removes a term, but {absent[0]!r} is not there to remove; "
                "write a difference as I(a - b)"
            )
    for child in node.args:
        _check_operators(child)


def _list_factor_codes(node: Any) -> list[str]:
    if node.type == "PYTHON_EXPR":
        return [node.token.extra]
    return [code for child in node.args for code in _list_factor_codes(child)]
