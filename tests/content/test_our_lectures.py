"""Requirements for this course's own lectures. They do not apply to decks that a lecturer adds.

Each lecture has a record in `tests/content/lectures/`. A record is matched to its deck by `subtitle`, so
the deck can be renamed. `r_values` lists R's results, to the digits that the page shows. To exempt a lecture
from these tests, delete its record.
"""

import base64
import json
import os
import re
import tomllib
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import yaml
from pypdf import PdfReader

import lessonlib as ll
from coursekit.parsing.blocks import Heading, find_cells, find_divs, remove_divs
from coursekit.parsing.loader import load_document

CONTENT_DIRECTORY = Path(__file__).resolve().parent
RECORDS = {
    path.stem: tomllib.loads(path.read_text("utf-8"))
    for path in sorted(CONTENT_DIRECTORY.glob("lectures/*.toml"))
}
DECKS = sorted(CONTENT_DIRECTORY.parents[1].glob("slides/[!_.]*.qmd"))
RELEASED_ANCHORS = tomllib.loads((CONTENT_DIRECTORY / "released_anchors.toml").read_text("utf-8"))


def read_subtitle(deck):
    match = re.search(r"^subtitle:.*", deck.read_text("utf-8"), re.MULTILINE)
    return match and yaml.safe_load(match[0])["subtitle"]


DECK_BY_RECORD = {
    name: deck for deck in DECKS for name in RECORDS if read_subtitle(deck) == RECORDS[name]["subtitle"]
}
parametrize_lectures = pytest.mark.parametrize(
    ("deck", "record"),
    [pytest.param(deck, RECORDS[name], id=deck.stem) for name, deck in DECK_BY_RECORD.items()],
)


@pytest.mark.skipif(not os.environ.get("EXPECT_OUR_LECTURES"), reason="a lecturer may add and drop lectures")
def test_all_fourteen_lectures_have_a_record():
    assert len(RECORDS) == 14
    assert (list(DECK_BY_RECORD), list(DECK_BY_RECORD.values())) == (list(RECORDS), DECKS)


def get_anchor(heading):
    """Return the explicit id of `heading`, or the id that Pandoc derives from its text."""
    if explicit_id := re.search(r"#([^\s}]+)", heading.attributes):
        return explicit_id[1]
    words = re.sub(r"[^\w\s.-]", "", heading.text.lower()).split()
    return re.sub(r"^[\W\d_]+", "", "-".join(words))


@pytest.mark.parametrize("name", [name for name in RELEASED_ANCHORS if name in DECK_BY_RECORD])
def test_released_slide_anchors_still_exist(course, name):
    blocks = remove_divs(
        load_document(course, DECK_BY_RECORD[name]).blocks, "exercise", "reading-only", "notes"
    )
    anchors = [get_anchor(block) for block in blocks if isinstance(block, Heading) and block.level <= 2]
    expected_anchors = RELEASED_ANCHORS[name].split()
    assert expected_anchors
    assert [anchor for anchor in expected_anchors if anchors.count(anchor) != 1] == []


@parametrize_lectures
def test_lecture_has_the_required_components(course, deck, record, executed):
    blocks, (_, execution) = load_document(course, deck).blocks, executed
    slides = remove_divs(blocks, "exercise", "self-check", "reading-only", "notes")
    min_slide_count, max_slide_count = record.get("slides", (25, 32))
    slide_count = sum(isinstance(block, Heading) and block.level == 2 for block in slides)
    assert min_slide_count <= slide_count <= max_slide_count
    assert len(execution.claims) >= 10
    assert len(find_divs(slides, "question")) >= 2
    assert sum(bool(cell.options.get("live")) for cell in find_cells(slides)) >= 2
    assert sum("ll.demo(" in cell.code for cell in find_cells(slides)) >= record.get("demonstrations", 1)
    assert len(find_divs(blocks, "self-check")) >= 3


@parametrize_lectures
def test_timing_plan_sums_to_its_total_and_names_existing_slides(deck, record):
    source = deck.read_text("utf-8")
    total_minutes, plan = re.search(r"^(\d+) minutes:(.*?)^:::", source, re.MULTILINE | re.DOTALL).groups()
    plan = " ".join(plan.split())
    assert sum(map(int, re.findall(r"(\d+) (?:for|to spare)", plan))) == int(total_minutes)
    titles = re.findall(r"^##? (.*?)(?: \{.*\})?$", source, re.MULTILINE)
    assert [title for title in re.findall(r'"(.*?)"', plan) if title not in titles] == []


