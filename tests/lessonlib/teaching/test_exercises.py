"""Tests of `ll.expect`, `ll.check` and `ll.claim`."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest

import lessonlib as ll
from lessonlib.teaching.claims import record_claims
from lessonlib.teaching.exercises import isolate_answer_key, record_exercises


@pytest.fixture(autouse=True)
def expectations():
    with isolate_answer_key(), record_exercises() as log:
        set_expectations()
        yield log.expectations


def set_expectations():
    ll.expect("slope", np.float64(0.115516), {"You swapped x and y.": 5.4926})
    ll.expect("ends", np.array([0.0653, 0.1658]), {"That is the margin.": 0.05})
    ll.expect("holds", np.True_)
    ll.expect("lake", "Tenderfoot", {"That has the largest residual.": "Lake Hills"})
    ll.expect("sum", 0)
    ll.expect("rows", 123_456_789, tolerance=0)
    ll.expect("small", 0.4728, {"Divisors differ.": 0.4776})
    ll.expect("ambiguous", 0.4728, {"Near.": 0.4749})
    ll.expect("year", 2015.3)
    ll.expect("count", 298)
    ll.expect("half", 0.125)
    ll.expect("near ten", 9.96)
    ll.expect("exact", 0.2, {"Near.": 0.2004})
    ll.expect("se", 0.02962, {"By n − 2.": 0.02854, "Not logged.": 0.02866, "By n.": 0.0301})
    ll.expect("simulated", 0.95, {"Too narrow.": 0.6}, tolerance=0.03)


@pytest.mark.parametrize("is_reloaded", [False, True])
@pytest.mark.parametrize(
    ("name", "answer", "prefix"),
    [
        ("slope", 0.1155, "Correct"),
        ("slope", np.array([0.116]), "Correct"),
        ("ends", pd.Series([0.0653, 0.1658]), "Correct"),
        ("holds", True, "Correct"),
        ("lake", " tenderFOOT ", "Correct"),
        ("sum", -3e-13, "Correct"),
        ("rows", 123_456_789, "Correct"),
        ("slope", ..., "Not answered yet"),
        ("ends", (0.0653, None), "Not answered yet"),
        ("unknown", ..., "Not answered yet"),
        ("unknown", 1, "Cannot check 'unknown': the exercises here are named"),
        ("slope", 5.49, "Not yet: You swapped"),
        ("ends", 0.05, "Not yet: That is the margin"),
        ("lake", "lake hills", "Not yet: That has the largest"),
        ("slope", 0.12, "Correct. The answer is 0.115516."),
        ("ends", (0.065, 0.17), "Correct. The answer is (0.0653, 0.1658)."),
        ("small", 0.47, "Correct"),
        ("small", 0.1 + 0.37 + 1e-16, "Correct"),
        ("small", 0.5, "Not yet: give more digits: at least two"),
        ("small", 0.48, "Not yet: Divisors differ. (A guess"),
        ("small", 0.472, "Not yet: close, but a digit is wrong"),
        ("small", 0.4728 * 1.001, "Not yet: close"),
        ("year", 2015, "Correct"),
        ("year", 2024, "Not yet: close"),
        ("count", 298.00000000001, "Correct. The answer is 298."),
        ("count", 300, "Not yet: close"),
        ("count", 299, "Not yet: close"),
        ("rows", 123_456_789.0, "Correct. The answer is 123456789."),
        ("rows", 123_456_788, "Not yet: close"),
        ("half", 0.12, "Correct"),
        ("half", 0.13, "Correct"),
        ("near ten", 10, "Not yet: give more digits"),
        ("exact", 0.2, "Correct"),
        ("se", 0.03, "Not yet: give more digits: at least two"),
        ("ambiguous", 0.47, "Not yet: give more digits. With so few"),
        ("se", 0.0296, "Correct"),
        ("se", 0.029, "Not yet: that is not the value. Give more digits"),
        ("se", 0.0287, "Not yet: Not logged."),
        ("se", 0.02858, "Not yet: close"),
        ("simulated", 0.937, "Correct"),
        ("simulated", 0.61, "Not yet: Too narrow."),
        ("ends", (0.0653, 0.2658), "Not yet: only number 2 of the 2 is wrong."),
        ("slope", -0.1155, "Not yet: the size is right"),
        ("slope", 3, "Not yet: that is not the value"),
        ("sum", 0.001, "Not yet: that is not the value"),
        ("slope", np.nan, "Not yet: your answer is NaN"),
        ("ends", (0.1658, 0.0653), "Not yet: the values are right"),
        ("ends", [1, 2, 3], "Not yet: the answer should be 2 numbers, not 3"),
        ("slope", "0.1155", "Not yet: the answer should be one number, not text"),
        ("holds", 1, "Not yet: the answer should be True or False"),
        ("holds", False, "Not yet: that is not it"),
        *[
            ("slope", value, "Not yet: the answer should")
            for value in (len, {}, [], [[1], [2, 3]], 1j, 10**400)
        ],
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str | int) else None,
)
def test_check_prints_one_line(name, answer, prefix, is_reloaded, expectations, capsys):
    if is_reloaded:
        with isolate_answer_key():
            ll.load_answers(base64.b64encode(json.dumps(expectations).encode()).decode())
            ll.check(name, answer)
    else:
        ll.check(name, answer)
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith(prefix)


def test_mistake_is_certain_only_when_every_digit_agrees(capsys):
    ll.check("small", 0.4776)
    assert capsys.readouterr().out == "Not yet: Divisors differ.\n"


@pytest.mark.parametrize("new_x", [2.5, [2.5]])
def test_a_band_is_an_interval(new_x, capsys):
    fit = ll.fit([1, 2, 3, 4], [1, 3, 2, 5])
    band = fit.predict(2.5, interval="prediction")
    ll.expect("band", (band.lower, band.upper), {"The mean's.": fit.predict(2.5, interval="confidence")})
    ll.check("band", fit.predict(new_x, interval="prediction"))
    ll.check("band", fit.predict(new_x, interval="confidence"))
    assert re.fullmatch(r"Correct.*\nNot yet: The mean's.\n", capsys.readouterr().out)


def test_a_check_before_the_answers_are_loaded_points_to_their_cell(capsys):
    with isolate_answer_key():
        ll.load_answers("")
        ll.check("slope", 1)
    assert "folded cell just above the first exercise" in capsys.readouterr().out


def test_answer_key_of_an_earlier_release_loads(capsys):
    ll.load_answers(base64.b64encode(b'{"old":[0.4728,[["Swapped.",1.749]],0.005]}').decode())
    for answer in (0.47, 0.4728123, 1.749):
        ll.check("old", answer)
    assert [line[:9] for line in capsys.readouterr().out.splitlines()] == ["Correct. "] * 2 + ["Not yet: "]


def test_stored_expectation_ignores_the_last_digits(expectations):
    before = expectations["slope"]
    ll.expect("slope", 0.115516 + 1e-12, {"You swapped x and y.": 5.4926})
    assert expectations["slope"] == before


INVALID_CALLS = {
    "'Rounded.'. cannot be told": lambda: ll.expect("a", 1.749, {"Rounded.": 1.7490001}),
    "nan is not finite numbers": lambda: ll.expect("a", np.nan),
    "tolerance is relative": lambda: ll.expect("a", 1, tolerance=5),
    "answer key is damaged": lambda: ll.load_answers("eyJvbGQiOlsw"),
    "the condition first": lambda: ll.claim("It rises", False),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_call_raises(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()


def test_claims_are_recorded_and_a_false_one_warns():
    with record_claims() as claims, pytest.warns(UserWarning, match="false: It falls") as caught:
        ll.claim(np.True_, "It rises")
        ll.claim(np.False_, "It falls")
    assert len(caught) == 1
    assert claims == [("It rises", True), ("It falls", False)]
