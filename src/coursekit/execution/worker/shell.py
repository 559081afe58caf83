"""Execute a document's steps in IPython, as a notebook kernel would. This is the worker's entry point."""

import os
import sys
import warnings
from contextlib import nullcontext
from itertools import groupby
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure
from traitlets.config import Config

from coursekit.execution.protocol import (
    CellResult,
    Claim,
    Expectation,
    FigureCache,
    InlineResult,
    Step,
    StepResult,
    WorkerFailure,
    WorkerRequest,
    WorkerResult,
)
from coursekit.execution.worker.dependency_tracker import DependencyTracker
from coursekit.execution.worker.error_report import format_error_report
from coursekit.execution.worker.figures import create_figure_output
from coursekit.execution.worker.isolation import capture_generator_states, isolate_namespace, seed_generators
from coursekit.execution.worker.outputs import CapturingDisplayHook, CapturingPublisher, output_collector
from coursekit.execution.worker.statement_tracer import StatementTracer
from coursekit.parsing.blocks import CellOutput

# These are resolved after `_enter_course`, and so come from the course's own copy of the library.
lazy from lessonlib import load_answers, text
lazy from lessonlib.teaching.claims import record_claims
lazy from lessonlib.teaching.exercises import record_exercises

LIVE_FIGURE_SIZE = (6.2, 4.8)  # inches; a live cell's figure is displayed beside its code


class Shell(InteractiveShell):
    def enable_gui(self, gui: object = None) -> None:
        pass

    def _showtraceback(self, *_: object) -> None:
        pass  # `format_error_report` is shorter


def execute_request(request: WorkerRequest) -> WorkerResult | WorkerFailure:
    """Execute the steps in order, stopping at the first error."""
    _enter_course(request)
    load_answers(request.answer_key)
    executor = StepExecutor(request)
    results: dict[str, StepResult] = {}
    for is_private, group in groupby(request.steps, lambda step: bool(step.private_kind)):
        steps = list(group)
        with isolate_namespace(executor.shell.user_ns, steps, request.steps) if is_private else nullcontext():
            for step in steps:
                try:
                    results[step.identifier] = executor.execute_step(step)
                except BaseException as error:
                    return WorkerFailure(format_error_report(error, step, request.course_root))
    return WorkerResult(results, executor.tracker.collect_dependencies(), executor.figure_cache)


class StepExecutor:
    def __init__(self, request: WorkerRequest) -> None:
        self.request = request
        self.shell = _create_shell(request)
        self.tracer = StatementTracer(self.shell)
        self.tracker = DependencyTracker(request.course_root, request.variables)
        self.figure_cache: FigureCache = {}
        self.is_private_run = any(step.private_kind for step in request.steps)
        self.renders_figures = False
        formatter: Any = self.shell.display_formatter
        formatter.ipython_display_formatter.for_type(Figure, self._display_figure)

    def execute_step(self, step: Step) -> StepResult:
        # A private run discards the outputs of its public steps, which come from the public run.
        keeps_outputs = bool(step.private_kind) == self.is_private_run and step.private_kind != "claims"
        self.renders_figures = keeps_outputs and not step.is_hidden
        with record_claims() as claims, record_exercises() as exercise_log:
            result = (
                self._evaluate_expression(step) if step.is_inline else self._execute_cell(step, keeps_outputs)
            )
        result.claims = [Claim(*claim) for claim in claims]
        result.expectations = {
            name: Expectation(*fields) for name, fields in exercise_log.expectations.items()
        }
        result.reads_answer_key = exercise_log.reads_answer_key
        accesses = self.tracker.finish_step(step.code)
        result.datasets, result.files_read = sorted(accesses.datasets), sorted(accesses.files_read)
        result.resources_read = sorted(accesses.resources_read)
        result.resources_written = sorted(accesses.resources_written)
        return result

    def _execute_cell(self, step: Step, keeps_outputs: bool) -> CellResult:
        if not keeps_outputs:
            _run_cell(self.shell, step)
            return CellResult()
        with self.tracer.trace_cell() as effects:
            outputs = _run_cell(self.shell, step)
        return CellResult(outputs=outputs, effects=effects)

    def _evaluate_expression(self, step: Step) -> InlineResult:
        states = capture_generator_states(self.shell.user_ns)
        markdown, plain_text = _format_value(self.shell.ev(step.code))
        return InlineResult(
            markdown=markdown,
            text=plain_text,
            is_plain_text=markdown == text(plain_text).source,
            advances_generator=capture_generator_states(self.shell.user_ns) != states,
        )

    def _display_figure(self, figure: Figure) -> None:
        if self.renders_figures:
            output_collector.add_output(
                create_figure_output(figure, self.request.figure_cache, self.figure_cache)
            )


