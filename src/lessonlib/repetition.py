"""Repeat a study thousands of times, to see what "standard error" and "95%" mean."""

from dataclasses import dataclass

import numpy as np

from lessonlib.distributions import t_critical
from lessonlib.inputs import (
    BoolArray,
    ColumnLike,
    FloatArray,
    FloatOrArray,
    validate_choice,
    validate_integer,
)
from lessonlib.simulation import TrueModel, validate_x


@dataclass(frozen=True, eq=False)
class Intervals:
    """One interval from each repeat, and the true value that it should cover."""

    estimate: FloatArray
    lower: FloatArray
    upper: FloatArray
    truth: FloatOrArray  # one number, or for prediction intervals a new observation for each repeat

    @property
    def covers(self) -> BoolArray:
        """Whether each interval covers the true value."""
        return np.asarray((self.lower <= self.truth) & (self.truth <= self.upper))

    @property
    def coverage(self) -> float:
        """The proportion of intervals that cover the true value."""
        return float(self.covers.mean())


class Studies:
    """Many samples at the same x, each with its own line, from `repeat_study`.

    `y` has a row for each repeat. `intercepts`, `slopes`, `sigmas`, `intercept_se` and `slope_se` have an
    entry for each, and `slope_intervals` and `intercept_intervals` are `Intervals`.
    """

    def __init__(self, truth: TrueModel, x: FloatArray, repeats: int, level: float, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.truth, self.x, self.level, n = truth, x, level, len(x)
        self.y = truth.errors(x, rng.standard_normal((repeats, n)))
        self.y += truth.mean(x)
        self._new_noise = rng.standard_normal((repeats, 1))
        self._t_critical = t_critical(level, n - 2)

        # The textbook sums, for all the repeats at once.
        dx, y_bar = x - x.mean(), self.y.mean(axis=1)
        dy = self.y - y_bar[:, None]
        sxx, sxy, syy = dx @ dx, np.einsum("ri,i->r", dy, dx), np.einsum("ri,ri->r", dy, dy)
        self._sxx = sxx
        self.slopes: FloatArray = sxy / sxx
        self.intercepts: FloatArray = y_bar - self.slopes * x.mean()
        self.sigmas: FloatArray = np.sqrt(np.maximum(syy - self.slopes * sxy, 0) / (n - 2))
        self.slope_se: FloatArray = self.sigmas / np.sqrt(sxx)
        self.intercept_se: FloatArray = self.sigmas * np.sqrt(self._compute_leverage(0))
        self.slope_intervals = self._build_intervals(self.slopes, self.slope_se, truth.slope)
        self.intercept_intervals = self._build_intervals(self.intercepts, self.intercept_se, truth.intercept)

    @property
    def coverage(self) -> float:
        """The proportion of confidence intervals that cover the true slope."""
        return self.slope_intervals.coverage

    def at(self, x: float, interval: str = "confidence", *, target: str | None = None) -> Intervals:
        """Compute each interval at x: ŷ ± t*·σ̂·√h for "confidence", or ŷ ± t*·σ̂·√(1 + h) for "prediction".

        The first should cover the true "mean" and the second a "new" observation. Set `target` to the other
        one to see the coverage of a misused interval.
        """
        validate_choice(interval, "interval", ["confidence", "prediction"])
        validate_choice(target, "target", [None, "mean", "new"])
        is_prediction, point = interval == "prediction", np.array([x], dtype=float)
        truth: FloatOrArray = self.truth.mean(point).item()
        if target == "new" or (target is None and is_prediction):
            truth += self.truth.errors(point, self._new_noise)[:, 0]
        se = self.sigmas * np.sqrt(self._compute_leverage(x) + is_prediction)
        return self._build_intervals(self.intercepts + self.slopes * x, se, truth)

    def _compute_leverage(self, x: float) -> float:
        return float(1 / len(self.x) + (x - self.x.mean()) ** 2 / self._sxx)

    def _build_intervals(self, estimate: FloatArray, se: FloatArray, truth: FloatOrArray) -> Intervals:
        return Intervals(estimate, estimate - self._t_critical * se, estimate + self._t_critical * se, truth)

    def __repr__(self) -> str:
        return f"{len(self.y)} studies of {len(self.x)} points; {self.coverage:.1%} cover the true slope"


def repeat_study(
    repeats: int = 1000,
    n: int = 30,
    intercept: float = 2,
    slope: float = 0.5,
    sigma: float = 1,
    x_range: tuple[float, float] = (0, 10),
    *,
    x: ColumnLike | None = None,
    violation: str | None = None,
    strength: float = 1,
    level: float = 0.95,
    seed: int = 1,
) -> Studies:
    """Draw new errors `repeats` times at the same x, and fit β̂₁ = Sxy/Sxx ± t*·σ̂/√Sxx to each sample.

    x is evenly spaced over `x_range`, unless `x` gives its values. The other parameters are as in `simulate`.

    >>> studies = repeat_study(10_000, slope=0.5)
    >>> print(studies.slopes.mean().round(2), round(studies.coverage, 2))
    0.5 0.95
    """
    x, x_range = (np.linspace(*x_range, validate_integer(n, "n", 3)), x_range) if x is None else validate_x(x)
    if len(x) < 3:
        raise ValueError(f"too few rows: a line and σ need at least 3 values of x, not {len(x)}")
    truth = TrueModel(intercept, slope, sigma, x_range, violation, strength)
    return Studies(truth, x, validate_integer(repeats, "repeats", 1), level, seed)
