"""Simulated tables of the kinds on which mixture tools go wrong.

Each function takes a Generator and a number of rows, and returns a table and its true groups.
"""

import numpy as np
import pandas as pd


def blobs(rng, n):
    groups = np.arange(n) % 3
    return rng.normal(size=(n, 5)) + 8 * np.eye(3, 5)[groups], groups


def each_row_thrice(rng, n):
    X, groups = blobs(rng, n)
    return X.repeat(3, axis=0), groups.repeat(3)


def each_row_up_to_nine_times(rng, n):
    X, groups = blobs(rng, n)
    counts = rng.integers(1, 10, n)
    return X.repeat(counts, axis=0), groups.repeat(counts)


def twenty_rows_ten_times(rng, n):
    X, groups = blobs(rng, n)
    counts = np.where(np.arange(n) < 20, 10, 1)
    return X.repeat(counts, axis=0), groups.repeat(counts)


def redundant_columns(rng, n):
    X, groups = blobs(rng, n)
    return np.column_stack([X, 2.54 * X, X.sum(axis=1)]), groups


def spectra(rng, n):
    X, groups = blobs(rng, n)
    return X @ rng.normal(size=(5, 100)) + 0.03 * rng.normal(size=(n, 100)), groups


def embedding(rng, n, width=64):
    groups = np.arange(n) % 3
    shared = rng.normal(size=(n, 10)) @ rng.normal(size=(10, width)) / 3
    return rng.normal(size=(3, width))[groups] + shared + 0.5 * rng.normal(size=(n, width)), groups


def groups_across_correlations(rng, n, width=30):
    """No column shows them, and nor does any leading principal component."""
    groups = np.arange(n) % 3
    shared = rng.normal(size=(n, 5)) @ rng.normal(size=(5, width)) / 2
    own = 0.2 * rng.normal(size=(3, width))[groups] + 0.03 * rng.normal(size=(n, width))
    return shared + own, groups


def wide_embedding(rng, n):
    return embedding(rng, n, width=256)


def signal_among_noise(rng, n):
    groups = np.arange(n) % 3
    X = rng.normal(size=(n, 102))
    X[:, :2] += np.array([[0, 0], [10, 0], [5, 8.66]])[groups]
    return X, groups


def lattice(rng, n):
    side = round((n / 40) ** 0.5)
    groups = np.arange(side**2).repeat(40)
    centres = 10 * np.array(list(np.ndindex(side, side)))
    return centres[groups] + rng.normal(size=(len(groups), 2)), groups


def tight_beside_loose(rng, n):
    groups = np.arange(n) % 4
    centres = np.array([[0, 0], [0.02, 0], [10, 0], [0, 10]])
    sds = np.array([0.001, 0.001, 1, 1])
    return centres[groups] + sds[groups, None] * rng.normal(size=(n, 2)), groups


def overlapping_pair(rng, n):
    groups = np.arange(n) % 2
    return rng.normal(size=(n, 2)) + np.outer(groups, [2.4, 0]), groups


def groups_in_a_row(rng, n):
    groups = np.arange(n) % 3
    return rng.normal(size=(n, 2)) + np.outer(groups, [8, 0]), groups


def gaps(rng, n):
    X, groups = blobs(rng, n)
    return np.where(rng.random(X.shape) < 0.15, np.nan, X), groups


def heavy_tails(rng, n):
    groups = np.arange(n) % 3
    return rng.standard_t(3, (n, 2)) + np.array([[0, 0], [12, 0], [6, 10.4]])[groups], groups


def one_skewed_group(rng, n):
    return rng.lognormal(size=(n, 2)), np.zeros(n, int)


def skewed_groups(rng, n):
    X, groups = blobs(rng, n)
    return np.exp(X / 2), groups


def spending(rng, shape):
    return np.where(rng.random(shape) < 0.8, 0, rng.lognormal(size=shape))


def a_spike_beside_groups(rng, n):
    X, groups = blobs(rng, n)
    return np.column_stack([X, spending(rng, n)]), groups


def spikes_alone(rng, n):
    return spending(rng, (n, 3)), np.zeros(n, int)


def rare_yeses(rng, n):
    return rng.random((n, 8)) < 0.1, np.zeros(n, int)


def latent_classes(rng, n):
    groups = np.arange(n) % 3
    chances = np.where(np.arange(15) // 5 == groups[:, None], 0.85, 0.15)
    return rng.random((n, 15)) < chances, groups


def _with_a_colour(rng, n, write):
    X, groups = blobs(rng, n)
    colours = pd.Series(rng.choice(["red", "green", "blue"], n), name="colour")
    return pd.DataFrame(X, columns=list("abcde")).join(write(colours)), groups


def unrelated_text(rng, n):
    return _with_a_colour(rng, n, lambda colours: colours)


def unrelated_categorical(rng, n):
    return _with_a_colour(rng, n, lambda colours: colours.astype("category"))


def unrelated_codes(rng, n):
    return _with_a_colour(rng, n, lambda colours: colours.str.len())


def unrelated_dummies(rng, n):
    return _with_a_colour(rng, n, pd.get_dummies)


def likert_items(rng, n):
    groups = np.arange(n) % 3
    profiles = np.where(np.arange(9) // 3 == groups[:, None], 4.3, 2)
    return rng.normal(profiles, 0.7).round().clip(1, 5).astype(int), groups


def piled_up_scores(rng, n):
    groups = np.arange(n) % 3
    peaks = np.array([1, 6, 12])[groups, None]
    return rng.normal(peaks, 1, (n, 1)).round().clip(1, 12).astype(int), groups
