"""Read a document's title and per-format options from Quarto metadata."""

import re

from coursekit.config.quarto_yaml import Metadata, ensure_list
from coursekit.parsing.blocks import Document
from coursekit.quarto.markdown import escape_markdown

DYNAMIC_DATES = ("today", "now", "last-modified")
# Options under a deck's format that concern its content rather than its slides.
CONTENT_OPTION = re.compile(
    r"bibliography|csl|nocite|crossref|lang|from|echo|warning|code-fold|.*cap-location"
)
SLIDES_ONLY_OPTION = re.compile(
    r"format|theme|toc.*|number-.*|fontsize|template.*|html-math-method|resources|(reference|citation)-location"
)


def get_title(document: Document) -> str:
    """Return the title as Markdown, falling back to the file's stem."""
    return str(document.front_matter.get("title") or escape_markdown(document.path.stem))


def get_format_options(metadata: Metadata) -> dict[str, Metadata]:
    """Map each format that `metadata` names to its options."""
    declared = metadata.get("format") or {}
    formats = declared if isinstance(declared, dict) else dict.fromkeys(ensure_list(declared))
    return {name: options if isinstance(options, dict) else {} for name, options in formats.items()}


def find_format(metadata: Metadata, base_format: str) -> tuple[str, Metadata]:
    """Return the name and options of `base_format`, or of an extension's variant such as `clean-revealjs`."""
    formats = get_format_options(metadata).items()
    return next(((name, options) for name, options in formats if base_format in name), (base_format, {}))


def select_page_options(deck_options: Metadata) -> Metadata:
    """Return those of `deck_options` that also apply to the deck's reading page."""
    general = {name: value for name, value in deck_options.items() if not SLIDES_ONLY_OPTION.fullmatch(name)}
    _, slide_options = find_format(deck_options, "revealjs")
    return general | {name: value for name, value in slide_options.items() if CONTENT_OPTION.fullmatch(name)}
