"""Exact sums for the number of tables, K, under seating and under reseating."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, softmax

from ..support.checks import check_count
from ..support.compiling import Array
from .coefficients import log_of_exponential
from .weights import ReseatingWeights, Rule, log_partition_weight, open_weights, reseating_weights

MOST_TRANSFORMED = 10**7  # customers, for a sum by the FFT, which then takes about 2 GB
MOST_QUADRATIC = 20_000  # for a recursion of n^2 steps
MOST_CUBIC = 2000  # and for one of n^3
CUSTOMERS_PER_BLOCK = 128  # for whom log_open is called at once
NEGLIGIBLE = 1e-20  # a chance that is dropped from the law of K


class Line(NamedTuple):
    """A table of m weighs slope * m + intercept, so their total depends on n and k alone."""

    slope: float
    intercept: float

    def total(self, n: Array | int, k: Array) -> Array:
        """Return the weight of all k tables when n customers sit at them."""
        return self.slope * n + self.intercept * k


class ReseatingLaw(NamedTuple):
    """Two sums over all partitions."""

    log_normaliser: float
    mean_tables: float


def as_line(log_join: Array) -> Line | None:
    """Return the line on which a table of joining weights lies, if there is one."""
    if np.abs(log_join[1:]).max() > 100:  # no line is that steep, and exp could overflow
        return None
    weights = np.exp(log_join[1:])
    slope = (weights[-1] - weights[0]) / max(len(weights) - 1, 1)
    straight = weights[0] + slope * np.arange(len(weights))
    if np.any(np.abs(weights - straight) > 1e-11 * np.abs(straight)):
        return None
    return Line(slope, weights[0] - slope)


def mean_tables_seated(rule: Rule, line: Line, n: int) -> float:
    """Return E[K] by carrying the law of K, a Markov chain, from one customer to the next."""
    fewest = 1
    law = np.ones(1)  # law[j] is the chance of fewest + j tables
    for start in range(1, n, CUSTOMERS_PER_BLOCK):
        seated = np.arange(start, min(start + CUSTOMERS_PER_BLOCK, n))[:, None]
        law = np.pad(law, (0, len(seated)))
        tables = np.minimum(fewest + np.arange(len(law)), seated)
        opening = np.exp(open_weights(rule, seated, tables))
        for chance_of_opening in opening / (opening + line.total(seated, tables)):
            flow = law * chance_of_opening
            law -= flow
            law[1:] += flow[:-1]
        likely = np.flatnonzero(law > NEGLIGIBLE)
        law = law[likely[0] : likely[-1] + 1]
        fewest += likely[0]
    return float(law @ (fewest + np.arange(len(law))))


def log_reseating(rule: Rule, sizes: Array) -> float:
    """Return the log probability of a partition with tables of these sizes, under reseating."""
    weights = _all_weights(rule, int(sizes.sum()), _has_quick_normaliser)
    log_z = _in_closed_form(weights)
    if log_z is None:
        log_z = _law_of(weights).log_normaliser
    return log_partition_weight(weights, sizes) - log_z


def reseating_law(rule: Rule, n: int) -> ReseatingLaw:
    """Sum the reseating law over all partitions, by the cheapest method that applies."""
    return _law_of(_all_weights(rule, n, opens_at_one_weight))


def _all_weights(rule: Rule, n: int, is_quick: Callable) -> ReseatingWeights:
    """Tabulating may be costly, so refuse a large n first if the first few weights need that."""
    check_count("n", n, most=MOST_TRANSFORMED)
    if n > MOST_QUADRATIC and not is_quick(reseating_weights(rule, n, 2)):
        check_count("n", n, most=MOST_QUADRATIC)
    return reseating_weights(rule, n, n)


def _has_quick_normaliser(weights: ReseatingWeights) -> bool:
    return opens_at_one_weight(weights) or _in_closed_form(weights) is not None


def _in_closed_form(weights: ReseatingWeights) -> float | None:
    """Return the log normaliser, or None if the weights' total depends on the k that they cover."""
    n = len(weights.log_join) - 1
    line = as_line(weights.log_join)
    if not line or n == 1:
        return None
    log_opens = weights.log_open[1:n]
    with np.errstate(over="ignore", invalid="ignore"):
        rest = np.exp(log_opens) + line.intercept * np.arange(1, len(log_opens) + 1)  # by k
        if not np.ptp(rest) < 1e-9 * abs(rest[0]):
            return None
    return float(np.log(line.slope * np.arange(1, n) + rest[0]).sum())


