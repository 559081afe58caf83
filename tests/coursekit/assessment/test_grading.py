"""`course grade`, on recorded answers of every kind."""

import csv
import io
import json
import zipfile
from contextlib import redirect_stdout
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

import lessonlib as ll
from coursekit.assessment import submissions
from coursekit.assessment.grading import grade_homework, grade_submissions
from coursekit.assessment.scoring import score_part
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.execution.protocol import Expectation
from coursekit.questions.model import Part, PartType
from coursekit.questions.tolerance import check_mistakes_are_distinct
from lessonlib.teaching.marking import mark_answer, normalize_expected
from lessonlib.teaching.recording import choose_variant

NAME = "homework-1"
AUTOMATIC_POINTS = 12
NUMBERS = st.floats(1e-6, 1e9) | st.floats(-1e9, -1e-6)


def get_right_answers(variant):
    return {
        part.name: part.expectation.expected
        if part.expectation
        else ", ".join(option.letter for option in part.options if option.is_correct)
        for question in variant.questions
        for part in question.parts
        if part.type is not PartType.WRITTEN
    }


def capture_cell(function, *arguments, **options):
    with redirect_stdout(io.StringIO()) as output:
        function(*arguments, **options)
    stream = {"output_type": "stream", "name": "stdout", "text": output.getvalue().splitlines(keepends=True)}
    return {"cell_type": "code", "source": "raise SystemExit", "outputs": [stream]}


@pytest.fixture
def create_notebook(homework_variants):
    def create_submission(student, changes=None, **header):
        variant = homework_variants[choose_variant(NAME, student, 3) - 1]
        header = {
            "assignment": NAME,
            "version": variant.version,
            "variant": variant.number,
            "variant_count": 3,
        } | header
        answers = get_right_answers(variant) | (changes or {})
        cells = [capture_cell(ll.record_student, student, **header)]
        return json.dumps(
            {"cells": cells + [capture_cell(ll.record_answer, *item) for item in answers.items()]}
        )

    return create_submission


@pytest.fixture
def grade_files(homework_variants, tmp_path):
    """Return a function that grades a zip of the given files into `tmp_path`."""

    def grade_zip(files, **options):
        with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return grade_submissions(
            NAME, "Homework 1", homework_variants, tmp_path / "in.zip", tmp_path, **options
        )

    return grade_zip


