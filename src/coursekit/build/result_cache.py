"""Return the previous result of a build if none of its inputs or outputs has changed.

Documents are loaded and executed (through the execution cache) in every build, and enter the key by value.
All other inputs are files in the course, which enter it by size and timestamps. A hit therefore skips only
the stages that are pure functions of those two.
"""

import json
import os
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

from coursekit.build.manifest import MANIFEST_FILENAME
from coursekit.build.notebook_sync import NOTEBOOK_DIRECTORY
from coursekit.build.result import BuildResult
from coursekit.config.project import Course
from coursekit.diagnostics import Diagnostic, SourceLocation
from coursekit.filesystem import compute_hash, write_atomic

# FAT stores times to 2 s, so a file this recent could change again and keep its timestamp.
TIMESTAMP_RESOLUTION_NS = 2 * 10**9
SKIPPED_DIRECTORIES = ("__pycache__", "node_modules")
DIAGNOSTIC_FIELDS = ("false_claims", "errors", "warnings")

type Signature = tuple[int, int, int] | None  # size, mtime and ctime; None for a missing file


@dataclass(frozen=True)
class CourseSnapshot:
    """The state of the course's files before a build reads any of them."""

    signatures: dict[str, Signature]  # by absolute path
    recent_hashes: dict[str, str]  # of the files that are too recent for their signature to be reliable


@dataclass(frozen=True)
class ResultCache:
    """The last result of building `site`."""

    course: Course
    site: Path
    snapshot: CourseSnapshot
    key: str

    @property
    def path(self) -> Path:
        return self.course.cache / "targets" / f"result-{compute_hash(str(self.site))}.json"

    def load(self) -> BuildResult | None:
        """Return the stored result, or None if an input or an output has changed."""
        if not self.path.exists() or (record := json.loads(self.path.read_bytes()))["key"] != self.key:
            return None
        if any(_hash_file(name) != digest for name, digest in record["recent_hashes"].items()):
            return None
        result = _decode_result(record["result"])
        return result if record["outputs"] == self._hash_outputs(result) else None

    def store(self, result: BuildResult, input_files: Iterable[Path]) -> None:
        """Store `result`, unless it has errors, which may be transient, or the snapshot lacks an input."""
        if result.errors or any(
            os.path.normpath(path) not in self.snapshot.signatures for path in input_files
        ):
            self.path.unlink(missing_ok=True)
            return
        record = {
            "key": self.key,
            "recent_hashes": self.snapshot.recent_hashes,
            "outputs": self._hash_outputs(result),
            "result": asdict(result),
        }
        write_atomic(self.path, json.dumps(record, default=str))

    def _hash_outputs(self, result: BuildResult) -> str:
        paths = [f"{self.site}/{name}" for name in (MANIFEST_FILENAME, *result.files)]
        paths += sorted(map(str, (self.course.root / NOTEBOOK_DIRECTORY).glob("*.ipynb")))
        return compute_hash({path: _get_signature(path) for path in paths})


def take_snapshot(course: Course) -> CourseSnapshot:
    """Record every file in `course`, except in hidden directories, virtual environments and build output."""
    recent_since = time.time_ns() - TIMESTAMP_RESOLUTION_NS
    signatures: dict[str, Signature] = {}
    visited = {os.path.realpath(course.site), os.path.realpath(course.root / NOTEBOOK_DIRECTORY)}
    for directory, subdirectories, names in os.walk(course.root, followlinks=True):
        if (real_path := os.path.realpath(directory)) in visited or "pyvenv.cfg" in names:
            subdirectories.clear()
            continue
        visited.add(real_path)
        subdirectories[:] = sorted(
            name for name in subdirectories if name[0] != "." and name not in SKIPPED_DIRECTORIES
        )
        signatures |= {path: _get_signature(path) for path in (directory + os.sep + name for name in names)}
    recent = (name for name, signature in signatures.items() if signature and signature[1] > recent_since)
    return CourseSnapshot(signatures, {name: _hash_file(name) for name in recent})


def compute_build_key(snapshot: CourseSnapshot, *values: object) -> str:
    """Hash `snapshot` and `values`, which may contain dataclasses, sets and paths."""

    def encode_value(value: object) -> object:
        if is_dataclass(value):
            return [type(value).__name__, *(getattr(value, field.name) for field in fields(value))]
        return sorted(map(repr, value)) if isinstance(value, set | frozenset) else repr(value)

    return compute_hash(snapshot.signatures, json.dumps(values, default=encode_value).encode())


def _hash_file(name: str) -> str:
    try:
        return compute_hash(Path(name)) if Path(name).is_file() else ""
    except OSError:  # an editor's temporary file may be locked, or already deleted
        return ""


def _get_signature(path: str) -> Signature:
    try:
        status = os.stat(path)  # noqa: PTH116 (creating a Path would double the cost)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _decode_result(record: dict[str, Any]) -> BuildResult:
    paths = {"site": Path(record["site"]), "drafts": [Path(name) for name in record["drafts"]]}
    diagnostics = {
        name: [Diagnostic(SourceLocation(*location), message) for location, message in record[name]]
        for name in DIAGNOSTIC_FIELDS
    }
    values: dict[str, Any] = {**record, **paths, **diagnostics}
    return BuildResult(**values)
