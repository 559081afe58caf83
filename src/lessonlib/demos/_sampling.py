"""Provide the controls and marks that the repeated-sampling demonstrations share."""

import numpy as np
from numpy.typing import NDArray

from lessonlib.inputs import FloatArray
from lessonlib.teaching.scene import Button, Mark, create_segments

DRAW_BUTTONS = [
    Button("draw_one", "Draw 1"),
    Button("draw_hundred", "Draw 100"),
    Button("restart", "Restart"),
]
DRAW_COUNTS = {"draw_one": 1, "draw_hundred": 100}
LIMIT_NOTE = " This is the limit: press Restart."


def create_histogram(values: FloatArray, edges: FloatArray, role: str, opacity: float) -> Mark:
    """Create a histogram of `values` as one filled outline."""
    counts = np.histogram(values, edges)[0]
    return Mark("area", edges.repeat(2), [0, *counts.repeat(2), 0], role, opacity=opacity)


def describe_clipped_slopes(slopes: FloatArray, edges: FloatArray) -> str:
    """Return a sentence that counts the slopes outside the histogram's `edges`, or "" if there are none."""
    clipped_count = np.count_nonzero((slopes < edges[0]) | (slopes > edges[-1]))
    return f" Slopes outside the axis: {clipped_count}." if clipped_count else ""


def create_interval_marks(
    lower: FloatArray, upper: FloatArray, covers: NDArray[np.bool_], truth: float, row_count: int
) -> list[Mark]:
    """Stack intervals up to y = `row_count`, highlighting those that do not cover `truth`."""
    y = np.arange(row_count - len(covers), row_count) + 1
    marks = [
        create_segments(lower[mask], y[mask], upper[mask], y[mask], role, size, opacity)
        for mask, role, size, opacity in [(covers, "data", 2.5, 0.75), (~covers, "residual", 4.5, 1)]
    ]
    return [*marks, Mark("dashes", [truth, truth], [0, row_count + 1], "ink", 2)]
