"""Parse the Python source of a cell."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

MAGIC_LINE = re.compile(r"^(\s*)[%!].*", re.MULTILINE)
IDENTIFIER = re.compile(r"[^\W\d]\w*")
# Through these, a statement can use any name, including one that is spelled only inside a string.
DYNAMIC_ACCESS_NAMES = {"get_ipython", "eval", "exec", "globals", "locals", "vars"}


def parse_statements(code: str) -> list[ast.stmt]:
    """Parse `code`, ignoring IPython's `%` and `!` lines. Return no statements if it is invalid."""
    for source in (code, MAGIC_LINE.sub(r"\1pass", code)):
        with suppress(SyntaxError, ValueError):
            return ast.parse(source).body
    return []


def walk_nodes(code: str) -> Iterator[ast.AST]:
    for statement in parse_statements(code):
        yield from ast.walk(statement)


def find_string_literals(code: str) -> set[str]:
    return {
        node.value
        for node in walk_nodes(code)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }


def get_referenced_name(node: ast.AST) -> str:
    """Return `name` for the expressions `name` and `owner.name`, and "" for any other node."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""
