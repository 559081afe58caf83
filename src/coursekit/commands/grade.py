"""`course grade`: grade a homework's submissions into a gradebook, feedback and a report."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from coursekit.assessment.grading import WRITTEN_SHEET_FILENAME, grade_homework
from coursekit.config.project import Course

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the homework's name, or part of it")
    parser.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a directory or a zip")
    parser.add_argument("--to", type=Path, metavar="DIRECTORY", help="default: grades/NAME/ in the course")
    parser.add_argument(
        "--accept-outdated", action="store_true", help="also grade files that answer an earlier version"
    )


def run_command(arguments: Namespace) -> int:
    course = Course.find()
    source = course.find_assignment(arguments.name)
    output_directory = arguments.to or course.root / "grades" / source.stem
    result = grade_homework(
        course, source, arguments.submissions, output_directory, accept_outdated=arguments.accept_outdated
    )
    for filename, cause in result.rejections:
        logger.warning("Not graded: %r: %s", filename, cause)
    logger.info(
        "Graded %s and rejected %s. The results are in %s",
        len(result.graded),
        len(result.rejections),
        output_directory,
    )
    if pending_count := sum(item.total is None for item in result.graded):
        logger.info(
            "Totals still blank: %s. Enter scores in %s, then grade again.",
            pending_count,
            WRITTEN_SHEET_FILENAME,
        )
    return 0 if result.graded else 1
