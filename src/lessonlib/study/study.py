"""Generate the sentences that every kind of model shares. None reassures about an untested assumption."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lessonlib.distributions import chi2_p_value, f_p_value
from lessonlib.findings import COOKS_DISTANCE_THRESHOLD, LEVEL, Findings, count_distinct
from lessonlib.inputs import ColumnLike, TableLike
from lessonlib.models.model import Model
from lessonlib.show.formatting import Markdown, num, p_value, text
from lessonlib.show.tables import table
from lessonlib.study.columns import Column, build_columns

if TYPE_CHECKING:
    from lessonlib.study.figures import Figures


class Study(ABC):
    """A model of a table's last column on the others. No formula is built, so a heading never runs as code.

    `focus` is the predictor on the x axis of figures and predictions: the first numeric one. Decks that
    `course new` wrote use the public attributes and methods by name.
    """

    event_key: str | None = None  # the modelled level of a binary outcome, as figures show it

    def __init__(self, data: TableLike, *, in_time_order: bool = False) -> None:
        (*self.predictors, self.outcome), self._row_count = build_columns(data)
        self.focus = min(self.predictors, key=lambda column: bool(column.groups))
        self.fit = self._fit_model({column.key: column.to_predictor() for column in self.predictors})
        self.found = Findings(self.fit, in_time_order)

    @abstractmethod
    def _fit_model(self, predictors: dict[str, ColumnLike]) -> Model: ...

    @abstractmethod
    def _describe_effect(self, effect: float) -> str:
        """Describe a difference of `effect` in the linear predictor."""

    @abstractmethod
    def _format_coefficient(self, index: int, step: float) -> dict[str, Markdown]:
        """Return the table cells for coefficient `index`, for a difference of `step` in its predictor."""

    @abstractmethod
    def _format_range(self, lower: float, upper: float) -> str:
        """Format an interval on the scale of the fitted values."""

    @property
    @abstractmethod
    def _subject(self) -> str:
        """The subject and verb of a sentence that interprets a coefficient."""

    @property
    def _estimates_dispersion(self) -> bool:
        """Whether tests use the F distribution instead of χ²."""
        return True

    def _choose_step(self, column: Column) -> float:
        """Return the difference in a predictor for which its coefficient is reported."""
        return 1

    def _interpret_intercept(self) -> list[str]:
        """Return the sentences about the intercept of a model with one predictor."""
        return []

    @cached_property
    def plot(self) -> "Figures":
        from lessonlib.study.figures import Figures  # matplotlib is slow to import

        return Figures(self.found, self.predictors, self.focus, self.outcome, self.event_key)

    def columns(self) -> Markdown:
        """Return a table that summarises each column."""
        columns = [*self.predictors, self.outcome]
        names = [c.name if c.name == c.key else f"{c.key}: {c.name}" for c in columns]
        return table({"Column": names, "Values": [column.describe() for column in columns]})

    @property
    def roles(self) -> str:
        predictors = join_with_and([f"“{column.heading}”" for column in self.predictors])
        return f"The outcome is the column “{self.outcome.heading}”, and we predict it from {predictors}."

    @property
    def rows_used(self) -> str:
        n, row_count = self.fit.n, self._row_count
        if n == row_count:
            return f"We use all {n:,} rows: none has a missing value."
        return f"We use {n:,} of {row_count:,} rows, and drop {row_count - n:,} with a missing value."

    def _interpret_predictor(self, column: Column) -> str:
        coef = self.fit.coef[self.fit.positions(column.key)]
        tolerance = 1e-12 * (self.found.sd_y if self.fit.is_least_squares else 1)  # for rounding error
        first: float | str
        last: float | str
        if column.groups:
            effects = dict(zip(column.groups, [0, *coef], strict=True))
            first, *_, last = column.groups if len(effects) == 2 else sorted(effects, key=effects.__getitem__)
            effect, suffix = effects[last] - effects[first], " (the largest difference)" * (len(effects) > 2)
        elif count_distinct(column.values) == 2:
            first, last = column.limits
            effect, suffix = coef[0] * (last - first), ""
        else:
            step = self._choose_step(column)
            effect = coef[0] * step * bool(abs(coef[0]) * column.values.std() > tolerance)
            amount = "one unit" if step == 1 else column.format_value(step)
            return f"{self._describe_effect(effect)} when {column.name} is {amount} higher"
        effect *= bool(abs(effect) > tolerance)
        comparison = f"{column.format_value(last)}, compared with {column.format_value(first)}"
        return f"{self._describe_effect(effect)} when {column.name} is {comparison}{suffix}"

    @property
    def meaning(self) -> str:
        """The interpretation of the coefficient of `focus`."""
        adjustment = ", holding the other predictors fixed" * (len(self.predictors) > 1)
        return f"{self._subject} {self._interpret_predictor(self.focus)}{adjustment}."

    def meanings(self) -> Markdown:
        """Return a list that interprets every predictor's coefficient."""
        if len(self.predictors) == 1:
            return _format_bullets("", [self.meaning, *self._interpret_intercept()])
        introduction = f"Holding the other predictors fixed, {self._subject[0].lower()}{self._subject[1:]}:"
        return _format_bullets(
            introduction, [self._interpret_predictor(column) for column in self.predictors]
        )

    def _describe_test(self, p: float, violation: str) -> str:
        if self.found.perfect:
            return "The fit is exact, so there are no residuals to check."
        if not self.found.testable:
            return f"With only {self.fit.n} observations, we do not test for {violation}."
        if math.isnan(p):
            return f"These predictors allow no test for {violation}."
        evidence = "evidence" if p < LEVEL else "no clear evidence"
        return f"A test finds {evidence} of {violation} (p {p_value(p, relation=True)})."

    @property
    def shape(self) -> str:
        """The result of the test for non-linearity and, with several predictors, for an interaction."""
        linearity = self._describe_test(self.found.bend_p, "non-linearity")
        if len(self.predictors) == 1 or not self.found.testable:
            return linearity
        return f"{linearity} {self._describe_test(self.found.interaction_p, 'an interaction')}"

    @property
    def influence(self) -> str:
        index, distance = self.found.most_influential
        point = " and ".join(
            f"{c.name} is {c.format_value(c.values[index])}" for c in (self.focus, self.outcome)
        )
        if np.isinf(distance):
            return f"The point where {point} has leverage 1: the fit must pass through it."
        if self.found.perfect:
            return "The fit is exact, so removing a point would change nothing."
        relation = "above" if distance > COOKS_DISTANCE_THRESHOLD else "not above"
        return (
            f"The largest is {num(distance, sig=3)}, where {point}: "
            f"{relation} the usual threshold of {COOKS_DISTANCE_THRESHOLD}."
        )

    @property
    def independence(self) -> str:
        p = self.found.dependence_p
        if math.isnan(p):
            return "We have not tested independence. It depends on how the data were collected."
        if self.found.in_time_order:
            return self._describe_test(p, "autocorrelation between consecutive rows")
        result = self._describe_test(p, "autocorrelation between rows with similar predictor values")
        caveat = "Non-linearity can give the same result." if p < LEVEL else "No other dependence was tested."
        return f"{result} {caveat}"

    def intervals(self, max_rows: int | None = 6) -> Markdown:
        """Return a table of each coefficient except the intercept, with its 95% confidence interval."""
        rows: list[dict[str, object]] = []
        for column in self.predictors:
            step, labels = self._choose_step(column), list(column.groups.values())
            terms = [f"{column.name}: {label} vs {labels[0]}" for label in labels[1:]]
            terms = terms or [column.name + f", per {column.format_value(step)}" * (step != 1)]
            for term, index in zip(terms, self.fit.positions(column.key), strict=True):
                rows.append({"Term": term, **self._format_coefficient(index, step)})
        return table({heading: [row[heading] for row in rows] for heading in rows[0]}, max_rows=max_rows)

    def _test_predictor(self, column: Column) -> float:
        """Return the p-value of one Wald test of all the predictor's coefficients."""
        indexes = self.fit.positions(column.key)
        coef, df = self.fit.coef[indexes], len(indexes)
        wald = coef @ np.linalg.solve(self.fit.cov[np.ix_(indexes, indexes)], coef)
        if self._estimates_dispersion:
            return float(f_p_value(wald / df, df, self.fit.df_resid))
        return float(chi2_p_value(wald, df))

    @property
    def conclusion(self) -> str:
        if self.found.perfect:
            return "Every residual is zero, so the confidence intervals have no width."
        if self.found.dependence_p < LEVEL:
            return "The residuals are autocorrelated, so we cannot rely on these confidence intervals."
        significant = [column.name for column in self.predictors if self._test_predictor(column) < LEVEL]
        if len(self.fit.coef) > 2:
            significant = ["every predictor"] if len(significant) == len(self.predictors) > 2 else significant
            finding = (
                f"an association with {join_with_and(significant)}" if significant else "no clear association"
            )
            return f"If the assumptions hold, tests at the 5% level find {finding}."
        if not significant:
            return (
                "The 95% confidence interval is consistent with no association: the direction is uncertain."
            )
        slope = "positive slope" if self.fit.coef[1] > 0 else "negative slope"
        return (
            f"If the assumptions hold, this is evidence of a {'difference' if self.focus.groups else slope}."
        )

    @property
    def caution(self) -> str:
        if doubts := self.found.doubts:
            return f"The diagnostics suggest {join_with_and(doubts)}."
        if tests := self.found.tests:
            return f"We tested only for {join_with_and(list(tests))}. A test can miss a violation."
        return "These data allowed no test of the assumptions."

    def at(self, value: ColumnLike) -> dict[str, object]:
        """Return new data for `fit.predict`: `focus` at `value`, and other predictors at typical values."""
        return {**self.fit.typical_values, self.focus.key: value}

    @property
    def typical_case(self) -> str:
        others = ", and the other predictors are as in the figure" * (len(self.predictors) > 1)
        return f"{self.focus.name} is {self.focus.format_value(self.focus.middle)}{others}"

    def band(self, interval: str) -> str:
        """Format the 95% "confidence" or "prediction" interval for `typical_case`."""
        band = self.fit.predict(self.at(self.focus.middle), interval)
        return self._format_range(np.ravel(band.lower)[0], np.ravel(band.upper)[0])