def opens_at_one_weight(weights: ReseatingWeights) -> bool:
    """Whether a new table has the same positive weight however many there are."""
    log_opens = weights.log_open[1 : len(weights.log_join) - 1]
    return len(log_opens) > 0 and log_opens[0] > -np.inf and bool(np.all(log_opens == log_opens[0]))


def _law_of(weights: ReseatingWeights) -> ReseatingLaw:
    n = len(weights.log_join) - 1
    sizes = np.arange(1, n + 1)
    # A table's weight over (m - 1)!, which absorbs the recursions' binomial coefficients.
    log_table = weights.log_table[1:] - gammaln(sizes)
    if opens_at_one_weight(weights):
        return _with_constant_opening(log_table, weights.log_open[1])

    check_count("n", n, most=MOST_QUADRATIC)
    line = as_line(weights.log_join)
    log_by_k = _by_k_for_line(line, n) if line else _by_k_in_general(log_table)
    log_by_k += np.cumsum(weights.log_open[:n])
    return ReseatingLaw(float(np.logaddexp.reduce(log_by_k)), float(softmax(log_by_k) @ sizes))


def _with_constant_opening(log_table: Array, log_alpha: float) -> ReseatingLaw:
    """Take the FFT's answer. It has none if one huge table vies with hundreds of small ones."""
    n = len(log_table)
    log_z, mean_tables = log_of_exponential(log_alpha + log_table - np.log(np.arange(1, n + 1)))
    if np.isnan(mean_tables):
        log_z, mean_tables = _by_last_table(log_table, log_alpha)
    log_z += gammaln(n + 1) - log_alpha  # the first table is free
    return ReseatingLaw(float(log_z), float(mean_tables))


def _by_last_table(log_table: Array, log_alpha: float) -> tuple[float, float]:
    """Return log(Z(n) / n!) and E[K], by conditioning on the size j of the last customer's table.

    Z(m) = sum over j of C(m - 1, j - 1) alpha table(j) Z(m - j).
    """
    n = check_count("With so heavy a new table, n", len(log_table), most=MOST_QUADRATIC)
    log_z = np.zeros(n + 1)
    mean_tables = np.zeros(n + 1)
    for m in range(1, n + 1):
        log_terms = log_table[:m] + log_z[m - 1 :: -1]
        top = log_terms.max()
        terms = np.exp(log_terms - top)
        total = terms.sum()
        log_z[m] = log_alpha + top + np.log(total / m)
        mean_tables[m] = 1 + terms @ mean_tables[m - 1 :: -1] / total
    return log_z[n], mean_tables[n]


def _by_k_for_line(line: Line, n: int) -> Array:
    """Return the log of the tables' weights summed over partitions with 1, ..., n tables.

    Each further customer joins one of the k tables, or sits alone.
    """
    log_by_k = np.zeros(1)
    for seated in range(1, n):
        joins = log_by_k + np.log(line.total(seated, np.arange(1, seated + 1)))
        log_by_k = np.logaddexp(np.append(joins, -np.inf), np.append(-np.inf, log_by_k))
    return log_by_k


def _by_k_in_general(log_table: Array) -> Array:
    """Return the same by the recursion of `_by_last_table`, kept apart for each k."""
    n = check_count("n", len(log_table), most=MOST_CUBIC)
    log_z = np.full((n + 1, n + 1), -np.inf)  # by customers and by tables
    log_z[0, 0] = 0.0
    for m in range(1, n + 1):
        log_terms = log_table[:m, None] + log_z[m - 1 :: -1, :m]
        top = log_terms.max(axis=0)
        gaps = log_terms - np.where(top > -np.inf, top, 0)
        terms = np.exp(gaps.clip(min=-50))  # smaller ones add nothing, and underflow is slow
        log_z[m, 1 : m + 1] = top + np.log(terms.sum(axis=0) / m)
    return log_z[n, 1:] + gammaln(n + 1)
