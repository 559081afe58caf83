"""Check the data in plots of groups and models against statsmodels."""

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from plotted_data import get_labels, get_points

import lessonlib as ll
from lessonlib.plots.figure_summary import find_figure_difference, summarize_figure

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("course_style")]
PENGUINS, HOUSES = ll.penguins().dropna(), ll.houses()[::5]
INTERACTION_FORMULA, ADDITIVE_FORMULA = (
    "body_mass ~ flipper_length * species + bill_depth",
    "price ~ area + bedrooms",
)


def test_each_group_has_its_own_points_line_color_and_one_label():
    ax = ll.scatter(PENGUINS.flipper_length, PENGUINS.body_mass, by=PENGUINS.species[::-1])
    ll.add_fit(ll.linear(INTERACTION_FORMULA, PENGUINS))
    reference = smf.ols(INTERACTION_FORMULA, PENGUINS).fit()
    for i, (species, rows) in enumerate(PENGUINS.groupby("species")):
        assert_allclose(get_points(ax, i), [rows.flipper_length, rows.body_mass])
        x, y = ax.lines[i].get_data()
        new = {"flipper_length": x, "species": species, "bill_depth": PENGUINS.bill_depth.mean()}
        assert_allclose(y, reference.predict(pd.DataFrame(new)))
        assert (x[0], x[-1]) == (rows.flipper_length.min(), rows.flipper_length.max())
        assert mpl.colors.to_hex(ax.collections[i].get_facecolor()[0]) == ax.lines[i].get_color()
    assert get_labels(ax) == ["Adelie", "Chinstrap", "Gentoo"]
    assert ax.get_title("left") == "With bill_depth = 17.2"


@pytest.mark.parametrize("order", [["small", "medium", "large"], [3, 1, 2], None])
def test_model_plots_preserve_category_order(order):
    penguins = PENGUINS.assign(build=pd.qcut(PENGUINS.flipper_length, 3, labels=order))
    means, pooled = ll.linear("body_mass ~ build", penguins), ll.linear("body_mass ~ bill_depth", penguins)
    subset = pooled.refit(penguins.sex == "male")
    for ax in (
        ll.fit_plot(means),
        ll.residual_plot(means, "x"),
        ll.residual_plot(subset, "build"),
        ll.residual_plot(pooled, penguins.build[::-1]),
    ):
        assert [tick.get_text() for tick in ax.get_xticklabels()] == list(
            map(str, penguins.build.cat.categories)
        )
    assert_allclose(get_points(ax)[0].round(), penguins.build.cat.codes)


def test_residuals_start_at_their_points_when_groups_are_numbers():
    ax = ll.add_residuals(
        ll.linear("price ~ C(bedrooms)", HOUSES), ax=ll.scatter(HOUSES.bedrooms, HOUSES.price)
    )
    assert_allclose([segment[0] for segment in ax.collections[1].get_segments()], get_points(ax).T)
    with pytest.raises(ValueError, match="If you transformed them"):
        ll.add_residuals(
            ll.linear("price ~ log(area)", HOUSES), ax=ll.scatter(np.log(HOUSES.area), HOUSES.price)
        )


def test_labels_identify_the_row_or_group():
    values = pd.Series([1.0, 2, 3, 40], index=[7, 8, 9, 0])
    assert get_labels(ll.qq_plot(values, extremes=1)) == ["0"]
    doses = pd.Series([1.001, 1.002] * 2, values.index, name="dose")
    assert get_labels(ll.scatter(values, values, by=doses)) == ["dose = 1.001", "dose = 1.002"]
    days = pd.Series(["2020-01-02", "2020-01-01"] * 2, values.index, "datetime64[ns]", "day")
    assert get_labels(ll.scatter(values, values, by=days))[0].startswith("day = 2020-01-01")


