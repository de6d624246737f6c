"""How long the chains are, and how much longer they may go on.

Work is counted in steps, and never in seconds, so that a seed fixes the result. A step is about
what it costs to weigh one narrow row under one cluster.
"""

from typing import NamedTuple

import numpy as np

from ..support.checks import check_count, check_limit
from .chain import Chain
from .fast_gibbs import FastGibbs
from .sampler import SWEEPS_PER_ROUND, gibbs_for

# By default a chain first makes about VISITS visits to rows, within these bounds on its sweeps.
VISITS = 2e6
FEWEST_SWEEPS = 12
MOST_SWEEPS = 80
VISIT_COST = 200  # a visit's fixed cost, in the unit of `Model.row_cost`
SMALL = 1500  # visits a sweep, below which a table gets twice the chains
WIDE = 1e8  # rows times their cost, past which two chains make one round: the start has done most
# And it keeps about KEPT_LABELS labels, within these bounds on its draws.
KEPT_LABELS = 2e5
FEWEST_DRAWS = 6
MOST_DRAWS = 30
MOST_KEPT_LABELS = 3 * 10**8  # in all the draws of a fit, whose summary then takes about 6 GB

BUDGET = 3e7  # steps of all chains together, for going on until they agree
ROUND_STEPS = 15_000  # what a round costs beside its sweeps
PLAIN_STEPS = 2.5  # what the plain sweep takes for each step of the fast one


class Schedule(NamedTuple):
    """The checked settings of a run. The estimator documents them."""

    n_chains: int
    n_sweeps: int
    n_draws: int
    init: int | None
    split_merge: bool
    may_go_on: bool  # past n_sweeps, as the user did not choose that
    may_keep_more: bool  # than n_draws, likewise


def make_schedule(
    n_rows: int,
    row_cost: int,
    n_chains: int | None = None,
    n_sweeps: int | None = None,
    n_draws: int | None = None,
    init: int | None = None,
    split_merge: bool = True,
) -> Schedule:
    """Check the user's settings, and size to the table those that were left out."""
    may_go_on = n_sweeps is None
    may_keep_more = n_draws is None
    visits = _visits_per_sweep(n_rows, row_cost)
    affordable = int(np.clip(VISITS / visits, FEWEST_SWEEPS, MOST_SWEEPS))
    affordable_chains = 8 if visits < SMALL else 4
    if n_rows * row_cost > WIDE and row_cost > VISIT_COST:
        affordable = SWEEPS_PER_ROUND
        affordable_chains = 2
    if n_draws is not None:
        affordable = max(affordable, 2 * check_count("n_draws", n_draws))
    n_chains = check_count("n_chains", affordable_chains if n_chains is None else n_chains)
    n_sweeps = check_count("n_sweeps", affordable if n_sweeps is None else n_sweeps)
    if n_draws is None:
        n_draws = int(np.clip(KEPT_LABELS / n_rows, FEWEST_DRAWS, MOST_DRAWS))
        n_draws = min(n_draws, (n_sweeps + 1) // 2)
    n_draws = min(n_draws, n_sweeps)
    check_limit("n_chains times n_draws times rows", n_chains * n_draws * n_rows, MOST_KEPT_LABELS)
    if init is not None:
        init = check_count("init", init)
    return Schedule(n_chains, n_sweeps, n_draws, init, split_merge, may_go_on, may_keep_more)


def further_rounds(schedule: Schedule, chain: Chain) -> int:
    """Return how many more rounds chains like this may make: none, unless that gives more draws."""
    visits = _visits_per_sweep(chain.model.n_rows, chain.model.row_cost)
    sweep_steps = visits * (chain.n_clusters + 2)  # the 2 is for moving the row
    if not isinstance(gibbs_for(chain, 1), FastGibbs):
        sweep_steps *= PLAIN_STEPS
    n_rounds = int(BUDGET / schedule.n_chains / (ROUND_STEPS + SWEEPS_PER_ROUND * sweep_steps))
    return n_rounds if schedule.may_go_on and n_rounds >= schedule.n_draws else 0


def _visits_per_sweep(n_rows: int, row_cost: int) -> float:
    """A wide row counts as several."""
    return n_rows * (1 + row_cost / VISIT_COST)
