"""Telling copies of a row from rows that are equal by chance.

A copy, left by a join or a double entry, is no evidence of a tight cluster, so it is counted once.
But where values are coarse, equal rows are to be expected, and their number is the evidence. The
test: if rows coincide by chance, they also often miss each other by a single step in one column.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..families.gaussian.scaling import recording_step
from ..support.compiling import Array
from .kinds import MOST_LEVELS

ONE_STEP = 1.2  # recording steps: two values no further apart are neighbours


class Copies(NamedTuple):
    """Which rows are sampled."""

    kept: Array  # their positions
    source: Array  # for every row, the index into `kept` of the one whose label it takes


def no_copies(n_rows: int) -> Copies:
    """Keep every row."""
    return Copies(np.arange(n_rows), np.arange(n_rows))


def find_copies(numbers: pd.DataFrame, others: pd.DataFrame) -> Copies:
    """Judge a table from its numeric columns and its other ones."""
    table = pd.concat([numbers, others], axis=1, ignore_index=True)
    patterns, _ = pd.factorize(pd.util.hash_pandas_object(table, index=False))
    counts = np.bincount(patterns)
    if counts.max() == 1 or len(counts) <= MOST_LEVELS:  # so few distinct rows are categories
        return no_copies(len(table))

    order = np.argsort(patterns, kind="stable")
    starts = np.cumsum(counts) - counts
    firsts = order[starts]
    has_neighbour = _has_neighbour(numbers.iloc[firsts], others.iloc[firsts])
    by_chance = np.average(has_neighbour, weights=counts - 1) > 0.5
    # Even then the whole table may have been stacked on itself.
    n_to_keep = counts // np.gcd.reduce(counts) if by_chance else np.ones_like(counts)

    occurrence = np.empty(len(table), int)
    occurrence[order] = np.arange(len(table)) - np.repeat(starts, counts)
    original = order[starts[patterns] + occurrence % n_to_keep[patterns]]
    return Copies(*np.unique(original, return_inverse=True))


def _has_neighbour(numbers: pd.DataFrame, others: pd.DataFrame) -> Array:
    """Whether each distinct row has another that is one step up, or in one other category."""
    columns = [_ranks(column.to_numpy()) for _, column in numbers.items()]
    columns += [pd.factorize(column)[0] for _, column in others.items()]
    # A row's hash is linear in its codes, so a neighbour's hash takes one addition.
    multipliers = np.random.default_rng(0).integers(2**63, size=len(columns)) | 1
    hashes = sum(codes * multiplier for codes, multiplier in zip(columns, multipliers, strict=True))
    index = pd.Index(hashes)

    # Rows that hold no number, as when each is at a spike, can only be expected to coincide.
    found = numbers.isna().all(axis=1).to_numpy() & (numbers.shape[1] > 0)
    for j, (codes, multiplier) in enumerate(zip(columns, multipliers, strict=True)):
        if j < numbers.shape[1]:
            found |= pd.Index(hashes + multiplier).isin(index)
        else:
            found |= pd.Index(hashes - codes * multiplier).duplicated(keep=False)
    return found


def _ranks(numbers: Array) -> Array:
    """Number the values so that only neighbours differ by 1. A gap is -2."""
    codes, distinct = pd.factorize(numbers, sort=True)
    if len(distinct) < 2:
        return 2 * codes
    is_near = np.diff(distinct) <= ONE_STEP * recording_step(distinct)
    ranks = np.append(0, np.cumsum(np.where(is_near, 1, 2)))
    return np.append(ranks, -2)[codes]
