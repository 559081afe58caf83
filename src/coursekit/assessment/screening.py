"""Decide which submissions can be graded: one for each student, of the current version of this homework."""

from collections import defaultdict
from collections.abc import Iterable

from coursekit.assessment.submissions import Rejection, Submission
from lessonlib.teaching.recording import choose_variant


def screen_submissions(
    files: Iterable[Submission | Rejection], assignment: str, versions: list[str], *, accept_outdated: bool
) -> tuple[list[Submission], list[Rejection]]:
    """Split `files` into submissions to grade and rejections. `versions` has an entry for each variant."""
    rejections: list[Rejection] = []
    by_student: defaultdict[str, list[Submission]] = defaultdict(list)
    for file in files:
        if isinstance(file, Rejection):
            rejections.append(file)
        elif cause := _find_rejection_cause(file, assignment, versions, accept_outdated):
            rejections.append(Rejection(file.filename, cause))
        else:
            by_student[file.student_key].append(file)

    students_by_account = defaultdict(set)
    for student, submissions in by_student.items():
        for submission in submissions:
            if submission.account.name:
                students_by_account[submission.account].add(student)

    accepted = []
    for student in sorted(by_student):
        first, *others = submissions = by_student[student]
        accounts = {submission.account for submission in submissions if submission.account.name}
        if len(accounts) > 1:
            cause = f"duplicate: {len(accounts)} accounts give the ID {first.student}"
        elif any(len(students_by_account[account]) > 1 for account in accounts):
            cause = "duplicate: this account submitted files with different student IDs"
        elif any(other.answers != first.answers for other in others):
            cause = f"duplicate: {len(submissions)} files give the ID {first.student}, with different answers"
        else:
            accepted.append(first)
            rejections += [
                Rejection(other.filename, f"duplicate: a copy of {first.filename}, which was graded")
                for other in others
            ]
            continue
        rejections += [
            Rejection(file.filename, f"{cause}. Keep one, and grade again") for file in submissions
        ]
    return accepted, sorted(rejections)


def _find_rejection_cause(
    submission: Submission, assignment: str, versions: list[str], accept_outdated: bool
) -> str:
    if submission.assignment != assignment:
        return f"wrong assignment: it answers {submission.assignment[:80]!r}"
    if not submission.answers:
        return f"empty: {submission.student} recorded no answer"
    if not 1 <= submission.variant <= len(versions):
        return f"outdated: it answers variant {submission.variant}, and there are now {len(versions)}"
    if submission.version != versions[submission.variant - 1]:
        remedy = "To grade it anyway, use --accept-outdated"
        return (
            ""
            if accept_outdated
            else f"outdated: the questions have changed since it was downloaded. {remedy}"
        )
    if submission.variant != (expected := choose_variant(assignment, submission.student, len(versions))):
        return (
            f"wrong variant: it answers variant {submission.variant}, and the ID "
            f"{submission.student} selects {expected}"
        )
    return ""
