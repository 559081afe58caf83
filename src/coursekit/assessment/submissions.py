"""Read students' recorded answers from a directory or a zip. Nothing in a submission is ever executed."""

import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from coursekit.errors import CourseError
from coursekit.filesystem import list_files
from lessonlib.teaching.marking import Answer
from lessonlib.teaching.recording import (
    ANSWER_PREFIX,
    MAX_ANSWER_LENGTH,
    STUDENT_PREFIX,
    normalize_student_id,
)

MAX_FILE_COUNT = 20_000
MAX_FILE_BYTES = 50 * 10**6
MAX_TOTAL_BYTES = 10 * 10**9  # uncompressed
# lastfirst[_LATE]_userid_fileid_original
CANVAS_FILENAME = re.compile(r"((?:[^\W\d_]|-)+)_(LATE_)?([1-9]\d*)_([1-9]\d*)_.+")
# Full Name_participant_assignsubmission_file, as a directory or a prefix
MOODLE_PATH = re.compile(r"([^/]+?)_(\d+)_assignsubmission_file")

type SubmittedAnswer = Answer | list[str]  # a page saves the text of each box


class Account(NamedTuple):
    """The learning platform's account, as far as the file's name shows it."""

    name: str = ""
    canvas_id: str = ""
    moodle_participant: str = ""


@dataclass(frozen=True)
class Submission:
    filename: str
    account: Account
    is_late: bool
    student: str  # as typed
    assignment: str
    version: str
    variant: int
    answers: dict[str, SubmittedAnswer]

    @property
    def student_key(self) -> str:
        return normalize_student_id(self.student)


class Rejection(NamedTuple):
    filename: str
    cause: str


class SubmissionFile(NamedTuple):
    name: str
    size: int
    read: Callable[[], bytes]


class InvalidSubmissionError(Exception):
    """The message is the cause that is reported for the file."""


def read_submissions(path: Path) -> Iterator[Submission | Rejection]:
    """Yield a submission or a rejection for each file in the directory or zip `path`."""
    if path.is_dir():
        files = [
            SubmissionFile(name, file.stat().st_size, file.read_bytes)
            for name, file in list_files(path).items()
            if file.is_file()
        ]
        yield from _read_files(path, files)
        return
    if not path.exists():
        raise CourseError(f"{path} does not exist. Give a directory or a zip of submissions.")
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise CourseError(f"{path} is neither a directory nor a readable zip ({error}).") from None
    with archive:
        entries = sorted(
            (entry for entry in archive.infolist() if not entry.is_dir()), key=lambda entry: entry.filename
        )
        yield from _read_files(
            path,
            [
                SubmissionFile(entry.filename, entry.file_size, partial(_read_entry, archive, entry))
                for entry in entries
            ],
        )


def _read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)  # bounded, because the declared size may be false


def _read_files(path: Path, files: list[SubmissionFile]) -> Iterator[Submission | Rejection]:
    files = [file for file in files if not _is_system_file(file.name)]
    if not files:
        raise CourseError(f"{path} contains no files.")
    if len(files) > MAX_FILE_COUNT:
        raise CourseError(f"{path} has {len(files):,} files; the limit is {MAX_FILE_COUNT:,}.")
    if (total := sum(file.size for file in files if file.size <= MAX_FILE_BYTES)) > MAX_TOTAL_BYTES:
        raise CourseError(f"{path} holds {total / 1e9:.1f} GB; the limit is {MAX_TOTAL_BYTES / 1e9:g} GB.")
    is_canvas = _has_canvas_names(files)
    for file in files:
        try:
            yield _parse_submission(file, is_canvas)
        except InvalidSubmissionError as error:
            yield Rejection(file.name, str(error))


