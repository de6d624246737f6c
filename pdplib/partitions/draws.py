"""Many draws of a partition, and what can be counted in them."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import gen_batches

from ..support.checks import check_limit
from ..support.compiling import Array, kernel
from .labels import relabel

MOST_POINTS = 20_000  # of a co-clustering matrix, which then takes 3.2 GB
MOST_OVERLAPS = 5 * 10**7  # entries in a table, which with the search's copy takes 600 MB
COMPARISONS_PER_CALL = 10**8  # a few hundredths of a second: Ctrl-C is heard between calls


def cluster_ids(draws: ArrayLike) -> Array:
    """Number the clusters of all draws in one sequence: an array (point, draw) of these ids."""
    draws = _checked(draws)
    draws = draws.reshape(-1, draws.shape[-1])
    ids = np.empty(draws.shape[::-1], np.int32)
    n_used = 0
    for number, draw in enumerate(draws):
        labels = relabel(draw)
        ids[:, number] = n_used + labels
        n_used += labels.max() + 1
    return ids


def _checked(draws: ArrayLike) -> Array:
    draws = np.asarray(draws)
    if draws.ndim < 2 or draws.size == 0:
        raise ValueError(f"draws must have shape (..., draw, point), got {draws.shape}.")
    return draws


def thinned(ids: Array) -> Array:
    """Drop draws, if there are thousands of clusters, until their `overlaps` fit in memory."""
    n_draws = ids.shape[1]
    sizes = np.diff(ids[0], append=ids[:, -1].max() + 1)  # a draw's first point has its first id
    if n_draws == 1 or int(sizes.sum()) * int(sizes.max()) <= MOST_OVERLAPS:
        return ids
    return thinned(cluster_ids(ids.T[1::2]))


def overlaps(ids: Array, labels: Array) -> Array:
    """Count the points that each drawn cluster (row) shares with each label (column)."""
    table = np.zeros((ids[:, -1].max() + 1, labels.max() + 1), np.int32)
    _count_overlaps(ids, labels, table)
    return table


@kernel
def _count_overlaps(ids: Array, labels: Array, table: Array) -> None:
    for i in range(len(ids)):
        for drawn in ids[i]:
            table[drawn, labels[i]] += 1


def point_uncertainty(ids: Array, labels: Array) -> Array:
    """Return the share of draws in which a point's cluster mostly bears another label."""
    majority_label = overlaps(ids, labels).argmax(axis=1)
    n_elsewhere = sum(majority_label[drawn] != labels for drawn in ids.T)
    return n_elsewhere / ids.shape[1]


def coclustering(draws: ArrayLike) -> Array:
    """Return the share of draws in which each pair of points shares a cluster.

    Parameters
    ----------
    draws : array (..., draw, point)
        Labels, for at most 20,000 points: pass a subset of more.

    Returns
    -------
    array (point, point)
    """
    draws = _checked(draws)
    n_points = draws.shape[-1]
    check_limit("The number of points of a co-clustering matrix", n_points, MOST_POINTS)
    ids = cluster_ids(draws)
    together = np.empty((n_points, n_points))
    for rows in gen_batches(n_points, COMPARISONS_PER_CALL // ids.size + 1):
        share_together(ids[rows], ids, together[rows])
    return together


@kernel
def share_together(some_ids: Array, ids: Array, out: Array) -> None:
    """Fill some rows of the co-clustering matrix."""
    n_draws = ids.shape[1]
    for i in range(len(some_ids)):
        for j in range(len(ids)):
            count = 0
            for draw in range(n_draws):
                count += some_ids[i, draw] == ids[j, draw]
            out[i, j] = count / n_draws
