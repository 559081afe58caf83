"""Prepare a lecture's practice questions for its reading page."""

import html
from dataclasses import replace

from coursekit.config.output_formats import PAGE
from coursekit.config.project import Course
from coursekit.execution.protocol import encode_answer_key
from coursekit.formats.narrative import flatten_layout
from coursekit.formats.practice import build_exercise
from coursekit.formats.self_check import build_self_check
from coursekit.live.cells import add_edit_buttons, attach_setup, find_editable_cells
from coursekit.parsing.blocks import Block, Div, Document, Heading, Text, find_divs
from coursekit.quarto.markdown import escape_markdown
from coursekit.quarto.pandoc import write_markdown
from coursekit.questions.model import QUESTION_CLASSES
from coursekit.questions.variants import VARIANT_CLASS, Variant


def build_practice(course: Course, bank_file: Document, variants: list[Variant]) -> list[Block]:
    """Return the page-only section with every variant of each question. The first variant is visible."""
    settings = course.settings
    documents = [replace(bank_file, blocks=variant.blocks) for variant in variants]
    keys = [encode_answer_key(variant.expectations) for variant in variants]
    editable_indices = find_editable_cells(course, documents[0], keys[0])  # every variant has the same code
    divs = [
        find_divs(attach_setup(add_edit_buttons(document, editable_indices).blocks, key), *QUESTION_CLASSES)
        for document, key in zip(documents, keys, strict=True)
    ]
    button = (
        f'<button type="button" class="new-numbers">{html.escape(settings.translate("New numbers"))}</button>'
    )

    def build_question(div: Div, number: int) -> Div:
        """Lay out `div` without its id, which its variants would repeat, or its points."""
        if div.has_class("self-check"):
            div = replace(div, attributes=f"{{.self-check{' .multiple' * div.has_class('multiple')}}}")
            return build_self_check(div, settings, "Practice", number)[0]
        exercise = find_divs(flatten_layout([replace(div, attributes="exercise")]), "exercise")[0]
        return build_exercise(exercise, settings, "Practice", number)

    blocks: list[Block] = []
    for index, question_divs in enumerate(zip(*divs, strict=True)):
        questions = [variant.questions[index] for variant in variants]
        is_varied = (
            len({(write_markdown(question.prompt), repr(question.parts)) for question in questions}) > 1
        )
        shown = [
            Div(f"{{.{VARIANT_CLASS}{' .selected' * (position == 0)}}}", [build_question(div, index + 1)])
            for position, div in enumerate(question_divs if is_varied else question_divs[:1])
        ]
        blocks.append(Div("practice", [*shown, *[Text(button)] * is_varied]))
    heading = Heading(2, escape_markdown(settings.translate("Practice")), "{#practice-questions}")
    return [Div(f"{{.in-forms .{PAGE.name}}}", [heading, *blocks])] if blocks else []
