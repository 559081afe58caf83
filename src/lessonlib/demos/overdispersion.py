"""Simulate overdispersed counts, and compare the coverage of Poisson and quasi-Poisson intervals."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lessonlib.demos._sampling import create_interval_marks
from lessonlib.distributions import t_critical
from lessonlib.inputs import FloatArray
from lessonlib.show.formatting import num, percent
from lessonlib.teaching.scene import Axis, Button, EventValue, Mark, Panel, Readout, Scene, Slider

CONTROLS = [
    Slider("dispersion", "Dispersion, φ", 1, 8, 0.5, decimals=1),
    Button("new_samples", "New samples"),
]
GROUP_MEANS = np.array([3.0, 2.0])
TRUE_LOG_RATIO = float(np.log(GROUP_MEANS[1] / GROUP_MEANS[0]))
GROUP_SIZE = 50
SAMPLE_COUNT, VISIBLE_SAMPLE_COUNT = 400, 25
DF_RESID = 2 * GROUP_SIZE - 2
Z_CRITICAL, T_CRITICAL = t_critical(0.95, np.inf), t_critical(0.95, DF_RESID)
MAX_COUNT = 10  # the last bar includes every larger count
TABLE_SIZE = 300  # the probability of a larger count is below 1e-16 at every dispersion
RATIO_AXIS = Axis("Rate ratio", np.log(0.15), np.log(3), [0.2, 0.5, 1, 2], np.log)


@dataclass(frozen=True)
class State:
    seed: int = 1
    dispersion: float = 4


class Estimates(NamedTuple):
    """Hold the fit of `count ~ group` to each sample."""

    log_ratio: FloatArray
    dispersion: FloatArray
    poisson_se: FloatArray
    quasipoisson_se: FloatArray

    @property
    def margins(self) -> tuple[FloatArray, FloatArray]:
        """Return the half-widths of the Poisson and quasi-Poisson 95% intervals for `log_ratio`."""
        return Z_CRITICAL * self.poisson_se, T_CRITICAL * self.quasipoisson_se

    def check_coverage(self, margin: FloatArray) -> NDArray[np.bool_]:
        """Return whether each interval `log_ratio` ± `margin` covers the true value."""
        return np.abs(self.log_ratio - TRUE_LOG_RATIO) <= margin


def act(state: State, event: str, value: EventValue) -> State:
    return replace(state, seed=state.seed + 1)


def simulate_counts(state: State) -> FloatArray:
    """Simulate counts with variance φ·μ, indexed by sample, group and person.

    They are Poisson if φ = 1, and negative binomial otherwise. Sampling from a table of probabilities is
    faster than NumPy's samplers, and reuses the same uniform draws for every φ, so the plots change smoothly.
    """
    uniforms = np.random.default_rng(state.seed).random((2, SAMPLE_COUNT, GROUP_SIZE))
    cdfs = [_compute_probabilities(mean, state.dispersion, TABLE_SIZE).cumsum() for mean in GROUP_MEANS]
    return np.stack([np.searchsorted(cdf, u) for cdf, u in zip(cdfs, uniforms, strict=True)], 1, dtype=float)


def _compute_probabilities(mean: float, phi: float, count: int) -> FloatArray:
    """Compute P(Y = k) for k < `count`, from P(k + 1)/P(k) = (μ + k(φ − 1)) / (φ(k + 1))."""
    k = np.arange(count - 1)
    p_zero = np.exp(-mean) if phi == 1 else phi ** (-mean / (phi - 1))
    return np.cumprod(np.append(p_zero, (mean + k * (phi - 1)) / (phi * (k + 1))))


def fit_samples(counts: FloatArray) -> Estimates:
    """Fit every sample in closed form: with one indicator variable, the fitted values are the group means."""
    means = counts.mean(axis=2)
    dispersion = (GROUP_SIZE * counts.var(axis=2) / means).sum(axis=1) / DF_RESID  # Pearson's χ² / df
    se = np.sqrt((1 / (GROUP_SIZE * means)).sum(axis=1))
    return Estimates(np.log(means[:, 1] / means[:, 0]), dispersion, se, se * np.sqrt(dispersion))


def compute_coverage(state: State) -> tuple[float, float]:
    """Compute the proportions of Poisson and of quasi-Poisson intervals that cover the true rate ratio."""
    estimates = fit_samples(simulate_counts(state))
    poisson, quasipoisson = (float(estimates.check_coverage(margin).mean()) for margin in estimates.margins)
    return poisson, quasipoisson


def scene(state: State) -> Scene:
    counts = simulate_counts(state)
    estimates = fit_samples(counts)
    poisson_covers, quasipoisson_covers = map(estimates.check_coverage, estimates.margins)
    readouts = [
        Readout("Rate ratio", num(np.exp(estimates.log_ratio[-1]), 2), span=3),
        Readout("Estimated φ", num(estimates.dispersion[-1], 2), span=3),
        Readout("Poisson SE", num(estimates.poisson_se[-1], 3), "fit", 3),
        Readout("Quasi-Poisson SE", num(estimates.quasipoisson_se[-1], 3), "smooth", 3),
        Readout("Poisson coverage", percent(poisson_covers.mean(), 1), "fit", 6),
        Readout("Quasi-Poisson coverage", percent(quasipoisson_covers.mean(), 1), "smooth", 6),
    ]
    note = (
        f"The variance is {state.dispersion:g} × the mean. Coverage is of 95% intervals in {SAMPLE_COUNT} "
        "samples. The SEs are for the last sample's log rate ratio."
    )
    panels = [_create_count_panel(counts[-1])]
    titles = [("Poisson", "fit"), ("Quasi-Poisson", "smooth")]
    for (title, role), margin in zip(titles, estimates.margins, strict=True):
        limits = (estimates.log_ratio - margin, estimates.log_ratio + margin)
        lower, upper = (limit[-VISIBLE_SAMPLE_COUNT:] for limit in limits)
        covers = estimates.check_coverage(margin)[-VISIBLE_SAMPLE_COUNT:]
        marks = create_interval_marks(lower, upper, covers, TRUE_LOG_RATIO, VISIBLE_SAMPLE_COUNT)
        panels.append(
            Panel(RATIO_AXIS, Axis("Intervals", 0, VISIBLE_SAMPLE_COUNT + 1, []), marks, title, role)
        )
    return Scene(panels, readouts, note, "ab ac")


def _create_count_panel(counts: FloatArray) -> Panel:
    k = np.arange(MAX_COUNT + 1)
    observed = (np.minimum(counts, MAX_COUNT).reshape(-1, 1) == k).mean(axis=0)
    fitted = np.mean([_compute_probabilities(mean, 1, MAX_COUNT) for mean in counts.mean(axis=1)], axis=0)
    fitted = np.append(fitted, 1 - fitted.sum())
    bar_x, bar_y = k[:, None] + [-0.4, -0.4, 0.4, 0.4], np.outer(observed, [0, 1, 1, 0])
    marks = [
        Mark("area", bar_x.ravel(), bar_y.ravel(), "data", opacity=0.7),
        Mark("line", k, fitted, "fit", 2.5),
        Mark("dots", k, fitted, "fit", 5),
    ]
    x_axis = Axis("Count", -0.6, MAX_COUNT + 0.6, [0, 5])
    x_axis.ticks.append((MAX_COUNT, f"{MAX_COUNT}+"))
    y_axis = Axis("Proportion", 0, max(0.5, 1.3 * observed.max()), [0, 0.2, 0.4])
    return Panel(x_axis, y_axis, marks, "The last sample", key={"Observed": "data", "Poisson fit": "fit"})
