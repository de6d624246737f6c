"""Other people's data: read from the folder in PDP_DATA, or else downloaded."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from pathlib import Path

PATIENCE = 20  # seconds of silence after which a download is given up


def data_folder(name: str = "") -> Path | None:
    """Return the folder `name` inside PDP_DATA, or None if that is unset or does not hold it."""
    setting = os.environ.get("PDP_DATA")
    if not setting:
        return None
    root = Path(setting).expanduser().resolve()
    if not root.is_dir():
        raise ValueError(f"PDP_DATA must name a folder, got {setting!r}.")
    return root / name if (root / name).is_dir() else None


@contextmanager
def guarded_download() -> Iterator[None]:
    """Make a download by scikit-learn that stalls or is cut raise OSError, as other failures do."""
    usual_timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(PATIENCE)  # its functions take no timeout
    try:
        yield
    except HTTPException as error:
        raise OSError(f"The download was cut short: {error!r}") from error
    finally:
        socket.setdefaulttimeout(usual_timeout)
