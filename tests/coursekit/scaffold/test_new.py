"""`course new`: its names, its starter, and a lecture that must be true of whatever data it is given."""

import json
import re
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pypdf import PdfReader

from coursekit.build.documents import load_and_execute
from coursekit.checks.site import check_site
from coursekit.cli import parse_arguments
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.parsing.blocks import Cell, Div, walk_blocks
from coursekit.parsing.loader import load_document
from coursekit.scaffold.lecture import create_lecture
from coursekit.server.static import serve_site

X, Y = r"a<b $x_1$ `{python} 1` mg\dl", '"q" *z* {{< x >}} é <i> |'
TITLE = 'a<b $x$ `{python} 2` "q" {{< x >}} # l\'été: a title that is much too long for one line'
rng = np.random.default_rng(5)
STEPS, NOISE = np.arange(1.0, 61), rng.normal(size=60)


def run_new(*argv):
    arguments = parse_arguments(["new", *argv])
    assert arguments.run_command(arguments) == 0


@pytest.mark.parametrize(
    ("name", "stem", "title"),
    [
        ("Logistic regression", "04-logistic-regression", "Logistic regression"),
        ("logistic-regression", "04-logistic-regression", "Logistic regression"),
        ("9 Été à Paris", "09-ete-a-paris", "Été à Paris"),
        ("02-extra.qmd", "02-extra", "Extra"),
        ("2024 results", "04-2024-results", "2024 results"),
        ("../CON: why?", "04-con-why", r"\.\.\/CON\: why\?"),
        ("???", "04-lecture", r"\?\?\?"),
    ],
)
def test_the_name_gives_the_stem_and_title(small_course, name, stem, title):
    small_course.write("slides/03-last.qmd", "")
    assert create_lecture(Course(small_course.root), name).name == stem
    deck = load_document(Course(small_course.root), small_course.root / "slides" / f"{stem}.qmd")
    assert deck.front_matter["title"] == title


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["3 again"], "Lecture 3 is already slides/03-last.qmd"),
        ([" "], "Give the lecture a name"),
        (["mine", "--data", "t.csv", "--x", "a", "--y", "b"], "Already there"),
        (["other", "--data", "t.csv", "--x", "a", "--y", "c"], "The columns are: 'a', 'b'"),
        (["other", "--data", "t.csv", "--x", "a"], "needs all three"),
        (["other", "--data", "t.csv", "--x", "a", "--y", "won"], "could identify someone"),
        (["other", "--data", "t.csv", "--x", "a", "--y", "won", "--small-groups"], "separation"),
    ],
)
def test_an_error_writes_nothing(small_course, monkeypatch, arguments, message):
    files = {
        "slides/03-last.qmd": "mine",
        "data/04-mine.csv": "mine",
        "t.csv": "a,b,won\n1,2,no\n2,5,no\n3,4,yes\n",
    }
    for name, text in files.items():
        small_course.write(name, text)
    before = set(small_course.root.rglob("*"))
    monkeypatch.chdir(small_course.root)
    with pytest.raises(CourseError, match=message):
        run_new(*arguments)
    assert set(small_course.root.rglob("*")) == before
    assert {name: small_course.read(name) for name in files} == files


def test_a_count_outcome_is_recognised_and_fitted_on_request(small_course, monkeypatch, capsys):
    small_course.write("t.csv", "site,dose,nests\nA,1,2\nB,2,0\nC,3,5\nD,4,9\nE,6,4\n")
    monkeypatch.chdir(small_course.root)
    arguments = ["--data", "t.csv", "--x", "dose", "--y", "nests"]
    run_new("linear", *arguments)
    output = capsys.readouterr().out
    assert "a Poisson model is available: add --model poisson" in output
    assert "The first is row 2 (A): dose = 1, nests = 2\nThe last is row 6 (E): dose = 6, nests = 4" in output
    assert "LinearStudy(" in small_course.read("slides/01-linear.qmd")
    run_new("counts", *arguments, "--model", "poisson")
    assert "is available" not in capsys.readouterr().out
    assert "PoissonStudy(" in small_course.read("slides/02-counts.qmd")


GROUP = "__import__('os').abort()"
LABELS = ["$a$ <b>", "`{python} 3`"]


@pytest.fixture(scope="module")
def generated(make_course):
    """The starter, a linear lecture on names with markup, a logistic one with groups, and a Poisson one."""
    small_course = make_course()
    small_course.replace(
        "_quarto.yml",
        small_course.read("_quarto.yml").partition("    right:\n")[2].split("\n\n")[0],
        "      []",
    )
    x = rng.permutation(STEPS)
    table = pd.DataFrame({"patient": "Private Person", X: x, Y: 90 - 1.5 * x + 6 * NOISE, GROUP: LABELS * 30})
    table["Passed"] = np.where(x + rng.logistic(0, 12, 60) > 30, "yes", "no")
    table["Visits"] = rng.negative_binomial(2, 2 / (2 + np.exp(x / 25)))
    table.loc[[4, 9], Y] = np.nan
    table.to_excel(small_course.root / "it's $mine$.xlsx", index=False)
    data = ["--data", "it's $mine$.xlsx", "--x", X]
    with chdir(small_course.root):
        run_new("Starter")
    status, output = small_course.run("new", TITLE, *data, "--y", Y)
    assert status == 0 and "published with the site" in output
    with chdir(small_course.root):
        run_new("Passes", *data, "--x", GROUP, "--y", "Passed", "--time-order")
        run_new("Visits", *data, "--y", "Visits", "--model", "poisson")
    small_course.table, small_course.name = table, Course(small_course.root).find_deck("2").stem
    small_course.build()
    return small_course


