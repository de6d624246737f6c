"""Choosing among the families' variants, such as whether to take a column's logarithm.

The best variant depends on the clusters, and the clusters on the variant: a skewed group looks like
several straight ones, and the reverse. So short chains alternate between the two from both ends,
and the best that any of them reaches is kept. All the fit's chains then use that one.
"""

from typing import NamedTuple

import numpy as np

from ..support.compiling import Array
from .chain import Model
from .evidence import log_evidence
from .start import Heed, make_plan, planned_start

PILOT_ROWS = 2000
ALTERNATIONS = 2


class Trial(NamedTuple):
    """A short chain under one choice of variants."""

    score: float  # its log evidence, for the data as they were first encoded
    model: Model
    labels: Array


def best_variant(model: Model, heed: Heed, rng: np.random.Generator) -> Model:
    """Return the model in its best encoding."""
    sample = np.sort(rng.permutation(model.n_rows)[:PILOT_ROWS])

    def vary(labels: Array) -> tuple[Model, float]:
        pairs = zip(model.families, model.rows, strict=True)
        variants = [family.variant(rows, sample, labels) for family, rows in pairs]
        families, rows, log_jacobians = map(list, zip(*variants, strict=True))
        return model._replace(families=families, rows=rows), sum(log_jacobians)

    def run(varied: Model, log_jacobian: float) -> Trial:
        chain = planned_start(make_plan(varied.subset(sample), rng), heed, rng)
        return Trial(log_evidence(chain) + log_jacobian, varied, chain.labels)

    as_one_cluster = vary(np.zeros(len(sample), int))
    if as_one_cluster[0].families == model.families:
        return model
    trials = []
    for end in (model, 0.0), as_one_cluster:
        trials.append(run(*end))
        for _ in range(ALTERNATIONS - 1):
            trials.append(run(*vary(trials[-1].labels)))
    return max(trials, key=lambda trial: trial.score).model
