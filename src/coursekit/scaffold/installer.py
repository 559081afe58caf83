"""Run uv with the user's pip settings, which uv does not read itself.

`run.py` loads this file before anything is installed, so it imports only the standard library.
"""

import ast
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

# Environment variables, unlike options, keep an index's credentials out of the process list.
UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
    "timeout": "UV_HTTP_TIMEOUT",
    "default-timeout": "UV_HTTP_TIMEOUT",
}


def read_pip_settings(python: str) -> dict[str, str]:
    """Return the settings that `python -m pip install` would take from its files and environment."""
    output = subprocess.check_output([python, "-m", "pip", "config", "list"], text=True, errors="replace")
    entries = dict(line.split("=", 1) for line in output.splitlines() if "=" in line)
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # in increasing priority
        for key, value in entries.items()
        if key.startswith(section)
    }


def build_uv_environment(pip_settings: Mapping[str, str]) -> dict[str, str]:
    """Translate pip's settings to environment variables. A variable that the user has set takes priority."""
    # Like pip, trust the system's certificates, and choose the best version across all indexes.
    variables = {"UV_SYSTEM_CERTS": "true", "UV_INDEX_STRATEGY": "unsafe-best-match"}
    for setting, variable in UV_VARIABLES.items():
        value = pip_settings.get(setting, "").strip()
        if setting in ("extra-index-url", "trusted-host", "find-links"):
            value = ("," if setting == "find-links" else " ").join(value.split())
        if value and "timeout" in setting:
            value = str(int(float(value)))
        if value:
            variables[variable] = str(Path(value).expanduser()) if "cert" in setting else value
    environment = variables | dict(os.environ)
    if pip_settings.get("cert"):  # pip also prefers its own setting to SSL_CERT_FILE
        environment["SSL_CERT_FILE"] = variables["SSL_CERT_FILE"]
    return environment


def run_uv_pip(python: str, arguments: Sequence[str], root: Path, pip_settings: Mapping[str, str]) -> None:
    """Run `uv pip ARGUMENTS` in `root` for `python`'s environment, or raise `CalledProcessError`."""
    command = [python, "-m", "uv", "pip", *arguments, "--quiet", "--python", python]
    if pip_settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        command.append("--no-index")
    subprocess.run(command, cwd=root, env=build_uv_environment(pip_settings), check=True)
