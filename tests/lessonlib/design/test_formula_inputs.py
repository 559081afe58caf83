"""Formulas and new data give the correct result, or an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog

import lessonlib as ll

pytestmark = pytest.mark.filterwarnings("error")

HOUSES, RAW_PENGUINS, LAKES = ll.houses(), ll.penguins(), ll.lakes()
PENGUINS = RAW_PENGUINS.dropna()
x, y = LAKES.tree_density, LAKES.debris_area
TWO_PREDICTOR_FIT = ll.fit(LAKES[["tree_density", "cabin_density"]], y)


def fit_price(terms, data=HOUSES, **options):
    return ll.linear(f"price ~ {terms}", data, **options)


def fit_mass(terms, data=PENGUINS):
    return ll.linear(f"body_mass ~ {terms}", data)


INVALID_CALLS = {
    r"'body_mass' has a missing value .* row 3.*dropna": lambda: fit_mass("species", RAW_PENGUINS),
    r"'sex' has a missing value .* row 7 \(index 8\)": lambda: fit_mass(
        "sex", RAW_PENGUINS.drop(index=[3, 271])
    ),
    r"'g' has a missing value .* row 1": lambda: ll.linear(
        "y ~ g", {"y": [1, 2, 3], "g": ["a", np.nan, "b"]}
    ),
    r"'area' has a missing value": lambda: fit_price("area").predict({"area": [1, np.nan]}),
    r"no column 'specie'; did you mean 'species'": lambda: fit_mass("specie"),
    r"no column 'x'": lambda: fit_price("log(x)"),  # though this module has an x
    r"no column 'type'": lambda: fit_price("type"),
    r"more than one column named 'area'": lambda: fit_price("area", HOUSES[["price", "area", "area"]]),
    r"'g' has text": lambda: ll.linear("y ~ g", {"y": [1, 2, 3], "g": [1, "n/a", 3]}),
    r"no level 'Emperor'": lambda: fit_mass("species").predict("Emperor"),
    r"no level 9": lambda: fit_price("C(bedrooms)").predict({"bedrooms": [3, 9]}),
    r"cannot evaluate .*Emperor": lambda: fit_mass("C(species, Treatment('Emperor'))"),
    r"no row has species = Chinstrap and island = Biscoe": lambda: fit_mass("species * island"),
    r"no row has species = Gentoo,": lambda: fit_mass("species").refit(PENGUINS.species != "Gentoo"),
    r"'sex' is 'male' in every row": lambda: fit_mass("sex", PENGUINS[PENGUINS.sex == "male"]),
    r"2,002 levels, and the limit is 500": lambda: fit_price(
        "id", HOUSES.assign(id=HOUSES.index.astype(str))
    ),
    r"makes .* columns, and the limit": lambda: fit_price("neighbourhood * C(year_built)"),
    r"write I\(area\*\*2\)": lambda: fit_price("area + area**2"),
    r"write I\(log\(area\)\*\*3\)": lambda: fit_price("log(area)**3"),
    r"\* combines terms": lambda: fit_price("area + area*area"),
    r"\^ is not a power": lambda: fit_price("I(area^2)"),
    r"'basement' is not there to remove": lambda: fit_price("area - basement"),
    r"one outcome to the left": lambda: ll.linear("price - lot ~ area", HOUSES),
    r"cannot parse the formula": lambda: fit_price("."),
    r"put arithmetic inside I": lambda: fit_price("area / 1000"),
    r"'log\(basement\)' is infinite": lambda: fit_price("log(basement)"),
    r"undefined in row 1": lambda: fit_price("sqrt(area - 1000)"),
    r"depends on the other rows": lambda: fit_price("np.argsort(area)").predict(1500),
    r"other rows, as a rank": lambda: fit_price("np.clip(area, *np.quantile(area, [0.01, 0.99]))").predict(
        9000
    ),
    r"no value for new data": lambda: fit_price("I(lot > 5 * np.nanmean(lot))").predict(90_000),
    r"as Q\('Sepal.Length'\)": lambda: fit_price(
        "Sepal.Length", HOUSES.rename(columns={"lot": "Sepal.Length"})
    ),
    r"empty text\) in row 1": lambda: ll.linear("y ~ g", {"y": [1, 2, 3], "g": ["a", "", "b"]}),
    r"rows and the data have different indexes": lambda: fit_price("area").refit(
        HOUSES.lot.sort_values() > 9000
    ),
    r"an index's labels": lambda: fit_mass("sex").refit(PENGUINS.index[:50]),
    r"the interval includes 0": lambda: np.square(ll.fit(x, np.sqrt(y)).predict(300, "prediction")),
    r"this function is not monotone": lambda: (
        ll.fit(x, 1 / y).predict([2000], "prediction").transform(np.reciprocal)
    ),
    r"is collinear with 'area'": lambda: fit_price("area + I(area / 10.76)"),
    r"weights must be positive": lambda: fit_price("area", weights="basement"),
    r"weights and the data have different indexes": lambda: fit_price(
        "area", weights=HOUSES.area.sort_values()
    ),
    r"depends on the new rows' weights": lambda: fit_price("area", weights="lot").predict(1, "prediction"),
    r"alone determines a coefficient": lambda: fit_price("neighbourhood").loo_rmse,
    r"HC3 is undefined": lambda: fit_price("neighbourhood").robust_se,
    r"one cluster": lambda: fit_price("area").cluster_se(np.zeros(len(HOUSES))),
    r"several coefficients": lambda: fit_mass("species").term("species"),
    r"no term 'rooms'": lambda: fit_price("area").term("rooms"),
    r"use ll.logistic": lambda: ll.linear("sex ~ body_mass", PENGUINS),
    r"is a formula: use ll.linear": lambda: ll.fit("price ~ area", HOUSES),
    r"not binary: it has 3 levels": lambda: ll.logistic("species ~ body_mass", PENGUINS),
    r"not binary: it has the value 2": lambda: ll.logistic([1, 2, 3, 4], [1, 2, 2, 1]),
    r"needs some of each": lambda: ll.logistic([1, 2, 3, 4], [1, 1, 1, 1]),
    r"separation.* from 'x'": lambda: ll.logistic([1, 2, 3, 4], [0, 0, 1, 1]),
    r"separation.* from 'island = Dream', 'island = Torgersen', so": lambda: ll.logistic(
        "I(species == 'Gentoo') ~ island + sex", PENGUINS
    ),
    r"not nested: 'lot'": lambda: ll.compare(fit_price("lot"), fit_price("area + rooms")),
    r"one has 2001 and the other 2002": lambda: ll.compare(fit_price("1", HOUSES[1:]), fit_price("area")),
    r"not on the same rows and outcome": lambda: ll.compare(
        fit_price("1", HOUSES[1:]), fit_price("area", HOUSES[:-1])
    ),
    r"different weights": lambda: ll.compare(fit_price("1"), fit_price("area", weights="lot")),
    r"the same model": lambda: ll.compare(fit_price("area"), fit_price("center(area)")),
    r"before .robust": lambda: ll.compare(fit_price("1"), fit_price("area").robust()),
    r"not nested in a binomial model": lambda: ll.compare(
        fit_mass("1"), ll.logistic("sex ~ body_mass", PENGUINS)
    ),
    r"new row is labelled \['a', 'b'\]": lambda: TWO_PREDICTOR_FIT.predict(pd.Series({"a": 1, "b": 2})),
    r"new row is labelled \['cabin_density'\]": lambda: ll.fit(x, y).predict(pd.Series({"cabin_density": 2})),
    r"needs 'area', but the new values are named 'lot'": lambda: fit_price("area").predict(HOUSES.lot),
    r"several predictors are named": lambda: ll.fit([x, x**2], y).predict({"tree_density": 1500}),
    r"holds categories": lambda: ll.slope(pd.Categorical([1, 2, 3]), [1, 2, 4]),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_raises_specific_error(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message]()


def test_formula_applies_its_transforms_to_new_data():
    logged = ll.linear("debris_area ~ np.log(tree_density)", LAKES)
    assert logged.predict(LAKES)[0].round(1) == 76.7
    assert r"\text{log}(\text{tree density})" in ll.equation(logged).source
    curve = ll.linear("debris_area ~ tree_density + I(tree_density**2)", LAKES)
    assert curve.predict({"tree_density": 1500}).round(1) == [107.8]
    for terms in ("center(area)", "I(area - area.mean())", "I((area - np.median(area)) / area.std())"):
        assert_allclose(fit_price(terms).predict([900, 1500]), fit_price("area").predict([900, 1500]))


def test_a_formula_takes_the_callers_functions_but_not_their_variables():
    I, log, area = np.eye(2), "a diary", 7  # noqa: E741, F841

    def thousands(values):
        return values / 1000

    fit = ll.linear("price ~ thousands(area) + I(log(lot))", HOUSES)
    assert_allclose(fit.X[:, 1:], np.column_stack([HOUSES.area / 1000, np.log(HOUSES.lot)]))


def test_expression_receives_the_original_pandas_dtype():
    grade = pd.Categorical.from_codes(np.arange(len(HOUSES)) % 3, ["low", "middle", "high"], ordered=True)
    data = HOUSES.assign(grade=grade).set_axis(HOUSES.bedrooms)
    for terms in (
        "I(grade >= 'middle')",
        "grade.cat.codes",
        "I(neighbourhood.str.startswith('N') & grade.isin(['low']))",
        "neighbourhood.str.len():area",
    ):
        reference = smf.ols(f"price ~ {terms}", data).fit()
        assert_allclose(ll.as_model(reference).predict(data[:9]), reference.fittedvalues[:9])
    by_dict = fit_price("I(grade >= 'middle')", {"price": HOUSES.price, "grade": grade})
    assert_array_equal(by_dict.X[:, 1], grade.codes >= 1)


def test_booleans_are_added_as_numbers():
    is_large, is_new = 1 * (HOUSES.area > 1500), 1 * (HOUSES.year_built > 1990)
    fit = fit_price("I((area > 1500) + (year_built > 1990)) + I((area > 1500) - (year_built > 1990))")
    assert_array_equal(fit.X[:, 1:].T, [is_large + is_new, is_large - is_new])


def test_an_equation_keeps_every_sign():
    data = HOUSES.assign(age=np.where(HOUSES.year_built > 1950, "<60", ">60"))
    terms = "np.exp(-rooms**2 / 50) + I(~(lot > 9000) & (rooms % 2 == 0)) + np.round(area, decimals=-2) + age"
    source = ll.equation(fit_price(terms, data)).source.replace(r"\text", "")
    for expected in (
        "{exp}((-{rooms}^{2}) / 50)",
        r"[({not }({lot} \gt 9000)) { and } ({rooms} \bmod 2 = 0)]",
        "{round}({area}, {decimals}=-2)",
        r"[{age} = {\gt}{60}]",
    ):
        assert expected in source


def test_integer_columns_do_not_overflow():
    assert_allclose(fit_price("I(area**6)").X[:, 1], HOUSES.area.astype(float) ** 6)


def test_predict_accepts_every_row_container():
    assert_allclose(
        TWO_PREDICTOR_FIT.predict([LAKES.iloc[0], LAKES.iloc[5]]), TWO_PREDICTOR_FIT.fitted[[0, 5]]
    )
    fit, two = fit_mass("species * flipper_length"), PENGUINS.iloc[[0, 200]]
    for new in (two, two.to_dict("records"), two.to_dict("list"), two[fit.x_names].to_numpy()):
        assert_allclose(fit.predict(new), fit.fitted[[0, 200]])
    assert_allclose(fit_price("1").predict(HOUSES[:3]), [HOUSES.price.mean()] * 3)


def test_categorical_keeps_its_level_order():
    g, values = pd.Categorical([1, 2, 3, 1, 2, 3], categories=[3, 1, 2, 9]), [1, 5, 2, 3, 7, 4]
    for fit in (
        ll.fit(g, values),
        ll.linear("y ~ x", {"x": g, "y": values}),
        ll.fit(g, values, intercept=False),
    ):
        assert_allclose(fit.predict([1, 2, 3]), [2, 6, 3])
        assert fit.names[-2:] == ["x = 1", "x = 2"]


def test_a_column_of_ones_counts_as_an_intercept(line):
    fit = ll.fit(ll.design_matrix(x), y, intercept=False)
    assert round(fit.r_squared, 3) == 0.634
    assert_allclose([fit.adj_r_squared, fit.f, *fit.coef], [line.adj_r_squared, line.f, *line.coef])


def test_the_hat_matrix_of_a_cubic_in_years():
    years = np.arange(2000, 2021)
    H = ll.hat_matrix(ll.design_matrix(years, 3))
    assert H.trace() == pytest.approx(4, abs=1e-12)
    assert_allclose(H.diagonal(), ll.fit(years, np.sin(years), 3).leverage, rtol=1e-6)


def test_terms_are_formatted_in_mathematical_notation():
    fit = ll.linear(
        "np.log(body_mass) ~ I(flipper_length-200)*sex + I((bill_length/10)**2) + I(bill_depth>17)", PENGUINS
    )
    assert [fit.y_name, *fit.names[1:]] == [
        "log(body_mass)",
        "flipper_length − 200",
        "sex = male",
        "(bill_length / 10)²",
        "bill_depth > 17",
        "(flipper_length − 200) × (sex = male)",
    ]
    assert fit.term("male") == fit.term("sex") == fit.term("sex = male")
    expected = r"\widehat{\text{log}(y)} = 8 + 0\,(f - 200) + 0\,[\text{male}] - 0\,(b / 10)^{2}"
    assert (
        ll.equation(fit, 0, names=False, x=["f", "s", "b", "d"])
        .source.replace("+ 0", "- 0")
        .startswith(expected.replace("+ 0", "- 0"))
    )
    reference = smf.ols("body_mass ~ flipper_length + species", PENGUINS).fit()
    assert ll.equation(reference) == ll.equation(fit_mass("flipper_length + species"))


def test_special_characters_in_names_and_levels_are_escaped():
    data = {"cost ($)": [1, 2, 4, 3, 7], "a|b": ["}$<i>", "}$<i>", "ok%", "ok%", "ok%"]}
    fit = ll.linear('Q("cost ($)") ~ Q("a|b")', data)
    assert r"a\|b \= \}\$\<i\>" in fit.table().source
    assert not set("$%|<") & set(ll.equation(fit).source.replace(r"\%", ""))
    assert_allclose(fit.predict({"a|b": "}$<i>"}), [1.5])


def test_refit_keeps_the_attributes_that_plots_use():
    fit = fit_price("log(area) + C(bedrooms) + central_air").refit(HOUSES.lot > 9000)
    subset = HOUSES[HOUSES.lot > 9000]
    assert fit.typical_values == {
        "area": pytest.approx(subset.area.mean()),
        "bedrooms": 3,
        "central_air": subset.central_air.mode()[0],
    }
    assert list(fit.levels) == ["central_air", "bedrooms"]
    assert_array_equal(fit.column("neighbourhood"), subset.neighbourhood)
    assert fit.index.equals(subset.index)
    assert_allclose(fit.coef, fit_price("log(area) + C(bedrooms) + central_air", subset).coef)


def test_refit_to_another_outcome_renames_it():
    for outcome, name in [("lot", "lot"), (np.log(HOUSES.price), "y")]:
        assert ll.equation(fit_price("area").refit(y=outcome)).source.startswith(
            rf"\widehat{{\text{{{name}}}}} ="
        )


def test_changing_the_table_does_not_change_a_fit():
    data = HOUSES.copy()
    fit = fit_price("area", data)
    data["neighbourhood"] = data.central_air
    assert_array_equal(fit.cluster_se("neighbourhood"), fit_price("area").cluster_se("neighbourhood"))


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "Yes"), ("female", "male")])
def test_every_binary_encoding_gives_the_same_fit(labels):
    d = ll.launches()
    odds = ll.logistic(d.temperature, [labels[k] for k in d.damaged])
    assert odds.event == labels[1]
    assert odds.coef.round(3).tolist() == [15.043, -0.232]


def test_separation_is_reported_exactly_when_a_linear_programme_finds_it():
    rng, outcomes = np.random.default_rng(1), set()
    for _ in range(150):
        X = np.column_stack([np.ones(14), rng.integers(-3, 4, (14, 2))])
        yes = rng.random(14) < ll.inverse_logit(X[:, 1])
        gains = np.where(yes, 1, -1)[:, None] * X
        separated = linprog(-gains.sum(axis=0), -gains, np.zeros(14), bounds=(-1, 1)).fun < -1e-7
        outcomes.add(separated)
        if separated:
            with pytest.raises(ValueError, match="separation"):
                ll.logistic(X[:, 1:], yes)
        else:
            assert_allclose(X.T @ ll.logistic(X[:, 1:], yes).residuals, 0, atol=1e-9)
    assert outcomes == {True, False}


def test_outlying_predictor_is_not_reported_as_separation():
    xs, ys = [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]
    assert_allclose(ll.logistic([*xs, 1e5], [*ys, 1]).coef, ll.logistic(xs, ys).coef, rtol=1e-6)
