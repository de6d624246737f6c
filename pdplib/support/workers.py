"""How a trial reaches other processes, and how we know that they run the code that we see.

A notebook's code travels whole. But a worker imports the reader's files for itself, and keeps
those and its numba functions from one experiment to the next.
"""

import io
import pickle
import pkgutil
from threading import Lock
from typing import Any

import cloudpickle
import numpy as np
from joblib.externals.loky import get_reusable_executor
from scipy import special

from .fingerprint import Survey, survey
from .sources import computation_hash

_key_of_workers: tuple[str, ...] = ()
_verdicts: dict[tuple[str, ...], bool] = {}
_checking = Lock()  # so that no thread's run alters the code that another is checking


class SharedCode:
    """The code of which a worker has its own copy, with a hash of ours."""

    def __init__(self, surveys: list[Survey]) -> None:
        self.names = sorted({name for found in surveys for name in found.imported})
        self.compiled = list(dict.fromkeys(each for found in surveys for each in found.compiled))
        self.key = self._key_here()

    def renew_workers(self) -> None:
        """Stop joblib's idle workers, unless they last served the same code."""
        global _key_of_workers
        if (self.names or self.compiled) and self.key != _key_of_workers:
            get_reusable_executor(reuse=True).shutdown()
            _key_of_workers = self.key

    def is_the_same_here(self) -> bool:
        """In a worker, check its copy. Only the first check counts, since a trial may alter it."""
        with _checking:
            if self.key not in _verdicts:
                try:
                    _verdicts[self.key] = self._key_here() == self.key
                except (ImportError, AttributeError):  # its files lack a part
                    _verdicts[self.key] = False
        return _verdicts[self.key]

    def describe_mismatch(self) -> str:
        """Return the warning for workers whose copy is not the same."""
        modules = sorted({name.partition(":")[0] for name in self.names})
        return (
            "The runs are made in this process, one at a time, because the workers see other code "
            f"or data in {', '.join([*modules, 'pdplib'])} or a numba function. Pass a value as a "
            "parameter instead of setting a module's global. After an edit, reload the module, or "
            "restart Python and any Dask workers."
        )

    def _key_here(self) -> tuple[str, ...]:
        imported = [pkgutil.resolve_name(name) for name in self.names]
        digests = [survey(part).digest for part in (imported, *self.compiled)]
        return (computation_hash(), *digests)


class Parcel:
    """A value that travels to a worker by our own pickler, whichever one joblib uses."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __reduce__(self) -> tuple:
        stream = io.BytesIO()
        buffers: list[pickle.PickleBuffer] = []
        _Pickler(stream, protocol=5, buffer_callback=buffers.append).dump(self.value)
        # The arrays' memory travels beside the rest as arrays, which joblib shares if large.
        arrays = [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]
        return _unpack, (stream.getvalue(), arrays)


def _unpack(pickled: bytes, arrays: list[np.ndarray]) -> Parcel:
    return Parcel(pickle.loads(pickled, buffers=arrays))


_SCIPY_UFUNCS = {item: name for name, item in vars(special).items() if isinstance(item, np.ufunc)}


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # SciPy's ufuncs name no module, so pickle would send a worker to look in the notebook.
        if isinstance(value, np.ufunc) and value in _SCIPY_UFUNCS:
            return pkgutil.resolve_name, (f"scipy.special:{_SCIPY_UFUNCS[value]}",)
        return super().reducer_override(value)
