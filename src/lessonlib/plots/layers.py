"""Draw a scatterplot and add layers to it. Without `ax`, a layer is drawn on the current plot."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import allow_rasterization
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.patheffects import withStroke

from lessonlib.design.variables import CategoricalVariable, Variable, encode_categorical
from lessonlib.inputs import (
    ColumnLike,
    FloatArray,
    RowIndex,
    get_categories,
    get_column_name,
    get_index,
    validate_choice,
    validate_column,
    validate_xy,
)
from lessonlib.models.from_statsmodels import ModelLike, as_model, as_model_or_ridge
from lessonlib.models.logistic import inverse_logit
from lessonlib.models.ridge import Ridge
from lessonlib.plots.canvas import MAX_VECTOR_MARKS, draw_points, get_current_axes, prepare_axes, set_labels
from lessonlib.plots.groups import (
    add_jitter,
    align_rows,
    assign_strip_positions,
    compute_strip_x,
    format_group_label,
    get_axes_state,
    is_categorical,
    uses_numeric_axis,
)
from lessonlib.plots.labels import LEADER_GAPS, MARKER_GAPS, label_cluster, label_curve, label_point
from lessonlib.plots.model_curves import (
    Curve,
    FixedValues,
    compute_curves,
    compute_plotted_values,
    has_too_many_groups,
    select_x_predictor,
    validate_x_scale,
)
from lessonlib.plots.style import resolve_color
from lessonlib.smoothing import lowess
from lessonlib.units import get_column_label

type Transform = Callable[[FloatArray], FloatArray]

INVERSE_LINKS: dict[str, Transform] = {"identity": np.asarray, "log": np.exp, "logit": inverse_logit}


def scatter(
    x: ColumnLike,
    y: ColumnLike,
    *,
    by: ColumnLike | None = None,
    ax: Axes | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    title: str | None = None,
    color: str = "data",
    names: ColumnLike | Mapping[int, object] | None = None,
    highlight: Sequence[int | str] | None = None,
    jitter: tuple[float, float] = (0, 0),
    **style: Any,
) -> Axes:
    """Plot y against x, with the labels and units that the dataset declares.

    `by` is a categorical column; each level gets a color and a label. A categorical x gives a strip plot.
    `jitter` is the largest random displacement in x and in y, which separates points that coincide.

    `names` has a name for every row, and `highlight` selects the rows to label, by name or by position. To
    label only a few rows, pass `names` as a dict from position to text.
    """
    x_name, y_name, by_name = get_column_name(x, "x"), get_column_name(y, "y"), get_column_name(by, "group")
    if is_categorical(x):
        ys, index = validate_column(y, y_name), get_index(y)
        predictor: Variable = encode_categorical(align_rows(x, "x", len(ys), index), x_name)
    else:
        (predictor, ys), index = validate_xy(x, y), get_index(y if get_index(x) is None else x)
    row_labels = _select_row_labels(names, highlight, len(ys), index)
    grouping = None if by is None else encode_categorical(align_rows(by, "by", len(ys), index), by_name)
    ax = prepare_axes(ax)
    # A pandas category with no rows still reserves its position or its color.
    if (x_categories := get_categories(x)) is not None:
        assign_strip_positions(ax, list(x_categories))
    if (by_categories := get_categories(by)) is not None:
        for level in by_categories:
            get_axes_state(ax).assign_style(level)
    xs, ys = draw_observations(ax, predictor, ys, x_name, grouping, by_name, jitter, color, **style)
    if xlabel is None:
        xlabel = ax.get_xlabel() or get_column_label(x_name, x)
    if ylabel is None:
        ylabel = ax.get_ylabel() or get_column_label(y_name, y)
    set_labels(ax, xlabel, ylabel, title)
    for row, text in row_labels.items():
        label_point(ax, text, xs[row], ys[row])
    return ax


def draw_observations(
    ax: Axes,
    predictor: Variable,
    y: FloatArray,
    x_name: str,
    grouping: CategoricalVariable | None = None,
    by_name: str | None = None,
    jitter: tuple[float, float] = (0, 0),
    color: str = "data",
    **style: Any,
) -> tuple[FloatArray, FloatArray]:
    """Draw a point for each row, colored by `grouping`, and return the coordinates after jitter."""
    if np.shape(jitter) != (2,):
        raise ValueError(f"jitter must be a pair of amounts for x and y, such as (0.2, 0); got {jitter!r}")
    state = get_axes_state(ax)
    state.x_name = x_name
    if isinstance(predictor, CategoricalVariable):
        x = compute_strip_x(ax, predictor)
    else:
        x = add_jitter(predictor, jitter[0], seed=1)
    state.x_extremes += (x.min(), x.max())
    y = add_jitter(y, jitter[1], seed=2)
    if grouping is None:
        draw_points(ax, x, y, color, **style)
        return x, y
    state.by_name = by_name = by_name or "group"
    is_labeled_by_ticks = isinstance(predictor, CategoricalVariable) and by_name == x_name
    for code, level in enumerate(grouping.levels):
        rows, (color, marker) = grouping.codes == code, state.assign_style(level)
        draw_points(ax, x[rows], y[rows], color, len(x), **({"marker": marker} | style))
        if level not in state.point_labels and not is_labeled_by_ticks:
            text = format_group_label(by_name, level)
            state.point_labels[level] = label_cluster(ax, text, x[rows], y[rows], color)
    return x, y


def add_point(
    x: float, y: float, *, ax: Axes | None = None, label: str | None = None, color: str = "ink", **style: Any
) -> Axes:
    """Mark one point, such as the point of means or a prediction."""
    ax = get_current_axes(ax)
    defaults: dict[str, Any] = {"marker": "D", "s": 110, "alpha": 1, "zorder": 5}
    draw_points(ax, np.array([x]), np.array([y]), color, **(defaults | style))
    label_point(ax, label or "", x, y, color, MARKER_GAPS)
    return ax


def add_line(
    intercept: float,
    slope: float,
    *,
    ax: Axes | None = None,
    x_range: tuple[float, float] | None = None,
    label: str | None = None,
    color: str = "ink",
    **style: Any,
) -> Axes:
    """Draw the line intercept + slope·x over `x_range`, by default the range of the plotted data."""
    ax = get_current_axes(ax)
    if x_range is None:
        x_range = (ax.dataLim.x0, ax.dataLim.x1) if ax.dataLim.width > 0 else ax.get_xlim()
    x = np.linspace(*x_range, 50)
    return draw_curve(ax, x, intercept + slope * x, label, color, **style)


def add_fit(
    fit: ModelLike | Ridge,
    *,
    against: str | None = None,
    by: str | None = None,
    at: FixedValues = None,
    ax: Axes | None = None,
    x_range: tuple[float, float] | None = None,
    transform: Transform | None = None,
    label: str | None = None,
    color: str | None = None,
    **style: Any,
) -> Axes:
    """Draw a fitted line or curve. `transform=np.exp` draws a model of log(y) on the original scale.

    `against` is the predictor on the x axis, by default the one already plotted. Each level of `by` gets a
    labeled curve; the default is the model's first categorical predictor. `at` fixes other predictors, and a
    list gives a curve for each value: `at={"bedrooms": [2, 4]}`. The remaining predictors are fixed at their
    means or most frequent levels, which the title states. `label=""` omits the labels.

    A GLM is drawn on the scale of the outcome, as a rate if it has an exposure. A mixed model is drawn as its
    population line, unless `by` or `at` names its group column.
    """
    model, ax = as_model_or_ridge(fit), get_current_axes(ax)
    state = get_axes_state(ax)
    if not model.x_names:  # y ~ 1
        mean = INVERSE_LINKS[model.link](model.coef)
        intercept = (transform(mean) if transform else mean).item()
        return add_line(intercept, 0, ax=ax, x_range=x_range, label=label, color=color or "fit", **style)
    curves = compute_curves(ax, model, against, by, at, x_range)
    if has_too_many_groups(model, by) and by != state.by_name and by not in (at or {}):
        label, color, style = "", color or "smooth", {"linewidth": 1.3} | style
    for curve in curves:
        y = np.asarray(model.predict(curve.predictors, **curve.options))
        text = curve.label if label is None else label
        if curve.key is not None and label:
            text = curve.label and f"{curve.label}, {label}"
        if text and (point_label := state.point_labels.get(curve.key)):
            point_label.remove()
            state.point_labels[curve.key] = None
        y = transform(y) if transform else y
        draw_curve(ax, curve.x, y, text, color or _select_color(ax, curve), **style)
    return ax


def add_band(
    fit: ModelLike,
    interval: str = "confidence",
    *,
    against: str | None = None,
    by: str | None = None,
    at: FixedValues = None,
    ax: Axes | None = None,
    level: float = 0.95,
    x_range: tuple[float, float] | None = None,
    transform: Transform | None = None,
    label: str | None = None,
    color: str | None = None,
) -> Axes:
    """Shade each curve's "confidence" band for the mean, or its lighter, dashed "prediction" band."""
    validate_choice(interval, "interval", ["confidence", "prediction"])
    model, ax, is_prediction = as_model(fit), get_current_axes(ax), interval == "prediction"
    edge_style = {"linewidth": 1.3, "linestyle": "--"} if is_prediction else {"linewidth": 0.8, "alpha": 0.5}
    alpha = 0.09 if is_prediction else 0.2
    for curve in compute_curves(ax, model, against, by, at, x_range):
        band = model.predict(curve.predictors, interval, level, **curve.options)
        x, role = curve.x, color or _select_color(ax, curve)
        if transform:
            band = band.transform(transform)
        mean, lower, upper = np.array([band.fit, band.lower, band.upper])
        ax.fill_between(x, lower, upper, color=resolve_color(role), alpha=alpha, linewidth=0)
        draw_curve(ax, x, lower, None, role, **edge_style)
        draw_curve(ax, x, upper, label if is_prediction else None, role, **edge_style)
        if not is_prediction:  # a label on the edge could be read as naming a surrounding prediction band
            label_curve(ax, label, x, (mean + 2 * lower) / 3, role, gaps=LEADER_GAPS)
        label = None  # only the first band is labeled
    return ax


