"""Each cluster's typical value and spread, in each column."""

from typing import Any

import numpy as np
import pandas as pd

from ..families.numbers import as_numbers
from ..support.compiling import Array


class Description:
    """What `summary` shows. It keeps no row of the data.

    Attributes
    ----------
    typical, spread : dicts
        An array over the clusters, for each column's position.
    """

    def __init__(self, frame: pd.DataFrame, is_number: list[bool], labels: Array) -> None:
        self.names = frame.columns
        self.sizes = np.bincount(labels)
        self.typical: dict[Any, Array] = {}
        self.spread: dict[Any, Array] = {}
        numeric = np.flatnonzero(is_number)
        if len(numeric) > 0:
            numbers = as_numbers(frame if all(is_number) else frame.iloc[:, numeric])
            by_cluster = pd.DataFrame(numbers, copy=False).groupby(labels)
            self.typical.update(zip(numeric, by_cluster.median().to_numpy().T, strict=True))
            self.spread.update(zip(numeric, by_cluster.std().to_numpy().T, strict=True))
        for j in np.flatnonzero(np.logical_not(is_number)):
            self.typical[j], self.spread[j] = _commonest(frame.iloc[:, j], labels)

    def table(self) -> pd.DataFrame:
        """Return a row for each cluster, and the columns ("size", "") and (name, statistic)."""
        columns = {("size", ""): self.sizes}
        for j, name in enumerate(self.names):
            columns[name, "typical"] = self.typical[j]
            columns[name, "spread"] = self.spread[j]
        return pd.DataFrame(columns).rename_axis("cluster")


def _commonest(column: pd.Series, labels: Array) -> tuple[Array, Array]:
    """Return each cluster's commonest value, and the share of its values that differ from that."""
    codes, values = pd.factorize(column)
    counts = np.zeros((labels.max() + 1, len(values) + 1), int)
    np.add.at(counts, (labels, codes), 1)
    counts[:, -1] = 0  # the gaps, whose code is -1
    totals = counts.sum(axis=1)
    is_seen = totals > 0  # a cluster may have nothing but gaps
    top_codes = np.where(is_seen, counts.argmax(axis=1), -1)
    commonest = pd.Series(values).reindex(top_codes).to_numpy()
    top_shares = counts.max(axis=1) / np.where(is_seen, totals, np.nan)
    return commonest, 1 - top_shares
