"""A small course with a question of every type, a lab, a homework and an exam. Its keys all contain KEY_."""

import shutil
from pathlib import Path

import pytest

from coursekit.assessment.answer_keys import execute_published_variants
from coursekit.config.project import Course
from coursekit.questions.bank import QuestionBank


@pytest.fixture(scope="session")
def make_sample_course(make_course):
    def create_sample_course():
        sample = make_course()
        shutil.copytree(Path(__file__).with_name("sample_course"), sample.root, dirs_exist_ok=True)
        sample.write("data/exam-data.csv", "lake\nKEY_LAKE\nOther\n")
        sample.write("course.yml", "solutions: true\n")
        return sample

    return create_sample_course


@pytest.fixture(scope="session")
def sample_course(make_sample_course):
    return make_sample_course()


@pytest.fixture(scope="session")
def homework_variants(sample_course):
    course = Course(sample_course.root)
    return execute_published_variants(
        course, QuestionBank(course).load_assignment(course.find_assignment("homework"))
    )
