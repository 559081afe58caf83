"""Run live cells, editable cells and demonstrations in the browser's Python."""

from collections.abc import Iterator
from urllib.parse import unquote

from playwright.sync_api import ElementHandle, Page, TimeoutError

from coursekit.checks.rules import quote_excerpt

LOAD_TIMEOUT_SECONDS = 120
CELL_TIMEOUT_SECONDS = 60
VERIFY_SCRIPT = """async (cell, [loading, running]) => {
  const script = document.querySelector("script[src$='assets/site.js']");
  const { python } = await import(new URL("python.js", script.src));
  const seconds = running + (python.status.phase === "ready" ? 0 : loading);
  const signal = AbortSignal.timeout(1000 * seconds);
  return python
    .call("verify", [cell.dataset.setup, decodeURIComponent(cell.dataset.code)], { signal })
    .catch((error) => `failed: ${signal.aborted ? `still running after ${seconds} s` : error.message}`);
}"""


def wait_for_python(slide: ElementHandle) -> Iterator[str]:
    for widget in slide.query_selector_all("[data-live=true], [data-demo]"):
        finished_selector = ":scope:is([data-python=ready], [data-python=failed])"
        try:
            widget.wait_for_selector(finished_selector, state="attached", timeout=LOAD_TIMEOUT_SECONDS * 1000)
        except TimeoutError:
            yield f"Python had not loaded after {LOAD_TIMEOUT_SECONDS} s"
        if widget.get_attribute("data-python") == "failed":
            kind = "demonstration" if widget.get_attribute("data-demo") else "live cell"
            status = widget.eval_on_selector(".python-status > span", "span => span.textContent")
            yield f"{kind} failed: {quote_excerpt(status, 150)}"


def run_live_cells(slide: ElementHandle) -> Iterator[str]:
    for cell in slide.query_selector_all("[data-live=true][data-python=ready]"):
        if mismatch := cell.evaluate(VERIFY_SCRIPT, [LOAD_TIMEOUT_SECONDS, CELL_TIMEOUT_SECONDS]):
            yield f"live cell {mismatch}"


def run_editable_cells(page: Page) -> Iterator[str]:
    for cell in page.query_selector_all("[data-setup]"):
        if mismatch := cell.evaluate(VERIFY_SCRIPT, [LOAD_TIMEOUT_SECONDS, CELL_TIMEOUT_SECONDS]):
            if cell.get_attribute("data-live"):  # the same message as on its slide, so it is reported once
                yield f"live cell {mismatch}"
            else:
                first_line = unquote(cell.get_attribute("data-code") or "").strip().partition("\n")[0]
                yield f"the editable cell {quote_excerpt(first_line, 50)} {mismatch}"
