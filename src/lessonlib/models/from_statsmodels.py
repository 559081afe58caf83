"""Convert a statsmodels result to the equivalent lessonlib model."""

from collections import ChainMap
from typing import Any, Protocol

import numpy as np

from lessonlib.design.array_design import build_array_design
from lessonlib.design.base import Design
from lessonlib.design.variables import CategoricalVariable, decode_variable
from lessonlib.inputs import FloatArray, get_column_names
from lessonlib.models.families import Binomial, Family, NegativeBinomial, Poisson, QuasiPoisson
from lessonlib.models.fit_glm import build_glm
from lessonlib.models.linear import Fit
from lessonlib.models.mixed import build_mixed_model
from lessonlib.models.model import Model
from lessonlib.models.ridge import Ridge


class StatsmodelsResult(Protocol):
    """What `.fit()` returns in statsmodels, which may not be installed."""

    @property
    def model(self) -> Any: ...
    @property
    def params(self) -> Any: ...


type ModelLike = Model | StatsmodelsResult


def as_model(model: ModelLike) -> Model:
    """Return a lessonlib model unchanged, or refit a statsmodels result as one.

    It takes OLS, WLS, Logit, Poisson, NegativeBinomial, MixedLM with random intercepts, and a binomial,
    Poisson or negative binomial GLM. A Poisson GLM fitted with `scale="X2"` becomes quasi-Poisson. A result
    that the refit does not reproduce is rejected.

    >>> import statsmodels.formula.api as smf
    >>> from lessonlib import lakes
    >>> as_model(smf.ols("debris_area ~ np.log(tree_density)", lakes()).fit()).names
    ['Intercept', 'log(tree_density)']
    """
    if isinstance(model, Model):
        return model
    result: Any = model
    source = getattr(result, "model", None)
    kind = type(result if source is None else source).__name__
    if kind == "GLM":
        kind = f"{type(result.model.family).__name__} GLM"
    if source is None or kind not in CONVERTERS:
        raise ValueError(
            "expected a model from ll.fit, ll.linear, ll.logistic, ll.fit_glm or ll.fit_mixed_model, or the "
            f"result of .fit() on a statsmodels {', '.join(CONVERTERS)}; got {kind}"
        )
    converted = CONVERTERS[kind](_build_design(source), result)
    _check_agreement(converted, result)
    if getattr(result, "cov_type", "nonrobust") == "nonrobust":
        return converted
    p = len(converted.coef)
    to_basis = np.linalg.lstsq(converted.basis, source.exog)[0]
    cov = to_basis @ np.asarray(result.cov_params())[:p, :p] @ to_basis.T
    df = getattr(result, "df_resid_inference", result.df_resid) if result.use_t else np.inf
    return converted.replace_covariance(result.cov_type, cov, df)


def as_model_or_ridge(model: ModelLike | Ridge) -> Model | Ridge:
    """Apply `as_model`, but also accept a ridge fit, which has no standard errors."""
    return model if isinstance(model, Ridge) else as_model(model)


def _convert_linear(design: Design, result: Any) -> Model:
    is_weighted = type(result.model).__name__ == "WLS"
    return Fit(design.set_weights(result.model.weights * np.ones(design.n) if is_weighted else None))


def _convert_binomial(design: Design, result: Any) -> Model:
    source = result.model
    # A grouped outcome is two columns, successes and failures, or a proportion with var_weights.
    trials = getattr(source, "n_trials", 1) * getattr(source, "var_weights", 1) * np.ones(design.n)
    is_grouped = (trials != 1).any()
    outcome, design.outcome = design.outcome, (source.endog * trials).round(6)
    model = build_glm(design, Binomial(), None, trials if is_grouped else None)
    if isinstance(outcome, CategoricalVariable):  # of two labels, statsmodels codes the first as 1
        model.event = decode_variable(outcome)[source.endog.argmax()]
    return model


def _convert_counts(design: Design, result: Any) -> Model:
    source = result.model
    family: Family
    if hasattr(source, "family") and type(source.family).__name__ == "NegativeBinomial":
        family = NegativeBinomial(1 / source.family.alpha)
    elif hasattr(source, "loglike_method"):  # the discrete model, which estimates θ
        family = NegativeBinomial()
    else:
        family = Poisson() if result.scale == 1 else QuasiPoisson()
    # statsmodels stores the exposure as its log.
    offsets = [
        values for name in ("offset", "exposure") if (values := getattr(source, name, None)) is not None
    ]
    if not offsets:
        return build_glm(design, family, None, None)
    exposure = np.exp(sum(map(np.asarray, offsets))) * np.ones(design.n)
    return build_glm(design, family, _find_equal_column(design, exposure), None)


