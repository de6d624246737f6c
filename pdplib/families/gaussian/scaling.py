"""What is done to numeric columns before any sampling: ties are blurred, and units divided out."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from ...support.compiling import Array
from .redundancy import thickened

DECILE_RANGE = 2.563  # from the 10% to the 90% quantile of a Gaussian, in standard deviations
FEWEST_SCALE_POINTS = 5
NOTICEABLE = 2  # standard errors, between two counts
CONSTANT_UNIT = 1e-3  # relative to its value: the width given to a constant column


class Scaling(NamedTuple):
    """A value x becomes (x - centre) / unit. Only the columns that vary are sampled.

    The centre of a column that is all gaps is NaN.
    """

    centres: Array
    units: Array
    varying: Array


def unscaled(n_columns: int) -> Scaling:
    """Return the scaling that changes nothing."""
    return Scaling(np.zeros(n_columns), np.ones(n_columns), np.ones(n_columns, bool))


def blur_and_scale(X: Array, rng: np.random.Generator) -> tuple[Array, Scaling]:
    """Return the varying columns, blurred and scaled. NaN marks a gap, and stays."""
    # The stream is a new one, in case the user simulated X from the very same seed.
    rng = np.random.default_rng(rng.integers(2**63))
    n_columns = X.shape[1]
    scaling = Scaling(np.full(n_columns, np.nan), np.ones(n_columns), np.zeros(n_columns, bool))
    scaled = np.array(X, order="F")
    for j, column in enumerate(scaled.T):
        seen = ~np.isnan(column)
        values = column[seen]
        if len(values) == 0:
            continue
        scaling.varying[j] = values.min() < values.max()
        if scaling.varying[j]:
            values = _blurred(values, rng)
            scaling.centres[j], scaling.units[j] = centre_and_unit(values)
        else:
            scaling.centres[j] = values[0]
            scaling.units[j] = CONSTANT_UNIT * max(abs(values[0]), 1)
        column[seen] = (values - scaling.centres[j]) / scaling.units[j]

    if not scaling.varying.any():  # the sampler needs something to work on
        scaling.varying[0] = True
        scaled[:, 0] += rng.standard_normal(len(X))
    scaled = np.ascontiguousarray(scaled[:, scaling.varying])
    return thickened(scaled, rng), scaling


def centre_and_unit(values: Array) -> tuple[float, float]:
    """Return the median, and a standard deviation that is deaf to outliers."""
    ordered = np.sort(values)
    tenth = (len(ordered) + 3) // 10
    width = ordered[-1 - tenth] - ordered[tenth]
    return ordered[len(ordered) // 2], (width or np.ptp(ordered)) / DECILE_RANGE


def recording_step(distinct: Array) -> float:
    """Return the lower quartile of the gaps between two or more sorted, distinct values."""
    gaps = np.diff(distinct)
    quartile = (len(gaps) - 1) // 4
    return np.partition(gaps, quartile)[quartile]


def _blurred(values: Array, rng: np.random.Generator) -> Array:
    """Add noise of a part of the recording step, since a Gaussian of no width fits ties best."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == len(values):
        return values
    step = recording_step(distinct)
    # Noise of sd s steps leaves ripples of height exp(-2 pi^2 s^2): too low for N points to show.
    noise_sd = step * np.sqrt(np.log(max(len(values), 100) / 5)) / (2 * np.pi)
    blurred = values + noise_sd * rng.standard_normal(len(values))

    if len(distinct) >= FEWEST_SCALE_POINTS and np.median(counts) > 1:
        for side in 1, -1:
            end = distinct[::side][0]
            inward = side * (distinct[::side] - end) - step / 2
            blurred[values == end] -= side * _beyond_the_end(inward, counts[::side], rng)
    return blurred


def _beyond_the_end(inward: Array, counts: Array, rng: np.random.Generator) -> Array | float:
    """Draw how far out the rows that pile up at the end of a scale would have lain.

    The pile, and the values that fall away from it, are taken for one Gaussian that the scale cut
    off. `inward` is each value's distance from the cut, the pile's being first.
    """
    rises = np.diff(counts) > NOTICEABLE * np.sqrt(counts[:-1] + counts[1:])
    if counts[0] - counts[1] < NOTICEABLE * np.sqrt(counts[0] + counts[1]):
        return 0.0
    slope = slice(1, 1 + np.argmin(counts[1 : np.append(rises, True).argmax() + 1]) + 1)
    cut = stats.norm.ppf(counts[0] / (counts[0] + counts[slope].sum()))
    mean_excess = stats.norm.pdf(cut) / stats.norm.sf(cut) - cut
    sd = np.average(inward[slope], weights=counts[slope]) / mean_excess
    depths = cut - stats.truncnorm.rvs(-np.inf, cut, size=counts[0], random_state=rng)
    return sd * depths + inward[0]
