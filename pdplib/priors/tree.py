"""The tables of a restaurant as a tree of summed weights, so that a customer costs log K steps.

Node 1 is the root, and the children of a node are 4 node, ..., 4 node + 3. Table k is the node
`n_leaves + k`. Sums are recomputed and never decremented, so they lose no digits.

A weight such as size ** 400 fits no float, so the tree holds exp(log weight - shift).
"""

from typing import NamedTuple

import numpy as np

from ..support.compiling import Array, with_methods

# The shift moves when the total weight leaves this range, just inside that of a float.
SMALLEST_TOTAL = 1e-280
LARGEST_TOTAL = 1e280
# It then leaves the log total this far out on the side that it left by. So a total that swings
# to and fro, as it does at very negative r, soon stays in range.
RECENTRED = 300.0

_FIRST_SCALE = np.array([(1, 0.0)], [("n_leaves", np.int64), ("shift", np.float64)])


@with_methods
class TableTree(NamedTuple):
    """The occupied tables, and their weights."""

    sizes: Array  # by table
    log_join: Array  # by size
    sums: Array  # by node
    scale: Array  # one record: n_leaves, a power of four, and shift

    def seat_at(self, table: int) -> None:
        """Add a customer to a table."""
        scale = self.scale[0]
        self.sizes[table] += 1
        if table == scale["n_leaves"]:
            scale["n_leaves"] *= 4
            self.recompute()
            return
        node = scale["n_leaves"] + table
        total = np.exp(self.log_join[self.sizes[table]] - scale["shift"])
        self.sums[node] = total
        while node > 1:
            siblings = self.sums[node ^ 1] + self.sums[node ^ 2] + self.sums[node ^ 3]
            total += siblings
            node >>= 2
            self.sums[node] = total

    def table_at(self, target: float) -> int:
        """Lay the tables' weights end to end, and return the table that covers `target`."""
        n_leaves = self.scale[0]["n_leaves"]
        node = 1
        while node < n_leaves:
            first = self.sums[4 * node]
            two = first + self.sums[4 * node + 1]
            three = two + self.sums[4 * node + 2]
            # Arithmetic in place of branches, which the processor could not predict here.
            n_passed = int(target >= first) + int(target >= two) + int(target >= three)
            target -= max(
                first * (target >= first), two * (target >= two), three * (target >= three)
            )
            node = 4 * node + n_passed
        return node - n_leaves

    def opening(self, log_open: float) -> float:
        """Return a new table's weight on the tree's scale, moving the shift first if need be."""
        scale = self.scale[0]
        weight = np.exp(log_open - scale["shift"])
        too_large = self.sums[1] > LARGEST_TOTAL
        too_small = self.sums[1] + weight < SMALLEST_TOTAL
        if not (too_large or too_small):
            return weight

        top = log_open
        for table in range(scale["n_leaves"]):
            top = max(top, self.log_join[self.sizes[table]])
        if top == -np.inf:
            return 0.0
        scale["shift"] = top - RECENTRED if too_large else top + RECENTRED
        self.recompute()
        return np.exp(log_open - scale["shift"])

    def recompute(self) -> None:
        """Fill the whole tree from the sizes."""
        n_leaves = self.scale[0]["n_leaves"]
        shift = self.scale[0]["shift"]
        for table in range(n_leaves):
            self.sums[n_leaves + table] = np.exp(self.log_join[self.sizes[table]] - shift)
        for node in range(n_leaves // 2 - 1, 0, -1):
            self.sums[node] = self.sums[4 * node : 4 * node + 4].sum()


def empty_tree(log_join: Array, most_tables: int) -> TableTree:
    """Return a restaurant with no customers."""
    most_leaves = 4 * most_tables  # zeros take no memory until they are used
    sizes = np.zeros(most_leaves, np.int64)
    sums = np.zeros(2 * most_leaves)
    return TableTree(sizes, log_join, sums, _FIRST_SCALE.copy())
