"""Record the external state that a document's code reads: files, directories, variables and the date."""

import ast
import builtins
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from types import ModuleType
from typing import Any

import matplotlib as mpl

from coursekit.execution.dependencies import Dependency, DependencyKind, compute_fingerprint
from coursekit.parsing.python_source import get_referenced_name, walk_nodes

IMPORT_SYSTEM_MODULES = ("importlib", "_frozen_importlib")
SUBPROCESS_EVENTS = ("subprocess.Popen", "os.system", "os.forkpty")
# These raise no audit event. Libraries call `expanduser` on a path before they pass it to native code.
STAT_FUNCTIONS = [
    *((os, name) for name in ("stat", "lstat", "access")),
    *((os.path, name) for name in ("exists", "isfile", "isdir", "expanduser")),
]
CLOCK_FUNCTIONS = {"today", "now", "utcnow", "strftime", "localtime"}
FILENAME = re.compile(r"[^\0\n]{1,200}\.[A-Za-z]\w*")
# Packages that open data files through Python, so that the audit hook sees every read. Any other may have
# native code, which reads files undetected: a run that imports one depends on the course's entire tree.
AUDITED_PACKAGES = {
    *("lessonlib", "numpy", "scipy", "pandas", "patsy", "statsmodels", "sklearn", "sympy"),
    *("IPython", "matplotlib", "matplotlib_inline", "mpl_toolkits", "PIL", "plotly", "seaborn"),
    *sys.stdlib_module_names,
}


@dataclass
class StepAccesses:
    """The fields of `StepResult` that the tracker fills."""

    datasets: set[str] = field(default_factory=set)
    files_read: set[str] = field(default_factory=set)
    resources_written: set[str] = field(default_factory=set)
    resources_read: set[str] = field(default_factory=set)


