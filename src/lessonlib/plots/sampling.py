"""Plot the results of repeated sampling."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from lessonlib.inputs import ColumnLike, FloatArray, validate_column, validate_integer
from lessonlib.plots.canvas import MAX_VECTOR_MARKS, draw_points, prepare_axes, set_labels
from lessonlib.plots.labels import label_point
from lessonlib.plots.style import colors, resolve_color
from lessonlib.repetition import Intervals, Studies


def histogram(
    estimates: ColumnLike,
    truth: float | None = None,
    *,
    ax: Axes | None = None,
    bins: int | Sequence[float] | FloatArray = 40,
    label: str = "True value",
    xlabel: str = "Estimate",
    ylabel: str = "Number of studies",
    title: str | None = None,
    color: str = "data",
) -> Axes:
    """Draw a histogram of `estimates`, and mark `truth`. `bins` is the number of bins, or their edges."""
    counts, edges = np.histogram(validate_column(estimates, "estimates"), bins)
    ax = prepare_axes(ax)
    bars = ax.bar(edges[:-1], counts, np.diff(edges), align="edge", color=resolve_color(color), alpha=0.7)
    for bar in bars:
        bar.set(edgecolor=colors.paper, linewidth=0.6)
    ax.grid(False, axis="x")
    if truth is not None:
        y_max = 1.14 * counts.max()
        ax.plot([truth, truth], [0, y_max], color=colors.ink, linewidth=2, linestyle="--")
        label_point(ax, label, truth, 0.97 * y_max)
    set_labels(ax, xlabel, ylabel, title)
    return ax


def interval_ladder(
    intervals: Intervals | Studies,
    count: int = 50,
    *,
    ax: Axes | None = None,
    label: str = "True value",
    xlabel: str = "Estimate and interval",
    title: str | None = None,
) -> Axes:
    """Draw the first `count` intervals, and highlight those that do not cover the true value.

    For `Studies`, draw the confidence intervals of the slope.
    """
    if isinstance(intervals, Studies):
        intervals = intervals.slope_intervals
    covers = intervals.covers[: validate_integer(count, "count", 1)]
    count, ax = len(covers), prepare_axes(ax)
    y, base_width = np.arange(1.0, count + 1), float(np.clip(100 / count, 0.5, 2.5))
    stride = (count - 1) // MAX_VECTOR_MARKS + 1  # more intervals than that would overlap completely
    has_common_target = not np.ndim(intervals.truth)  # each prediction interval has its own new observation
    for mask, color, target_color, width, alpha in [
        (covers, colors.data, "ink", base_width, 0.6),
        (~covers, colors.residual, colors.residual, 1.6 * base_width, 1),
    ]:
        rows = np.flatnonzero(mask)[::stride]
        limits = intervals.lower[rows], intervals.upper[rows]
        ax.hlines(y[rows], *limits, color=color, lw=width, alpha=alpha, rasterized=count > 500)
        if has_common_target:
            draw_points(ax, intervals.estimate[rows], y[rows], color, s=9 * width, linewidths=0)
        else:
            draw_points(ax, np.asarray(intervals.truth)[rows], y[rows], target_color, s=12 * width)
    ax.set_ylim(-0.02 * count, 1.11 * count + 1)
    if has_common_target:
        ax.axvline(float(intervals.truth), color=colors.ink, linewidth=2, linestyle="--")
        label_point(ax, label, float(intervals.truth), 1.06 * count + 0.75)
    ticks = np.asarray(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]).tick_values(0, count))
    ax.set_yticks([1, *ticks[(ticks > 1) & (ticks <= count)]])
    ax.grid(False, axis="y")
    if title is None:
        title = f"Coverage: {covers.sum()} of {count} intervals"
    set_labels(ax, xlabel, "Study", title)
    return ax
