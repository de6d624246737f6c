"""A reader's family, beside the loop that the reader would otherwise write."""

import math
import random
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from pdplib import InfiniteMixture, PoweredDirichletProcess
from tests.examples import Poisson

from .measure import measure

PRIOR = PoweredDirichletProcess(1.0, 0.9)
FAMILY = Poisson(1.0, 0.02)
OUR_VISITS = 2_000_000
PEER_VISITS = 20_000


class Table:
    """A cluster's sums, in plain Python: faster than NumPy for so few numbers."""

    def __init__(self, n_columns):
        self.n = 0
        self.sums = [(0.0, 0.0)] * n_columns

    def sums_with(self, row, sign):
        pairs = zip(self.sums, row, strict=True)
        return [(total + sign * x, logs + sign * log) for (total, logs), (x, log) in pairs]

    def change(self, row, sign):
        self.sums = self.sums_with(row, sign)
        self.n += sign

    def log_predictive(self, row):
        total = 0.0
        for before, after in zip(self.sums, self.sums_with(row, 1), strict=True):
            total += FAMILY.log_marginal(self.n + 1, after) - FAMILY.log_marginal(self.n, before)
        return total


def python_gibbs(counts, labels, n_sweeps):
    rows = [[FAMILY.statistics(count) for count in row] for row in counts.tolist()]
    tables = [Table(counts.shape[1]) for _ in range(labels.max() + 1)]
    seats = [tables[k] for k in labels]
    for row, table in zip(rows, seats, strict=True):
        table.change(row, 1)

    for _ in range(n_sweeps):
        for i, row in enumerate(rows):
            seats[i].change(row, -1)
            tables = [table for table in tables if table.n > 0] + [Table(len(row))]
            log_p = []
            for table in tables:
                weight = table.n**PRIOR.r if table.n > 0 else PRIOR.alpha
                log_p.append(math.log(weight) + table.log_predictive(row))
            top = max(log_p)
            seats[i] = random.choices(tables, [math.exp(value - top) for value in log_p])[0]
            seats[i].change(row, 1)


def numpy_gibbs(counts, labels, n_sweeps):
    """The same loop as most readers would write it, vectorised over the clusters."""
    rng = np.random.default_rng(0)
    labels = labels.copy()
    sizes = np.bincount(labels, minlength=len(labels) + 1)
    totals = np.zeros((len(sizes), counts.shape[1]))
    np.add.at(totals, labels, counts)
    for _ in range(n_sweeps):
        for i, row in enumerate(counts):
            sizes[labels[i]] -= 1
            totals[labels[i]] -= row
            choices = np.append(np.flatnonzero(sizes), sizes.argmin())  # the last is empty
            shapes = FAMILY.a + totals[choices]
            rates = FAMILY.b + sizes[choices, None]
            after = gammaln(shapes + row) - (shapes + row) * np.log(rates + 1)
            before = gammaln(shapes) - shapes * np.log(rates)
            weights = np.append(sizes[choices[:-1]] ** PRIOR.r, PRIOR.alpha)
            log_p = np.log(weights) + np.sum(after - before, axis=1)
            labels[i] = rng.choice(choices, p=softmax(log_p))
            sizes[labels[i]] += 1
            totals[labels[i]] += row


def families():
    """Nanoseconds for a row update. The loop continues from our last state."""
    rng = np.random.default_rng(0)
    for n_rows, n_columns in (200, 1), (10_000, 1), (200, 2), (10_000, 2):
        rates = rng.gamma(1, 50, size=(4, n_columns))
        counts = rng.poisson(rates[np.arange(n_rows) % 4])
        chosen = dict.fromkeys(range(n_columns), FAMILY)
        options = {"init": 4, "split_merge": False, "n_chains": 1, "n_draws": 1, "progress": False}
        model = InfiniteMixture(PRIOR, chosen, n_sweeps=1, random_state=0, **options).fit(counts)

        model.set_params(n_sweeps=OUR_VISITS // n_rows)
        fit = measure(partial(model.fit_predict, pd.DataFrame(counts)), np.array)
        ours = fit.seconds / OUR_VISITS * 1e9
        row = {"counts": f"{n_rows:,} x {n_columns}", "K": fit.summary.max() + 1, "ns": ours}
        for name, sampler in {"Python": python_gibbs, "NumPy": numpy_gibbs}.items():
            loop = measure(partial(sampler, counts, fit.summary, PEER_VISITS // n_rows))
            row[f"ratio to {name}"] = loop.seconds / PEER_VISITS * 1e9 / ours
        yield row
