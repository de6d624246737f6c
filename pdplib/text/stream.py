"""The particle filter over a stream that arrives in batches: its memory, and how that grows."""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np
from scipy import sparse

from ..support.checks import check_limit
from ..support.compiling import Array
from .particles import (
    NO_ROW,
    VACANT,
    Documents,
    History,
    Model,
    Particles,
    Pool,
    advance,
    count_holders,
    trace_back,
)

MOST_POOL_CELLS = 10**9  # live clusters times words, over all particles: 4 GB
MOST_HISTORY_CELLS = 5 * 10**8  # documents times particles times (bumps + 2): 2 GB
MOST_CLUSTER_WORDS = 2 * 10**9  # the counts are 32-bit
DOCUMENTS_PER_CALL = 256  # progress is shown, and Ctrl-C heard, between calls
PLACES_PER_GROWTH = 4


class Stream:
    """The filter's state after `n_documents` documents."""

    def __init__(self, model: Model, n_particles: int, n_words: int, seed: int) -> None:
        n_bumps, n_draws = model.prior_draws.shape
        self.model = model
        self.n_documents = 0
        self.rng = np.random.default_rng(seed)
        self.rng_state = self.rng.bit_generator.state
        self.particles = Particles(
            weights=np.full(n_particles, 1 / n_particles),
            places=np.full((PLACES_PER_GROWTH, n_particles), VACANT),
            recent=np.zeros((1, n_particles), np.int32),
        )
        check_limit("The number of distinct words", n_words, MOST_POOL_CELLS // n_particles)
        self.pool = Pool(
            holders=np.zeros(1, np.int64),
            pinned=np.zeros(1, np.int64),
            words=np.zeros((1, n_words + 1), np.int32),
            draw_weights=np.ones((1, n_draws)),
            kernel_weights=np.zeros((1, n_bumps)),
        )
        self.history = History(
            times=np.zeros(1),
            founders=np.zeros((1, n_particles), np.int32),
            kernel_weights=np.zeros((1, n_particles, n_bumps), np.float32),
            parents=np.zeros((1, n_particles), np.int32),
        )

    @property
    def times(self) -> Array:
        return self.history.times[: self.n_documents]

    def continued(self, counts: sparse.csr_array, times: Array, on_progress: Callable) -> Self:
        """Return the state after these documents too. This one stays valid, whatever happens.

        The large arrays are shared and not copied. The new state writes only past the end of this
        one's history, and only in rows of the pool that this one does not hold.
        """
        new = copy(self)
        new.particles = Particles(*(array.copy() for array in self.particles))
        held = self.particles.places["row"]
        pinned = np.zeros_like(self.pool.pinned)
        pinned[held] = 1
        new.pool = self.pool._replace(holders=np.empty_like(pinned), pinned=pinned)
        count_holders(new.particles, new.pool)

        largest = int(self.pool.words[held, -1].max())
        check_limit("The words of one cluster", largest + counts.data.sum(), MOST_CLUSTER_WORDS)
        new._append_times(times)
        new._filter(counts, on_progress)
        return new

    def paths(self, field: Array, particles: Array) -> Array:
        """Return a field of the history along these particles' lines: (document, particle, ...)."""
        lineage = np.tile(particles, (self.n_documents + 1, 1))
        trace_back(self.history.parents, lineage)
        return field[np.arange(self.n_documents)[:, None], lineage[:-1]]

    def _append_times(self, times: Array) -> None:
        first = self.n_documents
        stop = first + len(times)
        n_particles, n_bumps = self.history.kernel_weights.shape[1:]
        n_cells = stop * n_particles * (n_bumps + 2)
        check_limit("Documents times n_particles times (bumps + 2)", n_cells, MOST_HISTORY_CELLS)
        if stop > len(self.history.times):
            self.history = History(*_longer(self.history, max(stop, 2 * first)))
        self.history.times[first:stop] = times

        # `recent` must span all the documents that any new one can feel.
        oldest_felt = np.searchsorted(self.history.times[:stop], times - self.model.forgets)
        n_felt = np.max(np.arange(first, stop) - oldest_felt)
        recent = self.particles.recent
        while len(recent) <= n_felt:
            recent = np.tile(recent, (2, 1))
        self.particles = self.particles._replace(recent=recent)

    def _filter(self, counts: sparse.csr_array, on_progress: Callable) -> None:
        self.rng.bit_generator.state = self.rng_state  # a call that failed may have moved it on
        all_starts = counts.indptr.astype(np.int64)
        words = counts.indices.astype(np.int64)
        for first in range(0, counts.shape[0], DOCUMENTS_PER_CALL):
            starts = all_starts[first : first + DOCUMENTS_PER_CALL + 1]
            uniforms = self.rng.random((len(starts) - 1, len(self.particles.weights) + 1))
            self._filter_batch(Documents(starts, words, counts.data, uniforms))
            on_progress(len(uniforms))
        self.rng_state = self.rng.bit_generator.state

    def _filter_batch(self, documents: Documents) -> None:
        while True:
            state = (self.particles, self.pool, self.history)
            n_done = advance(self.model, *state, documents, self.n_documents)
            self.n_documents += n_done
            if n_done == len(documents.uniforms):
                return
            self._make_room()
            documents = documents._replace(
                starts=documents.starts[n_done:], uniforms=documents.uniforms[n_done:]
            )

    def _make_room(self) -> None:
        """Enlarge the pool if it is short of a row for each particle, and else the places."""
        n_particles = len(self.particles.weights)
        n_rows = len(self.pool.holders)
        n_free = np.sum(self.pool.holders[NO_ROW + 1 :] == 0)
        if n_free < n_particles:
            n_rows += max(n_particles, n_rows // 2)
            row_size = self.pool.words.shape[1] + 2 * self.pool.draw_weights.shape[1]
            check_limit("Live clusters times words", n_rows * row_size, MOST_POOL_CELLS)
            self.pool = Pool(*_longer(self.pool, n_rows))
        else:
            more = np.full((PLACES_PER_GROWTH, n_particles), VACANT)
            places = np.concatenate([self.particles.places, more])
            self.particles = self.particles._replace(places=places)


def _longer(arrays: tuple, length: int) -> list[Array]:
    """Return each array with zeros added along its first axis."""
    longer = []
    for array in arrays:
        padded = np.zeros((length, *array.shape[1:]), array.dtype)
        padded[: len(array)] = array
        longer.append(padded)
    return longer
