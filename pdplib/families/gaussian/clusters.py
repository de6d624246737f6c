"""Each cluster's normal-inverse-Wishart posterior, updated one row at a time.

A cluster of n rows has the posterior (m, kappa, nu, Psi) of the chapter "From prior to
clustering", with kappa = kappa_0 + n and nu = nu_0 + n. Adding a row x changes Psi by

    kappa / (kappa + 1) * (x - m) (x - m)'.

In place of Psi we keep the lower-triangular W with W'W = inverse(Psi). The predictive is
Student's t, and depends on x only through the squared distance d = |W (x - m)|^2:

    log p(x) = log_peak - power * log(1 + shrink * d),

with power = (nu + 1) / 2, shrink = kappa / (kappa + 1), and

    log_peak = log_constant(n) - log det(Psi) / 2.

A row that is already in the cluster can be weighed without removing it. Removal would multiply
det(Psi) by 1 - lever * d, with lever = kappa / (kappa - 1), and

    log p(x | the others) = member_log_peak + (power - 1) * log(1 - lever * d),

where member_log_peak is log_peak with n - 1 in the constant.

References
----------
Murphy (2007), Conjugate Bayesian analysis of the Gaussian distribution.
Gill, Golub, Murray and Saunders (1974), Methods for modifying matrix factorizations.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import gammaln

from ...support import lanes
from ...support.compiling import Array, kernel, with_methods
from ...support.lanes import LANES, Lanes, load, repeat, store
from ..clusters import EMPTY
from .base_measure import NormalInverseWishart

# If removing a row leaves less than this share of det(Psi), too few of W's digits are right.
LEAST_REMAINDER = 1e-6

_FLOATS = ("log_det", "log_peak", "power", "shrink")
SCALARS = np.dtype([("n", np.int64), *((name, np.float64) for name in _FLOATS)])


@with_methods
class GaussianClusters(NamedTuple):
    """See `Clusters`, and the top of this file for the symbols."""

    rows: Array  # (row, D)
    means: Array  # (slot, D): m
    whiteners: Array  # (slot, D, D): W
    scalars: Array  # (slot,): records of n, log det(Psi), log_peak, power and shrink
    log_constants: Array  # by n
    log_constant_sums: Array  # by n: the sum of the first n of those
    kappa_0: float
    dof_0: float  # nu_0
    diagonal_base: bool  # whether Psi_0 is diagonal, which saves work for a new cluster
    work: Array  # (2, D)

    def copy(self, source: int, k: int) -> None:
        self.scalars[k] = self.scalars[source]
        for a in range(self.means.shape[1]):
            self.means[k, a] = self.means[source, a]
            for b in range(a + 1):
                self.whiteners[k, a, b] = self.whiteners[source, a, b]

    def add(self, k: int, i: int) -> None:
        self.update(k, i, 1.0)

    def remove(self, k: int, i: int) -> bool:
        return self.update(k, i, -1.0) > LEAST_REMAINDER

    def log_predictive(self, k: int, i: int) -> float:
        return self.log_density_at(k, self.distance(k, i))

    def log_marginal(self, k: int) -> float:
        """In the product of the rows' predictives, all determinants cancel but the two ends."""
        n = self.scalars[k]["n"]
        before = self.dof_0 * self.scalars[EMPTY]["log_det"]
        after = (self.dof_0 + n) * self.scalars[k]["log_det"]
        return self.log_constant_sums[n] + (before - after) / 2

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
        """Return the log predictive of a row at this distance d."""
        cluster = self.scalars[k]
        return cluster["log_peak"] - cluster["power"] * np.log(1 + cluster["shrink"] * distance)

    def update(self, k: int, i: int, sign: float) -> float:
        """Add row i (sign 1) or remove it (sign -1), and return the factor on det(Psi).

        Psi gains c v v', for v = x - m and c = sign kappa_old / kappa_new. Let u = W v. The new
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

        old_kappa = self.kappa_0 + cluster["n"]
        cluster["n"] += int(sign)
        step = sign / (self.kappa_0 + cluster["n"])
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
        kappa = self.kappa_0 + cluster["n"]
        cluster["log_det"] = log_det
        cluster["log_peak"] = self.log_constants[cluster["n"]] - log_det / 2
        cluster["power"] = (self.dof_0 + cluster["n"] + 1) / 2
        cluster["shrink"] = kappa / (kappa + 1)

    def lever(self, k: int) -> float:
        n = self.scalars[k]["n"]
        return (self.kappa_0 + n) / (self.kappa_0 + (n - 1))

    def member_log_peak(self, k: int) -> float:
        cluster = self.scalars[k]
        return self.log_constants[cluster["n"] - 1] - cluster["log_det"] / 2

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

        # Rows of W with nothing off the diagonal go singly, and the rest in pairs that share loads.
        n_single = n_columns if k == EMPTY and self.diagonal_base else n_columns % 2
        total = repeat(0.0)
        for a in range(n_single):
            white = whitener[a, a] * load(block, n_columns + a)
            total = total + white * white
        for a in range(n_single, n_columns, 2):
            upper = repeat(0.0)
            lower = whitener[a + 1, a + 1] * load(block, n_columns + a + 1)
            for b in range(a + 1):
                offset = load(block, n_columns + b)
                upper = upper + whitener[a, b] * offset
                lower = lower + whitener[a + 1, b] * offset
            total = total + upper * upper + lower * lower
        return total


def gaussian_clusters(
    base: NormalInverseWishart, rows: Array, n_slots: int, largest: int
) -> GaussianClusters:
    """Return clusters of up to `largest` rows, with the base in the slot EMPTY."""
    n_columns = rows.shape[1]
    n = np.arange(largest + 1)
    power = (base.dof + n + 1) / 2
    shrink = (base.kappa + n) / (base.kappa + n + 1)
    log_constants = (
        gammaln(power) - gammaln(power - n_columns / 2) + n_columns / 2 * np.log(shrink / np.pi)
    )
    clusters = GaussianClusters(
        rows=rows,
        means=np.zeros((n_slots, n_columns)),
        whiteners=np.zeros((n_slots, n_columns, n_columns)),
        scalars=np.zeros(n_slots, SCALARS),
        log_constants=log_constants,
        log_constant_sums=np.append(0.0, np.cumsum(log_constants)),
        kappa_0=float(base.kappa),
        dof_0=float(base.dof),
        diagonal_base=bool(np.count_nonzero(base.scale) == n_columns),
        work=np.zeros((2, n_columns)),
    )
    root = np.linalg.cholesky(base.scale)
    clusters.means[EMPTY] = base.mean
    clusters.whiteners[EMPTY] = solve_triangular(
        root, np.eye(n_columns), lower=True, check_finite=False
    )
    clusters.set_log_det(EMPTY, 2 * np.log(np.diag(root)).sum())
    return clusters


def new_block(clusters: GaussianClusters) -> Array:
    """Return room for the coordinates of LANES rows, and then for their offsets from a mean."""
    return lanes.zeros(2 * clusters.means.shape[1])


def log_predictives(clusters: GaussianClusters) -> Array:
    """Return the log predictive (row, slot) of every row under every slot."""
    log_p = np.empty((len(clusters.rows), len(clusters.means)))
    _write_by_blocks(clusters, new_block(clusters), lanes.zeros(1), log_p)
    return log_p


@kernel
def _write_by_blocks(
    clusters: GaussianClusters, block: Array, distances: Array, out: Array
) -> None:
    for start in range(0, len(out), LANES):
        width = min(LANES, len(out) - start)
        for lane in range(width):
            clusters.put_in_block(start + lane, block, lane)
        for k in range(out.shape[1]):
            store(distances, 0, clusters.block_distances(k, block))
            for lane in range(width):
                out[start + lane, k] = clusters.log_density_at(k, distances[0, lane])
