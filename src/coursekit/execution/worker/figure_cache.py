"""Hash a figure, so that an unchanged one is not rendered again. Rendering dominates a deck's run time."""

import hashlib
import io
import pickle
import sys
from types import FunctionType
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.transforms import TransformNode

# Code is pickled by name only, so a figure is cacheable only if its code cannot have changed.
STABLE_PACKAGES = {
    "cycler",
    "lessonlib",
    "matplotlib",
    "mpl_toolkits",
    "numpy",
    "pandas",
    *sys.stdlib_module_names,
}


class FigurePickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, type | FunctionType) and obj.__module__.partition(".")[0] not in STABLE_PACKAGES:
            raise pickle.PicklingError(obj)
        if isinstance(obj, TransformNode):  # `_parents` holds memory addresses, which differ in every run
            return type(obj), (), {name: value for name, value in vars(obj).items() if name != "_parents"}
        return NotImplemented


def compute_figure_hash(figure: Figure) -> str | None:
    """Hash `figure` and the current style. Return None if the figure cannot be pickled."""
    buffer = io.BytesIO()
    try:
        FigurePickler(buffer).dump((figure, repr(dict.values(mpl.rcParams))))
    except Exception:  # a figure can hold any object, and can still be rendered without the cache
        return None
    return hashlib.sha256(buffer.getbuffer()).hexdigest()
