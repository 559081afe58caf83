"""Describe the external state that a run read. Its results are valid while that state is unchanged."""

import os
from collections.abc import Iterable, Mapping
from datetime import date
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from coursekit.filesystem import compute_hash

# Directories at the course root that a build writes, or that every run depends on anyway.
UNTRACKED_DIRECTORIES = {"_site", "_extensions", "data", "exports", "lectures", "src", "work"}
MAX_HASHED_FILE_SIZE = 4_000_000  # bytes; a larger file in the tree is compared by size and modification time


class DependencyKind(StrEnum):
    CONTENT = auto()
    LISTING = auto()
    STAT = auto()
    EXISTENCE = auto()
    TREE = auto()  # every file under a directory
    VARIABLE = auto()
    DATE = auto()
    SUBPROCESS = auto()


class Dependency(NamedTuple):
    kind: str  # a DependencyKind
    target: str  # a path relative to the course root, a variable's name, or ""
    fingerprint: str


def are_dependencies_unchanged(
    dependencies: Iterable[tuple[str, str, str]], root: Path, variables: Mapping[str, str]
) -> bool:
    return all(
        compute_fingerprint(kind, target, root, variables) == fingerprint
        for kind, target, fingerprint in dependencies
    )


def compute_fingerprint(kind: str, target: str, root: Path, variables: Mapping[str, str]) -> str:
    """Summarize the current state of `target`."""
    try:
        path = Path(os.path.normpath(root / target))
        match DependencyKind(kind):
            case DependencyKind.VARIABLE:
                return compute_hash(variables.get(target))  # never the value, which may be a password
            case DependencyKind.DATE:
                return str(date.today())
            case DependencyKind.SUBPROCESS:
                return os.urandom(16).hex()  # never matches, since a subprocess's inputs are unknown
            case DependencyKind.LISTING:
                return compute_hash(sorted(entry.name for entry in path.glob("[!.]*")))
            case DependencyKind.TREE:
                return _hash_tree(path)
            case DependencyKind.CONTENT if path.is_file():
                return compute_hash(path)
            case DependencyKind.STAT if path.is_file():
                return _format_stat(path)
        return "directory" if path.is_dir() else "file" if path.exists() else "missing"
    except (OSError, ValueError) as error:
        return type(error).__name__


def _format_stat(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def _hash_tree(root: Path) -> str:
    """Hash every file under `root` that could be a cell's input, which excludes the documents themselves."""
    fingerprints: dict[str, Path | str] = {}
    for parent, directories, filenames in root.walk(follow_symlinks=True):
        excluded = {"__pycache__", "node_modules", *(UNTRACKED_DIRECTORIES if parent == root else ())}
        directories[:] = [name for name in directories if name not in excluded and not name.startswith(".")]
        for path in (parent / name for name in filenames if not name.startswith(".")):
            if path.suffix != ".qmd" and path.is_file():
                is_large = path.stat().st_size > MAX_HASHED_FILE_SIZE
                fingerprints[path.relative_to(root).as_posix()] = _format_stat(path) if is_large else path
    return compute_hash(fingerprints)
