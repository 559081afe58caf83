"""Generalised linear models against R and statsmodels, on the course's data and on random designs."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, stats

import lessonlib as ll

R_VALUES = json.loads(Path(__file__).with_name("r-glm.json").read_text(encoding="utf-8"))
COUNT_FAMILIES = ["poisson", "quasipoisson", "negative_binomial"]
FAMILIES = [*COUNT_FAMILIES, "binomial"]


def simulate_counts(seed, n=200):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.normal(size=n), "z": rng.uniform(1, 3, n), "g": rng.choice([*"abc"], n)})
    data["years"], data["trials"] = rng.uniform(0.5, 4, n), rng.integers(1, 12, n)
    eta = 0.3 + 0.4 * data.x + 0.5 * (data.g == "b")
    data["y"] = rng.poisson(data.years * np.exp(eta) * rng.gamma(2, 1 / 2, n))
    data["successes"] = rng.binomial(data.trials, ll.inverse_logit(eta))
    return data.assign(failures=data.trials - data.successes).set_axis(rng.permutation(n))


DATA = simulate_counts(0)


def fit_model(family, terms="g + x", data=DATA):
    if family == "binomial":
        return ll.fit_glm(f"successes ~ {terms}", data, family, trials="trials")
    return ll.fit_glm(f"y ~ {terms}", data, family, exposure="years")


def fit_reference(family, terms="g + x", data=DATA, theta=None, **options):
    if family == "binomial":
        model = smf.glm(f"successes + failures ~ {terms}", data, family=sm.families.Binomial())
    else:
        sm_family = sm.families.NegativeBinomial(alpha=1 / theta) if theta else sm.families.Poisson()
        model = smf.glm(f"y ~ {terms}", data, family=sm_family, exposure=data.years)
    is_quasi = family == "quasipoisson"
    return model.fit(tol=1e-13, scale="X2" if is_quasi else None, use_t=is_quasi, **options)


def assert_close(actual, expected, rtol=1e-6):
    assert_allclose(actual, expected, rtol=rtol, atol=rtol * 1e-1 * np.abs(np.asarray(expected)).max())


@pytest.mark.parametrize("family", COUNT_FAMILIES)
def test_visits_match_r(family):
    model = ll.fit_glm("visits ~ C(plan, Treatment('free')) + health + diseases", ll.load("visits"), family)
    expected = R_VALUES[family]
    assert [name.replace(" = ", "") for name in model.names[1:]] == list(expected["coef"])[1:]
    assert_allclose(model.coef, list(expected["coef"].values()), rtol=1e-6)
    assert_allclose(model.se, list(expected["se"].values()), rtol=1e-6)
    assert_allclose(model.p, list(expected["p"].values()), rtol=1e-3, atol=1e-300)
    assert_allclose([model.deviance, model.dispersion], [expected["deviance"], expected["dispersion"]], 1e-6)
    assert model.theta == pytest.approx(expected["theta"])
    if family != "quasipoisson":
        assert model.aic == pytest.approx(expected["aic"], rel=1e-9)
        frequencies, zeros = ll.compute_count_frequencies(model, 1), R_VALUES["zero_share"]
        assert_allclose([frequencies.observed[0], frequencies.fitted[0]], [zeros["observed"], zeros[family]])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("seed", "terms"), [(0, "g + x"), (1, "g + x + np.log(z) + g:x"), (2, "0 + g + z"), (3, "1")]
)
def test_random_designs_match_statsmodels(family, seed, terms):
    data = simulate_counts(seed)
    model = fit_model(family, terms, data)
    reference = fit_reference(family, terms, data, model.theta)
    order = [np.abs(reference.model.exog - x[:, None]).max(axis=0).argmin() for x in model.X.T]
    assert_close(model.coef, reference.params.iloc[order])
    assert_close(model.se, reference.bse.iloc[order])
    assert_close(model.p, reference.pvalues.iloc[order], 1e-4)
    assert_close(model.conf_int(0.9), reference.conf_int(0.1).iloc[order])
    assert_close(model.fitted, reference.fittedvalues)
    assert_close(model.pearson_residuals, reference.resid_pearson)
    assert_close(model.deviance_residuals, reference.resid_deviance)
    assert_close(model.deviance, reference.deviance)
    assert_close(model.null_deviance, reference.null_deviance)
    assert_close(model.dispersion, reference.scale)
    assert_close(model.pearson_dispersion, reference.pearson_chi2 / reference.df_resid)
    if family != "quasipoisson":
        assert_close(model.log_likelihood, reference.llf)
        assert_close(model.aic, reference.aic + 2 * (family == "negative_binomial"))  # R counts θ

    leverage = reference.get_hat_matrix_diag(observed=False)
    standardized = reference.resid_pearson / np.sqrt(reference.scale * (1 - leverage))
    assert_close(model.leverage, leverage)
    assert_close(model.standardized_residuals, standardized)
    assert_close(model.cooks_distance, standardized**2 * leverage / (1 - leverage) / len(model.coef))

    new, band = data[:5], model.predict(data[:5], "confidence")
    assert_close(band.fit, reference.fittedvalues[:5])
    if family in ("poisson", "negative_binomial") and terms != "1":
        prediction = reference.get_prediction(new, exposure=new.years.to_numpy())
        assert_close(np.transpose([*band]), prediction.conf_int())


@pytest.mark.parametrize("family", ["poisson", "binomial"])
def test_sandwich_errors_match_statsmodels(family):
    model, clusters = fit_model(family), np.arange(len(DATA)) % 17
    assert_close(model.robust("HC0").se, fit_reference(family, cov_type="HC0").bse)
    clustered = fit_reference(family, cov_type="cluster", cov_kwds={"groups": clusters})
    assert_close(model.cluster_se(clusters), clustered.bse)
    assert_close(ll.as_model(clustered).se, clustered.bse)


def test_quasi_poisson_has_poissons_sandwich_errors():
    assert_close(fit_model("quasipoisson").robust_se, fit_model("poisson").robust_se)


@pytest.mark.parametrize(("mean", "theta"), [(0.3, 1), (3, 0.1), (20, 30), (5000, 3), (1e7, 500)])
def test_theta_maximises_the_likelihood(mean, theta):
    rng = np.random.default_rng(2)
    x = rng.normal(size=300)
    y = rng.poisson(mean * np.exp(x / 3) * rng.gamma(theta, 1 / theta, 300))
    model = ll.fit_glm(x, y, "negative_binomial")

    def compute_loss(log_theta):
        size = np.exp(log_theta)
        return -stats.nbinom.logpmf(y, size, size / (size + model.fitted)).sum()

    optimum = optimize.minimize_scalar(compute_loss, bounds=(-5, 10), options={"xatol": 1e-8})
    assert_close([model.theta, model.log_likelihood], [np.exp(optimum.x), -optimum.fun], 1e-4)


def test_underdispersed_counts_give_the_poisson_fit():
    x, y = np.arange(40), np.arange(40) % 2 + 5
    model, poisson = ll.fit_glm(x, y, "negative_binomial"), ll.fit_glm(x, y, "poisson")
    assert model.theta == np.inf
    assert_close([*model.se, model.null_deviance], [*poisson.se, poisson.null_deviance])
    assert ll.compare(poisson, model).p == 1


def test_one_huge_count_does_not_hide_overdispersion():
    y = np.append(DATA.y, 1e6)
    assert ll.fit_glm(y == 1e6, y, "negative_binomial").theta < 2


def test_trials_give_the_same_fit_as_one_row_for_each_trial():
    rows = DATA.loc[DATA.index.repeat(DATA.trials)]
    rows = rows.assign(event=rows.groupby(level=0).cumcount() < rows.successes)
    grouped, binary = fit_model("binomial"), ll.logistic("event ~ g + x", rows)
    assert_close([*grouped.coef, *grouped.se], [*binary.coef, *binary.se])
    assert grouped.confusion(0.6) == binary.confusion(0.6)
    assert ll.compute_roc(grouped).auc == pytest.approx(ll.compute_roc(binary).auc)
    assert repr(ll.fit_glm("event ~ g + x", rows, "binomial")) == repr(binary)
    assert ll.fit_glm("successes ~ x", DATA, "binomial", trials=20).trials.tolist() == [20] * len(DATA)


def test_prediction_uses_the_exposure():
    model = fit_model("poisson", "x")
    rate = model.predict(1.0, exposure=1)
    assert rate == pytest.approx(np.exp(model.coef.sum()))
    assert_close(model.predict(1.0, exposure=[2, 5]), [2 * rate, 5 * rate])
    assert_close(model.predict([{"x": 1, "years": 2}, {"x": 1, "years": 5}]), [2 * rate, 5 * rate])
    assert_close(model.predict(DATA.iloc[3]), model.fitted[3])
    assert_close(ll.fit_glm("y ~ x", DATA, exposure=DATA.years).predict(DATA), model.fitted)


@pytest.mark.parametrize("family", FAMILIES)
def test_resampling_keeps_exposure_and_trials_with_their_rows(family):
    model = fit_model(family)
    draws = np.random.default_rng(1).integers(len(DATA), size=(2, len(DATA)))
    expected = [fit_model(family, data=DATA.iloc[rows]).coef for rows in draws]
    assert_close(ll.bootstrap(model, 2).estimates, expected)
    validation = ll.cross_validate(model, 3)
    is_held_out = validation.fold == 1
    expected = fit_model(family, data=DATA[~is_held_out]).predict(DATA[is_held_out])
    assert_close(validation.predictions[is_held_out], expected)
    if family == "binomial":
        p = validation.predictions
        loss = -(DATA.successes @ np.log(p) + DATA.failures @ np.log(1 - p)) / DATA.trials.sum()
        assert_close(validation.log_loss, loss)
    else:
        expected = sm.families.Poisson().deviance(model.y, validation.predictions) / model.n
        assert_close(validation.mean_deviance, expected)


@pytest.mark.parametrize("family", FAMILIES)
def test_comparison_matches_statsmodels(family):
    models = [fit_model(family, terms) for terms in ("x", "g + x")]
    small, large = (fit_reference(family, m.formula.partition("~")[2], theta=m.theta) for m in models)
    if family == "quasipoisson":
        statistic = (small.deviance - large.deviance) / 2 / large.scale
        p = stats.f.sf(statistic, 2, large.df_resid)
    else:
        statistic = 2 * (large.llf - small.llf)
        p = stats.chi2.sf(statistic, 2)
    test, anova = ll.compare(*models), ll.compute_anova(models[1])
    assert_allclose([[test.statistic, test.p], anova["g"][2:]], [[statistic, p]] * 2, rtol=1e-6)


def test_overdispersion_test_halves_the_p_value():
    poisson, negative_binomial = fit_model("poisson"), fit_model("negative_binomial")
    test = ll.compare(negative_binomial, poisson)
    assert test.statistic == pytest.approx(2 * (negative_binomial.log_likelihood - poisson.log_likelihood))
    assert_allclose(test.p, stats.chi2.sf(test.statistic, 1) / 2)


def test_statsmodels_results_are_converted():
    X, binomial = sm.add_constant(DATA[["x"]]), sm.families.Binomial()
    results = [
        *(fit_reference(family) for family in ("poisson", "quasipoisson", "binomial")),
        fit_reference("negative_binomial", theta=1.5),
        smf.glm("y ~ g + x", DATA, family=sm.families.Poisson(), offset=np.log(DATA.years)).fit(),
        smf.poisson("y ~ g + x", DATA, exposure=DATA.years).fit(disp=0),
        smf.glm("I(successes / trials) ~ x", DATA, family=binomial, var_weights=DATA.trials).fit(),
        sm.GLM(DATA[["successes", "failures"]], X, binomial).fit(),
        sm.GLM(DATA.y, X, sm.families.Poisson()).fit(),
    ]
    for result in results:
        model = ll.as_model(result)
        assert_close([model.coef, model.se], [result.params, result.bse], 1e-4)
        assert_close(model.predict(DATA), result.predict(), 1e-4)
    discrete = smf.negativebinomial("y ~ g + x", DATA, exposure=DATA.years).fit(disp=0)
    assert ll.as_model(discrete).theta == pytest.approx(1 / discrete.params["alpha"], rel=1e-3)
    for result in [
        sm.GLM(DATA[["successes", "failures"]], X, binomial).fit(scale="X2"),
        sm.GLM(DATA.y, X, sm.families.Poisson()).fit(scale=2.0),
        sm.GLM(DATA.y, X, sm.families.Poisson(sm.families.links.Sqrt())).fit(),
        sm.GLM(DATA.y, X, sm.families.Poisson(), var_weights=np.full(len(X), 2)).fit(),
    ]:
        with pytest.raises(ValueError, match="does not reproduce it"):
            ll.as_model(result)


def fit_with_value(column, value, family="poisson"):
    data = DATA.reset_index(drop=True).astype({column: float})
    data.loc[4, column] = value
    return fit_model(family, data=data)


INVALID_CALLS = {
    r"'y' must hold counts, but it is negative \(-1\) in row 4": lambda: fit_with_value("y", -1),
    r"fractional \(2.5\) in row 4": lambda: fit_with_value("y", 2.5, "quasipoisson"),
    r"exposure must be positive, but row 4 has 0": lambda: fit_with_value("years", 0),
    r"'exposure' has a missing value": lambda: fit_with_value("years", np.nan),
    r"more successes \(99\) than trials": lambda: fit_with_value("successes", 99, "binomial"),
    r"trials must be integers, but row 4 has 20.5": lambda: fit_with_value("trials", 20.5, "binomial"),
    r"trials must be positive": lambda: fit_with_value("trials", 0, "binomial"),
    r"'y' is 0 in every row": lambda: fit_model("poisson", data=DATA.assign(y=0)),
    r"'g' must hold counts, but it is categorical": lambda: ll.fit_glm("g ~ x", DATA),
    r"not binary.*trials=": lambda: ll.fit_glm("successes ~ x", DATA, "binomial"),
    r"family must be one of 'binomial'": lambda: ll.fit_glm("y ~ x", DATA, "gamma"),
    r"exposure applies to counts": lambda: ll.fit_glm("y ~ x", DATA, "binomial", exposure="years"),
    r"trials applies to": lambda: ll.fit_glm("y ~ x", DATA, trials="trials"),
    r"new data need a column 'years'": lambda: fit_model("poisson", "x").predict({"x": 1}),
    r"need a column 'exposure'": lambda: ll.fit_glm("y ~ x", DATA, exposure=DATA.years / 12).predict(DATA),
    r"fitted without one": lambda: ll.fit_glm("y ~ x", DATA).predict(1, exposure=2),
    r"unequal lengths": lambda: fit_model("poisson", "x").predict([1, 2], exposure=[1, 2, 3]),
    r"no prediction interval": lambda: fit_model("poisson").predict(DATA, "prediction"),
    r"quasi-Poisson model has .* no likelihood": lambda: fit_model("quasipoisson").aic,
    r"no distribution": lambda: ll.compute_count_frequencies(fit_model("quasipoisson")),
    r"need a Poisson or negative binomial": lambda: ll.compute_count_frequencies(fit_model("binomial")),
    r"different exposure": lambda: ll.compare(ll.fit_glm("y ~ x", DATA), fit_model("poisson")),
    r"not nested in a quasipoisson": lambda: ll.compare(fit_model("poisson", "x"), fit_model("quasipoisson")),
    r"needs exchangeable errors": lambda: ll.permutation_test(fit_model("poisson")),
    r"needs a least-squares model": lambda: fit_model("poisson").added_variable("x"),
    r"separation.* from 'x'": lambda: ll.fit_glm([1, 2, 3, 4], [0, 0, 0, 5]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_raises_specific_error(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("level", ["a", "c"])
def test_level_with_only_zeros_is_named(family, level):
    data = DATA.assign(y=DATA.y * (DATA.g != level), successes=DATA.successes * (DATA.g != level))
    with pytest.raises(ValueError, match=f"only zeros where g = {level}"):
        fit_model(family, data=data)


def test_non_convergence_is_reported(monkeypatch):
    monkeypatch.setattr("lessonlib.models.irls.MAX_ITERATIONS", 2)
    with pytest.raises(ValueError, match="poisson model did not converge in 2 iterations"):
        fit_model("poisson")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_small_samples_are_rejected_exactly_when_no_estimate_exists(family):
    rng, outcomes = np.random.default_rng(3), set()
    for _ in range(80):
        X = np.column_stack([np.ones(10), rng.integers(-3, 4, (10, 2))])
        y = rng.poisson(np.exp(X[:, 1] - 1.5) * rng.gamma(1, 1, 10))
        # The likelihood is unbounded if some direction lowers the zeros' means and leaves the others.
        zeros, others = X[y == 0], X[y > 0]
        constraints = zeros, np.zeros(len(zeros)), others, np.zeros(len(others))
        is_unbounded = optimize.linprog(zeros.sum(axis=0), *constraints, bounds=(-1, 1)).fun < -1e-7
        outcomes.add(is_unbounded)
        if is_unbounded:
            with pytest.raises(ValueError, match=r"separation|0 in every row"):
                ll.fit_glm(X[:, 1:], y, family)
        else:
            model = ll.fit_glm(X[:, 1:], y, family)
            assert_allclose(X.T @ (model.residuals * model.fitted / model.variances), 0, atol=1e-6)
    assert outcomes == {True, False}
