"""The likelihood of a random-intercept model, profiled over the variance ratio λ = τ²/σ².

Var(y) = σ²V, where V has a block I + λ11ᵀ for each group. For any columns Z,

    ZᵀV⁻¹Z = (the within-group sums of products) + Σⱼ dⱼ·z̄ⱼz̄ⱼᵀ,    where dⱼ = nⱼ/(1 + nⱼλ)

so the rows are read once, and each value of λ needs only the group means. Given λ, both β and σ² have closed
forms, which leaves a search in one dimension.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lessonlib.inputs import FloatArray, IntArray
from lessonlib.roots import find_root

# Values of t = log(1 + λ·max nⱼ) between which to look for maxima. Unbalanced groups can give several.
SEARCH_GRID = [0, 0.25, 0.5, 1, 1.5, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 24, 28]


class GlsSolution(NamedTuple):
    """The generalised least-squares fit at one value of λ."""

    beta: FloatArray
    inverse: FloatArray  # (XᵀV⁻¹X)⁻¹
    rss: float  # (y − Xβ)ᵀV⁻¹(y − Xβ)
    mean_residuals: FloatArray  # the mean of y − Xβ in each group
    precisions: FloatArray  # dⱼ


class VarianceProfile:
    """The per-group sums of X and y. Row i is in group `codes[i]`, and group j has `sizes[j]` rows.

    >>> y, codes = np.array([1.0, 3, 5, 7]), np.array([0, 0, 1, 1])
    >>> profile = VarianceProfile(np.ones((4, 1)), y, codes, sizes=np.array([2, 2]))
    >>> round(profile.estimate_ratio(reml=True), 6)  # τ² = 7 and σ² = 2
    3.5
    """

    def __init__(self, X: FloatArray, y: FloatArray, codes: IntArray, sizes: IntArray) -> None:
        self.n, self.p = X.shape
        self.sizes = sizes.astype(float)
        columns = np.vstack([X.T, y])
        self.means = np.array([np.bincount(codes, column, len(sizes)) for column in columns]) / sizes.clip(1)
        for column, means in zip(columns, self.means, strict=True):
            column -= means[codes]
        self.within = columns @ columns.T
        self.x_means = self.means[:-1].T

    def solve(self, ratio: float) -> GlsSolution:
        """Compute β̂ = (XᵀV⁻¹X)⁻¹XᵀV⁻¹y for λ = `ratio`."""
        precisions = self.sizes / (1 + self.sizes * ratio)
        products = self.within + (self.means * precisions) @ self.means.T
        inverse = np.linalg.inv(products[:-1, :-1])
        beta = inverse @ products[:-1, -1]
        rss = float(products[-1, -1] - products[-1, :-1] @ beta)
        return GlsSolution(beta, inverse, rss, self.means[-1] - self.x_means @ beta, precisions)

    def compute_log_likelihood(self, ratio: float, reml: bool) -> float:
        """Compute −½[m·(log(2π·RSS/m) + 1) + log det V], where m = n.

        For REML, m = n − p, and log det(XᵀV⁻¹X) is added inside the brackets.
        """
        gls, m = self.solve(ratio), self.n - self.p * reml
        log_det = np.log1p(self.sizes * ratio).sum() - reml * np.linalg.slogdet(gls.inverse).logabsdet
        return float(-(m * (math.log(2 * math.pi * gls.rss / m) + 1) + log_det) / 2)

    def compute_score(self, ratio: float, reml: bool) -> float:
        """Compute twice the derivative of the log-likelihood with respect to λ."""
        gls, m = self.solve(ratio), self.n - self.p * reml
        weighted_residuals = gls.precisions * gls.mean_residuals
        trace = self._compute_trace(gls) if reml else float(gls.precisions.sum())
        return float(m * float(weighted_residuals @ weighted_residuals) / max(gls.rss, 1e-300) - trace)

    def _compute_trace(self, gls: GlsSolution) -> float:
        """Compute the derivative of log det V + log det(XᵀV⁻¹X)."""
        weighted_means = self.means[:-1] * gls.precisions
        return float(gls.precisions.sum() - np.vdot(gls.inverse, weighted_means @ weighted_means.T))

    def has_between_group_df(self) -> bool:
        """Return whether any difference between the groups is left unexplained by X."""
        return bool(self._compute_trace(self.solve(0)) > 1e-9 * self.n)

    def estimate_ratio(self, reml: bool) -> float:
        """Find the λ ≥ 0 with the highest likelihood: a root of the score, or the boundary λ = 0."""
        max_size = float(self.sizes.max())

        def compute_scaled_score(t: float) -> float:
            # By the chain rule this is proportional to dℓ/dt, which is much closer to linear than dℓ/dλ.
            return math.exp(t) * self.compute_score(math.expm1(t) / max_size, reml)

        points = [(t, compute_scaled_score(t)) for t in SEARCH_GRID]
        maxima = [0.0] if points[0][1] <= 0 else []
        maxima += [
            math.expm1(find_root(compute_scaled_score, low, high, tolerance=1e-11)) / max_size
            for low, high in pairwise(points)
            if low[1] > 0 >= high[1]
        ]
        if points[-1][1] > 0 and (not maxima or self.solve(math.exp(SEARCH_GRID[-1])).rss < 1e-9 * self.n):
            raise ValueError(
                "the mixed model did not converge: the outcome does not vary within groups once the "
                "predictors are fitted, so the residual variance is 0; fit ll.linear to the group means"
            )
        if len(maxima) == 1:
            return maxima[0]
        return max(maxima, key=lambda ratio: self.compute_log_likelihood(ratio, reml))
