"""Wall-clock costs: parallel runs, importing, and the first call."""

import os
import subprocess
import sys
import tempfile
import time

from distributed import Client
from joblib import parallel_config

from pdplib import paper, run_trials

FIRST_FIT = """
import time
start = time.perf_counter()
import joblib, numba, pandas, scipy.stats, sklearn.cluster, sklearn.datasets, tqdm
import sklearn.model_selection
ready = time.perf_counter()
import pdplib
imported = time.perf_counter()
pdplib.InfiniteGaussianMixture(progress=False).fit(sklearn.datasets.load_iris().data)
print(ready - start, imported - ready, time.perf_counter() - imported)
"""


def _seconds(n_jobs):
    grid = {"dataset": ["iris", "wine"], "r": [0.2, 0.8]}
    run_trials(paper.mixture_trial, grid, 8, n_jobs=n_jobs, progress=False)  # start the workers
    start = time.perf_counter()
    run_trials(paper.mixture_trial, grid, 60, n_jobs=n_jobs, progress=False)
    return time.perf_counter() - start


def workers():
    times = {"serial": _seconds(1), "two processes": _seconds(2)}
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with Client(n_workers=2, **options), parallel_config(backend="dask"):
        times["two Dask workers"] = _seconds(-1)
    for name, seconds in times.items():
        yield {"240 runs": name, "seconds": seconds, "speed-up": times["serial"] / seconds}


def start_up():
    with tempfile.TemporaryDirectory() as cache:
        for process in "first after install", "later":
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            output = subprocess.check_output([sys.executable, "-c", FIRST_FIT], env=environment)
            dependencies, library, fit = map(float, output.split())
            yield {
                "process": process,
                "import dependencies": dependencies,
                "import pdplib": library,
                "first Iris fit": fit,
            }
