"""Lay out a homework's page from the `Question` model. It has every variant, and no key until release."""

import html
from dataclasses import replace
from urllib.parse import quote

from coursekit.config.output_formats import NOTEBOOK
from coursekit.config.settings import Settings
from coursekit.formats.lecture import Lecture, create_format_link
from coursekit.formats.question_layout import (
    build_answer_key,
    build_assignment_details,
    build_question_title,
    replace_questions,
)
from coursekit.formats.reading_document import ReadingDocument, create_reading_document
from coursekit.parsing.blocks import Block, Cell, Div, Text
from coursekit.quarto.markdown import escape_markdown
from coursekit.questions.cells import remove_answer_cells
from coursekit.questions.model import Part, PartType, Question
from coursekit.questions.variants import VARIANT_CLASS, Variant

# A browser compiles these with the `v` flag, under which - and / need escaping inside brackets.
STUDENT_ID_PATTERN = r"\s*[A-Za-z0-9][A-Za-z0-9._@\/\-]{0,63}\s*"
NUMBER_PATTERN = r"\s*[+\-−]?(\d+[.,]?\d*|[.,]\d+)([eE][+\-]?\d+)?\s*"
MAX_ANSWER_LENGTH = 30_000  # as in lessonlib.teaching.recording


def get_notebook_filename(name: str, variant: Variant, variant_count: int) -> str:
    return (
        f"{name}-variant-{variant.number}{NOTEBOOK.suffix}" if variant_count > 1 else name + NOTEBOOK.suffix
    )


def build_homework_page(page: Lecture) -> ReadingDocument:
    settings, variants = page.settings, page.variants
    shows_key = page.document.metadata["solutions"] is True

    def translate(phrase: str) -> str:
        return html.escape(settings.translate(phrase))

    def build_question(question: Question, number: int) -> list[Block]:
        blocks = [
            build_question_title(settings, "Question", number, question.title, question.points),
            *remove_answer_cells(question.prompt),
            *(block for part in question.parts for block in _build_fields(settings, part)),
        ]
        key = build_answer_key(settings, question) if shows_key else question.solution
        return [Div("homework-question", [*blocks, Div("answer", key)] if key else blocks)]

    def build_variant(variant: Variant) -> list[Block]:
        url = quote(get_notebook_filename(page.name, variant, len(variants)))
        link = Div("forms", [Text(create_format_link(settings, NOTEBOOK, url))])
        return [link, *replace_questions(variant, build_question)]

    id_form = (
        f'<form class="student-id" data-assignment="{html.escape(page.name)}" '
        f'data-versions="{" ".join(variant.version for variant in variants)}">'
        f'<label for="student-id">{translate("Your student ID")}</label>'
        f'<input id="student-id" type="text" required pattern="{STUDENT_ID_PATTERN}" '
        f'autocapitalize="off" spellcheck="false">'
        f"<button>{translate('Show my questions')}</button></form>"
    )
    warning = translate("The questions have changed since you answered. Check each answer again.")
    outdated_notice = f'<p class="outdated-answers" role="alert" hidden><strong>{warning}</strong></p>'
    save_button = (
        f'<p><button type="button" class="save-answers">{translate("Save my answers as a file")}</button>'
        f'<span class="answer-count" role="status" '
        f'data-template="{translate("{count} of {total} answered")}"></span></p>'
    )
    instructions = [
        settings.translate("Answer here and save the file, or use the notebook. Hand in one of the two."),
        settings.translate("Give each number to at least three significant digits."),
    ]
    body = _merge_variants(list(map(build_variant, variants)))
    blocks: list[Block] = [
        build_assignment_details(page.document, settings, variants[0].questions),
        _create_html(id_form + outdated_notice),
        Div("homework", [Text(escape_markdown(" ".join(instructions))), *body, _create_html(save_button)]),
    ]
    front_matter = page.document.front_matter | {"search": False, "toc": False}
    return create_reading_document(replace(page.document, front_matter=front_matter, blocks=blocks), {})


def _build_fields(settings: Settings, part: Part) -> list[Block]:
    name = html.escape(part.name)
    if part.options:
        input_type = "radio" if part.type is PartType.SINGLE_CHOICE else "checkbox"
        notice: list[Block] = [Text(f"*{escape_markdown(settings.translate('Choose all that apply.'))}*")] * (
            input_type == "checkbox"
        )
        return notice + [
            Text(
                f'<label class="choice"><input type="{input_type}" name="{name}" '
                f'data-answer="{name}" value="{option.letter}">'
                f" **{option.letter}** <span>{option.text}</span></label>"
            )
            for option in part.options
        ]
    if part.type is PartType.WRITTEN:
        label = html.escape(settings.translate("Your answer"))
        fields = (
            f'<label>{label}<textarea data-answer="{name}" rows="6" '
            f'maxlength="{MAX_ANSWER_LENGTH}"></textarea></label>'
        )
    elif part.type is PartType.TRUE_FALSE:
        fields = f"<span>{name}</span>" + "".join(
            f'<label class="choice"><input type="radio" name="{name}" data-answer="{name}" '
            f'value="{value}">{value}</label>'
            for value in (True, False)
        )
    else:
        constraint = f'pattern="{NUMBER_PATTERN}"' if part.type is PartType.NUMERIC else 'maxlength="200"'
        fields = "".join(
            f'<label>{html.escape(label)}<input type="text" data-answer="{name}" {constraint} '
            f'autocomplete="off"></label>'
            for label in part.field_labels
        )
    return [_create_html(f'<div class="answer-fields">{fields}</div>')]


def _merge_variants(variants: list[list[Block]]) -> list[Block]:
    """Keep one copy of each block that all `variants` share, and put the others in `variant` divs."""

    def wrap_blocks(alternatives: list[list[Block]]) -> list[Block]:
        return [
            Div(f"{{.{VARIANT_CLASS} data-variant={number}}}", blocks)
            for number, blocks in enumerate(alternatives, 1)
        ]

    def get_content(block: Block) -> object:
        return (block.code, block.options, block.outputs) if isinstance(block, Cell) else block

    if len(set(map(len, variants))) > 1:
        return wrap_blocks(variants)
    merged: list[Block] = []
    for blocks in zip(*variants, strict=True):
        first, divs = blocks[0], [block for block in blocks if isinstance(block, Div)]
        if isinstance(first, Cell) and first.is_hidden:
            continue
        if all(get_content(block) == get_content(first) for block in blocks):
            merged.append(first)
        elif len(divs) == len(blocks) and len({div.attributes for div in divs}) == 1:
            merged.append(divs[0].with_children(_merge_variants([div.children for div in divs])))
        else:
            merged += wrap_blocks([[block] for block in blocks])
    return merged


def _create_html(source: str) -> Text:
    return Text(f"```{{=html}}\n{source}\n```", verbatim=True, is_html=True)