class DependencyTracker:
    """Install process-wide hooks that fingerprint each dependency at its first access."""

    def __init__(self, root: Path, variables: Mapping[str, str]) -> None:
        self.root, self.document_directory, self.variables = root, Path.cwd(), variables
        self.known_modules = set(sys.modules)
        self.fingerprints: dict[tuple[DependencyKind, str], str] = {}
        self.written_resources: set[str] = set()  # by the run itself
        self.accesses = StepAccesses()
        self.is_fingerprinting = False
        installed = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
        # Every run depends on the installed packages and the library anyway.
        ignored = [*installed, mpl.get_cachedir(), root / "src" / "lessonlib", "/proc", "/sys", "/dev"]
        self.ignored_prefixes = tuple(f"{directory}{os.sep}" for directory in ignored)
        self.installed_prefixes = tuple(f"{directory}{os.sep}" for directory in installed)
        builtins.__import__ = self._wrap_import(builtins.__import__)
        sys.addaudithook(self._handle_audit_event)
        sys.meta_path.append(self)
        for module, name in STAT_FUNCTIONS:
            setattr(module, name, self._wrap_stat_function(getattr(module, name)))
        get_variable = type(os.environ).__getitem__

        def get_tracked_variable(environment: Any, name: Any) -> Any:
            self._record_dependency(DependencyKind.VARIABLE, os.fsdecode(name))
            self.accesses.resources_read |= {f"${os.fsdecode(name)}"} & self.written_resources
            return get_variable(environment, name)

        type(os.environ).__getitem__ = get_tracked_variable  # type: ignore[method-assign]

    def finish_step(self, code: str) -> StepAccesses:
        """Record the dependencies of `code` that no hook reports, and return what the step accessed."""
        for node in walk_nodes(code):
            match node:
                case ast.Call(func=function) if get_referenced_name(function) in CLOCK_FUNCTIONS:
                    self._record_dependency(DependencyKind.DATE, "")
                case ast.Constant(value=str(text)) if FILENAME.fullmatch(text):
                    # Native code may open this file, which may lie outside the course's tree.
                    self._record_path(DependencyKind.CONTENT, text, is_confirmed=False)
        for name in sys.modules.keys() - self.known_modules:
            self.known_modules.add(name)
            self._record_path(
                DependencyKind.CONTENT, getattr(sys.modules[name], "__dict__", {}).get("__file__")
            )
        accesses, self.accesses = self.accesses, StepAccesses()
        return accesses

    def collect_dependencies(self) -> list[Dependency]:
        dependencies = []
        for (kind, target), fingerprint in list(self.fingerprints.items()):
            is_covered = (
                target in self.written_resources or (DependencyKind.CONTENT, target) in self.fingerprints
            )
            if kind is DependencyKind.STAT and is_covered:  # its modification time no longer matters
                kind, fingerprint = (
                    DependencyKind.EXISTENCE,
                    "file" if fingerprint[0].isdigit() else fingerprint,
                )
            dependencies.append(Dependency(kind, target, fingerprint))
        return dependencies

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Record a module that no other finder located, since it may later appear beside the document."""
        if path is None:
            self._record_path(DependencyKind.EXISTENCE, self.document_directory / f"{name}.py")

    def _wrap_import(self, import_module: Callable[..., ModuleType]) -> Callable[..., ModuleType]:
        """Detect the author's imports. An audit event would miss a package that is already loaded."""

        def import_tracked_module(
            name: str, globals: Any = None, *arguments: Any, **options: Any
        ) -> ModuleType:
            module = import_module(name, globals, *arguments, **options)
            package = name.partition(".")[0]
            if (
                package not in AUDITED_PACKAGES
                and globals
                and self._is_installed(getattr(module, "__dict__", {}))
            ):
                importer = str(globals.get("__name__")).partition(".")[0]
                is_own_module = "__file__" in globals and not self._is_installed(globals)
                if importer == "__main__" or (is_own_module and importer != "coursekit"):
                    self._record_dependency(DependencyKind.TREE, ".")
            return module

        return import_tracked_module

    def _is_installed(self, module_globals: Mapping[str, object]) -> bool:
        return str(module_globals.get("__file__")).startswith(self.installed_prefixes)

    def _wrap_stat_function(self, function: Callable[..., object]) -> Callable[..., object]:
        expand_user = os.path.expanduser

        @wraps(function)
        def tracked_function(*arguments: object, **options: object) -> object:
            if arguments and options.get("dir_fd") is None and not self.is_fingerprinting:
                path = arguments[0]
                is_expanded = function is expand_user and isinstance(path, str | os.PathLike)
                self._record_path(DependencyKind.STAT, function(path) if is_expanded else path)
            return function(*arguments, **options)

        return tracked_function

    def _handle_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in SUBPROCESS_EVENTS:
            self._record_dependency(DependencyKind.SUBPROCESS, "")
        elif event in ("os.scandir", "os.listdir"):
            if not sys._getframe(1).f_globals.get("__name__", "").startswith(IMPORT_SYSTEM_MODULES):
                self._record_path(DependencyKind.LISTING, arguments[0] or ".")
        elif event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            name = self._get_relative_path(arguments[0])
            if name and not (event == "os.mkdir" and Path(arguments[0]).is_dir()):
                self._record_write(name)
        elif event in ("open", "sqlite3.connect"):
            self._record_path(DependencyKind.CONTENT, arguments[0])
        elif event == "os.putenv":
            self._record_write(f"${os.fsdecode(arguments[0])}")
        elif event == "lessonlib.load":
            self.accesses.datasets.add(str(arguments[0]))

    def _get_relative_path(self, path: object) -> str | None:
        """Return `path` relative to the course root, or None if it is not tracked."""
        if self.is_fingerprinting or not isinstance(path, str | os.PathLike):
            return None
        name = os.path.abspath(path)  # noqa: PTH100
        if (
            not isinstance(name, str)
            or f"{name}{os.sep}".startswith(self.ignored_prefixes)
            or name.endswith(".pyc")
        ):
            return None
        with suppress(ValueError):  # on Windows, it may be on another drive
            name = os.path.relpath(name, self.root)
        return Path(name).as_posix()

    def _record_write(self, resource: str) -> None:
        self.written_resources.add(resource)
        self.accesses.resources_written.add(resource)

    def _record_path(self, kind: DependencyKind, path: object, is_confirmed: bool = True) -> None:
        """Record a dependency on `path`. `is_confirmed` is false if the code only names the file."""
        if not (name := self._get_relative_path(path)):
            return
        is_read = kind is DependencyKind.CONTENT and is_confirmed
        if written := self.written_resources & {name, *(parent.as_posix() for parent in Path(name).parents)}:
            if is_read:
                self.accesses.resources_read |= written
            return
        self._record_dependency(kind, name)
        if is_read and self.fingerprints[kind, name] not in ("missing", "directory"):
            self.accesses.files_read.add(name)

    def _record_dependency(self, kind: DependencyKind, target: str) -> None:
        if not self.is_fingerprinting and (kind, target) not in self.fingerprints:
            self.is_fingerprinting = True
            try:
                self.fingerprints[kind, target] = compute_fingerprint(kind, target, self.root, self.variables)
            finally:
                self.is_fingerprinting = False
