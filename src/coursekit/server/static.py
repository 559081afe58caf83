"""Serve a built site on loopback."""

import logging
import re
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar, override

from coursekit.errors import CourseError

logger = logging.getLogger(__name__)

DEFAULT_PORT = 4848
FALLBACK_PORT_COUNT = 10
# Quarto's own files and the pinned libraries. Saving a source never changes them, so a reload can skip them.
IMMUTABLE_PATH = re.compile(
    r"/assets/(katex|fonts)/|/site_libs/(quarto-html|clipboard|revealjs/dist)/"
    r"|/site_libs/revealjs/plugin/(quarto-(support|line-highlight)|"
    r"reveal-(menu|chalkboard)|pdf-export|notes|search|zoom|math)/"
)


class SiteHandler(SimpleHTTPRequestHandler):
    # On Windows the defaults come from the registry, where they are often wrong.
    extensions_map: ClassVar[dict[str, str]] = {  # type: ignore[misc]
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".css": "text/css",
        ".wasm": "application/wasm",
    }

    @override
    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        # Otherwise another site could read the instructor's notes through DNS rebinding.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return False
        del self.headers["If-Modified-Since"]  # its resolution is one second, and saves can be faster
        return True

    @override
    def end_headers(self) -> None:
        path = getattr(self, "path", "")  # a malformed request has none
        is_immutable = IMMUTABLE_PATH.match(path) and Path(self.translate_path(path)).is_file()
        self.send_header("Cache-Control", "max-age=600" if is_immutable else "no-cache")
        super().end_headers()

    @override
    def log_message(self, format: str, *args: object) -> None:
        logger.debug(format, *args)


class SiteServer(ThreadingHTTPServer):
    request_queue_size = 64
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")  # Windows would share a port in use

    @override
    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # browsers routinely abort requests
            super().handle_error(request, client_address)


@contextmanager
def serve_site(
    site: Path, port: int | None = 0, handler: Callable[..., SimpleHTTPRequestHandler] = SiteHandler
) -> Iterator[str]:
    """Serve `site` and yield its URL. `port` 0 is any free port; None is the first from `DEFAULT_PORT` up."""
    # A browser stores drawings and edits per port, so the fallback ports are a fixed sequence.
    candidates = (*range(DEFAULT_PORT, DEFAULT_PORT + FALLBACK_PORT_COUNT), 0) if port is None else (port,)
    for candidate in candidates:
        try:
            server = SiteServer(("127.0.0.1", candidate), partial(handler, directory=str(site)))
            break
        except (OSError, OverflowError) as error:
            last_error = error
    else:
        raise CourseError(f"Cannot use port {port} ({last_error}). Choose another, or omit --port.")
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()
        server.server_close()
