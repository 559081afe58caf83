"""Keep submissions, grades and marking schemes out of git and out of the site."""

from pathlib import Path

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.filesystem import write_atomic


def require_private_path(course: Course, path: Path, directory_name: str) -> None:
    """Require that `path` is outside the course, or in its `directory_name`, which git is told to ignore."""
    private_directory, resolved = course.root / directory_name, path.resolve()
    if resolved.is_relative_to(private_directory):
        write_atomic(private_directory / ".gitignore", "*\n")
    elif resolved.is_relative_to(course.root):
        raise CourseError(
            f"{path} is inside the course, where it could be committed or published. "
            f"Use a path in {directory_name}/, or outside the course."
        )
