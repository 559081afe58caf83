"""Compare Pyodide's outputs with the render's, as `course check` does on a reading page."""

from urllib.parse import unquote

import pytest

from coursekit.checks.widgets import run_editable_cells
from coursekit.server.static import serve_site

pytestmark = pytest.mark.slow

# Each would overflow, or be rejected, with the 32-bit default integer of NumPy in WebAssembly.
INTEGER_CELLS = [
    "np.prod(range(1, 21)), np.power(10, 12), np.dot([70_000], [70_000]), np.cumprod([70_000, True, 70_000])",
    "np.vander([70_000], 3), np.outer([70_000], [70_000]), np.full(1, 2**40), np.polyval([1, 0, 0], 70_000)",
    "np.vectorize(lambda n: n * n)([70_000]), np.sum([[2**31 - 1], [1]], axis=0), np.left_shift(1, 40)",
    "n = np.arange(3)\nnp.repeat(n, n), n.repeat(n), np.repeat(n, repeats=n), np.bincount(n), np.tile(n, 2)",
    "n.take(n), np.choose(n, [4, 5, 6]), np.add.reduceat(n, n), np.partition(n, n)",
    "n.searchsorted(1, sorter=n), n.repeat(2), np.eye(2, k=1), np.random.default_rng(1).binomial(n, 0.5)",
    "np.delete(n, [0]), np.insert(n, [0, 1], 7), np.roll(n, 1), np.pad(n, 1), np.split(n, [1])",
    "np.unravel_index(n, (2, 2)), np.triu_indices(2, 1), np.block([[1, 2], [3, 4]]), np.kron([1, 2], [3, 4])",
    "np.histogram(n, 2), np.percentile(n, [25, 50]), np.resize(n, 5), np.diff(n, 2), np.linspace(0, 1, 3)",
    "m = np.arange(3)\nnp.put(m, n[:1], 9)\nm.put(n[1:2], 8)\nm, np.bincount([1, 1], minlength=3)",
    "np.random.seed(1)\nnp.random.hypergeometric(n + 3, n + 3, n + 1)",
]
MATCHING_CELLS = [
    "import numpy as np\nimport lessonlib as ll\nll.use_style()\nbirds = ll.penguins().dropna()\nlen(birds)",
    "birds.groupby(['species', 'sex']).body_mass.agg(['mean', 'std'])",
    "print(birds.sample(4, random_state=1).body_mass ** 4)",
    "np.arange(2000) ** 3, np.square([70_000]), np.sum([70_000, 1]) * 70_000",
    "np.array([7e4]).astype(int) ** 2, ((np.arange(3) > 0) * 70_000) ** 2, np.r_[70_000, 1] ** 2",
    "np.random.seed(1)\nnp.random.binomial(np.arange(4), 0.5) * 10**9 * 5, np.where([True], 3 * 10**9, 0)",
    "import pandas as pd\npd.set_option('display.precision', 2)\nbirds.body_mass.to_numpy(int)[:2] ** 3",
    "birds.bill_depth.describe()",
    *INTEGER_CELLS,
    "ll.fit_plot(ll.linear('body_mass ~ flipper_length * species', birds))",
]
# These match the render on the author's computer, but not with 4-byte pointers.
MISMATCHING_CELLS = [
    "import struct\nprint(struct.calcsize('P'))",
    "ll.scatter([1, 2], [3, struct.calcsize('P')])",
]
UNSUPPORTED_CELL = "from scipy import stats\nstats.norm.cdf(0)"


def test_check_runs_each_editable_cell_and_compares_its_text_and_plots(small_course, page):
    cells = "".join(
        f"```{{python}}\n{code}\n```\n\n" for code in [*MATCHING_CELLS, UNSUPPORTED_CELL, *MISMATCHING_CELLS]
    )
    small_course.write("slides/01-a.qmd", f"---\ntitle: A\n---\n\n## Cells\n\n{cells}")
    with serve_site(small_course.build({"lectures/01-a"}).site) as address:
        page.goto(f"{address}lectures/01-a.html")
        codes = page.locator("[data-edit]").evaluate_all("cells => cells.map((cell) => cell.dataset.code)")
        text_mismatch, plot_mismatch = run_editable_cells(page)
    assert [unquote(code) for code in codes] == MATCHING_CELLS + MISMATCHING_CELLS
    assert text_mismatch.endswith('differs: the browser prints "4", not "8"')
    assert "ll.scatter([1, 2]" in plot_mismatch
    assert " differs: " in plot_mismatch
