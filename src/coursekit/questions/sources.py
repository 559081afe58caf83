"""Turn an assignment or a bank file into a document that can be executed."""

from collections.abc import Iterable
from dataclasses import replace

from coursekit.parsing.blocks import Document
from coursekit.questions.assignment import Assignment, AssignmentType
from coursekit.questions.bank import QuestionBank
from coursekit.questions.validation import (
    check_draws_are_seeded,
    check_keys_are_private,
    check_no_nested_questions,
)
from coursekit.questions.variants import is_randomized, repeat_variants, seed_questions

PRACTICE_VARIANT_COUNT = 5


def expand_for_site(bank: QuestionBank, assignment: Assignment) -> Document:
    """Return the source of the assignment's page: every variant of a homework, and the first of any other."""
    document = _include_questions(bank, assignment, publishes_key=not assignment.has_private_key)
    if assignment.is_graded:  # no inherited or course-wide setting may release its solutions
        document = _set_solutions(document, is_released=assignment.has_released_solutions)
    if assignment.type is not AssignmentType.HOMEWORK:
        return seed_questions(document)
    return _repeat_if_randomized(document, assignment.variant_count)


def expand_for_export(bank: QuestionBank, assignment: Assignment, numbers: Iterable[int]) -> Document:
    """Return the variants `numbers`, without anything that is shown only once solutions are released."""
    document = _include_questions(bank, assignment, publishes_key=False)
    return repeat_variants(_set_solutions(document, is_released=False), numbers)


def expand_practice(document: Document) -> Document:
    return _repeat_if_randomized(document, PRACTICE_VARIANT_COUNT)


def _include_questions(bank: QuestionBank, assignment: Assignment, *, publishes_key: bool) -> Document:
    document = bank.include_questions(assignment.document, publishes_key=publishes_key)
    check_no_nested_questions(document.blocks)
    if assignment.is_graded:
        check_keys_are_private(document.blocks)
    if assignment.type is AssignmentType.HOMEWORK:
        check_draws_are_seeded(document.blocks)
    return document


def _set_solutions(document: Document, *, is_released: bool) -> Document:
    return replace(document, metadata=document.metadata | {"solutions": is_released})


def _repeat_if_randomized(document: Document, variant_count: int) -> Document:
    return repeat_variants(document, range(1, 1 + (variant_count if is_randomized(document.blocks) else 1)))
