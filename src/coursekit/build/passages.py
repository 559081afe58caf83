"""Split a rendered page into the plain-text passages that search results link to."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from html.parser import HTMLParser
from typing import override

from coursekit.formats.glossary import parse_synonyms

SKIPPED_CLASSES = {"forms", "neighbours", "course-details", "cell-output", "display", "eyebrow"}
SKIPPED_TAGS = {"script", "style", "nav", "button", "template"}
VOID_TAGS = {"br", "col", "hr", "img", "input", "link", "meta", "source", "wbr"}
INLINE_TAGS = {"a", "b", "code", "em", "i", "span", "strong", "sub", "sup"}
SYMBOLS = {
    **{"times": "×", "cdot": "·", "pm": "±", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠"},
    **{"neq": "≠", "approx": "≈", "sim": "~", "mid": "|", "sqrt": "√", "sum": "Σ", "infty": "∞", "top": "ᵀ"},
    **{"lambda": "λ", "dots": "…", "ldots": "…", "partial": "∂"},
    **{name: name for name in ("log", "ln", "exp", "min", "max")},
}
ACCENTS = {"hat": "\u0302", "widehat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
SCRIPTS = {
    "^": str.maketrans("0123456789-T", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ"),
    "_": str.maketrans("0123456789ijx", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₓ"),
}


@dataclass
class Passage:
    anchor: str
    title: str = ""
    text: str = ""
    terms: list[Term] = field(default_factory=list)


@dataclass
class Term:
    anchor: str
    synonyms: list[str]
    offset: int  # in its passage's text
    name: str = ""


class Role(Enum):
    """How the parser treats the text inside an element."""

    TEXT = auto()
    SKIPPED = auto()
    TITLE = auto()
    TERM = auto()
    MATH = auto()


def split_into_passages(page_html: str) -> list[Passage]:
    """Start a passage at each heading and each slide's title. The first is the top of the page."""
    main_html = page_html[page_html.find("<main") : page_html.find("</main>")]
    parser = PassageParser()
    parser.feed(re.sub(r"<svg\b.*?</svg>", "", main_html, flags=re.DOTALL))
    return parser.passages


class PassageParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.passages = [Passage("")]
        self.role_stack: list[Role] = []  # one for each open element

    @override
    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        classes, anchor = set(attributes.get("class", "").split()), attributes.get("id", "")
        passage, role = self.passages[-1], Role.TEXT
        is_hidden_variant = "variant" in classes and "selected" not in classes
        if (
            classes & SKIPPED_CLASSES
            or tag in SKIPPED_TAGS
            or is_hidden_variant
            or Role.SKIPPED in self.role_stack
        ):
            role = Role.SKIPPED
        elif anchor and (tag == "section" or "passage" in classes):
            self.passages.append(Passage(anchor))
            role = Role.TEXT if tag == "section" else Role.TITLE
        elif re.fullmatch(r"h\d", tag) and not passage.title:
            role = Role.TITLE
        elif "term" in classes and anchor:
            synonyms = parse_synonyms(attributes.get("data-aka", ""))
            passage.terms.append(Term(anchor, synonyms, len(passage.text)))
            role = Role.TERM
        elif "math" in classes:
            role = Role.MATH
        if tag not in VOID_TAGS:
            self.role_stack.append(role)

    @override
    def handle_endtag(self, tag: str) -> None:
        if self.role_stack and tag not in VOID_TAGS:
            self.role_stack.pop()
        if tag not in INLINE_TAGS:
            self.passages[-1].text += "\n\n"

    @override
    def handle_data(self, data: str) -> None:
        if Role.SKIPPED in self.role_stack:
            return
        text = convert_tex_to_unicode(data) if Role.MATH in self.role_stack else data
        passage = self.passages[-1]
        if Role.TITLE in self.role_stack:
            passage.title += text
        else:
            passage.text += text
        if Role.TERM in self.role_stack and passage.terms:
            passage.terms[-1].name += text


def convert_tex_to_unicode(tex: str) -> str:
    r"""Convert inline TeX to Unicode text: β̂₁ for `\hat{\beta}_1`."""

    def convert_command(command: re.Match[str]) -> str:
        name = command[1].removeprefix("var")
        with suppress(KeyError):
            return unicodedata.lookup(f"GREEK {'CAPITAL' if name[:1].isupper() else 'SMALL'} LETTER {name}")
        return command[0] if name in (*ACCENTS, "frac") else SYMBOLS.get(name, "")

    text = re.sub(
        r"\\([A-Za-z]+)",
        convert_command,
        re.sub(r"\\[()\[\]]|\\[,;:! \\]", " ", tex).replace("mathsf", "text"),
    )
    text = re.sub(rf"\\({'|'.join(ACCENTS)})[\s{{]*(\w)", lambda match: match[2] + ACCENTS[match[1]], text)
    text = re.sub(r"([_^])(\{[^{}]*\}|.)", lambda match: match[2].translate(SCRIPTS[match[1]]), text)
    return " ".join(re.sub(r"\\frac|[\\{}&]", "", text.replace("}{", "/")).split())
