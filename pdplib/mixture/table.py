"""A user's table as the families' variables, and back.

Most variables are just a column. Two kinds are not:

- A numeric column with a spike, say at zero, becomes a category that says whether the value is the
  spike, beside a number that has a gap where it is.
- Dummy columns become the one category that they spell out.
"""

from collections.abc import Mapping
from copy import deepcopy
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..families.base import Family
from ..families.categorical import Categorical
from ..families.gaussian.family import Gaussian
from ..families.numbers import as_numbers
from ..support.compiling import Array
from ..support.fingerprint import fingerprint
from .frames import as_integers
from .kinds import Kind, as_yes_or_no, count_dummies, find_spikes, kind_of

KIND_NAMES = ("numeric", "categorical", "ignored")
NONE = -1  # the category of a value that is no spike, or of a row in which no dummy is yes


class Group(NamedTuple):
    """A family, and the positions of its variables. Those past the last column are derived."""

    family: Family
    positions: list[int]


class Table:
    """How to read tables that are like this one.

    Attributes
    ----------
    kinds : list of Kind
        By column.
    groups : list of Group
    spikes : dict
        A column's spikes, by its position.
    dummies : list of lists
        The positions of each set of dummy columns.
    """

    def __init__(self, frame: pd.DataFrame, chosen: Mapping | None) -> None:
        self.names = frame.columns
        self.dtypes = list(frame.dtypes)
        given, own_groups = _read_choices(frame, chosen)
        n_distinct = _count_distinct_rows(frame)
        self.kinds = [
            given.get(j) or kind_of(column, n_distinct, frame.shape[1] == 1)
            for j, (_, column) in enumerate(frame.items())
        ]
        numeric = self.positions_of("numeric")
        categorical = self.positions_of("categorical")

        numbers = as_numbers(frame.iloc[:, numeric]) if numeric else np.empty((0, 0))
        found = {j: find_spikes(column) for j, column in zip(numeric, numbers.T, strict=True)}
        self.spikes = {j: spikes for j, spikes in found.items() if len(spikes) > 0}
        self.dummies = _find_dummies(frame, [j for j in categorical if j not in given])
        spelled = {j for positions in self.dummies for j in positions}
        derived = range(frame.shape[1], frame.shape[1] + len(self.spikes) + len(self.dummies))
        groups = [
            Group(Gaussian(tails=True, skew=True), numeric),
            Group(Categorical(), [j for j in categorical if j not in spelled] + list(derived)),
            *own_groups,
        ]
        self.groups = _joined([group for group in groups if group.positions])

    def positions_of(self, kind_name: str) -> list[int]:
        return [j for j, kind in enumerate(self.kinds) if kind.name == kind_name]

    def read(self, frame: pd.DataFrame) -> list[pd.DataFrame]:
        """Return each family's variables, under the names of their columns."""
        frame = frame.copy(deep=False)
        derived = []
        for j, spikes in self.spikes.items():
            numbers = as_numbers(frame.iloc[:, [j]])[:, 0]
            which = pd.Index(spikes).get_indexer(numbers)
            derived.append(np.where(np.isnan(numbers), np.nan, which))
            frame.isetitem(j, np.where(which == NONE, numbers, np.nan))
        for positions in self.dummies:
            answers = as_numbers(frame.iloc[:, positions])
            is_yes = answers == 1
            without_yes = np.where(np.isnan(answers).any(axis=1), np.nan, NONE)
            derived.append(np.where(is_yes.any(axis=1), is_yes.argmax(axis=1), without_yes))
        if derived:
            frame = pd.concat([frame, pd.DataFrame(np.transpose(derived), frame.index)], axis=1)
        return [frame.iloc[:, group.positions] for group in self.groups]

    def write(self, parts: list, n_rows: int) -> pd.DataFrame:
        """Undo `read`, for each family's array of values. Columns with none are all gaps."""
        variables: dict[int, Array] = {}
        for group, part in zip(self.groups, parts, strict=True):
            if part is not None:
                variables.update(zip(group.positions, part.T, strict=True))
        derived = (variables[j] for j in sorted(variables) if j >= len(self.names))
        for j, spikes in self.spikes.items():
            which = next(derived).astype(int)
            variables[j] = np.where(which == NONE, variables[j], spikes[which])
        for positions in self.dummies:
            which = next(derived)
            for number, j in enumerate(positions):
                variables[j] = (which == number).astype(int)

        gaps = np.full(n_rows, np.nan)
        columns = [
            pd.Series(variables.get(j, gaps)).infer_objects() for j in range(len(self.names))
        ]
        for j in self.positions_of("categorical"):
            columns[j] = columns[j].astype(self.dtypes[j])
        for j in self.positions_of("numeric"):
            if self.dtypes[j].kind in "iu":
                columns[j] = as_integers(columns[j], self.dtypes[j])
        return pd.concat(columns, axis=1).set_axis(self.names, axis=1)


def _count_distinct_rows(frame: pd.DataFrame) -> int:
    try:
        return pd.util.hash_pandas_object(frame, index=False).nunique()
    except TypeError:  # a cell holds a list or a dict
        return len(frame)


def _read_choices(frame: pd.DataFrame, chosen: Any) -> tuple[dict[int, Kind], list[Group]]:
    """Return the kinds that the user chose, by position, and the groups of the user's families."""
    if not isinstance(chosen, Mapping | None):
        raise ValueError(f"families must be a dict from columns to families, got {chosen!r}.")
    kinds: dict[int, Kind] = {}
    groups = []
    for key, choice in (chosen or {}).items():
        positions = _positions(frame, key)
        if isinstance(choice, Family):
            groups.append(Group(deepcopy(choice), positions))
            name = type(choice).__name__
        elif isinstance(choice, str) and choice in KIND_NAMES:
            name = choice
        else:
            raise ValueError(
                f"families must give a Family for {key!r}, or one of {KIND_NAMES}, got {choice!r}."
            )
        for position in positions:
            if position in kinds:
                raise ValueError(f"families names the column {frame.columns[position]!r} twice.")
            kinds[position] = Kind(name)
    return kinds, groups


def _positions(frame: pd.DataFrame, key: Any) -> list[int]:
    """Find a column, or a tuple of columns."""
    columns = list(frame.columns)
    names = key if isinstance(key, tuple) and key not in columns else [key]
    for name in names:
        if name not in columns:
            raise ValueError(f"families names {name!r}, which is not among the columns {columns}.")
    return [columns.index(name) for name in names]


def _find_dummies(frame: pd.DataFrame, positions: list[int]) -> list[list[int]]:
    """Return the runs of neighbouring columns that each spell out a category."""
    answers = {j: as_yes_or_no(frame.iloc[:, j]) for j in positions}
    dummies = []
    first = 0
    while first < frame.shape[1]:
        following = (answers.get(j) for j in range(first, frame.shape[1]))
        run: list[Any] = list(takewhile(lambda answer: answer is not None, following))
        n_dummies = count_dummies(run) if run else 0
        if n_dummies > 0:
            dummies.append(list(range(first, first + n_dummies)))
        first += max(n_dummies, 1)
    return dummies


def _joined(groups: list[Group]) -> list[Group]:
    """Let one family serve all the groups that have an equal one, where that changes no law.

    The sweep is compiled for each list of families, so a short list saves time.
    """
    joined: dict[Any, Group] = {}
    for number, (family, positions) in enumerate(groups):
        width = family.columns_at_a_time
        can_join = width is not None and len(positions) % width == 0
        key = fingerprint(family) if can_join else number
        joined.setdefault(key, Group(family, [])).positions.extend(positions)
    return list(joined.values())
