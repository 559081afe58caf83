"""Set a line manually, and compare it with the least-squares line."""

from dataclasses import dataclass, replace

import numpy as np

from lessonlib import algebra
from lessonlib.inputs import FloatArray
from lessonlib.show.formatting import num, percent, signed
from lessonlib.teaching.scene import (
    Axis,
    Button,
    EventValue,
    Handle,
    Mark,
    Panel,
    Readout,
    Scene,
    Slider,
    Toggle,
    create_segments,
)

INTERCEPT_SLIDER = Slider("intercept", "Intercept", -20, 40, 0.1, decimals=2)
SLOPE_SLIDER = Slider("slope", "Slope", -2, 2, 0.01, decimals=2)
CONTROLS = [
    INTERCEPT_SLIDER,
    SLOPE_SLIDER,
    Button("new_sample", "New data"),
    Toggle("hint", "Hint"),
    Toggle("reveal", "Reveal"),
]
HANDLE_X = {"left": 2, "middle": 10, "right": 18}
# The bar on ȳ is a combining mark, as on x̄: the course's font lacks the precomposed character.
HINT = "Slope = Sxy / Sxx, where Sxy = (n − 1) × covariance. Intercept = ȳ − slope × x̄."


@dataclass(frozen=True)
class State:
    seed: int = 3
    intercept: float = 10
    slope: float = 0
    hint: bool = False
    reveal: bool = False


def simulate_sample(seed: int) -> tuple[FloatArray, FloatArray]:
    """Simulate ten points, rounded so that a student can compute their sums by hand."""
    rng = np.random.default_rng(seed)
    x = np.sort(rng.permutation(np.arange(1.0, 20))[:10])
    slope = rng.choice([-1, 1]) * rng.uniform(0.25, 0.7)
    return x, (10 + slope * (x - 10) + rng.normal(0, 1.8, len(x))).clip(0.5, 19.5).round(1)


def act(state: State, event: str, value: EventValue) -> State:
    if event == "new_sample":
        return State(seed=state.seed + 1, hint=state.hint)
    if value is None:  # the handle is selected, but has not moved
        return state
    x, y, slope = HANDLE_X[event], value[1], state.slope
    if event != "middle":  # rotate about the opposite handle
        pivot_x = HANDLE_X["left"] + HANDLE_X["right"] - x
        slope = (y - state.intercept - state.slope * pivot_x) / (x - pivot_x)
    intercept = INTERCEPT_SLIDER.clamp_value(y - slope * x)
    return replace(state, intercept=intercept, slope=SLOPE_SLIDER.clamp_value(slope))


def scene(state: State) -> Scene:
    x, y = simulate_sample(state.seed)
    # The SSE uses the coefficients as they are displayed, so that a student can reproduce it.
    b0, b1 = INTERCEPT_SLIDER.round_value(state.intercept), SLOPE_SLIDER.round_value(state.slope)
    x_limits, sse = np.array([0, 20]), algebra.sse(x, y, b0, b1)
    panel = Panel(
        Axis("x", 0, 20, range(0, 21, 5)),
        Axis("y", 0, 20, range(0, 21, 5)),
        [
            create_segments(x, y, x, b0 + b1 * x, "residual", 2.5),
            Mark("line", x_limits, b0 + b1 * x_limits, "fit", 4),
        ],
        handles=[
            Handle(name, handle_x, b0 + b1 * handle_x, (0, 0.2), f"The line's {name} handle", hollow=True)
            for name, handle_x in HANDLE_X.items()
        ],
        key={f"Your line: ŷ = {num(b0)} {signed(b1)}x": "fit"},
    )
    min_sse_text = "?"
    note = "Drag the rings on the line. Make the sum of squared residuals (SSE) as small as you can."
    if state.reveal:
        intercept, slope = algebra.intercept(x, y), algebra.slope(x, y)
        min_sse = algebra.sse(x, y, intercept, slope)
        panel.marks.append(Mark("dashes", x_limits, intercept + slope * x_limits, "smooth", 4))
        panel.key[f"Least squares: ŷ = {num(intercept)} {signed(slope)}x"] = "smooth"
        min_sse_text = str(num(min_sse))
        note = f"Your SSE is {percent(sse / min_sse - 1, 1)} above the minimum."
    panel.marks.append(Mark("dots", x, y, "data", 8))
    readouts = [
        Readout("Your SSE", num(sse), "residual", 3),
        Readout("Minimum SSE", min_sse_text, "smooth", 3),
        Readout("n", len(x)),
        Readout("x̄", num(x.mean())),
        Readout("ȳ", num(y.mean())),
        Readout("Sxx", num(algebra.sxx(x))),
        Readout("Syy", num(algebra.syy(y))),
        Readout("Covariance", num(algebra.sxy(x, y) / (len(x) - 1), 3)),
    ]
    if state.hint:
        note = f"{note}\n{HINT}" if state.reveal else HINT
    return Scene([panel], readouts, note)
