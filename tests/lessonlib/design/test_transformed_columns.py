"""Transformations, column types and reference levels are applied or rejected, never ignored."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import lessonlib as ll
from lessonlib.design.base import FittedScale

pytestmark = pytest.mark.filterwarnings("error")

DATA = pd.DataFrame({"dose": [1.0, 10, 100, 1000, 20, 300], "effect": [1.0, 3, 2, 5, 4, 7]})
NEW_DATA = pd.DataFrame({"dose": [40.0, 500, 70], "effect": [2.0, 5, 3]})
TRANSFORMS = {
    "log": np.log,
    "sqrt": np.sqrt,
    "reciprocal": lambda x: 1 / x,
    "standardize": lambda x: (x - x.mean()) / x.std(),
    "center": lambda x: x - x.mean(),
    "rescale": lambda x: x * 1.001,
}
FITTERS = {
    "fit": ll.fit,
    "ridge": lambda x, y: ll.ridge(x, y, 1),
    "poisson": ll.fit_glm,
    "refit": lambda x, y: ll.fit(x, y).refit(y=y + 1),
}


@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
@pytest.mark.parametrize("fitter", FITTERS.values(), ids=FITTERS)
@pytest.mark.parametrize("columns", ["dose", ["dose"]], ids=["series", "frame"])
def test_untransformed_data_are_rejected_after_a_transformed_fit(transform, fitter, columns):
    x = transform(DATA[columns])
    model = fitter(x, DATA.effect)
    for new in (DATA, DATA[["dose"]], DATA.dose, NEW_DATA, DATA.iloc[2], DATA[:2].to_dict("records")):
        with pytest.raises(ValueError, match=r"'dose' may be transformed.*ll\.linear"):
            model.predict(new)
    with pytest.raises(ValueError, match="'dose' may be transformed"):
        ll.equation(model, names=True, y="y")
    for new in (x, x.to_numpy(), DATA.assign(dose=x)):
        assert_allclose(model.predict(new), model.fitted)


@pytest.mark.parametrize("name", ["log", "sqrt", "reciprocal", "standardize"])
@pytest.mark.parametrize("columns", ["dose", ["dose"]], ids=["series", "frame"])
def test_new_rows_on_the_original_scale_are_rejected(name, columns):
    model = ll.fit(TRANSFORMS[name](DATA[columns]), DATA.effect)
    for new in (NEW_DATA[["dose"]], {"dose": 100}):
        with pytest.raises(ValueError, match="may be transformed"):
            model.predict(new)


def test_a_callers_name_does_not_hide_a_transformation():
    log_dose = np.log(DATA.dose)
    for model in (ll.fit({"dose": log_dose}, DATA.effect), ll.fit(log_dose, DATA.effect, names="dose")):
        for new in (DATA, DATA[["dose"]], NEW_DATA):
            with pytest.raises(ValueError, match="may be transformed"):
                model.predict(new)
    sample = ll.simulate(7)
    with pytest.raises(ValueError, match="may be transformed"):
        ll.fit(np.sin(sample.x), sample.y).predict(sample)


def test_tables_on_the_fitted_scale_are_accepted():
    series_fit, frame_fit = (
        ll.fit(DATA.dose[1:], DATA.effect[1:]),
        ll.fit(np.log(DATA[["dose"]]), DATA.effect),
    )
    assert_allclose(series_fit.predict(DATA)[1:], series_fit.fitted)
    assert_allclose(series_fit.predict(DATA.dose[1:] + 1), series_fit.fitted + series_fit.slope)
    assert_allclose(series_fit.predict(FittedScale(dose=1e6)), series_fit.predict(1e6))
    expected = ll.linear("effect ~ log(dose)", DATA).predict(NEW_DATA)
    assert_allclose(frame_fit.predict(np.log(NEW_DATA[["dose"]])), expected)
    assert_allclose(ll.fit([1, 2, 3], [2, 4, 6]).predict({"x": 50}), 100)


def test_course_columns_are_known_to_be_untransformed(lakes, line):
    assert_allclose(line.predict({"tree_density": 9000}), line.predict(9000))
    with pytest.raises(ValueError, match="'tree_density' may be transformed"):
        ll.fit(np.log(lakes.tree_density), lakes.debris_area).predict(lakes)
    with pytest.raises(ValueError, match=r"'debris_area' may be transformed.*y="):
        ll.equation(ll.fit(lakes.tree_density, np.log(lakes.debris_area)), names=True)


@pytest.mark.parametrize(
    "values",
    [
        ["1", "2", "NA", "4", "5", "2"],
        ["1", "2", "3", "n/a", "n/a", "n/a", "n/a"],
        ["0", "0", "0", "0", "none", "?"],
        ["1,5", "2,5", " 3 ", "-1e3", "1,5"],
        ["$1,200", "12%", "(3.5)", "0.75-", "12%"],
    ],
)
def test_numeric_text_is_rejected_unless_declared_categorical(values):
    data = {"dose": values, "y": np.arange(len(values)) ** 2}
    for term in ("dose", "Q('dose')", "I(dose)", "dose:y"):
        with pytest.raises(ValueError, match=r"'dose' is text that is mostly numbers.*C\(dose\)"):
            ll.linear(f"y ~ {term}", data)
    assert len(ll.linear("y ~ C(dose)", data).coef) == len(set(values))
    assert len(ll.linear("y ~ dose", data | {"dose": pd.Categorical(values)}).coef) == len(set(values))


def test_labels_that_contain_digits_are_categorical():
    data = {"plan": ["pay 25%", "1-2", "3+", "A1", "A1"], "y": [1, 2, 3, 4, 6]}
    assert len(ll.linear("y ~ plan", data).coef) == 4


@pytest.mark.parametrize(("reference", "event"), [("well", "ill"), ("ill", "well"), ("yes", "no"), (1, 0)])
@pytest.mark.parametrize("template", ["C(state, Treatment({0!r}))", "C(state, levels=[{0!r}, {1!r}])"])
def test_outcome_reference_level_is_used(reference, event, template):
    launches = ll.launches()
    data = launches.assign(state=[event if damaged else reference for damaged in launches.damaged])
    model = ll.logistic(f"{template.format(reference, event)} ~ temperature", data)
    assert model.coef.round(3).tolist() == [15.043, -0.232]
    assert str(model.event).endswith(str(event))
    assert_allclose(model.refit(np.arange(23)).coef, model.coef)


def test_outcome_contrast_is_rejected_where_it_has_no_meaning():
    launches = ll.launches()
    with pytest.raises(ValueError, match="only Treatment applies"):
        ll.logistic("C(damaged, Sum) ~ temperature", launches)
    with pytest.raises(ValueError, match="has a reference level"):
        ll.linear("C(damaged, Treatment(1)) ~ temperature", launches)
    with pytest.raises(ValueError, match="must hold counts"):
        ll.fit_glm("C(damaged, Treatment(1)) ~ temperature", launches)


def test_polars_gives_the_same_results_as_pandas():
    penguins = ll.penguins().dropna().reset_index(drop=True)
    frame = pl.DataFrame(penguins.to_dict("list"))
    columns = ["flipper_length", "bill_length"]
    for fit in (
        lambda d: ll.fit(d[columns], d["body_mass"]),
        lambda d: ll.fit([d[name] for name in columns], d["body_mass"]),
        lambda d: ll.fit(d["bill_length"], d["body_mass"], degree=2),
        lambda d: ll.linear("body_mass ~ log(bill_length) * species + I(sex == 'male')", d, "bill_depth"),
        lambda d: ll.logistic("sex ~ body_mass", d).robust(clusters="island"),
        lambda d: ll.fit_glm("body_mass ~ sex", d, exposure=d["bill_length"]),
        lambda d: ll.fit_mixed_model("body_mass ~ sex", d, "species"),
        lambda d: ll.ridge("body_mass ~ bill_length + sex", d, 5),
    ):
        actual, expected = fit(frame), fit(penguins)
        assert repr(actual) == repr(expected)
        assert_allclose(actual.predict(frame), expected.fitted)
    assert ll.table(frame.head(3)) == ll.table(penguins.head(3))
    for dtype, levels in [(pl.Enum(["male", "female"]), "male female"), (pl.Categorical, "female male")]:
        model = ll.linear("body_mass ~ sex", frame.cast({"sex": dtype}))
        assert model.levels["sex"] == tuple(levels.split())


def test_invalid_polars_input_raises_specific_error():
    frame = pl.DataFrame({"x": [1, 2, None, 4], "g": ["a", None, "b", "a"], "y": [1.0, 3, 2, 5]})
    for term, row in [("x", 2), ("g", 1)]:
        with pytest.raises(ValueError, match=f"'{term}' has a missing value .* row {row}"):
            ll.linear(f"y ~ {term}", frame)
    with pytest.raises(ValueError, match=r"LazyFrame.*collect"):
        ll.linear("y ~ x", frame.lazy())
    doses = pl.DataFrame(DATA.to_dict("list"))
    with pytest.raises(ValueError, match="may be transformed"):
        ll.fit(doses["dose"].log(), doses["effect"]).predict(doses)


def test_missing_label_in_a_long_column_is_located():
    houses = ll.houses()
    houses.loc[1500, "neighbourhood"] = None
    with pytest.raises(ValueError, match=r"'neighbourhood' has a missing value .* row 1500"):
        ll.linear("price ~ neighbourhood", houses)
