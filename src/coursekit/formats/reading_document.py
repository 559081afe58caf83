"""The document that Quarto renders as a page, and from which the derived formats are written."""

import re
from dataclasses import dataclass, field, replace

from coursekit.config.output_formats import NOTEBOOK, READING_FORMATS, OutputFormat
from coursekit.config.quarto_yaml import Metadata
from coursekit.parsing.blocks import Block, Cell, Div, Document, Text
from coursekit.parsing.conditions import CONDITIONAL_CLASSES, extract_hidden_cells, get_visible_formats

LISTING_ONLY_CLASSES = ("hint", "worked-solution", "instructor")  # the notebook lists their cells as text
CONDITIONAL_SPAN = re.compile(r"(?<=\])\{[^{}]*\.content-(?:visible|hidden)[^{}]*\}")


@dataclass(frozen=True)
class ReadingDocument:
    document: Document
    formats: dict[OutputFormat, Metadata] = field(default_factory=dict)  # derived formats, with options
    cells: list[Cell] = field(default_factory=list)  # the notebook's code cells


def create_reading_document(document: Document, formats: dict[OutputFormat, Metadata]) -> ReadingDocument:
    """Annotate `document` for filters/forms.lua: which formats show each block, and where code cells go."""
    if not formats:
        return ReadingDocument(document)
    cells: list[Cell] = []

    def number_cells(block: Block) -> Block:
        if isinstance(block, Cell) and block.code and block.options.get("eval") is not False:
            cells.append(block)
            return Div(f"{{.notebook-cell number={len(cells) - 1}}}", [block], indent=block.indent)
        if (
            isinstance(block, Div)
            and not block.has_class(*LISTING_ONLY_CLASSES)
            and (block.has_class(NOTEBOOK.name) or not block.has_class("in-forms"))
        ):
            return replace(block, children=[number_cells(child) for child in block.children])
        return block

    blocks = _resolve_conditions(document.blocks)
    if NOTEBOOK in formats:
        blocks = [number_cells(block) for block in blocks]
    return ReadingDocument(replace(document, blocks=blocks), formats, cells)


def restrict_to_format(output_format: OutputFormat, *blocks: Block) -> Div:
    return Div(f'{{.content-visible when-format="{output_format.name}"}}', list(blocks))


def _resolve_conditions(blocks: list[Block]) -> list[Block]:
    """Replace each condition by the list of formats that satisfy it. Quarto would test only the page."""
    resolved: list[Block] = []
    for block in blocks:
        if isinstance(block, Div) and block.has_class(*CONDITIONAL_CLASSES):
            attributes = _list_matching_formats(block.attributes)
            resolved.append(
                replace(block, attributes=attributes, children=_resolve_conditions(block.children))
            )
            if NOTEBOOK.name not in get_visible_formats(block.attributes):
                resolved += extract_hidden_cells(block.children)  # later cells may depend on them
        elif isinstance(block, Div):
            resolved.append(replace(block, children=_resolve_conditions(block.children)))
        elif isinstance(block, Text) and not block.verbatim:
            text = CONDITIONAL_SPAN.sub(lambda span: _list_matching_formats(span[0]), block.text)
            resolved.append(replace(block, text=text))
        else:
            resolved.append(block)
    return resolved


def _list_matching_formats(condition: str) -> str:
    visible = get_visible_formats(condition)
    classes = (
        f" .{reading_format.name}" for reading_format in READING_FORMATS if reading_format.name in visible
    )
    return f"{{.in-forms{''.join(classes)}}}"
