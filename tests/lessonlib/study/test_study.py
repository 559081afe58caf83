"""The generated sentences agree with statsmodels, and stay true on edge cases."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.stats.diagnostic import acorr_breusch_godfrey, het_breuschpagan

from lessonlib.study import LinearStudy, LogisticStudy, PoissonStudy, is_count, is_yes_or_no

rng = np.random.default_rng(5)
STEPS, NOISE = np.arange(1.0, 61), rng.normal(size=60)
CLASS = pd.DataFrame({"g": rng.choice(["am", "pm", "web"], 60), "x": rng.uniform(2, 9, 60), "z": STEPS % 7})
CLASS["y"] = 30 + 4 * CLASS.x + 9 * (CLASS.g == "pm") + 5 * NOISE
PASSES = CLASS.assign(y=np.where(CLASS.y + rng.logistic(0, 6, 60) > 55, "ja", "nein"))
SENTENCES = "rows_used meaning explained shape influence independence conclusion caution typical_case"


def collect_text(study):
    names = SENTENCES.split() + ["spread", "normality"] * isinstance(study, LinearStudy)
    outputs = [study.columns(), study.meanings(), study.intervals(), study.band("confidence")]
    return " ".join(map(str, outputs + [getattr(study, name) for name in names])).replace("−", "-")


def parse_numbers(table):
    return np.array(
        [re.findall(r"-?\d+\.\d+", row) for row in str(table).replace("−", "-").split("\n")[1:]], float
    )


@pytest.mark.filterwarnings("ignore:acorr_breusch_godfrey:FutureWarning")
def test_a_linear_study_agrees_with_statsmodels():
    study, model = LinearStudy(CLASS, in_time_order=True), smf.ols("y ~ g + x + z", CLASS).fit()
    expected = np.column_stack([model.params, model.bse, model.conf_int()])[1:]
    np.testing.assert_allclose(parse_numbers(study.intervals()), expected, atol=0.006)

    def compute_p_value(terms):
        return smf.ols(f"y ~ {terms}", CLASS).fit().compare_f_test(model)[1]

    findings = study.found
    assert findings.bend_p == pytest.approx(compute_p_value("g + x + z + I(x**2) + I(z**2)"))
    assert findings.interaction_p == pytest.approx(compute_p_value("(g + x + z)**2"))
    assert findings.spread_p == pytest.approx(het_breuschpagan(model.resid, model.model.exog)[3])
    assert findings.dependence_p == pytest.approx(acorr_breusch_godfrey(model, 1)[3])
    cook = model.get_influence().cooks_distance[0]
    influential_row = CLASS.iloc[cook.argmax()]
    assert (
        f"is {cook.max():.3g}, where x is {influential_row.x:.2f} and y is {influential_row.y:.2f}:"
        in study.influence
    )
    assert f"explains {model.rsquared:.0%}" in study.explained
    assert f"Fitted y is {model.params['x']:.2f} higher when x is one unit higher, holding" in study.meaning
    assert study.conclusion.endswith("an association with g and x.")


def test_a_logistic_study_agrees_with_statsmodels():
    study = LogisticStudy(PASSES)
    model = smf.logit("y ~ g + x + z", PASSES.assign(y=(PASSES.y == "ja") * 1)).fit(disp=False)
    expected = np.exp(np.column_stack([model.params, model.conf_int()])[1:])
    table_rows = [row.split()[-3:] for row in str(study.intervals()).split("\n")[1:]]
    np.testing.assert_allclose(np.array(table_rows, float), expected, rtol=0.005)
    assert f"odds that y is ja are {np.exp(model.params['x']):.2f} times as high" in study.meaning
    assert "normal" not in collect_text(study) and "few cases of the rarer outcome" in study.caution


RELEASED_EXPRESSIONS = """
    study.columns(), study.rows_used, study.roles, study.plot.data(), study.meaning, study.explained,
    study.meanings(), study.typical_case, study.band("confidence"), study.plot.fit("confidence"), study.shape,
    study.influence, study.plot.influence(), study.independence, study.plot.order(), study.intervals(),
    study.conclusion, study.caution, study.focus.name, study.fit.table(),
    study.fit.predict(study.at(study.focus.middle), interval="confidence"),
    study.fit.predict(study.at(study.focus.ends[1])),
