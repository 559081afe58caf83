"""Tests of execution: outputs, cache invalidation and error reports."""

import json
import shutil

import pytest

from coursekit.build.documents import find_inline_random_draws, find_unpublished_files, load_and_execute
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.parsing.blocks import find_cells


def format_cell(code):
    return f"```{{python}}\n{code}\n```\n\n"


def execute_deck(small_course, deck=None):
    if deck:
        small_course.write("slides/a.qmd", deck)
    return load_and_execute(Course(small_course.root), small_course.root / "slides/a.qmd")


def get_printed_text(small_course, deck=None):
    return "".join(
        output.get("text", "")
        for output in find_cells(execute_deck(small_course, deck)[0].blocks)[-1].outputs
    ).strip()


@pytest.mark.parametrize(
    "code",
    [
        "import glob; print(len(glob.glob('marks/*')))",
        "import subprocess, sys\nscript = 'import os, sys; print(len(os.listdir(sys.argv[1])))'\n"
        "subprocess.run([sys.executable, '-c', script, 'marks']);",
        "from pathlib import Path; print(1 + Path('marks', '2').exists())",
        "import os; print(1 + os.path.isfile('marks/2'))",
        "try:\n    open('marks/2')\n    print(2)\nexcept OSError:\n    print(1)",
    ],
)
def test_new_file_invalidates_the_cache(small_course, code):
    for count in "12":
        small_course.write(f"slides/marks/{count}", "")
        assert get_printed_text(small_course, format_cell(code)) == count


def test_only_dependencies_invalidate_the_cache(small_course, monkeypatch, caplog):
    small_course.write("n.txt", "5")
    deck = format_cell(
        "import os\ntry:\n    from helper import N\nexcept ImportError:\n    N = 0\n"
        "print(1, file=open('../out.txt', 'w'))\nprint(N, open('../n.txt').read(), os.getenv('TERM_NAME'))"
    )
    assert get_printed_text(small_course, deck) == "0 5 None"
    for name, text, expected in [
        ("slides/helper.py", "N = 1", "1 5 None"),
        ("slides/helper.py", "N = 2", "2 5 None"),
        ("n.txt", "6", "2 6 None"),
        ("_environment", "TERM_NAME=spring", "2 6 spring"),
    ]:
        small_course.write(name, text)
        assert get_printed_text(small_course) == expected
    monkeypatch.setenv("TERM_NAME", "autumn")
    assert get_printed_text(small_course) == "2 6 autumn"
    caplog.set_level("INFO", "coursekit")
    caplog.clear()
    monkeypatch.setenv("UNRELATED", "1")
    (small_course.root / "out.txt").unlink()
    execute_deck(small_course, "More words.\n\n" + deck)
    assert caplog.messages == []
    small_course.write("requirements.lock", "numpy==0")
    execute_deck(small_course)
    assert caplog.messages == ["Running slides/a.qmd"]


@pytest.mark.parametrize(
    ("deck", "message"),
    [
        ("One\n`{python} missing`", "a.qmd:2: this inline expression failed\n +missing\nNameError"),
        (
            format_cell("#| echo: true\nx = 1\ny = 2 +* 3"),
            r"a.qmd:4: this cell failed\n +y = 2 \+\* 3\nSyntaxError: invalid syntax$",
        ),
        (format_cell("import os\nos._exit(1)"), "Python stopped"),
        (format_cell("import seaborne"), "install it with: course add seaborne"),
        (format_cell("#| error: true\nraise KeyboardInterrupt"), "KeyboardInterrupt"),
        (
            format_cell("import signal\ntry:\n    signal.raise_signal(signal.SIGINT)\nexcept:\n    pass"),
            "interrupted",
        ),
        (f"::: claims\n{format_cell('secret = 1')}:::\n`{{python}} secret`", "NameError"),
    ],
)
def test_failure_is_reported_and_not_cached(small_course, deck, message):
    with pytest.raises(CourseError, match=message):
        execute_deck(small_course, deck)
    assert not list(small_course.root.glob(".build/runs/*/*.json"))


def test_outputs_and_inline_values_match_jupyter(small_course):
    document, _ = execute_deck(
        small_course,
        format_cell(
            "from IPython.display import clear_output, display\n"
            "for n in 1, 2:\n    clear_output(wait=True)\n    print(n)"
        )
        + format_cell("import os\nprint('a')\nos.system('echo b')\nprint('c')")
        + format_cell("shown = display(1, display_id=True)\nshown.update(2)")
        + format_cell(
            "#| fig-subcap: ['n is `{python} n`', b]\nimport matplotlib.pyplot as plt\nplt.title('Rising')"
        )
        + """$b = `{python} f"{-77.099:.2f}"`$, `{python} f"{0.1155:.2f}"`, $$`{python} f"{1234:,} 5%"`$$""",
    )
    cleared, mixed, updated, plot = find_cells(document.blocks)
    assert [output["text"].split() for cell in (cleared, mixed) for output in cell.outputs] == [
        ["2"],
        ["a", "b", "c"],
    ]
    assert [output["data"] for output in updated.outputs] == [{"text/plain": "2"}]
    assert plot.options["fig-subcap"] == ["n is 2", "b"]
    assert [bool(output["metadata"].get("incidental")) for output in plot.outputs] == [True, False]
    assert document.blocks[-1].text == r"$b = -77.10$, 0\.12, $$1{,}234\ 5\%$$"


def test_claims_are_evaluated_and_a_public_check_gets_the_answer_key(small_course):
    claims = format_cell("import lessonlib as ll\nll.claim(1 > 2, 'one wins')\nll.expect('half', 0.5)")
    deck = f"::: claims\n{claims}:::\n" + format_cell(
        "from lessonlib import check as mark\nmark('half', 1 / 2)  # ..."
    )
    assert get_printed_text(small_course, deck).startswith("Correct")
    document, run = execute_deck(small_course)
    assert [tuple(claim) for claim in run.claims] == [("one wins", False)]
    assert "one wins" not in repr(document)


