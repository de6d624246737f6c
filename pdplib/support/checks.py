"""Checks of arguments, whose errors name the argument."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

Seed = int | np.random.Generator | np.random.RandomState | None


def as_generator(random_state: Seed) -> np.random.Generator:
    """Return a Generator without touching NumPy's global state."""
    if isinstance(random_state, np.random.RandomState):
        random_state = int(random_state.randint(2**31))
    return np.random.default_rng(random_state)


def is_law(value: Any) -> bool:
    """Whether this is a law from scipy.stats, of its older kind or its newer."""
    return hasattr(value, "ppf") or hasattr(value, "icdf")


def check_real(
    name: str, value: Any, low: float = -np.inf, high: float = np.inf, closed: str = "neither"
) -> float:
    """Return `value` if it is a number between the bounds. `closed` is as for pandas.Interval."""
    allowed = pd.Interval(low, high, closed)
    if is_law(value):
        raise ValueError(f"{name} must be a number here. Only a mixture's prior can take a law.")
    if not isinstance(value, Real) or float(value) not in allowed:
        raise ValueError(f"{name} must be a number in {allowed}, got {value!r}.")
    return float(value)


def check_count(name: str, value: Any, least: int = 1, most: float = np.inf) -> int:
    """Return `value` if it is an integer from `least` to `most`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, got {value!r}.")
    check_limit(name, int(value), most)
    return int(value)


def check_limit(name: str, size: float, limit: float) -> None:
    """Refuse a job that is past one of the library's stated limits."""
    if size > limit:
        raise ValueError(f"{name} is {size:,.0f}, past the limit of {limit:,.0f}.")
