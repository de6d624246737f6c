"""The particle filters over a stream that arrives in batches: their memory, and how that grows."""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np
from scipy import sparse

from ..support.checks import check_limit
from ..support.compiling import Array
from .filtering import DONE, NEEDS_COLUMNS, NEEDS_PLACES, Documents, History, Model, State, advance
from .particles import Particles, trace_back
from .pool import NO_ROW, empty_pool, longer, with_free_columns, with_more_rows
from .timing import LINK
from .word_prior import WordPrior, with_batch

MOST_HISTORY_CELLS = 10**9  # documents times particles times (bumps + 5): 4 GB
MOST_CLUSTER_WORDS = 2 * 10**9  # the counts are 32-bit
DOCUMENTS_PER_CALL = 256  # progress is shown, and Ctrl-C heard, between calls


class Stream:
    """The filters' state after `n_documents` documents."""

    def __init__(self, model: Model, prior: WordPrior, n_filters: int, seed: int) -> None:
        n_particles = n_filters * model.filter_size
        n_bumps = len(model.kernels.means)
        self.model = model
        self.prior = prior
        self.n_documents = 0
        self.n_batches = 0
        self.batches: list[sparse.csr_array] = []
        self.rng = np.random.default_rng(seed)
        self.rng_state = self.rng.bit_generator.state
        self.particles = Particles(
            weights=np.full(n_particles, 1 / model.filter_size),
            places=np.full((n_particles, 4), NO_ROW, np.uint32),
            n_places=np.ones(n_particles, np.int64),
        )
        self.pool = empty_pool(model.kernels, len(prior.frequencies))
        self.history = History(
            times=np.zeros(1),
            ticks=np.zeros(1, np.int64),
            tick_times=np.zeros(1),
            links=np.zeros((1, n_particles), LINK),
            founders=np.zeros((1, n_particles), np.int32),
            kernel_weights=np.zeros((1, n_particles, n_bumps), np.float32),
            parents=np.zeros((1, n_particles), np.int32),
        )

    @property
    def times(self) -> Array:
        return self.history.times[: self.n_documents]

    @property
    def counts(self) -> sparse.csr_array:
        return sparse.vstack(self.batches[: self.n_batches], format="csr")

    def continued(self, counts: sparse.csr_array, times: Array, on_progress: Callable) -> Self:
        """Return the state after these documents too. This one stays valid, whatever happens.

        The large arrays are shared and not copied. The new state writes only past the end of this
        one's history, and only in rows of the pool that this one does not hold.
        """
        pinned = self._held_rows()
        largest = int(self.pool.totals[pinned].max())
        check_limit("The words of one cluster", largest + counts.data.sum(), MOST_CLUSTER_WORDS)

        new = copy(self)
        new.particles = Particles(*(array.copy() for array in self.particles))
        new._append_times(times)
        new.prior = with_batch(self.prior, counts)
        new.batches[self.n_batches :] = [counts]  # in place of any that a failed call left
        new.n_batches += 1
        new._filter(counts, pinned, on_progress)
        return new

    def paths(self, field: Array, particles: Array) -> Array:
        """Return a field of the history along these particles' lines: (document, particle, ...)."""
        lineage = np.tile(particles, (self.n_documents + 1, 1))
        trace_back(self.history.parents, lineage)
        return field[np.arange(self.n_documents)[:, None], lineage[:-1]]

    def _held_rows(self) -> Array:
        _, places, n_places = self.particles
        return np.unique(places[np.arange(places.shape[1]) < n_places[:, None]])

    def _append_times(self, times: Array) -> None:
        first = self.n_documents
        stop = first + len(times)
        n_particles, n_bumps = self.history.kernel_weights.shape[1:]
        n_cells = stop * n_particles * (n_bumps + 5)
        name = "Documents times n_filters times n_particles times (bumps + 5)"
        check_limit(name, n_cells, MOST_HISTORY_CELLS)
        if stop > len(self.history.times):
            self.history = History(*longer(self.history, max(stop, first * 3 // 2)))
        self.history.times[first:stop] = times

    def _filter(self, counts: sparse.csr_array, pinned: Array, on_progress: Callable) -> None:
        self.rng.bit_generator.state = self.rng_state  # a call that failed may have moved it on
        all_starts = counts.indptr.astype(np.int64)
        words = counts.indices.astype(np.int64)
        for first in range(0, counts.shape[0], DOCUMENTS_PER_CALL):
            starts = all_starts[first : first + DOCUMENTS_PER_CALL + 1]
            uniforms = self.rng.random((len(starts) - 1, 2, len(self.particles.weights)))
            self._filter_batch(Documents(starts, words, counts.data, uniforms), pinned)
            on_progress(len(uniforms))
        self.rng_state = self.rng.bit_generator.state

    def _filter_batch(self, documents: Documents, pinned: Array) -> None:
        while True:
            is_pinned = np.zeros(len(self.pool.totals), bool)
            is_pinned[pinned] = True
            state = State(self.particles, self.pool, self.prior, self.history)
            n_done, reason = advance(self.model, state, is_pinned, documents, self.n_documents)
            self.n_documents += n_done
            if reason == DONE:
                return
            documents = documents._replace(
                starts=documents.starts[n_done:], uniforms=documents.uniforms[n_done:]
            )
            self._make_room(reason, n_words=documents.starts[1] - documents.starts[0])

    def _make_room(self, reason: int, n_words: int) -> None:
        if reason == NEEDS_PLACES:
            self.particles = self.particles._replace(places=np.tile(self.particles.places, 2))
        elif reason == NEEDS_COLUMNS:
            self.pool = with_free_columns(self.pool, self._held_rows(), n_words)
        else:
            self.pool = with_more_rows(self.pool)
