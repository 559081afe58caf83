"""Choose a third variable's causal role, and compare the unadjusted and adjusted effects of X on Y.

The slides of lecture 9 call `estimates`, so that name is public.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from lessonlib.demos._sampling import DRAW_BUTTONS, DRAW_COUNTS, LIMIT_NOTE, create_histogram
from lessonlib.inputs import FloatArray, validate_integer
from lessonlib.show.formatting import num
from lessonlib.teaching.scene import Axis, Choice, EventValue, Label, Mark, Panel, Readout, Scene, Slider

ROLE_NOTES = {
    "confounder": "Z affects both X and Y. Only the adjusted slope is unbiased.",
    "mediator": "Some or all of X's effect passes through Z. Adjusting estimates only the direct effect.",
    "collider": "X and Y both affect Z. Adjusting for Z creates collider bias.",
    "baseline": "X is randomised, and Z affects only Y. Both slopes are unbiased; adjusting adds precision.",
}
CONTROLS = [
    Choice(
        "role",
        "Z is a",
        [(role, "precision variable" if role == "baseline" else role) for role in ROLE_NOTES],
    ),
    Slider("strength", "Strength of Z", 0, 1, 0.05, decimals=2),
    *DRAW_BUTTONS,
]
TOTAL_EFFECT = 1
SAMPLE_SIZE = 80
MAX_STUDY_COUNT = 500
BIN_EDGES = np.linspace(-0.75, 2, 56)
NODE_POSITIONS = {"X": 0j, "Y": 4 + 0j, "Z": 2 + 1j}  # complex numbers, so that an arrow is a difference
ARROWS = {"confounder": ["ZX", "ZY"], "mediator": ["XZ", "ZY"], "collider": ["XZ", "YZ"], "baseline": ["ZY"]}


@dataclass(frozen=True)
class State:
    seed: int = 1
    role: str = "confounder"
    strength: float = 0.8
    studies: int = 200


def act(state: State, event: str, value: EventValue) -> State:
    if event == "restart":
        return replace(state, seed=state.seed + 1, studies=1)
    return replace(state, studies=min(state.studies + DRAW_COUNTS[event], MAX_STUDY_COUNT))


@lru_cache(maxsize=1)
def _draw_noise(seed: int) -> FloatArray:
    """Draw every study's errors. The cache keeps this cost out of slider updates."""
    return np.random.default_rng(seed).standard_normal((3, MAX_STUDY_COUNT, SAMPLE_SIZE))


def simulate_studies(state: State) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Simulate x, y and z, with a row for each study. The total effect of x on y is always `TOTAL_EFFECT`."""
    if validate_integer(state.studies, "studies", 1) > MAX_STUDY_COUNT:
        raise ValueError(f"studies must be at most {MAX_STUDY_COUNT}; got {state.studies}")
    x, y, z = _draw_noise(state.seed)[:, : state.studies]
    s = state.strength
    if state.role == "mediator":
        z = z + s * x
        return x, y + (TOTAL_EFFECT - s**2) * x + s * z, z
    if state.role == "collider":
        y = y + TOTAL_EFFECT * x
        return x, y, z + s * (x + y)
    if state.role == "confounder":
        x = x - s * z
    return x, y + TOTAL_EFFECT * x + 2 * s * z, z


def estimates(state: State) -> tuple[FloatArray, FloatArray]:
    """Estimate each study's slope of y on x: unadjusted, and adjusted for z.

    The adjusted slope is the slope of y on the residuals from regressing x on z.
    """
    x, y, z = (values - values.mean(axis=1, keepdims=True) for values in simulate_studies(state))
    return _compute_slopes(x, y), _compute_slopes(x - _compute_slopes(z, x)[:, None] * z, y)


def _compute_slopes(x: FloatArray, y: FloatArray) -> FloatArray:
    return np.asarray(np.vecdot(x, y) / np.vecdot(x, x))


def scene(state: State) -> Scene:
    unadjusted, adjusted = estimates(state)
    estimators = [("Unadjusted", unadjusted, "data"), ("Adjusted", adjusted, "fit")]
    readouts = [Readout("Total effect", num(TOTAL_EFFECT), span=3), Readout("Studies", state.studies, span=3)]
    readouts += [Readout(name, num(slopes.mean()), role, 3) for name, slopes, role in estimators]
    readouts += [
        Readout(f"{name} SD", num(slopes.std(ddof=1)) if state.studies > 1 else "–", role, 3)
        for name, slopes, role in estimators
    ]
    note = (
        ROLE_NOTES[state.role]
        if state.strength
        else "Z is unrelated to X and Y, so adjusting changes little."
    )
    if state.studies >= MAX_STUDY_COUNT:
        note += LIMIT_NOTE
    panels = [_create_diagram_panel(state), _create_histogram_panel(unadjusted, adjusted)]
    return Scene(panels, readouts, note, "a a a a b b b b b")


def _create_diagram_panel(state: State) -> Panel:
    direct_effect = TOTAL_EFFECT - state.strength**2 if state.role == "mediator" else TOTAL_EFFECT
    weights = {"XY": direct_effect} | dict.fromkeys(ARROWS[state.role], state.strength)
    marks = []
    for edge, weight in weights.items():
        if weight:
            start, end = (NODE_POSITIONS[node] for node in edge)
            marks += _create_arrow(start, end, "smooth" if "Z" in edge else "ink", weight)
    nodes = np.array(list(NODE_POSITIONS.values()))
    marks.append(Mark("dots", nodes.real, nodes.imag, "ink", 6))
    labels = [Label(xy.real, xy.imag, name, "ink", below=not xy.imag) for name, xy in NODE_POSITIONS.items()]
    return Panel(Axis("", -2, 6, []), Axis("", -0.6, 1.5, []), marks, "Causal diagram", labels=labels)


def _create_arrow(start: complex, end: complex, role: str, weight: float) -> list[Mark]:
    start, end = start + 0.15 * (end - start), end - 0.15 * (end - start)
    head_offset = 0.3 * (start - end) / abs(start - end)
    shaft, head = np.array([start, end + head_offset]), end + head_offset * np.array([0, 1 + 0.4j, 1 - 0.4j])
    return [
        Mark("line", shaft.real, shaft.imag, role, 1 + 4 * weight),
        Mark("area", head.real, head.imag, role),
    ]


def _create_histogram_panel(unadjusted: FloatArray, adjusted: FloatArray) -> Panel:
    marks = [
        create_histogram(unadjusted, BIN_EDGES, "data", 0.6),
        create_histogram(adjusted, BIN_EDGES, "fit", 0.6),
    ]
    y_max = 10 * np.ceil(1.15 * max(max(mark.y) for mark in marks) / 10)
    marks.append(Mark("dashes", [TOTAL_EFFECT, TOTAL_EFFECT], [0, y_max], "ink", 2))
    x_axis = Axis("Estimated slope of X", BIN_EDGES[0], BIN_EDGES[-1], [-0.5, 0, 0.5, 1, 1.5, 2])
    legend = {"Unadjusted": "data", "Adjusted for Z": "fit", "Total effect": "ink"}
    return Panel(x_axis, Axis("Studies", 0, y_max, [0, y_max / 2, y_max]), marks, key=legend)
