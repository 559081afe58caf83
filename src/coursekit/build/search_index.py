"""Write `search.json`: one entry for each passage and each defined term. The browser ranks them."""

import html
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NotRequired, TypedDict
from urllib.parse import unquote

from coursekit.build.manifest import Manifest
from coursekit.build.passages import split_into_passages
from coursekit.filesystem import compute_hash, write_atomic
from coursekit.formats.glossary import find_sentence


class SearchEntry(TypedDict):
    href: str
    title: str  # of the page
    section: str  # the passage's title, or the term
    text: str  # HTML-escaped, as in Quarto's own index
    synonyms: NotRequired[list[str]]  # present only in the entry for a term's definition


def index_pages(site: Path) -> None:
    """Replace Quarto's index, which has only entire sections, for the pages that it has indexed."""
    index_path = site / "search.json"
    if not index_path.exists():
        return
    page_urls = dict.fromkeys(map(_get_page_url, json.loads(index_path.read_bytes())))
    entries = [
        entry
        for page_url in page_urls
        if (path := site / unquote(page_url)).is_file()
        for entry in _build_entries(page_url, path.read_text("utf-8"))
    ]
    write_atomic(index_path, json.dumps(entries))


def merge_indexes(indexes: list[Path], site: Path, retained: Manifest, cache: Path) -> Path:
    """Merge `indexes` with the entries that the site's index has for the `retained` targets."""
    entries = [entry for index_path in indexes for entry in json.loads(index_path.read_bytes())]
    if retained and (site / "search.json").exists():
        retained_files = {name for names in retained.values() for name in names}
        entries += [
            entry
            for entry in json.loads((site / "search.json").read_bytes())
            if unquote(_get_page_url(entry)) in retained_files
        ]
    text = json.dumps(sorted(entries, key=_get_page_url))
    path = cache / "search" / f"{compute_hash(str(site))}.json"
    if not path.exists() or path.read_text() != text:
        write_atomic(path, text)
    return path


def _get_page_url(entry: SearchEntry) -> str:
    return entry["href"].partition("#")[0]


def _build_entries(page_url: str, page_html: str) -> Iterator[SearchEntry]:
    passages = split_into_passages(page_html)

    def build_entry(anchor: str, section: str, text: str) -> SearchEntry:
        return {
            # Quarto would list an entry with no anchor above any better match.
            "href": f"{page_url}#{anchor or 'top'}",
            "title": _collapse_whitespace(passages[0].title),
            "section": _collapse_whitespace(section),
            "text": html.escape(_collapse_whitespace(text), quote=False),
        }

    for passage in passages:
        section = passage.title.strip().removesuffix(".") if passage.anchor else ""
        yield build_entry(passage.anchor, section, passage.text)
        for term in passage.terms:
            entry = build_entry(
                term.anchor, term.name, passage.text[find_sentence(passage.text, term.offset)]
            )
            entry["synonyms"] = term.synonyms
            yield entry


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())
