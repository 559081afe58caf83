"""The workbook in which a lecturer scores written answers. Rows are only ever appended to it."""

import io
import zipfile
from pathlib import Path
from typing import NamedTuple

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.worksheet import Worksheet

from coursekit.errors import CourseError
from coursekit.filesystem import compute_hash, write_atomic
from coursekit.questions.model import Part

SHEET_NAME = "Written answers"
COLUMN_WIDTHS = {
    "Question": 22,
    "Student": 14,
    "Answer": 70,
    "Rubric": 50,
    "Out of": 8,
    "Score": 8,
    "Comment": 40,
    "Key": 24,
}


class WrittenAnswer(NamedTuple):
    part: Part
    student: str
    text: str

    @property
    def key(self) -> str:
        """Identifies the row however the sheet is sorted. A resubmitted, different answer gets a new row."""
        return "k" + compute_hash(self.part.name, self.student, self.text)


class WrittenScore(NamedTuple):
    points: float
    comment: str


def merge_written_sheet(path: Path, answers: list[WrittenAnswer]) -> dict[str, WrittenScore]:
    """Append the `answers` that the workbook `path` lacks, and return the scores entered so far, by key."""
    workbook = _open_workbook(path)
    sheet = workbook[SHEET_NAME]
    columns = {str(cell.value).strip().capitalize(): index for index, cell in enumerate(sheet[1])}
    if missing := [name for name in COLUMN_WIDTHS if name not in columns]:
        raise CourseError(f"{path}: row 1 has no column '{missing[0]}'. Restore that heading.")

    unlisted = {answer.key: answer for answer in answers}
    scores = {}
    for row_number, row in enumerate(sheet.iter_rows(min_row=2, values_only=True), 2):
        key, score, comment = (row[columns[name]] for name in ("Key", "Score", "Comment"))
        answer = unlisted.pop(str(key), None)
        if answer and score is not None and str(score).strip():
            points = _parse_score(score, answer.part.points, f"{path}, row {row_number}")
            scores[answer.key] = WrittenScore(points, str(comment or ""))
    if unlisted:
        if path.with_name(f"~${path.name}").exists() or path.with_name(f".~lock.{path.name}#").exists():
            raise CourseError(
                f"{path} is open in a spreadsheet program. Save and close it, then grade again."
            )
        _append_rows(sheet, columns, list(unlisted.values()))
        content = io.BytesIO()
        workbook.save(content)
        write_atomic(path, content.getvalue())
    return scores


def _open_workbook(path: Path) -> Workbook:
    if path.exists():
        try:
            workbook = load_workbook(path)
            workbook[SHEET_NAME]
        except zipfile.BadZipFile, KeyError:
            raise CourseError(f"{path} must be an xlsx workbook with a sheet named '{SHEET_NAME}'.") from None
        return workbook
    workbook = Workbook()
    sheet = workbook.worksheets[0]
    sheet.title, sheet.freeze_panes = SHEET_NAME, "A2"
    sheet.append(list(COLUMN_WIDTHS))
    for cell, width in zip(sheet[1], COLUMN_WIDTHS.values(), strict=True):
        cell.font = Font(bold=True)
        sheet.column_dimensions[cell.coordinate[0]].width = width
    return workbook


def _parse_score(score: object, max_points: float, location: str) -> float:
    try:
        points = float(str(score).replace(",", "."))
    except ValueError:
        points = -1
    if not 0 <= points <= max_points:
        raise CourseError(f"{location}: Score must be a number from 0 to {max_points:g}; got '{score}'.")
    return points


def _append_rows(sheet: Worksheet, columns: dict[str, int], answers: list[WrittenAnswer]) -> None:
    alignment = Alignment(wrap_text=True, vertical="top")
    for row_number, answer in enumerate(answers, sheet.max_row + 1):
        rubric = "\n".join(
            f"{criterion.points:g}: {criterion.description}" for criterion in answer.part.rubric
        )
        texts = {
            "Question": answer.part.name,
            "Student": answer.student,
            "Answer": answer.text,
            "Rubric": rubric,
            "Key": answer.key,
        }
        for name, text in texts.items():
            cell = sheet.cell(row_number, columns[name] + 1, ILLEGAL_CHARACTERS_RE.sub(" ", text))
            cell.data_type, cell.alignment = (
                "s",
                alignment,
            )  # text that starts with = must not become a formula
        sheet.cell(row_number, columns["Out of"] + 1, answer.part.points).alignment = alignment
