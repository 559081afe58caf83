"""In the browser, each earlier name has the value that it had in the render, or a reason for its absence.

One deck holds every case. It runs once with the real libraries, and its cells once with the shims.
"""

import ast
import json
import random
from dataclasses import replace

import pytest

from coursekit.build.documents import load_and_execute
from coursekit.config.project import Course
from coursekit.live.cells import add_edit_buttons, attach_setup, find_browser_mismatches, find_editable_cells
from coursekit.parsing.blocks import find_cells
from lessonlib.browser.context import CellContext
from lessonlib.browser.history import find_read_names, find_required_statements

SETUP_CODE = """import numpy as np, pandas as pd, scipy.stats as stats
import statsmodels.formula.api as smf
import matplotlib.pyplot as plt
import lessonlib as ll
ll.use_style()
lakes = ll.lakes()
trees, debris = lakes.tree_density, lakes.debris_area"""
# Earlier code, and a cell whose output must match the render's.
MATCHING_CASES = [
    ("", "len(lakes), round(trees.std(), 2)"),
    ("", "lakes[lakes.cabin_density > 5][['lake', 'debris_area']].head()"),
    ("", "ll.scatter(trees, debris)\nll.add_fit(ll.fit(trees, debris))"),
    ("", "plt.hist(trees)"),
    ("", "print(1)\ndisplay(ll.fit(trees, debris))\n2;  # hidden"),
    ("", "#| error: true\nprint('before')\n1 / 0"),
    ("X = np.ones((2, 2)); col = X[:, 1]; col -= 1", "X"),
    ("X = np.ones((2, 2)); col = X[:, 1]", "col -= 1\nX"),
    ("a = [0]; box = [[0]]; box[0] = a; a[0] = 5", "box"),
    ("a = np.zeros(2); fill = a.fill; fill(3)", "a"),
    ("def bump(v):\n    v += 1\na = np.zeros(2)\nbump(a)", "a"),
    ("a = 1\nfor a in []:\n    pass\nif False:\n    a = 2", "a"),
    ("def f():\n    return g()\ndef g():\n    return k\nk = 1\nk = 2", "f()"),
    ("n = 0\ndef f():\n    global n\n    n = 4\nf()", "n"),
    ("def f(seen=[]):\n    seen.append(1)\n    return len(seen)\nf()", "f()"),
    ("class A:\n    def f(self):\n        return k\nthing = A()\nk = 3", "thing.f()"),
    ("g = np.random.default_rng(1)\nunused = g.beta(1, 2)", "g.normal()"),
    ("g = ll.RStream(1)\ng.normal(0, 1, 3)", "g.normal(0, 1, 1)"),
    ("g = (i for i in range(9))\nnext(g)", "next(g)"),
    ("np.random.seed(3)\nnp.random.rand()", "np.random.rand()"),
    ("big = np.zeros(3_000_000); view = big[:2]; view += 1", "big.sum()"),
    ("big = np.zeros(3_000_000); view = big[:2]; big += 1", "view"),
    ("held = [np.zeros(2)]; box = [held]; held[0] = held[0] + 0; view = held[0][:1]; view += 1", "box"),
    ("held = [np.zeros(2)]; held[0] = held[0] + 0; view = held[0][:1]; held[0][0] = 5", "view"),
    ("whole = np.zeros(4); held = {'left': whole[:3]}; right = whole[1:].T; del whole; right += 1", "held"),
    (
        "one = np.random.default_rng(1); twin = np.random.Generator(one.bit_generator); one.normal()",
        "twin.normal()",
    ),
    (
        "deep = []\nfor i in range(5000):\n    deep = [deep]\ndeep.append(10**5000)",
        "size = len(deep)\ndel deep\nsize",
    ),
    ("import decimal\ndecimal.getcontext().prec = 5", "decimal.Decimal(1) / 3"),
    ("from math import *", "tau"),
    ("t = lakes.copy(); u = t; u['z'] = 1", "t.columns"),
    ("a = stats.norm.cdf(1)\na = 2", "a"),
    (
        "fit = ll.fit(trees, debris)\nboth = fit.se, smf.ols('debris_area ~ 1', lakes).fit()",
        "fit, len(lakes)",
    ),
    ("ax = ll.scatter(trees, debris)\nax.set_xlim(0, 9)\nlimits = ax.get_xlim()", "[*map(float, limits)]"),
    ("cut = 1500", "len(lakes.query('tree_density > @cut'))"),
    ("#| include: false\n#| publish-code: true\nitems = []\nitems.append(1)", "items"),
]
# Earlier code, a cell, and a substring of the error that it must report.
UNSUPPORTED_CASES = [
    ("", "smf.ols", "smf comes from earlier code that has not run here. statsmodels is not available"),
    (
        "model = smf.ols('debris_area ~ 1', lakes).fit()\nn = int(model.nobs)",
        "n",
        "statsmodels is not available",
    ),
    ("X = np.ones((2, 2)); col = X[:, 1]; col -= stats.norm.cdf(0)", "X", "X comes from earlier code"),
    ("g = np.random.default_rng(1)\nstats.norm.rvs(random_state=g)", "g.normal()", "scipy is not available"),
    ("out = []\nfor i in range(2):\n    out.append(stats.norm.cdf(i))", "len(out)", "scipy is not available"),
    ("t = lakes.copy()\nt.drop(columns='lake', inplace=True)", "t.shape", "pandas in the browser"),
    ("try:\n    a = stats.norm.cdf(0)\nexcept Exception:\n    a = 0", "a", "scipy is not available"),
    ("", "try:\n    import scipy\nexcept Exception:\n    pass\n1", "scipy is not available"),
    ("a = [2, 1]\n%time a.sort()", "a", "IPython syntax"),
    ("", "%precision\n1", "IPython syntax"),
    ("", "len(open('01-a.qmd').read())", "files are not available"),
    ("", "if not hasattr(pd, 'merge'):\n    input()\n1", "input() is not supported"),
    ("#| include: false\nmarks = len('secret')", "marks", "The author has not published that code."),
    ("limit = 1\n```\n\n```{python}\n#| include: false\nlimit = len('secret')", "limit", "not published"),
    ("np.random.seed(1)\nstats.norm.rvs()", "np.random.rand()", "The state of np.random"),
]
STATEMENTS = [
    *("{0} = {1} + {2}", "{0} = {1}", "{0} = {1}[::-1]", "{0} += {1}", "{0}[0] = {1}.sum()", "{0}.sort()"),
    *("if {1}[0] % 2: {0} = np.arange(3.)", "def f(): return {0} * 2", "def f(): {0}[1] += 1; return {1}"),
    *("{0} = f()", "{0}[2] = stats.norm.cdf({1}[0])", "{0} = stats.rankdata({1})", "g.shuffle({0})"),
]


