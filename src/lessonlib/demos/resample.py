"""Repeat a study, and show the slope's sampling distribution and the coverage of its confidence interval."""

from dataclasses import dataclass, replace

import numpy as np

from lessonlib.algebra import sxx
from lessonlib.demos._sampling import (
    DRAW_BUTTONS,
    DRAW_COUNTS,
    LIMIT_NOTE,
    create_histogram,
    create_interval_marks,
    describe_clipped_slopes,
)
from lessonlib.inputs import FloatArray, validate_integer
from lessonlib.repetition import Intervals, Studies, repeat_study
from lessonlib.show.formatting import num, percent
from lessonlib.teaching.scene import Axis, EventValue, Mark, Panel, Readout, Scene, Slider, create_segments

CONTROLS = [
    Slider("n", "Sample size, n", 5, 100, 1),
    Slider("sigma", "Error SD, σ", 0.5, 4, 0.1, decimals=1),
    Slider("spread", "Spread of x", 2, 10, 0.5, decimals=1),
    *DRAW_BUTTONS,
]
TRUE_INTERCEPT, TRUE_SLOPE = 2, 0.5
MAX_SAMPLE_COUNT, VISIBLE_SAMPLE_COUNT = 1000, 25
BIN_EDGES = np.linspace(-0.5, 1.5, 51)
SLOPE_AXIS = Axis("Estimated slope", BIN_EDGES[0], BIN_EDGES[-1], [-0.5, 0, 0.5, 1, 1.5])


@dataclass(frozen=True)
class State:
    seed: int = 1
    n: int = 20
    sigma: float = 2
    spread: float = 10  # the width of the range of x
    samples: int = 100


def act(state: State, event: str, value: EventValue) -> State:
    if event == "restart":
        return replace(state, seed=state.seed + 1, samples=1)
    return replace(state, samples=min(state.samples + DRAW_COUNTS[event], MAX_SAMPLE_COUNT))


def _simulate_studies(state: State) -> Studies:
    """Simulate `state.samples` studies. Raising that count leaves the earlier studies unchanged."""
    count = validate_integer(state.samples, "samples", 1)
    x_range = (5 - state.spread / 2, 5 + state.spread / 2)
    return repeat_study(count, state.n, TRUE_INTERCEPT, TRUE_SLOPE, state.sigma, x_range, seed=state.seed)


def scene(state: State) -> Scene:
    studies = _simulate_studies(state)
    slopes, intervals = studies.slopes, studies.slope_intervals
    se = state.sigma / np.sqrt(sxx(studies.x))
    readouts = [
        Readout("Samples", state.samples),
        Readout("Last slope", num(slopes[-1], 3), "fit"),
        Readout("Coverage", percent(studies.coverage, 1), "data"),
        Readout("SD of the slopes", num(slopes.std(ddof=1), 3) if len(slopes) > 1 else "–", "data", 3),
        Readout("Theory: σ / √Sxx", num(se, 3), "smooth", 3),
    ]
    note = f"{intervals.covers.sum()} of {state.samples} intervals cover the true slope, {TRUE_SLOPE}."
    note += describe_clipped_slopes(slopes, BIN_EDGES)
    if state.samples >= MAX_SAMPLE_COUNT:
        note += LIMIT_NOTE
    panels = [
        _create_sample_panel(studies),
        _create_histogram_panel(slopes, se),
        _create_interval_panel(intervals),
    ]
    return Scene(panels, readouts, note, "ab ac")


def _create_sample_panel(studies: Studies) -> Panel:
    x_limits, rows = np.array([-0.5, 10.5]), slice(-VISIBLE_SAMPLE_COUNT, None)
    endpoints = studies.intercepts[rows, None] + studies.slopes[rows, None] * x_limits
    marks = [
        create_segments(x_limits[0], endpoints[:-1, 0], x_limits[1], endpoints[:-1, 1], "fit", 1.2, 0.3),
        Mark("dots", studies.x, studies.y[-1], "data", 6 if len(studies.x) <= 40 else 4.5),
        Mark("dashes", x_limits, TRUE_INTERCEPT + TRUE_SLOPE * x_limits, "ink", 2.5),
        Mark("line", x_limits, endpoints[-1], "fit", 4),
    ]
    x_axis, y_axis = Axis("x", x_limits[0], x_limits[1], [0, 5, 10]), Axis("y", -6, 16, range(-5, 16, 5))
    return Panel(x_axis, y_axis, marks, "The last sample", key={"Fitted lines": "fit", "True line": "ink"})


def _create_histogram_panel(slopes: FloatArray, se: float) -> Panel:
    histogram = create_histogram(slopes, BIN_EDGES, "data", 0.7)
    grid = TRUE_SLOPE + se * np.linspace(-4, 4, 61)
    density = np.exp(-(((grid - TRUE_SLOPE) / se) ** 2) / 2) / (se * np.sqrt(2 * np.pi))
    expected_counts = len(slopes) * (BIN_EDGES[1] - BIN_EDGES[0]) * density
    y_max = 10 * np.ceil(1.05 * max(*histogram.y, expected_counts.max()) / 10)
    marks = [
        histogram,
        Mark("line", grid, expected_counts, "smooth", 2.5),
        Mark("dashes", [TRUE_SLOPE, TRUE_SLOPE], [0, y_max], "ink", 2),
        Mark("dots", slopes[-1:], [0], "fit", 7),
    ]
    return Panel(SLOPE_AXIS, Axis("Samples", 0, y_max, [0, y_max / 2, y_max]), marks, "Sampling distribution")


def _create_interval_panel(intervals: Intervals) -> Panel:
    rows = slice(-VISIBLE_SAMPLE_COUNT, None)
    marks = create_interval_marks(
        intervals.lower[rows], intervals.upper[rows], intervals.covers[rows], TRUE_SLOPE, VISIBLE_SAMPLE_COUNT
    )
    y_axis = Axis("Newest on top", 0, VISIBLE_SAMPLE_COUNT + 1, [])
    return Panel(SLOPE_AXIS, y_axis, marks, "Latest 95% intervals")
