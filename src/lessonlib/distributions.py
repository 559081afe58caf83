"""Tail areas and quantiles of t, F and χ², from NumPy and the standard library alone.

t² is an F with one numerator degree of freedom, and F's tail is an incomplete beta function. χ²'s is an
incomplete gamma function. A quantile is found by root finding on the tail.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.inputs import FloatArray, FloatOrArray, validate_level
from lessonlib.roots import find_root

# P(X ≤ x) and P(X > x). Computing a tiny one as 1 minus the other would lose its precision.
type Tails = tuple[float, float]


def t_critical(level: float, df: float) -> float:
    """Find the t* for which P(−t* < T < t*) = level, where T has `df` degrees of freedom.

    >>> round(t_critical(0.95, 14), 3)
    2.145
    """
    return math.sqrt(f_critical(level, 1, df))


def t_p_value(t: ArrayLike, df: float) -> FloatOrArray:
    """Compute the two-sided p-value, 2·P(T > |t|). With `df=np.inf`, T is normal.

    >>> print(t_p_value(2.145, 14).round(3))
    0.05
    """
    return f_p_value(np.asarray(t, dtype=float) ** 2, 1, df)


def f_critical(level: float, df1: float, df2: float) -> float:
    """Find the f for which P(F < f) = level.

    >>> round(f_critical(0.95, 2, 330), 2)
    3.02
    """
    _check_df(df1, df2)
    return _find_quantile(_compute_f_tails, float(level), float(df1), float(df2))


def f_p_value(f: ArrayLike, df1: float, df2: float) -> FloatOrArray:
    """Compute P(F > f).

    >>> print(f_p_value(5.35, 2, 327).round(3))
    0.005
    """
    _check_df(df1, df2)
    return _compute_upper_tails(_compute_f_tails, f, float(df1), float(df2))


def chi2_critical(level: float, df: float) -> float:
    """Find the x for which P(χ² < x) = level.

    >>> round(chi2_critical(0.95, 1), 2)
    3.84
    """
    _check_df(df)
    return _find_quantile(_compute_chi2_tails, float(level), float(df))


def chi2_p_value(x: ArrayLike, df: float) -> FloatOrArray:
    """Compute P(χ² > x).

    >>> print(chi2_p_value(7.95, 1).round(3))
    0.005
    """
    _check_df(df)
    return _compute_upper_tails(_compute_chi2_tails, x, float(df))


def normal_quantiles(probabilities: ArrayLike) -> FloatArray:
    """Find the z for which P(Z < z) = p, for each p.

    >>> print(normal_quantiles([0.5, 0.975]).round(2))
    [0.   1.96]
    """
    p = np.asarray(probabilities, dtype=float)
    return np.fromiter(map(NormalDist().inv_cdf, p.ravel().tolist()), float).reshape(p.shape)


def _check_df(first: float, second: float = math.inf) -> None:
    for df in (first, second):
        if not df > 0:
            raise ValueError(f"df must be positive, not {df!r}")
    if first > 1e9:
        raise ValueError(f"df must be at most 10⁹, not {first!r}")


def _compute_upper_tails(compute_tails: Callable[..., Tails], values: ArrayLike, *df: float) -> FloatOrArray:
    x = np.asarray(values, dtype=float)
    areas = [compute_tails(v, *df)[1] if 0 < v < math.inf else v <= 0 for v in x.ravel().tolist()]
    result: FloatOrArray = np.where(np.isnan(x), np.nan, np.reshape(areas, x.shape))[()]
    return result


@lru_cache(maxsize=1024)
def _find_quantile(compute_tails: Callable[..., Tails], level: float, *df: float) -> float:
    """Bracket log x and then solve for it. The log of a tail is nearly linear in log x."""
    validate_level(level)

    def compute_excess(log_x: float) -> float:
        lower, upper = (max(tail, 1e-320) for tail in compute_tails(math.exp(log_x), *df))
        return math.log(lower) - math.log(level) if level < 0.5 else math.log1p(-level) - math.log(upper)

    inner = 0.0, compute_excess(0)
    log_x = -math.copysign(1.35, inner[1])
    while (outer := (log_x, compute_excess(log_x)))[1] * inner[1] > 0:
        if abs(log_x) > 600:  # the quantile is outside the range of a float
            return math.inf if log_x > 0 else 0.0
        inner, log_x = outer, 2 * log_x
    return math.exp(find_root(compute_excess, inner, outer))


def _compute_f_tails(f: float, df1: float, df2: float) -> Tails:
    if df2 > 1e9:  # the denominator is effectively constant
        return _compute_chi2_tails(f * df1, df1)
    a, b, odds = df1 / 2, df2 / 2, min(max(f * df1 / df2, 1e-308), 1e308)
    x, complement = odds / (1 + odds), 1 / (1 + odds)
    # xᵃ(1 − x)ᵇ / B(a, b)
    prefactor = math.exp(-a * math.log1p(1 / odds) - b * math.log1p(odds) - _compute_log_beta(a, b))
    if x < (a + 1) / (a + b + 2):
        lower = prefactor / a / _evaluate_continued_fraction(1, _generate_beta_terms(a, b, x))
        return lower, 1 - lower
    upper = prefactor / b / _evaluate_continued_fraction(1, _generate_beta_terms(b, a, complement))
    return 1 - upper, upper


def _generate_beta_terms(a: float, b: float, x: float) -> Iterator[tuple[float, float]]:
    for m in count():
        yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)), 1
        yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)), 1


def _compute_log_beta(a: float, b: float) -> float:
    a, b = sorted((a, b))
    if b < 1000:
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    # Stirling's series for ln Γ(a + b) − ln Γ(b): subtracting those two large numbers would lose precision.
    log_gamma_ratio = (b - 0.5) * math.log1p(a / b) + a * math.log(a + b) - a - a / (12 * b * (a + b))
    return math.lgamma(a) - log_gamma_ratio


def _compute_chi2_tails(chi2: float, df: float) -> Tails:
    a, x = df / 2, min(chi2, 1e300) / 2
    prefactor = math.exp(a * math.log(x) - x - math.lgamma(a)) if x else 0.0  # xᵃe⁻ˣ / Γ(a)
    if x < a + 1:
        total = term = 1 / a
        while term > 1e-17 * total:
            a += 1
            term *= x / a
            total += term
        return prefactor * total, 1 - prefactor * total
    upper = prefactor / _evaluate_continued_fraction(
        x + 1 - a, ((m * (a - m), x + 2 * m + 1 - a) for m in count(1))
    )
    return 1 - upper, upper


def _evaluate_continued_fraction(first: float, terms: Iterator[tuple[float, float]]) -> float:
    """Evaluate first + a₁/(b₁ + a₂/(b₂ + …)) by Lentz's method, until two successive terms change nothing."""
    value, c, d, stable_count = first, first, 0.0, 0
    while stable_count < 2:
        a, b = next(terms)
        c, d = (b + a / c) or 1e-300, 1 / ((b + a * d) or 1e-300)
        value *= c * d
        stable_count = stable_count + 1 if abs(c * d - 1) < 1e-15 else 0
    return value
