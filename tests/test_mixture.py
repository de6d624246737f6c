"""The Gaussian estimator, on the inputs where similar tools fail."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from sklearn.datasets import load_iris, make_blobs
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from pdplib import (
    InfiniteGaussianMixture,
    InfiniteMixture,
    MixtureOfFiniteMixtures,
    NormalInverseWishart,
    PoweredDirichletProcess,
    paper,
    point_estimate,
)
from pdplib.mcmc import chain

from .examples import BLOBS, GROUPS, OVERLAPPING, PRIORS, Capped, fit, normal
from .helpers import class_name, python

AS_USERS_HOLD_THEM = {
    "plain": BLOBS,
    "tiny": BLOBS * 1e-4,
    "huge and far": BLOBS * 1e4 + 1e8,
    "mixed units": BLOBS * [1e-6, 1e6],
    "float32": BLOBS.astype(np.float32),
    "integers": BLOBS.round().astype(int),
    "rounded": BLOBS.round(1),
    "fortran": np.asfortranarray(BLOBS),
    "lists": BLOBS.tolist(),
    "noise columns": np.c_[BLOBS, normal(150, 10)],
    "constant columns": np.c_[BLOBS, np.ones((150, 30))],
    "a column twice": np.c_[BLOBS, BLOBS[:, 0]],
    "nullable": pd.DataFrame(BLOBS).astype("Float64"),
}


@pytest.mark.parametrize("estimator", [InfiniteMixture, InfiniteGaussianMixture])
def test_scikit_learn_checks(estimator):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        check_estimator(estimator(n_sweeps=20, n_chains=2), on_skip=None)


@pytest.mark.parametrize("form", AS_USERS_HOLD_THEM)
def test_blobs_as_users_hold_them(form):
    X = AS_USERS_HOLD_THEM[form]
    model = fit(X)
    np.testing.assert_array_equal(model.labels_, GROUPS)
    np.testing.assert_array_equal(model.predict(X), GROUPS)


def test_ties_in_a_large_sample_do_not_split_a_cluster():
    assert fit(normal(20_000, 2).round()).n_clusters_ == 1


@pytest.mark.parametrize("seed", range(3))
def test_raw_iris(seed):
    frame = load_iris(as_frame=True).data
    model = fit(frame, seed)
    assert model.n_clusters_ == 3
    assert list(model.feature_names_in_) == list(frame)
    assert np.mean(model.predict(frame) == model.labels_) > 0.95


@pytest.mark.parametrize("d", [1, 2, 10])
def test_one_gaussian(d):
    assert fit(normal(500, d)).n_clusters_ == 1


@pytest.mark.parametrize("init", [1, 20, 150])
def test_any_start(init):
    model = fit(BLOBS, init=init)
    assert model.n_clusters_ == 3
    centres = [BLOBS[GROUPS == k].mean(axis=0) for k in range(3)]
    np.testing.assert_allclose(model.means_, centres, atol=0.05)
    np.testing.assert_allclose(model.covariances_, [np.eye(2)] * 3, atol=0.4)
    np.testing.assert_allclose(model.weights_, 1 / 3)


@pytest.mark.parametrize("cell", [(0, 0), (0, slice(None))])
def test_an_outlier_is_apart(cell):
    X = BLOBS.copy()
    X[cell] = 1e9
    assert ari(fit(X).labels_, np.r_[3, GROUPS[1:]]) == 1


@pytest.mark.parametrize("X", [np.ones((10, 3)), normal(3, 10), [[1.0, 2.0]], [[0], [0]]])
def test_degenerate_data(X):
    model = fit(X)
    assert model.n_clusters_ <= len(np.unique(X, axis=0))
    for values in model.trace_, model.covariances_, model.score_samples(X), model.sample(5)[0]:
        assert np.isfinite(np.asarray(values)).all()


@pytest.mark.parametrize(("n", "d", "k"), [(2000, 20, 4), (300, 200, 3), (6000, 4, 150)])
def test_many_columns_or_clusters(n, d, k):
    X, y = make_blobs(n, d, centers=k, center_box=(-k, k), random_state=0)
    model = fit(X, n_chains=2)
    assert ari(model.labels_, y) > 0.99
    assert np.isfinite(model.trace_.to_numpy()).all()


def test_a_lattice_of_clusters():
    X, _ = make_blobs(8000, centers=6.0 * np.array(list(np.ndindex(12, 10))), random_state=0)
    assert fit(X).n_clusters_ == 120


def test_overlap_is_summarised_and_reported():
    first = fit(OVERLAPPING, 0)
    second = fit(OVERLAPPING, 1)
    assert ari(first.labels_, second.labels_) > ari(first.draws_[0, 0], second.draws_[0, 0])
    assert first.trace_.index.names == ["chain", "draw"]
    np.testing.assert_array_equal(first.trace_.n_clusters, first.draws_.max(axis=2).ravel() + 1)
    assert first.n_clusters_posterior_.sum() == pytest.approx(1)
    assert fit(BLOBS).uncertainty_.mean() < 0.01 < first.uncertainty_.mean()
    np.testing.assert_array_equal(first.coclustering([3, 4]), first.coclustering()[3:5, 3:5])
    with pytest.raises(ValueError, match="rows must be a slice, a mask or a list"):
        first.coclustering(3)


def test_each_move_reports_its_acceptance():
    table = fit(
        OVERLAPPING, prior=PoweredDirichletProcess(1, 1), n_chains=2, n_sweeps=40
    ).acceptance_
    assert table.proposed["gibbs"] == 2 * 40 * 150
    assert table.proposed["base"] == 2 * 5
    assert 0 < table.rate["gibbs"] < 0.5
    assert 0 < table.rate["split-merge"] < 0.5
    assert "split-merge" not in fit(BLOBS, split_merge=False, n_chains=1).acceptance_.index


@pytest.mark.parametrize("prior", PRIORS, ids=class_name)
def test_the_density_integrates_to_one(prior):
    model = fit([[-5], [-4.8], [3], [3.1]], prior=prior, n_chains=1, n_sweeps=10)
    angles = np.linspace(-np.pi / 2, np.pi / 2, 400_001)[1:-1]
    density = np.exp(model.score_samples(np.tan(angles)[:, None])) / np.cos(angles) ** 2
    assert integrate.trapezoid(density, angles) == pytest.approx(1, abs=1e-4)


def test_sample_follows_the_density():
    model = fit(BLOBS[::10, :1], prior=PoweredDirichletProcess(3, 0.5), n_chains=1, n_sweeps=40)
    grid = np.sinh(np.linspace(-10, 10, 40_001))
    density = np.exp(model.score_samples(grid[:, None]))
    cdf = integrate.cumulative_trapezoid(density, grid, initial=0)
    points = model.sample(20_000)[0][:, 0]
    assert stats.kstest(points, lambda x: np.interp(x, grid, cdf)).pvalue > 1e-3
    assert stats.kstest(1.1 * points, lambda x: np.interp(x, grid, cdf)).pvalue < 1e-3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("options", [{}, {"init": 20}, {"init": 1, "n_sweeps": 1}])
@pytest.mark.parametrize("split_merge", [False, True])
def test_draws_and_labels_keep_the_priors_caps(split_merge, options):
    at_most_two = MixtureOfFiniteMixtures(stats.randint(1, 3))
    model = fit(BLOBS, prior=at_most_two, split_merge=split_merge, **options)
    assert model.trace_.n_clusters.max() <= 2
    assert model.n_clusters_ <= 2

    model = fit(BLOBS, prior=Capped(30), split_merge=split_merge, **options)
    for labels in model.labels_, *model.draws_.reshape(-1, 150):
        assert np.bincount(labels).max() <= 30
    assert np.bincount(point_estimate(model.draws_)).max() > 30  # so the cap did matter
    assert np.isfinite(model.score(BLOBS))


def test_a_prior_that_allows_no_partition_is_refused():
    class OneTable(Capped):
        def log_open(self, n, k):
            return -np.inf

    with pytest.raises(ValueError, match="allows no partition"):
        fit(BLOBS, prior=OneTable(100))
    assert fit(BLOBS, prior=OneTable(150)).new_cluster_weight_ == 0


@pytest.mark.parametrize("n_draws", [1, 10])
def test_stuck_chains_are_not_reported_as_mixed(n_draws):
    X, _ = paper.load("diamonds")
    with pytest.warns(ConvergenceWarning, match="Set split_merge=True"):
        paper.mixture(0, "diamonds", 1.2, n_chains=4, n_draws=n_draws).fit(X)
    assert np.isnan(paper.mixture(0, "diamonds", 1.2).fit(X).disagreement_)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_draws", [1, 2, 30])
def test_mixed_chains_are_not_reported_as_stuck_however_few_draws_are_kept(n_draws):
    assert abs(fit(OVERLAPPING, n_draws=n_draws).disagreement_) < 0.15


def test_scikit_learn_tools():
    model = InfiniteGaussianMixture(PoweredDirichletProcess(), n_sweeps=20, random_state=0)
    for method in "predict", "predict_proba", "score_samples", "sample", "coclustering":
        with pytest.raises(NotFittedError):
            getattr(model, method)(BLOBS)
    search = GridSearchCV(model, {"prior__r": [0.9, 1.1]}, cv=2, error_score="raise")
    best = search.fit(np.random.default_rng(0).permutation(BLOBS)).best_estimator_
    assert f"r={search.best_params_['prior__r']}" in repr(best)
    assert pickle.loads(pickle.dumps(best)).score(BLOBS) == best.score(BLOBS)
    assert ari(make_pipeline(StandardScaler(), model).fit_predict(BLOBS), GROUPS) == 1


def test_set_params_reaches_the_default_prior():
    model = InfiniteGaussianMixture(random_state=0).set_params(prior__alpha=1)
    assert model.fit(BLOBS).new_cluster_weight_ == pytest.approx(1 / 151)
    assert fit(BLOBS).new_cluster_weight_ == pytest.approx(1 / (1 + 150**2))
    assert fit(BLOBS[:5]).new_cluster_weight_ == pytest.approx(0.1 / 5.1)
    with pytest.raises(ValueError, match="base__kappa cannot be set, because base is None"):
        model.set_params(base__kappa=1)


def test_one_seed_in_another_process_with_other_threads():
    script = """
