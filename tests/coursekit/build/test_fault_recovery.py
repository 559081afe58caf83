"""Interrupted, concurrent and offline builds either recover or report the remedy."""

import os
import shutil
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from coursekit.filesystem import install_cached, list_files
from coursekit.toolchain.programs import QUARTO_VERSION, Tool, find_quarto

pytestmark = pytest.mark.slow

DECK = "## A\n\n```{python}\nprint('value', open('../data/n.txt').read())\n```"


def add_lecture(small_course):
    small_course.write("slides/01-a.qmd", DECK)
    small_course.write("data/n.txt", "1")
    return small_course


@pytest.fixture
def one_lecture(small_course):
    return add_lecture(small_course)


@pytest.fixture(scope="module")
def concurrent_build(make_course):
    """A course built by two concurrent processes, and their combined output."""
    small_course = add_lecture(make_course())
    with small_course.start("render") as first, small_course.start("render") as second:
        output = first.communicate()[0] + second.communicate()[0]
    assert (first.returncode, second.returncode) == (0, 0), output
    return small_course, output


@pytest.fixture
def built_lecture(concurrent_build, small_course):
    """A copy of the built course, with its site and cache, that the test may modify."""
    shutil.copytree(concurrent_build[0].root, small_course.root, dirs_exist_ok=True)
    return small_course


@pytest.fixture
def offline():
    """An environment in which every download goes to a proxy on loopback that refuses it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        names = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"]
        yield os.environ | dict.fromkeys(names, proxy) | {"no_proxy": "", "NO_PROXY": ""}


def is_value_in_every_format(small_course, value):
    return all(
        f"value {value}" in small_course.read(f"_site/{name}")
        for name in ("slides/01-a.html", "lectures/01-a.html", "lectures/01-a.ipynb")
    )


@pytest.mark.parametrize("step", ["Running", "Building slides"])
def test_killed_build_is_not_cached(built_lecture, step):
    built_lecture.write("data/n.txt", "2")
    with built_lecture.start("render") as process:
        assert any(line.startswith(step) for line in process.stdout)
        process.kill()
    assert built_lecture.run("render")[0] == 0
    assert is_value_in_every_format(built_lecture, 2)


def test_concurrent_builds_are_serialized(concurrent_build):
    small_course, output = concurrent_build
    assert output.count("Running slides/01-a.qmd") == 1
    assert is_value_in_every_format(small_course, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux can Quarto's cache be moved by itself")
def test_first_build_retries_while_the_sass_database_is_locked(built_lecture, tmp_path, monkeypatch):
    expected = list(list_files(built_lecture.site))
    shutil.rmtree(built_lecture.root / ".build")
    database = tmp_path / "quarto/sass/sass.kv"
    database.parent.mkdir(parents=True)
    monkeypatch.setitem(find_quarto().variables, "XDG_CACHE_HOME", str(tmp_path))
    original_run, failures = Tool.run, []

    def run_and_unlock(*arguments, **options):
        result = original_run(*arguments, **options)
        if result.returncode:
            failures.append(result.stderr)
            other_quarto.rollback()
        return result

    monkeypatch.setattr(Tool, "run", run_and_unlock)
    with closing(sqlite3.connect(database, check_same_thread=False)) as other_quarto:
        other_quarto.execute("BEGIN IMMEDIATE")
        built_lecture.build()
    assert "database is locked" in failures[0]
    assert list(list_files(built_lecture.site)) == expected
    assert is_value_in_every_format(built_lecture, 1)


def test_file_saved_during_execution_is_read_again(one_lecture):
    one_lecture.write(
        "slides/01-a.qmd",
        DECK + "\n\n```{python}\n_ = __import__('pathlib').Path('../data/n.txt').write_text('2')\n```",
    )
    one_lecture.build()
    assert is_value_in_every_format(one_lecture, 1)
    one_lecture.build()
    assert is_value_in_every_format(one_lecture, 2)


def test_damaged_site_is_repaired(built_lecture):
    built_lecture.write("_site/slides/01-a.html", "half a page")
    built_lecture.write("_site/stray.html", "not ours")
    (built_lecture.site / "lectures/01-a.html").unlink()
    built_lecture.build()
    assert is_value_in_every_format(built_lecture, 1)
    assert built_lecture.read("_site/stray.html") == "not ours"


def test_later_renders_need_no_network(built_lecture, offline):
    built_lecture.write("data/n.txt", "2")
    shutil.rmtree(built_lecture.root / ".build")
    assert built_lecture.run("render", env=offline)[0] == 0
    assert is_value_in_every_format(built_lecture, 2)


def test_first_render_without_a_network_is_reported(one_lecture, offline, tmp_path):
    empty = {name: str(tmp_path / name) for name in ("COURSE_CACHE", "RATTLER_CACHE_DIR", "npm_config_cache")}
    status, output = one_lecture.run("render", env=offline | empty)
    assert status == 1
    assert "The first render needs a network" in output
    assert "Traceback" not in output


def test_interrupted_download_is_restarted(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_CACHE", str(tmp_path))

    def interrupt_install(directory):
        (directory / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        install_cached("tool", interrupt_install)
    directory = install_cached("tool", lambda directory: (directory / "whole").touch())
    assert sorted(path.name for path in directory.glob("[!.]*")) == ["whole"]
    assert install_cached("tool", interrupt_install) == directory


def test_partial_quarto_is_reinstalled_under_a_path_with_spaces(tmp_path, monkeypatch):
    cache = tmp_path / "mon cache é"
    (cache / f"quarto-{QUARTO_VERSION}" / "bin").mkdir(parents=True)
    monkeypatch.setenv("COURSE_CACHE", str(cache))
    monkeypatch.setattr("coursekit.toolchain.programs.SUPPORTED_QUARTO", "none that is installed")
    (tmp_path / "a.qmd").write_text("Hello")
    find_quarto.__wrapped__().run("render", "a.qmd", "--to=html,typst", cwd=tmp_path, check=True)
    assert "Hello" in (tmp_path / "a.html").read_text("utf-8")
    assert (tmp_path / "a.pdf").exists()


def test_partial_venv_is_recreated_and_failure_is_not_cached(course, tmp_path, offline):
    for name in ("run.py", "pyproject.toml", "requirements.lock"):
        shutil.copy(course.root / name, tmp_path)
    (tmp_path / ".venv").mkdir()
    (tmp_path / ".venv" / "half").touch()
    no_packages = offline | {"PIP_NO_INDEX": "1"}
    process = subprocess.run(
        [sys.executable, "run.py", "render"], cwd=tmp_path, env=no_packages, capture_output=True, text=True
    )
    assert process.returncode == 1
    assert "This step needs a network" in process.stderr
    assert "Traceback" not in process.stderr
    assert not (tmp_path / ".venv" / "half").exists()
    assert not (tmp_path / ".venv" / "installed").exists()


def test_missing_library_is_named(small_course):
    small_course.write("yaml.py", "raise ModuleNotFoundError(name='yaml')")
    status, output = small_course.run("render")
    assert status == 1
    assert output.startswith("course: the library yaml is missing")


@pytest.mark.parametrize("command", ["present", "preview"])
def test_port_in_use_is_named(small_course, command):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        status, output = small_course.run(command, "--no-browser", f"--port={port}")
    assert status == 1
    assert f"Cannot use port {port}" in output
