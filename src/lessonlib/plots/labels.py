"""Position labels automatically: inside the axes, and clear of points, lines and other labels."""

from collections.abc import Sequence
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from lessonlib.inputs import BoolArray, FloatArray, IntArray
from lessonlib.plots.style import MIN_FONT_SIZE, colors, resolve_color

DIRECTIONS = [(1, 0), (-1, 0), (-1, 1), (1, -1), (1, 1), (-1, -1), (0, 1), (0, -1)]  # in order of preference

# Candidate gaps between a label and its anchor, in points. A gap above MAX_ADJACENT_GAP gets a leader line.
MAX_ADJACENT_GAP = 12
LEADER_GAPS = (20, 36, 54)
DEFAULT_GAPS = (7, *LEADER_GAPS)
MARKER_GAPS = (MAX_ADJACENT_GAP, *LEADER_GAPS)
NO_GAP = (0,)


class Candidates(NamedTuple):
    """Hold a label's candidate positions. Every field has an entry for each candidate."""

    anchors: FloatArray
    gaps: FloatArray
    directions: IntArray
    offsets: FloatArray
    leaders: FloatArray
    lower_left: FloatArray
    upper_right: FloatArray
    cost: FloatArray


class Label(Annotation):
    """Draw text near one of several `anchors`, selected at draw time, when the axis limits are final."""

    def __init__(
        self, ax: Axes, text: str, anchors: FloatArray, color: str, font_size: float, gaps: Sequence[int]
    ) -> None:
        super().__init__(
            text,
            (anchors[0, 0], anchors[0, 1]),
            xytext=(0, 0),
            textcoords="offset points",
            arrowprops={"arrowstyle": "-", "color": color, "linewidth": 0.8, "shrinkA": 1, "shrinkB": 3},
            color=color,
            fontsize=font_size,
            parse_math=False,
            zorder=6,
        )
        if gaps == NO_GAP:
            self.set_bbox({"facecolor": colors.paper, "edgecolor": "none", "pad": 1})
        self.ax, self.anchors, self.gaps = ax, anchors, gaps
        self.box, self.leader = Bbox.null(), np.empty((0, 2))  # the latest position, in pixels
        self.set_in_layout(False)
        ax.add_artist(self)

    def draw(self, renderer: RendererBase) -> None:
        labels = [
            text for text in self.ax.texts if isinstance(text, Label) and len(text.get_visible_anchors())
        ]
        if self in labels:
            if self is labels[0]:
                _arrange_labels(
                    labels, [text for text in self.ax.texts if not isinstance(text, Label)], renderer
                )
            super().draw(renderer)

    def get_visible_anchors(self) -> FloatArray:
        frame, pixels = self.ax.bbox.padded(1), self.ax.transData.transform(self.anchors)
        return np.asarray(self.anchors[((pixels >= frame.p0) & (pixels <= frame.p1)).all(axis=1)])

    def compute_candidates(self, renderer: RendererBase) -> Candidates:
        """Enumerate every anchor, gap and direction, with the cost of the marks that each would cover."""
        anchors = self.get_visible_anchors()
        pixels = self.ax.transData.transform(anchors)
        self.xy, pixels_per_point = tuple(anchors[0]), self.ax.figure.dpi / 72
        self.update_positions(renderer)
        size = np.array(Text.get_window_extent(self, renderer).size)

        choices = list(
            product(range(len(anchors)), self.gaps, [(0, 0)] if self.gaps == NO_GAP else DIRECTIONS)
        )
        ranks, gaps, directions = (np.array(column) for column in zip(*choices, strict=True))
        offsets = directions * (gaps / np.maximum(np.hypot(*directions.T), 1))[:, None]
        leaders = np.linspace(pixels[ranks], pixels[ranks] + offsets * pixels_per_point, 10)
        lower_left = leaders[-1] + (directions - 1) * size / 2
        cost = self._compute_overlap_cost(lower_left, lower_left + size, leaders, gaps <= MAX_ADJACENT_GAP)
        cost += 0.15 * ranks + 0.12 * gaps + np.linspace(0, 0.1, len(choices))
        return Candidates(
            anchors[ranks], gaps, directions, offsets, leaders, lower_left, lower_left + size, cost
        )

    def move_to_best(
        self, candidates: Candidates, obstacles: Sequence[Text], renderer: RendererBase
    ) -> float:
        """Move to the lowest-cost candidate, avoiding the text in `obstacles`, and return its cost."""
        anchors, gaps, directions, offsets, leaders, lower_left, upper_right, cost = candidates
        pixels_per_point = self.ax.figure.dpi / 72
        for other in obstacles:
            box = other.box if isinstance(other, Label) else other.get_window_extent(renderer)
            overlap = _compute_overlap(lower_left, upper_right, box.padded(3 * pixels_per_point))
            cost = cost + 10 * overlap / pixels_per_point**2
            cost += 20 * ((leaders > box.p0) & (leaders < box.p1)).all(axis=2).any(axis=0)
            if isinstance(other, Label):
                cost += 20 * (_count_points(other.leader, lower_left, upper_right, pixels_per_point) > 0)
        best = int(cost.argmin())

        dx, dy = directions[best].tolist()
        self.xy, self.xyann = tuple(anchors[best]), tuple(offsets[best])
        # Aligning on the side nearest the anchor preserves the gap when the site substitutes its own font.
        self.set(ha=["right", "center", "left"][dx + 1], va=["top", "center", "bottom"][dy + 1])
        self.box, self.leader = Bbox([lower_left[best], upper_right[best]]), leaders[:, best]
        if self.arrow_patch is not None:
            self.arrow_patch.set_visible(bool(gaps[best] > MAX_ADJACENT_GAP))
            self.arrowprops = {**(self.arrowprops or {}), "relpos": ((1 - dx) / 2, (1 - dy) / 2)}
        return float(cost[best])

    def _compute_overlap_cost(
        self, lower_left: FloatArray, upper_right: FloatArray, leaders: FloatArray, is_adjacent: BoolArray
    ) -> FloatArray:
        """Compute the cost of each box. Extending outside the axes has the highest cost."""
        ax, pixels_per_point = self.ax, self.ax.figure.dpi / 72
        area = (upper_right - lower_left).prod(axis=1)
        cost: FloatArray = (
            1000 * (area - _compute_overlap(lower_left, upper_right, ax.bbox)) / pixels_per_point**2
        )
        cost += 4 * ((lower_left - ax.bbox.p0).min(axis=1) < 5 * pixels_per_point)  # nearly touches an axis
        for points, margin, weight in _find_obstacles(ax):
            cost += weight * np.sqrt(
                _count_points(points, lower_left, upper_right, margin * pixels_per_point)
            )
        for collection in ax.collections:
            if isinstance(collection, PathCollection) and len(self.anchors) == 1:
                # A label is ambiguous if it is next to another point, or if its leader line crosses one.
                points = _sample_pixels(collection, ax)
                others = points[np.hypot(*(points - leaders[0, 0]).T) > 8 * pixels_per_point]
                neighbor_counts = _count_points(others, lower_left, upper_right, 10 * pixels_per_point)
                cost += np.where(is_adjacent, 3, 1) * (neighbor_counts > 0)
                crossings = [_count_points(others, xy, xy, 4 * pixels_per_point) for xy in leaders[1:]]
                cost += 9 * np.any(crossings, axis=0)
        return cost


