"""Test the demonstrations without a browser: their scenes, their limits and their static figures."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import statsmodels.api as sm
from demo_scenes import get_marks, get_readouts, run_demo
from hypothesis import given, settings
from hypothesis import strategies as st

import lessonlib as ll
from lessonlib.demos import NAMES
from lessonlib.plots.scene_renderer import draw_scene
from lessonlib.teaching.scene import Axis, Panel, Scene


def create_event_strategy(name):
    """Return a strategy for sequences of the events that the browser can send."""
    initial, choices = run_demo(name), []
    for control in initial["controls"]:
        values = {
            "Button": st.none(),
            "Toggle": st.booleans(),
            "Choice": st.sampled_from([value for value, _ in control.get("options", [(0, "")])]),
            "Slider": st.floats(control.get("low", 0) - 5, control.get("high", 0) + 5),
        }
        choices.append(st.tuples(st.just(control["name"]), values[control["kind"]]))
    for panel in initial["scene"]["panels"]:
        position = st.tuples(*(st.floats(panel[axis]["low"], panel[axis]["high"]) for axis in "xy"))
        if names := [handle["name"] for handle in panel["handles"]]:
            choices.append(st.tuples(st.sampled_from(names), st.none() | position))
    return st.lists(st.one_of(choices), min_size=1, max_size=8)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_scene_depends_only_on_state_after_any_events(name, data):
    response = run_demo(name, *data.draw(create_event_strategy(name)))
    assert run_demo(name, **response["state"]) == response
    for panel in response["scene"]["panels"]:
        assert {mark["role"] for mark in panel["marks"]} <= set(ll.palette.LIGHT)
    for slider in (control for control in response["controls"] if control["kind"] == "Slider"):
        assert slider["low"] <= response["state"][slider["name"]] <= slider["high"]


@pytest.mark.parametrize("seed", range(12))
def test_readouts_determine_the_least_squares_line(seed):
    response = run_demo("fit-by-eye", seed=seed, reveal=True)
    readouts = {label: float(value) for label, value in get_readouts(response).items()}
    slope = (readouts["n"] - 1) * readouts["Covariance"] / readouts["Sxx"]
    x, y = get_marks(response, 0, "dots", "data")[0]
    expected = sm.OLS(y, sm.add_constant(x)).fit().params
    assert [readouts["ȳ"] - slope * readouts["x̄"], slope] == pytest.approx(expected, abs=5e-4)
    assert get_marks(response, 0, "dashes", "smooth")[0][1] == pytest.approx(
        expected @ [[1, 1], [0, 20]], abs=1e-4
    )


def test_end_handle_rotates_the_line_about_the_opposite_handle():
    response = run_demo("fit-by-eye", ("right", [18, 18]))
    assert [handle["y"] for handle in response["scene"]["panels"][0]["handles"]] == [10, 14, 18]


def test_drawing_adds_to_the_histogram_up_to_the_limit():
    before, after = (
        get_marks(run_demo("resample", *events), 1, "area", "data")[0][1] for events in ([], [("draw_one",)])
    )
    assert sorted(after - before)[-3:] == [0, 1, 1]  # both corners of one bar
    assert (after >= before).all()
    at_limit = run_demo("resample", ("draw_hundred",), samples=950)
    assert at_limit["state"]["samples"] == 1000
    assert "limit" in at_limit["scene"]["note"]


def test_note_counts_slopes_outside_the_axis():
    response = run_demo("resample", n=5, sigma=4, spread=2)
    binned_count = get_marks(response, 1, "area", "data")[0][1].sum() / 2
    assert f"outside the axis: {100 - binned_count:.0f}." in response["scene"]["note"]


@pytest.mark.parametrize("violation", [None, *ll.VIOLATIONS])
def test_diagnostic_panels_match_statsmodels(violation):
    response = run_demo("break-an-assumption", violation=violation)
    data, against_fitted, qq, in_order = (get_marks(response, panel, "dots", "data")[0] for panel in range(4))
    model = sm.OLS(data[1], sm.add_constant(data[0])).fit()
    assert against_fitted == pytest.approx(np.array([model.fittedvalues, model.resid]), abs=1e-4)
    assert qq[1] == pytest.approx(model.get_influence().resid_studentized_internal, abs=1e-4)
    assert in_order[1] == pytest.approx(model.resid, abs=1e-4)


def test_lakes_cannot_all_be_removed():
    with pytest.raises(ValueError, match="Keep at least 4 lakes"):
        run_demo("drag-a-lake", ("remove",), lake="Bay", removed=list(ll.lakes().lake[4:]))


def test_cooks_distance_is_undefined_at_leverage_one():
    moved = {lake: [1000, 10 * i] for i, lake in enumerate(ll.lakes().lake) if lake != "Tenderfoot"}
    readouts = get_readouts(run_demo("drag-a-lake", ("Tenderfoot",), moved=moved))
    assert (readouts["Leverage"], readouts["Cook's distance"]) == ("1.000", "undefined")


def test_bands_match_statsmodels_and_extrapolate():
    lakes = ll.lakes()
    model = sm.OLS(np.log(lakes.debris_area), np.vander(lakes.tree_density / 1000, 3)).fit()
    response = run_demo("choose-a-model", degree=2, log=True, log_axis=True)
    for role, columns in [("fit", "mean_ci"), ("smooth", "obs_ci")]:
        (x, lower), (_, upper) = get_marks(response, 0, "line", role)[:2]
        expected = model.get_prediction(np.vander(x / 1000, 3)).summary_frame().filter(like=columns)
        assert np.transpose([lower, upper]) == pytest.approx(
            expected.clip(np.log(1e-9)) / np.log(10), abs=1e-4
        )
        assert x.min() < lakes.tree_density.min() - 500 and x.max() > lakes.tree_density.max() + 500


@pytest.mark.parametrize("name", NAMES)
def test_static_figure_shows_the_scene_and_fits_a_slide(name):
    ll.demo(name)
    figure, response = plt.gcf(), run_demo(name)
    *panels, readout_axes = figure.axes
    assert [ax.get_xlabel() for ax in panels] == [
        panel["x"]["label"] for panel in response["scene"]["panels"]
    ]
    assert [text.get_text().replace("−", "-") for text in readout_axes.texts[1::2]] == [
        *get_readouts(response).values()
    ]
    assert tuple(figure.get_size_inches()) == (12, 5.6)
    plt.close(figure)


@pytest.mark.parametrize(
    ("name", "state", "message"),
    [
        ("fit by eye", {}, "must be one of .*'fit-by-eye'"),
        ("resample", {"size": 3}, "an option of resample must be one of 'seed', 'n'"),
        ("resample", {"n": 2}, r"n must be a number in \[5, 100\]; got 2"),
        ("resample", {"samples": 0}, "samples must be"),
        ("choose-a-model", {"degree": 9}, "degree must be one of 1, 2"),
        ("drag-a-lake", {"removed": ["Erie"]}, "lake must be one of 'Bay'"),
    ],
)
def test_invalid_initial_state_is_rejected(name, state, message):
    with pytest.raises(ValueError, match=message):
        ll.demo(name, **state)


def test_scenes_need_only_numpy():
    code = """
