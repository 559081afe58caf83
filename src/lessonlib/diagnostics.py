"""The numbers behind the diagnostic panels, chosen as R's `plot(lm)` chooses them."""

import numpy as np

from lessonlib.distributions import normal_quantiles
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    IntArray,
    get_column_name,
    validate_column,
    validate_integer,
)


def qq_positions(n: int) -> FloatArray:
    """Compute n normal quantiles, Φ⁻¹((i − a)/(n + 1 − 2a)), where a is 3/8 up to n = 10, then 1/2.

    >>> print(qq_positions(3).round(2))
    [-0.87  0.    0.87]
    """
    a = 3 / 8 if validate_integer(n, "n", 1) <= 10 else 1 / 2
    return normal_quantiles((np.arange(1, n + 1) - a) / (n + 1 - 2 * a))


def qq_points(values: ColumnLike) -> tuple[FloatArray, FloatArray]:
    """Return each value's normal quantile, and the value, in the original order.

    >>> print(qq_points([5, 9, 1])[0].round(2))
    [ 0.    0.87 -0.87]
    """
    sample = validate_column(values, get_column_name(values, "values"))
    expected = np.empty_like(sample)
    expected[np.argsort(sample, kind="stable")] = qq_positions(len(sample))
    return expected, sample


def qq_line(values: ColumnLike) -> tuple[float, float]:
    """Return the intercept and slope of the line through the quartiles: slope = IQR / (2·Φ⁻¹(3/4)).

    >>> print(np.round(qq_line([1, 2, 3, 4, 5]), 2))
    [3.   1.48]
    """
    low, high = np.quantile(validate_column(values, get_column_name(values, "values")), [0.25, 0.75])
    return float(low + high) / 2, float((high - low) / (2 * normal_quantiles(0.75)))


def cooks_contour(leverage: ColumnLike, distance: float, p: int) -> FloatArray:
    """Compute the standardised residual that gives Cook's distance D with p coefficients: √(D·p(1 − h)/h).

    >>> print(cooks_contour([0.2, 0.5], distance=0.5, p=2))
    [2. 1.]
    """
    h = np.asarray(leverage, dtype=float)
    with np.errstate(divide="ignore"):
        return np.asarray(np.sqrt(distance * p * (1 - h) / h))


def most_extreme(values: ColumnLike, count: int = 3) -> IntArray:
    """Return the positions of the largest absolute values, largest first. Zeros and NaNs are excluded.

    >>> print(most_extreme([1, -5, 0.5, 3], 2))
    [1 3]
    """
    magnitudes = np.abs(np.asarray(values, dtype=float))
    order = np.argsort(-magnitudes, kind="stable")[: validate_integer(count, "count", 0)]
    return np.asarray(order[magnitudes[order] > 0])