def test_edit_renders_only_the_changed_figures(small_course):
    def render_figures(settings):
        document, _ = execute_deck(
            small_course,
            format_cell(
                f"import lessonlib as ll\nll.use_style()\nunit, top = {settings}\n"
                "def tick(value, _): return unit"
            )
            + format_cell("ll.scatter([1, 2, 3], [1, 2, 4])")
            + format_cell("ll.scatter([1, 2, 3], [1, 2, top])")
            + format_cell("ll.scatter([1, 2], [1, 2]).xaxis.set_major_formatter(tick)"),
        )
        record = json.loads(small_course.read(".build/runs/slides/a.qmd.public.json"))
        return set(record["result"]["figure_cache"]), [
            cell.outputs[0]["data"]["image/svg+xml"] for cell in find_cells(document.blocks)[1:]
        ]

    keys, before = render_figures("'cm', 3")
    new_keys, after = render_figures("'km', 9")
    assert len(keys & new_keys) == 1
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, False]
    shutil.rmtree(small_course.root / ".build")
    assert render_figures("'km', 9")[1] == after


def test_unpublished_input_files_are_reported(small_course):
    for name in ("slides/marks.csv", "slides/roster.csv", "data/mine.csv"):
        small_course.write(name, "a\n1")
    small_course.write("slides/helper.py", "")
    small_course.write("data/labelled.csv", "a\n1")
    small_course.write("data/labelled.toml", 'a = { label = "A" }')
    document, run = execute_deck(
        small_course,
        format_cell("import helper, lessonlib as ll, pandas as pd\nm = ll.load('mine')\nll.scatter(m.a, m.a)")
        + format_cell("pd.read_csv('marks.csv')")
        + format_cell("#| include: false\nimport os\nroster = pd.read_csv('roster.csv')"),
    )
    helper, marks = map(str, find_unpublished_files(document, run, {"data/mine.csv"}))
    assert "a.qmd:1: the student's notebook will not run: it needs slides/helper.py" in helper
    assert 'put it in data/ and read it with ll.load("marks")' in marks


def test_inline_random_draw_before_a_cell_is_reported(small_course):
    setup = format_cell(
        "import numpy as np, random; unseeded = random.SystemRandom()\n"
        "rng = np.random.default_rng(1)\ndraw = lambda: rng.normal()"
    )
    expressions = "`{python} 1 + 1`\n\n`{python} draw()`\n\n`{python} np.random.rand()`\n\n"
    _, run = execute_deck(small_course, setup + expressions + format_cell("draw()") + "`{python} draw()`")
    assert [str(diagnostic).split(": ")[0] for diagnostic in find_inline_random_draws(run)] == [
        "slides/a.qmd:9",
        "slides/a.qmd:11",
    ]


def test_private_blocks_are_isolated_even_through_a_function(small_course):
    setup = format_cell("import lessonlib as ll\nitems = [1]\ndef mutate():\n    items.append(2)")
    first, second = (
        f"::: claims\n{format_cell(code)}:::\n\n" for code in ("mutate()", "ll.claim(items == [1], 'a')")
    )
    assert execute_deck(small_course, setup + first + format_cell("1") + second)[1].claims == [("a", True)]


def test_public_claim_after_the_last_private_block_is_recorded(small_course):
    deck = (
        format_cell("from lessonlib import claim as state, expect as set_answer")
        + f"::: claims\n{format_cell('state(True, str(1))')}:::\n\n"
        + format_cell("state(False, '2')\nset_answer('n', 3, {'Too few.': 2})")
    )
    document, run = execute_deck(small_course, deck)
    assert run.claims == [("1", True), ("2", False)]
    assert run.expectations == {"n": (3, [("Too few.", 2)], 0)}
    assert execute_deck(small_course) == (document, run), "the cached result must equal the fresh one"


def test_file_read_by_native_code_invalidates_the_cache(small_course, tmp_path, caplog):
    outside_path = tmp_path / "outside.csv"
    deck = format_cell(
        "import polars as pl\nname = 'marks'\n"
        f"paths = f'../tables/{{name}}-*.' + 'csv', {str(outside_path)[:-1]!r} + 'v'\n"
        "print(*(pl.scan_csv(path).collect()['a'].sum() for path in paths))"
    )
    outside_path.write_text("a\n7")
    for name, value, expected in [("marks-1", 1, "1 7"), ("marks-1", 2, "2 7"), ("marks-2", 3, "5 7")]:
        small_course.write(f"tables/{name}.csv", f"a\n{value}")
        assert get_printed_text(small_course, deck) == expected
    outside_path.write_text("a\n8")
    assert get_printed_text(small_course) == "5 8"
    caplog.set_level("INFO", "coursekit")
    caplog.clear()
    small_course.write("slides/b.qmd", "Another deck")
    execute_deck(small_course)
    assert caplog.messages == []


def test_default_libraries_add_no_dependency_on_the_whole_tree(small_course):
    code = (
        "import sqlite3, lessonlib as ll, scipy.stats, statsmodels.formula.api as smf\nll.use_style()\n"
        "lakes = ll.lakes()\nll.scatter(lakes.tree_density, lakes.debris_area)\n"
        "smf.ols('debris_area ~ tree_density', lakes).fit().summary()"
    )
    kinds = {dependency.kind for dependency in execute_deck(small_course, format_cell(code))[1].dependencies}
    assert "content" in kinds
    assert "tree" not in kinds
