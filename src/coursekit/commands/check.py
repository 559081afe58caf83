"""`course check`: build the site, open it in a browser, and list its layout, link and content problems."""

from argparse import ArgumentParser, Namespace
from itertools import groupby

from coursekit.checks.site import check_site
from coursekit.commands.common import add_source_argument
from coursekit.config.project import Course
from coursekit.toolchain.browser import open_browser


def add_arguments(parser: ArgumentParser) -> None:
    add_source_argument(parser)


def run_command(arguments: Namespace) -> int:
    course = Course.find()
    source = course.find_source(arguments.name) if arguments.name else None
    with open_browser() as browser:
        diagnostics = check_site(course, browser, source)
    for location, group in groupby(diagnostics, lambda diagnostic: diagnostic.location):
        print(f"\n{location}", *(diagnostic.message for diagnostic in group), sep="\n  ")
    count = len(diagnostics)
    print(f"\n{count} problem{'s' * (count > 1)}" if count else "No problems found")
    return 1 if count else 0
