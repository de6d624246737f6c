"""Several families as one. Within a cluster they are independent, so their log densities add."""

from typing import NamedTuple

from numba import literal_unroll

from ..support.compiling import with_methods
from .clusters import Clusters


def product(parts: list[Clusters]) -> Clusters:
    """Return clusters that are the product of these."""
    return parts[0] if len(parts) == 1 else ProductClusters(tuple(parts))


@with_methods
class ProductClusters(NamedTuple):
    """See `Clusters`. `literal_unroll` lets a compiled loop run over parts of different types."""

    parts: tuple[Clusters, ...]

    def copy(self, source: int, k: int) -> None:
        parts = self.parts
        for part in literal_unroll(parts):
            part.copy(source, k)

    def add(self, k: int, i: int) -> None:
        parts = self.parts
        for part in literal_unroll(parts):
            part.add(k, i)

    def remove(self, k: int, i: int) -> bool:
        parts = self.parts
        accurate = True
        for part in literal_unroll(parts):
            accurate &= part.remove(k, i)
        return accurate

    def log_predictive(self, k: int, i: int) -> float:
        parts = self.parts
        total = 0.0
        for part in literal_unroll(parts):
            total += part.log_predictive(k, i)
        return total

    def log_marginal(self, k: int) -> float:
        parts = self.parts
        total = 0.0
        for part in literal_unroll(parts):
            total += part.log_marginal(k)
        return total
