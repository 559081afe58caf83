"""`course check` on slides with one error each, on valid slides that resemble them, and on the course."""

import re
from contextlib import nullcontext

import pytest

from coursekit.checks.site import check_site
from coursekit.config.project import Course
from coursekit.server.static import SiteHandler, serve_site

pytestmark = pytest.mark.slow

NOTES = "::: notes\nSomething to say.\n:::"
LONG_WORD = "abcdefghij" * 7
WIDE_BLOCK = '::: {style="width: 600px"}\nToo wide for a phone.\n:::\n'
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90"><circle r="80"/></svg>'


def build_cell(code, alt="A line."):
    return "```{python}\n" + (f"#| fig-alt: {alt}\n" if alt else "") + code + "\n```"


def build_plot_cell(size, label="x", first="", **options):
    return build_cell(
        f"{first}\nplt.figure(figsize={size}).text(0.3, 0.5, {label!r}, size=16);plt.plot();", **options
    )


def wrap_slide_only(body):
    """Exclude `body` from the handout, whose build fails on a missing image."""
    return f"::: slide-only\n{body}\n:::"


def build_live_cell(code):
    return build_cell(f"#| live: true\n{code}", alt="")


def build_bullets(count):
    return "- A point\n" * count


# By title: the slide's content, and the pattern of its only diagnostic.
INVALID_SLIDES = {
    "Too long": (build_bullets(14), r'cut off: "A point" runs \d+ px beyond the slide'),
    "Long once revealed": (f"::: incremental\n{build_bullets(14)}:::", "cut off: .* beyond the slide"),
    "Wide maths": ("$$" + "x + " * 40 + "y$$", r'cut off: "x \+ x .* beyond the slide'),
    "Low": ("[Low words]{.absolute top=660}", r'cut off: "Low words" runs \d+ px into the footer'),
    "Scrolls": (
        f'::: {{style="height: 99px; overflow: auto"}}\n{build_bullets(3)}:::',
        "cut off: .* or scrolls",
    ),
    "Spills": (f"::: pair\n::: half\n{LONG_WORD[:50]}\n:::\n::: half\nB\n:::\n:::", "cut off: .* its column"),
    "Under the side": (f"{LONG_WORD[:60]}\n\n::: side\nBeside\n:::", "cut off: .* its column"),
    "Flat": ('![](dot.svg){fig-alt="A dot" style="height: 0"}', "cut off: .*dot.svg.* has no height"),
    "In a tab": (
        f"::: panel-tabset\n### A\nA\n\n### B\n{build_bullets(14)}\n### C\nC\n:::",
        "cut off: .* beyond",
    ),
    "Small": ('[Fine print]{style="font-size: 17px"}', 'small text: "Fine print" is drawn at 17 px'),
    "Scaled": ('::: {style="font-size: 30px; transform: scale(0.5)"}\nHalf\n:::', "small text: .* 15 px"),
    "Faint": ('[Navy words]{style="color: navy"}', 'low contrast: "Navy words" is #000080 .* dark theme'),
    "Faint by day": ('[Gold]{style="color: gold"}', 'low contrast: "Gold" .* light theme'),
    "Faint label": (
        build_cell(
            "plt.figure(figsize=(6, 3)).suptitle('Dim', color='#222', size=20);plt.axes().axis('off');"
        ),
        "low contrast: .*label.* #222222",
    ),
    "Small maths": (r"$\tiny x$", "small text: .*tiny x"),
    "Outlined letters": (build_plot_cell((6, 3)), r"small text: .*label.* 13\.3 px"),
    "Shrunk figure": (
        build_plot_cell((30, 4), first="import lessonlib as ll; ll.use_style()"),
        r"small text: .* 1\d",
    ),
    "Unparsed": ("$x^2^3$", "broken TeX: .*Double superscript"),
    "Unknown": (r"$\betta + 1$", r'broken TeX: .*\("\\betta"\)'),
    "Spaced": ("The value $ x_1 $ is raw.", "raw TeX: "),
    "Unclosed": ("The value $x_1 is raw.", "raw TeX: "),
    "Raw after a name": (r"The column mg\\dl has $ x_1 $ in it.", r"raw TeX: .*, at \$ x_1 \$"),
    "Raw in a figure": (build_plot_cell((6, 3), r"\beta"), r'raw TeX: "\\beta"'),
    "Unknown in notes": ("::: notes\n$\\alfa$\n:::", "broken TeX in the notes: "),
    "Raw in notes": ("::: notes\nTake $ y^2 $ next.\n:::", "raw TeX in the notes: "),
    "Silent": ("Words", "no notes"),
    "Only a cue": ("::: instructor\nPause.\n:::", "no notes"),
    "Bare picture": ("![](dot.svg)", "no alt text: .*dot.svg"),
    "Bare figure": (build_plot_cell((6, 3), alt=""), "no alt text: "),
    "Lost picture": (wrap_slide_only('![](lost.png){fig-alt="Lost"}'), "broken image: lost.png"),
    "Lost page": ("[On](../nowhere.html)", "broken link: there is no nowhere.html"),
    "Lost anchor": ("[On](../index.html#nowhere)", "broken link: index.html has no #nowhere"),
    "Lost slide": ("[On](#/nowhere)", "broken link: slides/01-faulty.html has no #nowhere"),
    "No such demo": ('::: {data-demo="absent"}\nWords\n:::', "demonstration failed: .*must be one of"),
    "Throws": (
        "<script>addEventListener('slidechanged', e => e.currentSlide.id == 'throws' && oops())</script>",
        "script error: oops is not defined",
    ),
    "Differs": (
        build_live_cell("import sys\nprint(sys.platform)"),
        'live cell differs: .* prints "emscripten"',
    ),
    "Needs SciPy": (build_live_cell("import scipy"), "live cell failed: .*scipy"),
    "Warns": (build_cell("import warnings\nwarnings.warn('Too few rows')"), "Python warning: .*Too few rows"),
}
VALID_SLIDES = {
    "Scripts": r"$x_{i_j}^2 + \frac{a_1}{b}$, H~2~O and $$\sum_{i=1}^n \sqrt{\frac{x_i}{n}}$$",
    "Scripts in a figure": build_plot_cell((6, 3), r"$x_i^2$"),
    "Money": r"From \$5 to \$10, or price in \$ against cost in \$. A column named \$x_1\$. `\beta`",
    "A column's name": r"The column mg\\dl has no maths in it.",
    "Links": "[Home](../index.html#lecture-1), [back](#/scripts), [again](#scripts), [first](#/1)",
    "Live": build_live_cell("print(1 + 1)\n2 + 2"),
    "Fails on purpose": build_live_cell("#| error: true\n1 / 0"),
    "Picture": '![](dot.svg){fig-alt="A dot"}',
    "On a box": '[Navy words]{style="color: navy; background: #ddd"}',
    "On a shape": build_cell(
        "plt.subplots(figsize=(6, 3))[1].bar(0, 2, color='#ddd');plt.text(0, 1, 'A', color='navy');"
    ),
    "Just large enough": '[Print]{style="font-size: 18px"}',
}


