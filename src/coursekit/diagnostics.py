"""Non-fatal findings about a source file, with their location."""

from typing import NamedTuple


class SourceLocation(NamedTuple):
    source: str  # a path relative to the course, optionally followed by ":LINE"
    slide: int = 0  # the slide number in the deck; 0 means the whole document
    title: str = ""

    def __str__(self) -> str:
        return f'{self.source}, slide {self.slide} "{self.title}"' if self.slide else self.source


class Diagnostic(NamedTuple):
    location: SourceLocation
    message: str

    def __str__(self) -> str:
        return f"{self.location}: {self.message}"
