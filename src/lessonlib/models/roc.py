"""The receiver operating characteristic (ROC) curve, and the area under it."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from lessonlib.design.variables import encode_variable
from lessonlib.inputs import ColumnLike, FloatArray, check_alignment, get_column_name, validate_column
from lessonlib.models.binning import merge_ties
from lessonlib.models.from_statsmodels import ModelLike, as_model
from lessonlib.models.logistic import encode_binary, inverse_logit
from lessonlib.show.formatting import Markdown, num
from lessonlib.show.tables import Tabular, table


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Tabular):
    """The result of `compute_roc`: the `false_positive_rate` and `true_positive_rate` at `thresholds`.

    The curve runs from (0, 0), at an infinite threshold, to (1, 1), with one point for each distinct score.
    """

    thresholds: FloatArray
    false_positive_rate: FloatArray
    true_positive_rate: FloatArray

    @property
    def auc(self) -> float:
        """The area under the curve: P(a positive scores above a negative) + ½·P(they are tied)."""
        return float(np.trapezoid(self.true_positive_rate, self.false_positive_rate))

    def table(self) -> Markdown:
        """Format the AUC and the number of distinct scores."""
        return table({"AUC": num(self.auc, 3), "Thresholds": len(self.thresholds) - 1})


def compute_roc(model: ModelLike | ColumnLike, scores: ColumnLike | None = None) -> Roc:
    """Compute sensitivity and 1 − specificity at every threshold, for a binomial model's fitted values.

    For a test set, pass the binary outcomes and their `scores` instead: `compute_roc(y, model.predict(new))`.

    >>> compute_roc([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8]).auc
    0.875
    """
    if scores is not None:
        name = get_column_name(model, "y")
        successes, _ = encode_binary(encode_variable(model, name), name)
        values = validate_column(scores, "scores")
        check_alignment([(name, model), ("scores", scores)], [successes, values])
        return _build_curve(successes, 1 - successes, values)
    fit = as_model(cast(ModelLike, model))
    if fit.link != "logit":
        raise ValueError(f"an ROC curve needs a binary or binomial outcome, not a {fit.model_name} model")
    trials = 1 if fit.trials is None else fit.trials
    successes = np.round(fit.y * trials)
    # Rank by log-odds: probabilities very near 0 or 1 would be tied by rounding.
    log_odds = _build_curve(successes, trials - successes, merge_ties(fit.compute_linear_part(fit.design)))
    thresholds = np.concatenate([[np.inf], inverse_logit(log_odds.thresholds[1:])])
    return Roc(thresholds, log_odds.false_positive_rate, log_odds.true_positive_rate)


def _build_curve(successes: FloatArray, failures: FloatArray, scores: FloatArray) -> Roc:
    negated_thresholds, ranks = np.unique(-scores, return_inverse=True)
    false_positives, true_positives = (
        np.concatenate([[0], np.bincount(ranks, counts).cumsum()]) for counts in (failures, successes)
    )
    return Roc(
        np.concatenate([[np.inf], -negated_thresholds]),
        false_positives / false_positives[-1],
        true_positives / true_positives[-1],
    )
