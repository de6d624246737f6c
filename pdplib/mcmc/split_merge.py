"""Split-merge moves by sequential allocation, for any family.

Pick two rows, the anchors. If they share a cluster, propose to split it: each anchor starts a
side, and the other members are dealt to the sides one by one, in random order, by the Gibbs rule.
If the anchors sit apart, propose to merge their clusters. With q the chance of that deal, let

    A = p(split) / p(merged) / q.

A split is accepted with probability min(1, A), and a merge with min(1, 1 / A). For a merge, q is
the chance that a split would deal exactly the present two clusters. The anchors and the order of
the deal are as likely before a move as after it, so they cancel from A.

A proposal is built in free slots, so a rejected one leaves nothing to undo.

References
----------
Dahl and Newcomb (2022), Sequentially allocated merge-split samplers for conjugate Bayesian
nonparametric models.
"""

from typing import NamedTuple

import numpy as np

from ..families.clusters import EMPTY
from ..support.compiling import Array, inlined, kernel, with_methods
from .chain import Chain, Move, Report
from .gibbs import swap_with_later
from .merging import (
    carry_out_merge,
    list_rows,
    log_factor,
    log_sigmoid,
    log_split_over_merged,
    merge_in_free_slot,
)
from .state import State

MOST_CANDIDATES = 2000  # for the second anchor
DRAW_SIDES = True
KEEP_SIDES = False
ROWS_PER_CALL = 5_000_000  # each proposal scans all rows, and Ctrl-C is heard between calls


