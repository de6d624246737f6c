"""What the sampler asks of a family, and the loops that need nothing more."""

from typing import Any, Protocol

from ..support.compiling import Array, inlined, kernel

# Each cluster's statistics lie in a numbered slot. This slot never holds a row, so it predicts by
# the base measure alone: it is the new cluster, and a copy of it starts any other.
EMPTY = 0
UNSEATED = -1  # the label of a row that is in no cluster


class Clusters(Protocol):
    """One family's statistics for every cluster, with the cluster's parameters integrated out.

    `k` is a slot, and `i` the number of a row in the data, which the object holds. Each family
    implements this as a NamedTuple of arrays under the decorator `with_methods`.
    """

    def copy(self, source: int, k: int) -> None:
        """Overwrite cluster k with the cluster in slot `source`."""

    def add(self, k: int, i: int) -> None:
        """Count row i in cluster k."""

    def remove(self, k: int, i: int) -> bool:
        """Undo `add`. Return False if that cost too many digits: k must then be refilled."""

    def log_predictive(self, k: int, i: int) -> float:
        """Return log p(row i | the rows of cluster k), for a row that is not among them."""

    def log_marginal(self, k: int) -> float:
        """Return log p(the rows of cluster k)."""

    # A family may keep hidden values in a row, such as a guess at a gap. The methods above take
    # them as data. The sweep must not, or they would pin the row to its cluster. A family with
    # none does nothing in the first and last of these, and gives `log_predictive` in the second.

    def free_hidden(self, old: int, i: int) -> None:
        """Let go of the hidden values of row i, which has been taken out of cluster `old`."""

    def log_observed(self, k: int, i: int) -> float:
        """Return log p(what is observed of row i | the rows of cluster k).

        It may be off by a small term that is the same for every k.
        """

    def draw_hidden(self, k: int, i: int, rng: Any) -> None:
        """Draw the row's hidden values, as it is about to join cluster k."""


@kernel
def fill(clusters: Clusters, labels: Array, slots: Array) -> None:
    """Compute from the data the clusters in `slots`, which must cover every seated row's label."""
    for k in slots:
        clusters.copy(EMPTY, k)
    for i in range(len(labels)):
        if labels[i] != UNSEATED:
            clusters.add(labels[i], i)


@inlined
def refill(clusters: Clusters, labels: Array, k: int, left_out: int) -> None:
    """Compute cluster k from the data, without one row, and leave the other clusters alone."""
    clusters.copy(EMPTY, k)
    for i in range(len(labels)):
        if labels[i] == k and i != left_out:
            clusters.add(k, i)


@kernel
def log_likelihood(clusters: Clusters, slots: Array) -> float:
    """Return log p(data | partition), given the occupied slots."""
    total = 0.0
    for k in slots:
        total += clusters.log_marginal(k)
    return total


@kernel
def write_log_predictives(clusters: Clusters, out: Array) -> None:
    """Fill out[i, k] with the log predictive of row i under slot k."""
    for i in range(out.shape[0]):
        for k in range(out.shape[1]):
            out[i, k] = clusters.log_predictive(k, i)
