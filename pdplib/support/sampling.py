"""A draw from a few choices, given their log weights."""

import numpy as np


def draw_index(log_weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Draw an index along the last axis, by adding Gumbel noise and taking the largest."""
    return np.argmax(log_weights + rng.gumbel(size=log_weights.shape), axis=-1)