def generate_case(seed):
    rng = random.Random(seed)
    *lines, last = [rng.choice(STATEMENTS).format(*rng.choices("abc", k=3)) for _ in range(8)]
    setup_code = (
        "a, b, c = (np.arange(3.) + i for i in range(3))\ng = np.random.default_rng(1)\ndef f(): return a"
    )
    return "\n".join([setup_code, *lines]), f"{last}\nprint({rng.choice('abc')})"


RANDOM_CASES = [generate_case(seed) for seed in range(60)]
PRIVATE_CELLS = """
```{python}
#| include: false
password = "secret"
```

```{python}
shown = 1
```

::: instructor
```{python}
shown = "secret"
```
:::

```{python}
#| live: true
shown
```

```{python}
#| live: true
#| eval: false
never
```

```{python}
#| edit: false
"withheld"
```

```{python}
import sys
while "scipy" not in sys.modules:
    pass
print("only the browser's Python is slow at this")
```

::: exercise
```{python}
ll.check("sum", ...)
```

::: claims
```{python}
ll.expect("sum", 12.5)
```
:::
:::
"""


def format_cell(code):
    return f"```{{python}}\n{code}\n```\n\n" if code else ""


@pytest.fixture(scope="module")
def deck(make_course):
    small_course = make_course()
    cases = "".join(
        format_cell(case[0]) + format_cell(case[1])
        for case in RANDOM_CASES + MATCHING_CASES + UNSUPPORTED_CASES
    )
    small_course.write(
        "slides/01-a.qmd",
        f"---\ntitle: A\n---\n\n## Cases\n\n{format_cell(SETUP_CODE)}{cases}{PRIVATE_CELLS}",
    )
    course = Course(small_course.root)
    document, run = load_and_execute(course, small_course.root / "slides/01-a.qmd")
    return course, document, run.answer_key


