"""Record a student's answers in a homework notebook.

Each function prints one line, which the notebook saves as the cell's output. `course grade` reads those
lines, so it never runs a student's code. Nothing here knows the right answers.
"""

import json
import math
import re
import unicodedata

from lessonlib.teaching.marking import is_blank, normalize_submitted

STUDENT_PREFIX = "Student recorded: "
ANSWER_PREFIX = "Answer recorded: "
STUDENT_ID_PATTERN = re.compile(r"[a-z0-9][a-z0-9._@/-]{0,63}")
MAX_ANSWER_LENGTH = 30_000  # characters; a spreadsheet cell holds 32,767


def normalize_student_id(student_id: object) -> str:
    """Return `student_id` in lower case, without surrounding spaces.

    >>> normalize_student_id(" S1024 ")
    's1024'
    """
    normalized = unicodedata.normalize("NFKC", str(student_id)).strip().lower()
    if not STUDENT_ID_PATTERN.fullmatch(normalized):
        raise ValueError(f"student_id must be 1 to 64 letters, digits or ._@/-; got {str(student_id)[:80]!r}")
    return normalized


def choose_variant(assignment: str, student_id: str, variant_count: int) -> int:
    """Return the variant, from 1 to `variant_count`, that `student_id` selects.

    The homework page repeats this arithmetic in homework.js. Squaring the hash spreads consecutive IDs, and
    keeps two students from sharing a variant in every assignment.

    >>> choose_variant("homework-1", "s1024", 8) == choose_variant("homework-1", "S1024 ", 8)
    True
    """
    digest = 0
    for byte in f"{normalize_student_id(student_id)} {assignment}".encode():
        digest = (digest + byte + 7919) ** 2 % 67_108_859
    return digest % variant_count + 1


def record_student(
    student_id: str, *, assignment: str, version: str, variant: int, variant_count: int
) -> None:
    """Record who is answering this homework notebook. The notebook supplies every argument but the first.

    Raises `ValueError` if `student_id` selects another variant.
    """
    if student_id == "":
        print("Type your student ID between the quotes, and run this cell.")
        return
    if (expected := choose_variant(assignment, student_id, variant_count)) != variant:
        raise ValueError(
            f"this notebook is variant {variant}, but the ID {student_id!r} selects variant {expected}. "
            "Check the ID, or enter it on the assignment's page and download your own notebook."
        )
    record = {
        "student": str(student_id).strip(),
        "assignment": assignment,
        "version": version,
        "variant": variant,
    }
    print(STUDENT_PREFIX + json.dumps(record, ensure_ascii=False))


def record_answer(name: str, answer: object) -> None:
    """Record `answer` for grading: a number, several numbers, an interval, True or False, or text.

    >>> record_answer("slope", 14 / 8)
    Answer recorded: {"slope": 1.75}
    >>> record_answer("slope", ...)
    Not answered yet: replace the ... with your answer.
    """
    if is_blank(answer) or (isinstance(answer, str) and answer.strip() in ("", "...")):
        print("Not answered yet: replace the ... with your answer.")
        return
    value = answer.strip() if isinstance(answer, str) else normalize_submitted(answer)
    if value is None:
        print(
            f"Not recorded: the answer must be numbers, True or False, or text; got {type(answer).__name__}."
        )
    elif not isinstance(value, str) and not all(
        map(math.isfinite, value if isinstance(value, list) else [value])
    ):
        print("Not recorded: the answer is NaN or infinite. Look for a division by zero or a log of zero.")
    elif len(str(value)) > MAX_ANSWER_LENGTH:
        print(f"Not recorded: an answer may have at most {MAX_ANSWER_LENGTH:,} characters.")
    else:
        print(ANSWER_PREFIX + json.dumps({name: value}, ensure_ascii=False))
