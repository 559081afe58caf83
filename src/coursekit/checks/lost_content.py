"""Find text that is in the source or in one format of a lecture, but missing from another format."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup
from bs4.element import NavigableString
from pypdf import PdfReader

from coursekit.checks.rules import quote_excerpt
from coursekit.config.output_formats import HANDOUT, NOTEBOOK, PAGE, SLIDES
from coursekit.config.project import Course
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.formats.anchors import add_anchors, get_anchor
from coursekit.parsing.blocks import Heading, Text, offset_location, walk_blocks
from coursekit.parsing.loader import load_document
from coursekit.visibility.audience import filter_for_audience

# Maths and figures have their own checks, and Quarto generates the rest.
NON_PROSE_SELECTOR = (
    "script, style, svg, nav, button, video, audio, iframe, .math, .mermaid, .hidden, .visually-hidden, "
    ".screen-reader-only, .code-annotation-anchor, .quarto-appendix-heading, .footnotes h2,"
    ".quarto-title-meta, .quarto-categories, .block-title, .keywords,"
    "[style*='display:none'], [style*='display: none']"
)
SLIDE_ONLY_SELECTOR = (
    "#cover > :not(.notes), #TOC, .slide-only, .footer, .callout-title, .quarto-xref, .header-section-number"
)
MISSING_GLYPH = "\0"  # how pypdf extracts a character that no font has
MIN_RUN_LENGTH, AFFIX_LENGTH = 4, 20  # in letters and digits
CODE_OR_MATH = re.compile(
    r"""(`+).+?\1 | \\[^A-Za-z] | \$\$.+?\$\$ | \$[^\s$](?:[^$]*[^\s$])?\$
      | \\begin\{(\w*(?:align|equation|math|gather|multline|array|cases|matrix)\w*\*?)\}.*?\\end\{\2\}
      | \\(?:(?:re)?newcommand|DeclareMathOperator|def)\b.*?\}\ *$  # a macro definition""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


def find_dropped_tex(course: Course, path: Path) -> Iterator[Diagnostic]:
    """Report TeX commands outside maths in the source. Pandoc drops them, so no browser check can."""
    document = filter_for_audience(course, load_document(course, path), instructor=True)
    for block in walk_blocks(document.blocks):
        if isinstance(block, Heading) or (isinstance(block, Text) and not block.verbatim):
            prose = CODE_OR_MATH.sub(lambda match: "\n" * match[0].count("\n"), block.text)
            for line_offset, line in enumerate(prose.split("\n")):
                for command in dict.fromkeys(re.findall(r"\\(?!end\b)[A-Za-z]+", line)):
                    message = f"raw TeX: {command} is outside $…$, and will not be shown"
                    yield Diagnostic(SourceLocation(offset_location(block.location, line_offset)), message)


def find_lost_content(course: Course, path: Path, site: Path) -> Iterator[Diagnostic]:
    is_deck = path in course.decks
    pdf = site / (
        HANDOUT.get_path(path.stem) if is_deck else course.get_relative_path(path.with_suffix(".pdf"))
    )
    pdf_pages = [pdf_page.extract_text() for pdf_page in PdfReader(pdf).pages] if pdf.exists() else []
    for message in [
        *_find_missing_glyphs(pdf_pages),
        *(_find_lost_text(course, path, site, pdf_pages) if is_deck else []),
    ]:
        yield Diagnostic(SourceLocation(course.get_relative_path(path)), message)


def _find_missing_glyphs(pdf_pages: list[str]) -> Iterator[str]:
    for number, pdf_page in enumerate(pdf_pages, 1):
        for context in re.findall(rf".{{0,30}}{MISSING_GLYPH}.{{0,20}}", pdf_page):
            yield (
                f"lost: page {number} of the PDF has a box for a character, in "
                f"{quote_excerpt(context.replace(MISSING_GLYPH, '□'), 60)}. No font here has it: use another"
            )


def _find_lost_text(course: Course, deck: Path, site: Path, pdf_pages: list[str]) -> Iterator[str]:
    slides, page, notebook = (site / output.get_path(deck.stem) for output in (SLIDES, PAGE, NOTEBOOK))
    if not page.exists():
        return  # the build has reported the error
    not_for_pdf, not_for_notebook = ".in-forms:not(.typst)", ".in-forms:not(.ipynb), .cell"
    comparisons = [
        (
            "reading page",
            _extract_text_runs(
                slides, ".slides", SLIDE_ONLY_SELECTOR, _find_conditional_slides(course, deck)
            ),
            "".join(_extract_text_runs(page, "main", ".math", set())),
        )
    ]
    if pdf_pages:
        comparisons.append(("PDF", _extract_text_runs(page, "main", not_for_pdf, set()), "".join(pdf_pages)))
    if notebook.exists():
        notebook_text = "".join(
            line for cell in json.loads(notebook.read_bytes())["cells"] for line in cell["source"]
        )
        comparisons.append(
            (
                "notebook",
                _extract_text_runs(page, "main", not_for_notebook, set()),
                html.unescape(notebook_text),
            )
        )
    for format_name, runs, text in comparisons:
        letters = _normalize_text(text)
        if lost := [run for run in dict.fromkeys(runs) if _is_lost(_normalize_text(run), letters)]:
            more = f" and {len(lost) - 3} more" * (len(lost) > 3)
            excerpts = ", ".join(map(quote_excerpt, lost[:3]))
            yield f"lost: the {format_name} lacks {excerpts}{more}. Write it as plain Markdown"


def _extract_text_runs(
    page: Path, root_selector: str, excluded_selector: str, excluded_ids: set[str]
) -> list[str]:
    """Return each run of text that has no markup inside it."""
    body = BeautifulSoup(page.read_bytes(), "html.parser").select_one(root_selector)
    assert body
    for element in [
        *body.select(f"{NON_PROSE_SELECTOR}, {excluded_selector}"),
        *body.find_all(id=list(excluded_ids)),
    ]:
        element.extract()
    return [str(text) for text in body.descendants if type(text) is NavigableString]


def _find_conditional_slides(course: Course, deck: Path) -> set[str]:
    """Return the ids of slides with conditional content, which differ between formats by design."""
    slide_ids, slide = set(), "cover"
    for block in add_anchors(filter_for_audience(course, load_document(course, deck)).blocks):
        if isinstance(block, Heading) and block.level <= 2:
            slide = get_anchor(block)
        descendants = list(walk_blocks([block]))
        markup = (
            child.text if isinstance(child, Text) else getattr(child, "attributes", "")
            for child in descendants
        )
        if any(re.search(r"content-(visible|hidden)", text) for text in markup):
            slide_ids |= {slide, *(get_anchor(child) for child in descendants if isinstance(child, Heading))}
    return slide_ids - {""}


def _normalize_text(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text)).lower()


def _is_lost(run: str, letters: str) -> bool:
    """Match either end of `run`, because a page footer may interrupt it."""
    return (
        len(run) >= MIN_RUN_LENGTH
        and run[:AFFIX_LENGTH] not in letters
        and run[-AFFIX_LENGTH:] not in letters
    )
