"""Reload the browser's page when a source file is saved.

Each open page long-polls `/version`. A page is built only when it is requested, so a save costs one page.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from http import HTTPStatus
from typing import Any, override
from urllib.parse import urlsplit

from watchfiles import DefaultFilter, watch

from coursekit.build.pipeline import get_site_directory
from coursekit.config.project import Course
from coursekit.execution.process import preload_worker
from coursekit.server.on_demand import OnDemandBuilder, OnDemandHandler
from coursekit.server.static import SiteHandler, serve_site

RELOAD_SCRIPT = '<script src="/assets/reload.js" data-version="{}"></script>'
IGNORED_DIRECTORIES = ("_site", ".build", ".quarto", ".venv", "lectures", "work", "tests", "docs")
# Only these restart a running build. A cell may write other files, and must not restart itself.
SOURCE_SUFFIXES = (".qmd", ".md", ".py", ".yml")
POLL_TIMEOUT_SECONDS = 20


class SourceWatcher:
    """Increment `version` whenever a file in the course changes."""

    def __init__(self, builder: OnDemandBuilder) -> None:
        self.version = 0
        self._builder = builder
        self._changed = threading.Condition()

    def watch_files(self, stop: threading.Event) -> None:
        root = self._builder.root
        watch_filter = DefaultFilter(
            ignore_paths=[f"{root / name}{os.sep}" for name in IGNORED_DIRECTORIES],
            ignore_entity_patterns=[
                *DefaultFilter.ignore_entity_patterns,
                f"^({'|'.join(IGNORED_DIRECTORIES)})$",
            ],
        )
        for changes in watch(
            root, watch_filter=watch_filter, step=20, stop_event=stop, ignore_permission_denied=True
        ):
            if any(name.endswith(SOURCE_SUFFIXES) for _, name in changes):
                self._builder.restart()
            with self._changed:
                self.version += 1
                self._changed.notify_all()

    def wait_for_change(self, known_version: str) -> int:
        """Return `version` once it differs from `known_version`, or after `POLL_TIMEOUT_SECONDS`."""
        with self._changed:
            self._changed.wait_for(lambda: str(self.version) != known_version, timeout=POLL_TIMEOUT_SECONDS)
            return self.version


class PreviewHandler(OnDemandHandler):
    def __init__(self, *args: Any, watcher: SourceWatcher, **kwargs: Any) -> None:
        self.watcher = watcher
        super().__init__(*args, **kwargs)

    @override
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/version":
            if url.query == str(self.watcher.version):  # the current page has loaded
                threading.Thread(target=self.builder.check_claims, daemon=True).start()
            self.send_html(HTTPStatus.OK, str(self.watcher.wait_for_change(url.query)))
        elif url.path == "/assets/reload.js":  # the error page needs it before any build has succeeded
            self.directory = str(self.builder.root / "_extensions/course/browser")
            self.path = "/reload.js"
            SiteHandler.do_GET(self)
        else:
            super().do_GET()

    @override
    def get_page_footer(self) -> str:
        return RELOAD_SCRIPT.format(self.watcher.version)

    @override
    def describe_error(self, error: Exception) -> str:
        return str(error)


@contextmanager
def serve_preview(course: Course, port: int | None, *, cues: bool = False) -> Iterator[str]:
    """Serve the site with drafts and live reload, and yield its URL."""
    builder, stop = OnDemandBuilder(course.root, defer_claims=True), threading.Event()
    watcher = SourceWatcher(builder)
    watcher_thread = threading.Thread(target=watcher.watch_files, args=(stop,))
    handler = partial(PreviewHandler, builder=builder, cues=cues, watcher=watcher)
    with serve_site(get_site_directory(course, drafts=True), port, handler) as url, closing(builder):
        preload_worker(course.library)
        watcher_thread.start()
        try:
            yield url
        finally:
            stop.set()
            watcher_thread.join()
