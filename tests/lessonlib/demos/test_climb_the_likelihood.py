"""Check the demonstration of Newton's method against statsmodels."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

import lessonlib as ll
from lessonlib.demos import climb_the_likelihood as demo


@pytest.fixture(scope="module")
def reference():
    return smf.logit("damaged ~ I(temperature - 70)", ll.launches()).fit(disp=False)


@pytest.mark.parametrize("level", [demo.LEVEL_SLIDER.low, 0, demo.LEVEL_SLIDER.high])
@pytest.mark.parametrize("slope", [demo.SLOPE_SLIDER.low, 0, demo.SLOPE_SLIDER.high])
def test_newton_steps_converge_from_any_start(reference, level, slope):
    state = demo.State(level, slope)
    for _ in range(10):
        state = demo.act(state, "step", None)
    np.testing.assert_allclose([state.level, state.slope], reference.params, rtol=1e-6)
    assert len(state.path) == 11
    assert demo.scene(state).readouts[0].value == str(ll.num(reference.llf, 3))


def test_contours_have_the_stated_log_likelihood(reference):
    assert len(demo.compute_contours()) == 4
    for depth, contour in zip(demo.CONTOUR_DEPTHS, demo.compute_contours(), strict=True):
        np.testing.assert_allclose(
            [reference.model.loglike(point) for point in contour], reference.llf - depth, atol=1e-3
        )
