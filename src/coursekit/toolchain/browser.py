"""Launch a Chromium-based browser for `course check` and the tests."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from playwright.sync_api import Browser, Error, sync_playwright

from coursekit.errors import CourseError

# For `Locator.evaluate` on a slide or an element in one: go to that slide and show all its fragments.
SHOW_SLIDE_SCRIPT = """element => {
  const { h, v } = Reveal.getIndices(element.closest("section"));
  Reveal.slide(h, v ?? 0, Number.MAX_SAFE_INTEGER);
}"""

BROWSER_COMMANDS = ("chromium", "chromium-browser", "google-chrome", "microsoft-edge")


class NoBrowserError(CourseError):
    """No supported browser is installed."""


@contextmanager
def open_browser() -> Iterator[Browser]:
    """Launch an installed Chromium, Chrome or Edge, or else Playwright's own browser."""
    candidates: list[dict[str, Any]] = [
        {"executable_path": path} for path in map(shutil.which, BROWSER_COMMANDS) if path
    ]
    with sync_playwright() as playwright:
        for options in [*candidates, {"channel": "chrome"}, {"channel": "msedge"}, {}]:
            try:
                browser = playwright.chromium.launch(**options)
            except Error:
                continue
            with closing(browser):
                yield browser
            return
    raise NoBrowserError(
        "No browser found. Install Chrome, Chromium or Edge, or run: playwright install chromium"
    )
