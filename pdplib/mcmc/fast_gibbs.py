"""The Gibbs sweep for one Gaussian family: the chain of gibbs.py, with most of its work skipped.

Most rows stay where they are. A row stays when its uniform number u is below

    own / (own + others),

where `own` is its weight in its present cluster and `others` the sum of its other weights. Given
a floor under `own` and a ceiling over `others`, that ratio can only be lower. So if u is below it
even then, the row stays, and we never need its true weights. Otherwise it takes the exact step
with the same u. Either way it chooses as it would in gibbs.py.

The bounds need no logarithm, and the ceilings are found for a block of 32 rows at once. The
symbols are those of families/gaussian/clusters.py. Here `peak` and `member_peak` are the
densities at d = 0 times the prior's weight, in units of the base's density there.

**Ceiling.** A row at distance d from another cluster has the weight

    peak / (1 + x)^p,  with x = shrink * d and p = power.

For a whole number 1 <= m <= p, Bernoulli's inequality gives (1 + x)^(p / m) >= 1 + p x / m. So the
weight is at most peak / (1 + p x / m)^m, and a whole power takes only a few multiplications.

**Floor.** A row at distance d from its own cluster has the weight

    member_peak * (1 - y)^q,  with y = lever * d and q = power - 1.

Now -log(1 - y) is the integral from 0 to y of the convex 1 / (1 - t). The trapezoid rule overstates
it, as y (1 - y / 2) / (1 - y). Call q times that s. Then (1 - y)^q >= exp(-s) >= (1 - s / M)^M,
for any M >= s.
"""

from typing import Any, NamedTuple

import numpy as np

from ..families.clusters import EMPTY, UNSEATED
from ..families.gaussian.clusters import LEAST_REMAINDER, new_block
from ..support import lanes
from ..support.compiling import Array, inlined, kernel, with_methods
from ..support.lanes import LANES, Lanes, load, repeat, store
from .chain import Chain
from .gibbs import NEGLIGIBLE, Gibbs, choose, shuffle

CEILING_POWER = 32  # the largest m: five squarings
FLOOR_POWER = 1024  # M: ten squarings

# Rounding must never tighten a bound.
LARGEST_LOG_PEAK = 300  # a higher one is taken as infinite, which only raises the ceiling
LARGEST_LOG_MEMBER_PEAK = 700  # a higher one would overflow, and this only lowers the floor
LEAST_TOTAL = 1e-150  # covers ceilings that underflow to 0: none exceeds exp(300) / 1e308
TOTAL_MARGIN = 1 + 1e-12  # covers the digits lost in taking a row's own ceiling from the total
LEVER_MARGIN = 1e-9  # covers the error in y, which matters near 1

GaussianState = Any  # a State whose clusters are GaussianClusters


@with_methods
class Workspace(NamedTuple):
    """What is known of the present block of rows. Each of its rows is a lane."""

    block: Array  # the rows' coordinates
    uniforms: Array  # (lane,)
    distances: Array  # (slot, lane)
    ceilings: Array  # (slot, lane)
    totals: Array  # (1, lane): the ceilings summed over all choices
    peaks: Array  # (slot,)
    member_peaks: Array  # (slot,)
    levers: Array  # (slot,)
    is_stale: Array  # (slot,): whether the cluster has changed since all the above were found
    log_weights: Array  # (slot,): for the exact step


class FastGibbs(Gibbs):
    """`Gibbs` for a chain whose clusters are `GaussianClusters`."""

    def visit_rows(self, chain: Chain, order: Array, start: int, stop: int) -> tuple[int, int]:
        state = chain.state
        n_slots = len(state.partition.slots)
        work = Workspace(
            block=new_block(chain.family_clusters[0]),
            uniforms=np.empty(LANES),
            distances=lanes.zeros(n_slots),
            ceilings=lanes.zeros(n_slots),
            totals=lanes.zeros(1),
            peaks=np.empty(n_slots),
            member_peaks=np.empty(n_slots),
            levers=np.zeros(n_slots),
            is_stale=np.ones(n_slots, bool),
            log_weights=np.empty(n_slots),
        )
        return _visit_rows(state, order, start, stop, work, chain.rng)


@kernel
def _visit_rows(
    state: GaussianState,
    order: Array,
    start: int,
    stop: int,
    work: Workspace,
    rng: np.random.Generator,
) -> tuple[int, int]:
    visit = start
    n_moved = 0
    while visit < stop and state.partition.has_room():
        position = visit % len(order)
        if position == 0:
            shuffle(order, rng)
        rows = order[position : position + LANES]
        for lane in range(len(rows)):
            work.uniforms[lane] = rng.random()
        for lane in range(len(rows)):
            state.clusters.put_in_block(rows[lane], work.block, lane)
        n_moved += _visit_block(state, rows, work)
        visit += len(rows)
    return visit, n_moved


