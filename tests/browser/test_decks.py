"""One deck with every kind of Quarto slide content: its appearance, presenting, phones, and export."""

import io
import re

import pytest
from matplotlib.image import imsave
from playwright.sync_api import expect
from pypdf import PdfReader

from coursekit.checks.links import LinkChecker
from coursekit.checks.page_inspection import inspect_page
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.formats.theme import build_palette_css, compute_contrast_ratio, get_theme_colors
from coursekit.publishing.export import export_lecture
from coursekit.server.static import serve_site
from coursekit.toolchain.browser import SHOW_SLIDE_SCRIPT

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)
DECK = "slides/01-tour.html"
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
TOUR = r"""---
title: "What a straight line can and cannot say about the lakes of northern Wisconsin and their fallen trees"
subtitle: "A subtitle that goes on for long enough to need a second line, and then a third one as well"
author:
  - {name: The First Teacher, affiliation: The Department of Mathematics and Statistics}
  - {name: The Second Teacher, affiliation: The School of Forestry}
date: 2030-03-04
date-format: long
footer: A footer of our own
css: own.css
format:
  revealjs:
    toc: true
    logo: logo.png
---

## Words

#### A minor heading

> A quotation, with `code`, [a mark]{.mark} and a footnote.[^1]

Term
:   Press {{< kbd Shift-Enter >}}.

[Our own style]{.own} and [a light box]{style="background: #eef"}

[^1]: The footnote.

::: notes
The variance is $\sigma^2$. LONG

::: instructor
SECRET cue.
:::
:::

## Smaller {.smaller}

Some words.

::: notes
LONG

::: instructor
Another SECRET cue.
:::
:::

## Steps

::: incremental
- One
- Two
:::

# Pictures

## A tall picture

![A caption.](tall.png){fig-alt="A tall rectangle."}

Words below it.

## Columns

:::: columns
::: {.column width="50%"}
![](tall.png){fig-alt="A tall rectangle."}
:::
::: {.column width="50%"}
Words beside it.
:::
::::

## A wide figure

```{python}
#| fig-alt: Three panels.
import matplotlib.pyplot as plt
import pandas as pd
import statsmodels.formula.api as smf

with plt.rc_context({"font.size": 16}):
    for panel in plt.subplots(1, 3, figsize=(12, 4), layout="constrained")[1]:
        panel.plot([1, 2])
    plt.show()
```

## A diagram

```{mermaid}
flowchart LR
  A[Data] -->|fit| B[Model]
```

# Tables

## A plain table

```{python}
pd.DataFrame({"a": [230.1, 44.5], "b": [37.8, 39.3], "c": [69.2, 45.1]})
```

## A wide table

```{python}
pd.DataFrame({f"measure_{i}": [1234.5] for i in range(6)}).style.highlight_max(axis=None).format("{:.1f}")
```

## Summary

```{python}
fit = smf.ols("y ~ x", {"x": list(range(30)), "y": [n + n % 3 for n in range(30)]}).fit()
fit.summary()
```

## Printed summary

```{python}
print(fit.summary())
```

# Boxes

## Callouts

::: callout-note
A note.
:::

::: {.callout-warning title="Take care"}
A warning.
:::

::: {.callout-tip appearance="simple"}
A tip.
:::

## Tabs

::: panel-tabset
### First

Words in front.

### Second

Words behind.
:::

## Code

```{.python code-line-numbers="1|2" filename="fit.py"}
x = 1  # a comment
print("two")
```

## A long listing

```python
LISTING
```

## A long list {.scrollable}

POINTS

## Raw files {.slide-only background-video="film.webm"}

<div id="painted" style="height: 40px; background-image: url('logo.png')"></div>
<iframe title="A frame" src="framed.html"></iframe>

## Light {background-color="#fff8dc"}

Words, [a link](#/words) and `code`.

## Dark {background-color="#002b49"}

Words, [a link](#/words) and $x^2$.

## A live cell

```{python}
#| live: true
print(6 * 7)
```

## The end

$$y = \beta_0 + \beta_1 x_1 + \beta_2 x_2 + \beta_3 x_3 + \beta_4 x_4 + \beta_5 x_5 + \beta_6 x_6 + e$$
""".replace("LONG", "Here is more to say. " * 60)
LINES = [f"line_{n}_of_code" for n in range(60)]
POINTS = [f"Point {n} of many" for n in range(25)]
TOUR = TOUR.replace("LISTING", "\n".join(LINES)).replace("POINTS", "- " + "\n- ".join(POINTS))


