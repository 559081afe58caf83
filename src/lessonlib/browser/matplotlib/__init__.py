"""A shim for the subset of matplotlib that the course uses. It draws SVG in the page's theme colours.

`lessonlib.plots` runs on it unchanged. An unsupported method or keyword raises `BrowserUnsupportedError`.
"""

import json
import sys
from collections.abc import Callable, Mapping
from types import ModuleType

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib import artists, colors, geometry, pyplot, settings, text, ticks
from lessonlib.browser.matplotlib.axes import Axes
from lessonlib.browser.matplotlib.figure import Figure
from lessonlib.browser.matplotlib.svg import Renderer

MODULES: dict[str, Mapping[str, object]] = {
    "": {"rcParams": settings.rc, "rc_context": settings.rc_context, "cycler": settings.cycler},
    ".artist": {"Artist": artists.Artist, "allow_rasterization": lambda draw: draw},
    ".axes": {"Axes": Axes},
    ".backend_bases": {"RendererBase": Renderer},
    ".collections": {
        kind.__name__: kind
        for kind in (artists.LineCollection, artists.PathCollection, artists.PolyCollection)
    },
    ".colors": {"to_rgba": colors.to_rgba},
    ".figure": {"Figure": Figure},
    ".patches": {"Polygon": artists.Polygon, "Rectangle": artists.Rectangle},
    ".patheffects": {"withStroke": artists.StrokeEffect},
    ".pyplot": pyplot.FUNCTIONS,
    ".rcsetup": {"cycler": settings.cycler},
    ".text": {"Annotation": text.Annotation, "Text": text.Text},
    ".ticker": {"AutoLocator": ticks.AutoLocator, "MaxNLocator": ticks.MaxNLocator},
    ".transforms": {"Bbox": geometry.Bbox},
}


def install() -> None:
    """Register the shim's modules under the name `matplotlib`."""
    for suffix, names in MODULES.items():
        module = sys.modules[f"matplotlib{suffix}"] = ModuleType(f"matplotlib{suffix}")
        vars(module).update(names, __path__=[], __getattr__=_make_module_getattr(module.__name__))
        if suffix:
            setattr(sys.modules["matplotlib"], suffix[1:], module)


def _make_module_getattr(module: str) -> Callable[[str], None]:
    def raise_unsupported(name: str) -> None:  # `from … import` would replace an AttributeError's message
        raise AttributeError(name) if name.startswith("_") else BrowserUnsupportedError(f"{module}.{name}")

    return raise_unsupported


def take_figures() -> list[str]:
    """Render and close each figure, as the end of a cell does. Return JSON with `svg` and `plotted`."""
    try:
        pyplot.show()
        return [json.dumps(figure) for figure in pyplot.RENDERED_FIGURES]
    finally:
        close_figures()


def close_figures() -> None:
    pyplot.close("all")
    pyplot.RENDERED_FIGURES.clear()


def reset() -> None:
    close_figures()
    settings.rc.update(settings.DEFAULTS)


def is_drawn(value: object) -> bool:
    """Return whether `value` appears in a figure, and so is not printed. Reopen it if it is a Figure."""
    if isinstance(value, Figure):
        pyplot.figure(value)
    if isinstance(value, list | tuple):
        return bool(value) and all(isinstance(item, artists.Artist | Axes) for item in value)
    return isinstance(value, artists.Artist | Axes | Figure)
