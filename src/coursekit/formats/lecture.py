"""An executed document as one audience sees it, with the content that all its formats share."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from coursekit.config.output_formats import OUTPUT_FORMATS, PAGE, SLIDES, OutputFormat
from coursekit.config.quarto_yaml import Metadata, ensure_list
from coursekit.config.settings import Settings
from coursekit.formats.anchors import add_anchors, get_anchor
from coursekit.live.cells import add_edit_buttons, attach_setup
from coursekit.parsing.blocks import (
    Block,
    Div,
    Document,
    Heading,
    Text,
    find_cells,
    find_divs,
    transform_blocks,
)
from coursekit.parsing.conditions import filter_for_format
from coursekit.quarto.markdown import DOWNLOAD_QUERY, escape_markdown
from coursekit.quarto.metadata import DYNAMIC_DATES, get_title
from coursekit.questions.variants import Variant

# Quarto cannot resolve such a link, because a staged project does not contain the other sources.
SOURCE_LINK = re.compile(r"(\]\(<?[^:)]*)\.qmd(?=[#>)])")


class CoverFigure(NamedTuple):
    svg: str
    alt_text: str


@dataclass
class Slide:
    heading: Heading | None  # None for the content before the first heading
    blocks: list[Block]

    @property
    def anchor(self) -> str:
        """The id of the slide in the deck, and of its passage on the reading page."""
        return get_anchor(self.heading) if self.heading else ""


@dataclass
class Lecture:
    """A deck, or any other page of the site."""

    document: Document
    settings: Settings
    answer_key: str
    editable_indices: frozenset[int] = frozenset()  # of the cells that the browser can run
    variants: list[Variant] = field(default_factory=list)  # of an assignment or a bank file
    practice: list[Block] = field(default_factory=list)  # a deck's practice questions, laid out

    @property
    def name(self) -> str:
        return self.document.path.stem

    @property
    def title(self) -> str:
        return get_title(self.document)

    @property
    def subtitle(self) -> str:
        return str(self.document.front_matter.get("subtitle") or "")

    @property
    def label(self) -> str:
        """The Markdown for "Lecture 3", translated."""
        number, noun = re.match(r"\d+", self.name), escape_markdown(self.settings.translate("Lecture"))
        return f"{noun} {int(number[0])}" if number else noun

    @cached_property
    def blocks(self) -> list[Block]:
        """The document's blocks, with the setup code that live cells need."""
        return attach_setup(self.document.blocks, self.answer_key)

    @cached_property
    def anchored_blocks(self) -> list[Block]:
        return add_anchors(self.blocks, self.document.slide_level)

    @cached_property
    def slides(self) -> list[Slide]:
        return self.split_into_slides(filter_for_format(self.anchored_blocks, SLIDES.name))

    @cached_property
    def objectives(self) -> list[Block]:
        divs = find_divs(filter_for_format(self.document.blocks, PAGE.name), "objectives")
        return divs[0].children if divs else []

    @cached_property
    def cover(self) -> CoverFigure | None:
        """The figure marked `cover: true`, or else the first figure."""
        cells = find_cells(filter_for_format(self.document.blocks, PAGE.name))
        for cell in sorted(cells, key=lambda cell: not cell.options.get("cover")):
            for output in cell.outputs:
                if svg := output.get("data", {}).get("image/svg+xml"):
                    return CoverFigure(svg, str(cell.options.get("fig-alt", "")))
        return None

    def with_edit_buttons(self) -> Lecture:
        return replace(self, document=add_edit_buttons(self.document, self.editable_indices))

    def split_into_slides(self, blocks: list[Block]) -> list[Slide]:
        slides = [Slide(None, [])]
        for block in blocks:
            if isinstance(block, Heading) and block.level <= self.document.slide_level:
                slides.append(Slide(block, []))
            else:
                slides[-1].blocks.append(block)
        return slides

    def format_byline(self, *, reproducible: bool = False) -> list[str]:
        """Return the authors, institute and date. With `reproducible`, omit a date such as `today`."""
        metadata = self.document.metadata
        authors = metadata.get("author") or metadata.get("authors")
        affiliations = [
            author.get("affiliations") or author.get("affiliation")
            for author in ensure_list(authors)
            if isinstance(author, dict)
        ]
        names = _format_names(authors) or escape_markdown(self.settings.instructor)
        institute = _format_names(metadata.get("institute") or affiliations)
        institute = institute or escape_markdown(self.settings.institution)
        has_date = metadata.get("date") and not (reproducible and metadata["date"] in DYNAMIC_DATES)
        return [item for item in (names, institute, "{{< meta date >}}" if has_date else "") if item]

    def format_details(self) -> list[str]:
        """Return the lines under the title: the byline and the site's URL."""
        return [line for line in (" · ".join(self.format_byline()), _format_site_link(self.settings)) if line]

    def format_links(self, site_root: str, *, exclude: OutputFormat | None = None) -> list[str]:
        """Return a Markdown link to each of the lecture's formats. `site_root` is the path to the site."""
        return [
            create_format_link(self.settings, output_format, site_root + output_format.get_path(name))
            for name in [quote(self.name)]
            for output_format in OUTPUT_FORMATS
            if output_format != exclude
        ]

    def get_shared_front_matter(self) -> Metadata:
        """Return the front matter without its titles.

        A date such as `today` is resolved here, so that a target's cache key changes with it.
        """
        front_matter = {
            name: value
            for name, value in self.document.front_matter.items()
            if name not in ("title", "subtitle")
        }
        if (keyword := self.document.metadata.get("date")) == "last-modified":
            front_matter["date"] = str(date.fromtimestamp(self.document.path.stat().st_mtime))
        elif keyword in DYNAMIC_DATES:
            front_matter["date"] = str(date.today())
        return front_matter


def create_format_link(settings: Settings, output_format: OutputFormat, url: str) -> str:
    """Return a Markdown link to `url`, labelled with the translated name of `output_format`."""
    query = DOWNLOAD_QUERY if output_format.is_download else ""
    return f"[{escape_markdown(settings.translate(output_format.label))}]({url}{query})"


def resolve_site_content(document: Document, settings: Settings) -> Document:
    """Point links to `.qmd` files at their pages, and fill in `course-details` blocks."""

    def resolve_block(block: Block) -> list[Block]:
        if isinstance(block, Text) and not block.verbatim:
            return [replace(block, text=SOURCE_LINK.sub(r"\1.html", block.text))]
        if isinstance(block, Div) and block.has_class("course-details"):
            return [replace(block, children=[Text(line) for line in _format_course_details(settings)])]
        return [block]

    return replace(document, blocks=transform_blocks(document.blocks, resolve_block))


def _format_course_details(settings: Settings) -> list[str]:
    byline = " · ".join(escape_markdown(name) for name in (settings.instructor, settings.institution) if name)
    return [line for line in (byline, _format_site_link(settings)) if line]


def _format_site_link(settings: Settings) -> str:
    label = escape_markdown(settings.address.partition("//")[2].rstrip("/"))
    return settings.address and f"[{label}]({settings.address})"


def _format_names(value: object) -> str:
    """Join authors or institutes given in any of the structures that Quarto accepts."""
    if isinstance(value, list):
        return ", ".join(dict.fromkeys(filter(None, map(_format_names, value))))
    if isinstance(value, dict):
        components = [value[key] for key in ("name", "literal", "given", "family") if key in value]
        return " ".join(map(_format_names, components))
    return " ".join(str(value or "").split())
