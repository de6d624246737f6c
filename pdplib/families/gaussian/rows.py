"""How the sampler stores a row of D numbers.

    | D values |                              if nothing of it is hidden
    | D values | weight |                     with tails
    | D values | weight | D flags of gaps |   with gaps

A row of weight w has its cluster's covariance divided by w, so a small weight makes an outlier.
The weight, and the value in a gap, are part of a chain's state. Each chain has its own rows.
"""

import numpy as np

from ...support.compiling import Array


def pack(values: Array, weighted: bool = False) -> Array:
    """Return rows for values in which NaN marks a gap. Gaps start at 0, and weights at 1."""
    gaps = np.isnan(values)
    if gaps.any():
        return np.column_stack([np.where(gaps, 0.0, values), np.ones(len(values)), gaps])
    if weighted:
        return np.column_stack([values, np.ones(len(values))])
    return np.require(values, requirements=["C_CONTIGUOUS", "WRITEABLE"])  # one type for numba


def observed(rows: Array, n_columns: int) -> Array:
    """Undo `pack`."""
    values = rows[:, :n_columns]
    if rows.shape[1] <= n_columns + 1:
        return values
    return np.where(rows[:, n_columns + 1 :] == 1, np.nan, values)
