"""What kind of column this is, judged as a person would from its values."""

import datetime
import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..families.numbers import column_as_numbers
from ..support.compiling import Array

MOST_LEVELS = 10  # numbers with no more distinct values are categories, if they repeat
MOST_SCALE_POINTS = 20  # and with no more they are a scale, on which no value is a spike
LEAST_SPIKE_SHARE = 0.1
SPIKE_HEIGHT = 10  # times the count of the values around it
SURPRISE = 10  # an event expected this often by chance, which never happens, is a rule
ID_NAME = re.compile(r"(^|[\W_])(?i:id|key|index|unnamed)($|[\W_])|[a-z]I[dD]$")


class Kind(NamedTuple):
    """How a column is modelled, or why it is not."""

    name: str  # "numeric", "categorical" or "ignored"
    reason: str = ""


NUMERIC = Kind("numeric")
CATEGORICAL = Kind("categorical")


def kind_of(column: pd.Series, n_distinct_rows: int, is_only_column: bool) -> Kind:
    """Judge a column of a table that has so many distinct rows."""
    is_gap = pd.isna(column.array)
    n_values = len(column) - is_gap.sum()
    if n_values == 0:
        return Kind("ignored", "all gaps")
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return CATEGORICAL
    n_named = min(n_values, n_distinct_rows)  # copies of a row repeat its identifier
    if column.dtype.kind not in "iuf":
        kind = _kind_of_objects(column[~is_gap], n_named)
        if kind:
            return kind

    numbers = np.unique(column_as_numbers(column)[~is_gap])
    if is_only_column or not np.isfinite(numbers).all():
        return NUMERIC  # categories form clusters only by going together; and inf is an error
    if len(numbers) <= min(MOST_LEVELS, max(n_values / 3, 2)):
        return CATEGORICAL
    if len(numbers) == n_named and _are_identifiers(numbers, column.name):
        return Kind("ignored", "identifiers")
    return NUMERIC


def _kind_of_objects(values: pd.Series, n_named: int) -> Kind | None:
    """Judge text, dates and other objects. Return None if they are numbers, or are meant to be."""
    if all(_is_date(value) for value in values.iloc[:: len(values) // 5 + 1]):
        return Kind("ignored", "dates")
    try:
        distinct = pd.Series(values.unique(), dtype=object)
    except TypeError:  # a cell holds a list or a dict, which the reading of numbers will name
        return None
    n_numbers = pd.to_numeric(distinct, errors="coerce").notna().sum()
    n_words = len(distinct) - n_numbers
    has_stray_words = n_numbers > min(MOST_LEVELS, len(values) / 2) and n_numbers >= 3 * n_words
    if n_words == 0 or has_stray_words:
        return None
    if len(distinct) > max(MOST_LEVELS, n_named / 2):
        return Kind("ignored", "text that seldom repeats")
    return CATEGORICAL


def _is_date(value: object) -> bool:
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta | pd.Period):
        return True
    if not isinstance(value, str):
        return isinstance(value, np.datetime64)
    if re.fullmatch(r"\d\d?([/.-])\d\d?\1\d\d( .*)?|\d\d?:\d\d(:\d\d)?", value):
        return True  # a short year, or a time of day, at which pandas does not guess
    with warnings.catch_warnings(action="ignore"):  # that the day comes first
        pattern = guess_datetime_format(value) or ""
    is_number = value.replace(".", "", 1).isdigit()
    return "%Y" in pattern and pattern != "%Y" and not is_number


def _are_identifiers(numbers: Array, name: object) -> bool:
    """Whether sorted numbers, none of which repeats, look like names."""
    if np.any(numbers != np.round(numbers)):
        return False
    steps = np.diff(numbers)
    ties_by_chance = np.sum(1 / steps) / 2  # had they been drawn independently
    is_counting = len(numbers) > MOST_LEVELS and np.all(steps == steps[0])
    return bool(is_counting or ties_by_chance > SURPRISE or ID_NAME.search(str(name)))


def find_spikes(numbers: Array) -> Array:
    """Return the values, such as zero in a column of spending, that tower over their neighbours."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    is_scale = len(values) <= MOST_SCALE_POINTS and np.median(counts) > 1
    if is_scale:
        return values[:0]
    spikes = []
    for j in np.flatnonzero(counts >= max(LEAST_SPIKE_SHARE * counts.sum(), SPIKE_HEIGHT)):
        around = counts[max(j - 3, 0) : j + 4]
        if counts[j] >= SPIKE_HEIGHT * np.median(around):
            spikes.append(values[j])
    return np.array(spikes)


def as_yes_or_no(column: pd.Series) -> Array | None:
    """Return a column of booleans, or of 0 and 1, as booleans."""
    if column.dtype.kind not in "biuf" or column.hasnans:
        return None
    numbers = column.to_numpy(float)
    return numbers == 1 if np.all((numbers == 0) | (numbers == 1)) else None


def count_dummies(columns: list[Array]) -> int:
    """Count the leading yes-or-no columns that spell out one category, as `get_dummies` does.

    No two of them are ever yes together, and that is no accident.
    """
    n_yes = np.zeros(len(columns[0]), int)
    overlaps_by_chance = 0.0
    n_columns = 0
    for column in columns:
        if np.any(column & (n_yes > 0)) or not column.any():
            break
        overlaps_by_chance += column.mean() * n_yes.sum()
        n_yes += column
        n_columns += 1
    is_rule = n_yes.all() or overlaps_by_chance > SURPRISE
    return n_columns if is_rule and n_columns > 1 else 0
