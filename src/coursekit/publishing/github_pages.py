"""Push a staged site to a `gh-pages` branch from a temporary git repository."""

import subprocess
from functools import partial
from pathlib import Path

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.publishing.hosts import GITHUB_PAGES
from coursekit.quarto.publish_client import run_client
from coursekit.toolchain.programs import find_quarto

# If inherited, these would point git back at the course's repository.
REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
ACCESS_CONFIG_PATTERN = r"^(user\.|credential\.|http\.|url\.|core\.sshcommand$)"
PUSH_URL_PATTERN = r"^remote\.origin\.pushurl$"
EXIT_KEY_NOT_FOUND = 1
EXIT_NOT_A_REPOSITORY = 128


def push_to_github_pages(course: Course, project: Path, timeout: float) -> None:
    """Publish `project` to the `pages_repository` in course.yml, or else to the course's `origin`."""
    environment = {
        name: value for name, value in find_quarto().environment().items() if name not in REPOSITORY_VARIABLES
    }
    remote = course.settings.pages_repository or _run_git(
        course.root, environment, "config", "--get", "remote.origin.url", allowed_codes=(EXIT_KEY_NOT_FOUND,)
    )
    if not remote:
        raise CourseError(
            "Nothing was published. GitHub Pages needs the course to be in a git repository with a remote "
            "named origin (git remote add origin URL), or `pages_repository` in course.yml."
        )
    environment |= _export_access_config(course, environment)
    run_git = partial(_run_git, project, environment)
    run_git("init", "--initial-branch=empty")
    run_git("remote", "add", "--", "origin", str(course.root / remote) if remote.startswith(".") else remote)
    if not run_git("ls-remote", "origin", "refs/heads/gh-pages"):  # the client creates it only interactively
        run_git("commit", "--allow-empty", "--message", "Start the published site")
        run_git("push", "origin", "HEAD:refs/heads/gh-pages")
    if run_client(project, GITHUB_PAGES.provider, timeout, environment):
        raise CourseError("Nothing was published: Quarto's client failed (see above).")


def _export_access_config(course: Course, environment: dict[str, str]) -> dict[str, str]:
    """Return the repository's identity and credentials as variables, so they are never written to disk."""
    pattern = ACCESS_CONFIG_PATTERN + ("" if course.settings.pages_repository else f"|{PUSH_URL_PATTERN}")
    query = ["config", "--local", "--includes", "--null", "--get-regexp", pattern]
    entries = _run_git(
        course.root, environment, *query, allowed_codes=(EXIT_KEY_NOT_FOUND, EXIT_NOT_A_REPOSITORY)
    )
    variables: dict[str, str] = {}
    for index, entry in enumerate(
        filter(None, entries.split("\0")), int(environment.get("GIT_CONFIG_COUNT", 0))
    ):
        key, _, value = entry.partition("\n")
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        variables["GIT_CONFIG_COUNT"] = str(index + 1)
    return variables


def _run_git(
    directory: Path, environment: dict[str, str], *arguments: str, allowed_codes: tuple[int, ...] = ()
) -> str:
    """Return git's stdout. Raise if it fails with an exit code that is not in `allowed_codes`."""
    git = subprocess.run(
        ["git", *arguments], cwd=directory, env=environment, capture_output=True, encoding="utf-8"
    )
    if git.returncode not in (0, *allowed_codes):
        raise CourseError(f"Nothing was published: git {arguments[0]} failed.\n{git.stderr.strip()}")
    return git.stdout.strip()
