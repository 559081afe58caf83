"""Overfit a polynomial, and reduce its test error with a larger sample or a ridge penalty."""

from dataclasses import dataclass, replace

import numpy as np

from lessonlib.inputs import FloatArray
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
    Toggle,
)

MAX_DEGREE = 14
SIGMA = 0.3
TEST_ROW_COUNT, VISIBLE_TEST_ROW_COUNT = 1000, 150
CONTROLS = [
    Slider("degree", "Degree", 1, MAX_DEGREE, 1),
    Slider("n", "Sample size, n", 15, 200, 5),
    Choice("penalty", "Penalty, λ", [(penalty, f"{penalty:g}") for penalty in (0, 0.1, 1, 10)]),
    Toggle("show_test", "Test set"),
    Button("new_sample", "New sample"),
]
DEGREES = np.arange(1, MAX_DEGREE + 1)
GRID = np.linspace(-1, 1, 161)
DEGREE_AXIS = Axis("Degree", 0.5, MAX_DEGREE + 0.5, [1, 5, 10, MAX_DEGREE])
RMSE_AXIS = Axis("RMSE", 0, 1.2, [0, 0.3, 0.6, 0.9])


@dataclass(frozen=True)
class State:
    seed: int = 1
    degree: int = 1
    n: int = 15
    penalty: float = 0
    show_test: bool = False


def act(state: State, event: str, value: EventValue) -> State:
    return replace(state, seed=state.seed + 1)


def _compute_true_mean(x: FloatArray) -> FloatArray:
    return np.sin(3 * x + 1)


def simulate_data(state: State) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """Simulate x and y for the training set, then for the test set, which does not depend on `state`."""
    x, test_rng = np.linspace(-1, 1, int(state.n)), np.random.default_rng(0)
    y = _compute_true_mean(x) + np.random.default_rng(state.seed).normal(0, SIGMA, len(x))
    test_x = test_rng.uniform(-1, 1, TEST_ROW_COUNT)
    return x, y, test_x, _compute_true_mean(test_x) + test_rng.normal(0, SIGMA, TEST_ROW_COUNT)


def _predict_all_degrees(x: FloatArray, y: FloatArray, penalty: float, new_x: FloatArray) -> FloatArray:
    """Compute the ridge predictions at `new_x`, with a column for each degree.

    Ridge is least squares with √λ·I stacked under X. Each degree adds a column, so one QR serves them all.
    """
    X, new_X = (np.vander(values, MAX_DEGREE + 1, increasing=True)[:, 1:] for values in (x, new_x))
    mean, sd = X.mean(axis=0), X.std(axis=0)
    Q, R = np.linalg.qr(np.vstack([(X - mean) / sd, np.sqrt(penalty) * np.eye(MAX_DEGREE)]))
    increments = np.linalg.inv(R) * (Q[: len(x)].T @ (y - y.mean()))
    return np.asarray(y.mean() + (new_X - mean) / sd @ increments.cumsum(axis=1))


def scene(state: State) -> Scene:
    x, y, test_x, test_y = simulate_data(state)
    predictions = _predict_all_degrees(x, y, state.penalty, np.concatenate([x, test_x, GRID]))
    fitted, test_predictions, curves = np.split(predictions, [len(x), len(x) + TEST_ROW_COUNT])
    training_rmse, test_rmse = (
        np.sqrt(np.mean((observed[:, None] - predicted) ** 2, axis=0))
        for observed, predicted in [(y, fitted), (test_y, test_predictions)]
    )
    index = int(state.degree) - 1
    marks = [
        Mark("dashes", GRID, _compute_true_mean(GRID), "ink", 2),
        Mark("line", GRID, curves[:, index], "fit", 4),
        Mark("dots", x, y, "data", 6 if len(x) <= 50 else 4),
    ]
    if state.show_test:
        rows = slice(VISIBLE_TEST_ROW_COUNT)
        marks.insert(0, Mark("dots", test_x[rows], test_y[rows], "residual", 3, 0.6))
    axes = Axis("x", -1.05, 1.05, [-1, 0, 1]), Axis("y", -2.2, 2.6, range(-2, 3))
    sample_panel = Panel(*axes, marks, "Training set", key={"Fit": "fit", "True mean": "ink"})
    readouts = [
        Readout("Training RMSE", num(training_rmse[index], 3), "data", 3),
        Readout("Test RMSE", num(test_rmse[index], 3), "residual", 3),
        Readout("Best degree", DEGREES[test_rmse.argmin()], span=3),
        Readout("Error SD, σ", SIGMA, "muted", 3),
    ]
    note = f"The test set has {TEST_ROW_COUNT} observations that were not used to fit the model."
    if test_rmse[index] > RMSE_AXIS.high:
        note += " Its RMSE is above the top of the axis."
    return Scene([sample_panel, _create_error_panel(training_rmse, test_rmse, index)], readouts, note, "ab")


def _create_error_panel(training_rmse: FloatArray, test_rmse: FloatArray, index: int) -> Panel:
    marks = [
        Mark("dashes", [0, MAX_DEGREE + 1], [SIGMA, SIGMA], "muted", 1.5),
        Mark("line", [index + 1] * 2, [0, RMSE_AXIS.high], "fit", 2, 0.5),
    ]
    for rmse, role in [(training_rmse, "data"), (test_rmse, "residual")]:
        marks += [Mark("line", DEGREES, rmse, role), Mark("dots", [index + 1], [rmse[index]], role, 7)]
    legend = {"Test": "residual", "Training": "data"}
    return Panel(DEGREE_AXIS, RMSE_AXIS, marks, "Training and test error", key=legend)
