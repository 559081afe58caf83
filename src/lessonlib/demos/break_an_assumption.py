"""Violate one regression assumption at a time, and show which diagnostic plot detects it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lessonlib.diagnostics import qq_line, qq_points
from lessonlib.models.linear import fit
from lessonlib.show.formatting import num
from lessonlib.simulation import simulate
from lessonlib.smoothing import lowess
from lessonlib.teaching.scene import (
    Axis,
    Button,
    Choice,
    Coordinates,
    EventValue,
    Mark,
    Panel,
    Readout,
    Scene,
    Slider,
)


class Violation(NamedTuple):
    assumption: str
    panel_index: int | None  # the panel that detects the violation
    note: str


VIOLATIONS = {
    None: Violation("None", None, "Every assumption holds. Draw new samples to see how much the plots vary."),
    "curvature": Violation("Linearity", 1, "The mean is curved, so the residuals curve away from zero."),
    "variance": Violation(
        "Constant variance",
        1,
        "The error variance grows with x (heteroscedasticity), so the residuals spread.",
    ),
    "skew": Violation("Normality", 2, "The errors are skewed to the right, so the Q–Q plot curves upward."),
    "correlation": Violation(
        "Independence", 3, "The errors are autocorrelated, so consecutive residuals are similar."
    ),
}
CONTROLS = [
    Choice("violation", "Violate", [(name, violation.assumption) for name, violation in VIOLATIONS.items()]),
    Slider("strength", "Severity", 0, 1.5, 0.05, decimals=2),
    Button("new_sample", "New sample"),
]
SAMPLE_SIZE = 80


@dataclass(frozen=True)
class State:
    seed: int = 1
    violation: str | None = None
    strength: float = 1


def act(state: State, event: str, value: EventValue) -> State:
    return replace(state, seed=state.seed + 1)


def scene(state: State) -> Scene:
    data = simulate(SAMPLE_SIZE, slope=1, violation=state.violation, strength=state.strength, seed=state.seed)
    model = fit(data.x, data.y)
    e, r, order = model.residuals, model.standardized_residuals, np.arange(1, SAMPLE_SIZE + 1)
    residual_limit = 2 * max(np.ceil(np.abs(e).max() / 2 + 0.1), 2)
    residual_axis = Axis("Residual", -residual_limit, residual_limit, [-residual_limit, 0, residual_limit])
    y_min, y_max = min(data.y.min() - 1, -2), max(data.y.max() + 1, 18)
    qq_limit = max(np.abs(r).max() + 0.4, 4)
    x_limits, z_limits, (qq_intercept, qq_slope) = np.array([0, 10]), np.array([-3, 3]), qq_line(r)
    zero_line = Mark("dashes", [-SAMPLE_SIZE, 2 * SAMPLE_SIZE], [0, 0], "muted", 1.5)

    # Rounding leaves few distinct x values, which keeps lowess fast enough to follow a slider.
    trend = lowess(model.fitted.round(), e, iterations=0)
    panels = [
        Panel(
            Axis("x", -0.3, 10.3, [0, 5, 10]),
            Axis("y", y_min, y_max, np.arange(0, y_max, 10)),
            [
                _create_dots(data.x, data.y),
                Mark("line", x_limits, np.asarray(model.predict(x_limits)), "fit"),
            ],
            "Data",
        ),
        Panel(
            Axis("Fitted value", min(model.fitted.min() - 1, 1), max(model.fitted.max() + 1, 13), [4, 8, 12]),
            residual_axis,
            [zero_line, _create_dots(model.fitted, e), Mark("line", *trend, "smooth")],
            "Residual plot",
        ),
        Panel(
            Axis("Normal quantile", -3, 3, [-2, 0, 2]),
            Axis("Std. residual", -qq_limit, qq_limit, [-3, 0, 3]),
            [
                Mark("dashes", z_limits, qq_intercept + qq_slope * z_limits, "muted", 1.5),
                _create_dots(*qq_points(r)),
            ],
            "Normal Q–Q plot",
        ),
        Panel(
            Axis("Observation order", -1, SAMPLE_SIZE + 2, range(0, SAMPLE_SIZE + 1, 20)),
            residual_axis,
            [zero_line, Mark("line", order, e, "data", 1.2, 0.5), _create_dots(order, e)],
            "Residuals in order",
        ),
    ]
    violation = VIOLATIONS[state.violation if state.strength else None]
    if violation.panel_index is not None:
        panels[violation.panel_index].title_role = "residual"
    readouts = [
        Readout("Slope", num(model.slope, 3), "fit"),
        Readout("Slope SE", num(model.se[1], 3)),
        Readout("R²", num(model.r_squared, 3)),
    ]
    return Scene(panels, readouts, violation.note, "ab cd")


def _create_dots(x: Coordinates, y: Coordinates) -> Mark:
    return Mark("dots", x, y, "data", 4.2, 0.85)
