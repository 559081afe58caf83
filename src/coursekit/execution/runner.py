"""Execute a document's steps, reusing the cached results while their dependencies are unchanged.

The public steps run by themselves, so that private code cannot affect their outputs. If there are private
steps, a second run executes both kinds, and renders none of the public figures.
"""

import json
import sys
import sysconfig
import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from coursekit.config.project import Course
from coursekit.config.quarto_yaml import read_environment
from coursekit.console import log_step
from coursekit.diagnostics import Diagnostic
from coursekit.execution.dependencies import Dependency, are_dependencies_unchanged
from coursekit.execution.protocol import (
    CellResult,
    Claim,
    Expectation,
    InlineResult,
    Step,
    StepResult,
    WorkerRequest,
    WorkerResult,
    encode_answer_key,
)
from coursekit.filesystem import compute_hash, write_atomic
from coursekit.parsing.blocks import Document
from coursekit.parsing.python_source import find_string_literals
from coursekit.visibility.datasets import has_library_loader
lazy from coursekit.execution.process import run_in_worker

KERNEL_OPTIONS = ("fig-width", "fig-height", "ipynb-shell-interactivity")
TERMINAL_SIZE_VARIABLES = ("COLUMNS", "LINES")  # pandas would fit its tables to them


@dataclass(frozen=True)
class ExecutionResult:
    steps: list[Step]
    results: dict[str, StepResult]  # by `Step.identifier`
    dependencies: list[Dependency]  # of all the runs
    diagnostics: list[Diagnostic] = field(default_factory=list)  # withheld cells that the notebook needs

    @property
    def claims(self) -> list[Claim]:
        return [claim for step in self.steps for claim in self.results[step.identifier].claims]

    @cached_property
    def expectations(self) -> dict[str, Expectation]:
        """The expectations that a student may check against: those that a visible step sets or names."""
        expectations: dict[str, Expectation] = {}
        for step in self.steps:
            expectations |= self.results[step.identifier].expectations
        visible_steps = [
            step for step in self.steps if not step.is_hidden and step.private_kind != "instructor"
        ]
        names = {name for step in visible_steps for name in self.results[step.identifier].expectations}
        if expectations.keys() - names:
            names.update(*(find_string_literals(step.code) for step in visible_steps))
        return {name: expectation for name, expectation in expectations.items() if name in names}

    @property
    def answer_key(self) -> str:
        return encode_answer_key(self.expectations)


@dataclass(frozen=True)
class Runner:
    course: Course
    cancelled: threading.Event = field(default_factory=threading.Event)
    skip_claims: bool = False  # skip `claims` blocks when no visible output depends on them

    @cached_property
    def environment_hash(self) -> str:
        return compute_environment_hash(self.course)

    @cached_property
    def variables(self) -> dict[str, str]:
        variables = read_environment(self.course.root, self.course.profiles)
        return {name: value for name, value in variables.items() if name not in TERMINAL_SIZE_VARIABLES}

    @cached_property
    def has_library_loader(self) -> bool:
        return has_library_loader(self.course.library, self.course.root / "data")

    def execute_steps(self, document: Document, steps: list[Step]) -> ExecutionResult:
        public_steps = [step for step in steps if not step.private_kind]
        private_kinds = sorted({step.private_kind for step in steps if step.private_kind})
        public_run = self._run_cached(document, "public", public_steps)
        needs_answer_key = any(result.reads_answer_key for result in public_run.results.values())

        if not private_kinds or (self.skip_claims and private_kinds == ["claims"] and not needs_answer_key):
            private_run = WorkerResult(
                {step.identifier: InlineResult() if step.is_inline else CellResult() for step in steps}
            )
        else:
            last_index = max(index for index, step in enumerate(steps) if step.private_kind)
            private_run = self._run_cached(document, "-".join(private_kinds), steps[: last_index + 1])
        dependencies = [*public_run.dependencies, *private_run.dependencies]
        result = ExecutionResult(steps, private_run.results | public_run.results, dependencies)

        if needs_answer_key and private_kinds and result.answer_key:
            keyed_run = self._run_cached(document, "public-with-key", public_steps, result.answer_key)
            return ExecutionResult(
                steps, result.results | keyed_run.results, dependencies + keyed_run.dependencies
            )
        return result

    def _run_cached(
        self, document: Document, run_name: str, steps: list[Step], answer_key: str = ""
    ) -> WorkerResult:
        if not steps:
            return WorkerResult()
        course, source_name = self.course, self.course.get_relative_path(document.path)
        options = {name: value for name in KERNEL_OPTIONS if (value := document.get_slide_option(name))}
        request = WorkerRequest(steps, course.root, document.path, self.variables, options, answer_key)
        request_hash = compute_hash([step.strip_location() for step in steps], options, answer_key)
        cache_path = course.cache / "runs" / f"{source_name}.{run_name}.json"
        record = json.loads(cache_path.read_bytes()) if cache_path.exists() else {}
        if record.get("environment") == self.environment_hash:
            cached = WorkerResult.deserialize(record["result"])
            if record["request"] == request_hash and are_dependencies_unchanged(
                cached.dependencies, course.root, self.variables
            ):
                return cached
            request = replace(request, figure_cache=cached.figure_cache)
        has_private_steps = any(step.private_kind for step in steps)
        log_step(
            f"Running the private code of {source_name}" if has_private_steps else f"Running {source_name}"
        )
        result = run_in_worker(request, source_name, self.cancelled)
        # A library file saved during the run may have been read before or after, so that run is not cached.
        if self.environment_hash == compute_environment_hash(course):
            record = {"environment": self.environment_hash, "request": request_hash}
            write_atomic(cache_path, json.dumps(record | {"result": result.serialize()}))
        return result


def compute_environment_hash(course: Course) -> str:
    """Hash what every cell may depend on: the library, the data, the pins and the installed packages."""
    installed = sorted(path.name for path in Path(sysconfig.get_path("purelib")).glob("*.dist-info"))
    inputs = [course.library, course.root / "data", course.root / "requirements.lock", Path(__file__).parent]
    return compute_hash(inputs, installed, sys.version)
