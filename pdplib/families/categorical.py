"""Columns of categories, each with a Dirichlet-categorical model.

In column j a cluster has its own chances of the categories, drawn from Dirichlet(a_j * shares).
The shares are those of the whole column. With the chances integrated out, a cluster that has seen
n values, c of them in category v, gives v the probability

    (c + a_j share_v) / (n + a_j).

A large concentration a_j makes all clusters alike in that column, which is how noise is ignored.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import gammaln

from ..support.checks import check_real
from ..support.compiling import Array, kernel, with_methods
from ..support.sampling import draw_index
from .base import Family
from .clusters import EMPTY

GAP = -1  # the code of a missing value, or of a category that the fit never saw
# A learned concentration is uniform on this grid: from nearly pure clusters to nearly equal ones.
CONCENTRATIONS = 2.0 ** np.arange(-3, 13)
MOST_COORDINATES = 100  # the commonest categories are enough to start from


@with_methods
class CategoricalClusters(NamedTuple):
    """See `Clusters`. The categories of all columns are numbered in one sequence."""

    rows: Array  # (row, column): a category, or GAP
    pseudo_counts: Array  # (category,): a_j share_v
    concentrations: Array  # (column,): a_j
    counts: Array  # (slot, category): c
    totals: Array  # (slot, column): n
    log_numerators: Array  # (slot, category): log(c + a_j share_v)
    log_denominators: Array  # (slot, column): log(n + a_j)
    log_marginals: Array  # (slot,): the sum of each row's log predictive as it was added

    def copy(self, source: int, k: int) -> None:
        self.log_marginals[k] = self.log_marginals[source]
        for v in range(len(self.pseudo_counts)):
            self.counts[k, v] = self.counts[source, v]
            self.log_numerators[k, v] = self.log_numerators[source, v]
        for j in range(len(self.concentrations)):
            self.totals[k, j] = self.totals[source, j]
            self.log_denominators[k, j] = self.log_denominators[source, j]

    def add(self, k: int, i: int) -> None:
        self.log_marginals[k] += self.log_predictive(k, i)
        self.tally(k, i, 1)

    def remove(self, k: int, i: int) -> bool:
        self.tally(k, i, -1)
        self.log_marginals[k] -= self.log_predictive(k, i)
        return True

    def log_predictive(self, k: int, i: int) -> float:
        total = 0.0
        for j in range(len(self.concentrations)):
            v = self.rows[i, j]
            if v != GAP:
                total += self.log_numerators[k, v] - self.log_denominators[k, j]
        return total

    def log_marginal(self, k: int) -> float:
        return self.log_marginals[k]

    def free_hidden(self, old: int, i: int) -> None:
        pass

    def log_observed(self, k: int, i: int) -> float:
        return self.log_predictive(k, i)

    def draw_hidden(self, k: int, i: int, rng: Any) -> None:
        pass

    def tally(self, k: int, i: int, change: int) -> None:
        for j in range(len(self.concentrations)):
            v = self.rows[i, j]
            if v != GAP:
                self.counts[k, v] += change
                self.totals[k, j] += change
                self.log_numerators[k, v] = np.log(self.counts[k, v] + self.pseudo_counts[v])
                self.log_denominators[k, j] = np.log(self.totals[k, j] + self.concentrations[j])


class Categorical(Family):
    """Columns whose values are names: text, yes or no, or codes with no order.

    A cluster's chances of the categories are Dirichlet, with the whole column's shares as their
    mean. A gap, or a category that the fit never saw, says nothing of its row's cluster.

    Parameters
    ----------
    concentration : float, optional
        The sum of the Dirichlet parameters. Small values expect pure clusters, and large ones a
        column that is alike in all. By default each column learns its own.
    """

    def __init__(self, concentration: float | None = None) -> None:
        self.concentration = concentration

    @property
    def columns_at_a_time(self) -> int:
        return 1

    def prepare(self, frame: pd.DataFrame, rng: np.random.Generator) -> Array:
        self.learns_base = self.concentration is None
        columns = [column.dropna() for _, column in frame.items()]
        self.categories_ = [np.array(column.unique(), object) for column in columns]
        n_categories = [len(categories) for categories in self.categories_]
        self.starts_ = np.cumsum([0, *n_categories])
        self.column_of_ = np.repeat(np.arange(frame.shape[1]), n_categories)
        self.cluster_size_ = 2 * (len(self.column_of_) + frame.shape[1])
        self.row_cost_ = 20 * frame.shape[1]

        rows = self.encode(frame)
        counts = np.bincount(rows[rows != GAP])
        self.shares_ = counts / np.sum(rows != GAP, axis=0)[self.column_of_]
        return rows

    def coordinates(self, rows: Array) -> Array:
        commonest = np.argsort(-self.shares_, kind="stable")[:MOST_COORDINATES]
        values = rows[:, self.column_of_[commonest]]
        indicators = np.where(values == GAP, self.shares_[commonest], values == commonest)
        return np.sqrt(2) * indicators  # an even yes-or-no column then has variance 1

    def first_base(self, rows: Array, labels: Array, rng: np.random.Generator) -> Array:
        """Here a base measure is the array of the columns' concentrations."""
        if self.concentration is None:
            return np.ones(rows.shape[1])
        concentration = check_real("concentration", self.concentration, 1e-100, 1e100, "both")
        return np.full(rows.shape[1], concentration)

    def make_clusters(self, base: Array, rows: Array, n_slots: int) -> CategoricalClusters:
        by_category = (n_slots, len(self.shares_))
        by_column = (n_slots, len(base))
        clusters = CategoricalClusters(
            rows=rows,
            pseudo_counts=base[self.column_of_] * self.shares_,
            concentrations=base,
            counts=np.zeros(by_category, np.int32),
            totals=np.zeros(by_column, np.int32),
            log_numerators=np.zeros(by_category),
            log_denominators=np.zeros(by_column),
            log_marginals=np.zeros(n_slots),
        )
        clusters.log_numerators[EMPTY] = np.log(clusters.pseudo_counts)
        clusters.log_denominators[EMPTY] = np.log(base)
        return clusters

    def next_base(
        self, base: Any, clusters: Any, labels: Array, slots: Array, rng: np.random.Generator
    ) -> Array:
        """Weigh each concentration on the grid by the column's marginal likelihood."""
        counts = clusters.counts[slots]
        cluster, category = np.nonzero(counts)  # the other counts add nothing
        seen = counts[cluster, category]
        totals = clusters.totals[slots]

        log_p = np.empty((len(base), len(CONCENTRATIONS)))
        for step, concentration in enumerate(CONCENTRATIONS):
            pseudo_counts = concentration * self.shares_[category]
            gains = gammaln(seen + pseudo_counts) - gammaln(pseudo_counts)
            losses = gammaln(totals + concentration) - gammaln(concentration)
            gain_by_column = np.bincount(self.column_of_[category], gains, len(base))
            log_p[:, step] = gain_by_column - losses.sum(axis=0)
        return CONCENTRATIONS[draw_index(log_p, rng)]

    def trace(self, base: Array) -> dict[str, float]:
        return {"concentration": float(np.exp(np.log(base).mean()))}  # the geometric mean

    def snapshot(self, base: Array, clusters: Any, slots: Array) -> tuple[Array, ...]:
        return (clusters.counts[slots] + clusters.pseudo_counts,)

    def condition(self, *arrays: Array) -> None:
        (self.dirichlets_,) = arrays  # (component, category): c + a_j share_v
        self.log_chances_ = self._log_shares(self.dirichlets_)

    def encode(self, frame: pd.DataFrame) -> Array:
        rows = np.empty(frame.shape, np.int32)
        for j, categories in enumerate(self.categories_):
            codes, values = pd.factorize(frame.iloc[:, j])
            # As objects, True matches 1 and 2 matches 2.0, whatever dtype each table was given.
            known = {value: self.starts_[j] + code for code, value in enumerate(categories)}
            numbers = [known.get(value, GAP) for value in values]
            rows[:, j] = np.array([*numbers, GAP])[codes]  # a gap has the code -1
        return rows

    def log_predictives(self, rows: Array) -> Array:
        return _sum_over_columns(self.log_chances_, rows)

    def draw_log_densities(self, rows: Array, rng: np.random.Generator) -> Array:
        gammas = rng.standard_gamma(self.dirichlets_).clip(min=np.finfo(float).tiny)
        return _sum_over_columns(self._log_shares(gammas), rows)

    def guess(self, rows: Array, chances: Array) -> Array:
        """Take each column's most probable category, or the row's own."""
        guesses = np.full(rows.shape, None)
        for j, categories in enumerate(self.categories_):
            if len(categories) > 0:
                codes = rows[:, j] - self.starts_[j]
                gaps = rows[:, j] == GAP
                probabilities = chances[gaps] @ np.exp(self.log_chances_[self.column_of_ == j].T)
                codes[gaps] = probabilities.argmax(axis=1)
                guesses[:, j] = categories[codes]
        return guesses

    def draw_rows(self, components: Array, rng: np.random.Generator) -> Array:
        values = np.full((len(components), len(self.categories_)), None)
        for j, categories in enumerate(self.categories_):
            if len(categories) > 0:
                # The components' chances lie end to end, so that component k covers k to k + 1.
                ends = np.cumsum(np.exp(self.log_chances_[self.column_of_ == j].T))
                found = np.searchsorted(ends, components + rng.random(len(components)))
                values[:, j] = categories[found % len(categories)]
        return values

    def _log_shares(self, weights: Array) -> Array:
        """Divide weights (component, category) by their column's total: (category, component)."""
        totals = np.zeros((len(self.categories_), len(weights)))
        np.add.at(totals, self.column_of_, weights.T)
        return np.ascontiguousarray(np.log(weights.T) - np.log(totals[self.column_of_]))


def _sum_over_columns(log_chances: Array, rows: Array) -> Array:
    """Return log probabilities (row, component), given those of each category."""
    log_p = np.zeros((len(rows), log_chances.shape[1]))
    _add_log_chances(log_chances, rows, log_p)
    return log_p


@kernel
def _add_log_chances(log_chances: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        for v in rows[i]:
            if v != GAP:
                for k in range(out.shape[1]):
                    out[i, k] += log_chances[v, k]
