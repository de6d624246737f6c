"""A prior's two weights, checked and tabulated. Compiled code sees a prior only as these tables."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from ..support.compiling import Array, with_methods


class Rule(Protocol):
    """All that this package asks of a prior. `PartitionPrior` documents the two methods."""

    def log_join(self, sizes: Array) -> Array: ...

    def log_open(self, n: Any, k: Any) -> Any: ...


@with_methods
class ReseatingWeights(NamedTuple):
    """The log weights with which one of N customers sits down again.

    Reseating settles to the law on partitions that is proportional to

        product over k < K of open(k)  *  product over tables of table(size).
    """

    log_join: Array  # by the number of others at the table; -inf at 0
    log_open: Array  # by the number of tables that the others occupy; 0 at 0
    log_table: Array  # by size m: log_join summed over 1 .. m - 1


def reseating_weights(rule: Rule, n: int, most_tables: int) -> ReseatingWeights:
    """Tabulate the weights for n customers, with `log_open` for 0 .. `most_tables` tables."""
    log_join = join_table(rule, n)
    log_table = np.zeros(n + 1)
    log_table[2:] = np.cumsum(log_join[1:-1])

    possible = np.arange(1, min(most_tables, n - 1) + 1)
    log_open = np.full(most_tables + 1, -np.inf)
    log_open[0] = 0.0
    log_open[possible] = open_weights(rule, max(n - 1, 1), possible)
    return ReseatingWeights(log_join, log_open, log_table)


def log_partition_weight(weights: ReseatingWeights, sizes: Array) -> float:
    """Return the log of the reseating law, less its normaliser, for tables of these sizes."""
    return float(weights.log_open[: len(sizes)].sum() + weights.log_table[sizes].sum())


def log_reseating_weight(rule: Rule, sizes: Array) -> float:
    """Return `log_partition_weight` without tables at hand."""
    weights = reseating_weights(rule, int(sizes.sum()), len(sizes))
    return log_partition_weight(weights, sizes)


def join_table(rule: Rule, largest: int) -> Array:
    """Return `log_join` at sizes 0 .. `largest`. An empty table has no weight."""
    table = np.empty(largest + 1)
    table[0] = -np.inf
    table[1:] = join_weights(rule, np.arange(1.0, largest + 1))
    return table


def join_weights(rule: Rule, sizes: Array) -> Array:
    """Return `log_join`, checked, in the shape of `sizes`."""
    values = np.asarray(rule.log_join(sizes), dtype=float)
    if not (values < np.inf).all():
        raise ValueError(f"log_join of {rule!r} returned NaN or +inf.")
    return np.broadcast_to(values, sizes.shape)


def open_weights(rule: Rule, n: Any, k: Any) -> Array:
    """Return `log_open`, checked, in the shape to which n and k broadcast.

    A grid of n and k may hold cells with more tables than customers. Their values are not used.
    """
    n = np.asarray(n)
    k = np.asarray(k)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.asarray(rule.log_open(n, k), dtype=float)
    valid = values < np.inf
    if not valid.all() and not (valid | (k > n)).all():
        raise ValueError(f"log_open of {rule!r} returned NaN or +inf.")
    return np.broadcast_to(values, np.broadcast(n, k).shape)
