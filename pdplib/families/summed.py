"""The clusters of a reader's family, in which a cluster is the sum of its rows' statistics.

The reader gives only the marginal likelihood. The predictive follows from it:

    p(x | the cluster's rows) = p(those rows and x) / p(those rows).

One family may serve several variables, such as many columns of counts, each with its own sums.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np

from ..support.compiling import Array, kernel, with_methods
from ..support.freezing import compile_method
from .clusters import EMPTY

# A sum that falls to this share of the term just taken from it is all rounding, or truly zero.
CANCELLATION = 1e-9
# It is truly zero unless the term was this many times another, which it could then have hidden.
HUGE = 1e6


@with_methods
class SummedClusters(NamedTuple):
    """See `Clusters`. A vector of statistics starts with a count of rows, which is 0 for a gap."""

    rows: Array  # (row, variable, statistic)
    sums: Array  # (slot, variable, statistic)
    log_marginals: Array  # (slot, variable): `evaluate` at those sums
    evaluate: Any  # the reader's log_marginal, as a function of one vector of statistics
    huge_terms: Array  # (variable, statistic): HUGE times the smallest term that is not zero
    work: Array  # (statistic,)

    def copy(self, source: int, k: int) -> None:
        for variable in range(self.sums.shape[1]):
            self.log_marginals[k, variable] = self.log_marginals[source, variable]
            for j in range(len(self.work)):
                self.sums[k, variable, j] = self.sums[source, variable, j]

    def add(self, k: int, i: int) -> None:
        for variable in range(self.sums.shape[1]):
            self.log_marginals[k, variable] = self.evaluate_with(k, i, variable, 1.0)
            for j in range(len(self.work)):
                self.sums[k, variable, j] += self.rows[i, variable, j]

    def remove(self, k: int, i: int) -> bool:
        for variable in range(self.sums.shape[1]):
            for j in range(len(self.work)):
                term = self.rows[i, variable, j]
                remainder = self.sums[k, variable, j] - term
                if abs(remainder) < CANCELLATION * abs(term):
                    if abs(term) > self.huge_terms[variable, j]:
                        return False
                    remainder = 0.0
                self.sums[k, variable, j] = remainder
            self.log_marginals[k, variable] = self.evaluate_with(k, i, variable, 0.0)
        return True

    def log_predictive(self, k: int, i: int) -> float:
        total = 0.0
        for variable in range(self.sums.shape[1]):
            total += self.evaluate_with(k, i, variable, 1.0) - self.log_marginals[k, variable]
        return total

    def log_marginal(self, k: int) -> float:
        total = 0.0
        for variable in range(self.sums.shape[1]):
            # No rows have probability 1, so this supplies any constant that the reader left out.
            total += self.log_marginals[k, variable] - self.log_marginals[EMPTY, variable]
        return total

    def free_hidden(self, old: int, i: int) -> None:
        pass

    def log_observed(self, k: int, i: int) -> float:
        return self.log_predictive(k, i)

    def draw_hidden(self, k: int, i: int, rng: Any) -> None:
        pass

    def evaluate_with(self, k: int, i: int, variable: int, times: float) -> float:
        """Return the reader's log marginal for cluster k, with row i (times 1) or not (0)."""
        for j in range(len(self.work)):
            self.work[j] = self.sums[k, variable, j] + times * self.rows[i, variable, j]
        value = self.evaluate(self.work)
        if not np.isfinite(value):
            raise ValueError("A family's log_marginal failed, or was not finite, for a cluster.")
        return value


def summed_clusters(log_marginal: Callable, key: str, rows: Array, sums: Array) -> SummedClusters:
    """Return clusters with these sums. `key` is a fingerprint of the reader's method."""
    if key not in _compiled:
        _compiled[key] = _compile(log_marginal)
    clusters = SummedClusters(
        rows=rows,
        sums=sums,
        log_marginals=np.empty(sums.shape[:2]),
        evaluate=_compiled[key],
        huge_terms=HUGE * np.abs(rows).min(axis=0, where=rows != 0, initial=1e300),
        work=np.empty(sums.shape[2]),
    )
    _evaluate_all(clusters)
    return clusters


@kernel
def _evaluate_all(clusters: SummedClusters) -> None:
    for k in range(len(clusters.sums)):
        for variable in range(clusters.sums.shape[1]):
            clusters.log_marginals[k, variable] = clusters.evaluate_with(k, 0, variable, 0.0)


_compiled: dict[str, Callable] = {}


def _compile(log_marginal: Callable) -> Callable:
    """Return a function pointer, so that the sweep need not be compiled anew for each family."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return lambda statistics: log_marginal(statistics[0], statistics[1:])
    compiled = compile_method(log_marginal)

    def evaluate(statistics: Array) -> float:
        try:
            return compiled(statistics[0], statistics[1:])
        except Exception:  # none can pass through a function pointer
            return np.nan

    try:
        return numba.cfunc("float64(float64[::1])", forceinline=True)(evaluate)
    except numba.NumbaError as error:
        raise ValueError(
            f"{log_marginal.__qualname__} cannot be compiled. It may use arithmetic, math, NumPy, "
            "scipy's gammaln and betaln, its own attributes and methods, and functions defined "
            "beside it. The error above shows the line."
        ) from error
