"""Check the curves and errors of "overfit" against statsmodels and `ridge`."""

import numpy as np
import pytest
import statsmodels.api as sm
from demo_scenes import get_readouts, run_demo

import lessonlib as ll
from lessonlib.demos import overfit


def get_numeric_readouts(**state):
    return {label: float(value) for label, value in get_readouts(run_demo("overfit", **state)).items()}


@pytest.mark.parametrize("penalty", [0, 0.1, 10])
@pytest.mark.parametrize(("n", "degree"), [(15, 1), (15, 12), (200, 14)])
def test_errors_match_statsmodels(n, degree, penalty):
    x, y, test_x, test_y = overfit.simulate_data(overfit.State(n=n))
    powers, test_powers = (values[:, None] ** np.arange(1, degree + 1) for values in (x, test_x))
    X, X_new = ((values - powers.mean(axis=0)) / powers.std(axis=0) for values in (powers, test_powers))
    slopes = sm.OLS(y - y.mean(), X).fit_regularized(alpha=penalty / n, L1_wt=0).params
    expected = [np.sqrt(np.mean((b - y.mean() - a @ slopes) ** 2)) for a, b in [(X, y), (X_new, test_y)]]
    actual = get_numeric_readouts(n=n, degree=degree, penalty=penalty)
    assert [actual["Training RMSE"], actual["Test RMSE"]] == pytest.approx(expected, abs=6e-4)


def test_curve_matches_ridge():
    state = overfit.State(degree=9, penalty=0.1)
    x, y, *_ = overfit.simulate_data(state)
    (curve,) = (mark for mark in overfit.scene(state).panels[0].marks if mark.role == "fit")
    assert curve.y == pytest.approx(ll.ridge(x, y, 0.1, degree=9).predict(curve.x), abs=1e-4)


def test_larger_sample_or_penalty_reduces_overfitting():
    interpolating = get_numeric_readouts(degree=14)
    assert interpolating["Training RMSE"] == 0
    assert interpolating["Test RMSE"] > 1
    assert get_numeric_readouts(degree=14, n=200)["Test RMSE"] < 0.35
    assert get_numeric_readouts(degree=14, penalty=0.1)["Test RMSE"] < 0.4
