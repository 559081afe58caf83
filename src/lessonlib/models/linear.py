"""Least squares, with its inference, intervals and influence measures."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import overload

import numpy as np

from lessonlib.design.array_design import build_array_design
from lessonlib.design.base import Design
from lessonlib.design.variables import CategoricalVariable, decode_variable
from lessonlib.distributions import f_p_value
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    FloatOrArray,
    Predictors,
    TableLike,
    validate_choice,
    validate_column,
    validate_positive_column,
)
from lessonlib.models.model import Band, Model, build_design, compute_leverage, divide


def fit(
    x: Predictors,
    y: ColumnLike,
    degree: int = 1,
    intercept: bool = True,
    *,
    names: Sequence[str] | None = None,
    weights: ColumnLike | None = None,
) -> "Fit":
    """Fit y = β₀ + β₁x + … + ε by least squares: find the β̂ that minimises Σ(yᵢ − ŷᵢ)².

    `x` is one column, or several: a DataFrame, a dict, a list of arrays, or a matrix with a row for each
    observation. `degree` adds raw powers of a single x. `names` renames the columns of x.

    The model cannot know whether x was transformed, because a column keeps its name through `np.log`. So
    `predict` takes values on the fitted scale, and looks up x in a table only in these cases:

        the table holds the fitted rows, with the fitted values
        x was a data frame, and the table has exactly its columns, with medians near the fitted ranges
        x was arrays or a dict, or had `names`, and the table has exactly the fitted columns
        x was a dict or had `names`, and the table's medians are near the fitted ranges
        x is an unchanged column of a course data file

    Otherwise it raises ValueError, as it does for the fitted rows on another scale. `linear` has no such
    limits: a formula applies its transformations to any new table.

    >>> line = fit([1, 2, 3, 4], [2, 3, 7, 8])
    >>> print(line.coef.round(2), line.se.round(2), round(line.r_squared, 2))
    [-0.5  2.2] [1.16 0.42] 0.93
    """
    return Fit(build_array_design(x, y, degree, intercept, names).set_weights(weights))


def linear(formula: str, data: TableLike, weights: ColumnLike | None = None) -> "Fit":
    """Fit least squares by formula. With `weights`, a column or its name, it minimises Σwᵢ(yᵢ − ŷᵢ)².

        y ~ a + b        two predictors           y ~ a * b          those two, and their interaction a:b
        y ~ x + I(x**2)  arithmetic goes in I()   log(y) ~ center(x) functions of columns
        y ~ C(g)         numbers as categories    y ~ 0 + x          no intercept

    A text column is categorical, with its first level as the reference; `C(g, Treatment("b"))` picks another.
    Text that is mostly numbers is rejected unless it is inside `C()`. A name with spaces is `Q("my name")`.
    A formula is code, so do not build one from text that you do not trust.

    >>> from lessonlib import houses
    >>> both = linear("price ~ area + bedrooms", houses())
    >>> print(round(both.term("bedrooms").coef), both.predict({"area": 1500, "bedrooms": [2, 3]}).round())
    -24 [202. 178.]
    """
    if not isinstance(formula, str):
        raise ValueError(
            'linear takes a formula and a table, as in ("y ~ x", data); for columns, use ll.fit(x, y)'
        )
    return Fit(build_design(formula, data).set_weights(weights))


def get_numeric_outcome(design: Design) -> FloatArray:
    """Return the design's outcome, which must be numeric."""
    y = design.outcome
    if design.has_outcome_reference:
        raise ValueError(
            f"the outcome {design.y_name!r} has a reference level, but least squares needs numbers; "
            "remove C(), or use ll.logistic"
        )
    if isinstance(y, CategoricalVariable) and not all(isinstance(level, int | float) for level in y.levels):
        raise ValueError(
            f"{design.y_name!r} has text or categories, such as {y.levels[0]!r}, but least squares needs "
            "numbers; for a binary outcome, use ll.logistic"
        )
    return validate_column(decode_variable(y), design.y_name) if isinstance(y, CategoricalVariable) else y


