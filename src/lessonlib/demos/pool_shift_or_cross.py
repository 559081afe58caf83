"""Fit a common line, parallel slopes or an interaction to the penguins, and show the design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from lessonlib.datasets import Columns, penguins
from lessonlib.models.comparison import compare
from lessonlib.models.linear import Fit, fit
from lessonlib.show.formatting import num, p_value, signed
from lessonlib.teaching.scene import Axis, Choice, Label, Mark, Panel, Readout, Scene, Toggle, create_band
from lessonlib.units import axis_label


@dataclass(frozen=True)
class View:
    x: str
    y: str
    x_axis: Axis
    y_axis: Axis
    center: float  # a value of x within the range of every species
    decimals: int  # the precision of x's measurements


VIEWS = {
    "mass": View(
        "flipper_length",
        "body_mass",
        Axis(axis_label("penguins", "flipper_length"), 168, 235, [180, 200, 220]),
        Axis(axis_label("penguins", "body_mass"), 2500, 6500, range(3000, 6001, 1000)),
        center=205,
        decimals=0,
    ),
    "bill": View(
        "bill_length",
        "bill_depth",
        Axis(axis_label("penguins", "bill_length"), 30, 61, [30, 40, 50, 60]),
        Axis(axis_label("penguins", "bill_depth"), 12.5, 24.5, range(14, 25, 2)),
        center=45,
        decimals=1,
    ),
}
SPECIES_LABELS = {"Adelie": "Adélie", "Chinstrap": "Chinstrap", "Gentoo": "Gentoo"}
SPECIES_ROLES = dict(zip(SPECIES_LABELS, ["data", "fit", "smooth"], strict=True))
MODEL_LABELS = {"pool": "Common line", "shift": "Parallel slopes", "cross": "Interaction"}
COLUMN_COUNTS = {"pool": 2, "shift": 4, "cross": 6}  # each model uses the first columns of the largest X
REDUCED_MODELS = {"shift": "pool", "cross": "shift"}
CONTROLS = [
    # The full names, which the panel's title shows, would wrap and overflow a phone in landscape.
    Choice("model", "Lines", [("pool", "One"), ("shift", "Parallel"), ("cross", "Interaction")]),
    Choice("view", "Outcome", [("mass", "Mass"), ("bill", "Bill depth")]),
    Choice("reference", "Reference", [(species, species[0]) for species in SPECIES_LABELS]),
    Toggle("centred", "Centre x"),
]


@dataclass(frozen=True)
class State:
    model: str = "cross"
    view: str = "mass"
    reference: str = "Adelie"
    centred: bool = False


def scene(state: State) -> Scene:
    view, data = VIEWS[state.view], _load_penguins()
    x = data[view.x] - view.center * state.centred
    indicators = {name[0]: 1.0 * (data.species == name) for name in SPECIES_LABELS if name != state.reference}
    columns = {"x": x, **indicators, **{f"x·{name}": x * values for name, values in indicators.items()}}

    def fit_model(name: str) -> Fit:
        return fit(dict(list(columns.items())[: COLUMN_COUNTS[name] - 1]), data[view.y])

    model = fit_model(state.model)
    line_panel, readouts = _draw_species_lines(view, model, state.model)
    readouts.append(Readout("Residual SD", num(model.sigma, sig=3), span=3))
    if reduced_name := REDUCED_MODELS.get(state.model):
        test = compare(fit_model(reduced_name), model)
        term = "species" if state.model == "shift" else "interaction"
        readouts.append(Readout(f"F, {term}", num(test.statistic), span=3))
        readouts.append(Readout("p-value", p_value(test.p), span=3))
    terms = [f"{signed(b, sig=4)} {name}" for b, name in zip(model.coef[1:], model.names[1:], strict=True)]
    note = f"ŷ = {num(model.coef[0], sig=4)} {' '.join(terms)}\nx is {view.x.replace('_', ' ')}"
    note += f" − {view.center}." if state.centred else "."
    if state.model != "pool":
        note += f" {' and '.join(indicators)} are indicator variables."
    # Two identical rows keep the panels side by side on a phone.
    return Scene([line_panel, _create_matrix_panel(view, model)], readouts, note, "ab ab")


@cache
def _load_penguins() -> Columns:
    """Load the complete cases. Every row with a missing measurement also has a missing sex."""
    data = penguins(plain=True)
    return Columns({name: values[data.sex != ""] for name, values in data.items()})


def _draw_species_lines(view: View, model: Fit, model_name: str) -> tuple[Panel, list[Readout]]:
    """Return a panel with each species' points and fitted line, and a readout of each line's slope."""
    data = _load_penguins()
    is_common = model_name == "pool"
    x, dots, lines, readouts = data[view.x], [], [], []
    for species, role in SPECIES_ROLES.items():
        rows = np.flatnonzero(data.species == species)
        end_rows = rows[[x[rows].argmin(), x[rows].argmax()]]
        dots.append(Mark("dots", x[rows], model.y[rows], role, 3.5, 0.5))
        lines.append(Mark("line", x[end_rows], model.fitted[end_rows], "ink" if is_common else role, 4.5))
        slope = np.diff(model.fitted[end_rows]) / np.diff(x[end_rows])
        readouts.append(Readout(f"{SPECIES_LABELS[species]} slope", num(slope, sig=3), role, 3))
    legend = {SPECIES_LABELS[species]: role for species, role in SPECIES_ROLES.items()}
    return Panel(view.x_axis, view.y_axis, dots + lines, MODEL_LABELS[model_name], key=legend), readouts


def _create_matrix_panel(view: View, model: Fit) -> Panel:
    """Show the first two rows of X for each species, in that species' color."""
    column_count = len(model.coef)
    labels = _create_row_labels(0, ["1", *model.names[1:]], ["ink"] * column_count)
    marks = []
    for i, (species, role) in enumerate(SPECIES_ROLES.items()):
        first_row = 1 + 2 * i
        marks.append(
            create_band([0, column_count], [-first_row - 1.95] * 2, [-first_row - 0.05] * 2, role, 0.1)
        )
        for row, entries in enumerate(model.X[_load_penguins().species == species][:2], first_row):
            texts = [str(num(entry, 0 if entry in (0, 1) else view.decimals)) for entry in entries]
            labels += _create_row_labels(row, texts, [role if entry else "muted" for entry in entries])
    x_axis, y_axis = Axis("", 0, max(COLUMN_COUNTS.values()), []), Axis("", -7, 0, [])
    return Panel(x_axis, y_axis, marks, "Six rows of X", labels=labels)


def _create_row_labels(row: int, texts: Sequence[str], roles: Sequence[str]) -> list[Label]:
    return [Label(j + 0.5, -row - 0.88, texts[j], role) for j, role in enumerate(roles)]