def _has_canvas_names(files: list[SubmissionFile]) -> bool:
    """Return whether the names are Canvas's, in which file IDs are unique and each user has one name."""
    matches = [match for file in files if (match := CANVAS_FILENAME.fullmatch(PurePosixPath(file.name).name))]
    user_ids = {match[3] for match in matches}
    has_unique_file_ids = len({match[4] for match in matches}) == len(matches)
    has_one_name_each = len({(match[1], match[3]) for match in matches}) == len(user_ids)
    # A shared prefix, as in homework_1_20271234_name.ipynb, looks like one user with many files.
    return has_unique_file_ids and has_one_name_each and (len(user_ids) > 1 or len(matches) == 1)


def _is_system_file(name: str) -> bool:
    return any(component[0] == "." or component == "__MACOSX" for component in PurePosixPath(name).parts)


def _parse_submission(file: SubmissionFile, is_canvas: bool) -> Submission:
    if file.size == 0:
        raise InvalidSubmissionError("empty: the file has no content")
    if file.size > MAX_FILE_BYTES:
        raise InvalidSubmissionError(
            f"too large: {file.size / 1e6:.0f} MB, and the limit is {MAX_FILE_BYTES / 1e6:g} MB"
        )
    try:
        content = json.loads(file.read())
        record = _read_notebook(content["cells"]) if "cells" in content else content
        student, assignment, version = (
            _validate_text(record[key]) for key in ("student", "assignment", "version")
        )
        variant = int(record["variant"])
        answers = {name: _validate_answer(answer) for name, answer in record["answers"].items()}
    except (OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InvalidSubmissionError(f"corrupt: it cannot be read ({type(error).__name__})") from None
    except ValueError, KeyError, TypeError, AttributeError, OverflowError:
        raise InvalidSubmissionError("corrupt: it is not a homework notebook or an answer file") from None
    try:
        normalize_student_id(student)
    except ValueError as error:
        raise InvalidSubmissionError(f"no valid student ID: {error}") from None
    account, is_late = _parse_account(file.name, is_canvas)
    return Submission(file.name, account, is_late, student, assignment, version, variant, answers)


def _read_notebook(cells: list[dict[str, Any]]) -> dict[str, Any]:
    """Collect the lines that `record_student` and `record_answer` printed. The cell that ran last wins."""
    record: dict[str, Any] = {}
    answers: dict[str, Any] = {}
    for cell in sorted(cells, key=lambda cell: cell.get("execution_count") or 0):
        text = "".join(
            "".join(output["text"]) for output in cell.get("outputs", ()) if output.get("name") == "stdout"
        )
        for line in text.split("\n"):
            if line.startswith(ANSWER_PREFIX):
                answers |= json.loads(line.removeprefix(ANSWER_PREFIX))
            elif line.startswith(STUDENT_PREFIX):
                record = json.loads(line.removeprefix(STUDENT_PREFIX))
    if not record:
        raise InvalidSubmissionError(
            "no student ID: the notebook was saved without the output of its ID cell"
            if answers
            else (
                "empty: the notebook has no recorded ID or answer. It was saved without running its "
                "cells, or is not a homework"
            )
        )
    return record | {"answers": answers}


def _validate_text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    if len(value) > MAX_ANSWER_LENGTH:
        raise InvalidSubmissionError(f"too large: an answer has more than {MAX_ANSWER_LENGTH:,} characters")
    return value.encode(errors="replace").decode()  # JSON can hold lone surrogates, which UTF-8 cannot


def _validate_answer(answer: Any) -> SubmittedAnswer:
    if isinstance(answer, bool):
        return answer
    if isinstance(answer, list):
        is_text = all(isinstance(item, str) for item in answer)
        return list(map(_validate_text, answer)) if is_text else list(map(float, answer))
    return _validate_text(answer) if isinstance(answer, str) else float(answer)


def _parse_account(name: str, is_canvas: bool) -> tuple[Account, bool]:
    """Return the account that a platform wrote into the path `name`, and whether it marked the file late."""
    if moodle := MOODLE_PATH.search(name):
        return Account(moodle[1], moodle_participant=moodle[2]), False
    if is_canvas and (canvas := CANVAS_FILENAME.fullmatch(PurePosixPath(name).name)):
        return Account(canvas[1], canvas_id=canvas[3]), bool(canvas[2])
    return Account(), False
