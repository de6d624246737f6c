"""Priors and a family as a reader would write them, and small data."""

from math import lgamma, log

import numpy as np
from scipy import stats

import pdplib


class PoweredPitmanYor(pdplib.PartitionPrior):
    def __init__(self, alpha=1.0, discount=0.3, r=0.7):
        self.alpha = alpha
        self.discount = discount
        self.r = r

    def log_join(self, sizes):
        return self.r * np.log(sizes - self.discount)

    def log_open(self, n, k):
        return np.log(self.alpha + self.discount * k)


class Capped(pdplib.PartitionPrior):
    """The restaurant, with so many chairs at each table."""

    def __init__(self, chairs=3):
        self.chairs = chairs

    def log_join(self, sizes):
        return np.where(sizes < self.chairs, np.log(sizes), -np.inf)

    def log_open(self, n, k):
        return 0.0


class Poisson(pdplib.Family):
    def __init__(self, a=1.5, b=0.4):
        self.a = a
        self.b = b

    def statistics(self, count):
        return count, lgamma(count + 1)

    def log_marginal(self, n, sums):
        total, log_factorials = sums
        shape = self.a + total
        return lgamma(shape) - shape * log(self.b + n) - log_factorials

    def draw(self, n, sums, rng):
        return rng.poisson(rng.gamma(self.a + sums[0], 1 / (self.b + n)))


EXCHANGEABLE = [
    pdplib.ChineseRestaurantProcess(1.5),
    pdplib.PitmanYorProcess(0.8, 0.4),
    pdplib.GeneralizedGammaProcess(0.4, 0.4),
    pdplib.MixtureOfFiniteMixtures(stats.poisson(3, loc=1), 0.7),
    pdplib.MixtureOfFiniteMixtures(stats.randint(1, 4)),
]
NOT_EXCHANGEABLE = [
    pdplib.UniformProcess(0.7),
    pdplib.PoweredDirichletProcess(1.2, -1),
    pdplib.PoweredDirichletProcess(1.2, 0.5),
    pdplib.PoweredDirichletProcess(1.2, 2),
    PoweredPitmanYor(),
]
PRIORS = EXCHANGEABLE + NOT_EXCHANGEABLE

GROUPS = np.repeat([0, 1, 2], 50)
CENTRES = np.array([[0, 0], [10, 0], [5, 8.66]])
NOISE = stats.norm.rvs(size=(150, 2), random_state=0)
BLOBS = CENTRES[GROUPS] + NOISE
OVERLAPPING = 0.4 * CENTRES[GROUPS] + NOISE


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def fit(X, random_state=0, **options):
    return pdplib.InfiniteGaussianMixture(random_state=random_state, **options).fit(X)
