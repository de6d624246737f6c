"""The Gaussian's fast sweep against the law of the plain one, and its clusters against SciPy."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from pdplib import Gaussian, NormalInverseWishart, PitmanYorProcess, PoweredDirichletProcess, paper
from pdplib.families.clusters import EMPTY, refill
from pdplib.families.gaussian.fitted import log_densities
from pdplib.mcmc import bounds, fast_gibbs
from pdplib.mcmc.chain import Chain
from pdplib.mcmc.fast_gibbs import FastGibbs
from pdplib.mcmc.gibbs import Gibbs
from pdplib.partitions.labels import relabel
from pdplib.support.compiling import kernel

from . import reference as ref
from .chains import make_chain
from .examples import BLOBS, GROUPS
from .helpers import class_name

N_DARTS = 100_000
N_REPEATS = 120


def paper_chain(dataset, prior):
    model = paper.mixture(0, dataset, r=1)
    points, _ = paper.load(dataset)
    labels = relabel(np.random.default_rng(0).integers(model.init, size=len(points)))
    return make_chain(prior, [(Gaussian(model.base), points)], labels)


@kernel
def throw_darts(state, i, darts, work, found):
    """Write what each dart chooses for row i, which is the first of the block."""
    old = state.partition.labels[i]
    remainder = 1 - work.levers[old] * work.distances[old, 0]
    log_fall = (state.clusters.scalars[old]["power"] - 1) * np.log(remainder)
    own = np.exp(bounds.log_member_peak(state, old) + log_fall)
    for number, dart in enumerate(darts):
        work.darts[0] = dart
        found[0, number] = fast_gibbs._throw_dart(state, old, own, 0, work)
        found[1, number] = bounds.surely_stays(state, old, 0, work)


@kernel
def bound(state, rows, work):
    for k in state.partition.choices():
        bounds.find_peaks(state, k, work)
    bounds.bound_block(state, rows, work)


def exact_chances(chain, i):
    """Of each slot, by the plain sweep's own steps."""
    state = chain.state
    old = state.partition.labels[i]
    log_weights = np.full(len(state.partition.slots), -np.inf)
    state.take_out(i)
    state.write_prior_weights(old, log_weights)
    for k in state.partition.choices():
        log_weights[k] += state.clusters.log_predictive(k, i)
    state.put_in(i, old)
    return softmax(log_weights)


