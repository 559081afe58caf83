"""The solver behind every model: centre the columns, factor them as QR, and solve for the coefficients.

If X = QR, with the columns of Q orthonormal and R triangular, then

    β̂ = R⁻¹QᵀY        (XᵀX)⁻¹ = R⁻¹R⁻ᵀ        H = QQᵀ

so XᵀX is never formed. Centring first makes every column orthogonal to the intercept's, and preserves
the precision of a predictor such as a year, whose spread is small relative to its size.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from math import frexp, ldexp, sqrt
from typing import NamedTuple

import numpy as np

from lessonlib.inputs import FloatArray

EPSILON = float(np.finfo(float).eps)  # the relative spacing of floats


class Scaling(NamedTuple):
    """The map z = (x − centre) / scale into [−1, 1], where powers neither overflow nor underflow."""

    centre: float
    scale: float
    rounding: float  # the error in z that comes from storing x as a float

    @classmethod
    def from_values(cls, values: FloatArray, centred: bool) -> "Scaling":
        low, high = float(values.min()), float(values.max())
        centre = low / 2 + high / 2 if centred else 0.0
        scale = ldexp(1, frexp(max(high - centre, centre - low))[1])  # a power of 2 divides exactly
        return cls(centre, scale, EPSILON * max(high, -low) / scale)

    def apply(self, values: FloatArray, out: FloatArray | None = None) -> FloatArray:
        z = np.subtract(values, self.centre, out=out)
        if self.scale != 1:
            z /= self.scale
        return z


IDENTITY_SCALING = Scaling(0.0, 1.0, 0.0)  # for a column that already lies within ±1


class Solution(NamedTuple):
    coef: FloatArray  # for the original columns, intercept first
    residuals: FloatArray
    sigma: float
    unexplained_fraction: float  # SSE / SST
    qty: FloatArray  # QᵀY: the coefficients of the columns of Q


class CentredQR:
    """The QR factors of an intercept, if there is one, and `columns`. Each row of `qt` is a column of Q.

    With `weights`, each row of X and Y is first multiplied by √w. `to_named_coef` maps the coefficients of
    `columns` to those to report. `describe_collinearity(j, others)` returns the error for column j.

    >>> qr = CentredQR([np.array([1.0, 2, 3])], 3, intercept=True, describe_collinearity=print)
    >>> print(qr.solve(np.array([2.0, 3, 7])).coef.round(6))
    [-1.   2.5]
    """

    def __init__(
        self,
        columns: Sequence[FloatArray],
        n: int,
        intercept: bool,
        describe_collinearity: Callable[[int, list[int]], str],
        weights: FloatArray | None = None,
        to_named_coef: FloatArray | None = None,
        scalings: Sequence[Scaling] | None = None,
    ) -> None:
        self.n, self.intercept = n, intercept
        self.root_w = None if weights is None else np.sqrt(weights)
        self.total_weight = n if weights is None else float(weights.sum())
        self.scalings = scalings or [Scaling.from_values(values, centred=intercept) for values in columns]
        self.qt = self._scale_columns(columns, n)
        if self.root_w is not None:
            self.qt *= self.root_w
        self.means = np.array([self._centre(row) if intercept else 0.0 for row in self.qt])
        self.rounding = np.array([scaling.rounding for scaling in self.scalings])
        self.r_inverse = self._orthonormalize(describe_collinearity)

        # β̂ = root·QᵀY, so `root` is R⁻¹ in the caller's units, and (XᵀX)⁻¹ = root·rootᵀ.
        root = np.zeros((len(columns) + 1,) * 2)
        root[1:, 1:] = self.r_inverse
        root[0] -= self.means @ root[1:]
        for j, scaling in enumerate(self.scalings, 1):
            root[j] /= scaling.scale
            root[0] -= scaling.centre * root[j]
        root[0, 0] = 1 / sqrt(self.total_weight)
        first = 0 if intercept else 1
        self.root: FloatArray = (root if to_named_coef is None else to_named_coef @ root)[first:, first:]

    def solve(self, y: FloatArray) -> Solution:
        """Project y on the columns of Q. The remainder is the residuals."""
        scaling = Scaling.from_values(y, centred=self.has_constant)
        e = scaling.apply(y)
        if self.root_w is not None:
            e *= self.root_w
        mean = scaling.centre + scaling.scale * self._centre(e) if self.has_constant else 0.0
        sst = float(e @ e)
        projection = _remove_projection(e, self.qt)
        sse = float(e @ e)

        qty = projection * scaling.scale
        if self.intercept:
            coef = self.root[:, 1:] @ qty
            coef[0] += mean
            qty = np.concatenate([[mean * sqrt(self.total_weight)], qty])
        else:
            qty += mean * self._ones_projection[0]
            coef = self.root @ qty

        if sse <= 1e-18 * sst:
            noise = 4 * (scaling.rounding + 4 * EPSILON + self.rounding @ np.abs(self.r_inverse @ projection))
            # In a perfect fit, do not report rounding error as residuals or estimates.
            if sse <= self.total_weight * noise**2:
                e[:], sse = 0, 0.0
                coef_noise = noise * scaling.scale * sqrt(self.total_weight) * compute_row_norms(self.root)
                coef[np.abs(coef) < (sst > 0) * coef_noise] = 0
        e *= scaling.scale if self.root_w is None else scaling.scale / self.root_w
        sigma = scaling.scale * sqrt(sse / (self.n - len(coef)))
        return Solution(coef, e, sigma, sse / sst if sst else np.nan, qty)

    @property
    def has_constant(self) -> bool:
        """Whether there is an intercept, or columns that add up to one, as a full set of indicators does."""
        return self.intercept or self._ones_projection[1]

    def remove_mean_component(self, qty: FloatArray) -> FloatArray:
        """Remove from QᵀY the component that a constant explains. Its squared length is SSR."""
        if self.intercept:
            return qty[1:]
        ones, has_constant = self._ones_projection
        return qty - ones * (ones @ qty) / self.total_weight if has_constant else qty

    @cached_property
    def basis(self) -> FloatArray:
        """XR⁻¹: the design in orthonormal columns, which give the same fits as X. Unweighted, it is Q."""
        return self._add_intercept(self.qt if self.root_w is None else self.qt / self.root_w)

    def compute_basis(self, columns: Sequence[FloatArray], n: int) -> FloatArray:
        """Return the rows of `basis` for n new observations."""
        return self._add_intercept(self.r_inverse.T @ (self._scale_columns(columns, n) - self.means[:, None]))

    def _add_intercept(self, rows: FloatArray) -> FloatArray:
        return (
            np.vstack([np.full(rows.shape[1], 1 / sqrt(self.total_weight)), rows]) if self.intercept else rows
        ).T

    @cached_property
    def _ones_projection(self) -> tuple[FloatArray, bool]:
        """Qᵀ1, and whether the columns of Q span the column of ones."""
        ones = np.ones(self.n) if self.root_w is None else self.root_w.copy()
        return _remove_projection(ones, self.qt), bool(ones @ ones < 1e-24 * self.total_weight)

    def _scale_columns(self, columns: Sequence[FloatArray], n: int) -> FloatArray:
        rows = np.empty((len(columns), n))
        for scaling, values, row in zip(self.scalings, columns, rows, strict=True):
            scaling.apply(values, out=row)
        return rows

    def _centre(self, v: FloatArray) -> float:
        """Make v orthogonal to the column of ones, in place, and return the mean that was subtracted."""
        mean = float(v.sum() if self.root_w is None else v @ self.root_w) / self.total_weight
        v -= mean if self.root_w is None else mean * self.root_w
        return mean

    def _orthonormalize(self, describe_collinearity: Callable[[int, list[int]], str]) -> FloatArray:
        """Orthonormalise the rows of `qt` in place by Gram–Schmidt, and return R⁻¹."""
        r_inverse = np.eye(len(self.qt))
        noise = sqrt(self.total_weight) * (2 * self.rounding + 1e-14)
        for j, q in enumerate(self.qt):
            combination = r_inverse[:, j]  # q as a combination of the original columns
            if j:
                combination -= r_inverse[:, :j] @ _remove_projection(q, self.qt[:j])
                if self.intercept:
                    self._centre(q)  # cancellation magnifies the rounding error in the mean
            length = sqrt(q @ q)
            if length <= noise @ np.abs(combination):  # only rounding error remains
                raise ValueError(
                    describe_collinearity(j, [k for k in range(j) if abs(combination[k]) > 1e-6])
                )
            q /= length
            combination /= length
        return r_inverse


def compute_row_norms(matrix: FloatArray) -> FloatArray:
    """Return √diag(MMᵀ), without squares that could overflow."""
    return np.asarray(np.hypot.reduce(np.abs(matrix), axis=1))


def _remove_projection(v: FloatArray, qt: FloatArray) -> FloatArray:
    """Subtract QQᵀv from v, in place, and return Qᵀv."""
    projection = qt @ v
    v -= np.dot(projection, qt)
    if v @ v < projection @ projection:  # most of v cancelled, so rounding matters: a second pass removes it
        correction = qt @ v
        v -= np.dot(correction, qt)
        projection += correction
    return np.asarray(projection)
