"""The topic shares of documents, under topics that are held fixed.

A token of word w takes topic k with weight (n_dk + document prior)^r * p(w | k)^r. We average the
chances that each sweep gives the topics, and not the topics that it draws. The mean is the same
and the noise is less: a document of one word gets its exact shares.
"""

import numpy as np

from ..support import lanes
from ..support.compiling import Array, inlined, kernel
from ..support.lanes import LANES, load, store, total
from .topic_draw import (
    UNDRAWN,
    Tokens,
    Workspace,
    count_topics,
    in_lanes,
    look_ahead,
    new_workspace,
    other_weights,
    row_weights,
    topic_at,
)

WARM_UP_SWEEPS = 3
AVERAGED_SWEEPS = 13


def expected_counts(by_document: Tokens, word_factors: Array, doc_power: Array, seed: int) -> Array:
    """Return the mean number of each document's tokens in each topic.

    `word_factors` is an array (word, topic), and `doc_power` holds the other factor by its count.
    All documents use the same random numbers, so the result of one depends on no other.
    """
    n_documents = len(by_document.starts) - 1
    n_topics = word_factors.shape[1]
    factors = in_lanes(word_factors)
    work = new_workspace(n_topics)
    sums = lanes.zeros(n_documents * len(work.factors))
    own_sums = np.zeros((n_documents, n_topics))
    for step in range(WARM_UP_SWEEPS + AVERAGED_SWEEPS):
        uniforms = np.random.default_rng([seed, step]).random(len(doc_power))
        is_kept = step >= WARM_UP_SWEEPS
        _sweep(by_document, factors, doc_power, uniforms, work, is_kept, sums, own_sums)
    return (own_sums + sums.reshape(n_documents, -1)[:, :n_topics]) / AVERAGED_SWEEPS


@kernel
def _sweep(
    tokens: Tokens,
    factors: Array,
    doc_power: Array,
    uniforms: Array,
    work: Workspace,
    is_kept: bool,
    sums: Array,
    own_sums: Array,
) -> None:
    """Redraw every token. Add the chance of its own topic to `own_sums`, and the rest to `sums`."""
    n_rows = len(work.factors)
    for doc in range(len(tokens.starts) - 1):
        start = tokens.starts[doc]
        stop = tokens.starts[doc + 1]
        count_topics(tokens.topics[start:stop], work.counts)
        for k in range(len(work.counts)):
            _count(k, 0, doc_power, work)

        for token in range(start, stop):
            look_ahead(tokens, token, factors, work)
            word = tokens.inner[token]
            old = tokens.topics[token]
            own = 0.0
            if old != UNDRAWN:
                word_factor = factors[word * n_rows + old // LANES, old % LANES]
                own = doc_power[work.counts[old] - 1] * word_factor
            others = other_weights(factors, word, old, work)
            weight = own + total(others)
            if is_kept:
                own_sums[doc, old] += own / weight
                for row in range(n_rows):
                    chances = row_weights(factors, word, old, row, work) * (1 / weight)
                    store(sums, doc * n_rows + row, load(sums, doc * n_rows + row) + chances)

            target = uniforms[token - start] * weight - own
            if target < 0:
                continue
            new = topic_at(target, others, factors, word, old, work)
            tokens.topics[token] = new
            if old != UNDRAWN:
                _count(old, -1, doc_power, work)
            _count(new, 1, doc_power, work)


@inlined
def _count(k: int, change: int, doc_power: Array, work: Workspace) -> None:
    work.counts[k] += change
    work.factors[k // LANES, k % LANES] = doc_power[work.counts[k]]
