"""A fit is all or nothing, answers Ctrl-C, and leaves the process as it found it."""

import threading
from copy import deepcopy

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_info

from pdplib import (
    ChineseRestaurantProcess,
    Gaussian,
    InfiniteGaussianMixture,
    InfiniteMixture,
    PoweredDirichletHawkes,
    PoweredLDA,
    coclustering,
    make_stream,
)
from pdplib.mcmc import run, sampler
from pdplib.mixture import base
from pdplib.partitions import draws
from pdplib.text import lda, stream

from .examples import BLOBS, fit, normal
from .helpers import ROOT, counting_calls, interrupt, press_ctrl_c, python

STREAM = make_stream(2, horizon=300, delay=100, vocabulary=100, random_state=0)
PATIENCE = 60  # seconds that a test waits for another thread before it fails


@pytest.mark.parametrize("estimator", [InfiniteGaussianMixture, InfiniteMixture])
@pytest.mark.parametrize(
    "place", [(run, "Sampler"), (base, "point_uncertainty"), (Gaussian, "condition")]
)
def test_an_interrupted_refit_at_another_width_leaves_the_mixture(monkeypatch, estimator, place):
    model = estimator(n_chains=1, n_sweeps=16, random_state=0).fit(BLOBS)
    before = model.predict_proba(BLOBS)
    attributes = dict(vars(model))
    fresh = estimator(n_chains=1, n_sweeps=16)
    monkeypatch.setattr(*place, interrupt)
    for either in model, fresh:
        with pytest.raises(KeyboardInterrupt):
            either.fit(normal(40, 7))
    assert vars(model).keys() == attributes.keys()
    assert all(vars(model)[name] is value for name, value in attributes.items())
    np.testing.assert_array_equal(model.predict_proba(BLOBS), before)
    with pytest.raises(NotFittedError):
        fresh.predict(BLOBS)


def test_a_refused_or_interrupted_refit_leaves_the_topics(monkeypatch):
    model = PoweredLDA(2, n_sweeps=5, random_state=0).fit(STREAM.counts)
    before = model.transform(STREAM.counts[:5])
    with pytest.raises(ValueError, match="whole, non-negative"):
        model.fit([[0.5, 1]])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(lda, "sweep", interrupt)
        model.set_params(n_components=7).fit([[1, 1]])
    np.testing.assert_array_equal(model.transform(STREAM.counts[:5]), before)
    assert len(model.get_feature_names_out()) == 2


def test_set_params_does_not_change_fitted_topics():
    model = PoweredLDA(2, n_sweeps=5, random_state=0).fit(STREAM.counts)
    before = model.transform(STREAM.counts[:5])
    model.set_params(r=0.1, doc_topic_prior=50, n_components=3)
    np.testing.assert_array_equal(model.transform(STREAM.counts[:5]), before)


@pytest.mark.parametrize("n_calls", [1, 2, 4])
def test_a_stream_resumes_after_ctrl_c_as_if_nothing_had_happened(monkeypatch, n_calls):
    model = PoweredDirichletHawkes(random_state=0).fit(STREAM.counts[:99], times=STREAM.times[:99])
    rest = {"X": STREAM.counts[99:], "times": STREAM.times[99:]}
    expected = deepcopy(model).partial_fit(**rest)
    monkeypatch.setattr(stream, "DOCUMENTS_PER_CALL", 64)
    advance = stream.advance
    calls = []

    def advance_and_interrupt(*arguments):
        calls.append(advance(*arguments))
        if len(calls) == n_calls:
            raise KeyboardInterrupt
        return calls[-1]

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(stream, "advance", advance_and_interrupt)
        model.partial_fit(**rest)
    assert len(model.labels_) == 99
    model.partial_fit(**rest)
    np.testing.assert_array_equal(model.draws_, expected.draws_)
    np.testing.assert_array_equal(model.draw_weights_, expected.draw_weights_)


