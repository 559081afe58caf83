"""Which of a course's files are staged for Quarto, and how Markdown is split into notebook cells."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coursekit.config.project import Course
from coursekit.formats.anchors import add_anchors, get_anchor
from coursekit.formats.notebook import build_notebook
from coursekit.parsing.blocks import Heading
from coursekit.quarto.ipynb import create_code_cell
from coursekit.quarto.resources import (
    expand_resources,
    find_paths_in_metadata,
    find_paths_in_text,
    resolve_references,
)

FILES = {
    "slides/a b.png": "",
    "slides/look.scss": '@import "parts/type";',
    "slides/parts/_type.scss": "a { background: url(paper.png) }",
    "slides/parts/paper.png": "",
    "slides/_private.qmd": "",
    "slides/files/marks.csv": "",
    "slides/files/secret.csv": "",
    "logo.png": "",
    "work/mine.csv": "",
    ".build/run.csv": "",
    "../outside.png": "",
}


@pytest.fixture
def root(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "course" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "course" / name).write_text(text)
    return tmp_path / "course"


@pytest.mark.parametrize(
    ("markdown", "staged"),
    [
        ('![](a%20b.png "A title")', ["lectures/a b.png"]),
        ("<img src=/logo.png width=20>", ["logo.png"]),
        ("[marks]: files/marks.csv?raw", ["lectures/files/marks.csv"]),
        ("The file files/secret.csv is only mentioned.", []),
        ("[all](files) [source](_private.qmd) ![](../../outside.png)", []),
        (f"[long]({'é' * 199})", []),
    ],
)
def test_only_referenced_files_are_staged(root, markdown, staged):
    assert (
        list(
            resolve_references(
                Course(root), list(find_paths_in_text(markdown)), root / "slides", root / "lectures"
            )
        )
        == staged
    )


def test_theme_imports_are_staged(root):
    references = list(find_paths_in_metadata({"format": {"revealjs": {"theme": ["simple", "look.scss"]}}}))
    files = resolve_references(Course(root), references, root / "slides", root / "slides")
    assert list(files) == ["slides/look.scss", "slides/parts/_type.scss", "slides/parts/paper.png"]


def test_resources_exclude_sources_student_work_and_the_cache(root):
    patterns = ["*.csv", "slides/*.qmd", "!slides/files/secret.csv", "../outside.png"]
    assert list(expand_resources(Course(root), patterns, root)) == ["slides/files/marks.csv"]


@pytest.mark.parametrize(
    ("prose", "sources"),
    [
        (
            "1.  Fit.\n\n    <!--course cell 0-->\n\n    Look.\n\n2.  Stop.\n",
            ["1.  Fit.", "x", "Look.\n\n2.  Stop."],
        ),
        ("> Why?\n>\n> <!--course cell 0-->\n>\n> Because.\n", ["> Why?", "x", "> Because."]),
        ("One.\n\n<!--course break-->\n\n## Two\n", ["One.", "## Two"]),
    ],
)
def test_markdown_is_split_at_cell_markers(prose, sources):
    assert [cell["source"] for cell in build_notebook(prose, [create_code_cell("x", [])])["cells"]] == sources


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("aB1 -_*$é.", max_size=4) | st.just("Cover")))
def test_every_slide_has_a_unique_anchor(titles):
    anchors = [get_anchor(heading) for heading in add_anchors([Heading(2, title) for title in titles])]
    assert len({*anchors, "cover"}) == len(titles) + 1
    assert all(anchor[0].isalpha() for anchor in anchors)
