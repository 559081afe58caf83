"""Build a site. `build_site` is the whole pipeline, and each of its stages returns its result."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from filelock import FileLock, Timeout

from coursekit.build import manifest
from coursekit.build.documents import (
    Sources,
    execute_document,
    find_inline_random_draws,
    find_published_datasets,
    find_unpublished_files,
    load_sources,
)
from coursekit.build.notebook_sync import sync_notebooks
from coursekit.build.parallel import map_parallel
from coursekit.build.result import BuildResult
from coursekit.build.result_cache import ResultCache, compute_build_key, take_snapshot
from coursekit.build.scope import PAGES_TARGET, Scope, get_lecture_targets, get_source_targets, resolve_scope
from coursekit.build.target_cache import TargetOutput, build_target, compute_tooling_hash
from coursekit.build.wheel import collect_wheel_contents
from coursekit.config.output_formats import READING_FORMATS
from coursekit.config.project import Course
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.errors import CourseError
from coursekit.execution.runner import Runner
from coursekit.filesystem import list_files
from coursekit.parsing.blocks import Document
from coursekit.parsing.privacy_lint import find_misnamed_notes
from coursekit.questions.assignment import AssignmentType, get_assignment_type
from coursekit.questions.variants import Variant, read_variants, refresh_variants
from coursekit.toolchain.npm_packages import install_browser_packages, list_served_files
from coursekit.toolchain.programs import find_quarto
from coursekit.visibility.audience import are_solutions_released

# A build in which nothing has changed needs none of these.
lazy from coursekit.build.practice import build_practice
lazy from coursekit.build.search_index import merge_indexes
lazy from coursekit.build.targets import TargetPlanner
lazy from coursekit.formats.glossary import add_term_anchors
lazy from coursekit.formats.in_class import find_blank_slides
lazy from coursekit.formats.lecture import Lecture, resolve_site_content
lazy from coursekit.formats.lecture_links import resolve_lecture_links
lazy from coursekit.live.cells import find_editable_cells

logger = logging.getLogger(__name__)

type WheelContents = dict[str, Path | bytes]


@dataclass(frozen=True)
class ExecutedDocument:
    document: Document
    answer_key: str
    false_claims: list[Diagnostic]
    warnings: list[Diagnostic]
    variants: list[Variant]


def build_site(
    course: Course,
    only: set[str] | None = None,
    *,
    instructor: bool = False,
    drafts: bool = False,
    cancelled: threading.Event | None = None,
    skip_claims: bool = False,
) -> BuildResult:
    """Bring a site up to date, or just the targets named in `only`, leaving the others as they are.

    The `instructor` site and the site with `drafts` are never published, so there a document that fails is
    omitted unless `only` names it. Setting `cancelled` aborts the build with `BuildCancelledError`.
    """
    with acquire_build_lock(course):
        snapshot = take_snapshot(course)
        course = replace(course)  # discard any configuration that was read before the snapshot
        site = get_site_directory(course, instructor=instructor, drafts=drafts)
        runner = Runner(course, cancelled or threading.Event(), skip_claims)

        sources = load_sources(course, instructor=instructor, with_drafts=drafts or instructor)
        scope = resolve_scope(course, sources, site, only)
        errors = [report_failure(course, scope, path, error) for path, error in sources.unreadable.items()]
        vendor, quarto_version = install_browser_packages(course), find_quarto().version
        wheel = collect_wheel(runner, sources)
        executed, execution_errors = execute_documents(runner, sources, scope, wheel)

        tools = [compute_tooling_hash(), quarto_version, vendor, course.profiles, date.today()]
        documents = [sources.documents, sources.drafts, executed, errors, execution_errors]
        key = compute_build_key(snapshot, only, tools, documents, wheel)
        result_cache = ResultCache(course, site, snapshot, key)
        if cached_result := result_cache.load():
            logger.debug("No input or output has changed since the last build of %s", site)
            return cached_result

        lectures, link_warnings = prepare_lectures(runner, sources, scope, executed)
        targets = TargetPlanner(course, vendor, quarto_version).plan_targets(lectures, sources, scope, wheel)
        outputs = map_parallel(
            lambda target: build_target(course, target, runner.cancelled), targets, runner.cancelled
        )
        files = assemble_site(course, scope, outputs, vendor)
        if scope.is_public:
            rebuilt_files = {name for output in outputs for name in output.files}
            sync_notebooks(course, sources, set(files), rebuilt_files)

        linked_data = (name for name in files if name.startswith("data/") and not name.endswith(".html"))
        target_errors = dict.fromkeys(error for output in outputs for error in output.errors)
        result = BuildResult(
            site=site,
            files=files,
            lectures=[deck.path.stem for deck in sources.decks],
            solutions=[
                deck.path.stem
                for deck in sources.decks + sources.assignments
                if are_solutions_released(course, deck)
            ],
            data=sorted({*list_wheel_data(wheel), *linked_data}),
            drafts=sources.drafts,
            false_claims=sorted(claim for item in executed for claim in item.false_claims),
            errors=[*errors, *execution_errors, *target_errors],
            warnings=sorted([*link_warnings, *(warning for item in executed for warning in item.warnings)]),
        )
        result_cache.store(result, (path for target in targets for path in target.input_files))
        return result


def get_site_directory(course: Course, *, instructor: bool = False, drafts: bool = False) -> Path:
    """Return where a site is built. Only the public site is in `_site/`."""
    if instructor or drafts:
        return course.cache / ("instructor" if instructor else "preview") / "site"
    return course.site


@contextmanager
def acquire_build_lock(course: Course) -> Iterator[None]:
    """Exclude other builds of `course`. The lock is reentrant, and is released if the process is killed."""
    course.cache.mkdir(exist_ok=True)
    lock = FileLock(course.cache / "lock", is_singleton=True)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        logger.info("Waiting for another build of this course to finish")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def report_failure(course: Course, scope: Scope, path: Path, error: CourseError) -> Diagnostic:
    """Raise `error` if the build cannot omit the document at `path`, and otherwise return a diagnostic."""
    if path not in course.pages:
        is_requested = scope.only is not None and scope.includes(*get_source_targets(course, path))
    else:
        is_requested = path.name == "index.qmd" and scope.includes(PAGES_TARGET)
    if scope.is_public or is_requested:
        raise error
    return Diagnostic(SourceLocation(course.get_relative_path(path)), f"omitted. {error}")


def collect_wheel(runner: Runner, sources: Sources) -> WheelContents:
    """Return the wheel's files: the library, and the data sets that published code loads."""
    names = map_parallel(
        lambda visible: find_published_datasets(runner, visible), sources.documents, runner.cancelled
    )
    return collect_wheel_contents(runner.course, set[str]().union(*names))


