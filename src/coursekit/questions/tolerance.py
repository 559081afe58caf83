"""The absolute tolerance of a graded number, which `course grade` and the platform quizzes share."""

import math

from coursekit.errors import CourseError
from coursekit.questions.model import Part, list_numbers

GRADED_DIGITS = 3  # students are asked for at least this many significant digits


def compute_tolerance(expected: float, relative_tolerance: float) -> float:
    """Return the largest accepted error: that of rounding to `GRADED_DIGITS`, or the author's if larger.

    An `int` has only the author's tolerance.
    """
    if isinstance(expected, int) or not expected:
        return relative_tolerance * abs(expected)
    unit = 10.0 ** (math.floor(math.log10(abs(expected))) + 1 - GRADED_DIGITS)
    stored_unit = unit / 1000  # `ll.expect` rounded `expected` to three more digits
    return float(f"{max(unit / 2 + stored_unit, relative_tolerance * abs(expected)):.6g}")


def is_within_tolerance(values: list[float], targets: list[float], relative_tolerance: float) -> bool:
    """Return whether each of `values` is within the tolerance of its counterpart in `targets`."""
    return len(values) == len(targets) > 0 and all(
        abs(value - target) <= compute_tolerance(target, relative_tolerance)
        for value, target in zip(values, targets, strict=True)
    )


def check_mistakes_are_distinct(part: Part, location: str) -> None:
    """Raise `CourseError` if one submitted answer could match both the right answer and a listed mistake."""
    if part.expectation is None or not (expected := part.expected_numbers):
        return
    relative = part.expectation.tolerance
    for feedback, mistake in part.expectation.mistakes:
        numbers = list_numbers(mistake)
        if len(numbers) == len(expected) and all(
            abs(right - wrong) <= compute_tolerance(right, relative) + compute_tolerance(wrong, relative)
            for right, wrong in zip(expected, numbers, strict=True)
        ):
            raise CourseError(
                f"{location}: in '{part.name}', the answer {part.expectation.expected} "
                f"cannot be told from the "
                f"mistake {mistake} ('{feedback}') at {GRADED_DIGITS} significant digits. "
                "Change the question's numbers, or remove that mistake."
            )