@pytest.fixture(scope="module")
def tour(make_course):
    small_course = make_course()
    small_course.write(
        "course.yml", "instructor: The Usual Teacher\naddress: https://example.org/statistics/lines"
    )
    small_course.write("slides/01-tour.qmd", TOUR)
    small_course.write(
        "slides/own.css", ".own { font-style: italic; }\n.reveal h4 { text-transform: uppercase; }"
    )
    small_course.write("slides/framed.html", '<img src="logo.png" alt="A logo.">')
    small_course.write("slides/film.webm", "a film")
    imsave(small_course.root / "slides/tall.png", [[row] * 900 for row in range(1200)])
    imsave(small_course.root / "slides/logo.png", [list(range(90))] * 40)
    small_course.build({"slides/01-tour", "lectures/01-tour"})
    return small_course


@pytest.fixture(scope="module")
def site(tour):
    with serve_site(tour.site) as address:
        yield address


def open_deck(page, address):
    page.goto(address)
    page.evaluate("deckReady.then(() => document.fonts.ready).then(() => {})")
    return page


@pytest.fixture
def deck(page, site):
    errors = []
    page.context.on("weberror", lambda error: errors.append(error.error.message))
    yield open_deck(page, site + DECK)
    assert errors == []


@pytest.fixture
def phone(browser):
    with browser.new_context(**PHONE) as context:
        yield context.new_page()


def show_slide(page, name):
    slide = page.locator(f"section#{name}")
    slide.evaluate(SHOW_SLIDE_SCRIPT)
    return slide


def get_current_slide_id(page):
    return page.evaluate("Reveal.getCurrentSlide().id")


def wait_in_page(page, milliseconds):
    """Wait on the page's own timer queue."""
    page.evaluate("milliseconds => new Promise(done => setTimeout(done, milliseconds))", milliseconds)


def get_font_size(locator):
    return locator.evaluate("element => parseFloat(getComputedStyle(element).fontSize)")


def extract_page_texts(pdf):
    return [" ".join(pdf_page.extract_text().split()) for pdf_page in PdfReader(io.BytesIO(pdf)).pages]


# Appearance


@pytest.mark.parametrize("name", [DECK, "lectures/01-tour.html"])
def test_no_overflow_small_text_or_low_contrast_in_either_theme(tour, site, browser, name):
    diagnostics = inspect_page(browser, name, name, LinkChecker(tour.site, site, set()), "")
    diagnostics = [diagnostic for diagnostic in diagnostics if diagnostic.location.title != "A long listing"]
    assert [
        str(diagnostic)
        for diagnostic in diagnostics
        if not diagnostic.message.startswith(("no notes", "broken link"))
    ] == []


def test_the_title_slide_comes_first_with_the_decks_own_names_and_none_overprinted(deck):
    assert deck.evaluate("Reveal.getSlides().slice(0, 3).map(slide => slide.id)") == ["cover", "TOC", "words"]
    assert deck.locator("#cover .course-details p").all_inner_texts() == [
        "The First Teacher, The Second Teacher · The Department of Mathematics and Statistics, "
        "The School of Forestry · 4 March 2030",
        "example.org/statistics/lines",
    ]
    selectors = (".eyebrow", "h1", ".tagline", ".course-details", ".forms")
    boxes = [deck.locator(f"#cover > {selector}").bounding_box() for selector in selectors]
    edges = [round(edge) for box in boxes for edge in (box["y"], box["y"] + box["height"])]
    assert edges == sorted(edges)
    show_slide(deck, "TOC").get_by_role("link", name="Tables").click()
    expect(deck.locator("#tables")).to_be_visible()


