"""The final clusters, on the sampler's scale: their densities, their guesses at gaps, and draws.

Without tails a cluster's predictive is exactly Student's t. With them it is a mixture over the new
row's weight, for which we take the one Student law whose 1 / degrees of freedom is the sum of the
two.
"""

import numpy as np
from scipy.special import gammaln

from ...support import lanes
from ...support.compiling import Array, kernel
from ...support.lanes import LANES, store
from ..clusters import fill
from . import hidden
from .base_measure import Base
from .clusters import GaussianClusters, gaussian_clusters, new_block
from .rows import pack


def final_clusters(base: Base, rows: Array, labels: Array) -> GaussianClusters:
    """Return the clusters of labels 0 .. K - 1, in the slots 1 .. K and without their data."""
    n_slots = labels.max() + 2
    clusters = gaussian_clusters(base, rows, n_slots)
    fill(clusters, labels + 1, np.arange(1, n_slots))

    n_columns = len(base.mean)
    scalars = clusters.scalars
    own_dofs = 2 * scalars["power"] - n_columns
    dofs = 1 / (1 / own_dofs + 1 / base.tail_dof)
    scalars["power"] = (dofs + n_columns) / 2
    scalars["shrink"] *= own_dofs / dofs
    if base.tail_dof < np.inf:
        scalars["shrink"] *= clusters.tail_dof / clusters.tail_rate  # the mean weight
    scalars["log_peak"] = gammaln(scalars["power"]) - gammaln(dofs / 2) - scalars["log_det"] / 2
    scalars["log_peak"] += n_columns / 2 * np.log(scalars["shrink"] / np.pi)
    return clusters._replace(rows=rows[:0].copy(), by_size=clusters.by_size[:1].copy())


def log_densities(clusters: GaussianClusters, values: Array) -> Array:
    """Return the log density (row, slot) of each row's observed values. NaN marks a gap."""
    log_p = np.empty((len(values), len(clusters.means)), order="F")  # as the lanes run
    _write_complete(_over(clusters, values), new_block(clusters), lanes.zeros(1), log_p)
    has_gaps = np.isnan(log_p[:, 0])
    if has_gaps.any():
        log_p_of_those = log_p[has_gaps]
        _write_with_gaps(_over(clusters, pack(values[has_gaps])), log_p_of_those)
        log_p[has_gaps] = log_p_of_those
    return log_p


def filled(clusters: GaussianClusters, k: int, values: Array) -> Array:
    """Return the values, with each gap at its centre in cluster k given the rest of its row."""
    rows = pack(values.copy())
    _fill_rows(_over(clusters, rows), k)
    return rows[:, : values.shape[1]]


def draw_values(clusters: GaussianClusters, k: int, size: int, rng: np.random.Generator) -> Array:
    """A Student variable is a Gaussian over the root of a chi-square."""
    cluster = clusters.scalars[k]
    mean = clusters.means[k]
    chi_squares = rng.chisquare(2 * cluster["power"] - len(mean), (size, 1))
    white = rng.standard_normal((size, len(mean)))
    white /= np.sqrt(cluster["shrink"] * chi_squares)
    return mean + white @ np.linalg.inv(clusters.whiteners[k].T)


def covariances(clusters: GaussianClusters) -> Array:
    """Return the inverse of each occupied cluster's mean precision."""
    roots = np.linalg.inv(clusters.whiteners[1:].mT)  # upper triangular, so nothing is pivoted
    dofs = clusters.dof_0 + clusters.scalars["n"][1:]
    return roots.mT @ roots / dofs[:, None, None]


def _over(clusters: GaussianClusters, rows: Array) -> GaussianClusters:
    """Give them other rows, and a work space of their own in case other threads predict too."""
    rows = np.require(rows, requirements=["C_CONTIGUOUS", "WRITEABLE"])
    return clusters._replace(rows=rows, work=np.empty_like(clusters.work))


@kernel
def _write_complete(clusters: GaussianClusters, block: Array, distances: Array, out: Array) -> None:
    """A row with a gap gets NaN."""
    for start in range(0, len(out), LANES):
        width = min(LANES, len(out) - start)
        for lane in range(width):
            clusters.put_in_block(start + lane, block, lane)
        for k in range(out.shape[1]):
            store(distances, 0, clusters.block_distances(k, block))
            for lane in range(width):
                out[start + lane, k] = clusters.log_density_at(k, distances[0, lane])


@kernel
def _write_with_gaps(clusters: GaussianClusters, out: Array) -> None:
    for i in range(out.shape[0]):
        for k in range(out.shape[1]):
            seen = hidden.observe(clusters, k, i)
            if seen.n_gaps > 0:  # else the NaN came of an overflow
                out[i, k] = hidden.log_student(clusters, k, seen, clusters.scalars[k]["shrink"])


@kernel
def _fill_rows(clusters: GaussianClusters, k: int) -> None:
    for i in range(len(clusters.rows)):
        hidden.fill_gaps(clusters, k, i, hidden.observe(clusters, k, i).n_gaps)
