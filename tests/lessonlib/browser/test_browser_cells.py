"""The outputs of Run. The shims replace the real libraries, so the cells run in a child process."""

import json
import subprocess
import sys

import pytest

from lessonlib.browser.context import CellContext
from lessonlib.browser.outputs import find_output_difference

SORT_WITH_TIES = "[ll.penguins().sort_values('body_mass').body_mass.iloc[0] for _ in range(2)]"
PROGRAM = """
import json, sys
from lessonlib.browser import cells
jobs = json.load(sys.stdin)
cells.install_shims()
cells.preload_imports(jobs[0][0], "")
for setup, code, edited_cells in jobs:
    outputs = []
    cells.run(setup, code, json.dumps(edited_cells), lambda *output: outputs.append(output))
    print(json.dumps(outputs))
"""
IMPORTS = {"code": "import numpy as np, lessonlib as ll", "reads": [], "binds": ["np", "ll"]}
# A cell, the kind of its last output, and a substring of that output. They run in this order.
CASES = [
    ("print('one')\n1 + 1", "result", "2"),
    ("print('shown')\n2;", "stdout", "\n"),
    ("np.log(0);", "stderr", "\n"),
    ("ll.lakes().head(1)", "table", '[["Bay"], ["0"], ["1270"]'),
    (
        "ll.table({ll.Markdown(r'a $\\hat b$'): ['x|$y$']})",
        "table",
        r'[[["a ", "\\hat b", ""]], [["x|$y$"]]]',
    ),
    ("ll.matrix([[1, 2]])", "math", "bmatrix"),
    ("ll.num(-1.5)", "result", "−1.50"),
    ("ll.scatter([1, 2], [3, 4])", "figure", "<svg"),
    ("help(ll.slope)\nprint('done', end='')", "stdout", "done"),
    ("help(ll.lakes().mean)", "error", "help() for pandas"),
    ("name = input('Name?')", "error", "input() is not supported"),
    ("ll.fit?", "error", "try help(name)"),
    ("x = 1\nx +", "error", "Line 2: x +\nSyntaxError"),
    ("def f():\n    return 1 / 0\nf()", "error", "Line 3: f()\nLine 2: return 1 / 0\nZeroDivisionError"),
    ("import nonesuch", "error", "nonesuch is not available in the browser. Use the lecture's notebook"),
    ("from pandas import merge", "error", "pandas"),
    ("plt.plot([1])", "error", "Begin with: import matplotlib.pyplot as plt"),
    ("smf.ols", "error", "statsmodels is not available"),
    ("ll.lakes().trees", "error", "'trees' is not a column (lake, cabin_density"),
    ("ll.lakes().lake.map(lambda name: 1 / 0)", "error", "ZeroDivisionError"),
    (
        "while True:\n    try:\n        print('more')\n    except Exception:\n        pass",
        "error",
        "Stopped after",
    ),
    ("ll.lakes().sort_values('debris_area').lake.iloc[-1]", "result", "Crampton"),
    (SORT_WITH_TIES, "result", "2700.0"),
    ("np.argsort([2, 1, 2], kind='stable'), np.argsort([2, 1])", "result", "[1, 0, 2]), array([1, 0])"),
    ("np.array([1], dtype='int32')", "error", "dtype int32 is not supported"),
    ("import pandas as pd\npd.options.display.precision = 2\npd.Series([1 / 3])", "result", "0.33\n"),
    ("import pandas as pd\npd.Series([1 / 3])", "result", "0.333333\n"),
    ("import pandas as pd\npd.set_option('display.chop_threshold', 1)\npd.Series([0.5])", "error", "chop_"),
    ("calls = []\nnp.fromfunction(lambda i: calls.append(1) or i, (2,), dtype=int)\ncalls", "result", "[1]"),
    ("items = [*range(9)]\nnp.random.default_rng(1).shuffle(items)\nitems[:3]", "result", "[7, 0, 1]"),
    ("np.add(np.ones(1, np.uint8), 1).dtype, np.array([1], object)[0]", "result", "(dtype('uint8'), 1)"),
    ("raise SystemExit", "error", "SystemExit"),
    ("ll.slope = ll.mine = np.pi = 2\nnp.set_printoptions(precision=1)\nll.axes()\n1 / 0", "error", "Zero"),
    (
        "callable(ll.slope), hasattr(ll, 'mine'), np.array([np.pi])",
        "result",
        "(True, False, array([3.14159265]))",
    ),
    ("lakes = ll.lakes()\nlakes.loc[0, 'tree_density'] = 0\nlakes.tree_density[0]", "result", "(0)"),
    ("ll.lakes().tree_density[0]", "result", "(1270)"),
]


@pytest.fixture(scope="module")
def outputs():
    setup = CellContext({"0": [IMPORTS | {"alters": [], "calls": {}}]}, "", [], [7.6, 5.2]).serialize()
    codes = [code for code, _, _ in CASES]
    jobs = json.dumps([(setup, code, []) for code in codes])
    lines = subprocess.check_output([sys.executable, "-c", PROGRAM], input=jobs, text=True)
    return dict(zip(codes, map(json.loads, lines.splitlines()), strict=True))


@pytest.mark.parametrize(("code", "kind", "text"), CASES)
def test_cell_outputs_its_value_or_error(outputs, code, kind, text):
    assert outputs[code][-1][0] == kind
    assert text in outputs[code][-1][1]


def test_help_shows_the_formula(outputs):
    assert any("Sxy / Sxx" in text for _, text in outputs["help(ll.slope)\nprint('done', end='')"])


@pytest.mark.parametrize(
    ("expected", "actual", "is_equivalent"),
    [
        ("0.30000000000000004", "0.3", True),
        ("-1.2e-15", "3.1e-16", True),
        ("[1,\n 2]", "[1, 2]", True),
        ("400.18", "387.47", False),
        ("0.1155", "0.1156", False),
        ("-2.5", "2.5", False),
        ("16", "6", False),
        ("a\nb", "a", False),
    ],
)
def test_comparison_ignores_only_last_digits_and_whitespace(expected, actual, is_equivalent):
    assert (find_output_difference([{"text": expected}], [{"text": actual}]) == "") == is_equivalent


def test_unstable_sort_warns_about_ties_once_per_run(outputs):
    for code in (SORT_WITH_TIES, "ll.lakes().sort_values('debris_area').lake.iloc[-1]"):
        assert str(outputs[code]).count("values are tied") == 1
    assert "tie" not in str(outputs["np.argsort([2, 1, 2], kind='stable'), np.argsort([2, 1])"])
