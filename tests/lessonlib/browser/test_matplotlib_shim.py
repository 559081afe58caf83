"""The matplotlib shim draws what matplotlib draws, or raises BrowserUnsupportedError."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from model_plots import PLOTS, SETUP

import lessonlib as ll
from lessonlib.browser.matplotlib import colors
from lessonlib.plots.figure_summary import find_figure_difference, summarize_figure

LESSONLIB_CELLS = PLOTS | {
    "fit": "ll.scatter(trees, debris, names=lakes.lake, highlight=['Bay']); ll.add_fit(line, label='fit')",
    "layers": """
ll.scatter(trees, debris); ll.add_band(line, label="95%"); ll.add_band(line, "prediction", label="new")
ll.add_lowess(trees, debris); ll.add_line(0, 0.05); ll.add_point(1500, 100, label="here")
""",
    "squares": "ll.scatter(trees, debris); ll.add_residuals(line); ll.add_squares(line)",
    "panels": "ll.diagnostic_plots(line, names=lakes.lake)",
    "perfect": "ll.qq_plot(ll.fit([1, 2, 3], [2, 4, 6]))",
    "boxes": "ll.binned_boxplots(houses.area, houses.price)",
    "studies": """
left, right = ll.panels(2); studies = ll.repeat_study(300)
ll.histogram(studies.slopes, 0.5, ax=left); ll.interval_ladder(studies, ax=right)
""",
    "shared": """
for ax, k in zip(ll.panels(4, rows=2, sharex=True, sharey=True, titles="abcd"), range(1, 5)):
    ll.scatter(trees * k, debris, ax=ax)
""",
}
PYPLOT_CELLS = {
    "formats": "plt.plot([1, 3], 'r--o', [0, 1], [2, 5], ':'); plt.plot(debris[3:9]); plt.xlabel('$5 < <b>')",
    "columns": "plt.plot([0, 1], np.eye(2, 3)); plt.plot([0, np.nan, 2, 3], [1, 9, 2, 3], lw=1)",
    "bars": "plt.bar(['a', 'b'], [3, -1], label='one'); plt.bar(['b', 'c'], [1, 2], bottom=1); plt.legend()",
    "counts": "counts = {'a': 2, 'b': 5}; plt.bar(counts.keys(), counts.values())",
    "relabelled": "plt.plot([1e12, 1e12 + 1]); plt.xticks([0, 1], ['a', 'b']); plt.xticks([0, 0.5, 1])",
    "sideways": "plt.barh(['a', 'b'], [3, 1], color=['teal', 'gold']); plt.gca().invert_yaxis()",
    "histogram": "plt.hist(houses.price, bins=20, density=True, edgecolor='w'); plt.axvline(180, color='k')",
    "errors": "plt.errorbar([1, 2], [3, 4], [[1, 2], [3, 1]], 0.2, fmt='o', capsize=4)",
    "where": "x = np.arange(9); plt.fill_between(x, x**2, where=abs(x - 4) > 1); plt.fill_betweenx(x, x, 2)",
    "log": "ll.scatter(trees, debris).set(yscale='log', title='Logs'); plt.axhspan(10, 20, alpha=0.2)",
    "words": """