class SplitMerge(Move):
    """Make `n_proposals` proposals. In a fit, `tune` sets that number."""

    name = "split-merge"

    def __init__(self, n_proposals: int = 1) -> None:
        self.n_proposals = n_proposals

    def tune(self, chain: Chain) -> None:
        """Make about as much work as the sweeps between two steps."""
        k = chain.n_clusters
        for_splits = k
        for_merges = min(k * k // 50, 4 * k)  # the more clusters, the rarer a pair worth merging
        for_small_tables = int(np.clip(3000 // chain.model.n_rows, 1, 10))  # where all is cheap
        self.n_proposals = for_splits + for_merges + for_small_tables

    def step(self, chain: Chain) -> Report:
        n_rows = chain.model.n_rows
        if n_rows == 1:
            return Report(0, 0)
        # Among many clusters, a row's neighbour takes more candidates to find. The number of
        # proposals follows K, but unlike K it cannot change during this step.
        reach = min(self.n_proposals, MOST_CANDIDATES)
        work = Workspace(
            members=np.empty(n_rows + 1, np.int64),
            side_of=np.empty(n_rows, np.int8),
            side_sizes=np.empty(2, np.int64),
        )
        n_done = 0
        n_accepted = 0
        while n_done < self.n_proposals:
            chain.make_room()
            n_wanted = min(self.n_proposals - n_done, ROWS_PER_CALL // n_rows + 1)
            proposed, accepted = _propose(chain.state, n_wanted, reach, work, chain.rng)
            n_done += proposed
            n_accepted += accepted
        return Report(n_done, n_accepted)


@with_methods
class Workspace(NamedTuple):
    """Room for one proposal. Side 0 is the first anchor's, and side 1 the second's."""

    members: Array  # room for the rows of the anchors' clusters, and one more
    side_of: Array  # (row,): where each member was dealt
    side_sizes: Array  # (2,)


@kernel
def _propose(
    state: State, n_proposals: int, reach: int, work: Workspace, rng: np.random.Generator
) -> tuple[int, int]:
    """Propose until done, or until slots run short. Return how many were made and accepted."""
    labels = state.partition.labels
    n_accepted = 0
    for n_done in range(n_proposals):
        if not state.partition.has_room():
            return n_done, n_accepted
        first, second = _draw_anchors(state, reach, rng)
        n_members = list_rows(labels, labels[first], labels[second], work.members)
        members = work.members[:n_members]
        _bring_to(0, members, first)
        _bring_to(1, members, second)
        if labels[first] == labels[second]:
            n_accepted += _try_split(state, members, work, rng)
        else:
            n_accepted += _try_merge(state, members, work, rng)
    return n_proposals, n_accepted


@inlined
def _draw_anchors(state: State, reach: int, rng: np.random.Generator) -> tuple[int, int]:
    """Draw a row, and the most like it of up to `reach` others: far clusters never merge.

    The choice must ignore the partition, or it would not cancel from A.
    """
    n_rows = len(state.partition.labels)
    first = int(rng.random() * n_rows)
    first_alone = state.partition.free()[0]
    state.clusters.copy(EMPTY, first_alone)
    state.clusters.add(first_alone, first)

    second = first
    best = -np.inf
    n_candidates = 1 + int(reach * rng.random() ** 2)  # often few, so that any pair can be drawn
    for _ in range(n_candidates):
        other = (first + 1 + int(rng.random() * (n_rows - 1))) % n_rows
        likeness = state.clusters.log_predictive(first_alone, other)
        if second == first or likeness > best:
            second = other
            best = likeness
    return first, second


@inlined
def _bring_to(position: int, members: Array, anchor: int) -> None:
    found = position
    while members[found] != anchor:
        found += 1
    members[found] = members[position]
    members[position] = anchor


@inlined
def _try_split(state: State, members: Array, work: Workspace, rng: np.random.Generator) -> bool:
    partition = state.partition
    whole = partition.labels[members[0]]
    sides = partition.free()[:2]
    log_q = _deal(state, members, DRAW_SIDES, -np.inf, work, rng)

    log_merged = log_factor(state, whole, len(members))
    log_split = state.prior.log_open[partition.n_clusters()]
    for side in range(2):
        log_split += log_factor(state, sides[side], work.side_sizes[side])
    accepted = np.log(rng.random()) < log_split - log_merged - log_q
    if not accepted:
        return False

    # `open_slot` returns the first free slot, where side 0 was built, so that is copied out first.
    state.clusters.copy(sides[0], whole)
    new = partition.open_slot()
    state.clusters.copy(sides[1], new)
    for i in members:
        if work.side_of[i] == 1:
            partition.move_row(i, new)
    return True


@inlined
def _try_merge(state: State, members: Array, work: Workspace, rng: np.random.Generator) -> bool:
    a = state.partition.labels[members[0]]
    b = state.partition.labels[members[1]]
    merged = merge_in_free_slot(state, a, b, members)
    # To accept with probability 1 / A is to accept if log q ends above this.
    least_log_q = np.log(rng.random()) + log_split_over_merged(state, a, b, merged)
    accepted = _deal(state, members, KEEP_SIDES, least_log_q, work, rng) > least_log_q
    if accepted:
        carry_out_merge(state, a, merged, members)
    return accepted


@inlined
def _deal(
    state: State,
    members: Array,
    draw_sides: bool,
    least_log_q: float,
    work: Workspace,
    rng: np.random.Generator,
) -> float:
    """Build the two sides in the first two free slots, and return log q.

    For a split each member's side is drawn. For a merge it is the one where the member now sits.
    As log q only falls, the deal ends once it reaches `least_log_q`. Most merges end so, and early.
    """
    labels = state.partition.labels
    slots = state.partition.free()
    log_q = 0.0
    for position in range(len(members)):
        if position < 2:  # an anchor, which starts its side
            side = position
            state.clusters.copy(EMPTY, slots[side])
            work.side_sizes[side] = 0
        else:
            swap_with_later(members, position, rng)
            log_odds = _log_odds_of_side_1(state, members[position], work)
            if draw_sides:
                side = int(rng.random() * (1 + np.exp(-log_odds)) < 1)
            else:
                side = int(labels[members[position]] == labels[members[1]])
            log_q += log_sigmoid(log_odds if side == 1 else -log_odds)
            if log_q <= least_log_q:
                break
        state.clusters.add(slots[side], members[position])
        work.side_sizes[side] += 1
        work.side_of[members[position]] = side
    return log_q


@inlined
def _log_odds_of_side_1(state: State, i: int, work: Workspace) -> float:
    """Compare the two sides for row i, by the Gibbs rule."""
    log_odds = 0.0
    for side in range(2):
        log_weight = state.prior.log_join[work.side_sizes[side]]
        log_weight += state.clusters.log_predictive(state.partition.free()[side], i)
        log_odds += log_weight if side == 1 else -log_weight
    return log_odds
