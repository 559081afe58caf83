"""Parse colours as matplotlib does, and map them to the page's theme variables."""

import re
from typing import Any

import numpy as np

from lessonlib.browser.errors import BrowserUnsupportedError
from lessonlib.browser.matplotlib.settings import TABLEAU, rc
from lessonlib.show.palette import LIGHT

Rgba = tuple[float, float, float, float]
CSS_COLORS = """
black#000000 white#ffffff red#ff0000 green#008000 blue#0000ff orange#ffa500 purple#800080 brown#a52a2a
pink#ffc0cb gray#808080 grey#808080 olive#808000 cyan#00ffff magenta#ff00ff yellow#ffff00 gold#ffd700
navy#000080 teal#008080 maroon#800000 crimson#dc143c coral#ff7f50 salmon#fa8072 tomato#ff6347
firebrick#b22222 darkred#8b0000 darkgreen#006400 darkblue#00008b darkorange#ff8c00 steelblue#4682b4
skyblue#87ceeb royalblue#4169e1 lightblue#add8e6 lightgreen#90ee90 lightgray#d3d3d3 lightgrey#d3d3d3
darkgray#a9a9a9 darkgrey#a9a9a9 dimgray#696969 silver#c0c0c0 forestgreen#228b22 seagreen#2e8b57
lime#00ff00 violet#ee82ee indigo#4b0082 turquoise#40e0d0 tan#d2b48c hotpink#ff69b4
"""
NAMED_COLORS: dict[str, Any] = {
    **dict(re.findall(r"(\w+)(#\w+)", CSS_COLORS)),
    **{f"tab:{name}": code for name, code in TABLEAU.items()},
    **{"b": "#0000ff", "g": (0, 0.5, 0), "r": "#ff0000", "k": "#000000", "w": "#ffffff"},
    **{"c": (0, 0.75, 0.75), "m": (0.75, 0, 0.75), "y": (0.75, 0.75, 0)},
}
THEME_ROLES = {"#000000": "ink", "#ffffff": "paper"} | {code: role for role, code in LIGHT.items()}


def to_rgba(color: Any, alpha: float | None = None) -> Rgba:
    original = color
    if isinstance(color, str):
        if color.lower() == "none":
            return 0, 0, 0, 0
        if re.fullmatch(r"C\d+", color):
            return to_rgba(get_cycle_color(int(color[1:])), alpha)
        color = NAMED_COLORS.get(color.lower(), color)
    if isinstance(color, str):
        if re.fullmatch(r"#[\da-fA-F]{3}", color):
            color = "#" + "".join(2 * digit for digit in color[1:])
        if re.fullmatch(r"#([\da-fA-F]{2}){3,4}", color):
            color = [byte / 255 for byte in bytes.fromhex(color[1:])]
        elif re.fullmatch(r"\d*\.?\d+", color):  # a grey level
            color = [float(color)] * 3
    if not _is_rgb(color):
        raise BrowserUnsupportedError(f"The colour {original!r}")
    red, green, blue, own_alpha, *_ = [*map(float, color), 1.0]
    return red, green, blue, own_alpha if alpha is None else alpha


def _is_rgb(color: Any) -> bool:
    if isinstance(color, list | tuple) and not all(map(np.isscalar, color)):
        return False
    values = np.asarray(color)
    return (
        values.shape in [(3,), (4,)]
        and values.dtype.kind in "iuf"
        and bool(((values >= 0) & (values <= 1)).all())
    )


def list_colors(colors: Any) -> list[Any]:
    """Return `colors`, which is one colour or a sequence of them, as a list."""
    return [colors] if np.isscalar(colors) or _is_rgb(colors) else list(colors)


def get_cycle_color(index: int) -> Any:
    return rc["axes.prop_cycle"][index % len(rc["axes.prop_cycle"])]


def format_paint(property_name: str, color: Any, alpha: float | None = None) -> str:
    """Return the CSS that sets `property_name`, "fill" or "stroke", to `color`."""
    *rgb, opacity = to_rgba(color, alpha)
    if not opacity:
        return f"{property_name}:none;"
    code = "#" + bytes(round(255 * channel) for channel in rgb).hex()
    css_color = f"var(--{THEME_ROLES[code]})" if code in THEME_ROLES else code
    return f"{property_name}:{css_color};" + (
        f"{property_name}-opacity:{opacity:.3g};" if opacity < 1 else ""
    )
