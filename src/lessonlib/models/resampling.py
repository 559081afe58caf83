"""Sampling variation estimated from the sample itself: the bootstrap and the permutation test."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lessonlib.inputs import ColumnLike, FloatArray, IntArray, validate_integer, validate_level
from lessonlib.models.from_statsmodels import ModelLike, as_model
from lessonlib.models.model import Model, divide, format_interval_columns
from lessonlib.models.qr import compute_row_norms
from lessonlib.show.formatting import Markdown, num, p_value
from lessonlib.show.tables import Tabular, table

MAX_BATCH_ELEMENTS = 4_000_000  # bounds the memory that one batch of resamples uses


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Tabular):
    """The result of `bootstrap`. `estimates` has a row for each resample, and a column for each of `names`.

    It holds NaN where a resample has no estimate, as when it omits a level. `used` counts the others.
    """

    names: list[str]
    coef: FloatArray
    estimates: FloatArray

    @property
    def used(self) -> IntArray:
        """The number of resamples that gave an estimate of each coefficient."""
        return np.asarray(np.isfinite(self.estimates).sum(axis=0))

    @property
    def se(self) -> FloatArray:
        """The standard deviation of each coefficient's estimates."""
        return np.asarray(np.nanstd(self.estimates, axis=0, ddof=1))

    def conf_int(self, level: float = 0.95) -> FloatArray:
        """Return percentile intervals: a row of (lower, upper) for each coefficient."""
        validate_level(level)
        return np.asarray(np.nanquantile(self.estimates, [(1 - level) / 2, (1 + level) / 2], axis=0).T)

    def table(self, *, sig: int = 4, level: float = 0.95) -> Markdown:
        """Format each estimate, with its bootstrap standard error and percentile interval."""
        columns: dict[str, object] = {
            "Term": self.names,
            "Estimate": [num(value, sig=sig) for value in self.coef],
            "SE (bootstrap)": [num(value, sig=sig) for value in self.se],
            **format_interval_columns(self.conf_int(level), level, sig),
        }
        if self.used.min() < len(self.estimates):
            columns["Resamples used"] = self.used
        return table(columns, max_rows=None)


def bootstrap(
    model: ModelLike, repeats: int = 2000, *, clusters: ColumnLike | None = None, seed: int = 1
) -> Bootstrap:
    """Draw n rows with replacement and refit, `repeats` times. SE(β̂) is the SD of the estimates.

    With `clusters`, a column or its name, it draws entire clusters. For a mixed model they are its groups
    by default, and a group that is drawn twice counts as two.

    >>> from lessonlib import houses, linear
    >>> print(bootstrap(linear("price ~ area", houses())).se.round(3)[1])
    0.003
    """
    fit, rng = as_model(model), np.random.default_rng(seed)
    units = fit.groups if clusters is None else fit.design.encode_clusters(clusters)
    unit_codes = None if units is None else np.unique(units.codes, return_inverse=True)[1]
    unit_count = fit.n if unit_codes is None else int(unit_codes.max()) + 1
    estimate = _solve_resamples if fit.is_least_squares else _refit_resamples
    batches = []
    for size in _split_batches(validate_integer(repeats, "repeats", 2), max(fit.n, len(fit.coef) ** 2)):
        counts = np.empty((size, unit_count))
        for row, draws in zip(counts, rng.integers(unit_count, size=(size, unit_count)), strict=True):
            row[:] = np.bincount(draws, minlength=unit_count)
        batches.append(estimate(fit, counts if unit_codes is None else counts[:, unit_codes]))
    result = Bootstrap(fit.names, fit.coef, np.concatenate(batches))
    if result.used.min() < 2:
        raise ValueError(
            f"fewer than 2 of {repeats} resamples can estimate {fit.names[result.used.argmin()]!r}: "
            "there are too few rows"
        )
    return result


def _solve_resamples(fit: Model, counts: FloatArray) -> FloatArray:
    """Solve XᵀCX·(β − β̂) = XᵀCe for each resample: drawing a row c times gives it weight c."""
    X, e = fit.weighted()
    p = X.shape[1]
    XtX, Xte = np.empty((len(counts), p, p)), (counts @ (X * e[:, None]))[..., None]
    for j in range(p):
        XtX[:, j, j:] = XtX[:, j:, j] = counts @ (X[:, j:] * X[:, j, None])
    may_be_singular = np.linalg.slogdet(XtX).logabsdet < np.log(1e-6)
    eigenvalues, eigenvectors = np.linalg.eigh(XtX[may_be_singular])
    null_space = eigenvectors * (eigenvalues < 1e-11)[:, None, :]
    XtX[may_be_singular] += null_space @ null_space.mT
    estimates = fit.coef + np.linalg.solve(XtX, Xte)[..., 0] @ fit.to_coef.T
    directions = fit.to_coef / compute_row_norms(fit.to_coef)[:, None]
    is_unidentified = np.linalg.norm(directions @ null_space, axis=2) > 1e-6
    estimates[may_be_singular] = np.where(is_unidentified, np.nan, estimates[may_be_singular])
    return np.asarray(estimates)


