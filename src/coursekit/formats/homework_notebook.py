"""Write a homework's notebooks, one for each variant. They record answers, and never hold a key."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from coursekit.config.output_formats import NOTEBOOK
from coursekit.config.project import Course
from coursekit.formats.homework import get_notebook_filename
from coursekit.formats.images import load_course_image
from coursekit.formats.lecture import Lecture
from coursekit.formats.notebook import create_code_cells, create_install_cell
from coursekit.formats.notebook_checksum import serialize_with_checksum
from coursekit.formats.question_layout import (
    build_assignment_details,
    build_question_title,
    label_hints,
    list_options,
    replace_questions,
)
from coursekit.parsing.blocks import Block, Cell, Div, Heading, Text, find_cells, remove_divs
from coursekit.parsing.conditions import filter_for_format
from coursekit.quarto.ipynb import create_markdown_cell, create_notebook
from coursekit.quarto.markdown import escape_markdown
from coursekit.quarto.pandoc import IMAGE_LINK, convert_fragments
from coursekit.questions.cells import KEY_CLASSES, convert_to_recording, find_calls, is_answer_cell
from coursekit.questions.model import PartType, Question
from coursekit.questions.variants import VARIANT_CLASS, Variant

STUDENT_CELL = """\
import lessonlib as ll

student_id = ""  # type your student ID between the quotes
ll.record_student(
    student_id, assignment={name!r}, version={version!r}, variant={number}, variant_count={count}
)"""
MARKDOWN_FORMAT = "gfm-tex_math_gfm+tex_math_dollars-raw_html"


def build_homework_notebooks(
    course: Course, page: Lecture, wheel_filename: str, fonts: Path
) -> dict[str, str]:
    """Return the JSON of each variant's notebook, by file name."""
    notebooks = [
        list(_group_cells(_lay_out_variant(page, variant, wheel_filename))) for variant in page.variants
    ]
    items = [item for notebook in notebooks for item in notebook]
    markdown = convert_fragments([item for item in items if isinstance(item, str)], f"--to={MARKDOWN_FORMAT}")
    code_cells = iter(create_code_cells([item for item in items if isinstance(item, Cell)], fonts))

    def embed_image(link: re.Match[str]) -> str:
        return link[1] + load_course_image(course, page.document.path.parent, link[2]).data_url

    return {
        get_notebook_filename(page.name, variant, len(page.variants)): serialize_with_checksum(
            create_notebook(
                [
                    next(code_cells)
                    if isinstance(item, Cell)
                    else create_markdown_cell(IMAGE_LINK.sub(embed_image, markdown[item]))
                    for item in notebook
                ]
            )
        )
        for variant, notebook in zip(page.variants, notebooks, strict=True)
    }


def _lay_out_variant(page: Lecture, variant: Variant, wheel_filename: str) -> list[Block]:
    settings = page.settings

    def build_question(question: Question, number: int) -> list[Block]:
        blocks = [
            build_question_title(settings, "Question", number, question.title, question.points),
            *label_hints(settings, question.prompt),
        ]
        checked_names = {
            ast.literal_eval(call.args[0])
            for cell in find_cells(blocks)
            for call in find_calls(cell.code, "check")
        }
        for part in question.parts:
            blocks += list_options(settings, part)
            if part.type is PartType.WRITTEN:
                blocks.append(Cell(f'll.record_answer({part.name!r}, r"""\n...\n""")'))
            elif part.options:
                example = '"A, C"' if part.type is PartType.MULTIPLE_CHOICE else '"A"'
                blocks.append(Cell(f"ll.record_answer({part.name!r}, ...)  # in quotes, as in {example}"))
            elif part.name not in checked_names:
                blocks.append(Cell(f"ll.record_answer({part.name!r}, ...)"))
        return blocks

    instructions = [
        settings.translate("Answer in the cells and run them, then save the notebook and hand it in."),
        settings.translate("Give each number to at least three significant digits."),
    ]
    student_cell = STUDENT_CELL.format(
        name=page.name, version=variant.version, number=variant.number, count=len(page.variants)
    )
    return [
        Heading(1, page.title),
        build_assignment_details(page.document, settings, variant.questions),
        Text(escape_markdown(" ".join(instructions))),
        create_install_cell(settings.address, wheel_filename),
        Cell(student_cell),
        *filter_for_format(remove_divs(page.document.blocks, VARIANT_CLASS), NOTEBOOK.name),  # any notice
        *filter_for_format(
            remove_divs(replace_questions(variant, build_question), *KEY_CLASSES), NOTEBOOK.name
        ),
    ]


def _group_cells(blocks: list[Block]) -> Iterator[Cell | str]:
    """Yield the code cells of `blocks`, and the Markdown between them."""
    for is_cell, items in groupby(_flatten_blocks(blocks), lambda item: isinstance(item, Cell)):
        group = list(items)
        yield from group if is_cell else ["\n\n".join(map(str, group))]


def _flatten_blocks(blocks: list[Block]) -> Iterator[Cell | str]:
    for block in blocks:
        match block:
            case Div():
                yield from _flatten_blocks(block.children)
            case Heading():
                yield f"{'#' * block.level} {block.text}"
            case Text():
                yield block.text
            case Cell() if block.options.get("eval") is False and not is_answer_cell(block):
                yield f"```python\n{block.code}\n```"
            case Cell() if block.code:
                yield replace(block, code=convert_to_recording(block.code))
