"""Withheld source and its data are not published, and a notebook that needs them says so."""

import json

import pytest

from coursekit.build.documents import NOTEBOOK_NOTICE, find_published_datasets, load_and_execute, load_sources
from coursekit.build.wheel import collect_wheel_contents
from coursekit.config.project import Course
from coursekit.execution.runner import Runner
from coursekit.parsing.blocks import find_cells

PREAMBLE = "import os, numpy as np, pandas as pd, lessonlib as ll"
# Public setup, a hidden cell, a later public cell, and the withheld name that this needs, if any.
CASES = [
    ("", "a, SECRET = 1, 'SECRET'", "a", "a"),
    ("", "b = 'SECRET'", "b = 2\nb", None),
    ("", "import math  # SECRET\nfrom math import tau", "math.pi, tau", None),
    ("", "import SECRET_module as own", "own.N", "own"),
    ("c = [1]", "c.append(len('SECRET'))", "c", "c"),
    ("d = np.ones(3)", "SECRET_view = d[:1]\nSECRET_view += 1", "d", "d"),
    ("e = [1]", "SECRET = e + ['SECRET']", "e", None),
    ("", "SECRET_k = 2\ndef f():\n    return SECRET_k", "f()", "SECRET_k"),
    ("def g():\n    return h", "h = len('SECRET')", "g()", "h"),
    ("", "answer = 'SECRET'", "def mark(answer):\n    return answer", None),
    ("", "cut = 900  # SECRET", "len(ll.lakes().query('tree_density > @cut'))", "cut"),
    ("", "w = [2, 1]  # SECRET", "%time w.sort()", "w"),
    ("", "SECRET = np.random.rand()", "np.random.rand()", "np.random"),
    ("", "SECRET = np.random.rand()", "np.random.seed(2)\nnp.random.rand()", None),
    ("", "os.environ['KEY'] = 'SECRET'", "os.environ.get('HOME') is None", None),
    ("", "os.environ['KEY'] = 'SECRET'", "len(os.environ['KEY'])", "$KEY"),
    ("", "open('out.txt', 'w').write('SECRET')", "len(open('out.txt').read())", "slides/out.txt"),
    ("", "ll.use_style()  # SECRET", "1", None),
]


def format_cell(code):
    return f"```{{python}}\n{code}\n```\n\n"


def execute_deck(small_course, text):
    small_course.write("slides/a.qmd", text)
    return load_and_execute(Course(small_course.root), small_course.root / "slides/a.qmd")


@pytest.fixture(scope="module")
def cases_deck(make_course):
    """Execute all of `CASES` as one deck. Return the document, the run and each hidden cell's location."""
    small_course, text, locations = make_course(), format_cell(PREAMBLE), []
    small_course.write("slides/SECRET_module.py", "N = 1")
    for setup, hidden, later, _ in CASES:
        text += format_cell(setup)
        locations.append(f"slides/a.qmd:{text.count('\n') + 1}")
        text += format_cell(f"#| include: false\n{hidden}") + format_cell(later)
    return *execute_deck(small_course, text), locations


def test_document_keeps_only_the_imports_of_hidden_cells(cases_deck):
    document = cases_deck[0]
    assert "SECRET" not in repr(document.blocks)
    assert NOTEBOOK_NOTICE in repr(document.blocks[0])
    hidden_code = [cell.code for cell in find_cells(document.blocks) if cell.is_hidden and cell.code]
    assert hidden_code == ["import math\nfrom math import tau"]


def test_diagnostics_name_exactly_the_needed_cells(cases_deck):
    _, run, locations = cases_deck
    actual = {diagnostic.location.source: diagnostic.message.split("`")[1] for diagnostic in run.diagnostics}
    assert actual == {location: case[3] for location, case in zip(locations, CASES, strict=True) if case[3]}
    assert all("#| publish-code: true" in diagnostic.message for diagnostic in run.diagnostics)


