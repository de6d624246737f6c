"""Coordinates in which groups stand out, for a chain to start from. They decide nothing else."""

import numpy as np
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from ...support.compiling import Array
from ...support.sampling import some_rows

SAMPLE_ROWS = 5000  # enough to judge columns and directions by
FEWEST_ROWS = 30  # to judge a column's shape by
MOST_DIRECTIONS = 25
FEWEST_DIRECTIONS = 2
MOST_UNSKETCHED = 40  # columns: with more, a chain starts in a few principal directions
FAR = 10  # scaled units: a value beyond must not claim a direction
AXIS_ROWS = 1000  # in the search for lumpy axes, which goes over them ICA_STEPS times
ICA_STEPS = 50
ROWS_PER_COLUMN = 5  # with fewer, some axis would be lumpy by chance
CLEARLY_LUMPIER = 0.8  # an axis is kept if its lump width is under this share of every column's


def emphasised(values: Array, power: float = 1.0) -> Array:
    """Stretch the columns that have lumps, which scaling made no larger than pure noise.

    A column with lumps has less entropy than a Gaussian of its width. The shortfall is about the
    log of its width over that of one lump.
    """
    filled = np.nan_to_num(values)
    sample = some_rows(values, SAMPLE_ROWS)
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


def lumpy_axes(values: Array) -> Array:
    """Return axes (column, axis) that show lumps better than any column does. There may be none.

    Groups that differ across a strong correlation show in no single column. Independent component
    analysis looks for the directions that are least Gaussian.
    """
    n_columns = values.shape[1]
    sample = some_rows(values, AXIS_ROWS)
    sample = sample[np.all(np.abs(sample) < FAR, axis=1)]  # no gap, and no outlier
    has_few_rows = len(sample) < max(FEWEST_ROWS, ROWS_PER_COLUMN * n_columns)
    if has_few_rows or not 1 < n_columns <= MOST_UNSKETCHED:
        return np.empty((n_columns, 0))
    axes = _independent_axes(sample - sample.mean(axis=0))
    column_widths = np.array([_lump_width(column) for column in np.sort(sample.T)])
    widths = np.array([_lump_width(column) for column in np.sort(axes.T @ sample.T)])
    return axes[:, widths < CLEARLY_LUMPIER * min(column_widths.min(), 1)]


def _independent_axes(offsets: Array) -> Array:
    """Make a few steps of FastICA. scikit-learn's would warn, as Gaussian axes never settle."""
    _, lengths, principal = np.linalg.svd(offsets, full_matrices=False)
    whitener = principal.T * np.sqrt(len(offsets)) / lengths
    white = offsets @ whitener
    rotation = np.eye(len(whitener))
    for _ in range(ICA_STEPS):
        squashed = np.tanh(white @ rotation)
        moved = white.T @ squashed / len(white) - rotation * np.mean(1 - squashed**2, axis=0)
        left, _, right = np.linalg.svd(moved)
        rotation = left @ right  # the nearest orthogonal matrix
    return whitener @ rotation


def principal_coordinates(values: Array) -> Array:
    """Return the leading principal components that rise above the noise."""
    points = emphasised(values.clip(-FAR, FAR), power=2)
    points -= points.mean(axis=0)
    sample = some_rows(points, SAMPLE_ROWS)
    _, lengths, axes = randomized_svd(
        sample, min(MOST_DIRECTIONS, *sample.shape), n_iter=3, random_state=0
    )
    # Pure noise of unit variance gives lengths up to sqrt(N) + sqrt(D). Where the columns are
    # correlated there is less of it, and the last length shows how much.
    noise = min(1.1 * np.sqrt(sample.shape).sum(), 2 * lengths[-1])
    n_kept = max(np.sum(lengths > noise), FEWEST_DIRECTIONS)
    return points @ axes[:n_kept].T
