"""One executed variant of a question, independent of how it is shown or exported."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from coursekit.execution.protocol import Expectation
from coursekit.parsing.blocks import Block

QUESTION_CLASSES = ("exercise", "self-check")


class PartType(StrEnum):
    NUMERIC = auto()  # one number, or several, such as the limits of an interval
    TRUE_FALSE = auto()
    SHORT_TEXT = auto()
    SINGLE_CHOICE = auto()
    MULTIPLE_CHOICE = auto()
    WRITTEN = auto()


@dataclass(frozen=True)
class Option:
    letter: str
    is_correct: bool
    text: str  # Markdown
    reason: str  # Markdown


@dataclass(frozen=True)
class Criterion:
    points: float
    description: str  # Markdown


@dataclass(frozen=True)
class Part:
    """One answer that a student gives."""

    name: str  # unique within an assignment
    type: PartType
    points: float
    expectation: Expectation | None = None  # for NUMERIC, TRUE_FALSE and SHORT_TEXT
    options: list[Option] = field(default_factory=list)  # for the two choice types
    rubric: list[Criterion] = field(default_factory=list)  # for WRITTEN

    @property
    def expected_numbers(self) -> list[float]:
        if self.type is not PartType.NUMERIC or self.expectation is None:
            return []
        return list_numbers(self.expectation.expected)

    @property
    def field_labels(self) -> list[str]:
        """The label of each box in which the answer is typed."""
        count = len(self.expected_numbers)
        return [f"{self.name} ({index + 1}/{count})" for index in range(count)] if count > 1 else [self.name]


@dataclass(frozen=True)
class Question:
    identifier: str
    location: str
    title: str  # Markdown; may be empty
    points: float
    prompt: list[Block]  # without the title, options, rubric or solution
    solution: list[Block]
    parts: list[Part]


def list_numbers(answer: object) -> list[float]:
    """Return the numbers in an expected or mistaken answer, of which text and booleans have none."""
    if isinstance(answer, list):
        return answer
    return [answer] if isinstance(answer, int | float) and not isinstance(answer, bool) else []
