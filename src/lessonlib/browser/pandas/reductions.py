"""Reduce a column to a scalar. As in pandas, missing values are skipped, and a variance divides by n − 1."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lessonlib.browser.pandas.guard import require
from lessonlib.browser.pandas.values import STRING_DTYPE, Array, Values


def _compute_variance(numbers: Array, ddof: int = 1) -> Any:
    return numbers.var(ddof=ddof) if len(numbers) > ddof else np.float64(np.nan)


REDUCTIONS: dict[str, Callable[..., Any]] = {
    "count": lambda present: np.int64(len(present)),
    "nunique": lambda present: len(set(present.tolist())),
    "sum": lambda numbers: numbers.sum(dtype=np.int64 if numbers.dtype == bool else None),
    "prod": lambda numbers: numbers.prod(dtype=np.int64 if numbers.dtype == bool else None),
    "any": lambda numbers: numbers.any(),
    "all": lambda numbers: numbers.all(),
    "mean": lambda numbers: numbers.mean(),
    "median": lambda numbers: np.median(numbers.astype(float)),
    "min": lambda present: present.min(),
    "max": lambda present: present.max(),
    "var": _compute_variance,
    "std": lambda numbers, ddof=1: np.sqrt(_compute_variance(numbers, ddof)),
    "sem": lambda numbers, ddof=1: np.sqrt(_compute_variance(numbers, ddof)) / np.sqrt(len(numbers)),
    "quantile": lambda numbers, q=0.5: np.quantile(numbers, q),
    "argmin": np.nanargmin,
    "argmax": np.nanargmax,
}


def reduce_values(name: str, values: Values, *args: Any, **kwargs: Any) -> Any:
    if name not in ("count", "nunique") and not (name in ("min", "max") and values.dtype is STRING_DTYPE):
        values._require_numeric(f"{name}()")
    if name in ("argmin", "argmax"):
        return np.int64(REDUCTIONS[name](values._array, **kwargs))
    present = values._array[~values._get_missing_mask()]
    require(
        len(present) or name in ("count", "nunique", "sum", "any", "all", "mean"),
        f"{name}() of a column with no values",
    )
    if name == "mean" and not len(present):
        return np.nan
    with np.errstate(all="ignore"):
        return REDUCTIONS[name](present, *args, **kwargs)


def compute_covariance(first: Values, second: Values, *, normalize: bool) -> np.float64:
    """Compute the covariance over the complete rows, or the correlation if `normalize` is true."""
    is_complete = ~(first._get_missing_mask() | second._get_missing_mask())
    require(is_complete.sum() > 1, "cov() or corr() with fewer than two complete rows")
    pair = np.array(
        [column._require_numeric("cov() or corr()")[is_complete].astype(float) for column in (first, second)]
    )
    require(
        np.isfinite(pair).all() and (not normalize or np.ptp(pair, axis=1).all()),
        "cov() or corr() with infinite values, or corr() with a constant column",
    )
    result: np.float64 = (np.corrcoef(pair) if normalize else np.cov(pair))[0, 1]
    return result
