"""Write a quiz as Moodle XML. Each question is a category, from which a Moodle quiz draws one variant."""

import base64
import html
import math
import re
from collections.abc import Iterator
from xml.etree import ElementTree as ET

from coursekit.assessment.quiz import Quiz, describe_part
from coursekit.assessment.xml_elements import create_element as element
from coursekit.assessment.xml_elements import format_number, serialize_xml
from coursekit.errors import CourseError
from coursekit.questions.model import Part, PartType, Question, list_numbers
from coursekit.questions.tolerance import compute_tolerance

# Moodle aborts an import on a fraction outside its list, which has 100/k for each k up to this.
MAX_CORRECT_OPTION_COUNT = 10


def write_moodle_xml(quiz: Quiz) -> bytes:
    """Return the XML file that Moodle's question bank imports."""
    root = element("quiz")
    for number, variants in enumerate(quiz.questions, 1):
        for index in range(len(_group_parts(variants[0]))):
            name = f"{number:02} {variants[0].identifier}" + " written" * index
            path = "/".join(["$course$", quiz.title.replace("/", "//"), name.replace("/", "//")])
            root.append(element("question", element("category", element("text", path)), type="category"))
            for variant, question in enumerate(variants, 1):
                root.append(
                    _create_question(quiz, question, _group_parts(question)[index], f"{name} v{variant}")
                )
    return serialize_xml(root)


def _group_parts(question: Question) -> list[list[Part]]:
    """Return the parts of each Moodle question: an essay cannot be embedded with the others."""
    written = [part for part in question.parts if part.type is PartType.WRITTEN]
    return [group for group in ([part for part in question.parts if part not in written], written) if group]


