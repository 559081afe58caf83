"""Number exercises and self-checks: at the end of a lecture or page, or where they stand in an assignment."""

from dataclasses import replace

from coursekit.config.settings import Settings
from coursekit.formats.question_layout import build_question_title
from coursekit.formats.self_check import build_answer_section, build_self_check
from coursekit.parsing.blocks import Block, Cell, Div, Heading, Text, remove_divs, transform_blocks
from coursekit.parsing.conditions import extract_divs, wrap_in_conditions
from coursekit.quarto.markdown import escape_markdown
from coursekit.questions.model import QUESTION_CLASSES
from coursekit.questions.parser import parse_points


def move_practice_to_end(blocks: list[Block], settings: Settings) -> list[Block]:
    exercises, self_checks = extract_divs(blocks, "exercise"), extract_divs(blocks, "self-check")
    blocks = remove_divs(blocks, *QUESTION_CLASSES)
    if exercises:
        blocks.append(Heading(2, escape_markdown(settings.translate("Exercises"))))
    for number, (exercise, conditions) in enumerate(exercises, 1):
        exercise = exercise.with_children(remove_divs(exercise.children, "self-check"))
        blocks += wrap_in_conditions(conditions, [build_exercise(exercise, settings, "Exercise", number)])
    if self_checks:
        blocks.append(Heading(2, escape_markdown(settings.translate("Check yourself"))))
    all_reasons: list[Block] = []
    for number, (div, conditions) in enumerate(self_checks, 1):
        self_check, reasons = build_self_check(div, settings, "Question", number)
        blocks += wrap_in_conditions(conditions, [self_check])
        all_reasons += wrap_in_conditions(conditions, reasons)
    return blocks + build_answer_section(all_reasons, settings)


def number_questions(blocks: list[Block], settings: Settings) -> list[Block]:
    """Number exercises and self-checks in one sequence, without moving them."""
    all_reasons: list[Block] = []
    number = 0

    def number_question(block: Block) -> list[Block]:
        nonlocal number
        if not (isinstance(block, Div) and block.has_class(*QUESTION_CLASSES)):
            return [block]
        number += 1
        if block.has_class("exercise"):
            return [build_exercise(block, settings, "Question", number)]
        self_check, reasons = build_self_check(block, settings, "Question", number)
        all_reasons.extend(reasons)
        return [self_check]

    return transform_blocks(blocks, number_question) + build_answer_section(all_reasons, settings)


def build_exercise(div: Div, settings: Settings, noun: str, number: int) -> Div:
    """Title the flattened exercise `div` "NOUN NUMBER", and hide its starter cell's "not answered yet"."""
    blocks = [
        replace(block, options={"output": False} | block.options) if isinstance(block, Cell) else block
        for block in div.children
    ]
    title = ""
    match blocks:
        case [Div(children=[Text() as heading, *_]) as first, *rest] if first.has_class("subhead"):
            title, blocks = heading.text, rest
    return div.with_children(
        [build_question_title(settings, noun, number, title, parse_points(div)), *blocks]
    )
