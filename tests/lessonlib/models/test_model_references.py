"""Models by formula against R and statsmodels, on the course's data and on random designs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

import lessonlib as ll

quick_settings = settings(max_examples=5, derandomize=True, database=None, deadline=None)
seeds = st.integers(0, 2**32 - 1)

R = json.loads(Path(__file__).with_name("r-models.json").read_text(encoding="utf-8"))
HOUSES, PENGUINS = ll.houses(), ll.penguins().dropna().assign(male=lambda d: 1 * (d.sex == "male"))
MODELS = [name for name, r in R.items() if "formula" in r]


def fit_course_model(formula, weights=None):
    outcome = formula.split()[0]
    data = {"price": HOUSES, "damaged": ll.launches()}.get(outcome, PENGUINS)
    if outcome in ("damaged", "male"):
        return ll.logistic(formula, data), smf.logit(formula, data).fit(disp=0)
    reference = smf.ols(formula, data) if weights is None else smf.wls(formula, data, weights=weights)
    return ll.linear(formula, data, weights), reference.fit()


def fit_named_model(name):
    return fit_course_model(R[name]["formula"], 1 / HOUSES.area**2 if name == "area_weighted" else None)


@pytest.mark.parametrize("name", MODELS)
def test_course_models_match_r(name):
    (model, _), r = fit_named_model(name), R[name]
    is_linear = isinstance(model, ll.Fit)
    # R's glm takes its errors from the step before its last, and a p of 1e-12 magnifies that z²-fold.
    tolerances = {} if is_linear else {"se": 1e-7, "p": 1e-5}
    derived = {"hc3_se": model.robust_se, "aic": model.aic + 2 * is_linear}
    band = model.predict(r["new"], "confidence")
    derived |= {"confidence": np.column_stack([band.fit, *band]), "probability": band.fit}
    for key in r.keys() - {"formula", "new"}:
        expected = list(r[key].values()) if isinstance(r[key], dict) else r[key]
        value = derived[key] if key in derived else getattr(model, key)
        assert_allclose(value, expected, rtol=tolerances.get(key, 1e-9), err_msg=key)


@pytest.mark.parametrize("name", [name for name, r in R.items() if "small" in r])
def test_comparisons_match_r(name):
    r = R[name]
    small, big = fit_course_model(r["small"]), fit_course_model(r["big"])
    for test in (ll.compare(small[0], big[0]), ll.compare(big[1], small[1])):
        assert_allclose([test.statistic, test.p], [r["statistic"], r["p"]], rtol=1e-7, atol=1e-322)


def test_cluster_errors_match_r():
    actual = ll.linear("price ~ area", HOUSES).cluster_se("neighbourhood")
    assert_allclose(actual, list(R["area_clustered_se"].values()), rtol=1e-9)


def match_columns(model, reference):
    """Return the position of each column in statsmodels' matrix, which puts categorical terms first."""
    return [int(np.abs(reference.model.exog - column[:, None]).max(axis=0).argmin()) for column in model.X.T]


def assert_matches(model, reference, clusters):
    positions, is_linear = match_columns(model, reference), isinstance(model, ll.Fit)
    assert sorted(positions) == list(range(len(reference.params)))

    def assert_close(actual, expected):
        assert_allclose(actual, expected, rtol=1e-9 if is_linear else 1e-6, atol=1e-11 * np.abs(actual).max())

    def assert_same_inference(model, result):
        assert_close(model.coef, np.asarray(result.params)[positions])
        assert_close(model.se, np.asarray(result.bse)[positions])
        assert_close(model.p, np.asarray(result.pvalues)[positions])
        assert_close(model.cov, np.asarray(result.cov_params())[np.ix_(positions, positions)])
        assert_close(model.conf_int(0.9), np.asarray(result.conf_int(0.1))[positions])

    assert_same_inference(model, reference)
    assert_close(
        [model.aic, model.log_likelihood, model.df_resid], [reference.aic, reference.llf, reference.df_resid]
    )
    assert_close(model.fitted, reference.predict())
    options = {"use_t": True} if is_linear else {"disp": 0}
    for kind in ["HC0", "HC1", "HC2", "HC3"] if is_linear else ["HC0"]:
        assert_same_inference(model.robust(kind), reference.model.fit(cov_type=kind, **options))
    clustered = reference.model.fit(cov_type="cluster", cov_kwds={"groups": clusters}, **options)
    assert_same_inference(model.robust(clusters=clusters), clustered)
    assert_same_inference(ll.as_model(clustered), clustered)

    new = reference.model.data.frame.iloc[::-7][:5]
    band = model.predict(new, "confidence")
    if is_linear:
        assert_close(np.transpose([*band]), reference.get_prediction(new).conf_int())
        w = None if model.weights is None else 2.5
        band = model.predict(new, "prediction", weights=w)
        assert_close(np.transpose([*band]), reference.get_prediction(new, weights=w).conf_int(obs=True))
        assert_close(model.residuals, reference.resid)
        assert_close(
            [model.r_squared, model.adj_r_squared, model.sse],
            [reference.rsquared, reference.rsquared_adj, reference.ssr],
        )
        assert_close([model.f, model.f_p], [reference.fvalue, reference.f_pvalue])
        influence = sm.OLS(reference.model.wendog, reference.model.wexog).fit().get_influence()
    else:
        glm = sm.GLM(reference.model.endog, reference.model.exog, sm.families.Binomial()).fit(tol=1e-13)
        assert_close(band.fit, reference.predict(new))
        assert_close([model.deviance, model.null_deviance], [glm.deviance, glm.null_deviance])
        assert_close(model.deviance_residuals, glm.resid_deviance)
        influence = glm.get_influence()
    assert_close(model.leverage, influence.hat_matrix_diag)
    assert_close(model.standardized_residuals, influence.resid_studentized)
    assert_close(model.cooks_distance, influence.cooks_distance[0])


