"""Serve the site that the notebooks in `work/` link to, because JupyterLab cannot open it as files."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from coursekit.build.notebook_sync import NOTEBOOK_DIRECTORY
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.filesystem import write_atomic
from coursekit.formats.notebook import LOCAL_SITE
from coursekit.server.live_reload import serve_preview

logger = logging.getLogger(__name__)

LAB_SITE_PORT = 4850  # fixed, because the links in the notebooks contain it


@contextmanager
def serve_linked_site(course: Course, work: Path, port: int = LAB_SITE_PORT) -> Iterator[None]:
    """Serve the site on `port`, and point the links of the unmodified notebooks in `work` at it."""
    with ExitStack() as stack:
        try:
            url = stack.enter_context(serve_preview(course, port))
        except CourseError:
            logger.warning(
                "Port %d is in use. Links to slides will open only if another `course lab` has it.", port
            )
        else:
            for notebook in (course.root / NOTEBOOK_DIRECTORY).glob("*.ipynb"):
                copy, content = work / notebook.name, notebook.read_bytes()
                if copy.read_bytes() == content:  # never rewrite a copy that the student has saved
                    write_atomic(copy, content.replace(f"]({LOCAL_SITE}".encode(), f"]({url}".encode()))
        yield
