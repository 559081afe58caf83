"""Reject markup that was probably meant to be private, but would be published."""

import re
from difflib import get_close_matches
from functools import cache
from typing import Any

from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.errors import CourseError
from coursekit.parsing.attributes import ATTRIBUTES_PATTERN, Attributes, parse_attributes
from coursekit.parsing.blocks import (
    Div,
    Document,
    is_caption_option,
    map_strings,
    offset_location,
    walk_blocks,
)
from coursekit.parsing.conditions import CONDITIONAL_CLASSES, CONDITIONS, may_hide
from coursekit.parsing.inline_syntax import mask_code_and_math
from coursekit.parsing.numbering import NUMBERED_LABEL

PRIVATE_CLASSES = ("instructor", "solution")
UNRELATED_WORDS = (
    "resolution",
    "instruction",
    "instructions",
    "constructor",
    "evolution",
    "dilution",
    "pollution",
)
FREE_TEXT_KEY = re.compile(
    r"title|alt|cap|label|name|link|href|src|background|style|data-id|aka|(when|unless)-"
)
HIDDEN_SLIDE = re.compile(r"\{[^{}]*visibility\s*=\s*\W?hidden", re.IGNORECASE)
HIDDEN_IN_TITLE = re.compile(r"\{[^{}]*(?<![.-])\bhid(e|den)\b[^{}]*\}", re.IGNORECASE)
MARKUP = re.compile(
    rf"""::+[ \t]*(?P<fence>{ATTRIBUTES_PATTERN}|\{{.*|\S+) | (?:[\])\0]|^\s*)(?P<braces>{ATTRIBUTES_PATTERN})
       | <\w+(?P<tag>\s[^<>]*\b(?:class|id)\s*=[^<>]*)>""",
    re.VERBOSE | re.MULTILINE,
)
HIDING_LINE = re.compile(r"^\s*(?:#\s?\|\s*(?:include|output):\s*false|<!--|#+ .*visibility=)", re.IGNORECASE)
DIV_OPENING = re.compile(r"\s*:{3,}\s*(\S.*)")
MARKDOWN_LANGUAGE = re.compile(r"\b(markdown|md|qmd|quarto|default)\b")


def check_div(attributes: str, location: str) -> None:
    parsed = parse_attributes(attributes)
    if not (set(parsed.classes) & set(PRIVATE_CLASSES) or parsed.identifier.startswith("sol-")):
        is_numbered = NUMBERED_LABEL.match(parsed.identifier)  # for example, #fig-solution-path
        _reject_if_private(
            _resembles_private_class(parsed, "" if is_numbered else parsed.identifier), location
        )
    check_conditions(parsed, location)


def find_misnamed_notes(document: Document) -> list[Diagnostic]:
    """Find likely misspellings of `notes`. These only warn, since a style sheet may define a `note` class."""
    return [
        Diagnostic(
            SourceLocation(div.location),
            f"`::: {classes[0]}` is on the slide. For narration, write `::: notes`",
        )
        for div in walk_blocks(document.blocks)
        if isinstance(div, Div)
        for classes in [parse_attributes(div.attributes).classes]
        if len(classes) == 1
        and classes != ("notes",)
        and (is_similar(classes[0], 0.8, "notes") or "speaker" in classes[0])
    ]


def check_attributes(attributes: str, location: str) -> None:
    """Check the attributes of a heading, a span or an image, none of which can be private."""
    parsed = parse_attributes(attributes)
    _reject_if_private(_resembles_private_class(parsed) or parsed.identifier.startswith("sol-"), location)
    check_conditions(parsed, location)


def check_prose(text: str, location: str) -> None:
    """Check prose from which the parser has removed every block that it recognizes."""
    if not re.search(r"::|\{|<\w", text):
        return
    masked = mask_code_and_math(text)
    if match := HIDDEN_SLIDE.search(masked):
        _reject_hidden_slide(offset_location(location, text.count("\n", 0, match.start())))
    for match in MARKUP.finditer(masked):
        line = offset_location(location, text.count("\n", 0, match.start()))
        if match["braces"]:
            check_attributes(match["braces"], line)
            continue
        parsed = parse_attributes(match["fence"] or "{" + match["tag"] + "}")
        has_hiding_markup = set(parsed.classes) & {*CONDITIONAL_CLASSES, "claims"} or (
            match["fence"] and may_hide(parsed)
        )
        _reject_if_private(
            bool(has_hiding_markup) or _resembles_private_class(parsed, parsed.identifier), line
        )


