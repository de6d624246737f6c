"""The cache of an experiment. A file that cannot be read or written never stops the runs."""

import gzip
import hashlib
import pickle
import uuid
import warnings
from pathlib import Path

import numba
import numpy as np
import scipy
import sklearn

from .fingerprint import Survey, fingerprint
from .sources import computation_hash

_VERSIONS = [module.__version__ for module in (numba, np, scipy, sklearn)]


class Store:
    """The results of one trial: a folder for each point of the grid, and a file for each run."""

    def __init__(self, root: str | Path | None, trial: Survey) -> None:
        self.root = Path(root).expanduser() if root else None
        self.unreadable = trial.unreadable
        self.trial_key = (computation_hash(), _VERSIONS, _key(trial)) if root else None
        self.has_warned = False

    def folder(self, params: Survey) -> Path | None:
        """Return the folder of the runs with these parameters, or None if they can have none."""
        if not self.root:
            return None
        if causes := self.unreadable + params.unreadable:
            self._warn(f"Runs are not cached, as a part of the trial cannot be read: {causes[0]}")
            return None
        return self.root / fingerprint((self.trial_key, _key(params)))

    def read(self, file: Path) -> dict | None:
        """Return a stored result, or None if it is absent or damaged."""
        try:
            return pickle.loads(gzip.decompress(file.read_bytes()))
        except Exception:  # unpickling can raise anything
            return None

    def write(self, result: dict, file: Path) -> None:
        """Store a result, or warn. gzip is there for its checksum."""
        unfinished = file.with_suffix(f".{uuid.uuid4().hex}")
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            unfinished.write_bytes(gzip.compress(pickle.dumps(result), compresslevel=1))
            unfinished.replace(file)  # in one step, so that no reader finds half of a file
        except Exception as error:
            self._warn(f"A run could not be stored in the cache: {error}")

    def _warn(self, message: str) -> None:
        if not self.has_warned:
            warnings.warn(message, stacklevel=4)
        self.has_warned = True


def _key(found: Survey) -> list[str]:
    """Return a value's hash, and that of each file that it names."""
    key = [found.digest]
    for path in filter(Path.is_file, found.files):
        with path.open("rb") as file:
            key.append(hashlib.file_digest(file, "sha256").hexdigest())
    return key
