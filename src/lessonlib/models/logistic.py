"""Logistic regression: the binomial case of the generalised linear model."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.datasets import Columns
from lessonlib.design.base import Design
from lessonlib.design.variables import CategoricalVariable, Variable, decode_variable
from lessonlib.inputs import FloatArray, Level, Predictors, describe_row, format_values
from lessonlib.models.binning import assign_bins
from lessonlib.models.families import Binomial, compute_bernoulli_log_likelihood
from lessonlib.models.glm import GLM, validate_counts
from lessonlib.models.model import build_design
from lessonlib.show.formatting import Markdown
from lessonlib.show.tables import table


def logistic(formula: str | Predictors, data: Predictors) -> "Logistic":
    """Fit log(p/(1 − p)) = β₀ + β₁x + … by maximum likelihood. It is `fit_glm` with family="binomial".

    The outcome is 0 or 1, False or True, or two labels, of which "yes" or else the later is the `event`.
    `C(state, Treatment("well")) ~ x` makes "well" the reference, and the other label the event.
    In place of a formula and a table it takes x and y, as `fit` does.

    >>> from lessonlib import launches
    >>> odds = logistic("damaged ~ temperature", launches())
    >>> print(odds.coef.round(3), round(odds.predict(70), 2))
    [15.043 -0.232] 0.23
    """
    return Logistic(build_design(formula, data), Binomial())


def logit(p: ArrayLike) -> FloatArray:
    """Convert probabilities to log-odds: log(p/(1 − p)).

    >>> print(logit(0.75).round(3))
    1.099
    """
    p = np.asarray(p, dtype=float)
    if (is_invalid := (p < 0) | (p > 1)).any():
        raise ValueError(f"p must be in [0, 1]; got {p[is_invalid][0]:g}")
    with np.errstate(divide="ignore"):
        log_odds: FloatArray = np.log(p / (1 - p))
    return log_odds


def inverse_logit(log_odds: ArrayLike) -> FloatArray:
    """Convert log-odds z to probabilities: 1/(1 + e⁻ᶻ).

    >>> print(inverse_logit(0))
    0.5
    """
    return Binomial().compute_mean(np.asarray(log_odds, dtype=float))


def log_likelihood(X: ArrayLike, y: ArrayLike, beta: ArrayLike) -> float:
    """Compute Σ yᵢ·log pᵢ + (1 − yᵢ)·log(1 − pᵢ), where p = inverse_logit(Xβ).

    >>> round(log_likelihood([[1], [1]], [0, 1], beta=[0]), 3)
    -1.386
    """
    X, y, beta = (np.asarray(values, dtype=float) for values in (X, y, beta))
    return float(compute_bernoulli_log_likelihood(y, X @ beta).sum())


def newton_step(X: ArrayLike, y: ArrayLike, beta: ArrayLike) -> FloatArray:
    """Take one step of Newton's method: β + (XᵀWX)⁻¹Xᵀ(y − p), where W = diag(p(1 − p)).

    >>> print(newton_step([[1], [1], [1], [1]], [0, 1, 1, 1], beta=[0]))
    [1.]
    """
    X, y, beta = (np.asarray(values, dtype=float) for values in (X, y, beta))
    p = inverse_logit(X @ beta)
    w = p * (1 - p)
    return np.asarray(beta + np.linalg.solve((X.T * w) @ X, X.T @ (y - p)))


class Confusion(NamedTuple):
    """The confusion matrix at one threshold, from `Logistic.confusion`."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def accuracy(self) -> float:
        """The proportion of all cases that are classified correctly."""
        return (self.true_positives + self.true_negatives) / sum(self)

    @property
    def sensitivity(self) -> float:
        """The proportion of positives that are classified as positive."""
        return self.true_positives / (self.true_positives + self.false_negatives)

    @property
    def specificity(self) -> float:
        """The proportion of negatives that are classified as negative."""
        return self.true_negatives / (self.true_negatives + self.false_positives)

    def table(self, yes: str = "yes", no: str = "no") -> Markdown:
        """Format the four counts, with `yes` and `no` as the labels of the two outcomes."""
        return table(
            {
                "": [f"Predicted {yes}", f"Predicted {no}"],
                f"Actually {yes}": [self.true_positives, self.false_negatives],
                f"Actually {no}": [self.false_positives, self.true_negatives],
            }
        )

    def _repr_markdown_(self) -> str:
        return self.table().source


