"""AxesBase: limits, scales, ticks, titles and the legend. `axes` adds the plotting methods."""

from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib.artists import Artist, Collection, Line2D, Polygon
from lessonlib.browser.matplotlib.axis import Axis
from lessonlib.browser.matplotlib.geometry import Bbox, Transform
from lessonlib.browser.matplotlib.legend import Legend
from lessonlib.browser.matplotlib.settings import ShimObject, lookup_option, rc, reject_keywords
from lessonlib.browser.matplotlib.svg import Renderer
from lessonlib.browser.matplotlib.text import Text

ArtistT = TypeVar("ArtistT", bound=Artist)
SIDES = ["bottom", "right", "top", "left"]
TICK_PAD = 3.5


class Spines(dict[str, Line2D]):
    def __getitem__(self, sides: Any) -> Any:
        if isinstance(sides, str):
            return super().__getitem__(sides)
        spines = [self[side] for side in (SIDES[sides] if isinstance(sides, slice) else sides)]
        return SpinesProxy(spines)


class SpinesProxy(ShimObject):
    def __init__(self, lines: list[Line2D]) -> None:
        self.set_visible = lambda visible: [line.set_visible(visible) for line in lines]


class AxesBase(ShimObject):
    def __init__(self, figure: Any, grid: tuple[int, int], cell: tuple[int, int], bbox: Bbox) -> None:
        self.figure, self.grid_shape, self.cell, self.bbox = figure, grid, cell, bbox
        x, y = self.xaxis, self.yaxis = Axis(self, "x"), Axis(self, "y")
        self.transData, self.transAxes = (
            Transform(x.transform_data, y.transform_data),
            Transform(x.transform_fraction, y.transform_fraction),
        )
        self.children: list[Artist] = []
        self.legend_: Legend | None = None
        self.axison, self.has_equal_aspect, self.titlepad = True, False, rc["axes.titlepad"]
        style = {"color": rc["axes.titlecolor"], "fontsize": rc["axes.titlesize"]}
        self.titles = {side: Text(ha=side, **style) for side in ("left", "center", "right")}
        style = {
            "color": rc["axes.edgecolor"],
            "linewidth": rc["axes.linewidth"],
            "zorder": 2.5,
            "clip_on": False,
        }
        corners = Bbox([[0, 0], [1, 1]]).get_corners()
        self.spines = Spines(
            {
                side: Line2D(
                    *corners[[i, (i + 1) % 4]].T,
                    transform=self.transAxes,
                    visible=rc[f"axes.spines.{side}"],
                    **style,
                )
                for i, side in enumerate(SIDES)
            }
        )
        for axis in (x, y):
            methods = {
                "get_{}lim": axis.get_limits,
                "set_{}lim": partial(self._set_limits, axis),
                "get_{}scale": lambda axis=axis: "log" if axis.view.log else "linear",
                "set_{}scale": axis.set_scale,
                "get_{}label": axis.label.get_text,
                "set_{}label": partial(self._set_label, axis),
                "set_{}ticks": axis.set_ticks,
                "set_{}ticklabels": axis.set_ticklabels,
                "invert_{}axis": partial(self._invert, axis),
            }
            vars(self).update({name.format(axis.name): method for name, method in methods.items()})

    def _filter_children(self, kind: type[ArtistT]) -> list[ArtistT]:
        return [child for child in self.children if isinstance(child, kind)]

    lines = property(lambda self: self._filter_children(Line2D))
    collections = property(lambda self: self._filter_children(Collection))
    patches = property(lambda self: self._filter_children(Polygon))
    texts = property(lambda self: self._filter_children(Text))

    @property
    def dataLim(self) -> Bbox:
        return Bbox([[self.xaxis.low, self.yaxis.low], [self.xaxis.high, self.yaxis.high]])

    def _select_axes(self, axis: str) -> list[Axis]:
        return lookup_option(
            {"x": [self.xaxis], "y": [self.yaxis], "both": [self.xaxis, self.yaxis]}, axis, "axis"
        )

    def get_xaxis_transform(self) -> Transform:
        return Transform(self.xaxis.transform_data, self.yaxis.transform_fraction)

    def get_yaxis_transform(self) -> Transform:
        return Transform(self.xaxis.transform_fraction, self.yaxis.transform_data)

    def get_subplotspec(self) -> SimpleNamespace:
        (row, column), (rows, columns) = self.cell, self.grid_shape
        return SimpleNamespace(
            is_first_row=lambda: row == 0,
            is_last_row=lambda: row == rows - 1,
            is_first_col=lambda: column == 0,
            is_last_col=lambda: column == columns - 1,
        )

    def add_artist(self, artist: ArtistT) -> ArtistT:
        artist.axes = self
        self.children.append(artist)
        return artist

    def add_patch(self, patch: ArtistT) -> ArtistT:
        self.update_datalim(patch.get_vertices(), patch.style["transform"])
        return self.add_artist(patch)

    def update_datalim(self, points: ArrayLike, transform: Transform | None = None) -> None:
        xy, transform = np.asarray(points, float).reshape(-1, 2), transform or self.transData
        for axis, coordinate_transform in [(self.xaxis, transform.x), (self.yaxis, transform.y)]:
            if coordinate_transform == axis.transform_data:
                axis.update_data_limits(xy[np.isfinite(xy).all(axis=1), axis.index])

    def autoscale_view(self) -> None:
        self.xaxis.view.stale = self.yaxis.view.stale = True

    def set(self, **settings: Any) -> list[Any]:
        return [getattr(self, f"set_{name}")(value) for name, value in settings.items()]

    def _set_limits(self, axis: Axis, *ends: ArrayLike, **kwargs: ArrayLike) -> tuple[float, float]:
        names = [("bottom", "ymin"), ("top", "ymax")] if axis.index else [("left", "xmin"), ("right", "xmax")]
        limits = [
            kwargs.pop(name, kwargs.pop(alias, end))
            for (name, alias), end in zip(names, [*ends, None, None], strict=False)
        ]
        reject_keywords(kwargs, f"set_{axis.name}lim")
        return axis.set_limits(*limits)

    def _invert(self, axis: Axis) -> None:
        axis.view.limits = axis.get_limits()[::-1]

    def _set_label(self, axis: Axis, text: object, *, labelpad: float | None = None, **style: Any) -> Text:
        axis.labelpad = axis.labelpad if labelpad is None else labelpad
        axis.label.set(text=text, **style)
        return axis.label

    def set_title(
        self, label: object, *, loc: str | None = None, pad: float | None = None, **style: Any
    ) -> Text:
        title = lookup_option(self.titles, loc or rc["axes.titlelocation"], "title location")
        title.set(text=label, **style)
        self.titlepad = rc["axes.titlepad"] if pad is None else pad
        return title

    def get_title(self, loc: str = "center") -> str:
        return self.titles[loc].get_text()

    def margins(self, *both: float, x: float | None = None, y: float | None = None) -> None:
        for axis, margin in zip(self._select_axes("both"), (both * 2)[:2] or (x, y), strict=True):
            if margin is not None:
                axis.margin, axis.view.stale = margin, True

    def grid(self, visible: bool | None = None, *, axis: str = "both", **style: Any) -> None:
        Line2D([], [], **style)  # validates the keywords
        for selected_axis in self._select_axes(axis):
            selected_axis.has_grid = bool(style) or (
                not selected_axis.has_grid if visible is None else visible
            )
            selected_axis.grid_style |= style

    def tick_params(self, axis: str = "both", **kwargs: Any) -> None:
        names = {
            "labelsize": "fontsize",
            "labelcolor": "color",
            "labelrotation": "rotation",
            "rotation": "rotation",
        }
        reject_keywords(
            {name: 0 for name in kwargs if name not in [*names, "length", "labelbottom", "labelleft"]},
            "tick_params",
        )
        for selected_axis in self._select_axes(axis):
            selected_axis.tick_style |= {
                names[name]: value for name, value in kwargs.items() if name in names
            }
            selected_axis.tick_length = kwargs.get("length", selected_axis.tick_length)
            selected_axis.has_tick_labels = kwargs.get(
                "labelleft" if selected_axis.index else "labelbottom", selected_axis.has_tick_labels
            )

    def ticklabel_format(self, **_: object) -> None:
        """Do nothing: tick labels are always written in full, with no offset or multiplier."""

    def minorticks_off(self) -> None:
        """Do nothing: the shim draws no minor ticks."""

    def set_axis_off(self) -> None:
        self.axison = False

    def axis(self, option: str | Sequence[float]) -> None:
        if np.shape(option) == (4,):
            self.set(xlim=option[:2], ylim=option[2:])
        else:
            self.axison = lookup_option({"off": False, "on": True}, option, "axis option")

    def set_aspect(self, aspect: float | str, **unsupported: object) -> None:
        reject_keywords(unsupported, "set_aspect")
        self.has_equal_aspect = lookup_option({"equal": True, 1: True, "auto": False}, aspect, "aspect")

    def legend(self, *handles: object, **style: Any) -> Legend:
        if handles:
            raise BrowserUnsupportedError(
                reason="legend() with a list is not supported in the browser: set label= on each artist."
            )
        artists = [child for child in self.children if not isinstance(child, Text)]
        self.legend_ = Legend(
            self, [artist for artist in artists if str(artist.get_label())[:1] not in ("", "_")], **style
        )
        return self.legend_

    def move_to(self, box: Bbox) -> None:
        """Fill `box` or, with an equal aspect ratio, the largest centred part of it."""
        if self.has_equal_aspect:
            spans = np.abs(np.diff([self.xaxis.get_limits(), self.yaxis.get_limits()])[:, 0])
            padding = (box.size - spans * (box.size / spans).min()) / 2
            box = Bbox([box.p0 + padding, box.p1 - padding])
        self.bbox = box

    def build_decorations(self) -> tuple[list[Artist], list[Text]]:
        """Return the grid, spines and tick marks, and the tick labels, axis labels and titles."""
        lines: list[Artist] = [*self.spines.values()] if self.axison else []
        texts, box = [], self.bbox
        for axis in self._select_axes("both") if self.axison else []:
            i, ticks = axis.index, axis.list_ticks()
            positions, start = axis.transform_data(np.array([value for value, _ in ticks])), box.p0[1 - i]
            zorder = lookup_option({True: 0.5, "line": 1.5, False: 2.5}, rc["axes.axisbelow"], "axisbelow")
            line_specs = [(start - axis.tick_length, {"color": axis.color, "linewidth": 0.8})]
            for end, style in line_specs + [(box.p1[1 - i], axis.grid_style)] * axis.has_grid:
                path = [positions.repeat(3), np.tile([start, end, np.nan], len(positions))]
                lines.append(
                    Line2D(*path[:: 1 - 2 * i], solid_capstyle="butt", zorder=zorder, clip_on=False, **style)
                )
            edge = start - axis.tick_length
            tick_labels = [
                Text(text=text, position=[position, edge - TICK_PAD][:: 1 - 2 * i], **axis.tick_style)
                for position, (_, text) in zip(positions, ticks, strict=True)
                if axis.has_tick_labels and text
            ]
            edge = min([edge, *(tick_label.get_window_extent().p0[1 - i] for tick_label in tick_labels)])
            axis.label.set_position([(box.p0[i] + box.p1[i]) / 2, edge - axis.labelpad][:: 1 - 2 * i])
            texts += [*tick_labels, axis.label]
        for x, title in zip([box.x0, (box.x0 + box.x1) / 2, box.x1], self.titles.values(), strict=True):
            title.set_position((x, box.y1 + self.titlepad))
        return lines, [text for text in [*texts, *self.titles.values()] if text.content]

    def compute_extent(self) -> Bbox:
        """Return the box that the axes and their text need. As in matplotlib, a long title may overflow."""
        boxes, overflowing_texts = [self.bbox], [self.xaxis.label, *self.titles.values()]
        for text in [*self.build_decorations()[1], *self.texts]:
            if text.get_in_layout() and text.content and not text.get_clip_on():
                box = text.get_window_extent() if text.get_bbox() is None else text.compute_background()[0]
                corners = box.get_points()
                if text in overflowing_texts or text is self.yaxis.label:
                    i = int(text is self.yaxis.label)
                    corners[:, i] = self.bbox.p0[i]
                boxes += [Bbox(corners)] if np.isfinite(corners).all() else []
        return Bbox.union(boxes)

    def draw(self, renderer: Renderer) -> None:
        lines, texts = self.build_decorations()
        artists = [*self.children, *lines, *texts, *filter(None, [self.legend_])]
        for artist in sorted(artists, key=lambda artist: artist.get_zorder()):
            if artist.get_visible():
                with renderer.clip_to(self.bbox) if artist.get_clip_on() else nullcontext():
                    artist.draw(renderer)
