"""BalancedProcess, and the sums over all partitions that it and a learned prior rest on."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, logsumexp

from pdplib import BalancedProcess, ChineseRestaurantProcess, PoweredDirichletProcess
from pdplib.priors import counting
from pdplib.priors.weights import log_reseating_weight

from . import reference as ref
from .examples import PRIORS, Capped, fit, normal
from .helpers import class_name

PARTITIONS = ref.all_partitions(7)
EXPONENTS = [-1, 0, 0.5, 0.95, 1, 1.05, 1.5, 3]


def brute_force(r, clusters):
    """The law of seven customers, straight from its definition."""
    weights = np.exp([r * gammaln(np.bincount(labels)).sum() for labels in PARTITIONS])
    counts = PARTITIONS.max(axis=1) + 1
    law = clusters.pmf(counts) * weights / np.bincount(counts, weights)[counts]
    return law / law.sum()


@pytest.mark.parametrize("clusters", [stats.geom(0.5), stats.poisson(3), stats.randint(1, 4)])
@pytest.mark.parametrize("r", [-1, 0.5, 1, 2])
def test_the_law_and_the_two_weights_against_brute_force(r, clusters):
    prior = BalancedProcess(r, clusters)
    exact = brute_force(r, clusters)
    np.testing.assert_allclose(np.exp([prior.logpmf(z) for z in PARTITIONS[::9]]), exact[::9])
    weights = np.exp([log_reseating_weight(prior, np.bincount(z)) for z in PARTITIONS[::9]])
    np.testing.assert_allclose(weights / weights.sum(), exact[::9] / exact[::9].sum())
    assert prior.expected_clusters(7) == pytest.approx(exact @ (PARTITIONS.max(axis=1) + 1))


@pytest.mark.parametrize("r", [0, 1.5])
def test_draws_follow_the_law(r):
    clusters = stats.poisson(3)
    states = ref.index_of(BalancedProcess(r, clusters).sample(7, 8000, 0), PARTITIONS)
    assert ref.largest_z(states, brute_force(r, clusters)) < ref.MOST_Z
    assert ref.largest_z(states, brute_force(r + 0.5, clusters)) > ref.MOST_Z


@cache
def log_z_by_convolution(r, n):
    """log Z(n, k) for k = 1 .. n, by multiplying the series term by term."""
    sizes = np.arange(1, n + 1)
    log_terms = r * gammaln(sizes) - gammaln(sizes + 1)
    rests = sizes[:, None] - sizes  # (total, last table)
    log_power = log_terms
    log_z = []
    for k in sizes:
        log_z.append(log_power[-1] + gammaln(n + 1) - gammaln(k + 1))
        log_power = logsumexp(
            np.where(rests > 0, log_power[rests - 1] + log_terms, -np.inf), axis=1
        )
    return np.array(log_z)


@pytest.mark.parametrize("r", EXPONENTS)
def test_the_weights_of_a_new_table_against_direct_convolution(r):
    found = BalancedProcess(r).log_open(149, np.arange(1, 150))
    np.testing.assert_allclose(
        found, np.log(0.5) - np.diff(log_z_by_convolution(r, 150)), atol=1e-5
    )


@pytest.mark.parametrize("alpha", [1e-6, 1, 50, 1e5, 1e16])
@pytest.mark.parametrize("r", EXPONENTS)
def test_the_powered_normaliser_against_direct_convolution(r, alpha):
    by_k = log_z_by_convolution(r, 150) + np.arange(150) * np.log(alpha)
    law = counting.reseating_law(PoweredDirichletProcess(alpha, r), 150)
    assert law.log_normaliser == pytest.approx(logsumexp(by_k), abs=1e-5)
    assert law.mean_tables == pytest.approx(np.exp(by_k - logsumexp(by_k)) @ range(1, 151), 1e-5)


def test_a_sum_that_the_fft_loses_is_made_by_recursion_or_refused(monkeypatch):
    prior = PoweredDirichletProcess(np.exp(7), 1.5)
    monkeypatch.setattr(counting, "log_of_exponential", lambda terms: (np.nan, np.nan))
    by_k = log_z_by_convolution(1.5, 150) + 7 * np.arange(150)
    one_table = 1.5 * gammaln(150)
    assert prior.log_reseating(np.array([150])) == pytest.approx(one_table - logsumexp(by_k))
    with pytest.raises(ValueError, match="past the limit of 20,000"):
        prior.log_reseating(np.array([30_000]))


@pytest.mark.parametrize("prior", [*PRIORS, Capped()], ids=class_name)
def test_every_priors_normalised_law_sums_to_one(prior):
    shapes, counts = np.unique(
        [np.sort(np.bincount(z, minlength=7)) for z in PARTITIONS], axis=0, return_counts=True
    )
    log_p = [prior.log_reseating(sizes[sizes > 0]) for sizes in shapes]
    assert counts @ np.exp(log_p) == pytest.approx(1)


def test_a_million_customers_against_closed_forms():
    n = 10**6
    # At r = 0 every partition counts once, and nearly all labellings use each of k labels.
    steps = BalancedProcess(0).log_open(n - 1, np.array([3, 4]))
    log_counts = n * np.log([3, 4, 5]) - gammaln([4, 5, 6])
    np.testing.assert_allclose(steps, np.log(0.5) - np.diff(log_counts), atol=1e-5)
    # At r = 1 they are Stirling's numbers of the first kind.
    harmonic = np.sum(1 / np.arange(1, n))
    assert BalancedProcess(1).log_open(n - 1, 1) == pytest.approx(np.log(0.5 / harmonic))
    expected = ChineseRestaurantProcess().expected_clusters(n, "reseating")
    assert expected == pytest.approx(harmonic + 1 / n)


def test_a_smaller_r_gives_more_even_tables():
    def shares(r):
        draws = BalancedProcess(r, stats.randint(1, 3)).sample(2000, 60, 0)
        return np.array([labels.mean() for labels in draws if labels.any()])

    assert np.abs(shares(0.5) - 0.5).max() < 0.1 < np.abs(shares(1) - 0.5).mean()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("r", [0.5, 0.8])
def test_one_gaussian_stays_whole(r):
    assert fit(normal(500, 2), prior=BalancedProcess(r), n_sweeps=80).n_clusters_ == 1


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        (BalancedProcess(clusters=3), "clusters must be a scipy.stats law"),
        (BalancedProcess(clusters=stats.norm()), "clusters must be a scipy.stats law"),
        (BalancedProcess(clusters=stats.randint(3, 6)), "gives a chance to 1"),
        (BalancedProcess(clusters=stats.rv_discrete(values=([1, 3], [0.5, 0.5]))), "every number"),
        (BalancedProcess("even"), "r must be a number"),
    ],
)
def test_bad_arguments(prior, message):
    with pytest.raises(ValueError, match=message):
        fit(normal(20, 2), prior=prior)
