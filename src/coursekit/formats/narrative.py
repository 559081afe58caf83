"""Convert slides and their speaker notes to continuous prose.

Each slide becomes a passage: its title opens the first paragraph of its notes, the slide's content follows,
and then the remaining notes. Section slides keep their headings.
"""

import re
from dataclasses import replace
from itertools import groupby, pairwise

from coursekit.formats.anchors import get_anchor
from coursekit.formats.lecture import Lecture, Slide
from coursekit.parsing.attributes import Attributes, parse_attributes
from coursekit.parsing.blocks import (
    Block,
    Cell,
    Div,
    Heading,
    Text,
    find_cells,
    find_divs,
    offset_location,
    remove_divs,
    transform_blocks,
    walk_blocks,
)
from coursekit.parsing.conditions import CONDITIONAL_CLASSES
from coursekit.parsing.inline_syntax import mask_code_and_math, substitute_in_prose
from coursekit.parsing.numbering import find_labels
from coursekit.quarto.markdown import escape_markdown, uses_heading_as_title

LAYOUT_CLASSES = (
    "columns",
    "column",
    "big",
    "dense",
    "fragment",
    "incremental",
    "nonincremental",
    "reading-only",
    "r-stack",
    "panel-tabset",
    "footer",
    "aside",
)
PAUSE = re.compile(r"^\. \. \.\s*$", re.MULTILINE)
NON_PARAGRAPH_START = re.compile(r"\s*([-*+:#]+ |\(?(\d+|[a-z])[.)] |[>|<]|\[\^|\\begin)")


def convert_to_passages(lecture: Lecture, blocks: list[Block]) -> list[Block]:
    """Convert each slide in `blocks` to a passage, including slides inside a conditional div."""
    slide_level = lecture.document.slide_level

    def contains_slides(block: Block) -> bool:
        is_conditional = isinstance(block, Div) and block.has_class(*CONDITIONAL_CLASSES)
        return is_conditional and any(
            isinstance(child, Heading) and child.level <= slide_level for child in walk_blocks([block])
        )

    passages: list[Block] = []
    for is_container, group in groupby(blocks, contains_slides):
        if is_container:
            divs = (block for block in group if isinstance(block, Div))
            passages += [replace(div, children=convert_to_passages(lecture, div.children)) for div in divs]
        else:
            for slide in lecture.split_into_slides(list(group)):
                passages += _convert_slide(slide, slide_level)
    return passages


def flatten_layout(blocks: list[Block]) -> list[Block]:
    """Remove columns, fragments and pauses, and turn headings within a slide into bold subheads."""

    def preserve_title(block: Block) -> list[Block]:
        if isinstance(block, Div) and uses_heading_as_title(block):
            match block.children:
                case [Heading() as title, *rest]:
                    return [replace(block, children=[Text(f"#### {title.text}", title.location), *rest])]
        return [block]

    return transform_blocks(transform_blocks(blocks, preserve_title), _flatten_block)


def _convert_slide(slide: Slide, slide_level: int) -> list[Block]:
    heading, content = slide.heading, flatten_layout(remove_divs(slide.blocks, "notes"))
    lead, narration = _split_first_paragraph(
        [block for notes in find_divs(slide.blocks, "notes") for block in notes.children]
    )
    if heading is None:
        return [lead, *narration, *content]
    attributes = parse_attributes(heading.attributes)
    if "slide-only" in attributes.classes:
        return _hide_blocks(content)
    section = Heading(2, heading.text, f"{{#{slide.anchor}}}", heading.location)
    if heading.level < slide_level:
        match content:
            case [Text() as tagline] if lead.text and re.fullmatch(r"\w[^\n*]*", tagline.text.strip()):
                return [section, replace(tagline, text=f"*{tagline.text.strip()}*"), lead, *narration]
        return [section, lead, *content, *narration]
    content = _group_annotated_figure(content) or _convert_background(attributes, heading.location)
    if "own-section" in attributes.classes:
        return [section, lead, *content, *narration]
    period = "" if heading.text.rstrip("*").endswith((".", "?", "!", ":")) else "."
    title = _format_bold(heading.text + period) if heading.text else ""
    opening = Text(f"[{title}]{{#{slide.anchor} .passage}} {lead.text}", heading.location)
    return [opening, *content, *narration]


