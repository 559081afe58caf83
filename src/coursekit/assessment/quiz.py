"""A platform quiz before it is written as XML: its questions' variants, with their text as HTML."""

import base64
import hashlib
import html
import re
from dataclasses import dataclass, replace
from pathlib import Path

from coursekit.config.project import Course
from coursekit.config.settings import Settings
from coursekit.errors import CourseError
from coursekit.formats.images import EmbeddedImage, load_course_image
from coursekit.formats.png import rasterize_svgs
from coursekit.formats.question_layout import label_hints
from coursekit.quarto.pandoc import convert_fragments, write_markdown
from coursekit.questions.cells import remove_answer_cells
from coursekit.questions.model import Part, PartType, Question

IMAGE_SOURCE = re.compile(r'(<img\b[^>]*?\bsrc=")([^"]+)')
IMAGE_EXTENSIONS = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif"}


@dataclass(frozen=True)
class Quiz:
    name: str
    title: str
    questions: list[list[Question]]  # the distinct variants of each question
    html_by_markdown: dict[str, str]
    images: dict[str, tuple[str, bytes]]  # the file name and content of each image source in the HTML
    settings: Settings

    def get_prompt(self, question: Question, parts: list[Part]) -> str:
        """Return the HTML that introduces `parts` of `question`."""
        has_rounding = any(isinstance(number, float) for part in parts for number in part.expected_numbers)
        notice = html.escape(
            self.settings.translate("Give each number to at least three significant digits.")
        )
        return self.html_by_markdown[_write_prompt(question)] + f"<p><em>{notice}</em></p>" * has_rounding

    def get_solution(self, question: Question) -> str:
        return self.html_by_markdown[write_markdown(question.solution, echo=True)]

    def link_images(self, content: str, prefix: str) -> tuple[str, dict[str, bytes]]:
        """Point each image in the HTML `content` at `prefix` plus its file name, and return those files."""
        files = dict(self.images[match[2]] for match in IMAGE_SOURCE.finditer(content))
        return IMAGE_SOURCE.sub(lambda match: match[1] + prefix + self.images[match[2]][0], content), files


def create_quiz(
    course: Course, source: Path, title: str, variants: list[list[Question]], fonts: Path
) -> Quiz:
    """Convert `variants`, each a list of the same questions, for a learning platform."""
    variants = [
        [replace(question, prompt=label_hints(course.settings, question.prompt)) for question in variant]
        for variant in variants
    ]
    questions = [
        _remove_duplicates(list(question_variants)) for question_variants in zip(*variants, strict=True)
    ]
    fragments = [
        fragment for group in questions for question in group for fragment in _list_fragments(question)
    ]
    html_by_markdown = convert_fragments(fragments, "--to=html", "--mathjax", "--syntax-highlighting=none")
    sources = {match[2] for content in html_by_markdown.values() for match in IMAGE_SOURCE.finditer(content)}
    images = _load_images(course, source.parent, sorted(sources), fonts)
    return Quiz(source.stem, title, questions, html_by_markdown, images, course.settings)


def describe_part(question: Question, label: str) -> str:
    """Return HTML that says which answer an item asks for, if its question has several."""
    has_several = sum(len(part.field_labels) for part in question.parts) > 1
    is_named = has_several and not any(
        part.type is PartType.WRITTEN and part.name == label for part in question.parts
    )
    return f"<p><strong>{html.escape(label)}</strong></p>" if is_named else ""


def _write_prompt(question: Question) -> str:
    return write_markdown(remove_answer_cells(question.prompt))


def _list_fragments(question: Question) -> list[str]:
    return [
        _write_prompt(question),
        write_markdown(question.solution, echo=True),
        *(
            text
            for part in question.parts
            for option in part.options
            for text in (option.text, option.reason)
        ),
        *(criterion.description for part in question.parts for criterion in part.rubric),
    ]


def _remove_duplicates(variants: list[Question]) -> list[Question]:
    return list(
        {(*_list_fragments(question), repr(question.parts)): question for question in variants}.values()
    )


def _load_images(
    course: Course, directory: Path, sources: list[str], fonts: Path
) -> dict[str, tuple[str, bytes]]:
    """Load each image, converting SVG to PNG, which both platforms show."""
    loaded = {source: load_course_image(course, directory, html.unescape(source)) for source in sources}
    svg_sources = [source for source, (media_type, _) in loaded.items() if media_type == "image/svg+xml"]
    pngs = rasterize_svgs([loaded[source][1].decode() for source in svg_sources], fonts)
    loaded |= {
        source: EmbeddedImage("image/png", base64.b64decode(png))
        for source, png in zip(svg_sources, pngs, strict=True)
    }
    images = {}
    for source, (media_type, content) in loaded.items():
        if media_type not in IMAGE_EXTENSIONS:
            raise CourseError(f"A quiz cannot show the image {source[:80]}. Save it as PNG, JPEG or SVG.")
        images[source] = f"{hashlib.sha256(content).hexdigest()[:16]}.{IMAGE_EXTENSIONS[media_type]}", content
    return images
