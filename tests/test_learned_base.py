"""Geweke's joint-distribution test of the whole default sampler, on data taken as prepared."""

import numpy as np
import pytest
from scipy import stats

from pdplib import ChineseRestaurantProcess, Gaussian
from pdplib.families.clusters import EMPTY
from pdplib.families.gaussian import learning
from pdplib.mcmc.chain import Chain, Model
from pdplib.mcmc.fast_gibbs import FastGibbs
from pdplib.mcmc.redraw_base import RedrawBase
from pdplib.mcmc.split_merge import SplitMerge

N = 8
D = 2
PRIOR = ChineseRestaurantProcess(1.0)


def draw_from_the_model(rng, shape):
    kappas = D / learning.SEPARATION * learning.KAPPA_SHARES
    chances = kappas * stats.gamma.pdf(kappas, shape, scale=1 / learning.RATE)  # a geometric grid
    kappa = rng.choice(kappas, p=chances / chances.sum())
    dof = D + 1 + D * rng.choice(learning.EXTRA_DOF)
    base = learning.diagonal_base(kappa, dof, rng.gamma(shape, 1 / learning.RATE, D))

    labels = PRIOR.sample(N, random_state=rng)
    X = np.empty((N, D))
    for k in set(labels):
        root = np.linalg.cholesky(stats.invwishart.rvs(dof, base.scale, random_state=rng))
        white_centre = rng.normal(size=D) / np.sqrt(kappa)
        X[labels == k] = (white_centre + rng.normal(size=(np.sum(labels == k), D))) @ root.T
    family = Gaussian()
    family.prepare(X, rng)
    return Chain(Model.of(PRIOR, [family], [X]), labels, [base], rng)


def summaries(chain):
    """Functions of the state, alone and with the data."""
    base = chain.bases[0]
    clusters = chain.state.clusters
    spreads = np.diag(base.scale) / base.dof
    reach = np.mean(clusters.rows**2, axis=0) * base.kappa / spreads
    logs = np.log([base.kappa, base.dof, *spreads, *reach])
    log_dets = clusters.scalars["log_det"]
    scatter = log_dets[chain.partition.occupied()].mean() - log_dets[EMPTY]
    return np.array([*logs, *logs**2, chain.n_clusters, scatter, chain.log_joint()])


@pytest.mark.parametrize(("shape", "runs"), [(learning.SHAPE, 2500), (4 * learning.SHAPE, 500)])
def test_a_draw_from_the_model_stays_one_after_the_updates(shape, runs):
    rng = np.random.default_rng(0)
    changes = []
    for _ in range(runs):
        chain = draw_from_the_model(rng, shape)
        before = summaries(chain)
        for move in [RedrawBase(), SplitMerge(2), FastGibbs()] * 3:
            move.step(chain)
        changes.append(summaries(chain) - before)
    largest = np.max(np.abs(np.mean(changes, axis=0) / stats.sem(changes)))
    assert (largest < 4) == (shape == learning.SHAPE)
