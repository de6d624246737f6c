"""The paper's experiments, which several chapters share. Most are trials for `run_trials`."""

import os
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.metrics import normalized_mutual_info_score

from .datasets import SYNTHETIC, load_inscriptions, load_newsgroups, make_stream, make_synthetic
from .experiments import run_trials
from .families.gaussian.base_measure import NormalInverseWishart
from .mixture.gaussian import InfiniteGaussianMixture
from .partitions.scores import clustering_scores
from .priors.rules import ChineseRestaurantProcess, PoweredDirichletProcess
from .priors.weights import log_reseating_weight
from .report import Gain
from .text.hawkes import PoweredDirichletHawkes
from .text.lda import PoweredLDA

#: Where the chapters store their runs. It can be deleted at any time.
CACHE = Path(os.environ.get("PDP_CACHE", ".pdp-cache"))
STORED_NEWSGROUPS = Path(__file__).with_name("newsgroups_runs.csv")
STORED_INSCRIPTIONS = Path(__file__).with_name("inscriptions_runs.csv")
AUTHORS_DRAW = 1452345  # the seed of their synthetic points
REAL = ("iris", "wine", "breast_cancer")

_FINE = [0.0, *(step / 20 for step in range(10, 27))]
_COARSE = [step / 10 for step in range(12)]
#: The values of r that the authors ran.
R_GRID = {
    "density": _FINE,
    "diamonds": _FINE,
    "grid": _FINE,
    "iris": _COARSE,
    "wine": _COARSE,
    "breast_cancer": _COARSE[:-1],
    "inscriptions": _COARSE,
    "newsgroups": [0.0, 0.8, 1.0],
}
#: The value that the talk reports as "PDP".
HEADLINE_R = {
    "density": 0.6,
    "diamonds": 0.5,
    "grid": 0.85,
    "iris": 0.9,
    "wine": 0.1,
    "breast_cancer": 0.1,
    "newsgroups": 0.8,
}
MIXTURE_RUNS = 100
INSCRIPTIONS_RUNS = 10
NEWSGROUPS_RUNS = 7
STREAM_RUNS = 30
PUBLISHED_ROUNDING = 0.001
FLOAT_ROUNDING = 1e-12  # the standard error of runs that all gave one score is below this


def runs(full: int) -> int:
    """Return the number of runs to make: `full`, or the variable PDP_RUNS if that is smaller."""
    return min(full, int(os.environ.get("PDP_RUNS") or full))


def published() -> pd.DataFrame:
    """Return the talk's table, the synthetic headline cells, and mean K on the inscriptions."""
    return pd.read_csv(Path(__file__).with_name("published.csv"), comment="#")


