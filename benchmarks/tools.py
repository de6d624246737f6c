"""Priors, measures, and summaries of partitions."""

from functools import partial

import numpy as np
from scipy import stats
from sklearn import metrics

import pdplib

from .measure import timed_row

LOOP = "NumPy loop"


def plain_weights(prior, sizes, seated):
    return np.exp(np.append(prior.log_join(sizes), prior.log_open(seated, len(sizes))))


def plain_seating(prior, n, rng):
    sizes = np.ones(1)
    for seated in range(1, n):
        weights = plain_weights(prior, sizes, seated)
        table = np.searchsorted(np.cumsum(weights), rng.random() * weights.sum())
        if table == len(sizes):
            sizes = np.append(sizes, 0)
        sizes[table] += 1
    return sizes


def plain_logpmf(prior, labels):
    sizes = np.ones(1)
    total = 0.0
    for seated, table in enumerate(labels[1:], 1):
        weights = plain_weights(prior, sizes, seated)
        total += np.log(weights[table] / weights.sum())
        if table == len(sizes):
            sizes = np.append(sizes, 0)
        sizes[table] += 1
    return total


def priors():
    rng = np.random.default_rng(0)
    powered = pdplib.PoweredDirichletProcess(2.0, 0.5)
    rules = {
        "powered": powered,
        "restaurant": pdplib.ChineseRestaurantProcess(),
        "uniform": pdplib.UniformProcess(),
        "Pitman-Yor": pdplib.PitmanYorProcess(),
        "generalised gamma": pdplib.GeneralizedGammaProcess(),
        "finite mixtures": pdplib.MixtureOfFiniteMixtures(),
        "balanced": pdplib.BalancedProcess(0.5),
    }
    for name, prior in rules.items():
        for n in 300, 5000:
            labels = prior.sample(n, random_state=0)
            prior.logpmf(labels)  # compile
            plain = partial(plain_seating, prior, n, rng)
            yield timed_row(f"{name}: sample, {n:,}", partial(prior.sample, n), LOOP, plain)
            plain = partial(plain_logpmf, prior, labels)
            yield timed_row(f"{name}: logpmf, {n:,}", partial(prior.logpmf, labels), LOOP, plain)


def large_priors():
    """Jobs that have no peer."""
    powered = pdplib.PoweredDirichletProcess(2.0, 0.5)
    labels = powered.sample(10**6, random_state=0)
    for law in "seating", "reseating":
        powered.logpmf(labels[:9], law)  # compile
        yield timed_row(f"logpmf, {law}, 1,000,000", partial(powered.logpmf, labels, law))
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
    for alpha in 5, 50_000:
        process = pdplib.DirichletProcess(alpha, stats.norm())
        yield timed_row(f"DirichletProcess, alpha {alpha:,}", process.sample)


def plain_sticks(alpha, n):
    breaks = stats.beta.rvs(1, alpha, size=n)
    return breaks * np.cumprod(np.append(1, 1 - breaks[:-1]))


def plain_urn(n, alpha, rng):
    colours = []
    for drawn in range(n):
        is_new = rng.random() * (drawn + alpha) < alpha
        colours.append(rng.normal() if is_new else colours[int(rng.random() * drawn)])
    return colours


def plain_buffet(n, alpha, rng):
    counts = np.zeros(0, int)
    meals = []
    for customer in range(1, n + 1):
        old = rng.random(len(counts)) < counts / customer
        new = np.ones(rng.poisson(alpha / customer), int)
        counts = np.append(counts + old, new)
        meals.append(np.append(old, new))
    return meals


def measures():
    rng = np.random.default_rng(0)
    pdplib.polya_urn(9, 5.0, stats.norm())  # compile
    for n in 300, 300_000:
        ours = partial(pdplib.stick_breaking, 5.0, n)
        yield timed_row(f"stick_breaking, {n:,}", ours, "SciPy", partial(plain_sticks, 5.0, n))
        ours = partial(pdplib.polya_urn, n, 5.0, stats.norm())
        yield timed_row(f"polya_urn, {n:,}", ours, LOOP, partial(plain_urn, n, 5.0, rng))
        ours = partial(pdplib.IndianBuffetProcess(3).sample, n)
        yield timed_row(f"IndianBuffetProcess, {n:,}", ours, LOOP, partial(plain_buffet, n, 3, rng))


def scikit_learn_scores(a, b):
    names = "adjusted_mutual_info", "adjusted_rand", "fowlkes_mallows", "mutual_info"
    return [getattr(metrics, f"{name}_score")(a, b) for name in names]


def scikit_learn_distance(a, b):
    entropies = stats.entropy(np.bincount(a)) + stats.entropy(np.bincount(b))
    return entropies - 2 * metrics.mutual_info_score(a, b)


def plain_coclustering(draws):
    return sum(draw[:, None] == draw for draw in draws) / len(draws)


def summaries():
    rng = np.random.default_rng(0)
    pdplib.point_estimate([[0, 1], [0, 0]])  # compile
    pdplib.coclustering([[0, 1]])
    pdplib.clustering_scores([0, 1], [0, 0])
    for n, n_draws in (300, 200), (3000, 200), (300_000, 24):
        truth = rng.integers(12, size=n)
        is_redrawn = rng.random((n_draws, n)) < 0.1
        draws = np.where(is_redrawn, rng.integers(12, size=(n_draws, n)), truth)
        yield timed_row(f"point_estimate, {n_draws} x {n:,}", partial(pdplib.point_estimate, draws))

        ours = partial(pdplib.clustering_scores, *draws[:2])
        theirs = partial(scikit_learn_scores, *draws[:2])
        yield timed_row(f"clustering_scores, {n:,}", ours, "scikit-learn", theirs)
        ours = partial(pdplib.variation_of_information, *draws[:2])
        theirs = partial(scikit_learn_distance, *draws[:2])
        yield timed_row(f"variation_of_information, {n:,}", ours, "scikit-learn", theirs)
        if n <= 3000:
            ours = partial(pdplib.coclustering, draws)
            theirs = partial(plain_coclustering, draws)
            yield timed_row(f"coclustering, {n_draws} x {n:,}", ours, LOOP, theirs)
