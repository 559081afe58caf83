"""Compute a model's curves against one predictor, with the other predictors held at fixed values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from lessonlib.design.base import FittedScale
from lessonlib.inputs import BoolArray, FloatArray, Level, Predictors, validate_choice
from lessonlib.models.model import DesignMixin, Model
from lessonlib.plots.canvas import get_size_inches
from lessonlib.plots.groups import (
    MAX_COLORED_LEVELS,
    STRIP_HALF_WIDTH,
    AxesState,
    assign_strip_positions,
    format_group_label,
    format_level,
    get_axes_state,
    uses_numeric_axis,
)

# Maps a variable's name to one value, or to a list with a value for each curve.
type FixedValues = Mapping[str, Any] | None


@dataclass
class Curve:
    x: FloatArray
    predictors: Predictors  # the first argument of `predict`
    options: dict[str, Any]  # the keyword arguments of `predict`
    key: Level  # the level or values that distinguish it from the other curves; None for a single curve
    label: str


def compute_curves(
    ax: Axes,
    model: DesignMixin,
    against: str | None,
    by: str | None,
    at: FixedValues,
    x_range: tuple[float, float] | None,
) -> list[Curve]:
    """Compute the curves to draw, and add to the title every fixed value that their labels omit."""
    state, at = get_axes_state(ax), dict(at or {})
    group_names = [model.group_name] if model.group_name else []
    for name in [*at, *filter(None, [by])]:
        validate_choice(name, "a predictor of this model", [*model.x_names, *group_names])
    if against is None:
        against = select_x_predictor(model, state.x_name, {*at, by})
        if model.formula and state.x_extremes and x_range is None:
            if state.x_name not in (against, "x"):
                raise ValueError(
                    f"the x axis shows {state.x_name!r}, but the model uses {against!r}; "
                    f"if they are the same variable, pass against={against!r}"
                )
            validate_x_scale(model, against, state)
    validate_choice(against, "a predictor of this model", model.x_names)
    if against in at or against == by:
        raise ValueError(f"{against!r} is on the x axis, so it cannot also be in at or by")
    free_names = [name for name in model.x_names if name != against and name not in at]
    if by is None and state.by_name in [*free_names, *group_names]:
        by = state.by_name
    by = by or next((name for name in free_names if name in model.levels), None)

    varying = {name: list(values) for name, values in at.items() if np.ndim(values)}
    row_levels = None
    if by and by not in at:
        variable = model.get_categorical(by)
        levels, row_levels = list(variable.levels), np.array(variable.levels, dtype=object)[variable.codes]
        if by in group_names and by == state.by_name:  # the points may show only some of the groups
            levels = [level for level in levels if level in state.colored_levels]
        varying = {by: levels} | varying
    labeled_names = list(varying) or list(at)
    fixed = {name: model.typical_values[name] for name in model.x_names if name != against} | at
    unlabeled = {name: value for name, value in fixed.items() if name not in labeled_names}
    rate_options = {} if model.exposure is None else {"exposure": 1}
    _append_title(ax, unlabeled | rate_options)

    curves = []
    for combination in product(*varying.values()):
        values = fixed | dict(zip(varying, combination, strict=True))
        label = ", ".join(format_group_label(name, values[name]) for name in labeled_names)
        key = None if not varying else combination[0] if len(combination) == 1 else combination
        rows = slice(None) if row_levels is None else row_levels == combination[0]
        options: dict[str, Any] = dict(rate_options)
        if model.group_name in values:
            options["groups"] = values[model.group_name]
        values = {name: value for name, value in values.items() if name in model.x_names}
        grids = _create_grids(ax, model, against, rows, x_range)
        for number, (x, grid) in enumerate(grids, 1):
            predictors = FittedScale(values | {against: grid})
            curves.append(Curve(x, predictors, options, key, label if number == len(grids) else ""))
    return curves


def has_too_many_groups(model: DesignMixin, by: str | None) -> bool:
    """Return whether `by` names a mixed model's groups, and there are too many to color."""
    return (
        by == model.group_name and model.groups is not None and len(model.groups.levels) > MAX_COLORED_LEVELS
    )


def compute_plotted_values(model: Model) -> tuple[FloatArray, FloatArray]:
    """Return the outcome and fitted values on the scale of the curves: rates, if there is an exposure."""
    if model.exposure is None:
        return model.y, model.fitted
    return model.y / model.exposure, model.fitted / model.exposure


def select_x_predictor(
    model: DesignMixin, plotted_name: str | None = None, excluded: Collection[str | None] = ()
) -> str:
    """Select the predictor for the x axis: `plotted_name` if the model has it, else the only candidate."""
    names = [name for name in model.x_names if name not in excluded]
    candidates = [name for name in names if name not in model.levels] or names[:1]
    if names.count(plotted_name or "") == 1:
        return str(plotted_name)
    if len(candidates) != 1:
        hint = f"; select one, as in against={candidates[0]!r}" if len(set(candidates)) > 1 else ""
        raise ValueError(f"this plot needs a fit with one predictor; got {len(candidates)}{hint}")
    return candidates[0]


def validate_x_scale(model: DesignMixin, against: str, state: AxesState) -> None:
    """Reject points on a transformed scale: a formula's curve is drawn against the raw column."""
    x = model.data[against]
    if against not in model.levels and (x.min() > max(state.x_extremes) or x.max() < min(state.x_extremes)):
        raise ValueError(
            f"the points lie outside the model's range of {against!r}. If you transformed them, plot the raw "
            'column and call ax.set_xscale("log"); otherwise pass x_range'
        )


def _create_grids(
    ax: Axes, model: DesignMixin, against: str, rows: BoolArray | slice, x_range: tuple[float, float] | None
) -> list[tuple[FloatArray, FloatArray | list[Level]]]:
    """Pair x coordinates with predictor values: one grid if numeric, else a short segment for each level."""
    if against not in model.levels:
        x = model.data[against][rows]
        low, high = (x.min(), x.max()) if x_range is None else x_range
        grid = np.linspace(low, high, 200, dtype=float)
        return [(grid, grid)]
    variable = model.get_categorical(against)
    levels = [variable.levels[code] for code in np.unique(variable.codes[rows])]
    positions = levels if uses_numeric_axis(ax, variable) else assign_strip_positions(ax, levels)
    offsets = np.array([-1.5, 1.5]) * STRIP_HALF_WIDTH
    return [(x + offsets, [level, level]) for x, level in zip(np.array(positions), levels, strict=True)]


def _append_title(ax: Axes, fixed: Mapping[str, Level]) -> None:
    """Append "With name = value, …" to the title, wrapped to the width of `ax`, unless it is present."""
    title, max_length = ax.get_title("left"), int(8 * get_size_inches(ax)[0])
    lines = ["With"]
    for number, (name, value) in enumerate(fixed.items(), 1):
        item = f"{name} = {format_level(value, 3)}" + "," * (number < len(fixed))
        lines[-1:] = [f"{lines[-1]} {item}"] if len(lines[-1] + item) < max_length else [lines[-1], item]
    if fixed and (statement := "\n".join(lines)) not in title:
        ax.set_title(f"{title}\n{statement}".strip(), parse_math=False)