def test_author_options_and_quarto_classes_apply(deck):
    slide = show_slide(deck, "words")
    expect(deck.locator(".reveal > .footer")).to_have_text("A footer of our own")
    expect(deck.locator(".slide-logo")).to_be_visible()
    expect(slide.locator(".own")).to_have_css("font-style", "italic")
    expect(slide.locator("h4")).to_have_css("text-transform", "uppercase")
    assert get_font_size(deck.locator("#smaller > p")) < 0.85 * get_font_size(deck.locator("#words > p").last)
    assert get_font_size(deck.locator("#smaller h2")) == get_font_size(deck.locator("#words h2"))

    picture = show_slide(deck, "a-tall-picture").locator("img").bounding_box()
    assert picture["height"] > 400
    assert picture["width"] / picture["height"] == pytest.approx(3 / 4, abs=0.01)

    right_edges = """cells => cells.filter((cell) => cell.textContent).slice(-3).map((cell) => {
      const range = new Range();
      range.selectNodeContents(cell);
      return range.getBoundingClientRect().right;
    })"""
    rows = show_slide(deck, "a-plain-table").locator("tr")
    names, numbers = (rows.nth(row).locator("th, td").evaluate_all(right_edges) for row in (0, 1))
    assert names == pytest.approx(numbers, abs=1)


# Presenting


def test_home_and_end_go_to_the_first_and_last_slide(deck):
    deck.keyboard.press("End")
    assert get_current_slide_id(deck) == "the-end"
    show_slide(deck, "steps")
    deck.keyboard.press("Home")
    assert get_current_slide_id(deck) == "cover"


def test_changed_default_theme_applies_after_toggling_back(tour, deck):
    def get_background_color():
        return deck.evaluate("getComputedStyle(document.body).getPropertyValue('--paper')")

    light = get_theme_colors(Course(tour.root), "light")["paper"]
    deck.keyboard.press("t")
    assert get_background_color() == light
    deck.keyboard.press("t")
    assert get_background_color() != light
    small_palette = tour.read("_site/assets/palette.css")
    tour.write("course.yml", tour.read("course.yml") + "\ntheme: light")
    changed = build_palette_css(Course(tour.root))
    tour.replace("course.yml", "\ntheme: light", "")
    assert changed != small_palette
    deck.route("**/palette.css", lambda route: route.fulfill(body=changed, content_type="text/css"))
    deck.reload()
    assert get_background_color() == light


