"""Checks of fit for discrete outcomes, whose individual residuals are hard to read."""

import math

import numpy as np

from lessonlib.datasets import Columns
from lessonlib.design.variables import CategoricalVariable, decode_variable, encode_variable
from lessonlib.inputs import ColumnLike, get_column_name, validate_integer
from lessonlib.models.binning import assign_bins
from lessonlib.models.from_statsmodels import ModelLike, as_model

MAX_DEFAULT_BIN_COUNT = 40
MAX_COUNT = 10_000


def compute_binned_residuals(
    model: ModelLike, against: ColumnLike = "fitted", bins: int | None = None
) -> Columns:
    """Average the residuals y − ŷ in bins of `against`: "fitted", a column's name, or values.

    The result has each bin's mean `x`, mean `residual`, `count` of rows, and `se` = √(ΣVar(yᵢ))/count.
    If the model is right, about 95% of the means, or more, lie within ±2·se. With trials, rows are weighted
    by them. By default there are √n bins, up to 40, of about equal size. Ties share a bin, and a
    categorical column has a bin for each level.

    >>> from lessonlib import logistic
    >>> model = logistic([1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1])
    >>> binned = compute_binned_residuals(model, "x", bins=2)
    >>> print(binned.x, binned.residual.round(2), binned.se.round(2))
    [2. 5.] [ 0.15 -0.15] [0.21 0.21]
    """
    fit = as_model(model)
    if not isinstance(against, str):
        name = get_column_name(against, "against")
        variable = encode_variable(fit.design.align_column(against, "against"), name)
    elif against == "fitted":
        variable = fit.fitted
    else:
        variable = encode_variable(fit.column(against), against)
        if against in fit.levels or isinstance(variable, CategoricalVariable):
            variable = fit.get_categorical(against)

    if isinstance(variable, CategoricalVariable):
        present_codes, codes = np.unique(variable.codes, return_inverse=True)
        x = decode_variable(CategoricalVariable(variable.levels, present_codes))
    else:
        codes = assign_bins(variable, min(math.isqrt(fit.n), MAX_DEFAULT_BIN_COUNT) if bins is None else bins)
        x = np.bincount(codes, variable) / np.bincount(codes)
    w = np.ones(fit.n) if fit.trials is None else fit.trials
    totals = np.bincount(codes, w)
    return Columns(
        x=x,
        residual=np.bincount(codes, w * fit.residuals) / totals,
        se=np.sqrt(np.bincount(codes, w**2 * fit.variances)) / totals,
        count=np.bincount(codes),
    )


def compute_count_frequencies(model: ModelLike, max_count: int | None = None) -> Columns:
    """Compare the `observed` proportion of each `count` k with the `fitted` one, the mean of P(Yᵢ = k).

    The counts run from 0 to `max_count`, which is the 99th percentile of the outcome by default.

    >>> from lessonlib import fit_glm
    >>> frequencies = compute_count_frequencies(fit_glm("y ~ 1", {"y": [0, 0, 1, 3]}), max_count=1)
    >>> print(frequencies.observed, frequencies.fitted.round(2))
    [0.5  0.25] [0.37 0.37]
    """
    fit = as_model(model)
    if max_count is None:
        max_count = max(math.ceil(np.quantile(fit.y, 0.99)), 1)
    zero_probabilities = fit.compute_count_probabilities(0)  # raises unless the model is for counts
    if validate_integer(max_count, "max_count", 0) > MAX_COUNT:
        raise ValueError(f"max_count must be at most {MAX_COUNT:,}; got {max_count:,}")
    counts = np.arange(max_count + 1)
    fitted = [
        zero_probabilities.mean(),
        *(fit.compute_count_probabilities(k).mean() for k in counts[1:].tolist()),
    ]
    observed = np.bincount(fit.y[fit.y <= max_count].astype(np.intp), minlength=len(counts)) / fit.n
    return Columns(count=counts, observed=observed, fitted=np.array(fitted))
