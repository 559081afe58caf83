"""A cell's globals: each has the value that it has in the notebook, or is unavailable for a known reason."""

import ast
import builtins
import io
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stderr, redirect_stdout
from textwrap import shorten
from types import ModuleType
from typing import Any, NoReturn

import lessonlib
from lessonlib.browser import matplotlib
from lessonlib.browser.edits import apply_edits
from lessonlib.browser.errors import RAISED_ERRORS, BrowserUnsupportedError
from lessonlib.browser.history import SETTINGS, Statement, find_required_statements
from lessonlib.browser.integers import RUNTIME_HELPERS, compile_with_int64

INT32_ERROR_PATTERN = re.compile(r"out of bounds for int32|to dtype\('int32'\)|convert to C long")
HISTORY_FILENAME = "<earlier cells>"
SKIPPED_REASON = "It is computed only for a cell that names it directly."
WITHHELD_REASON = "The author has not published that code."
UNSUPPORTED_BUILTINS = {
    "input": "input() is not supported in the browser: write the value in the code.",
    "breakpoint": "breakpoint() is not supported in the browser: print the values instead.",
    "get_ipython": "IPython syntax (a line that starts with % or !) is not supported in the browser.",
}


class UnavailableNameError(BrowserUnsupportedError):
    """The statement that defines `name` did not run, because of `failure`."""

    def __init__(self, name: str, failure: str) -> None:
        super().__init__(reason=f"{name} comes from earlier code that has not run here. {failure}")
        self.failure = failure


class EditFailedError(Exception):
    """A name depends on a student's edit of an earlier cell, and that edit failed."""


class NullStream(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


class Namespace(dict[str, object]):
    def __init__(self) -> None:
        self.builtins: dict[str, object] = (
            vars(builtins)
            | {"__import__": _import_module, "display": lambda *_: None, "help": _print_help}
            | {name: _make_unsupported_builtin(reason) for name, reason in UNSUPPORTED_BUILTINS.items()}
        )
        super().__init__(__name__="__main__", __builtins__=self.builtins, **RUNTIME_HELPERS)
        self.failures: dict[str, str] = {}  # for each unavailable name, why it is unavailable
        self.edit_failures: list[str] = []

    def __missing__(self, name: str) -> NoReturn:
        if name not in self.failures:
            raise KeyError(name)
        if self.failures[name] in self.edit_failures:
            raise EditFailedError(name, self.failures[name])
        raise UnavailableNameError(name, self.failures[name])

    def replay(
        self, history: Mapping[str, list[Statement]], names: Iterable[str], edits: Mapping[str, str]
    ) -> None:
        """Run the statements in `history` that `names` depend on, with `edits` applied and no output."""
        history = apply_edits(history, edits)
        statements = [statement for cell in history.values() for statement in cell]
        required_ids = {id(statements[index]) for index in find_required_statements(statements, names)}
        with redirect_stdout(NullStream()), redirect_stderr(NullStream()):
            for cell_id, cell in history.items():
                if cell_id in edits:
                    self._replay_edit(cell, edits[cell_id])
                else:
                    for statement in cell:
                        is_required = id(statement) in required_ids
                        self._record(statement, self._execute(statement) if is_required else SKIPPED_REASON)
                matplotlib.close_figures()

    def _replay_edit(self, cell: list[Statement], source: str) -> None:
        """Run an edited cell up to its first error, as a notebook does."""
        failure = ""
        for statement in cell:
            if not failure and (failure := self._execute(statement)) and failure not in self.edit_failures:
                start = shorten(source, 50, placeholder=" …")
                failure = f'Your edit of the earlier cell "{start}" fails. {failure} Fix or reset that cell.'
                self.edit_failures.append(failure)
            self._record(statement, failure)

    def _execute(self, statement: Statement) -> str:
        """Run `statement`, and return why it failed, or "" if it succeeded."""
        if not statement["code"]:
            if SETTINGS in statement["alters"]:  # withheld settings default to the course's figure style
                lessonlib.use_style()
            return WITHHELD_REASON
        RAISED_ERRORS.clear()
        try:
            exec(compile_with_int64(ast.parse(statement["code"]), HISTORY_FILENAME), self)
            if RAISED_ERRORS:
                raise RAISED_ERRORS[0]
        except (Exception, SystemExit) as error:
            for cause in list_causes(error):
                if isinstance(cause, EditFailedError):
                    return str(cause.args[1])
                if isinstance(cause, UnavailableNameError):
                    return cause.failure
            message = error.msg if isinstance(error, SyntaxError) else str(error).rstrip(".")
            return explain_unsupported(error) or f"It raises {type(error).__name__}: {message}."
        return ""

    def _record(self, statement: Statement, failure: str) -> None:
        if failure:
            for name in statement["binds"] + statement["alters"]:
                self.pop(name, None)
                self.failures[name] = failure
        else:
            for name in statement["binds"]:
                self.failures.pop(name, None)


def list_causes(error: BaseException) -> list[BaseException]:
    """Return `error` and the exceptions that it wraps, outermost first: patsy, for one, wraps a cell's."""
    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    return causes


def explain_unsupported(error: BaseException) -> str:
    """Return the browser limitation behind `error`, or "" if the notebook would have raised it too."""
    for cause in list_causes(error):
        match cause:
            case BrowserUnsupportedError():
                return cause.reason
            case ModuleNotFoundError():
                return describe_missing_module(cause.name)
            case ImportError() if str(cause.name).startswith("lessonlib.browser"):
                return "That name is not part of the browser's subset of pandas."
            case FileNotFoundError():
                return "The course's files are not available in the browser, except through ll.load."
            case TypeError() | ValueError() | OverflowError() if INT32_ERROR_PATTERN.search(str(cause)):
                return "This operation is limited to 32-bit integers in the browser's NumPy."
    return ""


def describe_missing_module(name: str | None) -> str:
    return f"{name} is not available in the browser."


def _import_module(name: str, *args: Any, **kwargs: Any) -> ModuleType:
    try:
        return __import__(name, *args, **kwargs)
    except ModuleNotFoundError as error:
        raise BrowserUnsupportedError(reason=describe_missing_module(error.name)) from None


def _print_help(*objects: object) -> None:
    if not objects:
        print("Pass help an object to describe, as in help(ll.fit).")
    for target in objects:
        module_name = getattr(target, "__module__", None) or getattr(target, "__name__", "")
        if str(module_name).startswith(("lessonlib.browser", "pandas", "matplotlib")):
            raise BrowserUnsupportedError("help() for pandas or matplotlib")
        import pydoc  # slow to import

        print(pydoc.plain(pydoc.render_doc(target, "Help on %s:")))


def _make_unsupported_builtin(reason: str) -> Callable[..., NoReturn]:
    def raise_unsupported(*_: object, **__: object) -> NoReturn:
        raise BrowserUnsupportedError(reason=reason)

    return raise_unsupported
