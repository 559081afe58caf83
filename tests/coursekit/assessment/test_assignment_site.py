"""The published lab, homework and practice questions, answered in a real browser and a real notebook."""

import base64
import json
import re
import zipfile
from urllib.parse import unquote

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from coursekit.checks.site import check_site
from coursekit.config.project import Course
from coursekit.server.static import serve_site
from coursekit.toolchain.browser import open_browser
from lessonlib.teaching.recording import choose_variant

pytestmark = pytest.mark.slow
ANSWERS = {"loss": '"B"', "assumptions": '"A, C, D"', "name": '"key_word"', "zero": "True"}


@pytest.fixture(scope="module")
def result(sample_course):
    sample_course.replace(
        "_quarto.yml",
        "  type: website\n",
        '  type: website\n  resources: ["grades", "submissions", "exports", "questions"]\n',
    )
    for name in ("grades/KEY_.csv", "submissions/KEY_.json", "exports/KEY_.pdf"):
        sample_course.write(name, "KEY_PRIVATE")
    return sample_course.build()


@pytest.fixture(scope="module")
def site_url(result):
    with serve_site(result.site) as url:
        yield url


def decode_text(content):
    """Return `content` with its percent-encoded and base64 runs decoded too."""
    text = unquote(content.decode(errors="replace"))
    runs = re.findall(r"eyJ[A-Za-z0-9+/]{16,}", text)  # base64 of a JSON object
    return text + "".join(base64.b64decode(run[: len(run) // 4 * 4]).decode(errors="replace") for run in runs)


def test_no_published_file_holds_a_graded_key(result, homework_variants):
    assert result.errors == result.warnings == result.false_claims == []
    names = [name for name in result.files if not name.startswith(("site_libs/", "assets/"))]
    assert sorted(name for name in names if name.startswith("assignments/")) == [
        *(f"assignments/homework-1-variant-{number}.ipynb" for number in (1, 2, 3)),
        "assignments/homework-1.html",
        "assignments/lab-1.html",
        "assignments/lab-1.ipynb",
    ]
    texts = {name: decode_text((result.site / name).read_bytes()) for name in names}
    with zipfile.ZipFile(next(result.site.glob("*.whl"))) as wheel:
        assert not [name for name in wheel.namelist() if "exam-data" in name]
    values = [f"{variant.expectations['slope'].expected:.6g}" for variant in homework_variants]
    assert "That is the sum." in texts["assignments/lab-1.ipynb"]  # so the decoding would find a key
    assert [
        name
        for name, text in texts.items()
        if re.search(r"\bKEY_[A-Z]+\b|key_word", text) and not name.endswith((".whl", ".pdf"))
    ] == []
    for name in (name for name in names if "homework" in name):
        prose = re.sub(r"<svg.*?</svg>", "", texts[name], flags=re.DOTALL)
        assert not any(text in prose for text in (*values, "load_answers", "data-setup", "[x]"))
    assert "A slope and its interval" not in texts["lectures/01-lines.html"]
    assert "Find the mean" not in texts["lectures/01-lines.ipynb"]
    assert "Midterm" not in texts["index.html"] and "Due 5 March 2027, 17:00" in texts["index.html"]


def test_lab_keeps_its_questions_in_order(result, sample_course):
    source = "".join(
        cell.source for cell in nbformat.read(sample_course.root / "lectures/lab-1.ipynb", 4).cells
    )
    assert re.search(
        r"3 points.*Start with.*Question 1.*\(1 point\).*lab.s own.*Question 2.*\(2 points\).*That ends",
        source,
        re.DOTALL,
    )


def test_page_and_notebook_are_answered_and_graded(
    result, site_url, sample_course, homework_variants, tmp_path
):
    variant = homework_variants[choose_variant("homework-1", "S-17", 3) - 1]
    with open_browser() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.goto(site_url + "assignments/homework-1.html")
        expect(page.get_by_text("Least squares minimises")).to_be_hidden()
        for student in ("s1", "20270001", "first.last@example.org", "S-17"):
            page.get_by_label("Your student ID").fill(student)
            page.get_by_role("button", name="Show my questions").click()
            expect(page.get_by_role("link", name="Notebook")).to_have_attribute(
                "href", re.compile(f"variant-{choose_variant('homework-1', student, 3)}")
            )
        values = [
            variant.expectations["slope"].expected,
            *variant.expectations["interval"].expected,
            variant.expectations["gradient"].expected,
        ]
        for label, value in zip(
            ("slope", "interval (1/2)", "interval (2/2)", "gradient"), values, strict=True
        ):
            page.get_by_label(label, exact=True).fill(f"{value:.3g}")
        page.get_by_label("name", exact=True).fill("Key_Word")
        for name, value in (("loss", "B"), ("assumptions", "A"), ("assumptions", "C"), ("zero", "True")):
            page.locator(f'[data-answer="{name}"][value="{value}"]').check()
        page.reload()
        expect(page.get_by_role("status")).to_have_text("7 of 8 answered")
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        with page.expect_download() as download:
            page.get_by_role("button", name="Save my answers").click()
        download.value.save_as(tmp_path / "in" / download.value.suggested_filename)
        page.evaluate(
            """Object.keys(localStorage).filter(key => key.includes(" answers ")).forEach(key =>
                localStorage[key] = JSON.stringify({...JSON.parse(localStorage[key]), version: "earlier"}))"""
        )
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("The questions have changed")

    variant = homework_variants[choose_variant("homework-1", "n2", 3) - 1]
    notebook = nbformat.read(result.site / f"assignments/homework-1-variant-{variant.number}.ipynb", 4)
    answers = ANSWERS | {
        "interval": "ll.fit(x, y).conf_int()[1]",
        "gradient": variant.expectations["gradient"].expected,
    }
    for cell in notebook.cells:
        source = cell.source.replace('student_id = ""', 'student_id = "n2"').replace(
            "slope = ...", "slope = ll.slope(x, y)"
        )
        cell.source = re.sub(
            r"""(\w+)(['"], )\.\.\.\)""", lambda call: f"{call[1]}{call[2]}{answers[call[1]]})", source
        )
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    (tmp_path / "in/n2.ipynb").write_text(json.dumps(notebook))

    status, output = sample_course.run("grade", "homework", str(tmp_path / "in"))
    assert (status, "Graded 2 and rejected 0" in output) == (0, True), output
    assert sample_course.read("grades/homework-1/gradebook.csv").splitlines()[1:] == [
        "n2,,n2,,,12",
        "S-17,,S-17,,,11",
    ]


def test_practice_and_the_question_in_class(site_url):
    with open_browser() as browser:
        page = browser.new_page()
        page.goto(site_url + "slides/01-lines.html#/which-line-is-best")
        expect(page.locator(".choice")).to_have_text([re.compile(f"{letter} s") for letter in "ABC"])
        answer = page.locator(".class-question > .fragment")
        expect(answer).to_be_hidden()
        page.wait_for_function("Reveal.isReady()")
        page.keyboard.press("ArrowRight")
        expect(answer).to_be_visible()
        expect(answer).to_have_text("B. That is the definition.")

        page.goto(site_url + "lectures/01-lines.html")
        question, seen = page.locator(".practice").first.locator(".selected"), set()
        for _ in range(5):
            first, second = map(int, re.search(r"mean of (\d+) and (\d+)", question.inner_text()).groups())
            seen.add((first, second))
            for value, verdict in ((first + second, "That is the sum."), ((first + second) // 2, "Correct.")):
                question.get_by_role("textbox").fill(f'll.check("mean", {value})')
                question.get_by_role("button", name="Run").click()
                expect(question.get_by_role("log")).to_contain_text(verdict, timeout=120_000)
            page.get_by_role("button", name="New numbers").click()
        assert len(seen) == 5


def test_check_accepts_assignments_and_an_exam(result, sample_course):
    course = Course(sample_course.root)
    with open_browser() as browser:
        for name in ("homework", "midterm"):
            diagnostics = check_site(course, browser, course.find_source(name))
            # The menu links to reference pages that the sample course lacks.
            assert [text for _, text in diagnostics if not re.search("no (reference|data)/", text)] == []
    assert not list(result.site.glob("assignments/midterm*"))