def _create_question(quiz: Quiz, question: Question, parts: list[Part], name: str) -> ET.Element:
    prompt, part = quiz.get_prompt(question, parts), parts[0]
    settings: list[ET.Element] = []
    if len(parts) > 1 or len(part.expected_numbers) > 1:
        question_type = "cloze"
        part_weight = math.lcm(*(len(part.field_labels) for part in parts))  # weights must be integers
        for part in parts:
            prompt += "".join(_write_cloze_fields(part, part_weight // len(part.field_labels)))
    else:
        question_type, settings = _create_answers(quiz, question, part)
        prompt += describe_part(question, part.name)
    return element(
        "question",
        element("name", element("text", name)),
        _create_html_field(quiz, "questiontext", prompt),
        _create_html_field(quiz, "generalfeedback", quiz.get_solution(question)),
        element("defaultgrade", format_number(sum(part.points for part in parts))),
        *settings,
        type=question_type,
    )


def _create_answers(quiz: Quiz, question: Question, part: Part) -> tuple[str, list[ET.Element]]:
    """Return Moodle's question type for `part`, and the elements that are particular to that type."""

    def create_answer(text: str, fraction: float, feedback: str, *children: ET.Element) -> ET.Element:
        feedback_field = _create_html_field(quiz, "feedback", feedback)
        return element("answer", element("text", text), feedback_field, *children, fraction=f"{fraction:.7g}")

    if part.type is PartType.WRITTEN:
        rubric = "".join(
            f"<p><strong>{item.points:g}</strong></p>{quiz.html_by_markdown[item.description]}"
            for item in part.rubric
        )
        return "essay", [
            element("responseformat", "editor"),
            element("responserequired", "1"),
            _create_html_field(quiz, "graderinfo", rubric),
        ]
    if part.expectation is None:
        return "multichoice", list(_create_choices(quiz, question, part))
    expected, mistakes, tolerance = part.expectation
    if part.type is PartType.TRUE_FALSE:
        feedback = {value: html.escape(text) for text, value in mistakes if isinstance(value, bool)}
        return "truefalse", [
            create_answer(str(value).lower(), 100 * (value == expected), feedback.get(value, ""))
            for value in (True, False)
        ]
    # The first answer that matches wins, so the right one comes first.
    candidates = [(expected, 100, ""), *((value, 0, html.escape(text)) for text, value in mistakes)]
    if part.type is PartType.SHORT_TEXT:
        answers = [
            create_answer(value.replace("*", r"\*"), fraction, text)
            for value, fraction, text in candidates
            if isinstance(value, str)
        ]
        return "shortanswer", [element("usecase", "0"), *answers]
    return "numerical", [
        create_answer(
            format_number(numbers[0]),
            fraction,
            text,
            element("tolerance", format_number(compute_tolerance(numbers[0], tolerance))),
        )
        for value, fraction, text in candidates
        if len(numbers := list_numbers(value)) == 1
    ]


def _create_choices(quiz: Quiz, question: Question, part: Part) -> Iterator[ET.Element]:
    correct_count = sum(option.is_correct for option in part.options)
    if correct_count > MAX_CORRECT_OPTION_COUNT:
        raise CourseError(
            f"{question.location}: Moodle allows {MAX_CORRECT_OPTION_COUNT} correct "
            f"options; got {correct_count}."
        )
    is_single = part.type is PartType.SINGLE_CHOICE
    yield element("single", str(is_single).lower())
    yield element("shuffleanswers", "false")
    yield element("answernumbering", "ABCD")
    for option in part.options:
        fraction = 100 / correct_count if option.is_correct else 0 if is_single else -100 / correct_count
        answer = _create_html_field(quiz, "answer", quiz.html_by_markdown[option.text])
        answer.set("fraction", f"{fraction:.7g}")
        answer.append(_create_html_field(quiz, "feedback", quiz.html_by_markdown[option.reason]))
        yield answer


def _write_cloze_fields(part: Part, weight: int) -> Iterator[str]:
    """Yield a labelled box for each number of `part`, or one for its text."""
    assert part.expectation is not None
    expected, mistakes, tolerance = part.expectation
    numbers = part.expected_numbers
    for index, label in enumerate(part.field_labels):
        if numbers:
            field_type = "NUMERICAL"
            values = [
                (numbers[index], ""),
                *(
                    (wrong[index], text)
                    for text, value in mistakes
                    if len(wrong := list_numbers(value)) == len(numbers)
                ),
            ]
            candidates = [
                (f"{format_number(value)}:{format_number(compute_tolerance(value, tolerance))}", text)
                for value, text in values
            ]
        elif part.type is PartType.TRUE_FALSE:
            # A drop-down list keeps the order of its options, which must not reveal the answer.
            options = "~".join(f"%{100 * (value == expected)}%{value}" for value in (True, False))
            yield f"<p>{html.escape(label)}: {{{weight}:MULTICHOICE:{options}}}</p>"
            continue
        else:
            field_type = "SHORTANSWER"
            texts = [(expected, ""), *((value, text) for text, value in mistakes)]
            candidates = [
                (_escape_cloze(value.replace("*", r"\*")), text)
                for value, text in texts
                if isinstance(value, str)
            ]
        alternatives = "~".join(
            f"%{0 if position else 100}%{answer}" + (text and f"#{_escape_cloze(text)}")
            for position, (answer, text) in enumerate(candidates)
        )
        yield f"<p>{html.escape(label)}: {{{weight}:{field_type}:{alternatives}}}</p>"


def _escape_cloze(text: str) -> str:
    """Replace the characters that delimit a cloze field with character references, which Moodle decodes."""
    return re.sub(r"[{}#~]", lambda match: f"&#{ord(match[0])};", html.escape(text, quote=False))


def _create_html_field(quiz: Quiz, tag: str, content: str) -> ET.Element:
    """Return an HTML field. Moodle needs each image embedded in every field that shows it."""
    content, images = quiz.link_images(content, "@@PLUGINFILE@@/")
    files = (
        element("file", base64.b64encode(image).decode(), name=name, path="/", encoding="base64")
        for name, image in images.items()
    )
    return element(tag, element("text", content), *files, format="html")
