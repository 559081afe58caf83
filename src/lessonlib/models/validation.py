"""Cross-validation: a model's prediction error on rows that it was not fitted to."""

import math
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np

from lessonlib.inputs import ColumnLike, FloatArray, IntArray, validate_integer
from lessonlib.models.families import Poisson
from lessonlib.models.from_statsmodels import ModelLike, as_model_or_ridge
from lessonlib.models.model import Model
from lessonlib.models.resampling import MAX_BATCH_ELEMENTS
from lessonlib.models.ridge import Ridge
from lessonlib.show.formatting import Markdown
from lessonlib.show.tables import Tabular, table


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Tabular):
    """The result of `cross_validate`: each row's `fold`, and `predictions` from a fit to the other folds."""

    model: Model | Ridge
    fold: IntArray
    predictions: FloatArray

    @property
    def _squared_errors(self) -> FloatArray:
        errors: FloatArray = self.model.y - self.predictions
        return errors**2

    @property
    def rmse(self) -> float:
        """The root mean square error of the predictions. Every row counts equally, whatever its weight."""
        return math.sqrt(self._squared_errors.mean())

    @property
    def fold_rmse(self) -> FloatArray:
        """The RMSE in each fold."""
        sums = np.bincount(self.fold, self._squared_errors)
        means: FloatArray = sums / np.bincount(self.fold)
        return np.sqrt(means)

    @property
    def log_loss(self) -> float:
        """For a binomial model, the mean over trials of −log(the predicted probability of the outcome)."""
        if self.model.link != "logit":
            raise ValueError(f"log_loss needs a binomial model, not a {self.model.model_name} one; use rmse")
        y, p = self.model.y, self.predictions
        p_yes: FloatArray = np.where(y > 0, p, 1)
        p_no: FloatArray = np.where(y < 1, 1 - p, 1)
        with np.errstate(divide="ignore"):
            losses: FloatArray = -y * np.log(p_yes) - (1 - y) * np.log(p_no)
        return float(np.average(losses, weights=self.model.trials))

    @property
    def mean_deviance(self) -> float:
        """For a count model of any family, the mean Poisson deviance of the predictions."""
        if self.model.outcome_type != "count":
            raise ValueError(f"mean_deviance needs a count model, not a {self.model.model_name} one")
        return float(Poisson().compute_unit_deviance(self.model.y, np.log(self.predictions)).mean())

    def table(self) -> Markdown:
        """Format the number of folds and the errors."""
        columns = {"Folds": len(self.fold_rmse), "RMSE": self.rmse}
        if self.model.link == "logit":
            columns["Log loss"] = self.log_loss
        elif self.model.link == "log":
            columns["Mean Poisson deviance"] = self.mean_deviance
        return table(columns)


def cross_validate(
    model: ModelLike | Ridge, folds: int = 10, *, clusters: ColumnLike | None = None, seed: int = 1
) -> Validation:
    """Assign the rows at random to `folds`, and predict each fold from a fit to the others.

    With `clusters`, a column or its name, the rows of each stay together. For a mixed model the default
    measures prediction for known groups, and its groups as `clusters` measure it for new ones. One seed
    gives the same folds to every model of the same rows.

    >>> from lessonlib import houses, linear
    >>> round(cross_validate(linear("price ~ area", houses())).rmse, 1)
    46.4
    """
    fit = as_model_or_ridge(model)
    units: IntArray = np.arange(fit.n) if clusters is None else fit.design.encode_clusters(clusters).codes
    unit_count, unit_name = int(units.max()) + 1, "rows" if clusters is None else "clusters"
    if validate_integer(folds, "folds", 2) > unit_count:
        raise ValueError(f"{folds} folds need as many {unit_name}, and there are {unit_count}")
    unit_folds: IntArray = np.random.default_rng(seed).permutation(unit_count) % folds
    fold: IntArray = unit_folds[units]
    small_fold = fold.astype(np.min_scalar_type(folds))  # small integers sort fastest
    order: IntArray = np.argsort(small_fold, kind="stable")
    ends: list[int] = np.bincount(fold).cumsum().tolist()
    fold_rows = [order[start:end] for start, end in pairwise([0, *ends])]
    predictions = np.full(fit.n, np.nan)
    if fit.is_least_squares:
        predictions = _predict_without_refitting(cast(Model, fit), fold_rows)
    for k in np.unique(fold[np.isnan(predictions)]):
        try:
            trained = fit.refit(fold != k)
        except ValueError as error:
            raise ValueError(f"with fold {k + 1} of {folds} held out, {error}") from None
        predictions[fold_rows[k]] = trained.predict_design(fit.design.take(fold_rows[k]))
    return Validation(fit, fold, predictions)


def _predict_without_refitting(fit: Model, fold_rows: list[IntArray]) -> FloatArray:
    """Use QᵀQ = I and Qᵀe = 0 over all rows to derive the training sums from the held-out fold's alone.

    A fold is left as NaN if its training rows are too nearly collinear for this to be accurate.
    """
    Q, e = fit.weighted()
    change, batch_size = np.full(fit.n, np.nan), max(MAX_BATCH_ELEMENTS // Q.shape[1] ** 2, 1)
    for batch in (fold_rows[i : i + batch_size] for i in range(0, len(fold_rows), batch_size)):
        blocks: list[FloatArray] = [Q[rows] for rows in batch]
        with suppress(np.linalg.LinAlgError):
            products: FloatArray = np.stack(list(map(_compute_gram_matrix, blocks)))
            training_products: FloatArray = np.eye(Q.shape[1]) - products
            inverses: FloatArray = np.linalg.inv(training_products)
            inverses[np.abs(inverses).max(axis=(1, 2)) > 1e5] = np.nan
            for rows, Qk, inverse in zip(batch, blocks, inverses, strict=True):
                shift: FloatArray = inverse @ (e[rows] @ Qk)
                change[rows] = Qk @ shift
    return np.asarray(fit.fitted - (change if fit.weights is None else change / np.sqrt(fit.weights)))


def _compute_gram_matrix(Q: FloatArray) -> FloatArray:
    gram: FloatArray = Q.T @ Q
    return gram
