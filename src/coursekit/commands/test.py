"""`course test`: run pytest on every core, with the course's own library."""

from argparse import ArgumentParser, Namespace

from coursekit.commands.common import run_module
from coursekit.config.project import Course


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--all", action="store_true", help="add the slow tests of installs, publishing, faults and browsers"
    )


def run_command(arguments: Namespace) -> int:
    course = Course.find()
    options = ["--numprocesses=logical", *([] if arguments.all else ["-m", "not slow"])]
    options += ["--verbose"] if arguments.verbose else []
    return run_module(course, "pytest", *options, *arguments.forwarded, cwd=course.root)
