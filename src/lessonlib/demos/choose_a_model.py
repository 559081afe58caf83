"""Fit polynomials to the lakes, and extrapolate their confidence and prediction bands."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from lessonlib.datasets import lakes
from lessonlib.inputs import FloatArray
from lessonlib.models.linear import fit
from lessonlib.show.formatting import num
from lessonlib.teaching.scene import (
    Axis,
    Choice,
    EventValue,
    Handle,
    Label,
    Mark,
    Panel,
    Readout,
    Scene,
    Slider,
    Toggle,
    create_band,
    create_segments,
)
from lessonlib.units import axis_label

DENSITY_SLIDER = Slider("at", "Predict at", 250, 3000, 50)
CONTROLS = [
    Choice("degree", "Degree", [(degree, str(degree)) for degree in range(1, 6)]),
    Toggle("log", "Log debris"),
    Toggle("log_x", "Log trees"),
    Toggle("log_axis", "Log axis"),
    DENSITY_SLIDER,
]
DENSITY_AXIS = Axis(axis_label("lakes", "tree_density"), 200, 3050, range(500, 3001, 500))
DEBRIS_AXIS = Axis(axis_label("lakes", "debris_area"), -150, 450, range(-100, 401, 100))
LOG_DEBRIS_AXIS = Axis(DEBRIS_AXIS.label, -1.6, 4.6, [0.1, 1, 10, 100, 1000, 10_000], np.log10)
GRID = np.linspace(DENSITY_AXIS.low, DENSITY_AXIS.high, 77)


@dataclass(frozen=True)
class State:
    degree: int = 1
    log: bool = False  # whether to model the log of the outcome
    log_x: bool = False
    log_axis: bool = False  # changes the plot, not the model
    at: float = 1500


class Curves(NamedTuple):
    """Hold a band's values on `GRID`, followed by its values at the selected density."""

    fit: FloatArray
    lower: FloatArray
    upper: FloatArray


def act(state: State, event: str, value: EventValue) -> State:
    return replace(state, at=DENSITY_SLIDER.round_value(round(value[0], -1))) if value else state


@cache
def _load_lakes() -> tuple[FloatArray, FloatArray]:
    data = lakes(plain=True)
    return data.tree_density, data.debris_area


def scene(state: State) -> Scene:
    x, y = _load_lakes()
    model = fit(np.log(x) if state.log_x else x, np.log(y) if state.log else y, state.degree)
    new_x = np.append(GRID, state.at)

    def predict_band(interval: str) -> Curves:
        band = model.predict(np.log(new_x) if state.log_x else new_x, interval)
        with np.errstate(over="ignore"):
            values = np.array([band.fit, band.lower, band.upper])
            return Curves(*(np.exp(values) if state.log else values))

    confidence, prediction = predict_band("confidence"), predict_band("prediction")
    readouts = [
        Readout("R², log scale" if state.log else "R²", num(model.r_squared, 3), span=3),
        Readout("Adjusted R²", num(model.adj_r_squared, 3), span=3),
        Readout("Geometric mean" if state.log else "Mean", _format_area(confidence.fit[-1]), "fit", 3),
        Readout("t, highest power", num(model.t[-1]), span=3),
        Readout("Confidence interval", _format_interval(confidence), "fit", 6),
        Readout("Prediction interval", _format_interval(prediction), "smooth", 6),
    ]
    is_interpolation = x.min() <= state.at <= x.max()
    description = "within the data" if is_interpolation else "outside the data: this is extrapolation"
    note = f"{num(state.at, 0)} trees per km is {description}."
    if prediction.lower[-1] < 0:
        note += " The prediction interval includes negative areas."
    return Scene([_create_panel(state, confidence, prediction)], readouts, note)


def _create_panel(state: State, confidence: Curves, prediction: Curves) -> Panel:
    (x, y), at, y_axis = _load_lakes(), state.at, DEBRIS_AXIS
    if state.log_axis:
        y_axis, y = LOG_DEBRIS_AXIS, _compute_log10(y)
        confidence, prediction = (Curves(*map(_compute_log10, band)) for band in (confidence, prediction))
    low, high = y_axis.low, y_axis.high
    marks = [
        create_band([axis_limit, data_limit], [low, low], [high, high], "muted", 0.1)
        for axis_limit, data_limit in [(DENSITY_AXIS.low, x.min()), (DENSITY_AXIS.high, x.max())]
    ]
    for band, role, opacity, width in [(prediction, "smooth", 0.11, 4), (confidence, "fit", 0.2, 8)]:
        marks += [
            create_band(GRID, band.lower[:-1], band.upper[:-1], role, opacity),
            *(Mark("line", GRID, limit[:-1], role, 1.2, 0.8) for limit in (band.lower, band.upper)),
            create_segments(at, band.lower[-1], at, band.upper[-1], role, width),
        ]
    marks += [Mark("line", GRID, confidence.fit[:-1], "fit", 4), Mark("dots", x, y, "data", 7)]
    marks.insert(0, Mark("dashes", [at, at], [low, high], "ink", 1.5))
    if not state.log_axis:
        marks.insert(0, create_segments(DENSITY_AXIS.low, 0, DENSITY_AXIS.high, 0, "muted", 1.5))
    handle_y, step = low + (high - low) / 12, (DENSITY_SLIDER.step, 0)
    return Panel(
        DENSITY_AXIS,
        y_axis,
        marks,
        labels=[Label((x.max() + DENSITY_AXIS.high) / 2, low, "no data", "muted")],
        handles=[Handle("marker", at, handle_y, step, "Where to predict", "ink", hollow=True)],
        key={"95% confidence band": "fit", "95% prediction band": "smooth"},
    )


def _compute_log10(area: FloatArray) -> FloatArray:
    """Take the log of `area`, mapping values of 0 or less to a point below the axis."""
    return np.log10(np.maximum(area, 1e-9))


def _format_interval(band: Curves) -> str:
    return f"{_format_area(band.lower[-1])} to {_format_area(band.upper[-1])}"


def _format_area(area: float) -> str:
    return "over 10⁶" if area > 1e6 else str(num(area, 1))
