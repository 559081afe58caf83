"""Translate the author's Quarto options into those of a staged project."""

import copy
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from coursekit.config.project import Course
from coursekit.config.quarto_yaml import Metadata, read_metadata_file
from coursekit.parsing.blocks import Document
from coursekit.parsing.loader import is_declared_draft, load_document
from coursekit.quarto.markdown import escape_markdown
from coursekit.quarto.metadata import find_format, get_format_options, get_title, select_page_options
from coursekit.visibility.audience import filter_for_audience, filter_metadata

# All pages share one copy of the scripts and fonts. `course export` writes a self-contained file.
NO_EMBEDDING = {"embed-resources": False, "self-contained": False}
COMMON_FILTERS = [{"at": "pre-ast", "path": "_extensions/course/filters/tex.lua"}]
PAGE_FILTERS = [
    {"at": "pre-ast", "path": "_extensions/course/filters/passages.lua"},
    {"at": "post-finalize", "path": "_extensions/course/filters/forms.lua"},
]


def build_project_options(course: Course, input_names: list[str]) -> Metadata:
    """Return the `_quarto.yml` of a project that renders only `input_names`."""
    config = copy.deepcopy(course.quarto_config)
    config["execute"] = (config.get("execute") or {}) | {"enabled": False}
    if course.profiles:
        config["profile"] = {"default": course.profiles}
    config["project"] = {
        "type": "website",
        "render": input_names,
        "resources": config["project"].get("resources", []),
    }
    author_filters = [entry for entry in config.get("filters", []) if "placeholder.lua" not in str(entry)]
    deck_names = {course.get_relative_path(deck.with_suffix(".ipynb")) for deck in course.decks}
    has_pages = not set(input_names) <= deck_names
    config["filters"] = author_filters + COMMON_FILTERS + (PAGE_FILTERS if has_pages else [])
    config["website"] = _resolve_menu_links(course, config.get("website") or {})
    config["website"].pop("drafts", None)
    # Set on the navbar, because Quarto copies the website's title into <title> with its backslashes.
    config["website"].setdefault("navbar", {})["title"] = escape_markdown(course.settings.title)
    return config


def normalize_formats(course: Course, document: Document) -> Document:
    """Remove `output-file` and embedding from `document`, and every format but slides from a deck."""
    if document.path in course.decks:
        formats = dict([find_format(document.front_matter, "revealjs")])
    else:
        formats = get_format_options(document.front_matter) or {"html": {}}

    def remove_output_file(options: Metadata) -> Metadata:
        return {name: value for name, value in options.items() if name != "output-file"}

    formats = {name: remove_output_file(options) | NO_EMBEDDING for name, options in formats.items()}
    return replace(document, front_matter=remove_output_file(document.front_matter) | {"format": formats})


def build_directory_options(course: Course, source: Path, document: Document) -> Metadata:
    """Return the `_metadata.yml` beside `source`, restricted for a deck or chapter to its one format."""
    options = read_metadata_file(source.with_name("_metadata.yml"), course.root)
    options = filter_metadata(options, instructor=not document.get_slide_option("show-notes"))
    if source not in course.decks:
        return options
    (name,), formats = get_format_options(document.front_matter), get_format_options(options)
    if name == "html":
        return select_page_options(options)
    # Quarto does not apply options under `revealjs` to an extension's variant of that format.
    return options | {"format": {name: formats.get("revealjs", {}) | formats.get(name, {}) or "default"}}


def _resolve_menu_links(course: Course, menu: Any) -> Any:
    """Point links to `.qmd` files at their pages, and drop links to drafts.

    Quarto cannot resolve them, because a staged project does not contain the other sources.
    """
    if isinstance(menu, list):
        items = [{"href": item} if isinstance(item, str) and item.endswith(".qmd") else item for item in menu]
        return [resolved for item in items if (resolved := _resolve_menu_links(course, item)) is not None]
    if not isinstance(menu, dict):
        return menu
    item = {key: _resolve_menu_links(course, value) for key, value in menu.items()}
    link = re.fullmatch(r"/?(.*)\.qmd(#.*)?", str(item.get("href") or item.get("file")))
    if not link:
        return item
    source = course.root / f"{link[1]}.qmd"
    if source not in course.decks + course.pages:
        return item  # `check` reports it as a broken link
    if source in course.excluded_sources or is_declared_draft(course, source):
        return None
    item.pop("file", None)
    if not {"text", "icon"} & set(item):
        item["text"] = get_title(filter_for_audience(course, load_document(course, source)))
    return item | {"href": f"{link[1]}.html{link[2] or ''}"}
