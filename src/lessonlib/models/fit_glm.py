"""The entry point for generalised linear models."""

import numpy as np

from lessonlib.design.base import Design
from lessonlib.inputs import (
    ColumnLike,
    Predictors,
    describe_row,
    validate_choice,
    validate_positive_column,
)
from lessonlib.models.families import FAMILIES, Family
from lessonlib.models.glm import GLM
from lessonlib.models.logistic import Logistic
from lessonlib.models.model import build_design


def fit_glm(
    formula: str | Predictors,
    data: Predictors,
    family: str = "poisson",
    *,
    exposure: ColumnLike | None = None,
    trials: ColumnLike | None = None,
) -> GLM:
    """Fit a generalised linear model, g(μ) = β₀ + β₁x + …, by iteratively reweighted least squares.

        family                 link g     Var(Y)
        "binomial"             logit      mμ(1 − μ), for Y successes in m `trials` (1 by default)
        "poisson"              log        μ
        "quasipoisson"         log        φμ, with φ estimated from the Pearson residuals
        "negative_binomial"    log        μ + μ²/θ, with θ estimated by maximum likelihood

    With an `exposure` t, such as years observed, a count model is log μ = log t + Xβ. `exposure` and `trials`
    are columns or their names; `trials` may also be one integer. As in R's `MASS::glm.nb`, negative binomial
    standard errors treat θ as known. In place of a formula and a table it takes x and y, as `fit` does.

    >>> claims = {"count": [2, 4, 9, 15], "urban": [0, 0, 1, 1], "years": [1, 2, 1, 3]}
    >>> model = fit_glm("count ~ urban", claims, family="poisson", exposure="years")
    >>> print(model.rate_ratios.round(2), model.predict({"urban": 1, "years": 10}).round(1))
    [2. 3.] [60.]
    """
    validate_choice(family, "family", list(FAMILIES))
    return build_glm(build_design(formula, data), FAMILIES[family](), exposure, trials)


def build_glm(design: Design, family: Family, exposure: ColumnLike | None, trials: ColumnLike | None) -> GLM:
    """Validate `exposure` and `trials`, attach them to `design`, and fit the model."""
    is_binomial = family.link == "logit"
    if exposure is not None:
        if is_binomial:
            raise ValueError('exposure applies to counts; for family="binomial", pass trials=')
        design.exposure = validate_positive_column(design.align_column(exposure, "exposure"), "exposure")
        design.exposure_name = design.get_argument_name(exposure, "exposure")
    if trials is not None:
        if not is_binomial:
            raise ValueError(f'trials applies to family="binomial"; for {family.name!r}, pass exposure=')
        if isinstance(trials, int | np.integer):
            trials = np.full(design.n, trials)
        design.trials = validate_positive_column(design.align_column(trials, "trials"), "trials")
        if (is_fractional := design.trials != np.floor(design.trials)).any():
            row = int(is_fractional.argmax())
            raise ValueError(
                f"trials must be integers, but {describe_row(design.index, row)} has {design.trials[row]:g}"
            )
    return (Logistic if is_binomial else GLM)(design, family)