@pytest.mark.parametrize("change", [{"r": 2}, {"n_particles": 4}, {"kernel_sds": [1]}])
def test_a_stream_refuses_to_continue_under_other_arguments(change):
    model = PoweredDirichletHawkes(random_state=np.random.default_rng(0))
    model.fit([[1], [1]], times=[0, 1]).set_params(progress=False).partial_fit([[1]], times=[2])
    with pytest.raises(ValueError, match=f"^{next(iter(change))} has changed"):
        model.set_params(**change).partial_fit([[1]], times=[3])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_ends_every_chain_of_a_fit_that_would_take_years(monkeypatch, n_jobs):
    sweep = sampler.Sampler.sweep
    both_began = threading.Barrier(n_jobs, action=press_ctrl_c)
    ended = threading.Semaphore(0)

    def watched(*args, **kwargs):
        try:
            both_began.wait(PATIENCE)
            sweep(*args, **kwargs)
        finally:
            ended.release()

    monkeypatch.setattr(sampler.Sampler, "sweep", watched)
    with pytest.raises(KeyboardInterrupt):
        fit(BLOBS, init=3, n_sweeps=10**14, n_chains=n_jobs, n_jobs=n_jobs, progress=False)
    for _ in range(n_jobs):
        assert ended.acquire(timeout=PATIENCE)


def test_ctrl_c_at_any_moment_is_only_ever_an_exception():
    script = """
import signal
import numpy as np, pdplib
from tests.examples import BLOBS, Poisson

mixture = pdplib.InfiniteGaussianMixture(n_sweeps=30, n_chains=1, progress=False)
counts = pdplib.InfiniteMixture(families={0: Poisson()}, n_chains=1).fit([[1], [9]])
hawkes = pdplib.PoweredDirichletHawkes(progress=False)
calls = [
    lambda: mixture.fit(BLOBS[::10]).predict(BLOBS),
    lambda: counts.predict([[3]]),
    lambda: hawkes.fit([[1], [2]], times=[0, 1]).labels_,
]
for call in calls:
    call()
signal.signal(signal.SIGALRM, signal.default_int_handler)
for number, delay in enumerate(np.random.default_rng(0).uniform(0.001, 0.005, 900)):
    try:
        signal.setitimer(signal.ITIMER_REAL, delay, 0.5)  # again, if Python drops it in a __del__
        while True:
            calls[number % 3]()
    except (KeyboardInterrupt, Exception):  # other libraries may raise their own in its place
        signal.setitimer(signal.ITIMER_REAL, 0)
for call in calls:
    call()
"""
    python(script, ROOT)


def test_a_large_coclustering_returns_to_python_often():
    labels = np.random.default_rng(0).integers(5, size=(100, 2000))
    with counting_calls(draws, "share_together") as calls:
        together = coclustering(labels)
    assert max(len(some) * every.size for some, every, _ in calls) < 1.1 * 10**8
    np.testing.assert_allclose(together[-1], np.mean(labels == labels[:, -1:], axis=0))


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


class Waiting(ChineseRestaurantProcess):
    """A prior that holds its fit until it is told to go on."""

    def __init__(self):
        super().__init__()
        self.began = threading.Event()
        self.go_on = threading.Event()

    def log_join(self, sizes):
        self.began.set()
        assert self.go_on.wait(PATIENCE)
        return super().log_join(sizes)


def overlap_two_fits():
    priors = [Waiting(), Waiting()]
    threads = [threading.Thread(target=fit, args=[BLOBS], kwargs={"prior": p}) for p in priors]
    before = blas_threads()
    for prior, thread in zip(priors, threads, strict=True):
        thread.start()
        assert prior.began.wait(PATIENCE)
    assert blas_threads() == {1}
    for prior, thread in zip(priors, threads, strict=True):  # the first to begin ends first
        prior.go_on.set()
        thread.join(PATIENCE)
    assert blas_threads() == before
    return before


def test_overlapping_fits_give_back_the_blas_threads():
    """In a new process, since the tests hold this one to a single thread."""
    script = "from tests.test_interruptions import overlap_two_fits; print(overlap_two_fits())"
    if python(script, ROOT).stdout == "{1}\n":
        pytest.skip("BLAS has only one thread here")
