"""The two models of documents."""

from functools import partial
from itertools import count, islice

import numpy as np
import pandas as pd
import tomotopy
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from pdplib import PoweredDirichletHawkes, PoweredLDA, load_newsgroups, make_stream
from tests.helpers import DATA

from .measure import measure, timed_row

SWEEPS = 100


def topics():
    """Both samplers run LDA itself (r = 1), with the default priors, which are the same."""
    posts = load_newsgroups().counts
    PoweredLDA(n_sweeps=1).fit(posts[:9]).transform(posts[:9])
    for counts, k in (posts[::20], 20), (posts, 20), (posts, 100):
        peer = tomotopy.LDAModel(k=k, alpha=0.1, eta=0.01, seed=1)
        peer.optim_interval = 0
        for row in counts:
            peer.add_doc(np.repeat(row.indices, row.data).astype(str).tolist())
        fit = partial(PoweredLDA(k, n_sweeps=SWEEPS, progress=False).fit, counts)
        job = f"fit, {counts.sum():,} tokens, {k} topics, {SWEEPS} sweeps"
        yield timed_row(job, fit, "tomotopy", partial(peer.train, SWEEPS, workers=1))

    model = PoweredLDA(20, progress=False)
    rival = LatentDirichletAllocation(20, random_state=0)

    def beside_scikit_learn(job, method, counts):
        our_call = partial(getattr(model, method), counts)
        peer_call = partial(getattr(rival, method), counts)
        return timed_row(f"{job}, {counts.shape[0]:,} posts", our_call, "scikit-learn", peer_call)

    yield beside_scikit_learn("fit with defaults", "fit", posts[::5])
    model.fit(posts[::5])
    rival.fit(posts[::5])
    for counts in posts[1::200], posts[1::2]:
        for method in "transform", "perplexity":
            yield beside_scikit_learn(method, method, counts)


def hawkes():
    model = PoweredDirichletHawkes(2, 0.05**4, [3, 7, 11], 0.5, 1, 8, 0, progress=False)
    model.fit([[1], [1]], times=[0, 1])

    def row(job, call, n):
        seconds, peak, _ = measure(call)
        return {"job": job, "events": n, "microseconds an event": seconds / n * 1e6, "MB": peak}

    if DATA is None:
        print("PDP_DATA is not set, so its streams are skipped.")
    for path in sorted(DATA.glob("streams/*.csv")) if DATA else []:
        stream = pd.read_csv(path)
        counts = CountVectorizer().fit_transform(stream.text)
        yield row(f"fit, {path.stem}", partial(model.fit, counts, times=stream.time), len(stream))
    steady = make_stream(3000, horizon=100, delay=40, vocabulary=30, random_state=0)
    for n in 1000, 10_000, 100_000:
        counts = steady.counts[:n]
        times = steady.times[:n]
        yield row("fit, steady stream", partial(model.fit, counts, times=times), n)

    def one_by_one():
        for i in islice(later, 200):
            model.partial_fit(steady.counts[[i]], times=steady.times[[i]])

    later = count(n)
    model.fit(counts, times=times)
    yield row("partial_fit singly, after those", one_by_one, 200)
