"""Fixtures for the real course, for small temporary courses, and for a browser."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from coursekit.build.documents import load_and_execute
from coursekit.build.pipeline import acquire_build_lock, build_site
from coursekit.build.scope import get_lecture_targets
from coursekit.config.project import Course
from coursekit.server.static import serve_site
from coursekit.toolchain.browser import NoBrowserError, open_browser
from coursekit.toolchain.programs import find_quarto

ROOT = Path(__file__).resolve().parents[1]
SKELETON_FILES = [
    "_quarto.yml",
    "pyproject.toml",
    "styles.css",
    "index.qmd",
    "slides/_metadata.yml",
    *(f"data/{path.name}" for path in ROOT.glob("data/*.toml")),
    *(
        f"data/{name}.csv"
        for name in ("lakes", "anscombe", "houses", "penguins", "launches", "visits", "firms")
    ),
]


def pytest_ignore_collect(collection_path):
    """Skip helper scripts: they have no doctests, and some must run only in a separate process."""
    if collection_path.suffix == ".py" and not collection_path.name.startswith("test_"):
        return True
    return None


@pytest.hookimpl(tryfirst=True)  # xdist reads the marks in its own implementation of this hook
def pytest_collection_modifyitems(items):
    """Group tests by file, so that they share fixtures on one worker, or by deck if they take one."""
    for item in items:
        deck = get_deck_parameter(item)
        item.add_marker(pytest.mark.xdist_group(deck.stem if deck else item.path.stem))


def get_deck_parameter(item):
    parameter = item.callspec.params.get("deck") if hasattr(item, "callspec") else None
    return parameter if isinstance(parameter, Path) else None


class SmallCourse:
    """A course with no lectures, in a directory whose name has a space and a non-ASCII letter."""

    def __init__(self, parent):
        self.root = parent / "cours d'été"
        for name in SKELETON_FILES:
            self.write(name, (ROOT / name).read_text("utf-8"))
        for name in ("_extensions", "src/lessonlib"):
            shutil.copytree(ROOT / name, self.root / name, ignore=shutil.ignore_patterns("__pycache__"))
        self.write("course.yml", "")
        self.site = self.root / "_site"

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def build(self, only=None, **options):
        return build_site(Course(self.root), only, **options)

    def activated(self):
        """Return the environment of a shell in which `.venv` is active and Quarto is on PATH."""
        environment = find_quarto().environment()
        return environment | {"PATH": str(Path(sys.executable).parent) + os.pathsep + environment["PATH"]}

    def start(self, *arguments, **options):
        """Start `course` as a user would, with its output and errors on one pipe."""
        command = [sys.executable, "-m", "coursekit", *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.root, encoding="utf-8", errors="replace", **pipes | options)

    def run(self, *arguments, **options):
        """Run `course`, and return its exit status and its output."""
        with self.start(*arguments, **options) as process:
            output = process.communicate()[0]
        return process.returncode, output


@pytest.fixture(scope="session")
def make_course(tmp_path_factory):
    return lambda: SmallCourse(tmp_path_factory.mktemp("course"))


@pytest.fixture
def small_course(make_course):
    return make_course()


@pytest.fixture(scope="session")
def course():
    return Course(ROOT)


@pytest.fixture(scope="session")
def built(course):
    """The result of building the real course. One worker builds it while the others wait on the lock."""
    return build_site(course)


@pytest.fixture
def executed(course, deck):
    """The instructor's version of the test's `deck` parameter, and its execution result."""
    with acquire_build_lock(course):
        return load_and_execute(course, deck, instructor=True)


@pytest.fixture(scope="session")
def public_forms(request, course):
    """The reading formats of only the decks under test: `-k 03` builds one lecture."""
    decks = filter(None, map(get_deck_parameter, request.session.items))
    return (
        build_site(course, {target for deck in decks for target in get_lecture_targets(deck.stem)}).site
        / "lectures"
    )


@pytest.fixture
def forms(course, public_forms, deck):
    """The directory with this deck's page, handout and notebook. A draft's are in the preview's site."""
    if (public_forms / f"{deck.stem}.ipynb").exists():
        return public_forms
    return build_site(course, get_lecture_targets(deck.stem), drafts=True).site / "lectures"


@pytest.fixture(scope="session")
def address(built):
    with serve_site(built.site) as address:
        yield address


@pytest.fixture(scope="module")  # Playwright's event loop must end before a notebook's kernel starts
def browser():
    try:
        with open_browser() as browser:
            yield browser
    except NoBrowserError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        yield context.new_page()
