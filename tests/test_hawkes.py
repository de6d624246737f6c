import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaln, softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score as ari

from pdplib import PoweredDirichletHawkes, make_stream
from pdplib.text import particles, word_prior

from . import reference as ref

TIMES = np.array([0, 0.9, 1.3, 3.1, 3.1, 9.0])
MEANS = np.array([1, 2.5])
SDS = np.array([0.6, 0.8])
SIMPLEX = np.linspace([0.0025, 0.9975], [0.9975, 0.0025], 200)
COUNTS = np.array([[2, 0, 1], [0, 2, 0], [3, 0, 0], [0, 0, 0], [1, 3, 0], [0, 1, 1]])
PARTITIONS = ref.all_partitions(6)
STREAM = make_stream(2, horizon=150, delay=100, vocabulary=100, random_state=0)
PROTOCOL = {"kernel_means": [3, 7, 11], "kernel_sds": 0.5, "word_prior": 1, "random_state": 0}


def felt(time, members):
    """What each bump of these documents gives at a time."""
    return stats.norm.pdf(time - TIMES[members, None], MEANS, SDS).sum(axis=0)


def intensity(time, members):
    """Under the posterior mean of the kernel weights, found by quadrature."""
    likelihoods = np.ones(len(SIMPLEX))
    for i in members[1:]:
        likelihoods *= SIMPLEX @ felt(TIMES[i], members[members < i])
    return np.average(SIMPLEX, axis=0, weights=likelihoods) @ felt(time, members)


def log_target(z, r, word_prior=0.5):
    """The stated model."""
    total = 0.0
    for n, time in enumerate(TIMES):
        weights = []
        for k in range(len(set(z[:n]))):
            members = np.flatnonzero(z[:n] == k)
            is_live = time - TIMES[members[-1]] <= max(MEANS + 5 * SDS)
            weights.append(intensity(time, members) ** r if is_live else 0.0)
        weights.append(0.1)
        if weights[z[n]] == 0:
            return -np.inf
        total += np.log(weights[z[n]] / sum(weights))
        if COUNTS[n].any():
            words = word_prior + COUNTS[:n][z[:n] == z[n]].sum(axis=0)
            total += stats.dirichlet_multinomial.logpmf(COUNTS[n], words, COUNTS[n].sum())
    return total


def drawn_shares(r, word_prior):
    """The weight that each of 30 fits gives each partition."""
    shares = []
    for seed in range(30):
        model = PoweredDirichletHawkes(r, 0.1, MEANS, SDS, word_prior, 750, seed, n_filters=2)
        states = ref.index_of(model.fit(COUNTS, times=TIMES).draws_, PARTITIONS)
        shares.append(np.bincount(states, model.draw_weights_, len(PARTITIONS)))
    return shares


def largest_z(shares, *target):
    exact = softmax([log_target(z, *target) for z in PARTITIONS])
    error = np.maximum(stats.sem(shares), np.sqrt((exact + 1e-4) / (30 * 1500)))
    return np.max(np.abs(np.mean(shares, axis=0) - exact) / error)


@pytest.mark.parametrize("r", [0, 1, 2])
def test_many_particles_agree_with_enumeration(r):
    shares = drawn_shares(r, 0.5)
    assert largest_z(shares, r) < 5 < largest_z(shares, r + 0.3)


def test_so_they_do_with_a_prior_around_the_streams_frequencies(monkeypatch):
    monkeypatch.setattr(word_prior, "CONCENTRATIONS", np.array([2.0, 2.0]))
    frequencies = COUNTS.sum(axis=0) + 1
    shares = drawn_shares(1, None)
    assert largest_z(shares, 1, 2 * frequencies / frequencies.sum()) < 5
    assert largest_z(shares, 1, 2 / 3) > 5


@pytest.mark.parametrize("concentration", [1e-48, 3, 1e4])
def test_the_probability_of_a_long_text(concentration):
    rng = np.random.default_rng(0)
    counts = rng.geometric(0.3, 500)
    held = rng.poisson(1, 500)
    shares = rng.dirichlet(np.ones(500))
    text = word_prior.Text(np.arange(500), counts, shares)
    weights = held + concentration * shares
    expected = stats.dirichlet_multinomial.logpmf(counts, weights, counts.sum())
    log_orders = gammaln(counts.sum() + 1) - gammaln(counts + 1).sum()
    found = word_prior.log_predictive(text, held, held.sum(), concentration)
    assert found == pytest.approx(expected - log_orders)


def test_a_particle_whose_weights_underflow_beside_anothers():
    logs = np.array([0, -2000, -2001.0])
    weights = particles.Scaled(logs, 0.0, np.exp(logs))
    ends = np.empty(2)
    assert particles._accumulate(weights, [1, 2], ends) == pytest.approx(np.logaddexp(*logs[1:]))
    assert ends[0] / ends[1] == pytest.approx(softmax(logs[1:])[0])


def test_the_simulator_passes_a_time_rescaling_test():
    stream = make_stream(3, horizon=600, n_words=1, random_state=0)

    def p_value(kernel_weights):
        gaps = []
        for k in range(3):
            times = stream.times[stream.labels == k]
            ages = (times[:, None] - times).clip(0)
            spent = stats.norm.cdf(ages[..., None], [3, 7, 11], 0.5) @ kernel_weights[k]
            gaps.extend(np.diff(0.05 * times + spent.sum(axis=1), prepend=0))
        return stats.kstest(gaps, "expon").pvalue

    assert p_value(0.8 * stream.kernel_weights) < 1e-3 < p_value(stream.kernel_weights)


