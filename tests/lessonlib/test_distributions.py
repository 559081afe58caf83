"""Tails and quantiles against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import lessonlib as ll

pytestmark = pytest.mark.filterwarnings("error")

DF = [0.5, 1, 2, 3, 14, 37.5, 330, 1999, 2001, 200_000, 10**7]
LEVELS = [1e-9, 0.01, 0.3, 0.5, 0.8, 0.95, 0.999, 1 - 1e-12]
TAILS = np.array([1 - 1e-6, 0.9, 0.5, 0.2, 0.05, 1e-3, 1e-10, 1e-30])


def assert_close(actual, expected, df):
    assert_allclose(actual, expected, rtol=1e-10 if df < 10**5 else 1e-15 * df + 1e-9, atol=1e-300)


@pytest.mark.parametrize("df", [*DF, np.inf])
def test_t(df):
    t = np.array([0, 1e-3, -0.5, 1, 1.8, -2.145, 5, 12, 30, 1e3, 1e20])
    assert_close(ll.t_p_value(t, df), 2 * stats.t.sf(np.abs(t), df), min(df, 10**7))
    for level in LEVELS[1:]:
        assert_close(ll.t_critical(level, df), stats.t.isf((1 - level) / 2, df), min(df, 10**7))


@pytest.mark.parametrize("df1", [1, 2, 5, 20, 500])
@pytest.mark.parametrize("df2", DF)
def test_f(df1, df2):
    f = np.array([1e-8, 0.1, 0.9, 1, 1.1, 3, 10, 550, 1e12])
    assert_close(ll.f_p_value(f, df1, df2), stats.f.sf(f, df1, df2), df2)
    for level in LEVELS:
        f = ll.f_critical(level, df1, df2)
        smaller_tail = stats.f.cdf if level < 0.5 else stats.f.sf
        assert_close(smaller_tail(f, df1, df2), min(level, 1 - level), df2)


@pytest.mark.parametrize("df", DF[:-1])
def test_chi_squared(df):
    x = stats.chi2.isf([*TAILS, 1e-250], df)
    assert_close(ll.chi2_p_value(x, df), stats.chi2.sf(x, df), df)
    assert_close([ll.chi2_critical(level, df) for level in LEVELS], stats.chi2.ppf(LEVELS, df), df)


def test_limits_and_array_shape():
    assert_array_equal(ll.t_p_value([[0, np.inf], [-np.inf, np.nan]], 5), [[1, 0], [0, np.nan]])
    assert_array_equal(ll.chi2_p_value([-1, 0, 1e308, np.inf], 2), [1, 1, 0, 0])
    assert isinstance(ll.f_p_value(2, 1, 10), float)


@pytest.mark.parametrize("df", [0, -1, np.nan, np.inf])
def test_invalid_degrees_of_freedom_are_rejected(df):
    with pytest.raises(ValueError, match="df must be"):
        ll.chi2_p_value(1, df)
