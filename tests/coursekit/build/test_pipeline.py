"""The build's guarantees, on a small course built by real Quarto."""

import base64
import html
import json
import re
import shutil
import zipfile

import nbformat
import pytest
from pypdf import PdfReader

from coursekit.build.notebook_sync import copy_notebooks_to_work
from coursekit.build.scope import get_lecture_targets
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.toolchain.programs import find_quarto

pytestmark = pytest.mark.slow

DECK = """\
---
title: "Small"
---

```{python}
import lessonlib as ll

ll.use_style()
lakes = ll.lakes()
# marks = ll.load("marks")
```

## Values

::: objectives
- Count the debris
:::

Bay holds `{python} lakes.debris_area[0]` logs and `{python} ll.num(ll.sxx([1, 2, 3]), 1)` squares.

{{< include _part.qmd >}}

```{python}
#| fig-alt: "The `{python} len(lakes)` lakes"
ll.scatter(lakes.tree_density, lakes.debris_area)
```

![A logo](logo.svg)

::: notes
The narration.

::: instructor
CANARY in the notes, with ![CANARY](canary.svg)
:::
:::

::: instructor
```{python}
#| echo: true
ll.scatter(lakes.tree_area, lakes.debris_area, xlabel="CANARY on an axis")
print("CANARY printed")
```
:::

::: content-hidden
CANARY hidden by Quarto
:::

::: {.content-visible when-profile="teacher"}
CANARY in a profile
:::

## A CANARY slide {visibility="hidden"}

CANARY on a hidden slide

```{python}
ll.scatter(lakes.tree_area, lakes.debris_area, title="CANARY in a hidden figure")
```

## Practice [CANARY in a span]{.content-hidden}

```{python}
#| include: false
ll.load("marks").head()
```

::: content-hidden
::: notes
CANARY in hidden notes
:::

::: exercise
CANARY in a hidden exercise
:::
:::

::: exercise
Add up.

::: {.instructor .solution}
The worked CANARY.
:::
:::
"""
DRAFT = (
    """---\ntitle: CANARY\ndraft: true\n---\n\n```{python}\nimport lessonlib as ll\nll.load("marks")\n```"""
)
IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><desc>{}</desc></svg>'
NOTEBOOK = "lectures/01-small.ipynb"
REFERENCE_PAGE = (
    "---\ntitle: Formulas\nformat: {html: default, course-typst: default}\n---\n\n$$y = a + b x$$\n"
)


def add_lecture(small_course):
    small_course.write("slides/01-small.qmd", DECK)
    small_course.write("slides/_part.qmd", "Included first.")
    small_course.write("slides/logo.svg", IMAGE.format("logo"))
    small_course.write("slides/canary.svg", IMAGE.format("CANARY"))
    small_course.write("data/marks.csv", "student,mark\nCANARY,3\n")
    small_course.write("slides/02-soon.qmd", DRAFT)
    return small_course


def extract_text(path):
    """Return all the text in a file, including inside a PDF, a zip or an answer key."""
    if path.suffix == ".pdf":
        return " ".join(page.extract_text() for page in PdfReader(path).pages)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return " ".join(name + archive.read(name).decode("latin-1") for name in archive.namelist())
    text = path.read_bytes().decode("latin-1")
    answer_keys = re.findall(r'load_answers\(\\"([\w+/=]+)', text) if path.suffix == ".ipynb" else []
    return text + "".join(base64.b64decode(key).decode() for key in answer_keys)


def read_formats(small_course, name="01-small"):
    paths = [small_course.site / f"lectures/{name}.{suffix}" for suffix in ("html", "pdf", "ipynb")]
    paths += [small_course.site / f"slides/{name}.html", small_course.root / f"lectures/{name}.ipynb"]
    return [" ".join(extract_text(path).split()) for path in paths]


def find_leaks(small_course, needle="CANARY"):
    files = [
        path
        for directory in (small_course.site, small_course.root / "lectures")
        for path in directory.rglob("*")
        if path.is_file()
    ]
    assert len(files) > 50
    return [path.name for path in files if needle in extract_text(path) or needle.lower() in path.name]


def run_plain_quarto(small_course, *arguments):
    process = find_quarto().run(
        *arguments, cwd=small_course.root, env=small_course.activated(), capture_output=True
    )
    return process.returncode, process.stdout + process.stderr


def run_course(small_course, *arguments):
    return small_course.run(*arguments)


@pytest.fixture(scope="module")
def rendered(make_course):
    small_course = add_lecture(make_course())
    small_course.build()
    return small_course


def test_one_execution_gives_every_format_and_a_second_build_does_nothing(rendered):
    for text in read_formats(rendered):
        assert "Bay holds 121 logs" in text
        assert "The narration." in text
    before = {path: path.stat().st_mtime_ns for path in rendered.site.rglob("*.*")}
    status, output = rendered.run("render", "--verbose")
    assert status == 0
    assert "No input or output has changed" in output
    assert not re.search("Running|Building", output)
    assert "Withheld as drafts: slides/02-soon.qmd" in output
    assert before == {path: path.stat().st_mtime_ns for path in rendered.site.rglob("*.*")}


