"""The normal-inverse-Wishart law."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from ...support.checks import check_real
from ..numbers import LARGEST_VALUE

# A log density is a difference of terms that grow with dof. Past this, rounding would show in it.
MOST_DOF = 1e10
KAPPA_RANGE = (1e-200, 1e200)  # so that kappa and 1 / kappa can both be multiplied by the data


class NormalInverseWishart(BaseEstimator):
    """The conjugate law of a Gaussian cluster's mean and covariance.

    covariance ~ InverseWishart(dof, scale), and centre ~ Normal(mean, covariance / kappa).

    Parameters
    ----------
    mean : array (D,)
    kappa : float, positive
    dof : float, above D - 1 and at most 1e10
    scale : array (D, D), symmetric and positive definite
    """

    def __init__(self, mean: ArrayLike, kappa: float, dof: float, scale: ArrayLike) -> None:
        self.mean: Any = mean
        self.kappa = kappa
        self.dof = dof
        self.scale: Any = scale


class Base(NamedTuple):
    """That law as a chain holds it, with the other numbers that all clusters share."""

    mean: np.ndarray
    kappa: float
    dof: float
    scale: np.ndarray
    tail_dof: float = np.inf  # see tails.py
    spreads: np.ndarray = np.empty(0)  # see learning.py


def tail_rate(t: Any, n_columns: int) -> Any:
    """Return b of tails.py, for t degrees of freedom."""
    return t * (1 + n_columns / t) ** (-2 / n_columns)


def checked_base(base: Any, d: int) -> Base:
    """Return a copy of a user's base, made of floats, if it is a law for d columns."""
    if not isinstance(base, NormalInverseWishart):
        raise ValueError(f"base must be a NormalInverseWishart or None, got {base!r}.")
    kappa = check_real("kappa", base.kappa, *KAPPA_RANGE, closed="both")
    dof = check_real("dof", base.dof, d - 1, MOST_DOF, closed="right")
    mean = _bounded_array("mean", base.mean, (d,), LARGEST_VALUE)
    scale = _bounded_array("scale", base.scale, (d, d), LARGEST_VALUE**2)
    try:
        np.linalg.cholesky(scale)
    except np.linalg.LinAlgError:
        raise ValueError(f"scale must be positive definite, got {scale!r}.") from None
    if np.abs(scale - scale.T).max() > 1e-8 * scale.max():
        raise ValueError(f"scale must be symmetric, got {scale!r}.")
    return Base(mean, kappa, dof, scale)


def _bounded_array(name: str, value: ArrayLike, shape: tuple, bound: float) -> np.ndarray:
    array = np.array(value, dtype=float)
    if array.shape != shape or not np.all(np.abs(array) <= bound):
        raise ValueError(
            f"{name} must have shape {shape} and lie within ±{bound:g}, got {array!r}."
        )
    return array