def list_wheel_data(wheel: WheelContents) -> set[str]:
    """Return the files of `data/` that are in `wheel`, as paths relative to the course."""
    return {name.removeprefix("lessonlib/") for name in wheel if name.startswith("lessonlib/data/")}


def execute_documents(
    runner: Runner, sources: Sources, scope: Scope, wheel: WheelContents
) -> tuple[list[ExecutedDocument], list[Diagnostic]]:
    """Execute the documents that `scope` needs. Also return a diagnostic for each one that is omitted."""
    course = runner.course

    def execute_one(visible: Document) -> ExecutedDocument | Diagnostic:
        try:
            document, run = execute_document(runner, visible)
            has_variants = visible.path in course.assignments + course.question_files
            variants = read_variants(visible, document, run, course.root / "data") if has_variants else []
        except CourseError as error:
            return report_failure(course, scope, visible.path, error)
        location = SourceLocation(course.get_relative_path(visible.path))
        false_claims = [Diagnostic(location, sentence) for sentence, is_true in run.claims if not is_true]
        warnings = find_misnamed_notes(visible) + run.diagnostics
        if visible.path in course.decks + course.assignments:
            warnings += find_unpublished_files(document, run, list_wheel_data(wheel))
            warnings += find_inline_random_draws(run)
        # The variants of a homework or of practice questions repeat the same diagnostics.
        return ExecutedDocument(
            document,
            run.answer_key,
            list(dict.fromkeys(false_claims)) if has_variants else false_claims,
            list(dict.fromkeys(warnings)),
            variants,
        )

    # The home page and the glossary draw on every lecture.
    decks = [
        deck for deck in sources.decks if scope.includes(PAGES_TARGET, *get_lecture_targets(deck.path.stem))
    ]
    pages = sources.pages if scope.includes(PAGES_TARGET) else []
    others = [
        document
        for document in sources.assignments + sources.practice
        if scope.includes(*get_source_targets(course, document.path))
    ]
    outcomes = map_parallel(execute_one, decks + pages + others, runner.cancelled)
    return (
        [outcome for outcome in outcomes if isinstance(outcome, ExecutedDocument)],
        [outcome for outcome in outcomes if isinstance(outcome, Diagnostic)],
    )


