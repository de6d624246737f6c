"""Clusters of documents in time."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..partitions.draws import cluster_ids
from ..partitions.labels import relabel
from ..support.checks import Seed, as_generator, check_count, check_limit, check_real
from ..support.compiling import Array
from ..support.running import all_or_nothing, progress_bar
from .agreement import doubt, vote
from .counts import check_word_counts, with_count_tags
from .filtering import Model
from .stream import MOST_CLUSTER_WORDS, Stream
from .times import check_arrivals, check_kernels, read_times, time_since, times_after
from .timing import DEFAULT_MEANS, DEFAULT_SDS, bumps, make_kernels, typical_gap
from .word_prior import WordPrior, best_concentration, given_prior, vague_prior
from .words import best_words, distinctive_counts

LARGEST_R = 10**6  # far past the point where intensity alone decides
MOST_PARTICLES = 10**6
MOST_WORDS = 10**8
LEAST_VOTERS = 16  # particles that stand for all, in the labels and their uncertainty


class PoweredDirichletHawkes(ClusterMixin, BaseEstimator):
    """Cluster a stream of documents by their times and words, with particle filters.

    A document joins a cluster with weight intensity ** r, or opens one with weight `base_rate`
    (Poux-Médard, Velcin and Loudcher, 2021).

    A document takes time in proportion to the number of live clusters. With no bump near lag 0,
    documents at one instant barely excite each other, so each of them may open a cluster.

    Limits: a million particles in all; a billion for documents times particles times (bumps + 5),
    which is 2.3 million documents by default; a billion for live clusters times their distinct
    words; two billion words in a live cluster and a batch; 100 million columns.

    Parameters
    ----------
    r : float, between -1e6 and 1e6
        1 is the Dirichlet-Hawkes process of Du et al.
    base_rate : float
        More gives more and smaller clusters.
    kernel_means, kernel_sds : arrays, optional
        Gaussian bumps at these lags, in the unit of `times` (seconds for datetimes). By default
        time is first divided by `time_scale_`; the means are 0, 8, 32, 96 and the sds 4, 8, 24, 48.
        Documents within a thousandth of the least sd count as simultaneous.
    word_prior : float, optional
        The Dirichlet parameter of each word in a cluster. By default it is in proportion to the
        word's frequency in the batches so far, and the sum over words is learned.
    n_particles : int
        In each filter.
    random_state : None, int, Generator or RandomState
    progress : bool
    n_filters : int
        Filters that never exchange particles. The particles of one filter soon share an ancestor,
        so it takes several to show the doubt.

    Attributes
    ----------
    labels_, n_clusters_
        The clusters of all documents so far, by a vote of the filters.
    uncertainty_ : array (document,)
        The share of draws that put a document elsewhere: its cluster there mostly bears another
        label, or most documents of its label are in another cluster.
    draws_, draw_weights_ : arrays (particle, document) and (particle,)
        Every particle's labels, filter by filter, and its weight. Filters weigh the same.
    word_prior_ : array (word,)
        The Dirichlet parameter of each word, as given or as learned so far.
    times_ : Index
        When each document arrived, as a number or a datetime.
    time_scale_ : float
        The first call's typical gap between documents, or 1 with explicit kernels.
    """

    def __init__(
        self,
        r: float = 1.0,
        base_rate: float = 0.01,
        kernel_means: ArrayLike | None = None,
        kernel_sds: ArrayLike | None = None,
        word_prior: float | None = None,
        n_particles: int = 8,
        random_state: Seed = None,
        progress: bool = True,
        n_filters: int = 6,
    ) -> None:
        self.r = r
        self.base_rate = base_rate
        self.kernel_means = kernel_means
        self.kernel_sds = kernel_sds
        self.word_prior = word_prior
        self.n_particles = n_particles
        self.random_state = random_state
        self.progress = progress
        self.n_filters = n_filters

    def fit(self, X: Any, y: Any = None, *, times: ArrayLike) -> Self:
        """Cluster counts (document, word) that arrived at sorted times.

        Times are numbers, or dates and datetimes of any kind, including text that starts with the
        year, such as "2024-03-31 09:00+02:00".
        """
        with all_or_nothing(self) as draft:
            counts, arrivals = draft._checked(X, times, reset=True)
            draft._start(counts.shape[1], arrivals)
            draft._continue(counts, arrivals)
        return self

    def partial_fit(self, X: Any, y: Any = None, *, times: ArrayLike) -> Self:
        """Continue with later documents. They may revise the labels of earlier ones.

        A call that fails or is interrupted adds none of them. The arguments must be those with
        which the stream began.
        """
        if not hasattr(self, "time_scale_"):
            if self.kernel_means is None and len(read_times(times).unique()) < 2:
                raise ValueError("The first call needs two distinct times, or explicit kernels.")
            return self.fit(X, times=times)

        for name, value in self._first_arguments.items():
            if not np.array_equal(getattr(self, name), value):
                raise ValueError(f"{name} has changed since the stream began. Call fit to restart.")
        with all_or_nothing(self) as draft:
            draft._continue(*draft._checked(X, times, reset=False))
        return self

    def top_words(self, words: Any, n: int = 10) -> list[list]:
        """Return the words that mark each cluster: frequent in it, and rarer in the stream.

        Parameters
        ----------
        words : sequence
            The word of each column of X, as from a vectoriser's ``get_feature_names_out()``.
        n : int

        Returns
        -------
        list of lists
            For each label, up to n of the words that its documents hold, the most telling first.
        """
        labels = self.labels_
        members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        return best_words(distinctive_counts(members @ self._stream.counts), words, n)

    def intensities(self, times: ArrayLike) -> Array:
        """Return an array (time, cluster) of rates per unit of time.

        A cluster's kernel is the mean of those that the draws gave its last document.
        """
        labels = self.labels_
        by_draw = self._stream.paths(self._stream.history.kernel_weights, self._voters())
        kernel_weights = pd.DataFrame(by_draw.mean(axis=1, dtype=float)).groupby(labels).last()
        weights = kernel_weights.to_numpy()[labels]
        kernels = self._stream.model.kernels
        past = self._stream.times
        rates = []
        for time in time_since(self._origin, read_times(times), self.time_scale_):
            felt = slice(*np.searchsorted(past, [time - kernels.forgets, time]))
            parts = bumps(kernels, time - past[felt]) * weights[felt]
            rates.append(np.bincount(labels[felt], parts.sum(axis=1), len(kernel_weights)))
        return np.array(rates) / self.time_scale_

    @property
    def draw_weights_(self) -> Array:
        check_is_fitted(self, "time_scale_")
        weights = self._stream.particles.weights
        return weights / weights.sum()

    @property
    def draws_(self) -> Array:
        everyone = np.arange(len(self.draw_weights_))
        paths = self._stream.paths(self._stream.history.founders, everyone)
        return np.array([relabel(path) for path in paths.T])

    @property
    def labels_(self) -> Array:
        check_is_fitted(self, "time_scale_")
        if "labels" not in self._summaries:  # not in partial_fit, whose cost must not grow
            self._summaries["labels"] = vote(self._voters_ids())
        return self._summaries["labels"].copy()

    @property
    def uncertainty_(self) -> Array:
        return doubt(self._voters_ids(), self.labels_)

    @property
    def n_clusters_(self) -> int:
        return int(self.labels_.max()) + 1

    @property
    def word_prior_(self) -> Array:
        check_is_fitted(self, "time_scale_")
        prior = self._stream.prior
        return best_concentration(prior) * prior.frequencies / prior.total

    @property
    def times_(self) -> pd.Index:
        check_is_fitted(self, "time_scale_")
        return times_after(self._origin, self._stream.times * self.time_scale_)

    def __sklearn_tags__(self) -> Tags:
        return with_count_tags(super().__sklearn_tags__())

    def _voters(self) -> Array:
        """Return equally many particles of each filter, picked in proportion to their weights."""
        ends = np.cumsum(self.draw_weights_)
        n_filters = len(ends) // self._stream.model.filter_size
        n_voters = n_filters * int(np.ceil(LEAST_VOTERS / n_filters))
        return np.searchsorted(ends, (np.arange(n_voters) + 0.5) / n_voters)

    def _voters_ids(self) -> Array:
        voters = self._voters()
        return cluster_ids(self._stream.paths(self._stream.history.founders, voters).T)

    def _checked(self, X: Any, times: Any, reset: bool) -> tuple[sparse.csr_array, pd.Index]:
        counts = check_word_counts(self, X, reset, MOST_CLUSTER_WORDS)
        check_limit("The number of columns", counts.shape[1], MOST_WORDS)
        arrivals = read_times(times)
        if len(arrivals) != counts.shape[0]:
            raise ValueError(
                f"Expected times for {counts.shape[0]} documents, got {len(arrivals)}."
            )
        return counts, arrivals

    def _start(self, n_words: int, arrivals: pd.Index) -> None:
        self._origin = arrivals[0]
        elapsed = time_since(self._origin, arrivals)
        check_arrivals(elapsed, latest=0.0)
        if self.kernel_means is None and self.kernel_sds is None:
            means, sds = check_kernels(DEFAULT_MEANS, DEFAULT_SDS)
            self.time_scale_ = typical_gap(elapsed)
        else:
            means, sds = check_kernels(self.kernel_means, self.kernel_sds)
            self.time_scale_ = 1.0

        rng = as_generator(self.random_state)
        model = Model(
            r=check_real("r", self.r, -LARGEST_R, LARGEST_R, "both"),
            base_rate=check_real("base_rate", self.base_rate, 0),
            kernels=make_kernels(means, sds, rng),
            filter_size=check_count("n_particles", self.n_particles),
        )
        n_filters = check_count("n_filters", self.n_filters)
        check_limit("n_filters times n_particles", n_filters * model.filter_size, MOST_PARTICLES)
        seed = int(rng.integers(2**63))
        self._stream = Stream(model, self._first_word_prior(n_words), n_filters, seed)
        arguments = self.get_params(deep=False)
        del arguments["progress"]
        self._first_arguments = {name: np.array(value) for name, value in arguments.items()}

    def _first_word_prior(self, n_words: int) -> WordPrior:
        if self.word_prior is None:
            return vague_prior(n_words)
        return given_prior(check_real("word_prior", self.word_prior, 1e-50, 1e50, "both"), n_words)

    def _continue(self, counts: sparse.csr_array, arrivals: pd.Index) -> None:
        elapsed = time_since(self._origin, arrivals, self.time_scale_)
        latest = self._stream.times[-1] if self._stream.n_documents > 0 else 0.0
        check_arrivals(elapsed, latest)
        with progress_bar(len(elapsed), "document", self.progress) as bar:
            self._stream = self._stream.continued(counts, elapsed, bar.update)
        self._summaries: dict[str, Array] = {}
