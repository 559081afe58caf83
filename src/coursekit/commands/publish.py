"""`course publish`: build the site and upload it to a host."""

from argparse import ArgumentParser, Namespace

from coursekit.config.project import Course
from coursekit.publishing.hosts import HOSTS, get_host
from coursekit.publishing.upload import publish_site


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "target",
        nargs="?",
        default="quarto-pub",
        metavar="TARGET",
        help=f"{', '.join(HOSTS)} (default: %(default)s)",
    )
    parser.add_argument(
        "--timeout", type=float, default=900, metavar="SECONDS", help="the upload's time limit (default: 900)"
    )


def run_command(arguments: Namespace) -> int:
    publish_site(Course.find(), get_host(arguments.target), arguments.timeout)
    return 0
