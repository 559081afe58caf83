"""Separate a slide's projected content from what only speaker view shows."""

import re
from dataclasses import replace

from coursekit.formats.lecture import Slide
from coursekit.parsing.blocks import (
    Block,
    Cell,
    Div,
    Heading,
    Text,
    remove_divs,
    transform_blocks,
    transform_text,
)
from coursekit.parsing.inline_syntax import (
    FOOTNOTE_DEFINITION,
    FOOTNOTE_REFERENCE,
    mask_code_and_math,
    match_brackets,
    substitute_in_prose,
)
from coursekit.parsing.numbering import create_numbering_placeholders
from coursekit.quarto.ipynb import NotebookJson

CITATION = re.compile(r"(?<![\w\\])@(?!(?:fig|tbl|eq|sec|thm|def|exr|exm|lst)-)(?=\w)")
HOISTED_TAG = re.compile(r"<(?=/?(?:section|aside|h[1-6])\b)", re.IGNORECASE)
HOISTED_CLASS = re.compile(r"(?<=[{\s])\.(?:aside|footer)\b(?=[^{}]*\})")
RULE_OR_PAUSE = re.compile(
    r"(?:^|\n\s*\n) {0,3}(?:([-*_])[ \t]*(?:\1[ \t]*){2,}|\. \. \.)(?=\s*\Z|[ \t]*\n\s*\n)"
)


def build_slide_body(slide: Slide) -> list[Block]:
    """Return the projected content, followed by one `notes` div with all the cues and narration."""
    narration: list[Block] = []
    cues: list[Block] = []

    def extract_notes(block: Block) -> list[Block]:
        if not isinstance(block, Div):
            return [block]
        if block.has_class("reading-only"):
            return create_numbering_placeholders(block.children)
        if block.has_class("instructor", "worked-solution"):
            children = transform_blocks(remove_divs(block.children, "reading-only"), _confine_block)
            cues.append(block.with_children(children))
            return []
        children = [remaining for child in block.children for remaining in extract_notes(child)]
        if block.has_class("notes"):
            narration.extend(transform_blocks(children, _demote_heading))
            return []
        return [block.with_children(children)]

    blocks = remove_divs(slide.blocks, "exercise", "self-check")
    projected = [remaining for block in blocks for remaining in extract_notes(block)]
    notes = transform_text(cues, lambda text, _: _confine_markdown(text)) + narration
    return [*projected, Div("notes", notes)] if notes else projected


def _demote_heading(block: Block) -> list[Block]:
    """Turn a heading into bold text. In the notes it would start a slide, and appear in the menu."""
    if isinstance(block, Heading):
        return [Text(f"**{block.text}**" if block.text else "", block.location)]
    return [block]


def _confine_block(block: Block) -> list[Block]:
    """Keep `block` in the notes. Quarto moves asides, footers and some outputs to the projected slide."""
    if isinstance(block, Div) and block.has_class("aside", "footer", "notes", "column-margin"):
        return block.children
    if isinstance(block, Cell):
        options = {name: value for name, value in block.options.items() if name != "output-location"}
        outputs = [_confine_output(output, options.get("output") == "asis") for output in block.outputs]
        return [replace(block, options=options, outputs=outputs)]
    return _demote_heading(block)


def _confine_output(output: NotebookJson, is_asis: bool) -> NotebookJson:
    def confine_text(markdown: str) -> str:
        return _confine_markdown(re.sub(r"^#{1,6} ", "", markdown, flags=re.MULTILINE))

    if markdown := output.get("data", {}).get("text/markdown"):
        return output | {"data": output["data"] | {"text/markdown": confine_text(markdown)}}
    return output | {"text": confine_text(output["text"])} if is_asis and "text" in output else output


def _confine_markdown(text: str) -> str:
    """Inline a cue's footnotes and escape its citations, which Quarto would list on a projected slide."""
    text = FOOTNOTE_DEFINITION.sub(
        lambda footnote: f"({footnote[1]}) " + re.sub(r"\n(?: {4}|\t)", "\n", footnote[2]), text
    )
    text = substitute_in_prose(FOOTNOTE_REFERENCE, lambda reference: f" ({reference[1]})", text)
    prose = mask_code_and_math(text)
    for end, start in match_brackets(prose).items():
        if prose[start - 1 : start] == "^":
            text = f"{text[: start - 1]} ({text[start + 1 : end]}){text[end + 1 :]}"
    text = substitute_in_prose(CITATION, lambda _: "\\@", text)
    text = substitute_in_prose(HOISTED_TAG, lambda _: "\\<", text)
    text = substitute_in_prose(HOISTED_CLASS, lambda _: ".muted", text)
    return RULE_OR_PAUSE.sub("\n", text)