def test_home_page_and_search_include_the_lecture(rendered):
    home = rendered.read("_site/index.html")
    assert "Count the debris" in home
    assert 'aria-label="The 16 lakes"' in home
    for target in ("slides/01-small.html", *(f"lectures/01-small.{end}" for end in ("html", "pdf", "ipynb"))):
        assert f'{target}"' in home
    assert any("narration" in entry["text"] for entry in json.loads(rendered.read("_site/search.json")))


def test_image_is_published_with_the_deck_and_the_page(rendered):
    assert (rendered.site / "slides/logo.svg").exists()
    assert (rendered.site / "lectures/logo.svg").exists()


def test_private_content_is_only_in_the_instructor_site(rendered):
    instructor_site = rendered.build(get_lecture_targets("01-small"), instructor=True).site
    deck = (instructor_site / "slides/01-small.html").read_text("utf-8")
    (notes,) = re.findall(r'<aside class="notes">.*?</aside>', deck, re.DOTALL)
    for text in ("CANARY in the notes", "CANARY on an axis", "CANARY printed"):
        assert text in notes
    assert "CANARY" not in deck.replace(notes, ""), "the projected slide must not show it"
    assert "The worked CANARY" in extract_text(instructor_site / "lectures/01-small.pdf")
    assert find_leaks(rendered) == []


def test_solutions_setting_releases_and_withdraws_solutions(rendered, small_course):
    shutil.copytree(rendered.root, small_course.root, dirs_exist_ok=True)  # reuses its cached targets
    small_course.write("course.yml", "solutions: true")
    small_course.build()
    assert set(find_leaks(small_course, "worked CANARY")) == {
        "01-small.html",
        "01-small.pdf",
        "01-small.ipynb",
        "search.json",
    }
    assert find_leaks(small_course, "CANARY in") == find_leaks(small_course, "CANARY printed") == []
    small_course.write("course.yml", "solutions: false")
    small_course.build()
    assert find_leaks(small_course) == []


@pytest.mark.parametrize("render", [run_course, run_plain_quarto])
def test_no_format_goes_stale(small_course, render):
    add_lecture(small_course).write("reference/formulas.qmd", REFERENCE_PAGE)
    changes = [
        ("slides/_part.qmd", "first", "first", "Included first"),
        ("data/lakes.csv", "442,121", "442,987", "Bay holds 987"),
        ("src/lessonlib/algebra.py", "(x - x.mean()) ** 2", "(x - x.mean()) ** 0", "3.0 squares"),
        ("slides/_part.qmd", "first", "later", "Included later"),
    ]
    run_count = 0
    small_course.write("_site/syllabus.txt", "Mine")
    for name, old, new, expected in changes:
        small_course.replace(name, old, new)
        status, output = render(small_course, "render")
        assert status == 0, output
        run_count += output.count("Running slides/01-small.qmd")
        assert all(expected in text for text in read_formats(small_course)), name
    assert run_count == 3, "one execution for each change to code or data, and none for prose"
    assert find_leaks(small_course) == find_leaks(small_course, "was not finished") == []
    assert [path.name for path in (small_course.root / "reference").iterdir()] == ["formulas.qmd"]

    assert small_course.read("_site/syllabus.txt") == "Mine"

    small_course.replace("_quarto.yml", "output-dir:", "# output-dir:")  # Quarto then writes to _site/
    (small_course.root / "slides/01-small.qmd").rename(small_course.root / "slides/02-renamed.qmd")
    assert render(small_course, "render")[0] == 0
    assert all("Bay holds 987" in text for text in read_formats(small_course, "02-renamed"))
    assert find_leaks(small_course, "01-small") == []

    (small_course.root / "slides/02-renamed.qmd").unlink()
    assert render(small_course, "render")[0] == 0
    assert find_leaks(small_course, "02-renamed") == []
    assert not list(small_course.site.rglob("logo.svg"))


@pytest.mark.parametrize("render", [run_course, run_plain_quarto])
def test_failing_cell_stops_the_build_and_is_located(small_course, render):
    small_course.write("slides/01-a.qmd", "## Sums\n\n```{python}\nx = 1\ny = x / 0\n```")
    for _ in range(2):  # a failure must not be cached
        status, output = render(small_course, "render")
        assert status != 0
        for fragment in ('slides/01-a.qmd:5 (under "Sums")', "y = x / 0", "ZeroDivisionError"):
            assert fragment in output
        assert "Traceback" not in output


def test_inline_values_are_formatted_and_strings_are_escaped(small_course):
    small_course.write(
        "slides/01-a.qmd",
        "```{python}\nimport numpy as np\nwords = '<b>$x$ *y* {{< meta title >}}'\n```\n\n"
        "## A\n\n(`{python} np.float64(-0.5)`) $a = `{python} -0.116`$ `{python} words`",
    )
    small_course.build({"slides/01-a"})
    deck = small_course.read("_site/slides/01-a.html")
    assert "(-0.5)" in deck
    assert ">a = -0.116<" in deck
    assert html.escape("<b>$x$ *y* {{< meta title >}}") in deck


