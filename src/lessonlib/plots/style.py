"""Define the course's matplotlib style: palette colors only, and text large enough for a lecture hall."""

import sys
import warnings
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from lessonlib.show.palette import LIGHT
from lessonlib.show.tables import table

if TYPE_CHECKING:
    from IPython.core.formatters import DisplayFormatter

colors = SimpleNamespace(**LIGHT)
MIN_FONT_SIZE = 14.5  # in points; smaller text is illegible on a projected slide

_RC_KEYS_BY_ROLE = {
    "paper": ["legend.facecolor", "figure.facecolor", "figure.edgecolor"],
    "grid": ["grid.color", "legend.edgecolor"],
    "muted": ["axes.edgecolor", "xtick.color", "ytick.color", "patch.edgecolor", "hatch.color"],
    "ink": ["text.color", "axes.labelcolor", "axes.titlecolor"],
    "data": [
        *["lines.color", "patch.facecolor", "boxplot.flierprops.markeredgecolor"],
        *[f"boxplot.{element}props.color" for element in ("box", "whisker", "cap", "flier")],
    ],
    "fit": [
        *["boxplot.medianprops.color", "boxplot.meanprops.color"],
        *["boxplot.meanprops.markerfacecolor", "boxplot.meanprops.markeredgecolor"],
    ],
}

STYLE: dict[Any, Any] = {
    **{key: LIGHT[role] for role, keys in _RC_KEYS_BY_ROLE.items() for key in keys},
    "axes.prop_cycle": cycler(color=[LIGHT[role] for role in ("data", "fit", "smooth", "residual", "muted")]),
    "axes.facecolor": "none",
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 1,
    "axes.labelpad": 8,
    "axes.labelsize": 16,
    "axes.titlesize": 16,
    "axes.titlepad": 10,
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 9),
    "figure.figsize": (7.6, 5.2),
    "figure.dpi": 96,
    "figure.autolayout": True,  # seaborn and colorbars conflict with the constrained layout of our plots
    "figure.constrained_layout.h_pad": 0.06,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.wspace": 0.06,
    "font.family": "DejaVu Sans",
    "font.size": 16,
    "grid.linewidth": 0.8,
    "legend.fontsize": MIN_FONT_SIZE,
    "legend.frameon": False,
    "lines.linewidth": 2.5,
    "svg.fonttype": "none",  # emit <text> elements, which CSS can restyle and screen readers can read
    "svg.hashsalt": "lessonlib",  # makes SVG output deterministic
    "xtick.labelsize": MIN_FONT_SIZE,
    "ytick.labelsize": MIN_FONT_SIZE,
}


def use_style() -> None:
    """Apply the style. In a notebook or deck, also preserve figure sizes and show tables as Markdown."""
    mpl.rcParams.update(STYLE)
    # matplotlib emits this warning when `tight_layout` replaces the constrained layout, as it was asked to.
    warnings.filterwarnings("ignore", "The figure layout has changed to tight")
    if (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        _disable_figure_cropping(shell.display_formatter)
        _configure_display(shell.display_formatter)


def resolve_color(name: str) -> str:
    """Return the color of a palette role such as "fit". Return any other `name` unchanged."""
    return LIGHT.get(name, name)


def _disable_figure_cropping(display: "DisplayFormatter") -> None:
    """Stop IPython from cropping figures to their contents, in every enabled image format."""
    import_module("matplotlib_inline")  # importing it selects the formats, unless Quarto already has
    for mime_type, formatter in display.formatters.items():
        if mime_type.startswith(("image/", "application/pdf")) and Figure in formatter:
            options = {"metadata": {"Date": None}} if mime_type == "image/svg+xml" else {}
            formatter.for_type(Figure, partial(formatter.lookup_by_type(Figure), bbox_inches=None, **options))


def _configure_display(display: "DisplayFormatter") -> None:
    import pandas as pd

    pd.set_option("display.notebook_repr_html", False)  # any HTML output makes Quarto load scripts from a CDN
    display.formatters["text/markdown"].for_type(pd.DataFrame, lambda frame: table(frame).source)
    display.ipython_display_formatter.for_type(Axes, lambda _: None)  # hides "<Axes: …>" above a figure
