"""The families of a generalised linear model: each is a link, a variance function and a likelihood.

Throughout, η is the linear predictor, μ the mean and y the outcome. A binomial y is a proportion.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from lessonlib.inputs import FloatArray
from lessonlib.models.model import Link
from lessonlib.models.theta import CountSummary, estimate_theta


class Family(ABC):
    """The distribution of the outcome given its mean, and the link from that mean to Xβ."""

    name: ClassVar[str]
    link: ClassVar[Link]
    upper_bound: ClassVar[float]  # of y; the lower bound is 0
    estimates_dispersion: ClassVar[bool] = False
    theta: float | None = None

    @abstractmethod
    def compute_mean(self, eta: FloatArray) -> FloatArray:
        """Apply the inverse link: μ = g⁻¹(η)."""

    @abstractmethod
    def compute_variance(self, mu: FloatArray) -> FloatArray:
        """Return the variance function V(μ)."""

    @abstractmethod
    def compute_unit_deviance(self, y: FloatArray, eta: FloatArray) -> FloatArray:
        """Return 2·(log-likelihood at μ = y − log-likelihood at μ), for each row."""

    @abstractmethod
    def compute_log_likelihood(self, y: FloatArray, eta: FloatArray, trials: FloatArray | None) -> FloatArray:
        """Return log P(Y = y), for each row."""

    def compute_weights(self, mu: FloatArray) -> FloatArray:
        """Return the working weights w = (dμ/dη)²/V(μ). For a canonical link dμ/dη = V(μ), so w = V(μ)."""
        return self.compute_variance(mu)

    def compute_derivatives(self, y: FloatArray, mu: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Return each row's score dℓ/dη and weight −d²ℓ/dη²: y − μ and V(μ) for a canonical link."""
        return y - mu, self.compute_variance(mu)

    def update(self, y: FloatArray, mu: FloatArray) -> Self:
        """Re-estimate any parameter of the family itself. Return `self` if nothing changes."""
        return self

    def compute_probabilities(self, count: int, eta: FloatArray) -> FloatArray:
        """Return P(Y = count) for each row."""
        return np.exp(self.compute_log_likelihood(np.array([float(count)]), eta, None))


class Binomial(Family):
    """Successes in m trials: logit(μ) = η, and the proportion y has variance μ(1 − μ)/m.

    >>> print(Binomial().compute_variance(Binomial().compute_mean(np.zeros(1))))
    [0.25]
    """

    name = "binomial"
    link: ClassVar[Link] = "logit"
    upper_bound = 1.0

    def compute_mean(self, eta: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-eta))

    def compute_variance(self, mu: FloatArray) -> FloatArray:
        return mu * (1 - mu)

    def compute_unit_deviance(self, y: FloatArray, eta: FloatArray) -> FloatArray:
        return 2 * (_compute_x_log_x(y) + _compute_x_log_x(1 - y) - compute_bernoulli_log_likelihood(y, eta))

    def compute_log_likelihood(self, y: FloatArray, eta: FloatArray, trials: FloatArray | None) -> FloatArray:
        per_trial = compute_bernoulli_log_likelihood(y, eta)
        if trials is None:
            return per_trial
        successes = np.round(y * trials)
        log_choose = _log_gamma(trials + 1) - _log_gamma(successes + 1) - _log_gamma(trials - successes + 1)
        return trials * per_trial + log_choose


class Poisson(Family):
    """Counts: log(μ) = η, Var(Y) = μ and P(Y = y) = μʸ·exp(−μ)/y!.

    >>> print(Poisson().compute_probabilities(0, eta=np.log([2.0])).round(3))
    [0.135]
    """

    name = "poisson"
    link: ClassVar[Link] = "log"
    upper_bound = math.inf

    def compute_mean(self, eta: FloatArray) -> FloatArray:
        with np.errstate(over="ignore"):
            return np.exp(eta)

    def compute_variance(self, mu: FloatArray) -> FloatArray:
        return mu

    def compute_unit_deviance(self, y: FloatArray, eta: FloatArray) -> FloatArray:
        return 2 * (_compute_x_log_x(y) - y * eta - (y - self.compute_mean(eta)))

    def compute_log_likelihood(self, y: FloatArray, eta: FloatArray, trials: FloatArray | None) -> FloatArray:
        return y * eta - self.compute_mean(eta) - _log_gamma(y + 1)


