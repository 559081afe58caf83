"""Adjust the site that Quarto rendered: inline its figures, and remove what no page uses."""

import itertools
import re
from pathlib import Path
from urllib.parse import unquote

from coursekit.config.project import Course
from coursekit.execution.svg import inline_svg
from coursekit.quarto.markdown import DOWNLOAD_QUERY
from coursekit.quarto.staging import StagedFiles

TAG_CONTENT = r'(?:[^>"]|"[^"]*")'  # Quarto leaves < and > unescaped inside an attribute
FIGURE = re.compile(
    rf'<img\b{TAG_CONTENT}*?src="([^"]*(?:_files/figure-\w+|_covers)/[^"]*\.svg)"{TAG_CONTENT}*>'
)
# Quarto adds these for any HTML output, such as a DataFrame.
CDN_SCRIPT = re.compile(
    r"""<script[^>]*(?:src="https://[^"]*/(?:require|jquery)[^"]*"[^>]*>|>define\('jquery'.*?)</script>"""
)
ZOOM_RESTRICTION = ", maximum-scale=1.0, user-scalable=no, minimal-ui"
UNUSED_FILE_PATTERNS = (
    "*.map",
    "*.esm.js",
    "*.eot",
    "site_libs/revealjs/plugin/highlight/*",
    "site_libs/**/webfonts/*.svg",
    "site_libs/revealjs/**/*.ttf",  # every browser uses the WOFF version
    "*_files/figure-*/*.svg",  # inlined
    "_covers/*",  # inlined
)


def postprocess_site(course: Course, files: StagedFiles, project: Path) -> Path:
    """Postprocess the site that `project` rendered from `files`, in place, and return its directory."""
    site = project / "_site"
    for page in (site / Path(name).with_suffix(".html") for name in files if name.endswith(".ipynb")):
        if page.exists():
            _postprocess_page(page, course.palettes["light"])
    if "index.ipynb" not in files:
        (site / "index.html").unlink(missing_ok=True)  # Quarto's redirect to the only page
    for pattern in UNUSED_FILE_PATTERNS:
        for path in list(site.rglob(pattern)):
            path.unlink()
    return site


def _postprocess_page(page: Path, palette: dict[str, str]) -> None:
    """Inline the figures so that they follow the theme, remove CDN scripts, and allow zooming."""
    figure_numbers = itertools.count(1)

    def inline_figure(image: re.Match[str]) -> str:
        alt_text = re.search(r' alt="([^"]*)"', image[0])
        svg = (page.parent / unquote(image[1])).read_text("utf-8")
        return inline_svg(svg, f"f{next(figure_numbers)}", alt_text[1] if alt_text else "", palette)

    html = FIGURE.sub(inline_figure, page.read_text("utf-8"))
    html = CDN_SCRIPT.sub("", html.replace(f'.ipynb{DOWNLOAD_QUERY}"', '.ipynb" download'))
    page.write_bytes(html.replace(ZOOM_RESTRICTION, "", 1).encode())
