"""When the chains stop, and what a fit says if they have not settled."""

import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import signal
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import estimator_html_repr

from pdplib import InfiniteGaussianMixture, InfiniteMixture, plots
from pdplib.mcmc import diagnostics, schedule

from .examples import BLOBS, OVERLAPPING, fit, normal
from .test_density import GALAXIES

WATCHED = ["n_clusters", "log_joint"]


def diagnose(chains):
    return diagnostics.diagnose(pd.DataFrame({"x": chains.ravel()}), len(chains)).loc["x"]


@pytest.mark.parametrize("memory", [0, 0.5, 0.9])
def test_the_effective_sample_size_of_an_autoregression(memory):
    chains = signal.lfilter([1], [1, -memory], normal(8, 5000))
    found = diagnose(np.exp(chains))
    assert found.ess == pytest.approx(chains.size * (1 - memory) / (1 + memory), rel=0.15)
    assert found.r_hat < 1.01


def test_r_hat_sees_each_way_to_disagree():
    chains = normal(4, 200)
    one = np.eye(4)[:, :1]
    for wrong in chains + one, chains * (1 + 4 * one), chains + np.linspace(0, 2, 200):
        assert diagnose(wrong).r_hat > diagnostics.MOST_R_HAT
    assert diagnose(0 * chains + one).r_hat == np.inf
    assert diagnose(0 * chains).isna().all()
    assert diagnose(chains[:, :3]).isna().all()


def test_chains_go_on_until_they_pass_and_no_further():
    model = fit(GALAXIES)
    assert list(model.diagnostics_.index) == list(model.trace_)
    assert (model.diagnostics_.r_hat[WATCHED] <= 1.05).all()
    assert (model.diagnostics_.ess[WATCHED] >= 400).all()
    n_chains, n_draws, _ = model.draws_.shape
    assert model.n_sweeps_ == schedule.MOST_SWEEPS + 8 * n_draws
    assert model.acceptance_.proposed["gibbs"] == n_chains * model.n_sweeps_ * 82
    assert n_chains * n_draws * schedule.ROUND_STEPS < 0.7 * schedule.BUDGET


def test_the_budget_ends_a_run_at_a_point_that_threads_do_not_change(monkeypatch):
    monkeypatch.setattr(diagnostics, "ENOUGH_ESS", np.inf)
    monkeypatch.setattr(schedule, "BUDGET", 8e6)
    one, two = (fit(BLOBS, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert 30 * 8 < len(one.trace_) < 8e6 / schedule.ROUND_STEPS
    pd.testing.assert_frame_equal(one.trace_, two.trace_)


def test_given_lengths_are_kept():
    model = fit(GALAXIES, n_sweeps=50)
    assert model.n_sweeps_ == 50
    assert model.acceptance_.proposed["gibbs"] == 8 * 50 * 82
    assert fit(GALAXIES, n_draws=7, n_chains=8).draws_.shape == (8, 7, 82)
    assert fit(GALAXIES, n_draws=200, n_chains=1).draws_.shape == (1, 200, 82)


def test_an_unsettled_k_warns_where_it_is_read_and_the_advice_mends_it():
    options = {"n_chains": 4, "prior__alpha": 1.0, "random_state": 0}
    model = InfiniteGaussianMixture().set_params(n_sweeps=24, **options)
    with warnings.catch_warnings(action="error"):
        assert "InfiniteGaussianMixture" in estimator_html_repr(model.fit(GALAXIES))
    with pytest.warns(ConvergenceWarning, match="n_sweeps=2000 and n_draws=125"):
        assert model.n_clusters_posterior_.sum() == pytest.approx(1)
    with pytest.warns(ConvergenceWarning, match="number of clusters has not settled"):
        plots.plot_n_clusters(model, Figure().subplots())
    with warnings.catch_warnings(action="error"):
        model.set_params(n_sweeps=2000, n_draws=125).fit(GALAXIES)
        assert model.n_clusters_posterior_.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("X", "options", "remedy"),
    [
        (OVERLAPPING, {"split_merge": False}, "Set split_merge=True"),
        (OVERLAPPING, {"init": 5}, "Leave init at None"),
        (OVERLAPPING, {"n_sweeps": 10}, "Raise n_sweeps"),
        (np.c_[OVERLAPPING, np.arange(150) % 5], {}, r"columns \[2\] have few values"),
        (OVERLAPPING, {}, "try n_chains=8"),
    ],
)
def test_unsettled_labels_get_advice_that_suits_the_cause(monkeypatch, X, options, remedy):
    monkeypatch.setattr(diagnostics, "MOST_DISAGREEMENT", -np.inf)
    with pytest.warns(ConvergenceWarning, match=remedy):
        fit(X, **{"n_chains": 2, "n_sweeps": 80} | options)


def test_columns_that_are_already_categories_are_not_blamed(monkeypatch):
    monkeypatch.setattr(diagnostics, "MOST_DISAGREEMENT", -np.inf)
    with pytest.warns(ConvergenceWarning, match="try n_chains"):
        InfiniteMixture(n_sweeps=80, random_state=0).fit(np.c_[OVERLAPPING, np.arange(150) % 5])
