"""What several clusterings of a stream agree on.

A long stream has thousands of clusters, and each meets only a few of another draw's. So the tables
here are sparse, and the cost is linear, where those of `partitions.votes` would be quadratic.
"""

import numpy as np
from scipy import sparse

from ..partitions.labels import relabel
from ..support.compiling import Array

VOTING_ROUNDS = 3


def vote(ids: Array) -> Array:
    """Return labels for draws that `cluster_ids` has numbered.

    We start from the groups that no draw divides. In each round a drawn cluster takes the commonest
    label of its documents, and then a document takes the commonest label of its clusters.
    """
    labels = np.zeros(len(ids), np.int64)
    for drawn in ids.T:
        labels = relabel(labels * (drawn.max() + 1) + drawn)
    documents = np.arange(len(ids))[:, None]
    for _ in range(VOTING_ROUNDS):
        names = _commonest(ids, labels[:, None])
        labels = _commonest(documents, names[ids])
    return relabel(labels)


def doubt(ids: Array, labels: Array) -> Array:
    """Return the share of draws that put each document elsewhere than its label does.

    Either its cluster there mostly bears another label, or its label is mostly in another cluster.
    """
    names = _commonest(ids, labels[:, None])
    is_outnumbered = names[ids] != labels[:, None]
    is_split_off = np.transpose([_commonest(labels, drawn)[labels] != drawn for drawn in ids.T])
    return np.mean(is_outnumbered | is_split_off, axis=1)


def _commonest(groups: Array, values: Array) -> Array:
    """Return the commonest value in each of the groups 0, 1, ..."""
    groups, values = np.broadcast_arrays(groups, values)
    table = sparse.csr_array((np.ones(groups.size, np.int64), (groups.ravel(), values.ravel())))
    # The table's own argmax would loop in Python. These keys order by count, and then by value.
    width = table.shape[1]
    keys = table.indices - width * table.data
    return np.minimum.reduceat(keys, table.indptr[:-1]) % width
