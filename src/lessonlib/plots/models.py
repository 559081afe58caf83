"""Plot the fit and coefficients of a lessonlib model, or of the matching statsmodels result."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lessonlib.inputs import FloatArray, validate_choice
from lessonlib.models.from_statsmodels import ModelLike, as_model
from lessonlib.models.model import Model
from lessonlib.models.ridge import RidgePath
from lessonlib.plots.canvas import (
    REFERENCE_LINE_STYLE,
    draw_points,
    get_size_inches,
    prepare_axes,
    set_labels,
)
from lessonlib.plots.groups import COLOR_ROLES, get_axes_state
from lessonlib.plots.labels import label_point
from lessonlib.plots.layers import Transform, add_band, add_fit, add_line, draw_observations, scatter
from lessonlib.plots.model_curves import (
    FixedValues,
    compute_plotted_values,
    has_too_many_groups,
    select_x_predictor,
)
from lessonlib.plots.style import MIN_FONT_SIZE, colors, resolve_color
from lessonlib.show.formatting import format_superscript, num
from lessonlib.units import get_column_label

type Models = ModelLike | Mapping[str, ModelLike]


def convert_models(models: Models) -> dict[str, Model]:
    """Convert one model, or a dict of them, to a dict from label to model. A single model's label is ""."""
    if not isinstance(models, Mapping):
        return {"": as_model(models)}
    if not models:
        raise ValueError("models must have at least one model; got an empty dict")
    return {label: as_model(model) for label, model in models.items()}


