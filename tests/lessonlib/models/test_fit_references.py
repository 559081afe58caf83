"""`fit` against R, statsmodels and exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import lessonlib as ll

quick_settings = settings(max_examples=40, derandomize=True, database=None, deadline=None)
seeds = st.integers(0, 2**32 - 1)


def build_course_models():
    lakes, heights = ll.lakes(), ll.heights()
    trees, area = lakes.tree_density, lakes.debris_area
    return {
        "heights": (heights.height, heights.weight, 1),
        "lakes_linear": (trees, area, 1),
        "lakes_log": (trees, np.log(area), 1),
        "lakes_log_quadratic": (trees, np.log(area), 2),
        "lakes_log_cubic": (trees, np.log(area), 3),
        "lakes_with_cabins": ([trees, np.log10(1 + lakes.cabin_density)], area, 1),
    }


MODELS = build_course_models()


@pytest.mark.parametrize("model", MODELS)
def test_course_models_match_r(model, r_values):
    fit, r = ll.fit(*MODELS[model]), r_values[model]
    names = "coef se t p sigma r_squared adj_r_squared f leverage cooks_distance standardized_residuals"
    for name in names.split():
        assert_allclose(getattr(fit, name), r[name], rtol=1e-9, err_msg=name)
    assert_allclose(fit.conf_int(), r["conf_int"], rtol=1e-9)
    for interval in ("confidence", "prediction"):
        band = fit.predict(r["x_new"], interval=interval)
        assert_allclose(np.column_stack([band.fit, band.lower, band.upper]), r[interval], rtol=1e-9)


def assert_matches_statsmodels(x, y, degree, intercept, level):
    fit = ll.fit(x, y, degree, intercept)
    reference = sm.OLS(np.asarray(y), ll.design_matrix(x, degree, intercept)).fit(method="qr")
    influence = reference.get_influence()
    expected = {
        "coef": reference.params,
        "se": reference.bse,
        "t": reference.tvalues,
        "p": reference.pvalues,
        "cov": reference.cov_params(),
        "fitted": reference.fittedvalues,
        "residuals": reference.resid,
        "sse": reference.ssr,
        "mse": reference.mse_resid,
        "r_squared": reference.rsquared,
        "adj_r_squared": reference.rsquared_adj,
        "f": reference.fvalue,
        "df_resid": reference.df_resid,
    }
    for name, value in expected.items():
        floor = 1e-12 * np.abs(y).max() if name in ("fitted", "residuals") else 0
        assert_allclose(getattr(fit, name), value, rtol=1e-9, atol=floor, err_msg=name)
    assert_allclose(fit.conf_int(level), reference.conf_int(1 - level), rtol=1e-9)
    if degree < 3:  # statsmodels takes these from a pseudo-inverse, which loses digits on a raw cubic
        assert_allclose(fit.leverage, influence.hat_matrix_diag, rtol=1e-9)
        assert_allclose(fit.standardized_residuals, influence.resid_studentized_internal, rtol=1e-9)
        assert_allclose(fit.cooks_distance, influence.cooks_distance[0], rtol=1e-9)
    new = 1.1 * fit.x[:3]
    prediction = reference.get_prediction(ll.design_matrix(new, degree, intercept))
    for interval in ("confidence", "prediction"):
        band, limits = (
            fit.predict(new, interval, level),
            prediction.conf_int(interval == "prediction", 1 - level),
        )
        assert_allclose(np.column_stack([band.lower, band.upper]), limits, rtol=1e-9)


@pytest.mark.parametrize("model", MODELS)
def test_course_models_match_statsmodels(model):
    assert_matches_statsmodels(*MODELS[model], intercept=True, level=0.95)


@quick_settings
@given(
    seeds,
    st.integers(10, 60),
    st.sampled_from([(1, 1), (2, 1), (5, 1), (1, 2), (1, 3)]),
    st.booleans(),
    st.sampled_from([0.5, 0.9, 0.99]),
)
def test_random_designs_match_statsmodels(seed, n, shape, intercept, level):
    rng, (columns, degree) = np.random.default_rng(seed), shape
    x = rng.normal(1, 2, (n, columns)) + rng.normal(size=(n, 1))
    y = 3 + x @ rng.normal(size=columns) + rng.normal(size=n)
    assert_matches_statsmodels(x, y, degree, intercept, level)


@quick_settings
@given(seeds, st.integers(-150, 150), st.integers(-100, 100))
def test_units_change_the_slope_and_nothing_else(seed, x_power, y_power):
    d = ll.simulate(20, seed=seed)
    before, after = ll.fit(d.x, d.y), ll.fit(d.x * 10.0**x_power, d.y * 10.0**y_power)
    assert_allclose(after.slope, before.slope * 10.0 ** (y_power - x_power), rtol=1e-10)
    assert_allclose(after.t, before.t, rtol=1e-10)
    assert_allclose(after.cooks_distance, before.cooks_distance, rtol=1e-8)


@quick_settings
@given(seeds, st.integers(0, 14), st.integers(1, 3))
def test_an_offset_in_x_changes_no_prediction(seed, power, degree):
    x, y = np.arange(30), np.random.default_rng(seed).normal(size=30)
    near, far = ll.fit(x, y, degree), ll.fit(x + 10**power, y, degree)
    assert_allclose(far.t[-1], near.t[-1], rtol=1e-10)
    assert_allclose(far.predict(40 + 10**power, "prediction").upper, near.predict(40, "prediction").upper)


@quick_settings
@given(seeds, st.integers(1, 6))
def test_residuals_are_orthogonal_to_the_design(seed, columns):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(25, 1)) + 1e-6 * rng.normal(size=(25, columns))  # very nearly collinear
    fit = ll.fit(x, rng.normal(size=25))
    assert_allclose(ll.design_matrix(x).T @ fit.residuals, 0, atol=1e-12)
    assert fit.leverage.sum() == pytest.approx(columns + 1, rel=1e-12)


def test_a_tenth_degree_polynomial_matches_exact_arithmetic():
    x, y = np.linspace(-9, -3, 40), np.random.default_rng(1).normal(size=40)
    X = np.array([[Fraction(value) ** k for k in range(11)] for value in x])
    system = np.column_stack([X.T @ X, X.T @ np.array([Fraction(value) for value in y])])
    for i in range(11):
        pivot = system[i] / system[i, i]
        system -= np.outer(system[:, i], pivot)
        system[i] = pivot
    assert_allclose(ll.fit(x, y, degree=10).coef, system[:, -1].astype(float), rtol=1e-10)


def test_sums_matrices_and_qr_agree(lakes, line):
    x, y = lakes.tree_density, lakes.debris_area
    assert_allclose([ll.intercept(x, y), ll.slope(x, y)], line.coef, rtol=1e-12)
    assert_allclose(ll.normal_equations(ll.design_matrix(x), y), line.coef, rtol=1e-10)
    assert_allclose(ll.hat_matrix(ll.design_matrix(x)) @ y, line.fitted, rtol=1e-10)
    assert_allclose(ll.residuals(x, y, *line.coef), line.residuals, rtol=1e-10)
    assert_allclose([ll.sxx(x), ll.sxy(x, y), ll.syy(y)], 15 * np.cov(x, y)[[0, 0, 1], [0, 1, 1]])
    assert ll.correlation(x, -y) == pytest.approx(np.corrcoef(x, -y)[0, 1], rel=1e-12)
    assert ll.sse(x, y, *line.coef) == pytest.approx(line.sse)


def test_integer_columns_do_not_overflow_the_normal_equations(lakes, r_values):
    actual = ll.normal_equations(ll.design_matrix(lakes.tree_density, 3), np.log(lakes.debris_area))
    assert_allclose(actual, r_values["lakes_log_cubic"]["coef"], rtol=1e-7)


def test_lowess_matches_r(lakes, r_values):
    r = r_values["lakes_lowess_three_quarters"]
    assert_allclose(ll.lowess(lakes.tree_density, lakes.debris_area, 0.75), [r["x"], r["y"]], rtol=1e-9)


@pytest.mark.parametrize("span", [0.2, 2 / 3, 1])
def test_lowess_matches_statsmodels(span):
    d = ll.simulate(400, violation="skew")
    reference = sm.nonparametric.lowess(d.y, d.x, frac=span, delta=0.01 * np.ptp(d.x))
    assert_allclose(ll.lowess(d.x, d.y, span), reference.T, rtol=1e-6)  # it lacks R's rounding of the weights


def test_lowess_averages_tied_points():
    assert_allclose(ll.lowess([0, 0, 0, 1, 1, 1], [1, 2, 3, 7, 8, 9], span=0.5)[1], [2, 2, 2, 8, 8, 8])


def test_subsampled_lowess_is_close_to_the_full_curve(monkeypatch):
    d = ll.simulate(20_000, violation="curvature")
    unsampled = ll.lowess(d.x, d.y)
    monkeypatch.setattr("lessonlib.smoothing.MAX_POINT_COUNT", 10_000)
    assert 0 < np.abs(np.subtract(ll.lowess(d.x, d.y), unsampled)).max() < 0.1


@pytest.mark.parametrize("n", [8, 16])
def test_qq_positions_match_r(n, r_values):
    assert_allclose(ll.qq_positions(n), r_values["qq_positions"][str(n)], rtol=1e-12)


def test_each_point_lies_on_the_contour_of_its_own_cooks_distance(line):
    contour = ll.cooks_contour(line.leverage, line.cooks_distance, 2)
    assert_allclose(contour, np.abs(line.standardized_residuals))
