"""Move a window along the houses' area, and show the slope of price on bedrooms within it."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from lessonlib.algebra import intercept, slope
from lessonlib.datasets import Columns, houses
from lessonlib.inputs import FloatArray
from lessonlib.models.linear import fit
from lessonlib.show.formatting import num
from lessonlib.teaching.scene import (
    Axis,
    EventValue,
    Handle,
    Mark,
    Panel,
    Readout,
    Scene,
    Slider,
    create_band,
    create_segments,
)
from lessonlib.units import axis_label

CENTER_SLIDER = Slider("centre", "Area (sq ft)", 800, 2400, 50)
CONTROLS = [CENTER_SLIDER, Slider("reach", "Half-width", 50, 2000, 50)]
WINDOW_CENTERS = np.arange(CENTER_SLIDER.low, CENTER_SLIDER.high + 1, CENTER_SLIDER.step)
AREA_AXIS = Axis(axis_label("houses", "area"), 300, 3300, [1000, 2000, 3000])
BEDROOMS_AXIS = Axis(axis_label("houses", "bedrooms"), -0.5, 5.5, range(6))
PRICE_AXIS = Axis(axis_label("houses", "price"), 0, 520, [0, 200, 400])
SLOPE_AXIS = Axis("$1000s/bedroom", -100, 50, [-100, -50, 0, 50])
MAX_DOT_COUNT = 220


@dataclass(frozen=True)
class State:
    centre: float = 1500
    reach: float = 100  # the half-width of the window


def act(state: State, event: str, value: EventValue) -> State:
    return replace(state, centre=CENTER_SLIDER.round_value(round(value[0], -1))) if value else state


def scene(state: State) -> Scene:
    sales = _load_sales()
    in_window = abs(sales.area - state.centre) <= state.reach
    window_slope = slope(sales.bedrooms[in_window], sales.price[in_window])
    unadjusted, adjusted = _compute_overall_slopes()
    readouts = [
        Readout("Houses", in_window.sum(), "data", 3),
        Readout("Window slope", num(window_slope, 1), "fit", 3),
        Readout("Unadjusted", num(unadjusted, 1), "muted", 3),
        Readout("Adjusted", num(adjusted, 1), "smooth", 3),
    ]
    areas = sales.area[in_window]
    note = (
        f"From {areas.min()} to {areas.max()} sq ft, houses with one more bedroom average "
        f"${1000 * round(abs(window_slope), 1):,.0f} {'less' if window_slope < 0 else 'more'}.\n"
        "The plots show a sample of the houses, but the slopes use them all."
    )
    panels = [
        _create_area_panel(state, in_window),
        _create_bedrooms_panel(in_window),
        _create_slope_panel(state, window_slope),
    ]
    return Scene(panels, readouts, note, "ab cb")


@cache
def _load_sales() -> Columns:
    """Load the houses in random order, so that the first `MAX_DOT_COUNT` rows are a random sample."""
    sales = Columns(dict(houses(plain=True).items()))
    rng = np.random.default_rng(1)
    sales.jittered_bedrooms = sales.bedrooms + rng.uniform(-0.2, 0.2, len(sales.price))
    order = rng.permutation(len(sales.price))
    return Columns({name: values[order] for name, values in sales.items()})


@cache
def _compute_overall_slopes() -> tuple[float, float]:
    """Compute the bedroom slope for all houses: unadjusted, and adjusted for area."""
    sales = _load_sales()
    return slope(sales.bedrooms, sales.price), fit([sales.bedrooms, sales.area], sales.price).coef[1]


def _create_area_panel(state: State, in_window: NDArray[np.bool_]) -> Panel:
    sales = _load_sales()
    area, price = sales.area[:MAX_DOT_COUNT], sales.price[:MAX_DOT_COUNT]
    mask = in_window[:MAX_DOT_COUNT]
    edges = [state.centre - state.reach, state.centre + state.reach]
    marks = [
        create_band(edges, [PRICE_AXIS.low] * 2, [PRICE_AXIS.high] * 2, "fit", 0.16),
        Mark("dots", area[~mask], price[~mask], "muted", 3, 0.45),
        Mark("dots", area[mask], price[mask], "data", 3.5),
    ]
    step = (CENTER_SLIDER.step, 0)
    handle = Handle("window", state.centre, 0.88 * PRICE_AXIS.high, step, "The window of areas")
    return Panel(AREA_AXIS, PRICE_AXIS, marks, "Window on area", handles=[handle])


def _create_bedrooms_panel(in_window: NDArray[np.bool_]) -> Panel:
    sales = _load_sales()
    rows = np.flatnonzero(in_window)[:MAX_DOT_COUNT]
    marks = [
        Mark("dots", sales.jittered_bedrooms[rows], sales.price[rows], "data", 4, 0.65),
        Mark("dashes", *_compute_line_endpoints(sales.bedrooms, sales.price), "muted", 2.5),
        Mark("line", *_compute_line_endpoints(sales.bedrooms[in_window], sales.price[in_window]), "fit", 4.5),
    ]
    legend = {"These houses": "fit", "All houses": "muted"}
    return Panel(BEDROOMS_AXIS, PRICE_AXIS, marks, "Within the window", key=legend)


def _compute_line_endpoints(x: FloatArray, y: FloatArray) -> tuple[FloatArray, FloatArray]:
    x_limits = np.array([x.min(), x.max()])
    return x_limits, intercept(x, y) + slope(x, y) * x_limits


@lru_cache
def _compute_window_slopes(half_width: float) -> FloatArray:
    """Compute the bedroom slope within `half_width` of each of `WINDOW_CENTERS`."""
    sales = _load_sales()
    x, y = sales.bedrooms, sales.price
    windows = abs(sales.area - WINDOW_CENTERS[:, None]) <= half_width
    n, sum_x, sum_y, sum_xx, sum_xy = (windows @ np.column_stack([np.ones(len(x)), x, y, x * x, x * y])).T
    return np.asarray((sum_xy - sum_x * sum_y / n) / (sum_xx - sum_x**2 / n))


def _create_slope_panel(state: State, window_slope: float) -> Panel:
    unadjusted, adjusted = _compute_overall_slopes()
    marks = [
        create_segments(AREA_AXIS.low, 0, AREA_AXIS.high, 0, "ink", 1),
        Mark("dashes", [AREA_AXIS.low, AREA_AXIS.high], [unadjusted] * 2, "muted", 2.5),
        create_segments(AREA_AXIS.low, adjusted, AREA_AXIS.high, adjusted, "smooth", 2.5),
        Mark("line", WINDOW_CENTERS, _compute_window_slopes(state.reach), "fit", 2.5),
        Mark("dots", [state.centre], [window_slope], "fit", 7),
    ]
    return Panel(AREA_AXIS, SLOPE_AXIS, marks, "Slope in each window")
