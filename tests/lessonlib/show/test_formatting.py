"""Numbers, names, tables and TeX."""

import re
import string

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lessonlib as ll

quick_settings = settings(max_examples=150, derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize(
    ("formatted", "expected"),
    [
        (ll.num(np.float64(-0.116)), "−0.12"),
        (ll.num(-1e-13), "0.00"),
        (ll.num(np.array([1234567.891]), 1), "1234567.9"),
        (ll.num(1234, -2), "1200"),
        (ll.num(9.996, sig=3), "10.0"),
        (ll.num(123456, sig=2), "120000"),
        (ll.num(-0.0, sig=3), "0"),
        (ll.num(-2.5e20), "−2.50 × 10²⁰"),
        (ll.num(-np.inf), "−∞"),
        (ll.num(np.nan), "undefined"),
        (ll.sci(9.999e-7), r"1.00 \times 10^{-6}"),
        (ll.signed(-0.001), "+ 0.00"),
        (ll.signed(-0.12), "− 0.12"),
        (ll.percent(0.95), r"95\%"),
        (ll.p_value(0.0009996), "< 0.001"),
        (ll.p_value(0, relation=True), "< 0.001"),
        (ll.p_value(0.00022, 5), "0.00022"),
    ],
)
def test_numbers(formatted, expected):
    assert formatted._repr_markdown_() == expected


@quick_settings
@given(st.floats(-1e300, 1e300, allow_subnormal=False), st.integers(1, 8))
def test_any_number_reads_back_as_its_rounded_value(value, sig):
    formatted = ll.num(value, sig=sig)
    assert re.fullmatch(r"−?[0-9]+(\.[0-9]+)?( × 10⁻?[⁰¹²³⁴-⁹]+)?", str(formatted))
    ascii_text = str(formatted).replace(" × 10", "e").translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789"))
    assert float(ascii_text) == float(formatted) == float(f"{value:.{sig}g}")


@quick_settings
@given(st.text(string.printable + "é"))
def test_text_escapes_all_markup_and_loses_nothing(value):
    source = ll.text(value).source
    assert not set(re.sub(r"\\.", "", source)) & set(string.punctuation + "\n") - set("(,")
    assert re.sub(r"\\(.)", r"\1", source) == " ".join(value.split())


def parse_cells(table):
    lines = table._repr_markdown_().splitlines()
    return [line[2:-2].split(" | ") for line in lines[:1] + lines[2:]]


def test_a_table_formats_each_kind_of_cell():
    data = {"a|b": ["`x`", None], ll.Markdown("$n$"): [-3, 12000], "v": [-1.5, np.nan], "ok": [True, False]}
    assert parse_cells(ll.table(data, {"v": 2})) == [
        [r"a\|b", "$n$", "v", "ok"],
        [r"\`x\`", "−3", "−1.50", "True"],
        ["", "12000", "", "False"],
    ]
    assert re.fullmatch(r"\|:-+\|-+:\|-+:\|:-+\|", ll.table(data).source.splitlines()[1])


def test_small_numbers_are_not_shown_as_zero_beside_large_ones():
    assert parse_cells(ll.table({"b": [-9.6861, -4.96e-6]}))[1:] == [["−9.686"], ["−0.000004960"]]


def test_long_table_keeps_its_first_and_last_rows():
    assert parse_cells(ll.table({"i": range(100)}, max_rows=4)) == [["i"], ["0"], ["1"], ["⋮"], ["99"]]


def test_only_a_meaningful_index_is_shown():
    frame = pd.DataFrame({"g": ["a", "b"], "v": [1, 2]})
    assert parse_cells(ll.table(frame[1:])) == [["g", "v"], ["b", "2"]]
    assert parse_cells(ll.table(frame.groupby("g").v.sum())) == parse_cells(ll.table(frame))


def test_a_fit_shows_its_table(lakes):
    fit = ll.fit(lakes.tree_density, np.log(lakes.debris_area), degree=2, names=["<x>"])
    assert parse_cells(fit)[3] == [r"\<x\>²", "−0.000004960", "0.000001628", "−3.05", "0.009"]
    assert repr(fit).split()[:5] == ["Term", "Estimate", "SE", "t", "p"]
    assert parse_cells(fit.table(level=0.95, sig=3))[1][-2:] == ["−16.4", "−2.96"]
    assert parse_cells(fit.predict(1500, "confidence").transform(np.exp))[1] == ["155.0", "63.39", "379.1"]


def test_equations(lakes, line):
    curve = ll.fit(lakes.tree_density, np.log(lakes.debris_area), degree=2)
    assert str(ll.equation(curve, y="z")) == r"z = -9.686 + 0.01726\,x - 4.960 \times 10^{-6}\,x^{2}"
    named = r"\widehat{\text{debris area}} = -77.10 + 0.12\,\text{tree density}"
    assert str(ll.equation(line, 2, names=True)) == named
    special_name_fit = ll.fit({"}$a%\\": [1, 2, 3]}, [-2, -4, -6], intercept=False)
    assert str(ll.equation(special_name_fit, 0, y="y", names=True)) == r"y = -2\,\text{a}{\%}"


def test_large_matrix_is_truncated():
    formatted = ll.matrix(ll.design_matrix(-np.arange(1, 21)), max_rows=4)
    assert str(formatted) == r"\begin{bmatrix} 1 & -1 \\ 1 & -2 \\ \vdots & \vdots \\ 1 & -20 \end{bmatrix}"
    assert r"1 & \cdots & 0 \\ \vdots & \ddots" in str(ll.matrix(np.eye(9), max_rows=3, max_columns=3))


INVALID_CALLS = {
    "expected one number, not 2": lambda: ll.num([1, 2]),
    "expected a number, not '3'": lambda: ll.num("3"),
    "sig must be an integer": lambda: ll.num(1, sig=0),
    r"p must be in \[0, 1\]; got 5": lambda: ll.p_value(5),
    "columns of one length": lambda: ll.table({"a": [1], "b": [1, 2]}),
    "needs a DataFrame or a dict": lambda: ll.table([1, 2]),
    "one or two dimensions": lambda: ll.matrix(3),
    "a symbol for each": lambda: ll.equation(ll.fit([1, 2, 3], [1, 3, 2]), x=["a", "b"]),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_raises_specific_error(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()


def evaluate_polynomial(equation, x):
    expression = equation.source.partition("=")[2].replace(r" \times 10^", "e").replace(r"\,", "*")
    return eval(re.sub("[{}]", "", expression).replace("^", "**"), {"x": x})


@pytest.mark.parametrize(
    ("origin", "degree", "level"), [(2000, 2, 0), (2000, 3, 0), (1e9, 1, 0), (0, 1, 1e7)]
)
@pytest.mark.parametrize("seed", range(3))
def test_printed_equation_reproduces_the_fit(origin, degree, level, seed):
    x = origin + np.arange(25.0)
    y = level + 10 + np.sin(np.arange(25) / 5) + np.random.default_rng(seed).normal(0, 0.3, 25)
    for model in (ll.fit(x, y, degree), ll.ridge(x, y, 1e-6, degree)):
        error = evaluate_polynomial(ll.equation(model), x) - model.fitted
        assert np.abs(error).max() < 1.01e-3 * np.ptp(model.fitted)


def test_equation_that_cannot_be_printed_accurately_is_rejected():
    model = ll.fit(1e6 + np.arange(25), np.sin(np.arange(25)), degree=5)
    with pytest.raises(ValueError, match="centre the predictor"):
        ll.equation(model)
    assert "x^{5}" in ll.equation(model, sig=3).source


def test_equations_show_the_link_exposure_and_group_effect():
    data = {"y": [2, 4, 9, 15], "plan": ["free", "free", "pay 25%", "pay 25%"], "years": [1, 2, 1, 3]}
    expected = r"\log\hat{\mu} = 0.69 + 1.10\,[\text{pay 25}{\%}] + \log(\text{years})"
    assert ll.equation(ll.fit_glm("y ~ plan", data, exposure="years"), 2).source == expected
    mixed = ll.fit_mixed_model("y ~ 1", data, groups="plan")
    assert ll.equation(mixed, 1).source == r"\widehat{\text{y}} = 7.5 + \hat{u}_{\text{plan}}"
