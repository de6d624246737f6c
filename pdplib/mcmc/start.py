"""Where a chain begins. Any start leaves the target unchanged, but a good one saves the wait.

Merging is much easier than splitting, and is cheapest among few rows and few columns. So a chain
begins with too many clusters, on a subsample of a sketch of the table. The subsample grows as the
chain settles, and last of all the table takes the sketch's place.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..families.clusters import UNSEATED
from ..partitions.labels import relabel
from ..priors.rules import PoweredDirichletProcess
from ..support.compiling import Array
from .chain import Chain, Model
from .evidence import log_evidence, merge_by_evidence
from .redraw_base import RedrawBase
from .sampler import gibbs_for
from .seeding import halved_labels, seeded_labels

ROWS_PER_CENTRE = 60  # in the first subsample
FEWEST_ROWS = 1000
GROWTH = 5  # of the subsample at each stage

# A round is a few sweeps, a draw of the bases, and merges. See `_settle`.
SWEEPS_PER_ROUND = 3
FIRST_ROUNDS = 5
LATER_ROUNDS = 3
# While the bases are still unsettled a merge must gain this many nats, halved in each round.
FIRST_MARGIN = 10.0

# Overlapping clusters wither slowly. They go faster under a prior that favours the large.
CROWDING = PoweredDirichletProcess(alpha=0.1, r=1.2)
CROWDED_ROUNDS = 6
LEAST_OVERLAP = 0.01  # the share of rows that a sweep moves, below which nothing overlaps

MOST_HALVINGS = 3
MOST_HALVED_ROWS = 30_000  # by then any cluster that hides two has shown it

# The number of centres is chosen among these, on a sample.
TRIAL_COUNTS = (30, 45, 70, 100, 150, 230, 350, 500, 750, 1100, 1600, 2400, 3600, 5000)
TRIAL_WORK = 5e8  # rows times centres times columns: a quarter of a second
LEAST_TRIAL_SIZE = 12  # rows a centre: smaller clusters say too little to be scored

Heed = Callable[[], None]  # raises if the fit has been stopped


class Plan(NamedTuple):
    """What all the chains of a fit start from."""

    model: Model
    sketch: Model  # the model itself, if no family has a cheaper one
    n_centres: int


def random_start(model: Model, n_clusters: int, rng: np.random.Generator) -> Chain:
    """Deal the rows to clusters at random."""
    own = model.subset(np.arange(model.n_rows))
    return _chain_from(own, rng.integers(n_clusters, size=model.n_rows), rng)


def make_plan(model: Model, rng: np.random.Generator) -> Plan:
    """Sketch the table, and choose how many clusters to start with."""
    pairs = zip(model.families, model.rows, strict=True)
    families, rows = zip(*(family.sketch(rows, rng) for family, rows in pairs), strict=True)
    sketch = model
    if list(families) != model.families:
        sketch = model._replace(families=list(families), rows=list(rows))
    return Plan(model, sketch, _count_centres(sketch, rng))


def _count_centres(model: Model, rng: np.random.Generator) -> int:
    """Return sqrt(N) for a small table, and else 1.5 times the best of TRIAL_COUNTS."""
    n_columns = sum(rows.shape[1] for rows in model.rows)
    n_rows = int((LEAST_TRIAL_SIZE * TRIAL_WORK / n_columns) ** 0.5)
    model = model.subset(rng.permutation(model.n_rows)[:n_rows])
    most = model.most_clusters // 2
    counts = [k for k in TRIAL_COUNTS if k < min(model.n_rows / LEAST_TRIAL_SIZE, most)]
    if len(counts) < 2:
        return max(min(round(model.n_rows**0.5), model.n_rows // 2, most), 1)
    scores = [_chain_from(model, z, rng).log_joint() for z in seeded_labels(model, counts, rng)]
    return counts[np.argmax(scores)] * 3 // 2


def planned_start(plan: Plan, heed: Heed, rng: np.random.Generator) -> Chain:
    """Return a chain on all the rows."""
    model, sketch, n_centres = plan
    order = rng.permutation(model.n_rows)
    included = np.sort(order[: max(ROWS_PER_CENTRE * n_centres, FEWEST_ROWS)])
    subsample = sketch.subset(included)
    chain = _chain_from(subsample, next(seeded_labels(subsample, [n_centres], rng)), rng)
    if _settle(chain, FIRST_ROUNDS, heed) > LEAST_OVERLAP:
        chain = max(chain, _crowded(chain, heed), key=log_evidence)

    while True:
        if len(included) <= MOST_HALVED_ROWS:
            chain = _split_while_it_pays(chain, heed)
        if len(included) == model.n_rows:
            break
        more = np.sort(order[: GROWTH * len(included)])
        chain = _enlarged(chain, sketch.subset(more), np.isin(more, included))
        included = more
        heed()
    return chain if sketch is model else _chain_from(model.subset(included), chain.labels, rng)


def continued(chain: Chain, model: Model) -> Chain:
    """Return the chain as one under this model's prior, for which another has stood in."""
    if chain.model.prior is model.prior:
        return chain
    return _branch(model._replace(rows=chain.model.rows), chain.labels, chain)


