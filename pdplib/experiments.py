"""Repeated runs over a grid of settings: seeded, parallel, and resumable."""

import io
import pickle
import pkgutil
import uuid
import zlib
from collections.abc import Callable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pandas as pd
from joblib.parallel import Parallel, delayed, effective_n_jobs, get_active_backend
from scipy import special
from sklearn.model_selection import ParameterGrid

from .support.checks import Seed, as_generator, check_count
from .support.fingerprint import fingerprint
from .support.running import one_math_thread, progress_bar


class Run(NamedTuple):
    """One call of the trial."""

    row: int  # in the table of results
    point: int  # of the grid
    seed: int
    file: Path | None  # in the cache


def run_trials(
    trial: Callable[..., dict],
    param_grid: dict | list[dict],
    n_runs: int = 1,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    *,
    cache: str | Path | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Call ``trial(random_state, **params)`` `n_runs` times at each point of a grid.

    Parameters
    ----------
    trial : function that returns a dict of results
    param_grid : dict of lists, or a list of them, as for scikit-learn's ParameterGrid
    n_runs : int
    random_state : None, int, Generator or RandomState
        A run's integer seed depends on this, on the run's number, and on those of its own
        parameters that are numbers or strings.
    n_jobs : int
        Workers of the active joblib backend; all cores by default.
    cache : folder, optional
        Each run is stored there as it ends. It is reused while the library, the trial's code, and
        the data, functions and classes that it refers to stay the same. A file that the trial
        reads counts only if a `Path` outside the trial names it.
    progress : bool

    Returns
    -------
    DataFrame
        A row for each run: its parameters, ``run``, and its results.
    """
    n_runs = check_count("n_runs", n_runs)
    root_seed = int(as_generator(random_state).integers(2**63))
    points = list(ParameterGrid(param_grid))
    code_key = fingerprint(trial) if cache else None

    rows: list[dict] = []
    to_do = []
    for point, params in enumerate(points):
        folder = Path(cache, fingerprint((code_key, params))) if cache else None
        for number in range(n_runs):
            seed = _seed(root_seed, number, params)
            file = folder / f"{seed}.pickle" if folder else None
            row = {**params, "run": number}
            if file and file.exists():
                row |= pickle.loads(file.read_bytes())
            else:
                to_do.append(Run(len(rows), point, seed, file))
            rows.append(row)

    with progress_bar(len(to_do), "run", progress) as bar:
        for run, result in _results(trial, points, to_do, n_jobs):
            rows[run.row] |= result
            if run.file:
                _store(result, run.file)
            bar.update()
    return pd.DataFrame(rows)


def _seed(root_seed: int, number: int, params: dict) -> int:
    text = ""
    for name, value in sorted(params.items()):
        if isinstance(value, Real):
            text += f"{name}={float(value) + 0.0};"  # so that 1 is 1.0, and -0.0 is 0.0
        elif isinstance(value, str):
            text += f"{name}={value};"
    sequence = np.random.SeedSequence([root_seed, number, zlib.crc32(text.encode())])
    return int(sequence.generate_state(1)[0])


def _store(result: dict, file: Path) -> None:
    """Write and then rename, so that a kill leaves no half of a file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_suffix(f".{uuid.uuid4().hex}")
    unfinished.write_bytes(pickle.dumps(result))
    unfinished.replace(file)


def _results(
    trial: Callable, points: list[dict], runs: list[Run], n_jobs: int | None
) -> Iterator[tuple[Run, dict]]:
    """Yield each run with its result, as it ends."""
    if not runs or effective_n_jobs(n_jobs) == 1:
        return (_call(trial, points[run.point], run) for run in runs)

    parcels = [_Parcel(value) for value in (trial, *points)]
    client = getattr(get_active_backend()[0], "client", None)
    if client:  # on Dask each becomes a future, which a worker fetches once
        parcels = [client.submit(lambda parcel=parcel: parcel, pure=False) for parcel in parcels]
    trial_parcel, *point_parcels = parcels
    tasks = (delayed(_open_and_call)(trial_parcel, point_parcels[run.point], run) for run in runs)
    batch_size = 1 if runs[0].file else "auto"  # a stored run must not wait for its batch
    return Parallel(n_jobs, return_as="generator_unordered", batch_size=batch_size)(tasks)


def _open_and_call(trial: "_Parcel", params: "_Parcel", run: Run) -> tuple[Run, dict]:
    return _call(trial.value, params.value, run)


def _call(trial: Callable, params: dict, run: Run) -> tuple[Run, dict]:
    with one_math_thread():
        result = trial(run.seed, **params)
    if not isinstance(result, dict) or result.keys() & {"run", *params}:
        raise ValueError(f"trial must return a dict without 'run' or a parameter, got {result!r}.")
    return run, result


class _Parcel:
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


def _unpack(pickled: bytes, arrays: list[np.ndarray]) -> _Parcel:
    return _Parcel(pickle.loads(pickled, buffers=arrays))


_SCIPY_UFUNCS = {item: name for name, item in vars(special).items() if isinstance(item, np.ufunc)}


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        # SciPy's ufuncs name no module, so pickle would send a worker to look in the notebook.
        if isinstance(value, np.ufunc) and value in _SCIPY_UFUNCS:
            return pkgutil.resolve_name, (f"scipy.special:{_SCIPY_UFUNCS[value]}",)
        return super().reducer_override(value)
