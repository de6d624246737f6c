"""20 Newsgroups and the Dirichlet-Hawkes streams, in full."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score

from pdplib import PoweredDirichletHawkes, paper, run_trials

from ..helpers import DATA, needs_data

pytestmark = needs_data


@pytest.fixture(scope="module")
def runs():
    return run_trials(paper.newsgroups_trial, {"r": [0.0, 0.8, 1.0]}, 7, cache=paper.CACHE)


def test_scores_against_the_pseudo_classes(runs):
    published = pd.read_csv(DATA / "published-scores.csv")
    cells = paper.compare(runs.assign(dataset="newsgroups"), published)
    print(f"\n{cells}")
    assert len(cells) == 15
    assert (cells.ours - cells.published).abs().max() < 0.02


def test_the_stored_runs_are_ours(runs):
    """Another processor rounds differently, so that its chains agree only in law."""
    stored = pd.read_csv(paper.STORED_NEWSGROUPS)
    scores = ["ami", "ari", "group_ami", "group_ari"]
    assert list(stored) == list(runs)
    then = stored.groupby("r")[scores]
    now = runs.groupby("r")[scores]
    print(f"\nLargest change in a run: {(stored[scores] - runs[scores]).abs().max().max():.1e}")
    assert ((then.mean() - now.mean()).abs() <= 3.5 * np.hypot(then.sem(), now.sem())).all().all()


def test_the_reference_examples_that_need_the_corpus(runs):
    page = (Path(__file__).parents[2] / "chapters" / "api.md").read_text()
    code = "\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    called = set(re.findall(r"(\w+)\(", code))
    assert called >= {"load_newsgroups", "newsgroups_trial", "newsgroups_results"}
    exec("from pdplib import *\nfrom pdplib import paper\n" + code, {})


def test_streams():
    means = {}
    for path in sorted((DATA / "streams").glob("*.csv")):
        stream = pd.read_csv(path)
        counts = CountVectorizer().fit_transform(stream.text)
        scores = []
        for seed in range(10):
            model = PoweredDirichletHawkes(2, 0.05**4, [3, 7, 11], 0.5, 1, 8, seed, progress=False)
            labels = model.fit_predict(counts, times=stream.time)
            scores.append(normalized_mutual_info_score(stream.label, labels))
        means[path.stem] = np.mean(scores)
    print(f"\nNMI\n{pd.Series(means).round(3)}")
    assert len(means) == 5
    assert np.mean(list(means.values())) >= 0.77
