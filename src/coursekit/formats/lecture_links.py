"""Resolve `{{< lecture NAME >}}` to a link that shows the lecture's current number."""

import re
from dataclasses import replace
from pathlib import Path

from coursekit.config.output_formats import PAGE
from coursekit.config.project import Course
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.parsing.blocks import Document, offset_location, transform_text
from coursekit.parsing.inline_syntax import substitute_in_prose
from coursekit.quarto.markdown import escape_markdown

SHORTCODE = re.compile(r"""(?<!\{)\{\{<\s*([Ll]ecture)\s+["']?(.+?)["']?\s*>\}\}""")
NUMBERED_STEM = re.compile(r"(\d*)[-_ ]*(.*)")


def resolve_lecture_links(
    document: Document, course: Course, published: list[str]
) -> tuple[Document, list[Diagnostic]]:
    """Return the resolved document, and a warning for each shortcode that names no lecture.

    A lecture that is not in `published` keeps its number and gets no link.
    """
    decks = {name.lower(): deck for deck in course.decks for name in (_split_stem(deck)[1], deck.stem)}
    prefix = "" if document.path in course.decks else f"/{PAGE.directory}/"
    warnings: list[Diagnostic] = []

    def resolve_text(text: str, location: str) -> str:
        def resolve_shortcode(match: re.Match[str]) -> str:
            noun, name = match.groups()
            if (deck := decks.get(name.lower())) is None:
                line = SourceLocation(offset_location(location, text.count("\n", 0, match.start())))
                warnings.append(Diagnostic(line, f"broken reference: there is no lecture named {name}"))
                fallback = "Another lecture" if noun == "Lecture" else "another lecture"
                return escape_markdown(course.settings.translate(fallback))
            number, topic = _split_stem(deck)
            label = escape_markdown(f"{course.settings.translate(noun)} {int(number) if number else topic}")
            return f"[{label}](<{prefix}{deck.stem}.html>)" if deck.stem in published else label

        return substitute_in_prose(SHORTCODE, resolve_shortcode, text)

    return replace(document, blocks=transform_text(document.blocks, resolve_text)), warnings


def _split_stem(deck: Path) -> tuple[str, str]:
    number, topic = NUMBERED_STEM.findall(deck.stem)[0]
    return number, topic
