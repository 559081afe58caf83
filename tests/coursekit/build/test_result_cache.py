"""A stored build result is reused only while every input and output is unchanged."""

import os
from dataclasses import replace

import pytest

from coursekit.build import result_cache
from coursekit.build.result import BuildResult
from coursekit.build.result_cache import ResultCache, compute_build_key, take_snapshot
from coursekit.config.project import Course
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.filesystem import write_atomic
from coursekit.parsing.blocks import Text

FILES = ["slides/logo.svg", "_environment", ".hidden/logo.svg", "_site/index.html", "lectures/01-a.ipynb"]
DIAGNOSTIC = Diagnostic(SourceLocation("slides/01-a.qmd", 3, "Title"), "message")


def open_cache(root, text="prose"):
    course = Course(root)
    snapshot = take_snapshot(course)
    return ResultCache(course, course.site, snapshot, compute_build_key(snapshot, [Text(text)]))


@pytest.fixture
def result(tmp_path):
    for name in FILES:
        write_atomic(tmp_path / name, "old")
    drafts = [tmp_path / "slides/02-b.qmd"]
    result = BuildResult(tmp_path / "_site", ["index.html"], ["01-a"], [], [], drafts, [DIAGNOSTIC], [], [])
    open_cache(tmp_path).store(result, [tmp_path / "slides/logo.svg"])
    return result


def test_unchanged_course_returns_the_same_result(tmp_path, result):
    assert open_cache(tmp_path).load() == result
    assert open_cache(tmp_path, "other prose").load() is None


@pytest.mark.parametrize("name", [name for name in FILES if name[0] != "."])
@pytest.mark.parametrize("change", ["edit", "delete"])
def test_changed_input_or_output_invalidates_the_result(tmp_path, result, name, change):
    if change == "edit":
        write_atomic(tmp_path / name, "new content")
    else:
        (tmp_path / name).unlink()
    assert open_cache(tmp_path).load() is None


def test_new_file_invalidates_the_result(tmp_path, result):
    write_atomic(tmp_path / "_brand.yml", "")
    assert open_cache(tmp_path).load() is None


def test_edit_within_the_timestamp_resolution_invalidates_the_result(tmp_path, result, monkeypatch):
    monkeypatch.setattr(result_cache, "_get_signature", lambda _: (3, 2**63, 2**63))
    open_cache(tmp_path).store(result, [])
    assert open_cache(tmp_path).load() == result
    (tmp_path / "slides/logo.svg").write_text("new")
    assert open_cache(tmp_path).load() is None


@pytest.mark.skipif(os.name == "nt", reason="creating a symlink needs a privilege")
def test_symlinked_directories_are_followed_once(tmp_path, tmp_path_factory, result):
    shared = tmp_path_factory.mktemp("shared")
    (tmp_path / "slides/shared").symlink_to(shared)
    (shared / "loop").symlink_to(tmp_path)
    open_cache(tmp_path).store(result, [])
    assert open_cache(tmp_path).load() == result
    (shared / "new.png").touch()
    assert open_cache(tmp_path).load() is None


def test_result_with_errors_or_an_untracked_input_is_not_stored(tmp_path, result):
    open_cache(tmp_path).store(replace(result, errors=[DIAGNOSTIC]), [])
    assert open_cache(tmp_path).load() is None
    open_cache(tmp_path).store(result, [tmp_path / ".hidden/logo.svg"])
    assert open_cache(tmp_path).load() is None
