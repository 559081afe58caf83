"""`course export`: write a lecture's slides, an assignment's papers, or a quiz for a learning platform."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from coursekit.commands.common import SOURCE_HELP
from coursekit.config.project import Course
from coursekit.errors import CourseError
lazy from coursekit.assessment.export import export_questions
lazy from coursekit.publishing.export import export_lecture
lazy from coursekit.toolchain.browser import open_browser

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=SOURCE_HELP)
    parser.add_argument(
        "--format",
        choices=["pdf", "moodle", "qti"],
        default="pdf",
        help="pdf (default): a lecture's slides, or an assignment's papers and marking schemes; "
        "moodle or qti: a quiz of an assignment's questions or a lecture's self-checks",
    )
    parser.add_argument("--variants", type=int, metavar="N", help="default: the assignment's `variants`")
    parser.add_argument("--to", type=Path, metavar="DIRECTORY", help="default: exports/ in the course")


def run_command(arguments: Namespace) -> int:
    course = Course.find()
    source, output_directory = course.find_source(arguments.name), arguments.to or course.root / "exports"
    if source in course.decks and arguments.variants is not None:
        raise CourseError(f"--variants applies to an assignment, and {source.stem} is a lecture.")
    if source in course.decks and arguments.format == "pdf":
        with open_browser() as browser:
            paths = export_lecture(course, browser, source.stem, output_directory)
    else:
        paths = export_questions(course, source, arguments.format, arguments.variants, output_directory)
    for path in paths:
        logger.info("Wrote %s", path)
    return 0
