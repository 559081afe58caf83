"""The maximum-likelihood estimate of the negative binomial's θ, for given means."""

import math
from typing import NamedTuple

import numpy as np

from lessonlib.inputs import FloatArray

MAX_EXACT_COUNT = 1000  # beyond this, sums over j < y use an asymptotic series
MAX_ITERATIONS = 100


class CountSummary(NamedTuple):
    """What the log-likelihood's term Σᵢ log Γ(yᵢ + θ) − log Γ(θ) = Σᵢ Σ_{j<yᵢ} log(θ + j) needs from y."""

    mean: float
    tail_counts: FloatArray  # the number of rows with y > j, for j = 0, 1, …
    large_counts: FloatArray  # the values above MAX_EXACT_COUNT

    @classmethod
    def from_counts(cls, y: FloatArray) -> "CountSummary":
        frequencies = np.bincount(np.minimum(y, MAX_EXACT_COUNT).astype(np.intp))
        return cls(float(y.mean()), float(len(y)) - frequencies.cumsum()[:-1], y[y > MAX_EXACT_COUNT])

    def compute_derivatives(self, theta: float) -> tuple[float, float]:
        """Return the first two derivatives of that term with respect to θ."""
        reciprocals = 1 / (theta + np.arange(len(self.tail_counts)))
        first, second = self.tail_counts @ reciprocals, -self.tail_counts @ reciprocals**2
        if len(self.large_counts):  # ψ(y + θ) − ψ(MAX_EXACT_COUNT + θ), and its derivative
            a, b = 1 / (MAX_EXACT_COUNT + theta), 1 / (self.large_counts + theta)
            log_ratio = np.log1p((self.large_counts - MAX_EXACT_COUNT) * a)
            first += np.sum(log_ratio + (a - b) / 2 + (a**2 - b**2) / 12)
            second -= np.sum(a - b + (a**2 - b**2) / 2 + (a**3 - b**3) / 6)
        return float(first), float(second)


def estimate_theta(y: FloatArray, mu: FloatArray, summary: CountSummary, start: float) -> float:
    """Take Newton steps in log θ until one is below 0.01. Each IRLS iteration refines the result further.

    The score is Σ ψ(y + θ) − ψ(θ) − log(1 + μ/θ) + (μ − y)/(θ + μ), where ψ is the digamma function.
    If y is not overdispersed, the likelihood increases without limit in θ, and the result is infinite.

    >>> y = np.array([0.0, 0, 1, 2, 12])
    >>> round(estimate_theta(y, np.full(5, 3.0), CountSummary.from_counts(y), start=math.inf), 2)
    0.41
    """
    max_theta = 1e6 * float(mu.max())  # beyond it, Var(Y) is within a millionth of Poisson's
    residuals, theta = y - mu, start
    if theta == math.inf:  # start from the method of moments
        theta = min(float(mu @ mu) / max(float(residuals @ residuals), 1e-300), 1000.0)
    for _ in range(MAX_ITERATIONS):
        first, second = summary.compute_derivatives(theta)
        reciprocals, ratios = 1 / (theta + mu), mu * (1 / theta)
        first -= float(np.log1p(ratios).sum() + residuals @ reciprocals)
        second += float(ratios @ reciprocals + (residuals * reciprocals) @ reciprocals)
        curvature = first + theta * second  # d²ℓ/d(log θ)², divided by θ
        step = max(-2, min(-first / curvature, 2)) if curvature < 0 else math.copysign(1, first)
        theta *= math.exp(step)
        if theta > max_theta and step > 0:
            return math.inf
        if abs(step) < 0.01:
            return theta
    raise ValueError(f'θ did not converge in {MAX_ITERATIONS} iterations; use family="quasipoisson"')