def _convert_mixed(design: Design, result: Any) -> Model:
    source = result.model
    if source.k_vc or source.k_re != 1 or (source.exog_re != 1).any():
        raise ValueError(
            "this MixedLM has random slopes or variance components; only intercepts are supported"
        )
    return build_mixed_model(design, _find_equal_column(design, np.asarray(source.groups)), result.reml)


CONVERTERS = {
    "OLS": _convert_linear,
    "WLS": _convert_linear,
    "Logit": _convert_binomial,
    "Poisson": _convert_counts,
    "NegativeBinomial": _convert_counts,
    "Binomial GLM": _convert_binomial,
    "Poisson GLM": _convert_counts,
    "NegativeBinomial GLM": _convert_counts,
    "MixedLM": _convert_mixed,
}


def _check_agreement(model: Model, result: Any) -> None:
    """Raise ValueError unless the refit has the same estimates, in any order, and linear predictor."""
    source = result.model
    params = np.asarray(result.params)[: source.exog.shape[1]]
    # statsmodels stops early when it also searches for a variance parameter.
    se_tolerance, relative_tolerance = (0.05, 5e-3) if model.variance_parameter_count else (1e-3, 1e-5)
    order, linear_part = np.argsort(model.coef), model.X @ model.coef
    spread = float(np.ptp(model.y)) if model.link == "identity" else max(float(np.ptp(linear_part)), 1)
    weight_names = ["freq_weights"] + ["var_weights"] * (model.link != "logit")
    link_name = type(source.family.link).__name__.lower() if hasattr(source, "family") else model.link
    if not (
        len(params) == len(order)
        and np.allclose(np.sort(params), model.coef[order], 1e-6, se_tolerance * model.se[order] + 1e-12)
        and np.allclose(linear_part, source.exog @ params, 1e-9, relative_tolerance * spread)
        and all(np.all(getattr(source, name, 1) == 1) for name in weight_names)
        and link_name == model.link
        and getattr(source, "loglike_method", "nb2") == "nb2"
        and (model.link == "identity" or np.isclose(result.scale, model.dispersion, rtol=1e-4))
    ):
        raise ValueError(
            "refitting this statsmodels result does not reproduce it. It may have a penalty, another link or "
            "scale, weights on a GLM, a binomial offset, an empty level, or a column centred before rows "
            "were dropped, or may not have converged; use ll.linear, ll.fit_glm or ll.fit_mixed_model"
        )


def _find_equal_column(design: Design, values: FloatArray) -> str | FloatArray:
    """Return the name of the table's column that holds `values`, or else `values`: statsmodels drops it."""
    for name in get_column_names(design.source):
        column = np.asarray(design.source[name])
        if isinstance(name, str) and column.shape == values.shape:
            is_numeric = column.dtype.kind in "iuf" and values.dtype.kind in "iuf"
            if np.allclose(column, values, 1e-12, 0) if is_numeric else column.tolist() == values.tolist():
                return name
    return values


def _build_design(source: Any) -> Design:
    return _build_from_formula(source) if getattr(source, "formula", None) else _build_from_arrays(source)


def _build_from_formula(source: Any) -> Design:
    from lessonlib.design.formula_design import FormulaDesign  # patsy is slow to import in a browser

    table, formula = source.data.frame, source.formula
    if hasattr(table, "iloc") and len(table) != len(source.endog):
        table = table.iloc[np.delete(np.arange(len(table)), source.data.missing_row_idx)]
    if np.any(getattr(source, "n_trials", 1) != 1):  # "successes + failures ~ x": keep the first column
        formula = f"{source.data.orig_endog.columns[0]} ~{formula.partition('~')[2]}"
    # The formula's functions are those that patsy found when statsmodels called it.
    info = getattr(source.data, "model_spec", None) or source.data.design_info
    scopes = [factor.state["eval_env"].namespace for factor in getattr(info, "factor_infos", {}).values()]
    return FormulaDesign(formula, table, ChainMap(*scopes))


def _build_from_arrays(source: Any) -> Design:
    is_constant = (source.exog == 1).all(axis=0)
    is_predictor = is_constant if is_constant.all() else ~is_constant
    names = [str(source.exog_names[j]) for j in np.flatnonzero(is_predictor)]
    X, y_names = source.exog[:, is_predictor], source.endog_names
    design = build_array_design(X, source.endog, intercept=not is_predictor.all(), names=names)
    design.y_name = str(y_names[0] if isinstance(y_names, list) else y_names)
    design.source_index = source.data.row_labels
    return design
