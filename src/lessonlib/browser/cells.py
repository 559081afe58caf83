"""The entry points that python-worker.js calls by name: run or verify a cell, or update a demonstration."""

import ast
import io
import json
import pickle
import random
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from types import ModuleType
from typing import Any, cast

import numpy as np

import lessonlib
from lessonlib.browser import matplotlib, pandas
from lessonlib.browser.context import CellContext, Output
from lessonlib.browser.errors import RAISED_ERRORS, USE_NOTEBOOK
from lessonlib.browser.history import RANDOM, find_read_names
from lessonlib.browser.integers import compile_with_int64
from lessonlib.browser.namespace import (
    EditFailedError,
    Namespace,
    NullStream,
    UnavailableNameError,
    describe_missing_module,
    explain_unsupported,
    list_causes,
)
from lessonlib.browser.outputs import encode_for_page, find_output_difference, format_value
from lessonlib.teaching.exercises import isolate_answer_key

CELL_FILENAME = "<cell>"
MAX_OUTPUT_LENGTH = 20_000  # characters
MAX_TRACEBACK_LINES = 3
WARM_UP_CODE = """import lessonlib as ll
import numpy.random
x, y = [1, 2, 3], [1, 3, 2]
ll.scatter(x, y)
ll.add_fit(ll.fit(x, y))"""
WARM_UP_FORMULA_CODE = "\nll.linear('y ~ x', {'x': x, 'y': y})"
# Hints for a NameError on a conventional alias that this lecture has not imported.
IMPORT_HINTS = {
    "np": "Begin with: import numpy as np",
    "pd": "Begin with: import pandas as pd",
    "plt": "Begin with: import matplotlib.pyplot as plt",
    **dict.fromkeys(("sm", "smf"), f"{describe_missing_module('statsmodels')} {USE_NOTEBOOK}"),
    "stats": f"{describe_missing_module('scipy')} {USE_NOTEBOOK}",
}
OutputCallback = Callable[[str, str], object]  # takes the kind of an output, and its text


class OutputLimitExceeded(BaseException):
    """Not an Exception, so that a cell's own `except` does not keep its loop running."""


class OutputRecorder:
    """Forward a cell's outputs to the page, up to MAX_OUTPUT_LENGTH, and record them for comparison."""

    def __init__(self, send_output: OutputCallback = lambda *_: None) -> None:
        self.send_output, self.remaining_length = send_output, MAX_OUTPUT_LENGTH
        self.outputs: list[Output] = []

    def write(self, kind: str, text: str) -> None:
        if truncated_text := text[: max(self.remaining_length, 0)]:
            self.send_output(kind, truncated_text)
        self.remaining_length -= len(text)
        if self.remaining_length < 0:
            raise OutputLimitExceeded

    def display(self, *values: object) -> None:
        for value in values:
            items = value[:5] if isinstance(value, tuple) else ()  # `plt.hist` returns counts, edges and bars
            if not any(map(matplotlib.is_drawn, [value, *items])):
                self.outputs.append(output := format_value(value))
                kind, text = encode_for_page(output)
                if len(text) > self.remaining_length:  # a truncated table could not be parsed
                    kind, text = "result", output["text"]
                self.write(kind, text)

    def flush_figures(self) -> None:
        for figure_json in matplotlib.take_figures():
            self.outputs.append({"plotted": json.loads(figure_json)["plotted"]})
            self.send_output("figure", figure_json)


class OutputStream(io.TextIOBase):
    def __init__(self, kind: str, recorder: OutputRecorder) -> None:
        self.kind, self.recorder = kind, recorder

    def write(self, text: str) -> int:
        self.recorder.write(self.kind, text)
        if self.kind == "stdout":
            self.recorder.outputs.append({"text": text})
        return len(text)


def install_shims() -> None:
    """Register the shims in `sys.modules`, where `import` finds them."""
    sys.stdin = io.StringIO()
    pandas.install()
    matplotlib.install()
    # Otherwise every integer array would be printed with "dtype=int64".
    sys.modules["numpy._core.arrayprint"]._typelessdata.append(np.int64)


