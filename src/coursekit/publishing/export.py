"""Export a lecture's public slides as one self-contained HTML file and as a PDF."""

import tempfile
from pathlib import Path

from playwright.sync_api import Browser

from coursekit.build.pipeline import acquire_build_lock, build_site
from coursekit.config.output_formats import SLIDES
from coursekit.config.project import Course
from coursekit.console import log_diagnostics
from coursekit.errors import CourseError
from coursekit.formats.standalone_html import build_standalone_html
from coursekit.publishing.export_files import check_replaceable, write_exports

WAIT_FOR_DECK_SCRIPT = """async () => {
  await deckReady;
  await document.fonts.ready;
  await Promise.allSettled([...document.images].map((image) => image.decode()));
  await document.fonts.ready;
}"""


def export_lecture(course: Course, browser: Browser, lecture: str, output_directory: Path) -> list[Path]:
    """Write the two files to `output_directory`, and return their paths."""
    paths = [output_directory / f"{lecture}.html", output_directory / f"{lecture}-slides.pdf"]
    check_replaceable(paths)
    page_name = SLIDES.get_path(lecture)
    with acquire_build_lock(course):
        result = build_site(course, {SLIDES.get_target(lecture)})
        if page_name not in result.files:
            raise CourseError(f"{lecture} is a draft, so it has no public version. Remove its `draft: true`.")
        html = build_standalone_html(result.site, page_name, course.settings.address).encode()
    log_diagnostics("No longer true of the data:", result.false_claims)
    log_diagnostics("Fix these, and export again:", result.errors)
    write_exports(dict(zip(paths, [html, _print_to_pdf(browser, html)], strict=True)))
    return paths


def _print_to_pdf(browser: Browser, html: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as temporary, browser.new_context() as context:
        path = Path(temporary, "deck.html")
        path.write_bytes(html)
        page = context.new_page()
        page.goto(path.as_uri())
        page.evaluate(WAIT_FOR_DECK_SCRIPT)
        return page.pdf(prefer_css_page_size=True, print_background=True)
