"""ANOVA tables, ROC curves and binned residuals against R, statsmodels and direct computation."""

import json
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import lessonlib as ll

R_VALUES = json.loads(Path(__file__).with_name("r-glm.json").read_text(encoding="utf-8"))
PENGUINS = ll.penguins().dropna()


def test_anova_matches_r():
    anova = ll.compute_anova(ll.linear("body_mass ~ flipper_length * species", PENGUINS))
    *rows, residuals = R_VALUES["penguins_anova_type_2"]
    assert anova.terms == [row["term"] for row in rows]
    assert_allclose(
        [anova[term] for term in anova.terms], [[row[key] for key in ("df", "ss", "f", "p")] for row in rows]
    )
    assert repr(anova).split()[-3:] == ["Residuals", str(residuals["df"]), f"{residuals['ss']:.1f}"]


@pytest.mark.parametrize(
    "terms", ["species * sex * bill_depth", "island + sex + bill_length", "0 + bill_depth"]
)
def test_anova_matches_statsmodels(terms):
    reference = smf.wls(f"body_mass ~ {terms}", PENGUINS, weights=PENGUINS.flipper_length).fit()
    expected, anova = sm.stats.anova_lm(reference, typ=2).drop("Residual"), ll.compute_anova(reference)
    assert sorted(anova.terms) == sorted(expected.index)
    actual = np.transpose([anova.df, anova.ss, anova.statistic, anova.p])
    assert_allclose(actual, expected.loc[anova.terms, ["df", "sum_sq", "F", "PR(>F)"]], rtol=1e-6)


def test_anova_of_a_polynomial_tests_the_line_and_then_the_powers(lakes, line):
    cubic = ll.fit(lakes.tree_density, lakes.debris_area, degree=3)
    assert_allclose(ll.compute_anova(cubic).ss, [ll.syy(line.y) - line.sse, line.sse - cubic.sse])


def test_anova_of_a_single_term_without_an_intercept():
    model = ll.fit_glm("y ~ 0 + x", {"x": [1, 1, 1], "y": [1, 2, 6]})
    assert_allclose(ll.compute_anova(model).statistic, 2 * (9 * np.log(3) - 9 + 3))


@pytest.mark.parametrize(
    ("name", "terms"), [("mass", "body_mass"), ("mass_and_species", "body_mass + species")]
)
def test_auc_matches_r(name, terms):
    auc = ll.compute_roc(ll.logistic(f"sex ~ {terms}", PENGUINS)).auc
    assert auc == pytest.approx(R_VALUES["penguins_auc"][name], rel=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_auc_with_ties_is_the_mann_whitney_statistic(seed):
    rng = np.random.default_rng(seed)
    y, scores = rng.random(60) < 0.4, rng.integers(5, size=60)
    expected = stats.mannwhitneyu(scores[y], scores[~y]).statistic / (y.sum() * (~y).sum())
    assert ll.compute_roc(y, scores).auc == pytest.approx(expected)


def test_roc_points_match_confusion_matrices():
    model = ll.logistic("damaged ~ temperature", ll.launches())
    roc = ll.compute_roc(model)
    assert len(roc.thresholds) == len(set(model.x)) + 1
    matrices = [model.confusion(min(threshold - 1e-9, 1)) for threshold in roc.thresholds]
    assert_allclose(roc.true_positive_rate, [matrix.sensitivity for matrix in matrices])
    assert_allclose(roc.false_positive_rate, [1 - matrix.specificity for matrix in matrices])
    assert ll.compute_roc(ll.logistic("damaged ~ 1", ll.launches())).auc == 0.5


def test_binned_residuals_by_level_and_by_quantile():
    model = ll.logistic("sex ~ body_mass", PENGUINS)
    rows = PENGUINS.assign(e=model.residuals, variance=model.fitted * (1 - model.fitted)).groupby("species")
    binned = ll.compute_binned_residuals(model, "species")
    assert binned.x.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    assert_allclose([binned.residual, binned.se], [rows.e.mean(), np.sqrt(rows.variance.sum()) / rows.size()])
    binned = ll.compute_binned_residuals(model)
    assert (len(binned.x), binned.count.sum()) == (18, 333)
    assert_allclose(binned.count @ binned.x, model.y.sum())


@pytest.mark.parametrize("minority", [0, 1])
def test_binary_predictor_gets_two_bins(minority):
    x = np.where(np.arange(100) < 3, minority, 1 - minority)
    assert ll.compute_binned_residuals(ll.fit(x, np.arange(100)), "x").x.tolist() == [0, 1]


INVALID_CALLS = {
    "only an intercept": lambda: ll.compute_anova(ll.linear("body_mass ~ 1", PENGUINS)),
    "before .robust": lambda: ll.compute_anova(ll.linear("body_mass ~ sex", PENGUINS).robust()),
    "needs a binary or binomial outcome": lambda: ll.compute_roc(ll.linear("body_mass ~ sex", PENGUINS)),
    "needs some of each": lambda: ll.compute_roc([1, 1], [0.2, 0.3]),
    "unequal lengths": lambda: ll.compute_roc([0, 1], [0.2, 0.3, 0.4]),
    "max_count must be at most": lambda: ll.compute_count_frequencies(
        ll.fit_glm([1, 2, 3], [1, 0, 2]), 10**6
    ),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_raises_specific_error(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()