def prepare_lectures(
    runner: Runner, sources: Sources, scope: Scope, executed: list[ExecutedDocument]
) -> tuple[list[Lecture], list[Diagnostic]]:
    """Resolve each document's links and find its editable cells. Also return the broken references."""
    course, published = runner.course, [deck.path.stem for deck in sources.decks]

    def prepare_one(item: ExecutedDocument) -> tuple[Lecture, list[Diagnostic]]:
        document, warnings = resolve_lecture_links(item.document, course, published)
        document = resolve_site_content(add_term_anchors(document), course.settings)
        path = document.path
        variants = refresh_variants(item.variants, document)
        lecture = Lecture(document, course.settings, item.answer_key, variants=variants)
        if path in course.question_files:
            return replace(lecture, practice=build_practice(course, document, variants)), warnings
        if path in course.assignments and get_assignment_type(document) is AssignmentType.HOMEWORK:
            return replace(lecture, answer_key=""), warnings
        if path in course.decks:
            warnings += find_blank_slides(lecture.split_into_slides(document.blocks), document.slide_level)
            if not scope.includes(
                *(output_format.get_target(path.stem) for output_format in READING_FORMATS)
            ):
                return lecture, warnings
        return replace(
            lecture, editable_indices=find_editable_cells(course, document, item.answer_key)
        ), warnings

    prepared = map_parallel(prepare_one, executed, runner.cancelled)
    practice = {
        item.name: item.practice for item, _ in prepared if item.document.path in course.question_files
    }
    lectures = [
        replace(item, practice=practice.get(item.name, [])) if item.document.path in course.decks else item
        for item, _ in prepared
        if item.document.path not in course.question_files
    ]
    return lectures, list(dict.fromkeys(warning for _, warnings in prepared for warning in warnings))


def assemble_site(course: Course, scope: Scope, outputs: list[TargetOutput], vendor: Path) -> list[str]:
    """Copy `outputs` and the shared assets into the site, and return every file that builds own there."""
    target_files = {
        output.name: {name: path for name, path in output.files.items() if name != "search.json"}
        for output in outputs
    }
    retained = {name: files for name, files in scope.retained.items() if name not in target_files}
    indexes = [output.files["search.json"] for output in outputs if "search.json" in output.files]
    browser_files = list_files(course.root / "_extensions/course/browser")
    target_files["assets/shared"] = {
        **{f"assets/{name}": path for name, path in browser_files.items()},
        **list_served_files(vendor),
        "assets/styles.css": course.root / "styles.css",
        "search.json": merge_indexes(indexes, scope.site, retained, course.cache),
    }
    return manifest.update_site(scope.site, target_files, retained)
