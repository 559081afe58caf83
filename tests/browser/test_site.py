"""Every deck and page of the real site, in a browser, under a sub-path.

`course check` covers contrast and phone widths; test_check.py runs it on the whole course.
"""

import io
import re
import shutil
import unicodedata
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from coursekit.config.project import Course
from coursekit.formats.theme import get_theme_colors
from coursekit.parsing.loader import is_declared_draft
from coursekit.server.static import serve_site
from coursekit.toolchain.browser import SHOW_SLIDE_SCRIPT
from coursekit.toolchain.npm_packages import install_browser_packages

COURSE = Course(Path(__file__).resolve().parents[2])
SOURCES = [path for path in COURSE.decks + COURSE.pages if not is_declared_draft(COURSE, path)]
DECKS = [f"slides/{path.stem}.html" for path in SOURCES if path in COURSE.decks]
READING_PAGES = [name.replace("slides/", "lectures/", 1) for name in DECKS]
PAGES = READING_PAGES + [
    COURSE.get_relative_path(path.with_suffix(".html")) for path in SOURCES if path in COURSE.pages
]
NO_TRANSITIONS_CSS = "*, ::before, ::after { transition: none !important; }"
# One run of axe over all the slides at once takes seconds, where a run for each would take minutes.
STACK_SLIDES_SCRIPT = """() => {
  const style = (element, css) => (element.style.cssText += css.replaceAll(";", " !important;"));
  for (const outer of document.querySelectorAll("html, body, .reveal, .slides, section.stack")) {
    style(outer, "display: block; position: static; height: auto; overflow: visible; transform: none;");
  }
  for (const slide of Reveal.getSlides()) style(slide, "display: block; position: relative;");
  for (const part of document.querySelectorAll(".slides section, .fragment")) {
    style(part, "opacity: 1; visibility: visible;");
    for (const name of ["hidden", "aria-hidden", "inert"]) part.removeAttribute(name);
  }
}"""
expect.set_options(timeout=60_000)
COLOR_RULES = {"runOnly": ["color-contrast", "link-in-text-block"]}
OTHER_RULES = {"rules": {"color-contrast": {"enabled": False}}}
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not DECKS, reason="The course has no lecture yet.")]


@pytest.fixture(scope="module")
def site(built, tmp_path_factory):
    host = tmp_path_factory.mktemp("host")
    shutil.copytree(built.site, host / "stats/year two")
    with serve_site(host) as address:
        yield f"{address}stats/year%20two/"


