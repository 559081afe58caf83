"""Run the cells from stdin on matplotlib or on its shim, and print what each drew."""

import json
import sys

from lessonlib.browser import matplotlib as shim

USE_REAL = sys.argv[1] == "real"
if not USE_REAL:
    shim.install()

import matplotlib.pyplot as plt  # noqa: E402
from matplotlib.colors import to_rgba  # noqa: E402

from lessonlib.plots.figure_summary import summarize_figure  # noqa: E402


def get_real_tick_labels(axis):
    low, high = sorted(axis.get_view_interval())
    tolerance, positions = 1e-9 * (high - low), axis.get_majorticklocs()
    labels = axis.get_major_formatter().format_ticks(positions)
    return [
        text
        for position, text in zip(positions, labels, strict=True)
        if low - tolerance <= position <= high + tolerance
    ]


def describe_appearance(ax):
    """Return what `summarize_figure` omits: the position of the axes, the ticks and the artists' colours."""
    colors = [to_rgba(line.get_color(), line.get_alpha()) for line in ax.lines]
    for artist in [*ax.collections, *ax.patches]:
        is_line = type(artist).__name__ == "LineCollection"
        color = artist.get_edgecolor() if is_line else artist.get_facecolor()
        if isinstance(color, list) or getattr(color, "ndim", 0) == 2:
            color = color[0] if len(color) else "none"
        colors.append(to_rgba(color, artist.get_alpha()))
    return {
        "box": (ax.bbox.get_points() * 72 / ax.figure.dpi).tolist(),
        "ticks": [
            get_real_tick_labels(axis) if USE_REAL else [text for _, text in axis.list_ticks()]
            for axis in (ax.xaxis, ax.yaxis)
        ],
        "colors": colors,
    }


def describe_figure(figure):
    data = summarize_figure(figure)
    svg = figure.draw_without_rendering() if USE_REAL else figure.render_svg()
    return {"plotted": data, "svg": svg, "appearance": [describe_appearance(ax) for ax in figure.axes]}


setup, cells = json.load(sys.stdin)
namespace, results = {}, {}
exec(setup, namespace)
for name, code in cells.items():
    try:
        exec(code, dict(namespace))
        results[name] = describe_figure(plt.gcf())
    except Exception as error:
        results[name] = {"error": f"{type(error).__name__}: {error}"}
    plt.close("all")
json.dump(results, sys.stdout)
