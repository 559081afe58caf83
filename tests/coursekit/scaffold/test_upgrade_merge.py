"""A lecturer merges next year's course into their own, as docs/teaching.md says."""

import shutil
import subprocess
from types import SimpleNamespace

import nbformat
import pytest

from coursekit.scaffold.course import copy_course

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("git"), reason="needs git")]

DECK = """---
title: One
---

## First

```{python}
print(1 + 1)
```

## Middle

Nobody touches this.

## Last

```{python}
print(10 + 10)
```
"""
NOTEBOOK = "lectures/01-a.ipynb"


def run_git(small_course, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *identity, *arguments], cwd=small_course.root, capture_output=True, encoding="utf-8"
    )


def render_and_commit(small_course):
    small_course.build({"notebooks/01-a"})
    assert (
        run_git(small_course, "add", "--all").returncode
        == run_git(small_course, "commit", "--message=Work").returncode
        == 0
    )


@pytest.fixture(scope="module")
def diverged(make_course, course):
    """One deck, changed both by the lecturer and on the branch `original`."""
    small_course = make_course()
    for name in (".gitattributes", ".gitignore"):
        shutil.copy(course.root / name, small_course.root)
    small_course.write("slides/01-a.qmd", DECK)
    run_git(small_course, "init", "--initial-branch=original")
    render_and_commit(small_course)
    run_git(small_course, "branch", "user_course")
    small_course.replace("slides/01-a.qmd", "10 + 10", "300 + 33")
    render_and_commit(small_course)
    run_git(small_course, "switch", "user_course")
    small_course.replace("slides/01-a.qmd", "1 + 1", "700 + 77")
    render_and_commit(small_course)
    return small_course


@pytest.fixture
def user_course(diverged):
    run_git(diverged, "switch", "--detach", "user_course")
    yield diverged
    run_git(diverged, "reset", "--hard")


def read_printed_output(small_course):
    notebook = nbformat.read(small_course.root / NOTEBOOK, 4)
    return [output.text.strip() for cell in notebook.cells for output in cell.get("outputs", [])]


def test_the_merge_is_clean_and_a_render_gives_the_notebook_both_changes(user_course):
    merge = run_git(user_course, "merge", "--no-edit", "original")
    assert merge.returncode == 0, merge.stdout
    render_and_commit(user_course)
    assert read_printed_output(user_course) == ["777", "333"]


def test_a_render_resolves_the_conflict_in_a_copy_that_has_no_merge_rule(user_course):
    user_course.write(".gitattributes", "")
    run_git(user_course, "commit", "--all", "--message=As in the first release")
    assert f"conflict in {NOTEBOOK}" in run_git(user_course, "merge", "--no-edit", "original").stdout
    render_and_commit(user_course)
    assert read_printed_output(user_course) == ["777", "333"]


def test_a_manual_edit_is_not_lost_in_a_merge(user_course):
    user_course.replace(NOTEBOOK, "Nobody touches this.", "My own words.")
    run_git(user_course, "commit", "--all", "--message=By hand")
    run_git(user_course, "merge", "--no-edit", "original")
    user_course.build({"notebooks/01-a"})
    assert "My own words." in user_course.read("work/merged/01-a.ipynb")


def test_a_copy_with_no_history_takes_the_new_course(tmp_path):
    copy = SimpleNamespace(root=tmp_path)

    def append_text(name, text):
        with (tmp_path / name).open("a", encoding="utf-8") as file:
            file.write(text)

    def run_commands(*commands):
        for command in commands:
            result = run_git(copy, *command.split())
            assert result.returncode == 0, result.stdout + result.stderr

    copy_course(tmp_path, blank=True)
    run_commands("init", "add --all", "commit -m First", "branch original")
    append_text("index.qmd", "My own welcome")
    run_commands("commit --all -m Mine", "switch original", "rm -rq .")
    copy_course(tmp_path, blank=True)
    append_text("styles.css", "/* Next year's */")
    run_commands("add --all", "commit -m New", "switch -", "merge --no-edit original")
    assert "My own welcome" in (tmp_path / "index.qmd").read_text("utf-8")
    assert "Next year's" in (tmp_path / "styles.css").read_text("utf-8")
