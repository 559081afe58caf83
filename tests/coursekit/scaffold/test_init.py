"""`course init`, from a checkout and from real installs, and the settings that make a copy one's own."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile
from pathlib import Path

import pytest
from pypdf import PdfReader

from coursekit.config.settings import read_settings
from coursekit.errors import CourseError
from coursekit.scaffold.course import COPY_SETTINGS, copy_course, replace_settings
from coursekit.scaffold.course_files import list_course_files
from coursekit.server.static import serve_site

pytestmark = pytest.mark.slow

UV = [sys.executable, "-m", "uv", "--quiet"]
OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache"]
CLEAN_ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PYTHONPATH", "PYTEST_", "EXPECT_OUR"))
}
DECK = """---
title: Tiny
---

```{python}
import lessonlib as ll
```

## Lakes

There are `{python} len(ll.lakes())` lakes.

::: takeaway
Count them.
:::
"""


def run_process(*command, cwd):
    result = subprocess.run(
        command, cwd=cwd, env=CLEAN_ENVIRONMENT, capture_output=True, encoding="utf-8", errors="replace"
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def read_tree(directory):
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in directory.rglob("*")
        if path.is_file()
    }


@pytest.fixture(scope="module")
def expected(course):
    settings = replace_settings((course.root / "course.yml").read_text("utf-8"), COPY_SETTINGS).encode()
    return {name: path.read_bytes() for name, path in list_course_files(course.root).items()} | {
        "course.yml": settings
    }


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the course, with the ignored files of a working checkout."""
    root = tmp_path_factory.mktemp("init") / "check out"
    copy_course(root)
    for name in [
        ".venv/a",
        ".build/a",
        "_site/a",
        "work/a",
        "src/lessonlib/__pycache__/a.pyc",
        "_publish.yml",
    ]:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text("ignored")
    return root


