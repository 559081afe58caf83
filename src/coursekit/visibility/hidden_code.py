"""Remove private source from an executed document, so that no later stage can publish it.

A withheld cell keeps only its outputs, its bare imports, and the fact that it changed names that published
code uses, so that a live cell reports such a name as unavailable instead of using a stale value.
"""

import ast
from collections.abc import Collection
from dataclasses import replace

from coursekit.parsing.blocks import (
    Block,
    Cell,
    Document,
    StatementEffect,
    find_cells,
    remove_divs,
    transform_blocks,
)
from coursekit.parsing.python_source import IDENTIFIER, parse_statements

WITHHELD_COMMENT = "# The code of this cell is not published."


def remove_private_code(document: Document, local_modules: Collection[str] = ()) -> Document:
    """Remove the claims and the source of withheld cells. Imports of `local_modules` are withheld too."""
    blocks = remove_divs(document.blocks, "claims")
    cells = find_cells(blocks)
    if not any(cell.is_withheld for cell in cells):
        return replace(document, blocks=blocks)

    public_names, private_names = set[str](), set[str]()
    for cell in cells:
        public_names.update(() if cell.is_withheld else IDENTIFIER.findall(cell.code))
        for effect in cell.effects:
            is_public = is_published_statement(cell, effect, local_modules)
            (public_names if is_public else private_names).update(effect["binds"])
    private_names -= public_names

    def remove_private_names(names: list[str]) -> list[str]:
        return [name for name in names if name not in private_names]

    def redact_effect(cell: Cell, effect: StatementEffect) -> StatementEffect:
        is_public = is_published_statement(cell, effect, local_modules)
        return StatementEffect(
            code=effect["code"] if is_public else "",
            reads=remove_private_names(effect["reads"]) if is_public else [],
            binds=remove_private_names(effect["binds"]),
            alters=remove_private_names(effect["alters"]),
            calls={
                name: [called for called in called_names if called in public_names]
                for name, called_names in effect["calls"].items()
                if is_public and name not in private_names
            },
            figure_size=effect["figure_size"],
        )

    def redact_block(block: Block) -> list[Block]:
        if not isinstance(block, Cell):
            return [block]
        effects = [redact_effect(block, effect) for effect in block.effects]
        if not block.is_withheld:
            return [replace(block, effects=effects)]
        effects = [effect for effect in effects if effect["code"] or effect["binds"] or effect["alters"]]
        imports = [effect["code"] for effect in effects if effect["code"]]
        if block.is_hidden:
            return [replace(block, code="\n".join(imports), effects=effects)]
        options = {name: value for name, value in block.options.items() if name != "live"}
        options |= {"echo": False, "edit": False}
        return [
            replace(block, code="\n".join([WITHHELD_COMMENT, *imports]), options=options, effects=effects)
        ]

    return replace(document, blocks=transform_blocks(blocks, redact_block))


def is_published_statement(cell: Cell, effect: StatementEffect, local_modules: Collection[str]) -> bool:
    """Return whether the statement is in a published cell, or is a bare import of an installed package."""
    if not cell.is_withheld:
        return True
    match parse_statements(effect["code"]):
        case [ast.Import(names=[ast.alias(name=module)]) | ast.ImportFrom(module=str(module), level=0)]:
            return module.partition(".")[0] not in local_modules
    return False