@pytest.mark.slow
def test_the_lectures_pass_the_check(generated, browser):
    assert check_site(Course(generated.root), browser) == []


def test_the_starter_shows_each_feature(small_course):
    create_lecture(Course(small_course.root), "Starter")
    source = small_course.read("slides/01-starter.qmd")
    blocks = "notes instructor objectives question takeaway side pair half big fragment reading-only claims"
    features = [f"::: {name}" for name in [*blocks.split(), "exercise", "hint", "self-check"]]
    features += [
        ".dense}",
        ".slide-only}",
        "]{.data}",
        "`{python} ",
        "cover: true",
        "live: true",
        "::: solution",
    ]
    assert [feature for feature in [*features, "ll.expect("] if feature not in source] == []
    assert not re.search(r"regress|slope|ll\.(load|lakes|demo)", source)  # a blank course starts with it


@pytest.mark.slow
def test_names_stay_text_in_every_format(generated, page):
    def get_page_text(name):
        page.goto(address + name)
        return " ".join(page.locator("body").text_content().replace("\u2060", "").split())

    with serve_site(generated.site) as address:
        assert TITLE in get_page_text("index.html") and "Starter" in get_page_text("index.html")
        for directory in ("lectures", "slides"):
            text = get_page_text(f"{directory}/{generated.name}.html")
            assert TITLE in text and f"“{X}”" in text and f"“{Y}”" in text
            figure = page.get_by_label("The outcome against each predictor").first
            assert {X, Y} <= set(figure.locator("text").all_text_contents())
            text = get_page_text(f"{directory}/03-passes.html")
            assert f"“{GROUP}”" in text and f"is {LABELS[1]}, compared with {LABELS[0]}" in text
    pages = PdfReader(generated.site / f"lectures/{generated.name}.pdf").pages
    assert f"“{X}”".replace(" ", "") in "".join("".join(page.extract_text() for page in pages).split())
    cells = json.loads(generated.read(f"lectures/{generated.name}.ipynb"))["cells"]
    assert not any("x_1" in "".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    prose = "".join(line for cell in cells for line in cell["source"])
    assert re.search(r"“a\\<b \\\$x\\?_1\\\$ \\`", prose)  # escaped, so neither a tag, maths nor code


@pytest.mark.slow
def test_only_the_chosen_columns_are_published_and_only_time_keeps_its_order(generated):
    with zipfile.ZipFile(next(generated.site.glob("*.whl"))) as wheel:
        linear, logistic = (
            pd.read_csv(wheel.open(f"lessonlib/data/{n}.csv")) for n in (generated.name, "03-passes")
        )
    assert (list(linear), linear[X].tolist()) == ([X, Y], STEPS.tolist())
    assert (list(logistic), logistic[X].tolist()) == ([X, GROUP, "Passed"], generated.table[X].tolist())


def collect_text(small_course):
    """Execute the last lecture, and return its prose and printed output."""
    course = Course(small_course.root)
    texts = []
    for block in walk_blocks(load_and_execute(course, course.decks[-1])[0].blocks):
        if isinstance(block, Cell):
            assert [output for output in block.outputs if output.get("name") == "stderr"] == []
            texts += [out.get("text") or out["data"].get("text/plain", "") for out in block.outputs]
        elif not isinstance(block, Div):
            texts.append(block.text)
    return " ".join(" ".join(texts).replace("\\", "").replace("−", "-").split())


@pytest.mark.slow
def test_a_deck_that_the_first_release_wrote_still_runs(small_course):
    table = pd.DataFrame({"x": STEPS, "y": np.where(STEPS == 3, np.nan, NOISE.cumsum())})
    table.to_csv(small_course.root / "data/old.csv", index=False)
    small_course.write("slides/01-old.qmd", Path(__file__).with_name("own-data-1.0.qmd").read_text("utf-8"))
    text, table = collect_text(small_course), table.dropna()
    model = sm.OLS(table.y, sm.add_constant(table.x)).fit()
    cook = model.get_influence().cooks_distance[0]
    assert f"Slope {model.params.x:.3g}, over 59, for {model.rsquared:.0%}" in text
    assert f"is {cook.max():.3g}, in row {table.index[cook.argmax()] + 2}." in text
    assert re.search("Doubts: .*autocorrelation", text)
