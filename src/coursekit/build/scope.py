"""Decide which targets a build updates, and which it leaves as they are."""

from dataclasses import dataclass
from pathlib import Path

from coursekit.build.documents import Sources
from coursekit.build.manifest import QUARTO_ENTRY, Manifest, read_manifest
from coursekit.config.output_formats import OUTPUT_FORMATS, READING_FORMATS
from coursekit.config.project import ASSIGNMENT_DIRECTORY, Course

PAGES_TARGET = "pages"  # selects all the targets named pages/GROUP: every document that is not a deck


def get_lecture_targets(lecture: str) -> set[str]:
    return {output_format.get_target(lecture) for output_format in OUTPUT_FORMATS}


def get_assignment_target(name: str) -> str:
    return f"{ASSIGNMENT_DIRECTORY}/{name}"


def get_source_targets(course: Course, source: Path) -> set[str]:
    """Return the targets that are built from a deck, an assignment, or a bank file's practice questions."""
    if source in course.assignments:
        return {get_assignment_target(source.stem)}
    if source in course.question_files:
        return {output_format.get_target(source.stem) for output_format in READING_FORMATS}
    return get_lecture_targets(source.stem)


@dataclass(frozen=True)
class Scope:
    site: Path
    is_public: bool
    only: set[str] | None  # None selects every target
    retained: Manifest  # the existing targets that stay in the site

    def includes(self, *targets: str) -> bool:
        """Return whether any of `targets` is selected."""
        return self.only is None or not self.only.isdisjoint(targets)


def resolve_scope(course: Course, sources: Sources, site: Path, only: set[str] | None) -> Scope:
    """Select `only`, or every target if a public document has been withdrawn, as any page may name it."""
    is_public = site == course.site
    if only is None:
        return Scope(site, is_public, None, {})
    existing = read_manifest(site)
    source_kinds = {ASSIGNMENT_DIRECTORY, *(output_format.target_kind for output_format in OUTPUT_FORMATS)}
    current = {
        name
        for document in sources.decks + sources.assignments
        for name in get_source_targets(course, document.path)
    }
    draft_pages = {course.get_relative_path(path.with_suffix(".html")) for path in sources.drafts}
    obsolete = {name for name in existing if name.partition("/")[0] in source_kinds and name not in current}
    obsolete |= {name for name, files in existing.items() if draft_pages & set(files)}
    unselected = {name for name in existing.keys() - obsolete - only if not name.startswith("assets/")}
    if is_public and obsolete and unselected:
        return Scope(site, is_public, None, {})
    obsolete.add(QUARTO_ENTRY)
    if PAGES_TARGET in only:
        obsolete |= {name for name in existing if name.startswith(f"{PAGES_TARGET}/")}
    return Scope(
        site, is_public, only, {name: files for name, files in existing.items() if name not in obsolete}
    )
