"""A whole run: how long each chain is, what it keeps, and the threads that carry the chains."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from ..support.checks import check_count, check_limit
from ..support.compiling import Array
from ..support.running import progress_bar
from . import diagnostics, pilot, start
from .chain import Chain, Model, Move, Report
from .redraw_base import RedrawBase
from .redraw_hidden import RedrawHidden
from .sampler import SWEEPS_PER_ROUND, Sampler
from .split_merge import SplitMerge

# By default a chain makes about VISITS visits to rows, within these bounds on its sweeps.
VISITS = 2e6
FEWEST_SWEEPS = 12
MOST_SWEEPS = 120
VISIT_COST = 200  # a visit's fixed cost, in the unit of `Model.row_cost`
SMALL = 1500  # visits a sweep, below which a table gets twice the chains
WIDE = 1e8  # rows times their cost, past which two chains make one round: the start has done most
# And it keeps about KEPT_LABELS labels, within these bounds on its draws.
KEPT_LABELS = 2e5
FEWEST_DRAWS = 6
MOST_DRAWS = 30
MOST_KEPT_LABELS = 3 * 10**8  # in all the draws of a fit, whose summary then takes about 6 GB
SUITING_ROUNDS = 4


class Schedule(NamedTuple):
    """The checked settings of a run. The estimator documents them."""

    n_chains: int
    n_sweeps: int
    n_draws: int
    init: int | None
    split_merge: bool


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
    sweep_cost = n_rows * (1 + row_cost / VISIT_COST)
    affordable = int(np.clip(VISITS / sweep_cost, FEWEST_SWEEPS, MOST_SWEEPS))
    affordable_chains = 8 if sweep_cost < SMALL else 4
    if n_rows * row_cost > WIDE and row_cost > VISIT_COST:
        affordable = SWEEPS_PER_ROUND
        affordable_chains = 2
    n_chains = check_count("n_chains", affordable_chains if n_chains is None else n_chains)
    n_sweeps = check_count("n_sweeps", affordable if n_sweeps is None else n_sweeps)
    if n_draws is None:
        n_draws = int(np.clip(KEPT_LABELS / n_rows, FEWEST_DRAWS, MOST_DRAWS))
        n_draws = min(n_draws, (n_sweeps + 1) // 2)
    n_draws = min(check_count("n_draws", n_draws), n_sweeps)
    check_limit("n_chains times n_draws times rows", n_chains * n_draws * n_rows, MOST_KEPT_LABELS)
    if init is not None:
        init = check_count("init", init)
    return Schedule(n_chains, n_sweeps, n_draws, init, split_merge)


class ChainResult(NamedTuple):
    """What one chain keeps."""

    draws: Array  # (draw, row)
    trace: pd.DataFrame  # a row for each draw
    checkpoints: Array  # for `diagnostics.disagreement`
    reports: dict[str, Report]  # by move, summed over the chain
    last_bases: list


class Run:
    """The threads of one fit. Use it in a `with` block, whose end stops them.

    Even a single chain runs in another thread. The caller's then hears Ctrl-C at once, and numba
    never does: it would crash if interrupted while it reads a Generator.
    """

    def __init__(self, schedule: Schedule, n_jobs: int | None, progress: bool) -> None:
        self.schedule = schedule
        self.pool = ThreadPoolExecutor(effective_n_jobs(n_jobs))
        self.bar = progress_bar(schedule.n_chains * schedule.n_sweeps, "sweep", progress)
        self.stopped = Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self.stopped.set()
        self.pool.shutdown(wait=False, cancel_futures=True)
        self.bar.close()

    def chains(self, model: Model, rng: np.random.Generator) -> tuple[Model, list[ChainResult]]:
        """Run the chains. Return the model in its chosen variant, and what each chain kept."""
        model = self.pool.submit(pilot.best_variant, model, self._heed, rng).result()
        if self.schedule.init is None:
            plan = self.pool.submit(start.make_plan, model, rng).result()
            begin = partial(start.planned_start, plan, self._heed)
        else:
            begin = partial(start.random_start, model, self.schedule.init)

        def run(seed: int) -> ChainResult:
            return _run_chain(begin(_chain_rng(seed)), self.schedule, self._on_sweeps)

        return model, list(self.pool.map(run, rng.integers(2**63, size=self.schedule.n_chains)))

    def suit(
        self, model: Model, labels: Array, bases: list, rng: np.random.Generator
    ) -> tuple[list, list]:
        """Return rows whose hidden values suit these labels, and bases that suit both."""
        pairs = zip(model.families, model.rows, bases, strict=True)
        if not any(family.hides_values(rows, base) for family, rows, base in pairs):
            return model.rows, bases

        def run() -> tuple[list, list]:
            own = model.subset(np.arange(model.n_rows))
            own.first_bases(labels, rng)  # for the hidden values that it starts
            chain = Chain(own, labels, bases, _chain_rng(rng.integers(2**63)))
            for move in [RedrawBase(), RedrawHidden()] * SUITING_ROUNDS:
                move.step(chain)
                self._heed()
            return own.rows, chain.bases

        return self.pool.submit(run).result()

    def _heed(self) -> None:
        if self.stopped.is_set():
            raise CancelledError

    def _on_sweeps(self, n_sweeps: int) -> None:
        self._heed()
        self.bar.update(n_sweeps)


def _chain_rng(seed: int | np.integer) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(seed))  # the fastest of NumPy's


def _occasional_moves(model: Model, schedule: Schedule) -> list[Move]:
    """Return the moves that begin each round. A new move is added here."""
    moves: list[Move] = []
    if any(family.learns_base for family in model.families):
        moves.append(RedrawBase())
    if schedule.split_merge:
        moves.append(SplitMerge())
    return moves


def _run_chain(chain: Chain, schedule: Schedule, on_sweeps: Callable) -> ChainResult:
    kept = _spaced_sweeps(schedule.n_sweeps, schedule.n_draws)
    n_checkpoints = min(diagnostics.N_CHECKPOINTS, (schedule.n_sweeps + 1) // 2)
    checked = _spaced_sweeps(schedule.n_sweeps, n_checkpoints)
    warm_up = min((schedule.n_sweeps + 1) // 2, schedule.n_sweeps - schedule.n_draws)

    sampler = Sampler(chain, _occasional_moves(chain.model, schedule), on_sweeps)
    sampler.sweep(warm_up, tune=True)
    draws = []
    trace = []
    checkpoints = []
    for sweep in sorted(kept | checked):
        sampler.sweep(sweep - sampler.n_sweeps_done, tune=False)
        if sweep in kept:
            draws.append(chain.labels)
            trace.append(_trace_row(chain))
        if sweep in checked:
            checkpoints.append(diagnostics.checked_rows(chain.labels))
    return ChainResult(
        np.array(draws), pd.DataFrame(trace), np.array(checkpoints), sampler.reports, chain.bases
    )


def _spaced_sweeps(n_sweeps: int, count: int) -> set[int]:
    """Return the last sweep and others spread over the second half, or over more if need be."""
    span = max(n_sweeps // 2, count)
    return {n_sweeps - step * span // count for step in range(count)}


def _trace_row(chain: Chain) -> dict[str, Any]:
    row = {"n_clusters": chain.n_clusters, "log_joint": chain.log_joint()}
    for number, family in enumerate(chain.model.families):
        for name, value in family.trace(chain.bases[number]).items():
            row[f"{name}_{number}" if name in row else name] = value
    return row
