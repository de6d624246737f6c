import numpy as np
import pytest
from scipy import stats

from pdplib import DirichletProcess, IndianBuffetProcess, polya_urn, stick_breaking


def test_the_leftover_is_the_last_weight():
    weights = stick_breaking(20, 10, size=20_000, random_state=0)
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert abs(weights[:, -1].mean() - (20 / 21) ** 10) < 4 * stats.sem(weights[:, -1])
    assert stats.kstest(weights[:, 0], stats.beta(1, 20).cdf).pvalue > 1e-3
    assert stats.kstest(weights[:, 0], stats.beta(1, 22).cdf).pvalue < 1e-3
    assert stick_breaking(1000, random_state=0)[-1] < 1e-11


def test_the_urn_repeats_a_colour_with_the_right_chance():
    rng = np.random.default_rng(0)
    base = stats.norm(3)
    pairs = np.array([polya_urn(4, 2.0, base, rng)[2:] for _ in range(2000)])
    repeats = int(np.sum(pairs[:, 0] == pairs[:, 1]))
    assert stats.binomtest(repeats, 2000, 1 / 3).pvalue > 1e-3
    assert stats.binomtest(repeats, 2000, 1 / 4).pvalue < 1e-3
    assert stats.kstest(pairs[:, 1], base.cdf).pvalue > 1e-3
    assert polya_urn(1, 1.0, stats.multivariate_normal([0, 0])).shape == (1, 2)


def test_the_mass_of_a_set_is_beta_before_and_after_data():
    rng = np.random.default_rng(0)
    prior = DirichletProcess(4.0, stats.uniform())
    posterior = prior.posterior([0.1, 0.2]).posterior([0.9])
    for process, a, b in (prior, 1, 3), (posterior, 3, 4):
        mass = [process.sample(rng).cdf(0.25) for _ in range(1500)]
        assert stats.kstest(mass, stats.beta(a, b).cdf).pvalue > 1e-3
        assert stats.kstest(mass, stats.beta(a + 0.5, b).cdf).pvalue < 1e-3
        assert process.base.cdf(0.25) == pytest.approx(a / (a + b))


def test_the_buffet():
    rng = np.random.default_rng(0)
    buffet = IndianBuffetProcess(3.0)
    meals = [buffet.sample(8, rng) for _ in range(3000)]
    assert buffet.expected_dishes(8) == pytest.approx(3 * sum(1 / np.arange(1, 9)))
    for counts, mean in [
        ([meal.shape[1] for meal in meals], buffet.expected_dishes(8)),
        ([meal[-1].sum() for meal in meals], 3),
        ([(meal[-1] & meal[-2]).sum() for meal in meals], 1.5),
    ]:
        assert abs(np.mean(counts) - mean) < 4 * np.sqrt(mean / 3000)
        assert np.var(counts) == pytest.approx(mean, abs=4 * np.sqrt((mean + 2 * mean**2) / 3000))


def test_bad_arguments_are_named():
    for call, message in [
        (lambda: stick_breaking(0), "alpha"),
        (lambda: stick_breaking(1e9), "limit"),
        (lambda: polya_urn(3, 1, "normal"), "base"),
        (lambda: DirichletProcess(1, stats.norm()).posterior([np.nan]), "NaN"),
        (lambda: IndianBuffetProcess(-1).sample(3), "alpha"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