class Logistic(GLM):
    """A binomial model, from `logistic` or `fit_glm`. It has all that a `GLM` has, and what follows.

    `coef` is on the scale of the log-odds. `y` is 1 for the `event` or, with `trials`, the proportion of
    successes. `fitted` and `predict` give probabilities. `steps` starts from β = 0.
    """

    def _encode_outcome(self, design: Design) -> FloatArray:
        if design.trials is None:
            self.outcome_type = "binary"
            y, self.event = encode_binary(design.outcome, design.y_name, design.has_outcome_reference)
            return y
        self.outcome_type, self.event = "proportion", 1
        successes, name = validate_counts(design), design.y_name
        if (is_excess := successes > design.trials).any():
            row = int(is_excess.argmax())
            raise ValueError(
                f"{name!r} has more successes ({successes[row]:g}) than trials ({design.trials[row]:g}) "
                f"in {describe_row(design.index, row)}"
            )
        if successes.sum() in (0, design.trials.sum()):
            raise ValueError(f"{name!r} has only successes or only failures; the model needs some of each")
        return successes / design.trials

    def _compute_start(self) -> FloatArray:
        return np.zeros(self.basis.shape[1])

    @property
    def log_odds(self) -> FloatArray:
        """Xβ̂."""
        return self.linear_predictor

    @property
    def odds_ratios(self) -> FloatArray:
        """exp(β̂): the factor by which one more unit of each predictor multiplies the odds."""
        return np.exp(self.coef)

    @cached_property
    def successes(self) -> FloatArray:
        """The number of events in each row."""
        return np.round(self.y * self._trial_weights)

    @cached_property
    def failures(self) -> FloatArray:
        """The number of trials without the event in each row."""
        return self._trial_weights - self.successes

    def confusion(self, threshold: float = 0.5) -> Confusion:
        """Count the results of predicting the event wherever p̂ ≥ `threshold`. Each trial is one case.

        >>> tuple(logistic([1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]).confusion(0.5))
        (2, 1, 1, 2)
        """
        if not 0 <= threshold <= 1:
            raise ValueError(f"threshold must be a probability in [0, 1]; got {threshold!r}")
        is_positive, outcomes = self.fitted >= threshold, (self.successes, self.failures)
        return Confusion(
            *(int(counts[rows].sum()) for rows in (is_positive, ~is_positive) for counts in outcomes)
        )

    def calibration(self, bins: int = 10) -> Columns:
        """Bin the rows by p̂: each bin's mean `predicted` p̂, `observed` proportion and `count` of trials."""
        codes, trials = assign_bins(self.fitted, bins), self.successes + self.failures
        counts = np.bincount(codes, trials)
        return Columns(
            predicted=np.bincount(codes, trials * self.fitted) / counts,
            observed=np.bincount(codes, self.successes) / counts,
            count=counts.astype(int),
        )


def encode_binary(y: Variable, name: str, has_reference: bool = False) -> tuple[FloatArray, Level]:
    """Return a binary outcome as 0 and 1, and the level that 1 stands for.

    With `has_reference`, the first level is 0 whatever it is called.
    """
    if isinstance(y, CategoricalVariable) and (has_reference or not set(y.levels) <= {0, 1}):
        if len(y.levels) != 2:
            raise ValueError(
                f"{name!r} is not binary: it has {len(y.levels)} levels, {format_values(y.levels)}"
            )
        is_first_event = not has_reference and str(y.levels[0]).casefold() in ("yes", "y", "true")
        event_code = 0 if is_first_event else 1
        numbers, event = (y.codes == event_code).astype(float), y.levels[event_code]
        if event == 0:  # 0 or False as the event reverses the usual coding, so tables and plots must name it
            event = f"{name} = {event}"
    else:
        numbers, event = decode_variable(y).astype(float), 1
        if len(invalid := numbers[(numbers != 0) & (numbers != 1)]):
            raise ValueError(
                f"{name!r} is not binary: it has the value {invalid[0]:g}; use 0 and 1, a comparison such as "
                "I(y > 2), or ll.fit_glm with trials="
            )
    if numbers.min() == numbers.max():
        raise ValueError(f"{name!r} is the same in every row, and a binary outcome needs some of each")
    return numbers, event
