"""A prior's arguments, sampled with the partition."""

import warnings

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax
from sklearn.base import clone

from pdplib import (
    BalancedProcess,
    ChineseRestaurantProcess,
    InfiniteGaussianMixture,
    NormalInverseWishart,
    PitmanYorProcess,
    PoweredDirichletProcess,
)

from . import reference as ref
from .examples import BLOBS, GROUPS, PoweredPitmanYor, fit, normal
from .test_moves import BASE, PARTITIONS, TABLE, log_likelihood

X = TABLE[["x", "y"]]
N_BINS = 4
N_NODES = 10  # in each bin, for the integral over the argument
SHAPES, SHAPE_OF = np.unique(
    [np.sort(np.bincount(labels, minlength=6)) for labels in PARTITIONS],
    axis=0,
    return_inverse=True,
)
CASES = {
    "alpha": (ChineseRestaurantProcess(stats.gamma(2)), "alpha"),
    "powered r": (PoweredDirichletProcess(1.3, stats.uniform(-0.5, 2.5)), "r"),
    "balanced r": (BalancedProcess(stats.norm(0.5, 1.5)), "r"),
    "Pitman-Yor alpha": (PitmanYorProcess(stats.gamma(2), 0.4), "alpha"),
    "a reader's r": (PoweredPitmanYor(r=stats.uniform(0, 2)), "r"),
}


def log_weights(prior, name):
    """The unnormalised reseating law (value of the argument, partition), at even quantiles."""
    quantiles = (np.arange(N_BINS * N_NODES) + 0.5) / (N_BINS * N_NODES)
    table = []
    for value in getattr(prior, name).ppf(quantiles):
        fixed = clone(prior).set_params(**{name: value})
        examples = [np.repeat(np.arange(np.count_nonzero(s)), s[s > 0]) for s in SHAPES]
        table.append(np.array([ref.log_reseating_weight(fixed, z) for z in examples])[SHAPE_OF])
    return np.array(table)


@pytest.mark.parametrize("case", CASES)
def test_the_joint_posterior_of_partition_and_argument(case):
    prior, name = CASES[case]
    options = {"init": 6, "n_sweeps": 32_000, "n_draws": 2000, "n_chains": 1}
    model = fit(X, prior=prior, base=BASE, **options)
    bins = (N_BINS * getattr(prior, name).cdf(model.trace_[name])).astype(int)
    partitions = ref.index_of(model.draws_[0], PARTITIONS)
    likelihoods = np.array([log_likelihood(["gaussian"], labels) for labels in PARTITIONS])

    def largest_z(log_priors):
        joint = softmax(log_priors + likelihoods).reshape(N_BINS, N_NODES, -1).sum(axis=1)
        by_shape = np.array([np.bincount(SHAPE_OF, row) for row in joint])
        cells = bins * len(SHAPES) + SHAPE_OF[partitions]
        return max(ref.largest_z(cells, by_shape.ravel()), ref.largest_z(partitions, joint.sum(0)))

    weights = log_weights(prior, name)
    assert largest_z(weights - logsumexp(weights, axis=1, keepdims=True)) < ref.MOST_Z
    assert largest_z(weights) > ref.MOST_Z  # the normaliser left out

    last = clone(prior).set_params(**{name: model.trace_[name].iloc[-1]})
    expected = last.logpmf(model.draws_[0, -1], "reseating") + likelihoods[partitions[-1]]
    assert model.trace_.log_joint.iloc[-1] == pytest.approx(expected)


def calibration_ranks(simulated_shift):
    """Draw r, a partition and data from the model. Rank the true r among its posterior draws."""
    law = stats.uniform(0, 1.5)
    clusters = stats.poisson(3)
    base = NormalInverseWishart([0], 0.02, 6, [[1.0]])
    rng = np.random.default_rng(0)
    ranks = []
    for _ in range(100):
        r = law.rvs(random_state=rng)
        labels = BalancedProcess(r + simulated_shift, clusters).sample(30, random_state=rng)
        sds = np.sqrt(1 / rng.chisquare(base.dof, labels.max() + 1))
        centres = rng.normal(0, sds / np.sqrt(base.kappa))
        points = rng.normal(centres[labels], sds[labels])[:, None]
        options = {"init": 3, "n_chains": 1, "n_sweeps": 288, "n_draws": 9}
        model = fit(points, rng, prior=BalancedProcess(law, clusters), base=base, **options)
        ranks.append(np.sum(model.trace_.r < r))
    return np.array(ranks)


def test_simulation_based_calibration_of_r():
    def p_value(ranks):
        return stats.chisquare(np.bincount(ranks // 2, minlength=5)).pvalue

    assert p_value(calibration_ranks(0.0)) > 1e-3
    assert p_value(calibration_ranks(0.5)) < 1e-3


@pytest.mark.parametrize(
    "prior",
    [
        PoweredDirichletProcess(stats.gamma(2), stats.uniform(0, 1.2)),
        PoweredDirichletProcess(r=stats.Uniform(a=0, b=1.2)),
        PoweredDirichletProcess(r=stats.rv_discrete(values=([0, 1], [0.5, 0.5]))),
        ChineseRestaurantProcess(stats.gamma(0.001, scale=1000)),
    ],
    ids=["both", "newer kind of law", "discrete", "vague"],
)
def test_laws_as_users_give_them(prior):
    before = prior.get_params()
    model = fit(BLOBS, prior=prior, n_sweeps=40, n_chains=2)
    np.testing.assert_array_equal(model.labels_, GROUPS)
    assert np.isfinite(model.trace_.to_numpy()).all()
    assert model.acceptance_.accepted["prior"] > 0
    assert prior.get_params() == before


def test_alpha_can_go_far_into_its_laws_tail():
    points = np.repeat(100.0 * np.arange(300), 3)[:, None] + normal(900, 1)
    base = NormalInverseWishart([15_000], 1e-8, 50, [[50.0]])
    prior = ChineseRestaurantProcess(stats.expon())
    model = fit(points, prior=prior, base=base, init=900, n_sweeps=80, n_chains=1)
    assert model.trace_.alpha.min() > stats.expon.isf(1e-17)


@pytest.mark.parametrize("alpha", [stats.norm(), stats.gamma])
def test_a_law_that_does_not_suit_is_refused_at_once(alpha):
    with pytest.raises((ValueError, TypeError), match="The law of alpha does not suit"):
        fit(BLOBS, prior=ChineseRestaurantProcess(alpha))


def test_only_a_mixture_takes_a_law():
    with pytest.raises(ValueError, match="Only a mixture's prior can take a law"):
        ChineseRestaurantProcess(stats.gamma(2)).sample(5)


def test_a_prior_that_expects_a_great_many_clusters_warns_and_its_remedies_work():
    points = normal(500, 2)
    model = InfiniteGaussianMixture(PoweredDirichletProcess(r=0.8), n_sweeps=80, random_state=0)
    with pytest.warns(UserWarning, match=r"expects \d\d clusters among 500 rows.*BalancedProcess"):
        model.set_params(n_chains=1).fit(points)
    assert model.trace_.n_clusters.mean() > 15
    with warnings.catch_warnings(action="error"):
        assert model.set_params(prior__r=stats.uniform(0, 1.2)).fit(points).n_clusters_ == 1
        model.set_params(prior__r=1.0).fit(points)
        model.set_params(prior__r=0.8, base=BASE).fit(points)
