"""Whether the hand-written vector instructions pay: each use beside plain loops under numba."""

from functools import partial

import numpy as np

from pdplib.families.gaussian.base_measure import Base
from pdplib.families.gaussian.clusters import gaussian_clusters, new_block
from pdplib.support.compiling import kernel
from pdplib.support.lanes import LANES, store, zeros
from pdplib.text.lda_sweep import Tables, sweep
from pdplib.text.topic_draw import Tokens, in_lanes

from .measure import measure

N_BLOCKS = 100_000
N_TOKENS = 1_000_000
N_WORDS = 20_000
N_DOCUMENTS = 10_000


@kernel
def distances_by_lanes(clusters, block, out):
    for repeat in range(N_BLOCKS):
        store(out, 0, clusters.block_distances(repeat % len(clusters.means), block))


@kernel
def distances_by_loops(clusters, block, out):
    """The lanes are the innermost loop, and of fixed length, so that LLVM can vectorise it."""
    d = clusters.means.shape[1]
    for repeat in range(N_BLOCKS):
        k = repeat % len(clusters.means)
        for lane in range(LANES):
            out[0, lane] = 0.0
        for a in range(d):
            mean = clusters.means[k, a]
            for lane in range(LANES):
                block[d + a, lane] = block[a, lane] - mean
                out[1, lane] = 0.0
            for b in range(a + 1):
                entry = clusters.whiteners[k, a, b]
                for lane in range(LANES):
                    out[1, lane] += entry * block[d + b, lane]
            for lane in range(LANES):
                out[0, lane] += out[1, lane] * out[1, lane]


@kernel
def topics_by_loops(tokens, tables, uniforms, inner_factors, counts, factors, ends):
    """The same sweep on the same tables, with a running sum over the topics."""
    for outer in range(len(tokens.starts) - 1):
        own_tokens = range(tokens.starts[outer], tokens.starts[outer + 1])
        counts[:] = 0
        for token in own_tokens:
            counts[tokens.topics[token]] += 1
        for k in range(len(counts)):
            factors[k] = tables.outer_power[counts[k]] * tables.total_power[tables.totals[k]]
        for token in own_tokens:
            inner = tokens.inner[token]
            for change in -1, 1:
                if change == 1:
                    total = 0.0
                    for k in range(len(counts)):
                        total += factors[k] * inner_factors[inner, k]
                        ends[k] = total
                    n_passed = 0
                    for k in range(len(counts) - 1):
                        n_passed += ends[k] <= uniforms[token] * total
                    tokens.topics[token] = n_passed
                k = tokens.topics[token]
                counts[k] += change
                tables.totals[k] += change
                tables.inner_counts[inner, k] += change
                inner_factors[inner, k] = tables.inner_power[tables.inner_counts[inner, k]]
                factors[k] = tables.outer_power[counts[k]] * tables.total_power[tables.totals[k]]


def random_corpus(n_topics, rng):
    starts = np.arange(0, N_TOKENS + 1, N_TOKENS // N_WORDS)
    documents = rng.integers(N_DOCUMENTS, size=N_TOKENS, dtype=np.uint32)
    topics = rng.integers(n_topics, size=N_TOKENS, dtype=np.uint32)
    counts = np.zeros((N_DOCUMENTS, n_topics), np.int32)
    np.add.at(counts, (documents, topics), 1)
    powers = np.arange(N_TOKENS + 1) + 0.1
    tables = Tables(
        powers, powers, 1 / powers, counts, in_lanes(powers[counts]), counts.sum(axis=0)
    )
    return Tokens(starts, documents, topics), tables


def row(job, n_items, by_lanes, by_loops):
    by_lanes()
    by_loops()
    ours = measure(by_lanes).seconds / n_items * 1e9
    loops = measure(by_loops).seconds / n_items * 1e9
    return {"job": job, "ns": ours, "plain loops ns": loops, "ratio": loops / ours}


def lanes():
    rng = np.random.default_rng(0)
    for d in 2, 13, 30:
        base = Base(np.zeros(d), 1.0, d + 2.0, np.eye(d) + 0.5)
        clusters = gaussian_clusters(base, np.zeros((1, d)), n_slots=8)
        arguments = (clusters, new_block(clusters), zeros(2))
        by_lanes = partial(distances_by_lanes, *arguments)
        by_loops = partial(distances_by_loops, *arguments)
        yield row(f"a distance, {d} columns", N_BLOCKS * LANES, by_lanes, by_loops)

    uniforms = rng.random(N_TOKENS)
    for n_topics in 20, 100:
        by_lanes = partial(sweep, *random_corpus(n_topics, rng), uniforms)
        tokens, tables = random_corpus(n_topics, rng)
        inner_factors = tables.inner_power[tables.inner_counts].astype(np.float32)
        work = (np.zeros(n_topics, np.int64), np.zeros(n_topics), np.zeros(n_topics))
        by_loops = partial(topics_by_loops, tokens, tables, uniforms, inner_factors, *work)
        yield row(f"a token, {n_topics} topics", N_TOKENS, by_lanes, by_loops)
