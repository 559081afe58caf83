"""Exceptions that the `course` command reports without a traceback."""


class CourseError(Exception):
    """An error that the user can fix. The message names the cause and, where possible, the remedy."""


class BuildCancelledError(Exception):
    """The build was cancelled, and none of its output was kept."""
