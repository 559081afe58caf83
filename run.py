"""Create or update `.venv` if necessary, then run `course` with the arguments. Try `python3 run.py --help`.

This file must parse on older Pythons, so that it can report the required version. It therefore imports the
modules that only an installation needs inside a function, instead of with `lazy import`.
"""

import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed"  # written last, so that an incomplete environment is recreated
LOCK_FILENAME = "requirements.lock"
ADDED_LOCK_FILENAME = "requirements-added.lock"  # written by `course add`
SETUP_FAILED_MESSAGE = f"""Could not set up .venv. The installer's error is above:
- if it could not connect, or found no versions at all: This step needs a network. Connect, and run it again.
- if it could not build or compile a library: that library has no wheel for this system and Python. \
See "Systems" in docs/teaching.md.
- if versions conflict, or a name is unknown: correct what you added to pyproject.toml, \
or delete {ADDED_LOCK_FILENAME}."""


def list_lock_files() -> list[Path]:
    return [path for path in (ROOT / LOCK_FILENAME, ROOT / ADDED_LOCK_FILENAME) if path.exists()]


def is_installed(fingerprint: str) -> bool:
    return PYTHON.exists() and STAMP.exists() and STAMP.read_text() == fingerprint


def install_environment(fingerprint: str) -> None:
    """Install the pinned uv with pip, and everything else with uv."""
    import runpy
    import sqlite3
    import venv
    from importlib.util import find_spec

    # SQLite has the standard library's only portable lock that is released when its process is killed.
    lock = sqlite3.connect(ROOT / ".venv.lock", timeout=3600)
    lock.execute("begin exclusive")
    if not is_installed(fingerprint):
        print("Installing the pinned Python libraries into .venv", flush=True)
        start_time = time.monotonic()
        has_pip = (
            find_spec("pip") is not None
        )  # using this Python's pip saves the seconds that ensurepip takes
        is_complete = STAMP.exists() and PYTHON.exists()
        venv.create(VENV, clear=not is_complete, with_pip=not has_pip, symlinks=os.name != "nt")
        STAMP.unlink(missing_ok=True)
        pip_python = sys.executable if has_pip else str(PYTHON)
        pip = [
            pip_python,
            "-m",
            "pip",
            "--python",
            str(PYTHON),
            "install",
            "--quiet",
            "--disable-pip-version-check",
        ]
        subprocess.run([*pip, f"--constraint={LOCK_FILENAME}", "uv"], cwd=ROOT, check=True)

        installer = runpy.run_path(str(ROOT / "src" / "coursekit" / "scaffold" / "installer.py"))
        pip_settings = installer["read_pip_settings"](pip_python)
        constraints = [f"--constraints={path.name}" for path in list_lock_files()]
        for arguments in (
            ["--no-deps", f"--requirements={LOCK_FILENAME}"],
            # This also installs any other dependency in pyproject.toml, at its pinned version if it has one.
            [*constraints, "--no-build-isolation", "--editable=.[course]"],
        ):
            installer["run_uv_pip"](str(PYTHON), ["install", *arguments], ROOT, pip_settings)
        STAMP.write_text(fingerprint)
        print(f"Installed in {time.monotonic() - start_time:.0f} s", flush=True)
    lock.close()


def main() -> int:
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit("The course needs Python 3.15 or later; this is " + sys.version.split()[0] + ".")
    pins = b"".join(path.read_bytes() for path in [*list_lock_files(), ROOT / "pyproject.toml"])
    fingerprint = hashlib.sha256(pins + os.fsencode(ROOT)).hexdigest()
    if not is_installed(fingerprint):
        try:
            install_environment(fingerprint)
        except subprocess.CalledProcessError:
            sys.exit(SETUP_FAILED_MESSAGE)
    command = [str(PYTHON), "-m", "coursekit", *sys.argv[1:]]
    os.environ["COURSE_ROOT"] = str(ROOT)
    if os.name != "nt":
        os.execv(PYTHON, command)  # signals then reach `course` directly
    return subprocess.call(command)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