def fit_plot(
    model: ModelLike,
    against: str | None = None,
    *,
    by: str | None = None,
    at: FixedValues = None,
    interval: str | None = "confidence",
    level: float = 0.95,
    x_range: tuple[float, float] | None = None,
    jitter: tuple[float, float] = (0, 0),
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Plot the data, the fit and its band against one predictor. `by` and `at` are as in `add_fit`.

    `interval=None` omits the band. A binomial model is drawn as a probability, and a model with an exposure
    as a rate. For a mixed model, `by` may name the group column, which gives a line for each group.
    """
    fit, ax, at = as_model(model), prepare_axes(ax), at or {}
    against = against or select_x_predictor(fit, excluded={*at, by})
    validate_choice(against, "a predictor of this model", fit.x_names)
    layer: dict[str, Any] = {"ax": ax, "against": against, "at": at, "x_range": x_range}
    uncolored_by = None
    if has_too_many_groups(fit, by):  # draw the groups' lines in one color, behind the population line
        uncolored_by, by = by, None
    by = by or next((name for name in fit.levels if name != against and name not in at), None)
    x, grouping = fit.data[against], None if by is None else fit.get_categorical(by)
    predictor = fit.get_categorical(against) if against in fit.levels else x
    draw_observations(ax, predictor, compute_plotted_values(fit)[0], against, grouping, by, jitter)
    set_labels(ax, get_column_label(against, x, fit.index), _format_outcome_label(fit), title)
    if uncolored_by:
        add_fit(fit, by=uncolored_by, **layer)
    layer["by"] = by if by in [*fit.x_names, fit.group_name] else None
    if interval is not None:
        add_band(fit, interval, level=level, **layer)
    return add_fit(fit, **layer)


def _format_outcome_label(model: Model) -> str:
    if model.outcome_type == "binary":
        return f"P({model.event})" if isinstance(model.event, str) else f"P({model.y_name})"
    if model.outcome_type == "proportion":
        return f"{model.y_name} / trials"
    if model.exposure is not None:
        return f"{model.y_name} / {model.exposure_name}"
    return get_column_label(model.y_name, model.y, model.index)


def added_variable_plot(
    fit: ModelLike,
    term: str,
    *,
    ax: Axes | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    title: str | None = None,
) -> Axes:
    """Plot the residuals of y against those of `term`, both regressed on the other terms.

    The slope is the coefficient of `term`. The model must be a least-squares fit.
    """
    model = as_model(fit)
    x, y = model.added_variable(term)
    xlabel = f"{term}, adjusted for the others" if xlabel is None else xlabel
    ylabel = f"{model.y_name}, adjusted" if ylabel is None else ylabel
    ax, slope = scatter(x, y, ax=ax, xlabel=xlabel, ylabel=ylabel, title=title), model.term(term).coef
    return add_line(0, slope, ax=ax, color="fit", label=f"slope {num(slope, sig=3)}")


def coefficient_plot(
    models: Models,
    terms: Sequence[str] | None = None,
    *,
    per: Mapping[str, float] | str | None = None,
    transform: Transform | None = None,
    level: float = 0.95,
    ax: Axes | None = None,
    xlabel: str | None = None,
    title: str | None = None,
) -> Axes:
    """Plot each coefficient except the intercept, with its confidence interval.

    A dict from name to model compares several models. Coefficients with different units are not comparable:
    `per={"area": 100}` shows the effect of 100 units of area, and `per="sd"` that of one standard deviation
    of each column. `transform=np.exp` shows odds ratios or rate ratios.
    """
    fits = convert_models(models)
    all_names = list(dict.fromkeys(name for fit in fits.values() for name in fit.names))
    if terms is None:
        terms = [name for name in all_names if name != "Intercept"]
    terms = [
        name for term in ([terms] if isinstance(terms, str) else terms) for name in _expand_term(fits, term)
    ]
    if isinstance(per, str):
        validate_choice(per, "per", ["sd"])
    units = per if isinstance(per, Mapping) else {}
    for name in [*terms, *units]:
        validate_choice(name, "a term", all_names)
    ax, transform = prepare_axes(ax), transform or np.asarray
    ax.axvline(float(transform(np.array(0.0))), **REFERENCE_LINE_STYLE)
    for i, (label, fit) in enumerate(fits.items()):
        names = [name for name in terms if name in fit.names]
        columns = [fit.names.index(name) for name in names]
        scale = (
            fit.X[:, columns].std(axis=0, ddof=1) if per == "sd" else [units.get(name, 1) for name in names]
        )
        estimate, lower, upper = transform(np.vstack([fit.coef, fit.conf_int(level).T])[:, columns] * scale)
        y = np.array([terms.index(name) for name in names]) + 0.6 * (i - (len(fits) - 1) / 2) / len(fits)
        color, marker = get_axes_state(ax).assign_style(label) if len(fits) > 1 else ("fit", "o")
        ax.hlines(y, lower, upper, color=resolve_color(color), linewidth=3)
        draw_points(ax, estimate, y, color, marker=marker, alpha=1)
        if names:
            label_point(ax, label, max(lower[0], upper[0]), y[0], color)
    tick_labels = [f"{name}, per {units[name]:g}" if name in units else name for name in terms]
    ax.set_yticks(range(len(terms)), tick_labels, color=colors.ink, fontsize=16, parse_math=False)
    ax.set_ylim(len(terms) - 0.4, -0.6)
    ax.margins(x=0.05 if len(fits) == 1 else 0.2)
    if xlabel is None:
        xlabel = f"Estimate{' per SD' * (per == 'sd')}, with {100 * level:g}% CI"
    set_labels(ax, xlabel, "", title)
    return ax


def _expand_term(fits: Mapping[str, Model], term: str) -> list[str]:
    """Return the coefficient names of a term such as "species", from the first model that has it."""
    for fit in fits.values():
        with suppress(ValueError):
            return [fit.names[j] for j in fit.positions(term)]
    return [term]


def ridge_plot(
    path: RidgePath, *, best: bool = True, ax: Axes | None = None, title: str | None = None
) -> Axes:
    """Plot each standardized coefficient against the penalty. `best` marks the lowest leave-one-out error."""
    order = [i for i in np.argsort(path.penalties) if path.penalties[i] > 0]  # a log axis cannot show 0
    if len(order) < 2:
        raise ValueError(f"path must have at least 2 positive penalties; got {len(order)}")
    x, coefficients, ax = np.asarray(path.penalties, float)[order], path.standardized[order], prepare_axes(ax)
    y_min, y_max = min(coefficients.min(), 0), max(coefficients.max(), 0)
    width, height = get_size_inches(ax)
    label_y = _separate_positions(coefficients[0], (y_max - y_min) * min(0.27 / height, 1 / len(path.names)))
    decades = np.log10(x[-1] / x[0])
    label_x = x[0] / 10 ** (0.04 * decades)
    ax.set_xscale("log")
    ax.plot(x[[0, -1]], [0, 0], color=colors.muted, linewidth=1)
    for j, name in enumerate(path.names):
        color = resolve_color(COLOR_ROLES[j % len(COLOR_ROLES)])
        ax.plot(x, coefficients[:, j], color=color, linestyle="-" if j < len(COLOR_ROLES) else "--")
        ax.plot([label_x, x[0]], [label_y[j], coefficients[0, j]], color=color, linewidth=0.8)
        text = f"{name}\N{NO-BREAK SPACE}"
        ax.text(
            label_x,
            label_y[j],
            text,
            color=color,
            ha="right",
            va="center",
            size=MIN_FONT_SIZE,
            parse_math=False,
        )
    if best and (penalty := path.best.penalty) > 0:
        ax.axvline(penalty, **REFERENCE_LINE_STYLE)
        label_point(ax, "best", penalty, y_max, "muted")
    label_fraction = min((0.115 * max(map(len, path.names)) + 0.2) / width, 0.5)  # of the axes' width
    powers = np.arange(np.ceil(np.log10(x[0]) - 1e-9), np.log10(x[-1]) + 1e-9, 1 + decades // 7).astype(int)
    if len(powers) > 1:
        ax.set_xticks(
            10.0**powers, [f"{10.0**k:g}" if abs(k) < 4 else f"10{format_superscript(k)}" for k in powers]
        )
        ax.minorticks_off()
    ax.set_xlim(label_x / 10 ** (decades * label_fraction / (1 - label_fraction)), x[-1])
    ax.grid(False, axis="y")
    set_labels(ax, "Penalty, λ", "Coefficient, per SD", title)
    return ax


def _separate_positions(positions: FloatArray, min_gap: float) -> FloatArray:
    """Move `positions` apart, preserving their order, until neighbors differ by at least `min_gap`."""
    order, offsets = np.argsort(positions), min_gap * np.arange(len(positions))
    shifted = positions[order] - offsets
    upper, lower = np.maximum.accumulate(shifted), np.minimum.accumulate(shifted[::-1])[::-1]
    return np.asarray(((upper + lower) / 2 + offsets)[np.argsort(order)])
