"""Plot a model's diagnostics, including the four panels of R's `plot(lm)`.

Each plot takes a lessonlib model or the matching statsmodels result.
Each labels its `extremes` most extreme points: with `names` if given, else the pandas index or the position.
Each default title says what a good result looks like; `title=""` omits it.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba

from lessonlib.design.variables import CategoricalVariable, decode_variable, encode_categorical
from lessonlib.diagnostics import cooks_contour, most_extreme, qq_line, qq_points
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    RowIndex,
    get_column_name,
    get_index,
    validate_choice,
    validate_column,
    validate_integer,
    validate_xy,
)
from lessonlib.models.from_statsmodels import ModelLike, as_model
from lessonlib.models.glm import GLM
from lessonlib.models.model import Model
from lessonlib.plots.canvas import (
    MAX_VECTOR_MARKS,
    REFERENCE_LINE_STYLE,
    Panels,
    draw_points,
    panels,
    prepare_axes,
    set_labels,
)
from lessonlib.plots.groups import align_rows, is_categorical
from lessonlib.plots.labels import NO_GAP, label_curve, label_point
from lessonlib.plots.layers import add_line, add_lowess, draw_observations
from lessonlib.plots.model_curves import select_x_predictor
from lessonlib.plots.style import MIN_FONT_SIZE, colors, resolve_color
from lessonlib.units import get_column_label

VARIANCE_TITLES = {
    "continuous": "Constant variance: good if flat",
    "count": "Variance function: good if roughly flat",
    "proportion": "Variance function: good if roughly flat",
    "binary": "Binary outcome: the mean fixes the variance",
}


def residual_plot(
    fit: ModelLike,
    against: str | ColumnLike = "fitted",
    *,
    by: str | ColumnLike | None = None,
    ax: Axes | None = None,
    show: str = "raw",
    smooth: bool | None = None,
    names: str | ColumnLike | None = None,
    extremes: int = 3,
    title: str | None = None,
) -> Axes:
    """Plot residuals against the "fitted" values (R's first panel), "x", the row "order", or any column.

    Pass a column as its values or as its name in the model's table; likewise `by`, which colors groups.
    `show` is "raw" for e, "squared" for e² or "root" for √|e|; the last two reveal non-constant variance.
    A lowess curve is added, except against "order", where a line joins the points instead.

    The variance of a count or a proportion depends on its mean, so their plots show Pearson residuals.
    """
    validate_choice(show, "show", ["raw", "squared", "root"])
    model, keyword = as_model(fit), against if isinstance(against, str) else None
    values: ColumnLike
    if keyword == "order":
        values, x_name = np.arange(1.0, model.n + 1), "Observation order"
    elif keyword == "fitted":
        values, x_name = model.fitted, "Fitted value"
    else:
        against = select_x_predictor(model, "x") if keyword == "x" else against
        values, x_name = resolve_column(model, against, "against")
    has_levels = x_name in [*model.levels, model.group_name] or is_categorical(values)
    predictor = (
        _resolve_grouping(model, against, "against") if has_levels else validate_column(values, x_name)
    )
    e, name = model.residuals, "residual"
    if model.outcome_type in ("count", "proportion"):
        e, name = cast(GLM, model).pearson_residuals, "Pearson residual"
    raw_title = "Independence: good if no runs" if keyword == "order" else "Linearity: good if flat around 0"
    y, ylabel, default_title = {
        "raw": (e, name.capitalize(), raw_title),
        "squared": (e**2, f"Squared {name}", VARIANCE_TITLES[model.outcome_type]),
        "root": (np.sqrt(np.abs(e)), f"√|{name}|", VARIANCE_TITLES[model.outcome_type]),
    }[show]

    ax = prepare_axes(ax)
    if show == "raw":
        ax.axhline(0, **REFERENCE_LINE_STYLE)
    if keyword == "order" and model.n <= MAX_VECTOR_MARKS:
        ax.plot(values, y, color=colors.data, linewidth=1, alpha=0.5)
    grouping = None if by is None else _resolve_grouping(model, by, "by")
    by_name = None if by is None else resolve_column(model, by, "by")[1]
    x, _ = draw_observations(ax, predictor, y, x_name, grouping, by_name)
    if (keyword != "order" and not has_levels) if smooth is None else smooth:
        _draw_lowess(ax, model, x, y, "smooth" if by is None else "ink")
    _label_extremes(ax, x, y, e, _get_row_names(model, names), extremes)
    xlabel = get_column_label(x_name, values, model.index)
    set_labels(ax, xlabel, ylabel, default_title if title is None else title)
    return ax


def qq_plot(
    values: ModelLike | ColumnLike,
    *,
    ax: Axes | None = None,
    names: str | ColumnLike | None = None,
    extremes: int | None = None,
    title: str | None = None,
) -> Axes:
    """Draw a normal Q-Q plot of a model's standardized residuals (R's second panel), or of any column.

    A GLM's residuals need not be normal, and its default title says so.
    """
    default_title = "Normality: good if on the line"
    if hasattr(type(values), "predict") or type(values).__module__.startswith("statsmodels"):
        model = as_model(cast(ModelLike, values))
        sample, ylabel = model.standardized_residuals, "Standardised residual"
        deviations, row_names = sample, _get_row_names(model, names)
        extremes = 3 if extremes is None else extremes
        if model.outcome_type != "continuous":
            default_title = "A GLM does not assume normal residuals"
    else:
        column = cast(ColumnLike, values)
        sample, index = validate_column(column, get_column_name(column, "values")), get_index(column)
        ylabel = get_column_label(get_column_name(column, "Sample value"), column)
        deviations = sample - np.median(sample)
        if names is not None:
            row_names = np.asarray(align_rows(names, "names", len(sample), index))
        else:
            row_names = np.arange(len(sample)) if index is None else index
    ax = prepare_axes(ax)
    is_finite, quantiles = np.isfinite(sample), np.full(len(sample), np.nan)
    if is_finite.any():
        quantiles[is_finite] = qq_points(sample[is_finite])[0]
    # The tails matter most in this plot, so the points do not fade in a large sample.
    style = {"s": 18, "alpha": 0.8} if len(sample) > 1000 else {}
    if _draw_finite_points(ax, quantiles, sample, None, linewidths=0, **style):
        add_line(*qq_line(sample[is_finite]), ax=ax, path_effects=[], **REFERENCE_LINE_STYLE)
    _label_extremes(ax, quantiles, sample, deviations, row_names, extremes or 0)
    set_labels(ax, "Normal quantile", ylabel, default_title if title is None else title)
    return ax


def scale_location_plot(
    fit: ModelLike,
    *,
    ax: Axes | None = None,
    names: str | ColumnLike | None = None,
    extremes: int = 3,
    title: str | None = None,
) -> Axes:
    """Plot √|standardized residual| against the fitted values: R's third panel."""
    model = as_model(fit)
    ax, y = prepare_axes(ax), np.sqrt(np.abs(model.standardized_residuals))
    _draw_finite_points(ax, model.fitted, y, model)
    ax.set_ylim(bottom=0)
    _label_extremes(ax, model.fitted, y, y, _get_row_names(model, names), extremes)
    title = VARIANCE_TITLES[model.outcome_type] if title is None else title
    set_labels(ax, "Fitted value", "√|standardised residual|", title)
    return ax


