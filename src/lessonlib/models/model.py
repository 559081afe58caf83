"""The interface and the inference that all models share.

The formulas here use an orthonormal basis for the columns of X (see `qr`). That is the same model, with the
same fitted values, but it preserves precision. Only `coef` and its covariance are transformed back.
"""

import sys
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lessonlib.datasets import Columns
from lessonlib.design.array_design import build_array_design
from lessonlib.design.base import Design
from lessonlib.design.variables import CategoricalVariable, decode_variable, encode_categorical
from lessonlib.distributions import t_critical, t_p_value
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    FloatOrArray,
    IntArray,
    Level,
    Predictors,
    RowIndex,
    describe_row,
    format_values,
    validate_choice,
)
from lessonlib.models.qr import compute_row_norms
from lessonlib.models.robust import sandwich
from lessonlib.show.formatting import Markdown, Number, num, p_value
from lessonlib.show.tables import Tabular, table

type OutcomeType = Literal["continuous", "binary", "proportion", "count"]
type Link = Literal["identity", "logit", "log"]


def build_design(x: Predictors, y: Predictors, degree: int = 1) -> Design:
    """Build a design from a formula and a table, or from predictors and an outcome.

    Call it directly from a public function: a formula may use the functions of that function's caller.
    """
    if not isinstance(x, str):
        return build_array_design(x, y, degree)
    if degree != 1:
        raise ValueError(f"degree={degree!r} applies to x and y; in a formula, write I(x**2)")
    from lessonlib.design.formula_design import FormulaDesign  # patsy is slow to import in a browser

    caller = sys._getframe(2)
    return FormulaDesign(x, y, ChainMap(caller.f_locals, caller.f_globals))


@dataclass(frozen=True, eq=False, repr=False)
class Band(Tabular):
    """Estimates with their intervals: arrays, or scalars if `predict` was given a scalar.

    `lower, upper = band` unpacks the limits, and `np.exp(band)` is `band.transform(np.exp)`.
    """

    fit: FloatOrArray
    lower: FloatOrArray
    upper: FloatOrArray
    se: FloatOrArray  # of the mean or of a new observation, always on the scale of the linear predictor

    def transform(self, function: Callable[[Any], Any]) -> "Band":
        """Map the band to another scale. `np.exp` undoes a log model, and its `fit` is a geometric mean."""
        limits = function(self.lower), function(self.upper)
        lower, upper = np.minimum(*limits), np.maximum(*limits)
        with np.errstate(all="ignore"):
            nearest_zero = function(np.clip(0, self.lower, self.upper))
        if np.any((nearest_zero < lower) | (nearest_zero > upper)):
            raise ValueError(
                "the interval includes 0, where this function is not monotone, so the transformed limits "
                "would be wrong; if no value can be negative, use np.maximum(value, 0) inside the function"
            )
        return replace(self, fit=function(self.fit), lower=lower, upper=upper)

    def __iter__(self) -> Iterator[FloatOrArray]:
        return iter((self.lower, self.upper))

    def __array_ufunc__(self, function: np.ufunc, method: str, *inputs: object, **options: object) -> Any:
        return self.transform(function) if method == "__call__" and len(inputs) == 1 else NotImplemented

    def table(self) -> Markdown:
        return table({name: np.atleast_1d(getattr(self, name)) for name in ("fit", "lower", "upper")})


class Term(NamedTuple):
    """One row of a coefficient table."""

    coef: float
    se: float
    p: float
    lower: float
    upper: float
    position: int


