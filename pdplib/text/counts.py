"""A user's matrix of word counts, checked."""

from copy import copy
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from ..support.checks import check_limit


def check_word_counts(estimator: Any, X: Any, reset: bool, most_words: int) -> sparse.csr_array:
    """Return a copy of documents by words as sparse integers, with one entry for each word."""
    if sparse.issparse(X):
        _check_indices(X)
    if reset or not _is_like_the_fitted(estimator, X):  # it costs more than placing a document
        X = validate_data(estimator, X, reset=reset, accept_sparse="csr")
    counts = sparse.csr_array(X, dtype=float, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()

    is_bad = (counts.data < 0) | (counts.data != np.round(counts.data))
    if is_bad.any():
        example = counts.data[is_bad].min()
        fault = "Negative" if example < 0 else "Fractional"
        raise ValueError(
            f"{fault} values in data: X must hold whole, non-negative counts (not tf-idf), "
            f"got {example}."
        )
    check_limit("The number of words", counts.data.sum(), most_words)
    counts.data = counts.data.astype(np.int32)
    return counts


def with_count_tags(tags: Tags) -> Tags:
    """Tell scikit-learn what `check_word_counts` accepts. It has no tag for whole numbers."""
    tags.input_tags.sparse = True
    tags.input_tags.positive_only = True
    return tags


def _is_like_the_fitted(estimator: Any, X: Any) -> bool:
    """Whether X is sparse integers of the right width, which scikit-learn would accept."""
    if not sparse.issparse(X) or X.dtype.kind not in "iu":
        return False
    return X.shape[0] > 0 and X.shape[1:] == (estimator.n_features_in_,)


def _check_indices(X: Any) -> None:
    """SciPy trusts the indices of a compressed matrix, and so would write outside its arrays."""
    if X.format not in ("csr", "csc", "bsr"):
        return
    try:
        copy(X).check_format(full_check=True)  # which may replace the arrays that it checks
    except ValueError as error:
        message = f"X is not a valid sparse matrix: {error}. Are words numbered from 0?"
        raise ValueError(message) from None
