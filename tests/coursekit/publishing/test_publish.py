"""Quarto's real publishing client, always in a network namespace that has only loopback."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from coursekit.filesystem import list_files
from coursekit.toolchain.programs import find_quarto, install_from_conda_forge

pytestmark = pytest.mark.slow

UNSHARE_NETWORK = ["unshare", "--map-root-user", "--net"]
MOCK_SERVER = Path(__file__).with_name("quarto_pub_mock.py")
COURSE_COMMAND = [sys.executable, "-m", "coursekit"]
SECRET = "Pause-for-the-penguin"
DECK = f"## Idea\n\nPublic words\n\n::: instructor\n{SECRET}\n:::\n"
SETTINGS = "title: Lines and lakes\n"
RECORD = "- source: project\n  quarto-pub:\n    - id: site-1\n      url: http://localhost:3000/regression\n"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Return the environment of a user with no accounts, whose Quarto uses localhost:3000 as Quarto Pub."""
    if (
        not shutil.which("unshare")
        or subprocess.run([*UNSHARE_NETWORK, "true"], capture_output=True).returncode
    ):
        reason = "the publishing client is run only in a network namespace (Linux's unshare -rn)"
        (pytest.fail if os.environ.get("CI") and sys.platform == "linux" else pytest.skip)(reason)
    home, share = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("share")
    real_share = find_quarto().run("--paths", cwd=home, capture_output=True).stdout.splitlines()[1]
    for entry in Path(real_share).iterdir():
        if entry.name != "env":
            (share / entry.name).symlink_to(entry)
    (share / "env").mkdir()
    (share / "env/env.defaults").write_text("QUARTO_PUB_ENVIRONMENT=LOCAL\n")
    inherited = {name: os.environ[name] for name in ("PYTHONPATH", "COURSE_CACHE") if name in os.environ}
    directories = [Path(find_quarto().program).parent, Path(sys.executable).parent, os.environ["PATH"]]
    return (find_quarto().variables | inherited) | {
        "PATH": os.pathsep.join(map(str, directories)),
        "HOME": str(home),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
        "QUARTO_SHARE_PATH": str(share),
        "LANG": "C.UTF-8",
    }


@pytest.fixture(scope="module")
def built_course(make_course, environment):
    small_course = make_course()
    small_course.write("course.yml", SETTINGS)
    small_course.write("slides/01-idea.qmd", DECK)
    small_course.build()
    return small_course


@pytest.fixture
def published_course(built_course):
    """Yield the built course, and restore it after each test."""
    built_course.write("_publish.yml", RECORD)
    yield built_course
    built_course.write("slides/01-idea.qmd", DECK)
    shutil.rmtree(built_course.root / ".git", ignore_errors=True)


@pytest.fixture
def run_isolated(published_course, environment):
    def run_command(*command, token="right", host="working", attached="pipe"):
        variables = environment | ({"QUARTO_PUB_AUTH_TOKEN": token} if token else {})
        process = subprocess.run(
            [*UNSHARE_NETWORK, sys.executable, MOCK_SERVER, host, attached, *command],
            cwd=published_course.root,
            env=variables,
            stdout=subprocess.PIPE,
            check=True,
            timeout=900,
        )
        return SimpleNamespace(**json.loads(process.stdout))

    return run_command


def hash_files(site):
    return {
        f"/{name}": hashlib.sha1(path.read_bytes()).hexdigest() for name, path in list_files(site).items()
    }


def assert_not_published(result, *messages):
    assert result.status == 1, result.output
    assert all(word in result.output for word in messages), result.output
    assert "Traceback" not in result.output and "Stack trace" not in result.output


def test_rebuilds_and_uploads_the_whole_site_under_the_lock(published_course, run_isolated):
    published_course.write("_site/marks.csv", SECRET)
    (published_course.site / "index.html").unlink()
    result = run_isolated(*COURSE_COMMAND, "publish")
    (published_course.site / "marks.csv").unlink()
    assert result.status == 0, result.output
    assert re.search(r"Not uploaded.*: marks\.csv\.\n.*resources", result.output), result.output
    assert result.files == hash_files(published_course.site)
    assert set(result.uploaded) == set(result.files.values())
    assert "/index.html" in result.files and "/marks.csv" not in result.files
    assert result.locked == [True]
    assert "http://localhost:3000/regression" in result.output


