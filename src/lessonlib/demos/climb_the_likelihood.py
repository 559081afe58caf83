"""Set a logistic curve manually, or maximize its likelihood with Newton's method."""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from lessonlib.datasets import launches
from lessonlib.inputs import FloatArray
from lessonlib.models.logistic import inverse_logit, log_likelihood, logistic, newton_step
from lessonlib.show.formatting import num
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
from lessonlib.units import axis_label

CENTER = 70  # in °F; centering the temperature lets the two coefficients be adjusted separately
LEVEL_SLIDER = Slider("level", "Log-odds, 70 °F", -4, 1.5, 0.05, decimals=2)
SLOPE_SLIDER = Slider("slope", "Slope", -0.7, 0.15, 0.005, decimals=3)
CONTROLS = [
    LEVEL_SLIDER,
    SLOPE_SLIDER,
    Button("step", "Newton step"),
    Button("reset", "Reset"),
    Toggle("hill", "Contours"),
]
CONTOUR_DEPTHS = (0.5, 2, 4.5, 8)  # the maximum log-likelihood minus each contour's
GRID = np.linspace(50, 84, 69)


@dataclass(frozen=True)
class State:
    level: float = 0  # the log-odds at 70 °F
    slope: float = 0
    hill: bool = True  # whether to draw the contours
    path: list[list[float]] = field(default_factory=list)  # the Newton iterates, as [level, slope]


@cache
def _load_launches() -> tuple[FloatArray, FloatArray]:
    """Return the design matrix and the outcome."""
    data = launches(plain=True)
    x = np.asarray(data.temperature, float) - CENTER
    return np.column_stack([np.ones_like(x), x]), np.asarray(data.damaged, float)


def _compute_log_likelihood(beta: FloatArray) -> float:
    return log_likelihood(*_load_launches(), beta)


@cache
def _compute_mle() -> FloatArray:
    X, y = _load_launches()
    return logistic(X[:, 1], y).coef


@cache
def compute_contours() -> list[FloatArray]:
    """Find each contour by bisection along rays from the maximum.

    The log-likelihood is concave, so a contour crosses each ray exactly once.
    """
    (X, y), mle = _load_launches(), _compute_mle()
    angles = np.linspace(0, 2 * np.pi, 61)
    rays = np.column_stack([np.cos(angles), np.sin(angles) / 6])
    contours = []
    for depth in CONTOUR_DEPTHS:
        target = _compute_log_likelihood(mle) - depth
        lower, upper = np.zeros(len(rays)), np.full(len(rays), 30.0)
        for _ in range(20):
            midpoint = (lower + upper) / 2
            log_odds = (mle + midpoint[:, None] * rays) @ X.T
            is_inside = (y * log_odds - np.logaddexp(0, log_odds)).sum(axis=1) > target
            lower, upper = np.where(is_inside, midpoint, lower), np.where(is_inside, upper, midpoint)
        contours.append(mle + lower[:, None] * rays)
    return contours


def act(state: State, event: str, value: EventValue) -> State:
    if event == "reset":
        return State(hill=state.hill)
    if event == "step":
        beta = np.array([state.level, state.slope])
        step = newton_step(*_load_launches(), beta) - beta
        # Far from the maximum, a full step can overshoot.
        while _compute_log_likelihood(beta + step) < _compute_log_likelihood(beta) - 1e-12:
            step /= 2
        stepped = _set_coefficients(state, *(beta + step).tolist())
        return replace(stepped, path=[*_get_path(state)[-20:], [stepped.level, stepped.slope]])
    return _set_coefficients(state, *value) if value else state


def _set_coefficients(state: State, level: float, slope: float) -> State:
    return replace(state, level=LEVEL_SLIDER.clamp_value(level), slope=SLOPE_SLIDER.clamp_value(slope))


def scene(state: State) -> Scene:
    X, y = _load_launches()
    beta = np.array([state.level, state.slope])
    x, probability = X[:, 1] + CENTER, inverse_logit(X @ beta)
    curve_panel = Panel(
        Axis(axis_label("launches", "temperature"), 50, 84, [50, 60, 70, 80]),
        Axis("Probability of damage", -0.06, 1.06, [0, 0.5, 1]),
        [
            create_segments(x, y, x, probability, "residual", 2, 0.7),
            Mark("line", GRID, inverse_logit(state.level + state.slope * (GRID - CENTER)), "fit", 4),
            Mark("dots", x, y, "data", 7, 0.8),
        ],
        "Logistic curve",
    )
    path = np.array(_get_path(state))
    contour_panel = Panel(
        Axis("Log-odds at 70 °F", LEVEL_SLIDER.low, LEVEL_SLIDER.high, [-4, -2, 0]),
        Axis("Slope", SLOPE_SLIDER.low, SLOPE_SLIDER.high, [-0.6, -0.4, -0.2, 0]),
        [
            *(Mark("line", xy[:, 0], xy[:, 1], "muted", 1.5) for xy in compute_contours() if state.hill),
            Mark("line", path[:, 0], path[:, 1], "smooth", 3),
            Mark("dots", path[:, 0], path[:, 1], "smooth", 5),
        ],
        "Log-likelihood contours",
        handles=[Handle("coefficients", state.level, state.slope, (0.1, 0.01), "The two coefficients")],
    )
    deficit = _compute_log_likelihood(_compute_mle()) - _compute_log_likelihood(beta)
    readouts = [
        Readout("Log-likelihood", num(_compute_log_likelihood(beta), 3), "residual", 3),
        Readout("Below maximum", num(deficit, 3), span=3),
        Readout("Intercept", num(state.level - CENTER * state.slope), "fit", 3),
        Readout("Slope", num(state.slope, 3), "fit", 3),
    ]
    note = "Drag the point to change the coefficients. Make the log-likelihood as large as you can."
    if deficit < 0.0005:
        note = "This is the maximum likelihood estimate: no logistic curve makes the data more probable."
    return Scene([curve_panel, contour_panel], readouts, note, "ab")


def _get_path(state: State) -> list[list[float]]:
    """Return the Newton iterates, or only the current point if the user has since moved it."""
    current = [state.level, state.slope]
    return state.path if state.path[-1:] == [current] else [current]
