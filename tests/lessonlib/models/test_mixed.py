"""Random-intercept models against lme4, statsmodels and dense matrix formulas."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

import lessonlib as ll

R_VALUES = json.loads(Path(__file__).with_name("r-glm.json").read_text(encoding="utf-8"))


def simulate_groups(seed, group_sd=1.5):
    """Simulate 12 groups of unequal sizes, the first with one row."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(12), [1, *rng.integers(2, 15, 11)]))
    data = pd.DataFrame({"school": [f"s{code}" for code in codes], "x": rng.normal(size=len(codes))})
    data["z"] = rng.normal(size=12)[codes]
    return data.assign(y=5 + data.x + rng.normal(0, group_sd, 12)[codes] + rng.normal(size=len(codes)))


DATA = simulate_groups(0)


def fit_model(terms="x + z", data=DATA, **options):
    return ll.fit_mixed_model(f"y ~ {terms}", data, groups="school", **options)


def fit_reference(terms="x + z", data=DATA, reml=True):
    return smf.mixedlm(f"y ~ {terms}", data, groups="school").fit(reml=reml, gtol=1e-7)


@pytest.mark.parametrize(
    ("name", "formula", "groups"),
    [("houses", "price ~ area", "neighbourhood"), ("firms", "log(invest) ~ log(value)", "firm")],
)
def test_course_models_match_lme4(name, formula, groups):
    model, expected = ll.fit_mixed_model(formula, ll.load(name), groups=groups), R_VALUES[f"{name}_mixed"]
    assert_allclose([model.coef, model.se], [list(expected[key].values()) for key in ("coef", "se")], 1e-5)
    assert_allclose([model.sigma, model.group_sd], [expected["sigma"], expected["group_sd"]], 1e-5)
    assert model.group_effects == pytest.approx(expected["group_effects"], rel=1e-4)


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
@pytest.mark.parametrize("reml", [True, False])
@pytest.mark.parametrize(("seed", "terms"), [(0, "x + z"), (1, "1"), (2, "0 + x")])
def test_random_designs_match_statsmodels(seed, terms, reml):
    data = simulate_groups(seed)
    model, reference = fit_model(terms, data, reml=reml), fit_reference(terms, data, reml)
    group_variance = reference.cov_re.iloc[0, 0]
    assert_allclose(model.coef, reference.fe_params, rtol=1e-4)
    assert_allclose(model.se, reference.bse_fe, rtol=0.02)  # statsmodels does not hold the variances fixed
    assert_allclose([model.sigma**2, model.group_sd**2], [reference.scale, group_variance], rtol=1e-4)
    assert_allclose(model.icc, group_variance / (group_variance + reference.scale), rtol=1e-4)
    assert_allclose(model.log_likelihood, reference.llf, rtol=1e-8)
    assert_allclose(model.fitted, reference.fittedvalues, atol=1e-4)
    effects = {name: effect.iloc[0] for name, effect in reference.random_effects.items()}
    assert model.group_effects == pytest.approx(effects, abs=1e-4)
    if not reml:
        assert_allclose([model.aic, fit_model(terms, data).aic], reference.aic)
    converted = ll.as_model(reference)
    assert repr(converted) == repr(model)
    assert_allclose(converted.predict(data), model.fitted)


def test_intervals_and_leverage_match_hendersons_equations():
    model = fit_model()
    W = np.column_stack([model.X, pd.get_dummies(DATA.school)[list(model.group_effects)]]).astype(float)
    penalty = np.diag([0] * 3 + [(model.sigma / model.group_sd) ** 2] * 12)
    inverse = np.linalg.inv(W.T @ W + penalty)
    leverage = np.diag(W @ inverse @ W.T)
    assert_allclose([*model.coef, *model.group_effects.values()], inverse @ W.T @ DATA.y)
    assert_allclose(model.cov, model.sigma**2 * inverse[:3, :3])
    assert_allclose(model.leverage, leverage)
    assert_allclose(model.predict(DATA, "confidence").se, model.sigma * np.sqrt(leverage))
    assert_allclose(model.predict(DATA, "prediction").se, model.sigma * np.sqrt(1 + leverage))


def test_fit_to_columns_finds_the_group_column_in_a_table():
    model = ll.fit_mixed_model(DATA.x, DATA.y, groups=DATA.school)
    assert_allclose(model.predict(DATA), fit_model("x").fitted)


def test_prediction_for_a_new_group_adds_the_group_variance():
    model = fit_model("x")
    mean, variance = model.coef.sum(), model.cov.sum()
    assert_allclose(model.predict(1, groups=["s3", "new"]), [mean + model.group_effects["s3"], mean])
    assert_allclose(model.predict(1, "confidence").se ** 2, variance)
    assert_allclose(model.predict(1, "confidence", groups="new").se ** 2, variance + model.group_sd**2)
    for new in (1, {"x": 1, "school": "new"}):
        band = model.predict(new, "prediction")
        assert_allclose(band.fit, mean)
        assert_allclose(band.se**2, variance + model.group_sd**2 + model.sigma**2)


