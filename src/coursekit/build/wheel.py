"""Build the wheel that the site serves to notebooks and to the browser: the library and its data."""

from importlib.metadata import version
from pathlib import Path

lazy from wheel.wheelfile import WheelFile

from coursekit.config.project import Course
from coursekit.config.requirements import ADDED_LOCK_FILENAME, get_package_name, read_dependencies, read_pins
from coursekit.filesystem import list_files
from coursekit.visibility.credentials import check_credentials
from coursekit.visibility.datasets import BUNDLED_DATASETS

DISTRIBUTION_NAME = f"lessonlib-{version('lessonlib')}"
WHEEL_FILENAME = f"{DISTRIBUTION_NAME}-py3-none-any.whl"


def collect_wheel_contents(course: Course, dataset_names: set[str]) -> dict[str, Path | bytes]:
    """Return the wheel's files by name: the library, its bundled data sets, and those in `dataset_names`."""
    library = {f"lessonlib/{name}": path for name, path in list_files(course.library).items()}
    for name, path in library.items():
        check_credentials(path.read_text("utf-8", errors="replace"), f"src/{name}:1")
    data = {
        f"lessonlib/data/{path.name}": path
        for path in sorted((course.root / "data").glob("*"))
        if path.suffix in (".csv", ".toml") and path.stem in BUNDLED_DATASETS | dataset_names
    }
    return {**library, **data, **_build_metadata(course)}


def _build_metadata(course: Course) -> dict[str, bytes]:
    """Declare the course's requirements, so that installing the wheel also installs added libraries."""
    libraries, added_pins = read_dependencies(course.root), read_pins(course.root / ADDED_LOCK_FILENAME)
    pinned = [
        added_pins[get_package_name(requirement)]
        for requirement in libraries
        if get_package_name(requirement) in added_pins and not requirement.marker
    ]
    requires_dist = "".join(f"Requires-Dist: {requirement}\n" for requirement in [*libraries, *pinned])
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: lessonlib\n"
        f"Version: {version('lessonlib')}\n{requires_dist}",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return {f"{DISTRIBUTION_NAME}.dist-info/{name}": text.encode() for name, text in files.items()}


def write_wheel(contents: dict[str, Path | bytes], output_directory: Path) -> None:
    with WheelFile(output_directory / WHEEL_FILENAME, "w") as wheel:
        for name, content in contents.items():
            wheel.writestr(name, content.read_bytes() if isinstance(content, Path) else content)
