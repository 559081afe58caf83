"""Iteratively reweighted least squares (IRLS): the one algorithm that fits every generalised linear model."""

from typing import NamedTuple

import numpy as np

from lessonlib.inputs import FloatArray
from lessonlib.models.families import Family

MAX_ITERATIONS = 60
TOLERANCE = 1e-7  # on the change in any row's linear predictor
BLOCK_SIZE = 32_768  # numbers of X in one block, so that a block stays in the processor's cache


class IrlsResult(NamedTuple):
    """The outcome of `fit_irls`."""

    path: list[FloatArray]  # β at the start and after each iteration
    family: Family  # with its own parameter, θ, estimated
    converged: bool
    is_unbounded: bool  # whether the likelihood increases for ever in the direction of `last_step`
    last_step: FloatArray


def fit_irls(
    X: FloatArray,
    y: FloatArray,
    family: Family,
    beta: FloatArray,
    offset: FloatArray | None = None,
    trials: FloatArray | None = None,
) -> IrlsResult:
    """Maximise the likelihood by Newton's method, starting from `beta`.

    Each iteration is a weighted least-squares fit to the working residuals z = score/w:

        η = Xβ + offset        μ = g⁻¹(η)        β ← β + (XᵀWX)⁻¹XᵀWz

    >>> from lessonlib.models.families import Poisson
    >>> result = fit_irls(np.ones((3, 1)), np.array([1.0, 2, 6]), Poisson(), beta=np.zeros(1))
    >>> print(np.exp(result.path[-1]).round(6))
    [3.]
    """
    path, step = [beta], np.zeros_like(beta)
    eta = X @ beta if offset is None else X @ beta + offset
    for _ in range(MAX_ITERATIONS):
        mu = family.compute_mean(eta)
        previous_family, family = family, family.update(y, mu)
        score, w = family.compute_derivatives(y, mu)
        if trials is not None:
            score, w = trials * score, trials * w
        try:
            step = np.linalg.solve(compute_information(X, w), X.T @ score)
        except np.linalg.LinAlgError:
            break

        change = X @ step
        size = max(change.max(), -change.min())
        if size > 0.5 and _is_unbounded(y, change, size, family):
            return IrlsResult(path, family, False, True, step)
        if size > 1:  # only a long step can overshoot
            fraction = _find_step_fraction(y, eta, change, size, family, trials)
            step, change = fraction * step, fraction * change
        eta += change
        path.append(path[-1] + step)
        if size < TOLERANCE and family is previous_family:
            return IrlsResult(path, family, True, False, step)
    # Rounding can hide the direction of divergence. Fitted means at a bound of y still reveal it.
    is_at_bound = bool((family.compute_variance(family.compute_mean(eta)) < 1e-12).any())
    return IrlsResult(path, family, False, is_at_bound, step)


def compute_information(X: FloatArray, w: FloatArray) -> FloatArray:
    """Return XᵀWX, where W = diag(w), summed over blocks of rows."""
    information = np.zeros((X.shape[1], X.shape[1]))
    row_count = max(BLOCK_SIZE // max(X.shape[1], 1), 1024)
    for start in range(0, len(X), row_count):
        block = X[start : start + row_count]
        information += (block.T * w[start : start + row_count]) @ block
    return information


def _is_unbounded(y: FloatArray, change: FloatArray, size: float, family: Family) -> bool:
    """Return whether `change` lowers η only where y = 0, and raises it only where y is at its maximum.

    Then no row's likelihood falls, however far the step is extended, so there is no maximum.
    """
    tolerance = 1e-10 * size
    return not (((change < -tolerance) & (y > 0)) | ((change > tolerance) & (y < family.upper_bound))).any()


def _find_step_fraction(
    y: FloatArray, eta: FloatArray, change: FloatArray, size: float, family: Family, trials: FloatArray | None
) -> float:
    """Halve the step until it does not increase the deviance, or changes no row's η by more than 1."""

    def compute_deviance(eta: FloatArray) -> float:
        deviances = family.compute_unit_deviance(y, eta)
        return float(deviances.sum() if trials is None else deviances @ trials)

    fraction = 1.0
    with np.errstate(over="ignore", invalid="ignore"):
        # The log-likelihood is concave. If it is still rising at the end of the step, it has not fallen.
        score, _ = family.compute_derivatives(y, family.compute_mean(eta + change))
        if (score if trials is None else trials * score) @ change >= 0:
            return fraction
        deviance = compute_deviance(eta)
        while fraction * size > 1 and not compute_deviance(eta + fraction * change) <= deviance:
            fraction /= 2
    return fraction
