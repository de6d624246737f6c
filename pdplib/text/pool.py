"""The live clusters of a particle filter.

Particles agree on most clusters, so they share them. A cluster is a row of one pool, and is copied
only when some of its holders give it a document and others do not. A row that nobody holds is free.

Only the words of live clusters have a column of counts, so the pool does not grow with the
vocabulary.
"""

from typing import NamedTuple

import numpy as np

from ..support.checks import check_limit
from ..support.compiling import Array, inlined
from .timing import NO_LINK, Kernels
from .word_prior import Text

NO_ROW = 0  # this row is the empty cluster: to choose it is to open a new one
NO_COLUMN = -1
MOST_POOL_CELLS = 10**9  # 4 GB
# Floors that keep every weight positive.
LEAST_DRAW_INTENSITY = 1e-100
LEAST_DRAW_WEIGHT = 1e-200


class Pool(NamedTuple):
    """The clusters, a row for each."""

    founders: Array  # (row,): the number of its first document
    last_times: Array  # (row,): the time of its last
    last_links: Array  # (row,): where the chain of its members ends
    totals: Array  # (row,): its number of words
    draw_weights: Array  # (row, draw): the posterior over the kernels' prior draws
    kernel_weights: Array  # (row, bump): its mean
    words: Array  # (row, column): counts
    columns: Array  # (word,): the column of each word, or NO_COLUMN
    n_columns: Array  # (1,): how many are in use


def empty_pool(kernels: Kernels, n_words: int) -> Pool:
    """Return a pool that has only the empty cluster."""
    n_bumps, n_draws = kernels.prior_draws.shape
    return Pool(
        founders=np.zeros(1, np.int64),
        last_times=np.full(1, np.inf),  # so that it never closes
        last_links=np.full(1, NO_LINK),
        totals=np.zeros(1, np.int64),
        draw_weights=np.ones((1, n_draws)),
        kernel_weights=np.zeros((1, n_bumps)),
        words=np.zeros((1, 0), np.int32),
        columns=np.full(n_words, NO_COLUMN, np.int32),
        n_columns=np.zeros(1, np.int64),
    )


def with_more_rows(pool: Pool) -> Pool:
    """Return a larger copy."""
    n_rows = len(pool.totals) * 3 // 2 + 1
    _check_size(pool, n_rows, pool.words.shape[1])
    *by_row, columns, n_columns = pool
    fields = [*longer(by_row, n_rows), columns.copy(), n_columns.copy()]
    return Pool(*fields)


def with_free_columns(pool: Pool, held: Array, n_needed: int) -> Pool:
    """Return a copy that has dropped the words of no `held` row, and has room for new ones."""
    is_live = pool.words[held].any(axis=0)
    n_live = int(is_live.sum())
    width = (n_live + n_needed) * 3 // 2 + 1000  # the spare columns put off the next copy
    _check_size(pool, len(pool.totals), width)
    words = np.zeros((len(pool.totals), width), np.int32)
    words[held, :n_live] = pool.words[held].compress(is_live, axis=1)

    new_columns = np.full(len(is_live) + 1, NO_COLUMN, np.int32)  # the last is that of NO_COLUMN
    new_columns[np.flatnonzero(is_live)] = np.arange(n_live)
    columns = new_columns[pool.columns]
    return pool._replace(words=words, columns=columns, n_columns=np.array([n_live]))


def _check_size(pool: Pool, n_rows: int, width: int) -> None:
    row_size = width + 2 * pool.draw_weights.shape[1]
    check_limit("Live clusters times their distinct words", n_rows * row_size, MOST_POOL_CELLS)


def longer(arrays: tuple | list, length: int) -> list[Array]:
    """Return each array with zeros added along its first axis."""
    results = []
    for array in arrays:
        padded = np.zeros((length, *array.shape[1:]), array.dtype)
        padded[: len(array)] = array
        results.append(padded)
    return results


@inlined
def give_columns(pool: Pool, words: Array) -> bool:
    """Give a column to each of these words that has none. Return whether there was room."""
    for word in words:
        if pool.columns[word] == NO_COLUMN:
            if pool.n_columns[0] == pool.words.shape[1]:
                return False
            pool.n_columns[0] += 1
            pool.columns[word] = pool.n_columns[0] - 1
    return True


@inlined
def copy_row(pool: Pool, row: int, free_row: int) -> None:
    """Copy a cluster to a free row."""
    pool.founders[free_row] = pool.founders[row]
    pool.last_links[free_row] = pool.last_links[row]
    pool.totals[free_row] = pool.totals[row]
    copy_into(pool.words[row, : pool.n_columns[0]], pool.words[free_row])
    copy_into(pool.draw_weights[row], pool.draw_weights[free_row])


@inlined
def copy_into(source: Array, destination: Array) -> None:
    """Fill the start of `destination`. numba takes seconds to compile an assignment to a slice."""
    for j in range(len(source)):
        destination[j] = source[j]


@inlined
def add_words(pool: Pool, row: int, text: Text) -> None:
    """Count a document's words in a cluster."""
    for entry, column in enumerate(text.columns):
        pool.words[row, column] += text.counts[entry]
        pool.totals[row] += text.counts[entry]


@inlined
def learn_kernel(pool: Pool, row: int, kernels: Kernels, excitation: Array, work: Array) -> None:
    """Weigh each prior draw by the intensity that it gives a new member. A founder leaves them."""
    weights = pool.draw_weights[row]
    work[:] = LEAST_DRAW_INTENSITY
    for bump in range(len(excitation)):
        _add_multiple(excitation[bump], kernels.prior_draws[bump], work)
    scale = 1 / dot(weights, work)
    for j in range(len(work)):
        weights[j] = max(weights[j] * work[j] * scale, LEAST_DRAW_WEIGHT)
    for bump in range(len(excitation)):
        pool.kernel_weights[row, bump] = dot(kernels.prior_draws[bump], weights)


@inlined
def _add_multiple(factor: float, values: Array, out: Array) -> None:
    for j in range(len(out)):
        out[j] += factor * values[j]


@inlined
def dot(left: Array, right: Array) -> float:
    """Return left @ right, without the cost of a call to BLAS."""
    result = 0.0
    for j in range(len(left)):
        result += left[j] * right[j]
    return result
