"""Share Quarto's analysis of Sass themes between staged projects.

Quarto analyses a theme once per project, which for a page takes longer than the rest of the render.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from coursekit.filesystem import install_cached
from coursekit.toolchain.programs import find_quarto


@contextmanager
def share_sass_cache(project: Path) -> Iterator[None]:
    """Seed the cache of `project` from the user's cache, and on exit copy any new entries back."""
    directory = install_cached(f"quarto-themes-{find_quarto().version}", lambda _: None)
    shared_cache, project_cache = directory / "project-cache", project / ".quarto" / "project-cache"
    lock = FileLock(directory / "lock")
    with lock:
        if shared_cache.exists():
            shutil.copytree(shared_cache, project_cache)
    initial_entries = set(project_cache.glob("*"))
    yield
    if set(project_cache.glob("*")) - initial_entries:
        with lock, TemporaryDirectory(dir=directory) as temporary:  # swap by renaming, which is atomic
            shutil.copytree(project_cache, Path(temporary, "new"))
            if shared_cache.exists():
                shared_cache.rename(Path(temporary, "old"))
            Path(temporary, "new").rename(shared_cache)
