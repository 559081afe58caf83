"""Copy notebooks into `lectures/` and `work/` without overwriting anyone's edits."""

import json
import logging
import re
import shutil
from pathlib import Path
from urllib.parse import quote

from coursekit.config.output_formats import NOTEBOOK
from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.filesystem import write_atomic
from coursekit.questions.assignment import AssignmentType, get_assignment_type
lazy from coursekit.build.documents import Sources
lazy from coursekit.formats.notebook_checksum import get_checksums, is_edited
lazy from coursekit.quarto.ipynb import NotebookJson

logger = logging.getLogger(__name__)

NOTEBOOK_DIRECTORY = "lectures"  # in the course, under version control
# Git's conflict markers, or two checksums, which is what `merge=union` in .gitattributes produces.
MERGED_NOTEBOOK = re.compile(rb'^<{7} |^ +"edition": "\w+",?\r?$.*^ +"edition": ', re.MULTILINE | re.DOTALL)


def sync_notebooks(course: Course, sources: Sources, site_files: set[str], rebuilt_files: set[str]) -> None:
    """Copy the notebooks among `rebuilt_files` to `lectures/`, and remove unedited obsolete ones."""
    directory, current = course.root / NOTEBOOK_DIRECTORY, name_notebooks(course, sources, site_files)
    rebuilt = {stem: course.site / name for stem, name in current.items() if name in rebuilt_files}
    for path in directory.glob("*.ipynb"):
        if (path.stem in rebuilt or path.stem not in current) and MERGED_NOTEBOOK.search(path.read_bytes()):
            _move_merged_notebook(course, path)
        elif path.stem not in current and _is_generated(path):
            path.unlink()
    edited = []
    for stem, source in rebuilt.items():
        path = directory / f"{stem}.ipynb"
        if path.exists():
            if path.read_bytes() == source.read_bytes():
                continue
            existing = _read_notebook(path)
            if is_edited(existing):
                edited.append(course.get_relative_path(path))
                continue
            if get_checksums(existing) == get_checksums(_read_notebook(source)):
                continue  # it has only been re-run
        write_atomic(path, source.read_bytes())
    if edited:
        raise CourseError(
            f"Edited by hand, so not overwritten: {', '.join(edited)}.\n"
            "To keep the edits, move the file into work/, or make the same change in its .qmd source. "
            "To discard them, delete the file. Then render again."
        )


def name_notebooks(course: Course, sources: Sources, site_files: set[str]) -> dict[str, str]:
    """Map each notebook's stem in `lectures/` to its path in the site.

    A page's notebook has the page's stem, or if that is taken, the page's path joined with hyphens.
    """
    notebooks = {deck.path.stem: NOTEBOOK.get_path(deck.path.stem) for deck in sources.decks}
    labs = [
        document for document in sources.assignments if get_assignment_type(document) is AssignmentType.LAB
    ]
    for page in sources.pages + labs:
        if (name := course.get_relative_path(page.path.with_suffix(NOTEBOOK.suffix))) in site_files:
            qualified_stem = name.removesuffix(NOTEBOOK.suffix).replace("/", "-")
            notebooks.setdefault(qualified_stem if page.path.stem in notebooks else page.path.stem, name)
    return notebooks


def copy_notebooks_to_work(course: Course) -> Path:
    """Copy each notebook in `lectures/` to `work/`, unless it is there already, and return `work/`."""
    work = course.root / "work"
    work.mkdir(exist_ok=True)
    for source in sorted((course.root / NOTEBOOK_DIRECTORY).glob("*.ipynb")):
        copy = work / source.name
        if not copy.exists():
            shutil.copy(source, copy)
        elif _read_source_checksum(copy) != _read_source_checksum(source):
            logger.info(
                "%s has changed since you copied it. Rename your copy to get the new one.", source.name
            )
    return work


def _is_generated(path: Path) -> bool:
    """Return whether the notebook is unedited and has the name that a build gave it, unlike a backup.

    Its first cell links to the page that it was built from.
    """
    notebook = _read_notebook(path)
    first_cell = "".join(source for cell in notebook.get("cells", [])[:1] for source in cell["source"])
    page_pattern = "[-/]".join(map(re.escape, quote(path.stem).split("-")))
    return bool(re.search(rf"/{page_pattern}\.html", first_cell)) and not is_edited(notebook)


def _move_merged_notebook(course: Course, path: Path) -> None:
    """Move aside a notebook that git merged line by line. It is invalid, but may contain edits."""
    write_atomic(course.root / "work" / "merged" / path.name, path.read_bytes())
    path.unlink()
    name = course.get_relative_path(path)
    logger.info("Git has merged two versions of %s. That file is now in work/merged/.", name)


def _read_source_checksum(path: Path) -> str | None:
    return get_checksums(_read_notebook(path)).get("sources")


def _read_notebook(path: Path) -> NotebookJson:
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        return {}  # invalid JSON has no checksum, so it counts as edited
