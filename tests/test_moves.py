"""Every move, under every prior and family, against the enumerated posterior of six rows."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from pdplib import (
    Categorical,
    Gaussian,
    InfiniteGaussianMixture,
    InfiniteMixture,
    NormalInverseWishart,
    PoweredDirichletProcess,
)
from pdplib.families.categorical import CONCENTRATIONS
from pdplib.mcmc.fast_gibbs import FastGibbs
from pdplib.mcmc.gibbs import Gibbs
from pdplib.mcmc.split_merge import SplitMerge

from . import reference as ref
from .chains import make_chain, run
from .examples import PRIORS, Capped, Poisson
from .helpers import class_name

TABLE = pd.DataFrame(
    {
        "x": [0, 0.5, 1.1, 1.6, -0.9, 0.2],
        "y": [0, 0.2, 1.4, 0.9, 1.2, -1.1],
        "visits": [0, 1, 4, 7, np.nan, 2],
        "colour": ["red", "red", "blue", None, "green", "blue"],
    }
)
BASE = NormalInverseWishart(np.array([0.2, 0.1]), 0.5, 4, np.array([[1.2, 0.3], [0.3, 0.9]]))
SHARES = TABLE.colour.value_counts(normalize=True)
PARTS = {
    "gaussian": (Gaussian(BASE), TABLE[["x", "y"]]),
    "poisson": (Poisson(1.5, 0.4), TABLE[["visits"]]),
    "categorical": (Categorical(0.8), TABLE[["colour"]]),
}
PARTITIONS = ref.all_partitions(6)
MOVES = {"gibbs": Gibbs(2), "split-merge": SplitMerge(8)}
N_STEPS = 12_000


@cache
def log_marginal(name, rows):
    table = TABLE.iloc[list(rows)]
    if name == "gaussian":
        return ref.gaussian_log_marginal(table[["x", "y"]].to_numpy(), BASE)
    if name == "poisson":
        return ref.poisson_log_marginal(table.visits.to_numpy(), 1.5, 0.4)
    concentration = 0.8 if name == "categorical" else name
    return ref.categorical_log_marginal(table.colour, concentration * SHARES)


def log_likelihood(names, labels):
    clusters = [tuple(np.flatnonzero(labels == k)) for k in set(labels)]
    return sum(log_marginal(name, rows) for name in names for rows in clusters)


def log_joints(prior, names):
    by_sizes = {}  # the prior's weight is costly, and depends on the sizes alone
    values = []
    for labels in PARTITIONS:
        sizes = tuple(sorted(np.bincount(labels)))
        if sizes not in by_sizes:
            by_sizes[sizes] = ref.log_reseating_weight(prior, labels)
        values.append(by_sizes[sizes] + log_likelihood(names, labels))
    return np.array(values)


def assert_targets(draws, log_p):
    """The draws follow this law, and not one that favours clusters by half as much again."""
    states = ref.index_of(np.asarray(draws), PARTITIONS)
    assert ref.largest_z(states, softmax(log_p)) < ref.MOST_Z
    tilted = log_p + np.log(1.5) * PARTITIONS.max(axis=1)
    assert ref.largest_z(states, softmax(tilted)) > ref.MOST_Z


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("prior", [*PRIORS, Capped()], ids=class_name)
@pytest.mark.parametrize("names", [["poisson"], ["gaussian", "poisson"]], ids="+".join)
def test_a_readers_family_alone_and_in_a_product(names, prior, move):
    chain = make_chain(prior, [PARTS[name] for name in names], np.arange(6) // 3)
    log_p = log_joints(prior, names)
    assert_targets(run(chain, [MOVES[move]], N_STEPS), log_p)
    state = ref.index_of(chain.labels[None], PARTITIONS)[0]
    assert chain.log_joint() == pytest.approx(log_p[state])


@pytest.mark.parametrize("move", MOVES)
def test_categories(move):
    prior = PoweredDirichletProcess(1.3, 0.5)
    chain = make_chain(prior, [PARTS["categorical"]], np.zeros(6, int))
    draws = run(chain, [MOVES[move]], N_STEPS)
    assert_targets(draws, log_joints(prior, ["categorical"]))
    states = ref.index_of(draws, PARTITIONS)
    assert ref.largest_z(states, softmax(log_joints(prior, [2.0]))) > ref.MOST_Z


@pytest.mark.parametrize("move", [FastGibbs(2), SplitMerge(6)], ids=class_name)
@pytest.mark.parametrize("r", [-0.5, 0, 0.5, 1, 1.5])
def test_the_gaussian_tells_one_exponent_from_the_next(r, move):
    prior = PoweredDirichletProcess(1.3, r)
    chain = make_chain(prior, [PARTS["gaussian"]], np.zeros(6, int))
    states = ref.index_of(run(chain, [move], 40_000), PARTITIONS)
    assert ref.largest_z(states, softmax(log_joints(prior, ["gaussian"]))) < ref.MOST_Z
    other = PoweredDirichletProcess(1.3, r + 0.25)
    assert ref.largest_z(states, softmax(log_joints(other, ["gaussian"]))) > ref.MOST_Z


LONG = {"init": 6, "n_sweeps": 12_000, "n_draws": 6000, "n_chains": 1, "random_state": 0}


@pytest.mark.parametrize("prior", [*PRIORS, Capped()], ids=class_name)
def test_every_prior_works_in_the_estimator(prior):
    model = InfiniteGaussianMixture(prior, BASE, **LONG).fit(TABLE[["x", "y"]])
    log_p = log_joints(prior, ["gaussian"])
    assert_targets(model.draws_[0], log_p)
    expected = log_p[ref.index_of(model.draws_[0], PARTITIONS)]
    np.testing.assert_allclose(model.trace_.log_joint, expected, rtol=1e-8)


def test_a_product_works_in_the_estimator():
    prior = PoweredDirichletProcess(1.3, 0.5)
    families = {("x", "y"): Gaussian(BASE), "visits": Poisson(1.5, 0.4)}
    model = InfiniteMixture(prior, families, **LONG).fit(TABLE[["visits", "x", "y"]])
    assert_targets(model.draws_[0], log_joints(prior, ["gaussian", "poisson"]))


def test_a_learned_concentration_is_drawn_jointly_with_the_partition():
    prior = PoweredDirichletProcess(1.3, 0.5)
    options = LONG | {"n_sweeps": 48_000, "n_draws": 3000}  # a draw for each new concentration
    model = InfiniteMixture(prior, {"colour": Categorical()}, **options).fit(TABLE[["colour"]])
    joint = softmax([log_joints(prior, [value]) for value in CONCENTRATIONS])
    assert_targets(model.draws_[0], np.log(joint.sum(axis=0)))
    steps = np.searchsorted(CONCENTRATIONS, 0.99 * model.trace_.concentration)
    assert ref.largest_z(steps, joint.sum(axis=1)) < ref.MOST_Z
    assert ref.largest_z(steps, np.full(len(joint), 1 / len(joint))) > ref.MOST_Z


def test_the_numpy_sampler_of_the_benchmarks_is_right_too():
    prior = PoweredDirichletProcess(1.3, 0.5)
    X = TABLE[["x", "y"]].to_numpy()
    rng = np.random.default_rng(0)
    draws = np.array(list(ref.plain_gibbs(X, np.zeros(6, int), prior, BASE, 3000, rng)))
    states = ref.index_of(draws, PARTITIONS)
    assert ref.largest_z(states, softmax(log_joints(prior, ["gaussian"]))) < ref.MOST_Z
    other = PoweredDirichletProcess(1.3, 1.5)
    assert ref.largest_z(states, softmax(log_joints(other, ["gaussian"]))) > ref.MOST_Z


def test_split_merge_reports_each_change():
    chain = make_chain(PoweredDirichletProcess(), [PARTS["poisson"]], np.zeros(6, int))
    n_accepted = 0
    for _ in range(200):
        before = chain.n_clusters
        report = SplitMerge(1).step(chain)
        assert report == (1, abs(chain.n_clusters - before))
        n_accepted += report.accepted
    assert 0 < n_accepted < 200


def test_gibbs_reports_the_rows_that_moved():
    """Under two chairs a table and no cost to open, a row from a full table must leave it."""
    frame = pd.DataFrame({"visits": [0, 0, 1000, 1000]})
    chain = make_chain(Capped(2), [(Poisson(1, 1e-3), frame)], np.array([0, 1, 2, 2]))
    assert Gibbs(5).step(chain) == (20, 1)
