"""The artists that can be added to axes: lines, collections and patches."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import cycle, groupby
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib.colors import format_paint, list_colors, to_rgba
from lessonlib.browser.matplotlib.geometry import IDENTITY, Bbox, Transform
from lessonlib.browser.matplotlib.settings import ShimObject, lookup_option, rc
from lessonlib.browser.matplotlib.svg import DASHES, MARKERS, UNFILLED_MARKERS, Renderer, format_stroke
from lessonlib.inputs import FloatArray

PROPERTY_ALIASES = {
    **{"c": "color", "colors": "color", "lw": "linewidth", "linewidths": "linewidth"},
    **{"ls": "linestyle", "linestyles": "linestyle", "fc": "facecolor", "facecolors": "facecolor"},
    **{"ec": "edgecolor", "edgecolors": "edgecolor", "ms": "markersize", "mew": "markeredgewidth"},
    **{"mfc": "markerfacecolor", "mec": "markeredgecolor", "size": "fontsize", "weight": "fontweight"},
    **{"style": "fontstyle", "horizontalalignment": "ha", "verticalalignment": "va"},
}
SCALAR_PROPERTIES = ("alpha", "label", "linewidth", "markersize", "zorder")


class StrokeEffect(NamedTuple):
    linewidth: float
    foreground: Any


class Artist(ShimObject):
    """The base class. Each key of `style` is a keyword argument, and has `set_` and `get_` methods."""

    STYLE: ClassVar[dict[str, Any]] = {}
    axes: Any = None

    def __init__(self, **style: Any) -> None:
        defaults = {"alpha": None, "label": "", "visible": True, "zorder": 1, "transform": None}
        self.style: dict[str, Any] = (
            defaults | {"clip_on": True, "in_layout": True, "rasterized": False} | self.STYLE
        )
        self.set(**style)

    def set(self, **style: Any) -> None:
        for name in sorted(
            style, key=lambda name: PROPERTY_ALIASES.get(name, name) != "color"
        ):  # `color` before specific ones
            if not hasattr(self, f"set_{name}"):
                raise BrowserUnsupportedError(f"{type(self).__name__} with {name}=")
            getattr(self, f"set_{name}")(style[name])

    def __getattr__(self, method: str) -> Any:
        prefix, _, name = method.partition("_")
        name = PROPERTY_ALIASES.get(name, name)
        if prefix == "set" and name == "color" and "edgecolor" in self.style:
            return lambda color: self.set(facecolor=color, edgecolor=color)
        if prefix not in ("get", "set") or name not in self.style:
            return super().__getattr__(method)
        return partial(self.style.__getitem__ if prefix == "get" else self._set_property, name)

    def _set_property(self, name: str, value: Any) -> None:
        """Validate and store a property now, while the traceback still has the line that set it."""
        if value is None:
            return
        if name in SCALAR_PROPERTIES and np.ndim(value):
            raise BrowserUnsupportedError(f"An array as {name}=")
        if name == "alpha" and not 0 <= value <= 1:
            raise ValueError(f"alpha ({value}) is outside 0-1 range")
        if name.endswith("color"):
            for color in list_colors(value):
                to_rgba(color)
        if name in ("linestyle", "marker"):
            lookup_option(DASHES if name == "linestyle" else MARKERS, value, name)
        self.style[name] = value

    def get_transform(self) -> Transform:
        transform: Transform = self.style["transform"] or (self.axes.transData if self.axes else IDENTITY)
        return transform

    def remove(self) -> None:
        self.axes.children.remove(self)

    def get_vertices(self) -> FloatArray:
        """Return every point that the artist is drawn through."""
        return np.empty((0, 2))

    def draw(self, renderer: Renderer) -> None:
        raise BrowserUnsupportedError(f"Drawing a {type(self).__name__}")

    def draw_legend_handle(self, renderer: Renderer, box: Bbox) -> None:
        """Draw the artist's legend handle in `box`."""


