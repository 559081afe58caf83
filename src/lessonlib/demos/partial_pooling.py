"""Remove a neighbourhood's houses, and show its intercept shrink towards the overall mean."""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from lessonlib.datasets import Columns, houses
from lessonlib.inputs import BoolArray, validate_integer
from lessonlib.models.mixed import fit_mixed_model
from lessonlib.show.formatting import num
from lessonlib.teaching.scene import (
    Axis,
    Button,
    Choice,
    EventValue,
    Mark,
    Panel,
    Readout,
    Scene,
    Slider,
    create_segments,
)
from lessonlib.units import axis_label

NEIGHBORHOODS = ["Northridge Heights", "Timberland", "Old Town"]
MAX_HOUSE_COUNT = 30
CONTROLS = [
    Choice("neighbourhood", "Neighbourhood", [(name, name) for name in NEIGHBORHOODS]),
    Slider("n", "Houses", 0, MAX_HOUSE_COUNT, 1),
    Button("new_sample", "Other houses"),
]
CENTER = 1500  # in sq ft; an intercept is the mean price at this area
AREA_AXIS = Axis(axis_label("houses", "area"), 400, 3700, [1000, 2000, 3000])
PRICE_AXIS = Axis(axis_label("houses", "price"), 0, 700, [0, 200, 400, 600])
SIZE_AXIS = Axis("Houses (log scale)", -0.25, 2.7, [1, 10, 100], np.log10)


@dataclass(frozen=True)
class State:
    seed: int = 1  # determines the order in which houses are removed
    neighbourhood: str = NEIGHBORHOODS[0]
    n: int = MAX_HOUSE_COUNT


class Intercepts(NamedTuple):
    """Hold the intercepts at `CENTER`. The dicts have an entry for each neighbourhood that has houses."""

    unpooled: dict[str, float]  # each neighbourhood's own mean, adjusted for area with the common slope
    partial: dict[str, float]
    overall: float
    weight: float  # the selected neighbourhood's weight on its own mean
    slope: float
    sizes: dict[str, int]


def act(state: State, event: str, value: EventValue) -> State:
    return replace(state, seed=state.seed + 1)


@cache
def _load_sales() -> Columns:
    """Load the houses, with an integer code for each neighbourhood, which is faster to group by than text."""
    data = houses(plain=True)
    names, codes = np.unique(data.neighbourhood, return_inverse=True)
    return Columns(area=data.area.astype(float), price=data.price, code=codes, neighbourhood=names[codes])


@cache
def _find_houses(neighborhood: str) -> BoolArray:
    return np.asarray(_load_sales().neighbourhood == neighborhood)


def select_rows(state: State) -> BoolArray:
    """Select `state.n` random houses of the selected neighbourhood, and every house of the others."""
    is_selected = _find_houses(state.neighbourhood)
    order = np.random.default_rng(state.seed).permutation(np.flatnonzero(is_selected))
    is_included = ~is_selected
    is_included[order[: validate_integer(state.n, "n", 0)]] = True
    return is_included


def estimate_intercepts(state: State) -> Intercepts:
    """Fit `price ~ area` with random intercepts to the rows of `select_rows`, by REML."""
    sales, rows = _load_sales(), select_rows(state)
    x, y, codes = sales.area[rows] - CENTER, sales.price[rows], sales.code[rows]
    model = fit_mixed_model(x, y, groups=codes)
    sums, counts = np.bincount(codes, y - model.slope * x), np.bincount(codes)
    present_codes, first_rows = np.unique(codes, return_index=True)
    code_by_name = dict(
        zip(
            sales.neighbourhood[np.flatnonzero(rows)[first_rows]].tolist(),
            present_codes.tolist(),
            strict=True,
        )
    )
    return Intercepts(
        unpooled={name: float(sums[code] / counts[code]) for name, code in code_by_name.items()},
        partial={name: model.intercept + model.group_effects[code] for name, code in code_by_name.items()},
        overall=model.intercept,
        weight=model.group_weights[code_by_name[state.neighbourhood]] if state.n else 0.0,
        slope=model.slope,
        sizes={name: int(counts[code]) for name, code in code_by_name.items()},
    )


def scene(state: State) -> Scene:
    intercepts = estimate_intercepts(state)
    unpooled = intercepts.unpooled.get(state.neighbourhood)
    partial = intercepts.partial.get(state.neighbourhood, intercepts.overall)
    readouts = [
        Readout("No pooling", "–" if unpooled is None else num(unpooled, 1), "smooth", 3),
        Readout("Overall mean", num(intercepts.overall, 1), "ink", 3),
        Readout("Partial pooling", num(partial, 1), "fit", 3),
        Readout("Weight", num(intercepts.weight, 2), span=3),
    ]
    note = (
        "Partial pooling = weight × no pooling + (1 − weight) × overall mean.\n"
        f"Each intercept is the mean price at {CENTER} sq ft, in $1000s."
    )
    if unpooled is None:
        note = "With no houses, this is a new group: its predicted intercept is the overall mean."
    panels = [
        _create_house_panel(state, intercepts, unpooled, partial),
        _create_intercept_panel(state.neighbourhood, intercepts),
    ]
    return Scene(panels, readouts, note, "ab")


def _create_house_panel(
    state: State, intercepts: Intercepts, unpooled: float | None, partial: float
) -> Panel:
    sales, is_included = _load_sales(), select_rows(state)
    is_selected = _find_houses(state.neighbourhood)
    is_removed = select_rows(replace(state, n=MAX_HOUSE_COUNT)) & ~is_included
    x_limits = np.array([AREA_AXIS.low, AREA_AXIS.high])
    offsets = intercepts.slope * (x_limits - CENTER)
    marks = [
        Mark("dots", sales.area[is_removed], sales.price[is_removed], "muted", 4, 0.3),
        Mark("dashes", x_limits, intercepts.overall + offsets, "ink", 2),
        Mark("line", x_limits, partial + offsets, "fit", 5),
        *([] if unpooled is None else [Mark("line", x_limits, unpooled + offsets, "smooth", 2.5)]),
        Mark(
            "dots", sales.area[is_selected & is_included], sales.price[is_selected & is_included], "data", 6
        ),
    ]
    legend = {"No pooling": "smooth", "Partial pooling": "fit", "Overall mean": "ink"}
    return Panel(AREA_AXIS, PRICE_AXIS, marks, state.neighbourhood, key=legend)


def _create_intercept_panel(selected_name: str, intercepts: Intercepts) -> Panel:
    x = np.log10(list(intercepts.sizes.values()))
    unpooled, partial = (
        np.array(list(values.values())) for values in (intercepts.unpooled, intercepts.partial)
    )
    is_selected = np.array(list(intercepts.sizes)) == selected_name
    marks = [Mark("dashes", [SIZE_AXIS.low, SIZE_AXIS.high], [intercepts.overall] * 2, "ink", 2)]
    for rows, radius, opacity in [(~is_selected, 4, 0.5), (is_selected, 9, 1)]:
        marks += [
            create_segments(x[rows], unpooled[rows], x[rows], partial[rows], "muted", radius / 3, opacity),
            Mark("dots", x[rows], unpooled[rows], "smooth", radius, opacity),
            Mark("dots", x[rows], partial[rows], "fit", 0.8 * radius, opacity),
        ]
    y_min, y_max = min(90, unpooled.min() - 15), max(410, unpooled.max() + 15)
    y_axis = Axis("Intercept ($1000s)", y_min, y_max, [100, 200, 300, 400])
    return Panel(SIZE_AXIS, y_axis, marks, "All neighbourhoods")
