"""The collapsed Gibbs sweep of powered LDA.

A token of word w in document d takes topic k with weight

    (n_dk + document prior)^r * (n_wk + word prior)^r * (n_k + V word prior)^-r,

where the counts leave the token out. Documents and words enter alike. So either can be the outer
side, whose tokens are visited together, while the other, inner side is looked up. Every power
comes from a table.

References
----------
Griffiths and Steyvers (2004), Finding scientific topics.
"""

from typing import NamedTuple

import numpy as np

from ..support.compiling import Array, inlined, kernel
from ..support.lanes import LANES, load, prefetch, store, total
from .topic_draw import (
    UNDRAWN,
    Tokens,
    Workspace,
    count_topics,
    look_ahead,
    new_workspace,
    other_weights,
    topic_at,
)


class Tables(NamedTuple):
    """The counts of the inner side, and the three factors of a weight, each by its count."""

    outer_power: Array
    inner_power: Array
    total_power: Array
    inner_counts: Array  # (inner, topic)
    inner_factors: Array  # inner_power[inner_counts], as `in_lanes` lays it out
    totals: Array  # (topic,): n_k


def sweep(tokens: Tokens, tables: Tables, uniforms: Array) -> None:
    """Redraw every token's topic, with one uniform number for each."""
    _sweep(tokens, tables, uniforms, new_workspace(len(tables.totals)))


@kernel
def _sweep(tokens: Tokens, tables: Tables, uniforms: Array, work: Workspace) -> None:
    for k in range(len(work.counts)):
        _refresh_factor(k, tables, work)
    for outer in range(len(tokens.starts) - 1):
        start = tokens.starts[outer]
        stop = tokens.starts[outer + 1]
        if start == stop:
            continue
        _take_up(tokens.topics[start:stop], tables, work)

        for token in range(start, stop):
            later = look_ahead(tokens, token, tables.inner_factors, work)
            _prefetch_counts(tokens.inner[later], tokens.topics[later], tables)
            inner = tokens.inner[token]
            old = tokens.topics[token]
            own = _own_weight(inner, old, tables, work)
            others = other_weights(tables.inner_factors, inner, old, work)
            target = uniforms[token] * (own + total(others)) - own
            if target < 0:
                continue

            new = topic_at(target, others, tables.inner_factors, inner, old, work)
            tokens.topics[token] = new
            if old != UNDRAWN:
                _count(inner, old, -1, tables, work)
            _count(inner, new, 1, tables, work)


@inlined
def _prefetch_counts(inner: int, old: int, tables: Tables) -> None:
    """Ask for a token's own count, and for both ends of its row, since it may move."""
    n_topics = len(tables.totals)
    first = inner * n_topics
    prefetch(tables.inner_counts, first + old)
    prefetch(tables.inner_counts, first)
    prefetch(tables.inner_counts, first + n_topics - 1)


@inlined
def _take_up(topics: Array, tables: Tables, work: Workspace) -> None:
    """Find the outer factors for these tokens. Most words are rare, and use few of the topics."""
    count_topics(topics, work.counts)
    if len(topics) < len(work.counts):
        for row in range(len(work.unused)):
            store(work.factors, row, load(work.unused, row))
        for k in topics:
            if k != UNDRAWN:
                _refresh_factor(k, tables, work)
    else:
        for k in range(len(work.counts)):
            _refresh_factor(k, tables, work)


@inlined
def _refresh_factor(k: int, tables: Tables, work: Workspace) -> None:
    total_factor = _at(tables.total_power, tables.totals[k])
    work.factors[k // LANES, k % LANES] = total_factor * _at(tables.outer_power, work.counts[k])
    work.unused[k // LANES, k % LANES] = total_factor * tables.outer_power[0]


@inlined
def _own_weight(inner: int, old: int, tables: Tables, work: Workspace) -> float:
    """Return the weight of the token's present topic, from counts that are each one lower."""
    if old == UNDRAWN:
        return 0.0
    outer_factor = _at(tables.outer_power, work.counts[old] - 1)
    total_factor = _at(tables.total_power, tables.totals[old] - 1)
    inner_factor = _at(tables.inner_power, tables.inner_counts[inner, old] - 1)
    return outer_factor * total_factor * inner_factor


@inlined
def _count(inner: int, k: int, change: int, tables: Tables, work: Workspace) -> None:
    work.counts[k] += change
    tables.totals[k] += change
    tables.inner_counts[inner, k] += change
    row = inner * len(work.factors) + k // LANES
    tables.inner_factors[row, k % LANES] = _at(tables.inner_power, tables.inner_counts[inner, k])
    _refresh_factor(k, tables, work)


@inlined
def _at(powers: Array, count: int) -> float:
    return powers[np.uint64(count)]  # unsigned, so that numba does not test for a negative index
