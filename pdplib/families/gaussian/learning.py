"""The prior on the base measure, and a Gibbs step for it.

On scaled columns the base has mean 0 and the scale matrix dof * S, so that S is a cluster's typical
covariance. A large dof makes all clusters share it, and a small one lets each have its own. In turn

    S ~ Wishart(rho, diag(spreads) / rho).

A large rho holds its correlations near zero, and a small one frees them. dof and rho are uniform
on grids. Each spread is Gamma(SHAPE, RATE), and so is kappa, but kept to a grid.

References
----------
Görür and Rasmussen (2010), Dirichlet process Gaussian mixture models: choice of the base
distribution.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ...support.compiling import Array
from ...support.sampling import draw_index
from .base_measure import Base
from .clusters import GaussianClusters

SHAPE = 0.5
RATE = 0.5
# kappa lies on a fine grid that ends at D / SEPARATION, so that a centre's squared distance from
# the origin, in its cluster's own widths, averages SEPARATION or more. Were it less, clusters
# could coincide, and one pass for many.
SEPARATION = 40
KAPPA_SHARES = 2 ** -np.arange(0, 60, 1 / 8)
# Values of (dof - D - 1) / D, and of (rho - D - 1) / D. Any higher, and S would barely move.
EXTRA_DOF = 2 ** np.arange(0, 7.1, 1 / 3)
EXTRA_RHO = 2 ** np.arange(-3, 7.1, 1 / 2)
N_STRETCHES = 8  # of S, that are weighed along with each dof
FIRST_EXTRA_DOF = 8  # over 2 D: a chain's first clusters are alike in shape, but not bound to be


class Parameters(NamedTuple):
    """A draw of each cluster's centre and covariance."""

    factors: Array  # (cluster, D, D): the precision matrix is factor.T @ factor
    white_centres: Array  # (cluster, D): factor @ centre


def first_base(residuals: Array, n_clusters: int) -> Base:
    """Return a base like the starting clusters, given each row less its cluster's mean."""
    n_rows, n_columns = residuals.shape
    scatter = residuals.T @ residuals
    n_free = n_rows - n_clusters + 1
    spreads = (np.diag(scatter) + 0.01) / n_free  # positive, even among singletons
    scatter /= np.sqrt(np.outer(spreads, spreads))
    # Shrink as if up to D further rows had shown no correlation. That widens the narrow directions,
    # so then rescale the whole to fit the rows again.
    n_further = n_columns * _roundness(scatter, n_free)
    correlations = (scatter + n_further * np.eye(n_columns)) / (n_free + n_further)
    sum_of_distances = np.trace(np.linalg.solve(correlations, scatter))
    spreads *= (sum_of_distances + n_columns) / ((n_free + 1) * n_columns)
    spreads = spreads.clip(max=1)
    typical = correlations * np.sqrt(np.outer(spreads, spreads))
    kappa = min(spreads.mean(), n_columns / SEPARATION)
    dof = 2 * n_columns + FIRST_EXTRA_DOF
    return Base(np.zeros(n_columns), kappa, dof, dof * typical, spreads=spreads)


def _roundness(scatter: Array, n_free: int) -> float:
    """Return 1 for a ball, and nearly 0 for a pancake, in the directions that the rows can span."""
    variances = np.linalg.eigvalsh(scatter)[::-1][: max(n_free - 1, 1)].clip(min=1e-12)
    return np.exp(np.log(variances).mean()) / variances.mean()


def next_base(
    base: Base, clusters: GaussianClusters, slots: Array, rng: np.random.Generator
) -> tuple[Base, Parameters]:
    """Draw dof and the size of S with the clusters' parameters integrated out; then the rest."""
    # A cluster's Psi is Psi_0 plus what its rows added, and Psi_0 is dof * S. If that grows by the
    # factor 1 + c, Psi becomes Psi + c Psi_0. Whitened by W that is I + c share, where `share` is
    # the base's part of Psi.
    whiteners = clusters.whiteners[slots]
    white_roots = whiteners @ np.linalg.cholesky(base.scale)
    shares = white_roots @ white_roots.mT
    sizes = clusters.scalars["n"][slots]
    dof, stretch = _draw_dof_and_stretch(base, sizes, np.linalg.eigvalsh(shares), rng)
    growth = stretch * dof / base.dof
    change = np.linalg.cholesky(np.eye(len(base.mean)) + (growth - 1) * shares)
    parameters = draw_parameters(clusters, slots, np.linalg.solve(change, whiteners), dof, rng)

    kappa = _draw_kappa(parameters.white_centres, rng)
    stacked = np.concatenate(parameters.factors)
    spreads = stretch * base.spreads
    typical, rho = _draw_typical(dof * stacked.T @ stacked, len(slots) * dof, spreads, rng)
    spreads = _draw_spreads(spreads, np.diag(typical), rho, rng)
    return base._replace(kappa=kappa, dof=dof, scale=dof * typical, spreads=spreads), parameters


