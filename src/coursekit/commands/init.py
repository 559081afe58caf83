"""`course init`: copy the course into a directory, or create a blank course."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from coursekit.scaffold.course import copy_course


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "directory", type=Path, metavar="DIR", help="a new directory, or one with no course in it"
    )
    parser.add_argument(
        "--blank", action="store_true", help="for any subject: one starter lecture, and no others"
    )


def run_command(arguments: Namespace) -> int:
    file_count = copy_course(arguments.directory, blank=arguments.blank)
    print(f"Copied {file_count} files to {arguments.directory.resolve()}")
    print(f"There, edit course.yml, then run: {'py' if os.name == 'nt' else 'python3'} run.py render")
    return 0
