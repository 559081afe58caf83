"""The fast paths of resampling, ridge and Newton's method, against direct computation."""

from itertools import permutations

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal

import lessonlib as ll

pytestmark = pytest.mark.filterwarnings("error")

PENGUINS = ll.penguins().dropna().assign(male=lambda d: 1 * (d.sex == "male"), nest=np.arange(333) % 20)
MASS, SEX = "body_mass ~ species + flipper_length", "male ~ species + body_mass"


def fit_model(kind):
    return ll.logistic(SEX, PENGUINS) if kind == "logistic" else ll.linear(MASS, PENGUINS, "bill_depth")


def fit_reference(kind, data):
    if kind == "logistic":
        return smf.logit(SEX, data).fit(disp=0)
    return smf.wls(MASS, data, weights=data.bill_depth).fit()


@pytest.mark.parametrize("kind", ["linear", "logistic"])
@pytest.mark.parametrize("clusters", [None, "nest"])
def test_the_bootstrap_is_a_loop_of_refits(kind, clusters):
    unit = np.arange(333) if clusters is None else PENGUINS.nest.to_numpy()
    draws = np.random.default_rng(4).integers(unit.max() + 1, size=(4, unit.max() + 1))
    samples = [PENGUINS.iloc[np.concatenate([np.flatnonzero(unit == k) for k in draw])] for draw in draws]
    expected = np.array([fit_reference(kind, sample).params for sample in samples])
    result = ll.bootstrap(fit_model(kind), 4, clusters=clusters, seed=4)
    assert_allclose(result.estimates, expected, rtol=1e-7)
    assert_allclose(result.se, expected.std(axis=0, ddof=1), rtol=1e-6)
    assert_allclose(result.conf_int(0.5), np.quantile(expected, [0.25, 0.75], axis=0).T, rtol=1e-6)


@pytest.mark.parametrize(("rare", "unidentified"), [("z", [2]), ("a", [0, 1, 2])])
def test_resample_without_a_level_estimates_only_identified_coefficients(rare, unidentified):
    rng = np.random.default_rng(0)
    data = {"g": np.array([rare] + ["m", "n"] * 15), "x": rng.normal(size=31), "y": rng.normal(size=31)}
    result = ll.bootstrap(ll.linear("y ~ g + x", data), 12)
    for rows, estimates in zip(
        np.random.default_rng(1).integers(31, size=(12, 31)), result.estimates, strict=True
    ):
        assert np.flatnonzero(np.isnan(estimates)).tolist() == ([] if 0 in rows else unidentified)
        assert_allclose(estimates[-1], ll.linear("y ~ g + x", {k: v[rows] for k, v in data.items()}).coef[-1])
    assert "Resamples used" in repr(result)


@pytest.mark.parametrize("kind", ["linear", "logistic"])
def test_cross_validation_is_a_loop_of_refits(kind):
    result = ll.cross_validate(fit_model(kind), 4, clusters="nest")
    assert PENGUINS.assign(fold=result.fold).groupby("nest").fold.nunique().eq(1).all()
    for k in range(4):
        is_held_out = result.fold == k
        assert_allclose(
            result.predictions[is_held_out],
            fit_reference(kind, PENGUINS[~is_held_out]).predict(PENGUINS[is_held_out]),
            rtol=1e-8,
        )


@pytest.mark.parametrize("degree", [1, 9])
def test_as_many_folds_as_rows_is_leave_one_out(degree):
    d = ll.simulate(14)
    fit = ll.fit(d.x, d.y, degree)
    expected = [ll.fit(np.delete(d.x, i), np.delete(d.y, i), degree).predict(d.x[i]) for i in range(14)]
    assert_allclose(ll.cross_validate(fit, 14).predictions, expected, rtol=1e-7)
    assert_allclose(fit.loo_residuals, d.y - expected, rtol=1e-5)


def test_folds_are_balanced_and_a_missing_level_is_named():
    assert_array_equal(np.bincount(ll.cross_validate(fit_model("linear")).fold), [34] * 3 + [33] * 7)
    with pytest.raises(ValueError, match=r"held out, no row has neighbourhood = Bloomington"):
        ll.cross_validate(ll.linear("price ~ neighbourhood", ll.houses()))


