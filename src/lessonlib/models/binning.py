"""Group rows by value, treating values that differ only by rounding error as ties."""

import numpy as np

from lessonlib.inputs import FloatArray, IntArray, validate_integer


def merge_ties(values: FloatArray) -> FloatArray:
    """Replace each run of values that agree to about 12 digits of their range by the run's smallest.

    Rows with equal predictors can have fitted values that differ in the last bit.

    >>> print(len(set(merge_ties(np.array([0.1 + 0.2, 0.3, 1])))))
    2
    """
    order = np.argsort(values)
    sorted_values = values[order]
    starts_run = np.diff(sorted_values, prepend=-np.inf) > 1e-12 * np.ptp(values) + 4 * np.spacing(
        np.abs(values).max()
    )
    merged = np.empty_like(values)
    merged[order] = sorted_values[starts_run][starts_run.cumsum() - 1]
    return merged


def assign_bins(values: FloatArray, bins: int) -> IntArray:
    """Return each row's bin, for at most `bins` bins of about equal size. Ties share a bin.

    >>> print(assign_bins(np.array([1.0, 2, 2, 2, 5, 6]), 2))
    [0 0 0 0 1 1]
    """
    values = merge_ties(values)
    probabilities = np.linspace(0, 1, min(validate_integer(bins, "bins", 1), len(values)) + 1)[1:-1]
    edges = np.quantile(values, probabilities)
    # An edge at the maximum would put a large group of ties there in one bin with the values below it.
    edges = np.minimum(edges, values[values < values.max()].max(initial=values.min()))
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