def _split_first_paragraph(narration: list[Block]) -> tuple[Text, list[Block]]:
    match narration:
        case [Text(verbatim=False) as first, *others] if not NON_PARAGRAPH_START.match(first.text):
            lead, rest, *_ = [*re.split(r"\n[ \t]*\n", first.text, maxsplit=1), ""]
            if find_labels([Text(lead)]):  # moving it would number it before the slide's own content
                return Text(""), narration
            rest_location = offset_location(first.location, lead.count("\n") + 2)
            return replace(first, text=lead.strip()), [Text(rest, rest_location), *others]
    return Text(""), narration


def _format_bold(title: str) -> str:
    """Set `title` in bold, removing its own bold markers and escaping unbalanced brackets."""
    prose = mask_code_and_math(title)
    pattern = r"\*\*" if prose.count("[") == prose.count("]") else r"\*\*|[][]"
    plain = substitute_in_prose(
        re.compile(pattern), lambda match: "" if match[0] == "**" else escape_markdown(match[0]), title
    )
    return f"**{plain}**"


def _convert_background(attributes: Attributes, location: str) -> list[Block]:
    """Return a slide's background as an image or link, for a slide with no other content."""

    def get_urls(*kinds: str) -> list[str]:
        return attributes.values(
            *(f"{prefix}background-{kind}" for kind in kinds for prefix in ("", "data-"))
        )

    images = [f"![](<{url}>)" for url in get_urls("image")]
    links = [f"[{escape_markdown(url)}](<{url}>)" for url in get_urls("video", "iframe")]
    return [Text(markdown, location) for markdown in images + links]


def _hide_blocks(blocks: list[Block]) -> list[Block]:
    """Hide `blocks` but let Quarto number their figures and read their macros, and the notebook run them."""
    skipped_classes = ("exercise", "self-check", "instructor", "worked-solution", "in-forms")
    cells = find_cells(remove_divs(blocks, *skipped_classes))
    return [
        Div("in-forms", blocks),
        *(replace(cell, options=cell.options | {"include": False}) for cell in cells),
    ]


def _group_annotated_figure(blocks: list[Block]) -> list[Block]:
    """Wrap a figure and the `side` text that follows it in one div."""
    for index, (figure, side) in enumerate(pairwise(blocks)):
        is_figure = (
            isinstance(figure, Cell) and "fig-alt" in figure.options and not figure.options.get("echo")
        )
        if is_figure and isinstance(side, Div) and side.has_class("side"):
            return [*blocks[:index], Div("annotated", [figure, side]), *blocks[index + 2 :]]
    return blocks


def _flatten_block(block: Block) -> list[Block]:
    if isinstance(block, Text) and not block.verbatim:
        return [replace(block, text=PAUSE.sub("", block.text))]
    if isinstance(block, Heading):
        title, anchor = _format_bold(block.text), get_anchor(block)
        subhead = Text(f"[{title}]{{#{anchor} .minor}}" if anchor else title, block.location)
        return [Div("subhead", [subhead])] if block.text else []
    if isinstance(block, Div) and block.has_class("slide-only"):
        return _hide_blocks(block.children)
    if isinstance(block, Div) and block.has_class("exercise", "answer"):
        return [replace(block, children=transform_blocks(block.children, enable_echo))]
    if isinstance(block, Div) and block.has_class(*LAYOUT_CLASSES):
        attributes = parse_attributes(block.attributes)
        if not attributes.identifier and set(attributes.classes) <= set(LAYOUT_CLASSES):
            return block.children
        remaining = re.sub(rf"(?i)\.({'|'.join(LAYOUT_CLASSES)})(?![\w-])", "", block.attributes)
        return [replace(block, attributes=remaining)]
    return [block]


def enable_echo(block: Block) -> list[Block]:
    """Show the code of `block`, if it is a cell with no `echo` option."""
    return [replace(block, options={"echo": True} | block.options)] if isinstance(block, Cell) else [block]
