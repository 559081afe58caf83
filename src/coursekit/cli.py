"""The `course` command. Only the requested subcommand's module is imported, to keep startup fast."""

import argparse
import io
import logging
import signal
import sys
from importlib import import_module

from coursekit.console import configure_logging
from coursekit.errors import CourseError

logger = logging.getLogger(__name__)

# Each name is a module in `coursekit.commands` with `add_arguments(parser)` and `run_command(arguments)`.
SUBCOMMANDS = {
    "render": "Build _site/ and the notebooks, rebuilding only what has changed.",
    "preview": "Show the site in a browser, and reload it whenever you save.",
    "present": "Serve the instructor's version, with cues and solutions, to this computer only.",
    "check": "Open every slide and page in a browser, and list layout, link and content problems.",
    "export": "Write a lecture's slides, an assignment's papers, or a Moodle or Canvas quiz.",
    "grade": "Grade a homework's submissions into a gradebook, feedback and a report.",
    "lab": "Open JupyterLab on your own copies of the notebooks, in work/. Other options go to JupyterLab.",
    "test": "Run the quick tests, notebooks included, or with --all every test. Other options go to pytest.",
    "publish": "Build the site and upload it to Quarto Pub or another host.",
    "init": "Copy the course into a directory to customise it; with --blank, start one on any subject.",
    "add": "Install a Python library, and pin it for builds, CI and downloaded notebooks.",
    "new": "Start a lecture: a short starter, or with --data a worked example on your own file.",
}
FORWARDING_SUBCOMMANDS = ("lab", "test")  # these pass unrecognised arguments to another program


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    """Parse `argv`. The result's `run_command` is the subcommand's entry point."""
    parser = argparse.ArgumentParser(prog="course", description="Build, teach and publish a course.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in SUBCOMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=name not in FORWARDING_SUBCOMMANDS
        )
        if [name] == argv[:1]:
            module = import_module(f"coursekit.commands.{name}")
            subparser.set_defaults(run_command=module.run_command)
            module.add_arguments(subparser)
            subparser.add_argument(
                "--verbose", action="store_true", help="log every step, and show the traceback of an error"
            )
    arguments, unrecognized = parser.parse_known_args(argv or ["--help"])
    if unrecognized and argv[0] not in FORWARDING_SUBCOMMANDS:
        parser.error(f"unrecognized arguments: {' '.join(unrecognized)}")
    arguments.forwarded = unrecognized
    return arguments


def main() -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows pipe cannot encode β
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that child processes are stopped
    try:
        arguments = parse_arguments(sys.argv[1:])
        configure_logging(verbose=arguments.verbose)
        return int(arguments.run_command(arguments))
    except (CourseError, OSError) as error:
        logger.error("course: %s", error, exc_info=logger.isEnabledFor(logging.DEBUG))
        return 1
    except KeyboardInterrupt:
        return 130
