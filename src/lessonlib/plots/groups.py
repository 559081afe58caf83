"""Assign each level of a categorical variable a color, a marker and an x position that all layers share."""

from collections.abc import Hashable, Sequence, Sized
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from lessonlib.design.variables import CategoricalVariable, is_missing
from lessonlib.inputs import ColumnLike, FloatArray, Level, RowIndex, get_categories, get_index, take_rows
from lessonlib.plots.canvas import get_size_inches
from lessonlib.plots.labels import Label

COLOR_ROLES = ["data", "fit", "smooth", "residual", "ink", "muted"]
MARKERS = ["o", "^", "s", "D", "v"]  # so that groups are distinguishable without color
MAX_COLORED_LEVELS, MAX_STRIP_COUNT = 12, 30
STRIP_HALF_WIDTH = 0.22


@dataclass
class AxesState:
    """Record what an Axes shows, so that later layers can match it."""

    x_name: str | None = None  # the column on the x axis
    by_name: str | None = None  # the column that colors the points
    x_extremes: tuple[float, ...] = ()
    colored_levels: list[Level] = field(default_factory=list)
    strip_levels: list[Level] = field(default_factory=list)
    # The label of each level's points; None once the label of the level's curve has replaced it.
    point_labels: dict[Level, Label | None] = field(default_factory=dict)

    def assign_style(self, level: Level) -> tuple[str, str]:
        """Return the color role and marker of `level`, assigning the next unused pair if it has none."""
        index = _assign_index(self.colored_levels, level)
        if index >= MAX_COLORED_LEVELS:
            raise ValueError(
                f"colors can distinguish at most {MAX_COLORED_LEVELS} groups; merge or drop some"
            )
        return COLOR_ROLES[index % len(COLOR_ROLES)], MARKERS[index % len(MARKERS)]


def get_axes_state(ax: Axes) -> AxesState:
    state: AxesState = vars(ax).setdefault("_lessonlib_state", AxesState())
    return state


def align_rows(values: ColumnLike, parameter: str, row_count: int, index: RowIndex = None) -> ColumnLike:
    """Select one of `values` for each row: by index label if both sides have an index, else by position."""
    values_index = get_index(values)
    if values_index is None or index is None or values_index.equals(index):
        if isinstance(values, str) or not isinstance(values, Sized):
            raise ValueError(f"{parameter} must be a column with an entry for each row; got {values!r}")
        if len(values) != row_count:
            raise ValueError(
                f"{parameter} must have one entry for each of the {row_count} rows; got {len(values)}"
            )
        return cast(ColumnLike, take_rows(values, np.arange(row_count)))
    positions: dict[Hashable, int] = {label: i for i, label in enumerate(values_index)}
    if len(positions) < len(values_index):
        raise ValueError(f"{parameter} has duplicate index labels, so it cannot be aligned with the data")
    if missing := [label for label in index if label not in positions]:
        raise ValueError(
            f"{parameter} has no row with the index {missing[0]!r}; take it from the data's table"
        )
    return cast(ColumnLike, take_rows(values, np.array([positions[label] for label in index])))


def is_categorical(values: ColumnLike) -> bool:
    """Return whether a column holds strings or pandas categories."""
    if get_categories(values) is not None:
        return True
    if getattr(getattr(values, "dtype", None), "kind", "O") in "biuf":
        return False
    items = np.asarray(values, dtype=object)
    return items.ndim == 1 and len(items) > 0 and all(isinstance(i, str) or is_missing(i) for i in items)


def format_group_label(column_name: str, level: Level) -> str:
    """Format a group's label. A number, "yes" or "no" is ambiguous alone, so it follows `column_name`."""
    if isinstance(level, str) and level.lower() not in ("yes", "no", "true", "false"):
        return level
    return f"{column_name} = {format_level(level)}"


def format_level(level: Level, digits: int = 6) -> str:
    if isinstance(level, float):
        digits = max(digits, len(f"{abs(level):.0f}"))
        return f"{level:.{digits}g}".replace("-", "−")
    return str(level)


def assign_strip_positions(ax: Axes, levels: Sequence[Level]) -> list[int]:
    """Assign each of `levels` an integer x position with a labeled tick."""
    strip_levels = get_axes_state(ax).strip_levels
    if (level_count := len({*strip_levels, *levels})) > MAX_STRIP_COUNT:
        raise ValueError(f"a categorical x can have at most {MAX_STRIP_COUNT} levels; got {level_count}")
    positions = [_assign_index(strip_levels, level) for level in levels]
    labels = [format_level(level) for level in strip_levels]
    is_crowded = len(labels) * max(map(len, labels)) > 6 * get_size_inches(ax)[0]
    truncated = [label if len(label) <= 18 else f"{label[:16].strip()}…" for label in labels]
    labels = truncated if is_crowded and len(set(truncated)) == len(labels) else labels
    style: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(range(len(strip_levels)), labels, parse_math=False, **style)
    ax.set_xlim(-0.6, len(strip_levels) - 0.4)
    ax.grid(False, axis="x")
    return positions


def compute_strip_x(ax: Axes, variable: CategoricalVariable) -> FloatArray:
    """Compute each row's x coordinate in a strip plot: its level's position, plus jitter."""
    positions = np.array(assign_strip_positions(ax, variable.levels), dtype=float)
    return add_jitter(positions[variable.codes], STRIP_HALF_WIDTH, seed=1)


def uses_numeric_axis(ax: Axes, variable: CategoricalVariable) -> bool:
    """Return whether the levels of `variable` are numbers, and `ax` has points on a numeric x axis."""
    state = get_axes_state(ax)
    return bool(state.x_name) and not state.strip_levels and isinstance(variable.levels[0], int | float)


def add_jitter(values: FloatArray, amount: float, seed: int) -> FloatArray:
    return values + np.random.default_rng(seed).uniform(-amount, amount, len(values)) if amount else values


def _assign_index(levels: list[Level], level: Level) -> int:
    if level not in levels:
        levels.append(level)
    return levels.index(level)
