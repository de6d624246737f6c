"""Each cluster's normal-inverse-Wishart posterior, updated one row at a time.

A cluster of n rows has the posterior (m, kappa, nu, Psi) of the chapter "From prior to
clustering". Adding a row x of weight w (which is 1 unless there are tails) adds 1 to nu, w to
kappa, and to Psi

    shrink * (x - m) (x - m)',  where shrink = 1 / (1 / w + 1 / kappa).

In place of Psi we keep the lower-triangular W with W'W = inverse(Psi). The predictive is
Student's t, and depends on x only through the squared distance d = |W (x - m)|^2:

    log p(x) = log_gamma + D / 2 log(shrink / pi) - log det(Psi) / 2 - power * log(1 + shrink * d),

with power = (nu + 1) / 2 and log_gamma = log Gamma(power) - log Gamma(power - D / 2). Where all
weights are 1, the first three terms are kept ready as log_peak.

A row that is already in such a cluster can be weighed without removing it. Removal would multiply
det(Psi) by 1 - lever * d, with lever = kappa / (kappa - 1), and

    log p(x | the others) = member_log_peak + (power - 1) * log(1 - lever * d),

where member_log_peak is log_peak for n - 1 rows and the present Psi.

References
----------
Murphy (2007), Conjugate Bayesian analysis of the Gaussian distribution.
Gill, Golub, Murray and Saunders (1974), Methods for modifying matrix factorizations.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import gammaln

from ...support import lanes
from ...support.compiling import Array, with_methods
from ...support.lanes import Lanes, load, repeat, store
from ..clusters import EMPTY
from . import hidden
from .base_measure import Base, tail_rate

# If removing a row leaves less than this share of det(Psi), too few of W's digits are right.
LEAST_REMAINDER = 1e-6

SCALARS = np.dtype(
    [
        ("n", np.int64),
        ("weight_sum", np.float64),  # kappa - kappa_0
        ("log_weight_sum", np.float64),  # the sum of log w
        ("log_det", np.float64),
        ("power", np.float64),
        ("shrink", np.float64),  # for a row of weight 1
        ("log_peak", np.float64),
    ]
)


@with_methods
class GaussianClusters(NamedTuple):
    """See `Clusters`, and the top of this file for the symbols."""

    rows: Array  # as rows.py lays them out
    means: Array  # (slot, D): m
    whiteners: Array  # (slot, D, D): W
    scalars: Array  # (slot,) of SCALARS
    half_gammas: Array  # (n + D,): log Gamma((nu_0 + 1 - D + index) / 2)
    by_size: Array  # (n, 2): the sum of log_gamma over smaller n; log_peak + log det(Psi) / 2
    kappa_0: float
    dof_0: float  # nu_0
    tail_dof: float  # t of tails.py, which is inf if there are no tails
    tail_rate: float  # b
    diagonal_base: bool  # whether Psi_0 is diagonal, which saves work for a new cluster
    work: Array  # (any, D): two rows for `update`, and the rest for hidden.py

    def copy(self, source: int, k: int) -> None:
        self.scalars[k] = self.scalars[source]
        for a in range(self.means.shape[1]):
            self.means[k, a] = self.means[source, a]
            for b in range(a + 1):
                self.whiteners[k, a, b] = self.whiteners[source, a, b]

    def add(self, k: int, i: int) -> None:
        self.update(k, i, 1.0)

    def remove(self, k: int, i: int) -> bool:
        remainder = self.update(k, i, -1.0)
        return min(remainder, self.scalars[k]["weight_sum"]) > LEAST_REMAINDER

    def log_predictive(self, k: int, i: int) -> float:
        distance = self.distance(k, i)
        if self.tail_dof == np.inf:
            return self.log_density_at(k, distance)
        cluster = self.scalars[k]
        shrink = self.shrink_for(k, self.weight(i))
        log_peak = self.log_gamma(k, self.means.shape[1]) - cluster["log_det"] / 2
        log_peak += self.means.shape[1] / 2 * np.log(shrink / np.pi)
        return log_peak - cluster["power"] * np.log(1 + shrink * distance)

    def log_marginal(self, k: int) -> float:
        """In the product of the rows' predictives, all kappas and determinants cancel but two."""
        cluster = self.scalars[k]
        n = cluster["n"]
        log_shrinks = cluster["log_weight_sum"] + np.log(self.kappa_0 / self.kappa(k))
        before = self.dof_0 * self.scalars[EMPTY]["log_det"]
        after = (self.dof_0 + n) * cluster["log_det"]
        total = self.by_size[n, 0] + (before - after) / 2
        return total + self.means.shape[1] / 2 * (log_shrinks - n * np.log(np.pi))

    def free_hidden(self, old: int, i: int) -> None:
        hidden.free(self, old, i)

    def log_observed(self, k: int, i: int) -> float:
        return hidden.log_observed(self, k, i)

    def draw_hidden(self, k: int, i: int, rng: Any) -> None:
        hidden.draw(self, k, i, rng)

    def weight(self, i: int) -> float:
        n_columns = self.means.shape[1]
        return self.rows[i, n_columns] if self.rows.shape[1] > n_columns else 1.0

    def kappa(self, k: int) -> float:
        return self.kappa_0 + self.scalars[k]["weight_sum"]

    def shrink_for(self, k: int, weight: float) -> float:
        return weight * self.kappa(k) / (weight + self.kappa(k))

    def log_gamma(self, k: int, n_observed: int) -> float:
        """Return log_gamma for a row of which so many coordinates are observed."""
        n = self.scalars[k]["n"]
        return self.half_gammas[n + n_observed] - self.half_gammas[n]

    def distance(self, k: int, i: int) -> float:
        """Return d for row i."""
        total = 0.0
        for a in range(self.means.shape[1]):
            white = 0.0
            for b in range(a + 1):
                white += self.whiteners[k, a, b] * (self.rows[i, b] - self.means[k, b])
            total += white * white
        return total

    def log_density_at(self, k: int, distance: float) -> float:
        """Return the log predictive of a row at this distance d, if all weights are 1."""
        cluster = self.scalars[k]
        return cluster["log_peak"] - cluster["power"] * np.log(1 + cluster["shrink"] * distance)

    def update(self, k: int, i: int, sign: float) -> float:
        """Add row i (sign 1) or remove it (sign -1), and return the factor on det(Psi).

        Psi gains c v v', for v = x - m and c = sign w kappa_old / kappa_new. Let u = W v. The new
        inverse is W' (I - c u u' / (1 + c u'u)) W, and the matrix in the middle has a triangular
        root in closed form. With t_a = 1 + c (u_1^2 + ... + u_a^2), row a of the new W is

            sqrt(t_(a-1) / t_a) * (W_a - c u_a / t_(a-1) * (u_1 W_1 + ... + u_(a-1) W_(a-1))).

        The last t is the factor on the determinant.
        """
        cluster = self.scalars[k]
        mean = self.means[k]
        whitener = self.whiteners[k]
        offset = self.work[0]  # v
        rows_above = self.work[1]  # u_1 W_1 + ... so far

        weight = self.weight(i)
        old_kappa = self.kappa(k)
        cluster["n"] += int(sign)
        cluster["weight_sum"] += sign * weight
        if weight != 1:
            cluster["log_weight_sum"] += sign * np.log(weight)
        step = sign * weight / self.kappa(k)
        c = old_kappa * step

        t = 1.0
        for a in range(len(mean)):
            offset[a] = self.rows[i, a] - mean[a]
            mean[a] += step * offset[a]
            rows_above[a] = 0.0
            u = 0.0
            for b in range(a + 1):
                u += whitener[a, b] * offset[b]
            next_t = t + c * u * u
            pull = c * u / t
            rescale = np.sqrt(t / next_t)
            for b in range(a + 1):
                old = whitener[a, b]
                whitener[a, b] = rescale * (old - pull * rows_above[b])
                rows_above[b] += u * old
            t = next_t
        self.set_log_det(k, cluster["log_det"] + np.log(t))
        return t

    def set_log_det(self, k: int, log_det: float) -> None:
        """Store log det(Psi), and what the predictive derives from it and from n."""
        cluster = self.scalars[k]
        cluster["log_det"] = log_det
        cluster["log_peak"] = self.by_size[cluster["n"], 1] - log_det / 2
        cluster["power"] = (self.dof_0 + cluster["n"] + 1) / 2
        cluster["shrink"] = self.shrink_for(k, 1.0)

    def lever(self, k: int) -> float:
        return self.kappa(k) / (self.kappa_0 + (self.scalars[k]["n"] - 1))

    def member_log_peak(self, k: int) -> float:
        cluster = self.scalars[k]
        return self.by_size[cluster["n"] - 1, 1] - cluster["log_det"] / 2

    # For the fast sweep and for prediction: distances of LANES rows at once, from a block that
    # `new_block` made. Each of those rows is a lane: a column of the block's first half.

    def put_in_block(self, i: int, block: Array, lane: int) -> None:
        for a in range(self.means.shape[1]):
            block[a, lane] = self.rows[i, a]

    def block_distances(self, k: int, block: Array) -> Lanes:
        """Return `distance` for every lane."""
        n_columns = self.means.shape[1]
        whitener = self.whiteners[k]
        for a in range(n_columns):
            store(block, n_columns + a, load(block, a) - self.means[k, a])

        is_diagonal = k == EMPTY and self.diagonal_base
        total = repeat(0.0)
        for a in range(n_columns):
            white = whitener[a, a] * load(block, n_columns + a)
            for b in range(0 if is_diagonal else a):
                white = white + whitener[a, b] * load(block, n_columns + b)
            total = total + white * white
        return total

    def is_simple(self) -> bool:
        """Whether no row has a gap, and every weight is 1."""
        return self.rows.shape[1] <= self.means.shape[1] + 1 and self.tail_dof == np.inf


