"""Stop the build if source that would be published contains a literal credential.

A credential is a token in a well-known format, or a string literal given to a name that ends in a word such
as `password` or `api_key`. docs/writing.md states the full contract.
"""

import re
from collections.abc import Iterator

from coursekit.errors import CourseError
from coursekit.parsing.blocks import Cell, Document, Text, offset_location, remove_divs, walk_blocks

ALLOWLIST_COMMENT = "pragma: allowlist secret"  # the convention of detect-secrets
MIN_TOKEN_LENGTH = 8
# Each pattern starts with a literal, which `re` searches for far faster than for an alternation.
TOKEN_FORMATS = {
    description: re.compile(pattern)
    for description, pattern in {
        "an AWS access key": r"AKIA[A-Z0-9]{16}\b",
        "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}",
        "a fine-grained GitHub token": r"github_pat_\w{22,}",
        "a Google API key": r"AIza[\w-]{35}",
        "a Hugging Face token": r"hf_[A-Za-z0-9]{34}",
        "a Slack token": r"xox[abprs]-[\w-]{10,}",
        "an API key": r"sk(?<![\w-]sk)(?:-|_live_)(?=[\w-]*\d)[\w-]{20,}",
        "a JSON Web Token": r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
        "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----",
        "a password in a URL": r"""://[^\s/:@"']+:(?P<value>[^\s/@"']+)@""",
        "an authorization header": r"B(?:earer|asic) (?=[\w.~+/=-]*\d)(?P<value>[\w.~+/=-]{16,})",
        "a password in `auth`": r"""auth\s*=\s*\([^,()]+,\s*["'](?P<value>[^"'\n]*)["']""",
    }.items()
}
KEYWORDS = (b"pass", b"pwd", b"key", b"secret", b"token", b"credential")
NAME = (
    r"(?P<name>pass(?:word|wd|phrase)|(?<=_)p(?:ass|wd)|(?:api|access|secret|private|auth|licen[cs]e)[_-]?key"
    r"|(?P<ambiguous>secret|token|credentials?))"
)
STRING = r"""[rbuf]{0,2}(?P<quote>"{3}|'{3}|["'])(?P<value>.*?)(?P=quote)"""
# An assignment, argument or dict item; an environment variable's default; a URL, DSN or shell parameter.
NAMED_CREDENTIALS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""{NAME}["']?\]?\s*(?::\s*str\s*)?(?:=|:|<-)\s*\(?\s*{STRING}""",
        rf"""(?:getenv|putenv|environ\.get|environ\.setdefault)\(\s*["']\w*{NAME}["']\s*,\s*{STRING}""",
        rf"""(?:[?&;]|%env +|\bexport +)[\w-]*{NAME}=(?P<value>[^\s&;"']+)(?=[&;"']|$)""",
    )
]
PLACEHOLDER = re.compile(
    r"[\W_x]*|<.*>|\[.*\]|\$.*|%s|.*\{.*\}.*|.*(?<![a-z])(?:your|here)(?![a-z]).*", re.IGNORECASE
)


def check_document_credentials(document: Document) -> None:
    """Check the published cells, listings and raw HTML of a document that is filtered for the public."""
    for block in walk_blocks(remove_divs(document.blocks, "claims")):
        if isinstance(block, Cell) and not block.is_withheld:
            location = offset_location(block.location, block.code_offset)
            check_credentials(
                block.code, location, ", or put `#| publish-code: false` at the top of the cell"
            )
        elif isinstance(block, Text) and block.verbatim:
            check_credentials(block.text, block.location)


def check_credentials(source: str, location: str, extra_remedy: str = "") -> None:
    """Raise CourseError, without the value, if `source`, which starts at `location`, has a credential."""
    for offset, description in _find_credentials(source):
        line_index = source.count("\n", 0, offset)
        if ALLOWLIST_COMMENT not in source.split("\n")[line_index]:
            raise CourseError(
                f"{offset_location(location, line_index)}: this would publish a credential ({description}). "
                f"Read it from an environment variable{extra_remedy}. "
                f"If it is not secret, end the line with `# {ALLOWLIST_COMMENT}`."
            )


def _find_credentials(source: str) -> Iterator[tuple[int, str]]:
    """Yield the offset and a description of each credential."""
    for description, pattern in TOKEN_FORMATS.items():
        for match in pattern.finditer(source):
            if not PLACEHOLDER.fullmatch(match.groupdict().get("value", match[0])):
                yield match.start(), description
    for start, end in _find_keyword_ranges(source):
        for match in (
            match for pattern in NAMED_CREDENTIALS for match in pattern.finditer(source, start, end)
        ):
            name, value = match["name"], match["value"]
            # `token` and `secret` are also ordinary words, whose values are short or contain spaces.
            is_ordinary = match["ambiguous"] and (len(value) < MIN_TOKEN_LENGTH or " " in value)
            if not (is_ordinary or PLACEHOLDER.fullmatch(value) or value.lower() == name.lower()):
                yield match.start(), f"a literal value for `{name}`"


def _find_keyword_ranges(source: str) -> list[tuple[int, int]]:
    """Return the range of each line that has a keyword. Searching only these is many times faster."""
    text = source.encode("ascii", "replace").lower() + b"\n\n"  # one byte for each character
    ranges = set()
    for keyword in KEYWORDS:
        end = 0
        while (offset := text.find(keyword, end)) >= 0:
            start, end = text.rfind(b"\n", 0, offset) + 1, text.index(b"\n", offset)
            is_wrapped = text.endswith(b"(", start, end)  # a formatter moves a long value to the next line
            ranges.add((start, text.index(b"\n", end + 1) if is_wrapped else end))
    return sorted(ranges)
