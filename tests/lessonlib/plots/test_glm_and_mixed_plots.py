"""Check the plots of generalized linear and mixed models against statsmodels and SciPy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from plotted_data import get_labels, get_points
from scipy import stats

import lessonlib as ll
from lessonlib.plots.figure_summary import find_figure_difference, summarize_figure

pytestmark = pytest.mark.usefixtures("course_style")


def simulate_data(n=240):
    rng = np.random.default_rng(1)
    x, years, trials, site = (
        rng.uniform(0, 2, n),
        rng.uniform(1, 3, n),
        rng.integers(2, 9, n),
        np.arange(n) % 4,
    )
    columns = {
        "events": rng.poisson(years * np.exp(x / 2) * rng.gamma(2, 0.5, n)),
        "successes": rng.binomial(trials, ll.inverse_logit(x - 1)),
        "passed": rng.binomial(1, ll.inverse_logit(2 * x - 2)),
        "score": x + site + rng.normal(size=n),
    }
    return pd.DataFrame(
        columns | {"x": x, "years": years, "trials": trials, "site": np.array([*"abcd"])[site]}
    )


DATA = simulate_data()
POISSON = sm.families.Poisson()


@pytest.fixture(scope="module")
def models():
    """Return a (lessonlib model, statsmodels result) pair for each kind of model."""
    negative_binomial = ll.fit_glm("events ~ x", DATA, "negative_binomial")
    family = sm.families.NegativeBinomial(alpha=1 / negative_binomial.theta)
    binomial = smf.glm("successes + I(trials - successes) ~ x", DATA, family=sm.families.Binomial())
    return {
        "poisson": (
            ll.fit_glm("events ~ x", DATA, exposure="years"),
            smf.glm("events ~ x", DATA, family=POISSON, exposure=DATA.years).fit(),
        ),
        "quasipoisson": (
            ll.fit_glm("events ~ x", DATA, "quasipoisson"),
            smf.glm("events ~ x", DATA, family=POISSON).fit(scale="X2", use_t=True),
        ),
        "negative_binomial": (negative_binomial, smf.glm("events ~ x", DATA, family=family).fit()),
        "binomial": (ll.fit_glm("successes ~ x", DATA, "binomial", trials="trials"), binomial.fit()),
        "mixed": (
            ll.fit_mixed_model("score ~ x", DATA, "site"),
            smf.mixedlm("score ~ x", DATA, groups="site").fit(),
        ),
    }


@pytest.mark.parametrize(
    ("kind", "y"),
    [
        ("poisson", DATA.events / DATA.years),
        ("quasipoisson", DATA.events),
        ("negative_binomial", DATA.events),
        ("binomial", DATA.successes / DATA.trials),
    ],
)
def test_glm_points_curve_and_residuals_share_a_scale(models, kind, y):
    model, reference = models[kind]
    ax = ll.add_residuals(model, ax=ll.fit_plot(model))
    assert_allclose(get_points(ax), [DATA.x, y])
    x, inverse_link = ax.lines[0].get_xdata(), reference.family.link.inverse
    contrast = reference.t_test(sm.add_constant(x))
    expected = inverse_link(np.column_stack([contrast.conf_int(), contrast.effect]))
    assert_allclose(np.transpose([line.get_ydata() for line in ax.lines]), expected, rtol=1e-4)
    fitted = inverse_link(reference.model.exog @ reference.params)
    assert_allclose(np.array(ax.collections[-1].get_segments())[:, :, 1].T, [y, fitted], rtol=1e-4)
    assert_allclose(get_points(ll.residual_plot(model))[1], reference.resid_pearson, atol=1e-4)
    assert ax.get_title("left") == ("With exposure = 1" if kind == "poisson" else "")
    assert "does not assume normal" in ll.qq_plot(model).get_title("left")


def draw_diagnostics(model):
    return ll.diagnostic_plots(model)[0]


@pytest.mark.parametrize("kind", ["poisson", "quasipoisson", "negative_binomial", "binomial", "mixed"])
def test_statsmodels_result_gives_the_same_plots(models, kind):
    for plot in (ll.fit_plot, ll.coefficient_plot, ll.plot_binned_residuals, draw_diagnostics):
        expected, actual = (summarize_figure(plot(model).figure) for model in models[kind])
        for panel in [*expected, *actual]:
            del panel["text"]  # statsmodels does not record the names of the exposure and trials
        assert not find_figure_difference(expected, actual)


def test_mixed_model_draws_the_population_line_or_group_lines(models):
    model, reference = models["mixed"]
    intercept, slope = reference.fe_params
    x, y = ll.fit_plot(model).lines[-1].get_data()
    assert_allclose(y, intercept + slope * x, atol=1e-3)
    subset = DATA[DATA.site > "b"]
    for ax, sites in [
        (ll.fit_plot(model, by="site", interval=None), "abcd"),
        (ll.fit_plot(model, at={"site": ["d", "a"]}, interval=None), "da"),
        (ll.add_fit(model, ax=ll.scatter(subset.x, subset.score, by=subset.site)), "cd"),
    ]:
        assert get_labels(ax) == [*sites]
        for site, line in zip(sites, ax.lines, strict=True):
            x, y = line.get_data()
            assert_allclose(y, intercept + reference.random_effects[site].iloc[0] + slope * x, atol=1e-3)


def test_many_groups_share_one_color():
    model = ll.fit_mixed_model("price ~ area", ll.houses(), "neighbourhood")
    *group_lines, population_line = ll.fit_plot(model, by="neighbourhood", interval=None).lines
    assert [line.get_color() for line in group_lines] == [ll.colors.smooth] * 21
    assert population_line.get_color() == ll.colors.fit


def test_intercept_only_models_are_drawn_on_the_outcome_scale():
    for model, expected in [
        (ll.fit_glm("events ~ 1", DATA, exposure="years"), DATA.events.sum() / DATA.years.sum()),
        (ll.fit_mixed_model("score ~ 1", DATA, "site"), DATA.score.mean()),  # the groups are balanced
    ]:
        assert_allclose(ll.add_fit(model, ax=ll.axes()).lines[0].get_ydata(), expected)


def test_roc_curve_has_the_mann_whitney_area_and_marks_the_threshold():
    data = DATA.assign(x=DATA.x.round(1))  # creates ties
    p, is_event = smf.logit("passed ~ x", data).fit(disp=0).predict(), data.passed == 1
    auc = stats.mannwhitneyu(p[is_event], p[~is_event]).statistic / is_event.sum() / (~is_event).sum()
    ax = ll.plot_roc({"x": ll.logistic("passed ~ x", data)}, threshold=0.4)
    x, y = ax.lines[1].get_data()
    assert np.trapezoid(y, x) == pytest.approx(auc)
    assert get_labels(ax) == [f"x: AUC = {auc:.3f}", "threshold 0.4"]
    assert_allclose(get_points(ax).ravel(), [np.mean(p[~is_event] >= 0.4), np.mean(p[is_event] >= 0.4)])


@pytest.mark.parametrize("against", ["years", "site"])
def test_binned_residuals_are_means_and_outliers_are_highlighted(against):
    data = DATA.assign(passed=DATA.passed.mask((DATA.years > 2.5) | (DATA.site == "d"), 1))
    reference = smf.glm("passed ~ x", data, family=sm.families.Binomial()).fit()
    rows = data.assign(e=reference.resid_response, variance=reference.mu * (1 - reference.mu))
    bins = rows.groupby("site" if against == "site" else pd.qcut(rows.years, 6), observed=True)
    x = np.arange(4) if against == "site" else bins.years.mean()
    is_outside = (bins.e.mean().abs() > 2 * np.sqrt(bins.variance.sum()) / bins.size()).to_numpy()
    assert 0 < is_outside.sum() < len(x)
    ax = ll.plot_binned_residuals(ll.logistic("passed ~ x", data), against, bins=6)
    expected = np.array([x, bins.e.mean()])
    assert_allclose(get_points(ax, -1), expected[:, is_outside], atol=1e-6)
    assert_allclose(get_points(ax, -2), expected[:, ~is_outside], atol=1e-6)
    assert ax.get_xlabel() == against


def test_count_plot_shows_observed_and_fitted_proportions(models):
    (poisson, poisson_reference), (nb, nb_reference) = models["poisson"], models["negative_binomial"]
    ax, k = ll.plot_counts({"Poisson": poisson, "NB": nb}, max_count=8), np.arange(9)[:, None]
    assert_allclose([bar.get_height() for bar in ax.patches], (DATA.events.to_numpy() == k).mean(axis=1))
    expected = [
        stats.poisson.pmf(k, poisson_reference.mu).mean(axis=1),
        stats.nbinom.pmf(k, nb.theta, nb.theta / (nb.theta + nb_reference.mu)).mean(axis=1),
    ]
    assert_allclose([line.get_ydata() for line in ax.lines], expected, atol=1e-6)
    assert {text.get_text() for text in ax.get_legend().get_texts()} == {"Observed", "Poisson", "NB"}


@pytest.mark.parametrize(
    ("plot", "kind", "message"),
    [
        (ll.plot_counts, "quasipoisson", "(?i)quasi"),
        (ll.plot_counts, "mixed", "count"),
        (ll.plot_roc, "poisson", "binary|binomial|logistic"),
        (ll.calibration_plot, "poisson", "needs a logistic model"),
        (lambda model: ll.added_variable_plot(model, "x"), "mixed", "least.squares"),
        (lambda model: ll.fit_plot(model, interval="prediction"), "poisson", "prediction"),
        (lambda model: ll.plot_roc(model, threshold=2), "binomial", r"threshold must be in \[0, 1\]; got 2"),
        (
            lambda model: ll.plot_counts({"a": model, "b": ll.fit_glm("trials ~ x", DATA)}),
            "poisson",
            "'b' differ",
        ),
        (lambda model: ll.plot_counts({}), "poisson", "at least one model"),
    ],
)
def test_invalid_plot_is_rejected_with_a_reason(models, plot, kind, message):
    with pytest.raises(ValueError, match=message):
        plot(models[kind][0])
