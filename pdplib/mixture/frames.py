"""Tables as users hold them: DataFrames, arrays, masked arrays and lists."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from ..families.numbers import column_as_numbers
from ..support.compiling import Array


def as_table(X: Any) -> pd.DataFrame | Array:
    """Return a DataFrame or a plain array, with rows and columns. A masked cell becomes a gap."""
    if isinstance(X, np.ma.MaskedArray) and X.ndim == 2:
        X = pd.DataFrame(X)
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # or NumPy would turn numbers beside text into text
    if not isinstance(X, pd.DataFrame):
        return check_array(X, dtype=None, ensure_all_finite=False)
    if X.empty:
        raise ValueError(f"X must have a row and a column, got shape {X.shape}.")
    return X


def as_frame(X: Any) -> pd.DataFrame:
    """Return `as_table` as a DataFrame."""
    table = as_table(X)
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).infer_objects()


def with_all_columns(points: Any, columns: pd.Index) -> pd.DataFrame:
    """Return points as a table with these columns. Those that were left out are all gaps."""
    if isinstance(points, pd.Series):
        points = points.to_frame(columns[0] if len(columns) == 1 else points.name)
    if isinstance(points, dict):
        points = pd.DataFrame({name: np.atleast_1d(values) for name, values in points.items()})
    if not isinstance(points, pd.DataFrame):
        is_flat = np.ndim(points) < 2
        frame = as_frame(np.reshape(points, (-1, 1)) if is_flat else points)
        if frame.shape[1] != len(columns):
            raise ValueError(
                f"An array of points must have all {len(columns)} columns. To give only some, name "
                f"them, as in {{{columns.tolist()[0]!r}: values}}."
            )
        return frame.set_axis(columns, axis=1)

    unknown = [name for name in points if name not in columns]
    if unknown:
        raise ValueError(f"points has the columns {unknown}, which are not among {list(columns)}.")
    return points if points.columns.equals(columns) else points.reindex(columns=columns)


def check_columns(estimator: Any, table: pd.DataFrame | Array, reset: bool) -> None:
    """Note a table's columns as scikit-learn does, or check them against those noted."""
    if isinstance(table, pd.DataFrame) and any(isinstance(name, str) for name in table):
        table = table.set_axis([str(name) for name in table], axis=1)  # it refuses a mix of types
    validate_data(estimator, table, reset=reset, skip_check_array=True)


def as_integers(values: pd.Series, dtype: Any) -> pd.Series:
    """Return the nearest whole numbers that this dtype can hold."""
    limits = np.iinfo(dtype.type)
    most = np.nextafter(float(limits.max), 0)  # as a float, the limit itself may round up
    return pd.Series(column_as_numbers(values).clip(limits.min, most).round()).astype(dtype)


def filled(column: pd.Series, rows: Array, guesses: pd.Series) -> pd.Series:
    """Fill a column's gaps from guesses at some rows. It keeps its dtype if it can."""
    is_gap = column.isna().to_numpy()[rows] & guesses.notna().to_numpy()
    if not is_gap.any():
        return column
    values = guesses[is_gap]
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories(
            pd.Index(values.unique()).difference(column.cat.categories)
        )
    elif column.dtype.kind in "iu":
        values = as_integers(values, column.dtype)
    elif column.dtype.kind == "f" and values.dtype.kind in "iuf":
        values = values.astype(column.dtype)
    elif values.dtype != column.dtype:
        column = column.astype(object)
    column = column.copy()
    column.iloc[rows[is_gap]] = values.to_numpy()
    return column.infer_objects()
