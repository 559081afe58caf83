"""Write exported files without overwriting anything but an earlier, unchanged export."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from coursekit.errors import CourseError
from coursekit.filesystem import write_atomic


def write_exports(files: dict[Path, bytes]) -> None:
    """Write PDF, HTML, XML or zip `files`. Write none if any would replace more than an unchanged export."""
    check_replaceable(files)
    for path, content in files.items():
        write_atomic(path, content + _format_checksum(content, path))


def _format_checksum(content: bytes, path: Path) -> bytes:
    """Return a trailing comment by which a later export recognises the file as unchanged, even if moved."""
    comment = "\n%{}\n" if path.suffix == ".pdf" else "\n<!-- {} -->\n"
    return comment.format(f"course export {hashlib.sha256(content).hexdigest()}").encode()


def is_unchanged_export(path: Path) -> bool:
    content, checksum_length = path.read_bytes(), len(_format_checksum(b"", path))
    return content[-checksum_length:] == _format_checksum(content[:-checksum_length], path)


def check_replaceable(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_symlink() or (path.exists() and not (path.is_file() and is_unchanged_export(path))):
            raise CourseError(
                f"{path} was not written by `course export`, or has been changed since. "
                "Nothing was written. Move it, or choose another directory with --to."
            )


CHECKSUM_LENGTH = len(_format_checksum(b"", Path("export.zip")))
