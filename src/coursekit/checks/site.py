"""Build the site, and run every check on its decks and pages."""

from pathlib import Path

from playwright.sync_api import Browser, Error

from coursekit.build.pipeline import acquire_build_lock, build_site
from coursekit.build.scope import get_source_targets
from coursekit.checks.links import LinkChecker
from coursekit.checks.lost_content import find_dropped_tex, find_lost_content
from coursekit.checks.page_inspection import inspect_page
from coursekit.config.output_formats import OUTPUT_FORMATS
from coursekit.config.project import Course
from coursekit.console import log_step, track_progress
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.errors import CourseError
from coursekit.questions.bank import QuestionBank
from coursekit.server.static import serve_site
lazy from coursekit.assessment.answer_keys import execute_export_variants


def check_site(course: Course, browser: Browser, source: Path | None = None) -> list[Diagnostic]:
    """Return the diagnostics of the deck or assignment `source`, or else of the whole site, in order."""
    targets = get_source_targets(course, source) if source else None
    literal_text = _collect_literal_text(course)
    with acquire_build_lock(course):
        result = build_site(course, targets)
        if source in result.drafts:
            result = build_site(course, targets, drafts=True)
        published = [
            path for path in course.decks + course.pages + course.assignments if path not in result.drafts
        ]
        sources = [source] if source else published
        unbuilt = {name for path in published if path not in sources for name in _list_outputs(course, path)}
        diagnostics = [
            Diagnostic(location, f"no longer true: {text}") for location, text in result.false_claims
        ]
        diagnostics += result.errors + result.warnings
        for path in course.assignments:
            diagnostics += (
                _check_answer_keys(course, path)
                if path == source or (path in published and not source)
                else []
            )
        with serve_site(result.site) as address, track_progress(len(sources)) as progress:
            links = LinkChecker(result.site, address, unbuilt)
            for path in sources:
                log_step(f"Checking {course.get_relative_path(path)}")
                diagnostics += find_dropped_tex(course, path)
                diagnostics += find_lost_content(course, path, result.site)
                diagnostics += _inspect_outputs(course, path, browser, links, literal_text)
                progress.advance()
    return sorted(diagnostics, key=lambda diagnostic: diagnostic.location)


def _check_answer_keys(course: Course, path: Path) -> list[Diagnostic]:
    """Run every variant of graded work with its solutions and rubrics, which the site's build leaves out."""
    assignment = QuestionBank(course).load_assignment(path)
    try:
        if assignment.is_graded:
            execute_export_variants(course, assignment, assignment.variant_count)
    except CourseError as error:
        return [Diagnostic(SourceLocation(course.get_relative_path(path)), str(error))]
    return []


def _collect_literal_text(course: Course) -> str:
    """Return the settings and column names, which are shown verbatim even if they look like TeX."""
    texts = [course.settings.title, course.settings.instructor, course.settings.institution]
    for path in (course.root / "data").glob("*.csv"):
        with path.open(encoding="utf-8", errors="replace") as file:
            texts.append(file.readline())
    return "\n".join(texts)


def _list_outputs(course: Course, path: Path) -> list[str]:
    if path in course.decks:
        return [output_format.get_path(path.stem) for output_format in OUTPUT_FORMATS]
    return [course.get_relative_path(path.with_suffix(".html"))]


def _inspect_outputs(
    course: Course, path: Path, browser: Browser, links: LinkChecker, literal_text: str
) -> list[Diagnostic]:
    diagnostics: list[Diagnostic] = []
    pages = [name for name in _list_outputs(course, path) if name.endswith(".html")]
    for name, source in zip(pages, (course.get_relative_path(path), *pages[1:]), strict=True):
        if not (links.site / name).exists():
            continue  # the build has reported the error
        try:
            page_diagnostics = inspect_page(browser, name, source, links, literal_text)
        except Error as error:
            message = f"could not be checked: {error.message.splitlines()[0]}"
            page_diagnostics = [Diagnostic(SourceLocation(source), message)]
        # A reading page repeats its deck's content, and therefore most of its diagnostics.
        reported = {diagnostic.message.replace(" in the notes:", ":") for diagnostic in diagnostics}
        diagnostics += [diagnostic for diagnostic in page_diagnostics if diagnostic.message not in reported]
    return diagnostics
