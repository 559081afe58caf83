"""Test plots by the data that they draw."""

import io
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from plotted_data import get_labels, get_points

import lessonlib as ll

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("course_style")]


def render_svg(ax):
    file = io.StringIO()
    ax.figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def test_scatter_draws_the_data_and_labels_selected_points(lakes):
    ax = ll.scatter(lakes.tree_density, lakes.debris_area, names=lakes.lake, highlight=["Tenderfoot", 0])
    assert_allclose(get_points(ax), [lakes.tree_density, lakes.debris_area])
    assert [(text.get_text(), text.xy) for text in ax.texts] == [
        ("Tenderfoot", (2150, 134)),
        ("Bay", (1270, 121)),
    ]


def test_names_are_not_parsed_as_math():
    ax = ll.scatter(pd.Series([1, 2], name=r"$\oops$"), [1, 2], names={0: "$a_$"})
    assert {r"$\oops$", "$a_$"} <= set(re.findall(r">([^<]+)</text>", render_svg(ax)))


def test_layers_use_the_current_axes(lakes, line):
    ax = ll.scatter(line.x, line.y)
    assert ll.add_line(10, 0.1, color="smooth") is ll.add_lowess(line.x, line.y, span=0.75) is ax
    (x, y), smooth = ax.lines[0].get_data(), ax.lines[1].get_data()
    assert (x[0], x[-1], ax.lines[0].get_color()) == (771, 2150, ll.colors.smooth)
    assert_allclose(y, 10 + 0.1 * x)
    assert_allclose(smooth, ll.lowess(line.x, line.y, 0.75))


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_back_transformed_curve_and_band(lakes, r_values, interval):
    fit, r = ll.fit(lakes.tree_density, np.log(lakes.debris_area), 2), r_values["lakes_log_quadratic"]
    ax = ll.add_fit(fit, x_range=(500, 1600), transform=np.exp)
    ll.add_band(fit, interval, x_range=(500, 1600), transform=np.exp)
    expected = np.exp(r[interval])[[0, -1]]
    assert_allclose([curve.get_ydata()[[0, -1]] for curve in ax.lines], expected.T)
    assert np.isclose(ax.collections[0].get_paths()[0].vertices[:, 1], expected[1, 2]).any()


def test_residuals_run_from_each_point_to_the_line(line):
    for coefficients, expected_y in [(None, line.fitted), ((5, 0.1), 5 + 0.1 * line.x)]:
        segments = np.array(ll.add_residuals(line, coefficients, ax=ll.axes()).collections[0].get_segments())
        assert_allclose(segments.reshape(-1, 4).T, [line.x, line.y, line.x, expected_y])


def test_squares_are_square_in_pixels(line):
    ax = ll.add_squares(line, ax=ll.axes())
    ax.set_xlim(0, 3000)
    ax.figure.canvas.draw()
    paths = ax.collections[0].get_paths()
    assert_allclose([np.ptp(path.vertices[:, 1]) for path in paths], np.abs(line.residuals))
    assert_allclose(*np.transpose([np.ptp(ax.transData.transform(path.vertices), axis=0) for path in paths]))


def test_residual_plots(line):
    assert_allclose(get_points(ll.residual_plot(line, "x", show="squared")), [line.x, line.residuals**2])
    ax = ll.residual_plot(line, "order", show="root")
    assert_allclose(get_points(ax), [np.arange(1, 17), np.abs(line.residuals) ** 0.5])


def test_diagnostic_panels_match_r(lakes, line, r_values):
    r = {name: np.array(values) for name, values in r_values["lakes_linear"].items()}
    standardized = r["standardized_residuals"]
    first, qq, scale, leverage = ll.diagnostic_plots(line, names=lakes.lake)
    assert_allclose(get_points(first), [line.fitted, line.residuals])
    assert_allclose(first.lines[-1].get_data(), ll.lowess(line.fitted, line.residuals))
    assert_allclose(np.sort(get_points(qq)), [r_values["qq_positions"]["16"], np.sort(standardized)])
    quartiles = np.interp(ll.normal_quantiles([0.25, 0.75]), *qq.lines[0].get_data())
    assert_allclose(quartiles, np.quantile(standardized, [0.25, 0.75]))
    assert_allclose(get_points(scale), [line.fitted, np.abs(standardized) ** 0.5])
    assert_allclose(get_points(leverage), [r["leverage"], standardized])
    for contour, distance in zip(leverage.lines[-4:], [0.5, 0.5, 1, 1], strict=True):
        h, y = contour.get_data()
        assert_allclose(y**2 / 2 * h / (1 - h), distance)
    assert get_labels(qq) == list(lakes.lake[np.argsort(-np.abs(standardized))[:3]])
    assert get_labels(leverage)[:3] == list(lakes.lake[np.argsort(-r["cooks_distance"])[:3]])


