"""Density estimates: held-out scores beside two peers, and how often the bands hold the truth."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn.model_selection import KFold

from pdplib import InfiniteMixture

from .measure import measure
from .real_tables import best_by_bic, by_table

HEAVY_TIE = 0.2  # of the rows at one value of a column, where no density is defined
BANDWIDTHS = np.geomspace(0.01, 2, 30)  # in standard deviations
N_FOLDS = 3


def our_log_density(train, test):
    return InfiniteMixture(random_state=0, progress=False).fit(train).score_samples(test)


def bic_log_density(train, test):
    return best_by_bic(train, 0).score_samples(test)


def kernel_scores(train, test, bandwidths):
    """Return the log density (bandwidth, row) of a Gaussian kernel estimate."""
    squares = cdist(test, train, "sqeuclidean")
    log_norms = np.log(len(train)) + train.shape[1] * np.log(bandwidths * np.sqrt(2 * np.pi))
    return [logsumexp(-squares / (2 * h**2), axis=1) for h in bandwidths] - log_norms[:, None]


def kernel_log_density(train, test):
    """The bandwidth is chosen by five-fold cross-validation."""
    folds = KFold(5, shuffle=True, random_state=0).split(train)
    totals = sum(kernel_scores(train[a], train[b], BANDWIDTHS).sum(axis=1) for a, b in folds)
    return kernel_scores(train, test, BANDWIDTHS[[totals.argmax()]])[0]


def held_out(method, X):
    """Return each row's log density under a fit to the other folds."""
    log_p = np.empty(len(X))
    for train, test in KFold(N_FOLDS, shuffle=True, random_state=0).split(X):
        log_p[test] = method(X[train], X[test])
    return log_p


def density_row(table, labels):
    if max(column.value_counts(normalize=True).max() for _, column in table.items()) > HEAVY_TIE:
        return None
    X = stats.zscore(table.to_numpy(float))  # which both peers need, and we do not
    ours = measure(partial(held_out, our_log_density, X), np.array).summary
    row = {"ours": ours.mean()}
    for name, method in ("BIC", bic_log_density), ("kernel", kernel_log_density):
        leads = ours - measure(partial(held_out, method, X), np.array).summary
        row[f"lead on {name}"] = leads.mean()
        row[f"standard error, {name}"] = stats.sem(leads)
    return row


def density():
    return by_table("clustering", density_row)
