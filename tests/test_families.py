"""A reader's family in the estimator: the ways in which people write one, and their mistakes."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from scipy.special import betaln

from pdplib import Categorical, ChineseRestaurantProcess, Family, InfiniteMixture

from . import reference as ref
from .examples import GROUPS, Poisson
from .helpers import class_name

RATES = np.array([1, 30, 200])
COUNTS = pd.DataFrame({"visits": np.random.default_rng(0).poisson(RATES[GROUPS])})
PRIOR = ChineseRestaurantProcess(0.1)


def fit(frame, families):
    return InfiniteMixture(PRIOR, families, n_chains=2, random_state=0).fit(frame)


def log_gamma_integral(shape, rate):
    return special.gammaln(shape) - shape * np.log(rate)


class WithAFunction(Poisson):
    def log_marginal(self, n, sums):
        return log_gamma_integral(self.a + sums[0], self.b + n) - sums[1]


class WithAMethod(Poisson):
    def integral(self, total, n):
        return math.lgamma(self.a + total) - (self.a + total) * math.log(self.b + n)

    def log_marginal(self, n, sums):
        return self.integral(sums[0], n) - self.integral(0, 0) - sums[1]


class WithArrays(Family):
    prior = [1, 0.02]
    label = {"never used": None}

    def statistics(self, count):
        return [count, special.gammaln(count + 1)]

    def log_marginal(self, n, sums):
        posterior = self.prior + np.array([sums[0], n])
        return special.gammaln(posterior)[0] - posterior[0] * np.log(posterior[1]) - sums[1]


@pytest.mark.parametrize(
    "family",
    [Poisson(1, 0.02), WithAFunction(1, 0.02), WithAMethod(1, 0.02), WithArrays()],
    ids=class_name,
)
def test_the_density_is_the_mixture_of_negative_binomials(family):
    model = pickle.loads(pickle.dumps(fit(COUNTS, {"visits": family})))
    np.testing.assert_array_equal(model.labels_, GROUPS)
    masses, clusters = zip(*ref.components(model, COUNTS.visits.to_numpy()), strict=True)
    shapes = 1 + np.array([visits.sum() for visits in clusters])
    rates = 0.02 + np.array([len(visits) for visits in clusters])
    new = np.arange(400)
    expected = stats.nbinom.pmf(new[:, None], shapes, rates / (rates + 1)) @ masses
    np.testing.assert_allclose(model.score_samples(pd.DataFrame({"visits": new})), np.log(expected))
    assert model.score(pd.DataFrame({"visits": [None]})) == pytest.approx(0)


def test_sample_draws_from_each_family():
    frame = COUNTS.assign(name=np.array(["low", "middle", "high"])[GROUPS])
    rows = fit(frame, {"visits": Poisson(1, 0.02)}).sample(3000)
    assert list(rows) == ["visits", "name"]
    medians = rows.groupby("name").visits.median()[["low", "middle", "high"]]
    np.testing.assert_allclose(medians, RATES, rtol=0.1)
    with pytest.raises(NotImplementedError, match="WithArrays must define draw"):
        fit(COUNTS, {"visits": WithArrays()}).sample()


def test_changed_code_or_arguments_are_compiled_anew():
    def log_joint(factor, a):
        source = f"""
class Mine(Poisson):
    def log_marginal(self, n, sums):
        return -{factor} * self.a * sums[0]
"""
        namespace = {"Poisson": Poisson, "__name__": "__main__"}
        exec(source, namespace)
        return fit(COUNTS[-1:], {"visits": namespace["Mine"](a)}).trace_.log_joint.iloc[0]

    count = COUNTS.visits.iloc[-1]
    assert [log_joint(1, 1), log_joint(2, 1), log_joint(2, 3)] == [-count, -2 * count, -6 * count]


class Binomial(Family):
    def statistics(self, hits, tries):
        return hits, tries - hits

    def log_marginal(self, n, sums):
        return betaln(1 + sums[0], 1 + sums[1])


def test_columns_that_belong_together_and_many_that_share_a_family():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"tries": rng.integers(200, 400, size=150)})
    frame["hits"] = rng.binomial(frame.tries, np.array([0.1, 0.5, 0.9])[GROUPS])
    model = fit(frame, {("hits", "tries"): Binomial()})
    np.testing.assert_array_equal(model.labels_, GROUPS)

    genes = rng.poisson(rng.gamma(2, 2, size=(3, 40))[GROUPS])
    model = fit(genes, {column: Poisson() for column in range(40)})
    np.testing.assert_array_equal(model.labels_, GROUPS)
    assert set(model.families_) == {"Poisson"}


class Spread(Family):
    """Gaussian around 0, with an inverse-gamma variance."""

    def statistics(self, x):
        return x**2

    def log_marginal(self, n, sums):
        return math.lgamma(1 + n / 2) - (1 + n / 2) * math.log(1 + sums[0] / 2)


def test_a_huge_value_leaves_no_trace_in_the_cluster_that_it_leaves():
    values = np.append(np.random.default_rng(0).normal(size=20), 1e12)
    options = {"init": 1, "n_chains": 1, "n_sweeps": 1, "split_merge": False, "random_state": 0}
    model = InfiniteMixture(PRIOR, {0: Spread()}, **options).fit(values[:, None])
    assert list(np.bincount(model.labels_)) == [20, 1]
    family = Spread()
    parts = [family.log_marginal(20, [np.sum(values[:20] ** 2)]), family.log_marginal(1, [1e24])]
    expected = sum(parts) + np.log(0.1) + math.lgamma(20)
    assert model.trace_.log_joint.iloc[0] == pytest.approx(expected)


class UsesSciPyStats(Poisson):
    def log_marginal(self, n, sums):
        return stats.poisson.logpmf(sums[0], 1 + n)


class FailsWhenEmpty(Poisson):
    def log_marginal(self, n, sums):
        return -np.log(n)


class FailsWhenFull(Poisson):
    def log_marginal(self, n, sums):
        return sums[int(n)]


@pytest.mark.parametrize(
    ("frame", "families", "message"),
    [
        (COUNTS - 5, {"visits": Poisson()}, r"cannot take \{'visits': -\d\}"),
        (pd.DataFrame({"a": [1, "n/a"]}), {"a": Poisson()}, "'a': 'n/a'"),
        (COUNTS, {"visits": UsesSciPyStats()}, "UsesSciPyStats.log_marginal cannot be compiled"),
        (COUNTS, {"visits": FailsWhenFull()}, "log_marginal failed"),
        (COUNTS, {"visits": FailsWhenEmpty()}, "finite for an empty cluster"),
        (COUNTS, {"visits": Binomial()}, "takes 2 columns"),
        (COUNTS, {"visits": Poisson}, "must give a Family"),
        (COUNTS, {"visit": Poisson()}, "'visit', which is not among the columns"),
        (COUNTS, {"visits": Poisson(), ("visits",): Poisson()}, "twice"),
        (COUNTS, {"visits": Categorical(0)}, "concentration must"),
        (COUNTS, [Poisson()], "must be a dict"),
    ],
)
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_mistakes_are_named(frame, families, message):
    with pytest.raises(ValueError, match=message):
        fit(frame, families)


def test_the_users_family_is_not_changed_by_a_fit():
    family = Poisson(1, 0.02)
    model = fit(COUNTS, {"visits": family})
    assert vars(family) == {"a": 1, "b": 0.02}
    before = model.score(COUNTS)
    family.set_params(a=50)
    assert model.score(COUNTS) == before
