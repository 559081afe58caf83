"""Write log records to the console, and show a progress bar on a terminal.

Modules log through `logging.getLogger(__name__)`. INFO goes to stdout, WARNING and above go to stderr, and
DEBUG is shown with `--verbose`. `log_step` announces a slow operation.
"""

import logging
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

lazy from rich import progress as rich_progress

logger = logging.getLogger(__name__)


class ConsoleHandler(logging.Handler):
    """Look up the stream for each record, because an active progress bar replaces stdout and stderr."""

    def emit(self, record: logging.LogRecord) -> None:
        stream = sys.stderr if record.levelno >= logging.WARNING else sys.stdout
        stream.write(self.format(record) + "\n")
        stream.flush()


class ProgressBar:
    """A count of completed tasks. It is first drawn by `show_step`, so a cached build draws nothing."""

    def __init__(self, task_count: int) -> None:
        self._task_count = task_count
        self._completed_count = 0
        self._display: rich_progress.Progress | None = None
        self._lock = threading.Lock()

    def show_step(self, description: str) -> None:
        with self._lock:
            if self._display is None:
                self._display = rich_progress.Progress(
                    rich_progress.BarColumn(bar_width=24),
                    rich_progress.MofNCompleteColumn(),
                    rich_progress.TimeElapsedColumn(),
                    rich_progress.TextColumn("{task.description}", markup=False),
                    transient=True,
                    refresh_per_second=4,
                )
                self._display.add_task(description, total=self._task_count, completed=self._completed_count)
                self._display.start()
            self._display.update(self._display.task_ids[0], description=description)

    def advance(self) -> None:
        with self._lock:
            self._completed_count += 1
            if self._display:
                self._display.update(self._display.task_ids[0], completed=self._completed_count)

    def close(self) -> None:
        with self._lock:
            if self._display:
                self._display.stop()


_active_bar: ContextVar[ProgressBar | None] = ContextVar("active_bar", default=None)


def configure_logging(*, verbose: bool) -> None:
    """Send the `coursekit` loggers to the console, at DEBUG level if `verbose` and at INFO otherwise."""
    package_logger = logging.getLogger("coursekit")
    package_logger.handlers = [ConsoleHandler()]
    package_logger.setLevel(logging.DEBUG if verbose else logging.INFO)


def log_diagnostics(heading: str, diagnostics: Sequence[object]) -> None:
    """Log `diagnostics` as one warning under `heading`, unless there are none."""
    if diagnostics:
        logger.warning("%s", "\n  ".join([heading, *map(str, diagnostics)]))


def log_step(description: str) -> None:
    """Announce a slow operation: in the active progress bar if there is one, and otherwise at INFO level."""
    if bar := _active_bar.get():
        bar.show_step(description)
    else:
        logger.info("%s", description)


@contextmanager
def track_progress(task_count: int) -> Iterator[ProgressBar]:
    """Route `log_step` to a progress bar, unless stdout is not a terminal or logging is verbose.

    The bar is held in a context variable, so run worker threads under `contextvars.copy_context()`.
    """
    bar = ProgressBar(task_count)
    is_shown = sys.stdout.isatty() and logger.getEffectiveLevel() == logging.INFO
    token = _active_bar.set(bar if is_shown else None)
    try:
        yield bar
    finally:
        _active_bar.reset(token)
        bar.close()
