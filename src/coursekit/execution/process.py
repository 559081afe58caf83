"""Run each request in a new worker process, which cannot outlive its parent."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from compileall import compile_dir
from multiprocessing.connection import Connection
from pathlib import Path
from py_compile import PycInvalidationMode

from coursekit.errors import BuildCancelledError, CourseError
from coursekit.execution.protocol import WorkerFailure, WorkerRequest, WorkerResult
from coursekit.processes import kill_process_tree
lazy from coursekit.execution.worker.shell import execute_request  # only the worker needs IPython

# On Linux each worker forks from a server that has imported these. It imports lessonlib afresh.
PRELOADED_MODULES = [
    "coursekit.execution.process",
    "coursekit.execution.worker.shell",
    "IPython.core.completerlib",
    "IPython.core.magics.execution",
    "matplotlib.backends.backend_svg",
    "matplotlib.pyplot",
    "statsmodels.api",
    "statsmodels.formula.api",
]
POLL_INTERVAL = 0.1  # seconds
# Between matrix products, OpenBLAS would busy-wait on every core while other workers need one.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
if sys.platform == "linux":
    process_context = multiprocessing.get_context("forkserver")
    process_context.set_forkserver_preload(PRELOADED_MODULES)
else:
    process_context = multiprocessing.get_context("spawn")


def preload_worker(library: Path) -> None:
    """Do the slow imports and compile `library` now, so that the first edit waits for neither."""
    options = {"quiet": 2, "force": True, "invalidation_mode": PycInvalidationMode.CHECKED_HASH}
    process = process_context.Process(target=compile_dir, args=(library,), kwargs=options)
    process.start()
    process.join()


def run_in_worker(request: WorkerRequest, source_name: str, cancelled: threading.Event) -> WorkerResult:
    receiver, sender = process_context.Pipe(duplex=False)
    process = process_context.Process(target=_serve_request, args=(request, sender))
    process.start()
    sender.close()
    try:
        while not receiver.poll(POLL_INTERVAL):
            if cancelled.is_set():
                raise BuildCancelledError
        response: WorkerResult | WorkerFailure = receiver.recv()
    except EOFError, BrokenPipeError:
        response = WorkerFailure(
            f"Python stopped while running {source_name}. Was it interrupted, or did it run out of memory?"
        )
    finally:
        if process.pid and process.is_alive():
            kill_process_tree(process.pid)
        process.join()
    if isinstance(response, WorkerFailure):
        raise CourseError(response.message)
    return response


def _serve_request(request: WorkerRequest, connection: Connection) -> None:
    # Ctrl+C must terminate the worker. A cell could catch KeyboardInterrupt and appear to have finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    execute = execute_request  # resolve the lazy import before freezing
    gc.freeze()  # otherwise the first full collection traverses every object that the imports created
    connection.send(execute(request))


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        kill_process_tree(os.getpid())