_, (left, right) = plt.subplots(1, 2, figsize=(12, 5), width_ratios=[2, 1], layout="constrained")
left.plot([0, 1], label="rise"); left.legend(title="Key"); left.text(0.5, 0.2, "two\\nlines", rotation=30)
left.annotate("here", (0.5, 0.5), (0.1, 0.7), arrowprops={"arrowstyle": "->"}); plt.suptitle("Both")
right.scatter([1, 2], [1, 3], s=[50, 300], c=["red", "C2"], marker="*"); right.set_aspect("equal")
""",
}
UNSUPPORTED_CELLS = [
    "plt.imshow([[1]])",
    "plt.gca().twinx()",
    "plt.plot([1], drawstyle='steps')",
    "plt.plot([1], color='papayawhip')",
    "plt.scatter([1, 2, 3], [1, 2, 3], c=[0, 0.5, 1])",
    "plt.xlabel('$x^2$')",
    "plt.yscale('symlog')",
    "plt.hist([1, 2], width=3)",
    "plt.hist([1, 2], cumulative=True)",
    "plt.plot(np.arange(2).astype('datetime64[D]'))",
    "plt.rcParams['axes.xmargin'] = 0",
    "from matplotlib.patches import Circle",
    "plt.plot(np.arange(10**6))",
]


def generate_calls(seed):
    """Return a few calls in random order, since limits and colours depend on the earlier calls."""
    rng = random.Random(seed)

    def draw_numbers(n):
        return [round(rng.uniform(-2, 9) * 10 ** (seed % 4 - 1), 2) for _ in range(n)]

    calls = [
        *(
            f"{name}({draw_numbers(3)}, {draw_numbers(3)})"
            for name in ("plot", "scatter", "bar", "barh", "fill", "fill_between")
        ),
        *(f"{name}({draw_numbers(1)[0]})" for name in ("axhline", "axvline")),
        *(f"{name}(*{draw_numbers(2)})" for name in ("axhspan", "axvspan", "set_xlim", "set_ylim")),
        *[
            f"hist({draw_numbers(9)})",
            f"vlines({draw_numbers(2)}, 0, {draw_numbers(2)})",
            f"set_xticks({sorted(draw_numbers(2))})",
        ],
        *[
            f"set_ylim(top={draw_numbers(1)[0]})",
            "margins(0.2)",
            "invert_xaxis()",
            f"plot(*{draw_numbers(2)}, 'o')",
        ],
    ]
    return "ax = ll.axes()\n" + "\n".join(f"ax.{call}" for call in rng.sample(calls, rng.randint(1, 5)))


CELLS = LESSONLIB_CELLS | PYPLOT_CELLS | {f"any {seed}": generate_calls(seed) for seed in range(60)}


def run_cells(host, cells):
    command = [sys.executable, Path(__file__).with_name("drawing_host.py"), host]
    request, env = json.dumps([SETUP, cells]), os.environ | {"MPLBACKEND": "agg"}
    return json.loads(subprocess.check_output(command, input=request, text=True, env=env))


@pytest.fixture(scope="module")
def real():
    return run_cells("real", CELLS)


@pytest.fixture(scope="module")
def shim():
    return run_cells("shim", CELLS | {code: code for code in UNSUPPORTED_CELLS})


@pytest.mark.parametrize("name", CELLS)
def test_shim_plots_the_same_data_in_the_same_colors(real, shim, name):
    assert (real[name].get("error"), shim[name].get("error")) == (None, None)
    assert not find_figure_difference(real[name]["plotted"], shim[name]["plotted"]), CELLS[name]
    for expected, actual in zip(real[name]["appearance"], shim[name]["appearance"], strict=True):
        assert np.array(actual["colors"]) == pytest.approx(np.array(expected["colors"])), CELLS[name]


@pytest.mark.parametrize("name", LESSONLIB_CELLS)
def test_lessonlib_plots_match_the_layout_and_use_theme_colors(real, shim, name):
    for expected, actual in zip(real[name]["appearance"], shim[name]["appearance"], strict=True):
        assert actual["ticks"] == expected["ticks"]
        assert np.array(actual["box"]) == pytest.approx(np.array(expected["box"]), abs=12)
    assert "var(--" in shim[name]["svg"]
    assert not re.search(r"#[0-9a-f]{6}|nan\b", shim[name]["svg"])


def test_point_positions_agree_with_tick_positions(shim, lakes):
    svg = ElementTree.fromstring(shim["fit"]["svg"])
    ticks = {text.text: float(text.get("x")) for text in svg.findall(".//{*}text")}
    points = np.array(
        [
            [float(circle.get(attribute)) for attribute in ("cx", "cy")]
            for circle in svg.findall(".//{*}circle")
        ]
    )
    x_values = 1000 + (points[:, 0] - ticks["1000"]) * 1000 / (ticks["2000"] - ticks["1000"])
    assert x_values == pytest.approx(lakes.tree_density, abs=1)
    assert ll.correlation(points[:, 1], lakes.debris_area) == pytest.approx(-1)


def test_tick_labels_keep_their_positions_and_are_distinct(real, shim):
    x_values, y_values = shim["relabelled"]["appearance"][0]["ticks"]
    assert x_values == real["relabelled"]["appearance"][0]["ticks"][0]
    assert len(set(y_values)) == len(y_values) > 1


def test_label_text_is_escaped(shim):
    assert "$5 < <b>" in ElementTree.fromstring(shim["formats"]["svg"]).itertext()


@pytest.mark.parametrize("code", UNSUPPORTED_CELLS)
def test_unsupported_call_has_a_clear_error(shim, code):
    assert shim[code]["error"].endswith("Use the lecture's notebook for this.")


def test_colors_match_matplotlib():
    for color in [*colors.NAMED_COLORS, "#1a2", "#11223344", "0.3", "none", (0.1, 0.2, 0.3)]:
        assert colors.to_rgba(color) == pytest.approx(mpl.colors.to_rgba(color))


def test_figure_difference_is_detected(lakes):
    def summarize_scatter(y, **style):
        return summarize_figure(ll.scatter(lakes.tree_density, y, **{"ylabel": "y", **style}).figure)

    y = lakes.debris_area.to_numpy(float)
    assert not find_figure_difference(summarize_scatter(y), summarize_scatter(y * (1 + 1e-9)))
    assert "the y of the points" in find_figure_difference(summarize_scatter(y), summarize_scatter(y[::-1]))
    assert "the text" in find_figure_difference(summarize_scatter(y), summarize_scatter(y, ylabel="z"))
    plt.close("all")
