"""Provide an example of each model plot, as a lecture would call it. Each runs after SETUP."""

SETUP = """
import matplotlib.pyplot as plt
import numpy as np
import lessonlib as ll
ll.use_style()
lakes, houses, launches = ll.lakes(), ll.houses(), ll.launches()
penguins = ll.penguins().dropna()
trees, debris = lakes.tree_density, lakes.debris_area
line = ll.fit(trees, debris)
two_predictors = ll.linear("price ~ area + bedrooms", houses)
SIX = "price ~ area + bedrooms + bathrooms + basement + year_built + garage_cars"
sex_models = {"mass": ll.logistic("sex ~ body_mass", penguins)}
sex_models["species"] = ll.logistic("sex ~ body_mass + species", penguins)
visits = ll.load("visits")[::20]
poisson = ll.fit_glm("visits ~ diseases", visits)
negative_binomial = ll.fit_glm("visits ~ diseases", visits, "negative_binomial")
mixed = ll.fit_mixed_model("price ~ area", houses, "neighbourhood")
"""

PLOTS = {
    "groups": "ll.scatter(penguins.bill_length, penguins.bill_depth, by=penguins.species)",
    "simpson": """
ll.scatter(penguins.bill_length, penguins.bill_depth, by=penguins.species)
ll.add_fit(ll.linear("bill_depth ~ bill_length + species", penguins))
ll.add_fit(ll.linear("bill_depth ~ bill_length", penguins), label="pooled", linestyle="--")
""",
    "interaction": 'll.fit_plot(ll.linear("body_mass ~ flipper_length * species + sex", penguins))',
    "means": 'll.fit_plot(ll.linear("body_mass ~ species", penguins))',
    "fixed values": 'll.fit_plot(two_predictors, "bedrooms", at={"area": [1000, 2000]}, jitter=(0.2, 0))',
    "many fixed values": 'll.fit_plot(ll.linear(SIX, houses), "area", interval="prediction")',
    "logistic": 'll.fit_plot(ll.logistic("damaged ~ temperature", launches), x_range=(31, 81))',
    "logistic groups": 'll.fit_plot(ll.logistic("sex ~ body_mass + species", penguins), jitter=(0, 0.03))',
    "residuals": 'll.residual_plot(two_predictors, "year_built", by="central_air")',
    "residual strips": 'll.residual_plot(two_predictors, "neighbourhood", ax=ll.axes(), extremes=0)',
    "added": 'll.added_variable_plot(two_predictors, "bedrooms")',
    "coefficients": 'll.coefficient_plot({"two": two_predictors, "six": ll.linear(SIX, houses)}, per="sd")',
    "calibration": 'll.calibration_plot(ll.logistic("sex ~ body_mass + species", penguins))',
    "roc": "ll.plot_roc(sex_models, threshold=0.5)",
    "binned": 'll.plot_binned_residuals(ll.logistic("I(fireplaces > 0) ~ area", houses), "year_built")',
    "binned levels": 'll.plot_binned_residuals(sex_models["mass"], "species")',
    "count frequencies": 'll.plot_counts({"Poisson": poisson, "Negative binomial": negative_binomial})',
    "poisson": "ll.fit_plot(poisson)",
    "poisson diagnostics": "ll.diagnostic_plots(poisson)",
    "mixed": 'll.fit_plot(mixed, by="neighbourhood")',
    "mixed groups": 'll.fit_plot(mixed, at={"neighbourhood": ["Old Town", "Timberland"]})',
    "ridge": 'll.ridge_plot(ll.ridge_path(SIX + " + first_floor + second_floor", houses))',
    "arrow": 'll.arrow_diagram({"Bedrooms -> Price": "?", "Area -> Bedrooms": "+", "Area -> Price": "+"})',
    "arrows": """
left, middle, right = ll.panels(3, height=3.6, titles=["Confounder", "Mediator", "Collider"])
ll.arrow_diagram("X -> Y, Z -> X, Z -> Y", ax=left, adjusted="Z")
ll.arrow_diagram("Trees -> Debris, Cabins -> Trees, Cabins -> Debris", ax=middle, unseen="Cabins")
ll.arrow_diagram("X -> Z, Y -> Z", between=("X", "Y"), ax=right)
""",
}
