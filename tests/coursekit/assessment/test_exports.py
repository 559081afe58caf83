"""Papers and platform quizzes, read back with independent parsers."""

import io
import re
import subprocess
import sys
import zipfile
from xml.etree import ElementTree as ET

import pytest
from moodle_xml_parser.parser import parse_bytes
from pypdf import PdfReader
from text2qti.config import Config
from text2qti.qti import QTI
from text2qti.quiz import Quiz

from coursekit.assessment.export import export_questions
from coursekit.config.project import Course
from coursekit.errors import CourseError

REFERENCE_QUIZ = """\
GROUP
pick: 1
points per question: 2

1. Number
... Solution
= 1.5 +- 0.01

2. One
a) no
... reason
*b) yes

3. Several
[*] a
[ ] b

4. Text
* word

5. Essay
____

END_GROUP
"""


@pytest.fixture(scope="module")
def export_source(sample_course):
    course = Course(sample_course.root)
    return lambda name, format_name, count=None: export_questions(
        course, course.find_source(name), format_name, count, course.root / "exports"
    )


def read_assessment(package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        name = next(name for name in archive.namelist() if re.fullmatch(r"([^/]+)/\1\.xml", name))
        return ET.fromstring(re.sub(rb' xmlns="[^"]*"', b"", archive.read(name)))


def list_element_paths(element, prefix=""):
    path = f"{prefix}/{element.tag}"
    return {path, *(f"{path}@{name}" for name in element.attrib)}.union(
        *(list_element_paths(child, path) for child in element)
    )


def test_papers_have_no_key_and_schemes_have_it(export_source):
    paths = export_source("midterm", "pdf", 2)
    assert [path.name for path in paths] == [
        f"midterm-{kind}-0{number}.pdf" for number in (1, 2) for kind in ("paper", "scheme")
    ]
    paper, scheme, second_paper, _ = (
        " ".join(page.extract_text() for page in PdfReader(path).pages) for path in paths
    )
    assert re.findall(r"KEY_\w+", paper) == ["KEY_EXAM"]
    assert all(
        text in paper
        for text in (
            "Name",
            "Student ID",
            "Variant 1",
            "seed = ",
            "12 POINTS",
            "Question 5",
            "interval (2/2)",
        )
    )
    assert paper.partition("Question 1")[2] != second_paper.partition("Question 1")[2]
    assert all(
        text in scheme
        for text in (
            "KEY_SOLUTION",
            "KEY_MISTAKE",
            "KEY_RUBRIC",
            "KEY_RIGHT",
            "count: 2",
            "fit = ll.fit(x, y)",
        )
    )
    assert scheme.count("Correct. The answer is") == 2
    export_source("midterm", "pdf", 1)
    assert [path.exists() for path in paths] == [True, True, False, False]


def test_marking_schemes_stay_out_of_git(sample_course):
    course = Course(sample_course.root)
    with pytest.raises(CourseError, match="Use a path in exports/"):
        export_questions(course, course.find_source("midterm"), "pdf", 1, course.root / "papers")


def test_moodle_quiz(export_source, homework_variants):
    (path,) = export_source("homework", "moodle")
    parsed, root = parse_bytes(path.read_bytes()), ET.parse(path).getroot()
    single, multiple = parsed["multichoice"]
    assert (single.single, [option.score_fraction for option in single.options]) == (True, [0, 100, 0])
    assert r"\(\sum e_i^2\)" in single.options[1].answer and "KEY_RIGHT" in single.options[1].feedback
    assert [option.score_fraction for option in multiple.options] == [33.33333, -33.33333, 33.33333, 33.33333]
    assert [question.get("type") for question in root].count("category") == 6
    assert "KEY_RUBRIC" in root.findtext("question[@type='essay']/graderinfo/text")

    clozes, numericals = (root.findall(f"question[@type='{name}']") for name in ("cloze", "numerical"))
    for variant, cloze, numerical in zip(homework_variants, clozes[:3], numericals, strict=True):
        text, expectations = cloze.findtext("questiontext/text"), variant.expectations
        assert f'src="@@PLUGINFILE@@/{cloze.find("questiontext/file").get("name")}"' in text
        assert re.findall(r"\{(\d):NUMERICAL", text) == ["2", "1", "1"]
        rise = round(expectations["gradient"].expected * 30000)
        assert re.findall(r"The rise is (\d+)", numerical.findtext("questiontext/text")) == [str(rise)]
        assert "swapped &#123;&#35;&#126;&#125;." in text
        fields = re.findall(r"\{[12]:NUMERICAL:%100%([^:]+):([^~]+)~%0%([^:]+):", text)
        fields.append(
            [numerical.findtext(tag) for tag in ("answer/text", "answer/tolerance", "answer[2]/text")]
        )
        answers = [
            expectations["slope"].expected,
            *expectations["interval"].expected,
            expectations["gradient"].expected,
        ]
        for answer, field in zip(answers, fields, strict=True):
            value, tolerance, mistake = map(float, field)
            assert value == answer
            assert abs(float(f"{answer:.3g}") - value) <= tolerance < abs(mistake - value)


def test_canvas_quiz(export_source, homework_variants, tmp_path):
    export_source("homework", "qti")
    (path,) = export_source("homework", "qti")  # an unchanged export may be replaced
    root = read_assessment(path.read_bytes())
    reference = read_assessment(QTI(Quiz(REFERENCE_QUIZ, config=Config())).zip_bytes())
    assert list_element_paths(root) - list_element_paths(reference) == set()
    groups = root.findall("assessment/section/section")
    assert sum(float(group.findtext(".//points_per_item")) for group in groups) == 15
    for variant, slope, gradient in zip(
        homework_variants, groups[0].iter("item"), groups[3].iter("item"), strict=True
    ):
        assert "Multiply your answer by 1000" in gradient.findtext(".//mattext")
        for item, answer in (
            (slope, variant.expectations["slope"].expected),
            (gradient, variant.expectations["gradient"].expected * 1000),
        ):
            assert (
                float(item.findtext(".//vargte"))
                <= float(f"{answer:.3g}")
                <= float(item.findtext(".//varlte"))
            )
            assert len(item.findall(".//varequal")) == 1
    with zipfile.ZipFile(path) as archive:
        image = re.search(r"FILEBASE%24/(images/\w+\.png)", groups[0].findtext(".//mattext"))[1]
        assert (
            archive.read(image).startswith(b"\x89PNG") and image in archive.read("imsmanifest.xml").decode()
        )

    command = [sys.executable, "-c", "from qti2txt.qti2txt import main; main()", "-f", path, "-o", tmp_path]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    text = "".join(file.read_text("utf-8") for file in tmp_path.rglob("*.txt"))
    assert re.search(r"\[\*\] Independent errors\s.*\[ ?\] A normal predictor", text, re.DOTALL)
    assert "Interpret a slope" in text


def test_self_checks_of_a_lecture(export_source):
    (path,) = export_source("1", "moodle")
    questions = parse_bytes(path.read_bytes())["multichoice"]
    assert [[option.score_fraction for option in question.options] for question in questions] == [
        [0, 100, 0],
        [100, 0],
    ]
    path.write_text("edited")
    with pytest.raises(CourseError, match=path.name):
        export_source("1", "moodle")
