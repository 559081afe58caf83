"""Serve a site whose pages are each rebuilt when a browser requests them."""

import html
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple, override
from urllib.parse import unquote, urlsplit

from coursekit.build.pipeline import build_site, get_site_directory
from coursekit.build.scope import PAGES_TARGET, get_assignment_target
from coursekit.config.output_formats import OUTPUT_FORMATS, SLIDES
from coursekit.config.project import ASSIGNMENT_DIRECTORY, Course
from coursekit.errors import BuildCancelledError, CourseError
from coursekit.quarto.renderer import close_renderers
from coursekit.server.static import SiteHandler, serve_site

logger = logging.getLogger(__name__)

ERROR_PAGE = '<pre style="font-size: 1.3rem; white-space: pre-wrap">{}</pre>'
INSTRUCTOR_PREFIX = "instructor"
BUILT_SUFFIXES = {output_format.suffix for output_format in OUTPUT_FORMATS}


class BuildRequest(NamedTuple):
    targets: set[str] | None  # None selects every target
    instructor: bool


class OnDemandBuilder:
    """Run one build at a time. Every build includes drafts, and none writes to `_site/`.

    With `defer_claims`, a deck is built without checking its claims, and `check_claims` checks them later.
    """

    def __init__(self, root: Path, *, defer_claims: bool = False) -> None:
        self.root = root
        self._defer_claims = defer_claims
        self._lock = threading.Lock()
        self._cancelled = threading.Event()
        self._is_closed = False
        self._reported: set[str] = set()
        self._unchecked_request: BuildRequest | None = None

    def build(self, request: BuildRequest) -> None:
        """Build `request`, starting again whenever `restart` cancels it."""
        kinds = {target.partition("/")[0] for target in request.targets or ()}
        skip_claims = self._defer_claims and kinds == {SLIDES.target_kind}
        with self._lock:
            while not (self._is_closed or self._try_build(request, skip_claims=skip_claims)):
                pass
            self._unchecked_request = request if skip_claims else None

    def check_claims(self) -> None:
        """Check the claims that the last build skipped."""
        with self._lock:
            request, self._unchecked_request = self._unchecked_request, None
            if request and not self._is_closed:
                try:
                    self._try_build(request, skip_claims=False)
                except (CourseError, OSError) as error:
                    logger.error("%s", error)

    def restart(self) -> None:
        """Cancel the current build, which may be in an infinite loop that the author has just fixed."""
        self._cancelled.set()

    def close(self) -> None:
        self._is_closed = True
        self._cancelled.set()
        with self._lock:
            close_renderers()

    def _try_build(self, request: BuildRequest, *, skip_claims: bool) -> bool:
        """Build `request` and log each new diagnostic. Return False if the build was cancelled."""
        self._cancelled = threading.Event()
        try:
            result = build_site(
                Course(self.root),
                request.targets,
                instructor=request.instructor,
                drafts=True,
                cancelled=self._cancelled,
                skip_claims=skip_claims,
            )
        except BuildCancelledError:
            return False
        messages = {
            *map(str, result.errors + result.warnings),
            *(f"No longer true: {claim}" for claim in result.false_claims),
        }
        for message in sorted(messages - self._reported):
            logger.warning("%s", message)
        self._reported = self._reported | messages if skip_claims else messages
        return True


class OnDemandHandler(SiteHandler):
    """With `cues`, decks have cues in speaker view, and the instructor's other pages are under /instructor/.

    Nothing links there, so no click on the projected window can reveal a cue.
    """

    def __init__(self, *args: Any, builder: OnDemandBuilder, cues: bool, **kwargs: Any) -> None:
        self.builder, self.cues = builder, cues
        super().__init__(*args, **kwargs)

    @override
    def do_GET(self) -> None:
        prefix, _, remainder = urlsplit(self.path).path.lstrip("/").partition("/")
        instructor = self.cues and prefix in (INSTRUCTOR_PREFIX, SLIDES.directory)
        if instructor and prefix == INSTRUCTOR_PREFIX:
            self.path = "/" + remainder
        name = unquote(urlsplit(self.path).path).lstrip("/")
        path = Path(name + ("index.html" if name.endswith("/") or not name else ""))
        course = Course(self.builder.root)
        self.directory = str(get_site_directory(course, instructor=instructor, drafts=True))
        if path.name == "search.json" or (path.suffix in BUILT_SUFFIXES and "site_libs" not in path.parts):
            footer = self.get_page_footer()  # before the build, so that a save during it triggers a reload
            try:
                self.builder.build(BuildRequest(get_targets_for_path(path), instructor))
            except (CourseError, OSError) as error:
                logger.error("%s", error)
                error_page = ERROR_PAGE.format(html.escape(self.describe_error(error)))
                self.send_html(HTTPStatus.INTERNAL_SERVER_ERROR, error_page + footer)
                return
            page = Path(self.translate_path("/" + path.as_posix()))
            if path.suffix == ".html" and page.is_file():
                self.send_html(HTTPStatus.OK, page.read_text("utf-8") + footer)
                return
        elif self.cues:  # an asset may so far have been built for only one of the two sites
            sites = [get_site_directory(course, instructor=flag, drafts=True) for flag in (True, False)]
            self.directory = str(next((site for site in sites if (site / path).is_file()), self.directory))
        super().do_GET()

    def get_page_footer(self) -> str:
        """Return the HTML to append to each page."""
        return ""

    def describe_error(self, error: Exception) -> str:
        """Return the text of the error page. The error itself may quote a cue, so it is not projected."""
        return "This page could not be built. See the terminal for the error."

    def send_html(self, status: HTTPStatus, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def get_targets_for_path(path: Path) -> set[str] | None:
    """Return the targets to build before serving `path`, or None for all of them."""
    if path.name == "search.json":
        return None
    if path.parts[0] == ASSIGNMENT_DIRECTORY:
        return {get_assignment_target(re.sub(r"-variant-\d+$", "", path.stem))}
    candidates = [
        output_format for output_format in OUTPUT_FORMATS if output_format.directory == path.parts[0]
    ]
    if not candidates:
        return {PAGES_TARGET}
    output_format = next(
        (candidate for candidate in candidates if candidate.suffix == path.suffix), candidates[0]
    )
    return {output_format.get_target(path.stem)}


@contextmanager
def serve_presentation(course: Course, port: int | None, lecture: str | None) -> Iterator[str]:
    """Serve the decks with their cues, and yield the URL once the slides of `lecture` are built."""
    with closing(OnDemandBuilder(course.root)) as builder:
        handler = partial(OnDemandHandler, builder=builder, cues=True)
        with serve_site(get_site_directory(course, drafts=True), port, handler) as url:
            if lecture:
                builder.build(BuildRequest({SLIDES.get_target(lecture)}, instructor=True))
            yield url
