"""A student with no clone: a notebook from the site, run in a new environment that has only Jupyter."""

import importlib.util
import json
import os
import re
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from pathlib import Path
from types import SimpleNamespace
from urllib.request import urlopen

import pytest
from IPython.core.inputtransformer2 import TransformerManager

from coursekit.build.notebook_sync import copy_notebooks_to_work
from coursekit.build.wheel import WHEEL_FILENAME
from coursekit.config.project import Course
from coursekit.formats.notebook import create_install_cell
from coursekit.server.notebook_links import serve_linked_site
from coursekit.server.static import serve_site

pytestmark = pytest.mark.slow

DECK = "## Edition\n\n```{python}\nimport lessonlib.edition\n\nprint(lessonlib.edition.NAME)\n```\n"


class StudentEnvironment:
    def __init__(self, directory, pins):
        self.directory = directory
        venv.create(directory / "venv", with_pip=True, symlinks=os.name != "nt")
        self.bin_directory = directory / "venv" / ("Scripts" if os.name == "nt" else "bin")
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
            "PATH": f"{self.bin_directory}{os.pathsep}{os.environ['PATH']}",
            "JUPYTER_DATA_DIR": str(directory / "jupyter"),
            "IPYTHONDIR": str(directory / "ipython"),
            "PIP_CONSTRAINT": pins.as_uri(),
            "PIP_COMPILE": "false",
        }

    def run_python(self, *arguments):
        command = [self.bin_directory / "python", *arguments]
        return subprocess.run(
            command, cwd=self.directory, env=self.environment, capture_output=True, text=True
        )

    def run_notebook(self, notebook):
        """Execute `notebook`, and return the outputs of each code cell."""
        copy = Path(shutil.copy(notebook, self.directory / "mine.ipynb"))
        process = self.run_python("-m", "jupyter", "execute", "--inplace", "--allow-errors", copy.name)
        assert process.returncode == 0, process.stderr
        return read_outputs(copy)


def read_outputs(notebook):
    return [cell["outputs"] for cell in json.loads(notebook.read_bytes())["cells"] if "outputs" in cell]


def get_stdout(cell):
    return "".join("".join(output["text"]) for output in cell if output.get("name") == "stdout")


@pytest.fixture(scope="module")
def jupyter(tmp_path_factory, course):
    student = StudentEnvironment(tmp_path_factory.mktemp("student"), course.root / "requirements.lock")
    installed = student.run_python("-m", "pip", "install", "--retries=1", "ipykernel", "nbclient")
    if installed.returncode:
        reason = f"a new environment needs a package index:\n{installed.stderr}"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    return student


@pytest.fixture
def student(jupyter):
    jupyter.run_python("-m", "pip", "uninstall", "--yes", "lessonlib")
    assert jupyter.run_python("-c", "import lessonlib").returncode
    return jupyter


def test_download_link_writes_the_site_url_into_the_notebook(course, built, page, student, tmp_path):
    if course.settings.address:
        pytest.skip("course.yml names a site, and the tests contact none")
    name = course.decks[0].stem
    shutil.copytree(built.site, tmp_path / "stats ($1)")
    with serve_site(tmp_path) as address:
        page.goto(f"{address}stats ($1)/lectures/{name}.html")
        with page.expect_download() as download:
            page.get_by_role("link", name="Notebook", exact=True).click()
        assert download.value.suggested_filename == f"{name}.ipynb"
        cells = student.run_notebook(download.value.path())
    assert [output for cell in cells for output in cell if output["output_type"] == "error"] == []
    for cell, rendered in zip(
        cells[1:], read_outputs(built.site / f"lectures/{name}.ipynb")[1:], strict=True
    ):
        assert get_stdout(cell) == get_stdout(rendered) or not rendered  # a hidden cell keeps no output
    assert any("image/png" in output.get("data", {}) for cell in cells for output in cell)