@parametrize_lectures
def test_every_paragraph_of_notes_ends_a_sentence(deck, record):
    notes = re.findall(r"^::: notes\n(.*?)^:::", deck.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    paragraphs = [paragraph.strip() for note in notes for paragraph in note.strip().split("\n\n")]
    assert paragraphs
    assert [paragraph for paragraph in paragraphs if not re.search(r'[.?!][)"*]*$', paragraph)] == []


@parametrize_lectures
def test_each_exercise_has_a_hint_a_checked_solution_and_feedback_for_two_mistakes(
    course, deck, record, executed
):
    exercises = find_divs(load_document(course, deck).blocks, "exercise")
    answer_key = json.loads(base64.b64decode(executed[1].answer_key))
    assert len(answer_key) >= len(exercises) >= 3
    for exercise in exercises:
        (solution,) = find_divs(exercise.children, "solution")
        assert find_divs(exercise.children, "hint")
        assert re.search(r"^ll\.check\(", find_cells(solution.children)[-1].code, re.MULTILINE)
    assert [name for name, (_, mistakes, *_) in answer_key.items() if len(mistakes) < 2] == []


@parametrize_lectures
def test_page_and_handout_show_the_r_reference_values(deck, record, forms):
    html = (forms / f"{deck.stem}.html").read_text("utf-8")
    page = re.sub(r"<(svg|script).*?</\1>|<[^>]+>", " ", html, flags=re.DOTALL)
    handout = " ".join(pdf_page.extract_text() for pdf_page in PdfReader(forms / f"{deck.stem}.pdf").pages)
    expected_values = record["r_values"].split()
    assert expected_values
    assert [value for value in expected_values if value not in page] == []
    assert [value for value in expected_values if value.lstrip("−") not in handout] == []


@parametrize_lectures
def test_notebook_has_plain_markdown_and_figures(deck, record, forms):
    notebook = nbformat.read(forms / f"{deck.stem}.ipynb", 4)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.search(r"^:::|\{python\}|\]\{\.", prose, re.MULTILINE)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 5
    assert not any(output.get("name") == "stderr" for output in outputs)


def build_least_squares_attempts():
    engel, students = sm.datasets.engel.load_pandas().data, ll.heights()
    return [
        ("engel", smf.ols("foodexp ~ income", engel).fit().params["income"], "Correct"),
        ("engel", smf.ols("income ~ foodexp", engel).fit().params["foodexp"], "swapped"),
        ("engel", sm.OLS(engel.foodexp, engel.income).fit().params["income"], "no intercept"),
        ("reverse", np.cov(students.weight, students.height)[0, 1] / np.var(students.weight), "ddof=1"),
    ]


def build_prediction_attempts():
    quadratic_fit = smf.ols("np.log(debris_area) ~ tree_density + I(tree_density**2)", ll.lakes()).fit()
    prediction = quadratic_fit.get_prediction(pd.DataFrame({"tree_density": [1200]}))
    return [
        ("one lake", np.exp(prediction.conf_int(obs=True)[0]), "Correct"),
        ("one lake", np.exp(prediction.conf_int()[0]), "confidence interval"),
    ]


ATTEMPT_BUILDERS = {
    "01-least-squares": build_least_squares_attempts,
    "05-prediction": build_prediction_attempts,
}


@pytest.mark.parametrize(
    ("deck", "build_attempts"),
    [
        pytest.param(DECK_BY_RECORD[name], ATTEMPT_BUILDERS[name], id=DECK_BY_RECORD[name].stem)
        for name in ATTEMPT_BUILDERS
        if name in DECK_BY_RECORD
    ],
)
def test_answers_computed_with_statsmodels_get_the_expected_feedback(deck, build_attempts, forms, capsys):
    notebook = nbformat.read(forms / f"{deck.stem}.ipynb", 4)
    exec(next(cell.source for cell in notebook.cells if "load_answers" in cell.source), {})
    for exercise, answer, expected_feedback in build_attempts():
        ll.check(exercise, answer)
        assert expected_feedback in capsys.readouterr().out
