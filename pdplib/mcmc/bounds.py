"""Ceilings and floors on the weights of the fast sweep, fast_gibbs.py.

They need no logarithm, and the ceilings are found for a block of 32 rows at once. The symbols are
those of families/gaussian/clusters.py. Here `peak` and `member_peak` are the densities at d = 0
times the prior's weight, in units of the base's density there.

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

from ..families.clusters import EMPTY
from ..families.gaussian.clusters import new_block
from ..support import lanes
from ..support.compiling import Array, inlined, with_methods
from ..support.lanes import LANES, Lanes, load, repeat, store
from .chain import Chain

POWER_BITS = 5
CEILING_POWER = 2**POWER_BITS - 1  # the largest m
FLOOR_POWER = 1024  # M: ten squarings

# Rounding must never tighten a bound.
LARGEST_LOG_PEAK = 300  # a higher one is taken as infinite, which only raises the ceiling
LARGEST_LOG_MEMBER_PEAK = 700  # a higher one would overflow, and this only lowers the floor
LEAST_TOTAL = 1e-150  # covers ceilings that underflow to 0: none exceeds exp(300) / 1e308
TOTAL_MARGIN = 1 + 1e-12  # covers the digits lost in taking a ceiling from the total
LEVER_MARGIN = 1e-9  # covers the error in y, which matters near 1

GaussianState = Any  # a State whose clusters are GaussianClusters


@with_methods
class Workspace(NamedTuple):
    """What is known of the present block of rows. Each of its rows is a lane."""

    block: Array  # the rows' coordinates
    darts: Array  # (lane,): uniform numbers
    distances: Array  # (slot, lane)
    ceilings: Array  # (slot, lane)
    totals: Array  # (1, lane): at least the sum of all choices' ceilings
    peaks: Array  # (slot,)
    member_peaks: Array  # (slot,)
    levers: Array  # (slot,)
    log_weights: Array  # (slot,): for the exact step


def new_workspace(chain: Chain) -> Workspace:
    """Return room for the bounds on this chain's clusters."""
    n_slots = len(chain.partition.slots)
    return Workspace(
        block=new_block(chain.family_clusters[0]),
        darts=np.empty(LANES),
        distances=lanes.zeros(n_slots),
        ceilings=lanes.zeros(n_slots),
        totals=lanes.zeros(1),
        peaks=np.empty(n_slots),
        member_peaks=np.empty(n_slots),
        levers=np.zeros(n_slots),
        log_weights=np.empty(n_slots),
    )


@inlined
def bound_block(state: GaussianState, rows: Array, work: Workspace) -> None:
    """Take up new rows, and find all their ceilings."""
    for lane in range(len(rows)):
        state.clusters.put_in_block(rows[lane], work.block, lane)
    total = repeat(LEAST_TOTAL)
    for k in state.partition.choices():
        _bound_cluster(state, k, work)
        total = total + load(work.ceilings, k)
    store(work.totals, 0, total * TOTAL_MARGIN)


@inlined
def renew_bounds(state: GaussianState, k: int, work: Workspace) -> None:
    """Follow a change to cluster k. A free slot has ceilings of 0."""
    rest = load(work.totals, 0) * TOTAL_MARGIN - load(work.ceilings, k)
    if k == EMPTY or state.partition.sizes[k] > 0:
        find_peaks(state, k, work)
        _bound_cluster(state, k, work)
    else:
        store(work.ceilings, k, repeat(0.0))
    store(work.totals, 0, (rest + load(work.ceilings, k)) * TOTAL_MARGIN)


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
def find_peaks(state: GaussianState, k: int, work: Workspace) -> None:
    """Note what the bounds on cluster k need that is the same for every row."""
    log_weight = log_peak(state, k)
    work.peaks[k] = np.exp(log_weight) if log_weight < LARGEST_LOG_PEAK else np.inf
    if state.partition.sizes[k] > 1:
        work.levers[k] = state.clusters.lever(k)
        work.member_peaks[k] = np.exp(min(log_member_peak(state, k), LARGEST_LOG_MEMBER_PEAK))
    else:  # a row that sits alone always takes the exact step
        work.member_peaks[k] = 0.0


@inlined
def log_peak(state: GaussianState, k: int) -> float:
    """Return the log of `peak`."""
    if k == EMPTY:
        return state.prior.log_open[state.partition.n_clusters()]
    log_density = state.clusters.scalars[k]["log_peak"] - state.clusters.scalars[EMPTY]["log_peak"]
    return state.prior.log_join[state.partition.sizes[k]] + log_density


@inlined
def log_member_peak(state: GaussianState, k: int) -> float:
    """Return the log of `member_peak`."""
    log_density = state.clusters.member_log_peak(k) - state.clusters.scalars[EMPTY]["log_peak"]
    return state.prior.log_join[state.partition.sizes[k] - 1] + log_density


@inlined
def _whole_power(base: Lanes, exponent: int) -> Lanes:
    """Raise to a power by repeated squaring, with no branch for the processor to guess.

    An overflow may give NaN. The dart then misses, as it does on a line that is infinite.
    """
    result = repeat(1.0)
    for place in range(POWER_BITS):
        bit = float((exponent >> place) & 1)
        result = result * (bit * base + (1.0 - bit))
        base = base * base
    return result


@inlined
def surely_stays(state: GaussianState, old: int, lane: int, work: Workspace) -> bool:
    """Whether the lane's dart falls below the floor under its own weight."""
    y = min(work.levers[old] * work.distances[old, lane] + LEVER_MARGIN, 1.0)
    q = state.clusters.scalars[old]["power"] - 1
    s = q * y * (1 - y / 2) / (1 - y)
    own_floor = work.member_peaks[old] * max(1 - s / FLOOR_POWER, 0.0) ** FLOOR_POWER
    others_ceiling = work.totals[0, lane] - work.ceilings[old, lane]
    return work.darts[lane] * (own_floor + others_ceiling) < own_floor
