"""Seed a document's questions, repeat the document for each variant, and read the variants back after a run.

All the variants run as one document, so that they share a process. Each is a `variant` div in it.
"""

import ast
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from coursekit.errors import CourseError
from coursekit.execution.protocol import Expectation
from coursekit.execution.runner import ExecutionResult
from coursekit.execution.steps import plan_execution
from coursekit.filesystem import compute_hash
from coursekit.parsing.attributes import parse_attributes
from coursekit.parsing.blocks import (
    Block,
    Cell,
    Div,
    Document,
    Heading,
    Text,
    find_cells,
    find_divs,
    remove_divs,
    transform_blocks,
    walk_blocks,
)
from coursekit.parsing.python_source import parse_statements
from coursekit.questions.cells import KEY_CLASSES, SEED_NAME, prepare_cells, reads_seed
from coursekit.questions.model import QUESTION_CLASSES, Question
from coursekit.questions.parser import parse_question
from coursekit.questions.tolerance import check_mistakes_are_distinct

VARIANT_CLASS = "variant"


@dataclass(frozen=True)
class Variant:
    number: int
    blocks: list[Block]  # executed, and still with each self-check's key
    questions: list[Question]  # one for each question div in `blocks`
    version: str  # changes when the right answers may have; reveals nothing about them

    @property
    def expectations(self) -> dict[str, Expectation]:
        return {
            part.name: part.expectation
            for question in self.questions
            for part in question.parts
            if part.expectation
        }


def is_randomized(blocks: list[Block]) -> bool:
    """Return whether any code in `blocks` reads `seed`."""
    return any(reads_seed(step.code) for step in plan_execution(Document(Path(), {}, blocks)).steps)


def seed_questions(document: Document, variant: int = 1) -> Document:
    """Prepare each question's cells, and define `seed` for `variant` wherever code reads it.

    A question's seed depends only on its id and on `variant`, so it is the same in every assignment.
    """

    def create_seed_cell(name: str, blocks: list[Block], location: str) -> Cell:
        """Create the cell that defines `seed`. It is shown only if code that is shown reads it."""
        seed = zlib.crc32(f"{name} {variant}".encode()) % 10**9
        cells = find_cells(remove_divs(blocks, *KEY_CLASSES))
        is_shown = any(
            cell.options.get("echo") and not cell.is_withheld and reads_seed(cell.code) for cell in cells
        )
        return Cell(
            f"{SEED_NAME} = {seed}",
            {"include": is_shown, "echo": True, "edit": False, "publish-code": True},
            location,
        )

    question_count = 0

    def prepare_question(block: Block) -> list[Block]:
        nonlocal question_count
        if not (isinstance(block, Div) and block.has_class(*QUESTION_CLASSES)):
            return [block]
        question_count += 1
        question = prepare_cells(block)
        if find_divs(block.children, "rubric"):  # a public page has no rubric, but needs its answer box
            attributes = block.attributes if "{" in block.attributes else f"{{.{block.attributes}}}"
            question.attributes = attributes.removesuffix("}") + " .written}"
        name = parse_attributes(block.attributes).identifier or f"{document.path.stem} {question_count}"
        if is_randomized([block]):
            index = int(isinstance(question.children[0], Heading))  # a title must stay first
            question.children.insert(index, create_seed_cell(name, question.children, block.location))
        return [question]

    blocks = transform_blocks(document.blocks, prepare_question)
    if is_randomized(shared_blocks := remove_divs(document.blocks, *QUESTION_CLASSES)):
        blocks.insert(0, create_seed_cell(document.path.stem, shared_blocks, ""))
    return replace(document, blocks=blocks)


