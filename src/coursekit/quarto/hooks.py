"""Detect when Quarto runs `course render` as its pre-render or post-render hook, and for which subcommand.

Quarto empties its output directory, runs the first hook, renders placeholders, and runs the second hook.
`quarto publish` then uploads the whole output directory. A hook that fails stops it.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

lazy import psutil

OUTPUT_DIRECTORY = ".build/plain-quarto"  # `output-dir` in _quarto.yml
ENTRY_SCRIPTS = ("quarto.js", "quarto.ts")  # of a release, and of a development build
SUBCOMMANDS = ("render", "preview", "serve", "publish")  # those that run the hooks


@dataclass(frozen=True)
class HookContext:
    output_directory: Path
    is_post_render: bool
    subcommand: str | None  # None if the Quarto process could not be identified

    @property
    def is_previewing(self) -> bool:
        return self.subcommand in ("preview", "serve")

    @property
    def may_publish(self) -> bool:
        """Whether Quarto may upload the output. An unidentified subcommand is assumed to."""
        return self.subcommand in ("publish", None)


def detect_hook() -> HookContext | None:
    """Return the context of the hook that this process is running as, or None outside a hook."""
    if (output_directory := os.environ.get("QUARTO_PROJECT_OUTPUT_DIR")) is None:
        return None
    # A hook's environment is the same for `render` and `publish`. Only Quarto's command line differs.
    try:
        subcommand = find_subcommand(process.cmdline() for process in psutil.Process().parents())
    except psutil.Error:
        subcommand = None
    is_post_render = "QUARTO_PROJECT_OUTPUT_FILES" in os.environ
    return HookContext(Path(output_directory).resolve(), is_post_render, subcommand)


def find_subcommand(command_lines: Iterable[list[str]]) -> str | None:
    """Return the subcommand of the first of `command_lines` that runs Quarto's entry script under Deno."""
    for command_line in command_lines:
        for index, argument in enumerate(command_line):
            if Path(argument).name in ENTRY_SCRIPTS:
                return next((name for name in command_line[index + 1 :] if name in SUBCOMMANDS), None)
    return None
