"""Check the numbers in "hold-one-fixed" and "pool-shift-or-cross" against statsmodels."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from demo_scenes import get_marks, get_readouts, run_demo

import lessonlib as ll

HOUSES, PENGUINS = ll.houses(), ll.penguins().dropna()


def parse_number(text):
    return float(text.replace("−", "-"))


def fit_window(centre, reach):
    return smf.ols("price ~ bedrooms", HOUSES[(HOUSES.area - centre).abs() <= reach]).fit()


@pytest.mark.parametrize(("centre", "reach"), [(1500, 100), (800, 50), (2400, 50), (1234, 2000)])
def test_window_slope_uses_every_house_in_the_window(centre, reach):
    response, expected = run_demo("hold-one-fixed", centre=centre, reach=reach), fit_window(centre, reach)
    adjusted = smf.ols("price ~ bedrooms + area", HOUSES).fit()
    slopes = [model.params["bedrooms"] for model in (expected, fit_window(0, np.inf), adjusted)]
    assert [*map(parse_number, get_readouts(response).values())] == pytest.approx(
        [expected.nobs, *slopes], abs=0.05
    )
    ((x, y),) = get_marks(response, 1, "line")
    assert y == pytest.approx(expected.predict(pd.DataFrame({"bedrooms": x})).to_numpy(), abs=1e-4)
    assert ("less" in response["scene"]["note"]) == (slopes[0] < 0)


def test_window_slopes_match_statsmodels_and_fit_the_axis():
    response = run_demo("hold-one-fixed", reach=50)
    panel, ((centres, slopes),) = response["scene"]["panels"][2], get_marks(response, 2, "line")
    assert slopes == pytest.approx([fit_window(at, 50).params["bedrooms"] for at in centres], abs=1e-4)
    assert panel["y"]["low"] < min(slopes) and max(slopes) < panel["y"]["high"]


def test_dragged_window_is_clamped_to_the_slider_range():
    assert run_demo("hold-one-fixed", ("window", [3300, 0]))["state"]["centre"] == 2400


VIEWS = {"mass": ("body_mass", "flipper_length", 205), "bill": ("bill_depth", "bill_length", 45)}
MODELS = {"pool": "{x}", "shift": "{x} + {groups}", "cross": "{x} * {groups}"}


@pytest.mark.parametrize(("view", "model"), list(product(VIEWS, MODELS)))
@pytest.mark.parametrize(("reference", "centred"), [("Adelie", False), ("Gentoo", True)])
def test_lines_matrix_equation_and_test_match_statsmodels(view, model, reference, centred):
    y, x, centre = VIEWS[view]
    terms = {"x": f"I({x} - {centre * centred})", "groups": f"C(species, Treatment('{reference}'))"}
    fits = [smf.ols(f"{y} ~ {right.format(**terms)}", PENGUINS).fit() for right in MODELS.values()]
    step = list(MODELS).index(model)
    expected = fits[step]
    response = run_demo("pool-shift-or-cross", view=view, model=model, reference=reference, centred=centred)
    readouts = get_readouts(response)

    for (name, _), (xs, ys) in zip(PENGUINS.groupby("species"), get_marks(response, 0, "line"), strict=True):
        predictions = expected.predict(pd.DataFrame({x: xs, "species": name})).to_numpy()
        assert ys == pytest.approx(predictions, abs=1e-4)
        slope = parse_number(readouts[f"{name.replace('Adelie', 'Adélie')} slope"])
        assert slope == pytest.approx(np.diff(predictions)[0] / np.diff(xs)[0], rel=5e-3)

    order = (
        [0, 1] if model == "pool" else [0, 3, 1, 2, 4, 5][: len(expected.params)]
    )  # patsy puts x after the indicators
    rows = np.concatenate(
        [np.flatnonzero(PENGUINS.species == name)[:2] for name in sorted(set(PENGUINS.species))]
    )
    entries = [
        parse_number(label["text"]) for label in response["scene"]["panels"][1]["labels"][len(order) :]
    ]
    assert entries == pytest.approx(expected.model.exog[rows][:, order].ravel())

    equation = response["scene"]["note"].split("\n")[0].replace("+ ", "").replace("− ", "−").split()[2:]
    coefficients = [parse_number(token) for token in [equation[0], *equation[1::2]]]
    assert coefficients == pytest.approx(expected.params.to_numpy()[order], rel=5e-3)

    tests = [parse_number(value) for label, value in readouts.items() if label.startswith("F, ")]
    assert tests == pytest.approx([expected.compare_f_test(fits[step - 1])[0]] if step else [], abs=0.005)
