"""One numbering for the clusters of a partition."""

from typing import Any

import numpy as np
import pandas as pd


def relabel(labels: Any) -> np.ndarray:
    """Number any hashable labels 0, 1, ... in order of first appearance."""
    if getattr(labels, "ndim", 1) != 1:
        raise ValueError(f"labels must be one-dimensional, got shape {labels.shape}.")
    if not hasattr(labels, "dtype"):
        labels = pd.Series(list(labels))
    codes, _ = pd.factorize(labels)
    if (codes < 0).any():
        raise ValueError(f"labels has a missing value at index {codes.argmin()}.")
    return codes
