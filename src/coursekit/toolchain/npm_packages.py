"""Download the pinned third-party browser code and fonts, and list the files that the site serves."""

import logging
import shutil
import subprocess
import sys
from pathlib import Path

from coursekit.config.project import Course
from coursekit.errors import CourseError
from coursekit.filesystem import compute_hash, install_cached
from coursekit.toolchain.programs import find_npm

LOCK_FILENAMES = ("package.json", "package-lock.json", "requirements-browser.lock")
PYODIDE_PLATFORM = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"]
SANS = "node_modules/source-sans/{}/SourceSans3-{}"
MONO = "node_modules/source-code-pro/{}/SourceCodePro-{}"
FONT_FACES = [(SANS, "Regular"), (SANS, "It"), (SANS, "Semibold"), (SANS, "SemiboldIt"), (MONO, "Regular")]
# For each directory under the site's assets/, the files that are copied into it.
SERVED_PATTERNS = {
    "katex": ["node_modules/katex/dist/katex.min.*", "node_modules/katex/LICENSE"],
    "katex/fonts": ["node_modules/katex/dist/fonts/*.woff2"],
    "fonts": [family.format("WOFF2/OTF", f"{face}.otf.woff2") for family, face in FONT_FACES]
    + [
        "node_modules/@fontsource/source-sans-3/files/*-latin-[46]00-*.woff2",
        "node_modules/source-sans/LICENSE.md",
    ],
    "codejar": ["node_modules/codejar/dist/codejar.js", "node_modules/codejar/LICENSE"],
    "minisearch": ["node_modules/minisearch/dist/es/index.js", "node_modules/minisearch/LICENSE.txt"],
    "stemmer": ["node_modules/stemmer/index.js", "node_modules/stemmer/license"],
    "pyodide": [
        f"node_modules/pyodide/{name}"
        for name in ("pyodide.mjs", "pyodide.asm.*", "pyodide-lock.json", "python_stdlib.zip")
    ]
    + ["*.whl"],
}

logger = logging.getLogger(__name__)


def install_browser_packages(course: Course) -> Path:
    """Return the cache directory that holds the packages, downloading them on first use."""
    lock_files = [course.root / "_extensions" / "course" / name for name in LOCK_FILENAMES]

    def install_packages(directory: Path) -> None:
        logger.info("Downloading KaTeX, Pyodide and fonts (once)")
        for lock_file in lock_files:
            shutil.copy(lock_file, directory)
        _check_download(
            find_npm().run(
                "ci",
                "--ignore-scripts",
                "--fetch-retries=1",
                "--fetch-retry-mintimeout=1000",
                cwd=directory,
                capture_output=True,
            )
        )
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--retries=1", *PYODIDE_PLATFORM]
        _check_download(
            subprocess.run([*pip, "-r", LOCK_FILENAMES[2]], cwd=directory, capture_output=True, text=True)
        )
        (directory / "fonts").mkdir()  # Typst and resvg read TrueType, and load every font in a directory
        for family, face in FONT_FACES:
            shutil.copy(directory / family.format("TTF", f"{face}.ttf"), directory / "fonts")

    return install_cached(f"browser-{compute_hash(lock_files, FONT_FACES)}", install_packages)


def list_served_files(package_directory: Path) -> dict[str, Path]:
    """Map each site path under `assets/` to its file in `package_directory`."""
    return {
        f"assets/{directory}/{path.name}": path
        for directory, patterns in SERVED_PATTERNS.items()
        for pattern in patterns
        for path in package_directory.glob(pattern)
    }


def _check_download(process: subprocess.CompletedProcess[str]) -> None:
    if process.returncode:
        raise CourseError(
            "Could not download the browser libraries. "
            "The first render needs a network: connect and try again.\n"
            + "\n".join(process.stderr.strip().splitlines()[-6:])
        )
