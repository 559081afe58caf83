"""Find the published cells that depend on withheld code, and so cannot be re-run in the notebook."""

import ast
from collections.abc import Collection, Mapping
from typing import NamedTuple

from coursekit.execution.protocol import StepResult
from coursekit.parsing.blocks import Block, Cell, Div, StatementEffect, find_cells
from coursekit.parsing.python_source import (
    DYNAMIC_ACCESS_NAMES,
    IDENTIFIER,
    find_string_literals,
    get_referenced_name,
    parse_statements,
    walk_nodes,
)
from coursekit.visibility.hidden_code import is_published_statement
lazy from lessonlib.browser.history import RANDOM, SETTINGS


class WithheldDependency(NamedTuple):
    consumer: Cell
    name: str  # a variable, a file, or an environment variable as "$NAME"
    provider: Cell  # the withheld cell that last set it


def find_withheld_dependencies(
    blocks: list[Block], results: Mapping[str, StepResult], local_modules: Collection[str]
) -> list[WithheldDependency]:
    """Return the direct dependencies in executed `blocks`, whose source has not been withheld yet."""
    dependencies: list[WithheldDependency] = []

    def visit_cell(cell: Cell, providers: dict[str, Cell]) -> None:
        def require_names(names: Collection[str]) -> None:
            dependencies.extend(
                WithheldDependency(cell, name, providers[name]) for name in sorted(names) if name in providers
            )

        for effect in cell.effects:
            if is_published_statement(cell, effect, local_modules):
                if _seeds_generator(effect):
                    providers.pop(RANDOM, None)
                require_names(() if cell.is_withheld else _find_required_names(effect))
                for name in effect["binds"]:
                    providers.pop(name, None)
            else:
                # Without a library's settings, such as a plot style, the notebook still runs.
                providers |= dict.fromkeys({*effect["binds"], *effect["alters"]} - {SETTINGS}, cell)
        result = results[cell.step_id]
        if cell.is_withheld:
            providers |= dict.fromkeys(result.resources_written, cell)
        else:
            require_names(set(result.resources_read) - set(result.resources_written))
            for name in result.resources_written:
                providers.pop(name, None)

    def visit_blocks(children: list[Block], providers: dict[str, Cell]) -> None:
        for block in children:
            if isinstance(block, Div) and not block.has_class("claims", "instructor"):
                # The names that a solution binds end with it.
                visit_blocks(
                    block.children, dict(providers) if block.has_class("worked-solution") else providers
                )
            elif isinstance(block, Cell) and block.step_id:
                visit_cell(block, providers)

    if any(cell.is_withheld for cell in find_cells(blocks)):
        visit_blocks(blocks, {})
    return dependencies


def _find_required_names(effect: StatementEffect) -> set[str]:
    names = set(effect["reads"]) | {RANDOM}.intersection(effect["alters"])
    if any(get_referenced_name(node) in DYNAMIC_ACCESS_NAMES for node in walk_nodes(effect["code"])):
        names.update(IDENTIFIER.findall(" ".join(find_string_literals(effect["code"]))))
    return names


def _seeds_generator(effect: StatementEffect) -> bool:
    match parse_statements(effect["code"]):
        case [ast.Expr(value=ast.Call(func=function))]:
            return get_referenced_name(function) == "seed" and RANDOM in effect["alters"]
    return False
