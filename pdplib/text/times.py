"""A user's times and kernels, checked and turned into numbers."""

import re
from datetime import timedelta
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from ..support.checks import check_real
from ..support.compiling import Array

# Within these bounds no density or age in the filter can overflow.
SHORTEST = 1e-100
LONGEST = 1e100
YEAR_FIRST = re.compile(r"\s*\d{4}[-/]\d")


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


def read_times(times: Any) -> pd.Index:
    """Return numbers, datetimes or timedeltas, from any of the ways in which they are held."""
    try:
        index = pd.Index(times)
        if isinstance(index, pd.CategoricalIndex):
            index = pd.Index(np.asarray(index))
        if isinstance(index, pd.PeriodIndex):
            return index.to_timestamp()
        if isinstance(index, pd.DatetimeIndex) or index.dtype.kind in "biufm":
            return index
        return _from_objects(index.astype(object))
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"times must be all numbers or all datetimes: {error}") from None


def _from_objects(objects: pd.Index) -> pd.Index:
    known = objects.dropna()
    if all(isinstance(value, timedelta | np.timedelta64) for value in known):
        return pd.to_timedelta(objects)
    if all(isinstance(value, Number) for value in known):
        return pd.Index(pd.to_numeric(objects))

    stamps = [_as_timestamp(value) for value in objects]
    zones = [stamp.tz for stamp in stamps if stamp is not pd.NaT]
    if all(zone is None for zone in zones):
        return pd.DatetimeIndex(stamps)
    if any(zone is None for zone in zones):
        raise ValueError("some have a time zone, and some have none.")
    # Offsets may differ, as they do across a change to summer time.
    return pd.to_datetime(stamps, utc=True).tz_convert(zones[0])


def _as_timestamp(value: Any) -> pd.Timestamp:
    if isinstance(value, Number) and not pd.isna(value):
        raise ValueError(f"{value!r} is a number, and others are not.")
    if isinstance(value, str) and not YEAR_FIRST.match(value):  # or day and month could be swapped
        raise ValueError(f"{value!r} is not written as 2024-03-31. Convert it with pd.to_datetime.")
    if isinstance(value, pd.Period):
        return value.to_timestamp()
    return pd.Timestamp(str(value) if isinstance(value, str) else value)  # which refuses np.str_


def time_since(origin: Any, times: pd.Index, unit: float = 1.0) -> Array:
    """Return the spans from `origin` to what `read_times` gave. Dates give seconds."""
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            if times.dtype == float:  # the common case, which NumPy does faster
                spans = times.to_numpy() - origin
            else:
                spans = _spans(times, origin)
            elapsed = spans / unit
    except (TypeError, ValueError) as error:
        message = f"times must be all numbers or all datetimes, like the first ({origin}): {error}"
        raise ValueError(message) from None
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


def times_after(origin: Any, spans: Array) -> pd.Index:
    """Undo `time_since`, to within rounding."""
    if isinstance(origin, pd.Timestamp | pd.Timedelta):
        return origin + pd.TimedeltaIndex(np.round(spans * 1e6).astype("timedelta64[us]"))
    return pd.Index(origin + spans)


def check_arrivals(elapsed: Array, latest: float) -> None:
    """Require times in order, and none before the `latest` so far."""
    goes_back = np.diff(elapsed, prepend=latest) < 0
    if goes_back.any():
        raise ValueError(f"times must be sorted, but index {goes_back.argmax()} goes back in time.")
