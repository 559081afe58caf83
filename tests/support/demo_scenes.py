"""Drive a demonstration as the browser does, and read its JSON response."""

import json

import numpy as np
import pytest

from lessonlib.demos import update


def run_demo(name, *events, **state):
    """Return the response after `events`, each an (event,) or (event, value) tuple. NaN fails the test."""
    response = json.loads(update(name, state), parse_constant=pytest.fail)
    for event in events:
        response = json.loads(update(name, response["state"], *event), parse_constant=pytest.fail)
    return response


def get_marks(response, panel_index, kind, role=None):
    """Return the [x, y] array of each mark of this `kind`, and of this `role` if one is given."""
    marks = response["scene"]["panels"][panel_index]["marks"]
    return [
        np.array([mark["x"], mark["y"]])
        for mark in marks
        if mark["kind"] == kind and role in (None, mark["role"])
    ]


def get_readouts(response):
    return {readout["label"]: readout["value"].replace("−", "-") for readout in response["scene"]["readouts"]}
