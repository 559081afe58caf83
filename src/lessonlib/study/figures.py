"""Draw a study's figures. Points are labelled by value, since a sorted file's row numbers are arbitrary."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import cast

import numpy as np
from matplotlib.axes import Axes

import lessonlib as ll
from lessonlib.csv_parser import Array
from lessonlib.findings import Findings, count_distinct, short_names
from lessonlib.plots.canvas import Panels
from lessonlib.study.columns import Column


class Figures:
    """The figures of one model. Decks that `course new` wrote call these methods by name."""

    def __init__(
        self,
        findings: Findings,
        predictors: Sequence[Column],
        focus: Column,
        outcome: Column,
        event_key: str | None,
    ) -> None:
        self._model, self._is_testable = findings.model, findings.testable
        self._predictors, self._focus, self._outcome = predictors, focus, outcome
        self._is_binary = event_key is not None
        self._jitter = (0, 0.03 * self._is_binary)
        self._ylabel = outcome.key
        if self._is_binary:
            self._ylabel = f"{short_names(outcome.key, width=18)[0]} is {event_key}"

    def data(self) -> Panels:
        """Plot the outcome against each predictor."""
        row_count = 1 + (len(self._predictors) > 3)
        panel_count = len(self._predictors) + len(self._predictors) % row_count
        grid = ll.panels(panel_count, 12 if panel_count > 1 else 7.6, 4.5, sharey=True, rows=row_count)
        for ax, column in zip(grid, self._predictors, strict=False):
            ylabel = self._ylabel if row_count == 1 else ""
            ll.scatter(
                column.values, self._model.y, ax=ax, xlabel=column.key, ylabel=ylabel, jitter=self._jitter
            )
            _format_ticks(ax)
            if self._is_binary:
                ax.set_yticks([0, 1], ["no", "yes"])
        if row_count > 1:
            grid[0].figure.supylabel(self._ylabel, parse_math=False)
        if panel_count > len(self._predictors):
            grid[-1].set_visible(False)
        return grid

    def fit(self, *intervals: str) -> Axes:
        """Plot the fit against the focus predictor, with a band for each of "confidence" and "prediction"."""
        focus = self._focus.key
        # Bands around several groups' lines would overlap, so they are drawn for the typical case only.
        if intervals and len(self._predictors) > 1:
            ax = ll.scatter(self._focus.values, self._model.y, jitter=self._jitter)
            fixed = {name: value for name, value in self._model.typical_values.items() if name != focus}
            ll.add_fit(self._model, against=focus, at=fixed, label="")
            ax.set_title(self._describe_fixed_values(fixed), parse_math=False)
        else:
            fixed, ax = {}, ll.fit_plot(self._model, focus, interval=None, jitter=self._jitter)
        for interval in intervals:
            title = ax.get_title("left")
            ll.add_band(self._model, interval, against=focus, at=fixed)
            ax.set_title(title, parse_math=False)
        ax.set_xlabel(focus, parse_math=False)
        ax.set_ylabel(f"P({self._ylabel})" if self._is_binary else self._ylabel, parse_math=False)
        return _format_ticks(ax)

    def residuals(self, show: str = "raw") -> Axes:
        """Plot the residuals against the predictor, or against the fitted values if there are several."""
        focus, is_simple = self._focus, len(self._predictors) == 1
        x = focus.values if is_simple and not focus.groups else self._model.fitted
        smooth = self._is_testable and not focus.groups and count_distinct(x) > 4
        against = "x" if is_simple else "fitted"
        ax = ll.residual_plot(
            self._model, against, show=show, smooth=smooth, names=self._label_points(), extremes=1
        )
        return _format_ticks(ax)

    def order(self) -> Axes:
        """Plot the residuals in row order."""
        return _format_ticks(ll.residual_plot(self._model, "order", extremes=0))

    def normality(self) -> Axes:
        """Draw a normal Q-Q plot of the residuals."""
        return ll.qq_plot(self._model, names=self._label_points(), extremes=1)

    def influence(self) -> Axes:
        """Plot the standardised residuals against leverage."""
        return ll.leverage_plot(self._model, names=self._label_points(), extremes=1)

    def dispersion(self) -> Axes:
        """Plot a count model's Pearson residuals, scaled by the Poisson variance, with lines at ±2."""
        fitted = self._model.fitted
        ax = ll.scatter(
            fitted, self._model.residuals / np.sqrt(fitted), xlabel="Fitted count", ylabel="Pearson residual"
        )
        for limit in (-2, 2):
            ax.axhline(limit, color=ll.colors.fit, linestyle="--")
        return _format_ticks(ax)

    def _label_points(self) -> Array:
        """Label the most extreme point of each diagnostic with its predictor and outcome."""
        model, columns = self._model, (self._focus, self._outcome)
        labels = np.full(model.n, "", dtype=object)
        for statistic in (model.residuals, model.standardized_residuals, model.cooks_distance):
            for i in ll.most_extreme(statistic, 1):
                cells = (c.values[i] if c.groups else c.format_value(c.values[i]) for c in columns)
                labels[i] = f"({', '.join(cells)})"
        return labels

    def _describe_fixed_values(self, fixed: Mapping[str, object]) -> str:
        assignments = (
            f"{c.key} = {fixed[c.key] if c.groups else c.format_value(cast(float, fixed[c.key]))}"
            for c in self._predictors
            if c.key in fixed
        )
        return fill(f"With {', '.join(assignments)}", 52)


def _format_ticks(ax: Axes) -> Axes:
    """Use an offset and an exponent for very large or small values. A categorical axis is unchanged."""
    for axis in (ax.xaxis, ax.yaxis):
        if hasattr(axis.get_major_formatter(), "set_useOffset"):
            ax.ticklabel_format(axis="x" if axis is ax.xaxis else "y", useOffset=True, scilimits=(-4, 6))
    return ax
