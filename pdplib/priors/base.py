"""The seating rule, and all that follows from it."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator

from ..partitions.labels import relabel
from ..support.checks import Seed, as_generator, check_count, check_limit
from . import counting, seating
from .weights import join_table, join_weights, open_weights

MOST_CUSTOMERS = 10**8  # in one restaurant, which then takes up to 4 GB
MOST_LABELS = 5 * 10**8  # in the restaurants of one call: 4 GB
SIMULATED_CUSTOMERS = 10**7  # in all, for a mean that has no exact recursion
SIMULATION_BATCHES = 20


class PartitionPrior(BaseEstimator, ABC):
    """A law on partitions, given by the weights of joining a table and of opening one.

    A subclass stores its arguments and defines `log_join` and `log_open`. It then has the
    methods below, and works as the prior of a mixture. There `alpha`, `r`, or any argument whose
    default is a number, may be a law from scipy.stats, and is then learned.
    """

    @abstractmethod
    def log_join(self, sizes: np.ndarray) -> np.ndarray:
        """Return the log weight of joining tables of these sizes."""

    @abstractmethod
    def log_open(self, n: Any, k: Any) -> Any:
        """Return the log weight of a new table when n customers sit at k tables.

        n and k are integer arrays that broadcast. The value is ignored wherever k exceeds n.
        """

    def predictive(self, sizes: ArrayLike) -> np.ndarray:
        """Return the next customer's probabilities.

        Parameters
        ----------
        sizes : array (K,)
            The customers at each table.

        Returns
        -------
        array (K + 1,)
            The new table is last.
        """
        sizes = np.asarray(sizes, dtype=float)
        whole = np.isfinite(sizes) & (sizes == np.floor(sizes))
        if sizes.ndim != 1 or not np.all(whole & (sizes >= 1)):
            raise ValueError(f"sizes must be a list of positive whole numbers, got {sizes}.")
        if len(sizes) == 0:
            return np.ones(1)
        log_join = join_weights(self, sizes)
        log_open = open_weights(self, int(sizes.sum()), len(sizes))
        return softmax(np.append(log_join, log_open))

    def sample(self, n: int, size: int | None = None, random_state: Seed = None) -> np.ndarray:
        """Seat customers, numbering the tables as they open.

        Parameters
        ----------
        n : int
            Customers, at most 100 million.
        size : int, optional
            Independent restaurants, with at most 500 million customers in all.
        random_state : None, int, Generator or RandomState

        Returns
        -------
        array (n,), or (size, n)
        """
        n = check_count("n", n, most=MOST_CUSTOMERS)
        n_draws = 1 if size is None else check_count("size", size)
        check_limit("n times size", n * n_draws, MOST_LABELS)
        draws = seating.sample(self, n, n_draws, as_generator(random_state))
        return draws[0] if size is None else draws

    def logpmf(self, labels: Any, law: str = "seating") -> float:
        """Return the log probability of a partition.

        Parameters
        ----------
        labels : sequence of hashable labels, in order of arrival
        law : {"seating", "reseating"}
            Customers who never move, or the law that moving them in turn settles to.
        """
        labels = relabel(labels)
        check_count("The number of labels", len(labels))
        if checked_law(law) == "seating":
            return seating.log_probability(self, labels)
        return self.log_reseating(np.bincount(labels))

    def log_reseating(self, sizes: np.ndarray) -> float:
        """Return the log probability, under reseating, of a partition with tables of these sizes.

        A mixture learns the prior's arguments by it. A subclass with a closed form may give that.
        """
        return counting.log_reseating(self, sizes)

    def expected_clusters(self, n: int, law: str = "seating", random_state: Seed = 0) -> float:
        """Return the mean number of tables that n customers occupy.

        A mixture's prior is the reseating law. For r below 1 that expects far more than seating.

        Parameters
        ----------
        n : int
        law : {"seating", "reseating"}
            Seating is exact if joining is linear in size, else the mean of 10 million / n
            simulations: at least 20 and at most 10,000. Reseating is exact, for n up to 10
            million. If a new table's weight depends on k, the limit on n is 20,000 where joining
            is linear in size, and 2,000 otherwise.
        random_state : None, int, Generator or RandomState
            For the simulations.
        """
        if checked_law(law) == "reseating":
            return counting.reseating_law(self, n).mean_tables
        n = check_count("n", n, most=MOST_CUSTOMERS)
        line = counting.as_line(join_table(self, n))
        if line:
            return counting.mean_tables_seated(self, line, n)

        rng = as_generator(random_state)
        n_runs = int(np.clip(SIMULATED_CUSTOMERS // n, 20, 10_000))
        batch_size = n_runs // SIMULATION_BATCHES
        n_tables = []
        for _ in range(SIMULATION_BATCHES):
            n_tables.append(self.sample(n, batch_size, rng).max(axis=1) + 1)
        return float(np.mean(n_tables))


def checked_law(law: str) -> str:
    """Return the name of a law, if it is one of the two."""
    if law not in ("seating", "reseating"):
        raise ValueError(f"law must be 'seating' or 'reseating', got {law!r}.")
    return law
