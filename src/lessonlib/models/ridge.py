"""Ridge regression: one change to the normal equations, which trades a little bias for less variance."""

from functools import cached_property

import numpy as np

from lessonlib.design.base import Design, describe_collinearity
from lessonlib.inputs import ColumnLike, FloatArray, FloatOrArray, Predictors, validate_column
from lessonlib.models.linear import get_numeric_outcome
from lessonlib.models.model import DesignMixin, build_design
from lessonlib.show.formatting import Markdown, num
from lessonlib.show.tables import Tabular, table


def ridge(formula: str | Predictors, data: Predictors, penalty: float, degree: int = 1) -> "Ridge":
    """Minimise SSE + λ·Σβⱼ², with λ the `penalty`. It also takes x, y and `degree`, as `fit` does.

    Each column is first scaled to mean 0 and variance 1 (dividing by n). The intercept is not penalised.

    >>> print(ridge([1, 2, 3, 4], [2, 3, 7, 8], penalty=4).coef.round(2))
    [2.25 1.1 ]
    """
    return Ridge(build_design(formula, data, degree), penalty)


def ridge_path(
    formula: str | Predictors, data: Predictors, penalties: ColumnLike | None = None, degree: int = 1
) -> "RidgePath":
    """Fit `ridge` at each of `penalties`, which run from n/10,000 to 100n by default.

    >>> path = ridge_path([1, 2, 3, 4], [2, 3, 7, 8], penalties=[0, 4, 400])
    >>> print(path.standardized.ravel().round(2), path.best.penalty)
    [2.46 1.23 0.02] 0.0
    """
    design = build_design(formula, data, degree)
    return RidgePath(design, design.n * np.logspace(-4, 2, 61) if penalties is None else penalties)


class StandardizedDesign:
    """A design's columns with mean 0 and variance 1, rotated to be orthogonal: Z = X·Vᵀ.

    The rotation changes neither the fits nor Σβⱼ², and it preserves precision for nearly collinear columns.
    """

    def __init__(self, design: Design) -> None:
        if not design.intercept or not design.columns:
            raise ValueError("ridge needs an intercept and at least one predictor")
        self.design, self.y = design, get_numeric_outcome(design)
        X = np.column_stack(design.get_named_columns(design.columns))
        if (constant := np.ptp(X, axis=0) == 0).any():
            raise ValueError(describe_collinearity(design.names, int(constant.argmax()), []))
        self.means, self.sds = X.mean(axis=0), X.std(axis=0)
        U, singular_values, Vt = np.linalg.svd((X - self.means) / self.sds, full_matrices=False)
        is_nonzero = singular_values > 1e-13 * singular_values[0]
        self.X, self.V = U[:, is_nonzero] * singular_values[is_nonzero], Vt[is_nonzero].T
        self.XtX, self.Xty = np.diag(singular_values[is_nonzero] ** 2), self.X.T @ (self.y - self.y.mean())


