"""Add libraries to a course: resolve and install them with uv, then record them and their pins."""

import importlib
import logging
import subprocess
import sys
import tempfile
from importlib.metadata import distributions, version
from pathlib import Path

import tomlkit
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet

from coursekit.config.requirements import (
    ADDED_LOCK_FILENAME,
    LOCK_FILENAME,
    get_package_name,
    read_dependencies,
    read_pins,
)
from coursekit.errors import CourseError
from coursekit.filesystem import write_atomic
from coursekit.scaffold.installer import read_pip_settings, run_uv_pip

logger = logging.getLogger(__name__)

MIN_NOTEBOOK_PYTHON = "3.13"  # downloaded notebooks install the site's wheel, and its pins, on Colab
LOCK_HEADER = "# Written by `course add`: the versions of your own libraries, and of what they need.\n"


def parse_requirement(text: str) -> Requirement:
    """Parse a requirement, rejecting one that students could not install from a package index."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if requirement is None or requirement.url or text.endswith((".whl", ".tar.gz", ".zip")):
        raise CourseError(
            f"'{text}' is not a package name. Give one that students' pip can also find, "
            'such as seaborn or "seaborn==0.13.2".'
        )
    if get_package_name(requirement) in ("lessonlib", "coursekit", *sys.stdlib_module_names):
        raise CourseError(
            f"{requirement.name} comes with Python or with the course, so there is nothing to add."
        )
    return requirement


def add_dependencies(root: Path, requested: list[Requirement]) -> None:
    """Install and pin `requested` and the existing dependencies. If uv fails, no file is changed."""
    existing = read_dependencies(root)
    existing_names = set(map(get_package_name, existing))
    # A bare name that is already a dependency keeps its version specifier.
    updates = {
        get_package_name(requirement): requirement
        for requirement in requested
        if str(requirement) != requirement.name or get_package_name(requirement) not in existing_names
    }
    unchanged = [requirement for requirement in existing if get_package_name(requirement) not in updates]
    requested_names = sorted(set(map(get_package_name, requested)))
    logger.info("Installing with uv")
    pins = _resolve_and_install(root, [*unchanged, *updates.values()], requested_names)

    locked_names = read_pins(root / LOCK_FILENAME)
    lines = [_format_pin(pin) for pin in pins if get_package_name(pin) not in locked_names]
    if lines or (root / ADDED_LOCK_FILENAME).exists():
        write_atomic(root / ADDED_LOCK_FILENAME, LOCK_HEADER + "".join(lines))
    _update_pyproject(root / "pyproject.toml", updates)
    for pin in pins:
        if get_package_name(pin) in requested_names:
            logger.info("Installed and pinned %s %s", pin.name, version(pin.name))
    changed_files = f"pyproject.toml and {ADDED_LOCK_FILENAME}" if lines else "pyproject.toml"
    logger.info("Commit %s.", changed_files)


def _resolve_and_install(
    root: Path, requirements: list[Requirement], upgrade_names: list[str]
) -> list[Requirement]:
    """Return a pin for every package that `requirements` need on this platform.

    `--universal` would fail on platforms that no course runs on: statsmodels has no Emscripten wheel.
    """
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "requirements.in"), Path(directory, "requirements.txt")
        input_path.write_text("\n".join(map(str, requirements)), "utf-8")
        if (root / ADDED_LOCK_FILENAME).exists():  # uv keeps the versions that its output file already has
            (root / ADDED_LOCK_FILENAME).copy(output_path)
        compile_arguments = ["compile", str(input_path), f"--output-file={output_path}"]
        compile_arguments += [f"--constraints={LOCK_FILENAME}", "--no-header", "--no-annotate"]
        compile_arguments += [f"--upgrade-package={name}" for name in upgrade_names]
        try:
            pip_settings = read_pip_settings(sys.executable)
            for arguments in (compile_arguments, ["install", "--no-deps", f"--requirements={output_path}"]):
                run_uv_pip(sys.executable, arguments, root, pip_settings)
        except subprocess.CalledProcessError:
            raise CourseError(
                "Nothing was added; uv's error is above. A package's name may differ from its import name "
                f"(scikit-learn for sklearn), and it must be compatible with the versions in {LOCK_FILENAME}."
            ) from None
        importlib.invalidate_caches()
        return [Requirement(line) for line in output_path.read_text("utf-8").splitlines() if line]


def _format_pin(pin: Requirement) -> str:
    """Add a marker if this version excludes `MIN_NOTEBOOK_PYTHON`, so that pip picks another one there."""
    specifiers = [
        specifier
        for distribution in distributions(name=pin.name)
        for specifier in distribution.metadata.get_all("Requires-Python", [])
    ]
    if MIN_NOTEBOOK_PYTHON in SpecifierSet(",".join(specifiers)):
        return f"{pin}\n"
    return f"{pin} ; python_version >= '{sys.version_info.major}.{sys.version_info.minor}'\n"


def _update_pyproject(path: Path, updates: dict[str, Requirement]) -> None:
    document = tomlkit.parse(path.read_text("utf-8"))
    dependencies = document["project"]["dependencies"]
    for name, requirement in updates.items():
        names = [get_package_name(Requirement(line)) for line in dependencies]
        if name in names:
            dependencies[names.index(name)] = str(requirement)
        else:
            dependencies.append(str(requirement))
    write_atomic(path, tomlkit.dumps(document))
