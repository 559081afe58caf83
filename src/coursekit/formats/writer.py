"""The base class of derived formats, and the two files through which they talk to filters/forms.lua.

The filter reads NAME.forms.json beside the staged document, and writes NAME.written.json.
"""

import json
import pkgutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from coursekit.config.output_formats import PAGE, OutputFormat
from coursekit.config.project import Course
from coursekit.config.quarto_yaml import Metadata
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.formats.images import PLACEHOLDER_IMAGE, EmbeddedImage, ImageError, load_image
from coursekit.formats.reading_document import ReadingDocument
from coursekit.parsing.blocks import Cell, Div, offset_location, walk_blocks

FILTER_PHRASES = (
    "By the end you can",
    "For the instructor",
    "Hint",
    "Question",
    "References",
    "Solution",
    "This part is interactive: see the reading page.",
)


class FilterOutput(NamedTuple):
    """What a format's Lua writer produced."""

    text: str  # in which image N is named course-picture-N, counting from 1
    image_sources: list[str]
    unsupported_math: list[str]
    typst_program: str


class Conversion(NamedTuple):
    content: bytes | None  # None if the format could not be produced
    errors: list[Diagnostic]


@dataclass(frozen=True)
class FormatWriter(ABC):
    """Produce one derived format of one document."""

    course: Course
    output_format: OutputFormat
    reading: ReadingDocument
    source: Path  # the author's file
    fonts: Path

    @property
    def output_name(self) -> str:
        """The path of the output file, relative to the site."""
        return self.get_staged_name(self.output_format.suffix)

    @abstractmethod
    def create_filter_options(self) -> Metadata:
        """Return entries for NAME.forms.json, including `{FORMAT: {"site": URL}}`, the base of links."""

    @abstractmethod
    def convert(self, project: Path) -> Conversion:
        """Convert the filter's output. This runs with the page's render, while `project` exists."""

    def finalize(self, content: bytes) -> bytes:
        """Return the file for the `content` from `convert`. This runs only in the format's own target."""
        return content

    def get_staged_name(self, suffix: str) -> str:
        return self.course.get_relative_path(self.reading.document.path.with_suffix(suffix))

    def read_filter_output(self, project: Path) -> FilterOutput:
        outputs = json.loads((project / self.get_staged_name(".written.json")).read_bytes())
        output = outputs[self.output_format.name]
        return FilterOutput(output["text"], output["pictures"], output["unset"], outputs["program"])

    def load_images(
        self, project: Path, sources: list[str]
    ) -> tuple[dict[str, EmbeddedImage], list[Diagnostic]]:
        """Load each of `sources`. One that fails gets a placeholder and a diagnostic."""
        site, directory = project / "_site", Path(self.output_name).parent
        images, errors = {}, []
        for source in dict.fromkeys(sources):
            try:
                images[source] = load_image(source, [site / directory, project / directory], site)
            except ImageError as error:
                images[source] = PLACEHOLDER_IMAGE
                name = "an image" if source.startswith("data:") else f"the image {unquote(source)}"
                snippet = "{mermaid}" if source.startswith("data:text/vnd.mermaid") else source
                errors.append(self.create_diagnostic(snippet, f"{name} is omitted: {error}."))
        return images, errors

    def create_diagnostic(self, snippet: str, message: str) -> Diagnostic:
        """Locate `message` at the first line of `snippet` in the source, or else at the file."""
        first_line = unquote(snippet).strip().partition("\n")[0]
        for block in walk_blocks(self.reading.document.blocks):
            if first_line and block.location and not isinstance(block, Div):
                text = unquote(json.dumps(block.outputs) if isinstance(block, Cell) else block.text)
                if first_line in text:
                    line_offset = text.partition(first_line)[0].count("\n")
                    return Diagnostic(SourceLocation(offset_location(block.location, line_offset)), message)
        return Diagnostic(SourceLocation(self.course.get_relative_path(self.source)), message)


def create_writers(course: Course, reading: ReadingDocument, source: Path, fonts: Path) -> list[FormatWriter]:
    """Instantiate the registered writer of each derived format that `reading` has."""
    return [
        pkgutil.resolve_name(output_format.python_writer)(course, output_format, reading, source, fonts)
        for output_format in reading.formats
    ]


def create_filter_config(writers: list[FormatWriter]) -> dict[str, str]:
    """Return NAME.forms.json as a staged file, for the `writers` of one document."""
    if not writers:
        return {}
    page = Path(writers[0].get_staged_name(PAGE.suffix))
    config: Metadata = {
        "folder": page.parent.as_posix(),
        "page": quote(page.name),
        "words": {phrase: writers[0].course.settings.translate(phrase) for phrase in FILTER_PHRASES},
        "writers": {writer.output_format.name: writer.output_format.lua_writer for writer in writers},
    }
    for writer in writers:
        config |= writer.create_filter_options()
    return {writers[0].get_staged_name(".forms.json"): json.dumps(config)}