def _enter_course(request: WorkerRequest) -> None:
    """Set the working directory and environment, and make the course's lessonlib shadow the installed one."""
    os.chdir(request.document_path.parent)
    os.environ.clear()
    os.environ.update({"PLOTLY_RENDERER": "notebook"} | request.variables)
    sys.path[:0] = [str(request.document_path.parent), str(request.course_root / "src")]
    sys.dont_write_bytecode = True  # bytecode timestamps are in seconds, and would miss a quick second edit
    for name in [name for name in sys.modules if name.partition(".")[0] == "lessonlib"]:
        del sys.modules[name]


def _create_shell(request: WorkerRequest) -> InteractiveShell:
    options = request.kernel_options
    interactivity = options.get("ipynb-shell-interactivity", "last_expr")
    config = Config(
        HistoryManager={"enabled": False},
        InteractiveShell={"separate_in": "", "ast_node_interactivity": interactivity},
    )
    shell: InteractiveShell = Shell.instance(
        config=config, display_pub_class=CapturingPublisher, displayhook_class=CapturingDisplayHook
    )
    shell.enable_matplotlib("inline")
    plt.uninstall_repl_displayhook()  # it would draw each figure again, for an interactive window
    # The defaults are Quarto's.
    plt.rcParams["figure.figsize"] = (options.get("fig-width", 10), options.get("fig-height", 5))
    pd.set_option("display.max_columns", 20)  # as in a notebook; pandas detects a terminal here
    output_collector.capture_streams()
    # The default format includes a local file path, which must not be published.
    warnings.formatwarning = lambda message, category, *_, **__: f"{category.__name__}: {message}\n"
    seed_generators(request.document_path.name)
    return shell


def _run_cell(shell: InteractiveShell, step: Step) -> list[CellOutput]:
    output_collector.take_outputs()
    default_size = plt.rcParams["figure.figsize"]
    if step.is_live:
        plt.rcParams["figure.figsize"] = LIVE_FIGURE_SIZE
    result = shell.run_cell(step.code, store_history=True)
    if step.is_live and tuple(plt.rcParams["figure.figsize"]) == LIVE_FIGURE_SIZE:
        plt.rcParams["figure.figsize"] = default_size
    if error := result.error_before_exec or result.error_in_exec:
        if not step.allows_error or not isinstance(error, Exception) or isinstance(error, MemoryError):
            raise error
        output_collector.add_output(
            {"output_type": "error", "ename": type(error).__name__, "evalue": str(error), "traceback": []}
        )
    return output_collector.take_outputs()


def _format_value(value: object) -> tuple[str, str]:
    """Format an inline expression's value as Markdown and as plain text."""
    if hasattr(value, "_repr_markdown_"):
        markdown = value._repr_markdown_()
        return markdown, markdown if type(value).__module__.startswith("IPython") else str(value)
    if html := hasattr(value, "_repr_html_") and value._repr_html_():
        return f"``{' '.join(html.split())}``{{=html}}", str(value)
    is_number = hasattr(value, "__float__") and not isinstance(value, str)
    return str(value) if is_number else text(str(value)).source, str(value)
