"""Which family models which columns of a table."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import pandas as pd

from ..families.base import Family
from ..families.categorical import Categorical
from ..families.gaussian.family import Gaussian
from ..support.fingerprint import fingerprint


class Group(NamedTuple):
    """A family, and the positions of the columns that it models."""

    family: Family
    positions: list[int]


def group_columns(frame: pd.DataFrame, chosen: Mapping[Any, Family] | None) -> list[Group]:
    """Give each column the family that the user chose, or else the one that its type suggests."""
    if not isinstance(chosen, Mapping | None):
        raise ValueError(f"families must be a dict from columns to families, got {chosen!r}.")
    groups = []
    free = list(range(frame.shape[1]))
    for key, family in (chosen or {}).items():
        if not isinstance(family, Family):
            raise ValueError(f"families must give a Family for {key!r}, got {family!r}.")
        positions = _positions(frame, key)
        for position in positions:
            if position not in free:
                raise ValueError(f"families names the column {frame.columns[position]!r} twice.")
            free.remove(position)
        groups.append(Group(deepcopy(family), positions))

    numeric = [j for j in free if frame.dtypes.iloc[j].kind in "iuf"]
    others = [j for j in free if j not in numeric]
    groups += [Group(Gaussian(), numeric), Group(Categorical(), others)]
    return _joined([group for group in groups if group.positions])


def _positions(frame: pd.DataFrame, key: Any) -> list[int]:
    """Find a column, or a tuple of columns."""
    columns = list(frame.columns)
    names = key if isinstance(key, tuple) and key not in columns else [key]
    for name in names:
        if name not in columns:
            raise ValueError(f"families names {name!r}, which is not among the columns {columns}.")
    return [columns.index(name) for name in names]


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
