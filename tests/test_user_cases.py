"""The defaults find the groups in each kind of table."""

import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score as ari

from pdplib import InfiniteGaussianMixture, InfiniteMixture, MixtureOfFiniteMixtures

from . import tables

BOTH = pytest.mark.parametrize("estimator", [InfiniteMixture, InfiniteGaussianMixture])


def name_of(value):
    return getattr(value, "__name__", None)


def fit_table(estimator, make, n, **options):
    X, groups = make(np.random.default_rng(0), n)
    return estimator(random_state=0, **options).fit(X), groups


def assert_finds(model, groups, least_ari=0.95):
    """The largest clusters are the groups. A few stray rows may lie apart."""
    n_groups = groups.max() + 1
    assert model.n_clusters_ >= n_groups
    assert np.sort(model.weights_)[-n_groups:].sum() >= 0.97
    assert n_groups == 1 or ari(groups, model.labels_) >= least_ari


@BOTH
@pytest.mark.parametrize(
    ("make", "n", "least_ari"),
    [
        (tables.each_row_thrice, 300, 0.95),
        (tables.each_row_up_to_nine_times, 300, 0.95),
        (tables.twenty_rows_ten_times, 300, 0.95),
        (tables.redundant_columns, 300, 0.95),
        (tables.spectra, 300, 0.95),
        (tables.groups_across_correlations, 600, 0.95),
        (tables.embedding, 300, 0.95),
        (tables.tight_beside_loose, 3000, 0.95),
        (tables.gaps, 300, 0.9),
    ],
    ids=name_of,
)
def test_numeric_tables(estimator, make, n, least_ari):
    assert_finds(*fit_table(estimator, make, n), least_ari)


@pytest.mark.parametrize(
    ("make", "n"),
    [(tables.wide_embedding, 300), (tables.signal_among_noise, 1000), (tables.lattice, 36_000)],
    ids=name_of,
)
def test_large_tables_in_two_chains(make, n):
    assert_finds(*fit_table(InfiniteGaussianMixture, make, n, n_chains=2))


@pytest.mark.parametrize(
    ("make", "n", "least_ari"),
    [
        (tables.heavy_tails, 300, 0.95),
        (tables.heavy_tails, 5000, 0.95),
        (tables.one_skewed_group, 1000, 0.95),
        (tables.skewed_groups, 300, 0.95),
        (tables.a_spike_beside_groups, 300, 0.95),
        (tables.spikes_alone, 300, 0.95),
        (tables.rare_yeses, 1000, 0.95),
        (tables.latent_classes, 300, 0.9),
        (tables.unrelated_text, 300, 0.95),
        (tables.unrelated_categorical, 300, 0.95),
        (tables.unrelated_codes, 300, 0.95),
        (tables.unrelated_dummies, 300, 0.95),
        (tables.likert_items, 300, 0.95),
        (tables.piled_up_scores, 300, 0.85),
    ],
    ids=name_of,
)
def test_tables_that_are_not_gaussian(make, n, least_ari):
    assert_finds(*fit_table(InfiniteMixture, make, n), least_ari)


@BOTH
@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_a_table_stacked_twice_gives_the_same_labels(estimator, load):
    X = load().data
    once = estimator(random_state=0).fit(X)
    twice = estimator(random_state=0).fit(np.vstack([X, X]))
    np.testing.assert_array_equal(twice.labels_, np.tile(once.labels_, 2))


@BOTH
def test_overlapping_groups_are_kept_apart_with_doubt_at_the_border(estimator):
    X, _ = tables.overlapping_pair(np.random.default_rng(0), 2000)
    model = estimator(random_state=0).fit(X)
    assert_finds(model, (X[:, 0] > 1.2).astype(int), least_ari=0.75)
    from_border = np.abs(X[:, 0] - 1.2)
    assert model.uncertainty_[from_border < 0.3].mean() > 0.3
    assert model.uncertainty_[from_border > 2].mean() < 0.03
    halves = [stats.multivariate_normal([centre, 0]).pdf(X) / 2 for centre in (0, 2.4)]
    assert model.score(X) == pytest.approx(np.log(sum(halves)).mean(), abs=0.03)


def test_most_draws_from_one_large_gaussian_have_few_clusters():
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    model = InfiniteGaussianMixture(random_state=0).fit(X)
    assert model.n_clusters_ == 1
    assert model.n_clusters_posterior_.loc[:3].sum() > 0.5


@BOTH
def test_chains_agree_under_a_mixture_of_finite_mixtures(estimator):
    prior = MixtureOfFiniteMixtures()
    model, groups = fit_table(estimator, tables.groups_in_a_row, 300, prior=prior)
    assert_finds(model, groups)
    assert model.trace_.n_clusters.groupby("chain").mean().between(3, 4).all()
