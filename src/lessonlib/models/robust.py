"""Sandwich standard errors, which assume neither constant variance nor independent rows."""

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.design.variables import encode_categorical
from lessonlib.inputs import ColumnLike, FloatArray


def sandwich(X: ArrayLike, e: ColumnLike, clusters: ColumnLike | None = None) -> FloatArray:
    """Compute Var(β̂) = (XᵀX)⁻¹ · Σ eᵢ²xᵢxᵢᵀ · (XᵀX)⁻¹. With `clusters`, eᵢxᵢ is first summed within each.

    This is the uncorrected estimator, HC0. A model's `robust` adds a small-sample correction.

    >>> print(sandwich([[1, 0], [1, 0], [1, 1], [1, 1]], [1, -1, 3, -3]).diagonal())
    [0.5 5. ]
    """
    X, e = np.asarray(X, dtype=float), np.asarray(e, dtype=float)
    if X.ndim != 2 or e.shape != (len(X),):
        raise ValueError(f"X needs a row for each residual, but their shapes are {X.shape} and {e.shape}")
    scores = X * e[:, None]
    if clusters is not None:
        codes = encode_categorical(clusters, "clusters").codes
        scores = np.column_stack([np.bincount(codes, weights=score) for score in scores.T])
    bread = np.linalg.inv(X.T @ X)
    meat = scores.T @ scores
    return np.asarray(bread @ meat @ bread, dtype=float)
