"""Clusters of documents in time."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from ..partitions.labels import relabel
from ..support.checks import Seed, as_generator, check_count, check_real
from ..support.compiling import Array
from ..support.running import all_or_nothing, progress_bar
from .counts import check_word_counts
from .particles import Model, bumps
from .stream import MOST_CLUSTER_WORDS, Stream
from .times import check_arrivals, check_kernels, time_since

DEFAULT_MEANS = (0, 8, 32, 96)  # in typical gaps between documents
DEFAULT_SDS = (4, 8, 24, 48)
SDS_TO_CLOSE = 5  # past the last bump, after which a cluster takes no more documents
SDS_TO_FORGET = 9  # and after which a bump is below rounding
N_PRIOR_DRAWS = 512  # of kernel weights, over which each cluster keeps a posterior
LARGEST_R = 10**6  # far past the point where intensity alone decides
MOST_PARTICLES = 100_000


class PoweredDirichletHawkes(ClusterMixin, BaseEstimator):
    """Cluster a stream of documents by their times and words, with a particle filter.

    A document joins a cluster with weight intensity ** r, or opens one with weight `base_rate`
    (Poux-Médard, Velcin and Loudcher, 2021).

    Limits: a billion for live clusters times distinct words, over all particles; 500 million for
    documents times particles times (bumps + 2); two billion words in a live cluster and a batch.

    Parameters
    ----------
    r : float, between -1e6 and 1e6
        1 is the Dirichlet-Hawkes process of Du et al.
    base_rate : float
    kernel_means, kernel_sds : arrays, optional
        Gaussian bumps at these lags, in the unit of `times` (seconds for datetimes). By default
        time is first divided by `time_scale_`; the means are 0, 8, 32, 96 and the sds 4, 8, 24, 48.
    word_prior : float
        The Dirichlet parameter of each word in a cluster.
    n_particles : int, up to 100,000
    random_state : None, int, Generator or RandomState
    progress : bool

    Attributes
    ----------
    labels_, n_clusters_
        The clusters of all documents so far, in the heaviest particle.
    draws_, draw_weights_ : arrays (particle, document) and (particle,)
        Every particle's labels, and its weight.
    time_scale_ : float
        The first call's typical gap between documents, or 1 with explicit kernels.
    """

    def __init__(
        self,
        r: float = 1.0,
        base_rate: float = 0.001,
        kernel_means: ArrayLike | None = None,
        kernel_sds: ArrayLike | None = None,
        word_prior: float = 0.5,
        n_particles: int = 8,
        random_state: Seed = None,
        progress: bool = True,
    ) -> None:
        self.r = r
        self.base_rate = base_rate
        self.kernel_means = kernel_means
        self.kernel_sds = kernel_sds
        self.word_prior = word_prior
        self.n_particles = n_particles
        self.random_state = random_state
        self.progress = progress

    def fit(self, X: Any, y: Any = None, *, times: ArrayLike) -> Self:
        """Cluster counts (document, word) that arrived at sorted times: numbers or datetimes."""
        with all_or_nothing(self) as draft:
            counts = check_word_counts(draft, X, reset=True, most_words=MOST_CLUSTER_WORDS)
            draft._start(counts, times)
            draft._continue(counts, times)
        return self

    def partial_fit(self, X: Any, y: Any = None, *, times: ArrayLike) -> Self:
        """Continue with later documents. They may revise the labels of earlier ones.

        A call that fails or is interrupted adds none of them. The arguments must be those with
        which the stream began.
        """
        if not hasattr(self, "time_scale_"):
            if self.kernel_means is None and len(pd.unique(np.ravel(times))) < 2:
                raise ValueError("The first call needs two distinct times, or explicit kernels.")
            return self.fit(X, times=times)

        for name, value in self._first_arguments.items():
            if not np.array_equal(getattr(self, name), value):
                raise ValueError(f"{name} has changed since the stream began. Call fit to restart.")
        with all_or_nothing(self) as draft:
            counts = check_word_counts(draft, X, reset=False, most_words=MOST_CLUSTER_WORDS)
            draft._continue(counts, times)
        return self

    @property
    def draw_weights_(self) -> Array:
        check_is_fitted(self, "time_scale_")
        return self._stream.particles.weights.copy()

    @property
    def draws_(self) -> Array:
        everyone = np.arange(len(self.draw_weights_))
        paths = self._stream.paths(self._stream.history.founders, everyone)
        return np.array([relabel(path) for path in paths.T])

    @property
    def labels_(self) -> Array:
        return relabel(self._heaviest_path("founders"))

    @property
    def n_clusters_(self) -> int:
        return int(self.labels_.max()) + 1

    def intensities(self, times: ArrayLike) -> Array:
        """Return an array (time, cluster) of rates per unit of time, with each final kernel."""
        labels = self.labels_
        by_document = pd.DataFrame(self._heaviest_path("kernel_weights"))
        kernel_weights = by_document.groupby(labels).last().to_numpy()
        model = self._stream.model
        past = self._stream.times
        rates = []
        for time in time_since(self._origin, times, self.time_scale_):
            felt = slice(*np.searchsorted(past, [time - model.forgets, time]))
            parts = bumps(model, time - past[felt]) * kernel_weights[labels[felt]]
            rates.append(np.bincount(labels[felt], parts.sum(axis=1), len(kernel_weights)))
        return np.array(rates) / self.time_scale_

    def _heaviest_path(self, field: str) -> Array:
        heaviest = np.array([self.draw_weights_.argmax()])
        return self._stream.paths(getattr(self._stream.history, field), heaviest)[:, 0]

    def _start(self, counts: sparse.csr_array, times: Any) -> None:
        elapsed = time_since(None, times)
        check_arrivals(elapsed, counts.shape[0], latest=0.0)
        if self.kernel_means is None and self.kernel_sds is None:
            means, sds = check_kernels(DEFAULT_MEANS, DEFAULT_SDS)
            self.time_scale_ = _typical_gap(elapsed)
        else:
            means, sds = check_kernels(self.kernel_means, self.kernel_sds)
            self.time_scale_ = 1.0

        rng = as_generator(self.random_state)
        model = Model(
            r=check_real("r", self.r, -LARGEST_R, LARGEST_R, "both"),
            base_rate=check_real("base_rate", self.base_rate, 0),
            word_prior=check_real("word_prior", self.word_prior, 1e-50, 1e50, "both"),
            means=means,
            sds=sds,
            closes=float(max(means + SDS_TO_CLOSE * sds)),
            forgets=float(max(means + SDS_TO_FORGET * sds)),
            prior_draws=rng.dirichlet(np.ones(len(means)), N_PRIOR_DRAWS).T.copy(),
        )
        n_particles = check_count("n_particles", self.n_particles, most=MOST_PARTICLES)
        self._stream = Stream(model, n_particles, counts.shape[1], seed=int(rng.integers(2**63)))
        self._origin = pd.Index(times)[0]
        arguments = self.get_params(deep=False)
        del arguments["progress"]
        self._first_arguments = {name: np.array(value) for name, value in arguments.items()}

    def _continue(self, counts: sparse.csr_array, times: Any) -> None:
        elapsed = time_since(self._origin, times, self.time_scale_)
        latest = self._stream.times[-1] if self._stream.n_documents > 0 else 0.0
        check_arrivals(elapsed, counts.shape[0], latest)
        with progress_bar(len(elapsed), "document", self.progress) as bar:
            self._stream = self._stream.continued(counts, elapsed, bar.update)


def _typical_gap(elapsed: Array) -> float:
    """Return the mean gap in the middle of the stream, or more on a clock with coarse ticks."""
    ticks = np.diff(np.unique(elapsed))
    if len(ticks) == 0:
        return 1.0
    early, late = np.quantile(elapsed, [0.1, 0.9])
    mean_gap = (late - early) / (0.8 * (len(elapsed) - 1))
    return float(max(mean_gap, np.median(ticks) / 16))  # the kernels then span about 20 ticks