def gaussian_clusters(base: Base, rows: Array, n_slots: int) -> GaussianClusters:
    """Return clusters with a `Base` in the slot EMPTY."""
    n_columns = len(base.mean)
    n = np.arange(len(rows) + 1)
    half_gammas = gammaln((base.dof + 1 + np.arange(-n_columns, len(n))) / 2)
    log_gammas = half_gammas[n_columns:] - half_gammas[:-n_columns]
    shrinks = (base.kappa + n) / (base.kappa + n + 1)
    log_peaks = log_gammas + n_columns / 2 * np.log(shrinks / np.pi)
    clusters = GaussianClusters(
        rows=rows,
        means=np.zeros((n_slots, n_columns)),
        whiteners=np.zeros((n_slots, n_columns, n_columns)),
        scalars=np.zeros(n_slots, SCALARS),
        half_gammas=half_gammas,
        by_size=np.column_stack([np.cumsum(log_gammas) - log_gammas, log_peaks]),
        kappa_0=float(base.kappa),
        dof_0=float(base.dof),
        tail_dof=float(base.tail_dof),
        tail_rate=float(tail_rate(base.tail_dof, n_columns)),
        diagonal_base=bool(np.count_nonzero(base.scale) == n_columns),
        work=np.zeros((hidden.FACTOR + n_columns, n_columns)),
    )
    root = np.linalg.cholesky(base.scale)
    identity = np.eye(n_columns)
    clusters.means[EMPTY] = base.mean
    clusters.whiteners[EMPTY] = solve_triangular(root, identity, lower=True, check_finite=False)
    clusters.set_log_det(EMPTY, 2 * np.log(np.diag(root)).sum())
    return clusters


def new_block(clusters: GaussianClusters) -> Array:
    """Return room for the coordinates of LANES rows, and then for their offsets from a mean."""
    return lanes.zeros(2 * clusters.means.shape[1])
