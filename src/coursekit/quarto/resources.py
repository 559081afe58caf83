"""Find the course files that a document references, directly or through other files."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import yaml

from coursekit.config.project import Course
from coursekit.config.quarto_yaml import ensure_list
from coursekit.filesystem import list_files
from coursekit.parsing.blocks import Cell, Div, Document, Heading, walk_blocks

REFERENCE = re.compile(
    r"""\]\(<([^>\n]+)> | \]\(((?:[^()\n"]|\([^()\n]*\))+)                # a Markdown link or image
      | (?:=\s*|@import\s+)(?:"([^"\n]+) | '([^'\n]+) | ([^\s"'<>}]+))  # an attribute, or an import
      | url\(\s*["']?([^"')\n]+)
      | ^\ *\[[^\]\n]+\]:\ +<?([^>"\n]+)                                # a link definition
      | \{\{<\ *video\ +["']?([^\s"']+)""",
    re.MULTILINE | re.VERBOSE,
)
FILE_NAME = re.compile(r"[^\0:*?<>|\n]{1,200}")
# Generated files, students' work and grades, hidden directories, and sources, which may be private.
EXCLUDED_RESOURCE = re.compile(r"^(_site|work|lectures|exports|grades|submissions)/|(^|/)\.[^/]*/|\.qmd$")
STUDENT_DATA_DIRECTORIES = ("grades/", "submissions/")  # not published even if a page links to them
DOCUMENT_SUFFIXES = (".qmd", ".ipynb")  # a link to a document refers to its rendered output


def find_paths_in_document(document: Document) -> Iterator[str]:
    """Yield every string in `document` that may be a path."""
    yield from find_paths_in_metadata(document.front_matter)
    for block in walk_blocks(document.blocks):
        if isinstance(block, Cell):
            outputs = [] if block.is_hidden else block.outputs
            for data in (output.get("data", {}) for output in outputs):
                yield from find_paths_in_text(data.get("text/html", "") + data.get("text/markdown", ""))
        elif isinstance(block, Div):
            yield from find_paths_in_text(block.attributes)
        elif isinstance(block, Heading):
            yield from find_paths_in_text(f"{block.text} {block.attributes}")
        else:
            yield from find_paths_in_text(block.text)


def find_paths_in_text(text: str) -> Iterator[str]:
    return (match[match.lastindex or 0] for match in REFERENCE.finditer(text))


def find_paths_in_metadata(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from (value, *find_paths_in_text(value))
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from find_paths_in_metadata(item)


def resolve_references(
    course: Course, references: list[str], source_directory: Path, staged_directory: Path
) -> dict[str, Path]:
    """Map the staged name of each referenced file to that file.

    `references` are relative to `source_directory`, and the document is rendered in `staged_directory`.
    """
    files: dict[str, Path] = {}

    def add_references(references: list[str], source_directory: Path, staged_directory: Path) -> None:
        for reference in dict.fromkeys(references):
            path = unquote(re.sub(r"[?#].*", "", reference)).strip(" '\"")
            if not FILE_NAME.fullmatch(path) or path.endswith(DOCUMENT_SUFFIXES):
                continue
            relative_path, is_absolute = path.lstrip("/"), path.startswith("/")
            source = (course.root if is_absolute else source_directory) / relative_path
            if not source.exists():
                continue
            staged = (course.root if is_absolute else staged_directory) / relative_path
            name = course.get_relative_path(staged)
            if name.startswith(("..", *STUDENT_DATA_DIRECTORIES)) or name in files:
                continue
            if source.is_file():
                files[name] = source
                add_references(_find_paths_in_file(source), source.parent, staged.parent)
            elif (source / "plugin.yml").is_file():
                files.update({f"{name}/{member}": file for member, file in list_files(source).items()})

    add_references(references, source_directory, staged_directory)
    return files


def expand_resources(course: Course, patterns: object, directory: Path) -> dict[str, Path]:
    """Return the files that the value of a `resources` option selects, relative to `directory`."""
    selected: set[Path] = set()
    for pattern in map(str, ensure_list(patterns or None)):
        matches = _glob_resources(course, pattern.lstrip("!"), directory)
        selected = selected - matches if pattern.startswith("!") else selected | matches
    files = {course.get_relative_path(file): file for file in sorted(selected)}
    return {name: file for name, file in files.items() if not EXCLUDED_RESOURCE.search(name)}


def _glob_resources(course: Course, pattern: str, directory: Path) -> set[Path]:
    glob = Path(re.sub(r"\*\*(?=[^/])", "**/*", pattern).strip("/"))
    if "*" in pattern and "/" not in pattern:  # as in Quarto, this matches at any depth
        glob = "**" / glob
    base = course.root if pattern.startswith("/") else directory
    matches = base.glob(glob.as_posix()) if glob.parts else [base]
    return {file for match in matches for file in (list_files(match).values() if match.is_dir() else [match])}


def _find_paths_in_file(path: Path) -> list[str]:
    if path.suffix not in (".css", ".scss", ".html", ".yml", ".yaml"):
        return []
    text = path.read_text("utf-8", errors="replace")
    if path.suffix in (".yml", ".yaml"):
        try:
            return list(find_paths_in_metadata(yaml.load(text, yaml.BaseLoader)))
        except yaml.YAMLError:
            return []  # Quarto reports the syntax error
    names = list(find_paths_in_text(text))
    if path.suffix == ".scss":
        names += [re.sub(r"([^/]+)$", rf"{prefix}\1.scss", name) for name in names for prefix in ("", "_")]
    return names
