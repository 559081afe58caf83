"""Warn about ties in an unstable sort, whose order in NumPy depends on the processor."""

import warnings

import numpy as np
from numpy.typing import NDArray

TIES_WARNING = (
    "Some of these values are tied, and the order of tied rows differs between computers. "
    'To get the same order everywhere, add kind="stable".'
)


def warn_about_ties(values: NDArray[np.generic], kind: str | None, axis: int | None = -1) -> None:
    if kind in ("stable", "mergesort") or values.dtype.kind not in "iuf" or not values.ndim:
        return
    sorted_values = np.sort(values.ravel() if axis is None else values.swapaxes(axis, -1))
    if (sorted_values[..., 1:] == sorted_values[..., :-1]).any():
        warnings.warn(TIES_WARNING, stacklevel=1)  # one location, so a loop that sorts warns once
