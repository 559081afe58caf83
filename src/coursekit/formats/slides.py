"""Build the deck: a title slide, then the author's slides without their exercises."""

import html
from dataclasses import replace

from coursekit.config.output_formats import SLIDES
from coursekit.formats.in_class import project_self_checks
from coursekit.formats.lecture import Lecture
from coursekit.formats.speaker_view import build_slide_body
from coursekit.parsing.blocks import Block, Div, Document, Heading, Text
from coursekit.quarto.markdown import escape_markdown
from coursekit.quarto.metadata import find_format

COVER_PATH = "_covers/cover.svg"  # relative to the deck


def build_slides(lecture: Lecture) -> Document:
    preamble, *slides = (project_self_checks(slide, lecture.settings) for slide in lecture.slides)
    blocks = _build_title_slide(lecture) + build_slide_body(preamble)
    for slide in slides:
        blocks += [slide.heading, *build_slide_body(slide)] if slide.heading else []
    footer = f"[{escape_markdown(lecture.settings.title)}](../index.html) · {lecture.label}"
    front_matter = lecture.get_shared_front_matter() | {
        "title": lecture.title,
        "search": False,  # the reading page has the same text
    }
    if lecture.document.get_slide_option("footer") is None:
        front_matter["footer"] = footer
    if (menu := lecture.document.get_slide_option("menu")) is not False:
        # The slide menu is projected, and by default labels an untitled slide with its text, cues included.
        menu_options = (menu if isinstance(menu, dict) else {}) | {"useTextContentForMissingTitles": False}
        name, options = find_format(front_matter, SLIDES.name)
        front_matter["format"] = {name: options | {"menu": menu_options}}
    return replace(lecture.document, front_matter=front_matter, blocks=blocks)


def _build_title_slide(lecture: Lecture) -> list[Block]:
    return [
        Heading(1, lecture.title, f"{{#cover .cover .unnumbered{_format_title_attributes(lecture)}}}"),
        Div("eyebrow", [Text(f"{escape_markdown(lecture.settings.title)} · {lecture.label}")]),
        Div("tagline", [Text(lecture.subtitle)]),
        Div("course-details", [Text(line) for line in lecture.format_details()]),
        Div("forms", [Text(" ".join(lecture.format_links("../", exclude=SLIDES)))]),
        Div('{.cover-figure aria-hidden="true"}', [Text(f"![]({COVER_PATH})")] if lecture.cover else []),
    ]


def _format_title_attributes(lecture: Lecture) -> str:
    attributes = lecture.document.get_slide_option("title-slide-attributes")
    pairs = attributes.items() if isinstance(attributes, dict) else ()
    return "".join(f' {name}="{html.escape(str(value))}"' for name, value in pairs)
