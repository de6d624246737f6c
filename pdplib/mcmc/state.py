"""The state of a chain as compiled code sees it, and the few ways in which it changes."""

from typing import NamedTuple

import numpy as np

from ..families.clusters import EMPTY, UNSEATED, Clusters, refill
from ..priors.weights import ReseatingWeights
from ..support.compiling import Array, with_methods
from ..support.lanes import LANES

# A kernel cannot make arrays. It pauses, so that Python can enlarge them, when fewer slots than
# this are free. No move needs more between two of its checks: the most is the fast sweep, in which
# every row of a block could open a cluster.
SPARE_SLOTS = LANES


@with_methods
class Partition(NamedTuple):
    """Which rows sit together. A cluster is known by its slot, which it keeps while it lives.

    `slots` lists every slot once: EMPTY, then the K occupied ones, then the free ones.
    """

    labels: Array  # (row,): a slot, or UNSEATED
    sizes: Array  # (slot,): 0 for EMPTY and for free slots
    slots: Array
    k_holder: Array  # (1,): K, in an array because a tuple's own fields cannot change

    def n_clusters(self) -> int:
        return self.k_holder[0]

    def occupied(self) -> Array:
        return self.slots[1 : self.n_clusters() + 1]

    def choices(self) -> Array:
        """Return where a row may go: EMPTY, which stands for a new cluster, and the occupied."""
        return self.slots[: self.n_clusters() + 1]

    def free(self) -> Array:
        return self.slots[self.n_clusters() + 1 :]

    def has_room(self) -> bool:
        return len(self.free()) >= SPARE_SLOTS

    def is_alone_in(self, k: int) -> bool:
        """Whether a row with the label k has its cluster to itself."""
        return k != UNSEATED and self.sizes[k] == 1

    def open_slot(self) -> int:
        """Mark the first free slot as occupied, and return it."""
        self.k_holder[0] += 1
        return self.slots[self.n_clusters()]

    def close_slot(self, k: int) -> None:
        """Free slot k, by swapping it with the last of the occupied."""
        occupied = self.occupied()
        position = 0
        while occupied[position] != k:
            position += 1
        occupied[position] = occupied[-1]
        occupied[-1] = k
        self.k_holder[0] -= 1

    def move_row(self, i: int, k: int) -> None:
        """Give row i the label k, an occupied slot. A cluster that it leaves empty is closed."""
        old = self.labels[i]
        self.labels[i] = k
        self.sizes[k] += 1
        if old != UNSEATED:
            self.sizes[old] -= 1
            if self.sizes[old] == 0:
                self.close_slot(old)


@with_methods
class State(NamedTuple):
    """A partition, the families' statistics of its clusters, and the prior's weights."""

    partition: Partition
    clusters: Clusters
    prior: ReseatingWeights

    def write_prior_weights(self, old: int, out: Array) -> None:
        """Write in out[k] the prior's log weight of each choice, for a row still labelled `old`."""
        partition = self.partition
        for k in partition.occupied():
            n_others = partition.sizes[k] - int(k == old)
            out[k] = self.prior.log_join[n_others]
        out[EMPTY] = self.prior.log_open[partition.n_clusters()]
        if partition.is_alone_in(old):
            # For this row to stay is to open a cluster. To offer EMPTY too would count that twice.
            out[old] = self.prior.log_open[partition.n_clusters() - 1]
            out[EMPTY] = -np.inf

    def take_out(self, i: int) -> None:
        """Remove row i from its cluster's statistics. It keeps its label until `put_in`."""
        old = self.partition.labels[i]
        if old == UNSEATED:
            return
        if self.partition.is_alone_in(old):
            self.clusters.copy(EMPTY, old)
        elif not self.clusters.remove(old, i):
            refill(self.clusters, self.partition.labels, old, i)

    def put_in(self, i: int, k: int) -> None:
        """Seat a row that was taken out at choice k."""
        slot = k
        if k == EMPTY:
            slot = self.partition.open_slot()
            self.clusters.copy(EMPTY, slot)
        self.clusters.add(slot, i)
        self.partition.move_row(i, slot)


def new_partition(labels: Array, n_slots: int) -> Partition:
    """Return the partition with these labels: 0 .. K - 1, or UNSEATED."""
    slot_of_row = np.where(labels == UNSEATED, UNSEATED, labels.astype(np.int64) + 1)
    sizes = np.bincount(slot_of_row[slot_of_row != UNSEATED], minlength=n_slots)
    return Partition(slot_of_row, sizes, np.arange(n_slots), np.array([np.count_nonzero(sizes)]))


def with_more_slots(partition: Partition, n_slots: int) -> Partition:
    """Return the same partition, with free slots added at the end."""
    added = np.arange(len(partition.slots), n_slots)
    sizes = np.pad(partition.sizes, (0, len(added)))
    return partition._replace(sizes=sizes, slots=np.append(partition.slots, added))