def _arrange_labels(labels: list[Label], fixed_texts: list[Text], renderer: RendererBase) -> None:
    """Position labels greedily. One can block a later one, so try every order of the first three."""
    candidates = {label: label.compute_candidates(renderer) for label in labels}

    def position_labels(order: Sequence[Label]) -> float:
        return sum(
            label.move_to_best(candidates[label], [*fixed_texts, *order[:i]], renderer)
            for i, label in enumerate(order)
        )

    first_labels = labels[:3]
    if position_labels(first_labels) > 2 * len(first_labels):
        first_labels = list(min(permutations(first_labels), key=position_labels))
    position_labels(first_labels + labels[3:])


def label_point(
    ax: Axes, text: object, x: float, y: float, color: str = "ink", gaps: Sequence[int] = DEFAULT_GAPS
) -> None:
    """Label the point (x, y), unless `text` is blank."""
    if str(text).strip():
        Label(ax, str(text), np.array([[x, y]]), resolve_color(color), MIN_FONT_SIZE, gaps)


def label_curve(
    ax: Axes,
    text: str | None,
    x: FloatArray,
    y: FloatArray,
    color: str,
    font_size: float = 16,
    gaps: Sequence[int] = DEFAULT_GAPS,
) -> None:
    """Label a curve at an unobstructed position, as near to its last point as possible."""
    if text:
        Label(
            ax, text, _resample_path(np.column_stack([x, y]), 40)[::-1], resolve_color(color), font_size, gaps
        )


