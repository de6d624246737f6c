"""How the chapters print a mean with its error, and show a function of the library."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats


def with_error(value: float, error: float, digits: int = 3, sign: bool = False) -> str:
    """Write a value with its standard error in units of the last digit, as in 0.868(4).

    Parameters
    ----------
    value, error : float
        An error of NaN, as from a single run, is left out.
    digits : int
        After the decimal point.
    sign : bool
        Whether a positive value shows its plus.
    """
    text = f"{value:{'+' if sign else ''}z,.{digits}f}"
    if np.isnan(error):
        return text
    return f"{text}({error * 10**digits:.0f})"


def mean_with_error(values: ArrayLike, digits: int = 3, sign: bool = False) -> str:
    """Return `with_error` for the mean of independent values."""
    values = np.asarray(values, dtype=float)
    error = stats.sem(values) if len(values) > 1 else np.nan
    return with_error(values.mean(), error, digits, sign)


def or_nan(results: pd.Series) -> dict[Any, float]:
    """Return results by their setting, with NaN for any setting that was not run.

    A sentence can then quote a setting, though a reader may take it out of the grid.
    """
    return defaultdict(lambda: np.nan, results.to_dict())


class Source:
    """The code of some functions, shown when it is the last expression of a cell."""

    def __init__(self, *functions: Callable) -> None:
        self.code = "\n\n".join(inspect.getsource(function) for function in functions)

    def __repr__(self) -> str:
        return self.code

    def _repr_markdown_(self) -> str:
        return f"````python\n{self.code}````"
