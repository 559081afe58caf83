"""Steps go to a progress bar on a terminal, and to the log elsewhere."""

import logging
import sys
import threading

import pytest

from coursekit.build.parallel import map_parallel
from coursekit.cli import SUBCOMMANDS, parse_arguments
from coursekit.console import configure_logging, log_step


@pytest.fixture(autouse=True)
def restore_logger():
    logger = logging.getLogger("coursekit")
    handlers, level = logger.handlers, logger.level
    yield
    logger.handlers = handlers
    logger.setLevel(level)


@pytest.mark.parametrize(
    ("is_terminal", "verbose", "has_bar"), [(True, False, True), (True, True, False), (False, False, False)]
)
def test_steps_use_a_bar_only_on_a_quiet_terminal(capsys, monkeypatch, is_terminal, verbose, has_bar):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    monkeypatch.setenv("TERM", "xterm")
    configure_logging(verbose=verbose)
    map_parallel(log_step, ["Building [a]", "Building [a]"], threading.Event())
    output = capsys.readouterr().out
    assert "Building [a]" in output
    assert ("2/2" in output) == has_bar
    assert (output == "Building [a]\n" * 2) != has_bar


@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_every_subcommand_accepts_verbose(name, capsys):
    with pytest.raises(SystemExit):
        parse_arguments([name, "--help"])
    assert "--verbose" in capsys.readouterr().out
