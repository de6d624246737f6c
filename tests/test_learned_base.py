"""Geweke's joint-distribution test of the whole default sampler, on data taken as prepared.

A state and data that are drawn from the model are a draw from the posterior. Exact moves keep
them so, and then no summary of the state drifts.
"""

import numpy as np
import pytest
from scipy import stats

from pdplib import ChineseRestaurantProcess, Gaussian
from pdplib.families.clusters import EMPTY
from pdplib.families.gaussian import learning
from pdplib.families.gaussian.base_measure import Base, tail_rate
from pdplib.families.gaussian.rows import pack
from pdplib.families.gaussian.tails import TAIL_DOFS
from pdplib.mcmc.chain import Chain, Model
from pdplib.mcmc.redraw_base import RedrawBase
from pdplib.mcmc.sampler import gibbs_for
from pdplib.mcmc.split_merge import SplitMerge

N = 8
D = 2
PRIOR = ChineseRestaurantProcess(1.0)
MOST_Z = 4


def draw_base(rng, mistake):
    kappas = D / learning.SEPARATION * learning.KAPPA_SHARES
    density = stats.gamma.pdf(kappas, learning.SHAPE, scale=1 / learning.RATE)
    chances = kappas * density  # on a geometric grid
    kappa = rng.choice(kappas, p=chances / chances.sum())
    dof = D + 1 + D * rng.choice(learning.EXTRA_DOF)
    rho = D + 1 + D * rng.choice(learning.EXTRA_RHO)
    shape = 8 * learning.SHAPE if mistake == "wider spreads" else learning.SHAPE
    spreads = rng.gamma(shape, 1 / learning.RATE, D)
    typical = stats.wishart.rvs(rho, np.diag(spreads) / rho, random_state=rng)
    if mistake == "a diagonal scale":
        typical = np.diag(np.diag(typical))
    return Base(np.zeros(D), kappa, dof, dof * typical, spreads=spreads)


def draw_from_the_model(rng, hides, mistake):
    base = draw_base(rng, mistake)
    weights = np.ones(N)
    if hides and (rng.random() < 0.5 or mistake == "tails always"):
        t = rng.choice(TAIL_DOFS)
        base = base._replace(tail_dof=t)
        weights = rng.chisquare(t, N) / tail_rate(t, D)

    labels = PRIOR.sample(N, random_state=rng)
    noise = rng.normal(size=(N, D))
    X = np.empty((N, D))
    for k in set(labels):
        root = np.linalg.cholesky(stats.invwishart.rvs(base.dof, base.scale, random_state=rng))
        white = rng.normal(size=D) / np.sqrt(base.kappa) + noise / np.sqrt(weights)[:, None]
        X[labels == k] = white[labels == k] @ root.T

    family = Gaussian(tails=hides)
    family.prepare(X, rng)
    rows = X
    if hides:
        is_gap = noise > 0.5 if mistake == "gaps not at random" else rng.random((N, D)) < 0.25
        rows = pack(np.where(is_gap, np.nan, X), weighted=True)
        rows[:, :D] = X
        rows[:, D] = weights
    return Chain(Model.of(PRIOR, [family], [rows]), labels, [base], rng)


def summaries(chain):
    """Functions of the state, alone and with the data."""
    base = chain.bases[0]
    clusters = chain.state.clusters
    values = clusters.rows[:, :D]
    variances = np.diag(base.scale) / base.dof
    reach = np.mean(values**2, axis=0) * base.kappa / variances
    logs = np.log([base.kappa, base.dof, *base.spreads, *variances, *reach])
    correlation = base.scale[0, 1] / base.dof / np.sqrt(variances.prod())
    log_dets = clusters.scalars["log_det"]
    scatter = log_dets[chain.partition.occupied()].mean() - log_dets[EMPTY]
    shared = [*logs, *logs**2, correlation**2, chain.n_clusters, scatter, chain.log_joint()]
    if clusters.rows.shape[1] == D:
        return np.array(shared)
    log_weights = np.log(clusters.rows[:, D])
    tails = [1 / base.tail_dof, base.tail_dof < np.inf, log_weights.mean(), log_weights.std()]
    return np.array([*shared, *tails, np.sum(values / np.sqrt(variances))])


def largest_drift(n_runs, hides, mistake=None):
    rng = np.random.default_rng(0)
    changes = []
    for _ in range(n_runs):
        chain = draw_from_the_model(rng, hides, mistake)
        before = summaries(chain)
        for _ in range(3):
            RedrawBase().step(chain)
            SplitMerge(2).step(chain)
            gibbs_for(chain, 1).step(chain)
        changes.append(summaries(chain) - before)
    return np.max(np.abs(np.mean(changes, axis=0) / stats.sem(changes)))


@pytest.mark.parametrize("hides", [False, True], ids=["plain", "with tails and gaps"])
def test_a_draw_from_the_model_stays_one(hides):
    assert largest_drift(2000, hides) < MOST_Z


@pytest.mark.parametrize(
    "mistake", ["wider spreads", "a diagonal scale", "tails always", "gaps not at random"]
)
def test_a_draw_from_another_model_drifts(mistake):
    assert largest_drift(250, hides=True, mistake=mistake) > MOST_Z
