"""List the files of a course. `course init` copies them, and `hatch_build.py` bundles them in the wheel."""

from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

# An allowlist, so that an unrelated file or another user's `_publish.yml` is never copied.
TOP_LEVEL_PATTERNS = """
    .ci .github _extensions assignments benchmarks data docs lectures questions reference slides src tests
    .gitattributes .gitignore .npmrc .pre-commit-config.yaml .python-version CHANGELOG.md CONTRIBUTING.md
    LICENSE* README.md _quarto.yml biome.json course.yml hatch_build.py index.qmd package.json
    package-lock.json pyproject.toml requirements*.lock run.py styles.css tsconfig.json
""".split()  # noqa: SIM905


def list_course_files(root: Path) -> dict[str, Path]:
    """Return each file by its path relative to `root`, excluding those that `.gitignore` matches."""
    ignored = GitIgnoreSpec.from_lines((root / ".gitignore").read_text("utf-8").splitlines())

    def walk_path(path: Path) -> Iterator[tuple[str, Path]]:
        name = path.relative_to(root).as_posix()
        if path.is_dir() and not ignored.match_file(f"{name}/"):
            for child in sorted(path.iterdir()):
                yield from walk_path(child)
        elif path.is_file() and not ignored.match_file(name):
            yield name, path

    top_level_paths = (path for pattern in TOP_LEVEL_PATTERNS for path in root.glob(pattern))
    return dict(entry for path in top_level_paths for entry in walk_path(path))
