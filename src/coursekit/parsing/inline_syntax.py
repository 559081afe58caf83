"""Locate code spans, maths, brackets and footnotes in Markdown prose."""

import re
from collections.abc import Callable

CODE_SPAN = re.compile(r"(?<![`\\])(`+)(?!`)(?:[^\n]|\n(?!\s*(?:\n|[-*+] |\d+[.)] )))+?(?<!`)\1(?!`)")
MATH = re.compile(
    r"""\\[$\\]                                                  # an escape, which opens nothing
      | (?P<maths> \$\$.+?\$\$
          | \$(?!\s) (?:\\.|[^$\\\n]|\n(?!\s*\n))+? (?<!\s)\$(?!\d)
          | \\begin\{(?P<name>\w+\*?)\}.*?\\end\{(?P=name)\} )""",
    re.DOTALL | re.VERBOSE,
)
# A footnote's definition: its first paragraph, and any indented ones after it.
FOOTNOTE_DEFINITION = re.compile(
    r"^ {0,3}\[\^([^\]\s]+)\]:(.*(?:\n(?!\s*\[\^[^\]]+\]:)[ \t]*\S.*|\n\s*\n(?: {4}|\t).*)*)", re.MULTILINE
)
FOOTNOTE_REFERENCE = re.compile(r"\[\^([^\]\s]+)\]")
LINK_DEFINITION = re.compile(r" {0,3}\[([^\[\]^@][^\[\]]*)\]:[ \t]*\S.*\n?")
LINK_DEFINITIONS = re.compile(rf"(?:\A|(?<=\n\n))(?:{LINK_DEFINITION.pattern})+")  # they start a paragraph
NUMBERED_ITEM = re.compile(r"\(?(?:\d+|[a-zA-Z#]|[ivx]+)[.)]\s")


def mask_code(text: str) -> str:
    """Replace code spans with NUL characters, so that everything else keeps its offset."""
    return CODE_SPAN.sub(mask_match, text)


def find_math_spans(text: str) -> list[range]:
    return [range(*match.span()) for match in MATH.finditer(mask_code(text)) if match["maths"]]


def mask_code_and_math(text: str) -> str:
    """Replace code, maths and escaped brackets with NUL characters."""
    return re.sub(r"\\[\[\]]", mask_match, MATH.sub(mask_match, mask_code(text)))


def substitute_in_prose(
    pattern: re.Pattern[str], replace_match: Callable[[re.Match[str]], str], text: str
) -> str:
    """Apply `pattern.sub`, skipping the matches that start inside code or maths."""
    if not pattern.search(text):
        return text
    masked = mask_code_and_math(text)
    return pattern.sub(
        lambda match: match[0] if masked[match.start()] == "\0" else replace_match(match), text
    )


def match_brackets(masked: str) -> dict[int, int]:
    """Map the offset of each closing square bracket to that of its opening bracket."""
    open_offsets, pairs = [], {}
    for bracket in re.finditer(r"[\[\]]", masked):
        if bracket[0] == "[":
            open_offsets.append(bracket.start())
        elif open_offsets:
            pairs[bracket.start()] = open_offsets.pop()
    return pairs


def mask_match(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", "\0", match[0])
