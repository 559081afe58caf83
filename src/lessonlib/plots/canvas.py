"""Create axes, and provide the drawing operations that every plot shares."""

from collections.abc import Sequence
from typing import Any, Final

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import AutoLocator, MaxNLocator

from lessonlib.inputs import FloatArray, validate_integer
from lessonlib.plots.style import colors, resolve_color

LAYOUT: Final = "constrained"
MAX_VECTOR_MARKS = 2500  # more marks than this are rasterized, which keeps the SVG small
REFERENCE_LINE_STYLE: dict[str, Any] = {"color": colors.muted, "linewidth": 1.3, "linestyle": "--"}


class Panels(tuple[Axes, ...]):
    """Hold the axes of one figure, in row-major order."""

    def _ipython_display_(self) -> None:
        """Display nothing: IPython displays the figure itself."""


def axes(width: float = 12, height: float = 5.2) -> Axes:
    """Create one Axes in a new figure, sized in inches. The default size spans a slide."""
    return panels(1, width, height)[0]


def panels(
    n: int,
    width: float = 12,
    height: float = 5.2,
    sharex: bool = False,
    sharey: bool = False,
    titles: Sequence[str] | None = None,
    *,
    rows: int = 1,
) -> Panels:
    """Create `n` Axes in a new figure, side by side or in several `rows`."""
    if validate_integer(n, "n", 1) % validate_integer(rows, "rows", 1):
        raise ValueError(f"n must be a multiple of rows; got n={n} and rows={rows}")
    if titles is not None and len(titles) != n:
        raise ValueError(f"titles must have one entry for each of the {n} panels; got {len(titles)}")
    _, grid = plt.subplots(
        rows, n // rows, figsize=(width, height), sharex=sharex, sharey=sharey, squeeze=False, layout=LAYOUT
    )
    for i, ax in enumerate(grid.flat):
        prepare_axes(ax)
        if titles is not None:
            ax.set_title(titles[i], parse_math=False)
    return Panels(grid.flat)


def prepare_axes(ax: Axes | None) -> Axes:
    """Limit the tick count of `ax`, or of an Axes in a new figure if `ax` is None, and return it."""
    if ax is None:
        _, ax = plt.subplots(layout=LAYOUT)
    width, height = get_size_inches(ax)
    for axis, tick_count in [(ax.xaxis, width / 0.75), (ax.yaxis, height / 0.55)]:
        if type(axis.get_major_locator()) is AutoLocator:
            locator = MaxNLocator(int(np.clip(tick_count, 4, 7)), steps=[1, 2, 5, 10], min_n_ticks=3)
            axis.set_major_locator(locator)
    return ax


def get_current_axes(ax: Axes | None) -> Axes:
    """Return `ax`, or pyplot's current Axes if `ax` is None."""
    return prepare_axes(plt.gca() if ax is None else ax)


def get_size_inches(ax: Axes) -> tuple[float, float]:
    """Return the width and height of `ax`."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def set_labels(ax: Axes, xlabel: str, ylabel: str, title: str | None = None) -> None:
    """Label the axes. Of panels that share a y axis, only the first gets `ylabel`."""
    ax.set_xlabel(xlabel, parse_math=False)
    if ax.yaxis.get_tick_params().get("labelleft", True):
        ax.set_ylabel(ylabel, parse_math=False)
    if title:
        ax.set_title(title, parse_math=False)


def draw_points(
    ax: Axes, x: FloatArray, y: FloatArray, color: str = "data", total_count: int = 0, **style: Any
) -> None:
    """Draw points whose size and opacity decrease with their count, or with `total_count` if it is larger."""
    n = max(len(x), total_count, 1)
    log_n = np.log10(n)
    defaults: dict[str, Any] = {
        "s": np.interp(log_n, [1.3, 2, 3, 4, 5], [90, 52, 18, 6, 2]),
        "alpha": np.interp(log_n, [1.3, 2, 3, 4, 6], [0.95, 0.8, 0.55, 0.3, 0.08]),
        "linewidths": 0.7 if n <= 300 else 0,
        "edgecolors": colors.paper,
        "rasterized": n > MAX_VECTOR_MARKS,
        "zorder": 3 if n <= 300 else 1.5,  # dense points go behind the lines, which they would hide
    }
    if style.get("marker") in ("x", "+", "|", "_"):  # these markers have no fill
        defaults |= {"linewidths": 1.5, "edgecolors": None}
    ax.scatter(x, y, color=resolve_color(color), **(defaults | style))