def test_lists_the_contents_before_uploading(published_course, run_isolated):
    exercise = "::: exercise\nWhy?\n\n::: solution\nBecause.\n:::\n:::\n"
    loading = "```{python}\nimport lessonlib as ll\nmarks = ll.load('rainfall')\n```\n"
    added = {
        "slides/02-released.qmd": f"---\ntitle: Two\nsolutions: true\n---\n\n{DECK}\n{loading}\n{exercise}",
        "slides/03-next-week.qmd": f"---\ntitle: Three\ndraft: true\n---\n\n{DECK}",
        "data/rainfall.csv": "mm\n3\n",
        "data/marks.csv": "mark\n70\n",
        "extra/survey.tsv": "a\tb\n",
    }
    config = published_course.read("_quarto.yml")
    published_course.replace("_quarto.yml", "project:\n", "project:\n  resources: [extra/survey.tsv]\n")
    for name, text in added.items():
        published_course.write(name, text)
    try:
        result = run_isolated(*COURSE_COMMAND, "publish")
    finally:
        published_course.write("_quarto.yml", config)
        for name in added:
            (published_course.root / name).unlink()
    assert result.status == 0, result.output
    summary = dict(re.findall(r"^  (Lectures|Solutions|Data files): (.*)", result.output, re.MULTILINE))
    assert (summary["Lectures"], summary["Solutions"]) == ("01-idea, 02-released", "02-released")
    assert "rainfall.csv" in summary["Data files"] and "marks" not in summary["Data files"]
    assert "extra/survey.tsv" in summary["Data files"] and "/extra/survey.tsv" in result.files
    assert "Not uploaded" not in result.output
    assert result.output.index("Lectures:") < result.output.index("localhost:3000")
    assert not [name for name in result.files if "next-week" in name]


def test_first_publish_prompts_and_writes_the_record(published_course, run_isolated):
    (published_course.root / "_publish.yml").unlink()
    result = run_isolated(*COURSE_COMMAND, "publish", attached="terminal")
    assert result.status == 0, result.output
    assert "slug=lines-and-lakes" in result.created
    assert yaml.safe_load(published_course.read("_publish.yml")) == yaml.safe_load(RECORD)


def test_missing_account_names_the_variable(published_course, run_isolated):
    assert_not_published(
        run_isolated(*COURSE_COMMAND, "publish", token=None), "Nothing was published", "QUARTO_PUB_AUTH_TOKEN"
    )
    (published_course.root / "_publish.yml").unlink()
    assert_not_published(
        run_isolated(*COURSE_COMMAND, "publish", token=None), "QUARTO_PUB_AUTH_TOKEN", "from a terminal first"
    )


@pytest.mark.parametrize("attached", ["pipe", "terminal"])  # in a terminal, Quarto itself exits 0
def test_rejected_token_is_reported(run_isolated, attached):
    result = run_isolated(*COURSE_COMMAND, "publish", token="wrong", attached=attached)
    assert_not_published(result, "Nothing was published")
    assert result.requests == ["POST sites/site-1/deploys"]


def test_server_error_is_reported(published_course, run_isolated):
    assert_not_published(
        run_isolated(*COURSE_COMMAND, "publish", host="failing"), "Nothing was published", "500"
    )
    assert published_course.read("_publish.yml") == RECORD


def test_stalled_deployment_times_out(published_course, run_isolated):
    # A client left running would hold the pipe open, and this would never return.
    result = run_isolated(*COURSE_COMMAND, "publish", "--timeout", "6", host="stuck")
    assert_not_published(result, "had not finished after 6 s")
    assert not list(published_course.root.glob(".build/publish-*"))


@pytest.mark.parametrize(
    ("code", "expected"),
    [("1 / 0", "ZeroDivisionError"), ("import lessonlib as ll\nll.claim(False, 'Pigs fly')", "Pigs fly")],
)
def test_failed_build_or_false_claim_uploads_nothing(published_course, run_isolated, code, expected):
    published_course.write("slides/01-idea.qmd", f"{DECK}\n::: claims\n```{{python}}\n{code}\n```\n:::\n")
    result = run_isolated(*COURSE_COMMAND, "publish")
    assert_not_published(result, expected)
    assert result.requests == []


def test_site_over_the_size_limit_uploads_nothing(published_course, run_isolated):
    video = published_course.root / "_extensions/course/browser/film.mp4"
    video.write_bytes(bytes(90_000_000))
    try:
        result = run_isolated(*COURSE_COMMAND, "publish")
    finally:
        video.unlink()
    assert_not_published(result, "100 MB at most", "assets/film.mp4 (90.0 MB)")
    assert result.requests == []


@pytest.mark.parametrize(
    ("target", "expected"), [("huggingface", "uploads the sources"), ("ghpages", "gh-pages")]
)
def test_unsupported_target_is_rejected(run_isolated, target, expected):
    assert_not_published(run_isolated(*COURSE_COMMAND, "publish", target), expected)


def test_other_target_names_its_own_variables(published_course, run_isolated):
    published_course.write("_publish.yml", RECORD.replace("quarto-pub", "posit-connect-cloud"))
    assert_not_published(
        run_isolated(*COURSE_COMMAND, "publish", "posit-connect-cloud"),
        "no account",
        "POSIT_CONNECT_CLOUD_ACCESS_TOKEN",
    )


