"""The words that stand for a topic or a cluster."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import kl_div

from ..support.checks import check_count

TIE_BREAK = 1e-9


def best_words(scores: sparse.csr_array, words: Any, n: int) -> list[list]:
    """Return the n words of highest score in each row, among those that the row stores."""
    n = check_count("n", n)
    if isinstance(words, Mapping):  # a vectoriser's vocabulary_, from word to column
        words = sorted(words, key=words.__getitem__)
    names = np.asarray(words, dtype=object)
    if names.shape != scores.shape[1:]:
        raise ValueError(
            f"words must name the {scores.shape[1]:,} columns of X, as a vectoriser's "
            f"get_feature_names_out() does, got shape {names.shape}."
        )
    best = []
    for start, stop in zip(scores.indptr[:-1], scores.indptr[1:], strict=True):
        order = np.argsort(-scores.data[start:stop], kind="stable")
        best.append(names[scores.indices[start:stop][order[:n]]].tolist())
    return best


def distinctive_counts(counts: sparse.csr_array) -> sparse.csr_array:
    """Score counts (cluster, word) by how far they exceed those of a random set of words.

    The score is the word's term of the Poisson deviance, with the sign of the excess. Where nothing
    exceeds, as in a lone cluster, the counts themselves break the tie.
    """
    counts = counts.tocoo()
    counts.sum_duplicates()  # now, since a sum would reorder the entries
    expected = counts.sum(axis=1)[counts.row] * counts.sum(axis=0)[counts.col] / counts.sum()
    deviances = np.sign(counts.data - expected) * kl_div(counts.data, expected)
    scores = deviances + TIE_BREAK * counts.data
    return sparse.csr_array((scores, (counts.row, counts.col)), counts.shape)
