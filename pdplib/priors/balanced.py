"""The powered weights, with the law of the number of tables set apart.

    p(partition) = p(K) * product over tables of Gamma(size)^r / Z(N, K),

where Z(N, K) sums that product over all partitions of N customers into K tables.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import gammaln, softmax

from ..partitions.labels import relabel
from ..support.checks import Seed, as_generator, check_count, check_limit, check_real
from ..support.compiling import Array
from .base import MOST_LABELS, PartitionPrior, checked_law
from .coefficients import draw_sizes, log_of_powers
from .counting import MOST_TRANSFORMED

MOST_R = 20
DEFAULT_CLUSTERS = stats.geom(0.5)


class BalancedProcess(PartitionPrior):
    """The number of tables has a law of your choice, and `r` sets only how even they are.

    Given their number, the tables are those of the powered process under reseating: more even
    below r = 1, and less so above. The law is one for n customers at once, so `sample`, `logpmf`
    and `expected_clusters` all give it, and their argument `law` makes no difference.

    Limits: 10 million customers; and above r = 1, about 500 tables.

    Parameters
    ----------
    r : float from -20 to 20, or a scipy.stats law for a mixture to learn it under
    clusters : frozen scipy.stats law on the integers, default geom(0.5)
        The law of the number of tables, kept to 1 .. n. It may end at a largest number, but must
        allow every smaller one.
    """

    def __init__(self, r: Any = 1.0, clusters: Any = None) -> None:
        self.r = r
        self.clusters = clusters

    def log_join(self, sizes: Array) -> Array:
        return check_real("r", self.r, -MOST_R, MOST_R, "both") * np.log(sizes)

    def log_open(self, n: Any, k: Any) -> Any:
        """Return log of p(k + 1) Z(n + 1, k) / (p(k) Z(n + 1, k + 1))."""
        n, k = np.broadcast_arrays(n, k)
        log_p = self._law().logpmf(np.stack([k, k + 1]))
        is_possible = (k <= n) & (log_p[1] > -np.inf)
        if np.any(is_possible & (log_p[0] == -np.inf)):
            raise ValueError("clusters must give a chance to every number up to its largest.")

        values = np.full(n.shape, -np.inf)
        for others in np.unique(n[is_possible]):
            cells = is_possible & (n == others)
            fewest = k[cells].min()
            steps = np.diff(self._log_z(others + 1, fewest, k[cells].max() + 1))
            values[cells] = log_p[1, cells] - log_p[0, cells] - steps[k[cells] - fewest]
        return values

    def log_reseating(self, sizes: Array) -> float:
        n = int(sizes.sum())
        k = len(sizes)
        log_z = self._log_z(n, k, k)[0]
        return float(_log_chance_of_k(self._law(), n, k) + self.r * gammaln(sizes).sum() - log_z)

    def logpmf(self, labels: Any, law: str = "reseating") -> float:
        """Return the log probability of a partition, given as a sequence of hashable labels."""
        checked_law(law)
        return super().logpmf(labels, "reseating")

    def expected_clusters(self, n: int, law: str = "reseating", random_state: Seed = 0) -> float:
        """Return the mean of `clusters`, kept to 1 .. n."""
        checked_law(law)
        chances = self._chances_of_k(n)
        return float(chances @ np.arange(1, len(chances) + 1))

    def sample(self, n: int, size: int | None = None, random_state: Seed = None) -> Array:
        """Draw the number of tables, then their sizes, and then who sits where.

        The arguments and the result are those of `PartitionPrior.sample`.
        """
        chances = self._chances_of_k(n)
        n_draws = 1 if size is None else check_count("size", size)
        check_limit("n times size", n * n_draws, MOST_LABELS)
        rng = as_generator(random_state)
        log_terms = self._log_terms(n)
        draws = np.empty((n_draws, n), np.int64)
        for labels, k in zip(draws, 1 + rng.choice(len(chances), n_draws, p=chances), strict=True):
            self._log_z(n, k, k)  # which refuses a number of tables that is past the limit
            in_order = np.repeat(np.arange(k), draw_sizes(log_terms, k, rng))
            labels[:] = relabel(rng.permutation(in_order))
        return draws[0] if size is None else draws

    def _law(self) -> Any:
        law = DEFAULT_CLUSTERS if self.clusters is None else self.clusters
        if not hasattr(law, "logpmf") or not _allows_one(law):
            raise ValueError(
                "clusters must be a scipy.stats law on the integers that gives a chance to 1, such "
                "as stats.geom(0.5) or stats.poisson(4)."
            )
        return law

    def _chances_of_k(self, n: int) -> Array:
        counts = np.arange(1, check_count("n", n, most=MOST_TRANSFORMED) + 1)
        return softmax(self._law().logpmf(counts))

    def _log_terms(self, n: int) -> Array:
        sizes = np.arange(1, check_count("n", n, most=MOST_TRANSFORMED) + 1)
        r = check_real("r", self.r, -MOST_R, MOST_R, "both")
        return (r - 1) * gammaln(sizes) - np.log(sizes)

    def _log_z(self, n: int, fewest: int, most: int) -> Array:
        """Return log Z(n, k), for k from `fewest` to `most`."""
        counts = np.arange(fewest, most + 1)
        log_z = log_of_powers(self._log_terms(n), fewest, most)
        if np.isnan(log_z).any():
            lost = counts[np.isnan(log_z)][0]
            raise ValueError(f"At r = {self.r:g}, {lost:,} tables are past the limit.")
        return log_z + gammaln(n + 1) - gammaln(counts + 1)


# A mixture that learns r asks these thousands of times, and scipy takes longer than our sums.


@lru_cache
def _allows_one(law: Any) -> bool:
    return law.logpmf(1) > -np.inf


@lru_cache
def _log_chance_of_k(law: Any, n: int, k: int) -> float:
    return law.logpmf(k) - np.log(law.sf(0) - law.sf(n))
