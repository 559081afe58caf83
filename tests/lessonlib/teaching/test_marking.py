"""Tests of the comparison of a submitted answer with the expected one."""

from itertools import product

import numpy as np
import pytest

from lessonlib.teaching.marking import Outcome, mark_answer

T_QUANTILE = 1.7613101  # 95th percentile of t with 14 degrees of freedom
SIGNS = np.array([-1, 1])


@pytest.mark.parametrize(
    ("submitted", "expected", "outcome"),
    [
        ([170, 170], (171.2, 174.4), Outcome.TOO_FEW_DIGITS),
        ([171, 174], (171.2, 174.4), Outcome.CORRECT),
        ([10000.5, 10000.5], (10000.1, 10000.9), Outcome.TOO_FEW_DIGITS),
        ([10000.9, 10000.1], (10000.1, 10000.9), Outcome.INCORRECT),
        ([2.5, 2.5], (2.5, 2.5), Outcome.CORRECT),
        (1, 1.04, Outcome.TOO_FEW_DIGITS),
        (1, 1.0001, Outcome.CORRECT),
        (10, 9.96, Outcome.TOO_FEW_DIGITS),
        (0, 0.04, Outcome.INCORRECT),
        (2000, 2024.0, Outcome.TOO_FEW_DIGITS),
        (4700, 4712.0, Outcome.CORRECT),
        ([330, 0.47], [333, 0.4728], Outcome.INCORRECT),
        ([333, 0.47], [np.int64(333), 0.4728], Outcome.CORRECT),
        (100_001, 100_000, Outcome.INCORRECT),
        (np.exp(100 * 0.002759), np.exp(100 * 0.00275862), Outcome.CORRECT),
        (0.1155 + SIGNS * 1.761 * 0.0234, 0.1155 + SIGNS * T_QUANTILE * 0.0234, Outcome.CORRECT),
        (2 + SIGNS * 1.761, 2 + SIGNS * T_QUANTILE, Outcome.CORRECT),
        (2 + SIGNS * 1.771, 2 + SIGNS * T_QUANTILE, Outcome.INCORRECT),
        ([0.002, 1000], (0.001, 1000.0), Outcome.INCORRECT),
        (..., 1.5, Outcome.BLANK),
        ("1.5", 1.5, Outcome.WRONG_TYPE),
    ],
)
def test_outcome(submitted, expected, outcome):
    assert mark_answer(submitted, expected).outcome is outcome


def test_mistake_within_the_default_tolerance_is_not_accepted():
    verdict = mark_answer(1.23467, 1.23456, {"Divide by n - 1.": 1.23467})
    assert verdict == (Outcome.KNOWN_MISTAKE, "Divide by n - 1.")


def test_correct_rounding_passes_and_a_wrong_last_digit_fails():
    rng = np.random.default_rng(1)
    rejected_count = 0
    for expected in rng.uniform(-10, 10, 300) * 10.0 ** rng.integers(-9, 9, 300):
        for digit_count in range(2, 18):
            rounded = f"{expected:.{digit_count - 1}e}"
            if rounded.partition("e")[0].partition(".")[2].strip("0"):  # two digits before trailing zeros
                assert mark_answer(float(rounded), expected).is_correct, (expected, rounded)
        for digit_count, step in product((2, 3), (-1, 1)):
            mantissa, exponent = f"{expected:.{digit_count - 1}e}".replace(".", "").split("e")
            wrong = float(f"{int(mantissa) + step}e{int(exponent) + 1 - digit_count}")
            is_tie = f"{expected:.5e}".replace(".", "").lstrip("-")[digit_count:6].rstrip("0") == "5"
            if (int(mantissa) + step) % 10 and not is_tie:  # a trailing zero would make it a shorter number
                assert not mark_answer(wrong, expected).is_correct, (expected, wrong)
                rejected_count += 1
    assert rejected_count > 900
