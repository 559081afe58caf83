"""The question bank in `questions/`, and the rules for where its questions may appear."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
lazy from difflib import get_close_matches

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.parsing.attributes import parse_attributes
from coursekit.parsing.blocks import (
    Block,
    Cell,
    Div,
    Document,
    Heading,
    Text,
    find_divs,
    offset_location,
    transform_blocks,
    walk_blocks,
)
from coursekit.parsing.inline_syntax import mask_code_and_math
from coursekit.parsing.loader import load_document
from coursekit.questions.assignment import Assignment, parse_assignment
from coursekit.questions.model import QUESTION_CLASSES
from coursekit.questions.variants import seed_questions

SHORTCODE = re.compile(r"(?<!\{)\{\{<\s*question\b(.*?)>\}\}")


class BankEntry(NamedTuple):
    question: Div
    source: Path
    setup: list[Cell]  # the cells above the first question of its file

    def get_blocks(self, *, is_repeat: bool) -> list[Block]:
        """Return the question after its setup, which runs for each question so that none affects the next."""

        def hide_cell(cell: Cell) -> Cell:
            options = {"include": False, "publish-code": not cell.is_withheld, "collapse": True}
            return replace(cell, options=cell.options | options)

        return [*(map(hide_cell, self.setup) if is_repeat else self.setup), self.question]


class Reference(NamedTuple):
    identifier: str
    location: str
    start: int
    end: int


@dataclass(frozen=True)
class QuestionBank:
    """A course's questions and assignments, each loaded on first use."""

    course: Course

    @cached_property
    def documents(self) -> dict[Path, Document]:
        return {path: load_document(self.course, path) for path in self.course.question_files}

    @cached_property
    def entries(self) -> dict[str, BankEntry]:
        entries: dict[str, BankEntry] = {}
        for document in self.documents.values():
            for entry in _parse_entries(document):
                identifier = parse_attributes(entry.question.attributes).identifier
                if other := entries.get(identifier):
                    raise CourseError(
                        f"{entry.question.location}: the id '{identifier}' is already used at "
                        f"{other.question.location}."
                    )
                entries[identifier] = entry
        return entries

    @cached_property
    def graded_uses(self) -> dict[str, list[Assignment]]:
        """The homeworks and exams, drafts included, that use each question."""
        uses: dict[str, list[Assignment]] = {}
        for assignment in map(self.load_assignment, self.course.assignments):
            for reference in _find_all_references(assignment.document.blocks) if assignment.is_graded else ():
                for identifier in reference.identifier.split():  # an exam's malformed reference counts too
                    uses.setdefault(identifier, []).append(assignment)
        return uses

    def load_assignment(self, path: Path) -> Assignment:
        return parse_assignment(self.course, load_document(self.course, path))

    def include_questions(
        self, document: Document, *, publishes_key: bool, is_seeded: bool = False
    ) -> Document:
        """Replace each `{{< question ID >}}` in `document` with that question, after its file's setup cells.

        `publishes_key` rejects questions that are graded elsewhere. `is_seeded` includes the first variant.
        """
        included: dict[str, BankEntry] = {}

        def resolve_reference(reference: Reference) -> list[Block]:
            identifier, location = reference.identifier, reference.location
            if len(identifier.split()) != 1:
                raise CourseError(f"{location}: `question` takes one id and no options; got '{identifier}'.")
            if identifier not in self.entries:
                suggestions = "".join(
                    f" Did you mean '{name}'?" for name in get_close_matches(identifier, self.entries, n=1)
                )
                raise CourseError(
                    f"{location}: no question in questions/ has the id '{identifier}'.{suggestions}"
                )
            if identifier in included:
                raise CourseError(f"{location}: the question '{identifier}' is included twice.")
            for assignment in self.graded_uses.get(identifier, ()) if publishes_key else ():
                if assignment.has_private_key:
                    raise CourseError(
                        f"{location}: this would publish the key of '{identifier}', which is graded in "
                        f"{self.course.get_relative_path(assignment.document.path)}. Use another question."
                    )
            entry = self.entries[identifier]
            blocks = entry.get_blocks(
                is_repeat=any(other.source == entry.source for other in included.values())
            )
            included[identifier] = entry
            return seed_questions(replace(document, blocks=blocks)).blocks if is_seeded else blocks

        def expand_block(block: Block) -> list[Block]:
            if not isinstance(block, Text) or not (references := _find_references(block)):
                return [block]
            blocks: list[Block] = []
            start = 0
            for reference in references:
                blocks += [*_slice_text(block, start, reference.start), *resolve_reference(reference)]
                start = reference.end
            return blocks + _slice_text(block, start, len(block.text))

        blocks = transform_blocks(document.blocks, expand_block)
        return replace(document, blocks=blocks) if included else document

    def select_practice(self, path: Path) -> Document | None:
        """Return the file `path` with only its questions that are classed `.practice` and never graded."""
        document = self.documents[path]
        entries = {
            entry.question.location: entry
            for identifier, entry in self.entries.items()
            if entry.source == path
            and entry.question.has_class("practice")
            and identifier not in self.graded_uses
        }
        if entries and path.stem not in (deck.stem for deck in self.course.decks):
            raise CourseError(
                f"{next(iter(entries))}: a practice question goes on the page of the deck with its file's "
                f"name, and there is no slides/{path.name}. Rename the file, or remove the class `.practice`."
            )
        # Headings stay until the audience filter has run, because one can hide the questions under it.
        blocks: list[Block] = []
        for block in document.blocks:
            if isinstance(block, Heading):
                blocks.append(block)
            elif block.location in entries:
                blocks += entries[block.location].get_blocks(is_repeat=False)
        return replace(document, blocks=blocks) if entries else None


def _parse_entries(document: Document) -> list[BankEntry]:
    setup: list[Cell] = []
    entries: list[BankEntry] = []
    for block in document.blocks:
        if isinstance(block, Div) and block.has_class(*QUESTION_CLASSES):
            if not parse_attributes(block.attributes).identifier:
                raise CourseError(
                    f"{block.location}: a question in the bank needs an id, as in ::: "
                    f"{{#slope .exercise points=2}}"
                )
            entries.append(BankEntry(block, document.path, setup))
        elif isinstance(block, Cell):
            if entries:
                raise CourseError(
                    f"{block.location}: put this cell inside a question, or above the first one."
                )
            setup.append(block)
        if isinstance(block, Div) and (nested := find_divs(block.children, *QUESTION_CLASSES)):
            raise CourseError(
                f"{nested[0].location}: a question in the bank cannot be inside another block. "
                f"Is a ::: missing above it?"
            )
    return entries


def _find_all_references(blocks: list[Block]) -> list[Reference]:
    return [
        reference
        for block in walk_blocks(blocks)
        if isinstance(block, Text)
        for reference in _find_references(block)
    ]


def _find_references(block: Text) -> list[Reference]:
    if block.verbatim or not SHORTCODE.search(block.text):
        return []
    return [
        Reference(
            match[1].strip(" \"'#"),
            offset_location(block.location, block.text.count("\n", 0, match.start())),
            *match.span(),
        )
        for match in SHORTCODE.finditer(mask_code_and_math(block.text))
    ]


def _slice_text(block: Text, start: int, end: int) -> list[Block]:
    text, location = block.text[start:end], offset_location(block.location, block.text.count("\n", 0, start))
    return [replace(block, text=text, location=location)] if text.strip() else []