def _select_color(ax: Axes, curve: Curve) -> str:
    """Give a group's curve the color of its points, and any other curve a color that no points have."""
    state = get_axes_state(ax)
    if curve.key is None:
        return "ink" if state.by_name else "fit"
    if state.x_name and not state.colored_levels:
        state.assign_style(None)  # ungrouped points use the first color
    return state.assign_style(curve.key)[0]


def add_lowess(
    x: ColumnLike,
    y: ColumnLike,
    *,
    ax: Axes | None = None,
    span: float = 2 / 3,
    iterations: int = 3,
    label: str | None = None,
    color: str = "smooth",
    **style: Any,
) -> Axes:
    """Draw the lowess curve of y on x.

    For a binary y, pass `iterations=0`: the robustness iterations treat the rarer class as outliers.
    """
    xs, ys = lowess(x, y, span, iterations)
    if len(xs) > 500:
        grid = np.linspace(xs[0], xs[-1], 500)
        xs, ys = grid, np.interp(grid, xs, ys)
    return draw_curve(get_current_axes(ax), xs, ys, label, color, **style)


def add_residuals(
    fit: ModelLike,
    line: tuple[float, float] | None = None,
    *,
    ax: Axes | None = None,
    color: str = "residual",
) -> Axes:
    """Draw a segment from each observation to its fitted value, or to `line`, given as (intercept, slope)."""
    ax = get_current_axes(ax)
    x, y, line_y = _compute_residual_endpoints(ax, fit, line)
    segments = np.column_stack([x, y, x, line_y]).reshape(-1, 2, 2)
    width, rasterized = 2 if len(x) <= 40 else 1.4, len(x) > MAX_VECTOR_MARKS / 4
    ax.add_collection(
        LineCollection(list(segments), colors=resolve_color(color), linewidths=width, rasterized=rasterized)
    )
    ax.autoscale_view()
    return ax