def test_publish_code_overrides_the_default(small_course):
    document, run = execute_deck(
        small_course,
        '## A {visibility="hidden"}\n\n::: content-hidden\n::: hidden\n'
        + format_cell("#| publish-code: true\nk = 2  # shared")
        + format_cell("#| echo: true\nSECRET = 3")
        + ":::\n:::\n\n## B\n\n`{python} SECRET`\n\n"
        + format_cell("#| tags: [remove-cell]\nSECRET += 1")
        + format_cell("#| publish-code: false\n#| echo: true\n#| live: true\nprint(k * SECRET)")
        + format_cell("print(k)"),
    )
    shared, *_, withheld, public = find_cells(document.blocks)
    assert "SECRET" not in repr(document.blocks)
    assert (shared.code, shared.is_hidden) == ("k = 2  # shared", True)
    assert [cell.outputs[0]["text"] for cell in (withheld, public)] == ["8\n", "2\n"]
    assert withheld.options == {"publish-code": False, "echo": False, "edit": False}
    assert run.diagnostics == []
    assert NOTEBOOK_NOTICE not in repr(document.blocks)


def test_only_data_that_published_code_loads_is_published(small_course):
    public_names = {"literal", "computed", "aliased", "shared", "library"}
    private_names = {"hidden", "inline", "claimed", "draft", "library_hidden", "indirect", "unused"}
    for name in public_names | private_names:
        small_course.write(f"data/{name}.csv", "a\n1\n")
    small_course.write(
        "src/lessonlib/own.py",
        "from lessonlib import load\ndef first(): return load('library')\n"
        "def second(): return load('library_hidden')",
    )
    small_course.write("slides/draft.qmd", "---\ndraft: true\n---\n\n" + format_cell("ll.load('draft')"))
    small_course.write(
        "slides/a.qmd",
        format_cell("import lessonlib as ll\nfrom lessonlib import own, load as read\nll.load('literal')")
        + format_cell("#| include: false\nll.load('hidden')[['a']]\nown.second()\nchosen = 'indirect'")
        + format_cell("#| include: false\n#| publish-code: true\nll.load('shared')")
        + format_cell("name = 'comp'\nll.load(name + 'uted'), read('aliased'), own.first()")
        + "`{python} len(ll.load('inline'))`\n\n::: claims\n"
        + format_cell("ll.load('claimed')")
        + ":::\n\n"
        + format_cell("len(ll.load(chosen))"),
    )
    course = Course(small_course.root)
    (deck,) = load_sources(course, instructor=False, with_drafts=False).decks
    wheel = collect_wheel_contents(course, find_published_datasets(Runner(course), deck))
    assert {
        name for name in public_names | private_names if f"lessonlib/data/{name}.csv" in wheel
    } == public_names


def test_literal_loads_need_no_execution(small_course):
    small_course.write("slides/a.qmd", format_cell("ll.load('marks', plain=True)"))
    course = Course(small_course.root)
    (deck,) = load_sources(course, instructor=False, with_drafts=False).decks
    assert find_published_datasets(Runner(course), deck) == {"marks"}
    assert not (course.cache / "runs").exists()


@pytest.mark.slow
def test_built_site_has_the_outputs_and_no_withheld_source(small_course):
    small_course.write(
        "slides/01-a.qmd",
        "---\ntitle: A\n---\n\n"
        + format_cell("#| include: false\nimport math\nAPI_KEY, marks = 'SECRET', [41, 67]")
        + "## Mean\n\n"
        + format_cell("#| live: true\nprint(sum(marks) / 2)")
        + format_cell("#| publish-code: false\n#| echo: true\nprint(len('SECRET') * 111)"),
    )
    result = small_course.build()
    assert [warning.location.source for warning in result.warnings] == ["slides/01-a.qmd:5"]
    paths = [path for path in small_course.site.rglob("*") if path.suffix in (".html", ".json", ".ipynb")]
    assert [path.name for path in paths if NOTEBOOK_NOTICE in " ".join(path.read_text().split())] == [
        "01-a.ipynb"
    ]
    assert [path.name for path in paths if "SECRET" in path.read_text()] == []
    assert "666" in small_course.read("_site/slides/01-a.html")
    cells = json.loads(small_course.read("_site/lectures/01-a.ipynb"))["cells"]
    assert ["".join(output["text"]) for cell in cells for output in cell.get("outputs", [])] == [
        "54.0\n",
        "666\n",
    ]