"""
RELEASED_LINEAR_EXPRESSIONS = """
    study.plot.fit("prediction", "confidence"), study.band("prediction"), study.plot.residuals("root"),
    study.spread, study.normality, study.plot.normality(),
"""


@pytest.mark.parametrize(("study_class", "data"), [(LinearStudy, CLASS), (LogisticStudy, PASSES)])
def test_the_expressions_in_decks_from_earlier_releases_still_evaluate(study_class, data):
    source = RELEASED_EXPRESSIONS + RELEASED_LINEAR_EXPRESSIONS * (study_class is LinearStudy)
    values = eval(f"[{source}]", {"study": study_class(data, in_time_order=True)})
    plt.close("all")
    assert len(values) > 20 and all(value is not None and str(value) for value in values)


def draw_counts(distribution, mean):
    generator = np.random.default_rng(3)
    if distribution == "overdispersed":
        return generator.negative_binomial(1.5, 1.5 / (1.5 + mean))
    return generator.binomial(np.ceil(2 * mean).astype(int), mean / np.ceil(2 * mean))


@pytest.mark.parametrize("distribution", ["overdispersed", "underdispersed"])
def test_a_poisson_study_agrees_with_statsmodels(distribution):
    data = CLASS.assign(y=draw_counts(distribution, np.exp(0.5 + 0.25 * CLASS.x.to_numpy())))
    is_overdispersed = distribution == "overdispersed"
    options = {"scale": "X2", "use_t": True} if is_overdispersed else {}
    model = smf.glm("y ~ g + x + z", data, family=sm.families.Poisson()).fit(**options)
    study = PoissonStudy(data)
    expected = np.exp(np.column_stack([model.params, model.conf_int()])[1:])
    np.testing.assert_allclose(parse_numbers(study.intervals()), expected, rtol=0.005)
    assert f"dispersion is {model.pearson_chi2 / model.df_resid:.2f};" in study.dispersion
    assert ("quasi-Poisson" in study.dispersion) == is_overdispersed
    assert f"explains {1 - model.deviance / model.null_deviance:.0%} of the deviance" in study.explained
    assert f"count of y is {np.exp(model.params['x']):.2f} times as high" in study.meaning
    assert list(study.found.tests) == ["non-linearity", "an interaction", "autocorrelation"]


def test_overdispersion_rarely_produces_a_false_association():
    samples = np.random.default_rng(4).negative_binomial(1, 0.1, size=(40, 60))
    conclusions = [PoissonStudy({"x": STEPS, "y": counts}).conclusion for counts in samples]
    assert sum("this is evidence" in conclusion for conclusion in conclusions) <= 5


COUNT_EDGE_CASES = {
    "exact": ([0, 1, 2, 3], [3, 6, 12, 24]),
    "mostly zeros": (STEPS, (STEPS % 17 == 0) * 2),
    "huge": (STEPS, np.round(1e9 * np.exp(STEPS / 30 + NOISE))),
    "two groups": (np.resize(["a", "b"], 60), STEPS % 5),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", COUNT_EDGE_CASES)
def test_a_poisson_study_handles_edge_cases(case):
    study = PoissonStudy(dict(zip("xy", COUNT_EDGE_CASES[case], strict=True)))
    assert not re.search(r"\b(nan|inf|undefined)\b|∞", collect_text(study) + study.dispersion)
    assert study.plot.fit("confidence").get_xlabel() == "x"
    for draw in (study.plot.dispersion, study.plot.residuals, study.plot.influence):
        draw()
    plt.close("all")


@pytest.mark.parametrize("value", [-1, 0.5])
def test_a_poisson_study_rejects_an_outcome_that_is_not_a_count(value):
    assert is_count([0, 3, np.nan]) and not is_count(["1", "2"])
    with pytest.raises(ValueError, match=f"'y' must hold non-negative integers; got {value}"):
        PoissonStudy({"x": [1, 2, 3], "y": [2, value, 4]})


def test_a_drifting_series_is_rarely_reported_as_a_trend():
    walks = np.random.default_rng(1).normal(size=(30, 40)).cumsum(axis=1)
    studies = [LinearStudy({"year": 1981 + np.arange(40), "y": walk}) for walk in walks]
    assert (
        sum("cannot rely" in study.conclusion and "autocorrelation" in study.caution for study in studies)
        >= 29
    )


def test_a_file_sorted_by_value_is_not_reported_as_autocorrelated():
    generator, false_positive_count = np.random.default_rng(2), 0
    for _ in range(40):
        table = pd.DataFrame({"x": generator.integers(5, size=50), "y": generator.normal(size=50)})
        false_positive_count += LinearStudy(table.sort_values(["x", "y"])).found.dependence_p < 0.05
    assert false_positive_count <= 5


EDGE_CASES = {
    "well behaved": (
        STEPS,
        90 - STEPS + 6 * np.roll(NOISE, 15),
        ["a negative slope", "tested only for non-linearity,", "No other dependence"],
    ),
    "flat and curved": (
        STEPS / 10,
        (STEPS - 30.5) ** 2,
        ["is the same", "finds evidence of non-linearity", "explains 0%"],
    ),
    "perfect": (STEPS / 10, 0.3 * STEPS, ["is 0, fitted y is 0.", "The fit is exact", "no width"]),
    "three rows": (
        [0, 0, 1],
        [1, 2, 5],
        ["only 3 observations", "x is 1 and y is 5 has leverage 1", "3.50 higher when"],
    ),
    "nearly two values": (
        np.resize([0.3, 0.1 + 0.2, 1], 60),
        NOISE * np.resize([1, 1, 9], 60),
        [
            "is 1, compared with 0.300",
            "no test for non-linearity",
            "evidence of non-constant variance",
            "have not tested independence",
        ],
    ),
    "nearly constant": (1.0 * (STEPS == 9), NOISE, ["has leverage 1", "an influential point"]),
    "extreme units": (
        1.7e12 + STEPS,
        1e-20 * (STEPS + NOISE / 50),
        ["1700000000060", "1.00 × 10⁻²⁰ higher", "explains over 99%", "extrapolation"],
    ),
    "groups in another script": (
        np.resize(["男", "女"], 60),
        NOISE,
        ["A: 女 (30)", "is 男, compared with 女"],
    ),
    "missing values": (["a", "b", "", "a", "b"], [1, 4, 2, np.nan, 6], ["use 3 of 5 rows, and drop 2"]),
    "too few to test": (STEPS[:12], STEPS[:12] % 3, ["allowed no test", "have not tested independence"]),
    "yes or no in tiny units": (1e-6 * CLASS.x, (PASSES.y == "ja") + 1, ["y is 2 are", "0.00000100 higher"]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", EDGE_CASES)
def test_the_text_and_figures_handle_edge_cases(case):
    x, y, phrases = EDGE_CASES[case]
    study = (LogisticStudy if is_yes_or_no(y) else LinearStudy)({"x": x, "y": y})
    text = collect_text(study)
    assert [phrase for phrase in phrases if phrase not in text] == [], text
    assert not re.search(r"\b(nan|inf|undefined)\b|∞|\brow \d", text)
    assert study.plot.fit("confidence").get_xlabel() == "x"
    for draw in (study.plot.data, study.plot.residuals, study.plot.influence):
        draw()
    plt.close("all")


def test_a_linear_model_of_a_binary_outcome_is_flagged():
    assert "needs a logistic model" in LinearStudy({"x": STEPS, "y": NOISE > 0}).caution


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [0.3, 0.1 + 0.2, 0.3], "y": [1, 2, 4]}, "'x' is 0.3 in every complete row"),
        ({"x": [1, 2, 3], "y": [2, np.nan, 4]}, "needs at least 3 complete rows; got 2"),
        ({"x": [1, 2, 3, 4], "y": list("abca")}, "'y' has 3 groups"),
    ],
)
def test_data_that_cannot_be_fitted_are_rejected(data, message):
    with pytest.raises(ValueError, match=message):
        LinearStudy(data)
