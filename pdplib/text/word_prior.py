"""The words' part of the Dirichlet-Hawkes process, and how their prior is learned.

The Dirichlet parameter of a word is a concentration times the word's share. A learned prior takes
the shares from the batches so far. Then a common word says little about a document's cluster, and a
rare one much (MacKay and Peto, 1995). The concentration is the number of words that a cluster must
hold before its own count as much as the stream's.

Each concentration on a grid is scored by the probability that it gives each document so far, in the
cluster that the document joined. The next document is placed with the posterior mean of its log.

References
----------
MacKay and Peto (1995), A hierarchical Dirichlet language model.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..support.compiling import Array, allocating, inlined

CONCENTRATIONS = 2 ** np.arange(-2, 20, 0.5)
TYPICAL_CONCENTRATION = 300  # its prior is log-normal, and so wide that a few documents outweigh it
LOG_CONCENTRATION_SD = 2
MOST_SMOOTHING = 2000  # words, spread evenly: the first few documents are no guide to the shares
LEAST_FREQUENCY = 1e-9  # below the smoothing, so that it matters only after rounding
MOST_FACTORS = 8  # a word that is repeated more often is quicker by the gamma function
LEAST_PRODUCT = 1e-150  # which leaves room for one more word, under the least prior


class WordPrior(NamedTuple):
    """What is known of the prior."""

    frequencies: Array  # (word,): its count in the stream, plus an even part of the smoothing
    total: float  # their sum
    concentrations: Array  # (candidate,)
    log_scores: Array  # (candidate,): their log posterior, up to a constant


class Text(NamedTuple):
    """The distinct words of one document."""

    columns: Array  # where the clusters count them
    counts: Array
    shares: Array


def given_prior(parameter: float, n_words: int) -> WordPrior:
    """Return the prior that has this parameter for every word."""
    return WordPrior(np.ones(n_words), float(n_words), np.array([parameter * n_words]), np.zeros(1))


def vague_prior(n_words: int) -> WordPrior:
    """Return the prior that is yet to be learned."""
    smoothing = float(min(n_words, MOST_SMOOTHING))
    z = np.log(CONCENTRATIONS / TYPICAL_CONCENTRATION) / LOG_CONCENTRATION_SD
    return WordPrior(np.full(n_words, smoothing / n_words), smoothing, CONCENTRATIONS, -z * z / 2)


def with_batch(prior: WordPrior, counts: sparse.csr_array) -> WordPrior:
    """Return a copy that knows the frequencies of these words too. A given prior is unchanged."""
    if len(prior.concentrations) == 1:
        return prior
    frequencies = prior.frequencies.copy()
    np.add.at(frequencies, counts.indices, counts.data.astype(float))
    total = prior.total + float(counts.data.sum())
    return WordPrior(frequencies, total, prior.concentrations, prior.log_scores.copy())


@allocating
def best_concentration(prior: WordPrior) -> float:
    """Return the geometric mean of the candidates, weighted by their posterior."""
    weights = np.exp(prior.log_scores - prior.log_scores.max())
    return math.exp(np.sum(weights * np.log(prior.concentrations)) / weights.sum())


@allocating
def score_candidates(prior: WordPrior, text: Text, counts: Array, total: int) -> None:
    """Learn from a document that is about to join a cluster with these counts.

    The shares here are those of the rest of the stream. Otherwise a cluster that is most of the
    stream would prove that clusters are like the stream, and no other would ever open.
    """
    elsewhere = text.shares * prior.total - counts[text.columns] - text.counts
    shares = np.maximum(elsewhere, LEAST_FREQUENCY) / (prior.total - total - text.counts.sum())
    left_out = Text(text.columns, text.counts, shares)
    for candidate, concentration in enumerate(prior.concentrations):
        prior.log_scores[candidate] += log_predictive(left_out, counts, total, concentration)


@inlined
def log_predictive(text: Text, counts: Array, total: int, concentration: float) -> float:
    """Return the log probability that a cluster's urn gives these words, in a given order."""
    log_p = 0.0
    product = 1.0  # of the chances not yet in log_p: a logarithm for each would be slow
    all_weight = total + concentration
    for entry in range(len(text.counts)):
        weight = counts[np.uint64(text.columns[entry])] + concentration * text.shares[entry]
        n = text.counts[entry]
        if n == 1:  # as for most words of a document
            product *= weight / all_weight
        elif n <= MOST_FACTORS:
            for n_drawn in range(n):
                product *= (weight + n_drawn) / (all_weight + n_drawn)
        else:
            log_p += _log_rising(weight, n) - _log_rising(all_weight, n)
        all_weight += n
        if product < LEAST_PRODUCT:
            log_p += math.log(product)
            product = 1.0
    return log_p + math.log(product)


@inlined
def _log_rising(start: float, n: int) -> float:
    """Return the log of start (start + 1) ... (start + n - 1)."""
    return math.lgamma(start + n) - math.lgamma(start)
