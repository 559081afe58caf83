"""Draw a scene with matplotlib: for print, for notebooks, and as a placeholder while Python loads."""

from collections.abc import Mapping
from string import ascii_lowercase
from typing import Any, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from lessonlib.plots.canvas import LAYOUT, set_labels
from lessonlib.plots.style import MIN_FONT_SIZE, STYLE, resolve_color
from lessonlib.teaching.scene import Mark, Panel, Readout, Scene

POINTS_PER_PIXEL = 0.75


class DemoFigure(Figure):
    demo: Mapping[str, object]  # the name and initial state of the demonstration that replaces this figure


def draw_scene(scene: Scene, demo: Mapping[str, object]) -> None:
    """Draw the panels and readouts of `scene` in a new figure, and attach `demo` to the figure."""
    with plt.rc_context(STYLE):
        figure = cast(DemoFigure, plt.figure(figsize=(12, 5.6), FigureClass=DemoFigure, layout=LAYOUT))
        figure.demo = demo
        outer_grid = figure.add_gridspec(1, 2, width_ratios=[2.1, 1])
        cells = np.array([list(row) for row in scene.layout.split()])
        grid = outer_grid[0].subgridspec(*cells.shape)
        for letter, panel in zip(ascii_lowercase, scene.panels, strict=False):
            rows, columns = np.nonzero(cells == letter)
            _draw_panel(figure.add_subplot(grid[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]), panel)
        _draw_readouts(figure.add_subplot(outer_grid[1]), scene.readouts)


def _draw_panel(ax: Axes, panel: Panel) -> None:
    handle_marks = [
        Mark("dots", [handle.x], [handle.y], handle.role, 8) for handle in panel.handles if not handle.hollow
    ]
    for index, mark in enumerate(panel.marks + handle_marks):
        _draw_mark(ax, mark, color=resolve_color(mark.role), alpha=mark.opacity, zorder=2 + index / 100)
    for label in panel.labels:
        style: dict[str, Any] = {"color": resolve_color(label.role), "ha": label.align, "size": MIN_FONT_SIZE}
        offset = (0, -22 if label.below else 12)
        ax.annotate(label.text, (label.x, label.y), offset, textcoords="offset points", **style)
    for row, (text, role) in enumerate(panel.key.items()):
        style = {"color": resolve_color(role), "size": MIN_FONT_SIZE, "xycoords": "axes fraction"}
        ax.annotate(text, (0, 1), (10, -18 - 20 * row), textcoords="offset points", **style)
    for mpl_axis, axis in [(ax.xaxis, panel.x), (ax.yaxis, panel.y)]:
        mpl_axis.set_ticks([position for position, _ in axis.ticks], [text for _, text in axis.ticks])
    ax.set(xlim=(panel.x.low, panel.x.high), ylim=(panel.y.low, panel.y.high))
    set_labels(ax, panel.x.label, panel.y.label)
    if not panel.framed:
        ax.set_axis_off()
    ax.set_title(panel.title, color=resolve_color(panel.title_role))


def _draw_mark(ax: Axes, mark: Mark, **style: Any) -> None:
    size = mark.size * POINTS_PER_PIXEL
    if mark.kind == "dots":
        ax.scatter(mark.x, mark.y, s=(2 * size) ** 2, linewidths=0, **style)
    elif mark.kind == "area":
        ax.fill(mark.x, mark.y, linewidth=0, **style)
    elif mark.kind == "segments":
        segments = np.column_stack([mark.x, mark.y]).reshape(-1, 2, 2)
        ax.add_collection(LineCollection(list(segments), linewidths=size, **style))
    else:
        ax.plot(mark.x, mark.y, "--" if mark.kind == "dashes" else "-", linewidth=size, **style)


def _draw_readouts(ax: Axes, readouts: list[Readout]) -> None:
    ax.set_axis_off()
    for row, readout in enumerate(readouts):
        y = 0.5 + 0.11 * (len(readouts) / 2 - row - 0.5)
        ax.text(0.06, y, readout.label, color=resolve_color("muted"), size=MIN_FONT_SIZE)
        ax.text(1, y, str(readout.value), color=resolve_color(readout.role), ha="right")
