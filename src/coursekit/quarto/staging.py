"""Render executed documents with Quarto, in a temporary project that contains nothing else.

Quarto cannot publish a file that is not staged, and separate projects can render concurrently.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import yaml

from coursekit.config.project import Course
from coursekit.config.quarto_yaml import Metadata
from coursekit.errors import CourseError
from coursekit.filesystem import list_files
from coursekit.parsing.blocks import Document
from coursekit.quarto import resources
from coursekit.quarto.ipynb import serialize_for_quarto
from coursekit.quarto.markdown import escape_markdown
from coursekit.quarto.metadata import get_title
from coursekit.quarto.options import build_directory_options, build_project_options, normalize_formats
from coursekit.quarto.renderer import Renderer, acquire_renderer
from coursekit.quarto.sass_cache import share_sass_cache
from coursekit.toolchain.programs import find_quarto

logger = logging.getLogger(__name__)

type StagedFiles = dict[str, str | Path]  # by path in the staged project: a file's text, or a file to copy

MAX_RETRY_COUNT = 2
IMPLICIT_INPUTS = [  # Quarto reads these without being told to
    "_variables.yml",
    "_brand.yml",
    "_brand.yaml",
    "_brand/_brand.yml",
    "_language.yml",
    "_environment",
    "_environment.local",
]


class QuartoError(CourseError):
    """Quarto rejected a document, as opposed to crashing or being killed."""


def collect_inputs(course: Course, documents: dict[Path, Document]) -> StagedFiles:
    """Return every file needed to render `documents`, which are keyed by the path of their source."""
    names = [course.get_relative_path(document.path.with_suffix(".ipynb")) for document in documents.values()]
    options = build_project_options(course, names)
    project_references = [*IMPLICIT_INPUTS, *resources.find_paths_in_metadata(options)]
    files: StagedFiles = {**course.extension_files}
    files |= resources.resolve_references(course, project_references, course.root, course.root)
    files |= resources.expand_resources(course, options["project"]["resources"], course.root)
    for name, (source, document) in zip(names, documents.items(), strict=True):
        document = normalize_formats(course, document)
        files |= _collect_document_inputs(course, source, document)
        files[name] = serialize_for_quarto(_add_page_title(document, course))
    return files | {"_quarto.yml": _dump_yaml(options)}


@contextmanager
def render_project(files: StagedFiles, target_name: str, fonts: Path) -> Iterator[Path]:
    """Stage and render `files`, and yield the project directory, which is deleted on exit."""
    environment = find_quarto().environment() | {"TYPST_FONT_PATHS": str(fonts), "NO_COLOR": "1"}
    with acquire_renderer(environment) as renderer:
        project = renderer.project
        for name, content in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_bytes(
                content.encode() if isinstance(content, str) else content.read_bytes()
            )
        logger.debug("Rendering %s in %s (%d staged files)", target_name, project, len(files))
        with share_sass_cache(project):
            _run_quarto(renderer, target_name)
        yield project


def _collect_document_inputs(course: Course, source: Path, document: Document) -> StagedFiles:
    staged_directory = document.path.parent
    options = build_directory_options(course, source, document)
    references = [*resources.find_paths_in_document(document), *resources.find_paths_in_metadata(options)]
    files: StagedFiles = {course.get_relative_path(staged_directory / "_metadata.yml"): _dump_yaml(options)}
    files |= resources.resolve_references(course, references, source.parent, staged_directory)
    files |= resources.expand_resources(course, document.get_slide_option("resources"), source.parent)
    if staged_directory != course.root:
        # In a project, Quarto finds an extension's files only if the extension is at the project root.
        for name, path in list_files(source.parent / "_extensions").items():
            files[f"_extensions/{name}"] = path
            if path.stem != "_extension":
                files[course.get_relative_path(staged_directory / "_extensions" / name)] = path
    return files


def _dump_yaml(options: Metadata) -> str:
    return yaml.dump(options, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False)


def _add_page_title(document: Document, course: Course) -> Document:
    titles = dict.fromkeys([get_title(document), escape_markdown(course.settings.title)])
    return replace(document, front_matter={"pagetitle": " – ".join(titles)} | document.front_matter)


def _run_quarto(renderer: Renderer, target_name: str) -> None:
    project = renderer.project
    rerun = partial(find_quarto().run, "render", cwd=project, env=renderer.environment, capture_output=True)
    exit_code, output = renderer.render()
    # All of a user's Quarto processes share one Sass database. While one creates it, the others fail at once.
    for _ in range(MAX_RETRY_COUNT):
        if exit_code and "database is locked" in output:
            retry = rerun("--log-level=warning")
            exit_code, output = retry.returncode, retry.stderr
    output = output.partition("Stack trace:")[0]
    if exit_code == 1 and "ERROR" not in output:
        # Quarto prints errors from Pandoc and the filters only at its default log level.
        output = re.split(r"\n *\n", rerun().stderr.partition("stack traceback:")[0].strip())[-1]
    output = re.sub(rf"\n +at .*|{re.escape(str(project))}|{project.name}[/\\]", "", output).strip()
    if exit_code:
        error_type = QuartoError if exit_code == 1 else CourseError
        raise error_type(f"Quarto could not render {target_name}:\n{output}")
    if output:
        logger.warning("Quarto's warnings for %s:\n%s", target_name, output)
