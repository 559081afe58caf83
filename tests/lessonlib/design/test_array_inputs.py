"""Edge cases that must work, and invalid arrays that must raise a specific error."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lessonlib as ll

pytestmark = pytest.mark.filterwarnings("error")

X, Y = np.array([1.0, 2, 4, 7, 11]), np.array([2.0, 1, 5, 6, 13])
Z = np.array([3.0, 1, 4, 1, 5])
TWO_PREDICTOR_FIT = ll.fit({"a": X, "b": Z}, Y)

INVALID_CALLS = {
    r"'x' has a missing value \(NaN\) in row 1": lambda: ll.fit([1, np.nan, 3], [1, 2, 3]),
    r"'y' has a missing value \(NaN\) in row 2": lambda: ll.fit([1, 2, 3], [1, 2, None]),
    r"'a' has a missing .* row 0": lambda: ll.fit(pd.Series([None, 1, 2], dtype="Int64", name="a"), X[:3]),
    r"'x' has a missing .* row 2": lambda: ll.fit(np.ma.masked_equal(X, 4), Y),
    r"row 1 \(index Bay\)": lambda: ll.sxx(pd.Series([1, np.nan], index=["Long", "Bay"])),
    r"'y' is infinite in row 0; was it a log of 0": lambda: ll.fit([1, 2, 3], [-np.inf, 2, 3]),
    r"'x' has text \('two'\) in row 1": lambda: ll.fit([1, "two", 3], [1, 2, 3]),
    r"'lake' has text \('Bay'\) in row 0": lambda: ll.fit(ll.lakes(), ll.lakes().debris_area),
    r"'x' has 1j in row 1, which is not a real": lambda: ll.fit([1, 1j, 3], [1, 2, 3]),
    r"'x' holds dates": lambda: ll.fit(pd.date_range("2020", periods=5), Y),
    r"'x' has 5 rows and 'y' has 4": lambda: ll.fit(X, Y[:4]),
    r"'x' has rows of unequal lengths": lambda: ll.fit([[1, 2], [3], [4, 5]], Y[:3]),
    r"'y' has rows of unequal lengths": lambda: ll.fit(X[:2], [[1, 2], [3]]),
    r"'y' must be one column .* shape \(5, 2\)": lambda: ll.fit(X, np.ones((5, 2))),
    r"'x' must be one column .* is 'height'": lambda: ll.fit("height", Y),
    r"'x' has no rows": lambda: ll.fit([], []),
    r"'x' has no columns": lambda: ll.fit({}, Y),
    r"too few rows: .* at least 3, not 2": lambda: ll.fit(X[:2], Y[:2]),
    r"'x' and 'y' have different indexes": lambda: ll.fit(pd.Series(X), pd.Series(Y)[::-1]),
    r"'x1' and 'x2' have different indexes": lambda: ll.fit([pd.Series(X), pd.Series(Z)[::-1]], Y),
    r"different indexes.*to_numpy": lambda: ll.slope(pd.Series(X), pd.Series(Y)[::-1]),
    r"'b' is constant": lambda: ll.fit({"a": X, "b": [0.1] * 5}, Y),
    r"'x' is constant, so": lambda: ll.fit([0.3, 0.1 + 0.2, 0.3], Y[:3]),
    r"'x' is constant, and": lambda: ll.slope([2, 2, 2], Y[:3]),
    r"'y' is constant": lambda: ll.correlation(X, [1] * 5),
    r"'c' is collinear with 'a':": lambda: ll.fit({"a": X, "b": Z, "c": X / 3}, Y),
    r"'c' is collinear with 'a' and 'b'": lambda: ll.fit({"a": X, "b": Z, "c": X - 2 * Z + 1}, Y),
    r"'b' is collinear with 'a'": lambda: ll.fit({"a": X + 1e9, "b": (X + 1e9) / 3}, Y),
    r"'x3' is collinear with 'x2'": lambda: ll.normal_equations(ll.design_matrix([X, X / 3]), Y),
    r"too few rows: X has 3 columns": lambda: ll.hat_matrix([[1, 2, 3], [1, 5, 7]]),
    r"too few distinct values for degree 2": lambda: ll.fit([0, 1, 0, 1, 1], Y, degree=2),
    r"degree must be an integer of at least 1; got 1.5": lambda: ll.fit(X, Y, degree=1.5),
    r"degree=2 needs one predictor": lambda: ll.fit([X, Z], Y, degree=2),
    r"names has 1 entries, but x has 2": lambda: ll.fit([X, Z], Y, names=["a"]),
    r"level must be in \(0, 1\), such as 0.95; got 95": lambda: TWO_PREDICTOR_FIT.conf_int(95),
    r"df must be positive": lambda: ll.t_critical(0.95, 0),
    r"interval must be one of .* not 'conf'": lambda: TWO_PREDICTOR_FIT.predict([[1, 2]], "conf"),
    r"2 predictors, but the new x has 3": lambda: TWO_PREDICTOR_FIT.predict([[1, 2, 3]]),
    r"need one column named 'b'": lambda: TWO_PREDICTOR_FIT.predict({"a": [1], "c": [2]}),
    r"only a straight line has a single slope": lambda: TWO_PREDICTOR_FIT.slope,
    r"span must be a proportion": lambda: ll.lowess(X, Y, span=2),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_raises_specific_error(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()


@pytest.mark.parametrize(
    "x",
    [
        [X, Z],
        np.column_stack([X, Z]),
        np.column_stack([X, Z]).tolist(),
        pd.DataFrame({"a": X, 7: Z}, dtype="Int8"),
    ],
)
def test_every_table_type_gives_the_same_fit(x):
    assert_array_equal(ll.fit(x, Y).coef, TWO_PREDICTOR_FIT.coef)


def test_boolean_predictor_gives_a_difference_of_means():
    assert ll.fit(X > 3, Y).slope == pytest.approx(Y[2:].mean() - Y[:2].mean())


def test_new_data_are_matched_by_name():
    a, b, expected = pd.Series([2], name="a"), pd.Series([4], name="b"), TWO_PREDICTOR_FIT.coef @ [1, 2, 4]
    frame = pd.DataFrame({"b": b, "other": "text", "a": a})
    for new in (frame, frame.iloc[0], frame[["b", "a"]].iloc[0], {"b": 4, "a": 2}, [b, a], [2, 4], [[2, 4]]):
        assert_allclose(TWO_PREDICTOR_FIT.predict(new), [expected])


def test_scalar_input_gives_scalar_prediction(line):
    assert isinstance(line.predict(1600), float)
    assert line.predict(1600, "prediction").upper == line.predict([1600], "prediction").upper[0]


def test_decreasing_transform_keeps_limits_in_order(line):
    band = line.predict([1500], "confidence")
    assert_allclose(band.transform(np.reciprocal).lower, 1 / band.upper)


def test_changing_the_callers_arrays_does_not_change_a_fit():
    x, y = np.column_stack([X, Z]), Y.copy()
    fit = ll.fit(x, y)
    x[:], y[:] = 0, 0
    for name in ("x", "y", "fitted", "cooks_distance"):
        assert_array_equal(getattr(fit, name), getattr(TWO_PREDICTOR_FIT, name))


def test_perfect_fit_reports_no_rounding_error():
    fit = ll.fit(X / 7, 0.3 * X, degree=2)
    assert fit.coef.tolist() == [0, pytest.approx(2.1), 0]
    assert (fit.sigma, fit.r_squared, fit.f) == (0, 1, np.inf)
    assert_array_equal(fit.p, [np.nan, 0, np.nan])
    assert not fit.residuals.any()
    assert np.isnan(fit.cooks_distance).all()
    assert "∞" in repr(fit)


def test_tiny_noise_is_not_treated_as_a_perfect_fit():
    assert ll.fit(X, X + 1e-11 * Y).sigma == pytest.approx(1e-11 * ll.fit(X, Y).sigma, rel=1e-3, abs=0)


@pytest.mark.parametrize("value", [0, 0.1, 1e20])
def test_a_constant_outcome_has_a_flat_line_and_no_r_squared(value):
    fit = ll.fit(X, [value] * 5)
    assert fit.coef.tolist() == [value, 0]
    assert np.isnan([fit.r_squared, fit.adj_r_squared, fit.f, fit.p[1]]).all()


def test_a_point_of_leverage_one_has_no_standardized_residual():
    fit = ll.fit([8, 8, 8, 8, 19], Y)
    assert fit.leverage[-1] == 1
    assert np.isnan(fit.cooks_distance).tolist() == [False] * 4 + [True]