def draw_line(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def get_ink_color(page, x, y):
    """Return the pen colour at (x, y) in slide pixels, after the drawing has been replayed."""
    wait_in_page(page, 100)
    get_pixel = """(canvas, [x, y]) => {
      const [slide, scale] = [Reveal.getSlidesElement().getBoundingClientRect(), Reveal.getScale()];
      return [...canvas.getContext("2d").getImageData(slide.x + x * scale, slide.y + y * scale, 1, 1).data];
    }"""
    *channels, alpha = page.locator("#notescanvas canvas").evaluate(get_pixel, [x, y])
    return "#" + bytes(channels).hex() if alpha > 128 else None


def test_a_drawing_stays_on_its_point_of_its_own_slide(tour, page, site):
    page.set_viewport_size({"width": 960, "height": 700})  # the slide is 960 by 540, and 80 from the top
    open_deck(page, f"{site}{DECK}#/steps")
    page.keyboard.press("c")
    draw_line(page, (300, 380), (600, 380))
    pen = get_ink_color(page, 600, 400)
    for theme in ("dark", "light"):
        assert compute_contrast_ratio(pen, get_theme_colors(Course(tour.root), theme)["paper"]) > 3
    page.keyboard.press("Space")
    assert (get_current_slide_id(page), get_ink_color(page, 600, 400)) == ("steps", pen)
    page.set_viewport_size({"width": 1600, "height": 900})
    page.wait_for_function("document.querySelector('#notescanvas canvas').width === 1600")
    assert get_ink_color(page, 600, 400) == pen
    show_slide(page, "words")
    assert get_ink_color(page, 600, 400) is None
    page.reload()
    page.evaluate("deckReady.then(drawingStore.read).then(() => {})")
    show_slide(page, "steps")
    assert get_ink_color(page, 600, 400) == pen

    tour.write("_site/slides/other.html", tour.read(f"_site/{DECK}"))
    assert get_ink_color(open_deck(page, f"{site}slides/other.html#/steps"), 600, 400) is None


def list_drawn_slide_ids(page):
    return page.evaluate("drawingStore.read().then(strokes => strokes.map(({slide}) => slide.id))")


def draw_on_slide(page, name, y=400):
    show_slide(page, name)
    page.keyboard.press("c")
    draw_line(page, (400, y), (800, y))
    page.keyboard.press("c")


def test_drawings_survive_reworded_slides_and_backspace_asks_before_erasing(deck, site):
    other = open_deck(deck.context.new_page(), site + DECK)
    for page, name, y in [(deck, "steps", 400), (other, "steps", 500), (other, "columns", 400)]:
        draw_on_slide(page, name, y)
        assert name in list_drawn_slide_ids(page)
    other.close()

    def serve_edited(route):
        html = route.fetch().text().replace('id="steps"', 'id="stages"').replace('id="smaller"', 'id="steps"')
        assert "<h2>Columns</h2>" in html and "Words beside it" in html
        html = html.replace("<h2>Columns</h2>", "<h2>A new title</h2>")  # the anchor is unchanged
        route.fulfill(body=html.replace("Words beside it", "New words"), content_type="text/html")

    new_page = deck.context.new_page()
    deck.close()
    new_page.route(f"**/{DECK}", serve_edited)
    assert list_drawn_slide_ids(open_deck(new_page, site + DECK)) == ["stages", "stages", "columns"]
    for name, expected_ink in [
        ("stages", [True, True]),
        ("steps", [False, False]),
        ("columns", [True, False]),
    ]:
        show_slide(new_page, name)
        assert [bool(get_ink_color(new_page, 600, y)) for y in (400, 500)] == expected_ink

    messages = []
    new_page.once("dialog", lambda dialog: (messages.append(dialog.message), dialog.dismiss()))
    new_page.keyboard.press("Backspace")
    assert len(messages) == 1 and "delete all" in messages[0]
    assert get_ink_color(new_page, 600, 400) and list_drawn_slide_ids(new_page) == [
        "stages",
        "stages",
        "columns",
    ]
    new_page.once("dialog", lambda dialog: (messages.append(dialog.message), dialog.accept()))
    new_page.keyboard.press("Backspace")
    assert len(messages) == 2 and not get_ink_color(new_page, 600, 400)
    draw_on_slide(new_page, "words")
    assert list_drawn_slide_ids(new_page) == ["words"]


def test_exceeded_storage_quota_is_reported_and_the_write_is_retried(page, site):
    session, origin = page.context.new_cdp_session(page), {"origin": site.rstrip("/")}
    open_deck(page, site + DECK)
    session.send("Storage.overrideQuotaForOrigin", origin | {"quotaSize": 1})
    draw_on_slide(page, "steps")
    expect(page.locator(".drawings-not-kept")).to_be_visible()
    assert get_ink_color(page, 600, 400)
    session.send("Storage.overrideQuotaForOrigin", origin)
    draw_on_slide(page, "words")
    expect(page.locator(".drawings-not-kept")).to_have_count(0)
    assert sorted(list_drawn_slide_ids(page)) == ["steps", "words"]


def test_chalkboard_opened_just_after_a_slide_change_stays_open(deck):
    deck.keyboard.press("Space")
    wait_in_page(deck, 50)
    deck.keyboard.press("b")
    wait_in_page(deck, 1000)
    expect(deck.locator("#chalkboard")).to_have_css("opacity", "1")
    before = deck.locator("#chalkboard canvas").evaluate("canvas => canvas.toDataURL()")
    draw_line(deck, (400, 300), (600, 400))
    assert deck.locator("#chalkboard canvas").evaluate("canvas => canvas.toDataURL()") != before


def open_speaker_view(page):
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    expect(popup.value.locator(".speaker-controls-notes .value")).to_contain_text("Here is more to say")
    return popup.value


def is_math_shown_once(speaker):
    maths = speaker.locator(".speaker-controls-notes .katex")
    expect(maths).to_have_css("font-family", re.compile("KaTeX_Main"))
    speaker.wait_for_function("[...document.fonts].some(f => /KaTeX/.test(f.family) && f.status == 'loaded')")
    # The copy for screen readers, which shows each formula twice when KaTeX's styles are missing.
    return maths.locator(".katex-mathml").bounding_box()["width"] <= 1


def test_speaker_view_shows_cues_disables_the_pen_and_never_rewinds(tour, page):
    speaker = open_speaker_view(
        open_deck(page, (tour.build({"slides/01-tour"}, instructor=True).site / DECK).as_uri() + "#/words")
    )
    speaker.set_viewport_size({"width": 1100, "height": 700})
    assert is_math_shown_once(speaker)
    speaker.locator("#speaker-controls").evaluate("notes => notes.scrollTo(0, 500)")
    page.keyboard.press("Space")
    expect(speaker.locator(".instructor", has_text="Another")).to_be_in_viewport(ratio=1)

    preview = speaker.frame_locator("#current-slide iframe")
    speaker.keyboard.press("b")
    expect(preview.locator(".slide-chalkboard-buttons")).to_have_count(0)
    expect(preview.locator("#chalkboard")).to_be_hidden()

    show_slide(page, "pictures")
    page.evaluate("window.seen = []; Reveal.on('slidechanged', () => seen.push(Reveal.getSlidePastCount()))")
    start = page.evaluate("Reveal.getSlidePastCount()")
    for window, gap in [(page, 30), (page, 210), (page, 120), (speaker, 30), (speaker, 300), (speaker, 0)]:
        window.keyboard.press("ArrowRight")
        wait_in_page(window, gap)
    expect(preview.locator("#a-plain-table")).to_be_visible()
    wait_in_page(speaker, 1200)  # Reveal's own echo comes within 700 ms
    assert page.evaluate("seen") == list(range(start + 1, start + 7))


@pytest.mark.parametrize("first", ["", "?view=print"])
def test_a_deck_prints_a_page_for_each_slide_tab_and_screenful(page, site, first):
    open_deck(page, site + DECK + first)
    page.wait_for_selector(".pdf-page" if first else ".theme-button", state="attached")
    total = page.evaluate("Reveal.getTotalSlides()") if not first else None
    page.wait_for_load_state("networkidle")
    pdf = page.pdf(prefer_css_page_size=True, print_background=True)
    page_texts = extract_page_texts(pdf)
    # The title, the contents, the second tab, and two more for each slide that scrolls.
    assert len(page_texts) == len(re.findall(r"^##? ", TOUR, re.MULTILINE)) + 7
    assert [line for line in LINES + POINTS if line not in "".join(page_texts)] == []
    assert ["A footer of our own" in pdf_page for pdf_page in page_texts] == [False] + [True] * (
        len(page_texts) - 1
    )
    assert re.search("Steps.*One.*Two", page_texts[4])
    assert [
        ("in front" in pdf_page, "behind" in pdf_page)
        for pdf_page in page_texts
        if pdf_page.startswith("Tabs")
    ] == [
        (True, False),
        (False, True),
    ]
    assert PdfReader(io.BytesIO(pdf)).pages[6].images
    if not first:
        page.keyboard.press("End")
        assert (get_current_slide_id(page), page.evaluate("Reveal.getTotalSlides()")) == ("the-end", total)


# On a phone


def perform_gesture(page, *fingers):
    """Move each finger from its start to its end point, all at the same time."""
    session = page.context.new_cdp_session(page)
    for step in range(9):
        points = [
            {"id": finger, "x": x + (to_x - x) * step / 8, "y": y + (to_y - y) * step / 8}
            for finger, (x, y, to_x, to_y) in enumerate(fingers)
        ]
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    wait_in_page(page, 100)


def test_swipe_changes_the_slide_but_pinch_and_pan_do_not(phone, site):
    open_deck(phone, f"{site}{DECK}#/words")
    perform_gesture(phone, (300, 420, 100, 420))
    assert get_current_slide_id(phone) == "smaller"
    perform_gesture(phone, (170, 420, 60, 420), (220, 420, 330, 420))
    phone.wait_for_function("visualViewport.scale > 1.5")
    before = phone.evaluate("visualViewport.offsetLeft")
    perform_gesture(phone, (130, 180, 30, 180))
    assert phone.evaluate("visualViewport.offsetLeft") > before
    assert get_current_slide_id(phone) == "smaller"


@pytest.mark.parametrize("viewport", [{"width": 390, "height": 844}, {"width": 844, "height": 390}])
def test_phone_bar_links_home_and_to_the_section_without_covering_the_slide(phone, site, viewport):
    phone.set_viewport_size(viewport)
    open_deck(phone, f"{site}{DECK}#/words")
    expect(phone.locator(".phone-bar > :visible")).to_have_count(4)
    slide = phone.locator(".slides").bounding_box()
    for target in phone.locator(".phone-bar > *").all():
        box = target.bounding_box()
        assert min(box["width"], box["height"]) >= 44
        assert box["x"] >= slide["x"] + slide["width"] or box["y"] >= slide["y"] + slide["height"]
    assert phone.get_by_role("link", name="Home").evaluate("link => link.href") == f"{site}index.html"
    show_slide(phone, "a-plain-table")
    phone.locator(".phone-bar").get_by_role("link", name="Read").tap()
    expect(phone.locator("main #a-plain-table")).to_be_in_viewport()


def test_a_page_on_a_phone_hides_nothing(phone, site):
    phone.goto(f"{site}lectures/01-tour.html")
    figure = phone.locator("main").get_by_role("img", name="Three panels.")
    expect(phone.locator("svg.plot + .enlarge")).to_be_visible()
    box = figure.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= 390
    figure.tap()
    assert phone.locator("dialog svg").bounding_box()["width"] > 1.8 * box["width"]
    phone.get_by_role("button", name="Close").tap()

    assert phone.locator(".math.display").evaluate("formula => formula.scrollWidth <= formula.clientWidth")
    expect(phone.locator(".scroll-cue + *", has_text="measure_5")).to_be_visible()
    expect(phone.locator(".scroll-cue + *", has_text="230.1")).to_have_count(0)
    phone.locator(".contents summary").tap()
    phone.locator(".contents").get_by_role("link", name="Boxes").tap()
    expect(phone.get_by_role("heading", name="Boxes")).to_be_in_viewport()


# Exported


@pytest.fixture(scope="module")
def exported(tour, browser, tmp_path_factory):
    return export_lecture(
        Course(tour.root), browser, "01-tour", tmp_path_factory.mktemp("stick") / "week one"
    )


def test_exported_html_is_self_contained(exported, page, tmp_path):
    standalone_path = tmp_path / "alone.html"
    standalone_path.write_bytes(exported[0].read_bytes())
    errors = []
    local_prefixes = (standalone_path.as_uri(), "data:", "blob:", "about:")
    page.context.on(
        "request", lambda request: request.url.startswith(local_prefixes) or errors.append(request.url)
    )
    page.context.on("weberror", lambda error: errors.append(error.error.message))
    open_deck(page, standalone_path.as_uri())
    assert page.locator("#cover").get_by_role("link", name="Read").get_attribute("href") == (
        "https://example.org/statistics/lines/lectures/01-tour.html"
    )
    assert (
        show_slide(page, "columns")
        .locator("img")
        .evaluate("image => image.decode().then(() => image.naturalWidth)")
        == 900
    )
    raw = show_slide(page, "raw-files")
    expect(raw.locator("#painted")).to_have_css("background-image", re.compile('^url."data:image/png'))
    expect(raw.frame_locator("iframe").locator("img")).to_have_js_property("naturalWidth", 90)
    film = page.locator(".backgrounds source")
    assert film.evaluate("source => fetch(source.src).then(reply => reply.text())") == "a film"
    expect(show_slide(page, "a-live-cell").locator(".cell-output")).to_have_text("42")
    expect(show_slide(page, "the-end").locator(".katex")).to_be_visible()
    loaded = page.evaluate("[...document.fonts].filter(f => f.status == 'loaded').map(f => f.family)")
    assert {"KaTeX_Math", "Source Sans 3", "Source Code Pro"} <= {name.strip('"') for name in loaded}
    for key in ("b", "b", "m", "Escape"):
        page.keyboard.press(key)
    show_slide(page, "words")
    assert is_math_shown_once(open_speaker_view(page))
    assert errors == []
    assert "SECRET" not in standalone_path.read_text("utf-8")


def test_an_exports_pdf_has_the_slides_and_no_notes(exported):
    page_texts = extract_page_texts(exported[1].read_bytes())
    assert "The First Teacher" in page_texts[0]
    assert "42" in page_texts[-2]
    assert "β" in page_texts[-1]
    assert all(pdf_page.images for pdf_page in PdfReader(exported[1]).pages)  # the logo
    assert not any("more to say" in pdf_page for pdf_page in page_texts)


def test_export_overwrites_only_its_own_unmodified_files(tour, browser, exported, tmp_path):
    html, pdf = (tmp_path / path.name for path in exported)
    pdf.write_bytes(exported[1].read_bytes())
    assert export_lecture(Course(tour.root), browser, "01-tour", tmp_path) == [html, pdf]
    for path, change in [
        (pdf, lambda old: old + b"a note"),
        (html, lambda old: old.replace(b"Steps", b"Stops")),
    ]:
        original = path.read_bytes()
        path.write_bytes(change(original))
        with pytest.raises(CourseError, match=f"{path.name} was not written by"):
            export_lecture(Course(tour.root), browser, "01-tour", tmp_path)
        assert path.read_bytes() == change(original)
        path.write_bytes(original)
