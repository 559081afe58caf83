"""Define the blocks that determine what runs and who sees it. Everything else stays Markdown, for Quarto."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict

from coursekit.parsing.attributes import parse_attributes

# After audience filtering, the classes of the blocks whose code runs separately from the public code.
PRIVATE_CODE_CLASSES = ("instructor", "worked-solution", "claims")

type CellOutput = dict[str, Any]  # in the notebook format


class StatementEffect(TypedDict):
    """What one top-level statement of a cell did when it ran."""

    code: str  # empty if it is withheld
    reads: list[str]
    binds: list[str]  # the names that it assigned or deleted
    alters: list[str]  # the names whose objects it mutated
    calls: dict[str, list[str]]  # for each of those names that holds a function, the globals that it uses
    figure_size: list[float]  # matplotlib's default when the statement began


@dataclass
class Text:
    text: str
    location: str = ""
    verbatim: bool = False  # a fenced listing, or raw HTML
    is_html: bool = False
    continues_list: bool = False  # it follows a cell or block inside a list


@dataclass
class Heading:
    level: int
    text: str
    attributes: str = ""
    location: str = ""


@dataclass
class Cell:
    code: str
    options: dict[str, Any] = field(default_factory=dict)
    location: str = ""
    outputs: list[CellOutput] = field(default_factory=list)
    effects: list[StatementEffect] = field(default_factory=list)
    indent: str = ""  # of a cell inside a list item
    code_offset: int = 1  # the number of lines from `location` to the first line of code
    step_id: str = ""  # the identifier of the step that executes it

    @property
    def is_hidden(self) -> bool:
        return self.options.get("include") is False

    @property
    def is_withheld(self) -> bool:
        """Whether the cell's source must not be published."""
        return not self.options.get("publish-code", not self.is_hidden)


@dataclass
class Div:
    attributes: str
    children: list[Block] = field(default_factory=list)
    location: str = ""
    indent: str = ""

    def has_class(self, *names: str) -> bool:
        """Return whether the div has any of these classes."""
        return not set(names).isdisjoint(parse_attributes(self.attributes).classes)

    def with_children(self, children: list[Block]) -> Div:
        return Div(self.attributes, children, self.location, self.indent)


Block = Text | Heading | Cell | Div


@dataclass
class Document:
    path: Path
    front_matter: dict[str, Any]
    blocks: list[Block]
    metadata: dict[str, Any] = field(default_factory=dict)  # the front matter over the project's settings

    def get_slide_option(self, option: str) -> Any:
        """Return an option that Quarto takes from the top level, `execute` or the slide format."""
        formats = self.metadata.get("format")
        slide_options = (
            [formats[name] for name in formats if "revealjs" in name] if isinstance(formats, dict) else []
        )
        levels = [*slide_options, self.metadata.get("execute"), self.metadata]
        return next((level[option] for level in levels if isinstance(level, dict) and option in level), None)

    @property
    def slide_level(self) -> int:
        """Headings at this level start a slide, and those above it a section."""
        level = self.get_slide_option("slide-level")
        return int(level) if level in range(1, 7) else 2


def walk_blocks(blocks: list[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Div):
            yield from walk_blocks(block.children)


def find_cells(blocks: list[Block]) -> list[Cell]:
    return [block for block in walk_blocks(blocks) if isinstance(block, Cell)]


def find_divs(blocks: list[Block], *names: str) -> list[Div]:
    return [block for block in walk_blocks(blocks) if isinstance(block, Div) and block.has_class(*names)]


def transform_blocks(blocks: list[Block], transform: Callable[[Block], list[Block]]) -> list[Block]:
    """Replace each block, innermost first, with the result of `transform`."""
    transformed = []
    for block in blocks:
        transformed += transform(
            block.with_children(transform_blocks(block.children, transform))
            if isinstance(block, Div)
            else block
        )
    return transformed


def remove_divs(blocks: list[Block], *names: str) -> list[Block]:
    return transform_blocks(
        blocks, lambda block: [] if isinstance(block, Div) and block.has_class(*names) else [block]
    )


def transform_text(blocks: list[Block], transform: Callable[[str, str], str]) -> list[Block]:
    """Apply `transform(markdown, location)` to all prose, headings and captions."""

    def transform_block(block: Block) -> list[Block]:
        if isinstance(block, Cell):
            captions = {name: value for name, value in block.options.items() if is_caption_option(name)}
            transformed = map_strings(captions, lambda text: transform(text, block.location))
            return [block if transformed == captions else replace(block, options=block.options | transformed)]
        if isinstance(block, Div) or (isinstance(block, Text) and block.verbatim):
            return [block]
        text = transform(block.text, block.location)
        return [block if text == block.text else replace(block, text=text)]

    return transform_blocks(blocks, transform_block)


def is_caption_option(option: str) -> bool:
    return option.endswith(("cap", "-alt", "code-summary"))


def map_strings(value: Any, transform: Callable[[str], str]) -> Any:
    """Apply `transform` to every string in a YAML value."""
    if isinstance(value, dict):
        return {name: map_strings(item, transform) for name, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, transform) for item in value]
    return transform(value) if isinstance(value, str) else value


def offset_location(location: str, line_count: int) -> str:
    name, _, line_number = location.rpartition(":")
    return f"{name}:{int(line_number) + line_count}" if line_number.isdecimal() else location
