"""Models give the same tables and errors with the pandas shim as with pandas."""

import os
import subprocess
import sys

INSTALL_SHIM = """
import sys
sys.modules.update(dict.fromkeys(["scipy", "matplotlib", "statsmodels"]))  # None blocks an import
from lessonlib.browser import pandas
pandas.install()
"""

MODELS = """
import numpy as np, pandas as pd, lessonlib as ll

houses, birds, lakes = ll.houses(), ll.penguins().dropna(), ll.lakes()
crossed = ll.linear("body_mass ~ center(flipper_length) * C(species, Treatment('Gentoo'))", birds)
print(crossed, ll.equation(crossed), crossed.predict(birds.head(3), "confidence"))
print(crossed.typical_values.keys())
print(crossed.predict(birds.iloc[5]).round(6), crossed.predict([birds.iloc[0], birds.iloc[200]]).round(6))
print(crossed.refit(birds.sex == "male").robust(clusters="island"), ll.cross_validate(crossed))
print(list(crossed.refit(birds.sex == "male").index)[:3], crossed.column("island")[:2])
weighted = ll.linear("price ~ I(area / area.std()) + standardize(lot)", houses, weights=1 / houses.area**2)
print(weighted, ll.bootstrap(weighted, 20, clusters=houses.neighbourhood))
print(ll.compare(ll.logistic("sex ~ body_mass", birds), ll.logistic("sex ~ body_mass + species", birds)))
print(ll.ridge("price ~ area + first_floor", houses, 50), ll.fit(pd.Categorical(birds.sex), birds.body_mass))
print(ll.linear("price ~ g", houses.assign(g=pd.Categorical(houses.bedrooms))))
print(ll.fit(lakes.tree_density, lakes.debris_area).predict(lakes).round(6))
print(ll.linear("body_mass ~ I(sex == 'male') + island.isin(['Dream'])", birds).predict(birds[:2]).round(6))
counts = ll.fit_glm("visits ~ plan + diseases", ll.load("visits").head(400), family="quasipoisson")
print(counts, ll.compute_anova(counts), counts.predict(ll.load("visits").head(2)).round(6))
mixed = ll.fit_mixed_model("price ~ area", houses, groups="neighbourhood")
print(mixed, round(mixed.icc, 6), mixed.predict(houses.head(2)).round(6))
doses = pd.DataFrame({"dose": [1, 2, 4, 8], "effect": [1, 3, 2, 5]})
print(ll.fit(doses.dose[1:], doses.effect[1:]).predict(doses).round(6))
for invalid_call in [
    lambda: ll.linear("body_mass ~ sex", ll.penguins()),
    lambda: ll.linear("bill_length ~ sex", ll.penguins().dropna(subset=["bill_length"])),
    lambda: ll.linear("price ~ aera", houses),
    lambda: ll.fit(np.log(doses.dose), doses.effect).predict(doses),
]:
    try:
        invalid_call()
    except ValueError as error:
        print("Rejected:", error)
"""


def capture_stdout(code):
    environment = os.environ | {"PYTHONUTF8": "1"}
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, encoding="utf-8", env=environment
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_models_match_with_the_pandas_shim():
    expected = capture_stdout(MODELS)
    assert expected.count("Rejected:") == 4
    assert capture_stdout(INSTALL_SHIM + MODELS) == expected
