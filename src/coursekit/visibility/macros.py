"""Extract TeX macros from hidden content, and publish only those that visible formulas use."""

import re
from collections.abc import Iterator
from dataclasses import replace

from coursekit.parsing.blocks import (
    Block,
    Cell,
    Div,
    Text,
    find_divs,
    remove_divs,
    transform_blocks,
    transform_text,
    walk_blocks,
)

DEFINITION = re.compile(
    r"\\(?:(?:re|provide|new)*command|DeclareMathOperator|g?def|let)\b\*?\s*\{?\s*(\\[A-Za-z]+)\s*\}?(?:\[[^]]*\])*"
)
COMMAND = re.compile(r"\\[A-Za-z]+")
TOKEN = re.compile(r"\\[A-Za-z]+|\\.|[{}]")
MACROS_CLASS = "hidden-macros"


def find_macro_blocks(blocks: list[Block]) -> list[Block]:
    texts = [block for block in walk_blocks(blocks) if isinstance(block, Text) and not block.verbatim]
    definitions: list[Block] = [
        Text(definition, text.location) for text in texts for definition in _find_definitions(text.text)
    ]
    return [Div(MACROS_CLASS, definitions, definitions[0].location)] if definitions else []


def find_removed_macros(block: Text, remainder: str) -> list[Block]:
    """Return the macros that `block` defines and `remainder`, its filtered text, does not."""
    return find_macro_blocks(
        [
            Text(definition, block.location)
            for definition in _find_definitions(block.text)
            if definition not in remainder
        ]
    )


def keep_used_macros(blocks: list[Block], extra_text: str) -> list[Block]:
    """Keep the macros used in `blocks` or `extra_text`, as raw TeX that Pandoc applies to later math."""
    definitions = [
        macro.text
        for div in find_divs(blocks, MACROS_CLASS)
        for macro in div.children
        if isinstance(macro, Text)
    ]
    if not definitions:
        return blocks
    visible_texts = [
        f"{block.code} {block.options}" if isinstance(block, Cell) else block.text
        for block in walk_blocks(remove_divs(blocks, MACROS_CLASS))
        if not isinstance(block, Div)
    ]
    used_names = set(COMMAND.findall(" ".join([extra_text, *visible_texts])))
    while (
        new_names := {
            name
            for macro in definitions
            if _get_macro_name(macro) in used_names
            for name in COMMAND.findall(macro)
        }
        - used_names
    ):
        used_names |= new_names

    def filter_macros(block: Block) -> list[Block]:
        if not (isinstance(block, Div) and block.has_class(MACROS_CLASS)):
            return [block]
        used_macros: list[Block] = [
            macro
            for macro in block.children
            if isinstance(macro, Text) and _get_macro_name(macro.text) in used_names
        ]
        return [replace(block, attributes="hidden", children=used_macros)] if used_macros else []

    return transform_blocks(blocks, filter_macros)


def prepend_macros(macros: list[Block], quoted: Text) -> list[Block]:
    """Prepare `quoted` for another document, in which the same macro names may already be defined."""

    def convert_to_redefinition(tex: str, _: str) -> str:
        tex = re.sub(
            r"(?s)\\DeclareMathOperator(\*?)(.*?\w[\s}]*)(\{.*)", r"\\newcommand\2{\\operatorname\1\3}", tex
        )
        return re.sub(r"\\(new|provide)command", r"\\renewcommand", tex)

    return keep_used_macros([*transform_text(macros, convert_to_redefinition), quoted], "")


def _get_macro_name(definition: str) -> str:
    return str(DEFINITION.findall(definition)[0])


def _find_definitions(text: str) -> Iterator[str]:
    text = re.sub(r"(?<!\\)%.*", "", text) if DEFINITION.search(text) else ""
    end = 0
    while head := DEFINITION.search(text, end):
        depth, end = 0, len(text)
        for token in TOKEN.finditer(text, head.end()):
            depth += (token[0] == "{") - (token[0] == "}")
            if not depth:
                end = token.end()
                break
        yield text[head.start() : end]
