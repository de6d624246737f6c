"""The Gaussian `Family`."""

from typing import Any

import numpy as np
import pandas as pd

from ...support.checks import check_limit
from ...support.compiling import Array
from ..base import Family
from ..clusters import fill
from . import learning
from .base_measure import LARGEST_VALUE, NormalInverseWishart, checked_base
from .clusters import GaussianClusters, gaussian_clusters, log_predictives
from .scaling import blur_and_scale

MOST_COLUMNS = 1000


class Gaussian(Family):
    """Numeric columns that are jointly Gaussian in each cluster, with a full covariance matrix.

    Parameters
    ----------
    base : NormalInverseWishart, optional
        By default it is learned, on columns that are standardised and blurred by a fraction of
        their recording precision. With a base, the data are used as they are.
    """

    def __init__(self, base: NormalInverseWishart | None = None) -> None:
        self.base = base

    @property
    def columns_at_a_time(self) -> None:
        return None

    def prepare(self, frame: pd.DataFrame | Array, rng: np.random.Generator) -> Array:
        check_limit("The number of columns", frame.shape[1], MOST_COLUMNS)
        self.learns_base = self.base is None
        self.cluster_size_ = frame.shape[1] ** 2
        self.row_cost_ = frame.shape[1] ** 2
        rows = self.encode(frame)
        if self.learns_base:
            rows, self.scaling_ = blur_and_scale(rows, rng)
        else:
            self.base_ = checked_base(self.base, frame.shape[1])
        return rows

    def coordinates(self, rows: Array) -> Array:
        return rows

    def first_base(self, rows: Array, labels: Array) -> NormalInverseWishart:
        return learning.first_base(rows, labels) if self.learns_base else self.base_

    def make_clusters(self, base: Any, rows: Array, n_slots: int) -> GaussianClusters:
        return gaussian_clusters(base, rows, n_slots, largest=len(rows))

    def next_base(self, base: Any, clusters: Any, slots: Array, rng: np.random.Generator) -> Any:
        return learning.next_base(clusters, slots, rng)

    def trace(self, base: NormalInverseWishart) -> dict[str, float]:
        return {"kappa": base.kappa, "dof": base.dof}

    def condition(self, base: Any, rows: Array, labels: Array, rng: np.random.Generator) -> None:
        """Keep the final clusters and their base, `base_`, in the user's units."""
        if self.learns_base:
            self.base_ = self.scaling_.restore_base(base)
            rows = self.scaling_.restore_rows(rows, rng)
        sizes = np.bincount(labels)
        clusters = gaussian_clusters(self.base_, rows, len(sizes) + 1, sizes.max())
        fill(clusters, labels + 1, np.arange(1, len(sizes) + 1))
        self.clusters_ = clusters._replace(rows=rows[:0].copy())

    def encode(self, frame: pd.DataFrame | Array) -> Array:
        # A read-only array is another type to numba, and would be compiled for anew.
        rows = np.require(np.asarray(frame), float, ["C_CONTIGUOUS", "WRITEABLE"])
        if not max(rows.max(), -rows.min()) <= LARGEST_VALUE:
            raise ValueError("X has a gap, or a value past the limit of 1e100.")
        return rows

    def log_predictives(self, rows: Array) -> Array:
        return log_predictives(self.clusters_._replace(rows=rows))

    def draw_rows(self, k: int, size: int, rng: np.random.Generator) -> Array:
        """A Student variable is a Gaussian over the root of a chi-square."""
        cluster = self.clusters_.scalars[k]
        mean = self.clusters_.means[k]
        chi_squares = rng.chisquare(2 * cluster["power"] - len(mean), (size, 1))
        white = rng.standard_normal((size, len(mean))) / np.sqrt(cluster["shrink"] * chi_squares)
        return mean + white @ np.linalg.inv(self.clusters_.whiteners[k].T)

    def means_and_covariances(self) -> tuple[Array, Array]:
        """Return each final cluster's mean centre, and the inverse of its mean precision."""
        clusters = self.clusters_
        roots = np.linalg.inv(clusters.whiteners[1:].mT)  # upper triangular, so nothing is pivoted
        dofs = clusters.dof_0 + clusters.scalars["n"][1:]
        return clusters.means[1:].copy(), roots.mT @ roots / dofs[:, None, None]
