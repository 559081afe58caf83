"""Test whether a larger model fits significantly better than a smaller one that it contains."""

from dataclasses import dataclass

import numpy as np

from lessonlib.distributions import chi2_p_value, f_p_value
from lessonlib.models.from_statsmodels import ModelLike, as_model
from lessonlib.models.model import Model, divide
from lessonlib.show.formatting import Markdown, num, p_value
from lessonlib.show.tables import Tabular, table

# Pairs in which the first model is the second with a variance parameter at its boundary: θ = ∞, or τ = 0.
BOUNDARY_PAIRS = [("poisson", "negative_binomial"), ("linear", "mixed")]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Tabular):
    """The result of `compare`: its `statistic` and `p`. `df` counts the extra parameters."""

    smaller: Model
    larger: Model
    statistic: float
    df: int
    p: float

    def table(self) -> Markdown:
        """Format a row for each model."""
        models = self.smaller, self.larger
        return table(
            {
                "Model": ["Smaller", "Larger"],
                "Coefficients": [len(model.coef) for model in models],
                get_loss_name(self.larger): [get_loss(model, self.larger) for model in models],
                get_statistic_name(self.larger): [None, num(self.statistic)],
                "p": [None, p_value(self.p)],
            }
        )


def compare(smaller: ModelLike, larger: ModelLike) -> Comparison:
    """Test two nested models, which differ by df parameters.

        linear, quasi-Poisson   F = (drop in SSE or deviance / df) / (the larger model's MSE or φ)
        all others              χ² = 2 × the gain in log-likelihood

    Mixed models are refitted by maximum likelihood, since REML likelihoods are not comparable. It also
    tests Poisson against negative binomial, and linear against mixed. The null hypothesis is then on a
    boundary, so the p-value is the mean of those for df and df − 1: half the usual one when df is 1.

    >>> from lessonlib import linear, penguins
    >>> birds = penguins().dropna()
    >>> test = compare(linear("body_mass ~ 1", birds), linear("body_mass ~ species", birds))
    >>> round(test.statistic, 1), test.df
    (341.9, 2)
    """
    small, large = sorted([as_model(smaller), as_model(larger)], key=_count_parameters)
    _check_comparable(small, large)
    _check_nested(small, large)
    df = _count_parameters(large) - _count_parameters(small)
    statistic, p = compute_test(get_loss(small, large) - get_loss(large, large), df, large)
    if small.model_name != large.model_name:
        p = (p + (float(chi2_p_value(statistic, df - 1)) if df > 1 else 0)) / 2 if statistic > 1e-8 else 1.0
    return Comparison(small, large, statistic, df, p)


def get_loss(model: Model, full_model: Model) -> float:
    """Return the quantity whose reduction is tested, among models nested in `full_model`."""
    # Deviances that are computed with different values of θ are not comparable.
    return -2 * model.max_log_likelihood if full_model.variance_parameter_count else model.deviance


def get_loss_name(model: Model) -> str:
    if model.is_least_squares:
        return "SSE"
    return "−2 log-likelihood" if model.variance_parameter_count else "Deviance"


def get_statistic_name(model: Model) -> str:
    return "F" if model.estimates_dispersion else "χ²"


def compute_test(reduction: float, df: int, full_model: Model) -> tuple[float, float]:
    """Return the F or χ² statistic and the p-value for a `reduction` in loss on `df` degrees of freedom."""
    reduction = max(reduction, 0)
    if full_model.estimates_dispersion:
        f = float(divide(reduction / df, full_model.dispersion))
        return f, float(f_p_value(f, df, full_model.df_resid))
    return reduction, float(chi2_p_value(reduction, df))


def check_classical_errors(model: Model) -> None:
    if model.errors:
        raise ValueError(
            f"F and likelihood-ratio tests do not use {model.errors} standard errors; "
            "test the model before .robust()"
        )


def _count_parameters(model: Model) -> int:
    return len(model.coef) + model.variance_parameter_count


def _check_comparable(small: Model, large: Model) -> None:
    """Raise ValueError unless the models have compatible likelihoods for the same data."""
    names = small.model_name, large.model_name
    is_boundary_test = names in BOUNDARY_PAIRS and large.variance_parameter_count
    if names[0] != names[1] and not is_boundary_test:
        raise ValueError(
            f"this {names[0]} model is not nested in a {names[1]} model; compare their cross-validated error"
        )
    check_classical_errors(small)
    check_classical_errors(large)
    if small.n != large.n:
        raise ValueError(
            f"the models are not on the same rows: one has {small.n} and the other {large.n}; "
            "drop missing values once, and fit both to the remaining rows"
        )
    if not np.allclose(small.y, large.y, rtol=1e-12, atol=0):
        raise ValueError(
            f"the models are not on the same rows and outcome: {small.y_name!r} and {large.y_name!r} differ"
        )
    for name in ("weights", "trials", "exposure"):
        first, second = (1 if (values := getattr(m, name)) is None else values for m in (small, large))
        if not np.allclose(first, second, rtol=1e-12, atol=0):
            raise ValueError(f"the models have different {name}")
    if small.groups is not None and large.groups is not None:
        codes = small.groups.codes.tolist(), large.groups.codes.tolist()
        if not len(set(codes[0])) == len(set(codes[1])) == len(set(zip(*codes, strict=True))):
            raise ValueError(f"the models have different groups: {small.group_name!r}, {large.group_name!r}")
    if not is_boundary_test and (
        small.variance_parameter_count != large.variance_parameter_count
        or (not large.variance_parameter_count and small.theta != large.theta)
    ):
        raise ValueError("the models must both estimate θ, or both hold it at the same value")


def _check_nested(small: Model, large: Model) -> None:
    inner, outer = small.basis, large.basis
    residuals = inner - outer @ np.linalg.lstsq(outer, inner)[0]
    if (is_outside := np.linalg.norm(residuals, axis=0) > 1e-6 * np.linalg.norm(inner, axis=0)).any():
        raise ValueError(
            f"the models are not nested: {small.names[is_outside.argmax()]!r} is in one, and is not a "
            "combination of the other's columns; compare their .aic, or their cross-validated error"
        )
    if _count_parameters(small) == _count_parameters(large):
        raise ValueError("the two are the same model, so there is nothing to test")
