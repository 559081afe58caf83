"""Generate the sentences for a count outcome."""

import math

import numpy as np

from lessonlib.findings import precise, share
from lessonlib.inputs import ColumnLike
from lessonlib.models.fit_glm import fit_glm
from lessonlib.models.glm import GLM
from lessonlib.show.formatting import num
from lessonlib.study.columns import is_present
from lessonlib.study.study import RatioStudy


def is_count(values: ColumnLike) -> bool:
    """Test whether a column holds only non-negative integers, ignoring missing values."""
    array = np.asarray(values)
    if array.dtype.kind not in "iuf":
        return False
    array = array[is_present(array)]
    return bool(len(array) and np.all((array >= 0) & (array == np.round(array))))


class PoissonStudy(RatioStudy):
    """A Poisson regression of a table's last column on the others, with its interpretation.

    `fit` is quasi-Poisson if the estimated dispersion exceeds 1. That needs no preliminary test, which would
    miss overdispersion in a small sample, and it never gives narrower intervals than the Poisson model.

    >>> PoissonStudy({"Dose": [0, 1, 2, 3], "Colonies": [3, 6, 12, 24]}).meaning
    'The expected count of Colonies is 2.00 times as high when Dose is one unit higher.'
    """

    fit: GLM
    _ratio_name = "Rate ratio"

    def _fit_model(self, predictors: dict[str, ColumnLike]) -> GLM:
        outcome = self.outcome
        if not is_count(outcome.values):
            example = next(value for value in outcome.values if not is_count([value]))
            raise ValueError(
                f"the outcome '{outcome.heading}' must hold non-negative integers; "
                f"got {outcome.groups.get(example, example)}"
            )
        poisson = fit_glm(predictors, outcome.values, "poisson")
        if poisson.pearson_dispersion > 1:
            return fit_glm(predictors, outcome.values, "quasipoisson")
        return poisson

    @property
    def _subject(self) -> str:
        return f"The expected count of {self.outcome.name} is"

    @property
    def _estimates_dispersion(self) -> bool:
        return self.fit.model_name == "quasipoisson"

    def _format_range(self, lower: float, upper: float) -> str:
        return " to ".join(str(precise(limit, min(limit, (upper - lower) / 2))) for limit in (lower, upper))

    @property
    def explained(self) -> str:
        proportion = float(np.clip(round(1 - self.fit.deviance / self.fit.null_deviance, 9), 0, 1))
        return f"The model explains {share(proportion)} of the deviance in {self.outcome.name}."

    @property
    def dispersion(self) -> str:
        """The estimated dispersion, and which standard errors the study therefore uses."""
        dispersion = self.fit.pearson_dispersion
        estimate = f"The estimated dispersion is {num(dispersion, 2)}; a Poisson model assumes 1."
        if self._estimates_dispersion:
            factor = num(math.sqrt(dispersion), 2)
            return f"{estimate} We use quasi-Poisson standard errors, which are {factor} times as large."
        return f"{estimate} It is not above 1, so we keep the Poisson standard errors."
