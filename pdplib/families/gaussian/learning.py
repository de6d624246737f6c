"""The prior on the base measure, and a Gibbs step for it.

On scaled columns the base has mean 0 and the scale matrix dof * diag(spreads). kappa and each
spread are Gamma(SHAPE, RATE) a priori, kappa being kept to a grid, and (dof - D - 1) / D is uniform
on EXTRA_DOF.

References
----------
Görür and Rasmussen (2010), Dirichlet process Gaussian mixture models: choice of the base
distribution.
"""

import numpy as np
from scipy.special import gammaln

from ...support.compiling import Array
from ...support.sampling import draw_index
from ..clusters import EMPTY
from .base_measure import NormalInverseWishart
from .clusters import GaussianClusters

SHAPE = 0.5
RATE = 0.5
# kappa lies on a fine grid that ends at D / SEPARATION, so that a centre's squared distance from
# the origin, in its cluster's own widths, averages SEPARATION or more. Were it less, clusters
# could coincide, and one pass for many.
SEPARATION = 40
KAPPA_SHARES = 2 ** -np.arange(0, 60, 1 / 8)
EXTRA_DOF = 2 ** np.arange(0, 7.1, 1 / 3)  # any higher, and the spreads would barely move


def diagonal_base(kappa: float, dof: float, spreads: Array) -> NormalInverseWishart:
    """Return the base under which a cluster's variances are near `spreads`."""
    return NormalInverseWishart(np.zeros(len(spreads)), kappa, dof, np.diag(dof * spreads))


def first_base(rows: Array, labels: Array) -> NormalInverseWishart:
    """Return a base with the variances found within the starting clusters."""
    n, d = rows.shape
    sizes = np.bincount(labels)
    means = np.transpose([np.bincount(labels, column) / sizes for column in rows.T])
    scatter = np.sum((rows - means[labels]) ** 2, axis=0)
    spreads = (scatter + 0.01) / (n - len(sizes) + 1)  # positive, even among singletons
    spreads = spreads.clip(max=1)
    kappa = min(spreads.mean(), d / SEPARATION)
    return diagonal_base(kappa, 2 * d + 8, spreads)


def next_base(
    clusters: GaussianClusters, slots: Array, rng: np.random.Generator
) -> NormalInverseWishart:
    """Draw dof with the clusters' parameters integrated out; then those; then the rest.

    In the symbols of clusters.py, a cluster's precision is Wishart(nu, inverse(Psi)), and its
    centre is Normal(m, covariance / kappa).
    """
    sizes = clusters.scalars["n"][slots]
    base_roots = 1 / np.diag(clusters.whiteners[EMPTY])

    # The singular values of W Psi_0^(1/2) are the -1/2 powers of the eigenvalues of Psi, in units
    # of Psi_0. Each eigenvalue is 1 + scatter, where scatter is all that the rows added to Psi_0.
    # Psi_0 is proportional to dof, so under another dof it would be dof / present dof + scatter.
    _, singular_values, axes = np.linalg.svd(clusters.whiteners[slots] * base_roots)
    scatters = np.maximum(singular_values.clip(min=1e-30) ** -2 - 1, 0)
    dof = _draw_dof(clusters.dof_0, sizes, scatters, rng)

    # Each cluster's precision matrix is factor @ factor.T.
    lengths = np.sqrt(dof / clusters.dof_0 + scatters)
    inverse_roots = (axes.mT / lengths[:, None]) @ axes
    factors = inverse_roots @ _bartlett(dof + sizes, len(base_roots), rng) / base_roots[:, None]

    # Each cluster's centre, in its own widths.
    means = clusters.means[slots]
    noise = rng.standard_normal(means.shape) / np.sqrt(clusters.kappa_0 + sizes)[:, None]
    white_centres = (means[:, None] @ factors)[:, 0] + noise

    kappa = _draw_kappa(white_centres, rng)
    spreads = _draw_spreads(dof, factors, rng)
    return diagonal_base(kappa, dof, spreads)


def _draw_dof(present: float, sizes: Array, scatters: Array, rng: np.random.Generator) -> float:
    """Weigh each value on the grid by the clusters' marginal likelihood."""
    d = scatters.shape[1]
    grid = d + 1 + d * EXTRA_DOF
    before = grid[:, None, None]  # the axes are (grid, cluster, column)
    after = before + sizes[:, None]
    log_gammas = gammaln((after - np.arange(d)) / 2) - gammaln((before - np.arange(d)) / 2)
    log_dets = before * np.log(before / present) - after * np.log(before / present + scatters)
    log_p = np.sum(log_gammas + log_dets / 2, axis=(1, 2))
    return grid[draw_index(log_p, rng)]


def _bartlett(dofs: Array, d: int, rng: np.random.Generator) -> Array:
    """Return a triangular A for each dof, such that A A' is Wishart(dof, I)."""
    factors = np.tril(rng.standard_normal((len(dofs), d, d)), -1)
    diagonal = np.arange(d)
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


def _draw_spreads(dof: float, factors: Array, rng: np.random.Generator) -> Array:
    """The gamma prior is conjugate to the Wishart law of the precisions."""
    summed_precisions = np.sum(factors**2, axis=(0, 2))
    shape = SHAPE + len(factors) * dof / 2
    rates = RATE + dof * summed_precisions / 2
    return rng.gamma(shape, size=len(rates)) / rates
