"""Load, filter and execute documents, and report what their notebooks will lack."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from coursekit.build.withheld_dependencies import WithheldDependency, find_withheld_dependencies
from coursekit.config.project import Course
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.errors import CourseError
from coursekit.execution.protocol import InlineResult, StepResult
from coursekit.execution.runner import ExecutionResult, Runner
from coursekit.execution.steps import apply_results, plan_execution
from coursekit.parsing import privacy_lint
from coursekit.parsing.blocks import Cell, Div, Document, Text, find_cells, find_divs, remove_divs
from coursekit.parsing.loader import is_declared_draft, is_draft, load_document
from coursekit.questions.assignment import AssignmentType, parse_assignment
from coursekit.questions.bank import QuestionBank
from coursekit.questions.sources import expand_for_site, expand_practice
from coursekit.visibility.audience import filter_for_audience
from coursekit.visibility.datasets import find_dataset_references
from coursekit.visibility.hidden_code import remove_private_code

NOTEBOOK_NOTICE = (
    "This notebook cannot be re-run, because it needs code that is not published. Its outputs are stored."
)


@dataclass
class Sources:
    """The decks and pages of a site, filtered for its audience and not yet executed."""

    decks: list[Document]
    pages: list[Document]
    drafts: list[Path]  # excluded from the site
    unreadable: dict[Path, CourseError]
    assignments: list[Document] = field(default_factory=list)
    practice: list[Document] = field(default_factory=list)  # each is named after its deck

    @property
    def documents(self) -> list[Document]:
        return self.decks + self.pages + self.assignments + self.practice


def load_sources(course: Course, *, instructor: bool, with_drafts: bool) -> Sources:
    """Load the site's documents. Exams count as drafts, since they are never published."""
    sources, bank = Sources([], [], [], {}), QuestionBank(course)

    def load_visible(path: Path) -> Document | None:
        if not with_drafts and (path in course.excluded_sources or is_declared_draft(course, path)):
            return None
        document = load_document(course, path)
        if not with_drafts and is_draft(document.metadata):
            return None
        if path in course.assignments:
            assignment = parse_assignment(course, document)
            if assignment.type is AssignmentType.EXAM and not with_drafts:
                return None
            document = expand_for_site(bank, assignment)
        else:
            document = bank.include_questions(document, publishes_key=True, is_seeded=True)
        return filter_for_audience(course, document, instructor=instructor)

    for paths, documents in (
        (course.decks, sources.decks),
        (course.pages, sources.pages),
        (course.assignments, sources.assignments),
    ):
        for path in paths:
            try:
                if document := load_visible(path):
                    documents.append(document)
                else:
                    sources.drafts.append(path)
            except CourseError as error:
                sources.unreadable[path] = error

    deck_names = {deck.path.stem for deck in sources.decks}
    for path in course.question_files:
        try:
            is_withheld = path in course.excluded_sources or is_declared_draft(course, path)
            practice = bank.select_practice(path) if with_drafts or not is_withheld else None
            if practice and path.stem in deck_names and (with_drafts or not is_draft(practice.metadata)):
                sources.practice.append(
                    filter_for_audience(course, expand_practice(practice), instructor=instructor)
                )
        except CourseError as error:
            sources.unreadable[path] = error
    return sources


def load_and_execute(
    course: Course, path: Path, *, instructor: bool = False
) -> tuple[Document, ExecutionResult]:
    document = QuestionBank(course).include_questions(
        load_document(course, path), publishes_key=True, is_seeded=True
    )
    visible = filter_for_audience(course, document, instructor=instructor)
    return execute_document(Runner(course), visible)


def execute_document(runner: Runner, visible: Document) -> tuple[Document, ExecutionResult]:
    """Execute `visible`, and return it with its outputs and without its claims or withheld source."""
    executed, run = _apply_execution(runner, visible)
    local_modules = _find_local_modules(run)
    document = remove_private_code(executed, local_modules)
    for cell in find_cells(document.blocks):
        for output in cell.outputs:  # generated Markdown has not passed through the audience filter
            printed = output.get("text", "") if cell.options.get("output") == "asis" else ""
            privacy_lint.check_generated_markdown(
                output.get("data", {}).get("text/markdown", printed), cell.location
            )
    course = runner.course
    has_notebook = visible.path in course.decks + course.assignments or (
        visible.path in course.pages and find_divs(document.blocks, "exercise")
    )
    if has_notebook and (
        dependencies := find_withheld_dependencies(executed.blocks, run.results, local_modules)
    ):
        notice = Text(f"**{runner.course.settings.translate(NOTEBOOK_NOTICE)}**")
        blocks = [Div('{.content-visible when-format="ipynb"}', [notice]), *document.blocks]
        return replace(document, blocks=blocks), replace(run, diagnostics=_create_diagnostics(dependencies))
    return document, run


