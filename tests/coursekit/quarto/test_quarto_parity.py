"""A deck with every feature in Quarto's revealjs guide keeps its slides, and is complete in every format."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

from coursekit.build.scope import get_lecture_targets
from coursekit.checks.lost_content import find_lost_content
from coursekit.config.project import Course
from coursekit.toolchain.programs import find_quarto

pytestmark = pytest.mark.slow

SOURCES = Path(__file__).with_name("every_feature")
NAME = "01-everything"
VARIABLES = "term: Michaelmas\n"


@pytest.fixture(scope="module")
def built_course(make_course, browser):  # a browser draws the Mermaid diagram
    small_course = make_course()
    shutil.copytree(SOURCES, small_course.root / "slides", dirs_exist_ok=True)
    small_course.write("_variables.yml", VARIABLES)
    small_course.errors = small_course.build(get_lecture_targets(NAME)).errors
    return small_course


@pytest.fixture(scope="module")
def format_texts(built_course):
    """Return the text of each reading format."""
    page = BeautifulSoup(built_course.read(f"_site/lectures/{NAME}.html"), "html.parser").main.get_text()
    pdf = " ".join(
        pdf_page.extract_text() for pdf_page in PdfReader(built_course.site / f"lectures/{NAME}.pdf").pages
    )
    cells = nbformat.read(built_course.root / f"lectures/{NAME}.ipynb", 4).cells
    notebook = " ".join(cell.source for cell in cells)
    return {
        name: " ".join(text.split()) for name, text in [("page", page), ("pdf", pdf), ("notebook", notebook)]
    }


def summarize_slides(path):
    """Return the id, words, image count, fragment count and options of each slide after the title slide."""
    summaries = []
    for slide in BeautifulSoup(path.read_bytes(), "html.parser").select("section.slide:not(#cover)"):
        figures, fragments = len(slide.select("img, svg")), len(slide.select(".fragment"))
        for element in slide.select("svg, style, script, .hidden"):
            element.extract()
        for formula in slide.select(".math"):
            formula.replace_with("[maths]")
        anchor = re.sub(r"^section-\d+$", "section", slide.get("id", "section"))  # the build adds these
        options = {name: value for name, value in slide.attrs.items() if name.startswith("data-")}
        summaries.append((anchor, slide.get_text().split(), figures, fragments, options))
    return summaries


def test_slides_match_plain_quarto(built_course, tmp_path):
    shutil.copytree(SOURCES, tmp_path, dirs_exist_ok=True)
    (tmp_path / "_quarto.yml").write_text("project: {type: default}\nexecute: {daemon: false}\n")
    (tmp_path / "_variables.yml").write_text(VARIABLES)
    process = find_quarto().run("render", f"{NAME}.qmd", "--to=revealjs", cwd=tmp_path, capture_output=True)
    assert process.returncode == 0, process.stderr
    expected = summarize_slides(tmp_path / f"{NAME}.html")
    assert len(expected) > 35
    assert summarize_slides(built_course.site / f"slides/{NAME}.html") == expected


def test_no_content_is_lost(built_course):
    assert built_course.errors == []
    assert (
        list(
            find_lost_content(
                Course(built_course.root), built_course.root / f"slides/{NAME}.qmd", built_course.site
            )
        )
        == []
    )


@pytest.mark.parametrize("format_name", ["page", "pdf", "notebook"])
def test_references_numbers_and_names_match_in_every_format(format_texts, format_name):
    expected = [
        "The First Author, The Second Author · A Department of Statistics · 15 January 2027",
        "See Figure 2, Figure 3 (a), Table 1, Equation 1 and Theorem 1.",
        "As Author (2001) wrote",
        "Figure 2: Daughters against mothers",
        "Theorem 1 (Gauss and Markov)",
        "This term is Michaelmas",
        "These are the normal equations.",
        "Straight Lines",
        "88.375",
        "Perused only",
    ]
    assert [phrase for phrase in expected if phrase not in format_texts[format_name]] == []
    assert not re.search(
        r"Projected only|Withheld|: Only a caption|Prices|Fleeting|:::|\{\{<", format_texts[format_name]
    )
    assert ("printed" in format_texts[format_name]) == (format_name == "pdf")


def test_handout_typesets_common_tex_and_renders_the_diagram(built_course, format_texts):
    assert "\\" not in format_texts["pdf"]
    assert all(fragment in format_texts["pdf"] for fragment in ("Cov", "Var", "noise (A)", "𝑀𝑆𝐸"))
    assert (
        sum(len(pdf_page.images) for pdf_page in PdfReader(built_course.site / f"lectures/{NAME}.pdf").pages)
        == 1
    )


def test_cell_stays_inside_its_list(built_course, format_texts):
    assert re.search(r"2\. Average them\. 3\. Report it", format_texts["pdf"])
    cells = [cell.source for cell in nbformat.read(built_course.root / f"lectures/{NAME}.ipynb", 4).cells]
    after = cells[cells.index('print("measured")') + 1]
    assert re.match(r"Twice, if possible\.\s+2\. +Average them\.\s+3\. +Report it", after)


def test_title_and_notes_keep_their_markup(built_course):
    page = BeautifulSoup(built_course.read(f"_site/lectures/{NAME}.html"), "html.parser")
    title = page.find(id="bold-odds-in-0-1")
    assert title.parent.get_text().strip() == title.strong.get_text() == "Bold odds in [0, 1)."
    assert [item.get_text() for item in title.find_next("ul")("li")] == ["Notes as a list", "Of two points"]
    assert page.find(id="section-1").find_next("img")["src"] == "pictures/behind.svg"


def test_every_passage_has_the_anchor_of_its_slide(built_course):
    page = BeautifulSoup(built_course.read(f"_site/lectures/{NAME}.html"), "html.parser")
    anchors = [anchor for anchor, *_ in summarize_slides(built_course.site / f"slides/{NAME}.html")]
    assert "a-pause-1" in anchors
    assert [anchor for anchor in anchors if not page.find(id=anchor)] == [
        "output-on-the-next-slide-output",
        "a-figure-for-the-slides-alone",
    ]


def test_only_referenced_files_are_published(built_course):
    published = {path.name for path in (built_course.site / "slides").rglob("*.*")}
    assert {"mine.css", "styled.svg", "raw.svg", "behind.svg", "marks.csv", "reading.txt"} <= published
    assert not {"unasked.csv", "refs.bib", f"{NAME}.qmd"} & {
        path.name for path in built_course.site.rglob("*")
    }


def test_notebook_is_reproducible(built_course):
    before = built_course.read(f"lectures/{NAME}.ipynb")
    shutil.rmtree(built_course.root / ".build/targets")
    (built_course.root / f"lectures/{NAME}.ipynb").unlink()
    built_course.build({f"notebooks/{NAME}"})
    assert built_course.read(f"lectures/{NAME}.ipynb") == before
