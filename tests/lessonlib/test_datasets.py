"""Data sets, R's random numbers and simulation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import lessonlib as ll
from lessonlib import datasets


@pytest.mark.parametrize("seed", [1, 456, 1234])
def test_the_stream_matches_r_across_calls(seed, r_values):
    stream = ll.RStream(seed)
    draws = [*stream.normal(n=2), *stream.normal(n=3)]
    assert_allclose(draws, r_values["rnorm_first_five"][str(seed)], rtol=1e-13)


def test_the_heights_match_r(r_values):
    for name, values in ll.heights().items():
        assert_allclose(values, r_values["heights"][name], rtol=1e-13)


@pytest.mark.parametrize("name", ["I", "II", "III", "IV"])
def test_anscombes_sets_share_their_summaries(name):
    d = ll.anscombe().groupby("set").get_group(name)
    fit = ll.fit(d.x, d.y)
    assert (len(d), d.x.mean(), d.x.var()) == (11, 9, 11)
    assert_allclose([d.y.mean(), d.y.var(), fit.intercept], [7.5, 4.125, 3], atol=0.003)
    assert_allclose([fit.slope, ll.correlation(d.x, d.y), fit.se[1]], [0.5, 0.816, 0.118], atol=0.0006)


@pytest.mark.parametrize("source", [ll.lakes, ll.heights, ll.anscombe])
def test_plain_columns_hold_the_same_data(source):
    pd.testing.assert_frame_equal(pd.DataFrame(source(plain=True)), source())


@pytest.mark.parametrize("plain", [False, True])
def test_any_names_load_and_nothing_is_cached(plain, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets, "get_data_directory", lambda: tmp_path)
    path = tmp_path / "own.csv"
    path.write_text('"größe, ""cm""",# items,code\n1.5,2,NA\n,3,"a,b"\n', encoding="utf-8")
    data = ll.load("own", plain=plain)
    assert_array_equal(data['größe, "cm"'], [1.5, np.nan])
    assert (list(data["# items"]), list(data.code)) == ([2, 3], ["NA", "a,b"])
    path.write_text("x\n7\n", encoding="utf-8")
    assert list(ll.load("own", plain=plain).x) == [7]


def test_a_wheel_reads_the_data_inside_it(tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "lakes.csv").write_text("x\n7\n", encoding="utf-8")
    monkeypatch.setattr(datasets, "__file__", str(tmp_path / "datasets.py"))
    assert list(ll.lakes().x) == [7]


def test_a_mistyped_column_lists_the_available_columns():
    with pytest.raises(AttributeError, match=r"no column 'trees'.*tree_density"):
        _ = ll.lakes(plain=True).trees


INVALID_CALLS = {
    "no data set 'lake'.*lakes": lambda: ll.load("lake"),
    "sd must be non-negative": lambda: ll.RStream(1).normal(0, -1, 3),
    "violation must be one of.*'skew'": lambda: ll.simulate(violation="skewed"),
    "sigma must be non-negative": lambda: ll.simulate(sigma=-1),
    "strength must be non-negative": lambda: ll.simulate(strength=-1),
    "x_range must be": lambda: ll.simulate(x_range=(3, 3)),
    "n must be an integer of at least 3": lambda: ll.repeat_study(n=2),
    "too few rows": lambda: ll.repeat_study(x=[1, 2]),
    "target must be one of": lambda: ll.repeat_study(5).at(1, target="y"),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_is_rejected(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()


def test_the_seed_determines_the_sample():
    assert_array_equal(ll.simulate(seed=4).y, ll.simulate(seed=4).y)
    assert not np.allclose(ll.simulate(seed=4).y, ll.simulate(seed=5).y)


@pytest.mark.parametrize("violation", [None, *ll.VIOLATIONS])
def test_exactly_one_assumption_is_violated(violation):
    d = ll.simulate(40_000, intercept=1, slope=3, sigma=2, violation=violation)
    e = d.y - (1 + 3 * d.x)
    violations = {
        "curvature": abs(ll.fit(d.x, e, degree=2).coef[2]) > 0.05,
        "variance": d.error[d.x > 5].std() > 1.2 * d.error[d.x < 5].std(),
        "skew": stats.skew(d.error) > 0.5,
        "correlation": np.corrcoef(e[1:], e[:-1])[0, 1] > 0.1,
    }
    assert violations == {name: name == violation for name in ll.VIOLATIONS}
    assert_allclose([e.mean(), d.error.std(), ll.slope(d.x, d.y)], [0, 2, 3], atol=0.1)


@pytest.mark.parametrize("violation", ll.VIOLATIONS)
def test_the_violation_grows_with_strength_from_zero(violation):
    deviations = [
        np.std(ll.simulate(violation=violation, strength=k).y - ll.simulate().y) for k in (0, 0.3, 1)
    ]
    assert 0 == deviations[0] < deviations[1] < deviations[2]


def test_lecture_six_example():
    d = ll.small_example()
    assert d.x.tolist() == list(range(1, 21))
    assert_allclose(d.y, np.random.default_rng(1).normal(2 + 0.5 * d.x, 1.5))


def test_each_repeat_agrees_with_fit(lakes):
    studies = ll.repeat_study(5, x=lakes.tree_density, sigma=30, level=0.9)
    for i, y in enumerate(studies.y):
        fit = ll.fit(studies.x, y)
        assert_allclose([studies.intercepts[i], studies.slopes[i], studies.sigmas[i]], [*fit.coef, fit.sigma])
        assert_allclose([studies.intercept_se[i], studies.slope_se[i]], fit.se)
        limits = [[c.lower[i], c.upper[i]] for c in (studies.intercept_intervals, studies.slope_intervals)]
        assert_allclose(limits, fit.conf_int(0.9))
        for kind in ("confidence", "prediction"):
            assert studies.at(900, kind).upper[i] == pytest.approx(fit.predict(900, kind, 0.9).upper)


def test_intervals_have_nominal_coverage_only_under_their_assumptions():
    studies = ll.repeat_study(20_000, n=8, level=0.9)
    coverages = [studies.coverage, studies.at(9).coverage, studies.at(9, "prediction").coverage]
    assert_allclose(coverages, 0.9, atol=0.01)
    assert studies.at(5, target="new").coverage < 0.6
    assert ll.repeat_study(violation="correlation").coverage < 0.6