def draw_parameters(
    clusters: GaussianClusters, slots: Array, whiteners: Array, dof: float, rng: np.random.Generator
) -> Parameters:
    """A precision is Wishart(nu, inverse(Psi)), and a centre Normal(m, covariance / kappa)."""
    scalars = clusters.scalars[slots]
    means = clusters.means[slots]
    factors = bartlett(dof + scalars["n"], means.shape[1], rng).mT @ whiteners
    kappas = clusters.kappa_0 + scalars["weight_sum"]
    noise = rng.standard_normal(means.shape) / np.sqrt(kappas)[:, None]
    return Parameters(factors, (factors @ means[..., None])[..., 0] + noise)


def _draw_dof_and_stretch(
    base: Base, sizes: Array, shares: Array, rng: np.random.Generator
) -> tuple[float, float]:
    """Draw dof, and a factor on both S and the spreads. `shares` are the eigenvalues.

    If clusters differ in width, a low dof wants S near the narrowest, and a high one near their
    mean. So neither moves far alone. The factors are rungs of a ladder, with 1 at a random one.
    """
    n_clusters, n_columns = shares.shape
    shares = shares.clip(1e-300, 1).ravel()
    grid = n_columns + 1 + n_columns * EXTRA_DOF
    rung = 1 / (n_columns * np.sqrt(n_clusters))  # about the spread of the factor's logarithm
    log_stretches = rung * (np.arange(N_STRETCHES) - rng.integers(N_STRETCHES))
    stretches = np.exp(log_stretches)
    log_prior = SHAPE * n_columns * log_stretches - RATE * base.spreads.sum() * stretches

    before = grid[:, None]  # from here the axes are (dof, cluster or stretch, column)
    after = before + sizes
    log_gammas = _log_gamma_terms(after[..., None], n_columns).sum(axis=(1, 2))
    log_gammas -= n_clusters * _log_gamma_terms(before, n_columns).sum(axis=1)
    growths = before / base.dof * stretches
    log_bases = before * (len(shares) * np.log(growths) + np.log(shares).sum())
    log_changes = np.log1p((growths[..., None] - 1) * shares)
    log_posteriors = log_changes @ after.repeat(n_columns, axis=1)[..., None]
    log_p = log_prior + log_gammas[:, None] + (log_bases - log_posteriors[..., 0]) / 2
    row, column = divmod(int(draw_index(log_p.ravel(), rng)), N_STRETCHES)
    return grid[row], stretches[column]


def _log_gamma_terms(dofs: Array, n_columns: int) -> Array:
    """Summed along the last axis, these are a Wishart's log normaliser, but for a constant."""
    return gammaln((dofs - np.arange(n_columns)) / 2)


def bartlett(dofs: Array, n_columns: int, rng: np.random.Generator) -> Array:
    """Return a triangular A for each dof, such that A A' is Wishart(dof, I)."""
    factors = np.tril(rng.standard_normal((len(dofs), n_columns, n_columns)), -1)
    diagonal = np.arange(n_columns)
    factors[:, diagonal, diagonal] = np.sqrt(rng.chisquare(dofs[:, None] - diagonal))
    return factors


def _draw_kappa(white_centres: Array, rng: np.random.Generator) -> float:
    """The centres are Normal(0, 1 / kappa), so kappa's law is a gamma, kept to its grid.

    The grid is geometric, so a point's chance is its density times kappa.
    """
    shape = SHAPE + white_centres.size / 2
    rate = RATE + np.sum(white_centres**2) / 2
    grid = white_centres.shape[1] / SEPARATION * KAPPA_SHARES
    return grid[draw_index(shape * np.log(grid) - rate * grid, rng)]


def _draw_typical(
    evidence: Array, total_dof: float, spreads: Array, rng: np.random.Generator
) -> tuple[Array, float]:
    """Draw rho with S integrated out, and then S.

    The precisions give S the likelihood det(S)^(total_dof / 2) exp(-trace(evidence S) / 2). In
    units of the spreads, its law is then Wishart(rho + total_dof, inverse(rho I + evidence)).
    """
    n_columns = len(spreads)
    units = np.sqrt(np.outer(spreads, spreads))
    strengths, axes = np.linalg.eigh(evidence * units)
    strengths = strengths.clip(min=0)
    grid = n_columns + 1 + n_columns * EXTRA_RHO
    before = grid[:, None]
    after = before + total_dof
    log_gammas = _log_gamma_terms(after, n_columns) - _log_gamma_terms(before, n_columns)
    log_dets = before * np.log(before) - after * np.log(before + strengths)
    rho = grid[draw_index(np.sum(log_gammas + log_dets / 2, axis=1), rng)]

    root = (
        axes / np.sqrt(rho + strengths) @ bartlett(np.array([rho + total_dof]), n_columns, rng)[0]
    )
    return root @ root.T * units, rho


def _draw_spreads(present: Array, variances: Array, rho: float, rng: np.random.Generator) -> Array:
    """Propose from the inverse gamma that is all of the law but exp(-RATE spread), and correct."""
    proposed = rho * variances / 2 / rng.standard_gamma(rho / 2 - SHAPE, len(present))
    accepted = rng.standard_exponential(len(present)) > RATE * (proposed - present)
    return np.where(accepted, proposed, present)
