"""First labels: each row goes to the nearest of some well-spread rows.

References
----------
Arthur and Vassilvitskii (2007), k-means++: the advantages of careful seeding.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..partitions.labels import relabel
from ..support.compiling import Array, kernel
from .chain import Model

# k-means++ draws far-off rows, and so would give one centre to a crowd of tight groups. A uniform
# draw follows the crowds.
UNIFORM_EVERY = 4


def seeded_labels(model: Model, counts: Sequence[int], rng: np.random.Generator) -> Iterator[Array]:
    """Yield the rows' nearest centres, as the centres grow to each of these counts."""
    columns = _coordinates(model).T.copy()
    labels = np.zeros(model.n_rows, np.int64)
    distances = np.full(model.n_rows, np.inf)
    work = np.empty(model.n_rows)
    n_centres = 0
    for count in counts:
        _add_centres(columns, n_centres, rng.random(count - n_centres), labels, distances, work)
        n_centres = count
        yield labels.copy()


def halved_labels(model: Model, labels: Array) -> Array:
    """Cut every cluster in two, across the direction in which it looks most like two."""
    points = _coordinates(model)
    halves = 2 * labels.astype(np.int64)
    for members in pd.Series(labels).groupby(labels).indices.values():
        offsets = points[members] - points[members].mean(axis=0)
        # The first ratio is 1 for a column with two equal lumps, and 0.8 for a Gaussian one.
        sds = offsets.std(axis=0).clip(min=1e-12)
        offsets *= (np.abs(offsets).mean(axis=0) / sds) ** 4 / sds
        _, axes = np.linalg.eigh(offsets.T @ offsets)
        halves[members] += offsets @ axes[:, -1] > 0
    return relabel(halves)


def _coordinates(model: Model) -> Array:
    pairs = zip(model.families, model.rows, strict=True)
    return np.hstack([family.coordinates(rows) for family, rows in pairs])


@kernel
def _add_centres(
    columns: Array, first: int, uniforms: Array, labels: Array, distances: Array, work: Array
) -> None:
    """Add a centre for each uniform. `distances` are squared, to the nearest centre so far."""
    for number in range(first, first + len(uniforms)):
        uniform = uniforms[number - first]
        centre = int(uniform * len(labels))
        if number % UNIFORM_EVERY != 0:
            target = uniform * distances.sum()
            centre = 0
            while centre < len(labels) - 1 and target >= distances[centre]:
                target -= distances[centre]
                centre += 1

        work[:] = 0.0
        for column in columns:
            for i in range(len(labels)):
                work[i] += (column[i] - column[centre]) ** 2
        for i in range(len(labels)):
            if work[i] < distances[i]:
                distances[i] = work[i]
                labels[i] = number