@pytest.fixture(scope="module")
def mismatches_by_case(deck):
    """The browser mismatch of each case's second cell."""
    results, mismatches = iter(find_browser_mismatches(*deck)[1:]), {}
    for earlier, code, *_ in RANDOM_CASES + MATCHING_CASES + UNSUPPORTED_CASES:
        cell_count = (format_cell(earlier) + format_cell(code)).count("```{python}")
        mismatches[earlier, code] = [next(results) for _ in range(cell_count)][-1]
    return mismatches


@pytest.mark.parametrize("case", MATCHING_CASES)
def test_cell_output_matches_the_render(mismatches_by_case, case):
    assert mismatches_by_case[case] == ""


@pytest.mark.parametrize(("earlier", "code", "reason"), UNSUPPORTED_CASES)
def test_unavailable_name_has_a_reason(mismatches_by_case, earlier, code, reason):
    assert reason in mismatches_by_case[earlier, code]
    assert "notebook" in mismatches_by_case[earlier, code]


def test_random_programs_match_or_are_unsupported(mismatches_by_case):
    unsupported = [case for case in RANDOM_CASES if mismatches_by_case[case]]
    assert [
        (case, mismatches_by_case[case])
        for case in unsupported
        if "scipy is not available" not in mismatches_by_case[case]
    ] == []
    assert 15 < len(unsupported) < len(RANDOM_CASES) - 15


def test_only_matching_cells_are_editable(deck):
    editable = {
        cell.code: cell
        for cell in find_cells(add_edit_buttons(deck[1], find_editable_cells(*deck)).blocks)
        if cell.options.get("edit")
    }
    assert {"plt.hist(trees)", 'll.check("sum", ...)'} <= editable.keys()
    assert not {"smf.ols", "cut = 1500", "shown", "never", '"withheld"'} & editable.keys()
    assert not any("slow" in code for code in editable)


def test_different_text_or_plot_is_a_mismatch(deck):
    course, document, answer_key = deck
    changes = {"tau": "tau + 0.001", "plt.hist(trees)": "plt.hist(trees + 1)"}
    blocks = [replace(cell, code=changes.get(cell.code, cell.code)) for cell in find_cells(document.blocks)]
    mismatches = find_browser_mismatches(course, replace(document, blocks=blocks), answer_key)
    changed = [
        mismatch for cell, mismatch in zip(blocks, mismatches, strict=True) if cell.code in changes.values()
    ]
    assert [mismatch.partition(":")[0] for mismatch in changed] == ["differs", "differs"]


@pytest.fixture(scope="module")
def context(deck):
    (live,) = [cell for cell in find_cells(attach_setup(deck[1].blocks)) if cell.options.get("live")]
    return CellContext.deserialize(live.options["setup"])


def test_setup_has_no_private_code(context):
    assert "shown = 1" in json.dumps(context)
    assert "secret" not in json.dumps(context)
    assert "password" not in json.dumps(context)


def test_only_required_statements_are_replayed(context):
    statements = [statement for statements in context.history.values() for statement in statements]
    code = ast.parse("ax = ll.scatter(trees, debris)\nax.set(title=[a for a in 'ab'])").body
    required_code = "\n".join(
        statements[i]["code"] for i in find_required_statements(statements, find_read_names(code))
    )
    assert "ll.lakes()" in required_code
    assert "scatter" not in required_code
    assert "arange" not in required_code