class QuasiPoisson(Poisson):
    """Counts with Var(Y) = φμ. The estimates are Poisson's, and φ multiplies their variances."""

    name = "quasipoisson"
    estimates_dispersion = True

    def compute_log_likelihood(self, y: FloatArray, eta: FloatArray, trials: FloatArray | None) -> FloatArray:
        raise ValueError(
            "a quasi-Poisson model has a mean and a variance but no distribution, so it has no likelihood, "
            'AIC or count probabilities; use family="negative_binomial"'
        )


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """Counts with log(μ) = η and Var(Y) = μ + μ²/θ. As θ → ∞ it becomes the Poisson family.

    >>> print(NegativeBinomial(theta=2).compute_variance(np.array([4.0])))
    [12.]
    """

    name = "negative_binomial"
    theta: float = math.inf
    summary: CountSummary | None = None  # of the outcome, while θ is being estimated; None holds θ fixed

    def compute_variance(self, mu: FloatArray) -> FloatArray:
        return mu + mu**2 / self.theta

    def compute_weights(self, mu: FloatArray) -> FloatArray:
        return mu / (1 + mu / self.theta)

    def compute_derivatives(self, y: FloatArray, mu: FloatArray) -> tuple[FloatArray, FloatArray]:
        # The log link is not canonical here. These weights have expectation w, and converge faster than w.
        factor = 1 / (1 + mu * (1 / self.theta))
        return (y - mu) * factor, mu * factor * factor * (1 + y * (1 / self.theta))

    def update(self, y: FloatArray, mu: FloatArray) -> Self:
        if self.summary is None:
            return self
        theta = estimate_theta(y, mu, self.summary, self.theta)
        # Compare the variances that the two values imply, because a very large θ is poorly determined.
        mean = self.summary.mean
        is_unchanged = math.isclose(1 + mean / theta, 1 + mean / self.theta, rel_tol=1e-9)
        return self if is_unchanged else type(self)(theta, self.summary)

    def compute_unit_deviance(self, y: FloatArray, eta: FloatArray) -> FloatArray:
        if self.theta == math.inf:
            return super().compute_unit_deviance(y, eta)
        log_ratio = np.log1p(y / self.theta) - np.log1p(self.compute_mean(eta) / self.theta)
        return np.asarray(2 * (_compute_x_log_x(y) - y * eta - (y + self.theta) * log_ratio))

    def compute_log_likelihood(self, y: FloatArray, eta: FloatArray, trials: FloatArray | None) -> FloatArray:
        theta = self.theta
        if theta == math.inf:
            return super().compute_log_likelihood(y, eta, trials)
        constant = _log_gamma(y + theta) - math.lgamma(theta) - _log_gamma(y + 1) - y * math.log(theta)
        return np.asarray(constant + y * eta - (y + theta) * np.log1p(self.compute_mean(eta) / theta))


FAMILIES: dict[str, type[Family]] = {
    family.name: family for family in (Binomial, Poisson, QuasiPoisson, NegativeBinomial)
}


def compute_bernoulli_log_likelihood(y: FloatArray, eta: FloatArray) -> FloatArray:
    """Return y·log μ + (1 − y)·log(1 − μ), in a form that never takes the log of 0."""
    return np.asarray(y * eta - np.maximum(eta, 0) - np.log1p(np.exp(-np.abs(eta))))


def _compute_x_log_x(x: FloatArray) -> FloatArray:
    """Return x·log x, which tends to 0 at x = 0."""
    return x * np.log(x + (x == 0))


def _log_gamma(x: FloatArray) -> FloatArray:
    """Return log Γ(x). NumPy has no such function, so it is evaluated once for each distinct value."""
    values, positions = np.unique(x, return_inverse=True)
    return np.array([math.lgamma(value) for value in values.tolist()])[positions]