def read_csv(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_variants_differ_and_each_solution_earns_full_marks(homework_variants, create_notebook, grade_files):
    assert len({variant.expectations["slope"].expected for variant in homework_variants}) == 3
    result = grade_files({f"{index}.ipynb": create_notebook(f"s{index}") for index in range(12)})
    assert {item.submission.variant for item in result.graded} == {1, 2, 3}
    assert ([item.total for item in result.graded], result.rejections) == ([AUTOMATIC_POINTS] * 12, [])


def test_each_listed_mistake_earns_its_feedback(homework_variants):
    parts = [
        part for variant in homework_variants for question in variant.questions for part in question.parts
    ]
    mistakes = [
        (part, *mistake) for part in parts if part.expectation for mistake in part.expectation.mistakes
    ]
    assert len(mistakes) == 12
    for part, feedback, value in mistakes:
        assert score_part(part, value)[:2] == (0, feedback)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(NUMBERS, NUMBERS, st.integers(3, 12))
def test_any_accepted_variant_marks_rounded_answers_and_mistakes(right, wrong, digits):
    expectation = Expectation(normalize_expected(right), [("Mistake.", normalize_expected(wrong))], 0)
    part = Part("x", PartType.NUMERIC, 2, expectation)
    try:
        check_mistakes_are_distinct(part, "here")
    except CourseError:
        assert right == pytest.approx(wrong, rel=0.011)
        return
    assert mark_answer(right, *expectation).is_correct
    assert score_part(part, [f"{right:.{digits}g}"]).points == 2
    assert score_part(part, [f"{wrong:.{digits}g}"])[:2] == (0, "Mistake.")


@pytest.mark.parametrize(
    ("expected", "typed", "points"),
    [
        (0.4728, "0,473", 1),
        (-1234.5, "−1,234.5", 1),
        (1234, "1,234", 1),
        (1.234, " 1,234 ", 1),
        (200.3, "200", 1),
        (1.04, "1", 0),
        (333, "330", 0),
        (2.0, "two", 0),
        (2.0, "nan", 0),
    ],
)
def test_typed_numbers(expected, typed, points):
    assert score_part(Part("x", PartType.NUMERIC, 1, Expectation(expected, [], 0)), [typed]).points == points


@pytest.mark.parametrize(
    ("answer", "points"), [("a, c and d", 3), (["A", "C"], 2), ("ABCD", 2), ("B", 0), ("AZ", 0)]
)
def test_wrong_options_cancel_right_ones(homework_variants, answer, points):
    assert score_part(homework_variants[0].questions[3].parts[0], answer).points == pytest.approx(points)


def test_gradebook_identifies_students_as_each_platform_does(create_notebook, grade_files, tmp_path):
    grade_files(
        {
            "firststudent_LATE_101_9001_homework-1.ipynb": create_notebook("A1", {"loss": "A"}),
            "=Second Student_77_assignsubmission_file/homework.ipynb": create_notebook("b2"),
            "plain.ipynb": create_notebook("007"),
            "__MACOSX/._plain.ipynb": "x",
        }
    )
    assert read_csv(tmp_path / "gradebook.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework 1"],
        ["007", "", "007", "", "", "12"],
        ["firststudent", "101", "", "", "", "10"],
        ["'=Second Student", "", "b2", "", "", "12"],
    ]
    assert read_csv(tmp_path / "scores.csv")[2][3:8] == ["yes", "4", "1", "0", "3"]
    feedback = (tmp_path / "feedback/a1.html").read_text("utf-8")
    assert "KEY_REASON" in feedback
    assert "KEY_RIGHT" not in feedback and "KEY_SOLUTION" not in feedback
    assert "<td>3. loss</td><td>3</td><td>67%</td><td>67%</td><td>1 × Chose A</td>" in (
        tmp_path / "report.html"
    ).read_text("utf-8")


@pytest.mark.parametrize(
    "pattern", ["homework_1_2027{}_name.ipynb", "name{}_2027_11_25.ipynb", "a{}/name_2027_11_25.ipynb"]
)
def test_plain_names_are_not_read_as_canvas_names(create_notebook, grade_files, tmp_path, pattern):
    grade_files({"gone.ipynb": create_notebook("gone")})
    result = grade_files({pattern.format(index): create_notebook(f"s{index}") for index in range(3)})
    assert [item.submission.account.canvas_id for item in result.graded] == ["", "", ""]
    assert sorted(path.stem for path in (tmp_path / "feedback").iterdir()) == ["s0", "s1", "s2"]


