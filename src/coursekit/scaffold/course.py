"""Copy the course into a new directory, either complete or without its regression content."""

import re
from pathlib import Path

import yaml

from coursekit.config.project import Course
from coursekit.config.settings import read_settings
from coursekit.errors import CourseError
from coursekit.filesystem import create_new_files
from coursekit.scaffold.course_files import list_course_files
from coursekit.scaffold.lecture import create_lecture

TEMPLATE_DIRECTORY = Path(__file__).parent / "course_templates"
# A copy that kept these would publish over the original's site, and its notebooks would install from there.
COPY_SETTINGS = {"address": '""', "pages_repository": '""'}
BLANK_SETTINGS = COPY_SETTINGS | {"title": '"My course"', "solutions": "false"}
CONTENT_PATH = re.compile(
    r"slides/(?!_metadata\.yml$)|(lectures|reference|questions|assignments|tests/content)/|docs/slides\.png"
    r"|data/(?!(anscombe|firms|houses|lakes|launches|penguins|visits)\.(csv|toml)$|index\.qmd|README\.md)"
)
MENU_ENTRY = re.compile(r"^ *- \{text: .*href: (?!index\.html).*\n", re.MULTILINE)


def get_source_directory() -> Path:
    """Return the course that is bundled in an installed wheel, or else the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "course" if (package / "course" / "course.yml").is_file() else package.parents[1]


def copy_course(target: Path, *, blank: bool = False) -> int:
    """Copy the course into `target`, which may already hold other files, and return the file count."""
    if target.exists() and not target.is_dir():
        raise CourseError(f"{target} is a file. Give the path of a directory.")
    sources = list_course_files(get_source_directory())
    read_settings(sources["course.yml"])  # raises if the file is invalid
    settings = sources["course.yml"].read_text("utf-8-sig")
    files = {
        **(_select_blank_files(sources) if blank else sources),
        "course.yml": replace_settings(settings, BLANK_SETTINGS if blank else COPY_SETTINGS),
    }
    create_new_files({target / name: content for name, content in files.items()}, "Choose another directory.")
    if blank:
        create_lecture(Course(target.resolve()), "First lecture")
    return len(files)


def replace_settings(settings: str, values: dict[str, str]) -> str:
    """Replace the values of existing keys in the text of `course.yml`, preserving its comments."""
    mapping = yaml.compose(settings)
    for key, value in reversed(mapping.value if isinstance(mapping, yaml.MappingNode) else []):
        if replacement := values.get(key.value.lower()):
            end = len(settings[: value.end_mark.index].rstrip())  # a folded scalar includes its newline
            settings = f"{settings[: key.end_mark.index]}: {replacement}{settings[end:]}"
    return settings


def _select_blank_files(sources: dict[str, Path]) -> dict[str, str | Path]:
    files: dict[str, str | Path] = {
        name: path for name, path in sources.items() if not CONTENT_PATH.match(name)
    }
    files |= {path.name: path for path in TEMPLATE_DIRECTORY.iterdir()}
    if "data/index.qmd" in files:  # the library's example data keep their credits, but not as a site page
        files["data/README.md"] = files.pop("data/index.qmd")
    files["_quarto.yml"] = MENU_ENTRY.sub("", sources["_quarto.yml"].read_text("utf-8"))
    return files
