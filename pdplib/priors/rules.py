"""The priors whose two weights have a closed form."""

from typing import Any

import numpy as np

from ..support.checks import check_real
from .fitting import EstimablePrior


class ChineseRestaurantProcess(EstimablePrior):
    """A table of m customers weighs m, and a new table `alpha`.

    Parameters
    ----------
    alpha : float, positive, or a scipy.stats law for a mixture to learn it under
    """

    def __init__(self, alpha: Any = 1.0) -> None:
        self.alpha = alpha

    def log_join(self, sizes: np.ndarray) -> np.ndarray:
        return np.log(sizes)

    def log_open(self, n: Any, k: Any) -> Any:
        return np.log(check_real("alpha", self.alpha, 0))


class UniformProcess(EstimablePrior):
    """Every occupied table weighs 1, and a new table `alpha` (Wallach and others, 2010).

    Parameters
    ----------
    alpha : float, positive, or a scipy.stats law for a mixture to learn it under
    """

    def __init__(self, alpha: Any = 1.0) -> None:
        self.alpha = alpha

    def log_join(self, sizes: np.ndarray) -> np.ndarray:
        return np.zeros(np.shape(sizes))

    def log_open(self, n: Any, k: Any) -> Any:
        return np.log(check_real("alpha", self.alpha, 0))


class PoweredDirichletProcess(EstimablePrior):
    """A table of m weighs m ** `r`, and a new one `alpha` (Poux-Médard and others, 2023).

    Parameters
    ----------
    alpha : float, positive, or a scipy.stats law for a mixture to learn it under
    r : float, or such a law
        In a mixture, a fixed r below 1 asks for a great many clusters: see `BalancedProcess`.
    """

    def __init__(self, alpha: Any = 1.0, r: Any = 1.0) -> None:
        self.alpha = alpha
        self.r = r

    def log_join(self, sizes: np.ndarray) -> np.ndarray:
        return check_real("r", self.r) * np.log(sizes)

    def log_open(self, n: Any, k: Any) -> Any:
        return np.log(check_real("alpha", self.alpha, 0))


class PitmanYorProcess(EstimablePrior):
    """A table of m weighs m - `discount`, and a new one `alpha` + k `discount`.

    Parameters
    ----------
    alpha : float, positive, or a scipy.stats law for a mixture to learn it under
    discount : float in [0, 1), or such a law
    """

    def __init__(self, alpha: Any = 1.0, discount: Any = 0.5) -> None:
        self.alpha = alpha
        self.discount = discount

    def log_join(self, sizes: np.ndarray) -> np.ndarray:
        discount = check_real("discount", self.discount, 0, 1, closed="left")
        return np.log(np.subtract(sizes, discount))

    def log_open(self, n: Any, k: Any) -> Any:
        alpha = check_real("alpha", self.alpha, 0)
        discount = check_real("discount", self.discount, 0, 1, closed="left")
        return np.log(alpha + discount * np.asarray(k))