def test_bad_files_are_listed_with_their_cause(create_notebook, grade_files, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_FILE_BYTES", 10**6)
    good = create_notebook("good")
    variant = choose_variant(NAME, "good", 3)
    same_variant, other_variant = (
        next(f"s{index}" for index in count() if (choose_variant(NAME, f"s{index}", 3) == variant) is is_same)
        for is_same in (True, False)
    )
    files = {
        "a.ipynb": (good, None),
        "copy.ipynb": (good, "duplicate: a copy of a.ipynb"),
        "first.ipynb": (create_notebook("twice"), "duplicate: 2 files"),
        "second.ipynb": (create_notebook("twice", {"loss": "A"}), "duplicate: 2 files"),
        "one_1_1_h.ipynb": (create_notebook("shared"), "duplicate: 2 accounts"),
        "two_2_2_h.ipynb": (create_notebook("shared"), "duplicate: 2 accounts"),
        "cut.ipynb": (good[:200], "corrupt"),
        "essay.pdf": (b"%PDF\xff\xfe", "corrupt"),
        "list.json": ("[1]", "corrupt"),
        "deep.json": ("[" * 500_000, "corrupt"),
        "zero.ipynb": ("", "empty"),
        "unrun.ipynb": ('{"cells": []}', "empty"),
        "huge.ipynb": (" " * (10**6 + 1), "too large"),
        "old.ipynb": (create_notebook(same_variant, version="earlier"), "outdated"),
        "other.ipynb": (good.replace(NAME, "homework-2"), "wrong assignment"),
        "borrowed.ipynb": (good.replace("good", other_variant), "wrong variant"),
        "path.ipynb": (good.replace("good", "../x"), "no valid student ID"),
    }
    result = grade_files({name: content for name, (content, _) in files.items()})
    assert [item.submission.filename for item in result.graded] == ["a.ipynb"]
    expected = {name: cause for name, (_, cause) in files.items() if cause}
    assert {name: cause[: len(expected[name])] for name, cause in result.rejections} == expected
    assert (
        grade_files({"old.ipynb": files["old.ipynb"][0]}, accept_outdated=True).graded[0].total
        == AUTOMATIC_POINTS
    )
    assert grade_files({"b.ipynb": files["borrowed.ipynb"][0]}, accept_outdated=True).graded == []


def test_written_scores_are_merged_and_never_overwritten(create_notebook, grade_files, tmp_path):
    text, path = '=HYPERLINK("x")\n<script>alert(1)</script>', tmp_path / "written-answers.xlsx"
    files = {"a.ipynb": create_notebook("a", {"interpret": text})}
    assert grade_files(files).graded[0].total is None
    assert read_csv(tmp_path / "gradebook.csv")[1][-1] == ""
    workbook = load_workbook(path)
    assert (workbook.active["C2"].value, workbook.active["C2"].data_type) == (text, "s")
    workbook.active["F2"], workbook.active["G2"], workbook.active["J2"] = "2,5", "No <units>.", "my note"
    workbook.save(path)

    files["b.ipynb"] = create_notebook("b", {"interpret": "Late."})
    assert [item.total for item in grade_files(files).graded] == [AUTOMATIC_POINTS + 2.5, None]
    feedback = (tmp_path / "feedback/a.html").read_text("utf-8")
    assert "&lt;script&gt;" in feedback and "No &lt;units&gt;." in feedback

    assert grade_files({"a.ipynb": create_notebook("a", {"interpret": "Rewritten."})}).graded[0].total is None
    workbook = load_workbook(path)
    assert [row[5] for row in workbook.active.values] == ["Score", "2,5", None, None]
    assert workbook.active["J2"].value == "my note"
    workbook.active["F2"] = 4
    workbook.save(path)
    with pytest.raises(CourseError, match="row 2: Score must be a number from 0 to 3; got '4'"):
        grade_files(files)


def test_student_data_stays_out_of_git(sample_course, homework_variants, create_notebook):
    course = Course(sample_course.root)
    source, grades = course.find_assignment(NAME), course.root / "grades" / NAME
    for directory in ("data/handed-in", "submissions/1"):
        sample_course.write(f"{directory}/a.ipynb", create_notebook("a"))
    with pytest.raises(CourseError, match="Use a path in submissions/"):
        grade_homework(course, source, course.root / "data/handed-in", grades)
    with pytest.raises(CourseError, match="Use a path in grades/"):
        grade_homework(course, source, course.root / "submissions/1", course.site)
    assert (
        grade_homework(course, source, course.root / "submissions/1", grades).graded[0].total
        == AUTOMATIC_POINTS
    )
    assert sample_course.read("grades/.gitignore") == sample_course.read("submissions/.gitignore") == "*\n"


def test_consecutive_ids_spread_over_the_variants():
    variants = [choose_variant(NAME, str(20270000 + index), 8) for index in range(800)]
    assert all(70 < variants.count(number) < 130 for number in range(1, 9))
