"""Compare a submitted answer with the expected one. Nothing here prints or keeps state."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Answer = bool | str | float | list[float]  # an expected int must be matched exactly

MIN_SIGNIFICANT_DIGITS = 2
STORED_DIGITS = 6  # so that an answer key does not depend on a platform's last digits
DEFAULT_TOLERANCE = 2e-4  # relative; covers inputs read from a table of four significant digits
ZERO_TOLERANCE = 1e-8  # absolute, for an expected value of 0
MAX_INTERVAL_SCALE = 10  # limits how far an interval's half-width widens the tolerance of an end
NEAR_MISS_TOLERANCE = 0.05


class Outcome(Enum):
    CORRECT = auto()
    BLANK = auto()
    KNOWN_MISTAKE = auto()
    TOO_FEW_DIGITS = auto()
    WRONG_TYPE = auto()
    INCORRECT = auto()


class Verdict(NamedTuple):
    outcome: Outcome
    feedback: str = ""  # never reveals the expected value

    @property
    def is_correct(self) -> bool:
        return self.outcome is Outcome.CORRECT


class Precision(Enum):
    """The ways in which a number can match its target. Each includes the ones above it."""

    EXACT = 0  # to STORED_DIGITS, or within the author's tolerance
    ROUNDED = 1  # correctly rounded to MIN_SIGNIFICANT_DIGITS or more
    ACCEPTABLE = 2  # within DEFAULT_TOLERANCE
    COARSE = 3  # correctly rounded to any number of digits


def mark_answer(
    submitted: object,
    expected: object,
    mistakes: Mapping[str, object] | Iterable[tuple[str, object]] = (),
    tolerance: float = 0,
) -> Verdict:
    """Mark `submitted`, which may be any object, against `expected`.

    A number is correct if it is within 2e-4 (relative) of the expected one, or within `tolerance`, or is its
    rounding to two or more significant digits, not counting trailing zeros. An expected `int` needs an exact
    match, unless `tolerance` is set. The two ends of an interval must differ. `mistakes` maps feedback to
    the wrong answer that earns it.

    >>> mark_answer(0.47, 0.4728).is_correct
    True
    >>> mark_answer(1, 1.04).outcome
    <Outcome.TOO_FEW_DIGITS: 4>
    >>> mark_answer(0.4776, 0.4728, {"Divide by n - 1.": 0.4776}).feedback
    'Divide by n - 1.'
    """
    target = normalize_expected(expected)
    if is_blank(submitted):
        return Verdict(Outcome.BLANK, "replace the ... with your answer.")
    answer = normalize_submitted(submitted)
    if answer is None:
        return Verdict(Outcome.WRONG_TYPE, f"the answer should be {_describe_type(target)}.")
    if is_match(answer, target, tolerance, Precision.EXACT):
        return Verdict(Outcome.CORRECT)

    pairs = mistakes.items() if isinstance(mistakes, Mapping) else mistakes
    wrong_answers = [(feedback, normalize_expected(value)) for feedback, value in pairs]

    def find_mistakes(mistake_tolerance: float, precision: Precision) -> list[str]:
        return [
            text for text, value in wrong_answers if is_match(answer, value, mistake_tolerance, precision)
        ]

    exact_mistakes = find_mistakes(tolerance, Precision.EXACT)
    candidates = exact_mistakes or find_mistakes(tolerance, Precision.ACCEPTABLE)
    # An answer that equals a mistake in every digit is that mistake, even within DEFAULT_TOLERANCE.
    if is_match(answer, target, tolerance, Precision.ROUNDED if exact_mistakes else Precision.ACCEPTABLE):
        if not candidates:
            return Verdict(Outcome.CORRECT)
        return Verdict(
            Outcome.TOO_FEW_DIGITS,
            "give more digits. With so few, the right answer and a common mistake look the same.",
        )
    if len(candidates) == 1:
        is_certain = bool(find_mistakes(0, Precision.EXACT))
        caveat = "" if is_certain else " (A guess: that mistake gives about this answer.)"
        return Verdict(Outcome.KNOWN_MISTAKE, candidates[0] + caveat)
    if candidates:
        return Verdict(
            Outcome.INCORRECT,
            "that is not the value. Give more digits, and the check may recognise the mistake.",
        )
    return _diagnose_answer(answer, target, tolerance)


def is_blank(submitted: object) -> bool:
    """Return whether `submitted`, or one of its items, is still `...` or None."""
    items = submitted if isinstance(submitted, tuple | list) else [submitted]
    return any(item is None or item is ... for item in items)


def normalize_expected(value: object) -> Answer:
    """Convert `value` to JSON types, keeping integers and rounding floats to `STORED_DIGITS`."""
    answer = normalize_submitted(value)
    if isinstance(answer, bool | str):
        return answer
    if answer is None or not np.size(answer) or not np.isfinite(answer).all():
        raise ValueError(f"{value!r} is not finite numbers, True or False, or a string")
    numbers = [
        int(item) if isinstance(item, int | np.integer) else float(f"{float(item):z.{STORED_DIGITS}g}")
        for item in _convert_to_array(value, dtype=object).ravel()
    ]
    return numbers if isinstance(answer, list) else numbers[0]


def is_match(answer: Answer, target: Answer, tolerance: float, precision: Precision) -> bool:
    """Return whether every number in `answer` matches its counterpart in `target` at `precision`."""
    if _describe_type(answer) != _describe_type(target):
        return False
    if isinstance(answer, bool | str) or isinstance(target, bool | str):
        return answer == target
    values = answer if isinstance(answer, list) else [answer]
    targets = target if isinstance(target, list) else [target]
    half_width = 0.0
    if len(targets) == 2 and targets[0] != targets[1]:
        half_width = (targets[1] - targets[0]) / 2
        if precision is not Precision.COARSE and not (values[1] - values[0]) * half_width > 0:
            return False
    return all(
        _is_number_match(value, expected, tolerance, precision, half_width)
        for value, expected in zip(values, targets, strict=True)
    )


def _is_number_match(
    value: float, expected: float, tolerance: float, precision: Precision, half_width: float = 0
) -> bool:
    if not math.isfinite(value):
        return False
    error, magnitude = abs(value - expected), abs(expected)
    if error <= (tolerance * magnitude if expected else ZERO_TOLERANCE):
        return True
    if isinstance(expected, int) or not expected:
        return math.isclose(value, expected, rel_tol=1e-12)
    # An end of an interval inherits the error of the margin, which is large relative to an end near zero.
    scale = max(magnitude, min(half_width, MAX_INTERVAL_SCALE * magnitude))
    if precision.value >= Precision.ACCEPTABLE.value and error <= DEFAULT_TOLERANCE * scale:
        return True
    target, rounded = Decimal(repr(expected)), Decimal(f"{value:.12g}").normalize()
    stored_unit = Decimal(10) ** (target.adjusted() + 1 - STORED_DIGITS)  # `expected` was rounded to this
    unit = stored_unit
    min_digits = 1 if precision is Precision.COARSE else MIN_SIGNIFICANT_DIGITS
    if precision is not Precision.EXACT and value and len(rounded.as_tuple().digits) >= min_digits:
        unit = max(unit, Decimal(10) ** int(rounded.as_tuple().exponent))
    return 2 * abs(rounded - target) < unit + stored_unit


def _diagnose_answer(answer: Answer, target: Answer, tolerance: float) -> Verdict:
    """Return the most specific hint for a wrong answer that is no known mistake."""

    def is_acceptable(candidate: Answer, candidate_tolerance: float = tolerance) -> bool:
        return is_match(candidate, target, candidate_tolerance, Precision.ACCEPTABLE)

    if (actual_type := _describe_type(answer)) != (expected_type := _describe_type(target)):
        return Verdict(Outcome.WRONG_TYPE, f"the answer should be {expected_type}, not {actual_type}.")
    if isinstance(answer, bool | str):
        return Verdict(Outcome.INCORRECT, "that is not it. Read the question once more.")
    wrong_positions = []
    if isinstance(answer, list) and isinstance(target, list):
        wrong_positions = [
            position
            for position, (value, expected) in enumerate(zip(answer, target, strict=True), 1)
            if not _is_number_match(value, expected, tolerance, Precision.ACCEPTABLE)
        ]
    if not np.isfinite(answer).all():
        hint = "your answer is NaN or infinite. Look for a division by zero or a log of zero."
    elif isinstance(answer, list) and is_acceptable(answer[::-1]):
        hint = "the values are right, but their order is reversed."
    elif is_match(answer, target, tolerance, Precision.COARSE):
        advice = "at least two significant ones, not counting zeros at the end, as in 0.047 or 4700"
        if isinstance(answer, list) and not wrong_positions:
            advice = "enough to tell the two values apart"
        return Verdict(Outcome.TOO_FEW_DIGITS, f"give more digits: {advice}.")
    elif is_acceptable(np.negative(answer).tolist()):
        hint = "the size is right, but the sign is wrong."
    elif len(wrong_positions) == 1:
        hint = f"only number {wrong_positions[0]} of the {np.size(target)} is wrong."
    elif is_acceptable(answer, max(NEAR_MISS_TOLERANCE, 2 * tolerance)):
        hint = "close, but a digit is wrong. Check each step, and each number that you put in."
    else:
        hint = "that is not the value. Work through it again, one step at a time."
    return Verdict(Outcome.INCORRECT, hint)


def _describe_type(answer: Answer) -> str:
    if isinstance(answer, list):
        return f"{len(answer)} numbers"
    return {bool: "True or False", str: "text in quotes"}.get(type(answer), "one number")


def _convert_to_array(value: object, dtype: type | None = None) -> NDArray[Any]:
    """Convert `value`, which may be a band from `predict`, to an array."""
    if hasattr(value, "lower") and hasattr(value, "upper"):
        value = np.column_stack([value.lower, value.upper])
    return np.asarray(value, dtype=dtype)


def normalize_submitted(value: object) -> Answer | None:
    """Convert `value` to a bool, a string, a float or a list of floats; return None for any other type."""
    if isinstance(value, str):
        return " ".join(value.casefold().split())
    try:
        array = _convert_to_array(value)
        if array.dtype.kind == "b" and array.size == 1:
            return bool(array.item())
        if array.dtype.kind not in "biufO":
            return None
        numbers = [float(item) for item in array.ravel()]
    except Exception:  # a submission can be any object, and must never cause a traceback
        return None
    return numbers[0] if len(numbers) == 1 else numbers
