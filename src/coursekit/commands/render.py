"""`course render`: bring `_site/` and the notebooks up to date."""

import logging
import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace

from coursekit.build.pipeline import build_site
from coursekit.build.plain_quarto import build_and_mirror_site
from coursekit.build.scope import get_source_targets
from coursekit.commands.common import add_source_argument
from coursekit.config.project import Course
from coursekit.console import log_diagnostics
from coursekit.quarto.hooks import detect_hook

logger = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    add_source_argument(parser)


def run_command(arguments: Namespace) -> int:
    course, start_time = Course.find(), time.monotonic()
    source = course.find_source(arguments.name) if arguments.name else None
    targets = get_source_targets(course, source) if source else None
    result = build_and_mirror_site(course, targets, detect_hook())
    subject = source.stem if source and source not in result.drafts else "_site/"
    if source in course.assignments and source in result.drafts:
        result = replace(build_site(course, targets, drafts=True), drafts=result.drafts)
        subject = f"The unpublished preview of {source.stem}"
    log_diagnostics("No longer true of the data. Reword these before you publish:", result.false_claims)
    log_diagnostics("Fix these before you publish:", result.errors)
    log_diagnostics("Warnings:", result.warnings)
    if result.drafts:
        logger.info("Withheld as drafts: %s", ", ".join(map(course.get_relative_path, result.drafts)))
    logger.info("%s is up to date (%.1f s)", subject, time.monotonic() - start_time)
    return 0
