"""Describe a demonstration's graphics and controls once, for both the browser and matplotlib.

The fields of these classes are serialized to JSON, and the browser's JavaScript reads them by name.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lessonlib.inputs import validate_choice
from lessonlib.show.formatting import num

type Coordinates = Sequence[float] | NDArray[np.number]
# What `act` receives: a handle's new (x, y), or None for a button or a handle that is only selected.
type EventValue = Sequence[float] | None

MAX_COORDINATE = 1e6  # outside every axis, but finite, as JSON and SVG require


@dataclass
class Mark:
    """Draw shapes in data coordinates, in the color of a palette role. "segments" joins pairs of points."""

    kind: Literal["dots", "line", "dashes", "segments", "area"]
    x: Coordinates
    y: Coordinates
    role: str
    size: float = 3  # in pixels: the radius of a dot or the width of a line
    opacity: float = 1

    def __post_init__(self) -> None:
        points = np.array([self.x, self.y], dtype=float)
        points = points[:, ~np.isnan(points).any(axis=0)]
        self.x, self.y = points.clip(-MAX_COORDINATE, MAX_COORDINATE).round(5).tolist()


def create_segments(
    x0: ArrayLike, y0: ArrayLike, x1: ArrayLike, y1: ArrayLike, role: str, size: float = 2, opacity: float = 1
) -> Mark:
    """Create line segments from (x0, y0) to (x1, y1), broadcasting the four coordinates."""
    endpoints = np.array(np.broadcast_arrays(x0, x1, y0, y1)).reshape(4, -1)
    return Mark("segments", endpoints[:2].T.ravel(), endpoints[2:].T.ravel(), role, size, opacity)


def create_band(x: Coordinates, lower: Coordinates, upper: Coordinates, role: str, opacity: float) -> Mark:
    """Create the filled area between the curves `lower` and `upper`."""
    return Mark("area", np.append(x, x[::-1]), np.append(lower, upper[::-1]), role, opacity=opacity)


@dataclass
class Label:
    """Draw text just above the point (x, y), or `below` it, with horizontal alignment `align`."""

    x: float
    y: float
    text: str
    role: str
    align: Literal["left", "center", "right"] = "center"
    below: bool = False


@dataclass
class Handle:
    """Draw a draggable point. An arrow key moves it by `step`; a step of 0 locks that direction."""

    name: str
    x: float
    y: float
    step: tuple[float, float]
    description: str
    role: str = "fit"
    hollow: bool = False


class Axis:
    """Describe an axis. `transform` maps a tick's value to its coordinate, as np.log10 does on a log axis."""

    def __init__(
        self,
        label: str,
        low: float,
        high: float,
        ticks: Iterable[float],
        transform: Callable[[float], float] = float,
    ) -> None:
        self.label, self.low, self.high = label, low, high
        self.ticks = [
            (float(transform(tick)), str(num(tick, 0 if tick == int(tick) else 1))) for tick in ticks
        ]


@dataclass
class Panel:
    """Describe one plot of a scene."""

    x: Axis
    y: Axis
    marks: list[Mark]
    title: str = ""
    title_role: str = "ink"
    labels: list[Label] = field(default_factory=list)
    handles: list[Handle] = field(default_factory=list)
    key: dict[str, str] = field(default_factory=dict)  # the legend: maps each entry's text to its role
    framed: bool = field(init=False)  # False if neither axis has ticks or a label, as in a table or diagram

    def __post_init__(self) -> None:
        self.framed = any([self.x.label, self.x.ticks, self.y.label, self.y.ticks])


@dataclass
class Readout:
    """Show a labeled value beside the panels."""

    label: str
    value: object
    role: str = "ink"
    span: int = 2  # the width, out of the six columns in a row of readouts

    def __post_init__(self) -> None:
        self.value = str(self.value)


@dataclass
class Scene:
    """Describe one frame of a demonstration.

    `layout` is a grid: spaces separate its rows, and each letter is a cell, with "a" for the first panel.
    """

    panels: list[Panel]
    readouts: list[Readout]
    note: str
    layout: str = "a"
    captions: dict[str, str] = field(default_factory=dict)  # button labels that depend on the state, by name


@dataclass
class Control:
    """Set the state field called `name`. A `Button` instead sends `act` an event with that name."""

    name: str
    label: str

    def validate_value(self, value: object) -> None:
        """Raise ValueError if the control cannot take `value`."""


@dataclass
class Button(Control):
    key: str = ""  # a keyboard shortcut that works while a handle has the focus


@dataclass
class Toggle(Control):
    def validate_value(self, value: object) -> None:
        validate_choice(value, self.name, [False, True])


@dataclass
class Choice(Control):
    options: Sequence[tuple[object, str]]  # (value, label) pairs

    def validate_value(self, value: object) -> None:
        validate_choice(value, self.name, [option for option, _ in self.options])


@dataclass
class Slider(Control):
    low: float
    high: float
    step: float
    decimals: int = 0

    def validate_value(self, value: object) -> None:
        if not (isinstance(value, int | float) and self.low <= value <= self.high):
            raise ValueError(f"{self.name} must be a number in [{self.low}, {self.high}]; got {value!r}")

    def clamp_value(self, value: float) -> float:
        """Limit `value` to the slider's range."""
        return min(max(value, self.low), self.high)

    def round_value(self, value: float) -> float:
        """Clamp `value`, and round it to the slider's `decimals`."""
        return round(self.clamp_value(value), self.decimals or None)