def install_package(requirement, directory):
    """Install into a new environment that imports the other libraries from this one."""
    venv.create(directory, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", vars={"base": str(directory), "platbase": str(directory)})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
    python = shutil.which("python", path=paths["scripts"])
    run_process(*UV, "pip", "install", "--python", python, *OFFLINE, "--no-deps", *requirement, cwd=directory)
    return python, shutil.which("course", path=paths["scripts"])


@pytest.fixture(scope="module")
def wheel_install(checkout, tmp_path_factory):
    """Installed from a wheel that was built from an sdist."""
    directory = tmp_path_factory.mktemp("wheel")
    run_process(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", directory, cwd=checkout)
    (sdist,) = directory.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        assert not [name for name in archive.getnames() if "coursekit/course/" in name]
    run_process(
        *UV, "build", "--wheel", "--python", sys.executable, *OFFLINE, "--out-dir=.", sdist, cwd=directory
    )
    (wheel,) = directory.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        (metadata_name,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        assert "Provides-Extra: course" in archive.read(metadata_name).decode()
    return install_package([f"{wheel}[course]"], directory / "env")


def test_a_copy_has_the_course_and_no_ignored_files(checkout, expected):
    assert set(list_course_files(checkout)) == set(expected)
    required_files = [
        "run.py",
        ".gitignore",
        ".python-version",
        ".pre-commit-config.yaml",
        "CONTRIBUTING.md",
        "biome.json",
        "package.json",
        "package-lock.json",
        "tsconfig.json",
        "_extensions/course/.npmrc",
        "src/lessonlib/models/qr.py",
        "data/lakes.csv",
    ]
    assert set(required_files) <= set(expected)
    assert any(name.startswith(".github/") for name in expected)


@pytest.mark.parametrize("name", ["styles.css", "slides"])
def test_nothing_is_written_if_a_path_exists(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(CourseError, match=f".*{name}. Nothing was written"):
        copy_course(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_other_files_may_share_the_directory(tmp_path, expected):
    (tmp_path / "plan.txt").write_text("mine")
    copy_course(tmp_path)
    assert read_tree(tmp_path) == expected | {"plan.txt": b"mine"}


@pytest.mark.parametrize("blank", [False, True])
def test_a_copy_of_a_lecturers_course_does_not_publish_over_it(tmp_path, monkeypatch, blank):
    source_course, copy = tmp_path / "source_course", tmp_path / "copy"
    copy_course(source_course)
    content_paths = ["questions/99-extra.qmd", "assignments/extra.qmd"]
    for name in content_paths:
        (source_course / name).parent.mkdir(exist_ok=True)
        (source_course / name).write_text("")
    (source_course / "data/marks.csv").write_text("mark\n70\n")
    (source_course / "course.yml").write_text(
        "title: >\n  Theirs\ninstructor: Zoë\nAddress: https://example.org/theirs  # the site\n"
        "pages_repository: 'git@example.org:theirs.git'\nsolutions: true\n",
        "utf-8",
    )
    monkeypatch.setattr("coursekit.scaffold.course.get_source_directory", lambda: source_course)
    copy_course(copy, blank=blank)
    settings = read_settings(copy / "course.yml")
    assert (settings.address, settings.pages_repository, settings.instructor) == ("", "", "Zoë")
    assert "# the site" in (copy / "course.yml").read_text("utf-8")
    assert (settings.solutions, (copy / "data/marks.csv").exists()) == (not blank, not blank)
    assert (copy / "data/lakes.toml").exists() and (copy / "data/visits.csv").exists()
    assert [(copy / name).parent.exists() for name in content_paths] == [not blank] * 2


def test_a_wheel_carries_the_data(wheel_install, tmp_path):
    code = "import lessonlib as ll; print(len(ll.lakes(plain=True).lake), "
    code += "ll.datasets.get_data_directory().parent.name)"
    assert run_process(wheel_install[0], "-c", code, cwd=tmp_path).split() == ["16", "lessonlib"]


def test_a_copy_from_a_wheel_is_complete_and_runs_on_its_own_library(wheel_install, tmp_path, expected):
    command, root = wheel_install[1], tmp_path / "mon cours d'été"
    run_process(command, "init", root.name, cwd=tmp_path)
    assert read_tree(root) == expected

    with (root / "src/lessonlib/__init__.py").open("a") as library:
        library.write("\nMINE = 'my own library'\n")
    (root / "slides/99-tiny.qmd").write_text(DECK + "\n`{python} ll.MINE`\n")
    run_process(command, "render", "99", cwd=root)
    deck = (root / "_site/slides/99-tiny.html").read_text("utf-8")
    assert "There are 16 lakes" in deck and "my own library" in deck

    (root / "tests/test_mine.py").write_text("import lessonlib\ndef test_mine(): assert lessonlib.MINE")
    assert "1 passed" in run_process(command, "test", "tests/test_mine.py", cwd=root)
    (root / "src/jupyterlab.py").write_text("import lessonlib; print(lessonlib.MINE)")  # a stub
    assert "my own library" in run_process(command, "lab", cwd=root)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_gives_the_whole_course(checkout, tmp_path, expected):
    repository = shutil.copytree(checkout, tmp_path / "repository")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Course"]):
        run_process(*git, *arguments, cwd=repository)
    _, command = install_package([f"lessonlib[course] @ git+{repository.as_uri()}"], tmp_path / "env")
    run_process(command, "init", "copy", cwd=tmp_path)
    assert read_tree(tmp_path / "copy") == expected


def test_an_editable_install_reads_the_checkout(checkout, tmp_path):
    pytest.importorskip("editables")
    python, _ = install_package(["--editable", checkout], tmp_path / "env")
    code = "import lessonlib as ll, coursekit.scaffold.course as course"
    code += "; print(ll.datasets.get_data_directory(), course.get_source_directory(), sep='|')"
    paths = run_process(python, "-c", code, cwd=tmp_path).strip().split("|")
    assert [Path(path) for path in paths] == [checkout / "data", checkout]


def test_a_blank_course_renders_and_passes_its_quick_tests(wheel_install, tmp_path):
    command, root = wheel_install[1], tmp_path / "chimie"
    run_process(command, "init", "--blank", root.name, cwd=tmp_path)
    run_process(command, "render", cwd=root)
    assert [path.name for path in root.glob("slides/*.qmd")] == ["01-first-lecture.qmd"]
    site = root / "_site"
    texts = {
        path: path.read_text("utf-8")
        for kind in ("html", "json", "ipynb")
        for path in site.rglob(f"*.{kind}")
    }
    texts |= {
        path: " ".join(page.extract_text() for page in PdfReader(path).pages) for path in site.rglob("*.pdf")
    }
    assert {path.suffix for path in texts} == {".html", ".json", ".ipynb", ".pdf"}
    regression_terms = re.compile(r"\bregression|least.squares|\blakes\b|formulas\.html", re.IGNORECASE)
    assert [path.name for path, text in texts.items() if regression_terms.search(text)] == []

    # The library's and the tool's tests are the same in any course: it is enough that they all load.
    collected = run_process(command, "test", "--collect-only", "--quiet", cwd=root)
    assert "test_spreadsheets.py" in collected and "test_upgrade_merge.py" not in collected  # marked slow
    output = run_process(command, "test", "-v", "-n0", "tests/course", "tests/test_docs.py", cwd=root)
    assert "gives_its_stored_outputs[01-first-lecture]" in output


ORDINARY_CELLS = """
```{python}
import matplotlib.pyplot as plt
import statsmodels.formula.api as smf

plt.plot([1, 2], [3, 4])
```

```{python}
plt.hist([1, 2, 2])
plt.title("Counts")
```

```{python}
smf.ols("debris_area ~ tree_density", ll.lakes()).fit().summary()
```
"""
INVALID_DECK = """---
title: Next week
draft: true
---

```{python}
import os

import lessonlib as ll

print(round(22 / 7, 3), os.getpid())  # the second differs in every run
```

## Nearly pi

It is 3.143.

::: claims
```{python}
ll.claim(22 / 7 < 3, "it is below three")
ll.expect("sum", 2 + 2)
```
:::

::: exercise
Add two and two.

::: solution
```{python}
ll.check("sum", 5)
```
:::
:::
"""


def test_the_quick_tests_follow_a_lecturers_decks_and_find_each_error_in_a_draft(tmp_path):
    copy_course(tmp_path)
    for deck in tmp_path.glob("slides/*.qmd"):
        if deck.stem.endswith("design-matrix"):
            deck.rename(deck.with_name("01-matrices.qmd"))
        else:
            deck.unlink()
    (tmp_path / "slides/02-inference.qmd").write_text(
        DECK + ORDINARY_CELLS
    )  # a name of ours, but the lecturer's own
    (tmp_path / "slides/99-faulty.qmd").write_text(INVALID_DECK)
    test = [sys.executable, "-m", "coursekit", "test"]
    collected = run_process(
        *test, "tests/content/test_our_lectures.py", "--collect-only", "--quiet", cwd=tmp_path
    )
    # The anchor test's id is the name of the lecture's record. The others use the deck's stem.
    assert "::test_released_slide_anchors_still_exist[06-design-matrix]" in collected
    assert set(re.findall(r"::(?!test_released_slide_anchors)\w+\[(\d.+?)\]", collected)) == {"01-matrices"}

    (tmp_path / "slides/01-matrices.qmd").unlink()
    command = [*test, "tests/course", "tests/content/test_our_lectures.py", "-n0", "-rA"]
    output = subprocess.run(
        command, cwd=tmp_path, env=CLEAN_ENVIRONMENT, capture_output=True, encoding="utf-8"
    ).stdout
    outcomes = set(re.findall(r"^(PASSED|FAILED|ERROR) \S+::test_(\w+)\[(.+?)\]", output, re.MULTILINE))
    assert ("PASSED", "the_notebook_runs_and_gives_its_stored_outputs", "02-inference") in outcomes, output
    assert {outcome for outcome in outcomes if outcome[0] != "PASSED"} == {
        ("FAILED", "every_claim_holds", "99-faulty"),
        ("FAILED", "no_result_is_typed", "99-faulty"),
        ("FAILED", "each_solution_passes_its_own_check", "99-faulty"),
        ("FAILED", "the_notebook_runs_and_gives_its_stored_outputs", "99-faulty"),
    }, output


MARKUP = """a<b $x$ *s* {{< x >}} # "q" l'été <i>"""
SETTINGS = {
    "title": f"T {MARKUP}",
    "instructor": f"1. {MARKUP}",
    "institution": "@uni `c` [l](u) &amp;",
    "address": "https://example.org/my_own_course",
    "theme": "light",
    "accent": "#005a32",
}
PEOPLE = f"{SETTINGS['instructor']} · {SETTINGS['institution']}"


def normalize_text(text):
    return " ".join(text.replace("\u2060", "").split())


@pytest.fixture(scope="module")
def customized_course(make_course):
    small_course = make_course()
    small_course.write(
        "course.yml", "".join(f"{name}: {json.dumps(value)}\n" for name, value in SETTINGS.items())
    )
    small_course.write("slides/01-tiny.qmd", DECK)
    small_course.build()
    return small_course


@pytest.mark.parametrize("name", ["index.html", "slides/01-tiny.html", "lectures/01-tiny.html"])
def test_settings_reach_each_page_as_text(customized_course, page, name):
    with serve_site(customized_course.site) as address:
        page.goto(address + name)
        title = SETTINGS["title"]
        assert normalize_text(page.title()) == (title if name == "index.html" else f"Tiny – {title}")
        banner = ".footer a" if name.startswith("slides") else ".navbar-title"
        assert normalize_text(page.locator(banner).first.text_content()) == title
        assert PEOPLE in normalize_text(page.locator("body").text_content())
        if not name.startswith("lectures"):
            assert page.locator(f'a[href="{SETTINGS["address"]}/"]').count()
        variable = "name => getComputedStyle(document.documentElement).getPropertyValue(name)"
        assert [page.evaluate(variable, name) for name in ("--theme", "--accent")] == ["light", "#005a32"]


def test_settings_reach_the_handout(customized_course):
    first = PdfReader(customized_course.site / "lectures/01-tiny.pdf").pages[0]
    letters = normalize_text(first.extract_text()).replace(" ", "")
    assert SETTINGS["title"].upper().replace(" ", "") in letters
    assert PEOPLE.replace(" ", "") in letters
    links = [note.get_object()["/A"]["/URI"] for note in first["/Annots"]]
    assert f"{SETTINGS['address']}/slides/01-tiny.html" in links
    colours = [
        [round(255 * c) for c in rgb] for rgb, name in first.get_contents().operations if name == b"scn"
    ]
    assert [0x00, 0x5A, 0x32] in colours


def test_settings_reach_the_notebook(customized_course):
    import mistune  # the Markdown reader of Jupyter's nbconvert
    from bs4 import BeautifulSoup

    heading, setup = (
        "".join(cell["source"])
        for cell in json.loads(customized_course.read("lectures/01-tiny.ipynb"))["cells"][:2]
    )
    text = normalize_text(BeautifulSoup(mistune.html(heading), "html.parser").text)
    assert f"{SETTINGS['title']} · Lecture 1 · {PEOPLE}" in text
    assert f"{SETTINGS['address']}/" in setup
