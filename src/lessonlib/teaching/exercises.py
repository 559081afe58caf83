"""Set and check the answers of exercises.

The author calls `expect`. The student's notebook gets the same expectations as an encoded answer key,
through `load_answers`. The encoding only keeps an answer from being read by accident; it is not encryption.
"""

import base64
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from lessonlib.teaching.marking import (
    Answer,
    Precision,
    is_blank,
    is_match,
    mark_answer,
    normalize_expected,
)


class Expectation(NamedTuple):
    """An entry of an answer key. Notebooks store these fields by position."""

    expected: Answer
    mistakes: list[tuple[str, Answer]]  # feedback, and the wrong answer that earns it
    tolerance: float


@dataclass
class ExerciseLog:
    """What the calls of `expect` and `check` did inside `record_exercises`."""

    expectations: dict[str, Expectation] = field(default_factory=dict)
    reads_answer_key: bool = False


_answer_key: dict[str, Expectation] = {}  # what `check` marks against in this interpreter
_logs: list[ExerciseLog] = []


def expect(name: str, right: object, slips: Mapping[str, object] | None = None, tolerance: float = 0) -> None:
    """Set an exercise's answer: a number, several numbers, an interval, True or False, or a short string.

    A number passes if it is within 0.02% of `right`, or is `right` correctly rounded to two or more
    significant digits; an `int`, such as a count, must be exact. `slips` maps a sentence of feedback to the
    wrong answer that earns it. Where valid answers differ, as a simulation's do, anything within the relative
    `tolerance` passes too. Where the answer is zero, give exactly 0, not a computed 1e-13: anything within
    1e-8 of it then passes.

    >>> expect("slope", 14 / 6, slips={"You divided by Syy.": 5 / 14})
    >>> check("slope", 5 / 14)
    Not yet: You divided by Syy.
    >>> check("slope", 2.3)
    Correct. The answer is 2.33333.
    """
    if not 0 <= tolerance < 1:
        raise ValueError(f"tolerance is relative, and must be in [0, 1); got {tolerance!r}")
    try:
        expected = normalize_expected(right)
        mistakes = [
            (" ".join(text.split()), normalize_expected(value)) for text, value in (slips or {}).items()
        ]
    except ValueError as error:
        raise ValueError(f"in {name!r}, {error}") from None
    for feedback, value in mistakes:
        if is_match(value, expected, tolerance, Precision.EXACT):
            raise ValueError(f"in {name!r}, slips[{feedback!r}] cannot be told from the right answer")
    _answer_key[name] = Expectation(expected, mistakes, tolerance)
    for log in _logs:
        log.expectations[name] = _answer_key[name]


def check(name: str, answer: object) -> None:
    """Print one line that says whether `answer` is right, with a hint if it is not.

    Give a number in full, or rounded to two or more significant digits, not counting zeros at the end. An
    interval is its two ends, or the band that `predict` returns.

    >>> check("slope", ...)
    Not answered yet: replace the ... with your answer.
    """
    if is_blank(answer):
        print("Not answered yet: replace the ... with your answer.")
        return
    for log in _logs:
        log.reads_answer_key = True
    if not _answer_key:
        print(
            f"Cannot check {name!r} yet. Run the folded cell just above the first exercise, "
            'which begins "# Run this once", and then this one again.'
        )
    elif name not in _answer_key:
        print(f"Cannot check {name!r}: the exercises here are named {', '.join(map(repr, _answer_key))}.")
    elif (verdict := mark_answer(answer, *_answer_key[name])).is_correct:
        print(f"Correct. The answer is {format_answer(_answer_key[name].expected)}.")
    else:
        print(f"Not yet: {verdict.feedback}")


def load_answers(sealed: str) -> None:
    """Load the encoded answer key `sealed`, so that `check` can mark answers."""
    _answer_key.update(decode_answer_key(sealed))


def decode_answer_key(encoded: str) -> dict[str, Expectation]:
    """Parse an answer key: base64 of a JSON object that maps each exercise's name to its `Expectation`."""
    try:
        return {
            name: Expectation(expected, [(feedback, value) for feedback, value in mistakes], tolerance)
            for name, (expected, mistakes, tolerance) in json.loads(base64.b64decode(encoded) or "{}").items()
        }
    except (ValueError, TypeError, AttributeError):
        raise ValueError("the answer key is damaged; copy this cell again from the original") from None


def format_answer(answer: Answer) -> str:
    if isinstance(answer, list):
        return f"({', '.join(map(format_answer, answer))})"
    return repr(answer) if isinstance(answer, int | str) else f"{answer:g}"


@contextmanager
def record_exercises() -> Iterator[ExerciseLog]:
    """Yield a log of the calls of `expect` and `check` inside the `with` block."""
    _logs.append(ExerciseLog())
    try:
        yield _logs[-1]
    finally:
        _logs.pop()


@contextmanager
def isolate_answer_key() -> Iterator[None]:
    """Start the `with` block with an empty answer key, and restore the previous one afterwards."""
    previous = dict(_answer_key)
    _answer_key.clear()
    try:
        yield
    finally:
        _answer_key.clear()
        _answer_key.update(previous)
