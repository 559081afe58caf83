"""`course add`: install a library, and pin it for everyone who builds or studies the course."""

from argparse import ArgumentParser, Namespace

from coursekit.config.project import Course
from coursekit.scaffold.dependencies import add_dependencies, parse_requirement


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "packages",
        nargs="*",
        metavar="PACKAGE",
        help='a requirement such as seaborn or "seaborn==0.13.2". With none, pin what pyproject.toml lists',
    )


def run_command(arguments: Namespace) -> int:
    add_dependencies(Course.find().root, [parse_requirement(text) for text in arguments.packages])
    return 0
