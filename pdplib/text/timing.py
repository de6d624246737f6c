"""The clock's part of the Dirichlet-Hawkes process: what a cluster's members give at a time.

Documents that arrive together share a tick. A cluster's members are a chain back through the
history, with one link for each tick, so a burst costs no more than one document.
"""

import math
from typing import NamedTuple

import numpy as np

from ..support import series
from ..support.compiling import Array, allocating, inlined

DEFAULT_MEANS = (0, 8, 32, 96)  # in typical gaps between documents
DEFAULT_SDS = (4, 8, 24, 48)
SDS_TO_CLOSE = 5  # past the last bump, after which a cluster takes no more documents
SDS_TO_FORGET = 9  # and after which a bump is below rounding
SDS_IN_A_TICK = 0.001  # of the narrowest bump
N_PRIOR_DRAWS = 512  # of kernel weights, over which each cluster keeps a posterior
LARGEST_EXPONENT = 600  # of a bump's tail: beyond it lies underflow

NO_LINK = -1
# A link of a chain: a tick, how many members came in it, and the link of the tick before.
LINK = np.dtype([("tick", np.int32), ("count", np.int32), ("earlier", np.int32)])


class Kernels(NamedTuple):
    """The Gaussian bumps, and the spans of time that follow from them."""

    means: Array  # (bump,)
    sds: Array  # (bump,)
    closes: float  # the age of its last member at which a cluster closes
    forgets: float  # the age at which a document adds nothing to an intensity
    tick: float  # documents that are no further apart count as simultaneous
    prior_draws: Array  # (bump, draw): kernel weights from the flat Dirichlet prior


def make_kernels(means: Array, sds: Array, rng: np.random.Generator) -> Kernels:
    """Return the kernels with bumps at these lags and of these widths."""
    return Kernels(
        means=means,
        sds=sds,
        closes=float(max(means + SDS_TO_CLOSE * sds)),
        forgets=float(max(means + SDS_TO_FORGET * sds)),
        tick=float(SDS_IN_A_TICK * min(sds)),
        prior_draws=rng.dirichlet(np.ones(len(means)), N_PRIOR_DRAWS).T.copy(),
    )


def typical_gap(elapsed: Array) -> float:
    """Return the mean gap in the middle of the stream, or more on a clock with coarse steps."""
    steps = np.diff(np.unique(elapsed))
    if len(steps) == 0:
        return 1.0
    early, late = np.quantile(elapsed, [0.1, 0.9])
    mean_gap = (late - early) / (0.8 * (len(elapsed) - 1))
    return float(max(mean_gap, np.median(steps) / 16))  # the kernels then span about 20 steps


@allocating
def bumps(kernels: Kernels, ages: Array) -> Array:
    """Return each Gaussian bump's density at each age: an array (age, bump)."""
    densities = np.empty((len(kernels.means), len(ages)))
    for bump in range(len(kernels.means)):
        mean = kernels.means[bump]
        sd = kernels.sds[bump]
        height = 1 / (sd * math.sqrt(2 * math.pi))
        for j in range(len(ages)):
            z = (ages[j] - mean) / sd
            densities[bump, j] = height * series.exp(-min(z * z / 2, LARGEST_EXPONENT))
    return densities.T


@inlined
def add_excitations(
    links: Array, heads: Array, clusters: Array, felt: Array, tick: int, out: Array
) -> None:
    """Add to out[cluster] the bumps of its members. `felt` has those of the ticks up to this one.

    `heads` holds each cluster's last link. It is overwritten, and so is `clusters`. The chains are
    walked abreast, a link of each in turn, so that their waits for memory overlap.
    """
    oldest = tick + 1 - len(felt)
    n_walking = len(clusters)
    while n_walking > 0:
        n_kept = 0
        for j in range(n_walking):
            members = links[np.uint64(heads[j])]  # unsigned indices are faster in a kernel
            if members["tick"] < oldest:
                continue
            cluster = np.uint64(clusters[j])
            count = members["count"]
            row = np.uint64(members["tick"] - oldest)
            for bump in range(out.shape[1]):
                out[cluster, bump] += count * felt[row, bump]
            heads[n_kept] = members["earlier"]
            clusters[n_kept] = cluster
            n_kept += members["earlier"] != NO_LINK
        n_walking = n_kept


@inlined
def extend_chain(links: Array, last: int, new: int, tick: int) -> None:
    """Write the link `new`, which adds one member to the chain that ends at `last`."""
    links[new]["tick"] = tick
    if last != NO_LINK and links[last]["tick"] == tick:
        links[new]["count"] = links[last]["count"] + 1
        links[new]["earlier"] = links[last]["earlier"]
    else:
        links[new]["count"] = 1
        links[new]["earlier"] = last