class DesignMixin:
    """The data and the description that every fit has, including a ridge fit."""

    model_name: str  # for messages: "linear", "mixed", "ridge" or a GLM's family
    outcome_type: OutcomeType = "continuous"
    link: Link = "identity"
    is_least_squares = False
    event: Level = None  # the outcome whose probability a binomial model gives

    def __init__(self, design: Design) -> None:
        self.design, self.n, self.formula = design, design.n, design.formula
        self.x_names, self.y_name, self.levels = design.x_names, design.y_name, design.levels
        self.trials, self.exposure, self.groups = design.trials, design.exposure, design.groups
        self.exposure_name, self.group_name = design.exposure_name, design.group_name

    @cached_property
    def data(self) -> Columns:
        """The values of each of `x_names`."""
        return Columns(zip(self.x_names, map(decode_variable, self.design.variables), strict=True))

    def get_categorical(self, name: str) -> CategoricalVariable:
        """Return a predictor, or any other column of the table, as a categorical variable."""
        if self.groups is not None and name == self.group_name:
            return self.groups
        if name not in self.x_names:
            return encode_categorical(self.design.align_column(name, name), name)
        variable = self.design.variables[self.x_names.index(name)]
        return variable if isinstance(variable, CategoricalVariable) else encode_categorical(variable, name)

    @cached_property
    def typical_values(self) -> dict[str, Any]:
        """A value at which to hold each predictor: its mean, or its most frequent level."""
        values: dict[str, Any] = {}
        for name in self.x_names:
            if name in self.levels:
                variable = self.get_categorical(name)
                values[name] = variable.levels[np.bincount(variable.codes).argmax()]
            else:
                values[name] = float(self.data[name].mean())
        return values


