"""Columns that the others determine: a total, a length in two units, the points of a spectrum.

They lay the rows in a plane. A Gaussian of no thickness would fit that infinitely well, and would
gain more from it than from any clusters. So such a column gets noise, which hides little that the
others do not tell.

Groups that lie far apart also make columns look alike. We therefore judge by the steps from rows to
their nearest neighbours, which stay within a group.
"""

import numpy as np
from scipy.linalg.lapack import dpstrf
from sklearn.metrics.pairwise import euclidean_distances

from ...support.compiling import Array

SAMPLE_ROWS = 500
# These two are shares of a column's typical step.
LEAST_NEWS = 0.25  # a column is redundant if the others give it to within this
BLUR = 0.5
LEAST_BLUR = 1e-6  # in scaled units, for every column: a plane may hide behind gaps


def thickened(scaled: Array, rng: np.random.Generator) -> Array:
    """Return the scaled columns with this noise."""
    noise = rng.standard_normal(scaled.shape)
    scaled = scaled + LEAST_BLUR * noise
    whole_rows = np.flatnonzero(~np.isnan(scaled).any(axis=1))
    if len(whole_rows) < 3:
        return scaled
    steps = _steps(scaled[rng.permutation(whole_rows)[:SAMPLE_ROWS]])
    sizes = np.sqrt(np.mean(steps**2, axis=0))
    steps /= sizes * np.sqrt(len(steps))

    # Cholesky's method with pivots takes the column of most news, until none has enough.
    _, order, rank, _ = dpstrf(steps.T @ steps, tol=LEAST_NEWS**2)
    if rank < len(steps) / 2:  # or the plane may be due to having so few steps
        redundant = order[rank:] - 1
        scaled[:, redundant] += BLUR * sizes[redundant] * noise[:, redundant]
    return scaled


def _steps(points: Array) -> Array:
    """Return each point less its nearest neighbour, but for the longest tenth: the outliers."""
    distances = euclidean_distances(points, squared=True)
    np.fill_diagonal(distances, np.inf)
    shortest = np.argsort(distances.min(axis=1))[: 9 * len(points) // 10]
    return points[shortest] - points[distances[shortest].argmin(axis=1)]
