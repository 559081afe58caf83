"""`course preview`: serve the site with its drafts, and reload the open page when a file is saved."""

from argparse import ArgumentParser, Namespace

from coursekit.commands.common import add_server_arguments, add_source_argument, serve_until_interrupted
from coursekit.config.project import Course
from coursekit.server.live_reload import serve_preview


def add_arguments(parser: ArgumentParser) -> None:
    add_source_argument(parser)
    add_server_arguments(parser)
    parser.add_argument(
        "--cues", action="store_true", help="show cues and solutions in speaker view, as `present` does"
    )


def run_command(arguments: Namespace) -> int:
    course = Course.find()
    source = course.find_source(arguments.name) if arguments.name else None
    with serve_preview(course, arguments.port, cues=arguments.cues) as url:
        return serve_until_interrupted(course, url, source, open_browser=not arguments.no_browser)