import sys
sys.modules.update(dict.fromkeys(["scipy", "pandas", "matplotlib", "statsmodels", "patsy"]))
from lessonlib import demos
print(len({demos.update(name, {}) for name in demos.NAMES}))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == str(len(NAMES))


def test_documented_example_is_loaded_by_name(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/figures.md").read_text("utf-8")
    shutil.copytree(Path(ll.__file__).parent, tmp_path / "lessonlib")
    (tmp_path / "lessonlib/demos/more_noise.py").write_text(
        manual.split("```python")[1].split("```")[0], "utf-8"
    )
    code = "from lessonlib.demos import update; print(update('more-noise', {}, 'sigma', 3))"
    response = json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path))
    assert get_marks(response, 0, "dots", "data")[0][1] == pytest.approx(
        ll.simulate(40, sigma=3, seed=1).y, abs=1e-4
    )


def test_panel_without_ticks_or_labels_has_no_frame():
    blank_axis, labeled_axis = Axis("", 0, 1, []), Axis("x", 0, 1, [])
    draw_scene(
        Scene([Panel(blank_axis, blank_axis, []), Panel(labeled_axis, blank_axis, [])], [], "", "ab"), {}
    )
    assert [ax.axison for ax in plt.gcf().axes[:2]] == [False, True]
    plt.close()