def repeat_variants(document: Document, numbers: Iterable[int]) -> Document:
    """Return a document with a `variant` div for each of `numbers`."""

    def remove_label(block: Block) -> list[Block]:
        """Remove a cell's label, which Quarto requires to be unique."""
        if isinstance(block, Cell):
            return [
                replace(
                    block, options={name: value for name, value in block.options.items() if name != "label"}
                )
            ]
        return [block]

    document = replace(document, blocks=transform_blocks(document.blocks, remove_label))
    blocks: list[Block] = [
        Div(f"{{.{VARIANT_CLASS} data-variant={number}}}", seed_questions(document, number).blocks)
        for number in numbers
    ]
    return replace(document, blocks=blocks)


def read_variants(
    visible: Document, executed: Document, run: ExecutionResult, data_directory: Path
) -> list[Variant]:
    """Return the variants of a document, given before and after its `run`. There is at least one."""
    sources, results = (
        find_divs(document.blocks, VARIANT_CLASS) or [Div("{data-variant=1}", document.blocks)]
        for document in (plan_execution(visible).template, executed)
    )
    variants = []
    for source, result in zip(sources, results, strict=True):
        number = int(parse_attributes(source.attributes).values("data-variant")[0])
        try:
            questions = _read_questions(source, result, run)
        except CourseError as error:
            raise CourseError(f"{error} (variant {number})" if len(sources) > 1 else error) from None
        variants.append(
            Variant(
                number, result.children, questions, _compute_version(source, questions, run, data_directory)
            )
        )
    return variants


def refresh_variants(variants: list[Variant], document: Document) -> list[Variant]:
    """Return `variants` with the text of `document`, a copy of theirs in which links are resolved."""
    bodies = [div.children for div in find_divs(document.blocks, VARIANT_CLASS)] or [document.blocks]

    def refresh_question(question: Question, div: Div) -> Question:
        expectations = {part.name: part.expectation for part in question.parts if part.expectation}
        return parse_question(div, expectations, question.identifier)

    return [
        replace(
            variant,
            blocks=blocks,
            questions=list(
                map(refresh_question, variant.questions, find_divs(blocks, *QUESTION_CLASSES), strict=True)
            ),
        )
        for variant, blocks in zip(variants, bodies, strict=False)
    ]


def _read_questions(source: Div, result: Div, run: ExecutionResult) -> list[Question]:
    questions: list[Question] = []
    locations: dict[str, str] = {}
    divs = zip(
        find_divs(source.children, *QUESTION_CLASSES),
        find_divs(result.children, *QUESTION_CLASSES),
        strict=True,
    )
    for number, (source_div, div) in enumerate(divs, 1):
        steps = [run.results[cell.step_id] for cell in find_cells(source_div.children) if cell.step_id]
        expectations = {name: value for step in steps for name, value in step.expectations.items()}
        questions.append(question := parse_question(div, expectations, f"question-{number}"))
        for part in question.parts:
            check_mistakes_are_distinct(part, question.location)
            if part.name in locations:
                raise CourseError(
                    f"{question.location}: the answer name '{part.name}' is already used at "
                    f"{locations[part.name]}. Rename one."
                )
            locations[part.name] = question.location
    return questions


def _compute_version(
    source: Div, questions: list[Question], run: ExecutionResult, data_directory: Path
) -> str:
    """Hash what a student answers: code, data, options and the prompts' numbers, but not their wording.

    The key is left out, so that it cannot be guessed from the hash, and can be corrected before grading.
    """
    cells = find_cells(remove_divs(source.children, *KEY_CLASSES))
    code = [ast.unparse(statement) for cell in cells for statement in parse_statements(cell.code)]
    datasets = sorted({name for cell in cells if cell.step_id for name in run.results[cell.step_id].datasets})
    prompts = (
        block for question in questions for block in walk_blocks(question.prompt) if isinstance(block, Text)
    )
    numbers = [re.findall(r"[-−]?\d+", block.text) for block in prompts]
    parts = [
        (part.name, [option.text for option in part.options])
        for question in questions
        for part in question.parts
    ]
    return compute_hash(
        code, [data_directory / f"{name}.csv" for name in datasets], list(filter(None, numbers)), parts
    )[:10]