@pytest.fixture(scope="module")
def page(browser):
    """One page for all these tests, since opening a window costs more than most of them."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield context.new_page()


@pytest.fixture(scope="module")
def page_errors(page, site):
    """Script errors, and requests for anything outside the site or missing from it."""
    page_errors = []
    external_url = re.compile(f"^(?!{re.escape(site)}|blob:|data:)")
    page.route(external_url, lambda route: route.abort())
    page.context.on(
        "request", lambda request: external_url.match(request.url) and page_errors.append(request.url)
    )
    page.context.on("response", lambda response: response.status >= 400 and page_errors.append(response.url))
    page.context.on("weberror", lambda error: page_errors.append(error.error.message))
    return page_errors


@pytest.fixture
def visit(page, site, page_errors):
    """A function that opens a page. The test fails on any entry in `page_errors`."""
    page_errors.clear()

    def visit(name):
        page.goto(site + name)
        page.wait_for_selector(".theme-button", state="attached")
        page.add_style_tag(content=NO_TRANSITIONS_CSS)
        page.evaluate("document.fonts.ready")

    yield visit
    assert [error for error in page_errors if not error.endswith("/favicon.ico")] == []


def find_serious_violations(page, selector="html", options=None):
    if not page.evaluate("'axe' in window"):
        page.add_script_tag(path=install_browser_packages(COURSE) / "node_modules/axe-core/axe.min.js")
    run = "([within, options]) => axe.run(within, options).then((results) => results.violations)"
    violations = page.evaluate(run, [selector, {"resultTypes": ["violations"], **(options or {})}])
    return [
        f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
        for violation in violations
        for node in violation["nodes"]
        if node["impact"] in ("serious", "critical")
    ]


def prepare_for_axe(page):
    if page.locator(".reveal").count():
        page.evaluate(STACK_SLIDES_SCRIPT)
    # Screen readers skip the content of these elements, and their thousands of nodes slow axe down.
    opaque_selector = "svg.plot[role=img], .katex-html, .katex-mathml semantics"
    page.eval_on_selector_all(opaque_selector, "parts => parts.forEach(part => part.replaceChildren('x'))")


def get_background_color(page):
    color = page.evaluate("getComputedStyle(document.body).backgroundColor")
    return "#" + bytes(map(int, re.findall(r"\d+", color))).hex()


def normalize_text(text):
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKC", text).lower())


@pytest.mark.parametrize("name", DECKS + PAGES)
def test_accessible(page, visit, name):
    visit(name)
    viewport = page.locator("meta[name=viewport]").get_attribute("content")
    assert not re.search(r"user-scalable=(no|0)|maximum-scale", viewport)
    prepare_for_axe(page)
    assert find_serious_violations(page, options=OTHER_RULES) == []


def test_axe_sees_even_the_last_slide(page, visit):
    visit(DECKS[0])
    page.evaluate("Reveal.getSlides().at(-1).append(document.createElement('button'))")
    prepare_for_axe(page)
    [violation] = find_serious_violations(page, ".slides > section:last-of-type", OTHER_RULES)
    assert violation.startswith("button-name")


def test_a_running_demonstration_is_accessible(built, page, visit):
    decks = [name for name in DECKS if "data-demo=" in (built.site / name).read_text("utf-8")]
    if not decks:
        pytest.skip("The course has no demonstration.")
    visit(decks[0])
    page.locator("[data-demo]").first.evaluate(SHOW_SLIDE_SCRIPT)
    expect(page.locator(".present > [data-demo] .demo")).to_be_visible(timeout=240_000)
    assert find_serious_violations(page, ".present > [data-demo]") == []


def test_the_key_and_the_button_switch_the_theme_and_pages_remember_it(page, visit):
    first = COURSE.settings.theme
    backgrounds = [
        get_theme_colors(COURSE, theme)["paper"] for theme in (first, "light" if first == "dark" else "dark")
    ]
    visit(DECKS[0])
    assert get_background_color(page) == backgrounds[0]
    page.keyboard.press("t")
    assert get_background_color(page) == backgrounds[1]
    visit(READING_PAGES[0])
    assert get_background_color(page) == backgrounds[1]
    page.get_by_role("button", name="Switch between light and dark").click()
    visit(DECKS[0])
    assert get_background_color(page) == backgrounds[0]
    page.get_by_role("button", name="Switch between light and dark").click()
    page.keyboard.press("Space")  # turns the slide, and does not press the button again
    assert get_background_color(page) == backgrounds[1]
    assert not page.evaluate("Reveal.isFirstSlide()")


def test_slides_are_numbered(page, visit):
    visit(DECKS[0])
    total = page.evaluate("Reveal.getTotalSlides()")
    for number in (2, total):
        page.locator(".slides section.slide").nth(number - 1).evaluate(SHOW_SLIDE_SCRIPT)
        expect(page.locator(".slide-number")).to_have_text(re.compile(rf"^\s*{number}\s*/\s*{total}\s*$"))
        expect(page.locator(".slide-number")).to_be_visible()
        expect(page.locator(".reveal > .footer")).to_be_visible()


def test_a_deck_prints_one_slide_a_page_with_nothing_lost(page, visit):
    visit(DECKS[0])
    page.wait_for_load_state("networkidle")
    page.evaluate("document.fonts.ready")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    get_overflows = """parts => parts.filter((part) => part.checkVisibility()).map((part) =>
      part.getBoundingClientRect().bottom - part.closest(".pdf-page").getBoundingClientRect().bottom)"""
    assert max(page.eval_on_selector_all(".pdf-page section > *", get_overflows)) <= 0
    slides = page.eval_on_selector_all(
        ".slides section.slide",
        """slides => slides.map((slide) => {
          const walker = document.createTreeWalker(slide, NodeFilter.SHOW_TEXT), words = [];
          while (walker.nextNode()) {
            const parent = walker.currentNode.parentElement;
            const printed = parent.checkVisibility() && !parent.closest(".math, .cover-figure");
            if (printed) words.push(walker.currentNode.data);
          }
          return words.join(" ");
        })""",
    )
    pdf_pages = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True, print_background=True))).pages
    assert len(pdf_pages) == len(slides) > 1
    for number, (pdf_page, slide) in enumerate(zip(pdf_pages, slides, strict=True), 1):
        printed_text = normalize_text(pdf_page.extract_text())
        assert [word for word in slide.split() if normalize_text(word) not in printed_text] == [], (
            f"slide {number}"
        )


def test_search_finds_a_phrase_from_a_lecture_and_is_legible_in_both_themes(page, visit, site):
    visit(READING_PAGES[0])
    prose = " ".join(page.locator("main section > p").all_inner_texts())
    phrase = re.search(r"\b([a-z]+ ){6}[a-z]+\b", prose)[0]
    visit("index.html")
    page.locator("#quarto-search button").click()
    page.locator(".aa-Input").fill(phrase)
    result = page.locator(f'.aa-Panel a[href*="{READING_PAGES[0]}"]').first
    expect(result).to_be_visible()
    for _ in range(2):
        assert find_serious_violations(page, ".aa-DetachedContainer", COLOR_RULES) == []
        page.evaluate("switchTheme()")
    result.click()
    page.wait_for_url(f"{site}{READING_PAGES[0]}*")
    expect(page.locator("main")).to_contain_text(phrase)
