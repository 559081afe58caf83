"""Text and annotations, with the extents that matplotlib would give them."""

import re
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib.artists import Artist, Polygon
from lessonlib.browser.matplotlib.colors import format_paint
from lessonlib.browser.matplotlib.geometry import Bbox
from lessonlib.browser.matplotlib.settings import lookup_option, rc, reject_keywords
from lessonlib.browser.matplotlib.svg import Renderer, format_stroke
from lessonlib.inputs import FloatArray

# Widths in ems of DejaVu Sans, the layout font of the slides' figures. The default is the width of a digit.
CHARACTERS_BY_WIDTH = {
    0.3: " ',.IJijl",
    0.35: "-/:;f|",
    0.4: "!()[]rt²³₀₁₂",
    0.5: "*_sz°",
    0.55: "?Lc",
    0.6: "FPTYaekovxy",
}
CHARACTERS_BY_WIDTH |= {0.7: "ABCRVXZ", 0.78: "DGHNU&OQw", 0.84: "#+<=>M^~−×", 0.97: "%m@W"}
CHARACTER_WIDTHS = {
    character: width for width, characters in CHARACTERS_BY_WIDTH.items() for character in characters
}
DESCENT, LINE_SPACING = 0.24, 1.2
RELATIVE_SIZES = {
    "xx-small": -3,
    "x-small": -2,
    "small": -1,
    "medium": 0,
    "large": 1,
    "x-large": 2,
    "xx-large": 3,
}
HORIZONTAL_ALIGNMENTS = {"left": (0, "start"), "center": (0.5, "middle"), "right": (1, "end")}
VERTICAL_ALIGNMENTS = {"bottom": 0, "center": 0.5, "top": 1, "baseline": None, "center_baseline": 0.62}
ARROW_HEADS = {"-": "  ", "->": " >", "<-": "> ", "<->": ">>", "-|>": " |", "<|-": "| ", "<|-|>": "||"}


def resolve_font_size(size: float | str) -> float:
    return float(
        rc["font.size"] * 1.2 ** lookup_option(RELATIVE_SIZES, size, "font size")
        if isinstance(size, str)
        else size
    )


class Text(Artist):
    STYLE: ClassVar[dict[str, Any]] = {
        **{"zorder": 3, "clip_on": False, "color": "black", "fontsize": 10, "position": (0, 0)},
        **{"ha": "left", "va": "baseline", "rotation": 0, "rotation_mode": "default"},
        **{"fontweight": "normal", "fontstyle": "normal", "parse_math": True, "bbox": None},
    }

    def __init__(self, x: float = 0, y: float = 0, text: object = "", **style: Any) -> None:
        super().__init__(color=rc["text.color"], fontsize=rc["font.size"], position=(x, y))
        self.set(text=text, **style)

    def set_text(self, text: object) -> None:
        self.content = "" if text is None else str(text)

    def get_text(self) -> str:
        return self.content

    def get_bbox_patch(self) -> "Text":
        return self

    def get_anchor_point(self) -> FloatArray:
        return self.get_transform().transform(self.style["position"])

    def _compute_layout(self) -> tuple[list[str], FloatArray, float, Bbox]:
        """Return the lines, their start points, their angle and their bounding box."""
        style_values, content = SimpleNamespace(**self.style), self.content
        if style_values.parse_math:
            if (dollar_count := len(re.findall(r"(?<!\\)\$", content))) and not dollar_count % 2:
                raise BrowserUnsupportedError(f"Mathtext, as in {content!r},")
            content = content.replace(r"\$", "$")
        lines, size = content.split("\n"), resolve_font_size(style_values.fontsize)
        width = size * max(
            sum(CHARACTER_WIDTHS.get(character, 0.635) for character in line) for line in lines
        )
        height = size * (1 + LINE_SPACING * (len(lines) - 1)) if content else 0
        x_fraction, y_fraction = (
            lookup_option(HORIZONTAL_ALIGNMENTS, style_values.ha, "alignment")[0],
            lookup_option(VERTICAL_ALIGNMENTS, style_values.va, "alignment"),
        )
        corners = Bbox([[-x_fraction * width, 0], [(1 - x_fraction) * width, height]]).get_corners()
        starts = np.array([[0, size * (DESCENT + LINE_SPACING * row)] for row in reversed(range(len(lines)))])
        is_named = isinstance(style_values.rotation, str)
        angle = (
            lookup_option({"horizontal": 0, "vertical": 90}, style_values.rotation, "rotation")
            if is_named
            else style_values.rotation
        )
        cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        rotation_matrix = np.array([[cos, sin], [-sin, cos]])
        if style_values.rotation_mode == "anchor":  # align and then rotate; the default rotates first
            origin = (
                np.array([0, size * DESCENT if y_fraction is None else y_fraction * height]) @ rotation_matrix
            )
        else:
            box = Bbox.from_points(corners @ rotation_matrix)
            origin = np.add(
                box.p0,
                [x_fraction * box.width, size * DESCENT if y_fraction is None else y_fraction * box.height],
            )
        shift = self.get_anchor_point() - origin
        return (
            lines,
            starts @ rotation_matrix + shift,
            angle,
            Bbox.from_points(corners @ rotation_matrix + shift),
        )

    def get_window_extent(self, renderer: object = None) -> Bbox:
        return self._compute_layout()[3]

    def compute_background(self) -> tuple[Bbox, str, float]:
        """Return the background box, its CSS and its corner radius."""
        box, bbox_style = self.get_window_extent(), self.style["bbox"]
        if bbox_style is None:
            return box.padded(2), "", 0
        style, size = (
            {"edgecolor": rc["patch.edgecolor"], **bbox_style},
            resolve_font_size(self.style["fontsize"]),
        )
        pad = style.pop("pad", 0.3 if "boxstyle" in style else 4) * (size if "boxstyle" in style else 1)
        name = style.pop("boxstyle", "square")
        if not (shape := re.fullmatch(r"(square|round)(?:, *pad=([\d.]+))?", name)):
            raise BrowserUnsupportedError(f"boxstyle={name!r}")
        pad = float(shape[2]) * size if shape[2] else pad
        if "color" in style or "ec" in style:
            style.pop("edgecolor")
        return box.padded(pad), Polygon([], **style).format_styles(1)[0], pad * (shape[1] == "round")

    def draw(self, renderer: Renderer) -> None:
        if not self.content:
            return
        style_values, (lines, starts, angle, _) = SimpleNamespace(**self.style), self._compute_layout()
        if style_values.bbox is not None:
            renderer.draw_box(*self.compute_background())
        weight = lookup_option(
            {"normal": 400, "semibold": 600, "bold": 700}, style_values.fontweight, "font weight"
        )
        slant = lookup_option(
            {"normal": "", "italic": "font-style:italic;"}, style_values.fontstyle, "font style"
        )
        font = f"font-size:{resolve_font_size(style_values.fontsize):g}px;font-weight:{weight};{slant}"
        style = f"{font}text-anchor:{HORIZONTAL_ALIGNMENTS[style_values.ha][1]};"
        for line, start in zip(lines, starts, strict=True):
            renderer.draw_text(
                line, start, angle, style + format_paint("fill", style_values.color, style_values.alpha)
            )


