"""Find Quarto and npm, or install them from conda-forge, and run them."""

import logging
import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
lazy import asyncio
lazy import ctypes

lazy import rattler
lazy from rattler.exceptions import SolverError

from coursekit.errors import CourseError
from coursekit.filesystem import install_cached

QUARTO_VERSION = "1.9.38"
SUPPORTED_QUARTO = r"1\.9\.\d+"
NODE_VERSION = "26.10.0"
MIN_NODE_MAJOR_VERSION = 26

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tool:
    """An external program, with the environment variables that it needs."""

    program: str
    version: str
    variables: dict[str, str]

    def environment(self) -> dict[str, str]:
        """Return the complete environment in which to run the program."""
        # Inside one of Quarto's render hooks, these variables describe the outer project.
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("QUARTO_PROJECT_", "QUARTO_PROFILE"))
        }
        return inherited | self.variables | {"QUARTO_PYTHON": sys.executable}

    def run(self, *arguments: str, cwd: Path, **options: Any) -> subprocess.CompletedProcess[str]:
        """Run the program to completion. `options` are passed to `subprocess.run`."""
        options.setdefault("env", self.environment())
        return subprocess.run(
            [self.program, *arguments], cwd=cwd, encoding="utf-8", errors="replace", **options
        )


@cache
def find_quarto() -> Tool:
    """Return the Quarto on PATH if its version is supported, and otherwise the pinned one."""
    program = shutil.which("quarto", path=os.environ.get("QUARTO_BIN_PATH")) or shutil.which("quarto")
    if program:
        version = _read_version(program)
        if re.fullmatch(SUPPORTED_QUARTO, version):
            return Tool(program, version, {})
        logger.info(
            "Not using %s: it reports %s, and the build depends on how Quarto 1.9 renders. Using Quarto %s.",
            program,
            f"version {version}" if version else "no version",
            QUARTO_VERSION,
        )
    return install_from_conda_forge("quarto", QUARTO_VERSION, "quarto")


@cache
def find_bundled_tool(name: str) -> str:
    """Return the path of Quarto's own `pandoc` or `typst`, which starts much faster than through `quarto`."""
    quarto = find_quarto()
    if path := quarto.environment().get(f"QUARTO_{name.upper()}"):
        return path
    bin_directory = Path(quarto.run("--paths", cwd=Path.cwd(), capture_output=True).stdout.splitlines()[0])
    architecture = "aarch64" if platform.machine().lower() in ("arm64", "aarch64") else "x86_64"
    directories = [bin_directory / "tools" / architecture, bin_directory / "tools"]
    if path := shutil.which(name, path=os.pathsep.join(map(str, directories))):
        return path
    raise CourseError(
        f"Quarto's {name} is not in {bin_directory / 'tools'}. Set QUARTO_{name.upper()} to its path."
    )


def find_npm() -> Tool:
    """Return the npm on PATH if its Node.js is recent enough, and otherwise the pinned one."""
    npm, node = shutil.which("npm"), shutil.which("node")
    if npm and node:
        version = _read_version(node).removeprefix("v")
        major_version = version.partition(".")[0]
        if major_version.isdecimal() and int(major_version) >= MIN_NODE_MAJOR_VERSION:
            return Tool(npm, version, {})
        logger.info(
            "Not using %s: it reports version %s, and Node.js %s or later is required.",
            node,
            version,
            MIN_NODE_MAJOR_VERSION,
        )
    return install_from_conda_forge("nodejs", NODE_VERSION, "npm")


def install_from_conda_forge(package: str, version: str, command: str) -> Tool:
    """Install `package` into the user's cache, unless it is already there, and return its `command`."""

    async def solve_and_install(prefix: Path) -> None:
        virtual_packages = rattler.VirtualPackage.detect()
        records = await rattler.solve(
            ["conda-forge"], [f"{package}=={version}"], virtual_packages=virtual_packages
        )
        await rattler.install(records, prefix, show_progress=False)

    def install_package(directory: Path) -> None:
        prefix = _resolve_prefix(directory)
        logger.info("Installing %s %s from conda-forge (once)", package, version)
        try:
            asyncio.run(solve_and_install(prefix))
        except SolverError as error:
            raise CourseError(
                f"conda-forge has no {package} {version} for this system. Install it yourself, "
                f"and put {command} on PATH.\n{error}"
            ) from None
        except Exception as error:  # rattler's errors have no other common base class
            raise CourseError(
                f"Could not install {package} {version}. The first render needs a network: connect and "
                f"try again, or put your own {command} on PATH.\n{error}"
            ) from None
        (prefix / "variables").write_bytes(_read_activation_variables(prefix))

    prefix = _resolve_prefix(install_cached(f"{package}-{version}", install_package))
    lines = (prefix / "variables").read_text(encoding="utf-8").splitlines()
    variables = dict(line.split("=", 1) for line in lines)
    directories = (
        [prefix, prefix / "Library" / "bin", prefix / "Scripts"] if os.name == "nt" else [prefix / "bin"]
    )
    search_path = os.pathsep.join(map(str, directories))
    program = shutil.which(command, path=search_path)
    if program is None:
        raise CourseError(f"{command} is missing from {prefix}. Delete that directory and try again.")
    return Tool(program, version, variables | {"PATH": search_path + os.pathsep + os.environ.get("PATH", "")})


def _read_version(program: str) -> str:
    return subprocess.run([program, "--version"], capture_output=True, text=True).stdout.strip()


def _resolve_prefix(directory: Path) -> Path:
    """Return a path to `directory` that other programs can use.

    The Microsoft Store's Python sees a virtualized AppData, so only the resolved path is valid outside it.
    `quarto.cmd` does not quote its own path, so on Windows the path must contain no space.
    """
    directory = directory.resolve()
    if sys.platform == "win32" and " " in str(directory):
        directory = _get_short_path(directory)
        if " " in str(directory):  # short names can be disabled on a volume
            raise CourseError(
                f"Quarto cannot run from {directory}, which contains a space. Install Quarto 1.9 yourself, "
                r"or set the environment variable COURSE_CACHE to a directory such as C:\course-cache."
            )
    return directory


def _get_short_path(directory: Path) -> Path:
    """Return the Windows 8.3 form of a path, such as C:/Users/FIRSTL~1."""
    buffer = ctypes.create_unicode_buffer(32768)
    if sys.platform == "win32":
        ctypes.windll.kernel32.GetShortPathNameW(str(directory), buffer, len(buffer))
    return Path(buffer.value or directory)


def _read_activation_variables(prefix: Path) -> bytes:
    """Return the variables that `conda activate` would set, which conda-forge's Quarto needs.

    The activation scripts are parsed, not run: they do not quote the prefix, so they fail on a space in it.
    """
    variables = {}
    for script in sorted(prefix.glob("etc/conda/activate.d/*." + ("bat" if os.name == "nt" else "sh"))):
        assignments = re.findall(
            r'(?:export|set) "?((?:QUARTO|DENO)_\w+)="?([^"\r\n]*)', script.read_text("utf-8"), re.IGNORECASE
        )
        for name, value in assignments:
            value = value.replace("%CONDA_PREFIX%", str(prefix)).replace(
                "%LIBRARY_PREFIX%", str(prefix / "Library")
            )
            variables[name] = os.path.expandvars(value)
    # The package's own value is a path on the machine that built it.
    if "DENO_DOM_PLUGIN" in variables:
        variables["QUARTO_DENO_DOM"] = variables["DENO_DOM_PLUGIN"]
    return "\n".join(f"{name}={value}" for name, value in variables.items()).encode()
