"""Record which names each top-level statement reads, binds and mutates.

Live cells use these effects to replay only the statements that they need. The build also uses them to detect
published code that depends on withheld code.
"""

import ast
import pickle
import random
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell

from coursekit.execution.worker.value_snapshot import ValueSnapshot, refresh_snapshots
from coursekit.parsing.blocks import StatementEffect
from coursekit.parsing.python_source import DYNAMIC_ACCESS_NAMES

# Resolved once the course's own copy of the library is on sys.path.
lazy from lessonlib.browser.history import RANDOM, SETTINGS, expand_called_names, find_read_names

IPYTHON_INTERNAL_NAME = re.compile(r"_{2,3}|_i{1,3}|_i?\d+|_[iod]h|__\w+__|In|Out|get_ipython|exit|quit")


class StatementTracer(ast.NodeTransformer):
    def __init__(self, shell: InteractiveShell) -> None:
        self.shell = shell
        self.snapshots: dict[str, ValueSnapshot] = {}
        self.global_state: dict[str, object] = {}
        self.statements: list[ast.stmt] = []
        self.current_statement: ast.stmt | None = None
        self.effects: list[StatementEffect] = []
        self.figure_size: list[float] = []  # when the current statement began
        shell.meta["tracer"] = self

    @contextmanager
    def trace_cell(self) -> Iterator[list[StatementEffect]]:
        """Yield a list that receives the effect of each statement of one `run_cell` call."""
        self.effects, self.statements = [], []
        self._update_bindings()
        self.global_state = _capture_global_state()
        self.shell.ast_transformers.append(self)
        try:
            yield self.effects
        finally:
            self.shell.ast_transformers.remove(self)
            self.begin_statement(None)

    def visit_Module(self, module: ast.Module) -> ast.Module:
        """Insert a call of `begin_statement` before each statement of the cell."""
        if self.statements:
            return module  # a magic is running code of its own
        for node in module.body:
            # Split `import numpy, scipy`, since the browser may have only one of them.
            split_nodes = (
                [ast.Import([alias]) for alias in node.names] if isinstance(node, ast.Import) else [node]
            )
            self.statements += [ast.copy_location(statement, node) for statement in split_nodes]
        module.body = []
        for index, statement in enumerate(self.statements):
            call = f"__import__('IPython').get_ipython().meta['tracer'].begin_statement({index})"
            module.body += [*ast.parse(call).body, statement]
        return module

    def begin_statement(self, index: int | None) -> None:
        """Record the effect of the previous statement. `index` is None at the end of the cell."""
        if self.current_statement:
            self.effects.append(self._compute_effect(self.current_statement))
        self.current_statement = None if index is None else self.statements[index]
        self.figure_size = list(plt.rcParams["figure.figsize"])

    def _compute_effect(self, statement: ast.stmt) -> StatementEffect:
        before = dict(self.snapshots)
        used_names = expand_called_names(
            find_read_names([statement]), {name: snapshot.called_names for name, snapshot in before.items()}
        )
        read_names = used_names & before.keys()
        bound_names = self._update_bindings()
        surviving_names = before.keys() - bound_names
        can_reach_any = bool(used_names & DYNAMIC_ACCESS_NAMES) or any(
            before[name].has_unknown_references for name in read_names
        )
        after = refresh_snapshots(before, set(before) if can_reach_any else read_names)
        self.snapshots |= {name: after[name] for name in surviving_names & after.keys()}
        changed_names = {name for name in after if after[name].digest != before[name].digest}
        mutated_names = surviving_names & changed_names
        if (
            can_reach_any
            or changed_names
            or plt.get_fignums()
            or any(before[name].is_opaque for name in read_names)
        ):
            mutated_names |= {name for name in surviving_names if before[name].is_opaque}
        if not (bound_names or mutated_names) and _configures_module(statement, self.shell.user_ns):
            mutated_names = {SETTINGS}
        previous_state, self.global_state = self.global_state, _capture_global_state()
        changed_state = {name for name, value in previous_state.items() if value != self.global_state[name]}
        return StatementEffect(
            code=ast.unparse(statement),
            reads=sorted(read_names),
            binds=sorted(bound_names),
            alters=sorted(mutated_names | changed_state),
            calls={
                name: sorted(self.snapshots[name].called_names)
                for name in sorted((bound_names | mutated_names) & self.snapshots.keys())
                if self.snapshots[name].called_names
            },
            figure_size=self.figure_size,
        )

    def _update_bindings(self) -> set[str]:
        """Snapshot the newly bound values, and return the names that were added, deleted or rebound."""
        internal, before = self.shell.user_ns_hidden, self.snapshots
        self.snapshots = {
            name: before[name] if name in before and before[name].value is value else ValueSnapshot(value)
            for name, value in self.shell.user_ns.items()
            if internal.get(name, internal) is not value and not IPYTHON_INTERNAL_NAME.fullmatch(name)
        }
        names = before.keys() | self.snapshots.keys()
        return {name for name in names if before.get(name) is not self.snapshots.get(name)}


def _configures_module(statement: ast.stmt, namespace: dict[str, object]) -> bool:
    """Detect a statement such as `decimal.getcontext().prec = 5`, which changes no tracked value."""
    owner = re.match(r"\w+(?=\.)", ast.unparse(statement))
    module = namespace.get(owner[0]) if owner else None
    return isinstance(module, ModuleType) and (isinstance(statement, ast.Assign) or module is warnings)


def _capture_global_state() -> dict[str, object]:
    # The worker sets these two parameters itself.
    style = [value for name, value in dict.items(plt.rcParams) if name not in ("backend", "figure.figsize")]
    return {
        RANDOM: (pickle.dumps(np.random.get_state()), random.getstate()),
        SETTINGS: (np.get_printoptions(), np.geterr(), repr(style), repr(pd.options.display.d)),
    }