def update_demo(request: str) -> str:
    """Return the JSON scene for the JSON `request`, or an object whose `error` says why it is invalid."""
    try:
        return lessonlib.demos.update(**json.loads(request))
    except ValueError as error:
        return json.dumps({"error": str(error)})


def preload_imports(setup: str, code: str) -> None:
    """Import the modules that the first run would wait for: patsy only if the lecture has a formula."""
    context = CellContext.deserialize(setup)
    sources = [code, *(statement["code"] for cell in context.history.values() for statement in cell)]
    warm_up_code = WARM_UP_CODE + (WARM_UP_FORMULA_CODE if any(map(_has_formula, sources)) else "")
    _execute_cell(context._replace(history={}), warm_up_code, OutputRecorder(), {})


def run(setup: str, code: str, edited_cells: str, send_output: OutputCallback) -> None:
    """Run `code` as a notebook would after the cells before it.

    `edited_cells` is a JSON list with the setup and the current source of each edited cell on the page.
    """
    context, edits = CellContext.deserialize(setup), {}
    for edited_setup, source in json.loads(edited_cells):
        edited_context = CellContext.deserialize(edited_setup)
        if edited_context.cell_id in context.history:
            edits[edited_context.cell_id] = source
            context = context._replace(answer_key=context.answer_key or edited_context.answer_key)
    if edits:
        cells = "edit of 1 earlier cell" if len(edits) == 1 else f"edits of {len(edits)} earlier cells"
        send_output("notice", f"Using your {cells}.")
    if error := _execute_cell(context, code, OutputRecorder(send_output), edits):
        send_output("error", _format_error(error, code)[:MAX_OUTPUT_LENGTH])


def verify(setup: str, code: str) -> str:
    """Run `code`, and return how its outputs differ from the render's, or "" if they match."""
    context, recorder = CellContext.deserialize(setup), OutputRecorder()
    error, expected = _execute_cell(context, code, recorder, {}), context.rendered_outputs
    # A slide may show an error on purpose.
    if error and {"error": type(error).__name__} not in (expected or []):
        return f"failed: {' '.join(_format_error(error, code).splitlines())[:240]}"
    difference = "" if expected is None else find_output_difference(expected, recorder.outputs)
    return difference and f"differs: {difference}"


def _has_formula(code: str) -> bool:
    with suppress(SyntaxError):
        constants = (node.value for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Constant))
        return any(isinstance(value, str) and "~" in value for value in constants)
    return False


def _execute_cell(
    context: CellContext, code: str, recorder: OutputRecorder, edits: Mapping[str, str]
) -> BaseException | None:
    """Replay the history that `code` depends on, run `code`, and return the exception that it raised."""
    namespace, failure = Namespace(), None
    with _isolate_global_state():
        try:
            module = ast.parse(code, CELL_FILENAME)
            lessonlib.load_answers(context.answer_key)
            namespace.replay(context.history, find_read_names(module.body), edits)
            namespace.builtins["display"] = recorder.display
            matplotlib.settings.rc["figure.figsize"] = context.figure_size
            stdout, stderr = OutputStream("stdout", recorder), OutputStream("stderr", recorder)
            with redirect_stdout(stdout), redirect_stderr(stderr):
                _execute_and_display(module, code, namespace, recorder)
        except BaseException as error:
            failure = error
    reported = (
        [cause.args[1] for cause in list_causes(failure) if type(cause) is EditFailedError] if failure else []
    )
    for message in namespace.edit_failures:
        if message not in reported:
            recorder.send_output("notice", message)
    return failure