def test_the_simulators_words_and_cap():
    stream = make_stream(overlap=0.25, decorrelation=0.5, vocabulary=8, random_state=0)
    used = [np.flatnonzero(stream.counts[stream.text_labels == k].sum(axis=0)) for k in (0, 1)]
    np.testing.assert_array_equal(used, [range(8), range(6, 14)])
    assert np.mean(stream.labels != stream.text_labels) == pytest.approx(0.25, abs=0.05)
    for options in {"horizon": 1e12}, {"horizon": 1e4, "max_events": 5000}:
        with pytest.raises(ValueError, match="max_events.*past the limit"):
            make_stream(**options)
    with pytest.raises(ValueError, match=r"overlap must be a number in \[0, 1\], got 2"):
        make_stream(overlap=2)


def test_pieces_equal_one_fit_through_pickles_and_refused_batches():
    whole = PoweredDirichletHawkes(**PROTOCOL).fit(STREAM.counts, times=STREAM.times)
    model = clone(whole)
    for rows in np.split(np.arange(len(STREAM.times)), [1, 2, 40, 41, 150]):
        model.partial_fit(STREAM.counts[rows], times=STREAM.times[rows])
        model = pickle.loads(pickle.dumps(model))
        with pytest.raises(ValueError, match="index 0 goes back"):
            model.partial_fit(STREAM.counts[[0]], times=[-1])
    np.testing.assert_array_equal(model.draws_, whole.draws_)
    np.testing.assert_array_equal(model.draw_weights_, whole.draw_weights_)


def test_default_kernels_follow_the_clock_in_any_unit():
    model = PoweredDirichletHawkes(random_state=0)
    seconds = STREAM.times
    labels = model.fit_predict(STREAM.counts, times=seconds)
    assert ari(labels, STREAM.labels) > 0.9
    dates = pd.Timestamp("2024-03-01", tz="Europe/Paris") + pd.to_timedelta(seconds, unit="h")
    for times in (
        seconds + 1.7e9,
        seconds * 1e-6,
        dates,
        dates.to_series(),
        dates.tz_convert(None).to_numpy(),
        list(dates),
    ):
        np.testing.assert_array_equal(model.fit_predict(STREAM.counts, times=times), labels)
    scale = model.time_scale_
    assert model.partial_fit(STREAM.counts[[0]], times=dates[-1:]).time_scale_ == scale


def test_intensities_sum_the_bumps():
    model = PoweredDirichletHawkes(1, 1e-9, [2], [0.5], random_state=0)
    grid = np.linspace(9, 20, 50)
    rates = model.fit([[1], [1]], times=[10, 12]).intensities(grid)
    expected = stats.norm.pdf(grid, 12, 0.5) * (grid > 10)
    expected += stats.norm.pdf(grid, 14, 0.5) * (grid > 12)
    np.testing.assert_allclose(rates, expected[:, None], atol=1e-12)


def test_closed_clusters_keep_no_row():
    stream = make_stream(300, horizon=40, delay=30, vocabulary=20, random_state=0)
    model = PoweredDirichletHawkes(**PROTOCOL).fit(stream.counts, times=stream.times)
    assert model.n_clusters_ > 120
    n_rows, n_columns = model._stream.pool.words.shape
    assert n_rows < 60
    assert n_columns < np.count_nonzero(stream.counts.sum(axis=0)) / 2


@pytest.mark.parametrize("r", [-50, 50])
def test_extreme_exponents(r):
    model = PoweredDirichletHawkes(r, **PROTOCOL).fit(STREAM.counts[:99], times=STREAM.times[:99])
    assert model.draw_weights_.sum() == pytest.approx(1)


def test_bad_input():
    counts = np.ones((4, 2))
    model = PoweredDirichletHawkes()
    with pytest.raises(NotFittedError):
        model.intensities([0])
    with pytest.raises(ValueError, match="two distinct times"):
        model.partial_fit(counts, times=[1, 1, 1, 1])
    assert len(model.fit_predict(counts, times=[1, 1, 1, 1])) == 4
    for times, message in [
        ([0, 1, 1, 0.5], "index 3"),
        ([0, 1, np.nan, 2], "index 2"),
        ([0, 1], "4 documents, got 2"),
        (list("abcd"), "numbers or all datetimes"),
        (["01/02/2024"] * 4, "not written as 2024-03-31"),
        (["2024-01-01", None, "2024-01-02", "2024-01-03"], "missing or infinite at index 1"),
        (["2024-01-01"] * 3 + ["2024-01-02 00:00Z"], "some have a time zone"),
        (["2024-01-01"] * 3 + [5], "5 is a number"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(counts, times=times)
    with pytest.raises(ValueError, match="whole, non-negative"):
        model.fit(counts / 2, times=range(4))
    with pytest.raises(ValueError, match="kernel_sds"):
        PoweredDirichletHawkes(kernel_means=[1], kernel_sds=[-1]).fit(counts, times=range(4))