def leverage_plot(
    fit: ModelLike,
    *,
    ax: Axes | None = None,
    names: str | ColumnLike | None = None,
    extremes: int = 3,
    title: str = "Influence: good if inside Cook's contours",
) -> Axes:
    """Plot standardized residuals against leverage, with Cook's distances of 0.5 and 1: R's fourth panel."""
    model = as_model(fit)
    ax, h, r = prepare_axes(ax), model.leverage, model.standardized_residuals
    ax.axhline(0, color=colors.muted, linewidth=0.8)
    has_points = _draw_finite_points(ax, h, r, model)
    _label_extremes(ax, h, r, model.cooks_distance, _get_row_names(model, names), extremes)
    if has_points:
        x_max, y_max = 1.12 * h[h < 1].max(), 1.3 * np.nanmax(np.abs(r))
        ax.set(xlim=(0, x_max), ylim=(-y_max, y_max))
        ax.ticklabel_format(axis="x", scilimits=(-4, 4))
        grid = np.linspace(x_max / 100, min(x_max, 1), 100)
        for distance in (0.5, 1):
            contour = cooks_contour(grid, distance, len(model.coef))
            for branch in (contour, -contour):
                ax.plot(grid, branch, **(REFERENCE_LINE_STYLE | {"color": colors.residual}))
            label_curve(ax, f"{distance:g}", grid, contour, "residual", MIN_FONT_SIZE, gaps=NO_GAP)
    set_labels(ax, "Leverage", "Standardised residual", title)
    return ax


def diagnostic_plots(
    fit: ModelLike,
    *,
    names: str | ColumnLike | None = None,
    extremes: int = 3,
    width: float = 12,
    height: float = 5.6,
) -> Panels:
    """Draw R's four diagnostic panels in one figure."""
    model, grid = as_model(fit), panels(4, width, height, rows=2)
    plots: list[Callable[..., Axes]] = [residual_plot, qq_plot, scale_location_plot, leverage_plot]
    for ax, plot in zip(grid, plots, strict=True):
        ax.margins(0.06, 0.2)
        plot(model, ax=ax, names=names, extremes=extremes)
        ylabel = ax.get_ylabel().replace(
            "tandardised", "td."
        )  # the full word is longer than the panel's height
        ax.set_ylabel(ylabel, fontsize=MIN_FONT_SIZE, labelpad=4)
        ax.set_xlabel(ax.get_xlabel(), fontsize=MIN_FONT_SIZE, labelpad=2)
        for collection in ax.collections:
            if isinstance(collection, PathCollection):
                collection.set_sizes(np.minimum(collection.get_sizes(), 48 if model.n <= 40 else 28))
    grid[0].figure.align_ylabels()
    return grid