def _refit_resamples(model: Model, counts: FloatArray) -> FloatArray:
    estimates = np.full((len(counts), len(model.coef)), np.nan)
    for row, row_counts in zip(estimates, counts.astype(np.intp), strict=True):
        with suppress(ValueError):  # separation, or a missing level
            row[:] = model.fit_resample(row_counts).coef
    return estimates


@dataclass(frozen=True, eq=False, repr=False)
class Permutation(Tabular):
    """The result of `permutation_test`. `observed` is the `statistic`, t or F; `null` is its distribution.

    `estimates` has the term's coefficient for each permutation, or a row of them if it has several.
    """

    term: str
    statistic: str
    observed: float
    null: FloatArray
    estimates: FloatArray

    @property
    def p(self) -> float:
        """The proportion of permutations at least as extreme as the data, which count as one of them."""
        is_extreme = np.abs(self.null) >= abs(self.observed) * (1 - 1e-9)  # a tie may differ by rounding
        return float((1 + is_extreme.sum()) / (1 + len(self.null))) if not np.isnan(self.observed) else np.nan

    def table(self) -> Markdown:
        """Format the test as one row."""
        return table(
            {
                "Term": self.term,
                self.statistic: num(self.observed),
                "Permutations": len(self.null),
                "p": p_value(self.p),
            }
        )


def permutation_test(
    fit: ModelLike, term: str | None = None, repeats: int = 2000, *, seed: int = 1
) -> Permutation:
    """Permute y, which removes any association with x, and count statistics as extreme as the observed one.

    p = (1 + that count) / (1 + repeats). It tests all the slopes, or one `term`. For one term it permutes
    the residuals of the model without it (the method of Freedman and Lane).

    >>> from lessonlib import lakes, linear
    >>> permutation_test(linear("debris_area ~ tree_density", lakes())).p < 0.01
    True
    """
    model, rng = as_model(fit), np.random.default_rng(seed)
    if not model.is_least_squares or model.errors:
        raise ValueError(
            "the permutation test needs exchangeable errors: a least-squares model, before .robust(); "
            "use ll.compare or ll.bootstrap"
        )
    tested = list(range(model.has_intercept, len(model.coef))) if term is None else model.positions(term)
    if not model.has_intercept or not tested or 0 in tested:
        raise ValueError("the permutation test applies to slopes, in a model with an intercept")
    Q, e = model.weighted()
    to_coef = model.to_coef[tested]
    tested_basis, R = np.linalg.qr(to_coef.T)  # the directions that only the tested columns span
    null_residuals = e + Q @ tested_basis @ np.linalg.solve(R.T, model.coef[tested])

    def compute_statistics(outcomes: FloatArray) -> tuple[FloatArray, FloatArray]:
        qty = outcomes @ Q
        mse = np.maximum(null_residuals @ null_residuals - (qty**2).sum(axis=1), 0) / model.df_resid
        estimates, f = qty @ to_coef.T, divide(((qty @ tested_basis) ** 2).mean(axis=1), mse)
        return (f, estimates) if len(tested) > 1 else (np.sign(estimates[:, 0]) * np.sqrt(f), estimates[:, 0])

    sizes = _split_batches(validate_integer(repeats, "repeats", 1), model.n)
    permutations = (rng.permuted(np.tile(null_residuals, (size, 1)), axis=1) for size in sizes)
    null, estimates = map(np.concatenate, zip(*map(compute_statistics, permutations), strict=True))
    name = term or (model.names[-1] if len(tested) == 1 else "All slopes")
    observed = float(compute_statistics(null_residuals[None])[0][0])
    return Permutation(name, "F" if len(tested) > 1 else "t", observed, null, estimates)


def _split_batches(repeats: int, elements_per_repeat: int) -> Iterator[int]:
    size = max(MAX_BATCH_ELEMENTS // elements_per_repeat, 1)
    return (min(size, repeats - start) for start in range(0, repeats, size))
