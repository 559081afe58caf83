"""Render shapes and text as SVG."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.matplotlib.colors import format_paint
from lessonlib.browser.matplotlib.geometry import Bbox
from lessonlib.browser.matplotlib.settings import lookup_option
from lessonlib.inputs import FloatArray

DASHES: dict[str, tuple[float, ...] | None] = {
    **dict.fromkeys(["-", "solid"], ()),
    **dict.fromkeys(["--", "dashed"], (3.7, 1.6)),
    **dict.fromkeys([":", "dotted"], (1, 1.65)),
    **dict.fromkeys(["-.", "dashdot"], (6.4, 1.6, 1, 1.6)),
    **dict.fromkeys(["", " ", "none", "None"]),
}
CAPS = {"butt": "butt", "round": "round", "projecting": "square"}
STAR = [(r * np.sin(k * np.pi / 5), r * np.cos(k * np.pi / 5)) for k, r in enumerate([1, 0.382] * 5)]


def _compute_x_arm(x: int, y: int) -> list[tuple[float, float]]:
    """Return three vertices of a filled X marker, starting from the notch in the direction (x, y)."""
    return [(x / 2, y / 2), (x - y / 2, y + x / 2), (x / 2 - y, y / 2 + x)]


# The vertices of each marker, or a circle's radius, in units of half the marker size.
MARKERS: dict[str | None, Any] = {
    "o": 1,
    ".": 0.5,
    "s": [(-1, -1), (1, -1), (1, 1), (-1, 1)],
    "D": [(0, -1.414), (1.414, 0), (0, 1.414), (-1.414, 0)],
    "d": [(0, -1.414), (0.849, 0), (0, 1.414), (-0.849, 0)],
    "^": [(0, 1), (-1, -1), (1, -1)],
    "v": [(0, -1), (-1, 1), (1, 1)],
    "<": [(-1, 0), (1, -1), (1, 1)],
    ">": [(1, 0), (-1, -1), (-1, 1)],
    "*": STAR,
    "X": [corner for x, y in [(1, 0), (0, 1), (-1, 0), (0, -1)] for corner in _compute_x_arm(x, y)],
    "x": [(-1, -1), (1, 1), (0, 0), (-1, 1), (1, -1), (0, 0)],
    "+": [(-1, 0), (1, 0), (0, 0), (0, 1), (0, -1), (0, 0)],
    "|": [(0, -1), (0, 1)],
    "_": [(-1, 0), (1, 0)],
    **dict.fromkeys([None, "", " ", "none", "None"]),
}
UNFILLED_MARKERS = ("x", "+", "|", "_")  # markers with no fill


def format_stroke(
    color: Any, width: float, alpha: float | None = None, dashes: str = "-", cap: str = "butt"
) -> str:
    pattern = lookup_option(DASHES, dashes, "line style")
    if pattern is None or not width:
        return ""
    style = f"{format_paint('stroke', color, alpha)}stroke-width:{width:g};"
    if pattern:
        return f"{style}stroke-dasharray:{','.join(f'{width * step:.3g}' for step in pattern)};"
    return f"{style}stroke-linecap:{lookup_option(CAPS, cap, 'cap')};"


class Renderer:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.elements: list[str] = []

    def to_svg(self, description: str) -> str:
        return (
            f'<svg class="plot" role="img" aria-label="{escape(description)}" '
            f'style="--natural-width: {self.width:g}pt" width="{self.width:g}pt" height="{self.height:g}pt" '
            f'viewBox="0 0 {self.width:g} {self.height:g}" stroke-linejoin="round" '
            f"""font-family="'Source Sans 3', sans-serif">{"".join(self.elements)}</svg>"""
        )

    def _flip_y(self, points: ArrayLike) -> FloatArray:
        return np.asarray(np.reshape(points, (-1, 2)) * [1, -1] + [0, self.height]).clip(-1e7, 1e7)

    @contextmanager
    def clip_to(self, box: Bbox) -> Iterator[None]:
        """Clip to `box` with a nested <svg>. Unlike a clipPath, that needs no page-wide unique id."""
        x, y, width, height = (
            round(value, 2) for value in (box.x0, self.height - box.y1, box.width, box.height)
        )
        self.elements.append(
            f'<svg x="{x}" y="{y}" width="{width}" height="{height}" viewBox="{x} {y} {width} {height}" '
            'style="overflow:hidden">'
        )
        yield
        self.elements.append("</svg>")

    def draw_path(self, points: ArrayLike, style: str, closed: bool = False) -> None:
        """Draw a polyline through `points`, with a gap at each NaN."""
        xy = self._flip_y(points)
        runs = [
            run[~np.isnan(run).any(axis=1)] for run in np.split(xy, np.flatnonzero(np.isnan(xy).any(axis=1)))
        ]
        steps = "".join(
            "M" + "%.1f %.1f " * len(run) % tuple(run.ravel().tolist()) for run in runs if len(run)
        )
        if steps and style:
            self.elements.append(f'<path d="{steps}{"z" * closed}" style="fill:none;{style}"/>')

    def draw_box(self, box: Bbox, style: str, radius: float = 0) -> None:
        self.elements.append(
            f'<rect x="{box.x0:.1f}" y="{self.height - box.y1:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" rx="{radius:.1f}" style="{style}"/>'
        )

    def draw_markers(self, points: ArrayLike, marker: str | None, size: float, style: str) -> None:
        shape, xy = lookup_option(MARKERS, marker, "marker"), self._flip_y(points)
        if shape is None:
            return
        if isinstance(shape, list):
            corners = np.multiply(shape, [size / 2, -size / 2])
            steps = " ".join(f"{step:.2f}" for step in np.diff(corners, axis=0).ravel())
            template, xy = f'<path d="M%.1f %.1fl{steps}z"/>', xy + corners[0]
        else:
            template = f'<circle cx="%.1f" cy="%.1f" r="{shape * size / 2:.2f}"/>'
        xy = xy[~np.isnan(xy).any(axis=1)]
        self.elements.append(f'<g style="{style}">{template * len(xy) % tuple(xy.ravel().tolist())}</g>')

    def draw_text(self, text: str, position: ArrayLike, angle: float, style: str) -> None:
        x, y = self._flip_y(position)[0]
        rotation = f' transform="rotate({-angle:g} {x:.1f} {y:.1f})"' if angle else ""
        self.elements.append(
            f'<text x="{x:.1f}" y="{y:.1f}"{rotation} style="white-space:pre;{style}">{escape(text)}</text>'
        )
