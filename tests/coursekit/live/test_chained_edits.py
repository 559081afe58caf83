"""A cell that runs after a student's edits gives the result of running the edited lecture from the top."""

import contextlib
import io
import json
import random
import subprocess
import sys

import pytest

from coursekit.build.documents import load_and_execute
from coursekit.config.project import Course
from coursekit.live.cells import attach_setup
from coursekit.parsing.blocks import find_cells

RUNNER = """
import json, sys
jobs = json.load(sys.stdin)
sys.modules["scipy"] = None  # blocks the import
from lessonlib.browser import cells
cells.install_shims()
for setup, code, edited_cells in jobs:
    outputs = []
    cells.run(setup, code, json.dumps(edited_cells), lambda *output: outputs.append(output))
    print(json.dumps(outputs))
"""
PROJECT = [
    "import numpy as np\nimport lessonlib as ll",
    "complete = ll.penguins().dropna()\ntraining = complete.sample(frac=0.75, random_state=1)\n"
    "test = complete.drop(training.index)",
    "fit = ll.linear('body_mass ~ sex + species', training)",
    "errors = test.body_mass.to_numpy() - fit.predict(test)",
    "print(f'{np.sqrt(np.mean(errors**2)):.4g}')",
]
NEW_MODEL = "fit = ll.linear('body_mass ~ sex', training)"
# The cells, the edits by cell index, and a substring of what the last cell must output.
CASES = [
    (PROJECT, {}, "288.4"),
    (PROJECT, {2: NEW_MODEL}, "710.7"),
    (["a = 1", "b = a", "print(b)"], {0: "a = 2", 1: "b = 10 * a"}, "20"),
    (["a = 1", "a = 2", "a = 3", "print(a)"], {1: "a = 5"}, "3"),
    (["a = 1", "b = 0", "a = 2", "print(b)"], {1: "b = a"}, "1"),
    (["a = 1", "a = 2", "print(a)"], {1: "pass"}, "1"),
    (["a = [1]", "b = a.copy()", "b.append(2)", "print(a)"], {1: "b = a"}, "[1, 2]"),
    (["a = [2, 1]", "len(a)", "print(a)"], {1: "a.sort()"}, "[1, 2]"),
    (["a, b = 0, 0", "if a:\n    b = 7", "print(b)"], {0: "a, b = 1, 0"}, "7"),
    (["k = 4", "def f(): return 1", "a = f()", "print(a)"], {1: "def f(): return k"}, "4"),
    (["np.random.seed(1)", "print(np.random.rand())"], {0: "np.random.seed(0)"}, "0.5488"),
    (["a = 1", "a = 1", "print(a)"], {0: "a = 5"}, "1"),
    (["a = [1]", "a.sort()", "print(a)"], {0: "a = [2, 1]"}, "[1, 2]"),
    (["a = 1", "#| include: false\na = len('secret')", "print(a)"], {}, "has not published that code"),
    (["#| include: false\nll.use_style()", "print(ll.axes().spines['top'].get_visible())"], {}, "False"),
    (["a = 1", "print(2)"], {0: "while True: print('again')"}, "2"),
    (["a = 1", "print(a)"], {0: "a = ("}, 'a is not available. Your edit of the earlier cell "a = (" fails.'),
    (["a = 1", "b = a", "print(b)"], {0: "c = 1 / 0\na = 2"}, "It raises ZeroDivisionError"),
    (["a = 1", "print(a)"], {0: "import scipy\na = 2"}, "scipy is not available in the browser. Fix"),
    (["t = ll.lakes()", "1", "print(t.shape)"], {1: "t.dropna(inplace=True)"}, "t is not available"),
    (["t = ll.lakes()", "1", "print(len(t))"], {1: "t.plot()"}, "16\nYour edit"),
]
STATEMENTS = [
    *("{0} = {1} + {2}", "{0} = {1}", "{0} = {1}[::-1]", "{0} += {1}", "{0}[0] = {1}.sum()", "{0}.sort()"),
    *("if {1}[0] % 2: {0} = np.arange(3.)", "def f(): return {0} * 2", "{0} = f()", "{0} = {1}.copy()"),
]


def generate_case(seed):
    """Return random cells, random edits, and the output of the edited cells under plain `exec`."""
    rng = random.Random(seed)
    *sources, first_edit, second_edit = (
        rng.choice(STATEMENTS).format(*rng.choices("abc", k=3)) for _ in range(8)
    )
    setup = "a, b, c = (np.array([3., 1, 2]) * k for k in (1, 2, 5))\ndef f(): return a"
    cells = [setup, *sources, f"print({rng.choice('abc')})"]
    edits = {rng.randint(1, 3): first_edit, rng.randint(1, 6): second_edit}
    with contextlib.redirect_stdout(io.StringIO()) as stdout:
        exec("\n".join(["import numpy as np", *(edits.get(i, code) for i, code in enumerate(cells))]), {})
    return cells, edits, stdout.getvalue()


ALL_CASES = CASES + [generate_case(seed) for seed in range(40)]


@pytest.fixture(scope="module")
def outputs(make_course):
    """The outputs of the last cell of each case. All the cases share one deck."""
    course = make_course()
    sources = [source for cells, _, _ in ALL_CASES for source in cells]
    body = "".join(f"```{{python}}\n#| live: true\n{source}\n```\n\n" for source in sources)
    course.write("slides/01-a.qmd", f"---\ntitle: A\n---\n\n## Cases\n\n{body}")
    document, _ = load_and_execute(Course(course.root), course.root / "slides/01-a.qmd")
    setups, jobs = (cell.options.get("setup") for cell in find_cells(attach_setup(document.blocks))), []
    for cells, edits, _ in ALL_CASES:
        case_setups = [next(setups) for _ in cells]
        edited_cells = [(case_setups[index], source) for index, source in edits.items()]
        jobs.append((case_setups[-1], cells[-1], edited_cells))
    jobs.append((jobs[1][2][0][0], "print(len(training))", [(jobs[1][0], "training = []")]))
    lines = subprocess.check_output([sys.executable, "-c", RUNNER], input=json.dumps(jobs), text=True)
    return [json.loads(line) for line in lines.splitlines()]


@pytest.mark.parametrize("index", range(len(ALL_CASES)))
def test_cell_uses_the_edits_of_earlier_cells(outputs, index):
    cells, edits, expected = ALL_CASES[index]
    texts = [text for _, text in outputs[index]]
    if edits:
        assert texts.pop(0).startswith("Using your edit")
    assert expected in "".join(texts), (cells, edits)
    assert outputs[index][-1][0] != "error" or "fails" in texts[-1] or "not published" in expected


def test_edit_of_a_later_cell_is_ignored(outputs):
    assert outputs[-1] == [["stdout", "250"], ["stdout", "\n"]]
