"""A render hook identifies the Quarto subcommand that started it."""

from pathlib import Path

import pytest

from coursekit.quarto.hooks import HookContext, find_subcommand

DENO = ["deno", "run", "--allow-all", "/opt/quarto/bin/quarto.js"]


@pytest.mark.parametrize(
    ("ancestors", "may_publish"),
    [
        ([[*DENO, "publish", "gh-pages"], ["bash", "quarto", "publish"]], True),
        ([["course.exe", "render"], [*DENO, "--log-level", "info", "publish"]], True),
        ([[*DENO, "render", "publish"], ["make", "publish"]], False),
        ([[*DENO, "preview"]], False),
        ([["bash"]], True),
    ],
)
def test_hook_assumes_publishing_unless_quarto_renders_or_previews(ancestors, may_publish):
    assert HookContext(Path(), False, find_subcommand(ancestors)).may_publish == may_publish
