"""Figure: a grid of axes, spaced so that their labels fit."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib.axes import Axes
from lessonlib.browser.matplotlib.geometry import Bbox
from lessonlib.browser.matplotlib.settings import ShimObject, lookup_option, rc, reject_keywords
from lessonlib.browser.matplotlib.svg import Renderer
from lessonlib.browser.matplotlib.text import Text
from lessonlib.inputs import FloatArray

MAX_SUBPLOT_COUNT = 100
PAD = np.array([5.76, 4.32])  # points around each axes and its text
SHARING = {False: "none", True: "all", "none": "none", "all": "all", "row": "row", "col": "col"}


class Figure(ShimObject):
    dpi = 72  # one pixel is one point

    def __init__(
        self, figsize: ArrayLike | None = None, layout: str | None = None, **unsupported: object
    ) -> None:
        # Ignored: every figure gets a constrained layout, and SVG has no resolution.
        for name in ("constrained_layout", "tight_layout", "dpi"):
            unsupported.pop(name, None)
        reject_keywords(unsupported, "figure")
        self.set_size_inches(rc["figure.figsize"] if figsize is None else figsize)
        self.axes: list[Axes] = []
        self.current: Axes | None = None
        self._suptitle, self._has_aligned_ylabels = Text(ha="center", va="top", fontsize="large"), False
        self._ratios: dict[int, ArrayLike | None] = {}

    def set_size_inches(self, width: ArrayLike, height: float | None = None) -> None:
        self._size = 72 * np.array(width if height is None else (width, height), float)
        if not (self._size > 0).all():
            raise ValueError(f"figsize must be positive; got {(self._size / 72).tolist()}")

    def add_subplot(self, *grid_spec: int, **unsupported: object) -> Axes:
        reject_keywords(unsupported, "subplot")
        rows, columns, number = (
            grid_spec if len(grid_spec) == 3 else map(int, str(grid_spec[0] if grid_spec else 111))
        )
        if any(ax.grid_shape != (rows, columns) for ax in self.axes) or not isinstance(
            number, int | np.integer
        ):
            raise BrowserUnsupportedError("add_subplot() with a span, or with another grid than the figure's")
        if not 1 <= number <= rows * columns:
            raise ValueError(f"num must be an integer with 1 <= num <= {rows * columns}, not {number}")
        row, column = divmod(number - 1, columns)
        # matplotlib's position for the axes before layout. Plots use this size to choose their ticks.
        size = self._size * [0.775, 0.77] / (1.2 * np.array([columns, rows]) - 0.2)
        corner = self._size * [0.125, 0.11] + 1.2 * size * [column, rows - 1 - row]
        self.current = Axes(self, (rows, columns), (row, column), Bbox([corner, corner + size]))
        self.axes.append(self.current)
        return self.current

    def subplots(
        self,
        nrows: int = 1,
        ncols: int = 1,
        *,
        sharex: bool | str = False,
        sharey: bool | str = False,
        squeeze: bool = True,
        width_ratios: ArrayLike | None = None,
        height_ratios: ArrayLike | None = None,
    ) -> Any:
        if nrows * ncols > MAX_SUBPLOT_COUNT:
            raise BrowserUnsupportedError(
                f"A grid of {nrows * ncols} subplots (the limit is {MAX_SUBPLOT_COUNT})"
            )
        self._ratios = {0: width_ratios, 1: height_ratios}
        grid = np.empty((nrows, ncols), object)
        for row, column in np.ndindex(nrows, ncols):
            ax = grid[row, column] = self.add_subplot(nrows, ncols, row * ncols + column + 1)
            shared_axes = {"none": ax, "all": grid[0, 0], "row": grid[row, 0], "col": grid[0, column]}
            x, y = (lookup_option(SHARING, sharing, "sharing") for sharing in (sharex, sharey))
            for axis, shared_axis in [(ax.xaxis, shared_axes[x].xaxis), (ax.yaxis, shared_axes[y].yaxis)]:
                if shared_axis is not axis:
                    axis.share(shared_axis)
            ax.xaxis.has_tick_labels = x in ("none", "row") or row == nrows - 1
            ax.yaxis.has_tick_labels = y in ("none", "col") or column == 0
        return grid if not squeeze else grid.item() if grid.size == 1 else grid.squeeze()

    def gca(self) -> Axes:
        return self.current or self.add_subplot()

    def suptitle(self, text: object, **style: Any) -> Text:
        self._suptitle.set(text=text, **style)
        return self._suptitle

    def align_ylabels(self) -> None:
        self._has_aligned_ylabels = True

    def tight_layout(self, **spacing: object) -> None:
        reject_keywords(spacing, "tight_layout")

    def _apply_layout(self) -> None:
        """Give each row and column the largest margins that its axes need, and divide the remaining space."""
        rows, columns = self.axes[0].grid_shape
        cells = np.array([[ax.cell[1], rows - 1 - ax.cell[0]] for ax in self.axes])
        extents = [ax.compute_extent() for ax in self.axes]
        lower_margins = (
            np.array([ax.bbox.p0 - box.p0 for ax, box in zip(self.axes, extents, strict=True)]) + PAD
        )
        upper_margins = (
            np.array([box.p1 - ax.bbox.p1 for ax, box in zip(self.axes, extents, strict=True)]) + PAD
        )
        title_height = self._suptitle.get_window_extent().height
        available_size, edges = self._size - [0, title_height and title_height + 2 * PAD[1]], []
        for i, count in enumerate([columns, rows]):
            low, high = (
                np.array([margins[cells[:, i] == k, i].max(initial=0) for k in range(count)])
                for margins in (lower_margins, upper_margins)
            )
            ratios = self._ratios.get(i)
            weights: FloatArray = np.ones(count) if ratios is None else np.array(ratios, float)[:: 1 - 2 * i]
            sizes = (
                max(available_size[i] - low.sum() - high.sum(), 0.1 * available_size[i])
                * weights
                / weights.sum()
            )
            ends = np.cumsum(low + sizes + high) - high
            edges.append(np.array([ends - sizes, ends])[:, cells[:, i]])
        for ax, corners in zip(self.axes, np.transpose(edges), strict=True):
            ax.move_to(Bbox(corners))

    def render_svg(self) -> str:
        for _ in range(2):  # the ticks depend on the size of the axes, and the margins on the ticks
            self._apply_layout()
        if self._has_aligned_ylabels:
            for ax in self.axes:
                ax.build_decorations()
            for ax in self.axes:
                label_positions = [
                    other.yaxis.label.get_anchor_point()[0]
                    for other in self.axes
                    if other.cell[1] == ax.cell[1]
                ]
                ax.yaxis.labelpad += ax.yaxis.label.get_anchor_point()[0] - min(label_positions)
        renderer = Renderer(*self._size.round(2))
        self._suptitle.set_position((self._size[0] / 2, self._size[1] - PAD[1]))
        for artist in [*self.axes, self._suptitle]:
            artist.draw(renderer)
        descriptions = (
            " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()])) for ax in self.axes
        )
        return renderer.to_svg("; ".join(filter(None, descriptions)) or "A plot")
