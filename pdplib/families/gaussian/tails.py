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

from ...support.compiling import Array
from ...support.sampling import draw_index
from .base_measure import tail_rate
from .learning import Parameters

# A priori t is infinite with chance 1 / 2, which is to say no tails, and else uniform on this grid.
TAIL_DOFS = 2 ** np.arange(1, 5.1, 1 / 4)
LEAST_WEIGHT = 1e-250  # a smaller one could round to 0


def squared_distances(values: Array, labels: Array, slots: Array, drawn: Parameters) -> Array:
    """Return each row's squared distance from its cluster's centre, in standard deviations."""
    order = np.argsort(labels.astype(np.int16), kind="stable")  # linear in time, for 16 bits
    starts = np.append(0, np.cumsum(np.bincount(labels)))
    distances = np.empty(len(labels))
    for k, factor, white_centre in zip(slots, *drawn, strict=True):
        members = order[starts[k] : starts[k + 1]]
        white = values[members] @ factor.T - white_centre
        distances[members] = np.einsum("ij,ij->i", white, white)
    return distances


def draw_tail_dof(distances: Array, n_columns: int, rng: np.random.Generator) -> float:
    """Draw t with the weights integrated out."""
    log_p = []
    for t in TAIL_DOFS:
        b = tail_rate(t, n_columns)
        power = (t + n_columns) / 2
        log_peak = gammaln(power) - gammaln(t / 2) - n_columns / 2 * np.log(b / 2)
        log_likelihood = len(distances) * log_peak - power * np.log1p(distances / b).sum()
        log_p.append(log_likelihood - np.log(len(TAIL_DOFS)))
    log_p.append(-distances.sum() / 2)
    return np.append(TAIL_DOFS, np.inf)[draw_index(np.array(log_p), rng)]


def draw_weights(distances: Array, n_columns: int, t: float, rng: np.random.Generator) -> Array:
    """Draw each row's weight, given t."""
    if t == np.inf:
        return np.ones(len(distances))
    weights = rng.chisquare(t + n_columns, len(distances)) / (tail_rate(t, n_columns) + distances)
    return weights.clip(min=LEAST_WEIGHT)
