"""Resample one small sample of houses with replacement, and build the bootstrap distribution of the slope.

The slides of lecture 10 call `sample_of`, `times_drawn` and `lines`, so those names are public.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lessonlib.datasets import houses
from lessonlib.demos._sampling import (
    DRAW_BUTTONS,
    DRAW_COUNTS,
    LIMIT_NOTE,
    create_histogram,
    describe_clipped_slopes,
)
from lessonlib.inputs import FloatArray, validate_integer
from lessonlib.models.linear import Fit, fit
from lessonlib.show.formatting import num
from lessonlib.teaching.scene import (
    Axis,
    Button,
    EventValue,
    Mark,
    Panel,
    Readout,
    Scene,
    Slider,
    create_segments,
)
from lessonlib.units import axis_label

CONTROLS = [Slider("n", "Sample size, n", 15, 150, 5), *DRAW_BUTTONS, Button("new_sample", "New sample")]
MAX_RESAMPLE_COUNT = 1000
MIN_RESAMPLES_FOR_INTERVAL = 100
VISIBLE_LINE_COUNT = 20
BIN_EDGES = np.linspace(0, 0.25, 76)
AREA_LIMITS = np.array([300.0, 4500.0])


@dataclass(frozen=True)
class State:
    sample: int = 5  # the seed that selects the houses
    seed: int = 1  # the seed of the resamples
    n: int = 40
    resamples: int = 1


def act(state: State, event: str, value: EventValue) -> State:
    if event == "restart":
        return replace(state, seed=state.seed + 1, resamples=1)
    if event == "new_sample":
        return replace(state, sample=state.sample + 1)
    return replace(state, resamples=min(state.resamples + DRAW_COUNTS[event], MAX_RESAMPLE_COUNT))


@cache
def _load_population() -> tuple[FloatArray, FloatArray]:
    data = houses(plain=True)
    return data.area, data.price


@cache
def _create_axes() -> tuple[Axis, Axis]:
    x_axis = Axis(axis_label("houses", "area"), AREA_LIMITS[0], AREA_LIMITS[1], [1000, 2000, 3000, 4000])
    return x_axis, Axis(axis_label("houses", "price"), 0, 780, [0, 200, 400, 600])


def sample_of(state: State) -> Fit:
    """Fit price on area to a random sample of `state.n` houses."""
    area, price = _load_population()
    rows = np.random.default_rng(state.sample).permutation(len(area))[: state.n]
    return fit(area[rows], price[rows])


def times_drawn(state: State) -> FloatArray:
    """Count how often each house (column) occurs in each resample (row).

    Raising `state.resamples` appends rows and leaves the earlier ones unchanged.
    """
    resample_count, n = validate_integer(state.resamples, "resamples", 1), state.n
    indices = np.random.default_rng(state.seed).integers(n, size=(resample_count, n), dtype=np.int32)
    indices += n * np.arange(resample_count, dtype=np.int32)[:, None]
    return np.bincount(indices.ravel(), minlength=resample_count * n).reshape(resample_count, n).astype(float)


def lines(sample: Fit, counts: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Compute the intercept and slope of every resample from its means of x, y, x² and xy."""
    x, y = sample.x, sample.y
    x_bar, y_bar, xx, xy = (np.vecdot(counts, values) / sample.n for values in (x, y, x * x, x * y))
    slopes = (xy - x_bar * y_bar) / (xx - x_bar**2)
    return y_bar - slopes * x_bar, slopes


def scene(state: State) -> Scene:
    sample, counts = sample_of(state), times_drawn(state)
    intercepts, slopes = lines(sample, counts)
    has_interval = state.resamples >= MIN_RESAMPLES_FOR_INTERVAL
    interval = np.quantile(slopes, [0.025, 0.975]) if has_interval else np.array([])
    interval_text = " to ".join(str(num(limit, 3)) for limit in interval) or "–"
    readouts = [
        Readout("Resamples", state.resamples),
        Readout("Last slope", num(slopes[-1], 3), "fit"),
        Readout("Estimate", num(sample.slope, 3)),
        Readout("Classical SE", num(sample.se[1], 4), span=3),
        Readout("Bootstrap SE", num(slopes.std(ddof=1), 4) if len(slopes) > 1 else "–", "data", 3),
        Readout("95% percentile interval", interval_text, "smooth", 6),
    ]
    note = f"Larger dots were drawn more often. The {np.sum(counts[-1] == 0)} grey houses were not drawn."
    note += describe_clipped_slopes(slopes, BIN_EDGES)
    if state.resamples >= MAX_RESAMPLE_COUNT:
        note += LIMIT_NOTE
    endpoints = intercepts[-VISIBLE_LINE_COUNT:, None] + slopes[-VISIBLE_LINE_COUNT:, None] * AREA_LIMITS
    panels = [
        _create_resample_panel(sample, counts[-1], endpoints),
        _create_histogram_panel(slopes, sample.slope, interval),
    ]
    return Scene(panels, readouts, note, "a a a a a b b b b")


def _create_resample_panel(sample: Fit, counts: FloatArray, endpoints: FloatArray) -> Panel:
    x, y, radius = sample.x, sample.y, 4.5 if sample.n < 100 else 3
    marks = [
        create_segments(
            AREA_LIMITS[0], endpoints[:-1, 0], AREA_LIMITS[1], endpoints[:-1, 1], "fit", 1.2, 0.25
        ),
        Mark("dots", x[counts == 0], y[counts == 0], "muted", 0.8 * radius, 0.45),
        *(
            Mark("dots", x[counts == count], y[counts == count], "data", radius * count**0.5, 0.75)
            for count in np.unique(counts[counts > 0]).tolist()
        ),
        Mark("dashes", AREA_LIMITS, sample.intercept + sample.slope * AREA_LIMITS, "ink", 2.5),
        Mark("line", AREA_LIMITS, endpoints[-1], "fit", 3.5),
    ]
    legend = {"Resample": "fit", "Original sample": "ink"}
    return Panel(*_create_axes(), marks, "The last resample", key=legend)


def _create_histogram_panel(slopes: FloatArray, sample_slope: float, interval: FloatArray) -> Panel:
    histogram = create_histogram(slopes, BIN_EDGES, "data", 0.7)
    y_max = 10 * np.ceil(1.05 * max(*histogram.y, 1) / 10)
    marks = [
        histogram,
        create_segments(interval, 0, interval, y_max, "smooth", 2.5),
        Mark("dashes", [sample_slope, sample_slope], [0, y_max], "ink", 2),
        Mark("dots", slopes[-1:], [0], "fit", 7),
    ]
    x_axis = Axis("Slope ($1000s per sq ft)", BIN_EDGES[0], BIN_EDGES[-1], [0, 0.1, 0.2])
    return Panel(x_axis, Axis("Count", 0, y_max, [0, y_max / 2, y_max]), marks, "Bootstrap distribution")
