"""Build the glossary: each `[term]{.term}` in the decks, with its definition, synonyms and a link."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from coursekit.formats.lecture import Lecture
from coursekit.parsing.attributes import ATTRIBUTES_PATTERN, parse_attributes
from coursekit.parsing.blocks import (
    Block,
    Div,
    Document,
    Heading,
    Text,
    remove_divs,
    transform_text,
    walk_blocks,
)
from coursekit.parsing.conditions import filter_for_format
from coursekit.parsing.inline_syntax import FOOTNOTE_REFERENCE, mask_code_and_math, substitute_in_prose
from coursekit.quarto.markdown import escape_markdown
from coursekit.visibility.macros import find_macro_blocks, prepend_macros

TERM = re.compile(rf"\[([^\[\]]+)\](?=\{{[^{{}}]*\.term[\s}}])({ATTRIBUTES_PATTERN})")
LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:<[^>]*>|(?:[^()]|\([^()]*\))*)\)")
NOTE_OR_CITATION = re.compile(
    rf"{FOOTNOTE_REFERENCE.pattern}|\^\[[^\[\]]*\]|\s*\[[^\[\]@]*(?<![\w\\])@[^\[\]]+\]"
)
REFERENCE = re.compile(r"(?<![\w\\])@\w(?:[\w:.-]*\w)?")  # which only its own lecture can resolve
ABBREVIATIONS = ("[A-Z]", r"e\.g", r"i\.e", "cf", "vs", "al", "Dr", "St", "Eq", "Fig", "Prof")
SENTENCE_END = re.compile(
    "".join(rf"(?<!\b{abbreviation})" for abbreviation in ABBREVIATIONS)
    + r"""(?:[.?!][)"”’*]*(?:\[\^[^\]]*\])?\s+(?![a-z])|[。？！])|\n\s*\n|(?:^|\n)\s*(?:[-*+]|\d+[.)]) """
)


@dataclass(frozen=True)
class Definition:
    term: str  # Markdown
    anchor: str
    sentence: str  # Markdown
    synonyms: list[str]  # plain text


def add_term_anchors(document: Document) -> Document:
    """Emphasise each term, and give it a unique identifier unless it has one."""
    anchors: set[str] = set()

    def add_anchor(term: re.Match[str]) -> str:
        anchor = "term-" + "-".join(re.findall(r"\w+", _get_sort_key(term[1])))
        anchor += "-again" * sum(other.startswith(anchor + "-again") or other == anchor for other in anchors)
        anchors.add(anchor)
        label = term[1] if term[1][0] in "*$_" else f"*{term[1]}*"
        if parse_attributes(term[2]).identifier:
            return f"[{label}]{term[2]}"
        return f"[{label}]{{#{anchor} {term[2][1:]}"

    return replace(
        document,
        blocks=transform_text(document.blocks, lambda text, _: substitute_in_prose(TERM, add_anchor, text)),
    )


def build_glossary(lectures: list[Lecture]) -> list[Block]:
    """Return a letter index and the sorted entries. If two lectures define a term, the first is used."""
    entries: dict[str, list[Block]] = {}
    for lecture in lectures:
        macros = find_macro_blocks(lecture.document.blocks)
        for definition in _find_definitions(lecture):
            entry = Text(_format_entry(definition, lecture))
            entries.setdefault(_get_sort_key(definition.term), prepend_macros(macros, entry))
    letter_links: list[str] = []
    blocks: list[Block] = []
    for initial, keys in groupby(sorted(entries), lambda key: key[:1]):
        letter = escape_markdown(initial.upper())
        anchor = initial if initial.isalpha() else f"symbol-{initial.encode().hex()}"
        letter_links.append(f"[{letter}](#{anchor})")
        blocks += [Heading(2, letter, f"{{#{anchor}}}"), *(block for key in keys for block in entries[key])]
    return [Div("{.letter-index}", [Text(" ".join(letter_links))]), *blocks] if blocks else []


def parse_synonyms(aka: str) -> list[str]:
    """Split the comma-separated value of a term's `aka` attribute."""
    return [synonym for item in aka.split(",") if (synonym := " ".join(item.split()))]


def find_sentence(text: str, position: int) -> slice:
    """Find the sentence at `position`. A full stop inside brackets, as in a citation, does not end one."""
    text = re.sub(r"\[[^\[\]^]*\]", lambda match: match[0].replace(".", ","), text)
    boundaries = [0, *(match.end() for match in SENTENCE_END.finditer(text)), len(text)]
    return slice(
        max(boundary for boundary in boundaries if boundary <= position),
        min(boundary for boundary in boundaries if boundary > position),
    )


def _find_definitions(lecture: Lecture) -> Iterator[Definition]:
    blocks = [
        block
        for slide in lecture.split_into_slides(filter_for_format(lecture.document.blocks, "html"))
        if not (slide.heading and "slide-only" in parse_attributes(slide.heading.attributes).classes)
        for block in slide.blocks
    ]
    for block in walk_blocks(remove_divs(blocks, "slide-only", "instructor")):
        if isinstance(block, Text) and not block.verbatim and ".term" in block.text:
            prose = mask_code_and_math(block.text)
            for term in TERM.finditer(block.text):
                attributes = parse_attributes(term[2])
                if prose[term.start()] == "[" and attributes.identifier:
                    yield Definition(
                        term[1].strip("*_"),
                        attributes.identifier,
                        _strip_references(block.text[find_sentence(prose, term.start())]),
                        parse_synonyms(",".join(attributes.values("aka"))),
                    )


def _format_entry(definition: Definition, lecture: Lecture) -> str:
    """Return the Markdown of one item of a definition list."""
    target = f"</lectures/{lecture.name}.html#{definition.anchor}>"
    entry = (
        f"[{_capitalize_term(definition.term)}]({target})\n\n"
        f":   {definition.sentence} [[{lecture.label}]({target})]{{.muted}}"
    )
    if synonyms := _select_distinct_synonyms(definition):
        text = f"{lecture.settings.translate('Synonyms and related terms')}: {', '.join(synonyms)}"
        entry += f"\n    [{escape_markdown(text)}]{{.synonyms}}"
    return entry


def _select_distinct_synonyms(definition: Definition) -> list[str]:
    """Omit each synonym that differs from the term, or an earlier synonym, only in case or punctuation."""
    names: dict[str, str] = {}
    for name in [definition.term, *definition.synonyms]:
        names.setdefault(re.sub(r"\W", "", _get_sort_key(name)), name)
    return list(names.values())[1:]


def _strip_references(sentence: str) -> str:
    """Remove the links, footnotes and citations that resolve only on the page of `sentence`."""
    sentence = LINK.sub(r"\1", TERM.sub(r"\1", sentence))
    sentence = substitute_in_prose(NOTE_OR_CITATION, lambda _: "", sentence)
    sentence = re.sub(r"\n\s*(?:[-*+]|\d+[.)]) $", "", sentence)
    return " ".join(substitute_in_prose(REFERENCE, lambda _: "…", sentence).split())


def _capitalize_term(term: str) -> str:
    """Capitalise the first word of `term`. A symbol keeps its case, as in p-value and pH."""
    word = re.split(r"\W", term)[0]
    return term[0].upper() + term[1:] if len(word) > 1 and word.islower() and word.isalpha() else term


def _get_sort_key(term: str) -> str:
    return re.sub(
        r"[$*_\\{}^]|[\u0300-\u036f]", "", unicodedata.normalize("NFKD", " ".join(term.split()))
    ).casefold()
