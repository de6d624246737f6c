"""A summary of many draws that keeps apart the groups that the draws agree on.

When two groups overlap, one cluster is nearer to each draw than any split is, because each draw
cuts the border in its own way. So the partition of least variation of information (VI) merges them,
however sure the posterior is that there are two. Divided by the entropy of the pair of partitions,
VI no longer favours few clusters: one cluster is then as far as can be from any split. We choose by
that measure, among majority votes that start from the least-VI partition and from single draws.
"""

import numpy as np
from scipy.special import xlogy

from ..support.compiling import Array, kernel
from .draws import overlaps
from .estimate import least_vi, spaced_draws
from .labels import relabel

N_BALLOTS = 6  # evenly spaced draws, each of which lends its labels to a vote
VOTING_ROUNDS = 3


def consensus(ids: Array) -> Array:
    """Return the summary of draws that `cluster_ids` has numbered, and `thinned`."""
    # The least-VI partition is put to the vote too. It leaves a point that is torn between several
    # clusters alone, though no draw does.
    ballots = [least_vi(ids), *spaced_draws(ids, N_BALLOTS)]
    candidates = [majority_vote(ids, labels) for labels in ballots]
    return min(candidates, key=lambda labels: mean_normalised_vi(ids, labels))


def majority_vote(ids: Array, labels: Array) -> Array:
    """Give each drawn cluster its commonest label, and then each point its commonest one."""
    for _ in range(VOTING_ROUNDS):
        names = overlaps(ids, labels).argmax(axis=1)
        labels = np.empty(len(ids), np.int64)
        _most_frequent(ids, names, np.zeros(names.max() + 1, np.int64), labels)
    return relabel(labels)


@kernel
def _most_frequent(ids: Array, names: Array, votes: Array, out: Array) -> None:
    for i in range(len(ids)):
        winner = names[ids[i, 0]]
        for drawn in ids[i]:
            votes[names[drawn]] += 1
            if votes[names[drawn]] > votes[winner]:
                winner = names[drawn]
        for drawn in ids[i]:
            votes[names[drawn]] = 0
        out[i] = winner


def mean_normalised_vi(ids: Array, labels: Array) -> float:
    """Return the mean over draws of VI over the joint entropy, which lies from 0 to 1."""
    n_points = len(ids)
    table = overlaps(ids, labels)
    draw_of_id = np.searchsorted(ids[0], np.arange(len(table)), side="right") - 1
    cells = np.nonzero(table)
    joint = np.bincount(draw_of_id[cells[0]], _entropy_terms(table[cells], n_points))
    drawn = np.bincount(draw_of_id, _entropy_terms(table.sum(axis=1), n_points))
    own = _entropy_terms(np.bincount(labels), n_points).sum()
    return float(np.mean((2 * joint - drawn - own) / np.where(joint > 0, joint, 1)))


def _entropy_terms(counts: Array, total: int) -> Array:
    return -xlogy(counts / total, counts / total)
