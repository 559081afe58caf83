"""`course add` and `run.py`, with real uv and pip, in a separate environment, on wheels built here."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest
import tomlkit
from packaging.requirements import Requirement
from wheel.wheelfile import WheelFile

from coursekit.build.wheel import collect_wheel_contents
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.scaffold.course import copy_course
from coursekit.scaffold.dependencies import parse_requirement
from coursekit.scaffold.installer import build_uv_environment, read_pip_settings


def build_wheel(directory, name, version, *requirements, python=">=3.8"):
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Python: {python}\n"
    metadata += "".join(f"Requires-Dist: {requirement}\n" for requirement in requirements)
    with WheelFile(directory / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        dist_info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{name}.py", f"VERSION = '{version}'")
        wheel.writestr(f"{dist_info}/METADATA", metadata)
        wheel.writestr(f"{dist_info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")


class IsolatedCourse:
    """A course whose `.venv` imports this environment's libraries, and whose pip sees one directory."""

    def __init__(self, parent):
        self.root, self.index = parent / "mon cours", parent / "index"
        self.index.mkdir()
        copy_course(self.root, blank=True)
        (self.root / "requirements.lock").write_text("shared==1.0\n")
        (self.root / "requirements-added.lock").unlink(missing_ok=True)
        # The local index lacks the course's real dependencies.
        pyproject = tomlkit.parse(self.read_file("pyproject.toml"))
        pyproject["project"]["dependencies"] = []
        pyproject["project"]["optional-dependencies"] = {"course": []}
        (self.root / "pyproject.toml").write_text(tomlkit.dumps(pyproject), "utf-8")
        self.create_environment()

    def create_environment(self):
        directory = self.root / ".venv"
        venv.create(directory, clear=True, symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", vars={"base": str(directory), "platbase": str(directory)})
        Path(paths["purelib"], "parent.pth").write_text(sysconfig.get_path("purelib"), "utf-8")
        (directory / "installed").write_text("outdated")  # so run.py updates this environment in place
        self.python = shutil.which("python", path=paths["scripts"])

    def read_file(self, name):
        return (self.root / name).read_text("utf-8")

    def run_python(self, *arguments, python=None):
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "UV_"))
        }
        environment |= {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": self.index.as_uri(),
            "UV_NO_CACHE": "1",
            "PYTHONPATH": str(self.root / "src"),
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [python or self.python, *arguments]
        result = subprocess.run(command, cwd=self.root, env=environment, encoding="utf-8", **pipes)
        return result.returncode, result.stdout

    def add_packages(self, *packages):
        return self.run_python("-m", "coursekit", "add", *packages)

    def get_versions(self, *names):
        return self.run_python("-c", f"print(*(__import__(name).VERSION for name in {names}))")[1].split()

    def read_pins(self):
        return self.read_file("requirements-added.lock").splitlines()[1:]


@pytest.fixture(scope="module")
def isolated(tmp_path_factory):
    """A course to which `charts` was added while 1.0 was the latest version of it and its dependencies."""
    course = IsolatedCourse(tmp_path_factory.mktemp("add"))
    build_wheel(
        course.index, "charts", "1.0", "inks", "shared", "recent", "native ; sys_platform == 'sunos5'"
    )
    build_wheel(course.index, "recent", "1.0", python=">=3.14")
    for name, version in [
        ("inks", "1.0"),
        ("shared", "1.0"),
        ("shared", "2.0"),
        ("manual", "1.0"),
        ("native", "1.0"),
    ]:
        build_wheel(course.index, name, version)
    status, output = course.add_packages("Charts")
    assert status == 0 and "Installed and pinned charts 1.0" in output, output
    build_wheel(course.index, "charts", "2.0", "inks")
    build_wheel(course.index, "inks", "2.0")
    build_wheel(course.index, "conflicting", "1.0", "shared>=2")
    return course


@pytest.mark.slow
def test_a_library_is_installed_and_pinned_with_its_dependencies(isolated):
    assert isolated.get_versions("charts", "inks", "shared") == ["1.0"] * 3
    pins = {pin.name: pin for pin in map(Requirement, isolated.read_pins())}
    assert list(pins) == ["charts", "inks", "recent"]
    assert pins["recent"].marker.evaluate() and not pins["recent"].marker.evaluate({"python_version": "3.13"})
    assert tomllib.loads(isolated.read_file("pyproject.toml"))["project"]["dependencies"] == ["Charts"]


@pytest.mark.slow
def test_the_wheel_that_notebooks_install_requires_the_pinned_version(isolated):
    contents = collect_wheel_contents(Course(isolated.root), set())
    (metadata,) = (content for name, content in contents.items() if name.endswith("METADATA"))
    assert "Requires-Dist: charts==1.0" in metadata.decode().splitlines()


@pytest.mark.slow
@pytest.mark.parametrize("package", ["no-such-package", "conflicting"])
def test_a_failed_resolution_changes_nothing(isolated, package):
    before = isolated.read_file("pyproject.toml"), isolated.read_pins()
    status, output = isolated.add_packages(package)
    assert status == 1 and "Nothing was added" in output and "Traceback" not in output, output
    assert (isolated.read_file("pyproject.toml"), isolated.read_pins()) == before


@pytest.mark.slow
def test_another_machine_gets_the_pinned_versions_and_a_manually_added_library(isolated):
    isolated.create_environment()
    pyproject = isolated.read_file("pyproject.toml").replace('"Charts"', '"Charts", "manual"')
    (isolated.root / "pyproject.toml").write_text(pyproject, "utf-8")
    status, output = isolated.run_python("run.py", "add", python=sys.executable)
    assert status == 0, output
    assert isolated.get_versions("charts", "inks", "manual") == ["1.0"] * 3
    assert "manual==1.0" in isolated.read_pins()

    assert isolated.add_packages("charts>=2")[0] == 0
    assert {"charts==2.0", "inks==1.0"} <= set(isolated.read_pins())
    assert isolated.read_file("pyproject.toml").lower().count('"charts') == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("two words", "not a package name"),
        ("charts @ file:///somewhere", "not a package name"),
        ("statistics", "comes with Python"),
    ],
)
def test_an_invalid_requirement_is_rejected(text, message):
    with pytest.raises(CourseError, match=message):
        parse_requirement(text)


def test_pip_settings_reach_uv(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex-url = https://a.example/simple\ncert = campus.pem\ntimeout = 5\n"
        "find-links =\n  one\n  two\n[install]\nindex-url = https://b.example/simple\n"
    )
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_TIMEOUT", "60.5")
    monkeypatch.setenv("UV_INDEX_STRATEGY", "first-index")
    expected = {
        "UV_INDEX_URL": "https://b.example/simple",
        "SSL_CERT_FILE": "campus.pem",
        "UV_FIND_LINKS": "one,two",
        "UV_HTTP_TIMEOUT": "60",
        "UV_INDEX_STRATEGY": "first-index",
    }
    assert build_uv_environment(read_pip_settings(sys.executable)).items() >= expected.items()
