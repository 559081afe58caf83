"""Live cells in a real browser, and the loading of Python."""

import json
from urllib.parse import quote, unquote

import pytest
from playwright.sync_api import expect

from coursekit.server.static import serve_site
from coursekit.toolchain.browser import SHOW_SLIDE_SCRIPT
from lessonlib.browser.context import CellContext

pytestmark = pytest.mark.slow

TIMEOUT_MS = 240_000  # milliseconds; Python starts slowly on a busy machine
DECK = r"""---
title: Cells
---

```{python}
import numpy as np
from scipy import linalg

import lessonlib as ll

ll.use_style()
lakes = ll.lakes()
root = linalg.sqrtm(np.eye(2))
```

## Far

## Words

No Python here.

```{python}
#| echo: true
greeting = "for the students"
print(greeting)
```

::: instructor
```{python}
secret = greeting = "for the lecturer"
lakes = None
```
:::

## More words

$$\text{slope} \approx b \times \frac{\text{Var}(\text{true } x)}{\text{Var}(\text{true } x) + \text{Var}(e)}
= 1 \times \frac{8^2}{8^2 + 6^2} = 0.64$$

$$\text{outcome} = (a_1 + b_1 x + c_1 z + d_1) + \big(a_2 + b_2 x + c_2 z + d_2\big) -
(a_3 + b_3 x + c_3 z + d_3)$$

## Still more

$$\text{a very long name for the first thing} \qquad \text{but another name for the second one}$$

Inline, $\exp(a + b)$.

## Near

## First

```{python}
#| live: true
scale = 2  # change me
print(scale * lakes.tree_density.max())
```

Words under the cell.

## Second

```{python}
#| live: true
print(scale + 1)
```

## SciPy

```{python}
#| live: true
print(len(root))
```

## Picture

```{python}
#| live: true
#| fig-alt: Lakes.
x, y = lakes.tree_density, lakes.debris_area
ll.scatter(x, y)
```

## Figure

```{python}
#| fig-alt: Cabins.
ll.scatter(lakes.cabin_density, y)
```

::: side
Beside it.
:::

## Demo

```{python}
#| fig-alt: Slopes.
ll.demo("resample")
```

::: exercise
### A third

::: hint
Divide.
:::

```{python}
third = ...
ll.check("third", third)
```

::: claims
```{python}
ll.expect("third", 1 / 3, {"That is a quarter.": 0.25})
```
:::

::: solution
```{python}
secret = ll.check("third", 1 / 3)
```
:::
:::

::: exercise
```{python}
from statsmodels.datasets import nile
```
:::

::: self-check
Which is larger?

- [ ] A quarter, $1/4$
  Four parts are smaller.
- [x] A third
  Three parts are larger.
:::
"""


class LiveCell:
    def __init__(self, root):
        self.root, self.page = root, root.page
        self.editor, self.output = root.get_by_role("textbox"), root.get_by_role("log")
        if self.page.locator(".reveal").count():
            root.evaluate(SHOW_SLIDE_SCRIPT)

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def read_output(self):
        expect(self.output).to_have_attribute("aria-busy", "false", timeout=TIMEOUT_MS)
        return self.output.inner_text().rstrip()

    def start(self, code=None):
        if code is not None:
            self.editor.fill(code)
        self.press("Run")

    def run(self, code=None):
        self.start(code)
        return self.read_output()


def wait_for_phase(page, phase):
    """Click a widget, which starts Python at once, and wait until every widget is in `phase`."""
    page.wait_for_selector("[data-python]", state="attached").dispatch_event("click")
    expect(page.locator(f"[data-python]:not([data-python={phase}])")).to_have_count(0, timeout=TIMEOUT_MS)


def record_python_requests(page):
    urls = []
    page.context.on("request", lambda request: "pyodide" in request.url and urls.append(request.url))
    return urls


@pytest.fixture(scope="module")
def small_site(make_course):
    course = make_course()
    course.write("slides/01-cells.qmd", DECK)
    course.build({"slides/01-cells", "lectures/01-cells"})
    return course


