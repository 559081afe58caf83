"""Mistakes in questions and assignments are reported before anything is published."""

import pytest

from coursekit.assessment.answer_keys import execute_export_variants
from coursekit.build.documents import load_sources
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.formats.in_class import find_blank_slides
from coursekit.formats.lecture import Lecture
from coursekit.questions.bank import QuestionBank

HOMEWORK, LAB, BANK = "assignments/homework-1.qmd", "assignments/lab-1.qmd", "questions/01-lines.qmd"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (HOMEWORK, "type: homework", "type: quiz", "type must be lab, homework or exam; got 'quiz'"),
        (HOMEWORK, "2027-03-05 17:00", "5/3/2027", "due must be a date"),
        (HOMEWORK, "variants: 3", "variants: 0", "variants must be an integer from 1 to 200"),
        (
            HOMEWORK,
            "question loss",
            "question los",
            "homework-1.qmd:15: no question in questions/ has the id 'los'. Did you mean 'loss'?",
        ),
        (HOMEWORK, "question loss", "question terms", "included twice"),
        (
            HOMEWORK,
            "variants: 3",
            "solutions: true",
            "would publish the key of 'slope', which is graded in assignments/midterm.qmd",
        ),
        (LAB, "mean-of-two", "exam-only", "would publish the key of 'exam-only'"),
        (
            "slides/01-lines.qmd",
            "Lines have slopes.",
            "{{< question terms >}}",
            "would publish the key of 'terms'",
        ),
        (BANK, "#loss ", "#slope ", "the id 'slope' is already used"),
        (BANK, "#loss ", "", "needs an id"),
        (HOMEWORK, "question loss", "question loss points=3", "takes one id and no options"),
        (HOMEWORK, "## Ideas", "::: rubric\n- 1: Units.\n:::", "students would see this block"),
        (
            HOMEWORK,
            "## Ideas",
            "::: exercise\nWhy?\n\n::: answer\nSo.\n:::\n:::",
            "students would see this block",
        ),
        (
            HOMEWORK,
            "## Ideas",
            "::: exercise\nWhich?\n\n- [x] A\n- [ ] B\n:::",
            "students would see this [x]",
        ),
        (HOMEWORK, "## Ideas", "::: exercise\n::: exercise\nWhy?\n:::\n:::", "cannot be inside another"),
        (BANK, "slope = ...", "ll.expect('slope', 2.0)", "must be inside `::: claims`"),
        (BANK, "rng = np.random.default_rng(seed)", "rng = np.random.default_rng()", "has no seed"),
        (BANK, "rng.normal(", "np.random.normal(", "`np.random.normal` has no seed"),
    ],
)
def test_source_errors(make_sample_course, name, old, new, message):
    sample = make_sample_course()
    sample.replace(name, old, new)
    errors = load_sources(Course(sample.root), instructor=False, with_drafts=False).unreadable
    assert any(message in str(error) for error in errors.values()), errors


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "30000 / KEY_HIDDEN",
            "KEY_HIDDEN / 30003",
            r"in 'gradient', the answer .* cannot be told from the mistake .*\(variant 1\)",
        ),
        (
            "- [ ] A normal predictor",
            "- [ ] `{python} 'Constant variance'`",
            "options B and C cannot be told apart",
        ),
        ("- 1: Gives", "- 2: Gives", "the rubric's points must add up to the question's; got 4 and points=3"),
        ('"gradient"', '"slope"', "the answer name 'slope' is already used"),
    ],
)
def test_variant_errors(make_sample_course, old, new, message):
    sample = make_sample_course()
    sample.replace(BANK, old, new)
    sample.replace(BANK, "ll.scatter(x, y)\n", "")
    course = Course(sample.root)
    with pytest.raises(CourseError, match=message):
        execute_export_variants(course, QuestionBank(course).load_assignment(course.root / HOMEWORK), 2)


def test_render_list_cannot_publish_the_bank_or_an_exam(make_sample_course):
    sample = make_sample_course()
    sample.replace("_quarto.yml", "- data/*.qmd", '- "*/*.qmd"')
    sources = load_sources(Course(sample.root), instructor=False, with_drafts=False)
    assert [document.path.name for document in sources.pages] == ["index.qmd"]
    assert [path.name for path in sources.drafts] == ["midterm.qmd"]


def test_slide_with_only_an_exercise_is_reported(make_sample_course):
    sample = make_sample_course()
    sample.replace(
        "slides/01-lines.qmd", "## Summary", "## Try it\n\n::: exercise\nFit a line.\n:::\n\n## Summary"
    )
    course = Course(sample.root)
    (deck,) = load_sources(course, instructor=False, with_drafts=False).decks
    (diagnostic,) = find_blank_slides(Lecture(deck, course.settings, "").split_into_slides(deck.blocks), 2)
    assert str(diagnostic).startswith("slides/01-lines.qmd:18: this slide is blank")


def test_excluded_bank_file_gives_no_practice(make_sample_course):
    sample = make_sample_course()
    assert len(load_sources(Course(sample.root), instructor=False, with_drafts=False).practice) == 1
    sample.replace("_quarto.yml", "- data/*.qmd", f'- "!{BANK}"')
    assert load_sources(Course(sample.root), instructor=False, with_drafts=False).practice == []
