"""The random-intercept model: y = Xβ + u[group] + ε, with u ~ N(0, τ²) and ε ~ N(0, σ²)."""

from functools import cached_property
from typing import Self, overload

import numpy as np

from lessonlib.design.base import Design
from lessonlib.design.variables import CategoricalVariable, encode_categorical
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    FloatOrArray,
    IntArray,
    Level,
    Predictors,
    get_column_name,
    get_column_names,
    validate_choice,
)
from lessonlib.models.linear import get_numeric_outcome
from lessonlib.models.model import Band, Model, build_design, divide
from lessonlib.models.reml import VarianceProfile
from lessonlib.show.formatting import Markdown, num, text


def fit_mixed_model(
    formula: str | Predictors, data: Predictors, groups: ColumnLike, *, reml: bool = True
) -> "MixedModel":
    """Fit y = β₀ + β₁x + … + uⱼ + ε, where each group j has its own random intercept uⱼ ~ N(0, τ²).

    `groups` is a column or its name. The variances τ² and σ² are estimated by restricted maximum likelihood
    (REML), or by maximum likelihood if `reml` is false, and β by generalised least squares. In place of a
    formula and a table it takes x and y, as `fit` does.

    >>> from lessonlib import houses
    >>> model = fit_mixed_model("price ~ area", houses(), groups="neighbourhood")
    >>> print(round(model.slope, 4), round(model.group_sd, 1), round(model.sigma, 1), round(model.icc, 2))
    0.0819 47.2 33.1 0.67
    """
    return build_mixed_model(build_design(formula, data), groups, reml)


def build_mixed_model(design: Design, groups: ColumnLike, reml: bool) -> "MixedModel":
    """Attach `groups` to `design`, and fit the model."""
    values = design.align_column(groups, "groups")
    design.group_name = design.get_argument_name(groups, "group")
    if (series_name := get_column_name(groups, "")) and series_name not in get_column_names(design.source):
        design.group_name = series_name  # a fit to x and y has no table in which to confirm the name
    design.groups = encode_categorical(values, design.group_name)
    return MixedModel(design, reml)


