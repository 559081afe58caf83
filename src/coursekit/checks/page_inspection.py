"""Open one deck or page in a browser with outside requests blocked, and collect its diagnostics."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from playwright.sync_api import Browser, Error, Page, Response, Route

from coursekit.checks import rules
from coursekit.checks.links import LinkChecker
from coursekit.checks.widgets import run_editable_cells, run_live_cells, wait_for_python
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.toolchain.browser import SHOW_SLIDE_SCRIPT

MEASURE_SCRIPT = Path(__file__).with_name("measure.js").read_text("utf-8")
DISABLE_ANIMATION_CSS = "*, ::before, ::after { transition: none !important; animation: none !important; }"
# Waits for the page's scripts, then returns whether it is a deck.
IS_DECK_SCRIPT = """async () => {
  await (await import(document.querySelector("script[src$='assets/site.js']").src)).loaded;
  return "Reveal" in window;
}"""


class PageInspector:
    def __init__(self, page: Page, source: str, links: LinkChecker, literal_text: str) -> None:
        self.page, self.links, self.literal_text = page, links, literal_text
        self.location = SourceLocation(source)
        self.diagnostics: list[Diagnostic] = []
        self.requests: list[tuple[str, Diagnostic]] = []
        self.locations_by_url: dict[str, SourceLocation] = {}

    @contextmanager
    def attach_listeners(self) -> Iterator[None]:
        def report_script_error(error: Error) -> None:
            self.add_messages([f"script error: {error.message}"])

        page, outside_url = self.page, re.compile(f"^(?!{re.escape(self.links.address)}|blob:|data:)")
        page.on("pageerror", report_script_error)
        page.on("response", self._record_response)
        page.context.route(outside_url, self._block_request)
        page.context.route_web_socket(
            re.compile(""), lambda socket: self.add_messages([f"outside request: {socket.url}"])
        )
        yield
        page.remove_listener("pageerror", report_script_error)
        page.remove_listener("response", self._record_response)
        page.goto("about:blank")
        page.context.unroute(outside_url)

    def add_messages(self, messages: Iterable[str | None]) -> None:
        self.diagnostics += [Diagnostic(self.location, message) for message in messages if message]

    def inspect_deck(self) -> None:
        """Inspect one slide at a time, so that a script error is attributed to the correct slide."""
        for index, outline in enumerate(self._evaluate_json("Reveal.getSlides().map(slideOutline)")):
            self.location = SourceLocation(
                self.location.source, index + 1, " ".join(outline["title"].split())
            )
            slide = f"Reveal.getSlides()[{index}]"
            show = f"({SHOW_SLIDE_SCRIPT})({slide})"
            widgets = outline["widgets"] and self.page.evaluate_handle(f"{show}, {slide}").as_element()
            if widgets:
                self.add_messages(wait_for_python(widgets))
            for measurements in self._evaluate_json(f"{show}, measureSlide({slide})"):
                self._check_links(measurements)
                self.add_messages(rules.check_slide(measurements, self.literal_text))
            if widgets:
                self.add_messages(run_live_cells(widgets))

    def inspect_reading_page(self) -> None:
        measurements = self._evaluate_json("measure(document.body)")
        self._check_links(measurements)
        self.add_messages(rules.check_page(measurements, self.literal_text))
        self.page.set_viewport_size({"width": rules.PHONE_WIDTH, "height": rules.PHONE_HEIGHT})
        self.add_messages(rules.check_phone_layout(self._evaluate_json("measureNarrow()")))
        self.add_messages(run_editable_cells(self.page))

    def collect_diagnostics(self) -> list[Diagnostic]:
        # Reveal preloads images, so a request is attributed to the slide that uses its URL.
        request_diagnostics = [
            Diagnostic(self.locations_by_url.get(url, location), message)
            for url, (location, message) in self.requests
        ]
        broken_images = {
            location for location, message in self.diagnostics if message.startswith("broken image")
        }
        unreported = [
            diagnostic
            for diagnostic in request_diagnostics
            if not (diagnostic.location in broken_images and diagnostic.message.startswith("missing"))
        ]
        return list(dict.fromkeys(self.diagnostics + unreported))

    def _evaluate_json(self, expression: str) -> Any:
        """Transfer the result as one JSON string, which Playwright does far faster than a large object."""
        return json.loads(self.page.evaluate(f"async () => JSON.stringify(await ({expression}))"))

    def _check_links(self, measurements: rules.Measurements) -> None:
        self.add_messages(map(self.links.check_link, measurements["links"]))
        self.locations_by_url = dict.fromkeys(measurements["sources"], self.location) | self.locations_by_url

    def _record_response(self, response: Response) -> None:
        if response.status >= 400:
            name = response.url.removeprefix(self.links.address)
            self.requests.append((response.url, Diagnostic(self.location, f"missing file: {name}")))

    def _block_request(self, route: Route) -> None:
        url = route.request.url
        self.requests.append((url, Diagnostic(self.location, f"outside request: {url}")))
        route.abort()


def inspect_page(
    browser: Browser, name: str, source: str, links: LinkChecker, literal_text: str
) -> list[Diagnostic]:
    """Return the diagnostics of the site's page `name`, located in `source`."""
    page = _get_shared_page(browser)
    inspector = PageInspector(page, source, links, literal_text)
    try:
        with inspector.attach_listeners():
            page.set_viewport_size({"width": rules.WIDTH, "height": rules.HEIGHT})
            page.goto(links.address + quote(name))
            page.add_style_tag(content=DISABLE_ANIMATION_CSS)
            page.add_script_tag(content=MEASURE_SCRIPT)
            if page.evaluate(IS_DECK_SCRIPT):
                inspector.inspect_deck()
            else:
                inspector.inspect_reading_page()
    except Error:
        _get_shared_page.cache_clear()  # the page may be unresponsive
        page.close()
        raise
    return inspector.collect_diagnostics()


@lru_cache(maxsize=1)
def _get_shared_page(browser: Browser) -> Page:
    """Reuse one page, because opening a page takes as long as checking one."""
    return browser.new_page()