def find_published_datasets(runner: Runner, visible: Document) -> set[str]:
    """Return the data sets that the published cells load. Execute `visible` only if parsing cannot tell."""
    references = [find_dataset_references(cell.code) for cell in _find_published_cells(visible)]
    names = {name for reference in references for name in reference.names}
    if any(reference.needs_execution for reference in references) or (
        references and runner.has_library_loader
    ):
        with suppress(CourseError):  # it is reported when the document itself is built
            executed, run = _apply_execution(runner, visible)
            dependencies = find_withheld_dependencies(executed.blocks, run.results, _find_local_modules(run))
            # Withheld code may have chosen what such a cell loads, and what any later cell loads.
            first_dependent = dependencies[0].consumer.step_id if dependencies else None
            for cell in _find_published_cells(executed):
                if cell.step_id == first_dependent:
                    break
                names.update(run.results[cell.step_id].datasets if cell.step_id else ())
    return names


def find_unpublished_files(document: Document, run: ExecutionResult, published: set[str]) -> list[Diagnostic]:
    """Report the files that the notebook's cells read and that a student will not have."""
    diagnostics: dict[Path, Diagnostic] = {}
    for cell in _find_published_cells(document):
        result = run.results.get(cell.step_id, StepResult())
        for path in map(Path, result.files_read):
            # A library's own settings lie outside the course. In data/, lessonlib reads the data sets that
            # it loads, and every labelled one in its search for axis labels.
            is_read_by_library = (
                path.parts[0] == ".."
                or path.as_posix() in published
                or (path.parts[0] == "data" and path.stem in result.datasets)
                or f"data/{path.stem}.toml" in result.files_read
            )
            if path.name in cell.code or not is_read_by_library:
                message = (
                    f"the student's notebook will not run: it needs {path.as_posix()}. {_format_remedy(path)}"
                )
                diagnostics.setdefault(path, Diagnostic(SourceLocation(cell.location), message))
    return list(diagnostics.values())


def find_inline_random_draws(run: ExecutionResult) -> list[Diagnostic]:
    """Report inline expressions that advance a generator before a cell. The notebook omits their code."""
    public_steps = [step for step in run.steps if not step.private_kind]
    return [
        Diagnostic(
            SourceLocation(step.location),
            "this draws a random number, which the notebook will not. Draw it in a cell.",
        )
        for index, step in enumerate(public_steps)
        if isinstance(result := run.results[step.identifier], InlineResult)
        and result.advances_generator
        and not all(later_step.is_inline for later_step in public_steps[index:])
    ]


def _apply_execution(runner: Runner, visible: Document) -> tuple[Document, ExecutionResult]:
    """Execute `visible`. The returned document still has its private source."""
    plan = plan_execution(visible)
    run = runner.execute_steps(visible, plan.steps)
    return apply_results(plan.template, run.results), run


def _find_published_cells(document: Document) -> list[Cell]:
    return [
        cell
        for cell in find_cells(remove_divs(document.blocks, "claims", "instructor"))
        if not cell.is_withheld
    ]


def _find_local_modules(run: ExecutionResult) -> set[str]:
    """Return the names under which the author's own, unpublished modules can have been imported."""
    paths = [
        Path(name) for result in run.results.values() for name in result.files_read if name.endswith(".py")
    ]
    return {name for path in paths for name in (path.stem, path.parent.name)}


def _create_diagnostics(dependencies: list[WithheldDependency]) -> list[Diagnostic]:
    """Create one diagnostic for each withheld cell, which names the first cell that needs it."""
    diagnostics: dict[str, Diagnostic] = {}
    for consumer, name, provider in dependencies:
        message = (
            f"the student's notebook cannot be re-run: {consumer.location} needs `{name.strip('<>')}` "
            "from this cell, whose code is withheld. "
            "If the cell holds nothing private, give it `#| publish-code: true`."
        )
        diagnostics.setdefault(provider.location, Diagnostic(SourceLocation(provider.location), message))
    return list(diagnostics.values())


def _format_remedy(path: Path) -> str:
    if path.suffix == ".py":
        return f"To publish it, move it to src/lessonlib/ and write: from lessonlib import {path.stem}"
    if path.suffix == ".csv":
        return f'To publish it, put it in data/ and read it with ll.load("{path.stem}")'
    return f'To publish its table, save that as data/{path.stem}.csv and read it with ll.load("{path.stem}")'
