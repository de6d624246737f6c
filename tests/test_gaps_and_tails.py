"""Gaps and tails against the enumerated posterior of five rows, and predictions against SciPy."""

from functools import cache

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, multigammaln, softmax

from pdplib import Gaussian, InfiniteGaussianMixture, NormalInverseWishart, PoweredDirichletProcess
from pdplib.families.gaussian.base_measure import tail_rate
from pdplib.mcmc.gibbs import Gibbs
from pdplib.mcmc.redraw_base import RedrawBase
from pdplib.mcmc.redraw_hidden import RedrawHidden
from pdplib.mcmc.split_merge import SplitMerge

from . import reference as ref
from .chains import make_chain, run

WHOLE = np.array([[0, 0, 0.3], [0.5, 0.2, 0], [2.6, 1.4, -2], [0.4, 2.9, 1], [-0.9, 0.4, 0.2]])
HOLED = WHOLE.copy()
HOLED[3:, [0, 2]] = np.nan  # the same columns in each row, which leaves a closed form
SEEN = [1]
SCALE = np.array([[1.2, 0.6, -0.4], [0.6, 0.9, 0.1], [-0.4, 0.1, 1.0]])
BASE = NormalInverseWishart(np.array([0.2, 0.1, 0]), 0.5, 7, SCALE)
PRIOR = PoweredDirichletProcess(1.3, 0.5)
PARTITIONS = ref.all_partitions(5)
TABLES = {"whole": WHOLE, "holed": HOLED, "filled": np.where(np.isnan(HOLED), 1, HOLED)}
N_WEIGHTS = 8000


def log_marginal_given(weights, points, columns):
    """Of some columns of the points, for each row of weights."""
    offsets = (points - BASE.mean)[:, columns]
    n, d = offsets.shape
    dof = BASE.dof - (len(SCALE) - d)
    before = SCALE[np.ix_(columns, columns)]
    kappas = BASE.kappa + weights.sum(axis=1)
    totals = weights @ offsets
    after = before + np.einsum("si,ia,ib->sab", weights, offsets, offsets, optimize=True)
    after -= totals[:, :, None] * totals[:, None] / kappas[:, None, None]
    log_p = multigammaln((dof + n) / 2, d) - multigammaln(dof / 2, d)
    log_p += (dof * np.linalg.slogdet(before)[1] - (dof + n) * np.linalg.slogdet(after)[1]) / 2
    return log_p + d / 2 * (np.log(weights / np.pi).sum(axis=1) + np.log(BASE.kappa / kappas))


@cache
def log_marginal(table, t, rows):
    """The seen column of all rows, then the others given it. Weights are averaged over."""
    points = TABLES[table][list(rows)]
    weights = np.ones((1, len(rows)))
    if t:
        quantiles = stats.qmc.Halton(len(rows), rng=0).random(N_WEIGHTS)
        weights = stats.chi2.ppf(quantiles, t) / tail_rate(t, len(SCALE))
    is_whole = ~np.isnan(points).any(axis=1)
    log_p = log_marginal_given(weights, points, SEEN)
    log_p += log_marginal_given(weights[:, is_whole], points[is_whole], [0, 1, 2])
    log_p -= log_marginal_given(weights[:, is_whole], points[is_whole], SEEN)
    return logsumexp(log_p) - np.log(len(log_p))


def posterior(table, t):
    log_p = []
    for labels in PARTITIONS:
        clusters = [tuple(np.flatnonzero(labels == k)) for k in set(labels)]
        log_likelihood = sum(log_marginal(table, t, rows) for rows in clusters)
        log_p.append(ref.log_reseating_weight(PRIOR, labels) + log_likelihood)
    return softmax(log_p)


# A split or a merge holds the hidden values fixed, so other moves must renew them.
MOVES = {"gibbs": [Gibbs(2)], "split-merge": [SplitMerge(6), RedrawBase(), RedrawHidden()]}


@pytest.mark.parametrize("moves", MOVES)
@pytest.mark.parametrize(
    ("table", "t", "wrong"),
    [("holed", False, ("filled", False)), ("whole", 3, ("whole", 8)), ("holed", 3, ("holed", 8))],
    ids=["gaps", "tails", "both"],
)
def test_the_posterior_of_partitions(table, t, wrong, moves):
    chain = make_chain(PRIOR, [(Gaussian(BASE, tails=t), TABLES[table])], np.zeros(5, int))
    states = ref.index_of(run(chain, MOVES[moves], 10_000), PARTITIONS)
    assert ref.largest_z(states, posterior(table, t)) < ref.MOST_Z
    assert ref.largest_z(states, posterior(*wrong)) > ref.MOST_Z


@pytest.mark.parametrize("seen", [[0], [1], [2], [0, 2], [1, 2]])
def test_a_new_rows_gaps_are_integrated_out_and_guessed(seen):
    points = np.vstack([WHOLE, WHOLE + 4])
    model = InfiniteGaussianMixture(PRIOR, BASE, n_draws=3, random_state=0).fit(points)
    assert model.n_clusters_ > 1
    new = np.full(3, np.nan)
    new[seen] = 2.2

    densities = []
    centres = []
    is_fitted = []
    for mass, rows in ref.components(model, points):
        mean, shape, df = ref.student(rows, BASE)
        seen_shape = shape[np.ix_(seen, seen)]
        densities.append(mass * stats.multivariate_t(mean[seen], seen_shape, df).pdf(new[seen]))
        centres.append(mean + shape[:, seen] @ np.linalg.solve(seen_shape, (new - mean)[seen]))
        is_fitted.append(len(rows) > 0)
    assert model.score([new]) == pytest.approx(np.log(sum(densities)))
    assert model.density([new])["mean"][0] == pytest.approx(sum(densities))
    expected = np.average(centres, axis=0, weights=np.multiply(densities, is_fitted))
    np.testing.assert_allclose(model.impute([new])[0], expected)
