"""An axis gets a declared unit only when it shows that exact column."""

import tomllib

import numpy as np
import pandas as pd
import pytest

import lessonlib as ll
from lessonlib import datasets, units
from lessonlib.units import get_column_label

AREA_LABEL = "Living area (sq ft)"


@pytest.mark.parametrize(
    "select_rows",
    [
        lambda houses: houses,
        lambda houses: houses[houses.bedrooms == 5],
        lambda houses: houses.sample(30, replace=True, random_state=1),
        lambda houses: houses.sort_values("price").iloc[10:].reset_index(drop=True),
        lambda houses: houses.set_index("neighbourhood"),
    ],
)
def test_rows_of_a_declared_column_get_its_unit(select_rows):
    assert get_column_label("area", select_rows(ll.houses()).area) == AREA_LABEL


@pytest.mark.parametrize(
    "transform",
    [np.log, np.sqrt, np.square, lambda x: x + 1, lambda x: x * 2, lambda x: x // 10, pd.Series.rank],
)
@pytest.mark.parametrize(("data", "name"), [("houses", "area"), ("houses", "rooms"), ("heights", "weight")])
def test_a_transformed_column_gets_only_its_name(transform, data, name):
    assert get_column_label(name, transform(getattr(ll, data)()[name])) == name


def test_another_tables_column_gets_only_its_name():
    assert get_column_label("height", pd.Series([170, 180])) == "height"
    assert get_column_label("area", pd.Series(ll.houses().area.to_numpy()[100:140])) == "area"  # may be in m²
    assert get_column_label("damaged", pd.Series([0, 0, 1] * 5)) == "damaged"


def test_each_declared_column_exists_and_is_recognised():
    paths = list(datasets.get_data_directory().glob("*.toml"))
    assert paths
    for path in paths:
        table, declarations = ll.load(path.stem).dropna(), tomllib.loads(path.read_text("utf-8"))
        assert declarations, path.name
        for name in declarations:
            assert get_column_label(name, table[name]) == ll.axis_label(path.stem, name)


@pytest.fixture
def write_declarations(tmp_path, monkeypatch):
    for module in (datasets, units):
        monkeypatch.setattr(module, "get_data_directory", lambda: tmp_path)
    (tmp_path / "trees.csv").write_text("height,girth\n21.3,0.1\n19.8,0.7\n")
    return lambda text: (tmp_path / "trees.toml").write_text(text, "utf-8")


def test_a_user_file_declares_its_own_labels(write_declarations):
    write_declarations('height = { label = "Height", unit = "m" }\n[girth]\nunit = "m"')
    trees = ll.load("trees")
    assert [get_column_label(name, trees[name]) for name in trees] == ["Height (m)", "girth (m)"]
    assert get_column_label("height", ll.heights().height) == "Height (in)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("height = {", "trees.toml cannot be read"),
        ('height = "m"', "write height = { label"),
        ('height = { units = "m" }', "write height = { label"),
        ('weight = { unit = "t" }', "declares 'weight', which is not a column of trees.csv"),
    ],
)
def test_an_invalid_declaration_is_reported(write_declarations, text, message):
    write_declarations(text)
    with pytest.raises(ValueError, match=message):
        get_column_label("weight", [1, 2])