class Fit(Model):
    """A least-squares model, from `fit` or `linear`. It has all that a `Model` has, and what follows.

    `residuals` are e = y − ŷ, and `sigma` is σ̂ = √(SSE / (n − p)). With weights, every sum of squares is
    weighted. Any ratio 0/0, such as R² for a constant y, is NaN.
    """

    model_name = "linear"
    is_least_squares = estimates_dispersion = True

    def __init__(self, design: Design) -> None:
        self.y = get_numeric_outcome(design)
        super().__init__(design)
        self.coef, self.residuals, self.sigma, self._unexplained_fraction, self._beta = self._qr.solve(self.y)
        self._cov_root, self._test_df = self.sigma * np.eye(len(self.coef)), self.df_resid
        self.degree = design.degree

    @cached_property
    def fitted(self) -> FloatArray:
        """ŷ = Xβ̂."""
        X, beta = self.basis, self._beta
        return np.asarray(X @ beta)

    def weighted(self) -> tuple[FloatArray, FloatArray]:
        X, root_w = self.basis, self._qr.root_w
        return (X if root_w is None else X * root_w[:, None]), self._scaled_residuals

    @property
    def _scaled_residuals(self) -> FloatArray:
        return self.residuals if self._qr.root_w is None else self.residuals * self._qr.root_w

    @property
    def sse(self) -> float:
        """SSE = Σeᵢ²."""
        e = self._scaled_residuals
        return float(e @ e)

    @property
    def mse(self) -> float:
        """MSE = SSE / (n − p), the unbiased estimate of σ²."""
        return self.sse / self.df_resid

    @property
    def deviance(self) -> float:
        return self.sse

    @property
    def dispersion(self) -> float:
        return self.mse

    @property
    def variances(self) -> FloatArray:
        """Var(yᵢ) = σ̂², or σ̂²/wᵢ with weights."""
        return np.full(self.n, self.mse) if self.weights is None else self.mse / self.weights

    @property
    def r_squared(self) -> float:
        """R² = 1 − SSE/SST, where SST = Σ(yᵢ − ȳ)². If the model cannot fit a constant, SST = Σyᵢ²."""
        return float(np.maximum(1 - self._unexplained_fraction, 0))

    @property
    def adj_r_squared(self) -> float:
        """1 − (1 − R²)(n − 1)/(n − p), which penalises each coefficient."""
        return 1 - self._unexplained_fraction * (self.n - self._qr.has_constant) / self.df_resid

    @property
    def f(self) -> float:
        """F = (SSR / (p − 1)) / MSE, which tests all the slopes at once."""
        if self.errors:
            raise ValueError("the F test does not use robust standard errors; get f before .robust()")
        root_ssr = math.hypot(*self._qr.remove_mean_component(self._beta))
        return float(divide(divide(root_ssr, self.sigma) ** 2, self._slope_count))

    @property
    def f_p(self) -> float:
        """The p-value of `f`."""
        return float(f_p_value(self.f, self._slope_count, self.df_resid)) if self._slope_count else math.nan

    @property
    def _slope_count(self) -> int:
        return len(self.coef) - self._qr.has_constant

    @property
    def t(self) -> FloatArray:
        """t = β̂ / SE(β̂)."""
        return divide(self.coef, self.se)

    @property
    def log_likelihood(self) -> float:
        """−(n/2)·(ln(2π·SSE/n) + 1), for normal errors."""
        log_weights = 0 if self.weights is None else np.log(self.weights).sum() / 2
        return (
            float(log_weights - self.n / 2 * (math.log(2 * math.pi * self.sse / self.n) + 1))
            if self.sse
            else math.inf
        )

    @cached_property
    def leverage(self) -> FloatArray:
        """hᵢ, the diagonal of the hat matrix H = QQᵀ. For a line, hᵢ = 1/n + (xᵢ − x̄)²/Sxx."""
        return compute_leverage(self.weighted()[0])

    @cached_property
    def standardized_residuals(self) -> FloatArray:
        """rᵢ = eᵢ / (σ̂·√(1 − hᵢ)). NaN where hᵢ = 1: the fit passes through that point whatever its y."""
        e, h = self._scaled_residuals, self.leverage
        return np.where(h < 1, divide(e, self.sigma * np.sqrt(1 - h)), np.nan)

    @property
    def loo_residuals(self) -> FloatArray:
        """eᵢ/(1 − hᵢ): the error in predicting each row from a fit to all the others."""
        return self.residuals / (
            1 - self._require_leverage_below_one("the other rows cannot predict it; merge levels")
        )

    @property
    def loo_rmse(self) -> float:
        """The root mean square of `loo_residuals`: leave-one-out error, with no refitting."""
        return float(np.sqrt(np.mean(self.loo_residuals**2)))

    def added_variable(self, name: str) -> tuple[FloatArray, FloatArray]:
        """Return the residuals of this column and of y, given the other columns. Their slope is its β̂."""
        j = self.term(name).position
        row = self.to_coef[j]
        x = self.basis @ (row / (row @ row))
        return x, self.residuals + self.coef[j] * x

    @overload
    def predict(
        self, x: Predictors, interval: None = None, level: float = 0.95, *, weights: ColumnLike | None = None
    ) -> FloatOrArray: ...
    @overload
    def predict(
        self, x: Predictors, interval: str, level: float = 0.95, *, weights: ColumnLike | None = None
    ) -> Band: ...
    def predict(
        self,
        x: Predictors,
        interval: str | None = None,
        level: float = 0.95,
        *,
        weights: ColumnLike | None = None,
    ) -> FloatOrArray | Band:
        """Predict ŷ at new values of x, or a table of them. With `interval`, return a `Band` of ŷ ± t*·SE.

        "confidence" is for the mean at x:      SE = σ̂·√h, where h = xᵀ(XᵀX)⁻¹x
        "prediction" is for a new observation:  SE = σ̂·√(1 + h), or σ̂·√(1/w + h) with `weights`

        A scalar x gives a scalar result.

        >>> line = fit([1, 2, 3, 4], [2, 3, 7, 8])
        >>> band = line.predict(2.5, interval="confidence")
        >>> print(f"{line.predict(2.5):.2f}, from {band.lower:.2f} to {band.upper:.2f}")
        5.00, from 2.96 to 7.04
        """
        validate_choice(interval, "interval", [None, "confidence", "prediction"])
        X = self._qr.compute_basis(*self.design.encode_new_data(x))
        if interval != "prediction":
            return self._build_prediction(x, X @ self._beta, X, level if interval else None)
        if weights is None and self.weights is not None:
            raise ValueError(
                "a weighted model's prediction interval depends on the new rows' weights; pass weights="
            )
        w = 1 if weights is None else validate_positive_column(np.atleast_1d(weights), "weights")
        return self._build_prediction(x, X @ self._beta, X, level, extra_sd=self.sigma / np.sqrt(w))