def test_each_fixed_value_has_a_band():
    ax = ll.fit_plot(
        ll.linear(ADDITIVE_FORMULA, HOUSES), "bedrooms", at={"area": [1000, 2000]}, interval="prediction"
    )
    for i, area in enumerate([1000, 2000]):
        (x, lower), (_, upper) = (edge.get_data() for edge in ax.lines[2 * i : 2 * i + 2])
        expected = (
            smf.ols(ADDITIVE_FORMULA, HOUSES)
            .fit()
            .get_prediction(pd.DataFrame({"bedrooms": x, "area": area}))
        )
        assert_allclose(np.transpose([lower, upper]), expected.conf_int(obs=True))
    assert get_labels(ax) == ["area = 1000", "area = 2000"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Bedrooms", "Price ($1000s)")


def test_logistic_curve_and_band_are_probabilities():
    reference = smf.logit("damaged ~ temperature", ll.launches()).fit(disp=0)
    ax = ll.fit_plot(ll.logistic("damaged ~ temperature", ll.launches()), x_range=(31, 81))
    expected = reference.get_prediction(
        pd.DataFrame({"temperature": ax.lines[0].get_xdata()})
    ).summary_frame()
    actual = np.transpose([curve.get_ydata() for curve in ax.lines])
    assert_allclose(actual, expected[["ci_lower", "ci_upper", "predicted"]], rtol=1e-5)


def test_groups_along_x_are_strips_with_a_bar_at_each_mean():
    order = ["Gentoo", "Adelie", "Chinstrap"]
    species = PENGUINS.species.astype(pd.CategoricalDtype(order))
    ax = ll.scatter(species, PENGUINS.body_mass)
    ll.add_fit(ll.linear("body_mass ~ species", PENGUINS))
    assert [tick.get_text() for tick in ax.get_xticklabels()] == order
    assert_allclose(get_points(ax)[0].round(), species.cat.codes)
    means = PENGUINS.groupby("species").body_mass.mean()[order]
    assert_allclose(
        sorted(bar.get_xydata().mean(axis=0).tolist() for bar in ax.lines), [*enumerate(means)], atol=1e-9
    )


def test_residuals_against_a_column_outside_the_model():
    fit, expected = (
        ll.linear(ADDITIVE_FORMULA, HOUSES),
        [HOUSES.year_built, smf.ols(ADDITIVE_FORMULA, HOUSES).fit().resid],
    )
    for against in ("year_built", ll.houses().year_built[::-1]):
        ax = ll.residual_plot(fit, against)
        assert_allclose(get_points(ax), expected)
        assert ax.get_xlabel() == "Year built"


def test_added_variable_plot_shows_both_sets_of_residuals():
    ax = ll.added_variable_plot(ll.linear(ADDITIVE_FORMULA, HOUSES), "bedrooms")
    assert_allclose(
        get_points(ax), [smf.ols(f"{y} ~ area", HOUSES).fit().resid for y in ("bedrooms", "price")]
    )
    x, y = ax.lines[0].get_data()
    assert_allclose(y, smf.ols(ADDITIVE_FORMULA, HOUSES).fit().params.bedrooms * x)


@pytest.mark.parametrize(
    ("per", "size"), [({"area": 100}, [100, 1]), ("sd", HOUSES[["area", "bedrooms"]].std())]
)
def test_coefficients_are_drawn_with_their_intervals(per, size):
    ax, reference = (
        ll.coefficient_plot(ll.linear(ADDITIVE_FORMULA, HOUSES), per=per, level=0.9),
        smf.ols(ADDITIVE_FORMULA, HOUSES).fit(),
    )
    assert_allclose(
        np.array(ax.collections[0].get_segments())[:, :, 0].T,
        reference.conf_int(0.1)[1:].to_numpy().T * np.array(size),
    )
    assert_allclose(get_points(ax, 1), [reference.params[1:] * size, [0, 1]])


def test_calibration_and_ridge_plots_match_their_models():
    model = ll.logistic("sex ~ body_mass", PENGUINS)
    table = model.calibration(5)
    assert_allclose(get_points(ll.calibration_plot(model, 5)), [table["predicted"], table["observed"]])
    ax = ll.ridge_plot(ll.ridge_path(ADDITIVE_FORMULA, HOUSES, [100, 0, 1]))
    curves = {curve.get_color(): curve for curve in ax.lines if curve.get_linewidth() > 2}
    assert [text.strip() for text in get_labels(ax)[:2]] == ["area", "bedrooms"]
    for j, name in enumerate(ax.texts[:2]):
        expected = [
            [penalty, ll.ridge(ADDITIVE_FORMULA, HOUSES, penalty).standardized[j]] for penalty in (1, 100)
        ]
        assert_allclose(curves[name.get_color()].get_xydata(), expected)


def test_arrows_run_from_cause_to_effect():
    ax = ll.arrow_diagram("X -> Y, X → M -> Y")
    nodes = {text.get_position(): text.get_text() for text in ax.texts if text.get_text()}
    arrows = [nodes[text.xyann] + nodes[text.xy] for text in ax.texts if not text.get_text()]
    assert arrows == ["XY", "XM", "MY"]


def draw_layers(model):
    ax = ll.scatter(HOUSES.area, HOUSES.price)
    for layer in (ll.add_fit, ll.add_band, ll.add_residuals, ll.add_squares):
        layer(model)
    return ax


GENERAL_PLOTS = [ll.residual_plot, ll.qq_plot, ll.leverage_plot, ll.scale_location_plot, ll.coefficient_plot]


@pytest.mark.parametrize(
    "plot",
    [
        *GENERAL_PLOTS,
        draw_layers,
        lambda m: ll.fit_plot(m, "area"),
        lambda m: ll.added_variable_plot(m, "area"),
    ],
)
def test_linear_statsmodels_result_gives_the_same_plot(plot):
    expected = summarize_figure(plot(ll.linear(ADDITIVE_FORMULA, HOUSES)).figure)
    exog = sm.add_constant(HOUSES[["area", "bedrooms"]])
    for reference in (smf.ols(ADDITIVE_FORMULA, HOUSES), sm.OLS(HOUSES.price, exog)):
        assert not find_figure_difference(expected, summarize_figure(plot(reference.fit()).figure))


@pytest.mark.parametrize("plot", [*GENERAL_PLOTS, ll.fit_plot, ll.calibration_plot, ll.plot_roc])
def test_logistic_statsmodels_result_gives_the_same_plot(plot):
    formula, data = "damaged ~ temperature", ll.launches()
    expected = summarize_figure(plot(ll.logistic(formula, data)).figure)
    for reference in (
        smf.logit(formula, data).fit(disp=0),
        smf.glm(formula, data, family=sm.families.Binomial()).fit(),
    ):
        assert not find_figure_difference(expected, summarize_figure(plot(reference).figure))


def test_names_are_aligned_by_index(lakes, line):
    shuffled = lakes.lake.sort_values(ascending=False)
    ax = ll.scatter(lakes.tree_density[3:], lakes.debris_area[3:], names=shuffled, highlight=["Tenderfoot"])
    assert ax.texts[0].xy == (2150, 134)
    assert get_labels(ll.qq_plot(line, names=shuffled)) == get_labels(
        ll.qq_plot(line, names=list(lakes.lake))
    )


def test_ridge_and_intercept_only_fits_are_drawn(lakes):
    ridge = ll.ridge(lakes.tree_density, lakes.debris_area, 1.0, degree=5)
    ax = ll.scatter(lakes.tree_density, lakes.debris_area)
    ll.add_fit(ridge)
    ll.add_fit(ll.linear("debris_area ~ 1", lakes))
    assert_allclose(ax.lines[0].get_ydata(), ridge.predict(ax.lines[0].get_xdata()))
    assert_allclose(ax.lines[1].get_ydata(), lakes.debris_area.mean())


def overlay_fit(x, formula):
    return ll.add_fit(ll.linear(formula, HOUSES), ax=ll.scatter(x, HOUSES.price))


INVALID_CALLS = {
    "x axis shows 'rooms', but the model uses 'bedrooms'": lambda _: overlay_fit(
        HOUSES.rooms, "price ~ bedrooms"
    ),
    "outside the model's range of 'area'": lambda _: overlay_fit(np.log(HOUSES.area), "price ~ log(area)"),
    "select one, as in against='area'": ll.add_fit,
    "a predictor of this model must be one of 'area'": lambda m: ll.fit_plot(m, "area", at={"rooms": 3}),
    "cannot also be in at or by": lambda m: ll.fit_plot(m, "area", at={"area": 3}),
    "needs a logistic model": ll.calibration_plot,
    "a term must be one of": lambda m: ll.coefficient_plot(m, per={"size": 2}),
    "at most 12 groups": lambda _: ll.scatter(HOUSES.area, HOUSES.price, by=HOUSES.neighbourhood),
    "'sex' has a missing value .* in row 3": lambda _: ll.scatter(
        range(344), range(344), by=ll.penguins().sex
    ),
    "by must be a column": lambda _: ll.scatter([1, 2], [1, 2], by="ab"),
    "names has no row with the index 0": lambda m: ll.qq_plot(m, names=HOUSES.neighbourhood[1:]),
    "cause -> effect": lambda _: ll.arrow_diagram("X <- Z -> Y"),
}


@pytest.mark.parametrize("message", INVALID_CALLS)
def test_invalid_input_is_rejected(message):
    with pytest.raises(ValueError, match=message):
        INVALID_CALLS[message](ll.linear(ADDITIVE_FORMULA, HOUSES))
