"""Read a course's Python dependencies and their pinned versions."""

import tomllib
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from coursekit.errors import CourseError

LOCK_FILENAME = "requirements.lock"
# A lecturer's pins are in a separate file, so that an upgrade of requirements.lock merges cleanly.
ADDED_LOCK_FILENAME = "requirements-added.lock"


def read_dependencies(root: Path) -> list[Requirement]:
    """Read `project.dependencies` from the course's `pyproject.toml`."""
    try:
        project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
        return [Requirement(line) for line in project["dependencies"]]
    except (tomllib.TOMLDecodeError, InvalidRequirement) as error:
        raise CourseError(f"pyproject.toml is not valid: {error}") from None


def read_pins(path: Path) -> dict[str, str]:
    """Map each package in the lock file `path` to its line. A missing file has no pins."""
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {get_package_name(Requirement(line)): line for line in lines if line and not line.startswith("#")}


def get_package_name(requirement: Requirement) -> str:
    """Return the normalized name of the package in `requirement`."""
    return canonicalize_name(requirement.name)
