"""Score one submitted answer against one part of a question."""

import re
from itertools import product
from typing import NamedTuple

from coursekit.assessment.submissions import SubmittedAnswer
from coursekit.questions.model import Part, PartType, list_numbers
from coursekit.questions.tolerance import is_within_tolerance
from lessonlib.teaching.marking import Outcome, mark_answer

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
CHOICE_SEPARATOR = re.compile(r"\band\b|[\s,;.()&]", re.IGNORECASE)


class PartScore(NamedTuple):
    points: float | None  # None until the lecturer has scored a written answer
    feedback: str = ""  # plain text
    reasons: tuple[str, ...] = ()  # Markdown, from the chosen options
    mistake: str = ""  # how the report counts this answer, if it lost points


def score_part(part: Part, answer: SubmittedAnswer | None) -> PartScore:
    """Score `answer`, which is None if nothing was recorded. A written answer is left to the lecturer."""
    if answer is None or not format_answer(answer).strip(" ,\n"):
        return PartScore(0, "No answer was recorded.", mistake="No answer")
    if part.type is PartType.WRITTEN:
        return PartScore(None)
    if part.options:
        return _score_choices(part, answer)
    scores = [_score_value(part, value) for value in _parse_answer(part, answer)]
    return max(scores, key=lambda score: score.points or 0)


def format_answer(answer: SubmittedAnswer | None) -> str:
    """Return `answer` as plain text."""
    if isinstance(answer, list):
        return ", ".join(map(format_answer, answer))
    return "" if answer is None else f"{answer:.10g}" if isinstance(answer, float) else str(answer)


def _score_value(part: Part, value: object) -> PartScore:
    assert part.expectation is not None
    expected, mistakes, tolerance = part.expectation
    verdict = mark_answer(value, expected, mistakes, tolerance)
    numbers = list_numbers(value)
    if verdict.is_correct or is_within_tolerance(numbers, part.expected_numbers, tolerance):
        return PartScore(part.points, "Correct.")
    for feedback, mistake in mistakes:
        if value == mistake or is_within_tolerance(numbers, list_numbers(mistake), tolerance):
            return PartScore(0, feedback, mistake=feedback)
    feedback = verdict.feedback[0].upper() + verdict.feedback[1:]
    is_specific = verdict.outcome is not Outcome.INCORRECT
    return PartScore(0, feedback, mistake=feedback if is_specific else "Another wrong answer")


def _score_choices(part: Part, answer: SubmittedAnswer) -> PartScore:
    """Each correct option earns an equal share of the points, and each wrong one cancels a share."""
    letters = set(CHOICE_SEPARATOR.sub("", format_answer(answer)).upper())
    chosen = [option for option in part.options if option.letter in letters]
    if len(chosen) != len(letters) or (part.type is PartType.SINGLE_CHOICE and len(chosen) != 1):
        expected = "one letter" if part.type is PartType.SINGLE_CHOICE else "letters"
        return PartScore(
            0,
            f"The answer must be {expected} from A to {part.options[-1].letter}.",
            mistake="Not a valid choice",
        )
    balance = sum(1 if option.is_correct else -1 for option in chosen)
    share = max(balance, 0) / sum(option.is_correct for option in part.options)
    feedback = "Correct." if share == 1 else "Partly correct." if share else "Incorrect."
    mistake = "" if share == 1 else f"Chose {', '.join(sorted(letters))}"
    return PartScore(part.points * share, feedback, tuple(option.reason for option in chosen), mistake)


def _parse_answer(part: Part, answer: SubmittedAnswer) -> list[object]:
    """Return each value that `answer` can mean. Typed text such as 1,234 has two readings."""
    if part.type is not PartType.NUMERIC:
        text = " ".join(format_answer(answer).casefold().split())
        return [{"true": True, "false": False}.get(text, text) if part.type is PartType.TRUE_FALSE else text]
    items = answer if isinstance(answer, list) else [answer]
    if len(items) != len(part.expected_numbers):
        return [answer]
    readings = [_parse_number(item) if isinstance(item, str) else [item] for item in items]
    return [list(values) if len(values) > 1 else values[0] for values in product(*readings)] or [
        format_answer(answer)
    ]


def _parse_number(text: str) -> list[float]:
    text = "".join(text.replace("−", "-").split())
    candidates = [text.replace(",", "."), *([text.replace(",", "")] if THOUSANDS.fullmatch(text) else [])]
    return [float(candidate) for candidate in candidates if NUMBER.fullmatch(candidate)]
