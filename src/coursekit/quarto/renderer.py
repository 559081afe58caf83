"""Keep Quarto running between renders, because starting it takes nearly as long as rendering a deck.

`quarto render` accepts any number of projects, and opens each only when it reaches it. It is therefore given
directories that do not exist yet, each preceded by an empty barrier project whose post-render script blocks
on stdin.
"""

import atexit
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import yaml

from coursekit.processes import kill_process_tree
from coursekit.toolchain.programs import find_quarto

MAX_RENDER_COUNT = 200
POLL_INTERVAL_SECONDS = 0.01
# Stdin closes however this process ends. The script then fails, which makes Quarto exit.
BARRIER_SCRIPT = "import os, sys; os.mkdir('waiting'); sys.exit(not os.read(0, 1))"


class Renderer:
    """A Quarto process that renders one project directory after another."""

    def __init__(self, environment: dict[str, str]) -> None:
        self.environment = environment
        self.render_count = 0
        self.directory = Path(tempfile.mkdtemp(prefix="course-")).resolve()
        barrier = self.directory / "barrier"
        barrier.mkdir()
        self._ready_marker = barrier / "waiting"
        self._log_path = self.directory / "log"
        self._log_offset = 0
        command = f'"{Path(sys.executable).as_posix()}" -I -S wait'
        (barrier / "_quarto.yml").write_text(yaml.safe_dump({"project": {"post-render": command}}))
        (barrier / "wait").write_text(BARRIER_SCRIPT)
        projects = [name for index in range(MAX_RENDER_COUNT + 1) for name in ("barrier", f"project-{index}")]
        # Quarto's temporary files go in this directory too, so that `close` removes them.
        temporary_variables = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self.directory))
        with self._log_path.open("ab") as log:
            self._process = subprocess.Popen(
                [find_quarto().program, "render", *projects, "--log-level=warning"],
                cwd=self.directory,
                env=environment | temporary_variables,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )

    @property
    def project(self) -> Path:
        """The directory that the next call of `render` renders."""
        return self.directory / f"project-{self.render_count}"

    @property
    def is_ready(self) -> bool:
        """Whether it can render again. The system may have cleared its directory while it was idle."""
        is_running = self._process.poll() is None
        return self.render_count < MAX_RENDER_COUNT and is_running and self._ready_marker.exists()

    def render(self) -> tuple[int, str]:
        """Render `project`, and return the exit code and output that Quarto would give for it alone."""
        if self._wait_until_ready() and self._process.stdin:
            self._ready_marker.rmdir()
            with suppress(OSError):  # Quarto was killed while blocked
                self._process.stdin.write(b"\n")
            self._wait_until_ready()
        output = self._log_path.read_bytes()[self._log_offset :]
        self._log_offset += len(output)
        return self._process.poll() or 0, output.decode(errors="replace")

    def close(self) -> None:
        with self._process:
            if self._process.poll() is None:
                kill_process_tree(self._process.pid)
        shutil.rmtree(self.directory, ignore_errors=True)

    def _wait_until_ready(self) -> bool:
        """Block until Quarto reaches the barrier. Return False if it exits instead."""
        while self._process.poll() is None:
            if self._ready_marker.exists():
                return True
            time.sleep(POLL_INTERVAL_SECONDS)
        return False


_idle_renderers: SimpleQueue[Renderer] = SimpleQueue()


@contextmanager
def acquire_renderer(environment: dict[str, str]) -> Iterator[Renderer]:
    """Take a renderer from the pool, or start one. Its project directory is deleted on exit."""
    for renderer in _drain_idle_renderers():
        if renderer.environment == environment and renderer.is_ready:
            break
        renderer.close()
    else:
        renderer = Renderer(environment)
    try:
        yield renderer
    except BaseException:
        renderer.close()
        raise
    shutil.rmtree(renderer.project, ignore_errors=True)
    renderer.render_count += 1
    _idle_renderers.put(renderer)


@atexit.register
def close_renderers() -> None:
    """Stop every idle renderer."""
    for renderer in _drain_idle_renderers():
        renderer.close()


def _drain_idle_renderers() -> Iterator[Renderer]:
    with suppress(Empty):
        while True:
            yield _idle_renderers.get_nowait()
