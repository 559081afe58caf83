"""Assemble the document from which a reading page and its derived formats are rendered."""

import re
from dataclasses import replace
from urllib.parse import quote

from coursekit.config.output_formats import DERIVED_FORMATS, NOTEBOOK, PAGE, SLIDES, OutputFormat
from coursekit.formats.lecture import Lecture, create_format_link
from coursekit.formats.narrative import convert_to_passages, flatten_layout
from coursekit.formats.notebook import create_install_cell, insert_answer_key
from coursekit.formats.practice import move_practice_to_end, number_questions
from coursekit.formats.question_layout import build_assignment_details
from coursekit.formats.reading_document import ReadingDocument, create_reading_document, restrict_to_format
from coursekit.parsing.blocks import Block, Cell, Div, Document, Text, find_divs, transform_blocks
from coursekit.quarto.markdown import escape_markdown
from coursekit.quarto.metadata import find_format, get_format_options, get_title, select_page_options

STATIC_DEMO_NOTICE = "This is a still picture. To move it, open this lecture's slides or reading page."


def build_chapter(
    lecture: Lecture, previous_deck: Document | None, next_deck: Document | None, wheel_filename: str
) -> ReadingDocument:
    """Convert a deck to a chapter, which has every derived format."""
    settings = lecture.settings
    navigation_links = [
        f"[{escape_markdown(settings.translate(direction))}: {get_title(deck)}]"
        f"(<{deck.path.stem}.html>){{.{direction.lower()}}}"
        for direction, deck in (("Previous", previous_deck), ("Next", next_deck))
        if deck
    ]

    def adapt_block(block: Block) -> list[Block]:
        if isinstance(block, Text) and not block.verbatim:
            deck_link = f"](../{SLIDES.get_path(quote(lecture.name))}#/"
            return [replace(block, text=re.sub(r"\]\(#/?", deck_link, block.text))]
        if isinstance(block, Cell) and "demo" in block.options:
            notice = Text(f"*{escape_markdown(settings.translate(STATIC_DEMO_NOTICE))}*")
            return [block, Div(f'{{.content-hidden when-format="{PAGE.name}"}}', [notice])]
        return [block]

    eyebrow = f"{escape_markdown(settings.title)} · {lecture.label}"
    body = move_practice_to_end(convert_to_passages(lecture, lecture.anchored_blocks), settings)
    blocks = [
        restrict_to_format(
            PAGE,
            Div("course-details", [Text(line) for line in lecture.format_details()]),
            Div("forms", [Text(" ".join(lecture.format_links("../", exclude=PAGE)))]),
        ),
        *(_build_header(lecture, output_format, eyebrow) for output_format in DERIVED_FORMATS),
        create_install_cell(settings.address, wheel_filename),
        *insert_answer_key(transform_blocks(body, adapt_block), lecture.answer_key),
        *lecture.practice,
        restrict_to_format(PAGE, Div("neighbours", [Text(" ".join(navigation_links))])),
    ]
    deck_options = lecture.get_shared_front_matter()
    front_matter = select_page_options(deck_options) | {
        "title": lecture.title,
        "subtitle": lecture.subtitle,
        "eyebrow": eyebrow,
        "format": {PAGE.name: {"toc": True, "toc-depth": 2}},
    }
    path = lecture.document.path.parent.with_name(PAGE.directory) / f"{lecture.name}.qmd"
    formats = {derived: find_format(deck_options, derived.name)[1] for derived in DERIVED_FORMATS}
    return create_reading_document(Document(path, front_matter, blocks), formats)


def build_page(page: Lecture, wheel_filename: str) -> ReadingDocument:
    """Convert a page that is not a deck.

    It has the derived formats that its `format` lists, and a notebook if it is a lab or has exercises.
    """
    document, settings = page.document, page.settings
    front_matter, declared = dict(document.front_matter), get_format_options(document.front_matter)
    formats = {
        derived: declared.pop(derived.page_format)
        for derived in DERIVED_FORMATS
        if derived.page_format in declared
    }
    if formats:
        front_matter["format"] = {PAGE.name: {}} | declared

    def flatten_exercise(block: Block) -> list[Block]:
        return flatten_layout([block]) if isinstance(block, Div) and block.has_class("exercise") else [block]

    def link_to(output_format: OutputFormat) -> Div:
        url = quote(page.name) + output_format.suffix
        return Div("forms", [Text(create_format_link(settings, output_format, url))])

    blocks = transform_blocks(page.blocks, flatten_exercise)
    if page.variants:
        details = build_assignment_details(document, settings, page.variants[0].questions)
        blocks = [details, *number_questions(blocks, settings)]
    else:
        blocks = move_practice_to_end(blocks, settings)
    if page.variants or find_divs(blocks, "exercise"):
        formats[NOTEBOOK] = {}
        blocks = [
            restrict_to_format(PAGE, link_to(NOTEBOOK)),
            restrict_to_format(NOTEBOOK, link_to(PAGE)),
            create_install_cell(settings.address, wheel_filename),
            *insert_answer_key(blocks, page.answer_key),
        ]
    return create_reading_document(replace(document, front_matter=front_matter, blocks=blocks), formats)


def _build_header(lecture: Lecture, output_format: OutputFormat, eyebrow: str) -> Div:
    """Return the byline and links that open a derived format."""
    links = " · ".join(lecture.format_links("../", exclude=output_format))
    if output_format.is_printed:
        line = " · ".join([*lecture.format_byline(), links])
        return restrict_to_format(output_format, Div("forms", [Text(line)]))
    byline = " · ".join([eyebrow, *lecture.format_byline(reproducible=True)])
    return restrict_to_format(output_format, Text(byline), Text(links))
