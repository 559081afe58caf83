"""Write an assignment's printed papers, and a marking scheme for each."""

import json
import re
import subprocess
import tempfile
import threading
from pathlib import Path

from coursekit.build.parallel import map_parallel
from coursekit.config.output_formats import HANDOUT
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.filesystem import compute_hash, write_atomic
from coursekit.formats.handout import create_template_config, list_named_colors
from coursekit.formats.images import load_course_image
from coursekit.formats.question_layout import (
    build_answer_key,
    build_question_title,
    format_points,
    list_options,
    replace_questions,
)
from coursekit.formats.writer import FILTER_PHRASES
from coursekit.parsing.blocks import Block, Div, Document, Text, remove_divs
from coursekit.parsing.conditions import filter_for_format
from coursekit.quarto.markdown import escape_markdown
from coursekit.quarto.metadata import get_title
from coursekit.quarto.pandoc import IMAGE_LINK, convert_fragments, write_markdown
from coursekit.questions.cells import remove_answer_cells
from coursekit.questions.model import Part, PartType, Question
from coursekit.questions.variants import Variant
from coursekit.toolchain.programs import find_bundled_tool

ANSWER_SPACE_CM = {PartType.WRITTEN: 2.0, PartType.NUMERIC: 1.2}  # for each point
MIN_ANSWER_SPACE_CM, MAX_ANSWER_SPACE_CM = 2.5, 14


def write_papers(
    course: Course, document: Document, variants: list[Variant], fonts: Path
) -> dict[str, bytes]:
    """Return the PDF of each variant's paper and marking scheme, by file name."""
    sources = {
        f"{document.path.stem}-{kind}-{variant.number:02}.pdf": _write_source(
            course, document, variant, kind == "scheme"
        )
        for variant in variants
        for kind in ("paper", "scheme")
    }
    extension = course.root / "_extensions/course"
    template = "\n".join((extension / name).read_text("utf-8") for name in ("handout.typ", "paper.typ"))
    config = create_template_config(course, document.metadata) | {"colours": list_named_colors()}
    config["words"] = {phrase: course.settings.translate(phrase) for phrase in FILTER_PHRASES}
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        (directory / "order.json").write_text(json.dumps(config))

        def save_image(link: re.Match[str]) -> str:
            # handout.lua scales an image as a plot if it has the path of one of Quarto's figures.
            is_plot = link[2].startswith("data:image/svg+xml")
            name = f"{'_files/figure-html/' * is_plot}{compute_hash(link[2])}{'.svg' * is_plot}"
            if not (directory / name).exists():
                write_atomic(
                    directory / name, load_course_image(course, document.path.parent, link[2]).content
                )
            return link[1] + name

        sources = {name: IMAGE_LINK.sub(save_image, markdown) for name, markdown in sources.items()}
        typst_sources = convert_fragments(
            list(sources.values()), "--to=typst", f"--lua-filter={extension / 'filters/paper.lua'}"
        )

        def compile_paper(name: str) -> bytes:
            process = subprocess.run(
                [
                    find_bundled_tool("typst"),
                    "compile",
                    "--diagnostic-format=short",
                    f"--font-path={fonts}",
                    "-",
                    "-",
                ],
                input=f"{template}\n{typst_sources[sources[name]]}".encode(),
                cwd=directory,
                capture_output=True,
            )
            if process.returncode:
                raise CourseError(
                    f"Typst could not write {name}: {process.stderr.decode(errors='replace').strip()}"
                )
            return process.stdout

        return dict(zip(sources, map_parallel(compile_paper, list(sources), threading.Event()), strict=True))


def _write_source(course: Course, document: Document, variant: Variant, is_scheme: bool) -> str:
    """Return the Markdown of one paper or marking scheme, in the div that filters/paper.lua converts."""
    settings = course.settings

    def build_question(question: Question, number: int) -> list[Block]:
        blocks = [
            build_question_title(settings, "Question", number, question.title, question.points),
            *remove_answer_cells(question.prompt),
            *(block for part in question.parts for block in list_options(settings, part)),
        ]
        if is_scheme:
            return [Div("exercise", [*blocks, Div("answer", build_answer_key(settings, question))])]
        return [Div("exercise", blocks + _build_answer_space(question.parts, settings.translate("Answer")))]

    variant_label = f"{settings.translate('Variant')} {variant.number}"
    labels = [variant_label, *[settings.translate("Marking scheme")] * is_scheme]
    body = filter_for_format(replace_questions(variant, build_question), HANDOUT.name)
    total = format_points(settings, sum(question.points for question in variant.questions))
    blocks = [
        Text(f"{get_title(document)} ({escape_markdown(', '.join(labels))})"),
        Text(f"{escape_markdown(settings.title)} · {total}"),
    ]
    if not is_scheme:
        name_lines = _call_typst(
            "course-name-lines", [settings.translate("Name"), settings.translate("Student ID")]
        )
        notice = escape_markdown(settings.translate("Give each number to at least three significant digits."))
        has_numbers = any(part.expected_numbers for question in variant.questions for part in question.parts)
        body = [name_lines, *[Text(notice)] * has_numbers, *remove_divs(body, "worked-solution")]
    return write_markdown([Div("paper", [*blocks, *body])])


def _build_answer_space(parts: list[Part], answer_label: str) -> list[Block]:
    """Return a box for working or writing, sized by the points, and a line for each short answer."""
    blocks: list[Block] = []
    if height := sum(ANSWER_SPACE_CM.get(part.type, 0) * part.points for part in parts):
        height = min(max(height, MIN_ANSWER_SPACE_CM), MAX_ANSWER_SPACE_CM)
        blocks.append(Text(f"```{{=typst}}\n#course-answer-space({height:.1f}cm)\n```", verbatim=True))
    labels = [
        answer_label if part.options else label
        for part in parts
        if part.type is not PartType.WRITTEN
        for label in part.field_labels
    ]
    return [*blocks, _call_typst("course-answer-lines", labels)] if labels else blocks


def _call_typst(function: str, strings: list[str]) -> Text:
    arguments = ", ".join(json.dumps(string, ensure_ascii=False) for string in strings)
    return Text(f"```{{=typst}}\n#{function}({arguments})\n```", verbatim=True)
