"""Judging clusters as a mixture, whatever the labels of the rows. Only the start does this.

The log joint is a poor judge of overlapping clusters, since it charges for the label of every row
near a border. An exact merge must therefore show that a split could have dealt the rows just as
they are, and among thousands of rows that is seldom so. But by Bayes' rule

    p(data) = p(data, labels, hidden values) / p(labels, hidden values | data).

If we take the clusters as they stand, the denominator is a product over the rows. The result is a
rough evidence for a mixture of these clusters, which still charges for each one's parameters.
"""

import numpy as np

from ..support.compiling import Array, inlined, kernel
from .chain import Chain
from .gibbs import NEGLIGIBLE
from .merging import carry_out_merge, list_rows, log_split_over_merged, merge_in_free_slot
from .state import State

TRIES = 3  # merges offered to each cluster
ROWS_ASKED = 4  # of a cluster, for their second choice


def log_evidence(chain: Chain) -> float:
    """Return the rough evidence for the chain's clusters."""
    rows = np.arange(chain.model.n_rows)
    return chain.log_joint() + _surprise(chain.state, rows, chain.partition.occupied())


def merge_by_evidence(chain: Chain, margin: float) -> None:
    """Offer each cluster a few merges, and make those that raise the evidence by a margin."""
    chain.make_room()
    offers = np.tile(chain.rng.permutation(chain.partition.occupied()), TRIES)
    uniforms = chain.rng.random((len(offers), ROWS_ASKED))
    room = np.empty(chain.model.n_rows + 1, np.int64)
    _merge_each(chain.state, offers, uniforms, room, np.empty(3, np.int64), margin)


@kernel
def _surprise(state: State, rows: Array, slots: Array) -> float:
    """Return -log p(labels, hidden values | data) for rows that may choose among these slots.

    If there is only one, the rows are taken to be in it.
    """
    labels = state.partition.labels
    total = 0.0
    for i in rows:
        own = labels[i] if len(slots) > 1 else slots[0]
        state.clusters.free_hidden(labels[i], i)
        top = -np.inf
        shares = 0.0  # the sum of the weights so far, over exp(top)
        for k in slots:
            size = state.partition.sizes[k] if len(slots) > 1 else 1
            log_density = state.clusters.log_observed(k, i)
            if log_density > top:
                shares *= np.exp(top - log_density)
                top = log_density
            if log_density > top - NEGLIGIBLE:
                shares += size * np.exp(log_density - top)
        own_size = state.partition.sizes[own] if len(slots) > 1 else 1
        total += top + np.log(shares / own_size) - state.clusters.log_predictive(own, i)
    return total


@kernel
def _merge_each(
    state: State, offers: Array, uniforms: Array, room: Array, slots: Array, margin: float
) -> None:
    partition = state.partition
    for number, a in enumerate(offers):
        if partition.sizes[a] == 0 or partition.n_clusters() == 1:
            continue
        n_own = list_rows(partition.labels, a, a, room)
        b = _second_choice(state, a, room[:n_own], uniforms[number])
        members = room[: list_rows(partition.labels, a, b, room)]
        merged = merge_in_free_slot(state, a, b, members)
        slots[0] = a
        slots[1] = b
        slots[2] = merged
        loss = log_split_over_merged(state, a, b, merged)
        loss += _surprise(state, members, slots[:2]) - _surprise(state, members, slots[2:])
        if loss < -margin:
            carry_out_merge(state, a, merged, members)


@inlined
def _second_choice(state: State, a: int, members: Array, uniforms: Array) -> int:
    """Return the other cluster that comes nearest to winning any of a few of a's rows."""
    choice = a
    best = -np.inf
    for uniform in uniforms:
        i = members[int(uniform * len(members))]
        own = state.clusters.log_predictive(a, i)
        for k in state.partition.occupied():
            log_odds = np.log(state.partition.sizes[k]) + state.clusters.log_predictive(k, i) - own
            if k != a and (choice == a or log_odds > best):
                choice = k
                best = log_odds
    return choice
