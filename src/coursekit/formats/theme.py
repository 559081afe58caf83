"""Generate the site's colours as CSS variables, from the library's palette and the course's accent."""

from coursekit.config.project import Course

MIN_CONTRAST_RATIO = 4.8  # WCAG requires 4.5; the margin allows for tinted boxes


def get_theme_colors(course: Course, theme: str) -> dict[str, str]:
    """Map each colour role to its hex value in `theme`, which is "light" or "dark"."""
    palette = course.palettes[theme]
    return palette | {"accent": _ensure_contrast(course.settings.accent or palette["fit"], palette)}


def build_palette_css(course: Course) -> str:
    def format_rule(selector: str, theme: str) -> str:
        variables = "".join(
            f"  --{role}: {color};\n" for role, color in get_theme_colors(course, theme).items()
        )
        # The points of a very large sample are rasterized, so they can be brightened but not recoloured.
        variables += f"  --raster-brightness: {1.7 if theme == 'dark' else 1};\n"
        return f"{selector} {{\n  color-scheme: {theme};\n  --theme: {theme};\n{variables}}}\n"

    def get_selector(theme: str) -> str:
        """Select a page in `theme`, and any slide, footer or box whose own background requires it."""
        background = f".has-{theme}-background"
        return (
            f":root[data-theme={theme}], .slide{background}, .reveal{background} > :not(.slides), .on-{theme}"
        )

    default_theme, image_background = course.settings.theme, course.palettes["light"]["paper"]
    return "".join(
        [
            f":root {{\n  --course-theme: {default_theme};\n  --picture-paper: {image_background};\n}}\n",
            format_rule(":root", default_theme),
            *(format_rule(get_selector(theme), theme) for theme in course.palettes),
            format_rule(":root.print-pdf", "light"),
            "@media print {\n" + format_rule(":root:root", "light") + "}\n",
        ]
    )


def compute_contrast_ratio(first: str, second: str) -> float:
    """Return the WCAG contrast ratio of two hex colours."""
    darker, lighter = sorted(map(_compute_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def _ensure_contrast(accent: str, palette: dict[str, str]) -> str:
    """Mix just enough of the text colour into `accent` to reach `MIN_CONTRAST_RATIO` on a panel."""
    for percent in range(0, 101, 2):
        channels = zip(bytes.fromhex(accent[1:]), bytes.fromhex(palette["ink"][1:]), strict=True)
        mixed = "#" + bytes(round(start + (end - start) * percent / 100) for start, end in channels).hex()
        if compute_contrast_ratio(mixed, palette["panel"]) >= MIN_CONTRAST_RATIO:
            break
    return mixed


def _compute_luminance(color: str) -> float:
    channels = [value / 255 for value in bytes.fromhex(color[1:])]
    red, green, blue = (
        channel / 12.92 if channel <= 0.04045 else ((channel + 0.055) / 1.055) ** 2.4 for channel in channels
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