import pdplib, sklearn.datasets
model = pdplib.InfiniteGaussianMixture(random_state=0, n_jobs=2)
print(model.fit(sklearn.datasets.load_iris().data).trace_.log_joint.tolist())
"""
    assert python(script).stdout.strip() == str(fit(load_iris().data).trace_.log_joint.tolist())


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, np.inf]], "Column 1 holds inf"),
        (np.empty((0, 2)), "0 sample"),
        (pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), "Column 'b' should be numbers"),
        ([1, 2, 3], "1D array"),
        (np.zeros((5, 1001)), "limit of 1,000"),
        ([[0], [1e300]], "limit of 1e100"),
    ],
)
def test_bad_data(X, message):
    with pytest.raises(ValueError, match=message):
        fit(X)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scale", [[1, 2], [2, 1]]),
        ("scale", [[1, 0.5], [0, 1]]),
        ("mean", [0]),
        ("kappa", 0),
        ("dof", 1),
        ("dof", 1e20),
    ],
)
def test_a_bad_base_is_named(name, value):
    base = NormalInverseWishart([0, 0], 1, 4, np.eye(2)).set_params(**{name: value})
    with pytest.raises(ValueError, match=f"^{name} must"):
        fit(BLOBS, base=base)


@pytest.mark.parametrize(
    ("name", "value"),
    [("n_sweeps", 0), ("n_chains", 1.5), ("init", "k"), ("prior", 1), ("base", 1)],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        fit(BLOBS, **{name: value})


def test_the_limit_on_clusters_is_an_error_and_not_a_cap(monkeypatch):
    monkeypatch.setattr(chain, "MOST_CLUSTERS", 10)
    with pytest.raises(ValueError, match="passed the limit"):
        fit(BLOBS, prior=PoweredDirichletProcess(1e6, 0), init=1)
