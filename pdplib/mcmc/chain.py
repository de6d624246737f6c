"""A chain: the model that it samples, its state, and the moves that change it."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from ..families.base import Family
from ..families.clusters import UNSEATED, fill, log_likelihood
from ..families.product import product
from ..priors.base import PartitionPrior
from ..priors.weights import ReseatingWeights, log_partition_weight, reseating_weights
from ..support.compiling import Array
from .state import SPARE_SLOTS, State, new_partition, with_more_slots

MOST_CLUSTERS = 10_000  # so that a label fits in 16 bits
MOST_STORED_NUMBERS = 250_000_000  # in the clusters of one chain: 2 GB


class Model(NamedTuple):
    """What is sampled. A chain writes hidden values into its rows, so each takes a `subset`."""

    prior: PartitionPrior
    prior_weights: Callable[[int, int], ReseatingWeights]  # for N rows and up to K clusters
    families: list[Family]
    rows: list[Array]  # the data, as each family encoded its own columns

    @classmethod
    def of(cls, prior: PartitionPrior, families: list[Family], rows: list[Array]) -> Self:
        """Return a model that tabulates the prior once for each size that its chains ask for."""
        return cls(prior, cache(partial(reseating_weights, prior)), families, rows)

    @property
    def n_rows(self) -> int:
        return len(self.rows[0])

    @property
    def row_cost(self) -> int:
        """Roughly how many multiplications one row's predictive under one cluster costs."""
        return sum(family.row_cost_ for family in self.families)

    @property
    def cluster_size(self) -> int:
        """How many numbers a cluster stores."""
        return sum(family.cluster_size_ for family in self.families)

    @property
    def most_clusters(self) -> int:
        return min(MOST_CLUSTERS, MOST_STORED_NUMBERS // self.cluster_size)

    def subset(self, indices: Array) -> Self:
        """Return the same model with a copy of some of the rows."""
        return self._replace(rows=[rows[indices] for rows in self.rows])

    def first_bases(self, labels: Array, rng: np.random.Generator) -> list:
        """Return a base measure for each family, to suit a chain that starts from these labels."""
        pairs = zip(self.families, self.rows, strict=True)
        return [family.first_base(rows, labels, rng) for family, rows in pairs]


class Chain:
    """One Markov chain.

    Parameters
    ----------
    model : Model
    labels : array (N,)
        0 .. K - 1, or UNSEATED for a row that the first sweep is to seat. Rows that the prior
        forbids where they are, past a cap on K or on a cluster's size, are unseated too.
    bases : list
        A base measure for each family.
    rng : Generator

    Attributes
    ----------
    state : State
    family_clusters : list
        Each family's own `Clusters`. Their product is ``state.clusters``.
    """

    def __init__(self, model: Model, labels: Array, bases: list, rng: np.random.Generator) -> None:
        self.model = model
        self.rng = rng
        self.log_normaliser = 0.0  # of the prior, where a move needs it
        n_slots = self._slots_for(labels.max() + 1)
        self.prior = model.prior_weights(model.n_rows, n_slots)
        self.partition = new_partition(_allowed_by(self.prior, labels), n_slots)
        self.set_bases(bases)

    @property
    def state(self) -> State:
        return State(self.partition, product(self.family_clusters), self.prior)

    @property
    def n_clusters(self) -> int:
        return int(self.partition.n_clusters())

    @property
    def sizes(self) -> Array:
        """The clusters' sizes, in the order of `labels`."""
        return self.partition.sizes[self.partition.occupied()]

    @property
    def labels(self) -> Array:
        """A copy of the labels, numbered 0 .. K - 1. Every row must be seated."""
        number_of_slot = np.zeros(len(self.partition.slots), np.int16)
        number_of_slot[self.partition.occupied()] = np.arange(self.n_clusters)
        return number_of_slot[self.partition.labels]

    def log_joint(self) -> float:
        """Return log p(data, partition | bases), but for the normaliser of a fixed prior."""
        occupied = self.partition.occupied()
        log_prior = log_partition_weight(self.prior, self.sizes) - self.log_normaliser
        return log_prior + sum(log_likelihood(part, occupied) for part in self.family_clusters)

    def set_prior(self, prior: PartitionPrior) -> None:
        """Go on under another prior, which must allow the present partition."""
        self.model = Model.of(prior, self.model.families, self.model.rows)
        self.prior = self.model.prior_weights(self.model.n_rows, len(self.partition.slots))
        log_weight = log_partition_weight(self.prior, self.sizes)
        self.log_normaliser = log_weight - prior.log_reseating(self.sizes)

    def set_bases(self, bases: list) -> None:
        """Compute all clusters afresh from the data, under these base measures."""
        self.bases = bases
        self.family_clusters: list[Any] = []
        for family, rows, base in zip(self.model.families, self.model.rows, bases, strict=True):
            clusters = family.make_clusters(base, rows, len(self.partition.slots))
            fill(clusters, self.partition.labels, self.partition.occupied())
            self.family_clusters.append(clusters)

    def make_room(self) -> None:
        """Add slots if too few are free. This replaces the arrays of `state`."""
        if self.partition.has_room():
            return
        n_slots = self._slots_for(self.n_clusters)
        self.prior = self.model.prior_weights(self.model.n_rows, n_slots)
        self.partition = with_more_slots(self.partition, n_slots)
        self.set_bases(self.bases)

    def _slots_for(self, n_clusters: int) -> int:
        limit = self.model.most_clusters
        if n_clusters > limit:
            raise ValueError(f"The sampler passed the limit of {limit:,} clusters.")
        # A power of two, so that chains ask the model for the same tables.
        roomy = 2 ** int(n_clusters + SPARE_SLOTS).bit_length()
        return min(roomy, 1 + limit + SPARE_SLOTS)


def _allowed_by(prior: ReseatingWeights, labels: Array) -> Array:
    """Unseat the rows that take the partition past the prior's cap on K or on a cluster's size."""
    most_clusters = np.isfinite(np.cumsum(prior.log_open)).sum()
    largest_size = np.isfinite(prior.log_table).sum() - 1
    labels = np.where(labels < most_clusters, labels, UNSEATED)
    sizes = np.bincount(labels[labels != UNSEATED])
    for k in np.flatnonzero(sizes > largest_size):
        members = np.flatnonzero(labels == k)
        labels[members[largest_size:]] = UNSEATED
    return labels


class Report(NamedTuple):
    """What a move did. A sweep counts a row as accepted if it moves. A base's draw always is."""

    proposed: int
    accepted: int


class Move:
    """A step that leaves the posterior unchanged. Each chain has its own instance."""

    name: str  # its row in the fit's `acceptance_`

    def tune(self, chain: Chain) -> None:
        """Suit the move to the chain. This would bias the draws, so it ends before they begin."""

    def step(self, chain: Chain) -> Report:
        """Change the chain's state, keeping its partition and its clusters in step.

        Before a cluster may open, call `chain.make_room`, and then read `chain.state` anew. Free
        slots hold rubbish: use them as you like, starting each from a copy of EMPTY.
        """
        raise NotImplementedError
