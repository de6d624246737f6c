"""How `make` sets up its environment, when the first try goes wrong."""

import os
import shutil
import subprocess
import sys

import pytest

from .helpers import ROOT


@pytest.fixture
def clone(tmp_path):
    folder = tmp_path / "my clone"
    folder.mkdir()
    for name in "Makefile", "pyproject.toml", "constraints.txt":
        shutil.copy(ROOT / name, folder)
    return folder


def set_up(clone, python):
    """Make the environment, with a pip that stops at once."""
    command = ["make", ".venv/installed", f"PYTHON='{python}'"]
    environment = os.environ | {"PIP_REQUIRE_HASHES": "1", "PIP_NO_INDEX": "1"}
    return subprocess.run(command, cwd=clone, env=environment, capture_output=True, text=True)


def test_an_old_python_is_refused_before_anything_is_made(clone):
    old = clone / "python3.9"
    pretend = "import sys; sys.version_info = (3, 9, 0); exec(sys.argv[2])"
    old.write_text(f"#!/bin/sh\nexec '{sys.executable}' -c '{pretend}' \"$@\"\n")
    old.chmod(0o755)
    make = set_up(clone, old)
    assert make.returncode != 0
    assert "needs Python 3.11 or later, not 3.9" in make.stderr
    assert not (clone / ".venv").exists()


def test_a_retry_does_not_keep_the_python_of_a_failed_try(clone):
    python = clone / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.symlink_to(shutil.which("false"))
    set_up(clone, sys.executable)
    assert subprocess.run([python, "-c", "import pip"]).returncode == 0
    assert not (clone / ".venv" / "installed").exists()