class MixedModel(Model):
    """A random-intercept model, from `fit_mixed_model`. It has all that a `Model` has, and what follows.

    `sigma` is σ̂ and `group_sd` is τ̂, which can be exactly 0. `fitted` and `residuals` include each row's
    group effect. Tests and intervals use z, as statsmodels does, and treat both variances as known; with few
    groups, those for the intercept and for group-level predictors are too narrow.
    """

    model_name = "mixed"
    variance_parameter_count = 1

    def __init__(self, design: Design, reml: bool = True) -> None:
        self.y, self.reml = get_numeric_outcome(design), reml
        assert design.groups is not None
        self._levels, self._codes = design.groups.levels, design.groups.codes
        self._sizes = np.bincount(self._codes, minlength=len(self._levels))  # a subset of rows may leave a 0
        _check_group_sizes(self._sizes, design.group_name)
        super().__init__(design)

        # Subtracting the least-squares fit and rescaling changes no estimate, and preserves precision.
        ols = self._qr.solve(self.y)
        if not ols.sigma:
            raise ValueError(f"the predictors fit {self.y_name!r} exactly, so both variances are 0")
        self._scale = ols.sigma
        self._profile = VarianceProfile(self.basis, ols.residuals / ols.sigma, self._codes, self._sizes)
        if not self._profile.has_between_group_df():
            raise ValueError(
                f"the predictors already give each level of {self.group_name!r} its own intercept, so the "
                "group variance cannot be estimated; remove the groups from the formula, or use more groups"
            )
        self._ratio = self._profile.estimate_ratio(reml)
        gls = self._profile.solve(self._ratio)
        self.sigma = self._scale * float(np.sqrt(gls.rss / (self.df_resid if reml else self.n)))
        self.group_sd = self.sigma * float(np.sqrt(self._ratio))
        self._beta = ols.qty + self._scale * gls.beta
        self.coef = ols.coef + self._scale * self.to_coef @ gls.beta
        self._cov_root = self.sigma * np.linalg.cholesky(gls.inverse)  # Var(β̂) = σ²(XᵀV⁻¹X)⁻¹
        self._weights = self._sizes * self._ratio / (1 + self._sizes * self._ratio)
        self._effects = self._weights * self._scale * gls.mean_residuals
        self.residuals = self.y - self.fitted

    def fit_design(self, design: Design) -> Self:
        return type(self)(design, self.reml)

    def fit_resample(self, counts: IntArray) -> Self:
        # A group that is drawn twice counts as two groups, each with its own intercept.
        rows = np.repeat(np.arange(self.n), counts)
        copy_numbers = np.arange(len(rows)) - np.repeat(counts.cumsum() - counts, counts)
        levels, codes = np.unique(self._codes[rows] * counts.max() + copy_numbers, return_inverse=True)
        design = self.design.take(rows)
        design.groups = CategoricalVariable(tuple(levels.tolist()), codes)
        return self.fit_design(design)

    @property
    def icc(self) -> float:
        """The intraclass correlation τ²/(τ² + σ²): the correlation between two errors in one group."""
        return self._ratio / (1 + self._ratio)

    @property
    def group_sizes(self) -> dict[Level, int]:
        """The number of rows nⱼ in each group."""
        return {level: size for level, size in zip(self._levels, self._sizes.tolist(), strict=True) if size}

    @property
    def group_weights(self) -> dict[Level, float]:
        """wⱼ = τ²/(τ² + σ²/nⱼ) for each group: the weight on its own data, from 0 to 1."""
        return self._index_by_group(self._weights)

    @property
    def group_effects(self) -> dict[Level, float]:
        """ûⱼ = wⱼ × (the mean of y − Xβ̂ in group j): each group's intercept, less the overall one."""
        return self._index_by_group(self._effects)

    def _index_by_group(self, values: FloatArray) -> dict[Level, float]:
        return {self._levels[j]: float(values[j]) for j in np.flatnonzero(self._sizes)}

    @cached_property
    def population_fitted(self) -> FloatArray:
        """Xβ̂, without the group effects."""
        return np.asarray(self.basis @ self._beta)

    @cached_property
    def fitted(self) -> FloatArray:
        """ŷ = Xβ̂ + û."""
        return self.population_fitted + self._effects[self._codes]

    @property
    def dispersion(self) -> float:
        return self.sigma**2

    @property
    def variances(self) -> FloatArray:
        """σ̂² for each row: the variance of y, given its group's effect."""
        return np.full(self.n, self.dispersion)

    @property
    def z(self) -> FloatArray:
        """z = β̂ / SE(β̂), for the Wald test."""
        return divide(self.coef, self.se)

    @property
    def log_likelihood(self) -> float:
        """The criterion that was maximised. REML's cannot be compared between different formulas."""
        value = self._profile.compute_log_likelihood(self._ratio, self.reml)
        if not self.reml:
            return float(value - self.n * np.log(self._scale))
        # The profile uses `basis`, and log det(XᵀV⁻¹X) depends on the units of X.
        return float(value - self.df_resid * np.log(self._scale) + np.linalg.slogdet(self.to_coef).logabsdet)

    @cached_property
    def max_log_likelihood(self) -> float:
        ratio = self._profile.estimate_ratio(reml=False) if self.reml else self._ratio
        return float(self._profile.compute_log_likelihood(ratio, reml=False) - self.n * np.log(self._scale))

    @property
    def deviance(self) -> float:
        """−2 × the log-likelihood of the maximum-likelihood fit, as in lme4."""
        return -2 * self.max_log_likelihood

    @property
    def aic(self) -> float:
        """2(p + 2) + `deviance`. It counts both variances, as lme4 and statsmodels' `mixedlm` do."""
        return 2 * (len(self.coef) + 2) + self.deviance

    def weighted(self) -> tuple[FloatArray, FloatArray]:
        # Subtracting this fraction of each group's mean multiplies by V^(−1/2).
        fractions = 1 - np.sqrt(1 - self._weights)
        e = self.y - self.population_fitted
        mean_e = np.bincount(self._codes, e, len(self._sizes)) / self._sizes.clip(1)
        X = self.basis - (fractions[:, None] * self._profile.x_means)[self._codes]
        return X, e - (fractions * mean_e)[self._codes]

    @cached_property
    def leverage(self) -> FloatArray:
        """hᵢ = ∂ŷᵢ/∂yᵢ, through both β̂ and the group effect, with the variances held fixed."""
        X = self.basis - (self._weights[:, None] * self._profile.x_means)[self._codes]
        through_beta = np.einsum("ij,ij->i", X @ self._profile.solve(self._ratio).inverse, X)
        return np.asarray(through_beta + (self._weights / self._sizes.clip(1))[self._codes])

    @overload
    def predict(
        self, x: Predictors, interval: None = None, level: float = 0.95, *, groups: ColumnLike | None = None
    ) -> FloatOrArray: ...
    @overload
    def predict(
        self, x: Predictors, interval: str, level: float = 0.95, *, groups: ColumnLike | None = None
    ) -> Band: ...
    def predict(
        self,
        x: Predictors,
        interval: str | None = None,
        level: float = 0.95,
        *,
        groups: ColumnLike | None = None,
    ) -> FloatOrArray | Band:
        """Predict xᵀβ̂ + û for `groups` (one label, or one for each row) or the group column of `x`. An unseen
        label is a new group, with û = 0 and variance τ². With no labels, it predicts the population mean.
        "confidence" is for the mean, and "prediction" for a new observation, of a new group if none is named.

        >>> model = fit_mixed_model("y ~ 1", {"y": [1, 3, 5, 7], "g": ["a", "a", "b", "b"]}, groups="g")
        >>> print(model.predict({"g": ["a", "b", "new"]}).round(2))
        [2.25 5.75 4.  ]
        """
        validate_choice(interval, "interval", [None, "confidence", "prediction"])
        labels = self.design.find_new_column(x, self.group_name) if groups is None else groups
        columns, n = self.design.encode_new_data(x, ("groups", labels))
        codes = np.full(n, -1)
        if labels is not None:
            new_groups = encode_categorical(labels if np.ndim(labels) else [labels], str(self.group_name))
            codes[:] = new_groups.find_codes(self._levels)
        X, is_known = self._qr.compute_basis(columns, n), codes >= 0
        mean = X @ self._beta + is_known * self._effects[codes]

        # The error of xᵀβ̂ + û is (x − w·x̄)ᵀ(β̂ − β), plus an independent part with variance τ²(1 − w).
        w = is_known * self._weights[codes]
        group_sd = self.group_sd * np.sqrt(1 - w) if labels is not None or interval == "prediction" else 0
        extra_sd = np.hypot(group_sd, self.sigma if interval == "prediction" else 0)
        adjusted_X = X - w[:, None] * self._profile.x_means[codes]
        return self._build_prediction(x, mean, adjusted_X, level if interval else None, extra_sd)

    def predict_design(self, design: Design) -> FloatArray:
        assert design.groups is not None
        return super().predict_design(design) + self._effects[design.groups.codes]

    def table(self, *, sig: int = 4, p: bool = True, level: float | None = None) -> Markdown:
        """Format the coefficient table, followed by the two standard deviations and the ICC."""
        coefficients = super().table(sig=sig, p=p, level=level)
        summary = text(
            f"Group SD {num(self.group_sd, sig=sig)}, residual SD {num(self.sigma, sig=sig)}, "
            f"ICC {num(self.icc)} ({len(self.group_sizes)} groups)"
        )
        return Markdown(f"{coefficients.source}\n\n{summary.source}", f"{coefficients}\n{summary}")


def _check_group_sizes(sizes: IntArray, name: str | None) -> None:
    if np.count_nonzero(sizes) < 2:
        raise ValueError(f"{name!r} has a single group, and a group variance needs at least 2; use ll.linear")
    if sizes.max() == 1:
        raise ValueError(
            f"every group of {name!r} has one row, so the group variance cannot be separated from the "
            "residual variance; use ll.linear"
        )
