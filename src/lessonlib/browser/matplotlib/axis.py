"""Axis: the data limits, view limits and ticks in one dimension."""

from collections.abc import Iterable, KeysView, ValuesView
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib.settings import ShimObject, lookup_option, rc, reject_keywords
from lessonlib.browser.matplotlib.text import Text, resolve_font_size
from lessonlib.browser.matplotlib.ticks import AutoLocator, MaxNLocator, compute_log_ticks, format_tick_labels
from lessonlib.inputs import FloatArray


@dataclass
class View:
    """The state of one or more shared axes. While `autoscale` is on, new data make the limits `stale`."""

    members: list["Axis"]
    limits: tuple[float, float] = (0.0, 1.0)
    autoscale: bool = True
    stale: bool = False
    log: bool = False
    locator: MaxNLocator = field(default_factory=AutoLocator)
    ticks: FloatArray | None = None  # None unless set_ticks fixed them
    tick_labels: list[str] | None = None
    categories: dict[str, int] = field(default_factory=dict)


class Axis(ShimObject):
    def __init__(self, axes: Any, name: str) -> None:
        self.axes, self.name, self.index, self.view = axes, name, "xy".index(name), View([self])
        self.low, self.high, self.min_positive = np.inf, -np.inf, np.inf
        self.margin, self.labelpad, self.tick_length = 0.05, rc["axes.labelpad"], 3.5
        self.sticky_edges: list[float] = []  # the baselines of bars, which margins must not cross
        self.has_grid, self.has_tick_labels, self.color = rc["axes.grid"], True, rc[f"{name}tick.color"]
        self.grid_style = {"color": rc["grid.color"], "linewidth": rc["grid.linewidth"]}
        align = {"ha": "right", "va": "center_baseline"} if self.index else {"ha": "center", "va": "top"}
        self.tick_style: dict[str, Any] = {
            "color": self.color,
            "fontsize": rc[f"{name}tick.labelsize"],
            **align,
        }
        self.label = Text(color=rc["axes.labelcolor"], fontsize=rc["axes.labelsize"], ha="center", va="top")
        if self.index:
            self.label.set(rotation=90, rotation_mode="anchor", va="bottom")

    def share(self, other: "Axis") -> None:
        self.view = other.view
        self.view.members.append(self)

    def convert_units(self, values: ArrayLike) -> FloatArray:
        """Convert `values` to axis coordinates. Each new string category takes the next integer."""
        array = np.asarray(list(values) if isinstance(values, KeysView | ValuesView) else values)
        if array.size and array.dtype.kind in "UO" and all(isinstance(item, str) for item in array.flat):
            categories = self.view.categories
            return np.array(
                [categories.setdefault(item, len(categories)) for item in array.flat], float
            ).reshape(array.shape)
        if array.dtype.kind not in "biufO":
            raise BrowserUnsupportedError(f"Plotting dtype {array.dtype}")
        return np.where(np.ma.getmask(values), np.nan, array.astype(float))

    def update_data_limits(self, values: FloatArray) -> None:
        self.low, self.high = values.min(initial=self.low), values.max(initial=self.high)
        self.min_positive = values[values > 0].min(initial=self.min_positive)

    def get_limits(self) -> tuple[float, float]:
        view = self.view
        if view.stale and view.autoscale:
            low, high = self._compute_autoscale_limits()
            view.limits = (high, low) if view.limits[0] > view.limits[1] else (low, high)
        view.stale = False
        return view.limits

    def _compute_autoscale_limits(self) -> tuple[float, float]:
        members = self.view.members
        low, high = self._make_nonsingular(
            min(member.low for member in members), max(member.high for member in members)
        )
        ends = self._apply_scale(np.array([low, high]))
        padded = self._apply_scale(
            ends + np.diff(ends) * max(member.margin for member in members) * [-1, 1], inverse=True
        )
        sticky_edges, tolerance = (
            [edge for member in members for edge in member.sticky_edges],
            1e-5 * (high - low),
        )
        below = [edge for edge in sticky_edges if edge <= low + tolerance]
        above = [edge for edge in sticky_edges if edge >= high - tolerance]
        return float(max([padded[0], *below])), float(min([padded[1], *above]))

    def _make_nonsingular(self, low: float, high: float) -> tuple[float, float]:
        """Return limits near `low` and `high` that are distinct, and valid for the scale."""
        if self.view.log:
            low = low if low > 0 else min(member.min_positive for member in self.view.members)
            if not 0 < low <= high < np.inf:
                return 1, 10
            power = np.log10(low)
            return (low, high) if low < high else (10 ** np.ceil(power - 1), 10 ** np.floor(power + 1))
        if low > high:
            low = high = 0
        expansion = 0 if high - low > 1e-15 * max(abs(low), abs(high)) else 0.05 * abs(low) or 0.05
        return low - expansion, high + expansion

    def set_limits(self, start: Any = None, end: Any = None) -> tuple[float, float]:
        if end is None and np.ndim(start):
            start, end = start
        requested = [None if value is None else float(self.convert_units(value)) for value in (start, end)]
        if not all(value is None or np.isfinite(value) for value in requested):
            raise ValueError("Axis limits cannot be NaN or Inf")
        start, end = (
            self.get_limits()[i] if value is None or (self.view.log and value <= 0) else value
            for i, value in enumerate(requested)
        )
        low, high = map(float, self._make_nonsingular(min(start, end), max(start, end)))
        self.view.limits, self.view.autoscale = (high, low) if start > end else (low, high), False
        return self.view.limits

    def set_scale(self, scale: str, **unsupported: object) -> None:
        reject_keywords(unsupported, f"set_{self.name}scale")
        view, log = self.view, lookup_option({"linear": False, "log": True}, scale, "scale")
        if log and not view.autoscale and min(view.limits) <= 0:
            raise BrowserUnsupportedError(f"A log scale with a limit of {min(view.limits):g}")
        view.stale |= log != view.log
        view.log, view.ticks, view.tick_labels, view.locator = log, None, None, AutoLocator()

    def _apply_scale(self, values: FloatArray, inverse: bool = False) -> FloatArray:
        if not self.view.log:
            return values
        return 10**values if inverse else np.where(values <= 0, -1000, np.log10(np.maximum(values, 1e-300)))

    def transform_fraction(self, fractions: FloatArray, inverse: bool = False) -> FloatArray:
        """Convert axes fractions to display coordinates, or the reverse if `inverse` is true."""
        start, size = self.axes.bbox.p0[self.index], self.axes.bbox.size[self.index]
        return np.asarray((fractions - start) / size if inverse else start + fractions * size)

    def transform_data(self, values: FloatArray, inverse: bool = False) -> FloatArray:
        """Convert data coordinates to display coordinates, or the reverse if `inverse` is true."""
        start, end = self._apply_scale(np.array(self.get_limits()))
        if inverse:
            return self._apply_scale(
                start + self.transform_fraction(values, inverse) * (end - start), inverse
            )
        return self.transform_fraction(
            (self._apply_scale(np.where(np.isinf(values), np.nan, values)) - start) / (end - start)
        )

    def get_major_locator(self) -> MaxNLocator | None:
        view = self.view
        return view.locator if view.ticks is None and not view.log and not view.categories else None

    def set_major_locator(self, locator: MaxNLocator) -> None:
        if self.view.log or self.view.categories:
            raise BrowserUnsupportedError("set_major_locator() on a log or categorical axis")
        self.view.locator, self.view.ticks, self.view.tick_labels = locator, None, None

    def get_tick_params(self) -> dict[str, bool]:
        return {"labelleft" if self.index else "labelbottom": self.has_tick_labels}

    def set_ticks(self, ticks: Iterable[Any], labels: Iterable[object] | None = None, **style: Any) -> None:
        positions, (start, end) = self.convert_units(list(ticks)), self.get_limits()
        low, high = (
            float(positions.min(initial=min(start, end))),
            float(positions.max(initial=max(start, end))),
        )
        if self.view.tick_labels and self.view.ticks is not None:  # each label stays at its tick's position
            label_by_position = dict(zip(self.view.ticks, self.view.tick_labels, strict=True))
            self.view.tick_labels = [label_by_position.get(position, "") for position in positions]
        self.view.ticks, self.view.limits = positions, (high, low) if start > end else (low, high)
        if labels is not None:
            self.set_ticklabels(labels, **style)
        elif style:
            raise ValueError("Tick label properties can be given only together with the labels")

    def set_ticklabels(self, labels: Iterable[object], **style: Any) -> None:
        tick_labels = [str(label) for label in labels]
        if tick_labels and self.view.ticks is None:
            raise BrowserUnsupportedError("set_ticklabels() before set_ticks()")
        if tick_labels and self.view.ticks is not None and len(tick_labels) != len(self.view.ticks):
            raise ValueError(
                f"labels has {len(tick_labels)} items; expected one for each of {len(self.view.ticks)} ticks"
            )
        Text(**style)  # validates the keywords
        self.view.tick_labels, self.tick_style = tick_labels, self.tick_style | style

    def list_ticks(self) -> list[tuple[float, str]]:
        """Return the value and the label of each tick in view."""
        view, (low, high) = self.view, sorted(self.get_limits())
        tick_space = int(
            self.axes.bbox.size[self.index]
            / resolve_font_size(rc[f"{self.name}tick.labelsize"])
            / (3 - self.index)
        )
        values, tick_labels = view.ticks, view.tick_labels
        if view.categories:
            names = {float(position): name for name, position in view.categories.items()}
            values = np.array(list(names)) if values is None else values
            tick_labels = [names.get(value, "") for value in values] if tick_labels is None else tick_labels
        elif values is None and view.log:
            values, powers = compute_log_ticks(low, high, tick_space)
            tick_labels = powers if tick_labels is None else tick_labels
        elif values is None:
            values = view.locator.tick_values(low, high, tick_space)
        tick_labels = format_tick_labels(values) if tick_labels is None else tick_labels + [""] * len(values)
        tolerance = 1e-9 * (high - low)
        return [
            tick
            for tick in zip(values, tick_labels, strict=False)
            if low - tolerance <= tick[0] <= high + tolerance
        ]
