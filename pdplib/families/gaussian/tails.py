"""Heavy tails, by a weight for each row.

A row's covariance is its cluster's divided by a weight w ~ Gamma(shape t / 2, rate b / 2). With w
integrated out, the cluster is Student's t with t degrees of freedom. All clusters share t.

The usual rate has b = t. Then heavier tails need a narrower cluster, so each holds the other in
place, and on many rows t cannot move. We take b = t (1 + D / t)^(-2 / D), under which the data's
information on t is orthogonal to that on the width.

References
----------
Andrews and Mallows (1974), Scale mixtures of normal distributions.
"""

import numpy as np
from scipy.special import gammaln

from ...support.compiling import Array, kernel
from ...support.sampling import draw_index
from .base_measure import tail_rate
from .learning import Parameters

# A priori t is infinite with chance 1 / 2, which is to say no tails, and else uniform on this grid.
TAIL_DOFS = 2 ** np.arange(1, 5.1, 1 / 4)
# But on a line the stragglers of one side lie together, so a small cluster can explain them too.
# Chains are slow to pass between the two readings. So there the data must insist on tails.
ODDS_ON_A_LINE = 1e-3
LEAST_WEIGHT = 1e-250  # a smaller one could round to 0
LARGEST_PRODUCT = 1e50  # that can take any further factor


def squared_distances(rows: Array, labels: Array, slots: Array, drawn: Parameters) -> Array:
    """Return each row's squared distance from its cluster's centre, in standard deviations."""
    numbers = np.zeros(slots.max() + 1, int)
    numbers[slots] = np.arange(len(slots))
    distances = np.empty(len(labels))
    _write_distances(rows, numbers[labels], *map(np.ascontiguousarray, drawn), distances)
    return distances


@kernel
def _write_distances(
    rows: Array, labels: Array, factors: Array, white_centres: Array, out: Array
) -> None:
    for i, k in enumerate(labels):
        total = 0.0
        for a in range(factors.shape[1]):
            white = -white_centres[k, a]
            for b in range(factors.shape[1]):
                white += factors[k, a, b] * rows[i, b]
            total += white * white
        out[i] = total


def draw_tail_dof(distances: Array, n_columns: int, rng: np.random.Generator) -> float:
    """Draw t with the weights integrated out."""
    rates = tail_rate(TAIL_DOFS, n_columns)
    powers = (TAIL_DOFS + n_columns) / 2
    log_peaks = gammaln(powers) - gammaln(TAIL_DOFS / 2) - n_columns / 2 * np.log(rates / 2)
    sums = np.zeros(len(rates))
    _add_logs(distances, 1 / rates, sums)
    odds = ODDS_ON_A_LINE if n_columns == 1 else 1.0
    log_p = np.log(odds / len(TAIL_DOFS)) + len(distances) * log_peaks - powers * sums
    chosen = draw_index(np.append(log_p, -distances.sum() / 2), rng)
    return np.append(TAIL_DOFS, np.inf)[chosen]


@kernel
def _add_logs(distances: Array, scales: Array, sums: Array) -> None:
    """Sum log(1 + scale * distance) for each scale, with one logarithm for many factors."""
    for j, scale in enumerate(scales):
        product = 1.0
        for distance in distances:
            product *= 1 + scale * distance
            if product > LARGEST_PRODUCT:
                sums[j] += np.log(product)
                product = 1.0
        sums[j] += np.log(product)


def draw_weights(distances: Array, n_columns: int, t: float, rng: np.random.Generator) -> Array:
    """Draw each row's weight, given t."""
    if t == np.inf:
        return np.ones(len(distances))
    weights = rng.chisquare(t + n_columns, len(distances)) / (tail_rate(t, n_columns) + distances)
    return weights.clip(min=LEAST_WEIGHT)
