"""Render reading pages and their derived formats. Quarto runs once, for the first target that needs it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from coursekit.config.output_formats import PAGE
from coursekit.config.project import Course
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.filesystem import write_atomic
from coursekit.formats.reading_document import ReadingDocument
from coursekit.formats.writer import Conversion, create_filter_config, create_writers
from coursekit.quarto.postprocess import postprocess_site
from coursekit.quarto.staging import QuartoError, collect_inputs, render_project


@dataclass(frozen=True)
class RenderedPages:
    files: dict[str, bytes]  # the pages and their resources, by path within the site
    conversions: list[Conversion]  # one for each of the job's writers
    errors: list[Diagnostic]


class PageRenderJob:
    """One Quarto render of `readings`, which are keyed by source path, shared by one or more targets."""

    def __init__(
        self,
        course: Course,
        name: str,
        readings: dict[Path, ReadingDocument],
        fonts: Path,
        extra_inputs: Mapping[str, str] | None = None,
    ) -> None:
        self.course, self.name, self.readings, self.fonts = course, name, readings, fonts
        self.inputs = collect_inputs(
            course, {source: reading.document for source, reading in readings.items()}
        )
        self.inputs |= extra_inputs or {}
        self._writers = []
        for source, reading in readings.items():
            writers = create_writers(course, reading, source, fonts)
            self.inputs |= create_filter_config(writers)
            self._writers += writers
        self._lock = Lock()
        self._rendered: RenderedPages | None = None

    def describe_cells(self) -> list[object]:
        """Return the code cells as data for a cache key. `inputs` lacks the hidden ones."""
        return [
            (cell.code, str(cell.options), cell.outputs)
            for reading in self.readings.values()
            for cell in reading.cells
        ]

    def write(self, target_kinds: Collection[str], directory: Path) -> list[Diagnostic]:
        """Write the formats of `target_kinds` to `directory`, and return their errors."""
        with self._lock:
            rendered = self._rendered = self._rendered or self._render()
        files = dict(rendered.files) if PAGE.target_kind in target_kinds else {}
        errors = list(rendered.errors)
        for writer, conversion in zip(self._writers, rendered.conversions, strict=True):
            if writer.output_format.target_kind in target_kinds:
                errors += conversion.errors
                if conversion.content is not None:
                    files[writer.output_name] = writer.finalize(conversion.content)
        for name, content in files.items():
            write_atomic(directory / name, content)
        return errors

    def _render(self) -> RenderedPages:
        """Run Quarto. If it rejects a chapter, return the error, so that the slides are still built."""
        try:
            with render_project(self.inputs, self.name, self.fonts) as project:
                conversions = [writer.convert(project) for writer in self._writers]
                site = postprocess_site(self.course, self.inputs, project)
                paths = (path for path in site.rglob("*") if path.is_file())
                files = {path.relative_to(site).as_posix(): path.read_bytes() for path in paths}
                return RenderedPages(files, conversions, [])
        except QuartoError as error:
            source, *_ = self.readings
            if source not in self.course.decks:
                raise
            location = SourceLocation(self.course.get_relative_path(source))
            diagnostic = Diagnostic(location, f"only the slides were built. {error}")
            return RenderedPages({}, [Conversion(None, []) for _ in self._writers], [diagnostic])
