"""Draw a causal diagram (a directed acyclic graph, or DAG)."""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.text import Text

from lessonlib.inputs import validate_choice
from lessonlib.plots.canvas import axes, get_size_inches
from lessonlib.plots.style import colors

type Position = tuple[float, float]
type Arrows = Iterable[str] | Mapping[str, object]


def arrow_diagram(
    arrows: Arrows,
    *,
    between: tuple[str, str] | None = None,
    adjusted: str | Iterable[str] = (),
    unseen: str | Iterable[str] = (),
    positions: Mapping[str, Position] | None = None,
    ax: Axes | None = None,
    title: str | None = None,
) -> Axes:
    """Draw a causal diagram such as "X -> Y, Z -> X, Z -> Y". A dict from arrow to text also labels arrows.

    `between` names the treatment and the outcome, by default the ends of the first path. They are drawn at
    the bottom and the other variables at the top; `positions` overrides this, with coordinates in [0, 1].
    An `adjusted` variable is boxed, and an `unseen` (unobserved) variable has a dashed outline.
    """
    paths = _parse_arrows(arrows)
    edge_labels = {edge: label for names, label in paths for edge in pairwise(names)}
    cause, effect = between or (paths[0][0][0], paths[0][0][-1])
    nodes = dict.fromkeys(name for edge in edge_labels for name in edge)
    covariates = [name for name in nodes if name not in (cause, effect)]
    layout = {cause: (0.0, 0.0), effect: (1.0, 0.0)}
    for i, name in enumerate(covariates):  # on an arc, so that no edge between two passes through a third
        x = i / (len(covariates) - 1) if len(covariates) > 1 else 0.5
        layout[name] = (x, 1 - 1.4 * (x - 0.5) ** 2 * (len(covariates) > 2))
    adjusted, unseen = ([names] if isinstance(names, str) else list(names) for names in (adjusted, unseen))
    for parameter, names in [("adjusted", adjusted), ("unseen", unseen), ("positions", positions or {})]:
        for name in names:
            validate_choice(name, f"a variable in {parameter}", list(layout))
    layout |= positions or {}

    ax = axes(7.6, 4.2) if ax is None else ax
    width, max_name_length = get_size_inches(ax)[0], max(map(len, layout))
    max_font_size = 80 * width / max_name_length / max(len(covariates), 2)
    font_size = float(np.clip(max_font_size, 15, 24 if width > 5 else 20))
    patches = {}
    for name, position in layout.items():
        color = {cause: colors.data, effect: colors.fit}.get(
            name, colors.muted if name in unseen else colors.smooth
        )
        box = {
            "boxstyle": "square,pad=0.45" if name in adjusted else "round,pad=0.45",
            "facecolor": "none" if name in unseen else to_rgba(color, 0.12),
            "edgecolor": colors.ink if name in adjusted else color if name in unseen else "none",
            "linewidth": 3 if name in adjusted else 1.5,
            "linestyle": "--" if name in unseen else "-",
        }
        patches[name] = _draw_text(ax, position, name, color=color, size=font_size, bbox=box).get_bbox_patch()
    for (start, end), label in edge_labels.items():
        color = colors.ink if (start, end) == (cause, effect) else colors.muted
        arrow_style = {"arrowstyle": "-|>", "mutation_scale": 26, "linewidth": 2.5, "color": color}
        clipping = {"patchA": patches[start], "patchB": patches[end], "shrinkA": 7, "shrinkB": 7}
        ax.annotate("", layout[end], layout[start], arrowprops=arrow_style | clipping, zorder=4)
        if label:
            background = {"facecolor": colors.paper, "edgecolor": "none", "pad": 3}
            x, y = np.add(layout[start], layout[end]) / 2
            _draw_text(
                ax, (x, y), label, color=color, size=max(0.8 * font_size, 15), bbox=background, zorder=5
            )
    margin = min((0.3 * max_name_length + 0.6) * font_size / 72 / width, 0.3)  # half of the widest node
    ax.set(xlim=(-margin / (1 - 2 * margin), 1 + margin / (1 - 2 * margin)), ylim=(-0.2, 1.2))
    ax.set_axis_off()
    if title:
        ax.set_title(title, parse_math=False)
    return ax


def _parse_arrows(arrows: Arrows) -> list[tuple[list[str], str]]:
    """Return the variable names and the label of each directed path in `arrows`."""
    texts = re.split(r"[,;\n]", arrows) if isinstance(arrows, str) else arrows
    paths = []
    for text in filter(str.strip, texts):
        names = [name.strip() for name in re.split("->|→", text)]
        if len(names) < 2 or not all(names) or "<-" in text or len(set(names)) < len(names):
            raise ValueError(f'each of arrows must be written "cause -> effect"; got {text.strip()!r}')
        label = arrows[text] if isinstance(arrows, Mapping) else None
        paths.append((names, "" if label is None else str(label)))
    if not paths:
        raise ValueError('arrows must have at least one arrow, such as "cause -> effect"')
    return paths


def _draw_text(ax: Axes, position: Position, text: str, **style: Any) -> Text:
    return ax.text(*position, text, ha="center", va="center", parse_math=False, **style)
