"""Move or remove a lake, and show its leverage and influence."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from lessonlib.datasets import lakes
from lessonlib.diagnostics import cooks_contour
from lessonlib.inputs import validate_choice
from lessonlib.models.linear import Fit, fit
from lessonlib.show.formatting import num
from lessonlib.teaching.scene import (
    Axis,
    Button,
    EventValue,
    Handle,
    Label,
    Mark,
    Panel,
    Readout,
    Scene,
    create_segments,
)
from lessonlib.units import axis_label

CONTROLS = [Button("remove", "Remove", key="Delete"), Button("reset", "Reset all")]
DENSITY_AXIS = Axis(axis_label("lakes", "tree_density"), 400, 3200, [1000, 2000, 3000])
DEBRIS_AXIS = Axis(axis_label("lakes", "debris_area"), -15, 320, [0, 100, 200, 300])
MIN_LAKE_COUNT = 4
INSTRUCTIONS = "Drag any lake. An extreme x gives leverage; with a large residual, it gives influence."


@dataclass(frozen=True)
class State:
    lake: str = "Tenderfoot"  # the selected lake
    moved: dict[str, list[float]] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)


@cache
def _load_original_points() -> dict[str, list[float]]:
    data = lakes(plain=True)
    points = np.column_stack([data.tree_density, data.debris_area]).tolist()
    return dict(zip(data.lake, points, strict=True))


@cache
def _fit_original_line() -> Fit:
    return fit(*np.transpose(list(_load_original_points().values())))


def act(state: State, event: str, value: EventValue) -> State:
    if event == "reset":
        return State(state.lake)
    if event == "remove":
        removed = sorted(set(state.removed) ^ {state.lake})
        if len(_load_original_points()) - len(removed) < MIN_LAKE_COUNT:
            raise ValueError(f"Keep at least {MIN_LAKE_COUNT} lakes: the diagnostics need that many.")
        return replace(state, removed=removed)
    if value is None:  # the handle is selected, but has not moved
        return replace(state, lake=event)
    return replace(state, lake=event, moved=state.moved | {event: [round(value[0]), max(round(value[1]), 0)]})


def scene(state: State) -> Scene:
    for name in (state.lake, *state.moved, *state.removed):
        validate_choice(name, "lake", list(_load_original_points()))
    points = _load_original_points() | state.moved
    included = [name for name in points if name not in state.removed]
    model = fit(*np.transpose([points[name] for name in included]), names="tree density")
    scatter_panel, influence_panel = (
        _create_scatter_panel(state, points, model),
        _create_influence_panel(model),
    )
    h = r = d = "–"
    note = f"{state.lake} is excluded from the fit. The dashed line is the fit to the original data."
    if state.lake in included:
        i, (x, y) = included.index(state.lake), points[state.lake]
        leverage, residual = model.leverage[i], model.standardized_residuals[i]
        h, r, d = str(num(leverage, 3)), str(num(residual)), str(num(model.cooks_distance[i], 3))
        scatter_panel.marks.insert(0, create_segments(x, y, x, model.fitted[i], "residual", 2.5))
        influence_panel.marks.append(Mark("dots", [leverage], [residual], "residual", 9))
        note = f"{state.lake} is at {x:g} trees and {y:g} m² of debris per km.\n{INSTRUCTIONS}"
    readouts = [
        Readout("Lake", state.lake, "residual", 3),
        Readout("Cook's distance", d, "residual", 3),
        Readout("Leverage", h, span=3),
        Readout("Std. residual", r, span=3),
        Readout("Slope", num(model.slope, 4), "fit", 3),
        Readout("Original slope", num(_fit_original_line().slope, 4), "muted", 3),
        Readout("Intercept", num(model.intercept, 1), "fit", 3),
        Readout("R²", num(model.r_squared, 3), span=3),
    ]
    caption = "Remove" if state.lake in included else "Restore"
    return Scene([scatter_panel, influence_panel], readouts, note, "aaaaabbb", {"remove": caption})


def _create_scatter_panel(state: State, points: dict[str, list[float]], model: Fit) -> Panel:
    x_limits = np.array([DENSITY_AXIS.low, DENSITY_AXIS.high])
    marks = [
        Mark("dashes", x_limits, np.asarray(_fit_original_line().predict(x_limits)), "muted", 2),
        Mark("line", x_limits, np.asarray(model.predict(x_limits)), "fit", 4),
    ]
    roles = dict.fromkeys(points, "data") | {state.lake: "residual"}
    handles = [
        Handle(name, x, y, (50, 5), name, roles[name], hollow=name in state.removed)
        for name, (x, y) in points.items()
    ]
    x, y = points[state.lake]
    # The label goes on the side away from the line, unless the point is at the panel's edge.
    is_below = y > 290 or 20 < y < model.intercept + model.slope * x
    label = Label(
        x, y, state.lake, "residual", "right" if x > 2700 else "left" if x < 800 else "center", is_below
    )
    return Panel(DENSITY_AXIS, DEBRIS_AXIS, marks, "The lakes", labels=[label], handles=handles)


def _create_influence_panel(model: Fit) -> Panel:
    h = np.linspace(0.04, 1, 49)
    contours = [sign * cooks_contour(h, distance, 2) for distance in (0.5, 1) for sign in (1, -1)]
    marks = [Mark("dashes", h, contour, "muted", 1.5) for contour in contours]
    labels = [
        Label(0.6, float(cooks_contour(0.6, 1, 2)), "D = 1", "muted", "left"),
        Label(0.62, float(cooks_contour(0.62, 0.5, 2)), "D = 0.5", "muted", below=True),
    ]
    marks.append(Mark("dots", model.leverage, model.standardized_residuals, "data", 6, 0.9))
    x_axis, y_axis = (
        Axis("Leverage", 0, 1, [0, 0.5, 1]),
        Axis("Standardised residual", -4, 4, range(-4, 5, 2)),
    )
    return Panel(x_axis, y_axis, marks, "Influence", labels=labels)
