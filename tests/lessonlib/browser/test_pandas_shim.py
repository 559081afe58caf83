"""The pandas shim returns the same value and text as pandas, or raises BrowserUnsupportedError."""

import math
import re
import sys
import warnings
from collections import Counter
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas
import pytest
from pandas_expressions import OPTIONS, SETUP, TABLES, generate_program, generate_program_with_options

import lessonlib as ll
from lessonlib.browser import pandas as shim
from lessonlib.browser.errors import USE_NOTEBOOK, BrowserUnsupportedError


@cache
def load_tables(pd):
    namespace = {"pd": pd, "np": np, "ll": ll}
    with patch.dict(sys.modules, pandas=pd):
        namespace |= {name: ll.load(name) for name in [*TABLES][:3]}
    assert type(namespace["lakes"]) is pd.DataFrame
    namespace["houses"] = namespace["houses"].head(150)
    exec(SETUP, namespace)
    return namespace


def apply_statement(table, statement):
    namespace = {"t": table.copy(), "np": np}
    exec(statement, namespace)
    return namespace["t"]


def describe_value(value):
    """Return every observable property of `value`, as nested lists."""
    kind = type(value).__name__
    if kind == "DataFrame":
        return [
            kind,
            describe_value(value.columns),
            describe_value(value.index),
            [describe_value(column)[2:] for _, column in value.items()],
        ]
    if kind == "Series":
        return [
            kind,
            describe_value(value.index),
            describe_value(value.name),
            str(value.dtype),
            describe_value(value.tolist()),
        ]
    if kind.endswith("Index"):
        return [list(value.names), describe_value(value.tolist())]
    if isinstance(value, np.ndarray):
        return [str(value.dtype), describe_value(value.tolist())]
    if isinstance(value, list | tuple | dict) or kind in ("StringArray", "Values", "Categorical"):
        return [describe_value(item) for item in (value.items() if isinstance(value, dict) else value)]
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, float) else repr(value)


def are_close(first, second):
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(are_close, first, second, strict=True))
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=1e-10, abs_tol=1e-9) or (
            first != first and second != second
        )
    return first == second


def run_program(pd, program):
    namespace = load_tables(pd) | {"changed": apply_statement}
    saved_options = {f"display.{name}": pandas.get_option(f"display.{name}") for name in OPTIONS}
    saved_options["display.max_columns"] = 20  # a notebook is no terminal, so pandas wraps a wide table there
    with (
        warnings.catch_warnings(action="ignore"),
        pandas.option_context(saved_options),
        shim.option_context(),
    ):
        try:
            exec(program, namespace)
        except Exception as error:
            return error, None
        try:
            return describe_value(namespace["value"]), repr(namespace["value"])
        except BrowserUnsupportedError as error:
            return describe_value(namespace["value"]), error


def compare_program(program):
    (expected, expected_text), (actual, text) = run_program(pandas, program), run_program(shim, program)
    if isinstance(expected, Exception):
        assert isinstance(actual, Exception), f"pandas raises {expected!r}"
        return "error"
    if isinstance(actual, Exception):
        assert USE_NOTEBOOK in str(actual), repr(actual)
        return "unsupported"
    assert are_close(actual, expected), f"{actual}\nis not\n{expected}"
    if isinstance(text, BrowserUnsupportedError):
        return "unsupported"
    # Sums in another order differ in their last digits, which matters only where all digits are printed.
    assert round_long_decimals(text) == round_long_decimals(expected_text), (
        f"\n{text}\nis not\n{expected_text}"
    )
    return "same"


def round_long_decimals(text):
    return re.sub(r"(?=[\d.]{15})\d+\.\d+", lambda match: repr(float(f"{float(match[0]):.9g}")), text)


@pytest.mark.parametrize(
    ("program", "count", "min_ratio"), [(generate_program, 3000, 7), (generate_program_with_options, 800, 2)]
)
def test_generated_programs_match_pandas_or_are_unsupported(program, count, min_ratio):
    outcome_counts = Counter()
    for seed in range(count):
        try:
            outcome_counts[compare_program(program(seed))] += 1
        except AssertionError as error:
            pytest.fail(f"{program(seed)}\n{error}", pytrace=False)
    assert outcome_counts["same"] > count / 2
    assert outcome_counts["same"] > min_ratio * outcome_counts["unsupported"]


@pytest.mark.parametrize(
    "code",
    [
        "len(lakes), lakes.tree_density.std()",
        "lakes[lakes.lake != 'Tenderfoot']",
        "lakes[['lake', 'tree_density']].head()",
        "lakes.head(4).set_axis(list('abcdef'), axis=1)",
        "lakes.debris_area[np.flatnonzero(lakes.lake == 'Bay')[0]]",
        "lakes.drop(lakes.index[lakes.debris_area.argmax()])",
        "houses",
        "__import__('copy').deepcopy(penguins).species.str.upper().tail(2)",
        "houses.price",
        "houses.columns",
        "lakes.sort_values('tree_density')",
        "houses.sort_values('bedrooms', kind='stable').price",
        "houses.describe().round(1)",
        "houses.sample(frac=1, replace=True, random_state=1).head()",
        "houses.iloc[np.random.default_rng(1).integers(0, 150, 150)].area.mean()",
        "houses[houses.area.between(1400, 1600)].groupby('bedrooms').price.agg(['count', 'mean'])",
        "(lambda X: (X - X.mean()) / X.std())(houses[['area', 'lot']]).corr()",
        "penguins.isna().sum()",
        "penguins.species.unique()",
        "penguins.species.value_counts()",
        "penguins.dropna().assign(male=lambda t: (t.sex == 'male').astype(int))",
        "penguins.groupby(['species', 'sex']).body_mass.mean().unstack()",
        "penguins.bill_depth - penguins.groupby('species').bill_depth.transform('mean')",
        "pd.get_dummies(penguins.species, dtype=int).iloc[[0, 200, 300]]",
        "pd.crosstab(penguins.species, penguins.body_mass > 4000)",
        "pd.DataFrame({'area': [1500, 2000], 'bedrooms': 3})",
        "ll.linear('body_mass ~ flipper_length * species', penguins.dropna()).table().source",
        "ll.linear('k ~ level', mixed).names",
        "ll.logistic('sex ~ body_mass', penguins.dropna()).predict(pd.DataFrame({'body_mass': [4000]}))",
    ],
)
def test_lecture_idioms_are_supported(code):
    assert compare_program(f"value = {code}") == "same"


@pytest.mark.parametrize(
    "code",
    ["lakes.plot()", "pd.merge(lakes, lakes)", "lakes.dropna(inplace=True)", "lakes.tree_density.rolling(2)"],
)
def test_unsupported_feature_has_a_clear_error(code):
    with pytest.raises(BrowserUnsupportedError, match=r"pandas in the browser.*notebook"):
        exec(code, dict(load_tables(shim)))
