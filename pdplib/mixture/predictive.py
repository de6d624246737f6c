"""The law of a new row, averaged over the posterior.

Given one draw of the partition, that law is a mixture of the draw's clusters and of a new one. So
the average over draws is one large mixture, whose *components* are all of those.
"""

from collections.abc import Iterator
from functools import cache
from math import ceil

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.utils import gen_batches

from ..families.base import Family
from ..mcmc.record import Draw
from ..partitions.draws import overlaps
from ..priors.weights import join_weights, open_weights
from ..support import series
from ..support.compiling import Array, kernel
from ..support.sampling import spaced

# Draws differ less, the more rows there are, and each adds to the cost of every prediction.
DRAWS_BY_ROWS = {100: 1200, 300: 200, 1000: 32, 3000: 8}
BAND_DRAWS = 800  # of the clusters' parameters, in all
CELLS_PER_BATCH = 2**17  # so that an array (row, component) stays in the cache
FEWEST_BATCH_ROWS = 128
ROWS_PER_BAND = 2048  # at a time, for all of which the parameters are drawn once
NEGLIGIBLE = 300.0  # nats: a term further below the largest adds nothing


class Predictive:
    """The average of some draws' mixtures. Its methods take a list of each family's rows.

    Parameters
    ----------
    families : list of Family
        They are conditioned on the draws.
    draws : list of Draw
    labels : array
        The summary partition, of the rows that were sampled.
    n_copies : array
        For how many rows of the table each of those stands.
    seed : int
        For the bands, so that they are the same each time.

    Attributes
    ----------
    masses : array (component,)
    labels : array (component,)
        The label that most of a component's members bear. That of a new cluster is `n_labels`.
    """

    def __init__(
        self, families: list[Family], draws: list[Draw], labels: Array, n_copies: Array, seed: int
    ) -> None:
        count = int(np.interp(len(labels), list(DRAWS_BY_ROWS), list(DRAWS_BY_ROWS.values())))
        draws = spaced([draw for draw in draws if draw.snapshots], count)
        self.families = families
        self.seed = seed
        self.n_rows = len(labels)
        self.n_labels = int(labels.max()) + 1
        self.n_draws = len(draws)
        for number, family in enumerate(families):
            snapshots = [draw.snapshots[number] for draw in draws]
            family.condition(*map(np.concatenate, zip(*snapshots, strict=True)))

        log_open = cache(open_weights)  # which is costly under some priors
        masses = []
        majorities = []
        for draw in draws:
            sizes = np.bincount(draw.labels)
            log_opening = log_open(draw.prior, self.n_rows, len(sizes))
            masses.append(_masses(draw, sizes, log_opening, n_copies))
            table = overlaps(draw.labels[:, None].astype(np.int32), labels)
            majorities.append(np.append(self.n_labels, table.argmax(axis=1)))
        self.masses = np.concatenate(masses) / self.n_draws
        self.labels = np.concatenate(majorities)
        self.is_new = self.labels == self.n_labels
        self._log_seated_masses = _log(np.where(self.is_new, 0.0, self.masses))
        self._by_label = _indicators(self.labels, self.n_labels + 1)[:-1]
        self._by_draw = _indicators(np.cumsum(self.is_new) - 1, self.n_draws)

    def log_densities(self, encoded: list[Array]) -> Array:
        """Return each row's log density."""
        return _log_densities(self.families, encoded, self.masses)

    def label_chances(self, encoded: list[Array]) -> Array:
        """Return each row's chances of the labels, given that it has one."""
        batches = self._label_weights(encoded)
        return np.concatenate([(weights / weights.sum(axis=0)).T for weights in batches])

    def likeliest_labels(self, encoded: list[Array]) -> Array:
        """Return where each row's `label_chances` are highest."""
        return np.concatenate([weights.argmax(axis=0) for weights in self._label_weights(encoded)])

    def guesses(self, encoded: list[Array]) -> list[Array | None]:
        """Return each family's values for the gaps of these rows, or None if it has none."""
        parts: list[list] = [[] for _ in self.families]
        for batch in _batches(encoded, len(self.masses), 32 * CELLS_PER_BATCH):
            terms, _ = _scaled_terms(self.families, encoded, batch, self._log_seated_masses)
            chances = terms / terms.sum(axis=0)
            for found, family, rows in zip(parts, self.families, encoded, strict=True):
                found.append(family.guess(rows[batch], chances.T))
        return [None if found[0] is None else np.concatenate(found) for found in parts]

    def draw_rows(self, n: int, rng: np.random.Generator) -> tuple[list[Array], Array]:
        """Draw each family's values and the labels, sorted by label."""
        order = np.argsort(self.labels, kind="stable")
        components = np.repeat(order, rng.multinomial(n, self.masses[order]))
        labels = self.labels[components]
        for own in np.split(components, np.searchsorted(labels, range(1, self.n_labels + 1))):
            rng.shuffle(own)  # or a label's first rows would all come from its first component
        return [family.draw_rows(components, rng) for family in self.families], labels

    def bands(self, encoded: list[Array], credible: float) -> Array:
        """Return the density's posterior mean, and the ends of its interval: (row, 3)."""
        pairs = zip(self.families, encoded, strict=True)
        families = [family.restricted_to(rows) for family, rows in pairs]
        means = np.exp(_log_densities(families, encoded, self.masses))

        tail = (1 - credible) / 2
        ends = []
        for batch in gen_batches(len(means), ROWS_PER_BAND):
            rng = np.random.default_rng(self.seed)
            some = [rows[batch] for rows in encoded]
            n_repeats = ceil(BAND_DRAWS / self.n_draws)
            densities = [self._draw_densities(families, some, rng) for _ in range(n_repeats)]
            ends.append(np.quantile(np.concatenate(densities), [tail, 1 - tail], axis=0).T)
        return np.column_stack([means, np.concatenate(ends)])

    def _draw_densities(
        self, families: list[Family], encoded: list[Array], rng: np.random.Generator
    ) -> Array:
        """Give each draw's clusters weights and parameters, and return densities (draw, row).

        The weights are Dirichlet about their means, as they are exactly under the restaurant.
        """
        gammas = rng.standard_gamma(self.masses * self.n_draws * self.n_rows)
        pairs = zip(families, encoded, strict=True)
        log_p = sum(family.draw_log_densities(rows, rng) for family, rows in pairs)
        return self._by_draw @ (gammas * np.exp(log_p)).T / (self._by_draw @ gammas)[:, None]

    def _label_weights(self, encoded: list[Array]) -> Iterator[Array]:
        """Yield arrays (label, row), which are proportional to the chances."""
        for batch in _batches(encoded, len(self.masses)):
            terms, _ = _scaled_terms(self.families, encoded, batch, self._log_seated_masses)
            yield self._by_label @ terms


