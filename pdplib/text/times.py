"""A user's times and kernels, checked and turned into numbers."""

from typing import Any

import numpy as np
import pandas as pd

from ..support.checks import check_real
from ..support.compiling import Array

# Within these bounds no density or age in the filter can overflow.
SHORTEST = 1e-100
LONGEST = 1e100


def check_kernels(kernel_means: Any, kernel_sds: Any) -> tuple[Array, Array]:
    """Return the lags and widths of Gaussian bumps. One width may serve for all."""
    means = [
        check_real("kernel_means", m, 0, LONGEST, "both") for m in np.ravel(kernel_means).tolist()
    ]
    sds = [
        check_real("kernel_sds", sd, SHORTEST, LONGEST, "both")
        for sd in np.ravel(kernel_sds).tolist()
    ]
    if len(means) == 0 or len(sds) not in (1, len(means)):
        raise ValueError(f"Expected kernel_sds for {len(means)} kernel_means, got {len(sds)}.")
    return np.array(means), np.full(len(means), sds)


def time_since(origin: Any, times: Any, unit: float = 1.0) -> Array:
    """Return the spans from `origin`, or from the first time if it is None. Dates give seconds."""
    try:
        index = pd.Index(times)
        start = index[0] if origin is None else origin
        with np.errstate(over="ignore", invalid="ignore"):
            if index.dtype == float:  # the common case, which NumPy does faster
                spans = index.to_numpy() - start
            else:
                spans = _spans(index, start)
            elapsed = spans / unit
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(f"times must be all numbers or all datetimes: {error}") from None
    finite = np.isfinite(elapsed)
    if not finite.all():
        raise ValueError(f"times is missing or infinite at index {finite.argmin()}.")
    return elapsed


def _spans(index: pd.Index, start: Any) -> Array:
    if index.dtype.kind == "u":  # a difference may be negative
        index = index.astype(np.int64)
    spans = index - start
    if spans.dtype.kind == "m":
        spans = spans / pd.Timedelta(seconds=1)
    return spans.to_numpy(float, na_value=np.nan)


def check_arrivals(elapsed: Array, n_documents: int, latest: float) -> None:
    """Require a time for each document, in order, and none before the `latest` so far."""
    if len(elapsed) != n_documents:
        raise ValueError(f"Expected times for {n_documents} documents, got {len(elapsed)}.")
    goes_back = np.diff(elapsed, prepend=latest) < 0
    if goes_back.any():
        raise ValueError(f"times must be sorted, but index {goes_back.argmax()} goes back in time.")