@pytest.mark.parametrize("dataset", ["iris", "wine", "grid"])
@pytest.mark.parametrize(
    "prior", [PoweredDirichletProcess(1, 0), PitmanYorProcess(5, 0.9)], ids=class_name
)
def test_evenly_spaced_darts_hit_each_cluster_in_proportion_to_its_weight(dataset, prior):
    chain = paper_chain(dataset, prior)
    FastGibbs(20).step(chain)
    work = bounds.new_workspace(chain)
    darts = np.arange(0.5, N_DARTS) / N_DARTS
    found = np.empty((2, N_DARTS), int)
    in_company = np.flatnonzero(chain.partition.sizes[chain.partition.labels] > 20)
    for i in in_company[:: len(in_company) // 15]:
        bound(chain.state, np.array([i]), work)
        throw_darts(chain.state, i, darts, work, found)
        chosen, surely_stays = found
        assert np.all(chosen[surely_stays == 1] == chain.partition.labels[i])
        hits = np.bincount(chosen[chosen != fast_gibbs.MISSED], minlength=len(work.peaks))
        # Each count is off by less than one dart.
        expected = hits.sum() * exact_chances(chain, i)
        assert hits.sum() > N_DARTS / 10
        assert np.all(np.abs(hits - expected) <= 1 + expected / hits.sum() * chain.n_clusters)


def outcomes_of_one_sweep(make, move):
    """From one state, with many seeds: the rows that moved, K, and the log joint."""
    start = make()
    Gibbs(3).step(start)
    outcomes = []
    for seed in range(N_REPEATS):
        chain = Chain(start.model, start.labels, start.bases, np.random.default_rng(seed))
        outcomes.append([move.step(chain).accepted, chain.n_clusters, chain.log_joint()])
    return np.array(outcomes)


def largest_z(first, second):
    errors = np.hypot(stats.sem(first), stats.sem(second))
    gaps = np.abs(first.mean(axis=0) - second.mean(axis=0))
    return np.max(gaps / (errors + 1e-9 * (1 + np.abs(first.mean(axis=0)))))


def assert_same_law(make):
    fast = outcomes_of_one_sweep(make, FastGibbs(1))
    assert largest_z(fast, outcomes_of_one_sweep(make, Gibbs(1))) < ref.MOST_Z
    return fast


@pytest.mark.parametrize("dataset", ["iris", "breast_cancer", "grid"])
def test_a_whole_sweep_has_the_law_of_the_plain_one(dataset):
    assert_same_law(lambda: paper_chain(dataset, PitmanYorProcess(5, 0.9)))


def test_and_not_that_of_two_sweeps():
    def make():
        return paper_chain("iris", PoweredDirichletProcess(1, 0))

    assert largest_z(assert_same_law(make), outcomes_of_one_sweep(make, Gibbs(2))) > ref.MOST_Z


@pytest.mark.parametrize("alpha", [1e-300, 1e3, 1e305])
@pytest.mark.parametrize("dof", [1.5, 1e10])
def test_so_too_with_an_outlier_extreme_weights_or_more_clusters_than_slots(alpha, dof):
    points = np.vstack([BLOBS[1:], [1e5, 0]])
    base = NormalInverseWishart(np.zeros(2), 0.01, dof, dof * np.eye(2))
    parts = [(Gaussian(base), points)]
    prior = PoweredDirichletProcess(alpha, 0.5)
    assert_same_law(lambda: make_chain(prior, parts, np.arange(150) % 3))


@kernel
def visit(state, rows, work, rng):
    return fast_gibbs._visit_block(state, rows, work, rng)


def test_the_bounds_follow_clusters_that_change_open_and_close_within_a_block():
    chain = paper_chain("iris", PitmanYorProcess(500, 0.9))
    counts = set()
    for rows in np.random.default_rng(0).integers(150, size=(200, 32)):
        chain.make_room()
        kept = bounds.new_workspace(chain)
        kept.darts[:] = chain.rng.random(32)
        bound(chain.state, rows, kept)
        visit(chain.state, rows, kept, chain.rng)
        fresh = bounds.new_workspace(chain)
        bound(chain.state, rows, fresh)
        np.testing.assert_allclose(kept.ceilings, fresh.ceilings, rtol=1e-12)
        assert np.all(kept.totals >= fresh.ceilings.sum(axis=0))
        counts.add(chain.n_clusters)
    assert len(counts) > 3


@pytest.mark.parametrize("dataset", ["iris", "breast_cancer"])
def test_densities_match_scipy_after_thousands_of_sweeps(dataset):
    chain = paper_chain(dataset, PoweredDirichletProcess(1, 0))
    FastGibbs(3000).step(chain)  # with no refill, so that any drift shows
    points, _ = paper.load(dataset)
    found = log_densities(chain.state.clusters, points)
    for k in chain.partition.choices():
        centre, shape, df = ref.student(points[chain.partition.labels == k], chain.bases[0])
        unit = np.sqrt(np.diag(shape))  # SciPy takes so ill-scaled a matrix for singular
        law = stats.multivariate_t(centre / unit, shape / np.outer(unit, unit), df)
        expected = law.logpdf(points / unit) - np.log(unit).sum()
        np.testing.assert_allclose(found[:, k], expected, rtol=1e-6, atol=1e-6)


def test_refilling_some_clusters_leaves_the_others():
    base = NormalInverseWishart(np.zeros(2), 0.1, 4, np.eye(2))
    chain = make_chain(PoweredDirichletProcess(), [(Gaussian(base), BLOBS)], GROUPS)
    clusters = chain.state.clusters
    before = log_densities(clusters, BLOBS)
    refill(clusters, chain.partition.labels, 1, left_out=0)
    refill(clusters, chain.partition.labels, 3, left_out=-1)
    after = log_densities(clusters, BLOBS)
    np.testing.assert_allclose(after[:, [EMPTY, 2, 3]], before[:, [EMPTY, 2, 3]])
    without_first = stats.multivariate_t(*ref.student(BLOBS[1:50], base))
    np.testing.assert_allclose(after[:, 1], without_first.logpdf(BLOBS))