@pytest.mark.parametrize("degree", [1, 2])
def test_labels_stay_inside_and_apart(lakes, degree):
    grid = ll.diagnostic_plots(
        ll.fit(lakes.tree_density, np.log(lakes.debris_area), degree), names=lakes.lake
    )
    grid[0].figure.canvas.draw()
    for ax in grid:
        boxes = [Text.get_window_extent(text) for text in ax.texts]
        assert len(boxes) >= 3
        assert all(ax.bbox.contains(*box.p0) and ax.bbox.contains(*box.p1) for box in boxes)
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_undefined_points_are_omitted():
    assert get_points(ll.leverage_plot(ll.fit([8, 8, 8, 19], [1, 2, 4, 9]))).shape == (2, 3)
    assert "A perfect fit" in render_svg(ll.diagnostic_plots(ll.fit([1, 2, 3], [2, 4, 6]))[0])


def test_boxplots_summarize_each_bin_and_skip_empty_bins():
    ax = ll.binned_boxplots([0, 1, 1, 8, 9, 9], [1, 2, 6, 10, 30, 40], bins=3)
    medians = [np.mean(line.get_xydata(), axis=0) for line in ax.lines if line.get_color() == ll.colors.fit]
    assert_allclose(medians, [[1.5, 2], [7.5, 30]])


def test_histogram_counts_the_estimates():
    ax = ll.histogram([1, 1, 1, 3], truth=2, bins=2)
    assert [(bar.get_x(), bar.get_height()) for bar in ax.patches] == [(1, 3), (2, 1)]
    assert list(ax.lines[0].get_xdata()) == [2, 2]


def test_interval_ladder_highlights_intervals_that_do_not_cover():
    studies = ll.repeat_study(100, level=0.8)
    ax, intervals = ll.interval_ladder(studies, 40), studies.slope_intervals
    uncovered = [i for i in range(40) if not intervals.lower[i] <= 0.5 <= intervals.upper[i]]
    assert_allclose(
        ax.collections[2].get_segments(),
        [[[intervals.lower[i], i + 1], [intervals.upper[i], i + 1]] for i in uncovered],
    )
    assert ax.get_title("left") == f"Coverage: {40 - len(uncovered)} of 40 intervals"


def draw_all_plots(n):
    data, studies, grid = ll.simulate(n, violation="skew"), ll.repeat_study(n, 5), ll.panels(6, 16, 9, rows=2)
    fit, ax = ll.fit(data.x, data.y), ll.scatter(data.x, data.y, ax=grid[0])
    for layer in (ll.add_fit, ll.add_band, ll.add_residuals, ll.add_squares):
        layer(fit, ax=ax)
    ll.add_point(5, 5, label="Here", ax=ax)
    ll.leverage_plot(fit, ax=grid[1])
    ll.qq_plot(data.y, ax=grid[2])
    ll.binned_boxplots(data.x, data.y, ax=grid[3])
    ll.histogram(studies.slopes, 0.5, ax=grid[4])
    ll.interval_ladder(studies.at(3, "prediction"), n, ax=grid[5])
    return ax


def test_only_palette_colors_and_legible_text_are_used():
    matplotlib_axes = ll.axes()
    matplotlib_axes.boxplot([[1, 2, 3, 40]], showmeans=True, label="A box")
    matplotlib_axes.legend()
    svg = render_svg(draw_all_plots(12)) + render_svg(matplotlib_axes)
    assert set(re.findall(r"#[0-9a-f]{6}\b", svg)) <= set(ll.palette.LIGHT.values())
    texts = re.findall(r"<text [^>]*>", svg)
    assert all("fill: #" in text for text in texts)  # SVG omits the fill of black text
    assert min(float(re.search(r"([\data.]+)px", text)[1]) for text in texts) >= 14.5


def test_dense_plots_make_small_files():
    assert len(render_svg(draw_all_plots(20_000))) < 600_000


def test_svg_output_is_deterministic(line):
    assert render_svg(ll.qq_plot(line)) == render_svg(ll.qq_plot(line))


INVALID_CALLS = {
    "needs a fit with one predictor": lambda _: ll.add_fit(
        ll.fit([[1, 2], [2, 1], [3, 5], [4, 4]], range(4))
    ),
    "'time'": lambda fit: ll.residual_plot(fit, "time"),
    "one entry for each of the 16 rows": lambda fit: ll.qq_plot(fit, names=["a"]),
    "highlight has 'Erie'": lambda _: ll.scatter([1], [1], names=["Bay"], highlight=["Erie"]),
    "each of the 2 panels; got 1": lambda _: ll.panels(2, titles=["a"]),
    "got n=3 and rows=2": lambda _: ll.panels(3, rows=2),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_is_rejected(message, line):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message](line)