@pytest.fixture(scope="module")
def site(small_site):
    """The site's URL, served from its parent directory so that it has a sub-path."""
    with serve_site(small_site.root) as address:
        yield f"{address}_site/"


@pytest.fixture(scope="module")
def deck(browser, small_site):
    """A deck with Python loaded and its server stopped, so that no test can depend on the network."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        page = context.new_page()
        with serve_site(small_site.site) as address:
            page.goto(f"{address}slides/01-cells.html#/second")
            wait_for_phase(page, "ready")
        context.set_offline(True)
        yield page


@pytest.fixture
def cell(deck):
    cell = LiveCell(deck.locator("#first [data-live]"))
    yield cell
    LiveCell(cell.root).editor.fill("left over")  # later cells would use this test's edit
    cell.press("Reset")


@pytest.fixture
def phone(browser):
    with browser.new_context(
        viewport={"width": 390, "height": 780}, has_touch=True, is_mobile=True
    ) as context:
        yield context.new_page()


def test_a_cell_works_on_the_slide_that_was_opened_first(deck):
    assert LiveCell(deck.locator("#second [data-live]")).run("print(scale + 2)") == "4"
    LiveCell(deck.locator("#second [data-live]")).press("Reset")


def test_later_cell_uses_an_edit_until_it_is_reset(cell):
    cell.editor.fill("scale = 10")
    output = LiveCell(cell.page.locator("#second [data-live]")).run("print(scale + 1)")
    assert output.splitlines() == ["Using your edit of 1 earlier cell.", "11"]
    LiveCell(cell.root).press("Reset")
    assert LiveCell(cell.page.locator("#second [data-live]")).run() == "3"


def test_edit_run_and_reset(cell):
    original = cell.editor.inner_text()
    cell.editor.press("ControlOrMeta+a")
    cell.page.keyboard.press("ArrowRight")  # to the end, on macOS too
    cell.page.keyboard.type("\nfor i in (7, 8):\nprint(i, f'a{i * 10}')")
    expect(cell.editor.locator(".kw")).to_have_text(["for", "in"])
    expect(cell.editor.locator(".st")).to_have_text(["f'a", "'"])
    cell.page.keyboard.press("Shift+Enter")
    assert cell.read_output() == "4300\n7 a70\n8 a80"
    cell.press("Reset")
    assert (cell.editor.inner_text(), cell.read_output()) == (original, "4300")
    cell.press("Undo")
    assert "for i in" in cell.editor.inner_text() and cell.read_output().endswith("8 a80")


def test_runs_are_isolated(cell):
    cell.run("left = ll.slope = 1\nlakes['tree_density'] = 0\nnp.set_printoptions(precision=1)")
    assert "NameError" in cell.run("left")
    code = "ll.slope([0, 1], [0, 2]), lakes.tree_density.to_numpy()[:1] / 16"
    assert cell.run(code) == "(2.0, array([79.375]))"


@pytest.mark.parametrize("directory", ["slides", "lectures"])
def test_earlier_code_reaches_the_page_only_if_it_is_public(site, page, directory):
    page.goto(f"{site}{directory}/01-cells.html")
    setups = [cell.get_attribute("data-setup") for cell in page.locator("[data-setup]").all()]
    published_text = unquote(page.content()) + repr([CellContext.deserialize(setup) for setup in setups])
    assert "for the students" in repr(CellContext.deserialize(setups[-1]))
    assert "for the lecturer" not in published_text and "secret" not in published_text


def test_a_picture_is_drawn_beside_its_code_and_stays_on_the_slide(deck):
    cell = LiveCell(deck.locator("#picture [data-live]"))
    cell.run("# a long cell\n" * 30 + "ll.scatter([1, 2], [3, 4], xlabel='<b>mine</b>')\nprint('drawn')")
    expect(cell.output.locator(".plot")).to_contain_text("<b>mine</b>")
    code, picture = (cell.root.locator(selector).bounding_box() for selector in (".live-code", ".plot"))
    run = cell.root.locator(".run").bounding_box()
    assert code["x"] + code["width"] <= picture["x"] and picture["width"] > 550
    assert max(box["y"] + box["height"] for box in (picture, run)) <= 676
    cell.press("Reset")


def test_a_table_is_shown_as_a_table(cell):
    cell.run("lakes[['lake', 'tree_density']].head(2)")
    expect(cell.output.locator("tbody tr")).to_have_count(2)
    expect(cell.output.get_by_role("cell", name="1270")).to_be_visible()


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("1 + 1", "2"),
        ("1 + 1;", "The cell ran, and printed nothing."),
        ("print('<img src=x onerror=alert(1)> $x$ σ')", "<img src=x onerror=alert(1)> $x$ σ"),
        ("import warnings; warnings.warn('careful')", "UserWarning: careful"),
        ("def f():\n    1 / 0\nf()", "Line 3: f()\nLine 2: 1 / 0\nZeroDivisionError: division by zero"),
        ("x = (", "Line 1: x = (\nSyntaxError: '(' was never closed"),
        ("raise SystemExit", "Line 1: raise SystemExit\nSystemExit"),
    ],
)
def test_output_and_errors_are_short_plain_text(cell, code, output):
    assert cell.run(code) == output


def test_unsupported_dependency_is_reported(deck):
    output = LiveCell(deck.locator("#scipy [data-live]")).run()
    assert "root" in output and "scipy" in output.lower() and "notebook" in output


def test_runaway_output_is_capped_and_scrolls_inside_the_slide(cell):
    output = cell.run("# a long cell\n" * 30 + "while True:\n    print('again')")
    assert output.endswith("Stopped after 20,000 characters of output.") and len(output) < 20_100
    paragraph_box = cell.page.get_by_text("Words under the cell.", exact=True).bounding_box()
    assert paragraph_box["y"] + paragraph_box["height"] <= 676
    expect(cell.output.locator(".error")).to_be_in_viewport(ratio=0.9)


def test_editor_captures_keys_until_escape(cell):
    state = "[location.hash, Reveal.isPaused(), Reveal.isOverview(), document.documentElement.dataset.theme]"
    before = cell.page.evaluate(state)
    for target in (cell.editor, cell.output, cell.root.locator(".reset")):
        target.focus()
        for key in [*"ntbcom. ", "ArrowRight", "ArrowDown", "End"]:
            cell.page.keyboard.press(key)
            assert cell.page.evaluate(state) == before
    expect(cell.page.locator("#chalkboard")).to_be_hidden()
    cell.editor.press("Escape")
    cell.page.keyboard.press("Space")
    assert cell.page.evaluate("Reveal.getCurrentSlide().id") == "second"


@pytest.mark.parametrize("control", ["#first [role=textbox]", "#first .run", "#demo [type=range]"])
def test_page_keys_always_change_the_slide(deck, control):
    control = deck.locator(control).first
    control.evaluate(SHOW_SLIDE_SCRIPT)
    before = deck.evaluate("Reveal.getSlidePastCount()"), control.evaluate("control => control.value")
    control.press("PageUp")
    assert deck.evaluate("Reveal.getSlidePastCount()") == before[0] - 1
    control.evaluate(SHOW_SLIDE_SCRIPT)
    control.press("PageDown")
    assert control.evaluate("control => control.value") == before[1]
    assert (
        deck.evaluate("Reveal.isLastSlide()") or deck.evaluate("Reveal.getSlidePastCount()") == before[0] + 1
    )


def test_a_cell_keeps_its_edits_and_still_runs_after_the_scroll_view(cell):
    cell.editor.fill("print('kept')")
    for scrolling in (True, False):
        cell.page.evaluate("on => Reveal.toggleScrollView(on)", scrolling)
    assert LiveCell(cell.root).run() == "kept"


def test_tab_leaves_the_editor(cell):
    cell.editor.press("Tab")
    expect(cell.root.locator(".reset")).to_be_focused()


def test_infinite_loop_shows_progress_and_can_be_stopped(cell):
    cell.start("print('begun')\nwhile True: pass")
    expect(cell.output).to_contain_text("begun", timeout=TIMEOUT_MS)
    expect(cell.root).to_contain_text("Running, ")
    cell.press("Stop")
    assert cell.read_output().split() == ["begun", "Stopped."]
    assert cell.run("print('back')") == "back"


def test_demonstration_preempts_an_infinite_loop_and_keeps_its_state(cell):
    demo = cell.page.locator("[data-demo]")
    samples = demo.locator("dd").first
    demo.evaluate(SHOW_SLIDE_SCRIPT)
    demo.get_by_role("button", name="Draw 100").click()
    expect(samples).to_have_text("200", timeout=TIMEOUT_MS)
    LiveCell(cell.root).start("while True: pass")
    demo.evaluate(SHOW_SLIDE_SCRIPT)
    demo.get_by_role("button", name="Draw 100").click()
    expect(samples).to_have_text("300", timeout=TIMEOUT_MS)
    assert LiveCell(cell.root).read_output() == "Stopped, to let something else run."


def test_python_restarts_after_a_crash(cell):
    assert "will restart" in cell.run("import os; os._exit(1)")
    assert cell.run("print('back')") == "back"


def test_python_loads_only_after_a_pause_near_a_widget(site, page):
    requests = record_python_requests(page)
    page.context.route("**/numpy-*.whl", lambda route: None)  # the request never completes
    page.clock.install()
    page.goto(f"{site}slides/01-cells.html")
    page.wait_for_selector("[data-python]", state="attached")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    while not page.evaluate("Reveal.isLastSlide()"):
        page.keyboard.press("PageDown")
        page.clock.run_for(1000)
    page.locator("#far").evaluate(SHOW_SLIDE_SCRIPT)
    page.clock.run_for(60_000)
    assert not requests and page.locator("[data-python]").first.get_attribute("data-python") == "idle"

    page.keyboard.press("PageDown")
    page.clock.run_for(4000)
    demo = page.locator("[data-demo]")
    expect(demo).to_have_attribute("data-python", "loading")
    page.clock.resume()
    demo.evaluate(SHOW_SLIDE_SCRIPT)
    expect(demo.get_by_role("img", name="Slopes.")).to_be_visible()
    expect(demo.get_by_role("progressbar")).to_be_visible()
    page.wait_for_function("document.querySelector('[data-demo] progress').value > 0")
    assert len(requests) == len(set(requests)) and all(url.startswith(site) for url in requests)

    page.wait_for_function("document.querySelector('[data-demo] progress').value > 0.5")
    for _ in range(20):  # the last bytes of another file may reset the timeout
        page.clock.run_for(21_000)
    expect(demo).to_contain_text("the download has stalled")
    expect(demo.get_by_role("button", name="Try again")).to_be_visible()


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ({"status": 404}, "pyodide.asm.wasm could not be fetched"),
        ({"body": "\n<!doctype html>Blocked", "content_type": "text/html"}, "a web page came in place of"),
        ({"body": "Blocked", "content_type": "application/wasm"}, "WebAssembly"),
    ],
)
def test_load_failure_is_reported(site, page, response, reason):
    page.context.route("**/*.wasm", lambda route: route.fulfill(**response))
    page.goto(f"{site}lectures/01-cells.html")
    wait_for_phase(page, "failed")
    demo = page.locator("[data-demo]")
    expect(demo).to_contain_text(reason)
    expect(demo.get_by_role("img", name="Slopes.")).to_be_visible()
    expect(page.locator("[data-live]").first.get_by_role("log")).to_have_text("4300")


def test_a_student_on_a_phone_tries_again_edits_a_figure_and_does_an_exercise(site, phone):
    page = phone
    page.context.route("**/*.wasm", lambda route: route.abort())
    page.goto(f"{site}lectures/01-cells.html")
    wait_for_phase(page, "failed")
    pending_routes = []
    page.context.route("**/*.wasm", lambda route: pending_routes.append(route))
    demo = page.locator("[data-demo]")
    demo.get_by_role("button", name="Try again").click()

    figure = LiveCell(page.locator(".annotated [data-edit]"))
    figure.press("Edit")
    assert figure.editor.inner_text() == "ll.scatter(lakes.cabin_density, y)"
    # A slow run that is queued before Python is ready must not be cancelled for the demonstration.
    figure.start("import time; time.sleep(3.5); ll.scatter(x, y, xlabel='Mine')")
    pending_routes[0].continue_()
    assert "Stopped" not in figure.read_output()
    expect(figure.output.locator(".plot")).to_contain_text("Mine")

    runnable, notebook_only = page.locator(".exercise").all()
    exercise = LiveCell(runnable.locator("[data-edit]"))
    expect(runnable.get_by_text("Divide.")).to_be_hidden()
    runnable.get_by_text("Hint").click()
    expect(runnable.get_by_text("Divide.")).to_be_visible()
    assert exercise.run().startswith("Using your edit of 1 earlier cell.\nNot answered yet")
    figure.press("Reset")
    assert exercise.run("ll.check('third', 0.25)") == "Not yet: That is a quarter."
    assert exercise.run("ll.check('third', 0.33)").startswith("Correct")
    expect(notebook_only).to_contain_text("Run this one in the notebook.")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    expect(demo.get_by_role("img", name="Slopes.")).to_be_hidden()
    page.emulate_media(media="print")
    expect(demo.get_by_role("img", name="Slopes.")).to_be_visible()
    expect(demo.locator(".demo")).to_be_hidden()


def test_self_check_option_shows_its_feedback(site, page):
    page.goto(f"{site}lectures/01-cells.html")
    check = page.locator(".self-check")
    assert "parts are" not in check.inner_text()
    check.get_by_text("A quarter").click()
    assert "No. Four parts are smaller." in check.inner_text() and "Right." not in check.inner_text()


def test_edits_persist_across_reloads_and_formats(site, page):
    page.context.route("**/python.json", lambda route: route.abort())  # this test does not need Python

    def read_editors():
        page.wait_for_selector(".live-cell", state="attached")
        return [page.locator("[data-live] [role=textbox]").nth(n).text_content() for n in (0, 1)]

    page.goto(f"{site}slides/01-cells.html")
    read_editors()
    for name in ("first", "second"):
        LiveCell(page.locator(f"#{name} [data-live]")).editor.fill(f"my {name}")
    page.reload()
    assert read_editors() == ["my first", "my second"]
    expect(page.locator("#second")).to_contain_text("Edited, not yet run")

    page.goto(f"{site}lectures/01-cells.html")
    assert read_editors() == ["my first", "my second"]
    figure = LiveCell(page.locator(".annotated [data-edit]"))
    figure.press("Edit")
    figure.editor.fill("my figure")
    page.reload()
    expect(figure.editor).to_have_text("my figure")
    page.go_back()
    assert read_editors() == ["my first", "my second"]

    def serve_revised(route):
        route.fulfill(body=route.fetch().text().replace("change%20me", "revised"), content_type="text/html")

    page.route("**/01-cells.html", serve_revised)
    page.reload()
    first, second = read_editors()
    assert first.startswith("scale = 2  # revised") and second == "my second"
    expect(page.locator(".earlier-edit")).to_have_count(1)


def test_edit_stored_by_release_1_0_survives_a_change_to_its_cell(site, phone):
    page = phone
    page.context.route("**/python.json", lambda route: route.abort())  # this test does not need Python
    stored_edits = {  # by the source of the cell when the edit was made
        "k = 2  # change me\nprint(k * lakes.tree_density.max())": "k = 5  # <b>mine</b>",
        "ll.scatter(lakes.cabin_density, debris)": "ll.scatter(debris, debris)",
        "import this": "an edit of a deleted cell",
        "ll.scatter(lakes.cabin_density, y)": "an edit of a cell that only the reading page has",
    }
    items = {f"edit /_site/ 01-cells 0 {quote(source)}": code for source, code in stored_edits.items()}
    page.goto(f"{site}slides/01-cells.html#/first")
    page.evaluate("items => Object.assign(localStorage, items) && null", items)
    page.reload()
    buttons, dialog = page.locator(".earlier-edit"), page.get_by_role("dialog")
    expect(buttons).to_have_text(["Your edit of an earlier version"])
    cell = LiveCell(page.locator("#first [data-live]"))
    assert cell.editor.inner_text().startswith("scale = 2")
    cell.press("Your edit of an earlier version")
    expect(dialog).to_contain_text("k = 5  # <b>mine</b>")
    dialog.get_by_role("button", name="Restore").click()

    page.goto(f"{site}lectures/01-cells.html")
    expect(page.locator("[data-live] [role=textbox]").first).to_have_text("k = 5  # <b>mine</b>")
    expect(buttons).to_have_count(3)
    expect(page.locator(".annotated .earlier-edit")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    buttons.first.click()
    expect(dialog).to_contain_text("an edit of a deleted cell")
    page.once("dialog", lambda confirmation: confirmation.dismiss())
    dialog.get_by_role("button", name="Discard").click()
    assert items.items() <= page.evaluate("({...localStorage})").items()
    page.once("dialog", lambda confirmation: confirmation.accept())
    dialog.get_by_role("button", name="Discard").click()
    page.reload()
    expect(buttons).to_have_count(2)


def test_formula_wraps_before_a_relation_and_never_inside_brackets(site, phone):
    phone.goto(f"{site}lectures/01-cells.html", wait_until="networkidle")
    expect(phone.locator(".math.broken")).to_have_count(3)
    get_lines = """formulas => formulas.map((formula) => {
      const lines = [];
      let bottom = -Infinity;
      for (const box of formula.querySelectorAll(".katex-html .math-group > .katex-base")) {
        const bounds = box.getBoundingClientRect();
        if (bounds.top >= bottom) lines.push("");
        bottom = Math.max(bottom, bounds.bottom);
        lines[lines.length - 1] += box.textContent;
      }
      return lines;
    })"""
    fractions, products, wide_spaces = phone.locator(".math.broken").evaluate_all(get_lines)
    assert len(fractions) > 1 and all(line[0] in "=≈" for line in fractions[1:])
    assert len(products) > 2 and all(line.count("(") == line.count(")") for line in products)
    assert [line[0] for line in wide_spaces] == ["a", "b"]
    overflows = "formulas => formulas.some((formula) => formula.scrollWidth > formula.clientWidth + 1)"
    assert not phone.locator(".math.broken").evaluate_all(overflows)
    assert phone.locator(".math.inline .math-group").all_text_contents() == ["exp(a+b)"]


@pytest.mark.parametrize(
    "address", ["slides/01-cells.html#/second", "slides/01-cells.html#/picture", "lectures/01-cells.html"]
)
def test_run_and_reset_meet_the_touch_target_size(site, phone, address):
    phone.goto(f"{site}{address}")
    slide = address.partition("#/")[2]
    cell = phone.locator(f"#{slide} .live-cell" if slide else ".live-cell").first
    reset, run = (cell.locator(name).bounding_box() for name in (".reset", ".run"))
    assert min(box[side] for box in (reset, run) for side in ("width", "height")) >= 43.5
    assert reset["x"] >= 0 and reset["x"] + reset["width"] < run["x"] < 390 - run["width"]


@pytest.mark.parametrize("query", ["print-pdf", "receiver&progress=false"])
def test_print_and_speaker_previews_keep_static_outputs(site, page, query):
    requests = record_python_requests(page)
    page.goto(f"{site}slides/01-cells.html?{query}#/demo", wait_until="networkidle")
    expect(page.locator("html.stand-ins [data-demo] .plot")).to_be_visible()
    assert not requests and not page.workers and not page.locator("[data-python]").count()


def test_a_link_to_a_cell_opens_its_slide_on_an_upright_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{site}slides/01-cells.html#/second")
    expect(page.locator("#second").get_by_role("textbox")).to_be_in_viewport(ratio=1)
    assert not page.evaluate("Reveal.isScrollView()")


def test_page_without_scripts_shows_a_notice(site, page):
    page.route("**/site.js", lambda route: route.abort())  # as a browser does for a page opened as a file
    page.goto(f"{site}slides/01-cells.html#/demo")
    reason = page.locator("[data-demo]").evaluate("demo => getComputedStyle(demo, '::after').content")
    assert "open the site from a web address" in json.loads(reason)