def build_deck(slides, opening=""):
    setup = build_cell("import matplotlib.pyplot as plt", "")
    text = f"---\ntitle: A deck\n---\n\n{setup}\n\n{opening}\n\n{NOTES}"
    for title, body in slides.items():
        text += f"\n\n## {title}\n\n{body}\n\n{'' if title in ('Silent', 'Only a cue') else NOTES}"
    return text + "\n"


@pytest.fixture(scope="module")
def external_site(tmp_path_factory):
    """The address of another site, and the requests that reach it."""
    requests = []

    class Recorder(SiteHandler):
        def do_GET(self):
            requests.append(self.path)
            super().do_GET()

    with serve_site(tmp_path_factory.mktemp("external_site"), handler=Recorder) as address:
        yield address, requests


@pytest.fixture(scope="module")
def invalid_course(make_course, external_site):
    small_course = make_course()
    small_course.write("_quarto.yml", re.sub(r".*href: (?!index).*\n", "", small_course.read("_quarto.yml")))
    small_course.write("slides/dot.svg", PICTURE)
    small_course.write("data/sugar.csv", "mg\\dl\n90\n")
    slides = {title: body for title, (body, _) in INVALID_SLIDES.items()} | VALID_SLIDES
    slides["Leaves the site"] = wrap_slide_only(f'![]({external_site[0]}far.png){{fig-alt="Far"}}')
    slides["Links away"] = f"[Away]({external_site[0]}absent.html)"
    slides["Dropped"] = r"The slope \gamma is lost."
    slides["No such letter"] = "A private \U0010fffd letter."
    claim = build_cell("import lessonlib as ll\nll.claim(2 < 1, 'Two is less than one')", "")
    small_course.write("slides/01-faulty.qmd", build_deck(slides, f"::: claims\n{claim}\n:::"))
    small_course.write("index.qmd", "::: lectures\n:::\n\n$\\gama$ and [a link](gone.html)\n\n" + WIDE_BLOCK)
    return small_course


