"""Bending a skewed column straight.

A bend is a power transformation (Box and Cox, 1964) of a value's distance from an origin, which
lies beyond the column's short end: at zero, say, for a column of incomes. Past the last value at
that end the bend goes on as a straight line, so that any new value has a density.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ...support.compiling import Array
from .scaling import centre_and_unit

POWERS = (0.0, 1 / 3)  # the logarithm, and the cube root that suits counts and gamma laws
# Distances from the origin to the end, as shares of that from the end to the median.
MARGINS = 2.0 ** np.arange(-8, 2)
LEAST_SKEWNESS = 0.5  # of a whole column, for a bend to be tried
COST = 8.0  # nats that a bend must gain: about the log of the number tried, twice over
POOLING = 10  # rows' worth of the pooled variance that each cluster's variance borrows


class Bend(NamedTuple):
    """x becomes (boxcox(1 + (x - end) / margin, power) - centre) / unit.

    The margin is negative if the long tail is on the left, and the unit then is too.
    """

    column: int
    end: float
    margin: float
    power: float
    centre: float = 0.0
    unit: float = 1.0

    def apply(self, x: Array) -> Array:
        reach = (x - self.end) / self.margin
        bent = special.boxcox1p(reach.clip(min=0), self.power) + reach.clip(max=0)
        return (bent - self.centre) / self.unit

    def undo(self, y: Array) -> Array:
        bent = self.centre + self.unit * y
        reach = special.inv_boxcox1p(bent.clip(min=0), self.power) + bent.clip(max=0)
        return self.end + self.margin * reach

    def log_slope(self, x: Array) -> Array:
        reach = (x - self.end) / self.margin
        return (self.power - 1) * np.log1p(reach.clip(min=0)) - np.log(self.margin * self.unit)


def bent(values: Array, bends: list[Bend]) -> Array:
    """Return a copy of the values with these bends applied."""
    values = values.copy()
    for bend in bends:
        values[:, bend.column] = bend.apply(values[:, bend.column])
    return values


def log_jacobians(values: Array, bends: list[Bend]) -> Array:
    """Return what `bent` adds to the log density of each row's observed values."""
    total = np.zeros(len(values))
    for bend in bends:
        total += np.nan_to_num(bend.log_slope(values[:, bend.column]))
    return total


def choose_bends(values: Array, zeros: Array, sample: Array, labels: Array) -> list[Bend]:
    """Return the bends under which the rows `sample`, with these labels, are most Gaussian.

    `zeros` is where each column's zero lies, now that it has been scaled.
    """
    bends = []
    for j, column in enumerate(values[sample].T):
        seen = ~np.isnan(column)
        column = column[seen]
        if len(column) < 3 or not abs(_skewness(column)) > LEAST_SKEWNESS:
            continue
        best = None
        best_score = _log_likelihood(column, labels[seen]) + COST
        for bend in _candidates(j, values[:, j], zeros[j], np.sign(_skewness(column))):
            score = _log_likelihood(bend.apply(column), labels[seen]) + bend.log_slope(column).sum()
            if score > best_score:
                best = bend
                best_score = score
        if best:
            bends.append(best)
    return bends


def _skewness(column: Array) -> float:
    offsets = column - column.mean()
    squares = offsets * offsets
    return np.mean(squares * offsets) / np.mean(squares) ** 1.5


def _candidates(j: int, column: Array, zero: float, side: float) -> list[Bend]:
    """`side` is 1 if the long tail is on the right, and -1 if it is on the left."""
    ordered = np.sort(column[~np.isnan(column)])
    end = ordered[0] if side > 0 else ordered[-1]
    margins = [end - zero, *((np.median(ordered) - end) * MARGINS)]
    landmarks = ordered[:: len(ordered) // 100 + 1]
    bends = []
    for margin in margins:
        for power in POWERS if side * margin > 0 else ():
            bend = Bend(j, end, margin, power)
            centre, unit = centre_and_unit(bend.apply(landmarks))
            bends.append(bend._replace(centre=centre, unit=side * unit))
    return bends


def _log_likelihood(column: Array, labels: Array) -> float:
    """Return that of a Gaussian for each cluster, up to a constant."""
    sizes = np.bincount(labels)
    means = np.bincount(labels, column) / sizes.clip(min=1)
    scatters = np.bincount(labels, (column - means[labels]) ** 2)
    variances = (scatters + POOLING * scatters.sum() / len(column)) / (sizes + POOLING)
    with np.errstate(divide="ignore", invalid="ignore"):  # NaN if all are singletons
        return -np.sum(sizes * np.log(variances) + scatters / variances) / 2
