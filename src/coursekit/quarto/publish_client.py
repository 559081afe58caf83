"""Run `quarto publish` on a project that holds an already rendered site."""

import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from coursekit.filesystem import create_new_files, write_atomic
from coursekit.processes import kill_process_tree
from coursekit.toolchain.programs import find_quarto

logger = logging.getLogger(__name__)

RECORD_FILENAME = "_publish.yml"


class Deployment(NamedTuple):
    exit_code: int
    is_deployed: bool


def stage_site(project: Path, files: Mapping[str, Path], title: str) -> None:
    """Make `project` a Quarto website whose output directory holds exactly `files`."""
    create_new_files({project / "_site" / name: path for name, path in files.items()}, "")
    config = {"project": {"type": "website"}, "website": {"title": title}}
    write_atomic(project / "_quarto.yml", yaml.safe_dump(config))


def deploy_to_service(project: Path, record: Path, provider: str, timeout: float) -> Deployment:
    """Publish `project` to a provider that uses accounts, and on success update the `record` file."""
    # With no account, the client exits 0 without publishing. It writes its record only after a deployment.
    staged_record = project / RECORD_FILENAME
    if record.exists():
        shutil.copyfile(record, staged_record)
        os.utime(staged_record, (0, 0))
    exit_code = run_client(project, provider, timeout, find_quarto().environment())
    is_deployed = staged_record.exists() and staged_record.stat().st_mtime > 0
    if is_deployed:
        write_atomic(record, staged_record.read_bytes())
    return Deployment(exit_code, is_deployed)


def run_client(project: Path, provider: str, timeout: float, environment: dict[str, str]) -> int:
    """Return the client's exit code. Raise `subprocess.TimeoutExpired` after `timeout` seconds."""
    command = [find_quarto().program, "publish", provider, "--no-render", "--no-browser"]
    is_interactive = sys.stdin.isatty() and sys.stderr.isatty()
    with subprocess.Popen(
        command if is_interactive else [*command, "--no-prompt"],
        cwd=project,
        env=environment if is_interactive else environment | {"CI": "true"},  # a line per step, no spinner
        stderr=None if is_interactive else subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as client:
        try:
            output = client.communicate(timeout=timeout)[1]
        finally:
            if client.poll() is None:
                kill_process_tree(client.pid)  # `quarto` is a shell script, and its child would outlive it
    if output:
        logger.info("%s", re.sub(r"\n\s*\n", "\n", output.partition("Stack trace:")[0]).strip())
    return client.returncode
