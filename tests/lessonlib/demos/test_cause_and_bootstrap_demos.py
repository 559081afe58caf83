"""Check the numbers in "what-to-adjust-for" and "bootstrap" against statsmodels and against theory."""

import numpy as np
import pytest
import statsmodels.api as sm
from demo_scenes import get_marks, get_readouts, run_demo

import lessonlib as ll
from lessonlib.demos import bootstrap, what_to_adjust_for


def fit_slope(y, *columns):
    return sm.OLS(y, sm.add_constant(np.column_stack(columns))).fit().params[1]


@pytest.mark.parametrize("role", what_to_adjust_for.ROLE_NOTES)
def test_study_estimates_match_statsmodels(role):
    data = what_to_adjust_for.simulate_studies(what_to_adjust_for.State(role=role, studies=8))
    slopes = np.array([[fit_slope(y, x), fit_slope(y, x, z)] for x, y, z in zip(*data, strict=True)])
    readouts = get_readouts(run_demo("what-to-adjust-for", role=role, studies=8))
    actual = [float(readouts[label]) for label in ("Unadjusted", "Adjusted", "Unadjusted SD", "Adjusted SD")]
    assert actual == pytest.approx([*slopes.mean(axis=0), *slopes.std(axis=0, ddof=1)], abs=0.005)


@pytest.mark.parametrize("s", [0, 0.5, 1])
@pytest.mark.parametrize("role", what_to_adjust_for.ROLE_NOTES)
def test_mean_estimates_match_theory_and_fit_the_axis(role, s):
    biased = 1 - 2 * s**2 / (1 + s**2)
    expected = {"confounder": (biased, 1), "mediator": (1, 1 - s**2), "collider": (1, biased)}
    slopes = np.array(what_to_adjust_for.estimates(what_to_adjust_for.State(1, role, s, 500)))
    assert slopes.mean(axis=1) == pytest.approx(expected.get(role, (1, 1)), abs=0.03)
    assert what_to_adjust_for.BIN_EDGES[0] < slopes.min() and slopes.max() < what_to_adjust_for.BIN_EDGES[-1]


@pytest.mark.parametrize("n", [15, 40, 150])
def test_bootstrap_matches_refitting_each_resample(n):
    state = bootstrap.State(n=n, resamples=100)
    sample, counts = bootstrap.sample_of(state), bootstrap.times_drawn(state).astype(int)
    houses = ll.houses()
    assert set(zip(sample.x, sample.y, strict=True)) <= set(zip(houses.area, houses.price, strict=True))
    assert set(counts.sum(axis=1)) == {n}
    slopes = [fit_slope(sample.y.repeat(row), sample.x.repeat(row)) for row in counts]
    classical_se = sm.OLS(sample.y, sm.add_constant(sample.x)).fit().bse[1]

    response = run_demo("bootstrap", n=n, resamples=100)
    readouts = get_readouts(response)
    errors = [float(readouts[label]) for label in ("Bootstrap SE", "Classical SE")]
    assert errors == pytest.approx([np.std(slopes, ddof=1), classical_se], abs=5e-5)
    limits = [float(limit) for limit in readouts["95% percentile interval"].split(" to ")]
    assert limits == pytest.approx(np.quantile(slopes, [0.025, 0.975]), abs=5e-4)
    ((omitted_x, _),) = get_marks(response, 0, "dots", "muted")
    assert omitted_x.tolist() == sample.x[counts[-1] == 0].tolist()


def test_more_draws_preserve_earlier_draws():
    few, many = (bootstrap.times_drawn(bootstrap.State(n=15, resamples=count)) for count in (3, 50))
    assert (few == many[:3]).all()
    few, many = (what_to_adjust_for.estimates(what_to_adjust_for.State(studies=count)) for count in (3, 50))
    assert np.array(few) == pytest.approx(np.array(many)[:, :3])
