"""A simulated stream of short texts, for the tests and the benchmarks."""

import numpy as np
from scipy import sparse


def stories(length, vocabulary=2000, skew=0, n_stories=12, size=40, seed=0):
    """Return the counts, times and stories of texts that come in overlapping bursts.

    Half of a text's words come from its story's 30. The others come from all the words, with
    chances in proportion to rank ** -skew.
    """
    rng = np.random.default_rng(seed)
    truth = np.arange(n_stories).repeat(size)
    times = rng.uniform(0, 10 * n_stories, n_stories)[truth] + rng.exponential(6, len(truth))
    order = np.argsort(times)
    truth = truth[order]

    texts = np.arange(len(truth)).repeat(length)
    own_words = np.array([rng.choice(vocabulary, 30, replace=False) for _ in range(n_stories)])
    own = own_words[truth[texts], rng.integers(30, size=len(texts))]
    chances = np.arange(1.0, vocabulary + 1) ** -skew
    common = rng.choice(vocabulary, len(texts), p=chances / chances.sum())
    words = np.where(rng.random(len(texts)) < 0.5, own, common)
    counts = sparse.csr_array((np.ones_like(words), (texts, words)), (len(truth), vocabulary))
    return counts, times[order], truth
