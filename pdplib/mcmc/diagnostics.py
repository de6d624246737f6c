"""Whether the chains of a fit have found the same posterior.

References
----------
Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021), Rank-normalization, folding, and
localization: an improved R-hat for assessing convergence of MCMC.
"""

import numpy as np
import pandas as pd
from scipy import fft, special, stats

from ..partitions.scores import variation_of_information
from ..support.compiling import Array
from ..support.sampling import some_rows

N_CHECKPOINTS = 8  # states of each chain that are compared, however few draws the user keeps
MOST_CHECKED_ROWS = 20_000
FEWEST_DRAWS = 4  # of a chain, so that each half has a variance

MOST_DISAGREEMENT = 0.25  # nats: about a third of what cutting every cluster in half would cost
MOST_R_HAT = 1.05
ENOUGH_ESS = 400  # at which chains stop: a probability's standard error is then 0.025 at most
LEAST_ESS = 100  # below which a posterior should not be quoted


def diagnose(trace: pd.DataFrame, n_chains: int) -> pd.DataFrame:
    """Return r_hat and ess for each column of a trace, whose rows are one chain after another.

    Both are NaN for a column that never varies, or if the chains are too short.
    """
    table = np.full((trace.shape[1], 2), np.nan)
    for row, column in zip(table, trace.to_numpy(float).T, strict=True):
        chains = column.reshape(n_chains, -1)
        if chains.shape[1] >= FEWEST_DRAWS and np.ptp(_halves(chains)) > 0:
            bulk = _normal_scores(_halves(chains))
            tails = _normal_scores(_halves(np.abs(chains - np.median(chains))))
            row[:] = np.fmax(_r_hat(bulk), _r_hat(tails)), _ess(bulk)
    return pd.DataFrame(table, trace.columns, ["r_hat", "ess"])


def falls_short(table: pd.DataFrame, least_ess: float) -> pd.Series:
    """Return, for each row of `diagnose`'s table, whether it fails either check."""
    return (table.r_hat > MOST_R_HAT) | (table.ess < least_ess)


def _halves(chains: Array) -> Array:
    """Cut each chain in two, so that a drift shows as a disagreement."""
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _normal_scores(chains: Array) -> Array:
    ranks = stats.rankdata(chains).reshape(chains.shape)
    return special.ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))


def _variances(chains: Array) -> tuple[float, float]:
    """Return the variance within a chain, and that of the whole posterior."""
    within = chains.var(axis=1, ddof=1).mean()
    return within, chains.var(axis=1).mean() + chains.mean(axis=1).var(ddof=1)


def _r_hat(chains: Array) -> float:
    if not np.ptp(chains, axis=1).any():  # each chain is stuck
        return np.inf if np.ptp(chains) > 0 else np.nan
    within, whole = _variances(chains)
    return np.sqrt(whole / within)


def _ess(chains: Array) -> float:
    """Sum the autocorrelations in pairs, for as long as those are positive (Geyer's rule)."""
    length = chains.shape[1]
    transforms = fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * length)
    covariances = fft.irfft(np.abs(transforms) ** 2).mean(axis=0)[:length] / length
    within, whole = _variances(chains)
    correlations = 1 - (within - covariances) / whole
    correlations[0] = 1
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(min=0).sum() - 1
    return chains.size / max(time, 1 / np.log10(chains.size))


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
