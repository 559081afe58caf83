"""`course present`: serve the decks with their cues, on loopback only."""

import logging
from argparse import ArgumentParser, Namespace

from coursekit.commands.common import add_lecture_argument, add_server_arguments, serve_until_interrupted
from coursekit.config.project import Course
from coursekit.server.on_demand import INSTRUCTOR_PREFIX, serve_presentation

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_lecture_argument(parser)
    add_server_arguments(parser)


def run_command(arguments: Namespace) -> int:
    course = Course.find()
    deck = course.find_deck(arguments.lecture) if arguments.lecture else None
    with serve_presentation(course, arguments.port, deck.stem if deck else None) as url:
        logger.info("Keys: S speaker view, T light or dark, B chalkboard, C draw on the slide, F full screen")
        logger.info("The instructor's pages, with cues and solutions, are at %s%s/", url, INSTRUCTOR_PREFIX)
        return serve_until_interrupted(course, url, deck, open_browser=not arguments.no_browser)
