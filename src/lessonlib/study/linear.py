"""Generate the sentences for a numeric outcome."""

import math

from lessonlib.findings import count_distinct, precise, share
from lessonlib.inputs import ColumnLike
from lessonlib.models.linear import Fit, fit
from lessonlib.show.formatting import Markdown, num
from lessonlib.study.study import Study


class LinearStudy(Study):
    """A least-squares fit of a table's last column on the others, with its interpretation.

    >>> LinearStudy({"Hours": [1, 2, 3, 4], "Mark": [50, 57, 61, 70]}).meaning
    'Fitted Mark is 6.40 higher when Hours is one unit higher.'
    """

    fit: Fit

    def _fit_model(self, predictors: dict[str, ColumnLike]) -> Fit:
        if groups := self.outcome.groups:
            raise ValueError(
                f"the outcome '{self.outcome.heading}' has {len(groups)} groups, such as "
                f"'{min(groups.values())}'; it must be numeric, or binary for a logistic model"
            )
        return fit(predictors, self.outcome.values)

    @property
    def _subject(self) -> str:
        return f"Fitted {self.outcome.name} is"

    def _describe_effect(self, effect: float) -> str:
        if not effect:
            return "the same"
        return f"{precise(abs(effect), abs(effect))} {'higher' if effect > 0 else 'lower'}"

    def _format_coefficient(self, index: int, step: float) -> dict[str, Markdown]:
        estimate, (lower, upper) = self.fit.coef[index], self.fit.conf_int()[index]
        tolerance = 1e-12 * self.found.sd_y / self.fit.X[:, index].std()  # for rounding error
        estimate *= abs(estimate) > tolerance
        scale = min((upper - lower) / 2 or math.inf, abs(estimate) or math.inf)
        return {
            "Estimate": precise(estimate, scale),
            "SE": num(self.fit.se[index], sig=3),
            "Lower 95%": precise(lower, scale),
            "Upper 95%": precise(upper, scale),
        }

    def _format_range(self, lower: float, upper: float) -> str:
        return " to ".join(self.outcome.format_value(limit, (upper - lower) / 2) for limit in (lower, upper))

    def _interpret_intercept(self) -> list[str]:
        x, y, intercept = self.focus, self.outcome, self.fit.intercept
        value = y.format_value(intercept, max(self.found.sd_y, abs(intercept) / 10))
        is_extrapolation = not x.groups and not x.limits[0] <= 0 <= x.limits[1]
        warning = " That is outside the data, so it is an extrapolation." * is_extrapolation
        reference = x.format_value(x.ends[0] if x.groups else 0)
        return [f"The intercept: when {x.name} is {reference}, fitted {y.name} is {value}.{warning}"]

    @property
    def explained(self) -> str:
        if self.found.perfect:
            return "The fit is exact. Was the outcome calculated from the other columns?"
        r_squared = share(min(round(self.fit.r_squared, 12), 1 - 1e-12))
        return f"The model explains {r_squared} of the variation in {self.outcome.name} (R²)."

    @property
    def spread(self) -> str:
        return self._describe_test(self.found.spread_p, "non-constant variance")

    @property
    def normality(self) -> str:
        if count_distinct(self.fit.y) == 2:
            return "A binary outcome cannot have normal errors. It needs a logistic model."
        return self._describe_test(self.found.normal_p, "non-normal errors")
