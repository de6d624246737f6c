"""The Roman inscriptions, in full, against the partitions that the authors stored."""

import re

import numpy as np
import pandas as pd
import pytest

from pdplib import paper

from ..helpers import DATA, ROOT, needs_data

pytestmark = needs_data


@pytest.fixture(scope="module")
def results():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PDP_RUNS", raising=False)
        results = paper.inscriptions_results()
    assert not results.stored.any()
    return results


def test_the_packaged_cells_summarise_the_authors_runs():
    runs = pd.read_csv(DATA / "inscriptions" / "authors-runs.csv")
    expected = runs.groupby("r").n_clusters.agg(["mean", "sem"]).reset_index()
    packaged = paper.published().query("dataset == 'inscriptions'")
    np.testing.assert_allclose(packaged[["r", "mean", "sem"]], expected, atol=0.0005)


def test_the_number_of_clusters_matches(results):
    cells = paper.compare(results[~results.split_merge], paper.published())
    print(f"\n{cells.match.sum()} of {len(cells)} cells match:\n{cells.round(2).to_string()}")
    assert len(cells) == 12
    assert cells.match.sum() >= 11


def test_another_sampler_does_not_match(results):
    cells = paper.compare(results[results.split_merge], paper.published())
    assert cells.match.mean() < 0.5


def test_the_stored_runs_are_ours(results):
    """Another processor rounds differently, so that its chains agree only in law."""
    stored = pd.read_csv(paper.STORED_INSCRIPTIONS)
    assert list(stored) == list(results.drop(columns=["dataset", "stored", "labels"]))
    then = stored.groupby(["split_merge", "r"]).n_clusters
    now = results.groupby(["split_merge", "r"]).n_clusters
    assert then.size().equals(now.size())
    assert ((then.mean() - now.mean()).abs() <= 4 * np.hypot(then.sem(), now.sem())).all()


def test_the_reference_example(results):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "chapters" / "api.md").read_text(), re.S)
    (code,) = (block for block in blocks if "load_inscriptions(" in block)
    assert set(re.findall(r"(\w+)\(", code)) >= {"inscriptions_trial", "inscriptions_results"}
    exec(code, {})
