"""What the two mixture estimators share: the fit, its results, and prediction."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from ..families.base import Family
from ..mcmc.chain import Model
from ..mcmc.diagnostics import disagreement
from ..mcmc.run import ChainResult, Run, make_schedule
from ..partitions.draws import cluster_ids, coclustering, point_uncertainty, thinned
from ..partitions.estimate import best_draw
from ..partitions.labels import relabel
from ..partitions.votes import consensus
from ..priors.base import PartitionPrior
from ..priors.rules import ChineseRestaurantProcess
from ..priors.weights import log_reseating_weight, open_weights
from ..support.checks import Seed, as_generator, check_count
from ..support.compiling import Array
from ..support.running import all_or_nothing, one_math_thread
from .copies import Copies
from .describe import Description
from .frames import as_frame, filled

MOST_DEFAULT_ALPHA = 0.1
MOST_DISAGREEMENT = 0.25  # nats: about a third of what cutting every cluster in half would cost
ROWS_PER_BATCH = 4096  # in prediction, so that an array (row, cluster) stays in the cache
MOST_SAMPLED_CELLS = 2 * 10**8


class Reading(NamedTuple):
    """A table, ready to be fitted."""

    families: list[Family]  # fresh ones
    variables: list  # a DataFrame or an array for each family
    copies: Copies
    described: pd.DataFrame  # the columns that `summary` is to cover
    is_number: list[bool]  # for each of those


class BaseMixture(ClusterMixin, BaseEstimator, ABC):
    """A mixture of any families. A subclass says how a table becomes families and their rows."""

    prior: PartitionPrior | None
    init: int | None
    n_sweeps: int | None
    split_merge: bool
    n_chains: int | None
    n_draws: int | None
    n_jobs: int | None
    progress: bool
    random_state: Seed

    @abstractmethod
    def _read_first(self, X: Any) -> Reading:
        """Decide how to read tables like this one, and read it."""

    @abstractmethod
    def _read(self, X: Any) -> list:
        """Return each family's variables of a new table."""

    @abstractmethod
    def _write(self, parts: list, n_rows: int) -> pd.DataFrame:
        """Return a table like the user's, from each family's values, or None for gaps."""

    def _describe(self) -> None:
        """Set any further results, at the end of a fit."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Sample partitions of the rows of X, and summarise them. y is ignored.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        with all_or_nothing(self) as draft, one_math_thread():
            n_sweeps = draft._fit(X)
        if self.disagreement_ > MOST_DISAGREEMENT:
            warnings.warn(
                f"The chains disagree by {self.disagreement_:.2f} nats, so labels_ is a compromise "
                f"between them. Raise n_sweeps (now {n_sweeps}) with split_merge=True. If they "
                "still disagree, several partitions fit: raise n_chains, and read uncertainty_ "
                "and coclustering() beside labels_.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def set_params(self, **params: Any) -> Self:
        """Set arguments, as in scikit-learn. ``prior__alpha`` reaches the default prior too."""
        reaches_into_prior = any(name.startswith("prior__") for name in params)
        if reaches_into_prior and params.get("prior", self.prior) is None:
            params["prior"] = ChineseRestaurantProcess(MOST_DEFAULT_ALPHA)
        for name in params:
            outer, _, inner = name.partition("__")
            if inner and params.get(outer, getattr(self, outer, True)) is None:
                raise ValueError(f"{name} cannot be set, because {outer} is None.")
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def predict(self, X: Any) -> Array:
        """Return the most probable fitted cluster of each row."""
        return self._by_batches(X, lambda log_p: log_p[:, 1:].argmax(axis=1))

    def predict_proba(self, X: Any) -> Array:
        """Return each row's probabilities of the fitted clusters, given that it is in one."""
        return self._by_batches(X, lambda log_p: softmax(log_p[:, 1:], axis=1))

    def score_samples(self, X: Any) -> Array:
        """Return each row's log predictive density given `labels_`, a new cluster included."""
        return self._by_batches(X, lambda log_p: logsumexp(log_p, axis=1))

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def summary(self) -> pd.DataFrame:
        """Return a row for each cluster: its size, and each column's typical value and spread.

        For numbers these are the median and the standard deviation. For categories they are the
        commonest one, and the share of the cluster's values that differ from it. Gaps are skipped.
        """
        check_is_fitted(self, "labels_")
        return self._description.table()

    def impute(self, X: Any) -> Any:
        """Return a copy of X with its gaps filled, from the rest of each row.

        A number is averaged over the row's likely clusters, and a category is the likeliest one.
        Ignored columns keep their gaps. A DataFrame gives a DataFrame, and anything else an array.
        """
        chances = self.predict_proba(X)
        frame = as_frame(X).copy()
        rows = np.flatnonzero(frame.isna().any(axis=1))
        if len(rows) > 0:
            guesses = self._guess([part[rows] for part in self._encode(X)], chances[rows])
            for j in range(frame.shape[1]):
                frame.isetitem(j, filled(frame.iloc[:, j], rows, guesses.iloc[:, j]))
        return frame if isinstance(X, pd.DataFrame) else frame.to_numpy()

    def coclustering(self, rows: Any = slice(None)) -> Array:
        """Return how often each pair of fitted rows shares a cluster.

        Parameters
        ----------
        rows : slice, mask or list of positions
            At most 20,000 rows. By default, all.
        """
        check_is_fitted(self, "labels_")
        positions = np.arange(len(self.labels_))[rows]
        if positions.ndim != 1:
            raise ValueError(f"rows must be a slice, a mask or a list of positions, got {rows!r}.")
        return coclustering(self.draws_[..., positions])

    def _fit(self, X: Any) -> int:
        """Fit in place, and return the number of sweeps that each chain made."""
        if not isinstance(self.prior, PartitionPrior | None):
            raise ValueError(f"prior must be a PartitionPrior, got {self.prior!r}.")
        rng = as_generator(self.random_state)
        reading = self._read_first(X)
        kept, source = reading.copies
        prior = _default_prior(len(kept)) if self.prior is None else self.prior
        rows = []
        for family, variables in zip(reading.families, reading.variables, strict=True):
            rows.append(family.prepare(variables.take(kept, axis=0), rng))
        model = Model.of(prior, reading.families, rows)
        schedule = make_schedule(
            model.n_rows,
            model.row_cost,
            self.n_chains,
            self.n_sweeps,
            self.n_draws,
            self.init,
            self.split_merge,
        )
        with Run(schedule, self.n_jobs, self.progress) as run:
            model, chains = run.chains(model, rng)
            draws = np.array([chain.draws for chain in chains])
            labels, uncertainty = _summarise(draws, prior)
            rows, bases = run.suit(model, labels, chains[0].last_bases, rng)

        self.draws_ = draws[..., source]
        self.labels_ = labels[source]
        self.uncertainty_ = uncertainty[source]
        self.n_clusters_ = int(labels.max()) + 1
        self.weights_ = np.bincount(self.labels_) / len(source)
        self.new_cluster_weight_ = _new_cluster_weight(prior, np.bincount(labels))
        self._keep_traces(chains)

        self._families = model.families
        for family, own_rows, base in zip(model.families, rows, bases, strict=True):
            family.condition(base, own_rows, labels)
        self._description = Description(reading.described, reading.is_number, self.labels_)
        self._describe()
        return schedule.n_sweeps

    def _keep_traces(self, chains: list[ChainResult]) -> None:
        traces = {number: chain.trace for number, chain in enumerate(chains)}
        self.trace_ = pd.concat(traces, names=["chain", "draw"])
        shares = self.trace_.n_clusters.value_counts(normalize=True, sort=False).sort_index()
        self.n_clusters_posterior_ = shares.rename(None)
        self.disagreement_ = disagreement(np.array([chain.checkpoints for chain in chains]))

        moves = list(chains[0].reports)
        reports = [[chain.reports[move] for move in moves] for chain in chains]
        proposed, accepted = np.sum(reports, axis=0).T
        rate = accepted / np.maximum(proposed, 1)
        counts = {"proposed": proposed, "accepted": accepted, "rate": rate}
        self.acceptance_ = pd.DataFrame(counts, index=moves)

    def _encode(self, X: Any) -> list[Array]:
        pairs = zip(self._families, self._read(X), strict=True)
        return [family.encode(variables) for family, variables in pairs]

    def _guess(self, encoded: list[Array], chances: Array) -> pd.DataFrame:
        """Return a value for every cell of these rows."""
        pairs = zip(self._families, encoded, strict=True)
        guesses = self._write([family.guess(rows, chances) for family, rows in pairs], len(chances))
        typical = self.summary().xs("typical", axis=1, level=1).iloc[chances.argmax(axis=1)]
        return guesses.fillna(typical.reset_index(drop=True))  # where a family makes no guess

    def _masses(self) -> Array:
        """Return the density's weights: of a new cluster, then of each fitted one."""
        fitted = max(1 - self.new_cluster_weight_, 1e-300)  # so that `predict` can still compare
        return np.append(self.new_cluster_weight_, fitted * self.weights_)

    def _by_batches(self, X: Any, summarise: Callable[[Array], Array]) -> Array:
        """Summarise the log of mass times density, an array (row, new or fitted cluster)."""
        check_is_fitted(self, "labels_")
        encoded = self._encode(X)
        with np.errstate(divide="ignore"):
            log_masses = np.log(self._masses())
        summaries = []
        for batch in gen_batches(len(encoded[0]), ROWS_PER_BATCH):
            log_p = self._families[0].log_predictives(encoded[0][batch])
            for family, rows in zip(self._families[1:], encoded[1:], strict=True):
                log_p += family.log_predictives(rows[batch])
            log_p += log_masses
            is_finite = np.isfinite(log_p[:, 1])
            if not is_finite.all():
                row = batch.start + is_finite.argmin()
                raise ValueError(f"Row {row} is so far from a cluster that its density overflows.")
            summaries.append(summarise(log_p))
        return np.concatenate(summaries)

    def _draw_rows(self, n: int, random_state: Seed) -> tuple[list[Array], Array]:
        """Draw each family's values and the labels, sorted by label. A new cluster's is last."""
        check_is_fitted(self, "labels_")
        n = check_count("n", n, most=MOST_SAMPLED_CELLS // self.n_features_in_)
        rng = as_generator(self.random_state if random_state is None else random_state)
        places = np.roll(np.arange(self.n_clusters_ + 1), -1)  # of each label in `_masses`
        sizes = rng.multinomial(n, self._masses()[places])
        values = []
        for family in self._families:
            parts = [family.draw_rows(places[k], sizes[k], rng) for k in np.flatnonzero(sizes)]
            values.append(np.concatenate(parts))
        return values, np.repeat(np.arange(len(sizes)), sizes)


def _default_prior(n_rows: int) -> ChineseRestaurantProcess:
    """Return the restaurant with alpha = 1 / N, or 0.1 if that is less.

    With alpha fixed, spare clusters persist in the posterior however many rows there are.
    """
    return ChineseRestaurantProcess(min(1 / n_rows, MOST_DEFAULT_ALPHA))


def _summarise(draws: Array, prior: PartitionPrior) -> tuple[Array, Array]:
    """Return the labels that stand for the draws, and each row's uncertainty."""
    ids = thinned(cluster_ids(draws))
    if ids.shape[1] == 1:  # as in each of the paper's thousands of runs
        return relabel(ids[:, 0]), np.zeros(len(ids))
    labels = consensus(ids)
    if log_reseating_weight(prior, np.bincount(labels)) == -np.inf:
        labels = best_draw(ids)  # the summary broke a cap of the prior, which every draw keeps
    return labels, point_uncertainty(ids, labels)


def _new_cluster_weight(prior: PartitionPrior, sizes: Array) -> float:
    if open_weights(prior, sizes.sum(), len(sizes)) == -np.inf:
        return 0.0
    return float(prior.predictive(sizes)[-1])