def _crowded(chain: Chain, heed: Heed) -> Chain:
    """Return a copy in which, for a while, large clusters have swallowed their overlapping ones."""
    crowding = Model.of(CROWDING, chain.model.families, chain.model.rows)
    crowded = _branch(crowding, chain.labels, chain)
    _settle(crowded, CROWDED_ROUNDS, heed)
    chain = _branch(chain.model._replace(rows=crowded.model.rows), crowded.labels, crowded)
    _settle(chain, 1, heed)
    return _split_while_it_pays(chain, heed)


def _split_while_it_pays(chain: Chain, heed: Heed) -> Chain:
    """Halve every cluster and let the halves merge again, while that gives more and better ones."""
    for _ in range(MOST_HALVINGS):
        if 2 * chain.n_clusters > chain.model.most_clusters:
            break
        finer = _branch(chain.model, halved_labels(chain.model, chain.labels), chain)
        _settle(finer, LATER_ROUNDS, heed)
        if finer.n_clusters <= chain.n_clusters or log_evidence(finer) < log_evidence(chain):
            break
        chain = finer
    return chain


def _branch(model: Model, labels: Array, parent: Chain) -> Chain:
    """Return a chain on a copy of the model's rows, which leaves the parent as it is."""
    own = model.subset(np.arange(model.n_rows))
    return _seated(Chain(own, labels, parent.bases, parent.rng))


def _settle(chain: Chain, n_rounds: int, heed: Heed) -> float:
    """Sweep, merge and redraw the bases. Return the share of rows that the last sweeps moved."""
    for number in range(n_rounds):
        report = gibbs_for(chain, SWEEPS_PER_ROUND).step(chain)
        if any(family.learns_base for family in chain.model.families):
            RedrawBase().step(chain)
        merge_by_evidence(chain, FIRST_MARGIN / 2**number)
        heed()
    return report.accepted / report.proposed


def _enlarged(chain: Chain, model: Model, is_old: Array) -> Chain:
    """Continue a chain on more rows, and seat the newcomers."""
    for rows, old_rows in zip(model.rows, chain.model.rows, strict=True):
        rows[is_old] = old_rows  # with their hidden values
    labels = np.full(model.n_rows, UNSEATED)
    labels[is_old] = chain.labels
    return _seated(Chain(model, labels, chain.bases, chain.rng))


def _chain_from(model: Model, labels: Array, rng: np.random.Generator) -> Chain:
    labels = relabel(labels)
    return _seated(Chain(model, labels, model.first_bases(labels, rng), rng))


def _seated(chain: Chain) -> Chain:
    """Seat any rows that are new, or whose places the prior forbade."""
    if np.any(chain.partition.labels == UNSEATED):
        gibbs_for(chain, 1).step(chain)
    return chain
