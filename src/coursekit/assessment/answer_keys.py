"""Execute an assignment's variants, or a lecture's self-checks, with their keys, outside the site."""

from dataclasses import replace
from itertools import batched
from pathlib import Path

from coursekit.build.documents import execute_document
from coursekit.build.parallel import map_parallel
from coursekit.build.pipeline import acquire_build_lock
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.execution.runner import Runner
from coursekit.formats.lecture_links import resolve_lecture_links
from coursekit.parsing.blocks import Document, find_divs
from coursekit.parsing.loader import load_document
from coursekit.questions.assignment import Assignment
from coursekit.questions.bank import QuestionBank
from coursekit.questions.model import Question
from coursekit.questions.parser import parse_question
from coursekit.questions.sources import expand_for_export, expand_for_site
from coursekit.questions.variants import Variant, read_variants, refresh_variants
from coursekit.visibility.audience import filter_for_audience

VARIANTS_PER_PROCESS = 8


def execute_export_variants(course: Course, assignment: Assignment, variant_count: int) -> list[Variant]:
    """Execute variants 1 to `variant_count`, with their solutions, on every core."""
    bank, source = QuestionBank(course), assignment.document.path
    batches = [
        # Each batch has a path of its own, under which its run is cached.
        replace(
            expand_for_export(bank, assignment, numbers), path=source.with_suffix(f".export-{numbers[0]}.qmd")
        )
        for numbers in batched(range(1, variant_count + 1), VARIANTS_PER_PROCESS, strict=False)
    ]
    return _execute_batches(course, batches, source, with_solutions=True)


def execute_published_variants(course: Course, assignment: Assignment) -> list[Variant]:
    """Execute the variants that the homework's page has, with its versions but also with the rubrics."""
    document, source = expand_for_site(QuestionBank(course), assignment), assignment.document.path
    published = _execute_batches(course, [document], source, with_solutions=False)
    private = _execute_batches(course, [document], source, with_solutions=True)
    return [
        replace(variant, version=public.version) for public, variant in zip(published, private, strict=True)
    ]


def execute_self_checks(course: Course, deck: Path) -> list[Question]:
    """Return the public self-checks of the lecture `deck`."""
    document = QuestionBank(course).include_questions(
        load_document(course, deck), publishes_key=True, is_seeded=True
    )
    with acquire_build_lock(course):
        executed, _ = execute_document(Runner(course), filter_for_audience(course, document))
    divs = find_divs(_resolve_links(course, executed).blocks, "self-check")
    if not divs:
        raise CourseError(f"{course.get_relative_path(deck)} has no self-check to export.")
    return [parse_question(div, {}, f"self-check-{number}") for number, div in enumerate(divs, 1)]


def _execute_batches(
    course: Course, batches: list[Document], source: Path, *, with_solutions: bool
) -> list[Variant]:
    runner, name = Runner(course), course.get_relative_path(source)

    def execute_batch(document: Document) -> list[Variant]:
        visible = filter_for_audience(course, document, with_solutions=with_solutions)
        executed, run = execute_document(runner, visible)
        if false_claims := [claim.sentence for claim in run.claims if not claim.holds]:
            raise CourseError(f"{name}: this claim is false in at least one variant: {false_claims[0]}")
        variants = read_variants(visible, executed, run, course.root / "data")
        return refresh_variants(variants, _resolve_links(course, executed))

    with acquire_build_lock(course):
        variants = [
            variant for batch in map_parallel(execute_batch, batches, runner.cancelled) for variant in batch
        ]
    if not variants[0].questions:
        raise CourseError(f"{name} has no question. Include one with {{{{< question ID >}}}}.")
    return variants


def _resolve_links(course: Course, document: Document) -> Document:
    """Write references to lectures as plain text, since there is no site to link to."""
    return resolve_lecture_links(document, course, [])[0]
