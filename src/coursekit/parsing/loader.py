"""Read a `.qmd` file, with its includes and the settings that it inherits."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from coursekit.config.project import Course
from coursekit.config.quarto_yaml import (
    Metadata,
    include_metadata_files,
    merge_metadata,
    parse_mapping,
    read_metadata_file,
)
from coursekit.errors import CourseError
from coursekit.parsing import privacy_lint
from coursekit.parsing.blocks import Block, Cell, Document, transform_blocks
from coursekit.parsing.parser import Line, parse_lines, resolve_slide_rules

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
INCLUDE = re.compile(r"""\s*\{\{<\s*include\s+["']?(.+?)["']?\s*>\}\}\s*""")
# The default of each execution option, and the values that it accepts besides true and false.
EXECUTE_DEFAULTS = {
    "eval": True,
    "include": True,
    "output": True,
    "warning": True,
    "error": False,
    "echo": False,
}
PUBLISH_CODE = "publish-code"  # inherited like those, but its default depends on whether the cell is hidden
NON_BOOLEAN_VALUES = {"output": "asis", "echo": "fenced"}


def load_document(course: Course, path: Path) -> Document:
    name = course.get_relative_path(path)
    front_matter, blocks = parse_lines(tuple(_read_lines(course, (path,))))
    front_matter = include_metadata_files(front_matter, path.parent, course.root)
    _check_date(front_matter.get("date"), name)
    privacy_lint.check_titles(front_matter, name)
    layers = [*_read_inherited_metadata(course, path), front_matter]
    # The project's own `enabled: false` only stops Quarto from executing the cells again.
    defaults = merge_metadata(
        *(_read_execute_options(layer, name, obey_enabled=layer is not layers[0]) for layer in layers)
    )
    overrides = {option: value for option, value in defaults.items() if value != EXECUTE_DEFAULTS.get(option)}

    def apply_defaults(block: Block) -> list[Block]:
        if not isinstance(block, Cell):
            return [block]
        _check_options(block.options, block.location)
        return [replace(block, options=overrides | block.options) if overrides else block]

    document = Document(path, front_matter, transform_blocks(blocks, apply_defaults), merge_metadata(*layers))
    return replace(document, blocks=resolve_slide_rules(document.blocks, document.slide_level))


def is_declared_draft(course: Course, path: Path) -> bool:
    """Return whether the front matter marks a draft, without parsing the rest, which may be invalid."""
    with suppress(CourseError):
        if front_matter := FRONT_MATTER.match(_read_source(course, path)):
            return is_draft(parse_mapping(front_matter[1], ""))
    return False


def is_draft(metadata: Metadata) -> bool:
    """Return whether `draft` is set, in any letter case, at the top level or under any format."""
    values = [
        value
        for layer in (metadata, *_get_format_options(metadata))
        for name, value in layer.items()
        if name.lower() == "draft"
    ]
    return any(str(value).lower() not in ("false", "no", "none") for value in values)


def _read_inherited_metadata(course: Course, path: Path) -> list[Metadata]:
    directories = [directory for directory in reversed(path.parents) if directory.is_relative_to(course.root)]
    project = course.quarto_config if (course.root / "_quarto.yml").exists() else {}
    return [
        project,
        *(read_metadata_file(directory / "_metadata.yml", course.root) for directory in directories),
    ]


def _get_format_options(metadata: Metadata, suffix: str = "") -> list[Metadata]:
    formats = metadata["format"].items() if isinstance(metadata.get("format"), dict) else []
    return [
        format_options
        for name, format_options in formats
        if isinstance(format_options, dict) and str(name).endswith(suffix)
    ]


def _read_execute_options(layer: Metadata, name: str, obey_enabled: bool) -> Metadata:
    """Read the options from the top level and from `execute`, both also under the format, as Quarto does."""
    options: Metadata = {}
    for level in (layer, *_get_format_options(layer, "revealjs")):
        execute = level.get("execute")
        execute = {"enabled": execute} if isinstance(execute, bool) else execute or {}
        if not isinstance(execute, dict):
            raise CourseError(f"{name}: under execute, write one option a line, indented, as in echo: true")
        # R Markdown's `output: html_document` is often left behind, and means nothing to Quarto.
        top_level = {
            key: value for key, value in level.items() if key != "output" or value in (True, False, "asis")
        }
        options |= {
            option: value
            for option, value in (top_level | execute).items()
            if option in (*EXECUTE_DEFAULTS, PUBLISH_CODE)
        }
        options |= {"eval": False} if obey_enabled and execute.get("enabled") is False else {}
    _check_options(options, name)
    return options


def _check_options(options: Metadata, location: str) -> None:
    for option, value in options.items():
        is_known = option in (*EXECUTE_DEFAULTS, PUBLISH_CODE)
        if is_known and not (isinstance(value, bool) or value == NON_BOOLEAN_VALUES.get(option, True)):
            raise CourseError(f"{location}: {option} must be true or false, not '{value}'.")
        if not is_known and privacy_lint.is_similar(
            option, 0.85, "include", "output", "publish", PUBLISH_CODE
        ):
            raise CourseError(
                f"{location}: there is no cell option '{option}', so the cell would be published."
            )


def _check_date(value: Any, name: str) -> None:
    if date_fields := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)", str(value)):
        try:
            date(*map(int, date_fields.groups()))
        except ValueError as error:
            raise CourseError(f"{name}: there is no date {value} ({error}).") from None


def _read_source(course: Course, path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise CourseError(f"{course.get_relative_path(path)} is not UTF-8 text. Save it as UTF-8.") from None


def _read_lines(course: Course, include_stack: tuple[Path, ...]) -> Iterator[Line]:
    """Yield the lines of the last file in `include_stack`, with its includes expanded."""
    name = course.get_relative_path(include_stack[-1])
    for line_number, line in enumerate(_read_source(course, include_stack[-1]).split("\n"), 1):
        if include := "{{<" in line and INCLUDE.fullmatch(line):
            # As in Quarto, even a nested include is relative to the main document.
            path = (course.root if include[1].startswith("/") else include_stack[0].parent) / include[
                1
            ].lstrip("/")
            if path in include_stack or not path.is_file():
                problem = "includes itself" if path in include_stack else "does not exist"
                raise CourseError(f"{name}:{line_number}: the included file {include[1]} {problem}.")
            yield from _read_lines(course, (*include_stack, path))
        else:
            yield line, f"{name}:{line_number}"
