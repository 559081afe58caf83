"""Grade a homework's submissions against its executed variants."""

from pathlib import Path
from typing import NamedTuple

from coursekit.assessment.answer_keys import execute_published_variants
from coursekit.assessment.private_paths import require_private_path
from coursekit.assessment.reports import GradedSubmission, write_feedback, write_gradebook, write_report
from coursekit.assessment.scoring import PartScore, format_answer, score_part
from coursekit.assessment.screening import screen_submissions
from coursekit.assessment.submissions import Rejection, Submission, read_submissions
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.questions.assignment import AssignmentType
from coursekit.questions.bank import QuestionBank
from coursekit.questions.model import Question
from coursekit.questions.variants import Variant
lazy from coursekit.assessment.written_sheet import WrittenAnswer, merge_written_sheet

WRITTEN_SHEET_FILENAME = "written-answers.xlsx"


class GradingResult(NamedTuple):
    graded: list[GradedSubmission]
    rejections: list[Rejection]


def grade_homework(
    course: Course,
    source: Path,
    submissions_path: Path,
    output_directory: Path,
    *,
    accept_outdated: bool = False,
) -> GradingResult:
    """Grade `submissions_path` against the homework `source`, and write the results to `output_directory`."""
    assignment = QuestionBank(course).load_assignment(source)
    if assignment.type is not AssignmentType.HOMEWORK:
        raise CourseError(
            f"Only a homework records answers, and {source.stem} has `type: {assignment.type}`."
        )
    require_private_path(course, submissions_path, "submissions")
    require_private_path(course, output_directory, "grades")
    title = str(assignment.document.front_matter.get("title") or source.stem)
    variants = execute_published_variants(course, assignment)
    return grade_submissions(
        source.stem, title, variants, submissions_path, output_directory, accept_outdated=accept_outdated
    )


def grade_submissions(
    name: str,
    title: str,
    variants: list[Variant],
    submissions_path: Path,
    output_directory: Path,
    *,
    accept_outdated: bool = False,
) -> GradingResult:
    """Grade the directory or zip `submissions_path`, and write every result to `output_directory`."""
    versions = [variant.version for variant in variants]
    submissions, rejections = screen_submissions(
        read_submissions(submissions_path), name, versions, accept_outdated=accept_outdated
    )
    graded = [
        _score_submission(submission, variants[submission.variant - 1].questions)
        for submission in submissions
    ]
    graded = _merge_written_scores(graded, output_directory / WRITTEN_SHEET_FILENAME)
    write_gradebook(output_directory, title, graded, variants[0].questions)
    write_feedback(output_directory, title, graded)
    write_report(output_directory, title, graded, variants[0].questions, rejections)
    return GradingResult(graded, rejections)


def _score_submission(submission: Submission, questions: list[Question]) -> GradedSubmission:
    scores = {
        part.name: score_part(part, submission.answers.get(part.name))
        for question in questions
        for part in question.parts
    }
    return GradedSubmission(submission, questions, scores)


def _merge_written_scores(graded: list[GradedSubmission], sheet_path: Path) -> list[GradedSubmission]:
    """Return `graded` with the scores that the lecturer has entered, listing new answers in the sheet."""
    unscored = sorted(
        (
            (
                index,
                WrittenAnswer(
                    part, result.submission.student_key, format_answer(result.submission.answers[part.name])
                ),
            )
            for result in graded
            for index, question in enumerate(result.questions)
            for part in question.parts
            if result.scores[part.name].points is None
        ),
        key=lambda item: item[0],
    )
    if not unscored:
        return graded
    entered = merge_written_sheet(sheet_path, [answer for _, answer in unscored])
    scores_by_student = {result.submission.student_key: dict(result.scores) for result in graded}
    for _, answer in unscored:
        if score := entered.get(answer.key):
            scores_by_student[answer.student][answer.part.name] = PartScore(score.points, score.comment)
    return [result._replace(scores=scores_by_student[result.submission.student_key]) for result in graded]
