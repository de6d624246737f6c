"""The words that stand for a topic or a cluster."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from ..support.checks import check_count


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
