"""Summarize a figure's data, so that the browser's figure can be compared with the rendered one."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle
from numpy.typing import ArrayLike

from lessonlib.inputs import FloatArray
from lessonlib.plots.layers import SquareCollection

type Values = list[str] | list[float]  # strings must match exactly, and floats to within rounding
type FigureSummary = list[dict[str, Values]]


def summarize_figure(figure: Figure) -> FigureSummary:
    """Summarize each panel's text, limits and marks. The result is JSON-serializable."""
    summaries = []
    for ax in figure.axes:
        titles = [ax.get_title("left"), ax.get_title("center"), ax.get_title("right")]
        texts = [*titles, ax.get_xlabel(), ax.get_ylabel(), *(text.get_text() for text in ax.texts)]
        summary: dict[str, Values] = {
            "text": [*filter(None, texts), ax.get_xscale(), ax.get_yscale()],
            "x limits": _round_values(ax.get_xlim()),
            "y limits": _round_values(ax.get_ylim()),
        }
        points_by_kind: dict[str, list[FloatArray]] = {}
        for kind, xy in _iterate_marks(ax):
            points_by_kind.setdefault(kind, []).append(xy)
        for kind, arrays in points_by_kind.items():
            x, y = np.vstack(arrays).T
            summary[f"number of {kind}"] = [str(len(x))]
            summary[f"x of the {kind}"] = _summarize_values(x)
            summary[f"y of the {kind}"] = _summarize_values(y)
        summaries.append(summary)
    return summaries


def find_figure_difference(expected: FigureSummary, actual: FigureSummary) -> str:
    """Describe the first difference between two figures that exceeds rounding, or return "" if none does."""
    if len(expected) != len(actual):
        return f"it has {len(actual)} panels; expected {len(expected)}"
    for number, (expected_panel, actual_panel) in enumerate(zip(expected, actual, strict=True), 1):
        for name in expected_panel | actual_panel:
            expected_values, actual_values = expected_panel.get(name, []), actual_panel.get(name, [])
            if expected_values != actual_values and not _are_close(expected_values, actual_values):
                return f"in panel {number}, the {name} should be {expected_values}; got {actual_values}"
    return ""


def _iterate_marks(ax: Axes) -> Iterator[tuple[str, FloatArray]]:
    """Yield the kind of each artist, and an array with an (x, y) row for each of its points."""
    for line in ax.lines:
        yield "line points", _stack_finite_points(line.get_xydata())
    for collection in ax.collections:
        if isinstance(collection, PathCollection):
            yield "points", _stack_finite_points(collection.get_offsets())
        elif isinstance(collection, LineCollection):
            yield "segment ends", _stack_finite_points(*collection.get_segments())
        elif isinstance(collection, SquareCollection):  # the other two corners depend on the panel's size
            yield "square corners", _stack_finite_points(collection.points, collection.line_points)
        else:
            yield "area corners", _compute_bounds(*(path.vertices for path in collection.get_paths()))
    for patch in ax.patches:
        if isinstance(patch, Rectangle):
            opposite_corner = np.add(patch.get_xy(), (patch.get_width(), patch.get_height()))
            yield "bar corners", _stack_finite_points(patch.get_xy(), opposite_corner)
        elif isinstance(patch, Polygon):
            yield "area corners", _compute_bounds(patch.get_xy())


def _are_close(expected: Values, actual: Values) -> bool:
    if len(expected) != len(actual) or isinstance(expected[0], str):
        return False
    return np.allclose(expected, actual, rtol=0, atol=1e-5 * np.abs(expected).max() + 1e-9)


def _stack_finite_points(*arrays: ArrayLike) -> FloatArray:
    xy = np.vstack([np.empty((0, 2)), *(np.reshape(np.asarray(array, float), (-1, 2)) for array in arrays)])
    return np.asarray(xy[np.isfinite(xy).all(axis=1)])


def _compute_bounds(*outlines: ArrayLike) -> FloatArray:
    """Return each outline's bounding box. Vertices are not comparable, since the first is arbitrary."""
    arrays = [xy for xy in map(_stack_finite_points, outlines) if len(xy)]
    return _stack_finite_points(*([xy.min(axis=0), xy.max(axis=0)] for xy in arrays))


def _summarize_values(values: FloatArray) -> list[float]:
    """Return the mean, the standard deviation, and a weighted sum that depends on the order of `values`."""
    if not len(values):
        return []
    weighted_sum = np.sin(np.arange(len(values))) @ values / np.sqrt(len(values))
    return _round_values([values.mean(), values.std(), weighted_sum])


def _round_values(values: Iterable[float]) -> list[float]:
    return [float(f"{value:.7g}") for value in values]
