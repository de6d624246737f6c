"""Whether the chains of a fit have found the same posterior."""

import numpy as np

from ..partitions.scores import variation_of_information
from ..support.compiling import Array
from ..support.sampling import some_rows

N_CHECKPOINTS = 8  # states of each chain that are compared, however few draws the user keeps
MOST_CHECKED_ROWS = 20_000


def checked_rows(labels: Array) -> Array:
    """Return the labels of some rows: enough to measure a distance."""
    return some_rows(labels, MOST_CHECKED_ROWS)


def disagreement(checkpoints: Array) -> float:
    """Return the variation of information between chains, less that within them.

    Each early state is set against a late state of its own chain, and of another chain. If the
    chains have mixed, the two distances have one mean. `checkpoints` is (chain, state, row).
    """
    n_chains, n_states, _ = checkpoints.shape
    n_pairs = n_states // 2
    if n_chains == 1 or n_pairs == 0:
        return np.nan
    differences = []
    for own, other in zip(checkpoints, np.roll(checkpoints, 1, axis=0), strict=True):
        for early in range(n_pairs):
            late = early + n_states - n_pairs
            within = variation_of_information(own[early], own[late])
            between = variation_of_information(own[early], other[late])
            differences.append(between - within)
    return float(np.mean(differences))
