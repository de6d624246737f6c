"""The paper's six Gaussian-mixture experiments, in full, against the authors' result files."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pdplib import paper, run_trials

from ..helpers import DATA, needs_data

pytestmark = needs_data
DATASETS = ["density", "diamonds", "grid", "iris", "wine", "breast_cancer"]


@pytest.fixture(scope="module")
def cells():
    grid = [{"dataset": [name], "r": paper.R_GRID[name]} for name in DATASETS]
    results = run_trials(paper.mixture_trial, grid, 100, cache=paper.CACHE)
    published = pd.read_csv(DATA / "published-scores.csv").query("metric in ['ami', 'ari']")
    return paper.compare(results, published)


@pytest.mark.parametrize("name", DATASETS[:3])
def test_generators_give_the_authors_draws(name):
    theirs = pd.read_csv(DATA / "synthetic" / f"{name}.csv")
    X, y = paper.load(name)
    np.testing.assert_allclose(X, theirs[["x", "y"]], rtol=1e-8)
    np.testing.assert_array_equal(y, theirs.label)


def test_cells_match(cells):
    print(f"\n{cells.match.sum()} of {len(cells)} cells match. Misses:\n{cells[~cells.match]}")
    assert len(cells) == 178
    assert cells.match.sum() >= 170


@pytest.mark.parametrize("name", DATASETS)
def test_no_data_set_is_biased(cells, name):
    # AMI and ARI come from the same runs, so each r counts once.
    z = cells[cells.dataset == name].groupby("r").z.mean().dropna()
    print(f"\n{name}: mean z {z.mean():+.2f} over {len(z)} values of r")
    assert abs(z.mean()) * np.sqrt(len(z)) < stats.norm.isf(0.001)
