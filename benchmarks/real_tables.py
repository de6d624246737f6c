"""The defaults on labelled tables, beside the searches that a careful user would run."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer
from sklearn.metrics import adjusted_mutual_info_score as ami
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.preprocessing import StandardScaler, scale
from stepmix import StepMix
from stepmix.utils import get_mixed_descriptor

from pdplib import InfiniteGaussianMixture, InfiniteMixture
from tests.helpers import DATA

from .clustering import compile_kernels, ours
from .measure import measure

N_SEEDS = 3
MOST_LEVELS = 10  # the peers are told that a column of no more values holds categories
PATIENCE = 3  # StepMix's search stops this many classes past the best
STEPMIX = {"abs_tol": 1e-4, "progress_bar": 0}  # its default of 1e-10 takes many times as long
HIDDEN_SHARE = 0.1


def bic_search(X, seed, shapes=("full",)):
    models = [
        GaussianMixture(k, covariance_type=shape, random_state=seed)
        for shape in shapes
        for k in range(1, 41)
    ]
    return min(models, key=lambda model: model.fit(X).bic(X)).predict(X)


def four_shapes(X, seed):
    return bic_search(scale(X), seed, ["full", "tied", "diag", "spherical"])


def variational(X, seed):
    k = min(50, len(X) // 10)
    return BayesianGaussianMixture(n_components=k, max_iter=500, random_state=seed).fit_predict(X)


def split_columns(table):
    """Return the names of the numeric columns, and of the others."""
    numeric = [
        name for name in table.select_dtypes("number") if table[name].nunique() > MOST_LEVELS
    ]
    return numeric, [name for name in table if name not in numeric]


def stepmix_search(table, seed):
    numeric, categorical = split_columns(table)
    coded = table.copy()
    for name in categorical:
        codes, _ = pd.factorize(table[name])
        coded[name] = np.where(codes < 0, np.nan, codes)
    for name in numeric:
        coded[name] = scale(table[name])
    kinds = {"continuous_nan": numeric, "categorical_nan": categorical}
    X, descriptor = get_mixed_descriptor(coded, **{kind: v for kind, v in kinds.items() if v})

    models = []
    bics = []
    for k in range(1, 21):
        models.append(StepMix(k, measurement=descriptor, random_state=seed, **STEPMIX).fit(X))
        bics.append(models[-1].bic(X))
        if k - 1 - np.nanargmin(bics) >= PATIENCE:
            break
    return models[np.nanargmin(bics)].predict(X)


def by_table(folder, make_row):
    """Return a row for each table of a folder, after their mean."""
    if DATA is None:
        print("Skipped: PDP_DATA is not set.")
        return []
    compile_kernels()
    rows = []
    for path in sorted(DATA.glob(f"{folder}/*.csv")):
        table = pd.read_csv(path)
        labels = table.pop(table.columns[-1])
        row = make_row(table, labels)
        if row is not None:
            rows.append({"data": path.stem, **row})
    return [{"data": "mean", **pd.DataFrame(rows).mean(numeric_only=True)}, *rows]


def clustering_row(methods, table, labels):
    scores = {}
    times = {}
    for name, method in methods.items():
        calls = [partial(method, table, seed) for seed in range(N_SEEDS)]
        runs = pd.DataFrame(measure(call, partial(ami, labels)) for call in calls)
        scores[f"{name} AMI"] = runs.summary.mean()
        times[f"{name} seconds"] = runs.seconds.mean()
    return scores | times


def quality():
    methods = {
        "ours": ours,
        "Gaussian": partial(ours, estimator=InfiniteGaussianMixture),
        "four shapes": four_shapes,
        "BIC": bic_search,
        "variational": variational,
    }
    return by_table("clustering", partial(clustering_row, methods))


def mixed():
    return by_table("mixed", partial(clustering_row, {"ours": ours, "StepMix": stepmix_search}))


def our_imputation(table):
    return InfiniteMixture(random_state=0, progress=False).fit(table).impute(table)


def iterative_imputation(table):
    """Categories go in as dummy columns, and come out as the largest of them.

    One dummy of each set is left out. With it the others would fix each gap at its first guess.
    """
    numeric, categorical = split_columns(table)
    dummies = {name: pd.get_dummies(table[name], dtype=float) for name in categorical}
    parts = {name: table[[name]] for name in numeric}
    for name in categorical:
        parts[name] = dummies[name].iloc[:, 1:].where(table[name].notna(), axis=0)
    wide = pd.concat(parts, axis=1)
    scaler = StandardScaler()
    guesses = IterativeImputer(random_state=0).fit_transform(scaler.fit_transform(wide.to_numpy()))
    wide[:] = scaler.inverse_transform(guesses)

    filled = {name: wide[name, name] for name in numeric}
    for name in categorical:
        others = wide.loc[:, wide.columns.get_level_values(0) == name].to_numpy()
        chances = np.column_stack([1 - others.sum(axis=1), others])
        filled[name] = dummies[name].columns[chances.argmax(axis=1)]
    return pd.DataFrame(filled)


def cell_errors(table, is_hidden, filled):
    """Return the hidden numbers' squared errors over their variance, and the wrong categories."""
    numeric, categorical = split_columns(table)
    squares = ((filled[numeric] - table[numeric]) / table[numeric].std()) ** 2
    is_wrong = filled[categorical].astype(object) != table[categorical].astype(object)
    return {
        "numbers": squares.to_numpy(float)[is_hidden[numeric].to_numpy(bool)],
        "categories": is_wrong.to_numpy(float)[is_hidden[categorical].to_numpy(bool)],
    }


def imputation_row(table, labels):
    is_hidden = table.notna() & (np.random.default_rng(0).random(table.shape) < HIDDEN_SHARE)
    holed = table.mask(is_hidden)
    errors = partial(cell_errors, table, is_hidden)
    our_run = measure(partial(our_imputation, holed), errors)
    peer_run = measure(partial(iterative_imputation, holed), errors)
    row = {}
    for kind in "numbers", "categories":
        cells = pd.DataFrame({"ours": our_run.summary[kind], "peer": peer_run.summary[kind]})
        row[kind] = cells.ours.mean()
        row[f"peer {kind}"] = cells.peer.mean()
        row[f"standard error, {kind}"] = (cells.ours - cells.peer).sem()
    return row | {"seconds": our_run.seconds, "peer seconds": peer_run.seconds}


def imputation():
    return by_table("mixed", imputation_row)
