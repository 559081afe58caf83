"""Samples from a known line, with every assumption true or with exactly one of them violated."""

from dataclasses import dataclass

import numpy as np

from lessonlib.datasets import Columns
from lessonlib.inputs import ColumnLike, FloatArray, validate_choice, validate_column, validate_integer

VIOLATIONS = ("curvature", "variance", "skew", "correlation")


@dataclass(frozen=True)
class TrueModel:
    """The process behind a simulation: Y = β₀ + β₁x + ε, where ε has mean 0 and average variance σ²."""

    intercept: float
    slope: float
    sigma: float
    x_range: tuple[float, float]
    violation: str | None = None
    strength: float = 1

    def __post_init__(self) -> None:
        validate_choice(self.violation, "violation", [None, *VIOLATIONS])
        for name in ("sigma", "strength"):
            if not getattr(self, name) >= 0:
                raise ValueError(f"{name} must be non-negative; got {getattr(self, name)!r}")
        if not self.x_range[0] < self.x_range[1]:
            raise ValueError(f"x_range must be (low, high) with low < high; got {self.x_range}")

    def mean(self, x: FloatArray) -> FloatArray:
        """Compute E(Y|x). Curvature adds a parabola that averages zero over the range of x."""
        line = self.intercept + self.slope * x
        if self.violation == "curvature":
            return line + self.strength * self.sigma * (4.5 * self._normalize(x) ** 2 - 1.5)
        return line

    def errors(self, x: FloatArray, z: FloatArray) -> FloatArray:
        """Transform independent N(0, 1) draws, whose last axis runs along x, into errors."""
        k = self.strength
        if k and self.violation == "variance":
            # The SD grows e²ᵏ-fold across the range; the divisor keeps the average variance at 1.
            z = z * np.exp(k * self._normalize(x)) / np.sqrt(np.sinh(2 * k) / (2 * k))
        elif k and self.violation == "skew":
            # A lognormal, shifted and scaled back to mean 0 and variance 1.
            s = 0.75 * k
            z = np.expm1(s * z - s**2 / 2) / np.sqrt(np.expm1(s**2))
        elif k and self.violation == "correlation":
            # AR(1): each error is ρ times the previous one, plus enough new noise to keep variance 1.
            rho, z = 1 - 0.1**k, z.copy()
            innovation_sd, series = np.sqrt(1 - rho**2), z.T
            for i in range(1, len(series)):
                series[i] = rho * series[i - 1] + innovation_sd * series[i]
        return self.sigma * z

    def _normalize(self, x: FloatArray) -> FloatArray:
        """Map `x_range` to [−1, 1]."""
        low, high = self.x_range
        return 2 * (x - low) / (high - low) - 1


def simulate(
    n: int = 100,
    intercept: float = 2,
    slope: float = 0.5,
    sigma: float = 1,
    x_range: tuple[float, float] = (0, 10),
    *,
    x: ColumnLike | None = None,
    violation: str | None = None,
    strength: float = 1,
    seed: int = 1,
) -> Columns:
    """Draw from Y = β₀ + β₁x + ε, ε ~ N(0, σ²): columns `x`, `y`, `signal` and `error`, in time order.

    x is uniform over `x_range`, unless `x` gives its values. `violation` names one assumption to violate:

        "curvature"    the mean is curved               "skew"         the errors have a long right tail
        "variance"     the variance grows with x        "correlation"  successive errors are correlated

    `strength` 0 violates nothing and 1 is clearly visible. The same seed gives the same x and the same
    underlying noise for every violation, so two samples differ only in the assumption.

    >>> sample = simulate(n=3, intercept=1, slope=2, sigma=0)
    >>> np.allclose(sample.y, 1 + 2 * sample.x)
    True
    """
    rng = np.random.default_rng(seed)
    if x is not None:
        x, x_range = validate_x(x)
    truth = TrueModel(intercept, slope, sigma, x_range, violation, strength)
    if x is None:
        x = rng.uniform(*x_range, validate_integer(n, "n", 1))
    signal, error = truth.mean(x), truth.errors(x, rng.standard_normal(len(x)))
    return Columns(x=x, y=signal + error, signal=signal, error=error)


def small_example(seed: int = 1) -> Columns:
    """Simulate lecture 6's example: x = 1, …, 20 and y ~ N(2 + 0.5x, 1.5²).

    >>> print(small_example().x[:3])
    [1. 2. 3.]
    """
    sample = simulate(x=np.arange(1, 21), intercept=2, slope=0.5, sigma=1.5, seed=seed)
    return Columns(x=sample.x, y=sample.y)


def validate_x(x: ColumnLike) -> tuple[FloatArray, tuple[float, float]]:
    """Return the values of `x` and their range."""
    values = validate_column(x, "x")
    return values, (float(values.min()), float(values.max()))
