"""Several families as one. Within a cluster they are independent, so their log densities add."""

from functools import reduce
from typing import Any, NamedTuple

from ..support.compiling import with_methods
from .clusters import Clusters


def product(parts: list[Clusters]) -> Clusters:
    """Return clusters that are the product of these. Three or more make a pair of pairs."""
    return reduce(ProductClusters, parts)


@with_methods
class ProductClusters(NamedTuple):
    """See `Clusters`."""

    first: Clusters
    second: Clusters

    def copy(self, source: int, k: int) -> None:
        self.first.copy(source, k)
        self.second.copy(source, k)

    def add(self, k: int, i: int) -> None:
        self.first.add(k, i)
        self.second.add(k, i)

    def remove(self, k: int, i: int) -> bool:
        return self.first.remove(k, i) and self.second.remove(k, i)

    def log_predictive(self, k: int, i: int) -> float:
        return self.first.log_predictive(k, i) + self.second.log_predictive(k, i)

    def log_marginal(self, k: int) -> float:
        return self.first.log_marginal(k) + self.second.log_marginal(k)

    def free_hidden(self, old: int, i: int) -> None:
        self.first.free_hidden(old, i)
        self.second.free_hidden(old, i)

    def log_observed(self, k: int, i: int) -> float:
        return self.first.log_observed(k, i) + self.second.log_observed(k, i)

    def draw_hidden(self, k: int, i: int, rng: Any) -> None:
        self.first.draw_hidden(k, i, rng)
        self.second.draw_hidden(k, i, rng)
