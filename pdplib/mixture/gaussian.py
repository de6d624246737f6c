"""The paper's model: the mixture with one Gaussian family."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from ..families.base import Family
from ..families.gaussian.base_measure import NormalInverseWishart
from ..families.gaussian.family import Gaussian
from ..priors.base import PartitionPrior
from ..support.checks import Seed
from ..support.compiling import Array
from .base import BaseMixture


class InfiniteGaussianMixture(BaseMixture):
    """Cluster numeric columns with a Gaussian mixture whose number of clusters is inferred.

    This is `InfiniteMixture` with one `Gaussian` family over all the columns. It has all the
    arguments but `families`, and all the results but `families_`, and adds those below.

    Parameters
    ----------
    base : NormalInverseWishart, optional
        By default it is learned, on data that are standardised and blurred by a fraction of their
        recording precision. With a base, the data are used as they are.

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

    def _prepare(self, X: Any, rng: np.random.Generator) -> tuple[list[Family], list[Array]]:
        values = validate_data(self, X, dtype=np.float64, order="C")
        self._gaussian = Gaussian(self.base)
        return [self._gaussian], [self._gaussian.prepare(values, rng)]

    def _encode(self, X: Any) -> list[Array]:
        values = validate_data(self, X, reset=False, dtype=np.float64, order="C")
        return [self._gaussian.encode(values)]

    def _describe(self) -> None:
        self.base_ = self._gaussian.base_
        self.means_, self.covariances_ = self._gaussian.means_and_covariances()
