"""Choosing between a program on PATH and the pinned one."""

import logging
import os

import pytest

from coursekit.toolchain import programs

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the mock programs are shell scripts")


@pytest.fixture
def add_program(tmp_path, monkeypatch, caplog):
    """Return a function that puts a mock program on an otherwise empty PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("QUARTO_BIN_PATH", raising=False)
    monkeypatch.setattr(
        programs, "install_from_conda_forge", lambda _, version, command: programs.Tool(command, version, {})
    )
    caplog.set_level(logging.INFO)

    def write_program(name, version):
        (tmp_path / name).write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / name).chmod(0o755)
        return str(tmp_path / name)

    return write_program


def test_supported_quarto_on_path_is_used_silently(add_program, caplog):
    path = add_program("quarto", "1.9.12")
    assert programs.find_quarto.__wrapped__() == programs.Tool(path, "1.9.12", {})
    assert caplog.text == ""


@pytest.mark.parametrize("version", ["1.8.27", "1.10.18"])
def test_unsupported_quarto_is_reported_with_its_version(add_program, caplog, version):
    path = add_program("quarto", version)
    assert programs.find_quarto.__wrapped__().version == programs.QUARTO_VERSION
    assert f"Not using {path}: it reports version {version}, and the build depends on" in caplog.text


@pytest.mark.parametrize(("version", "expected"), [("v26.1.0", "26.1.0"), ("v22.3.0", programs.NODE_VERSION)])
def test_npm_on_path_needs_node_26(add_program, version, expected):
    add_program("npm", "11.0.0")
    add_program("node", version)
    assert programs.find_npm().version == expected
