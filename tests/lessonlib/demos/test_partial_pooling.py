"""Check the numbers in "partial-pooling" against statsmodels."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from demo_scenes import get_marks, get_readouts, run_demo

import lessonlib as ll
from lessonlib.demos import partial_pooling as demo


@pytest.mark.parametrize(("name", "n"), [("Northridge Heights", 1), ("Timberland", 0), ("Old Town", 30)])
def test_intercepts_match_statsmodels(name, n):
    houses = ll.houses()
    data = houses[demo.select_rows(demo.State(neighbourhood=name, n=n))]
    assert (data.neighbourhood == name).sum() == n
    assert (data.neighbourhood != name).sum() == (houses.neighbourhood != name).sum()
    reference = smf.mixedlm("price ~ I((area - 1500) / 1000)", data, groups="neighbourhood").fit()
    overall, slope = reference.fe_params
    partial = {group: overall + effect.iloc[0] for group, effect in reference.random_effects.items()}
    unpooled = (data.price - slope * (data.area - 1500) / 1000).groupby(data.neighbourhood).mean().to_dict()
    group_variance = reference.cov_re.iloc[0, 0]

    intercepts = demo.estimate_intercepts(demo.State(neighbourhood=name, n=n))
    assert intercepts.partial == pytest.approx(partial, abs=0.02)
    assert intercepts.unpooled == pytest.approx(unpooled, abs=0.02)
    response = run_demo("partial-pooling", neighbourhood=name, n=n)
    readouts, expected = get_readouts(response), partial.get(name, overall)
    actual = [float(readouts[label]) for label in ("Overall mean", "Partial pooling")]
    assert actual == pytest.approx([overall, expected], abs=0.07)
    weight = n * group_variance / (n * group_variance + reference.scale)
    assert float(readouts["Weight"]) == pytest.approx(weight, abs=0.006)
    if n:
        assert float(readouts["No pooling"]) == pytest.approx(unpooled[name], abs=0.07)
    else:
        assert readouts["No pooling"] == "–"
    ((x, y),) = get_marks(response, 0, "line", "fit")
    assert y == pytest.approx(expected + slope * (x - 1500) / 1000, abs=0.05)


def test_removing_houses_lowers_the_weight():
    states = [demo.State(n=n) for n in (0, 1, 2, 5, 30)]
    assert np.all(np.diff([demo.estimate_intercepts(state).weight for state in states]) > 0)
    assert not np.any(demo.select_rows(states[2]) & ~demo.select_rows(states[3]))