def test_the_permutation_test_approaches_the_exact_one():
    x, y = np.array([0, 0, 0, 1, 1, 1]), np.array([1.0, 2, 4, 3, 6, 7])
    fit = ll.fit(x, y)
    slopes = np.array([ll.slope(x, order) for order in permutations(y)])
    test = ll.permutation_test(fit, repeats=20_000)
    assert test.observed == pytest.approx(fit.t[1])
    assert test.p == pytest.approx(np.mean(np.abs(slopes) >= fit.slope - 1e-9), abs=0.01)
    assert set(test.estimates.round(6)) == set(slopes.round(6))


def test_permutation_test_of_one_term_permutes_reduced_model_residuals():
    small, large = ll.linear("body_mass ~ flipper_length", PENGUINS), ll.linear(MASS, PENGUINS)
    test = ll.permutation_test(large, "species", repeats=3, seed=2)
    assert test.observed == pytest.approx(ll.compare(small, large).statistic)
    shuffled = small.fitted + np.random.default_rng(2).permuted(np.tile(small.residuals, (3, 1)), axis=1)
    assert_allclose(test.null, [ll.compare(small.refit(y=y), large.refit(y=y)).statistic for y in shuffled])


@pytest.mark.parametrize("penalty", [0, 3, 1e4])
def test_ridge_matches_statsmodels(penalty):
    X, y = ll.linear(MASS, PENGUINS).X[:, 1:], PENGUINS.body_mass.to_numpy()
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    expected = sm.OLS(y - y.mean(), Z).fit_regularized(alpha=penalty / len(y), L1_wt=0).params
    fit = ll.ridge(MASS, PENGUINS, penalty)
    assert_allclose(fit.standardized, expected, rtol=1e-9)
    assert_allclose(ll.ridge_path(MASS, PENGUINS, [1, penalty]).standardized[1], expected, rtol=1e-9)
    for fitted in (fit.fitted, fit.predict(PENGUINS), fit.coef[0] + X @ fit.coef[1:]):
        assert_allclose(fitted, y.mean() + Z @ expected, rtol=1e-9)
    D, P = sm.add_constant(Z), penalty * np.diag([0, 1, 1, 1])
    loo_residuals = [
        y[i] - D[i] @ np.linalg.solve(D.T @ D - np.outer(D[i], D[i]) + P, D.T @ y - D[i] * y[i])
        for i in range(333)
    ]
    assert_allclose(fit.loo_rmse, np.sqrt(np.mean(np.square(loo_residuals))), rtol=1e-9)
    folds = ll.cross_validate(fit, 3)
    is_held_out = folds.fold == 0
    assert_allclose(
        folds.predictions[is_held_out],
        ll.ridge(MASS, PENGUINS[~is_held_out], penalty).predict(PENGUINS[is_held_out]),
    )


def test_ridge_fits_what_least_squares_cannot():
    d = ll.simulate(6)
    assert 1 < ll.ridge(d.x, d.y, 0.1, degree=12).df < 6
    collinear_fit = ll.ridge([d.x, d.x], d.y, 1)
    assert collinear_fit.coef[1] == pytest.approx(collinear_fit.coef[2])
    with pytest.raises(ValueError, match="penalty must be above 0"):
        collinear_fit.refit(penalty=0)


def test_textbook_formulas_match_the_models():
    odds = ll.logistic("damaged ~ temperature", ll.launches())
    assert_allclose([ll.newton_step(odds.X, odds.y, beta) for beta in odds.steps[:-1]], odds.steps[1:])
    assert ll.log_likelihood(odds.X, odds.y, odds.coef) == pytest.approx(odds.log_likelihood)
    assert_allclose(ll.logit(odds.fitted), odds.log_odds)
    fit = ll.linear(MASS, PENGUINS)
    assert_allclose(ll.sandwich(fit.X, fit.residuals), fit.robust("HC0").cov, rtol=1e-8)


def test_thresholds_and_calibration():
    odds = fit_model("logistic")
    (tn, fp), (fn, tp) = fit_reference("logistic", PENGUINS).pred_table(0.3)
    counts = odds.confusion(0.3)
    assert counts == (tp, fp, fn, tn)
    assert (counts.sensitivity, counts.specificity) == (
        tp / PENGUINS.male.sum(),
        tn / (1 - PENGUINS.male).sum(),
    )
    bins = odds.calibration(5)
    assert bins.count @ bins.predicted == pytest.approx(bins.count @ bins.observed)
    assert np.ptp(bins.count) < 12
    by_species = ll.logistic("male ~ species", PENGUINS).calibration()
    assert_allclose(by_species.predicted, by_species.observed)
