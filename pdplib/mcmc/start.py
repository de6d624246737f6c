"""Where a chain begins. Any start leaves the target unchanged, but a good one saves the wait.

Merging is much easier than splitting, and is cheapest among few rows. So a chain begins with too
many clusters on a subsample, and the subsample grows as the chain settles.

References
----------
Arthur and Vassilvitskii (2007), k-means++: the advantages of careful seeding.
"""

from collections.abc import Callable

import numpy as np
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import gen_batches

from ..families.clusters import UNSEATED
from ..partitions.labels import relabel
from ..support.compiling import Array
from .chain import Chain, Model
from .sampler import gibbs_for

ROWS_PER_CENTRE = 60  # in the first subsample
ROWS_PER_COLUMN = 10  # or this many, if that is more
GROWTH = 5  # of the subsample at each stage
FIRST_ROUNDS = 10  # of moves at the first stage, and half as many at each later one
TRIAL_COUNTS = (30, 45, 70, 100, 150, 230, 350, 500)
TRIAL_ROWS = 20_000
LEAST_TRIAL_SIZE = 12  # rows a centre: smaller clusters say too little to be scored


def random_start(model: Model, n_clusters: int, rng: np.random.Generator) -> Chain:
    """Deal the rows to clusters at random."""
    return _chain_from(model, rng.integers(n_clusters, size=model.n_rows), rng)


def count_centres(model: Model, rng: np.random.Generator) -> int:
    """Return how many clusters to start with: sqrt(N), or 1.5 times the best of TRIAL_COUNTS."""
    model = model.subset(rng.permutation(model.n_rows)[:TRIAL_ROWS])
    most = model.most_clusters // 2
    counts = [k for k in TRIAL_COUNTS if k < min(model.n_rows / LEAST_TRIAL_SIZE, most)]
    if len(counts) < 2:
        return max(min(round(model.n_rows**0.5), model.n_rows // 2, most), 1)

    points = _coordinates(model)
    centres = _spread_centres(points, counts[-1], rng)
    log_joints = []
    for count in counts:
        chain = _chain_from(model, _nearest(points, centres[:count]), rng)
        log_joints.append(chain.log_joint())
    return counts[np.argmax(log_joints)] * 3 // 2


def grown_start(
    model: Model, n_centres: int, settle: Callable[[Chain, int], None], rng: np.random.Generator
) -> Chain:
    """Return a chain on all the rows. ``settle(chain, n_rounds)`` moves it between the stages."""
    order = rng.permutation(model.n_rows)
    n_columns = sum(rows.shape[1] for rows in model.rows)
    included = np.sort(order[: max(ROWS_PER_CENTRE * n_centres, ROWS_PER_COLUMN * n_columns)])
    subsample = model.subset(included)
    points = _coordinates(subsample)
    labels = _nearest(points, _spread_centres(points, n_centres, rng))
    chain = _chain_from(subsample, labels, rng)
    gibbs_for(chain, 1).step(chain)

    n_rounds = FIRST_ROUNDS
    while len(included) < model.n_rows:
        settle(chain, n_rounds)
        n_rounds = max(n_rounds // 2, 1)
        labels = np.full(model.n_rows, UNSEATED)
        labels[included] = chain.labels
        included = np.sort(order[: GROWTH * len(included)])
        chain = Chain(model.subset(included), labels[included], chain.bases, rng)
        gibbs_for(chain, 1).step(chain)  # seats the newcomers
    return chain


def _chain_from(model: Model, labels: Array, rng: np.random.Generator) -> Chain:
    labels = relabel(labels)
    chain = Chain(model, labels, model.first_bases(labels), rng)
    if np.any(chain.partition.labels == UNSEATED):  # the prior forbade their places
        gibbs_for(chain, 1).step(chain)
    return chain


def _coordinates(model: Model) -> Array:
    pairs = zip(model.families, model.rows, strict=True)
    return np.hstack([family.coordinates(rows) for family, rows in pairs])


def _spread_centres(points: Array, n_centres: int, rng: np.random.Generator) -> Array:
    centres, _ = kmeans_plusplus(points, n_centres, random_state=rng.integers(2**31))
    return centres


def _nearest(points: Array, centres: Array) -> Array:
    """scikit-learn's function for this sets the process's BLAS threads, unsafely in a thread."""
    half_squares = np.sum(centres**2, axis=1) / 2
    nearest = np.empty(len(points), np.int64)
    for batch in gen_batches(len(points), 1024):
        nearest[batch] = np.argmin(half_squares - points[batch] @ centres.T, axis=1)
    return nearest
