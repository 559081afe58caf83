"""Tick locators and formatters."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.matplotlib.settings import ShimObject, reject_keywords
from lessonlib.inputs import FloatArray
from lessonlib.show.formatting import format_superscript


class MaxNLocator(ShimObject):
    """Choose the smallest step that gives at most `nbins` intervals and `min_n_ticks` ticks in view."""

    def __init__(
        self,
        nbins: Any = 10,
        *,
        steps: Sequence[float] = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10),
        integer: bool = False,
        min_n_ticks: int = 2,
        **unsupported: object,
    ) -> None:
        reject_keywords(unsupported, "MaxNLocator")
        self.nbins, self.steps, self.integer, self.min_n_ticks = nbins, steps, integer, min_n_ticks

    def tick_values(self, low: float, high: float, tick_space: int = 9) -> FloatArray:
        raw_step = (high - low) / (min(max(tick_space, 1), 9) if self.nbins == "auto" else self.nbins)
        power = math.floor(math.log10(raw_step))
        steps = sorted({step * 10.0**k for step in (1, *self.steps) for k in (power - 1, power, power + 1)})
        if self.integer and math.floor(high) - math.ceil(low) >= self.min_n_ticks - 1:
            steps = [step for step in steps if step == round(step)] or [1]
        max_step = next((step for step in steps if step >= raw_step), steps[-1])
        for step in reversed([step for step in steps if step <= max_step]):
            ticks = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1.0)
            if len(ticks) >= self.min_n_ticks:
                break
        return ticks


class AutoLocator(MaxNLocator):
    def __init__(self) -> None:
        super().__init__("auto", steps=[1, 2, 2.5, 5, 10])


def compute_log_ticks(low: float, high: float, tick_space: int) -> tuple[FloatArray, list[str]]:
    """Return ticks and labels at powers of ten, or at round numbers if the axis spans too few powers."""
    powers = np.arange(math.ceil(math.log10(low) - 1e-9), math.floor(math.log10(high) + 1e-9) + 1)
    if len(powers) > 1:
        powers = powers[:: len(powers) // max(tick_space, 2) + 1]
        return np.asarray(10.0**powers, float), [
            f"10{format_superscript(power)}" for power in powers.tolist()
        ]
    ticks = np.outer(10.0 ** (math.floor(math.log10(low)) + np.arange(3)), [1, 2, 3, 4, 6]).ravel()
    if ((ticks >= low) & (ticks <= high)).sum() < 2:
        ticks = AutoLocator().tick_values(low, high, tick_space)
    return ticks, [f"{tick:g}" for tick in ticks]


def format_tick_labels(ticks: ArrayLike) -> list[str]:
    """Format `ticks` with the fewest decimals that represent all of them accurately."""
    values = np.asarray(ticks, float)
    if not len(values):
        return []
    span, largest = np.ptp(values) or np.abs(values).max() or 1, np.abs(values).max()
    decimals = next((n for n in range(16) if np.abs(values.round(n) - values).max() < 1e-4 * span), 16)
    format_spec = f"z.{decimals}f" if 1e-6 < (largest or 1) < 1e9 else "z.14g"
    return [format(value, format_spec).replace("-", "−") for value in values]