class Line2D(Artist):
    STYLE: ClassVar[dict[str, Any]] = {
        **{"zorder": 2, "color": "C0", "linewidth": 1.5, "linestyle": "-", "solid_capstyle": "projecting"},
        **{"marker": None, "markersize": 6, "markeredgewidth": 1, "path_effects": ()},
        **{"markerfacecolor": None, "markeredgecolor": None},
    }

    def __init__(self, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
        super().__init__(color=rc["lines.color"], linewidth=rc["lines.linewidth"])
        self.set(**style)
        self.xy = np.column_stack([x, y]).astype(float)

    def get_vertices(self) -> FloatArray:
        return self.xy

    get_xydata = get_vertices

    def draw(self, renderer: Renderer) -> None:
        xy = self.get_transform().transform(self.xy)
        self._draw(renderer, xy, xy)

    def draw_legend_handle(self, renderer: Renderer, box: Bbox) -> None:
        middle = (box.p0 + box.p1) / 2
        self._draw(renderer, [[box.x0, middle[1]], [box.x1, middle[1]]], middle)

    def _draw(self, renderer: Renderer, path: ArrayLike, marker_points: ArrayLike) -> None:
        style_values = SimpleNamespace(**self.style)
        for width, color in [*style_values.path_effects, (style_values.linewidth, style_values.color)]:
            renderer.draw_path(
                path,
                format_stroke(
                    color, width, style_values.alpha, style_values.linestyle, style_values.solid_capstyle
                ),
            )
        face, edge = (
            style_values.color if override is None else override
            for override in (style_values.markerfacecolor, style_values.markeredgecolor)
        )
        style = format_paint("fill", face, style_values.alpha) + format_stroke(
            edge, style_values.markeredgewidth, style_values.alpha
        )
        renderer.draw_markers(marker_points, style_values.marker, style_values.markersize, style)


class Shapes(Artist):
    """Outlines with a fill and an edge. A list of colours is cycled."""

    STYLE: ClassVar[dict[str, Any]] = {
        "facecolor": "C0",
        "edgecolor": "none",
        "linewidth": 1,
        "linestyle": "-",
    }
    closed = True

    def __init__(self, outlines: Iterable[ArrayLike], **style: Any) -> None:
        super().__init__(**style)
        self.set_verts(outlines)

    def set_verts(self, outlines: Iterable[ArrayLike]) -> None:
        self.outlines = [np.array(outline, float).reshape(-1, 2) for outline in outlines]

    def get_paths(self) -> list[Any]:
        return [SimpleNamespace(vertices=outline) for outline in self.outlines]

    def get_vertices(self) -> FloatArray:
        return np.vstack([super().get_vertices(), *self.outlines])

    def format_styles(self, count: int) -> list[str]:
        """Return the CSS for each of the first `count` shapes."""
        style_values = SimpleNamespace(**self.style)
        fills = (
            [format_paint("fill", face, style_values.alpha) for face in list_colors(style_values.facecolor)]
            if self.closed
            else [""]
        )
        edges = [
            format_stroke(edge, style_values.linewidth, style_values.alpha, style_values.linestyle)
            for edge in list_colors(style_values.edgecolor)
        ]
        return [fill + edge for _, fill, edge in zip(range(count), cycle(fills), cycle(edges), strict=False)]

    def draw(self, renderer: Renderer) -> None:
        display_points = self.get_transform().transform(self.get_vertices())
        ends = np.cumsum([len(outline) for outline in self.outlines], dtype=int)
        for outline, style in zip(
            np.split(display_points, ends), self.format_styles(len(ends)), strict=False
        ):
            renderer.draw_path(outline, style, self.closed)

    def draw_legend_handle(self, renderer: Renderer, box: Bbox) -> None:
        midline = [[box.x0, (box.y0 + box.y1) / 2], [box.x1, (box.y0 + box.y1) / 2]]
        renderer.draw_path(
            box.get_corners() if self.closed else midline, self.format_styles(1)[0], self.closed
        )


class Collection(Shapes):
    def get_offsets(self) -> FloatArray:
        return np.zeros((1, 2))


class PolyCollection(Collection):
    pass


class LineCollection(Collection):
    STYLE: ClassVar[dict[str, Any]] = Shapes.STYLE | {"zorder": 2}
    closed = False

    def __init__(self, segments: Iterable[ArrayLike], **style: Any) -> None:
        super().__init__(segments, color=rc["lines.color"], linewidth=rc["lines.linewidth"])
        self.set(**style)

    def get_segments(self) -> list[FloatArray]:
        return self.outlines


class PathCollection(Collection):
    """The markers of a scatterplot."""

    STYLE: ClassVar[dict[str, Any]] = Shapes.STYLE | {"marker": "o", "sizes": 36}

    def get_offsets(self) -> FloatArray:
        return self.outlines[0]

    def get_sizes(self) -> FloatArray:
        return np.ravel(self.style["sizes"]).astype(float)

    def draw(self, renderer: Renderer) -> None:
        self._draw(renderer, self.get_transform().transform(self.get_offsets()))

    def draw_legend_handle(self, renderer: Renderer, box: Bbox) -> None:
        self._draw(renderer, np.array([box.p0 + box.p1]) / 2)

    def _draw(self, renderer: Renderer, xy: FloatArray) -> None:
        if self.style["marker"] in UNFILLED_MARKERS:
            self.style["edgecolor"] = self.style["facecolor"]
        start = 0
        for (style, size), run in groupby(zip(self.format_styles(len(xy)), cycle(self.get_sizes().tolist()))):
            end = start + len(list(run))
            renderer.draw_markers(xy[start:end], self.style["marker"], np.sqrt(size), style)
            start = end


class Polygon(Shapes):
    def __init__(self, xy: ArrayLike, **style: Any) -> None:
        super().__init__([xy], facecolor=rc["patch.facecolor"])
        self.set(**style)

    def get_xy(self) -> FloatArray:
        return self.outlines[0]

    def get_window_extent(self) -> Bbox:
        return Bbox.from_points(self.get_transform().transform(self.outlines[0]))


class Rectangle(Polygon):
    def __init__(self, xy: Sequence[float], width: float, height: float, **style: Any) -> None:
        super().__init__(Bbox([xy, (xy[0] + width, xy[1] + height)]).get_corners(), **style)
        self.style |= {"x": xy[0], "y": xy[1], "width": width, "height": height}

    def _set_property(self, name: str, value: Any) -> None:
        if name in ("x", "y", "width", "height"):
            raise BrowserUnsupportedError(f"Changing a Rectangle's {name}")
        super()._set_property(name, value)

    def get_xy(self) -> FloatArray:
        return np.asarray(self.outlines[0][0])
