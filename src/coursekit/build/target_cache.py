"""Build a target, unless `.build/targets/NAME/KEY/` already holds its output."""

import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from coursekit.config.project import Course
from coursekit.console import log_step
from coursekit.diagnostics import Diagnostic
from coursekit.errors import BuildCancelledError
from coursekit.filesystem import compute_hash, list_files
lazy from coursekit.build.search_index import index_pages

logger = logging.getLogger(__name__)

MAX_VERSION_COUNT = 3  # per target: the public, preview and instructor versions may all differ


@dataclass(frozen=True)
class BuildTarget:
    name: str
    key: str  # changes whenever the output would
    write: Callable[[Path], list[Diagnostic]]  # writes the output to an empty directory, and returns errors
    input_files: frozenset[Path] = frozenset()  # the course files that the output is built from


@dataclass(frozen=True)
class TargetOutput:
    name: str
    files: dict[str, Path]  # by path within the site
    errors: list[Diagnostic]


@cache
def compute_tooling_hash() -> str:
    """Hash the source of `coursekit`, once, because a running process does not reload it."""
    return compute_hash(Path(__file__).parents[1])


def build_target(course: Course, target: BuildTarget, cancelled: threading.Event) -> TargetOutput:
    """Return the output of `target`. An output with errors is never reused, as they may be transient."""
    versions = course.cache / "targets" / target.name
    directory = versions / compute_hash(target.key, compute_tooling_hash())
    if directory.exists():
        logger.debug("%s is cached", target.name)
        os.utime(directory)
        return TargetOutput(target.name, list_files(directory), [])
    if not target.name.startswith("assets/"):
        log_step(f"Building {target.name}")
    versions.mkdir(parents=True, exist_ok=True)
    for old_version in sorted(versions.iterdir(), key=os.path.getmtime, reverse=True)[
        MAX_VERSION_COUNT - 1 :
    ]:
        shutil.rmtree(old_version, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=versions, prefix=".partial-") as temporary:
        output = Path(temporary, "output")
        output.mkdir()
        errors = target.write(output)
        index_pages(output)
        if cancelled.is_set():  # the output of an interrupted Quarto may be incomplete
            raise BuildCancelledError
        if errors:
            directory = versions / "with-errors"
            shutil.rmtree(directory, ignore_errors=True)
        output.rename(directory)
    return TargetOutput(target.name, list_files(directory), errors)
