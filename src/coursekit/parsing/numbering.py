"""Keep the numbers of figures, tables and equations the same in a format that omits some of them."""

import re

from coursekit.parsing.attributes import parse_attributes
from coursekit.parsing.blocks import Block, Cell, Div, Text
from coursekit.parsing.inline_syntax import mask_code_and_math

NUMBERED_LABEL = re.compile(r"(?:fig|tbl|lst|eq|thm|lem|cor|prp|cnj|def|exm|exr|rem|alg)-[\w-]+")
LABEL = re.compile(rf"\{{[^{{}}]*#({NUMBERED_LABEL.pattern})")


def create_numbering_placeholders(blocks: list[Block]) -> list[Block]:
    """Create hidden placeholders for everything that Quarto would number in `blocks`."""
    placeholders: list[Block] = [
        Text(f"$$0$$ {{#{label}}}") if label.startswith("eq-") else Div(f"{{#{label}}}", [Text("0\n\n0")])
        for label in find_labels(blocks)
    ]
    return [Div("hidden", placeholders)] if placeholders else []


def find_labels(blocks: list[Block]) -> list[str]:
    return [label for block in blocks for label in _find_block_labels(block) if NUMBERED_LABEL.match(label)]


def _find_block_labels(block: Block) -> list[str]:
    match block:
        case Div() if not block.has_class("exercise", "self-check"):  # which the reading formats number last
            label = parse_attributes(block.attributes).identifier
            return [label] if label.startswith(("fig-", "tbl-")) else [label, *find_labels(block.children)]
        case Cell(options=options) if not block.is_hidden:
            label, captions = str(options.get("label")), options.get("fig-cap") or options.get("tbl-cap")
            has_subfigures = isinstance(captions, list) and len(captions) > 1
            figures = (
                [f"{label}-{number}" for number, _ in enumerate(captions or [], 1)]
                if has_subfigures
                else [label]
            )
            return [str(options.get("lst-label"))] * bool(options.get("echo")) + figures * bool(block.outputs)
        case Text(is_html=False):
            return LABEL.findall(
                block.text.partition("\n")[0] if block.verbatim else mask_code_and_math(block.text)
            )
    return []
