"""Write the results of grading: the gradebook, each student's feedback, and the lecturer's report."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from coursekit.assessment.scoring import PartScore, format_answer
from coursekit.assessment.submissions import Rejection, Submission
from coursekit.filesystem import write_atomic
from coursekit.quarto.pandoc import convert_fragments
from coursekit.questions.model import Question

MAX_LISTED_MISTAKES = 3
GENERATOR_TAG = '<meta name="generator" content="course grade">'
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2430; max-width: 50rem; margin: auto; padding: 1rem }
h2 { font-size: 1.15rem; margin: 1.8rem 0 0.4rem }
p { margin: 0.4rem 0 }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: 0.4rem; border-bottom: 1px solid #ddd }
td, blockquote { white-space: pre-wrap; overflow-wrap: break-word }
blockquote { margin: 0.4rem 0; padding: 0.4rem 0.8rem; background: #f1efe9 }
"""


class GradedSubmission(NamedTuple):
    submission: Submission
    questions: list[Question]  # of this student's variant
    scores: dict[str, PartScore]  # by part name

    def sum_points(self, questions: Iterable[Question]) -> float | None:
        """Return the points earned on `questions`, or None while a written answer has no score."""
        points = [self.scores[part.name].points for question in questions for part in question.parts]
        return None if None in points else round(sum(filter(None, points)), 2)

    @property
    def total(self) -> float | None:
        return self.sum_points(self.questions)


def write_gradebook(
    directory: Path, title: str, results: list[GradedSubmission], questions: list[Question]
) -> None:
    """Write `gradebook.csv`, with the columns that Canvas requires, and `scores.csv`, by question."""
    gradebook: list[Sequence[object]] = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section", title]]
    details: list[Sequence[object]] = [
        [
            "Student",
            "Student ID",
            "Variant",
            "Late",
            *(question.identifier for question in questions),
            "Total",
            "File",
        ]
    ]
    for result in results:
        submission, account = result.submission, result.submission.account
        name = account.name or submission.student
        # Canvas's own ID is certain, so the typed one is left out: a typo must not select another student.
        gradebook.append(
            [name, account.canvas_id, "" if account.canvas_id else submission.student, "", "", result.total]
        )
        points = [result.sum_points([question]) for question in result.questions]
        details.append(
            [
                name,
                submission.student,
                submission.variant,
                "yes" * submission.is_late,
                *points,
                result.total,
                submission.filename,
            ]
        )
    write_atomic(directory / "gradebook.csv", _format_csv(gradebook))
    write_atomic(directory / "scores.csv", "\ufeff" + _format_csv(details))  # Excel needs the byte order mark


def write_feedback(directory: Path, title: str, results: list[GradedSubmission]) -> None:
    """Write a page for each student, with their answers and the feedback, but no solution."""
    reasons = [reason for result in results for score in result.scores.values() for reason in score.reasons]
    html_by_markdown = convert_fragments(reasons, "--to=html", "--mathml")
    for path in (directory / "feedback").glob("*.html"):  # a student may no longer be graded
        if GENERATOR_TAG.encode() in path.read_bytes():
            path.unlink()
    for result in results:
        submission = result.submission
        body = [
            f"<p>{escape(submission.student)} · "
            f"<strong>{_format_points(result.total, result.questions)}</strong></p>"
        ]
        for number, question in enumerate(result.questions, 1):
            body.append(
                f"<h2>Question {number} · {_format_points(result.sum_points([question]), [question])}</h2>"
            )
            for part in question.parts:
                score, answer = result.scores[part.name], format_answer(submission.answers.get(part.name))
                label = f"{part.name}: " if len(question.parts) > 1 and part.expectation else ""
                body.append(f"<blockquote>{escape(label + answer)}</blockquote>" if label or answer else "")
                body += [
                    f"<p>{escape(score.feedback)}</p>",
                    *(html_by_markdown[reason] for reason in score.reasons),
                ]
        write_atomic(
            directory / "feedback" / f"{quote(submission.student_key, safe='@')}.html",
            _format_page(title, body),
        )


def write_report(
    directory: Path,
    title: str,
    results: list[GradedSubmission],
    questions: list[Question],
    rejections: list[Rejection],
) -> None:
    """Write `report.html`: each question's success rate and commonest mistakes, and the rejected files."""
    rows = []
    for index, question in enumerate(questions):
        scored = [
            points
            for result in results
            if (points := result.sum_points([result.questions[index]])) is not None
        ]
        mistakes = Counter(
            mistake
            for result in results
            for part in question.parts
            if (mistake := result.scores[part.name].mistake)
        )
        rates = ["–", "–"]
        if scored and question.points:
            full_count = sum(points >= round(question.points, 2) for points in scored)
            rates = [f"{full_count / len(scored):.0%}", f"{sum(scored) / len(scored) / question.points:.0%}"]
        commonest = "\n".join(
            f"{count} × {mistake}" for mistake, count in mistakes.most_common(MAX_LISTED_MISTAKES)
        )
        rows.append([f"{index + 1}. {question.identifier}", str(len(scored)), *rates, commonest])
    body = [
        f"<p>Submissions graded: {len(results)}. Files not graded: {len(rejections)}.</p>",
        _format_table(["Question", "Scored", "Full marks", "Mean score", "Commonest mistakes"], rows),
    ]
    if rejections:
        body += ["<h2>Files not graded</h2>", _format_table(["File", "Cause"], rejections)]
    write_atomic(directory / "report.html", _format_page(title, body))


def _format_points(points: float | None, questions: list[Question]) -> str:
    return (
        "not yet scored"
        if points is None
        else f"{points:g} of {sum(question.points for question in questions):g}"
    )


def _format_csv(rows: list[Sequence[object]]) -> str:
    def format_cell(value: object) -> str:
        if isinstance(value, str):
            return re.sub(r"^(?=\s*[=+@-])", "'", value)  # or a spreadsheet would evaluate it as a formula
        return "" if value is None else f"{value:g}"

    text = io.StringIO()
    csv.writer(text).writerows(map(format_cell, row) for row in rows)
    return text.getvalue()


def _format_table(headings: list[str], rows: Iterable[Sequence[str]]) -> str:
    header = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>\n" for row in rows)
    return f"<table><tr>{header}</tr>\n{body}</table>"


def _format_page(title: str, body: list[str]) -> str:
    head = (
        f'<meta charset="utf-8"><meta name="viewport" '
        f'content="width=device-width"><title>{escape(title)}</title>'
    )
    return (
        f"<!doctype html>\n<html "
        f'lang="en">{head}{GENERATOR_TAG}<style>{STYLE}</style>\n<h1>{escape(title)}</h1>\n{"\n".join(body)}\n</html>\n'
    )
