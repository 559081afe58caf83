"""Load demonstrations by name: the module `drag_a_lake.py` in this package is "drag-a-lake".

A demonstration module defines `State`, `CONTROLS`, `scene(state)` and, if it has buttons or handles,
`act(state, event, value)`. Modules are stateless: the browser stores the state and sends it with each event.
"""

import json
from dataclasses import fields, replace
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType
from typing import cast

from lessonlib.inputs import validate_choice
from lessonlib.teaching.scene import Button, Slider

NAMES = tuple(module.name.replace("_", "-") for module in iter_modules(__path__) if module.name[0] != "_")


def demo(name: str, **state: object) -> None:
    """Draw a demonstration's initial state. On a slide or reading page, the figure becomes interactive.

    `name` is the name of a module in `lessonlib/demos/`, with hyphens for its underscores. Keywords set
    fields of its `State`, as in `demo("resample", n=10)` or `demo("drag-a-lake", removed=["Long"])`.
    """
    from lessonlib.plots.scene_renderer import draw_scene

    module = _import_demo(name)
    # The JSON round trip gives the values the types that they will have in the browser.
    state = json.loads(json.dumps(state, default=lambda value: value.tolist()))
    for option in state:
        validate_choice(option, f"an option of {name}", [field.name for field in fields(module.State)])
    for control in module.CONTROLS:
        if control.name in state:
            control.validate_value(state[control.name])
    draw_scene(module.scene(module.State(**state)), {"name": name, "state": state})


def update(name: str, state: dict[str, object], event: str | None = None, value: object = None) -> str:
    """Apply `event` to `state`, and return the new state, its scene and the controls as JSON.

    >>> json.loads(update("choose-a-model", {"log": True}, "degree", 2))["state"]
    {'degree': 2, 'log': True, 'log_x': False, 'log_axis': False, 'at': 1500}
    """
    module = _import_demo(name)
    next_state = module.State(**state)
    control = next((control for control in module.CONTROLS if control.name == event), None)
    if isinstance(control, Slider):
        value = control.round_value(cast(float, value))
    if control and not isinstance(control, Button):
        next_state = replace(next_state, **{control.name: value})
    elif event:
        next_state = module.act(next_state, event, value)
    controls = [vars(control) | {"kind": type(control).__name__} for control in module.CONTROLS]
    response = {"state": next_state, "scene": module.scene(next_state), "controls": controls}
    return json.dumps(response, default=vars)


def _import_demo(name: str) -> ModuleType:
    validate_choice(name, "name", NAMES)
    return import_module(f"lessonlib.demos.{name.replace('-', '_')}")
