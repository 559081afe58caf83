"""Terminate child processes."""

from contextlib import suppress

lazy import psutil


def kill_process_tree(pid: int) -> None:
    """Kill the process `pid` and all its descendants."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