class Ridge(DesignMixin, Tabular):
    """A ridge fit, from `ridge`. `coef` is in the data's units, intercept first, in the order of `names`.

    `standardized` has the slopes for a change of one standard deviation, which are what the penalty shrinks.
    """

    model_name = "ridge"

    def __init__(self, design: Design | StandardizedDesign, penalty: float) -> None:
        if not (isinstance(penalty, int | float | np.number) and 0 <= penalty < np.inf):
            raise ValueError(
                f"penalty must be one non-negative number, not {penalty!r}; for several, use ridge_path"
            )
        scaled = self._scaled = (
            design if isinstance(design, StandardizedDesign) else StandardizedDesign(design)
        )
        super().__init__(scaled.design)
        self.penalty, self.y = float(penalty), scaled.y
        if not penalty and len(scaled.XtX) < len(scaled.V):
            raise ValueError(
                "the columns are collinear or outnumber the rows, so the penalty must be above 0"
            )
        XtX, Xty, identity = scaled.XtX, scaled.Xty, np.eye(len(scaled.XtX))
        self._beta = np.linalg.solve(XtX + penalty * identity, Xty)
        self.standardized: FloatArray = scaled.V @ self._beta
        slopes = self.standardized / scaled.sds
        self.coef: FloatArray = np.concatenate([[scaled.y.mean() - scaled.means @ slopes], slopes])

    @property
    def names(self) -> list[str]:
        """A name for each coefficient."""
        return ["Intercept", *self.design.names]

    @cached_property
    def fitted(self) -> FloatArray:
        """ŷ = ȳ + Xβ̂."""
        return np.asarray(self.y.mean() + self._scaled.X @ self._beta)

    @property
    def residuals(self) -> FloatArray:
        """e = y − ŷ."""
        return self.y - self.fitted

    @property
    def leverage(self) -> FloatArray:
        """hᵢ = 1/n + xᵢᵀ(XᵀX + λI)⁻¹xᵢ."""
        return np.asarray(1 / self.n + self._scaled.X**2 @ (1 / (self._scaled.XtX.diagonal() + self.penalty)))

    @property
    def df(self) -> float:
        """Σhᵢ, the effective number of coefficients. It falls from p towards 1 as the penalty grows."""
        return float(self.leverage.sum())

    @property
    def loo_rmse(self) -> float:
        """Leave-one-out error, from eᵢ/(1 − hᵢ). The columns keep the scale that all the rows gave them."""
        h = self.leverage
        return float(np.sqrt(np.mean((self.residuals / (1 - h)) ** 2))) if h.max() < 1 - 1e-13 else np.inf

    def refit(
        self, rows: ColumnLike | None = None, y: ColumnLike | None = None, penalty: float | None = None
    ) -> "Ridge":
        """Fit the same terms to some `rows`, to another `y`, or with another `penalty`."""
        design = self._scaled if rows is None and y is None else self.design.take(rows, y)
        return Ridge(design, self.penalty if penalty is None else penalty)

    def predict(self, x: Predictors) -> FloatOrArray:
        """Predict ŷ at new values of x, or a table of them. A scalar x gives a scalar result."""
        mean = self._predict_columns(self.design.encode_new_data(x)[0])
        return mean.item() if np.isscalar(x) else mean

    def predict_design(self, design: Design) -> FloatArray:
        return self._predict_columns(design.columns)

    compute_linear_part = predict_design

    def _predict_columns(self, columns: list[FloatArray]) -> FloatArray:
        Z = (np.column_stack(self.design.get_named_columns(columns)) - self._scaled.means) / self._scaled.sds
        return np.asarray(self.y.mean() + Z @ self.standardized)

    def table(self, *, sig: int = 4) -> Markdown:
        """Format the estimates. They are deliberately biased, so they have no tests."""
        estimates, per_sd = (
            [num(value, sig=sig) for value in values] for values in (self.coef, self.standardized)
        )
        return table({"Term": self.names, "Estimate": estimates, "Per SD": [None, *per_sd]}, max_rows=None)


class RidgePath(Tabular):
    """The result of `ridge_path`. `standardized` has a row for each of `penalties`, and columns `names`."""

    def __init__(self, design: Design, penalties: ColumnLike) -> None:
        self._scaled, self.names = StandardizedDesign(design), design.names
        self.penalties = validate_column(penalties, "penalties")
        self.standardized = np.array(
            [Ridge(self._scaled, penalty).standardized for penalty in self.penalties]
        )

    @cached_property
    def loo_rmse(self) -> FloatArray:
        """The leave-one-out error at each penalty."""
        return np.array([Ridge(self._scaled, penalty).loo_rmse for penalty in self.penalties])

    @property
    def best(self) -> Ridge:
        """The fit with the lowest leave-one-out error."""
        return Ridge(self._scaled, self.penalties[self.loo_rmse.argmin()])

    def table(self) -> Markdown:
        """Format the error at each penalty."""
        return table({"Penalty": self.penalties, "Leave-one-out RMSE": self.loo_rmse}, sig=4)
