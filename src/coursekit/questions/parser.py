"""Build the `Question` model from an executed `exercise` or `self-check` block."""

import math
import re
from collections.abc import Mapping

from coursekit.errors import CourseError
from coursekit.execution.protocol import Expectation
from coursekit.parsing.attributes import parse_attributes
from coursekit.parsing.blocks import Block, Div, Heading, Text, find_divs, remove_divs
from coursekit.questions.cells import KEY_CLASSES
from coursekit.questions.choices import parse_choices
from coursekit.questions.model import Criterion, Part, PartType, Question

CRITERION = re.compile(r"[-*+] +(\d+(?:\.\d+)?)(?: points?)?: +(\S.*)", re.DOTALL)


def parse_points(div: Div) -> float | None:
    """Return the `points` attribute of `div`, or None if it has none."""
    values = parse_attributes(div.attributes).values("points")
    if values and not re.fullmatch(r"\d{1,4}(\.\d+)?", values[0]):
        raise CourseError(f"{div.location}: points must be a number, such as 4 or 1.5; got '{values[0]}'.")
    return float(values[0]) if values else None


def split_title(blocks: list[Block]) -> tuple[str, list[Block]]:
    """Return the heading that opens `blocks`, if there is one, and the remaining blocks."""
    match blocks:
        case [Heading() as heading, *rest]:
            return heading.text, rest
    return "", blocks


def parse_question(div: Div, expectations: Mapping[str, Expectation], default_identifier: str) -> Question:
    """Parse `div`, whose claims recorded `expectations`.

    A rubric's criteria have their own points, and the expected answers share the rest equally.
    """
    identifier = parse_attributes(div.attributes).identifier or default_identifier
    title, prompt = split_title(remove_divs(div.children, *KEY_CLASSES))
    rubric = [criterion for block in find_divs(div.children, "rubric") for criterion in _parse_rubric(block)]
    solutions = find_divs(remove_divs(div.children, "rubric", "instructor"), "worked-solution")
    solution = [block for container in solutions for block in container.children]
    rubric_points = sum(criterion.points for criterion in rubric)
    if (points := parse_points(div)) is None:
        points = 1

    if div.has_class("self-check"):
        choices = parse_choices(div, prompt)
        part_type = PartType.MULTIPLE_CHOICE if choices.is_multiple else PartType.SINGLE_CHOICE
        part = Part(identifier, part_type, points, options=choices.options)
        return Question(identifier, div.location, title, points, choices.prompt, solution, [part])

    is_consistent = rubric_points < points if expectations else math.isclose(rubric_points, points)
    if rubric and not is_consistent:
        relation = (
            "less than the question's, leaving some for the expected answers"
            if expectations
            else "the question's"
        )
        raise CourseError(
            f"{div.location}: the rubric's points must add up to {relation}; got "
            f"{rubric_points:g} and points={points:g}."
        )
    parts = [
        Part(name, _get_part_type(expectation), (points - rubric_points) / len(expectations), expectation)
        for name, expectation in expectations.items()
    ]
    if rubric or not parts or div.has_class("written"):
        parts.append(Part(identifier, PartType.WRITTEN, rubric_points if parts else points, rubric=rubric))
    return Question(identifier, div.location, title, points, prompt, solution, parts)


def _get_part_type(expectation: Expectation) -> PartType:
    if isinstance(expectation.expected, bool):
        return PartType.TRUE_FALSE
    return PartType.SHORT_TEXT if isinstance(expectation.expected, str) else PartType.NUMERIC


def _parse_rubric(div: Div) -> list[Criterion]:
    text = "\n".join(block.text for block in div.children if isinstance(block, Text)).strip()
    criteria = []
    for item in re.split(r"\n+(?=\S)", text):
        if not (match := CRITERION.fullmatch(item)):
            raise CourseError(
                f"{div.location}: each line of a rubric gives its points, as in `- 2: States "
                f"the units.`; got '{item}'."
            )
        criteria.append(Criterion(float(match[1]), " ".join(match[2].split())))
    return criteria
