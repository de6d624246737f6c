"""The Gaussian mixture: the paper's protocol, default fits, and predictions."""

from functools import partial

import numpy as np
import pandas as pd
from dpmmlearn import DPMM
from dpmmlearn.probability import NormInvWish
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.metrics import pairwise_distances_argmin
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture

from pdplib import InfiniteGaussianMixture, paper
from tests.helpers import SHARED
from tests.reference import plain_gibbs

from .measure import measure, timed_row

PEER_SWEEPS = 2
DPMM_SWEEPS = 3
N_SEEDS = 3


def ours(X, seed=0):
    return InfiniteGaussianMixture(random_state=seed, progress=False).fit_predict(X)


def bic_search(X, seed):
    fits = (GaussianMixture(k, random_state=seed).fit(X) for k in range(1, 41))
    return min(fits, key=lambda fit: fit.bic(X)).predict(X)


def variational(X, seed):
    k = min(50, len(X) // 10)
    return BayesianGaussianMixture(n_components=k, max_iter=500, random_state=seed).fit_predict(X)


def compile_kernels():
    ours(paper.load("iris")[0])


def update_costs(name, r):
    """Nanoseconds for a point update. NumPy continues from our last state, for a few sweeps."""
    X, _ = paper.load(name)
    model = paper.mixture(1, name, r)
    fit = measure(partial(model.fit_predict, X), np.array)
    rng = np.random.default_rng(0)
    plain = measure(
        lambda: list(plain_gibbs(X, fit.summary, model.prior, model.base, PEER_SWEEPS, rng))
    )
    by_sweep = {"ours": fit.seconds / model.n_sweeps, "NumPy": plain.seconds / PEER_SWEEPS}
    return pd.Series(by_sweep) / len(X) * 1e9


def dpmmlearn_cost(name):
    X, _ = paper.load(name)
    base = paper.mixture(0, name, 1).base
    law = NormInvWish(base.mean, base.kappa, base.scale, base.dof)
    peer = DPMM(law, 1.0, max_iter=DPMM_SWEEPS, verbose=False)
    return measure(partial(peer.fit, X)).seconds / DPMM_SWEEPS / len(X) * 1e9


def protocol():
    compile_kernels()
    for name in list(paper.R_GRID)[:6]:
        costs = pd.DataFrame({r: update_costs(name, r) for r in paper.R_GRID[name]}).T
        headline = costs.loc[paper.HEADLINE_R[name]]
        yield {
            "data": name,
            "ns": headline.ours,
            "NumPy ns": headline.NumPy,
            "ratio": headline.NumPy / headline.ours,
            "ratio over all r": costs.NumPy.mean() / costs.ours.mean(),
            "least ratio": (costs.NumPy / costs.ours).min(),
            "ratio to dpmmlearn": dpmmlearn_cost(name) / costs.ours[1.0],
        }


def quality():
    """A row for each set, after the means over all sets and over each half."""
    if not SHARED.is_dir():
        print("Skipped: ../shared/data is absent.")
        return []
    compile_kernels()
    paths = sorted(SHARED.glob("clustering/*.csv"))
    table = pd.DataFrame(quality_row(path, number) for number, path in enumerate(paths))
    means = []
    for half, part in [("both", table), *table.groupby("half")]:
        means.append({"data": "mean", "half": half, **part.mean(numeric_only=True)})
    return pd.concat([pd.DataFrame(means), table])


def quality_row(path, number):
    table = pd.read_csv(path)
    X = table.iloc[:, :-1].to_numpy(float)
    score = partial(ami, table.iloc[:, -1])
    row = {"data": path.stem, "half": "held out" if number % 2 else "tuning"}
    for name, method in {"ours": ours, "BIC": bic_search, "variational": variational}.items():
        runs = pd.DataFrame(measure(partial(method, X, seed), score) for seed in range(N_SEEDS))
        row[f"{name} AMI"] = runs.summary.mean()
        row[f"{name} seconds"] = runs.seconds.mean()
    return row


def scale():
    """Unit Gaussians. In 2-D the centres lie on a 5 x 2 grid, 4 apart, so neighbours overlap."""
    compile_kernels()
    grid = 4.0 * np.array(list(np.ndindex(5, 2)))
    scattered = partial(np.random.default_rng(1).uniform, -1, 1)
    yield scale_row(10**4, grid)
    yield scale_row(10**5, grid)
    yield scale_row(10**6, grid)
    yield scale_row(10**5, 3 * scattered((10, 10)))
    yield scale_row(2000, scattered((5, 300)))
    yield scale_row(20_000, 30 * scattered((300, 5)))


def scale_row(n, centres):
    X, y = make_blobs(n, centers=centres, random_state=2)
    fit = measure(partial(ours, X), lambda labels: (len(set(labels)), ami(y, labels)))
    n_clusters, score = fit.summary
    rival = BayesianGaussianMixture(n_components=2 * len(centres), random_state=0)
    peer = measure(partial(rival.fit_predict, X), partial(ami, y))
    return {
        "data": f"{n:,} x {X.shape[1]}, K = {len(centres)}",
        "K": n_clusters,
        "AMI": score,
        "true centres' AMI": ami(y, pairwise_distances_argmin(X, centres)),
        "seconds": fit.seconds,
        "MB": fit.megabytes,
        "peer AMI": peer.summary,
        "peer seconds": peer.seconds,
        "ratio": peer.seconds / fit.seconds,
    }


def prediction():
    X, _ = make_blobs(3000, 8, centers=12, random_state=3)
    model = InfiniteGaussianMixture(random_state=0).fit(X)
    peer = GaussianMixture(12).fit(X)
    for rows in X[:200], np.tile(X, (100, 1)):
        for method in "predict", "predict_proba", "score_samples", "sample":
            argument = len(rows) if method == "sample" else rows
            our_call = partial(getattr(model, method), argument)
            peer_call = partial(getattr(peer, method), argument)
            our_call()
            yield timed_row(f"{method}, {len(rows):,} x 8", our_call, "GaussianMixture", peer_call)