@pytest.mark.filterwarnings("error")
def test_zero_group_variance_gives_least_squares():
    data = DATA.assign(y=DATA.y - DATA.groupby("school").y.transform("mean"))
    model, linear = fit_model("z", data), ll.linear("y ~ z", data)
    assert (model.group_sd, model.icc, set(model.group_effects.values())) == (0, 0, {0})
    assert_allclose([*model.se, model.sigma], [*linear.se, linear.sigma])
    assert_allclose(model.cooks_distance, linear.cooks_distance, atol=1e-12)
    assert ll.compare(linear, model).p == 1


@pytest.mark.parametrize("group_sd", [0, 0.1, 30, 1e4])
def test_balanced_groups_match_the_anova_estimates(group_sd):
    rng, codes = np.random.default_rng(5), np.repeat(np.arange(8), 6)
    y = rng.normal(0, group_sd, 8)[codes] + rng.normal(size=48)
    within, between = y.reshape(8, 6).var(axis=1, ddof=1).mean(), y.reshape(8, 6).mean(axis=1).var(ddof=1)
    model = ll.fit_mixed_model("y ~ 1", {"y": y}, groups=codes)
    assert_allclose(model.group_sd**2, max(between - within / 6, 0), rtol=1e-6)


def test_units_and_origin_do_not_change_the_estimates():
    expected, actual = fit_model(), fit_model(data=DATA.assign(x=DATA.x + 1e8, y=1e-60 * (DATA.y + 1e6)))
    assert_allclose([actual.icc, *actual.z[1:]], [expected.icc, *expected.z[1:]], rtol=1e-6)


def test_cluster_errors_match_the_dense_sandwich():
    model = fit_model()
    same_group = DATA.school.to_numpy()[:, None] == DATA.school.to_numpy()
    XtW = model.X.T @ np.linalg.inv(model.sigma**2 * np.eye(model.n) + model.group_sd**2 * same_group)
    e = model.y - model.population_fitted
    cov = model.cov @ XtW @ (np.outer(e, e) * same_group) @ XtW.T @ model.cov
    assert_allclose(model.robust(clusters="school").cov, cov * 12 / 11 * (model.n - 1) / model.df_resid)


def test_bootstrap_draws_entire_groups_and_relabels_duplicates():
    schools = [rows for _, rows in DATA.groupby("school")]
    expected = [
        fit_model(data=pd.concat(schools[j].assign(school=i) for i, j in enumerate(draws))).coef
        for draws in np.random.default_rng(1).integers(12, size=(3, 12))
    ]
    assert_allclose(ll.bootstrap(fit_model(), 3).estimates, expected)


@pytest.mark.parametrize("clusters", [None, "school"])
def test_cross_validation_predicts_known_or_new_groups(clusters):
    validation = ll.cross_validate(fit_model(), 3, clusters=clusters)
    for k in range(3):
        is_held_out = validation.fold == k
        expected = fit_model(data=DATA[~is_held_out]).predict(DATA[is_held_out])
        assert_allclose(validation.predictions[is_held_out], expected)


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
def test_comparison_uses_maximum_likelihood():
    small, large = fit_reference("x", reml=False), fit_reference(reml=False)
    statistic = 2 * (large.llf - small.llf)
    assert_allclose(ll.compare(fit_model("x"), fit_model()).statistic, statistic, rtol=1e-5)
    assert_allclose(ll.compute_anova(fit_model())["z"].statistic, statistic, rtol=1e-5)
    linear = ll.linear("y ~ x + z", DATA)
    expected = stats.chi2.sf(2 * (large.llf - linear.log_likelihood), 1) / 2
    assert_allclose(ll.compare(linear, fit_model()).p, expected, rtol=1e-5)


INVALID_CALLS = {
    r"'school' has a single group": lambda: fit_model(data=DATA.assign(school="a")),
    r"every group of 'school' has one row": lambda: fit_model(data=DATA.assign(school=DATA.index)),
    r"already give each level of 'school'": lambda: fit_model("x + school"),
    r"does not vary within groups": lambda: fit_model("x", DATA.assign(y=DATA.z + DATA.x)),
    r"fit 'y' exactly": lambda: fit_model(data=DATA.assign(y=DATA.x)),
    r"'school' has a missing value": lambda: fit_model(data=DATA.replace("s3", None)),
    r"no column 'schol'": lambda: ll.fit_mixed_model("y ~ x", DATA, "schol"),
    r"use .robust\(clusters='school'\)": lambda: fit_model().robust(),
    r"splits a group of 'school'": lambda: ll.bootstrap(fit_model(), clusters=DATA.index % 5),
    r"different groups": lambda: ll.compare(ll.fit_mixed_model("y ~ x", DATA, DATA.index % 5), fit_model()),
    r"random slopes": lambda: ll.as_model(
        smf.mixedlm("y ~ x", DATA, groups="school", re_formula="0 + x").fit()
    ),
}


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_raises_specific_error(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()