@pytest.fixture(scope="module")
def diagnostics(invalid_course, browser):
    return check_site(Course(invalid_course.root), browser)


def get_messages(diagnostics, title):
    return [message for location, message in diagnostics if location.title == title]


@pytest.mark.parametrize("title", INVALID_SLIDES)
def test_each_error_is_reported_once_on_its_own_slide(diagnostics, title):
    [(location, message)] = [diagnostic for diagnostic in diagnostics if diagnostic.location.title == title]
    assert re.match(INVALID_SLIDES[title][1], message)
    assert location == ("slides/01-faulty.qmd", list(INVALID_SLIDES).index(title) + 2, title)


@pytest.mark.parametrize("title", ["A deck", "Links away", *VALID_SLIDES])
def test_valid_slides_pass(diagnostics, title):
    assert get_messages(diagnostics, title) == []


def test_an_outside_request_is_blocked_and_attributed_to_its_slide(diagnostics, external_site):
    address, requests = external_site
    assert f"outside request: {address}far.png" in get_messages(diagnostics, "Leaves the site")
    assert requests == []


def test_tex_that_pandoc_drops_is_found_in_the_source(invalid_course, diagnostics):
    assert "gamma" not in invalid_course.read("_site/slides/01-faulty.html")
    [location] = [location for location, message in diagnostics if message.startswith(r"raw TeX: \gamma")]
    assert (
        r"\gamma"
        in invalid_course.read("slides/01-faulty.qmd").split("\n")[int(location.source.split(":")[1]) - 1]
    )


def test_a_character_that_the_pdf_shows_as_a_box_is_reported(diagnostics):
    [message] = [message for _, message in diagnostics if "has a box" in message]
    assert "A private □ letter" in message


def test_a_false_claim_is_reported(diagnostics):
    assert (("slides/01-faulty.qmd", 0, ""), "no longer true: Two is less than one") in diagnostics


def test_other_pages_are_checked_too(diagnostics):
    categories = [
        message.partition(":")[0] for location, message in diagnostics if location.source == "index.qmd"
    ]
    assert sorted(categories) == ["broken TeX", "broken link", "cut off on a phone"]


@pytest.mark.usefixtures("browser")
def test_the_command_checks_one_lecture_alone_and_names_the_slide(small_course):
    small_course.write("_quarto.yml", re.sub(r".*href: (?!index).*\n", "", small_course.read("_quarto.yml")))
    small_course.write("slides/01-first.qmd", build_deck({"Idea": "Words"}))
    small_course.write("slides/02-second.qmd", build_deck({"Silent": "Words"}))
    status, output = small_course.run("check", "first")
    assert (status, output.splitlines()[-1]) == (0, "No problems found")
    assert not (small_course.site / "slides/02-second.html").exists()
    status, output = small_course.run("check", "2")
    assert status == 1
    assert 'slides/02-second.qmd, slide 2 "Silent"\n  no notes' in output


def test_the_course_is_clean(course, browser, monkeypatch):
    # `build_site` still locks. Holding the lock during the inspection would block every other xdist worker.
    monkeypatch.setattr("coursekit.checks.site.acquire_build_lock", nullcontext)
    assert [f"{location}: {message}" for location, message in check_site(course, browser)] == []
