"""Columns as floats, however they were held. An error names the column and the value."""

import numpy as np
import pandas as pd

from ..support.compiling import Array

LARGEST_VALUE = 1e100  # its square, summed over any table, is still a float


def as_numbers(table: pd.DataFrame | Array) -> Array:
    """Return an array (row, column) of floats, with NaN for each gap."""
    if isinstance(table, np.ndarray) and table.dtype.kind in "biuf":
        values = table.astype(float, copy=False)
    else:
        values = _frame_as_numbers(pd.DataFrame(table))

    if np.fmax(np.fmax.reduce(values, None), -np.fmin.reduce(values, None)) > LARGEST_VALUE:
        row, j = np.argwhere(np.abs(values) > LARGEST_VALUE)[0]
        raise ValueError(
            f"Column {pd.DataFrame(table).columns.tolist()[j]!r} holds {values[row, j]}, past the "
            "limit of 1e100. If that marks a gap, use NaN."
        )
    return values


def _frame_as_numbers(frame: pd.DataFrame) -> Array:
    if all(dtype.kind in "biuf" for dtype in frame.dtypes):
        return frame.to_numpy(float, na_value=np.nan)
    return np.column_stack([column_as_numbers(column) for _, column in frame.items()])


def column_as_numbers(column: pd.Series) -> Array:
    """Return one column as floats. Numbers may be held as objects or as text."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(float, na_value=np.nan)
    cells = column.to_numpy(object, na_value=np.nan)
    numbers = np.empty(len(cells))
    for i, cell in enumerate(cells):
        try:
            numbers[i] = float(cell)
        except (TypeError, ValueError) as error:
            advice = "If it marks a gap, use NaN, as with na_values in pandas.read_csv"
            message = f"Column {column.name!r} should be numbers, but holds {cell!r}. {advice}"
            raise type(error)(f"{message} ({error}).") from None
    return numbers