def binned_boxplots(
    x: ColumnLike,
    y: ColumnLike,
    bins: int = 5,
    *,
    ax: Axes | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    title: str | None = None,
    color: str = "data",
) -> Axes:
    """Draw a boxplot of y in each of `bins` equal-width bins of x, to show the distribution of Y given x."""
    xs, ys = validate_xy(x, y)
    edges = np.histogram_bin_edges(xs, validate_integer(bins, "bins", 1))
    bin_indices = np.digitize(xs, edges[1:-1])
    ax, color, half_width = prepare_axes(ax), resolve_color(color), 0.3 * (edges[1] - edges[0])
    for i in np.unique(bin_indices):
        center, values = (edges[i] + edges[i + 1]) / 2, ys[bin_indices == i]
        q1, median, q3 = np.quantile(values, [0.25, 0.5, 0.75])
        is_inlier = np.abs(values - (q1 + q3) / 2) <= 2 * (q3 - q1)  # within 1.5 IQR of the box
        whiskers = [values[is_inlier].min(initial=q1), values[is_inlier].max(initial=q3)]
        box = center + half_width * np.array([-1, 1, 1, -1]), [q1, q1, q3, q3]
        ax.fill(*box, facecolor=to_rgba(color, 0.18), edgecolor=color, linewidth=1.6)
        ax.vlines([center, center], [q1, q3], whiskers, color=color, linewidth=1.6)
        ax.hlines(whiskers, center - half_width / 2, center + half_width / 2, color=color, linewidth=1.6)
        median_x = [center - half_width, center + half_width]
        ax.plot(median_x, [median] * 2, color=colors.fit, linewidth=3, solid_capstyle="butt")
        outliers = values[~is_inlier]
        draw_points(
            ax, np.full(len(outliers), center), outliers, color, len(xs), s=36, alpha=0.7, linewidths=0
        )
    ax.set_xlim(edges[0], edges[-1])
    xlabel = get_column_label(get_column_name(x, "x"), x) if xlabel is None else xlabel
    set_labels(ax, xlabel, get_column_label(get_column_name(y, "y"), y) if ylabel is None else ylabel, title)
    return ax


def resolve_column(model: Model, column: str | ColumnLike, parameter: str) -> tuple[ColumnLike, str]:
    """Return the values of `column` on the model's rows, and its name."""
    if not isinstance(column, str):
        default_name = "x" if parameter == "against" else "group"
        return align_rows(column, parameter, model.n, model.index), get_column_name(column, default_name)
    if column in model.x_names:
        return model.data[column], column
    if column == model.group_name:
        return decode_variable(model.get_categorical(column)), column
    return model.design.align_column(column, column), column


def _resolve_grouping(model: Model, column: str | ColumnLike, parameter: str) -> CategoricalVariable:
    if isinstance(column, str):
        return model.get_categorical(column)
    return encode_categorical(*resolve_column(model, column, parameter))


def _draw_finite_points(
    ax: Axes, x: FloatArray, y: FloatArray, smoothed_model: Model | None = None, **style: Any
) -> bool:
    """Draw the points whose y is finite, and return whether there are any."""
    is_finite = np.isfinite(y)
    if not is_finite.any():
        text = "A perfect fit: every residual is 0"
        ax.text(
            0.5, 0.6, text, transform=ax.transAxes, ha="center", color=colors.muted, fontsize=MIN_FONT_SIZE
        )
        return False
    draw_points(ax, x[is_finite], y[is_finite], **style)
    if smoothed_model:
        _draw_lowess(ax, smoothed_model, x[is_finite], y[is_finite])
    return True


def _draw_lowess(ax: Axes, model: Model, x: FloatArray, y: FloatArray, color: str = "smooth") -> None:
    """Draw lowess. As in R, a GLM gets no robustness iterations, since its residuals are skewed by design."""
    add_lowess(x, y, ax=ax, iterations=3 if model.outcome_type == "continuous" else 0, color=color)


def _get_row_names(model: Model, names: str | ColumnLike | None) -> RowIndex:
    if names is not None:
        return np.asarray(resolve_column(model, names, "names")[0])
    return np.arange(model.n) if model.index is None else model.index


def _label_extremes(
    ax: Axes, x: FloatArray, y: FloatArray, magnitudes: FloatArray, names: RowIndex, count: int
) -> None:
    rows = most_extreme(magnitudes, count)
    if len(x) > MAX_VECTOR_MARKS:  # the points are tiny in a dense plot, so enlarge those that are labeled
        draw_points(ax, x[rows], y[rows], s=30)
    for row in rows:
        label_point(ax, names[row], x[row], y[row])
