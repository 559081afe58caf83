"""Fill a page's `::: lectures` and `::: glossary` blocks from the lectures."""

import html
import re
from dataclasses import replace
from datetime import date

from coursekit.config.output_formats import PAGE
from coursekit.config.settings import Settings
from coursekit.formats.dates import format_long_date
from coursekit.formats.glossary import build_glossary
from coursekit.formats.lecture import Lecture
from coursekit.formats.question_layout import format_due_date
from coursekit.parsing.blocks import Block, Div, Document, Heading, Text, transform_blocks
from coursekit.quarto.markdown import escape_markdown
from coursekit.quarto.metadata import DYNAMIC_DATES, get_title
from coursekit.questions.assignment import AssignmentType, get_assignment_type


def expand_site_page(
    document: Document, settings: Settings, lectures: list[Lecture], assignments: list[Document]
) -> Document:
    """Fill the generated blocks of `document`, and give it the course's title if it has none."""

    def fill_block(block: Block) -> list[Block]:
        if isinstance(block, Div) and block.has_class("lectures"):
            return [
                replace(block, children=_build_cards(lectures)),
                *_list_assignments(assignments, settings),
            ]
        if isinstance(block, Div) and block.has_class("glossary"):
            return [replace(block, children=build_glossary(lectures))]
        return [block]

    front_matter = {"title": escape_markdown(settings.title)} | document.front_matter
    return replace(document, front_matter=front_matter, blocks=transform_blocks(document.blocks, fill_block))


def get_cover_files(lectures: list[Lecture]) -> dict[str, str]:
    """Return the figures of the lectures' cards as staged files."""
    return {
        f"_covers/{index}.svg": lecture.cover.svg for index, lecture in enumerate(lectures) if lecture.cover
    }


def _build_cards(lectures: list[Lecture]) -> list[Block]:
    """Return a card for each lecture, with a label wherever the front matter's `part` changes."""
    blocks: list[Block] = []
    current_part = None
    for index, lecture in enumerate(lectures):
        if (part := lecture.document.front_matter.get("part")) and part != current_part:
            blocks.append(Div("part", [Text(str(part))]))
            current_part = part
        blocks.append(_build_card(lecture, index))
    return blocks


def _list_assignments(assignments: list[Document], settings: Settings) -> list[Block]:
    """Return links to the labs and homeworks, in order of due date. A preview's exams are not listed."""
    lines = [
        " · ".join(
            filter(
                None,
                [
                    f"- [{get_title(document)}](</assignments/{document.path.stem}.html>)",
                    format_due_date(document, settings),
                ],
            )
        )
        for document in sorted(assignments, key=lambda document: str(document.front_matter.get("due", "~")))
        if get_assignment_type(document) is not AssignmentType.EXAM
    ]
    heading = Heading(2, escape_markdown(settings.translate("Assignments")), "{#assignments}")
    return [heading, Text("\n".join(lines))] if lines else []


def _build_card(lecture: Lecture, index: int) -> Div:
    image = ""
    if lecture.cover:
        alt_text = html.escape(" ".join(lecture.cover.alt_text.split()))
        image = f'```{{=html}}\n<img src="/_covers/{index}.svg" alt="{alt_text}">\n```'
    description: list[Block] = [
        Div(
            "eyebrow", [Text(" · ".join(filter(None, [lecture.label, _format_deck_date(lecture.document)])))]
        ),
        Heading(2, f"[{lecture.title}](</{PAGE.get_path(lecture.name)}>)", f"{{#lecture-{index + 1}}}"),
        *lecture.objectives,
        Div("forms", [Text(" ".join(lecture.format_links("/")))]),
    ]
    return Div("lecture", [Div("cover-figure", [Text(image)]), Div("about", description)])


def _format_deck_date(deck: Document) -> str:
    value = str(deck.front_matter.get("date") or "")
    if not (iso_date := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)", value)):
        return "" if value in DYNAMIC_DATES else escape_markdown(value)
    return escape_markdown(format_long_date(str(date(*map(int, iso_date.groups()))), deck))