@pytest.mark.parametrize("name", MODELS)
def test_course_models_match_statsmodels(name):
    model, reference = fit_named_model(name)
    assert_matches(model, reference, np.arange(model.n) % 11)


def simulate_table(seed, n=240):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=n), "z": rng.uniform(1, 3, n), "k": rng.integers(1, 4, n)})
    d["g"], d["b"] = rng.choice(["c", "a", "b"], n), rng.random(n) < 0.5
    d["h"] = pd.Categorical(rng.choice(["low", "high"], n), ["low", "high"])
    d["y"], d["w"] = 0.4 * d.x + (d.g == "a") / 3 + rng.normal(size=n), rng.uniform(0.1, 5, n)
    return d.assign(yes=1 * (d.y > 0)).set_axis(rng.permutation(n))


TERMS = [
    "x + g",
    "x * g + np.log(z)",
    "g * h + b",
    "x:g + I(z**2)",
    "0 + g + x",
    "0 + x + z",
    "g / x",
    "(x + z + h)**2",
    "center(z) * C(k)",
    "standardize(z) + C(g, Treatment('b')) + I(x > 0)",
    "C(g, Sum) + C(k, Poly) + x",
    "C(g, levels=['c', 'b', 'a']) + Q('z')",
    "g:h + x",
    "bs(z, df=4)",
]


@pytest.mark.parametrize("terms", TERMS)
@settings(quick_settings, max_examples=2)
@given(seed=seeds)
def test_random_designs_match_statsmodels(terms, seed):
    d = simulate_table(seed)
    clusters = np.arange(len(d)) % 17
    assert_matches(ll.linear(f"y ~ {terms}", d), smf.ols(f"y ~ {terms}", d).fit(), clusters)
    assert_matches(ll.linear(f"y ~ {terms}", d, "w"), smf.wls(f"y ~ {terms}", d, weights=d.w).fit(), clusters)
    assert_matches(ll.logistic(f"yes ~ {terms}", d), smf.logit(f"yes ~ {terms}", d).fit(disp=0), clusters)


@quick_settings
@given(seeds)
def test_vif_and_added_variable_residuals(seed):
    d = simulate_table(seed)
    fit = ll.linear("y ~ x * g + z", d)
    assert_allclose(fit.vif, [variance_inflation_factor(fit.X, j) for j in range(1, 7)], rtol=1e-9)
    x, y = ll.linear("y ~ x + g + z", d, "w").added_variable("z")
    assert_allclose(x, ll.linear("z ~ x + g", d, "w").residuals, atol=1e-12)
    assert_allclose(y, ll.linear("y ~ x + g", d, "w").residuals, atol=1e-12)


def test_every_kind_of_statsmodels_result_becomes_the_same_model():
    d, penguins = simulate_table(1), ll.penguins()
    X = sm.add_constant(d[["x", "z"]], prepend=False)

    def halve(x):
        return x / 2

    binomial = sm.families.Binomial
    results = [
        sm.OLS(d.y, X).fit(),
        sm.OLS(d.y.to_numpy(), d.x.to_numpy()).fit(),
        sm.WLS(d.y, X, d.w).fit(),
        sm.Logit(d.yes, X).fit(disp=0),
        sm.GLM(d.yes, X, binomial()).fit(),
        smf.ols("halve(y) ~ halve(x) * g", d).fit(),
        smf.ols("y ~ x", d, subset=d.b).fit(),
        smf.ols("body_mass ~ sex + bill_length", penguins).fit(),  # it drops rows
        smf.glm("sex ~ body_mass", penguins, family=binomial()).fit(),
    ]
    for result in results:
        model = ll.as_model(result)
        assert_allclose(model.se, np.asarray(result.bse)[match_columns(model, result)], rtol=1e-4)
        assert_allclose(model.coef, np.asarray(result.params)[match_columns(model, result)], rtol=1e-6)
    assert len(ll.as_model(results[-2]).column("island")) == 333
    assert ll.as_model(results[-1]).event == "female"
    for result in [
        sm.GLM(d.yes, X, binomial(), offset=d.w).fit(),
        sm.GLM(d.yes, X, binomial(), freq_weights=np.full(len(d), 2)).fit(),
        sm.GLM(d.yes, X, binomial(sm.families.links.Probit())).fit(),
        sm.OLS(d.y, X).fit_regularized(alpha=0.1),
        smf.ols("body_mass ~ center(bill_length) + sex", penguins.dropna(subset="body_mass")).fit(),
    ]:
        with pytest.raises(ValueError, match="does not reproduce it"):
            ll.as_model(result)
    for other in (sm.GLM(d.k, X, sm.families.Gaussian()).fit(), sm.OLS(d.y, X), d):
        with pytest.raises(ValueError, match="expected a model"):
            ll.as_model(other)
