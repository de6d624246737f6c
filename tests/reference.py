"""Slow, plain twins of the compiled code, and exact answers by enumeration."""

from typing import NamedTuple

import numpy as np
from more_itertools import set_partitions
from scipy import stats
from scipy.special import gammaln, softmax

# The worst of a few hundred standard normal gaps passes this about once in a thousand tests.
MOST_Z = 4.5


def all_partitions(n):
    """Every partition of n points, its tables numbered as they open."""
    partitions = []
    for tables in set_partitions(range(n)):
        labels = np.empty(n, int)
        for number, table in enumerate(sorted(tables)):
            labels[table] = number
        partitions.append(labels)
    return np.array(partitions)


def index_of(draws, partitions):
    """The row of `partitions` that each draw equals, whatever its numbering."""
    i, j = np.triu_indices(partitions.shape[1], 1)
    bits = 2 ** np.arange(len(i))  # one for each pair, set if the pair sits together
    known = (partitions[:, i] == partitions[:, j]) @ bits
    drawn = (draws[:, i] == draws[:, j]) @ bits
    order = np.argsort(known)
    return order[np.searchsorted(known[order], drawn)]


def largest_z(states, exact, n_batches=50):
    """The worst gap between a chain's frequencies and exact ones, in Monte Carlo errors.

    States too rare for a normal approximation are pooled. The error is that of batch means,
    which allows for autocorrelation, and at least that of independent draws.
    """
    if np.any(exact[states] == 0):
        return np.inf
    is_common = exact * len(states) > 30
    cell_of_state = np.where(is_common, np.arange(len(exact)), len(exact))
    expected = np.bincount(cell_of_state, exact, len(exact) + 1)
    batches = np.array_split(cell_of_state[states], n_batches)
    shares = [np.bincount(batch, minlength=len(expected)) / len(batch) for batch in batches]
    independent_error = np.sqrt((expected + 1 / len(states)) / len(states))
    error = np.maximum(stats.sem(shares), independent_error)
    return np.max(np.abs(np.mean(shares, axis=0) - expected) / error)


class Student(NamedTuple):
    """In the order of scipy's multivariate_t."""

    location: np.ndarray
    shape: np.ndarray
    df: float


def student(points, base):
    """The predictive law of a Gaussian cluster that holds these points."""
    n, d = points.shape
    kappa = base.kappa + n
    df = base.dof + n - d + 1
    centre = points.mean(axis=0) if n else base.mean
    offsets = points - centre
    shift = centre - base.mean
    scale = base.scale + offsets.T @ offsets + base.kappa * n / kappa * np.outer(shift, shift)
    return Student(base.mean + n / kappa * shift, scale * (kappa + 1) / (kappa * df), df)


def gaussian_log_marginal(points, base):
    total = 0.0
    for i, point in enumerate(points):
        total += stats.multivariate_t(*student(points[:i], base)).logpdf(point)
    return total


def poisson_log_marginal(counts, a, b):
    """Each count is negative binomial, given those before it."""
    counts = counts[~np.isnan(counts)]
    rates = b + np.arange(len(counts))
    shapes = a + np.cumsum(counts) - counts
    return stats.nbinom.logpmf(counts, shapes, rates / (rates + 1)).sum()


def categorical_log_marginal(values, pseudo_counts):
    """Each value is drawn from a Pólya urn, given as a Series by category."""
    urn = pseudo_counts.copy()
    total = 0.0
    for value in values.dropna():
        total += np.log(urn[value] / urn.sum())
        urn[value] += 1
    return total


def log_reseating_weight(prior, labels):
    sizes = np.bincount(labels)
    opened = sum(prior.log_open(len(labels) - 1, k) for k in range(1, len(sizes)))
    joined = sum(prior.log_join(np.arange(1.0, size)).sum() for size in sizes)
    return opened + joined


def plain_gibbs(X, labels, prior, base, n_sweeps, rng):
    """Collapsed Gibbs sampling in NumPy, vectorised over clusters. Yields each sweep's labels."""
    n, d = X.shape
    _, labels = np.unique(labels, return_inverse=True)
    students = [student(X[labels == k], base) for k in range(labels.max() + 2)]  # the last is new
    for _ in range(n_sweeps):
        for i in rng.permutation(n):
            old = labels[i]
            labels[i] = -1
            if np.any(labels == old):
                students[old] = student(X[labels == old], base)
            else:
                del students[old]
                labels[labels > old] -= 1

            centres, shapes, df = map(np.array, zip(*students, strict=True))
            offsets = X[i] - centres
            distances = np.vecdot(offsets, np.linalg.solve(shapes, offsets[..., None])[..., 0])
            log_p = gammaln((df + d) / 2) - gammaln(df / 2) - d / 2 * np.log(df * np.pi)
            log_p -= np.linalg.slogdet(shapes)[1] / 2 + (df + d) / 2 * np.log1p(distances / df)
            sizes = np.bincount(labels[labels >= 0])
            log_p += np.append(prior.log_join(sizes), prior.log_open(n - 1, len(sizes)))

            new = rng.choice(len(log_p), p=softmax(log_p))
            labels[i] = new
            if new == len(sizes):
                students.append(students[-1])
            students[new] = student(X[labels == new], base)
        yield labels.copy()


def components(model, X):
    """Yield the mass and the rows of every cluster of every draw, and of each draw's new one."""
    draws = model.draws_.reshape(-1, len(X))
    for labels in draws:
        sizes = np.bincount(labels)
        new = model.prior.predictive(sizes)[-1]
        yield new / len(draws), X[:0]
        for k, size in enumerate(sizes):
            yield (1 - new) * size / len(X) / len(draws), X[labels == k]
