"""Priors, measures, and summaries of partitions."""

from functools import partial

import numpy as np
from scipy import stats
from sklearn import metrics

import pdplib

from .measure import timed_row


def plain_seating(prior, n, rng):
    sizes = np.ones(1)
    for seated in range(1, n):
        weights = np.exp(np.append(prior.log_join(sizes), prior.log_open(seated, len(sizes))))
        table = np.searchsorted(np.cumsum(weights), rng.random() * weights.sum())
        if table == len(sizes):
            sizes = np.append(sizes, 0)
        sizes[table] += 1
    return sizes


def priors():
    rng = np.random.default_rng(0)
    powered = pdplib.PoweredDirichletProcess(2.0, 0.5)
    powered.logpmf(powered.sample(5))
    others = [pdplib.ChineseRestaurantProcess(), pdplib.UniformProcess(), pdplib.PitmanYorProcess()]
    slow = [pdplib.GeneralizedGammaProcess(), pdplib.MixtureOfFiniteMixtures()]
    for prior in powered, *others, *slow:
        name = type(prior).__name__
        large = 10**4 if prior in slow else 10**6
        prior.sample(5)  # compile
        plain = partial(plain_seating, prior, 300, rng)
        yield timed_row(f"{name}.sample, 300", partial(prior.sample, 300), "NumPy loop", plain)
        yield timed_row(f"{name}.sample, {large:,}", partial(prior.sample, large))
        for n in 300, large:
            yield timed_row(
                f"{name}.logpmf, {n:,}", partial(prior.logpmf, prior.sample(n, None, 0))
            )
    for r in -1, -0.5, 0, 0.5, 1, 2, 3:
        sample = pdplib.PoweredDirichletProcess(r=r).sample
        yield timed_row(f"sample at r = {r}, 10,000,000", partial(sample, 10**7))
    for n in 300, 10_000:
        yield timed_row(
            f"from_labels, {n:,}", partial(powered.from_labels, powered.sample(n, None, 0))
        )
        for law in "seating", "reseating":
            mean = partial(powered.expected_clusters, n, law)
            yield timed_row(f"expected_clusters, {law}, {n:,}", mean)
    for n in 300, 10**6:
        yield timed_row(f"stick_breaking, {n:,}", partial(pdplib.stick_breaking, 5.0, n))
        yield timed_row(f"polya_urn, {n:,}", partial(pdplib.polya_urn, n, 5.0, stats.norm()))
        yield timed_row(
            f"IndianBuffetProcess, {n:,}", partial(pdplib.IndianBuffetProcess(3).sample, n)
        )
    for alpha in 5, 50_000:
        process = pdplib.DirichletProcess(alpha, stats.norm())
        yield timed_row(f"DirichletProcess, alpha {alpha:,}", process.sample)


def scikit_learn_scores(a, b):
    names = "adjusted_mutual_info", "adjusted_rand", "fowlkes_mallows", "mutual_info"
    return [getattr(metrics, f"{name}_score")(a, b) for name in names]


def plain_coclustering(draws):
    return sum(draw[:, None] == draw for draw in draws) / len(draws)


def summaries():
    rng = np.random.default_rng(0)
    pdplib.point_estimate([[0, 1], [0, 0]])  # compile
    pdplib.coclustering([[0, 1]])
    for n, n_draws in (300, 200), (3000, 200), (300_000, 24):
        truth = rng.integers(12, size=n)
        is_redrawn = rng.random((n_draws, n)) < 0.1
        draws = np.where(is_redrawn, rng.integers(12, size=(n_draws, n)), truth)
        yield timed_row(f"point_estimate, {n_draws} x {n:,}", partial(pdplib.point_estimate, draws))

        ours = partial(pdplib.clustering_scores, *draws[:2])
        theirs = partial(scikit_learn_scores, *draws[:2])
        yield timed_row(f"clustering_scores, {n:,}", ours, "scikit-learn", theirs)
        if n <= 3000:
            ours = partial(pdplib.coclustering, draws)
            theirs = partial(plain_coclustering, draws)
            yield timed_row(f"coclustering, {n_draws} x {n:,}", ours, "NumPy loop", theirs)
