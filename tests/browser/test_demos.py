"""Operate the demonstrations by mouse, touch and keyboard, and check their numbers against statsmodels."""

import re
from contextlib import contextmanager

import numpy as np
import pytest
import statsmodels.api as sm
from playwright.sync_api import expect

import lessonlib as ll
from coursekit.config.project import Course
from coursekit.server.static import serve_site
from coursekit.toolchain.browser import SHOW_SLIDE_SCRIPT
from coursekit.toolchain.npm_packages import install_browser_packages
from lessonlib.demos import NAMES, fit_by_eye, overdispersion, partial_pooling

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)
INITIAL_STATES = {"choose-a-model": ", degree=np.int64(2), log=True"}
SLIDE = '## {name}\n\n```{{python}}\n#| fig-alt: About {name}.\nll.demo("{name}"{start})\n```\n\n'
DECK = (
    "---\ntitle: Demos\n---\n\n```{python}\nimport numpy as np\nimport lessonlib as ll\n```\n\n"
    + "".join(SLIDE.format(name=name, start=INITIAL_STATES.get(name, "")) for name in NAMES)
    + "## cell\n\n```{python}\n#| live: true\nprint('one', 1)  # a comment\n```\n"
)
FIND_OVERFLOW_SCRIPT = """root => {
    const frame = root.getBoundingClientRect();
    return [...root.querySelectorAll(".demo :is(text, button, input, dt, dd, p, dl)")].filter((element) => {
        const box = element.getBoundingClientRect();
        const isClipped = element.matches("dd, dt, button") && element.scrollWidth > element.clientWidth + 4;
        const isOutside = box.left < frame.left - 6 || box.right > frame.right + 6;
        return isClipped || isOutside || box.bottom > frame.bottom + 1;
    }).map((element) => element.textContent);
}"""


