"""The published cells that come with the library. These tests need no PDP_DATA."""

from pdplib import paper, run_trials


def test_the_mixture_cells_match():
    published = paper.published().query("dataset not in ['newsgroups', 'inscriptions']")
    settings = published[["dataset", "r"]].drop_duplicates()
    grid = [{"dataset": [name], "r": [r]} for name, r in settings.itertuples(index=False)]
    results = run_trials(paper.mixture_trial, grid, 100, cache=paper.CACHE)
    cells = paper.compare(results, published)
    print(f"\n{cells.match.sum()} of {len(cells)} cells match. Misses:\n{cells[~cells.match]}")
    assert len(cells) == 48
    # A setting's scores come from the same runs, so they may miss together by chance.
    assert len(cells[~cells.match].groupby(["dataset", "r"])) <= 1


def test_the_newsgroups_cells_are_close():
    results = paper.newsgroups_results()
    cells = paper.compare(results, paper.published())
    source = "stored runs, as the corpus could not be had" if results.stored.any() else "new runs"
    print(f"\n20 Newsgroups, from {source}:\n{cells}")
    assert len(cells) == 9
    assert (cells.ours - cells.published).abs().max() < 0.02