class Annotation(Text):
    def __init__(
        self,
        text: object,
        xy: ArrayLike,
        xytext: ArrayLike | None = None,
        xycoords: str = "data",
        textcoords: str | None = None,
        arrowprops: dict[str, Any] | None = None,
        **style: Any,
    ) -> None:
        super().__init__(text=text, **style)
        self.xy, self.xyann, self.arrowprops = xy, xy if xytext is None else xytext, arrowprops
        self.xycoords, self.textcoords = xycoords, textcoords or xycoords
        self.arrow_patch = None if arrowprops is None else Artist()

    def _transform_point(self, xy: ArrayLike, system: str) -> FloatArray:
        systems = {"data": self.axes.transData, "axes fraction": self.axes.transAxes}
        return np.asarray(lookup_option(systems, system, "coordinates").transform(xy))

    def get_anchor_point(self) -> FloatArray:
        if self.textcoords == "offset points":
            return np.asarray(self._transform_point(self.xy, self.xycoords) + self.xyann)
        return self._transform_point(self.xyann, self.textcoords)

    def update_positions(self, renderer: Renderer) -> None:
        """Do nothing: positions are computed on each draw."""

    def draw(self, renderer: Renderer) -> None:
        tip = self._transform_point(self.xy, self.xycoords)
        if self.xycoords != "data" or self.axes.bbox.padded(1).contains_points(tip):
            if self.arrow_patch is not None and self.arrow_patch.get_visible():
                self._draw_arrow(renderer, tip, dict(self.arrowprops or {}))
            super().draw(renderer)

    def _draw_arrow(self, renderer: Renderer, tip: FloatArray, props: dict[str, Any]) -> None:
        heads = lookup_option(ARROW_HEADS, props.pop("arrowstyle", None), "arrowstyle")
        box, scale = (
            self.get_window_extent(),
            props.pop("mutation_scale", resolve_font_size(self.style["fontsize"])),
        )
        start = box.p0 + box.size * props.pop("relpos", (0.5, 0.5))
        ends = np.array([start if self.content else self.get_anchor_point(), tip])
        direction = (ends[1] - ends[0]) / max(np.hypot(*(ends[1] - ends[0])), 1e-9)
        color, width = props.pop("color", None), props.pop("lw", props.pop("linewidth", 1))
        edge = rc["patch.edgecolor"] if color is None else color
        alpha, dashes = props.pop("alpha", None), props.pop("ls", props.pop("linestyle", "-"))
        for i, (end, inward) in enumerate(zip("AB", [direction, -direction], strict=True)):
            patch = props.pop(f"patch{end}", self if end == "A" and self.content else None)
            ends[i] += inward * (
                _measure_distance_to_edge(patch, ends[i], inward)
                + props.pop(f"shrink{end}", 2)
                + width * (heads[i] != " ")
            )
        reject_keywords(props, "arrowprops")
        if (ends[1] - ends[0]) @ direction <= 0:
            return
        renderer.draw_path(ends, format_stroke(edge, width, alpha, dashes, "round"))
        for head, point, inward in zip(heads, ends, [direction, -direction], strict=True):
            head_base, side = point + 0.4 * scale * inward, 0.2 * scale * inward[::-1] * [1, -1]
            fill = format_paint("fill", rc["patch.facecolor"] if color is None else color, alpha) * (
                head == "|"
            )
            if head != " ":
                renderer.draw_path(
                    [head_base + side, point, head_base - side],
                    fill + format_stroke(edge, width, alpha),
                    head == "|",
                )


def _measure_distance_to_edge(text: Text | None, start: FloatArray, direction: FloatArray) -> float:
    """Return the distance along `direction` from `start` to the edge of the background box of `text`."""
    if text is None or not (box := text.compute_background()[0]).contains_points(start):
        return 0
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = np.abs((np.where(direction > 0, box.p1, box.p0) - start) / direction)
    return float(min(distances[np.isfinite(distances)], default=0))
