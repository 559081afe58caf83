"""Find which of a lecture's earlier statements a cell depends on.

The render traced what each statement changed (coursekit/execution/worker/statement_tracer.py). Skipping a
statement, or its failure, therefore makes exactly those names unavailable, and leaves none stale.
What a statement reads comes from its syntax tree: an error there costs time or a name, never a wrong value.
"""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

# Pseudo-variables for the state that a statement can change without naming it. Every cell depends on them.
RANDOM, SETTINGS = "<np.random>", "<settings>"
UNTRACED = "<untraced>"  # whatever a student's edit changes, since the render did not trace it
DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
# Those of the built-in containers and of ndarray.
MUTATING_METHODS = {
    *("add", "append", "clear", "discard", "extend", "fill", "insert"),
    *("pop", "put", "remove", "reverse", "setdefault", "sort", "update"),
}


class Statement(TypedDict):
    code: str  # empty if the source is withheld
    reads: list[str]
    binds: list[str]  # the names that it rebound or deleted
    alters: list[str]  # the names whose objects it mutated
    calls: dict[str, list[str]]  # for each of those names that holds a function, the globals that it reads


def find_required_statements(statements: Sequence[Statement], names: Iterable[str]) -> set[int]:
    """Return the indices of the `statements` that determine the final values of `names`."""
    calls: dict[str, list[str]] = {}
    for statement in statements:
        calls |= {name: [] for name in statement["binds"]} | statement["calls"]
    required_names = expand_called_names(names, calls) | {RANDOM, SETTINGS, UNTRACED}
    indices = set()
    for index, statement in reversed(list(enumerate(statements))):
        if required_names.intersection(statement["binds"] + statement["alters"]):
            required_names = required_names.difference(statement["binds"]).union(statement["reads"])
            indices.add(index)
    return indices


def expand_called_names(names: Iterable[str], calls: Mapping[str, Iterable[str]]) -> set[str]:
    """Return `names` and, transitively, the globals that the functions among them read when called."""
    expanded: set[str] = set()
    pending = set(names)
    while pending:
        expanded |= pending
        pending = {global_name for name in pending for global_name in calls.get(name, ())} - expanded
    return expanded


def find_read_names(body: Sequence[ast.stmt]) -> set[str]:
    """Return the names that `body` may read before it binds them."""
    names: set[str] = set()
    for statement in reversed(body):
        names = names - find_bound_names(statement) | _find_loaded_names(statement)
    return names


def find_bound_names(node: ast.AST) -> set[str]:
    """Return the names that a statement or an assignment target always binds."""
    match node:
        case ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {(alias.asname or alias.name).partition(".")[0] for alias in aliases}
        case ast.Assign(targets=targets) | ast.Tuple(elts=targets) | ast.List(elts=targets):
            return set[str]().union(*map(find_bound_names, targets))
    return set()


def find_possible_writes(node: ast.AST) -> set[str]:
    """Return the global names that, by its syntax, `node` may bind, delete or mutate."""
    names = find_bound_names(node)
    match node:
        case ast.Name() | ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
            names |= _find_root_name(node)
        case ast.Call(func=ast.Attribute() as method) if method.attr in MUTATING_METHODS or any(
            keyword.arg == "inplace" for keyword in node.keywords
        ):
            names |= _find_root_name(method)
    if isinstance(node, DEFINITIONS | ast.comprehension):  # these have scopes of their own
        return names
    return names.union(*map(find_possible_writes, ast.iter_child_nodes(node)))


def _find_root_name(node: ast.expr) -> set[str]:
    """Return {"table"} for an expression such as `table.loc[0]`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return {node.id} if isinstance(node, ast.Name) else set()


def _find_loaded_names(node: ast.AST) -> set[str]:
    match node:
        case ast.Name(ctx=ast.Load() | ast.Del()):
            return {node.id}
        case ast.AugAssign(target=ast.Name(id=name)):
            return {name} | _find_loaded_names(node.value)
        case ast.Constant(value=str(text)) if "~" in text or "@" in text:  # a formula, or a query
            return set(re.findall(r"\w+" if "~" in text else r"(?<=@)\w+", text))
        case ast.For():
            return (
                _find_loaded_names(node.iter)
                | (find_read_names(node.body) - find_bound_names(node.target))
                | find_read_names(node.orelse)
            )
        case ast.FunctionDef() | ast.Lambda():
            body = node.body
            names = find_read_names(body) if isinstance(body, list) else _find_loaded_names(body)
            names -= {child.arg for child in ast.walk(node.args) if isinstance(child, ast.arg)}
            return names.union(*map(_find_loaded_names, [node.args, *getattr(node, "decorator_list", [])]))
    names = set[str]().union(*map(_find_loaded_names, ast.iter_child_nodes(node)))
    if generators := getattr(node, "generators", None):
        targets = (find_bound_names(generator.target) for generator in generators)
        return names.difference(*targets) | _find_loaded_names(generators[0].iter)
    return names
