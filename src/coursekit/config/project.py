"""Locate a course's directories and source files."""

import os
import re
import runpy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from coursekit.config.quarto_yaml import (
    Metadata,
    ensure_list,
    get_active_profiles,
    merge_metadata,
    read_metadata_file,
)
from coursekit.config.settings import Settings, read_settings
from coursekit.errors import CourseError
from coursekit.filesystem import compute_hash, list_files

ASSIGNMENT_DIRECTORY = "assignments"
QUESTION_DIRECTORY = "questions"


@dataclass(frozen=True)
class Course:
    """A course directory. An instance caches what it reads, so each build needs a new one."""

    root: Path

    @classmethod
    def find(cls) -> Self:
        """Find the course that `run.py` belongs to, or else the one that contains the working directory."""
        start = Path(os.environ.pop("COURSE_ROOT", ".")).resolve()
        for directory in (start, *start.parents):
            if (directory / "course.yml").is_file():
                return cls(directory)
        raise CourseError(
            "No course here (no course.yml). Go to its directory, or create one with `course init DIR`."
        )

    @property
    def site(self) -> Path:
        return self.root / "_site"

    @property
    def cache(self) -> Path:
        return self.root / ".build"

    @property
    def library(self) -> Path:
        return self.root / "src" / "lessonlib"

    @cached_property
    def library_hash(self) -> str:
        """The hash of `lessonlib` and `data/`."""
        return compute_hash(self.library, self.root / "data")

    @cached_property
    def extension_files(self) -> dict[str, Path]:
        """The files in `_extensions/` that Quarto needs, by their paths in the course."""
        return {
            f"_extensions/{name}": path
            for name, path in list_files(self.root / "_extensions").items()
            if not name.startswith(("course/browser/", "course/node_modules/"))
        }

    @cached_property
    def settings(self) -> Settings:
        return read_settings(self.root / "course.yml")

    @cached_property
    def palettes(self) -> dict[str, dict[str, str]]:
        """The colours of each theme, from the course's own copy of `lessonlib`."""
        palette = runpy.run_path(str(self.library / "show" / "palette.py"))
        return {"light": palette["LIGHT"], "dark": palette["DARK"]}

    @cached_property
    def profiles(self) -> list[str]:
        return get_active_profiles(self.root)

    @cached_property
    def quarto_config(self) -> Metadata:
        """`_quarto.yml`, with the files of the active profiles merged in."""
        profile_files = [f"_quarto-{name}.yml" for name in reversed(self.profiles)]
        filenames = ["_quarto.yml", *profile_files, "_quarto.yml.local"]
        config = merge_metadata(*(read_metadata_file(self.root / name, self.root) for name in filenames))
        if not isinstance(config.get("project"), dict) or "render" not in config["project"]:
            raise CourseError("_quarto.yml must list the site's pages, under project and then render.")
        return {name: value for name, value in config.items() if name != "profile"}

    @cached_property
    def decks(self) -> list[Path]:
        """Every lecture's source, drafts included."""
        return self._glob_sources("slides/*.qmd")

    @cached_property
    def pages(self) -> list[Path]:
        """The site's other sources: whatever else `_quarto.yml` lists under `render`."""
        patterns = [pattern for pattern in self._render_patterns if pattern[0] != "!"]
        paths = dict.fromkeys(path for pattern in patterns for path in self._glob_sources(pattern))
        # Quarto's list cannot turn these into plain pages, which would publish their keys.
        reserved = [self.root / ASSIGNMENT_DIRECTORY, self.root / QUESTION_DIRECTORY]
        return [
            path
            for path in paths
            if path not in self.decks and path.is_file() and not any(map(path.is_relative_to, reserved))
        ]

    @cached_property
    def assignments(self) -> list[Path]:
        """Every lab, homework and exam, drafts included."""
        return self._glob_sources(f"{ASSIGNMENT_DIRECTORY}/*.qmd")

    @cached_property
    def question_files(self) -> list[Path]:
        return self._glob_sources(f"{QUESTION_DIRECTORY}/*.qmd")

    @cached_property
    def excluded_sources(self) -> set[Path]:
        """The sources that `_quarto.yml` excludes with `!`, or lists under `website.drafts`."""
        patterns = [pattern[1:] for pattern in self._render_patterns if pattern[0] == "!"]
        patterns += ensure_list((self.quarto_config.get("website") or {}).get("drafts"))
        # As in Quarto, a bare name matches in any directory, and a directory matches its contents.
        bare_names = [f"*/{pattern}" for pattern in patterns if "/" not in pattern]
        patterns = bare_names + [pattern.strip("/") for pattern in patterns]
        matches = {path for pattern in patterns for path in self.root.glob(pattern)}
        sources = self.decks + self.pages + self.assignments + self.question_files
        return {path for path in sources if matches & {path, *path.parents}}

    @property
    def _render_patterns(self) -> list[str]:
        return [str(pattern) for pattern in ensure_list(self.quarto_config["project"]["render"]) if pattern]

    def find_deck(self, query: str) -> Path:
        """Return the deck meant by `3`, `03`, `diagnostics` or `slides/03-diagnostics.qmd`."""
        return _select_source(query, self.decks, "lecture")

    def find_assignment(self, query: str) -> Path:
        return _select_source(query, self.assignments, "assignment")

    def find_source(self, query: str) -> Path:
        """Return the deck or assignment that `query` names. A partial name prefers a deck."""
        is_exact = Path(query).name.removesuffix(".qmd").lower() in (
            path.stem.lower() for path in self.assignments
        )
        if is_exact or (not _match_sources(query, self.decks) and _match_sources(query, self.assignments)):
            return self.find_assignment(query)
        return self.find_deck(query)

    def get_relative_path(self, path: Path) -> str:
        """Return `path` relative to the course's root, with forward slashes."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def _glob_sources(self, pattern: str) -> list[Path]:
        return sorted(path for path in self.root.glob(pattern) if not path.name.startswith(("_", ".")))


def _match_sources(query: str, paths: list[Path]) -> list[Path]:
    stem = Path(query).name.removesuffix(".qmd").lower()
    pattern = re.compile(rf"^0*{int(stem)}(?!\d)" if stem.isdecimal() else re.escape(stem), re.IGNORECASE)
    exact_matches = [path for path in paths if path.stem.lower() == stem]
    return exact_matches or [path for path in paths if pattern.search(path.stem)]


def _select_source(query: str, paths: list[Path], noun: str) -> Path:
    if len(matches := _match_sources(query, paths)) != 1:
        problem = f"More than one {noun} matches" if matches else f"No {noun} matches"
        choices = ", ".join(path.stem for path in matches or paths)
        raise CourseError(
            f"{problem} '{query}'. " + (f"Choose from: {choices}." if choices else "The course has none.")
        )
    return matches[0]
