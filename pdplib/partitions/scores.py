"""How far one partition is from another."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy
from sklearn import metrics

from .labels import relabel


def variation_of_information(a: ArrayLike, b: ArrayLike) -> float:
    """Return the variation of information between two labellings.

    It is the entropy of each given the other, summed (Meilă, 2007).

    Parameters
    ----------
    a, b : sequences of hashable labels, of one length

    Returns
    -------
    float
        In nats, and 0 if the labellings agree.
    """
    a = relabel(a)
    b = relabel(b)
    if len(a) != len(b) or len(a) == 0:
        raise ValueError(f"Expected two labellings of one length, got {len(a)} and {len(b)}.")
    pairs = relabel(a * (b.max() + 1) + b)
    return (_sum_n_log_n(a) + _sum_n_log_n(b) - 2 * _sum_n_log_n(pairs)) / len(a)


def _sum_n_log_n(labels: np.ndarray) -> float:
    sizes = np.bincount(labels)
    return float(xlogy(sizes, sizes).sum())


def clustering_scores(y_true: ArrayLike, y_found: ArrayLike) -> dict[str, float]:
    """Score a clustering against the true labels.

    Parameters
    ----------
    y_true, y_found : sequences of hashable labels, of one length

    Returns
    -------
    dict
        ami, ari and fowlkes_mallows, which are 1 at best; nvi (variation of information over
        log N) and k_error (``|K - K_true| / K_true``), which are 0 at best.
    """
    true = relabel(y_true)
    found = relabel(y_found)
    distance = variation_of_information(true, found)
    k_true = true.max() + 1
    k_found = found.max() + 1
    return {
        "ami": float(metrics.adjusted_mutual_info_score(true, found)),
        "ari": float(metrics.adjusted_rand_score(true, found)),
        "fowlkes_mallows": float(metrics.fowlkes_mallows_score(true, found)),
        "nvi": float(distance / np.log(max(len(true), 2))),
        "k_error": float(abs(k_found - k_true) / k_true),
    }