def test_quarto_engine_gives_the_same_outputs(rendered, tmp_path):
    """The cells of a deck are ordinary Quarto cells."""
    (tmp_path / "a.qmd").write_text(
        "```{python}\nimport lessonlib as ll\nll.use_style()\n"
        "lakes = ll.lakes()\nprint('one')\nlakes.head(2)\n```\n\n"
        "Slope $`{python} ll.num(-ll.slope(lakes.tree_density, lakes.debris_area), 3)`$.\n\n"
        "```{python}\n#| eval: false\nprint('never')\n```\n\n"
        "```{python}\n#| error: true\n1 / 0\n```\n\n```{python}\n6 * 7\n```",
        "utf-8",
    )
    rendered.write("slides/09-same.qmd", (tmp_path / "a.qmd").read_text("utf-8"))
    try:
        rendered.build({"slides/09-same"})
        deck_html = rendered.read("_site/slides/09-same.html")
    finally:
        (rendered.root / "slides/09-same.qmd").unlink()
    find_quarto().run(
        "render",
        "a.qmd",
        "--to=revealjs",
        "--no-execute-daemon",
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    for deck in (deck_html, (tmp_path / "a.html").read_text("utf-8")):
        text = " ".join(re.sub(r"<[^>]+>", " ", deck).split())
        assert re.search(r"one lake .* Bay 0 1270 53 442 121 Bergner .*−0\.116.*ZeroDivisionError.* 42", text)
        assert "never" not in text


def test_partial_build_keeps_other_lectures_and_removes_withdrawn_ones(small_course, tmp_path):
    small_course.site.symlink_to(tmp_path, target_is_directory=True)
    small_course.write("_site/CNAME", "example.org")
    small_course.write("slides/01-a.qmd", "## One\n\nSee {{< lecture b >}}.")
    small_course.write("slides/02-b.qmd", "---\ntitle: CANARY\n---\n\n## Two\n\nWords.")
    files = small_course.build().files
    assert '<a href="02-b.html">lecture 2</a>' in small_course.read("_site/slides/01-a.html")
    archive = small_course.read("lectures/02-b.ipynb")
    small_course.write("lectures/02-b-last-year.ipynb", archive)
    shutil.rmtree(small_course.root / ".build")
    assert small_course.build({"slides/01-a"}).files == files
    assert all((small_course.site / name).exists() for name in files)
    assert "CANARY" in small_course.read("_site/search.json")

    small_course.replace("slides/02-b.qmd", "title", "draft: true\ntitle")
    small_course.build({"slides/01-a"})
    assert find_leaks(small_course) == find_leaks(small_course, "02-b") == ["02-b-last-year.ipynb"]
    assert (small_course.read("_site/CNAME"), small_course.read("lectures/02-b-last-year.ipynb")) == (
        "example.org",
        archive,
    )


def change_notebook(small_course, name, change):
    notebook = nbformat.read(small_course.root / name, 4)
    change(notebook)
    nbformat.write(notebook, small_course.root / name)
    return small_course.read(name)


def simulate_rerun(notebook):
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], 99
    notebook.metadata.language_info.version = "3.99"
    notebook.cells.append(nbformat.v4.new_code_cell(""))


def add_note(notebook):
    notebook.cells[-1].source += "\nMy own note."


def test_rerun_notebook_is_replaced_and_edits_in_lectures_and_work_are_preserved(small_course):
    add_lecture(small_course).build({"notebooks/01-small"})
    copy_notebooks_to_work(Course(small_course.root))
    assert small_course.read("work/01-small.ipynb") == small_course.read(NOTEBOOK)
    edited_copy = change_notebook(small_course, "work/01-small.ipynb", add_note)
    change_notebook(small_course, NOTEBOOK, simulate_rerun)
    small_course.replace("slides/_part.qmd", "first", "second")
    small_course.build({"notebooks/01-small"})
    assert "Included second" in small_course.read(NOTEBOOK)

    status, output = small_course.run("lab", "--version")
    assert status == 0
    assert "01-small.ipynb has changed since you copied it" in output
    assert small_course.read("work/01-small.ipynb") == edited_copy

    edited = change_notebook(small_course, NOTEBOOK, add_note)
    small_course.replace("slides/_part.qmd", "second", "third")
    with pytest.raises(CourseError, match=r"lectures/01-small.ipynb.\nTo keep the edits, move the file"):
        small_course.build({"notebooks/01-small"})
    assert small_course.read(NOTEBOOK) == edited
    assert "My own note" not in small_course.read(f"_site/{NOTEBOOK}")

    small_course.write("lectures/mine.ipynb", "not even JSON")
    (small_course.root / "slides/01-small.qmd").unlink()
    small_course.build()
    assert small_course.read(NOTEBOOK) == edited
    assert small_course.read("lectures/mine.ipynb") == "not even JSON"
