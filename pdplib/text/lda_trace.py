"""The probability of a state of LDA. A topic is an urn of words, and a document one of topics."""

import numpy as np
from scipy.special import gammaln

from ..support.compiling import Array, kernel
from .topic_draw import Tokens


def log_likelihood(by_word: Tokens, totals: Array, word_prior: float) -> float:
    """Return log p(words | the tokens' topics), given each topic's number of tokens."""
    log_weights = np.log(np.arange(np.diff(by_word.starts).max()) + word_prior)
    numerator = _sum_urn_weights(by_word, log_weights, np.zeros_like(totals))
    n_words = len(by_word.starts) - 1
    return numerator - _log_rising(n_words * word_prior, totals).sum()


def log_prior(doc_counts: Array, doc_prior: float) -> float:
    """Return log p(the tokens' topics), given their counts (document, topic)."""
    n_cells = np.bincount(doc_counts.ravel())  # by count: most cells share a few small ones
    counts = np.flatnonzero(n_cells)
    numerator = n_cells[counts] @ _log_rising(doc_prior, counts)
    n_topics = doc_counts.shape[1]
    return numerator - _log_rising(n_topics * doc_prior, doc_counts.sum(axis=1)).sum()


def _log_rising(start: float, n: Array) -> Array:
    return gammaln(start + n) - gammaln(start)


@kernel
def _sum_urn_weights(by_word: Tokens, log_weights: Array, counts: Array) -> float:
    """Sum, over the tokens, log_weights[the number before it of the same word and topic]."""
    result = 0.0
    for word in range(len(by_word.starts) - 1):
        counts[:] = 0
        for k in by_word.topics[by_word.starts[word] : by_word.starts[word + 1]]:
            result += log_weights[counts[k]]
            counts[k] += 1
    return result
