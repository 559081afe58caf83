"""Measure what a student's browser downloads, Python's start-up time, and the latency of the widgets."""

import statistics
from urllib.parse import quote

from playwright.sync_api import Browser, Locator, Page, Response

from benchmarks.timing import format_duration, print_header, print_row
from coursekit.build.pipeline import build_site
from coursekit.config.project import Course
from coursekit.server.static import serve_site
from coursekit.toolchain.browser import SHOW_SLIDE_SCRIPT, open_browser

UPDATE_COUNT = 60
RUN_COUNT = 15
# Excludes the delay before Python starts to load.
TIME_STARTUP_SCRIPT = """() => new Promise((done, fail) => {
    const start = performance.now();
    new MutationObserver(() => {
        if (document.querySelector("[data-python=failed]")) fail(new Error("Python could not load"));
        if (!document.querySelector("[data-python=loading]")) done((performance.now() - start) / 1000);
    }).observe(document.body, { subtree: true, attributeFilter: ["data-python"] });
    document.querySelector("[data-python]").click();
})"""
SCATTERPLOT = """\
lakes = ll.lakes()
ll.scatter(lakes.tree_density, lakes.debris_area)
ll.add_fit(ll.fit(lakes.tree_density, lakes.debris_area))"""
# From the click on Run until the frame that shows the figure has been painted.
TIME_RUN_SCRIPT = """async (root) => {
    const output = root.querySelector(".live-output");
    const start = performance.now();
    root.querySelector("button.run").click();
    await new Promise((done) => {
        const watch = new MutationObserver(() => output.ariaBusy === "false" && done(watch.disconnect()));
        watch.observe(output, { attributeFilter: ["aria-busy"] });
    });
    await new Promise(requestAnimationFrame);
    await scheduler.postTask(() => {}, { priority: "user-blocking" });
    if (!output.querySelector(".plot")) throw new Error(output.textContent);
    return performance.now() - start;
}"""
# From the input to the changed page, plus the work of drawing the next frame. The idle wait for that frame
# depends on the screen and not on the course, so it is left out.
TIME_UPDATES_SCRIPT = """async (root, count) => {
    const slider = root.querySelector("[type=range]");
    const times = [];
    for (let i = 0; i < count; i++) {
        const answered = new Promise((done) => {
            const watch = new MutationObserver(() => root.ariaBusy === "false" && done(watch.disconnect()));
            watch.observe(root, { attributeFilter: ["aria-busy"] });
        });
        const start = performance.now();
        if (slider) {
            slider.value = +slider.min + (slider.max - slider.min) * ((i % 10) + 1) / 10;
            slider.dispatchEvent(new Event("input"));
        } else if (!root.querySelector(".handle")) {
            const choices = root.querySelectorAll(".choice button[aria-pressed=false]");
            choices[i % choices.length].click();
        } else {
            const key = i % 20 < 10 ? "ArrowRight" : "ArrowLeft";
            root.querySelector(".handle").dispatchEvent(new KeyboardEvent("keydown", { key }));
        }
        await answered;
        const computing = performance.now() - start;
        await new Promise(requestAnimationFrame);
        const frame = performance.now();
        await scheduler.postTask(() => {}, { priority: "user-blocking" });
        times.push(computing + performance.now() - frame);
    }
    return times;
}"""


def benchmark_browser() -> None:
    site = build_site(Course.find()).site
    print_header("Deck", "First slide", "Python ready", "Median update", "Run to a scatterplot")
    with serve_site(site) as address, open_browser() as browser:
        for deck in sorted((site / "slides").glob("*.html")):
            page, responses = _load_deck(browser, f"{address}slides/{quote(deck.name)}")
            byte_count = sum({response.url: len(response.body()) for response in responses}.values())
            startup_time = (
                format_duration(page.evaluate(TIME_STARTUP_SCRIPT))
                if page.locator("[data-python]").count()
                else ""
            )
            updates = ", ".join(map(_time_demo_updates, page.locator("[data-demo]").all()))
            runs = "".join(map(_time_scatterplot_runs, page.locator(".live-cell").all()[:1]))
            print_row(deck.stem, f"{byte_count / 1e6:.2f} MB", startup_time, updates, runs)
            page.close()
    site_size = sum(path.stat().st_size for path in site.rglob("*") if path.is_file())
    print(f"\nThe whole site is {site_size / 1e6:.0f} MB.")


def _time_demo_updates(demo: Locator) -> str:
    demo.evaluate(SHOW_SLIDE_SCRIPT)
    demo.locator(".mark").first.wait_for(state="attached")
    median = statistics.median(demo.evaluate(TIME_UPDATES_SCRIPT, UPDATE_COUNT))
    return f"{median:.1f} ms (`{demo.get_attribute('data-demo')}`)"


def _time_scatterplot_runs(cell: Locator) -> str:
    cell.evaluate(SHOW_SLIDE_SCRIPT)
    cell.get_by_role("textbox").fill(SCATTERPLOT)
    cell.page.wait_for_timeout(2000)  # the time to read the slide, in which Python does its imports
    first, *later = (cell.evaluate(TIME_RUN_SCRIPT) for _ in range(RUN_COUNT))
    return f"{statistics.median(later):.0f} ms (at first, {first:.0f})"


def _load_deck(browser: Browser, address: str) -> tuple[Page, list[Response]]:
    """Open `address` with an empty cache, and return the page and its responses up to network idle."""
    page, responses = browser.new_page(viewport={"width": 1280, "height": 720}), list[Response]()
    page.on("response", lambda response: responses.append(response))
    page.goto(address, wait_until="networkidle")
    return page, responses