def add_squares(
    fit: ModelLike,
    line: tuple[float, float] | None = None,
    *,
    ax: Axes | None = None,
    color: str = "residual",
) -> Axes:
    """Draw a square on each residual from the fit or from `line`. Their total area shows the SSE."""
    ax = get_current_axes(ax)
    x, y, line_y = _compute_residual_endpoints(ax, fit, line)
    ax.add_collection(SquareCollection(ax, x, y, line_y, resolve_color(color)), autolim=False)
    ax.update_datalim(np.column_stack([np.r_[x, x], np.r_[y, line_y]]))
    ax.autoscale_view()
    return ax


class SquareCollection(PolyCollection):
    """Draw squares on residuals. x and y have different units, so the widths are computed at draw time."""

    def __init__(self, ax: Axes, x: FloatArray, y: FloatArray, line_y: FloatArray, color: str) -> None:
        fill, edge, rasterized = to_rgba(color, 0.14), to_rgba(color, 0.7), len(x) > MAX_VECTOR_MARKS / 4
        super().__init__([], facecolors=[fill], edgecolors=[edge], linewidths=1, rasterized=rasterized)
        self.ax, self.points, self.line_points = ax, np.column_stack([x, y]), np.column_stack([x, line_y])

    @allow_rasterization  # type: ignore[untyped-decorator]
    def draw(self, renderer: RendererBase) -> None:
        to_pixels, frame = self.ax.transData, self.ax.bbox
        points, line_points = to_pixels.transform(self.points), to_pixels.transform(self.line_points)
        line_x, line_y = line_points.T
        is_increasing = line_y[line_x.argmax()] >= line_y[line_x.argmin()]
        # Each square extends away from the line, unless it would then leave the axes.
        width = (points[:, 1] - line_y) * (-1 if is_increasing else 1)
        width[(line_x + width < frame.x0) | (line_x + width > frame.x1)] *= -1
        offset = np.outer(width, [1, 0])
        corners = np.stack([line_points, points, points + offset, line_points + offset], axis=1)
        self.set_verts(list(to_pixels.inverted().transform(corners.reshape(-1, 2)).reshape(-1, 4, 2)))
        super().draw(renderer)


