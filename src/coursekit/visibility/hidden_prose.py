"""Remove hidden spans and HTML elements from prose, with the footnotes and links that only they refer to."""

import re
from dataclasses import replace

from coursekit.errors import CourseError
from coursekit.parsing.attributes import ATTRIBUTES_PATTERN, parse_attributes
from coursekit.parsing.blocks import Block, Div, Text, offset_location, transform_text, walk_blocks
from coursekit.parsing.conditions import (
    CONDITIONAL_CLASSES,
    FORMATS,
    ConditionContext,
    has_hidden_marker,
    is_hidden_by_html,
    keep_format_conditions,
)
from coursekit.parsing.inline_syntax import (
    FOOTNOTE_DEFINITION,
    LINK_DEFINITION,
    LINK_DEFINITIONS,
    mask_code_and_math,
    mask_match,
    match_brackets,
)
from coursekit.visibility.macros import find_removed_macros

MAY_HIDE = re.compile(r"hidden|visib|display\s*:", re.IGNORECASE)
TAG = re.compile(r"""<([a-z][\w-]*)(\s(?:[^<>"']|"[^"]*"|'[^']*')*)>""", re.IGNORECASE)
FUNCTIONAL_ELEMENT = re.compile(r"<(script|style|svg|audio)\b.*?</\1>|<input\b", re.IGNORECASE | re.DOTALL)


def filter_text_block(block: Text, context: ConditionContext) -> list[Block]:
    """Return `block` without its hidden content, preceded by any macros that this content defined."""
    if block.verbatim and not block.is_html:
        return [block]
    text = remove_hidden_text(block.text, context, block.location, is_html=block.is_html)
    return [block] if text == block.text else [*find_removed_macros(block, text), replace(block, text=text)]


def remove_hidden_text(text: str, context: ConditionContext, location: str, *, is_html: bool = False) -> str:
    if not MAY_HIDE.search(text):
        return text
    text = _remove_hidden_elements(text, text if is_html else mask_code_and_math(text), context, location)
    return text if is_html else _remove_hidden_spans(text, context, location)


def _remove_hidden_elements(text: str, masked: str, context: ConditionContext, location: str) -> str:
    masked = FUNCTIONAL_ELEMENT.sub(mask_match, masked)
    result, offset = "", 0
    for tag in TAG.finditer(masked):
        attributes = parse_attributes("{" + tag[2].rstrip("/") + "}")
        is_hidden = has_hidden_marker(attributes) or is_hidden_by_html(attributes)
        if tag.start() >= offset and is_hidden and not context.may_reveal(attributes):
            if (end := _find_element_end(tag, masked)) is None:
                raise CourseError(
                    f"{offset_location(location, text.count(chr(10), 0, tag.start()))}: "
                    f"this hidden <{tag[1]}> "
                    "would be published. Put what it holds between a line `::: hidden` and a line `:::`."
                )
            result, offset = result + text[offset : tag.start()], end
    return result + text[offset:]


def _find_element_end(tag: re.Match[str], masked: str) -> int | None:
    """Return the element's end offset, or None if it is not closed before the next heading, cell or block."""
    if tag[0].endswith("/>") or tag[1].lower() in ("img", "br", "hr"):
        return tag.end()
    depth = 1
    for other_tag in re.compile(rf"<(/?){tag[1]}(?![\w-])[^<>]*>", re.IGNORECASE).finditer(masked, tag.end()):
        if not (depth := depth + (-1 if other_tag[1] else 1)):
            return other_tag.end()
    return None


def _remove_hidden_spans(text: str, context: ConditionContext, location: str) -> str:
    masked = mask_code_and_math(text)
    opening_offsets, removed_from = match_brackets(masked), len(text)
    for braces in reversed(list(re.finditer(rf"(?=\{{[^{{}}]*[.=]){ATTRIBUTES_PATTERN}", masked))):
        attributes = parse_attributes(braces[0])
        is_concealed = context.is_concealed(attributes)
        if braces.start() > removed_from or not (
            is_concealed or {*attributes.classes} & {*CONDITIONAL_CLASSES}
        ):
            continue
        start = opening_offsets.get(braces.start() - 1)
        if start is None:
            raise CourseError(
                f"{location}: Quarto hides only a [span]{{…}} or a ::: block, "
                f"so {braces[0]} would be published."
            )
        formats = [] if is_concealed else context.find_visible_formats(attributes)
        if formats:
            condition = keep_format_conditions(attributes) if len(formats) < len(FORMATS) else "{}"
            text = text[: braces.start()] + condition + text[braces.end() :]
        else:
            text, removed_from = text[:start] + text[braces.end() :], start
    return text


def remove_unused_definitions(blocks: list[Block], extra_text: str) -> list[Block]:
    """Remove footnote and link definitions that neither `blocks` nor `extra_text` refers to."""
    leaf_blocks = [block for block in walk_blocks(blocks) if not isinstance(block, Div)]
    if not any(isinstance(block, Text) and "]:" in block.text for block in leaf_blocks):
        return blocks
    texts = (getattr(block, "text", None) or str(getattr(block, "options", "")) for block in leaf_blocks)
    text = "\n\n".join([extra_text, *texts])
    footnotes: dict[str, str] = {
        f"^{_normalize_label(name)}": note for name, note in FOOTNOTE_DEFINITION.findall(text)
    }
    references = _find_references(LINK_DEFINITIONS.sub("", FOOTNOTE_DEFINITION.sub("", text)))
    references |= _find_references(" ".join(footnotes[name] for name in references & footnotes.keys()))

    def filter_links(definitions: re.Match[str]) -> str:
        return LINK_DEFINITION.sub(
            lambda link: link[0] * (_normalize_label(link[1]) in references), definitions[0]
        )

    def filter_definitions(text: str, _: str) -> str:
        text = FOOTNOTE_DEFINITION.sub(
            lambda note: note[0] * (f"^{_normalize_label(note[1])}" in references), text
        )
        return LINK_DEFINITIONS.sub(filter_links, text)

    return transform_text(blocks, filter_definitions)


def _find_references(text: str) -> set[str]:
    return set(map(_normalize_label, re.findall(r"\[([^\[\]]+)\]", text)))


def _normalize_label(label: str) -> str:
    return " ".join(label.lower().split())
