"""Check the numbers in "overdispersion" against statsmodels and SciPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from demo_scenes import get_marks, get_readouts, run_demo
from scipy import stats

from lessonlib.demos import overdispersion as demo

X = sm.add_constant(np.repeat([0, 1], demo.GROUP_SIZE))


def fit_models(counts):
    return [
        sm.GLM(counts.ravel(), X, sm.families.Poisson()).fit(tol=1e-12, **options)
        for options in ({}, {"scale": "X2", "use_t": True})
    ]


@pytest.mark.parametrize("dispersion", [1, 4, 8])
def test_readouts_and_intervals_match_statsmodels(dispersion):
    counts = demo.simulate_counts(demo.State(dispersion=dispersion))
    fits = [fit_models(sample) for sample in counts[-demo.VISIBLE_SAMPLE_COUNT :]]
    response, (poisson, quasipoisson) = run_demo("overdispersion", dispersion=dispersion), fits[-1]
    readouts = get_readouts(response)
    actual = [float(readouts[label]) for label in ("Rate ratio", "Estimated φ")]
    assert actual == pytest.approx([np.exp(poisson.params[1]), quasipoisson.scale], abs=5e-3)
    actual = [float(readouts[label]) for label in ("Poisson SE", "Quasi-Poisson SE")]
    assert actual == pytest.approx([poisson.bse[1], quasipoisson.bse[1]], abs=5e-4)
    for panel_index, models in enumerate(zip(*fits, strict=True), 1):
        intervals = np.array([model.conf_int()[1] for model in models])
        covers = (intervals[:, 0] <= np.log(2 / 3)) & (np.log(2 / 3) <= intervals[:, 1])
        for role, mask in [("data", covers), ("residual", ~covers)]:
            ((x, _),) = get_marks(response, panel_index, "segments", role)
            assert x == pytest.approx(intervals[mask].ravel(), abs=1e-4)

    ((k, fitted),), ((_, bars),) = get_marks(response, 0, "dots"), get_marks(response, 0, "area")
    expected = [
        *stats.poisson.pmf(k[:-1, None], poisson.mu).mean(axis=1),
        stats.poisson.sf(9, poisson.mu).mean(),
    ]
    assert fitted == pytest.approx(expected, abs=1e-5)
    assert bars[1::4] == pytest.approx([np.mean(counts[-1].clip(max=10) == count) for count in k])


@pytest.mark.parametrize("dispersion", [1, 1.5, 4, 8])
def test_simulated_moments_and_coverage_match_theory(dispersion):
    state = demo.State(dispersion=dispersion)
    counts = demo.simulate_counts(state)
    assert counts.mean(axis=(0, 2)) == pytest.approx([3, 2], rel=0.05)
    assert counts.var(axis=(0, 2)) == pytest.approx(dispersion * np.array([3, 2]), rel=0.1)
    coverage = demo.compute_coverage(state)
    assert coverage == pytest.approx([2 * stats.norm.cdf(1.96 / dispersion**0.5) - 1, 0.95], abs=0.05)
    readouts = get_readouts(run_demo("overdispersion", dispersion=dispersion))
    actual = [float(readouts[f"{name} coverage"].rstrip("%")) for name in ("Poisson", "Quasi-Poisson")]
    assert actual == pytest.approx(100 * np.array(coverage), abs=0.051)