@inlined
def _visit_block(state: GaussianState, rows: Array, work: Workspace) -> int:
    """Reseat a block of rows in turn, and return how many moved."""
    partition = state.partition
    n_moved = 0
    changed = False
    for lane in range(len(rows)):
        if lane == 0 or changed:
            _bound_block(state, lane == 0, work)

        i = rows[lane]
        old = partition.labels[i]
        n_clusters = partition.n_clusters()
        if old != UNSEATED and _surely_stays(state, old, lane, work):
            changed = False
            continue
        changed = _exact_step(state, i, lane, work)
        if changed:
            new = partition.labels[i]
            n_moved += new != old
            work.is_stale[new] = True
            if old != UNSEATED:
                work.is_stale[old] = True
            # The prior's weight for a new cluster may depend on K.
            work.is_stale[EMPTY] |= partition.n_clusters() != n_clusters
    return n_moved


@inlined
def _bound_block(state: GaussianState, block_is_new: bool, work: Workspace) -> None:
    """Total the ceilings, after renewing those that a new block or a changed cluster outdates."""
    total = repeat(LEAST_TOTAL)
    for k in state.partition.choices():
        if work.is_stale[k]:
            _find_peaks(state, k, work)
        if work.is_stale[k] or block_is_new:
            _bound_cluster(state, k, work)
        work.is_stale[k] = False
        total = total + load(work.ceilings, k)
    store(work.totals, 0, total * TOTAL_MARGIN)


@inlined
def _bound_cluster(state: GaussianState, k: int, work: Workspace) -> None:
    """Find every lane's distance from cluster k, and the ceiling on its weight there."""
    distances = state.clusters.block_distances(k, work.block)
    store(work.distances, k, distances)

    cluster = state.clusters.scalars[k]
    m = int(min(cluster["power"], CEILING_POWER))  # if it is 0, the ceiling is the peak
    slope = cluster["shrink"] * cluster["power"] / max(m, 1)
    store(work.ceilings, k, work.peaks[k] / _whole_power(1.0 + slope * distances, m))


@inlined
def _find_peaks(state: GaussianState, k: int, work: Workspace) -> None:
    unit = state.clusters.scalars[EMPTY]["log_peak"]
    size = state.partition.sizes[k]
    if k == EMPTY:
        log_prior = state.prior.log_open[state.partition.n_clusters()]
    else:
        log_prior = state.prior.log_join[size]
    log_peak = log_prior + state.clusters.scalars[k]["log_peak"] - unit
    work.peaks[k] = np.exp(log_peak) if log_peak < LARGEST_LOG_PEAK else np.inf

    if size > 1:
        work.levers[k] = state.clusters.lever(k)
        log_member_peak = state.prior.log_join[size - 1] + state.clusters.member_log_peak(k) - unit
        work.member_peaks[k] = np.exp(min(log_member_peak, LARGEST_LOG_MEMBER_PEAK))
    else:  # a row that sits alone always takes the exact step
        work.member_peaks[k] = 0.0


@inlined
def _whole_power(base: Lanes, exponent: int) -> Lanes:
    """Raise to a power by repeated squaring."""
    result = repeat(1.0)
    while exponent > 0:
        if exponent & 1:
            result = result * base
        base = base * base
        exponent >>= 1
    return result


@inlined
def _surely_stays(state: GaussianState, old: int, lane: int, work: Workspace) -> bool:
    y = min(work.levers[old] * work.distances[old, lane] + LEVER_MARGIN, 1.0)
    q = state.clusters.scalars[old]["power"] - 1
    s = q * y * (1 - y / 2) / (1 - y)
    own_floor = work.member_peaks[old] * max(1 - s / FLOOR_POWER, 0.0) ** FLOOR_POWER
    others_ceiling = work.totals[0, lane] - work.ceilings[old, lane]
    return work.uniforms[lane] * (own_floor + others_ceiling) < own_floor


@inlined
def _exact_step(state: GaussianState, i: int, lane: int, work: Workspace) -> bool:
    """Do as `reseat` does, from the distances at hand, and return whether any cluster changed.

    Unless that would lose digits, the row is taken out only if it moves.
    """
    clusters = state.clusters
    old = state.partition.labels[i]
    taken_out = False
    log_density_in_old = 0.0
    if state.partition.is_alone_in(old):
        log_density_in_old = clusters.log_density_at(EMPTY, work.distances[EMPTY, lane])
    elif old != UNSEATED:
        remainder = 1 - work.levers[old] * work.distances[old, lane]
        if remainder > LEAST_REMAINDER:
            q = clusters.scalars[old]["power"] - 1
            log_density_in_old = clusters.member_log_peak(old) + q * np.log(remainder)
        else:  # the shortcut would lose digits
            state.take_out(i)
            taken_out = True
            log_density_in_old = clusters.log_predictive(old, i)

    _write_log_weights(state, old, log_density_in_old, lane, work)
    new = choose(state.partition, old, work.log_weights, work.uniforms[lane])
    if not taken_out:
        if new == old:
            return False
        state.take_out(i)
    state.put_in(i, new)
    return True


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