def _execute_and_display(
    module: ast.Module, code: str, namespace: Namespace, recorder: OutputRecorder
) -> None:
    """Run `module`, and display the value of its last expression unless a semicolon follows it."""
    expression = None
    match module.body:
        case [*_, ast.Expr() as last]:
            line_suffix = code.split("\n")[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :]
            if not line_suffix.strip().startswith(b";"):
                expression = ast.Expression(last.value)
                module.body.pop()
    # The state of the global generators is unknown only if an earlier draw could not be replayed.
    is_seeded = any(
        isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "seed"
        for node in (ast.walk(ast.parse(code)) if RANDOM in namespace.failures else ())
    )
    random_state = _get_random_state() if RANDOM in namespace.failures and not is_seeded else None
    RAISED_ERRORS.clear()
    exec(compile_with_int64(module, CELL_FILENAME), namespace)
    value = eval(compile_with_int64(expression, CELL_FILENAME), namespace) if expression else None
    if RAISED_ERRORS:
        raise RAISED_ERRORS[0]
    if random_state and random_state != _get_random_state():
        raise UnavailableNameError("The state of np.random", namespace.failures[RANDOM])
    if value is not None:
        recorder.display(value)
    recorder.flush_figures()


def _get_random_state() -> object:
    return pickle.dumps(np.random.get_state()), random.getstate()


@contextmanager
def _isolate_global_state() -> Iterator[None]:
    """Undo the changes that would outlast Reset: a seed, print options, or a mistake like `ll.slope = 2`."""
    saved_globals = {module: dict(vars(module)) for module in (np, lessonlib, pandas)}
    shown_warnings: set[tuple[str, str, int]] = set()

    def show_warning(
        message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: object
    ) -> None:
        """Print a warning once for each location. Python forgets which it has shown when a filter changes."""
        text = f"{category.__name__}: {message}"
        if (key := (text, filename, lineno)) not in shown_warnings and not isinstance(sys.stderr, NullStream):
            shown_warnings.add(key)
            print(text, file=sys.stderr)

    with warnings.catch_warnings(), np.printoptions(), np.errstate(**np.geterr()), isolate_answer_key():
        warnings.showwarning = cast(Any, show_warning)
        yield
    for module, module_globals in saved_globals.items():
        for name in vars(module).keys() - module_globals.keys():
            if not isinstance(vars(module)[name], ModuleType):  # keep a submodule that was imported lazily
                delattr(module, name)
        vars(module).update(module_globals)
    matplotlib.reset()
    pandas.reset_option("all")
    random.seed()
    with suppress(KeyError):  # numpy.random is slow to import, so reseed it only if it is loaded
        sys.modules["numpy.random"].seed()


def _format_error(error: BaseException, code: str) -> str:
    """Format the lines of `code` that are in the traceback of `error`, followed by its message."""
    if isinstance(error, OutputLimitExceeded):
        return f"Stopped after {MAX_OUTPUT_LENGTH:,} characters of output."
    frames = traceback.extract_tb(error.__traceback__)
    line_numbers = [frame.lineno for frame in frames if frame.filename == CELL_FILENAME]
    message, limitation = str(error), explain_unsupported(error)
    if isinstance(error, SyntaxError) and error.filename == CELL_FILENAME:
        line_numbers, message = [error.lineno], error.msg
        if re.search(r"^\s*[%!?]|\?\s*$", error.text or ""):
            limitation = "IPython syntax (%, ! and ?) is not supported in the browser; try help(name)."
    summary = f"{type(error).__name__}: {message}".removesuffix(": ")
    if limitation:
        summary = f"{limitation} {USE_NOTEBOOK}"
    for cause in list_causes(error):
        if isinstance(cause, EditFailedError):
            summary = "{} is not available. {}".format(*cause.args)
    source_lines = dict(enumerate(code.split("\n"), 1))
    traceback_lines = [
        f"Line {number}: {source_lines.get(number, '').strip()}"
        for number in list(dict.fromkeys(line_numbers))[-MAX_TRACEBACK_LINES:]
        if number
    ]
    hint = IMPORT_HINTS.get(str(error.name)) if isinstance(error, NameError) else None
    return "\n".join(filter(None, [*traceback_lines, summary, hint]))