def _masses(draw: Draw, sizes: Array, log_opening: Array, n_copies: Array) -> Array:
    """Return a new cluster's chance under the prior, then the clusters' shares of the rest."""
    new = 0.0
    if log_opening > -np.inf:
        new = softmax(np.append(log_opening, join_weights(draw.prior, sizes.astype(float))))[0]
    rest = max(1 - new, 1e-200)  # so that `label_chances` can still compare
    return np.append(new, rest * np.bincount(draw.labels, n_copies) / n_copies.sum())


def _indicators(groups: Array, n_groups: int) -> sparse.csr_array:
    """Return the matrix (group, component) that sums each group's components."""
    cells = groups, np.arange(len(groups))
    return sparse.csr_array((np.ones(len(groups)), cells), (n_groups, len(groups)))


def _log(masses: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(masses)


def _batches(encoded: list[Array], n_components: int, n_cells: int = CELLS_PER_BATCH) -> list:
    size = max(n_cells // n_components, FEWEST_BATCH_ROWS)
    # Not `gen_batches`, whose checks would add a tenth to a small prediction.
    return [slice(start, start + size) for start in range(0, len(encoded[0]), size)]


def _log_densities(families: list[Family], encoded: list[Array], masses: Array) -> Array:
    log_masses = _log(masses)
    parts = []
    for batch in _batches(encoded, len(masses)):
        terms, tops = _scaled_terms(families, encoded, batch, log_masses)
        parts.append(tops + np.log(terms.sum(axis=0)))
    return np.concatenate(parts)


def _scaled_terms(
    families: list[Family], encoded: list[Array], batch: slice, log_masses: Array
) -> tuple[Array, Array]:
    """Return mass times density (component, row), over each row's largest, and the log of that."""
    log_p = families[0].log_predictives(encoded[0][batch])
    for family, rows in zip(families[1:], encoded[1:], strict=True):
        log_p += family.log_predictives(rows[batch])
    terms = np.ascontiguousarray(log_p.T)
    tops = np.full(len(log_p), -np.inf)
    _find_tops(terms, log_masses, tops)
    if not np.isfinite(tops).all():
        row = batch.start + np.isfinite(tops).argmin()
        raise ValueError(f"Row {row} is so far from a cluster that its density overflows.")
    _exponentiate(terms, log_masses, tops)
    return terms, tops


@kernel
def _find_tops(log_p: Array, log_masses: Array, tops: Array) -> None:
    """Find each row's largest log term, or NaN if it has one."""
    for k in range(len(log_p)):
        log_mass = log_masses[k]
        for i in range(len(tops)):
            term = log_p[k, i] + log_mass
            tops[i] = term if (term > tops[i]) | np.isnan(term) else tops[i]


@kernel
def _exponentiate(log_p: Array, log_masses: Array, tops: Array) -> None:
    """Turn each log density into its term, over the largest of its row."""
    for k in range(len(log_p)):
        log_mass = log_masses[k]
        for i in range(len(tops)):
            log_p[k, i] = series.exp(max(log_p[k, i] + log_mass - tops[i], -NEGLIGIBLE))
