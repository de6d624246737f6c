"""Coordinates in which groups stand out, for a chain to start from. They decide nothing else."""

import numpy as np
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from ...support.compiling import Array

SAMPLE_ROWS = 5000  # enough to judge columns and directions by
FEWEST_ROWS = 30  # to judge a column's shape by
MOST_DIRECTIONS = 25
FEWEST_DIRECTIONS = 2


def emphasised(values: Array, power: float = 1.0) -> Array:
    """Stretch the columns that have lumps, which scaling made no larger than pure noise.

    A column with lumps has less entropy than a Gaussian of its width. The shortfall is about the
    log of its width over that of one lump.
    """
    filled = np.nan_to_num(values)
    sample = values[:: len(values) // SAMPLE_ROWS + 1]
    for j, column in enumerate(sample.T):
        column = np.sort(column[~np.isnan(column)])
        if len(column) >= FEWEST_ROWS:
            filled[:, j] /= _lump_width(column).clip(0.1, 1) ** power
    return filled


def _lump_width(ordered: Array) -> Array:
    """Return the sd of the Gaussian that has this column's entropy, found from its spacings."""
    reach = round(len(ordered) ** 0.5)
    spacings = ordered[reach:] - ordered[:-reach]
    gaussian = ndtri((np.arange(len(ordered)) + 0.5) / len(ordered))
    ratios = spacings / (gaussian[reach:] - gaussian[:-reach])
    return np.exp(np.log(ratios.clip(min=1e-9)).mean())


def principal_coordinates(values: Array) -> Array:
    """Return the leading principal components that rise above the noise."""
    points = emphasised(values.clip(-10, 10), power=2)  # an outlier must not claim a direction
    points -= points.mean(axis=0)
    sample = points[:: len(points) // SAMPLE_ROWS + 1]
    _, lengths, axes = randomized_svd(
        sample, min(MOST_DIRECTIONS, *sample.shape), n_iter=3, random_state=0
    )
    # Pure noise of unit variance gives lengths up to sqrt(N) + sqrt(D).
    noise = np.sqrt(sample.shape).sum()
    n_kept = max(np.sum(lengths > 1.1 * noise), FEWEST_DIRECTIONS)
    return points @ axes[:n_kept].T
