import os
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from pdplib import paper, run_trials

from .helpers import python


def draw(random_state, scale):
    return {"x": scale * np.random.default_rng(random_state).random()}


def test_a_run_does_not_depend_on_the_rest_of_the_grid():
    whole = run_trials(draw, {"scale": [1, 2]}, 3, n_jobs=1)
    assert list(whole) == ["scale", "run", "x"]
    assert (whole.x / whole.scale).nunique() == 6
    part = run_trials(draw, {"scale": np.array([2.0])}, 2, n_jobs=1)
    assert part.x.tolist() == whole.x[3:5].tolist()
    assert run_trials(draw, {"scale": [1]}, 1, random_state=1, n_jobs=1).x[0] != whole.x[0]


def test_a_result_must_be_a_dict():
    with pytest.raises(ValueError, match="must return a dict"):
        run_trials(lambda seed: 3, {}, n_jobs=1)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failed_run_names_its_parameters(n_jobs):
    grid = {"name": ["a"], "scale": [1, 0]}
    with pytest.raises(ZeroDivisionError, match=r"random_state=\d+, name='a', scale=0"):
        run_trials(lambda seed, name, scale: {"x": 1 / scale}, grid, n_jobs=n_jobs)


def test_the_bar_is_drawn_before_the_first_run_and_counts_kept_runs(tmp_path, capsys):
    def trial(seed):
        print("<run>", file=sys.stderr)
        return {}

    run_trials(trial, {}, 3, n_jobs=1, cache=tmp_path, progress=False)
    assert capsys.readouterr().err == "<run>\n" * 3
    run_trials(trial, {}, 5, n_jobs=1, cache=tmp_path)
    before, _, after = capsys.readouterr().err.split("<run>")
    assert "3/5" in before
    assert "5/5" in after
    run_trials(trial, {}, 5, n_jobs=1, cache=tmp_path)
    assert capsys.readouterr().err == ""


def test_serial_process_and_dask_tables_agree_though_a_worker_dies(tmp_path):
    distributed = pytest.importorskip("distributed")

    class Data:
        def __reduce__(self):
            return arrive, ()

    def arrive():
        with open(tmp_path / "arrivals", "a") as log:
            print(os.getpid(), file=log)
        return Data()

    def trial(random_state, r, data, mortal):
        if mortal and r == 1 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), 9)
        return paper.mixture_trial(random_state, "iris", r, n_sweeps=200)

    grid = {"r": [0.5, 1]}
    immortal = partial(trial, data=None, mortal=False)
    serial = run_trials(immortal, grid, 20, n_jobs=1)
    processes = run_trials(immortal, grid, 20, n_jobs=2)
    pd.testing.assert_frame_equal(serial, processes, check_exact=True)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster),
        parallel_config(backend="dask"),
    ):
        table = run_trials(partial(trial, data=Data(), mortal=True), grid, 20, cache=None)
    pd.testing.assert_frame_equal(serial, table, check_exact=True)
    assert (tmp_path / "died").exists()
    # A worker gets the data once; twice if it also makes the future anew after the death.
    assert pd.read_csv(tmp_path / "arrivals", header=None)[0].value_counts().max() <= 3


def test_a_killed_experiment_resumes(tmp_path):
    script = """
import os, pdplib
def trial(seed):
    with open("calls", "a") as log:
        print(seed, file=log)
    if len(open("calls").readlines()) == 4:
        os.kill(os.getpid(), 9)
    return {"seed": seed}
print(pdplib.run_trials(trial, {}, 6, n_jobs=1, cache="cache").seed.nunique())
"""
    assert python(script, cwd=tmp_path, check=False).returncode == -9
    assert python(script, cwd=tmp_path).stdout == "6\n"
    assert len((tmp_path / "calls").read_text().split()) == 7  # only the run in flight is repeated


NOTEBOOK = """
import functools, pathlib, time
import numpy as np, pandas as pd
from pdplib import UniformProcess, PartitionPrior
data, frame = np.arange(5000.0), pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
class Mine(PartitionPrior):
    def log_join(self, sizes): return 0.5 * np.log(sizes)
    def log_open(self, n, k): return 0.0
@functools.cache
def helper(n=2): return 1 if n == 0 else helper(n - 1)
def make(offset): return lambda: offset
closure, prior, file = make(7), UniformProcess(3.0), pathlib.Path(folder, "input")
def trial(seed):
    used = [Mine().predictive([2]), prior, helper(), closure(), file, "p" in {"p", "q"}]
    return {"when": time.perf_counter_ns(), "n": len([data for _ in used]) + len(frame)}
"""
EDITS = [
    ("5000.0)", "5000.0) * 2"),
    ('"y"', '"z"'),
    ("0.5 *", "0.6 *"),
    ("return 1 ", "return 2 "),
    ("make(7)", "make(8)"),
    ("(3.0)", "(4.0)"),
    ("n=2", "n=3"),
    ("+ len", "- len"),
]


def test_the_cache_serves_only_unchanged_trials(tmp_path):
    def when(source):
        namespace = {"__name__": "__main__", "folder": str(tmp_path)}
        exec(compile(source, f"<cell {time.time()}>", "exec"), namespace)
        return run_trials(namespace["trial"], {}, n_jobs=1, cache=tmp_path).when[0]

    (tmp_path / "input").write_text("1")
    first = when(NOTEBOOK)
    assert when("# a comment\n" + NOTEBOOK) == first
    for old, new in EDITS:
        assert old in NOTEBOOK
        assert when(NOTEBOOK.replace(old, new)) != first, old
    (tmp_path / "input").write_text("2")
    assert when(NOTEBOOK) != first


def test_a_notebooks_prior_reaches_workers_and_its_runs_are_found_again(tmp_path):
    script = """
import time, pdplib
from scipy.special import gammaln
class Mine(pdplib.UniformProcess):
    def log_join(self, sizes): return gammaln(sizes)
def trial(seed, prior):
    return {"when": time.time() + prior.predictive([3])[0], "in": "a" in {"a", "b", "c"}}
print(pdplib.run_trials(trial, {"prior": [Mine()]}, 2, n_jobs=2, cache="cache").when.tolist())
"""
    first = python(script, cwd=tmp_path).stdout
    second = python(script, cwd=tmp_path).stdout
    assert first == second
