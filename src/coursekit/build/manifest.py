"""Copy a build's files into the site directory, which may also contain files that no build wrote.

A manifest in that directory lists what builds wrote, so deleting `.build/` loses nothing. A build replaces
or removes only files that the manifest lists.
"""

import filecmp
import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from coursekit.errors import CourseError
from coursekit.filesystem import list_files, write_atomic

MANIFEST_FILENAME = ".course-files.json"
QUARTO_ENTRY = "quarto"  # lists the placeholders that plain Quarto wrote

type Manifest = dict[str, list[str]]  # each target's files, relative to the site


def read_manifest(site: Path) -> Manifest:
    """Return the manifest of `site`, which is empty if the file is missing or corrupt."""
    try:
        manifest: Manifest = json.loads((site / MANIFEST_FILENAME).read_bytes())
    except FileNotFoundError, ValueError:
        return {}
    return {target: [name for name in names if _is_inside_site(name)] for target, names in manifest.items()}


def update_site(site: Path, targets: Mapping[str, Mapping[str, Path]], retained: Manifest) -> list[str]:
    """Copy in the files of `targets`, keep those of `retained`, and remove every other listed file.

    Return the files in the new manifest.
    """
    old_manifest = read_manifest(site)
    new_manifest = retained | {target: sorted(files) for target, files in targets.items()}
    old_files = {name for names in old_manifest.values() for name in names}
    new_files = {name for names in new_manifest.values() for name in names}
    for name in old_files - new_files:
        _remove_file(site, name)
    sources = {name: source for files in targets.values() for name, source in files.items()}
    changed = {
        name: source
        for name, source in sources.items()
        if _get_signature(site / name) != _get_signature(source)
    }
    for name in sorted(changed.keys() - old_files):
        if (site / name).exists() and not filecmp.cmp(site / name, changed[name], shallow=False):
            raise CourseError(
                f"{site.name}/{name} would be overwritten, and {site.name}/{MANIFEST_FILENAME} does not list "
                f"it as built. Move your own files out of {site.name}/, delete the directory, and try again."
            )
    # The manifest is written first, so that an interruption leaves no unlisted file.
    if new_manifest != old_manifest:
        write_atomic(site / MANIFEST_FILENAME, json.dumps(new_manifest, indent=0))
    for name, source in changed.items():
        _copy_atomic(source, site / name)
    return sorted(new_files)


def mirror_site(site: Path, names: list[str], mirror: Path) -> None:
    """Make `mirror` contain exactly the files `names` of `site`."""
    existing = {path.relative_to(mirror).as_posix() for path in mirror.rglob("*") if path.is_file()}
    for name in existing - set(names):
        _remove_file(mirror, name)
    for name in names:
        if (signature := _get_signature(site / name)) and signature != _get_signature(mirror / name):
            _copy_atomic(site / name, mirror / name)


def adopt_quarto_output(site: Path, since_ns: int) -> None:
    """List in the manifest the files that Quarto has written since `since_ns`, so the build removes them."""
    names = [name for name, path in list_files(site).items() if path.stat().st_ctime_ns >= since_ns]
    write_atomic(site / MANIFEST_FILENAME, json.dumps(read_manifest(site) | {QUARTO_ENTRY: names}))


def _is_inside_site(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts


def _copy_atomic(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    Path(shutil.copy2(source, destination.with_name(f".{destination.name}.draft"))).replace(destination)


def _remove_file(site: Path, name: str) -> None:
    """Remove a file, and any parent directories that this leaves empty."""
    with suppress(FileNotFoundError, IsADirectoryError, NotADirectoryError):
        (site / name).unlink()
    with suppress(OSError):  # raised at the first directory that is not empty
        for directory in Path(name).parents[:-1]:
            (site / directory).rmdir()


def _get_signature(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns
