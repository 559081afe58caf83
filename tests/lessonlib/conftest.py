import json
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import lessonlib as ll


@pytest.fixture(scope="session")
def r_values():
    """What R 4.4 gives for the course's models."""
    return json.loads(Path(__file__).with_name("r-values.json").read_text(encoding="utf-8"))


@pytest.fixture
def course_style():
    plt.switch_backend("agg")
    with plt.rc_context():
        ll.use_style()
        yield
    plt.close("all")


@pytest.fixture
def lakes():
    return ll.lakes()


@pytest.fixture
def line(lakes):
    return ll.fit(lakes.tree_density, lakes.debris_area)
