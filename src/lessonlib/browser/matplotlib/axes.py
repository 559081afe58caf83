"""Axes: the plotting methods."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib.artists import (
    PROPERTY_ALIASES,
    Line2D,
    LineCollection,
    PathCollection,
    PolyCollection,
    Polygon,
    Rectangle,
)
from lessonlib.browser.matplotlib.colors import NAMED_COLORS, get_cycle_color, list_colors
from lessonlib.browser.matplotlib.panel import ArtistT, AxesBase
from lessonlib.browser.matplotlib.settings import lookup_option, rc
from lessonlib.browser.matplotlib.svg import MARKERS, UNFILLED_MARKERS
from lessonlib.browser.matplotlib.text import Annotation, Text
from lessonlib.inputs import FloatArray, get_index

MAX_POINT_COUNT, MAX_SHAPE_COUNT = 200_000, 5_000  # per call; a page with more would scroll too slowly


class Axes(AxesBase):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._line_color_indices, self._patch_color_indices = (
            count(),
            count(),
        )  # independent positions in the colour cycle

    def add_collection(self, collection: ArtistT, autolim: bool = True) -> ArtistT:
        if not autolim:
            return self.add_artist(collection)
        self.autoscale_view()
        return self.add_patch(collection)

    def _convert_xy(self, x: ArrayLike, y: ArrayLike) -> tuple[FloatArray, FloatArray]:
        xs, ys = self.xaxis.convert_units(x), self.yaxis.convert_units(y)
        _check_count(max(xs.size, ys.size), MAX_POINT_COUNT, "points")
        return xs, ys

    def _parse_plot_args(
        self, args: tuple[Any, ...]
    ) -> Iterator[tuple[FloatArray, FloatArray, dict[str, Any]]]:
        """Yield each x, y and style in `args` such as `x, y, "r--", x, z`; a matrix yields one per column."""
        remaining_args = list(args)
        while remaining_args:
            data = [remaining_args.pop(0)] + (
                [remaining_args.pop(0)] if remaining_args and not isinstance(remaining_args[0], str) else []
            )
            style = (
                _parse_format_string(remaining_args.pop(0))
                if remaining_args and isinstance(remaining_args[0], str)
                else {}
            )
            if len(data) == 1:
                index = get_index(data[0])
                data.insert(0, np.arange(len(np.atleast_1d(data[0]))) if index is None else list(index))
            x, y = map(np.atleast_1d, self._convert_xy(*data))
            if len(x) != len(y):
                raise ValueError(
                    f"x and y must have same first dimension, but have shapes {x.shape} and {y.shape}"
                )
            x, y = np.broadcast_arrays(*(array if array.ndim == 2 else array[:, None] for array in (x, y)))
            _check_count(x.shape[1], MAX_SHAPE_COUNT, "lines")
            for xs, ys in zip(x.T, y.T, strict=True):
                yield xs, ys, style

    def plot(self, *args: Any, **style: Any) -> list[Line2D]:
        return [
            self.add_collection(
                Line2D(
                    x,
                    y,
                    **_apply_color_cycle(
                        format_style | _expand_aliases(style), "color", self._line_color_indices
                    ),
                )
            )
            for x, y, format_style in self._parse_plot_args(args)
        ]

    def fill(self, *args: Any, **style: Any) -> list[Polygon]:
        return [
            self.add_collection(
                Polygon(
                    np.column_stack([x, y]),
                    **_apply_color_cycle(format_style | style, "facecolor", self._patch_color_indices),
                )
            )
            for x, y, format_style in self._parse_plot_args(args)
        ]

    def scatter(
        self, x: ArrayLike, y: ArrayLike, s: ArrayLike | None = None, c: ArrayLike | None = None, **style: Any
    ) -> PathCollection:
        xs, ys = map(np.ravel, self._convert_xy(x, y))
        if len(xs) != len(ys):
            raise ValueError("x and y must be the same size")
        if np.asarray(s).size not in (1, len(xs)):
            raise ValueError("s must be a scalar, or float array-like with the same size as x and y")
        style = _expand_aliases(style)
        if c is not None:
            if np.ndim(c) == 1 and np.asarray(c).dtype.kind in "biuf":
                raise BrowserUnsupportedError(
                    "A numeric c= (a colormap; for groups, try ll.scatter(x, y, by=…))"
                )
            if "color" in style:
                raise ValueError("Supply a 'c' argument or a 'color' kwarg but not both")
            style["color"] = c
        if "color" in style and len(list_colors(style["color"])) not in (1, len(xs)):
            raise ValueError(f"color has {len(list_colors(style['color']))} values; x has {len(xs)}")
        style = _apply_color_cycle(style, "facecolor", self._patch_color_indices)
        if "color" not in style:
            style.setdefault("edgecolor", style["facecolor"])
        if style.get("marker") in UNFILLED_MARKERS:
            style.setdefault("linewidth", rc["lines.linewidth"])
        return self.add_collection(PathCollection([np.column_stack([xs, ys])], sizes=s, **style))

    def fill_between(
        self, x: ArrayLike, y1: ArrayLike, y2: ArrayLike = 0, where: ArrayLike | None = None, **style: Any
    ) -> PolyCollection:
        return self._fill_between(0, *self._convert_xy(x, y1), self.yaxis.convert_units(y2), where, style)

    def fill_betweenx(
        self, y: ArrayLike, x1: ArrayLike, x2: ArrayLike = 0, where: ArrayLike | None = None, **style: Any
    ) -> PolyCollection:
        return self._fill_between(
            1, *self._convert_xy(x1, y)[::-1], self.xaxis.convert_units(x2), where, style
        )

    def _fill_between(
        self,
        axis_index: int,
        positions: FloatArray,
        first_curve: FloatArray,
        second_curve: FloatArray,
        where: ArrayLike | None,
        style: dict[str, Any],
    ) -> PolyCollection:
        positions, first_curve, second_curve = np.broadcast_arrays(positions, first_curve, second_curve)
        is_filled = np.isfinite(np.array([positions, first_curve, second_curve])).all(axis=0) & np.asarray(
            True if where is None else where, bool
        )
        runs = [
            run
            for run in np.split(np.arange(len(positions)), np.flatnonzero(np.diff(is_filled)) + 1)
            if is_filled[run].any()
        ]
        outlines = [
            np.column_stack(
                [
                    np.r_[positions[run], positions[run][::-1]],
                    np.r_[first_curve[run], second_curve[run][::-1]],
                ][:: 1 - 2 * axis_index]
            )
            for run in runs
        ]
        return self.add_collection(
            PolyCollection(outlines, **_apply_color_cycle(style, "facecolor", self._patch_color_indices))
        )

    def hlines(self, y: ArrayLike, xmin: ArrayLike, xmax: ArrayLike, **style: Any) -> LineCollection:
        return self._add_segments(*self._convert_xy(xmin, y), *self._convert_xy(xmax, y), style=style)

    def vlines(self, x: ArrayLike, ymin: ArrayLike, ymax: ArrayLike, **style: Any) -> LineCollection:
        return self._add_segments(*self._convert_xy(x, ymin), *self._convert_xy(x, ymax), style=style)

    def _add_segments(self, *ends: FloatArray, style: dict[str, Any]) -> LineCollection:
        segments = np.stack(np.broadcast_arrays(*ends), axis=-1).reshape(-1, 2, 2)
        _check_count(len(segments), MAX_SHAPE_COUNT, "lines")
        return self.add_collection(LineCollection(segments, **style))

    def axhline(self, y: float = 0, xmin: float = 0, xmax: float = 1, **style: Any) -> Line2D:
        line = Line2D(
            [xmin, xmax], self.yaxis.convert_units([y, y]), transform=self.get_yaxis_transform(), **style
        )
        return self._add_spanning_artist(1, line)

    def axvline(self, x: float = 0, ymin: float = 0, ymax: float = 1, **style: Any) -> Line2D:
        line = Line2D(
            self.xaxis.convert_units([x, x]), [ymin, ymax], transform=self.get_xaxis_transform(), **style
        )
        return self._add_spanning_artist(0, line)

    def axhspan(self, ymin: float, ymax: float, xmin: float = 0, xmax: float = 1, **style: Any) -> Rectangle:
        style["transform"] = self.get_yaxis_transform()
        return self._add_spanning_artist(1, Rectangle((xmin, ymin), xmax - xmin, ymax - ymin, **style))

    def axvspan(self, xmin: float, xmax: float, ymin: float = 0, ymax: float = 1, **style: Any) -> Rectangle:
        style["transform"] = self.get_xaxis_transform()
        return self._add_spanning_artist(0, Rectangle((xmin, ymin), xmax - xmin, ymax - ymin, **style))

    def _add_spanning_artist(self, axis_index: int, artist: ArtistT) -> ArtistT:
        """Add a span, which always triggers autoscaling, or a line, which does only if it is out of view."""
        axis = (self.xaxis, self.yaxis)[axis_index]
        if not isinstance(artist, Line2D) or not min(axis.get_limits()) <= artist.xy[0, axis_index] <= max(
            axis.get_limits()
        ):
            axis.view.stale = True
        return self.add_patch(artist)

    def bar(
        self, x: ArrayLike, height: ArrayLike, width: ArrayLike = 0.8, bottom: ArrayLike = 0, **style: Any
    ) -> list[Rectangle]:
        return self._add_bars(0, *self._convert_xy(x, height), width, bottom, **_expand_aliases(style))

    def barh(
        self, y: ArrayLike, width: ArrayLike, height: ArrayLike = 0.8, left: ArrayLike = 0, **style: Any
    ) -> list[Rectangle]:
        return self._add_bars(1, *self._convert_xy(width, y)[::-1], height, left, **_expand_aliases(style))

    def _add_bars(
        self, axis_index: int, *sizes: ArrayLike, align: str = "center", label: object = None, **style: Any
    ) -> list[Rectangle]:
        positions, lengths, widths, baselines = np.broadcast_arrays(
            *(np.array(size, float, ndmin=1) for size in sizes)
        )
        _check_count(len(positions), MAX_SHAPE_COUNT, "bars")
        starts = positions - widths * lookup_option({"center": 0.5, "edge": 0}, align, "alignment")
        color = style.pop("color") if "color" in style else get_cycle_color(next(self._patch_color_indices))
        faces, edges = list_colors(style.pop("facecolor", color)), list_colors(style.pop("edgecolor", "none"))
        (self.yaxis, self.xaxis)[axis_index].sticky_edges += baselines.tolist()
        bars = []
        for index, (start, baseline, width, length) in enumerate(
            zip(starts, baselines, widths, lengths, strict=True)
        ):
            bar_style = {
                "facecolor": faces[index % len(faces)],
                "edgecolor": edges[index % len(edges)],
                "label": None if index else label,
            }
            x_size, y_size = (length, width) if axis_index else (width, length)
            bar = Rectangle((start, baseline)[:: 1 - 2 * axis_index], x_size, y_size, **bar_style, **style)
            bars.append(self.add_collection(bar))
        return bars

    def hist(
        self,
        x: ArrayLike,
        bins: Any = 10,
        range: tuple[float, float] | None = None,
        density: bool = False,
        weights: FloatArray | None = None,
        **style: Any,
    ) -> tuple[FloatArray, FloatArray, list[Rectangle]]:
        if np.ndim(x) != 1 or np.asarray(x).dtype.kind not in "biuf" or style.keys() & {"align", "width"}:
            raise BrowserUnsupportedError(
                "hist() with align=, width=, or an x that is not one numeric column"
            )
        values = np.asarray(x, float)
        if range is None and len(values):
            range = np.nanmin(values), np.nanmax(values)
        options: dict[str, Any] = {"density": density, "weights": weights}
        counts, edges = np.histogram(values, bins, range, **options)
        style = _apply_color_cycle(style, "color", self._line_color_indices)
        return (
            counts.astype(float),
            edges,
            self.bar(edges[:-1], counts, np.diff(edges), align="edge", **style),
        )

    def errorbar(
        self,
        x: ArrayLike,
        y: ArrayLike,
        yerr: ArrayLike | None = None,
        xerr: ArrayLike | None = None,
        fmt: str = "",
        **style: Any,
    ) -> list[Any]:
        xs, ys = map(np.atleast_1d, self._convert_xy(x, y))
        cap, color, width = style.pop("capsize", 0), style.pop("ecolor", None), style.pop("elinewidth", None)
        style = _apply_color_cycle(
            ({} if fmt == "none" else _parse_format_string(fmt)) | _expand_aliases(style),
            "color",
            self._line_color_indices,
        )
        artists: list[Any] = [] if fmt == "none" else self.plot(xs, ys, **({"zorder": 2.1} | style))
        common_style = {"color": style["color"] if color is None else color, "alpha": style.get("alpha")}
        for axis_index, errors in enumerate([xerr, yerr]):
            if errors is not None:
                if (np.asarray(errors, float) < 0).any():
                    raise ValueError(f"'{'xy'[axis_index]}err' must not contain negative values")
                ends = np.array([[xs, ys], [xs, ys]])
                ends[:, axis_index] += [[-1], [1]] * np.broadcast_to(np.asarray(errors, float), (2, len(xs)))
                bar_style = common_style | {"linewidth": width or style.get("linewidth")}
                artists.append(self._add_segments(*ends[0], *ends[1], style=bar_style))
                for end in ends if cap else []:
                    artists += self.plot(*end, "|_"[axis_index], markersize=2 * cap, **common_style)
        return artists

    def text(self, x: float, y: float, s: object, **style: Any) -> Text:
        xs, ys = self._convert_xy(x, y)
        return self.add_artist(Text(xs.item(), ys.item(), s, **style))

    def annotate(self, *args: Any, **style: Any) -> Annotation:
        return self.add_artist(Annotation(*args, **style))


def _check_count(item_count: int, max_count: int, item_name: str) -> None:
    if item_count > max_count:
        raise BrowserUnsupportedError(
            f"Drawing {item_count:,} {item_name} in one call (the limit is {max_count:,})"
        )


def _expand_aliases(style: dict[str, Any]) -> dict[str, Any]:
    return {PROPERTY_ALIASES.get(name, name): value for name, value in style.items() if value is not None}


def _apply_color_cycle(
    style: dict[str, Any], property_name: str, color_indices: Iterator[int]
) -> dict[str, Any]:
    """Return `style`, with the next colour of the cycle as `property_name` unless it has a colour."""
    style = _expand_aliases(style)
    return (
        style
        if "color" in style or property_name in style
        else style | {property_name: get_cycle_color(next(color_indices))}
    )


def _parse_format_string(text: str) -> dict[str, Any]:
    """Return the style for a format string such as "r--o"."""
    if text in NAMED_COLORS or text.startswith("#"):
        return {"color": text}
    style = {}
    for token in re.findall(r"--|-\.|C\d+|.", text):
        kind = "linestyle" if token[0] in "-:" else "marker" if token in MARKERS else "color"
        if kind in style or (kind == "color" and token not in NAMED_COLORS and token[0] != "C"):
            raise BrowserUnsupportedError(f"The format string {text!r}")
        style[kind] = token
    return {"linestyle": "none"} | style if "marker" in style else style
