"""Find the ids and classes that a document's scripts name. Only such a hidden element is published."""

import re
from collections.abc import Iterator
from contextlib import suppress

from coursekit.config.project import Course
from coursekit.config.quarto_yaml import ensure_list
from coursekit.parsing.blocks import Document, Text, walk_blocks
from coursekit.parsing.inline_syntax import mask_code

INCLUDE_OPTIONS = ("include-in-header", "include-before-body", "include-after-body", "header-includes")
SCRIPT = re.compile(
    r"""<script\b(?P<attributes>[^>]*)>(?P<body>.*?)</script>|\son\w+=(?P<quote>["'])(?P<handler>.*?)(?P=quote)""",
    re.IGNORECASE | re.DOTALL,
)
SOURCE_ATTRIBUTE = re.compile(r"""\bsrc=["']?([^\s"'?#]+)""", re.IGNORECASE)
TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/                                     # a comment names nothing
      | (?P<quote>["'`]) (?P<string>(?:\\.|(?!(?P=quote))[^\\])*) (?P=quote)
      | (?<![\w.]) (?P<variable>\w+) \. (?:hidden|style|classList|(?:remove|toggle)Attribute)\b""",
    re.DOTALL | re.VERBOSE,
)
SELECTOR = re.compile(r"[#.][\w-]+")


def find_script_selectors(course: Course, document: Document) -> frozenset[str]:
    """Return, in lower case, each "#id" and ".class" that a script names.

    A script names one with a string that is exactly that name or contains its CSS selector, or by using an id
    as a global variable, as in `answer.hidden = false`.
    """
    selectors: set[str] = set()
    for script in _find_scripts(course, document):
        for token in TOKEN.finditer(script):
            if token["variable"]:
                selectors.add(f"#{token['variable']}")
            elif string := token["string"]:
                selectors.update(SELECTOR.findall(string))
                if re.fullmatch(r"[\w-]+", string):
                    selectors.update((f"#{string}", f".{string}"))
    return frozenset(map(str.lower, selectors))


def _find_scripts(course: Course, document: Document) -> Iterator[str]:
    """Yield the inline scripts, the event handlers and the local script files."""
    for html in _find_html(course, document):
        for match in SCRIPT.finditer(html):
            yield match["body"] or match["handler"] or ""
            if source := SOURCE_ATTRIBUTE.search(match["attributes"] or ""):
                yield _read_local_file(course, document, source[1])


def _find_html(course: Course, document: Document) -> Iterator[str]:
    for block in walk_blocks(document.blocks):
        if isinstance(block, Text) and "<" in block.text and (block.is_html or not block.verbatim):
            yield block.text if block.is_html else mask_code(block.text)
    for option in INCLUDE_OPTIONS:
        for include in ensure_list(document.get_slide_option(option)):
            value = str(include.get("text") or include.get("file") if isinstance(include, dict) else include)
            yield value if "<" in value else _read_local_file(course, document, value)


def _read_local_file(course: Course, document: Document, name: str) -> str:
    """Read `name` relative to the document or the course root. Return "" for a URL or a missing file."""
    for directory in (document.path.parent, course.root):
        with suppress(OSError, ValueError):
            return (directory / name.lstrip("/")).read_text("utf-8", errors="replace")
    return ""