def draw_curve(ax: Axes, x: FloatArray, y: FloatArray, label: str | None, color: str, **style: Any) -> Axes:
    """Draw and label a curve. Over dense points, outline it in the background color so that it is visible."""
    point_count = sum(len(np.asarray(collection.get_offsets())) for collection in ax.collections)
    if point_count > 300 and style.get("linewidth", 2) >= 2:
        style.setdefault("path_effects", [withStroke(linewidth=5, foreground=resolve_color("paper"))])
    ax.plot(x, y, color=resolve_color(color), **style)
    label_curve(ax, label, x, y, color)
    return ax


def _select_row_labels(
    names: ColumnLike | Mapping[int, object] | None,
    highlight: Sequence[int | str] | None,
    row_count: int,
    index: RowIndex,
) -> Mapping[int, object]:
    if isinstance(names, Mapping):
        return names
    if names is None and highlight is None:
        return {}
    positions = np.arange(row_count)
    row_names = positions if names is None else np.asarray(align_rows(names, "names", row_count, index))
    if highlight is None:
        return dict(enumerate(row_names))
    labels: dict[int, object] = {}
    for key in [highlight] if isinstance(highlight, str | int) else highlight:
        rows = np.flatnonzero(row_names == key if isinstance(key, str) else positions == key)
        if not len(rows):
            raise ValueError(f"highlight has {key!r}, which is not the name or position of any row")
        labels |= {int(row): row_names[row] for row in rows}
    return labels


def _compute_residual_endpoints(
    ax: Axes, fit: ModelLike, line: tuple[float, float] | None
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return x, y and the line's y. Thousands of marks overlap completely, so large data is subsampled."""
    model, state = as_model(fit), get_axes_state(ax)
    name = select_x_predictor(model, state.x_name)
    if model.formula and state.x_extremes:
        validate_x_scale(model, name, state)
    if name in model.levels and not uses_numeric_axis(ax, model.get_categorical(name)):
        x = compute_strip_x(ax, model.get_categorical(name))
    else:
        x = model.data[name].astype(float)
    y, fitted = compute_plotted_values(model)
    line_y = fitted if line is None else line[0] + line[1] * x
    stride = (len(x) - 1) // (2 * MAX_VECTOR_MARKS) + 1
    return x[::stride], y[::stride], line_y[::stride]
