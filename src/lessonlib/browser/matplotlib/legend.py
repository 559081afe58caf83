"""Legend: the handles and labels of the labelled artists."""

from typing import Any

import numpy as np

from lessonlib.browser.matplotlib.artists import Artist
from lessonlib.browser.matplotlib.colors import format_paint
from lessonlib.browser.matplotlib.geometry import Bbox
from lessonlib.browser.matplotlib.settings import lookup_option, rc, reject_keywords
from lessonlib.browser.matplotlib.svg import Renderer, format_stroke
from lessonlib.browser.matplotlib.text import Text, resolve_font_size

LOCATIONS = {
    **{"upper right": (1, 1), "upper left": (0, 1), "lower left": (0, 0), "lower right": (1, 0)},
    **{"right": (1, 0.5), "center left": (0, 0.5), "center right": (1, 0.5)},
    **{"lower center": (0.5, 0), "upper center": (0.5, 1), "center": (0.5, 0.5)},
}


class Legend(Artist):
    def __init__(
        self,
        axes: Any,
        handles: list[Artist],
        loc: str = "best",
        title: str = "",
        fontsize: float | str | None = None,
        frameon: bool | None = None,
        **unsupported: object,
    ) -> None:
        reject_keywords(unsupported, "legend")
        super().__init__(zorder=5, clip_on=False)
        self.axes, self.em = axes, resolve_font_size(fontsize or rc["legend.fontsize"])
        self.rows = [(Artist(), title)] * bool(title) + [(artist, artist.get_label()) for artist in handles]
        self.locations = (
            list(LOCATIONS.values()) if loc == "best" else [lookup_option(LOCATIONS, loc, "legend location")]
        )
        self.has_frame = rc["legend.frameon"] if frameon is None else frameon

    def draw(self, renderer: Renderer) -> None:
        em, inner_box = self.em, self.axes.bbox.padded(-self.em / 2)
        texts = [Text(0, 0, label, fontsize=em, va="center") for _, label in self.rows]
        if not texts:
            return
        size = np.array(
            [max(text.get_window_extent().width for text in texts) + 3.6 * em, em * (1.5 * len(texts) + 0.3)]
        )
        data_points = np.vstack(
            [artist.get_transform().transform(artist.get_vertices()) for artist in self.axes.children]
        )
        corners = [inner_box.p0 + (inner_box.size - size) * location for location in self.locations]
        box = min(
            (Bbox([low, low + size]) for low in corners),
            key=lambda box: box.contains_points(data_points).sum(),
        )
        if self.has_frame:
            renderer.draw_box(
                box, format_paint("fill", "white", 0.8) + format_stroke(rc["legend.edgecolor"], 1), em / 5
            )
        for row, ((artist, _), text) in enumerate(zip(self.rows, texts, strict=True)):
            y = box.y1 - em * (0.9 + 1.5 * row)
            artist.draw_legend_handle(
                renderer, Bbox([[box.x0 + 0.4 * em, y - 0.35 * em], [box.x0 + 2.4 * em, y + 0.35 * em]])
            )
            text.set_position((box.x0 + 3.2 * em, y))
            text.draw(renderer)