def label_cluster(ax: Axes, text: str, x: FloatArray, y: FloatArray, color: str) -> Label:
    """Label a group of points at an unobstructed position on its boundary."""
    points = np.column_stack([x, y])
    scaled = (points - points.mean(axis=0)) / np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), 1)
    boundary = np.argsort(scaled @ np.transpose(DIRECTIONS), axis=0, kind="stable")[int(0.98 * len(points))]
    return Label(ax, text, points[boundary], resolve_color(color), 16, DEFAULT_GAPS[:3])


def _resample_path(path: FloatArray, count: int) -> FloatArray:
    """Interpolate `count` points, evenly spaced by vertex index, along `path`."""
    indices = np.linspace(0, len(path) - 1, count)
    return np.column_stack([np.interp(indices, np.arange(len(path)), values) for values in path.T])


def _compute_overlap(lower_left: FloatArray, upper_right: FloatArray, box: Bbox) -> FloatArray:
    """Compute the area of each box's intersection with `box`."""
    size = np.minimum(upper_right, box.p1) - np.maximum(lower_left, box.p0)
    return np.asarray(np.maximum(size, 0).prod(axis=1))


def _count_points(
    points: FloatArray, lower_left: FloatArray, upper_right: FloatArray, margin: float
) -> IntArray:
    """Count the `points` within `margin` of each box."""
    low, high = lower_left - margin, upper_right + margin
    nearby = points[((points > low.min(axis=0)) & (points < high.max(axis=0))).all(axis=1)]
    (left, bottom), (right, top), x, y = low.T, high.T, nearby[:, :1], nearby[:, 1:]
    return np.asarray(((x > left) & (x < right) & (y > bottom) & (y < top)).sum(axis=0))


def _sample_pixels(collection: PathCollection, ax: Axes) -> FloatArray:
    points = np.asarray(collection.get_offsets())
    return ax.transData.transform(points[:: len(points) // 2000 + 1])


def _find_obstacles(ax: Axes) -> list[tuple[FloatArray, float, float]]:
    """Return each artist's points in pixels, their margin, and the cost of covering them."""
    obstacles: list[tuple[FloatArray, float, float]] = []
    for line in ax.lines:
        if len(path := np.asarray(line.get_xydata())):
            obstacles.append((line.get_transform().transform(_resample_path(path, 300)), 2, 2))
    for collection in ax.collections:
        if isinstance(collection, PathCollection):
            obstacles.append((_sample_pixels(collection, ax), 4.5, 8))
        elif isinstance(collection, LineCollection) and 0 < len(collection.get_paths()) <= 200:
            points = np.vstack([_resample_path(path, 12) for path in collection.get_segments()])
            obstacles.append((ax.transData.transform(points), 2, 1))
    for patch in ax.patches[:200]:
        obstacles.append((_resample_path(patch.get_window_extent().get_points(), 20), 2, 4))
    return obstacles
