"""The draw of one token's topic, which LDA's fit and its transform share.

A topic's weight is an outer factor, which the present document or word keeps at hand, times an
inner factor, which is looked up. The weights of 32 topics are multiplied at once: topic k is the
lane k % LANES of the row k // LANES.

Most tokens keep their topic. So a token stays in the counts unless it moves, and the weight of its
own topic, which must leave it out, is given apart.
"""

from typing import NamedTuple

import numpy as np

from ..support import lanes
from ..support.compiling import Array, inlined
from ..support.lanes import LANES, Lanes, count_at_most, cumulative, load, prefetch, store

UNDRAWN = 2**16 - 1  # the topic of a token before the first sweep
LOOK_AHEAD = 4  # tokens: about as long as memory takes to answer
FACTORS_PER_LINE = lanes.CACHE_LINE // 4

# MASKS[lane] is 1 in every lane but that one, and MASKS[LANES] is 1 in all.
MASKS = 1 - np.eye(LANES + 1, LANES)


class Tokens(NamedTuple):
    """Every occurrence of a word, grouped by the outer side: by document, or by word."""

    starts: Array  # (outer + 1,)
    inner: Array  # (token,) of uint32. Unsigned indices are faster in a kernel
    topics: Array  # (token,) of uint32


class Workspace(NamedTuple):
    """What is known of the present outer document or word."""

    counts: Array  # (topic,)
    factors: Array  # (row, lane): the outer factors, and 0 past the last topic
    unused: Array  # those factors, were it to have no tokens
    lane_ends: Array  # (1, lane): a token's weights, summed within each lane and then along them
    masks: Array


def new_workspace(n_topics: int) -> Workspace:
    """Return a workspace of zeros."""
    return Workspace(
        counts=np.zeros(n_topics, np.int64),
        factors=lanes.zeros(n_lane_rows(n_topics)),
        unused=lanes.zeros(n_lane_rows(n_topics)),
        lane_ends=lanes.zeros(1),
        masks=MASKS,
    )


def n_lane_rows(n_topics: int) -> int:
    """Return how many rows of LANES hold this many topics."""
    return (n_topics + LANES - 1) // LANES


def in_lanes(factors: Array) -> Array:
    """Lay out an array (inner, topic) in rows of LANES, as float32 so that more fit in cache."""
    n_inner, n_topics = factors.shape
    n_rows = n_lane_rows(n_topics)
    rows = lanes.zeros(n_inner * n_rows, np.float32)
    rows.reshape(n_inner, n_rows * LANES)[:, :n_topics] = factors
    return rows


@inlined
def count_topics(topics: Array, counts: Array) -> None:
    """Write how many of these tokens each topic has."""
    counts[:] = 0
    for k in topics:
        if k != UNDRAWN:
            counts[k] += 1


@inlined
def look_ahead(tokens: Tokens, token: int, inner_factors: Array, work: Workspace) -> int:
    """Start to fetch the inner factors of a later token, and return that token."""
    later = min(token + LOOK_AHEAD, len(tokens.inner) - 1)
    first = tokens.inner[later] * len(work.factors) * LANES
    prefetch(inner_factors, first)  # the first row's two lines apart, as in `other_weights`
    prefetch(inner_factors, first + FACTORS_PER_LINE)
    for k in range(LANES, work.factors.size, FACTORS_PER_LINE):
        prefetch(inner_factors, first + k)
    return later


@inlined
def row_weights(inner_factors: Array, inner: int, old: int, row: int, work: Workspace) -> Lanes:
    """Return the weights of one row of topics, with 0 for the token's own."""
    mask = load(work.masks, old % LANES if old // LANES == row else LANES)
    return load(work.factors, row) * mask * load(inner_factors, inner * len(work.factors) + row)


@inlined
def other_weights(inner_factors: Array, inner: int, old: int, work: Workspace) -> Lanes:
    """Return the weights of all other topics, summed over those that share a lane."""
    # The first row is taken apart, as it is often the only one and a loop is slow to enter.
    weights = row_weights(inner_factors, inner, old, 0, work)
    for row in range(1, len(work.factors)):
        weights = weights + row_weights(inner_factors, inner, old, row, work)
    return weights


@inlined
def topic_at(
    target: float, weights: Lanes, inner_factors: Array, inner: int, old: int, work: Workspace
) -> int:
    """Find the lane of `other_weights` that covers `target`, and then the topic in that lane."""
    n_topics = len(work.counts)
    lane_ends = cumulative(weights)
    store(work.lane_ends, 0, lane_ends)
    last_lane = min(n_topics, LANES) - 1
    lane = min(count_at_most(lane_ends, target), last_lane)  # rounding could overshoot
    if n_topics <= LANES:
        return lane
    if lane > 0:
        target -= work.lane_ends[0, lane - 1]

    topic = lane
    for row in range((n_topics - 1 - lane) // LANES):
        weight = work.factors[row, lane] * inner_factors[inner * len(work.factors) + row, lane]
        target -= 0.0 if row * LANES + lane == old else weight
        topic += LANES * int(target >= 0)
    return topic
