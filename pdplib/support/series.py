"""A logarithm and an exponential in plain arithmetic, which the compiler does for many at once.

Predictions and the particle filter take them by the million. The usual functions work on one number
at a time: always in a kernel, and in NumPy too unless the processor has AVX-512.

Each splits off a power of two, through the bits of a float, and sums a series for the rest.
"""

import numpy as np
from scipy.special import factorial

from .compiling import Array, inlined

FRACTION_BITS = 52  # of a float, below its exponent
BITS_OF_ONE = np.float64(1).view(np.int64)
BITS_OF_ROOT_HALF = np.sqrt(0.5).view(np.int64)
LOG_TWO = np.log(2)
# Coefficients, with the highest power first. Any further term would be lost in rounding.
LOG_SERIES = 2 / np.arange(19, 0, -2)
EXP_SERIES = 1 / factorial(np.arange(13, -1, -1))


@inlined
def log(x: float) -> float:
    """Return log x for x >= 1, or x itself if that is infinite or NaN."""
    bits = np.float64(x).view(np.int64)
    doublings = (bits - BITS_OF_ROOT_HALF) >> FRACTION_BITS
    rest = np.int64(bits - (doublings << FRACTION_BITS)).view(np.float64)  # from 0.71 to 1.41
    s = (rest - 1) / (rest + 1)  # so that log(rest) = 2 (s + s^3 / 3 + s^5 / 5 + ...)
    log_rest = s * _polynomial(LOG_SERIES, s * s)
    return np.int32(doublings) * LOG_TWO + log_rest if x < np.inf else x


@inlined
def exp(x: float) -> float:
    """Return exp x, for x from -700 to 700."""
    doublings = np.rint(x * (1 / LOG_TWO))
    rest = x - doublings * LOG_TWO  # from -0.35 to 0.35
    bits = BITS_OF_ONE + (np.int64(np.int32(doublings)) << FRACTION_BITS)
    return _polynomial(EXP_SERIES, rest) * np.int64(bits).view(np.float64)


@inlined
def _polynomial(coefficients: Array, x: float) -> float:
    """Horner's rule."""
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total
