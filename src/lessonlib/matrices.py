"""The same estimates from the design matrix, as lecture 6 derives them."""

from functools import partial

import numpy as np

from lessonlib.design.array_design import check_degree
from lessonlib.design.base import describe_collinearity
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    Predictors,
    get_column_name,
    split_columns,
    validate_columns,
)
from lessonlib.models.qr import CentredQR


def design_matrix(x: Predictors, degree: int = 1, intercept: bool = True) -> FloatArray:
    """Build X = [1, x, x², …], or a column of ones and then each of several predictors.

    It holds floats, because products of integer columns overflow without a warning.

    >>> print(design_matrix([2, 3], degree=2))
    [[1. 2. 4.]
     [1. 3. 9.]]
    """
    columns = validate_columns(split_columns(x))
    check_degree(degree, len(columns))
    ones = [np.ones(len(columns[0]))] if intercept else []
    return np.column_stack(ones + [values**power for values in columns for power in range(1, degree + 1)])


def normal_equations(X: Predictors, y: ColumnLike) -> FloatArray:
    """Compute β̂ = (XᵀX)⁻¹XᵀY by solving XᵀXβ = XᵀY.

    Forming XᵀX loses twice as many digits as QR does, which is why `fit` uses QR.

    >>> print(normal_equations(design_matrix([1, 2, 3]), [2, 3, 7]).round(6))
    [-1.   2.5]
    """
    *columns, Y = validate_columns([*split_columns(X), (get_column_name(y, "y"), y)])
    _factorize(columns, X)
    X = np.column_stack(columns)
    return np.asarray(np.linalg.solve(X.T @ X, X.T @ Y), dtype=float)


def hat_matrix(X: Predictors) -> FloatArray:
    """Compute H = X(XᵀX)⁻¹Xᵀ, which projects Y onto the fitted values. It is n × n, so keep n small.

    With X = QR it is simply QQᵀ, which preserves the precision that inverting XᵀX would lose.

    >>> print(hat_matrix(design_matrix([1, 2, 3])).diagonal().round(3))
    [0.833 0.333 0.833]
    """
    Q = _factorize(validate_columns(split_columns(X)), X).basis
    return np.asarray(Q @ Q.T)


def _factorize(columns: list[FloatArray], X: Predictors) -> CentredQR:
    """Factor X = QR. Reject a column that is a combination of the others, since XᵀX is then singular."""
    n = len(columns[0])
    if n < len(columns):
        raise ValueError(f"too few rows: X has {len(columns)} columns and only {n} rows")
    return CentredQR(
        columns, n, False, partial(describe_collinearity, [name for name, _ in split_columns(X)])
    )
