"""Verify cells in a separate process that can import only the browser's libraries.

The script reads a JSON list of [setup, code] pairs from stdin. For each it writes a line with a JSON string:
how the cell's outputs differ from the render's, or "" if they match.
"""

import _thread
import json
import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

lazy from lessonlib.browser import cells  # resolved after `main` has put the course's `src` on sys.path

BROWSER_MODULES = {"lessonlib", "numpy", "packaging", "patsy", *sys.stdlib_module_names}
CPU_TIMEOUT_SECONDS = 3  # a cell that takes longer here is too slow on a phone
BLOCKED_AUDIT_EVENTS = (
    *("socket.", "subprocess.", "shutil.", "sqlite3."),
    *("os.system", "os.exec", "os.fork", "os.posix_spawn"),
    *("os.remove", "os.rename", "os.mkdir", "os.rmdir"),
)


class BrowserImportFilter:
    """A meta path finder that hides every module outside BROWSER_MODULES."""

    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name.partition(".")[0] not in BROWSER_MODULES and not name.startswith("_"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def main(course_root: Path) -> None:
    sys.path[0] = str(course_root / "src")
    sys.dont_write_bytecode = True
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with SIGINT ignored
    sys.meta_path.insert(0, BrowserImportFilter)
    readable_directories = tuple(filter(None, [*sys.path, str(course_root / "data")]))

    def block_side_effects(event: str, arguments: tuple[Any, ...]) -> None:
        """Hide the author's files, which a browser lacks, and keep a cell from changing them again."""
        if event == "open" and not isinstance(arguments[0], int):
            path, _, flags = arguments
            is_write = flags & (os.O_WRONLY | os.O_RDWR)
            is_allowed = os.fsdecode(path).startswith(readable_directories) and not is_write
        else:
            is_allowed = not event.startswith(BLOCKED_AUDIT_EVENTS)
        if not is_allowed:
            raise FileNotFoundError(event)

    jobs, stdout = json.load(sys.stdin), sys.stdout
    cells.install_shims()
    sys.addaudithook(block_side_effects)
    for setup, code in jobs:
        finished = threading.Event()
        threading.Thread(target=_interrupt_on_timeout, args=(finished,), daemon=True).start()
        mismatch = cells.verify(setup, code)
        finished.set()
        print(json.dumps(mismatch), file=stdout, flush=True)


def _interrupt_on_timeout(finished: threading.Event) -> None:
    """Interrupt the main thread after CPU_TIMEOUT_SECONDS. CPU time makes the result independent of load."""
    deadline = time.process_time() + CPU_TIMEOUT_SECONDS
    while not finished.wait(0.1):
        if time.process_time() > deadline:
            _thread.interrupt_main()
            return


if __name__ == "__main__":
    main(Path(sys.argv[1]))
