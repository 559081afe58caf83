"""Plan the build targets of a site, each with a key that changes whenever its output would."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from coursekit.build.documents import Sources
from coursekit.build.page_render import PageRenderJob
from coursekit.build.scope import PAGES_TARGET, Scope, get_assignment_target
from coursekit.build.target_cache import BuildTarget
from coursekit.build.translation_assets import build_translation_css, build_translation_script
from coursekit.build.wheel import WHEEL_FILENAME, write_wheel
from coursekit.config.output_formats import PAGE, READING_FORMATS, SLIDES
from coursekit.config.project import ASSIGNMENT_DIRECTORY, Course
from coursekit.diagnostics import Diagnostic
from coursekit.filesystem import compute_hash, write_atomic
from coursekit.formats.chapter import build_chapter, build_page
from coursekit.formats.home import expand_site_page, get_cover_files
from coursekit.formats.homework import build_homework_page
from coursekit.formats.homework_notebook import build_homework_notebooks
from coursekit.formats.lecture import Lecture
from coursekit.formats.reading_document import ReadingDocument
from coursekit.formats.slides import COVER_PATH, build_slides
from coursekit.formats.theme import build_palette_css
from coursekit.parsing.blocks import Document
from coursekit.quarto.postprocess import postprocess_site
from coursekit.quarto.staging import StagedFiles, collect_inputs, render_project
from coursekit.questions.assignment import AssignmentType, get_assignment_type

HOME_TARGET = f"{PAGES_TARGET}/home"
READING_KINDS = tuple(dict.fromkeys(output_format.target_kind for output_format in READING_FORMATS))
KINDS_SLOWEST_FIRST = tuple(
    dict.fromkeys([PAGES_TARGET, ASSIGNMENT_DIRECTORY, PAGE.target_kind, SLIDES.target_kind, *READING_KINDS])
)


@dataclass(frozen=True)
class TargetPlanner:
    course: Course
    vendor: Path  # the installed browser packages
    quarto_version: str
    file_hashes: dict[Path, str] = field(default_factory=dict)  # many targets share the same input files

    @property
    def fonts(self) -> Path:
        return self.vendor / "fonts"

    def plan_targets(
        self, documents: list[Lecture], sources: Sources, scope: Scope, wheel: dict[str, Path | bytes]
    ) -> list[BuildTarget]:
        """Return the targets in `scope` for the executed `documents`, slowest first."""
        lectures = [document for document in documents if document.document.path in self.course.decks]
        pages = [document for document in documents if document.document.path in self.course.pages]
        deck_paths, padded_decks = [deck.path for deck in sources.decks], [None, *sources.decks, None]
        targets = list(self.plan_pages(pages, lectures, sources.assignments))
        targets += [
            self.plan_assignment(page) for page in documents if page.document.path in self.course.assignments
        ]
        for lecture in lectures:
            index = deck_paths.index(lecture.document.path)
            if scope.includes(SLIDES.get_target(lecture.name)):
                targets.append(self.plan_slides(lecture))
            targets += self.plan_chapter(lecture, padded_decks[index], padded_decks[index + 2], scope)
        targets.sort(key=lambda target: KINDS_SLOWEST_FIRST.index(target.name.partition("/")[0]))
        return [*targets, self.plan_wheel(wheel), self.plan_settings()]

    def plan_slides(self, lecture: Lecture) -> BuildTarget:
        name = SLIDES.get_target(lecture.name)
        files = collect_inputs(self.course, {lecture.document.path: build_slides(lecture)})
        if lecture.cover:
            files[f"{SLIDES.directory}/{COVER_PATH}"] = lecture.cover.svg

        def write_slides(directory: Path) -> list[Diagnostic]:
            with render_project(files, name, self.fonts) as project:
                for entry in list(postprocess_site(self.course, files, project).iterdir()):
                    entry.move_into(directory)
            return []

        return BuildTarget(name, self._compute_key(files), write_slides, _list_input_files(files))

    def plan_chapter(
        self, lecture: Lecture, previous_deck: Document | None, next_deck: Document | None, scope: Scope
    ) -> Iterator[BuildTarget]:
        """Yield a target for each kind of reading format in `scope`. They share one render."""
        kinds = [kind for kind in READING_KINDS if scope.includes(f"{kind}/{lecture.name}")]
        if not kinds:
            return
        chapter = build_chapter(lecture.with_edit_buttons(), previous_deck, next_deck, WHEEL_FILENAME)
        job = PageRenderJob(
            self.course, PAGE.get_target(lecture.name), {lecture.document.path: chapter}, self.fonts
        )
        render_key, input_files = self._compute_key(job.inputs), _list_input_files(job.inputs)
        for kind in kinds:
            key = render_key if kind == PAGE.target_kind else compute_hash(render_key, job.describe_cells())
            yield BuildTarget(f"{kind}/{lecture.name}", key, partial(job.write, [kind]), input_files)

    def plan_pages(
        self, pages: list[Lecture], lectures: list[Lecture], assignments: list[Document]
    ) -> Iterator[BuildTarget]:
        """Yield a target for each group of `pages`, which Quarto renders together."""
        groups: dict[str, dict[Path, ReadingDocument]] = {}
        for page in map(Lecture.with_edit_buttons, pages):
            document = expand_site_page(page.document, self.course.settings, lectures, assignments)
            reading = build_page(replace(page, document=document), WHEEL_FILENAME)
            groups.setdefault(self.get_page_target(document.path), {})[document.path] = reading
        for name, readings in groups.items():
            covers = get_cover_files(lectures) if name == HOME_TARGET else {}
            job = PageRenderJob(self.course, name, readings, self.fonts, covers)
            key = compute_hash(self._compute_key(job.inputs), job.describe_cells())
            yield BuildTarget(name, key, partial(job.write, READING_KINDS), _list_input_files(job.inputs))

    def plan_assignment(self, page: Lecture) -> BuildTarget:
        """Plan a homework's page and notebooks, or those of a lab, as which an exam is also previewed."""
        name, document = get_assignment_target(page.name), page.document
        assignment_type = get_assignment_type(document)
        is_homework = assignment_type is AssignmentType.HOMEWORK
        if assignment_type is AssignmentType.EXAM:  # `course present` projects the preview's search results
            page = replace(
                page, document=replace(document, front_matter=document.front_matter | {"search": False})
            )
        reading = (
            build_homework_page(page) if is_homework else build_page(page.with_edit_buttons(), WHEEL_FILENAME)
        )
        job = PageRenderJob(self.course, name, {document.path: reading}, self.fonts)

        def write_assignment(directory: Path) -> list[Diagnostic]:
            notebooks = (
                build_homework_notebooks(self.course, page, WHEEL_FILENAME, self.fonts) if is_homework else {}
            )
            for filename, notebook in notebooks.items():
                write_atomic(directory / ASSIGNMENT_DIRECTORY / filename, notebook)
            return job.write(READING_KINDS, directory)

        notebook_inputs = repr([page.variants, self.course.settings]) if is_homework else job.describe_cells()
        key = compute_hash(self._compute_key(job.inputs), notebook_inputs)
        return BuildTarget(name, key, write_assignment, _list_input_files(job.inputs))

    def get_page_target(self, source: Path) -> str:
        """Return the target of a page. The home page has its own, because it changes with every lecture."""
        return HOME_TARGET if source == self.course.root / "index.qmd" else f"{PAGES_TARGET}/reference"

    def plan_wheel(self, contents: dict[str, Path | bytes]) -> BuildTarget:
        def write_library(directory: Path) -> list[Diagnostic]:
            write_wheel(contents, directory)
            return []

        return BuildTarget(
            "assets/library", compute_hash(contents), write_library, _list_input_files(contents)
        )

    def plan_settings(self) -> BuildTarget:
        """Plan the files that give the browser's styles and scripts this course's settings."""
        settings = self.course.settings
        wheels = [f"pyodide/{path.name}" for path in sorted(self.vendor.glob("*.whl"))]
        files = {
            "palette.css": build_palette_css(self.course) + build_translation_css(settings),
            "words.js": build_translation_script(settings),
            "python.json": json.dumps({"wheels": [*wheels, f"../{WHEEL_FILENAME}"]}),
        }

        def write_settings(directory: Path) -> list[Diagnostic]:
            for name, text in files.items():
                write_atomic(directory / "assets" / name, text)
            return []

        return BuildTarget("assets/settings", compute_hash(files), write_settings)

    def _compute_key(self, files: StagedFiles) -> str:
        for path in _list_input_files(files) - self.file_hashes.keys():
            self.file_hashes[path] = compute_hash(path)
        contents = {
            name: content.encode() if isinstance(content, str) else self.file_hashes[content]
            for name, content in files.items()
        }
        return compute_hash(contents, self.quarto_version, self.vendor.name, self.course.palettes)


def _list_input_files(files: Mapping[str, str | bytes | Path]) -> frozenset[Path]:
    return frozenset(content for content in files.values() if isinstance(content, Path))