class RatioStudy(Study):
    """A study with a log or logit link, whose exponentiated coefficients are ratios."""

    _ratio_name: str

    def _choose_step(self, column: Column) -> float:
        """Return a power of ten near the predictor's SD, so that the ratio is neither 1.0001 nor huge."""
        sd = 1 if column.groups else column.values.std()
        return 1 if 0.25 <= sd < 30 else 10.0 ** round(math.log10(sd) - 0.3)

    def _describe_effect(self, effect: float) -> str:
        return f"{_format_ratio(effect)} times as high" if effect else "the same"

    def _format_coefficient(self, index: int, step: float) -> dict[str, Markdown]:
        log_ratios = [self.fit.coef[index], *self.fit.conf_int()[index]]
        headings = [self._ratio_name, "Lower 95%", "Upper 95%"]
        return {
            heading: _format_ratio(value * step) for heading, value in zip(headings, log_ratios, strict=True)
        }


def _format_ratio(log_ratio: float) -> Markdown:
    """Format exp(`log_ratio`), with extra digits near 1 so that 1.004 is not shown as 1.00."""
    digits = min(1 - math.floor(math.log10(abs(log_ratio))), 5) + (log_ratio > 0) if log_ratio else 3
    with np.errstate(over="ignore"):
        return num(np.exp(log_ratio), sig=max(digits, 3))


def _format_bullets(introduction: str, items: Sequence[str]) -> Markdown:
    source = "\n".join([text(introduction).source, "", *(f"- {text(item).source}" for item in items)])
    return Markdown(source.strip(), "\n".join([introduction, *items]).strip())


def join_with_and(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else items[0]
