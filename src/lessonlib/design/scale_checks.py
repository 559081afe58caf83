"""Checks that new data are on the scale of the columns that a model was fitted to.

`np.log(data.x)` is named "x", just as `data.x` is, so the name of a Series does not say what was fitted.
These functions compare values instead. They use only the fitted column and the new one.
"""

from typing import Any

import numpy as np

from lessonlib.inputs import FloatArray, RowIndex, get_index


def contains_fitted_rows(column: Any, fitted: FloatArray, index: RowIndex) -> bool:
    """Return whether `column` holds every fitted value: under the same label, if both have an index."""
    if np.ndim(column) != 1:
        return False
    values = np.asarray(column).tolist()
    if index is None or get_index(column) is None:
        return bool(values == fitted.tolist())
    fitted_rows = set(zip(index.tolist(), fitted.tolist(), strict=True))
    return fitted_rows <= set(zip(column.index.tolist(), values, strict=True))


def is_rescaled_copy(values: FloatArray, index: RowIndex, fitted: FloatArray, fitted_index: RowIndex) -> bool:
    """Return whether `values` are the fitted rows under a monotone transformation, such as a log.

    Adding a constant to a column that was not centred does not count: `predict(x + 1)` is a common request.
    """
    if len(values) != len(fitted) or np.allclose(values, fitted, rtol=1e-9, atol=0):
        return False
    if index is not None and fitted_index is not None and not index.equals(fitted_index):
        return False
    tolerance = 1e-9 * np.ptp(fitted)
    if np.ptp(values - fitted) <= tolerance:
        return bool(abs(fitted.mean()) <= tolerance or abs(np.median(fitted)) <= tolerance)
    order = np.argsort(fitted)
    fitted_steps, new_steps = np.sign(np.diff(fitted[order])), np.sign(np.diff(values[order]))
    return np.array_equal(new_steps, fitted_steps) or np.array_equal(new_steps, -fitted_steps)


def is_outside_fitted_range(values: FloatArray, fitted: FloatArray) -> bool:
    """Return whether the median of `values` is beyond the fitted range by over a quarter of its width."""
    margin = np.ptp(fitted) / 4
    return not fitted.min() - margin <= np.median(values) <= fitted.max() + margin
