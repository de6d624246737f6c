"""The Gibbs sweep for one Gaussian family: the law of gibbs.py, with most of its work skipped.

Lay end to end a row's weight in its own cluster, and a ceiling over each of its other weights.
Throw a dart at that line. Within each stretch the true weight (#) comes first, and the rest is air:

    |############|#####..|##.|#......|
         own       the other choices

A dart that hits a true weight makes that choice, so each has its right share of the hits. After
a miss, the row takes an exact step with a new uniform number. Either way it chooses by the law of
gibbs.py, but a dart needs the true weights of two clusters at most.

Most rows stay, and need none: the dart falls below even a floor under the row's own weight. The
floors and ceilings are derived in bounds.py.
"""

import numpy as np

from ..families.clusters import EMPTY, UNSEATED
from ..families.gaussian.clusters import LEAST_REMAINDER
from ..support.compiling import Array, inlined, kernel
from ..support.lanes import LANES
from .bounds import (
    LEAST_TOTAL,
    GaussianState,
    Workspace,
    bound_block,
    find_peaks,
    log_member_peak,
    log_peak,
    new_workspace,
    renew_bounds,
    surely_stays,
)
from .chain import Chain
from .gibbs import NEGLIGIBLE, Gibbs, choose, shuffle

MISSED = -2  # in place of a slot


class FastGibbs(Gibbs):
    """`Gibbs` for a chain whose clusters are `GaussianClusters`."""

    def visit_rows(self, chain: Chain, order: Array, start: int, stop: int) -> tuple[int, int]:
        return _visit_rows(chain.state, order, start, stop, new_workspace(chain), chain.rng)


@kernel
def _visit_rows(
    state: GaussianState,
    order: Array,
    start: int,
    stop: int,
    work: Workspace,
    rng: np.random.Generator,
) -> tuple[int, int]:
    for k in state.partition.choices():
        find_peaks(state, k, work)
    visit = start
    n_moved = 0
    while visit < stop and state.partition.has_room():
        position = visit % len(order)
        if position == 0:
            shuffle(order, rng)
        rows = order[position : position + LANES]
        for lane in range(len(rows)):
            work.darts[lane] = rng.random()
        bound_block(state, rows, work)
        n_moved += _visit_block(state, rows, work, rng)
        visit += len(rows)
    return visit, n_moved


@inlined
def _visit_block(
    state: GaussianState, rows: Array, work: Workspace, rng: np.random.Generator
) -> int:
    """Reseat a block of rows in turn, and return how many moved."""
    partition = state.partition
    n_moved = 0
    for lane in range(len(rows)):
        i = rows[lane]
        old = partition.labels[i]
        if old != UNSEATED and surely_stays(state, old, lane, work):
            continue
        n_clusters = partition.n_clusters()
        if not _reseat(state, i, lane, work, rng):
            continue

        new = partition.labels[i]
        n_moved += new != old
        # The prior's weight for a new cluster may depend on K.
        empty = EMPTY if partition.n_clusters() != n_clusters else UNSEATED
        for k in old, new, empty:
            if k != UNSEATED:
                renew_bounds(state, k, work)
    return n_moved


@inlined
def _reseat(
    state: GaussianState, i: int, lane: int, work: Workspace, rng: np.random.Generator
) -> bool:
    """Do as `gibbs.reseat` does, from the distances at hand. Return whether a cluster changed.

    Unless that would lose digits, the row is taken out only if it moves. Rows that throw no dart
    have a floor of 0, so `surely_stays` has told nothing of them.
    """
    clusters = state.clusters
    old = state.partition.labels[i]
    new = MISSED
    taken_out = False
    log_density_in_old = 0.0
    if state.partition.is_alone_in(old):
        log_density_in_old = clusters.log_density_at(EMPTY, work.distances[EMPTY, lane])
    elif old != UNSEATED:
        remainder = 1 - work.levers[old] * work.distances[old, lane]
        if remainder > LEAST_REMAINDER:
            log_fall = (clusters.scalars[old]["power"] - 1) * np.log(remainder)
            log_density_in_old = clusters.member_log_peak(old) + log_fall
            own = np.exp(log_member_peak(state, old) + log_fall)
            new = _throw_dart(state, old, own, lane, work)
        else:  # the shortcut would lose digits
            state.take_out(i)
            taken_out = True
            log_density_in_old = clusters.log_predictive(old, i)

    if new == MISSED:
        _write_log_weights(state, old, log_density_in_old, lane, work)
        new = choose(state.partition, old, work.log_weights, rng.random())
    if not taken_out:
        if new == old:
            return False
        state.take_out(i)
    state.put_in(i, new)
    return True


@inlined
def _throw_dart(state: GaussianState, old: int, own: float, lane: int, work: Workspace) -> int:
    """Return the choice whose true weight the lane's dart hits, or MISSED."""
    others_ceiling = work.totals[0, lane] - work.ceilings[old, lane]
    place = work.darts[lane] * (own + others_ceiling) - own
    if place < 0:
        return old
    for k in state.partition.choices():
        ceiling = 0.0 if k == old else work.ceilings[k, lane]
        if place < ceiling:
            cluster = state.clusters.scalars[k]
            log_fall = -cluster["power"] * np.log(1 + cluster["shrink"] * work.distances[k, lane])
            return k if place < np.exp(log_peak(state, k) + log_fall) else MISSED
        place -= ceiling
    return MISSED  # in the margin, or on a line that overflows


@inlined
def _write_log_weights(
    state: GaussianState, old: int, log_density_in_old: float, lane: int, work: Workspace
) -> None:
    """Write each choice's log weight, or -inf where its ceiling shows it to be negligible."""
    log_weights = work.log_weights
    state.write_prior_weights(old, log_weights)
    negligible = 0.0
    if old != UNSEATED:
        log_weights[old] += log_density_in_old
        unit = state.clusters.scalars[EMPTY]["log_peak"]
        negligible = np.exp(log_weights[old] - unit - NEGLIGIBLE) - LEAST_TOTAL

    for k in state.partition.choices():
        if k == old:
            continue
        if work.ceilings[k, lane] < negligible:
            log_weights[k] = -np.inf
        else:
            log_weights[k] += state.clusters.log_density_at(k, work.distances[k, lane])
