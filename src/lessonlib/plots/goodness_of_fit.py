"""Compare fitted values with observed outcomes: calibration, ROC curves, binned residuals and counts."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lessonlib.inputs import ColumnLike
from lessonlib.models.from_statsmodels import ModelLike, as_model
from lessonlib.models.goodness_of_fit import compute_binned_residuals, compute_count_frequencies
from lessonlib.models.logistic import Logistic
from lessonlib.models.roc import compute_roc
from lessonlib.plots.canvas import REFERENCE_LINE_STYLE, draw_points, prepare_axes, set_labels
from lessonlib.plots.diagnostics import resolve_column
from lessonlib.plots.groups import assign_strip_positions, get_axes_state
from lessonlib.plots.labels import MARKER_GAPS, label_point
from lessonlib.plots.layers import draw_curve
from lessonlib.plots.models import Models, convert_models
from lessonlib.plots.style import colors, resolve_color
from lessonlib.show.formatting import num
from lessonlib.units import get_column_label


def calibration_plot(
    model: ModelLike,
    bins: int = 10,
    *,
    ax: Axes | None = None,
    title: str = "Calibration: good if on the line",
) -> Axes:
    """Plot the observed proportion of events against the mean predicted probability, in `bins` bins."""
    fit = as_model(model)
    if fit.outcome_type not in ("binary", "proportion"):
        raise ValueError(
            f"a calibration plot needs a logistic model, which predicts probabilities; "
            f"got a {fit.model_name} model. Use plot_binned_residuals"
        )
    table, ax = cast(Logistic, fit).calibration(bins), prepare_axes(ax)
    predicted, observed = np.asarray(table["predicted"]), np.asarray(table["observed"])
    ax.plot([0, 1], [0, 1], **REFERENCE_LINE_STYLE)
    ax.plot(predicted, observed, color=colors.data, linewidth=1.5, alpha=0.6)
    draw_points(ax, predicted, observed, s=120)
    set_labels(ax, "Predicted probability", "Observed proportion", title)
    return ax


def plot_roc(
    models: Models, *, threshold: float | None = None, ax: Axes | None = None, title: str | None = None
) -> Axes:
    """Plot the ROC curve of a logistic model, or of each in a dict from name to model, with its AUC.

    `threshold` marks the point for classifying a row as an event when its fitted probability is at least
    that value. The dashed diagonal is the curve of a classifier that guesses at random.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"threshold must be in [0, 1]; got {threshold!r}")
    curves = {label: compute_roc(model) for label, model in convert_models(models).items()}
    ax = prepare_axes(ax)
    ax.plot([0, 1], [0, 1], **REFERENCE_LINE_STYLE)
    for i, (label, roc) in enumerate(curves.items()):
        color, marker = get_axes_state(ax).assign_style(label) if len(curves) > 1 else ("fit", "o")
        x, y = roc.false_positive_rate, roc.true_positive_rate
        draw_curve(ax, x, y, None, color)
        # The corner below the diagonal is empty for any useful classifier.
        text, text_y = (
            f"{label}{': ' * bool(label)}AUC = {num(roc.auc, 3)}",
            0.02 + 0.08 * (len(curves) - 1 - i),
        )
        ax.text(1, text_y, text, color=resolve_color(color), ha="right", size=16, parse_math=False)
        if threshold is not None:
            index = np.flatnonzero(roc.thresholds >= threshold)[-1]
            draw_points(ax, x[[index]], y[[index]], color, marker=marker, s=130, alpha=1)
            label_point(ax, f"threshold {threshold:g}", x[index], y[index], color, MARKER_GAPS)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    set_labels(ax, "False positive rate (1 − specificity)", "True positive rate (sensitivity)", title)
    return ax


def plot_binned_residuals(
    model: ModelLike,
    against: str | ColumnLike = "fitted",
    *,
    bins: int | None = None,
    ax: Axes | None = None,
    title: str = "Good if about 95% are within ±2 SE",
) -> Axes:
    """Plot the mean residual in bins of the "fitted" values or of any column, with a band of ±2 SE.

    The bins have about equal numbers of rows; the default is √n bins, up to 40. A categorical column has a
    bin for each level. Means outside the band are highlighted, and a pattern shows a misspecified mean.
    """
    fit = as_model(model)
    table = compute_binned_residuals(fit, against, bins)
    ax, x, residual, limit = prepare_axes(ax), table["x"], table["residual"], 2 * table["se"]
    xlabel = "Fitted value"
    if not (isinstance(against, str) and against == "fitted"):
        values, name = resolve_column(fit, against, "against")
        xlabel = get_column_label(name, values, fit.index)
    ax.axhline(0, **REFERENCE_LINE_STYLE)
    if x.dtype.kind != "f":  # the levels of a categorical column
        x = np.array(assign_strip_positions(ax, x.tolist()), dtype=float)
        ax.bar(x, 2 * limit, 0.6, bottom=-limit, color=colors.muted, alpha=0.15)
    else:
        ax.fill_between(x, -limit, limit, color=colors.muted, alpha=0.15, linewidth=0)
    is_outside = np.abs(residual) > limit
    for rows, color, marker in [(~is_outside, "data", "o"), (is_outside, "residual", "D")]:
        draw_points(ax, x[rows], residual[rows], color, len(x), marker=marker)
    set_labels(ax, xlabel, "Mean residual", title)
    return ax


def plot_counts(
    models: Models, *, max_count: int | None = None, ax: Axes | None = None, title: str | None = None
) -> Axes:
    """Plot the observed proportion of each count as bars, and each model's fitted proportions as a line.

    `models` is a Poisson or negative binomial model, or a dict from name to model. The counts run from 0 to
    `max_count`, by default the 99th percentile.
    """
    fits = convert_models(models)
    first = next(iter(fits.values()))
    tables = {label: compute_count_frequencies(fit, max_count) for label, fit in fits.items()}
    for label, fit in fits.items():
        if not np.array_equal(fit.y, first.y):
            raise ValueError(f"models must be fitted to the same counts, but those of {label!r} differ")
    observed = next(iter(tables.values()))
    ax, counts = prepare_axes(ax), np.asarray(observed["count"], dtype=float)
    state = get_axes_state(ax)
    state.assign_style(None)  # the bars use the first color
    ax.bar(counts, observed["observed"], color=colors.data, alpha=0.45, label="Observed")
    for label, table in tables.items():
        color, marker = state.assign_style(label)
        style: dict[str, Any] = {"color": resolve_color(color), "marker": marker, "label": label or "Fitted"}
        ax.plot(counts, table["fitted"], linewidth=2, markersize=8, **style)
    ax.legend(fontsize=16)  # the lines overlap where a model fits, so direct labels would be ambiguous
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    ax.grid(False, axis="x")
    set_labels(ax, get_column_label(first.y_name, first.y, first.index), "Proportion", title)
    return ax
