"""What several test files share that is not statistics."""

import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import settings

from pdplib.support.downloading import data_folder

ROOT = Path(__file__).resolve().parents[1]
DATA = data_folder()  # other people's data, or None
needs_data = pytest.mark.skipif(DATA is None, reason="PDP_DATA is not set")
quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def python(code, cwd=None, check=True, **environment):
    """Run code in a new process, so that a crash or a hang fails only its own test."""
    process = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        cwd=cwd,
        env=os.environ | environment,
        timeout=300,
    )
    assert not check or process.returncode == 0, process.stderr
    return process


def class_name(value):
    return type(value).__name__


def interrupt(*args, **kwargs):
    """Stands in for any function during which the user presses Ctrl-C."""
    raise KeyboardInterrupt


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@contextmanager
def counting_calls(owner, name):
    """Yield a list that gets the arguments of every call to a function, which still runs."""
    calls = []
    function = getattr(owner, name)

    def counted(*args, **kwargs):
        calls.append(args)
        return function(*args, **kwargs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, counted)
        yield calls


def bytes_allocated(call):
    """The most that Python and NumPy hold during a call. It does not vary with the machine."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
