"""Bundle the course in the wheel, for `course init`, and its data, for `ll.load`."""

import runpy
import shutil
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CourseBundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.temporary_directory = tempfile.TemporaryDirectory()
        if version == "editable":  # bundled copies would shadow the checkout's files
            return
        root = Path(self.root)
        module = runpy.run_path(str(root / "src" / "coursekit" / "scaffold" / "course_files.py"))
        files = {f"coursekit/course/{name}": path for name, path in module["list_course_files"](root).items()}
        data_paths = (path for path in root.glob("data/*") if path.suffix in (".csv", ".toml"))
        files |= {f"lessonlib/data/{path.name}": path for path in data_paths}
        for name, path in files.items():
            # Hatch maps a source file to one destination, and some need two, so it is given copies.
            copy_path = Path(self.temporary_directory.name, name)
            copy_path.parent.mkdir(parents=True, exist_ok=True)
            build_data["force_include"][str(shutil.copy(path, copy_path))] = name

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.temporary_directory.cleanup()
