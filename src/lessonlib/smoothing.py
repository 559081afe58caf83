"""Lowess: a nonparametric smoother by local regression (Cleveland, 1979).

statsmodels has one too, and the tests compare them. It is not used here because it fails where many x are
tied, as in Anscombe's fourth set or a 0/1 group.
"""

import numpy as np

from lessonlib.inputs import ColumnLike, FloatArray, validate_integer, validate_xy

MAX_POINT_COUNT = 100_000  # more would take longer without visibly moving the curve


def lowess(
    x: ColumnLike, y: ColumnLike, span: float = 2 / 3, iterations: int = 3
) -> tuple[FloatArray, FloatArray]:
    """Return sorted x and the smoothed values, as R's `lowess(x, y, f=span, iter=iterations)` gives them.

    At each x it fits a line to the nearest `span` of the data, with weights (1 − |distance/radius|³)³.
    Each iteration refits with outliers downweighted by (1 − (e/6m)²)², where m is the median |e|.
    Beyond 100,000 points, the curve is fitted to that many, taken evenly in order of x.

    >>> print(lowess([1, 2, 3, 4, 5, 6], [2, 4, 6, 8, 10, 12])[1].round(6))
    [ 2.  4.  6.  8. 10. 12.]
    """
    if not 0 < span <= 1:
        raise ValueError(f"span must be a proportion of the data in (0, 1]; got {span!r}")
    all_x, all_y = validate_xy(x, y)
    order = np.argsort(all_x, kind="stable")
    sample_rows = order[np.linspace(0, len(order) - 1, min(len(order), MAX_POINT_COUNT)).round().astype(int)]
    x, y = all_x[sample_rows], all_y[sample_rows]
    neighbours = min(max(int(span * len(x) + 1e-7), 2), len(x))
    anchors = _choose_anchors(x)
    radii = [np.partition(np.abs(x - x0), neighbours - 1)[neighbours - 1] for x0 in anchors]

    robustness_weights = np.ones(len(x))
    for _ in range(validate_integer(iterations, "iterations", 0) + 1):
        curve = [
            _fit_local_line(x, y, robustness_weights, x0, radius)
            for x0, radius in zip(anchors, radii, strict=True)
        ]
        absolute_residuals = np.abs(y - np.interp(x, anchors, curve))
        limit = 6 * np.median(absolute_residuals)
        if limit <= 1e-7 * absolute_residuals.mean():  # most points are already on the curve
            break
        robustness_weights = _compute_kernel(absolute_residuals / limit, 2)
    return all_x[order], np.interp(all_x[order], anchors, curve)


def _choose_anchors(x: FloatArray) -> list[float]:
    """Choose where to fit. R skips points within 1% of the range of the last one, and interpolates them."""
    anchors, step = [x[0]], 0.01 * (x[-1] - x[0])
    while anchors[-1] < x[-1]:
        next_index, end_index = x.searchsorted([anchors[-1], anchors[-1] + step], side="right")
        anchors.append(x[max(next_index, end_index - 1)])
    return anchors


def _fit_local_line(
    x: FloatArray, y: FloatArray, robustness_weights: FloatArray, x0: float, radius: float
) -> float:
    """Evaluate at `x0` the weighted least-squares line through its neighbours."""
    window = slice(x.searchsorted(x0 - radius), x.searchsorted(x0 + radius, side="right"))
    dx = x[window] - x0
    w = robustness_weights[window] * (_compute_kernel(np.abs(dx) / radius, 3) if radius else 1)
    if not w.any():
        return float(y[x.searchsorted(x0)])
    w /= w.sum()
    x_bar, y_bar = (w * dx).sum(), (w * y[window]).sum()
    dx -= x_bar
    variance = (w * dx * dx).sum()
    if np.sqrt(variance) <= 0.001 * (x[-1] - x[0]):  # too little spread to estimate a slope
        return float(y_bar)
    return float(y_bar - x_bar * (w * dx * y[window]).sum() / variance)


def _compute_kernel(u: FloatArray, power: int) -> FloatArray:
    """Compute the kernel (1 − uᵖ)ᵖ for p = 2 or 3, which R rounds to 1 and 0 at the very ends."""
    inner = 1 - u * u * (u if power == 3 else 1)
    weights = inner * inner * (inner if power == 3 else 1)
    weights[u <= 0.001], weights[u > 0.999] = 1, 0
    return weights