def compare(results: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """Set the means of our runs beside published cells, by dataset, r and metric.

    ``z`` is the difference in combined standard errors, or NaN if no run differs from another. A
    cell has a ``match`` if the difference is within three of them plus 0.001.
    """
    keys = ["dataset", "r", "metric"]
    metrics = results.columns.intersection(reference.metric)
    scores = results.melt(["dataset", "r"], metrics, "metric").groupby(keys).value
    ours = scores.agg(ours="mean", ours_sem="sem")
    theirs = reference.rename(columns={"mean": "published", "sem": "published_sem"})
    table = theirs.join(ours, keys, how="inner")

    gap = table.ours - table.published
    error = np.hypot(table.ours_sem, table.published_sem)
    table["z"] = gap / error.where(error > FLOAT_ROUNDING)
    table["match"] = gap.abs() <= 3 * error + PUBLISHED_ROUNDING
    return table


def gain(results: pd.DataFrame, dataset: str, metric: str) -> Gain:
    """Return how far the headline r scores above r = 1 in some runs, with an interval."""
    rows = results[results.dataset == _checked_name(dataset, list(HEADLINE_R))]
    return Gain.between(rows[metric][rows.r == HEADLINE_R[dataset]], rows[metric][rows.r == 1])


def published_gain(dataset: str, metric: str) -> Gain:
    """Return the same gain from the published means and standard errors."""
    cells = published().set_index(["dataset", "metric", "r"])
    headline = HEADLINE_R[_checked_name(dataset, list(HEADLINE_R))]
    if (dataset, metric, headline) not in cells.index:
        raise ValueError(f"No {metric!r} is published for {dataset}.")
    pair = cells.loc[[(dataset, metric, headline), (dataset, metric, 1.0)]]
    n_runs = NEWSGROUPS_RUNS if dataset == "newsgroups" else MIXTURE_RUNS
    difference = pair["mean"].iloc[0] - pair["mean"].iloc[1]
    return Gain.from_errors(difference, pair["sem"], [n_runs, n_runs])


# Seating.


def race(r: float, steps: int = 10_000, n_races: int = 1000) -> np.ndarray:
    """Return the first of two tables' chance of each customer: (step, race)."""
    rng = np.random.default_rng(0)
    sizes = np.ones(n_races)  # of the first table
    chances = np.empty((steps, n_races))
    for step in range(steps):
        other_sizes = step + 2 - sizes
        chances[step] = 1 / (1 + (other_sizes / sizes) ** r)
        sizes += rng.random(n_races) < chances[step]
    return chances


def growth_trial(random_state: int, r: float, n: int, alpha: float = 1.0) -> dict[str, float]:
    """Seat n customers, and look at the room after 10, 32, 100, ... of them.

    "k10", "k32", ... count its tables. "weight10", "weight32", ... sum their sizes to the power r.
    """
    labels = PoweredDirichletProcess(alpha, r).sample(n, random_state=random_state)
    exponents = np.arange(1, np.log10(n) + 0.01, 0.5)
    results: dict[str, float] = {}
    for seated in np.round(10**exponents).astype(int):
        sizes = np.bincount(labels[:seated])
        results[f"k{seated}"] = len(sizes)
        results[f"weight{seated}"] = float(np.sum(sizes ** float(r)))
    return results


# The Gaussian mixture.


@cache
def load(
    dataset: str, draw: int = AUTHORS_DRAW, n: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the unscaled points and true labels of one of the six labelled mixture data sets.

    A synthetic set is drawn with the seed `draw`, and has `n` points: 1,000 by default.
    """
    if _checked_name(dataset, [*SYNTHETIC, *REAL]) in SYNTHETIC:
        return make_synthetic(dataset, 1000 if n is None else n, draw)
    if n is not None:
        raise ValueError(f"n is for the synthetic sets. The size of {dataset} is fixed.")
    return getattr(datasets, f"load_{dataset}")(return_X_y=True)


def settings(dataset: str) -> dict[str, Any]:
    """Return the authors' settings for one of those six, or for "inscriptions"."""
    shared = {"alpha": 1.0, "split_merge": False}
    if _checked_name(dataset, [*SYNTHETIC, *REAL, "inscriptions"]) == "inscriptions":
        return {"spread": 250_000.0, "s": 125_000.0, "init": 1, "n_sweeps": 1000, **shared}
    if dataset in REAL:
        return {"spread": 1.0, "s": 0.1, "init": 10, "n_sweeps": 5000, **shared}
    centres, sd = SYNTHETIC[dataset]
    spread = float(cdist(centres, centres).mean())
    return {"spread": spread, "s": sd, "init": 1, "n_sweeps": 500, **shared}


def _checked_name(dataset: str, names: list[str]) -> str:
    if dataset not in names:
        raise ValueError(f"dataset must be one of {names}, got {dataset!r}.")
    return dataset


def mixture(random_state: int, dataset: str, r: float, **changes: Any) -> InfiniteGaussianMixture:
    """Return the authors' model, unfitted, with any `changes` to its `settings`."""
    options: Any = settings(dataset) | {"n_chains": 1, "n_draws": 1, "progress": False} | changes
    spread = options.pop("spread")
    s = options.pop("s")
    d = load(dataset)[0].shape[1] if dataset in REAL else 2
    dof = d + 3
    base = NormalInverseWishart(np.zeros(d), (s / spread) ** 2, dof, s**2 * dof * np.eye(d))
    prior = PoweredDirichletProcess(options.pop("alpha"), r)
    return InfiniteGaussianMixture(prior, base, random_state=random_state, **options)


def mixture_trial(random_state: int, dataset: str, r: float, **changes: Any) -> dict[str, float]:
    """Score a run's last state, on any `draw` of `n` points. log_joint uses the r = 1 prior."""
    X, y = load(dataset, changes.pop("draw", AUTHORS_DRAW), changes.pop("n", None))
    model: Any = mixture(random_state, dataset, r, **changes).fit(X)
    last = model.draws_[-1, -1]
    sizes = np.bincount(last)
    log_likelihood = model.trace_.log_joint.iloc[-1] - log_reseating_weight(model.prior, sizes)
    log_prior = ChineseRestaurantProcess(model.prior.alpha).logpmf(last)
    results = {"n_clusters": len(sizes), "log_joint": log_likelihood + log_prior}
    return clustering_scores(y, last) | results


# Roman inscriptions.


def inscriptions_trial(random_state: int, r: float, **changes: Any) -> dict[str, Any]:
    """Cluster the inscriptions, and describe the last state. log_joint uses the run's own prior."""
    model: Any = mixture(random_state, "inscriptions", r, **changes).fit(load_inscriptions())
    last = model.draws_[-1, -1]
    sizes = np.bincount(last)
    return {
        "n_clusters": len(sizes),
        "largest_share": sizes.max() / sizes.sum(),
        "log_joint": model.trace_.log_joint.iloc[-1],
        "labels": last,
    }


def inscriptions_results() -> pd.DataFrame:
    """Return ten runs at each of the authors' r, and five with split-merge at each r from 0.6.

    Without the data they are those of our last full run, less the column ``labels``, and the
    column ``stored`` is true.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # of a download that is retried
            load_inscriptions()
    except OSError:
        return pd.read_csv(STORED_INSCRIPTIONS).assign(dataset="inscriptions", stored=True)
    r_values = R_GRID["inscriptions"]
    grid: dict = {"r": r_values, "split_merge": [False]}
    gibbs = run_trials(inscriptions_trial, grid, runs(INSCRIPTIONS_RUNS), cache=CACHE)
    # A smaller r makes hundreds of clusters, and the moves are then slow.
    grid = {"r": [r for r in r_values if r >= 0.6], "split_merge": [True]}
    mixed = run_trials(inscriptions_trial, grid, runs(INSCRIPTIONS_RUNS // 2), cache=CACHE)
    return pd.concat([gibbs, mixed], ignore_index=True).assign(dataset="inscriptions", stored=False)


# 20 Newsgroups.


def newsgroups_trial(random_state: int, r: float, **changes: Any) -> dict[str, Any]:
    """Score one LDA run against the pseudo-classes, and (as group_ami, ...) the real groups."""
    posts = load_newsgroups()
    lda = PoweredLDA(
        n_components=21,
        r=r,
        doc_topic_prior=1.0,
        topic_word_prior=0.1,
        n_sweeps=500,
        random_state=random_state,
        progress=False,
    )
    found = lda.set_params(**changes).fit(posts.counts).last_shares_.argmax(axis=1)

    results: dict[str, Any] = clustering_scores(posts.pseudo_classes, found)
    for name, score in clustering_scores(posts.groups, found).items():
        results[f"group_{name}"] = score
    results["top_words"] = ";".join(" ".join(words) for words in lda.top_words(posts.words, 6))
    return results


def newsgroups_results() -> pd.DataFrame:
    """Return seven runs at each r, or one in a quick build.

    Without the corpus they are those of our last full run, and the column ``stored`` is true.
    """
    try:
        with warnings.catch_warnings(action="ignore"):  # of a download that is retried
            load_newsgroups()
    except OSError:
        return pd.read_csv(STORED_NEWSGROUPS).assign(dataset="newsgroups", stored=True)
    is_quick = runs(NEWSGROUPS_RUNS) < NEWSGROUPS_RUNS
    n_runs = 1 if is_quick else NEWSGROUPS_RUNS
    results = run_trials(newsgroups_trial, {"r": R_GRID["newsgroups"]}, n_runs, cache=CACHE)
    return results.assign(dataset="newsgroups", stored=False)


# Streams of documents.


def stream_trial(
    random_state: int, stream: int, r: float, power: float, **shape: Any
) -> dict[str, float]:
    """Score the heaviest particle on one simulated stream, with the birth weight 0.05 ** power."""
    data = make_stream(random_state=stream, **shape)
    model = PoweredDirichletHawkes(
        r=r,
        base_rate=0.05**power,
        kernel_means=[3, 7, 11],
        kernel_sds=0.5,
        word_prior=1,
        n_particles=8,
        random_state=random_state,
        progress=False,
        n_filters=1,
    )
    model.fit(data.counts, times=data.times)
    found = model.draws_[model.draw_weights_.argmax()]
    return {
        "time_nmi": normalized_mutual_info_score(data.labels, found),
        "text_nmi": normalized_mutual_info_score(data.text_labels, found),
        "n_clusters": int(found.max()) + 1,
    }


def stream_results(
    r_values: Sequence[float], overlap: float, decorrelation: float, delay: float = 400
) -> pd.DataFrame:
    """Run `stream_trial` on 30 streams, in four arms at each r.

    The arm "exponent" raises the intensities to the power r. "birth weight" raises only the weight
    of a new cluster, to the power r ** 2. "both" does the two, as the authors' program does.
    "fair" raises the intensities and the birth weight alike to the power r, which makes the rule
    the same in every unit of time.

    Parameters
    ----------
    r_values : list of floats
    overlap, decorrelation, delay : float
        As for `make_stream`.

    Returns
    -------
    DataFrame
        A row for each stream, and a column for each (score, arm, r).
    """
    arms: dict[tuple, tuple] = {}  # to the exponent, and the power of the birth weight
    for r in r_values:
        arms["exponent", r] = (r, 1)
        arms["birth weight", r] = (1, r**2)
        arms["both", r] = (r, r**2)
        arms["fair", r] = (r, r)
    shared = {
        "stream": range(runs(STREAM_RUNS)),
        "overlap": [overlap],
        "decorrelation": [decorrelation],
        "delay": [delay],
    }
    grid = [{"r": [r], "power": [power], **shared} for r, power in sorted(set(arms.values()))]
    results = run_trials(stream_trial, grid, cache=CACHE)

    columns = {}
    for score in "time_nmi", "text_nmi", "n_clusters":
        by_setting = results.pivot(index="stream", columns=["r", "power"], values=score)
        for (arm, r), setting in arms.items():
            columns[score, arm, r] = by_setting[setting]
    return pd.DataFrame(columns).sort_index(axis=1)
