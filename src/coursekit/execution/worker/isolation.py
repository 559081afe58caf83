"""Isolate private blocks from one another, and give both runs of a document the same random numbers.

Privacy does not depend on this module: public outputs come from a run that has no private code.
"""

import ast
import copy
import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

import numpy as np
import pandas as pd

from coursekit.execution.protocol import Step
from coursekit.parsing.python_source import IDENTIFIER, walk_nodes
lazy import lessonlib  # resolved once the course's own copy is on sys.path

MUTABLE_TYPES = (list, dict, set, np.ndarray, np.random.Generator, pd.DataFrame, pd.Series)
entropy_source = random.Random()


def seed_generators(seed: str) -> None:
    """Seed even the generators that the author did not, so that a cue quotes the sample on its slide."""
    entropy_source.seed(seed)
    np.random.bit_generator.randbits = entropy_source.getrandbits  # type: ignore[attr-defined]
    random.seed(entropy_source.getrandbits(32))
    np.random.seed(entropy_source.getrandbits(32))


def capture_generator_states(namespace: dict[str, object]) -> list[object]:
    """Return the states of the global random generators and of those in `namespace`."""
    generator_types = (np.random.Generator, np.random.RandomState, lessonlib.RStream)
    generators = [
        value
        for value in namespace.values()
        if isinstance(value, generator_types) or type(value) is random.Random
    ]
    return [pickle.dumps([generators, np.random.get_state()]), random.getstate(), entropy_source.getstate()]


@contextmanager
def isolate_namespace(
    namespace: dict[str, object], block_steps: list[Step], all_steps: list[Step]
) -> Iterator[None]:
    """Give `block_steps` copies of the mutable values that they can reach, then restore `namespace`."""
    original = dict(namespace)
    python_state, numpy_state, entropy_state = (
        random.getstate(),
        np.random.get_state(),
        entropy_source.getstate(),
    )
    # The block can also reach a name through any function that the document defines.
    sources = [step.code for step in block_steps] + [
        step.code for step in all_steps if _defines_function(step.code)
    ]
    reachable_names = set(IDENTIFIER.findall(" ".join(sources))) - {"In", "Out"}
    memo: dict[int, object] = {}
    for name, value in original.items():
        if name in reachable_names and isinstance(value, (*MUTABLE_TYPES, lessonlib.RStream)):
            with suppress(TypeError, NotImplementedError):  # for example, it holds an open file
                namespace[name] = copy.deepcopy(value, memo)
    yield
    namespace.clear()
    namespace.update(original)
    random.setstate(python_state)
    np.random.set_state(numpy_state)
    entropy_source.setstate(entropy_state)


@cache
def _defines_function(code: str) -> bool:
    return any(
        isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) for node in walk_nodes(code)
    )
