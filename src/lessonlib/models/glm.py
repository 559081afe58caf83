"""Generalised linear models: g(μ) = Xβ, with a family that gives the link g and the variance."""

from dataclasses import replace
from functools import cached_property
from typing import Self, overload

import numpy as np

from lessonlib.design.base import Design
from lessonlib.design.variables import CategoricalVariable, decode_variable
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    FloatOrArray,
    Predictors,
    describe_row,
    format_values,
    validate_choice,
    validate_column,
    validate_integer,
    validate_positive_column,
)
from lessonlib.models.families import Family, NegativeBinomial, Poisson
from lessonlib.models.irls import IrlsResult, compute_information, fit_irls
from lessonlib.models.model import Band, Model, OutcomeType, compute_leverage, divide
from lessonlib.models.theta import CountSummary


class GLM(Model):
    """A generalised linear model, from `fit_glm`. It has all that a `Model` has, and what follows.

    `coef` is on the scale of the link. `theta` is θ for the negative binomial family, and otherwise None; it
    is infinite if the counts are not overdispersed. `steps` has a row for β at each iteration of IRLS.
    """

    outcome_type: OutcomeType = "count"

    def __init__(self, design: Design, family: Family) -> None:
        self.y = self._encode_outcome(design)
        super().__init__(design)
        self.model_name, self.link = family.name, family.link
        self._offset = None if self.exposure is None else np.log(self.exposure)
        self._initial_family = family
        if isinstance(family, NegativeBinomial) and family.theta == np.inf:
            family = replace(family, summary=CountSummary.from_counts(self.y))
            self.variance_parameter_count = 1

        result = fit_irls(self.basis, self.y, family, self._compute_start(), self._offset, self.trials)
        if not result.converged:
            raise ValueError(self._describe_failure(result))
        self.family, self.theta = result.family, result.family.theta
        self._beta, self.steps = result.path[-1], np.array(result.path) @ self.to_coef.T
        self.coef, self.residuals = self.steps[-1], self.y - self.fitted
        if family.estimates_dispersion:
            self.estimates_dispersion, self._test_df = True, self.df_resid
        # Var(β̂) = φ(XᵀWX)⁻¹
        information_root = np.linalg.cholesky(compute_information(self.basis, self._working_weights))
        self._cov_root = np.sqrt(self.dispersion) * np.linalg.inv(information_root).T

    def _encode_outcome(self, design: Design) -> FloatArray:
        y = validate_counts(design)
        if not y.any():
            raise ValueError(f"{design.y_name!r} is 0 in every row, so its log mean has no finite estimate")
        return y

    def _compute_start(self) -> FloatArray:
        """Regress the log rate on X, after moving each count halfway to the mean so that none is 0."""
        rates = self.y if self.exposure is None else self.y / self.exposure
        return np.asarray(np.log((rates + rates.mean()) / 2) @ self.basis)

    def _describe_failure(self, result: IrlsResult) -> str:
        if not result.is_unbounded:
            return (
                f"the {self.model_name} model did not converge in {len(result.path) - 1} iterations; "
                "check for extreme values, transform a skewed predictor, or drop a term"
            )
        effects = (np.abs(self.to_coef @ result.last_step) * np.ptp(self.X, axis=0))[self.has_intercept :]
        pairs = zip(self.design.names, effects, strict=True)
        names = [name for name, effect in pairs if effect >= 1e-3 * effects.max()]
        return (
            f"separation: in some or all rows {self.y_name!r} is predicted perfectly from "
            f"{format_values(names)}, so the estimates grow without limit{self._describe_zero_level()}; "
            "drop a term, merge levels, or use more rows"
        )

    def _describe_zero_level(self) -> str:
        for name in self.levels:
            variable = self.get_categorical(name)
            has_only_zeros = (np.bincount(variable.codes, self.y) == 0) & (np.bincount(variable.codes) > 0)
            if has_only_zeros.any():
                return f" (it has only zeros where {name} = {variable.levels[has_only_zeros.argmax()]})"
        return ""

    def fit_design(self, design: Design) -> Self:
        return type(self)(design, self._initial_family)

    @cached_property
    def linear_predictor(self) -> FloatArray:
        """η = Xβ̂, plus log(exposure) if there is one."""
        return np.asarray(self.basis @ self._beta + (0 if self._offset is None else self._offset))

    @cached_property
    def fitted(self) -> FloatArray:
        """μ̂ = g⁻¹(η): the expected count, or the probability."""
        return self.family.compute_mean(self.linear_predictor)

    @property
    def _trial_weights(self) -> FloatOrArray:
        return 1.0 if self.trials is None else self.trials

    @property
    def _working_weights(self) -> FloatArray:
        return self._trial_weights * self.family.compute_weights(self.fitted)

    @property
    def _unscaled_variances(self) -> FloatArray:
        return (self.family.compute_variance(self.fitted) / self._trial_weights).clip(1e-300)

    @property
    def variances(self) -> FloatArray:
        """Var(yᵢ) = φ·V(μ̂ᵢ), divided by the number of trials if y is a proportion."""
        return self.dispersion * self._unscaled_variances

    @property
    def pearson_residuals(self) -> FloatArray:
        """(yᵢ − μ̂ᵢ) / √V(μ̂ᵢ)."""
        return np.asarray(self.residuals / np.sqrt(self._unscaled_variances))

    @cached_property
    def pearson_dispersion(self) -> float:
        """Σ(Pearson residual)² / (n − p). It is near 1 if the family's variance is right."""
        r = self.pearson_residuals
        return float(r @ r) / self.df_resid

    @property
    def dispersion(self) -> float:
        """The φ in the standard errors: `pearson_dispersion` for quasi-Poisson, and otherwise 1."""
        return self.pearson_dispersion if self.estimates_dispersion else 1.0

    @property
    def z(self) -> FloatArray:
        """z = β̂ / SE(β̂), for the Wald test. Quasi-Poisson refers it to a t distribution."""
        return divide(self.coef, self.se)

    @property
    def rate_ratios(self) -> FloatArray:
        """exp(β̂): the factor by which one more unit of each predictor multiplies the expected count."""
        if self.link != "log":
            raise ValueError("rate_ratios needs a model of counts; a binomial model has odds_ratios")
        return np.exp(self.coef)

    @cached_property
    def log_likelihood(self) -> float:
        """Σ log P(Y = yᵢ). A quasi-Poisson model has none."""
        return float(self.family.compute_log_likelihood(self.y, self.linear_predictor, self.trials).sum())

    @property
    def _row_deviances(self) -> FloatArray:
        return self._trial_weights * self.family.compute_unit_deviance(self.y, self.linear_predictor).clip(0)

    @cached_property
    def deviance(self) -> float:
        """2·(log-likelihood of a perfect fit − log-likelihood), which takes the place of SSE."""
        return float(self._row_deviances.sum())

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of a model with only an intercept, and the same exposure, trials and θ."""
        family = self.family
        if self.theta is not None:
            family = NegativeBinomial(self.theta) if self.theta < np.inf else Poisson()
        design = self.design.select_columns([])
        design.intercept = True
        return type(self)(design, family).deviance

    @property
    def deviance_residuals(self) -> FloatArray:
        """Signed residuals whose squares add up to the deviance."""
        return np.asarray(np.sign(self.residuals) * np.sqrt(self._row_deviances))

    def weighted(self) -> tuple[FloatArray, FloatArray]:
        return self.basis * np.sqrt(self._working_weights.clip(1e-300))[:, None], self.pearson_residuals

    @cached_property
    def leverage(self) -> FloatArray:
        """hᵢ, from the weighted least squares at convergence."""
        return compute_leverage(np.linalg.qr(self.weighted()[0]).Q)

    def compute_count_probabilities(self, count: int) -> FloatArray:
        """Return P(Y = count) for each row, under a Poisson or negative binomial model."""
        if self.outcome_type != "count":
            return super().compute_count_probabilities(count)
        return self.family.compute_probabilities(validate_integer(count, "count", 0), self.linear_predictor)

    @overload
    def predict(
        self, x: Predictors, interval: None = None, level: float = 0.95, *, exposure: ColumnLike | None = None
    ) -> FloatOrArray: ...
    @overload
    def predict(
        self, x: Predictors, interval: str, level: float = 0.95, *, exposure: ColumnLike | None = None
    ) -> Band: ...
    def predict(
        self,
        x: Predictors,
        interval: str | None = None,
        level: float = 0.95,
        *,
        exposure: ColumnLike | None = None,
    ) -> FloatOrArray | Band:
        """Predict μ for new data. `interval="confidence"` gives a `Band`: g⁻¹(η ± z*·SE). A model with an
        exposure needs `exposure`, or the exposure's column in `x`; `exposure=1` gives rates.

        >>> from lessonlib import fit_glm
        >>> model = fit_glm([0, 0, 1, 1], [2, 4, 9, 15], exposure=[1, 2, 1, 3])
        >>> print(model.predict([0, 1], exposure=10).round(6))
        [20. 60.]
        """
        if interval == "prediction":
            raise ValueError(
                f"a {self.model_name} model has no prediction interval, because its errors are not normal; "
                'use interval="confidence" for the mean'
            )
        validate_choice(interval, "interval", [None, "confidence"])
        exposure = self._find_exposure(x, exposure)
        X = self._qr.compute_basis(*self.design.encode_new_data(x, ("exposure", exposure)))
        eta = X @ self._beta
        if exposure is not None:
            eta += np.log(validate_positive_column(np.atleast_1d(exposure), "exposure"))
        prediction = self._build_prediction(x, eta, X, level if interval else None)
        if isinstance(prediction, Band):
            return prediction.transform(self.family.compute_mean)
        return self.family.compute_mean(np.asarray(prediction))

    def _find_exposure(self, x: Predictors, exposure: ColumnLike | None) -> ColumnLike | None:
        if self.exposure is None:
            if exposure is not None:
                raise ValueError("exposure was passed, but the model was fitted without one")
            return None
        if exposure is None or isinstance(exposure, str):
            name = exposure or self.exposure_name
            if (exposure := self.design.find_new_column(x, name)) is None:
                raise ValueError(
                    f"the model has an exposure, so new data need a column {name!r}, or pass exposure=; "
                    "exposure=1 predicts the rate"
                )
        return exposure

    def predict_design(self, design: Design) -> FloatArray:
        mean = self.family.compute_mean(self.compute_linear_part(design))
        return mean if design.exposure is None else mean * design.exposure


def validate_counts(design: Design) -> FloatArray:
    """Return the design's outcome, which must be non-negative integers."""
    y, name = design.outcome, design.y_name
    if isinstance(y, CategoricalVariable):
        if design.has_outcome_reference or not all(isinstance(level, int | float) for level in y.levels):
            raise ValueError(f"{name!r} must hold counts, but it is categorical: {format_values(y.levels)}")
        y = validate_column(decode_variable(y), name)
    if y.min() < 0:
        location = describe_row(design.index, int(y.argmin()))
        raise ValueError(f"{name!r} must hold counts, but it is negative ({y.min():g}) in {location}")
    if (is_fractional := y != np.floor(y)).any():
        row = int(is_fractional.argmax())
        raise ValueError(
            f"{name!r} must hold integer counts, but it is fractional ({y[row].item()!r}) in "
            f"{describe_row(design.index, row)}; for a rate or a proportion, pass the counts, and their "
            "denominator as exposure= or trials="
        )
    return y
