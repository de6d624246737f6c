"""Maximum likelihood for a prior's arguments, from labels in their order of arrival."""

from inspect import signature
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import differentiate, optimize

from ..partitions.labels import relabel
from . import seating
from .base import PartitionPrior


class Range(NamedTuple):
    """Where the search for one argument starts, and how far it may go."""

    start: float
    low: float
    high: float


SEARCH = {
    "alpha": Range(1.0, -15.0, 25.0),  # on a log scale
    "r": Range(0.5, -20.0, 20.0),
    "discount": Range(0.5, 0.0, 0.999),
}
STEP = 1e-3  # of the finite differences that give the curvature
LEAST_INFORMATION = 1e-3  # below this the likelihood is a plateau, and not a peak


class EstimablePrior(PartitionPrior):
    """A prior whose `alpha`, `r` and `discount`, where it has them, can be estimated."""

    standard_errors_: dict[str, float]

    @classmethod
    def from_labels(cls, labels: Any) -> Self:
        """Estimate the prior by maximum likelihood.

        The arguments named alpha, r and discount are estimated. Any others that a subclass has
        keep their defaults.

        Parameters
        ----------
        labels : sequence of hashable labels, in order of arrival

        Returns
        -------
        prior
            It has `standard_errors_`, a dict by argument, from the observed information.
        """
        names = [name for name in signature(cls).parameters if name in SEARCH]
        if not names:
            raise ValueError(f"{cls.__name__} has none of the arguments {list(SEARCH)}.")
        labels = relabel(labels)
        if not 1 < len(np.unique(labels)) < len(labels):
            raise ValueError("No estimate exists: labels has one table, or only singletons.")

        def arguments_at(point: np.ndarray) -> dict[str, float]:
            arguments = dict(zip(names, point.tolist(), strict=True))
            if "alpha" in arguments:
                arguments["alpha"] = float(np.exp(arguments["alpha"]))
            return arguments

        def loss(point: np.ndarray) -> float:
            return -seating.log_probability(cls(**arguments_at(point)), labels)

        best, errors = _minimum_and_errors(loss, names)
        estimate = arguments_at(best)
        prior = cls(**estimate)
        prior.standard_errors_ = dict(zip(names, errors.tolist(), strict=True))
        if "alpha" in estimate:
            prior.standard_errors_["alpha"] *= estimate["alpha"]  # back from the log scale
        return prior


def _minimum_and_errors(loss: Any, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    start, low, high = np.transpose([SEARCH[name] for name in names])
    best = optimize.minimize(
        loss,
        start,
        jac="3-point",
        bounds=optimize.Bounds(low, high),
        options={"ftol": 1e-14, "gtol": 1e-7},
    ).x

    inside = best.clip(low + 3 * STEP, high - 3 * STEP)  # the differences need room
    information = differentiate.hessian(
        lambda points: np.apply_along_axis(loss, 0, points),
        inside,
        initial_step=STEP,
        order=2,
        maxiter=1,
    ).ddf
    near_zero = (low == 0) & (best < inside)  # a discount at or near 0 is a true estimate
    ran_off = (inside != best) & ~near_zero
    if ran_off.any() or np.linalg.eigvalsh(information)[0] < LEAST_INFORMATION:
        raise ValueError(f"No estimate exists: the likelihood has no peak in {names}.")
    return best, np.sqrt(np.diag(np.linalg.inv(information)))
