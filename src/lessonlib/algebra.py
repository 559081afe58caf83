"""The least-squares line from the textbook sums, as lecture 1 derives it."""

import numpy as np

from lessonlib.inputs import ColumnLike, FloatArray, get_column_name, validate_column, validate_xy


def sxx(x: ColumnLike) -> float:
    """Compute Sxx = Σ(xᵢ − x̄)², the sum of squares about the mean.

    >>> sxx([1, 2, 3])
    2.0
    """
    x = validate_column(x, get_column_name(x, "x"))
    return float(np.sum((x - x.mean()) ** 2))


def syy(y: ColumnLike) -> float:
    """Compute Syy = Σ(yᵢ − ȳ)², the same sum for the outcome.

    >>> syy([2, 3, 7])
    14.0
    """
    return sxx(validate_column(y, get_column_name(y, "y")))


def sxy(x: ColumnLike, y: ColumnLike) -> float:
    """Compute Sxy = Σ(xᵢ − x̄)(yᵢ − ȳ), the sum of products about the means.

    >>> sxy([1, 2, 3], [2, 3, 7])
    5.0
    """
    x, y = validate_xy(x, y)
    return float(np.sum((x - x.mean()) * (y - y.mean())))


def slope(x: ColumnLike, y: ColumnLike) -> float:
    """Compute the least-squares slope, β̂₁ = Sxy / Sxx.

    >>> slope([1, 2, 3], [2, 3, 7])
    2.5
    """
    _check_not_constant(x, "x")
    return sxy(x, y) / sxx(x)


def intercept(x: ColumnLike, y: ColumnLike) -> float:
    """Compute β̂₀ = ȳ − β̂₁x̄, so that the line passes through the point of means.

    >>> intercept([1, 2, 3], [2, 3, 7])
    -1.0
    """
    b1 = slope(x, y)
    x, y = validate_xy(x, y)
    return float(y.mean() - b1 * x.mean())


def correlation(x: ColumnLike, y: ColumnLike) -> float:
    """Compute the correlation, r = Sxy / √(Sxx·Syy).

    >>> round(correlation([1, 2, 3], [2, 3, 7]), 3)
    0.945
    """
    _check_not_constant(x, "x")
    _check_not_constant(y, "y")
    r = sxy(x, y) / (np.sqrt(sxx(x)) * np.sqrt(syy(y)))
    return float(np.clip(r, -1, 1))  # rounding error can exceed the bounds


def residuals(x: ColumnLike, y: ColumnLike, intercept: float, slope: float) -> FloatArray:
    """Compute eᵢ = yᵢ − (b₀ + b₁xᵢ), the vertical distances from any line.

    >>> print(residuals([1, 2, 3], [2, 3, 7], intercept=0, slope=2))
    [ 0. -1.  1.]
    """
    x_values, y_values = validate_xy(x, y)
    return y_values - (intercept + slope * x_values)


def sse(x: ColumnLike, y: ColumnLike, intercept: float, slope: float) -> float:
    """Compute SSE = Σeᵢ², the loss that least squares minimises.

    >>> sse([1, 2, 3], [2, 3, 7], intercept=0, slope=2)
    2.0
    """
    return float(np.sum(residuals(x, y, intercept, slope) ** 2))


def _check_not_constant(values: ColumnLike, default_name: str) -> None:
    name = get_column_name(values, default_name)
    if np.ptp(validate_column(values, name)) == 0:
        raise ValueError(f"{name!r} is constant, and this formula divides by its standard deviation")
