"""Parse Pandoc's attributes, as in `{#name .class key="value"}`."""

import re
from functools import cache
from typing import NamedTuple

ATTRIBUTES_PATTERN = r"""\{(?:"(?:[^"\\]|\\.)*"|[^{}])*\}"""
ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^\s,}]*)|([#.]?)([^\s,{}]+)""")


class Attributes(NamedTuple):
    identifier: str
    classes: tuple[str, ...]  # in lower case
    pairs: tuple[tuple[str, str], ...]
    bare_words: tuple[str, ...]  # words between braces with no `#`, `.` or `=`, which Pandoc ignores

    def values(self, *keys: str) -> list[str]:
        return [value for key, value in self.pairs if key in keys]


@cache
def parse_attributes(source: str) -> Attributes:
    """Parse `source`. A word without braces, as in `::: notes`, is a class."""
    identifier, classes, pairs, bare_words = "", [], [], []
    for key, value, prefix, word in ATTRIBUTE.findall(source):
        value = value[1:-1] if value[:1] in "\"'" else value
        if key == "class":
            classes += value.lower().split()
        elif key == "id" or prefix == "#":
            identifier = word or value
        elif key:
            pairs.append((key, value))
        elif prefix or "{" not in source:
            classes.append(word.lower())
        else:
            bare_words.append(word)
    return Attributes(identifier, tuple(classes), tuple(pairs), tuple(bare_words))
