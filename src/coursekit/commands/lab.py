"""`course lab`: open JupyterLab on the student's own copies of the notebooks."""

from argparse import ArgumentParser, Namespace

from coursekit.build.notebook_sync import copy_notebooks_to_work
from coursekit.commands.common import run_module
from coursekit.config.project import Course
from coursekit.server.notebook_links import serve_linked_site


def add_arguments(parser: ArgumentParser) -> None:
    """Add nothing: unrecognised arguments go to JupyterLab."""


def run_command(arguments: Namespace) -> int:
    course = Course.find()
    work = copy_notebooks_to_work(course)
    with serve_linked_site(course, work):
        return run_module(course, "jupyterlab", *arguments.forwarded, cwd=work)
