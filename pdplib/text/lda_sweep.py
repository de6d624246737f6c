"""The collapsed Gibbs sweep of powered LDA.

A token of word w in document d takes topic k with weight

    (n_dk + document prior)^r * (n_wk + word prior)^r * (n_k + V word prior)^-r,

where the counts leave the token out. Documents and words enter alike. So either can be the outer
side, whose tokens are visited together, while the other, inner side is looked up. Every power
comes from a table, and the weights of 32 topics are multiplied at once: topic k is the lane
k % LANES of the row k // LANES.

References
----------
Griffiths and Steyvers (2004), Finding scientific topics.
"""

from typing import NamedTuple

import numpy as np

from ..support import lanes
from ..support.compiling import Array, inlined, kernel
from ..support.lanes import LANES, Lanes, count_at_most, cumulative, load, repeat, store

UNDRAWN = -1  # the topic of a token before the first sweep

# MASKS[lane] is 1 in every lane but that one, and MASKS[LANES] is 1 in all.
MASKS = 1 - np.eye(LANES + 1, LANES)


class Tokens(NamedTuple):
    """Every occurrence of a word, grouped by the outer side."""

    starts: Array  # (outer + 1,)
    inner: Array  # (token,)
    topics: Array  # (token,)


class Tables(NamedTuple):
    """The counts of the inner side, and the three factors of a weight, each by its count."""

    outer_power: Array
    inner_power: Array
    total_power: Array
    inner_counts: Array  # (inner, topic)
    inner_factors: Array  # inner_power[inner_counts], as `in_lanes` lays it out
    totals: Array  # (topic,): n_k


class Workspace(NamedTuple):
    """What is known of the present outer document or word."""

    counts: Array  # (topic,)
    factors: Array  # (row, lane): the outer factor times the total's, and 0 past the last topic
    lane_ends: Array  # (1, lane): a token's weights, summed within each lane and then along them
    masks: Array


def n_lane_rows(n_topics: int) -> int:
    """Return how many rows of LANES hold this many topics."""
    return (n_topics + LANES - 1) // LANES


def in_lanes(factors: Array) -> Array:
    """Lay out an array (inner, topic) in rows of LANES, as float32 so that more fit in cache."""
    n_inner, n_topics = factors.shape
    rows = lanes.zeros(n_inner * n_lane_rows(n_topics), np.float32)
    rows.reshape(n_inner, -1)[:, :n_topics] = factors
    return rows


def sweep(tokens: Tokens, tables: Tables, uniforms: Array, frozen: bool = False) -> None:
    """Redraw every token's topic, with one uniform number for each.

    If `frozen`, the inner factors and the totals are fixed. Every outer document then starts from
    uniforms[0], so that its result does not depend on the other documents.
    """
    n_topics = len(tables.totals)
    work = Workspace(
        counts=np.zeros(n_topics, np.int64),
        factors=lanes.zeros(n_lane_rows(n_topics)),
        lane_ends=lanes.zeros(1),
        masks=MASKS,
    )
    _sweep(tokens, tables, uniforms, frozen, work)


@kernel
def _sweep(tokens: Tokens, tables: Tables, uniforms: Array, frozen: bool, work: Workspace) -> None:
    for outer in range(len(tokens.starts) - 1):
        start = tokens.starts[outer]
        stop = tokens.starts[outer + 1]
        _count_outer(tokens.topics[start:stop], tables, work)
        for token in range(start, stop):
            inner = tokens.inner[token]
            old = tokens.topics[token]

            # The token is taken out of the counts only if it moves. Its own topic comes first.
            own = _own_weight(inner, old, frozen, tables, work)
            lane_ends = cumulative(_other_weights(inner, old, tables, work))
            store(work.lane_ends, 0, lane_ends)
            uniform = uniforms[token - start if frozen else token]
            target = uniform * (own + work.lane_ends[0, LANES - 1]) - own
            if target < 0:
                continue

            new = _topic_at(target, lane_ends, inner, old, tables, work)
            tokens.topics[token] = new
            if old != UNDRAWN:
                _count(inner, old, -1, frozen, tables, work)
            _count(inner, new, 1, frozen, tables, work)


@inlined
def _count_outer(topics: Array, tables: Tables, work: Workspace) -> None:
    work.counts[:] = 0
    for k in topics:
        if k != UNDRAWN:
            work.counts[k] += 1
    for k in range(len(work.counts)):
        _refresh_factor(k, tables, work)


@inlined
def _refresh_factor(k: int, tables: Tables, work: Workspace) -> None:
    factor = tables.outer_power[work.counts[k]] * tables.total_power[tables.totals[k]]
    work.factors[k // LANES, k % LANES] = factor


@inlined
def _own_weight(inner: int, old: int, frozen: bool, tables: Tables, work: Workspace) -> float:
    """Return the weight of the token's present topic, from counts that are each one lower."""
    if old == UNDRAWN:
        return 0.0
    outer_factor = tables.outer_power[work.counts[old] - 1]
    if frozen:
        row = inner * len(work.factors) + old // LANES
        return outer_factor * tables.inner_factors[row, old % LANES]
    total_factor = tables.total_power[tables.totals[old] - 1]
    return outer_factor * total_factor * tables.inner_power[tables.inner_counts[inner, old] - 1]


@inlined
def _other_weights(inner: int, old: int, tables: Tables, work: Workspace) -> Lanes:
    """Return the weights of all other topics, summed over those that share a lane."""
    n_rows = len(work.factors)
    weights = repeat(0.0)
    for row in range(n_rows):
        mask = load(work.masks, old % LANES if old // LANES == row else LANES)
        inner_factors = load(tables.inner_factors, inner * n_rows + row)
        weights = weights + load(work.factors, row) * mask * inner_factors
    return weights


@inlined
def _topic_at(
    target: float, lane_ends: Lanes, inner: int, old: int, tables: Tables, work: Workspace
) -> int:
    """Find the lane that covers `target`, and then the topic within that lane."""
    n_topics = len(work.counts)
    last_lane = min(n_topics, LANES) - 1
    lane = min(count_at_most(lane_ends, target), last_lane)  # rounding could overshoot
    if lane > 0:
        target -= work.lane_ends[0, lane - 1]

    topic = lane
    for row in range((n_topics - 1 - lane) // LANES):
        weight = (
            work.factors[row, lane] * tables.inner_factors[inner * len(work.factors) + row, lane]
        )
        target -= 0.0 if row * LANES + lane == old else weight
        topic += LANES * int(target >= 0)
    return topic


@inlined
def _count(inner: int, k: int, change: int, frozen: bool, tables: Tables, work: Workspace) -> None:
    work.counts[k] += change
    if not frozen:
        tables.totals[k] += change
        tables.inner_counts[inner, k] += change
        row = inner * len(work.factors) + k // LANES
        tables.inner_factors[row, k % LANES] = tables.inner_power[tables.inner_counts[inner, k]]
    _refresh_factor(k, tables, work)
