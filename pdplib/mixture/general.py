"""The mixture for a table of any columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, validate_data

from ..families.base import Family
from ..priors.base import PartitionPrior
from ..support.checks import Seed
from ..support.compiling import Array
from .base import BaseMixture
from .columns import group_columns


class InfiniteMixture(BaseMixture):
    """Cluster the rows of a table, inferring the number of clusters, by MCMC.

    A cluster is a product of families, each over some of the columns.

    Limits: 1,000 columns in a Gaussian; 10,000 clusters, and 250 million / D^2; 300 million labels
    in `draws_`.

    Parameters
    ----------
    prior : PartitionPrior, default ChineseRestaurantProcess(alpha=0.1)
        The chains target its reseating law.
    families : dict, optional
        A `Family` for a column, or for a tuple of columns. Of the columns left, the numeric ones
        share a `Gaussian` and the others are `Categorical`.
    init : int, optional
        Start from labels uniform on this many clusters, not from k-means++.
    n_sweeps : int, optional
        Gibbs sweeps of each chain. By default 120, falling to 12 on large data.
    split_merge : bool
        Whether to propose splits and merges after every eighth sweep.
    n_chains : int, optional
        By default 8, or 4 where the default sweeps fall.
    n_draws : int, optional
        States kept from each chain: the last, and others from the second half if it has enough.
        By default 30, falling to 6 on large data.
    n_jobs : int, optional
        Threads for the chains. The result does not depend on it.
    progress : bool
        Whether a fit of over two seconds shows a bar.
    random_state : None, int, Generator or RandomState

    Attributes
    ----------
    families_ : Series
        The name of each column's family.
    labels_ : array (N,)
        The summary of all draws that `point_estimate` gives. If that breaks a cap of the prior,
        the draw nearest to the others.
    n_clusters_, weights_
        Its clusters, and their shares of the rows.
    new_cluster_weight_ : float
        The mass that the density gives to clusters not yet seen.
    uncertainty_ : array (N,)
        The share of draws that put each row with another fitted cluster (not a part of its own).
    draws_ : array (chain, draw, N)
    trace_ : DataFrame indexed by (chain, draw)
        n_clusters; log_joint (of data and labels given the base measures, up to a constant); a
        Gaussian's kappa and dof; and the geometric mean of the categories' concentrations.
    n_clusters_posterior_ : Series
        The share of draws with each number of clusters.
    acceptance_ : DataFrame
        For each move: how many were proposed, how many accepted, and the rate. A Gibbs step is
        counted as accepted if its row moves.
    disagreement_ : float
        Variation of information between chains less that within them; NaN for one chain, or under
        three sweeps. Above 0.25 nats, `fit` warns. A low value does not prove that chains mixed.
    """

    def __init__(
        self,
        prior: PartitionPrior | None = None,
        families: Mapping[Any, Family] | None = None,
        *,
        init: int | None = None,
        n_sweeps: int | None = None,
        split_merge: bool = True,
        n_chains: int | None = None,
        n_draws: int | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.prior = prior
        self.families = families
        self.init = init
        self.n_sweeps = n_sweeps
        self.split_merge = split_merge
        self.n_chains = n_chains
        self.n_draws = n_draws
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def sample(self, n: int = 1, random_state: Seed = None) -> pd.DataFrame:
        """Draw rows from the density of `score_samples`, sorted by cluster.

        Parameters
        ----------
        n : int
        random_state : None, int, Generator or RandomState
            By default, the estimator's.
        """
        values, _ = self._draw_rows(n, random_state)
        parts = [
            pd.DataFrame(part, columns=group.positions)
            for part, group in zip(values, self._groups, strict=True)
        ]
        frame = pd.concat(parts, axis=1).sort_index(axis=1).infer_objects()
        return frame.set_axis(self.families_.index, axis=1)

    def _prepare(self, X: Any, rng: np.random.Generator) -> tuple[list[Family], list[Array]]:
        frame = self._as_frame(X, reset=True)
        self._groups = group_columns(frame, self.families)
        self.families_ = pd.Series("", frame.columns)
        rows = []
        for family, positions in self._groups:
            self.families_.iloc[positions] = type(family).__name__
            rows.append(family.prepare(frame.iloc[:, positions], rng))
        return [group.family for group in self._groups], rows

    def _encode(self, X: Any) -> list[Array]:
        frame = self._as_frame(X, reset=False)
        return [family.encode(frame.iloc[:, positions]) for family, positions in self._groups]

    def _as_frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False)).infer_objects()
        if X.empty:
            raise ValueError(f"X must have a row and a column, got shape {X.shape}.")
        return validate_data(self, X, reset=reset, skip_check_array=True)