def test_returning_student_gets_the_current_library(small_course, student):
    small_course.write("slides/01-edition.qmd", DECK)
    with serve_site(small_course.root) as address:
        small_course.write("course.yml", f"address: {address}_site")
        for edition in ("spring", "autumn"):
            small_course.write("src/lessonlib/edition.py", f"NAME = {edition!r}\n")
            small_course.build({"notebooks/01-edition"})
            assert (
                get_stdout(student.run_notebook(small_course.site / "lectures/01-edition.ipynb")[-1])
                == f"{edition}\n"
            )


@pytest.mark.parametrize(
    "pasted", ["", "index.html", "lectures/01-a.html#top", "lectures/01-a.ipynb?download"]
)
def test_install_cell_prompts_for_any_page_of_the_site(pasted, capsys):
    magic_calls = []
    shell = SimpleNamespace(run_line_magic=lambda *call: magic_calls.append(call))
    namespace = {"input": lambda _: f" https://example.org/a b/{pasted}", "get_ipython": lambda: shell}
    code = TransformerManager().transform_cell(create_install_cell("", WHEEL_FILENAME).code)
    exec(code.replace('find_spec("coursekit")', 'find_spec("absent")'), namespace)
    assert "Paste the address" in capsys.readouterr().out
    assert namespace["wheel"] == f"https://example.org/a%20b/{WHEEL_FILENAME}"
    assert [magic for magic, _ in magic_calls] == ["pip", "pip"]


def test_old_python_is_rejected_before_installing(monkeypatch):
    code = compile(
        TransformerManager().transform_cell(create_install_cell("", WHEEL_FILENAME).code), "cell", "exec"
    )
    with monkeypatch.context() as patch, pytest.raises(RuntimeError, match=r"needs Python 3\.13 or later"):
        patch.setattr(sys, "version_info", (3, 12, 9))
        exec(code, {})


def test_user_site_created_by_pip_is_importable(tmp_path, monkeypatch):
    user_site = tmp_path / "user" / "site-packages"

    def install_package(*_):
        user_site.mkdir(parents=True, exist_ok=True)
        (user_site / "installed_by_pip.py").touch()

    monkeypatch.setattr(site, "ENABLE_USER_SITE", True)
    monkeypatch.setattr(site, "USER_SITE", str(user_site))
    monkeypatch.setattr(sys, "path", list(sys.path))
    code = TransformerManager().transform_cell(create_install_cell("https://example.org/", "a.whl").code)
    shell = SimpleNamespace(run_line_magic=install_package)
    exec(code.replace('find_spec("coursekit")', 'find_spec("absent")'), {"get_ipython": lambda: shell})
    assert importlib.util.find_spec("installed_by_pip")
    assert next(path for path in sys.path if path.endswith("-packages")) == str(user_site)


def test_notebook_links_open_under_course_lab(small_course):
    small_course.write("slides/01-words.qmd", "## Plain words\n")
    small_course.build({"notebooks/01-words"})
    course = Course(small_course.root)
    work = copy_notebooks_to_work(course)
    with serve_linked_site(course, work, 0):
        links = re.findall(r"\]\((http://127\.0\.0\.1[^)]+)\)", small_course.read("work/01-words.ipynb"))
        slides, page, pdf = (urlopen(link).read() for link in links)
    assert b"Plain words" in slides
    assert b"Plain words" in page
    assert pdf.startswith(b"%PDF")


def test_wheel_contains_only_the_library_and_data(built):
    with zipfile.ZipFile(built.site / WHEEL_FILENAME) as wheel:
        namespace = [name for name in wheel.namelist() if ".dist-info/" not in name]
    assert {"lessonlib/models/linear.py", "lessonlib/data/lakes.csv"} <= set(namespace)
    assert {name.partition("/")[0] for name in namespace} == {"lessonlib"}
    assert {Path(name).suffix for name in namespace} <= {".py", ".csv", ".toml", ".typed"}
