"""Load the images to embed in a handout or notebook, in a format that both Typst and Jupyter read."""

import base64
import io
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
lazy from http.client import HTTPException
lazy from urllib.request import Request, urlopen

lazy from PIL import Image
lazy from playwright.sync_api import Error as PlaywrightError

from coursekit.config.project import Course
from coursekit.errors import CourseError
lazy from coursekit.toolchain.browser import NoBrowserError, open_browser

WEB_SCHEMES = ("http://", "https://")
FETCH_TIMEOUT_SECONDS = 10
SUPPORTED_RASTER_FORMATS = ("PNG", "JPEG", "GIF")
RENDER_MERMAID_SCRIPT = """async code => {
  mermaid.initialize({ theme: "neutral", startOnLoad: false });
  document.body.innerHTML = (await mermaid.render("diagram", code)).svg;
}"""


class ImageError(CourseError):
    """An image could not be loaded. The message gives the cause and the remedy."""


class EmbeddedImage(NamedTuple):
    mime_type: str
    content: bytes

    @property
    def data_url(self) -> str:
        return f"data:{self.mime_type};base64,{base64.b64encode(self.content).decode()}"


PLACEHOLDER_IMAGE = EmbeddedImage(
    "image/svg+xml",
    b'<svg xmlns="http://www.w3.org/2000/svg" width="160" height="90" fill="none" stroke="#888">'
    b'<path d="M1 1H159V89H1ZL159 89M159 1L1 89"/></svg>',
)


def load_image(source: str, search_directories: list[Path], site: Path) -> EmbeddedImage:
    """Load `source`: a URL, a path from the root of `site`, or a path in one of `search_directories`."""
    content = _read_source(source, search_directories, site)
    if source.startswith("data:text/vnd.mermaid"):
        return EmbeddedImage("image/png", _render_mermaid(content.decode(), site))
    if content.startswith(b"%PDF"):
        return EmbeddedImage("application/pdf", content)
    if re.match(rb"(\xef\xbb\xbf)?\s*<(?!(!doctype )?html)", content, re.IGNORECASE) and b"<svg" in content:
        return EmbeddedImage("image/svg+xml", content)
    try:
        with Image.open(io.BytesIO(content)) as image:
            image.load()
            if image.format in SUPPORTED_RASTER_FORMATS:
                return EmbeddedImage(Image.MIME[image.format], content)
            png = io.BytesIO()
            image.convert("RGBA").save(png, "PNG")
            return EmbeddedImage("image/png", png.getvalue())
    except OSError, Image.DecompressionBombError:
        raise ImageError("it cannot be decoded. Save it as PNG, JPEG or SVG") from None


def load_course_image(course: Course, directory: Path, source: str) -> EmbeddedImage:
    """Load an image that a source file in `directory` refers to, outside any Quarto render."""
    try:
        return load_image(
            source.lstrip("/"), [course.root if source.startswith("/") else directory], course.site
        )
    except ImageError as error:
        raise CourseError(f"The image {source[:80]} cannot be used: {error}.") from None


def _read_source(source: str, search_directories: list[Path], site: Path) -> bytes:
    if source.startswith((*WEB_SCHEMES, "data:")):
        try:
            request = Request(source.replace(" ", "%20"), headers={"User-Agent": "lessonlib"})
            with urlopen(request, timeout=FETCH_TIMEOUT_SECONDS) as response:
                return bytes(response.read())
        except OSError, ValueError, HTTPException:
            raise ImageError(
                "it could not be downloaded. Save it beside the deck, and use that copy"
            ) from None
    name = unquote(re.sub(r"[?#].*", "", source))
    for directory in [site] if name.startswith("/") else search_directories:
        path = directory / name.removeprefix("/")
        if path.is_file() and path.resolve().is_relative_to(site.parent):
            return path.read_bytes()
    raise ImageError("there is no such file in the course. Image paths are relative to the deck's directory")


def _render_mermaid(code: str, site: Path) -> bytes:
    """Render a diagram to PNG with the same Mermaid script that the page loads."""
    try:
        with open_browser() as browser:
            page = browser.new_page(device_scale_factor=2)
            page.add_script_tag(path=next(site.glob("site_libs/quarto-diagram/mermaid.min.js")))
            page.evaluate(RENDER_MERMAID_SCRIPT, code)
            png = io.BytesIO()
            Image.open(io.BytesIO(page.locator("#diagram").screenshot())).save(png, "PNG", dpi=(144, 144))
            return png.getvalue()
    except NoBrowserError as error:
        raise ImageError(f"rendering a Mermaid diagram needs a browser. {error}") from None
    except PlaywrightError as error:
        raise ImageError(f"Mermaid cannot render it. {error.message.splitlines()[0]}") from None
