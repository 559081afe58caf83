"""Content hashes, and writes that an interruption cannot leave half done."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
lazy import shutil

from platformdirs import user_cache_path
lazy from filelock import FileLock

from coursekit.errors import CourseError


def list_files(directory: Path) -> dict[str, Path]:
    """Map each file's POSIX path within `directory` to its full path. Skip dotfiles and `__pycache__`."""
    files: dict[str, Path] = {}
    for parent_name, subdirectories, names in os.walk(directory):
        parent = Path(parent_name)
        subdirectories[:] = [name for name in subdirectories if name != "__pycache__" and name[0] != "."]
        prefix = "".join(f"{component}/" for component in parent.parts[len(directory.parts) :])
        files |= {prefix + name: parent / name for name in names if name[0] != "."}
    return dict(sorted(files.items()))


def compute_hash(*values: object) -> str:
    """Hash JSON-like values. A path stands for the content of its file or directory."""

    def encode_value(value: bytes | Path) -> object:
        if isinstance(value, bytes):
            return hashlib.sha256(value).hexdigest()
        if value.is_dir():
            return list_files(value)
        return value.read_bytes() if value.exists() else None

    return hashlib.sha256(json.dumps(values, default=encode_value, sort_keys=True).encode()).hexdigest()[:20]


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content` in one step, creating its directory if necessary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{path.name}.draft")
    temporary_path.write_bytes(content.encode() if isinstance(content, str) else content)
    temporary_path.replace(path)


def create_new_files(files: Mapping[Path, str | Path], remedy: str) -> None:
    """Create all of `files` or none, each from a string or as a copy of another file.

    Raises `CourseError`, ending with `remedy`, if that would overwrite anything.
    """
    new_directories = {directory for path in files for directory in path.parents if not directory.is_dir()}
    if conflicts := sorted(path for path in {*files, *new_directories} if os.path.lexists(path)):
        others = f" and {len(conflicts) - 1} more" if len(conflicts) > 1 else ""
        raise CourseError(f"Already there: {conflicts[0]}{others}. Nothing was written. {remedy}")
    created_paths = []
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                created_paths.append(path)
                file.write(content.encode() if isinstance(content, str) else content.read_bytes())
            if isinstance(content, Path) and content.stat().st_mode & 0o100:
                path.chmod(path.stat().st_mode | 0o111)
    except BaseException:
        for path in created_paths:
            path.unlink()
        raise


def install_cached(name: str, install: Callable[[Path], None]) -> Path:
    """Return the directory `name` in the user's cache, calling `install` on it unless it is complete.

    All of a user's courses share this cache.
    """
    directory = Path(os.environ.get("COURSE_CACHE") or user_cache_path("lessonlib", appauthor=False)) / name
    # The Microsoft Store's Python sees a virtualized AppData; other programs need the resolved path.
    directory.mkdir(parents=True, exist_ok=True)
    directory = directory.resolve()
    completion_marker = directory / ".finished"
    if not completion_marker.exists():
        with FileLock(f"{directory}.lock"):
            if not completion_marker.exists():
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir(exist_ok=True)
                install(directory)  # not atomic, because conda packages record their installation prefix
                completion_marker.touch()
    return directory
