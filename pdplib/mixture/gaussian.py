"""The paper's model: the mixture with one Gaussian family."""

from typing import Any

import numpy as np
import pandas as pd

from ..families.gaussian.base_measure import NormalInverseWishart
from ..families.gaussian.family import Gaussian
from ..families.numbers import as_numbers
from ..mcmc.chain import Model
from ..mcmc.run import Run
from ..priors.base import PartitionPrior
from ..support.checks import Seed
from ..support.compiling import Array
from .base import BaseMixture, Reading
from .copies import find_copies, no_copies
from .frames import as_table, check_columns


class InfiniteGaussianMixture(BaseMixture):
    """Cluster numeric columns with a Gaussian mixture whose number of clusters is inferred.

    This is `InfiniteMixture` with one `Gaussian` family over all the columns, without tails or
    skew. It has all the arguments but `families`, and all the results but `families_`, and adds
    those below.

    Parameters
    ----------
    base : NormalInverseWishart, optional
        By default it is learned, on columns that are standardised and whose ties are blurred, and
        copies of a row count once. With a base, the data are used as they are.

    Attributes
    ----------
    means_, covariances_ : arrays (K, D) and (K, D, D)
        The posterior mean of each cluster's centre, and of its precision (inverted).
    base_ : NormalInverseWishart
        The first chain's last base, in the data's units.
    """

    def __init__(
        self,
        prior: PartitionPrior | None = None,
        base: NormalInverseWishart | None = None,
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
        self.base = base
        self.init = init
        self.n_sweeps = n_sweeps
        self.split_merge = split_merge
        self.n_chains = n_chains
        self.n_draws = n_draws
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def sample(self, n: int = 1, random_state: Seed = None) -> tuple[Array, Array]:
        """Draw points from the density of `score_samples`.

        Parameters
        ----------
        n : int
        random_state : None, int, Generator or RandomState
            By default, the estimator's.

        Returns
        -------
        points, labels : arrays (n, D) and (n,)
            Sorted by label. A new cluster's is `n_clusters_`.
        """
        values, labels = self._draw_rows(n, random_state)
        return values[0], labels

    def _read_first(self, X: Any) -> Reading:
        values = self._as_numbers(X, reset=True)
        frame = pd.DataFrame(values, columns=getattr(self, "feature_names_in_", None), copy=False)
        columns = X.columns if isinstance(X, pd.DataFrame) else frame.columns
        copies = find_copies(frame, frame[[]]) if self.base is None else no_copies(len(frame))
        is_number = [True] * frame.shape[1]
        return Reading(columns, [Gaussian(self.base)], [values], copies, frame, is_number)

    def _read(self, X: Any) -> list:
        return [self._as_numbers(X, reset=False)]

    def _write(self, parts: list, n_rows: int) -> pd.DataFrame:
        return pd.DataFrame(parts[0], columns=getattr(self, "feature_names_in_", None))

    def _as_numbers(self, X: Any, reset: bool) -> Array:
        table = as_table(X)
        check_columns(self, table, reset)
        return as_numbers(table)

    def _describe(
        self, run: Run, model: Model, labels: Array, bases: list, rng: np.random.Generator
    ) -> None:
        (rows,), (base,) = run.suit(model, labels, bases, rng)
        gaussian: Any = model.families[0]
        self.means_, self.covariances_, self.base_ = gaussian.describe(base, rows, labels)
