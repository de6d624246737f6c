"""Seating: customers arrive in order and never move. Draws, and the probability of a draw."""

from functools import lru_cache

import numpy as np

from ..support.compiling import Array, kernel
from .tree import TableTree, empty_tree
from .weights import Rule, join_table, open_weights

# The weight of a new table depends on (n, k), and we cannot know k before we get there. So it is
# tabulated a tile of this many cells at a time: enough to make Python's share of the time small.
TILE_CELLS = 2**18
TILES_KEPT = 64  # for the next restaurant, when several are drawn


def sample(rule: Rule, n: int, n_draws: int, rng: np.random.Generator) -> Array:
    """Seat n customers, `n_draws` times over: an array (draw, customer) of tables."""
    log_join = join_table(rule, n)

    @lru_cache(TILES_KEPT if n_draws > 1 else 0)
    def tile(seated: range, tables: range) -> Array:
        column = np.arange(seated.start, seated.stop)[:, None]
        return open_weights(rule, column, np.arange(tables.start, tables.stop))

    draws = np.zeros((n_draws, n), np.int64)
    for labels in draws:
        uniforms = rng.random(n)
        tree = empty_tree(log_join, n)
        n_seated = 1  # the first customer has no choice
        n_tables = 1
        while n_seated < n:
            seated, tables = _tile_around(n_seated, n_tables, n)
            log_open = tile(seated, tables)[n_seated - seated.start :, n_tables - tables.start :]
            n_seated, n_tables = seat(tree, log_open, uniforms, n_seated, n_tables, labels)
    return draws


@lru_cache(1024)  # every draw starts at the same place
def _tile_around(n_seated: int, n_tables: int, n: int) -> tuple[range, range]:
    """Return the n and k of a tile, shaped so that the path of (n, k) runs along its diagonal.

    Sides are powers of two and corners lie on their multiples, so that draws share tiles.
    """
    opening_rate = n_tables / (n_seated + 30)  # a young restaurant's rate soon falls
    width = 1 << int((TILE_CELLS * opening_rate) ** 0.5).bit_length()
    height = TILE_CELLS // width
    top = n_seated - (n_seated - 1) % height
    left = n_tables - (n_tables - 1) % width
    bottom = min(top + height, n)
    return range(top, bottom), range(left, min(left + width, bottom))


@kernel
def seat(
    tree: TableTree, log_open: Array, uniforms: Array, n_seated: int, n_tables: int, labels: Array
) -> tuple[int, int]:
    """Seat customers until the tile `log_open` runs out, and return the new (n, k).

    log_open[i, j] is for i more customers and j more tables than there are now.
    """
    if n_seated == 1:
        tree.seat_at(labels[0])
    n_opened = 0
    for row in range(len(log_open)):
        opening = tree.opening(log_open[row, n_opened])
        joining = tree.sums[1]
        if joining + opening == 0:
            raise ValueError("The prior gives a customer no table to join, and none to open.")

        target = uniforms[n_seated] * (joining + opening)
        if target < joining:
            table = min(tree.table_at(target), n_tables - 1)  # rounding could overshoot
        else:
            table = n_tables
            n_tables += 1
            n_opened += 1
        tree.seat_at(table)
        labels[n_seated] = table
        n_seated += 1
        if n_opened == log_open.shape[1]:
            break
    return n_seated, n_tables


def log_probability(rule: Rule, labels: Array) -> float:
    """Return the log probability of labels that are numbered in order of first appearance."""
    n_tables = np.maximum.accumulate(labels) + 1
    log_open = open_weights(rule, np.arange(1, len(labels)), n_tables[:-1])
    log_join = join_table(rule, np.bincount(labels).max())
    log_chances = np.empty(len(labels) - 1)
    _replay(empty_tree(log_join, n_tables[-1]), log_open, labels, log_chances)
    return float(log_chances.sum())  # NumPy's sum rounds less than a loop's, as a search needs


@kernel
def _replay(tree: TableTree, log_open: Array, labels: Array, out: Array) -> None:
    """Write the log chance of each choice. log_open[i] and out[i] are for customer i + 1."""
    tree.seat_at(labels[0])
    for i, table in enumerate(labels[1:]):
        size = tree.sizes[table]
        log_chosen = tree.log_join[size] if size > 0 else log_open[i]
        if log_chosen == -np.inf:
            out[:] = -np.inf
            return
        opening = tree.opening(log_open[i])
        if opening < np.inf:
            log_total = np.log(tree.sums[1] + opening) + tree.scale[0]["shift"]
        else:  # the occupied tables weigh nothing beside it
            log_total = log_open[i]
        out[i] = log_chosen - log_total
        tree.seat_at(table)