class Demo:
    """Operate one demonstration with one input device."""

    def __init__(self, page, name, device="mouse"):
        self.page, self.device, self.root = page, device, page.locator(f"[data-demo={name}]")
        self.root.evaluate(SHOW_SLIDE_SCRIPT if "/slides/" in page.url else "root => root.scrollIntoView()")
        expect(self.root.locator(".demo-plot > svg").first).to_be_visible()

    def press(self, name):
        button = self.root.get_by_role("button", name=name, exact=True)
        {"mouse": button.click, "touch": button.tap, "keyboard": lambda: button.press("Space")}[self.device]()
        self._wait_until_idle()

    def move_slider(self, label, direction):
        """Move a slider right (1) or left (-1), and return its new value."""
        slider, before = self.root.get_by_role("slider", name=label), self.get_value(label)
        low, high = (float(slider.get_attribute(limit)) for limit in ("min", "max"))
        box = slider.bounding_box()
        x = box["x"] + 11 + (box["width"] - 22) * (before - low) / (high - low)
        self._move(slider, x, box["y"] + box["height"] / 2, direction, 0)
        assert np.sign(self.get_value(label) - before) == direction
        return self.get_value(label)

    def drag(self, name, right, up):
        handle = self.root.locator(f"[data-name='{name}']")
        box = handle.bounding_box()
        self._move(handle, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, right, up)

    def _move(self, target, x, y, right, up):
        path = [{"x": x + 20 * step * right, "y": y - 20 * step * up} for step in range(5)]
        if self.device == "keyboard":
            keys = {"ArrowRight": right, "ArrowLeft": -right, "ArrowUp": up, "ArrowDown": -up}
            for key in [key for key, amount in keys.items() if amount > 0] * 4:
                target.press(key)
        elif self.device == "mouse":
            self.page.mouse.move(x, y)
            self.page.mouse.down()
            self.page.mouse.move(**path[-1], steps=4)
            self.page.mouse.up()
        else:
            session = self.page.context.new_cdp_session(self.page)
            for kind, points in [
                ("Start", path[:1]),
                *(("Move", [point]) for point in path[1:]),
                ("End", []),
            ]:
                session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        self._wait_until_idle()

    def _wait_until_idle(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")
        expect(self.root).not_to_have_attribute("aria-busy", "true")
        assert self.page.evaluate("Reveal.getCurrentSlide().id") == self.root.get_attribute("data-demo")

    def get_value(self, label):
        return float(self.root.get_by_role("spinbutton", name=label).input_value())

    def get_note(self):
        return self.root.get_by_role("status").inner_text()

    def get_readouts(self):
        return dict(zip(*(self.root.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))

    def assert_readouts(self, expected):
        readouts = self.get_readouts()
        for label, values in expected.items():
            assert_displayed_numbers(readouts[label], values)


def assert_displayed_numbers(text, values):
    """Assert that the numbers in `text` equal `values`, to the precision displayed."""
    numbers = re.findall(r"-?\d+\.?\d*", text.replace("− ", "-").replace("−", "-"))
    for number, value in zip(numbers, np.atleast_1d(values), strict=True):
        assert float(number) == pytest.approx(value, abs=0.5001 * 10 ** -len(number.partition(".")[2])), text


def fit_ols(x, y):
    return sm.OLS(np.asarray(y), sm.add_constant(np.asarray(x))).fit()


@pytest.fixture(scope="module")
def demos(make_course):
    course = make_course()
    course.write("slides/01-demos.qmd", DECK)
    course.build({"slides/01-demos", "lectures/01-demos"})
    return course


@contextmanager
def open_page(browser, course, path, **options):
    with serve_site(course.site) as address, browser.new_context(**options) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address + path)
        page.evaluate("url => import(url).then(({ python }) => python.load())", address + "assets/python.js")
        expect(page.locator("[data-python=ready]")).to_have_count(len(NAMES) + 1, timeout=240_000)
        yield page
        assert not errors


# Slides are scaled to the window, so pointer input is tested at sizes other than 1280 × 720.
@pytest.fixture(
    scope="module", params=[("mouse", 1600), ("touch", 1024), ("keyboard", 1280)], ids=lambda p: p[0]
)
def open_demo(request, browser, demos):
    device, width = request.param
    options = {"viewport": {"width": width, "height": width * 9 // 16}, "has_touch": device == "touch"}
    with open_page(browser, demos, "slides/01-demos.html#/cell", **options) as page:
        yield lambda name: Demo(page, name, device)


@pytest.fixture(scope="module")
def deck(browser, demos):
    with open_page(
        browser, demos, "slides/01-demos.html#/cell", viewport={"width": 1280, "height": 720}
    ) as page:
        yield page


@pytest.fixture(scope="module")
def phone(browser, demos):
    options = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
    with open_page(browser, demos, "lectures/01-demos.html", **options) as page:
        yield page


def test_fit_by_eye(open_demo):
    demo = open_demo("fit-by-eye")
    demo.press("New data")
    x, y = fit_by_eye.simulate_sample(fit_by_eye.State.seed + 1)
    demo.drag("right", 0, 1)
    assert demo.get_value("Slope") > 0
    assert demo.get_value("Intercept") + 2 * demo.get_value("Slope") == pytest.approx(10, abs=0.02)
    b0, b1 = demo.move_slider("Intercept", -1), demo.move_slider("Slope", 1)
    best, sse = fit_ols(x, y), np.sum((y - b0 - b1 * x) ** 2)
    sums = {"Sxx": len(x) * x.var(), "Syy": best.centered_tss, "Covariance": np.cov(x, y)[0, 1]}
    demo.assert_readouts({"Your SSE": sse, "x̄": x.mean(), "ȳ": y.mean(), "Minimum SSE": []} | sums)
    demo.press("Reveal")
    demo.assert_readouts({"Minimum SSE": best.ssr})
    assert_displayed_numbers(demo.root.get_by_text("Least squares:").text_content(), best.params)
    assert_displayed_numbers(demo.get_note(), 100 * (sse / best.ssr - 1))
    demo.press("Hint")
    assert "Sxy / Sxx" in demo.get_note()


def test_resample(open_demo):
    demo = open_demo("resample")
    n, sigma, spread = (
        int(demo.move_slider("Sample size", 1)),
        demo.move_slider("Error SD", -1),
        demo.move_slider("Spread", -1),
    )
    for button in ("Restart", "Draw 100", "Draw 1"):
        demo.press(button)
    x = np.linspace(5 - spread / 2, 5 + spread / 2, n)
    fits = [fit_ols(x, 2 + 0.5 * x + sigma * z) for z in np.random.default_rng(2).standard_normal((102, n))]
    slopes = [fit.params[1] for fit in fits]
    covers = [low <= 0.5 <= high for low, high in (fit.conf_int()[1] for fit in fits)]
    demo.assert_readouts({"Samples": 102, "Last slope": slopes[-1], "Coverage": 100 * np.mean(covers)})
    theory = sigma * np.sqrt(fits[0].normalized_cov_params[1, 1])
    demo.assert_readouts({"SD of the slopes": np.std(slopes, ddof=1), "Theory: σ / √Sxx": theory})


def test_break_an_assumption(open_demo):
    demo = open_demo("break-an-assumption")
    demo.press("New sample")
    strength, paths = demo.move_slider("Severity", 1), set()
    buttons = ["None", "Linearity", "Constant variance", "Normality", "Independence"]
    for button, violation in zip(buttons, [None, *ll.VIOLATIONS], strict=True):
        demo.press(button)
        expect(demo.root.locator("[aria-pressed=true]")).to_have_text(button)
        data = ll.simulate(80, slope=1, violation=violation, strength=strength, seed=2)
        fit = fit_ols(data.x, data.y)
        demo.assert_readouts({"Slope": fit.params[1], "Slope SE": fit.bse[1], "R²": fit.rsquared})
        paths |= {dots.get_attribute("d") for dots in demo.root.locator(".dots").all()}
    assert len(paths) == 4 * len(buttons)


def test_drag_a_lake(open_demo):
    demo = open_demo("drag-a-lake")
    lakes = ll.lakes().set_index("lake")[["tree_density", "debris_area"]]
    original = fit_ols(*lakes.T.to_numpy())
    demo.drag("Crampton", 1, -1)
    x, y = map(int, re.findall(r"\d+", demo.get_note()))
    assert demo.get_readouts()["Lake"] == "Crampton" and x > 1800 and y < 183
    lakes.loc["Crampton"] = x, y
    fit, i = fit_ols(*lakes.T.to_numpy()), lakes.index.get_loc("Crampton")
    influence = fit.get_influence()
    demo.assert_readouts(
        {"Slope": fit.params[1], "Intercept": fit.params[0], "Original slope": original.params[1]}
    )
    demo.assert_readouts(
        {"Leverage": influence.hat_matrix_diag[i], "Cook's distance": influence.cooks_distance[0][i]}
    )
    demo.assert_readouts({"Std. residual": influence.resid_studentized_internal[i], "R²": fit.rsquared})
    demo.press("Remove")
    demo.assert_readouts({"Slope": fit_ols(*lakes.drop("Crampton").T.to_numpy()).params[1], "Leverage": []})
    demo.press("Restore")
    demo.assert_readouts({"Slope": fit.params[1]})
    demo.press("Reset all")
    demo.assert_readouts({"Slope": original.params[1]})


def test_choose_a_model(open_demo):
    demo, lakes = open_demo("choose-a-model"), ll.lakes()

    def assert_matches_statsmodels(degree, log, scale=np.asarray):
        y, inverse = (np.log(lakes.debris_area), np.exp) if log else (lakes.debris_area, np.asarray)
        terms = np.vander(
            scale(np.append(lakes.tree_density, demo.get_value("Predict at")) / 1000), degree + 1
        )
        fit = sm.OLS(y.to_numpy(), terms[:-1]).fit()
        mean, _, *limits = inverse(fit.get_prediction(terms[-1:]).summary_frame().to_numpy()[0])
        demo.assert_readouts(
            {
                "Geometric mean" if log else "Mean": mean,
                "Confidence interval": limits[:2],
                "Prediction interval": limits[2:],
            }
        )
        demo.assert_readouts({"Adjusted R²": fit.rsquared_adj, "t, highest power": fit.tvalues[0]})

    assert_matches_statsmodels(2, log=True)  # the initial state in the deck
    demo.drag("marker", -1, 0)
    assert demo.get_value("Predict at") < 1500
    demo.press("3")
    demo.press("Log axis")
    assert_matches_statsmodels(3, log=True)
    demo.press("Log debris")
    demo.press("Log trees")
    demo.move_slider("Predict at", 1)
    assert_matches_statsmodels(3, log=False, scale=np.log)


def test_overdispersion_and_partial_pooling_match_cpython(deck):
    demo = Demo(deck, "overdispersion")
    state = overdispersion.State(dispersion=demo.move_slider("Dispersion", 1))
    poisson, quasipoisson = overdispersion.compute_coverage(state)
    demo.assert_readouts({"Poisson coverage": 100 * poisson, "Quasi-Poisson coverage": 100 * quasipoisson})
    demo = Demo(deck, "partial-pooling")
    demo.press("Timberland")
    state = partial_pooling.State(neighbourhood="Timberland", n=int(demo.move_slider("Houses", -1)))
    expected = partial_pooling.estimate_intercepts(state)
    demo.assert_readouts({"Partial pooling": expected.partial["Timberland"], "Weight": expected.weight})


def test_dragged_point_stays_under_the_pointer(deck):
    demo = Demo(deck, "drag-a-lake")
    before = demo.root.locator("[data-name=Long]").bounding_box()
    demo.drag("Long", 1, 1)
    after = demo.root.locator("[data-name=Long]").bounding_box()
    assert (after["x"] - before["x"], before["y"] - after["y"]) == pytest.approx((80, 80), abs=2)
    deck.keyboard.press("Delete")
    expect(demo.root.get_by_role("status")).to_contain_text("Long is excluded")


def test_tabbing_to_the_button_preserves_the_selected_lake(deck):
    demo = Demo(deck, "drag-a-lake")
    demo.press("Reset all")
    demo.root.locator("[data-name=Bergner]").press("Enter")
    for _ in range(len(ll.lakes()) - 1):
        deck.keyboard.press("Tab")
    expect(demo.root.get_by_role("button", name="Remove")).to_be_focused()
    deck.keyboard.press("Enter")
    expect(demo.root.get_by_role("status")).to_contain_text("Bergner is excluded")
    demo.root.locator("[data-name=Bay]").press("Delete")
    expect(demo.root.get_by_role("status")).to_contain_text("Bay is excluded")


@pytest.mark.parametrize(("typed", "expected"), [("-0.41", "-0.41"), ("99", "2.00"), ("", "2.00")])
def test_typed_number_is_clamped(deck, typed, expected):
    box = Demo(deck, "fit-by-eye").root.get_by_role("spinbutton", name="Slope")
    for text in ("2", typed):
        box.fill(text)
        box.press("Enter")
        expect(box).to_have_value(re.compile(r"\.\d\d"))
    expect(box).to_have_value(expected)


def test_keys_in_a_demonstration_do_not_reach_the_deck(deck):
    demo = Demo(deck, "fit-by-eye")
    state = "[location.hash, Reveal.isPaused(), document.documentElement.dataset.theme]"
    before = deck.evaluate(state)
    for element in (".handle", "[type=range]", "button[aria-pressed]"):
        for key in [*"tbcn.", "ArrowRight"]:
            demo.root.locator(element).first.press(key)
            assert deck.evaluate(state) == before
    expect(deck.locator("#chalkboard")).to_be_hidden()
    demo.press("Hint")  # a mouse click returns keyboard control to the deck
    deck.keyboard.press("ArrowLeft")
    assert deck.evaluate("Reveal.getCurrentSlide().id") == NAMES[NAMES.index("fit-by-eye") - 1]


@pytest.mark.parametrize("name", NAMES)
def test_demo_fits_its_slide_in_large_text(deck, name):
    root = Demo(deck, name).root
    box = root.bounding_box()
    assert box["width"] == 1168 and box["y"] + box["height"] <= 676
    assert root.evaluate(FIND_OVERFLOW_SCRIPT) == []
    sizes = root.locator(".demo *").evaluate_all(
        "all => all.map((e) => parseFloat(getComputedStyle(e).fontSize))"
    )
    assert min(sizes) >= 18


@pytest.mark.parametrize(("width", "height"), [(844, 390), (1280, 720), (390, 664), (360, 740)])
@pytest.mark.parametrize("name", NAMES)
def test_demo_fits_the_viewport_on_a_page(phone, name, width, height):
    phone.set_viewport_size({"width": width, "height": height})
    root = Demo(phone, name).root
    phone.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert phone.evaluate("document.documentElement.scrollWidth") <= width
    assert root.evaluate(FIND_OVERFLOW_SCRIPT) == []
    assert root.bounding_box()["height"] <= height
    assert min(plot.bounding_box()["height"] for plot in root.locator(".demo-plot").all()) >= 110


def test_colors_follow_the_theme(deck):
    dots, fill_colors = Demo(deck, "resample").root.locator(".dots").first, set()
    for _ in range(2):
        deck.evaluate("switchTheme()")
        fill_colors.add(
            "#" + bytes(map(int, re.findall(r"\d+", dots.evaluate("e => getComputedStyle(e).fill")))).hex()
        )
    assert fill_colors == {ll.palette.LIGHT["data"], ll.palette.DARK["data"]}


def test_axe_finds_no_serious_violations_in_either_theme(demos, deck, phone):
    audit = """async (selector) => (await axe.run(selector)).violations
        .filter(({ impact }) => ["serious", "critical"].includes(impact))
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`))"""
    for page in (deck, phone):
        page.add_script_tag(
            path=install_browser_packages(Course(demos.root)) / "node_modules/axe-core/axe.min.js"
        )
    for _ in range(2):
        assert phone.evaluate(audit, "[data-python]") == []
        for name in (*NAMES, "cell"):
            deck.locator(f"#{name} .cell").first.evaluate(SHOW_SLIDE_SCRIPT)
            expect(deck.locator(f"#{name} [data-python]")).to_be_visible()
            assert deck.evaluate(audit, f"#{name} [data-python]") == []
        for page in (deck, phone):
            page.evaluate("switchTheme()")