def test_plain_quarto_publish_uploads_only_the_built_files(published_course, run_isolated):
    published_course.build()
    expected = hash_files(published_course.site)
    published_course.write("_site/marks.csv", SECRET)
    result = run_isolated(find_quarto().program, "publish", "quarto-pub", "--no-prompt")
    (published_course.site / "marks.csv").unlink()
    assert result.status == 0, result.output
    assert result.files == expected


def test_plain_quarto_publish_stops_for_a_false_claim(published_course, run_isolated):
    claim = "::: claims\n```{python}\nimport lessonlib as ll\nll.claim(False, 'Pigs fly')\n```\n:::\n"
    published_course.write("slides/01-idea.qmd", f"{DECK}\n{claim}")
    quarto, publish = find_quarto().program, ["publish", "quarto-pub", "--no-prompt"]
    result = run_isolated(quarto, *publish)
    assert (result.status, result.requests) == (1, []), result.output
    assert "Nothing was published" in result.output and "Pigs fly" in result.output

    result = run_isolated(quarto, "render")
    assert result.status == 0 and "Pigs fly" in result.output, result.output
    result = run_isolated(quarto, *publish, "--no-render")
    assert (result.status, result.requests) == (1, []), result.output


def test_github_pages_gets_only_the_site_and_leaves_the_repository_unchanged(
    published_course, run_isolated, environment, tmp_path
):
    def run_git(*arguments, cwd=published_course.root):
        return subprocess.check_output(["git", *arguments], cwd=cwd, env=environment, encoding="utf-8")

    def get_repository_state():
        queries = [
            "status --porcelain --branch",
            "for-each-ref",
            "reflog",
            "diff",
            "diff --cached",
            "config -l",
        ]
        return [run_git(*query.split()) for query in queries]

    assert_not_published(run_isolated(*COURSE_COMMAND, "publish", "gh-pages"), "git remote add origin")
    remote = tmp_path / "remote.git"
    run_git("init", "--bare", str(remote))
    run_git("init")
    run_git("config", "user.name", "Lecturer")
    run_git("config", "user.email", "lecturer@example.org")
    run_git("remote", "add", "origin", os.path.relpath(remote, published_course.root))
    published_course.write(".git/info/exclude", ".build\n_site\n")
    published_course.write("CNAME", "example.org\n")
    run_git("add", "--all")
    run_git("commit", "--message", "The course")
    published_course.write("staged.txt", SECRET)
    run_git("add", "staged.txt")
    published_course.write("CNAME", "stats.example.org\n")
    published_course.write("untracked.txt", SECRET)
    before = get_repository_state()

    for commits in (2, 3):  # the first time there is no branch yet
        result = run_isolated(*COURSE_COMMAND, "publish", "gh-pages")
        assert result.status == 0, result.output
        assert run_git("log", "--all", "--format=%an", cwd=remote).split() == ["Lecturer"] * commits
    assert get_repository_state() == before
    pushed_files = run_git("log", "--all", "--name-only", "--format=", cwd=remote).splitlines()
    assert set(pushed_files) == {*list_files(published_course.site), ".nojekyll", "CNAME"}
    assert "Public words" in run_git("show", "gh-pages:slides/01-idea.html", cwd=remote)
    assert run_git("log", "--all", f"-S{SECRET}", cwd=remote) == ""

    public = tmp_path / "public.git"
    run_git("init", "--bare", str(public))
    run_git("config", "remote.origin.pushurl", str(remote))  # `pages_repository` must override this
    published_course.write("course.yml", f"{SETTINGS}pages_repository: {public}\n")
    result = run_isolated(*COURSE_COMMAND, "publish", "gh-pages")
    published_course.write("course.yml", SETTINGS)
    assert result.status == 0, result.output
    assert run_git("for-each-ref", "--format=%(refname)", cwd=public).split() == ["refs/heads/gh-pages"]
    assert set(run_git("log", "--all", "--name-only", "--format=", cwd=public).splitlines()) == set(
        pushed_files
    )
    assert run_git("rev-list", "--all", "--count", cwd=remote).strip() == "3"

    (remote / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    (remote / "hooks/pre-receive").chmod(0o755)
    assert_not_published(
        run_isolated(*COURSE_COMMAND, "publish", "gh-pages"), "Nothing was published", "declined"
    )


def test_workflow_passes_actionlint(course):
    workflows = [str(path) for path in course.root.glob(".github/workflows/*.yml")]
    actionlint = install_from_conda_forge("actionlint", "1.7.12", "actionlint")
    result = actionlint.run(*workflows, cwd=course.root, capture_output=True)
    assert workflows
    assert (result.returncode, result.stdout) == (0, "")