class Model(DesignMixin, Tabular, ABC):
    """The interface of `Fit`, `GLM` and `MixedModel`. With p coefficients and n rows, `df_resid` is n − p.

    `coef` lists the estimates in the order of `names`: the intercept, then the terms as they were written.
    `x_names` are the variables in the terms, and `levels` lists the levels of the categorical ones.
    `outcome_type` is "continuous", "binary", "proportion" or "count", and `residuals` are `y` − `fitted`.
    """

    coef: FloatArray
    y: FloatArray
    residuals: FloatArray
    errors: str | None = None  # the type of robust standard errors, if they are used
    theta: float | None = None  # of a negative binomial model
    estimates_dispersion = False  # if so, tests use t and F; otherwise z and χ²
    variance_parameter_count = 0  # θ, or the group variance: parameters that a simpler model fixes at a limit
    _beta: FloatArray  # the coefficients of `basis`
    _cov_root: FloatArray  # Var(_beta) = _cov_root·_cov_rootᵀ
    _test_df: float = np.inf  # the degrees of freedom of tests and intervals

    def __init__(self, design: Design) -> None:
        super().__init__(design)
        self._qr = design.factorize()
        self.df_resid = design.n - len(self._qr.root)
        self.has_intercept, self.weights = design.intercept, design.weights

    @property
    def names(self) -> list[str]:
        """A name for each coefficient."""
        return ["Intercept"] * self.has_intercept + self.design.names

    @property
    def index(self) -> RowIndex:
        """The labels of the rows, if they came from pandas."""
        return self.design.index

    @cached_property
    def X(self) -> FloatArray:
        """The design matrix, with a column for each of `names`."""
        return self.design.build_matrix()

    @property
    def basis(self) -> FloatArray:
        return self._qr.basis  # an orthonormal basis for the columns of X

    @property
    def to_coef(self) -> FloatArray:
        return self._qr.root  # maps coefficients of `basis` to coefficients of X

    @cached_property
    def x(self) -> NDArray[Any]:
        """The predictor, or a matrix with a column for each of several."""
        columns = [decode_variable(variable) for variable in self.design.variables]
        return columns[0] if len(columns) == 1 else np.column_stack(columns or [np.empty((self.n, 0))])

    def column(self, name: str) -> NDArray[Any]:
        """Return any column of the table that the model was fitted to, on the model's rows."""
        return self.data[name] if name in self.x_names else np.asarray(self.design.align_column(name, name))

    @property
    def intercept(self) -> float:
        """β̂₀, or 0 for a model without one."""
        return float(self.coef[0]) if self.has_intercept else 0.0

    @property
    def slope(self) -> float:
        """β̂₁, for a straight line."""
        if len(self.coef) - self.has_intercept != 1:
            raise ValueError('only a straight line has a single slope; use .coef, or .term("name").coef')
        return float(self.coef[-1])

    def term(self, name: str, level: float = 0.95) -> Term:
        """Return the `coef`, `se`, `p`, `lower` and `upper` of one of `names`."""
        j, *others = self.positions(name)
        if others:
            raise ValueError(
                f"{name!r} has several coefficients: {format_values([self.names[k] for k in [j, *others]])}"
            )
        lower, upper = self.conf_int(level)[j].tolist()
        return Term(float(self.coef[j]), float(self.se[j]), float(self.p[j]), lower, upper, j)

    def positions(self, name: str) -> list[int]:
        """Return the positions in `coef` of one of `names`, a level ("Gentoo") or a term ("species")."""
        names, labels = self.names, list(enumerate(self.design.get_labels(), self.has_intercept))
        matches = (
            [j for j, coef_name in enumerate(names) if coef_name == name]
            or [j for j, label in labels if label.term == name]
            or [j for j, label in labels if [factor.level for factor in label.factors] == [name]]
        )
        if not matches:
            raise ValueError(f"the model has no term {name!r}, only {format_values(names)}")
        return matches

    @cached_property
    def cov(self) -> FloatArray:
        """Var(β̂). For least squares it is σ̂²(XᵀX)⁻¹."""
        root = self._qr.root @ self._cov_root
        return np.asarray(root @ root.T)

    @cached_property
    def se(self) -> FloatArray:
        """SE(β̂ⱼ) = √Var(β̂)ⱼⱼ. For the slope of a line, that is σ̂/√Sxx."""
        return compute_row_norms(self._qr.root @ self._cov_root)

    @cached_property
    def p(self) -> FloatArray:
        """The two-sided p-value for each hypothesis βⱼ = 0."""
        return np.asarray(t_p_value(divide(self.coef, self.se), self._test_df))

    def conf_int(self, level: float = 0.95) -> FloatArray:
        """Return β̂ ± t*·SE(β̂): a row of (lower, upper) for each coefficient. A model with z tests uses z*."""
        margin = t_critical(level, self._test_df) * self.se
        return np.column_stack([self.coef - margin, self.coef + margin])

    @property
    @abstractmethod
    def fitted(self) -> FloatArray: ...

    @property
    @abstractmethod
    def variances(self) -> FloatArray:
        """Var(yᵢ) under the fitted model, for each row."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float: ...

    @property
    @abstractmethod
    def deviance(self) -> float: ...

    @property
    @abstractmethod
    def dispersion(self) -> float: ...

    @property
    def max_log_likelihood(self) -> float:
        return self.log_likelihood  # it differs for a model that was fitted by REML

    @property
    def aic(self) -> float:
        """AIC = 2k − 2·log-likelihood, for k parameters. As in statsmodels, least squares does not count σ.

        R counts it, so its AIC for a linear model is 2 higher.
        """
        return 2 * (len(self.coef) + self.variance_parameter_count) - 2 * self.max_log_likelihood

    @cached_property
    def vif(self) -> FloatArray:
        """1/(1 − Rⱼ²) for each coefficient but the intercept, where Rⱼ² is from regressing xⱼ on the rest."""
        if not self.has_intercept:
            raise ValueError("a variance inflation factor needs a model with an intercept")
        X, w = self.X[:, 1:], np.ones(self.n) if self.weights is None else self.weights
        sxx = w @ (X - w @ X / w.sum()) ** 2
        return np.asarray(sxx * compute_row_norms(self._qr.root[1:]) ** 2)  # Sxx·(XᵀX)⁻¹ⱼⱼ

    @property
    @abstractmethod
    def leverage(self) -> FloatArray: ...

    @abstractmethod
    def weighted(self) -> tuple[FloatArray, FloatArray]:
        """Return `basis` and the residuals, transformed so that the errors are uncorrelated and alike."""

    @cached_property
    def standardized_residuals(self) -> FloatArray:
        """rᵢ = (yᵢ − ŷᵢ) / √(Var(yᵢ)·(1 − hᵢ)). NaN where hᵢ = 1."""
        h = self.leverage
        return np.where(h < 1, divide(self.residuals, np.sqrt(self.variances * (1 - h))), np.nan)

    @cached_property
    def cooks_distance(self) -> FloatArray:
        """Dᵢ = (rᵢ²/p)·hᵢ/(1 − hᵢ): how far the fit moves when row i is omitted."""
        r, h = self.standardized_residuals, self.leverage
        return r**2 / len(self.coef) * divide(h, 1 - h)

    def added_variable(self, name: str) -> tuple[FloatArray, FloatArray]:
        raise ValueError(
            "an added-variable plot needs a least-squares model: the slope between residuals is not the "
            f"coefficient of {name!r} in a {self.model_name} model; use ll.plot_binned_residuals"
        )

    def robust(self, kind: str = "HC3", *, clusters: ColumnLike | None = None) -> Self:
        """Return the same estimates, with sandwich standard errors in `se`, `p`, `table` and intervals.

        `kind` is "HC0" to "HC3". `clusters`, a column or its name, lets the rows of each be dependent;
        t tests then have one degree of freedom fewer than there are clusters. HC0 is `sandwich`; HC1 scales
        it by n/(n − p); HC2 divides each eᵢ² by 1 − hᵢ, and HC3 by (1 − hᵢ)².

        >>> from lessonlib import fit
        >>> print(fit([0, 0, 1, 1], [1, -1, 3, -3]).robust("HC0").cov.diagonal().round(6))
        [0.5 5. ]
        """
        validate_choice(kind, "kind", ["HC0", "HC1", "HC2", "HC3"])
        X, e = self.weighted()
        uses_t = self._test_df < np.inf
        if clusters is not None:
            cluster = self.design.encode_clusters(clusters)
            count = len(cluster.levels)
            cov = sandwich(X, e, cluster.codes) * count / (count - 1) * (self.n - 1) / self.df_resid
            return self.replace_covariance("cluster", cov, count - 1 if uses_t else np.inf)
        if self.groups is not None:
            raise ValueError(
                f"{kind} standard errors assume independent rows, which a mixed model does not have; "
                f"use .robust(clusters={self.group_name!r})"
            )
        if kind == "HC1":
            e = e * np.sqrt(self.n / self.df_resid)
        elif kind != "HC0":
            h = self._require_leverage_below_one(f'{kind} is undefined; use .robust("HC1")')
            e = e / (1 - h) if kind == "HC3" else e / np.sqrt(1 - h)
        return self.replace_covariance(kind, sandwich(X, e), self.df_resid if uses_t else np.inf)

    @property
    def robust_se(self) -> FloatArray:
        """HC3 standard errors, which allow each row its own variance."""
        return self.robust().se

    def cluster_se(self, clusters: ColumnLike) -> FloatArray:
        """Return standard errors that allow the rows of each cluster to be dependent."""
        return self.robust(clusters=clusters).se

    def replace_covariance(self, kind: str, cov: FloatArray, df: float) -> Self:
        # `cov` is the covariance of the coefficients of `basis`.
        model = copy(self)
        for name in ("cov", "se", "p"):
            vars(model).pop(name, None)
        eigenvalues, eigenvectors = np.linalg.eigh(cov)
        model.errors, model._test_df, model._cov_root = kind, df, eigenvectors * np.sqrt(eigenvalues.clip(0))
        return model

    def _require_leverage_below_one(self, consequence: str) -> FloatArray:
        h = self.leverage
        if h.max() == 1:
            raise ValueError(
                f"{describe_row(self.index, int(h.argmax()))} alone determines a coefficient, as the only "
                f"row of a level does. Its leverage is 1, so {consequence}, or drop that row"
            )
        return h

    def refit(self, rows: ColumnLike | None = None, y: ColumnLike | None = None) -> Self:
        """Fit the same terms to another `y`, or to some `rows`: positions, or True or False for each.

        It is fast, because the formula is not evaluated again.
        """
        return self.fit_design(self.design.take(rows, y))

    def fit_design(self, design: Design) -> Self:
        return type(self)(design)  # the same type of model, with the same options

    def fit_resample(self, counts: IntArray) -> Self:
        return self.refit(np.repeat(np.arange(self.n), counts))  # row i was drawn counts[i] times

    @overload
    def predict(self, x: Predictors, interval: None = None, level: float = 0.95) -> FloatOrArray: ...
    @overload
    def predict(self, x: Predictors, interval: str, level: float = 0.95) -> Band: ...
    @abstractmethod
    def predict(
        self, x: Predictors, interval: str | None = None, level: float = 0.95
    ) -> FloatOrArray | Band: ...

    def compute_linear_part(self, design: Design) -> FloatArray:
        basis = self._qr.compute_basis(design.columns, design.n)
        return np.asarray(basis @ self._beta)  # Xβ̂, for encoded rows

    def predict_design(self, design: Design) -> FloatArray:
        return self.compute_linear_part(design)  # the mean for encoded rows, such as a validation fold

    def compute_count_probabilities(self, count: int) -> FloatArray:
        raise ValueError(
            f"count probabilities need a Poisson or negative binomial model, not a {self.model_name} one"
        )

    def _build_prediction(
        self, x: Predictors, mean: FloatArray, X: FloatArray, level: float | None, extra_sd: ArrayLike = 0
    ) -> FloatOrArray | Band:
        """Return `mean`, or with a `level` a `Band` for the variance xᵀVar(β̂)x + extra_sd² of each row."""
        is_scalar = len(mean) == 1 and (np.isscalar(x) or getattr(x, "ndim", None) == 0)
        fit: FloatOrArray = mean.item() if is_scalar else mean
        if level is None:
            return fit
        errors: FloatArray = np.hypot(compute_row_norms(X @ self._cov_root), np.asarray(extra_sd))
        se: FloatOrArray = errors.item() if is_scalar else errors
        margin = t_critical(level, self._test_df) * se
        return Band(fit, fit - margin, fit + margin, se)

    def table(self, *, sig: int = 4, p: bool = True, level: float | None = None) -> Markdown:
        """Format the coefficient table to `sig` significant digits. A `level` adds confidence intervals."""
        columns: dict[str, object] = {
            f"Log-odds of {self.event}" if isinstance(self.event, str) else "Term": self.names,
            "Estimate": [num(value, sig=sig) for value in self.coef],
            f"SE ({self.errors})" if self.errors else "SE": [num(value, sig=sig) for value in self.se],
            "t" if self.estimates_dispersion else "z": [num(value) for value in divide(self.coef, self.se)],
        }
        if p:
            columns["p"] = [p_value(value) for value in self.p]
        if level is not None:
            columns |= format_interval_columns(self.conf_int(level), level, sig)
        return table(columns, max_rows=None)


def format_interval_columns(intervals: FloatArray, level: float, sig: int) -> dict[str, list[Number]]:
    """Format rows of (lower, upper) as two table columns."""
    limits = zip(["Lower", "Upper"], intervals.T, strict=True)
    return {f"{name} {100 * level:g}%": [num(value, sig=sig) for value in values] for name, values in limits}


def divide(numerator: ArrayLike, denominator: ArrayLike) -> FloatArray:
    """Divide without a warning: x/0 is infinite and 0/0 is NaN, as a perfect fit needs."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.asarray(numerator) / np.asarray(denominator))


def compute_leverage(Q: FloatArray) -> FloatArray:
    """Return the diagonal of H = QQᵀ, with values within rounding error of 1 set to exactly 1."""
    h = np.einsum("ij,ij->i", Q, Q)
    return np.where(h > 1 - 1e-13, 1.0, h)