def check_titles(options: dict[str, Any], location: str) -> None:
    """Check the Markdown in a document's front matter or in a cell's options."""

    def check_text(text: str) -> str:
        check_prose(text, location)
        return text

    for name, value in options.items():
        if is_caption_option(name) or name in ("title", "subtitle", "abstract", "description", "footer"):
            map_strings(value, check_text)


def check_title(title: str, location: str) -> None:
    """Check a heading's text, without the attributes that Pandoc would parse."""
    if HIDDEN_IN_TITLE.search(mask_code_and_math(title)):
        _reject_hidden_slide(location)


def check_html(html: str, location: str) -> None:
    for tag in re.finditer(r"<\w[^<>]*>", html):
        check_prose(tag[0], offset_location(location, html.count("\n", 0, tag.start())))


def check_generated_markdown(markdown: str, location: str) -> None:
    try:
        check_prose(markdown, location)
    except CourseError:
        raise CourseError(
            f"{location}: this cell writes a private or hidden block, which would be published. "
            "Put the cell inside such a block instead."
        ) from None


def check_listing(fence: str, language: str, body: list[str], location: str) -> None:
    """Reject an unclosed listing, which would extend to the end of the next and show everything between."""
    if not any(":::" in line or fence in line for line in body):
        return
    is_unclosed = any(re.match(rf"\s*{fence}\s*[^\s`~]", line) for line in body)
    if not is_unclosed and (MARKDOWN_LANGUAGE.search(language) or len(fence) > 3):
        return  # it is an example of Quarto's syntax
    for line_offset, line in enumerate(body, 1):
        parsed = parse_attributes(div[1] if (div := DIV_OPENING.match(line)) else "")
        has_hiding_markup = set(parsed.classes) & {*CONDITIONAL_CLASSES, "claims"} or (
            is_unclosed and HIDING_LINE.match(line)
        )
        if has_hiding_markup or _resembles_private_class(parsed, parsed.identifier):
            raise CourseError(
                f"{location}: this code block is not closed before "
                f"{offset_location(location, line_offset)}, which it would "
                f"publish. End it with {fence}, or start it with ````markdown to show that line."
            )


def check_conditions(parsed: Attributes, location: str) -> None:
    """Reject a misspelt condition. Quarto would ignore it, and show the content."""
    is_conditional = bool(set(parsed.classes) & set(CONDITIONAL_CLASSES))
    misspellings = [
        name
        for name in (*parsed.classes, *parsed.bare_words)
        if (name in parsed.bare_words or name not in CONDITIONAL_CLASSES)
        and is_similar(name, 0.85, *CONDITIONAL_CLASSES, *CONDITIONS)
    ]
    misspellings += [
        key
        for key, _ in parsed.pairs
        if not (is_conditional and key in CONDITIONS) and is_similar(key, 0.8, *CONDITIONS, "profile")
    ]
    if misspellings:
        raise CourseError(
            f"{location}: Quarto ignores '{misspellings[0]}', so this would be published. "
            'Write it as in {.content-visible when-profile="teacher"} or {.content-hidden}.'
        )


@cache
def _resembles_private_class(parsed: Attributes, identifier: str = "") -> bool:
    names = [identifier, *parsed.classes, *parsed.bare_words]
    names += [token for pair in parsed.pairs if not FREE_TEXT_KEY.search(pair[0]) for token in pair]
    words = [word for word in re.findall(r"[a-z]+", " ".join(names).lower()) if word not in UNRELATED_WORDS]
    return identifier.lower().startswith("sol-") or any(
        name in word or is_similar(word, 0.85, name) for word in words for name in PRIVATE_CLASSES
    )


@cache
def is_similar(word: str, cutoff: float, *names: str) -> bool:
    return bool(get_close_matches(word.lower(), names, cutoff=cutoff))


def _reject_hidden_slide(location: str) -> None:
    raise CourseError(
        f"{location}: this would be published. "
        'A hidden slide starts with a line like ## Title {visibility="hidden"}'
    )


def _reject_if_private(is_meant_private: bool, location: str) -> None:
    if is_meant_private:
        raise CourseError(
            f"{location}: this would be published. Only what stands between a line `::: instructor` "
            "(or `::: solution`, or `::: content-hidden`) and a line `:::` is kept private."
        )
