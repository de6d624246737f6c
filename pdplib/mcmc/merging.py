"""The steps of a merge, which split_merge.py and evidence.py share."""

import numpy as np

from ..support.compiling import Array, inlined
from .state import State


@inlined
def list_rows(labels: Array, a: int, b: int, out: Array) -> int:
    """Write the rows of clusters a and b at the start of `out`, and return how many there are."""
    n_found = 0
    for i in range(len(labels)):
        # Every row is written, and only a member is kept: that is faster than a branch.
        out[n_found] = i
        n_found += (labels[i] == a) | (labels[i] == b)
    return n_found


@inlined
def merge_in_free_slot(state: State, a: int, b: int, members: Array) -> int:
    """Add the smaller cluster's rows to a copy of the larger, and return the copy's slot."""
    partition = state.partition
    larger = a if partition.sizes[a] > partition.sizes[b] else b
    merged = partition.free()[2]  # the first two are for the sides of a split
    state.clusters.copy(larger, merged)
    for i in members:
        if partition.labels[i] != larger:
            state.clusters.add(merged, i)
    return merged


@inlined
def log_split_over_merged(state: State, a: int, b: int, merged: int) -> float:
    """Return the log posterior of the present partition, less that with a and b merged."""
    partition = state.partition
    log_split = state.prior.log_open[partition.n_clusters() - 1]
    for k in a, b:
        log_split += log_factor(state, k, partition.sizes[k])
    return log_split - log_factor(state, merged, partition.sizes[a] + partition.sizes[b])


@inlined
def carry_out_merge(state: State, a: int, merged: int, members: Array) -> None:
    """Make cluster a the merged one."""
    state.clusters.copy(merged, a)
    for i in members:
        state.partition.move_row(i, a)


@inlined
def log_factor(state: State, k: int, size: int) -> float:
    """Return the log of one cluster's factor in the posterior: its prior weight and likelihood."""
    return state.prior.log_table[size] + state.clusters.log_marginal(k)


@inlined
def log_sigmoid(log_odds: float) -> float:
    """Turn log odds into a log chance, in a form that cannot overflow."""
    return min(log_odds, 0.0) - np.log(1 + np.exp(-abs(log_odds)))
