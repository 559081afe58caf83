"""An assignment's source file and its front matter."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.parsing.blocks import Document

DEFAULT_VARIANT_COUNT = 8
MAX_VARIANT_COUNT = 200


class AssignmentType(StrEnum):
    LAB = auto()
    HOMEWORK = auto()
    EXAM = auto()


@dataclass(frozen=True)
class Assignment:
    document: Document  # as loaded, without the questions that it includes
    type: AssignmentType
    variant_count: int
    has_released_solutions: bool  # by its own front matter, which is all that counts for graded work

    @property
    def name(self) -> str:
        return self.document.path.stem

    @property
    def is_graded(self) -> bool:
        return self.type is not AssignmentType.LAB

    @property
    def has_private_key(self) -> bool:
        return self.type is AssignmentType.EXAM or (self.is_graded and not self.has_released_solutions)


def parse_assignment(course: Course, document: Document) -> Assignment:
    """Validate the front matter of `document`. The type has no default, as it decides what is published."""
    location, front_matter = course.get_relative_path(document.path), document.front_matter
    type_name = str(front_matter.get("type", "")).lower()
    if type_name not in AssignmentType:
        raise CourseError(f"{location}: type must be lab, homework or exam; got '{type_name}'.")
    if due := front_matter.get("due"):
        try:
            datetime.fromisoformat(str(due))
        except ValueError:
            raise CourseError(
                f"{location}: due must be a date such as 2027-03-05 or 2027-03-05 17:00; got '{due}'."
            ) from None
    solutions = str(front_matter.get("solutions", False)).lower()
    if not re.fullmatch("true|yes|false|no", solutions):
        raise CourseError(f"{location}: solutions must be true or false, not '{solutions}'.")
    variant_count = validate_variant_count(
        front_matter.get("variants", DEFAULT_VARIANT_COUNT), f"{location}: variants"
    )
    return Assignment(document, get_assignment_type(document), variant_count, solutions in ("true", "yes"))


def get_assignment_type(document: Document) -> AssignmentType:
    """Return the type of an assignment that `parse_assignment` has validated."""
    return AssignmentType(str(document.front_matter["type"]).lower())


def validate_variant_count(value: object, description: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= MAX_VARIANT_COUNT:
        raise CourseError(f"{description} must be an integer from 1 to {MAX_VARIANT_COUNT}; got '{value}'.")
    return value
