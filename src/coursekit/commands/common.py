"""Arguments and helpers that several subcommands share."""

import logging
import os
import subprocess
import sys
import time
from argparse import ArgumentParser
from pathlib import Path
from urllib.parse import quote
lazy import webbrowser

from coursekit.config.project import Course

logger = logging.getLogger(__name__)

SOURCE_HELP = "a lecture's number, or part of the name of a lecture or an assignment"


def add_lecture_argument(parser: ArgumentParser) -> None:
    parser.add_argument("lecture", nargs="?", metavar="LECTURE", help="its number or part of its name")


def add_source_argument(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help=SOURCE_HELP)


def add_server_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: 4848, or the next free one")
    parser.add_argument("--no-browser", action="store_true", help="print the URL without opening it")


def serve_until_interrupted(course: Course, site_url: str, source: Path | None, *, open_browser: bool) -> int:
    """Show the URL of the deck or assignment `source`, or of the home page, and block until Ctrl+C."""
    url = site_url + (quote(course.get_relative_path(source.with_suffix(".html"))) if source else "")
    logger.info("Serving %s (Ctrl+C stops it)", url)
    if open_browser:
        webbrowser.open(url)
    try:
        while True:
            time.sleep(3600)
    except KeyboardInterrupt:
        return 0


def run_module(course: Course, module: str, *arguments: str, cwd: Path) -> int:
    """Run `python -m module` as if this environment were active, with the course's own lessonlib."""
    prepended = {"PATH": Path(sys.executable).parent, "PYTHONPATH": course.library.parent}
    paths = {
        name: os.pathsep.join(filter(None, [str(directory), os.environ.get(name)]))
        for name, directory in prepended.items()
    }
    return subprocess.call([sys.executable, "-m", module, *arguments], cwd=cwd, env=os.environ | paths)
