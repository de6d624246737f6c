"""The arguments of a prior that are given as laws, and their draw given a partition.

Each has a *place* on the real line: the log odds that its law falls below it. Whatever the law,
a place is logistic a priori, so one sampler serves them all without tuning.

References
----------
Neal (2003), Slice sampling.
"""

from collections.abc import Callable
from copy import copy
from inspect import signature
from numbers import Real
from typing import Any

import numpy as np
from scipy import optimize
from scipy.special import expit, log_expit

from ..support.checks import is_law
from ..support.compiling import Array
from .base import PartitionPrior
from .weights import reseating_weights

STEP = 2.0  # of the slice sampler: about a logistic law's standard deviation
FURTHEST_PLACE = 700  # beyond it a tail's chance is not a float
FURTHEST_FIRST_PLACE = 8


class Unknowns:
    """The arguments of a prior that are to be learned.

    Attributes
    ----------
    laws : dict
        By the argument's name. It is empty if nothing is learned.
    """

    def __init__(self, prior: PartitionPrior) -> None:
        self.prior = prior
        self.laws = {}
        for name, argument in signature(type(prior)).parameters.items():
            is_a_number = name in ("alpha", "r") or isinstance(argument.default, Real)
            if is_a_number and is_law(getattr(prior, name, None)):
                self.laws[name] = getattr(prior, name)
        for name in self.laws:
            self._check_range(name)

    def middle(self) -> PartitionPrior:
        """Return the prior with each unknown at its median."""
        prior = self.prior
        for name in self.laws:
            prior = self.moved(prior, name, 0.0)
        return prior

    def moved(self, prior: PartitionPrior, name: str, place: float) -> PartitionPrior:
        """Return a copy of a prior, with one argument at this place in its law."""
        prior = copy(prior)
        setattr(prior, name, _value_at(self.laws[name], place))
        return prior

    def likeliest_place(self, prior: PartitionPrior, name: str, sizes: Array) -> float:
        """Return a place that suits tables of these sizes, from which to start."""
        log_density = self._log_density(prior, name, sizes)
        found = optimize.minimize_scalar(
            lambda place: -log_density(place),
            bounds=(-FURTHEST_FIRST_PLACE, FURTHEST_FIRST_PLACE),
            options={"xatol": 1 / sizes.sum()},  # about the least width of the posterior of r
        )
        return found.x

    def next_place(
        self, prior: PartitionPrior, name: str, place: float, sizes: Array, rng: np.random.Generator
    ) -> float:
        """Make one slice sampling step: widen an interval past the slice, then shrink it."""
        log_density = self._log_density(prior, name, sizes)
        level = log_density(place) - rng.standard_exponential()
        low = place - STEP * rng.random()
        high = low + STEP
        while log_density(low) > level:
            low -= STEP
        while log_density(high) > level:
            high += STEP

        while True:
            proposed = rng.uniform(low, high)
            if log_density(proposed) >= level:
                return proposed
            if proposed < place:
                low = proposed
            else:
                high = proposed

    def _log_density(self, prior: PartitionPrior, name: str, sizes: Array) -> Callable:
        """The partition's probability must be whole: its normaliser depends on the argument."""

        def log_density(place: float) -> float:
            if abs(place) > FURTHEST_PLACE:
                return -np.inf
            log_logistic = log_expit(place) + log_expit(-place)
            return log_logistic + self.moved(prior, name, place).log_reseating(sizes)

        return log_density

    def _check_range(self, name: str) -> None:
        """Try both tails now, or a value that the prior refuses might end a fit at any time."""
        for place in -30, 30:
            try:
                reseating_weights(self.moved(self.middle(), name, place), 2, 1)
            except (ValueError, TypeError) as error:
                raise ValueError(f"The law of {name} does not suit this prior: {error}") from error


def _value_at(law: Any, place: float) -> float:
    """Work from the nearer tail, where the chance keeps its digits."""
    is_newer_kind = hasattr(law, "icdf")
    if place < 0:
        quantile = law.icdf if is_newer_kind else law.ppf
    else:
        quantile = law.iccdf if is_newer_kind else law.isf
    value = float(quantile(expit(-abs(place))))
    return value or np.finfo(float).tiny  # a vague law for alpha rounds to 0, which is refused
