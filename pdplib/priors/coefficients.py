"""Sums over all partitions of n customers, as coefficients of a power series, by the FFT.

If a table of m weighs table(m), let g(x) be the sum over m of table(m) x^m / m!. Then the weights
of all partitions into k tables sum to n! / k! times the coefficient of x^n in g(x)^k. Summed over
k too, that is n! times the coefficient in exp(g(x)).

The FFT finds only those coefficients that are not tiny beside the largest. So we choose x = e^tilt,
and read the terms of g(x), divided by their sum, as the law of a table's size. The coefficient
follows from the chance that independent sizes total n. With the tilt at which they do so on
average, that chance is large.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, optimize

from ..support.compiling import Array, kernel

NEGLIGIBLE = 45  # nats below the largest term
# The FFT wraps totals round a circle. It is long enough to hold their whole law...
SPREADS = 24
# ...or else it is TURNS n long, and a tilt lower by DAMPING / n thins what lands on n from beyond.
TURNS = 4
DAMPING = 5
LEAST_SIGNAL = 1e-10  # a smaller share of the transform's height may be mostly rounding


class Sizes(NamedTuple):
    """The law of a table's size under one tilt."""

    tilt: float
    log_total: float  # log g(e^tilt)
    mean: float
    variance: float
    smallest: int  # the range outside which chances are negligible
    largest: int


class Circle(NamedTuple):
    """That law, wrapped round a circle and transformed."""

    chances: Array  # of the sizes from `smallest` to `largest`
    length: int
    transform: Array
    waves: Array  # the row of the inverse transform that gives the chance of the total n

    def chance_of_n(self, transform: Array) -> float:
        """Invert a total's transform at n. Return NaN if the answer is lost in rounding."""
        chance = (transform @ self.waves).real
        return chance if chance > LEAST_SIGNAL * np.abs(transform).mean() else np.nan


def log_of_powers(log_terms: Array, first: int, last: int) -> Array:
    """Return the log coefficient of x^n in g(x)^k, for k from `first` to `last`, or NaN if lost.

    `log_terms` holds log(table(m) / m!) for m = 1 .. n.
    """
    n = len(log_terms)
    values = [log_terms[-1]] if first == 1 else []
    while first + len(values) <= min(last, n - 1):
        values += _log_of_powers_on_one_circle(log_terms, first + len(values), min(last, n - 1))
    if last == n > 1:
        values.append(n * log_terms[0])
    return np.array(values)


def _log_of_powers_on_one_circle(log_terms: Array, first: int, last: int) -> list[float]:
    """Suit the tilt to k = `first`, and go on to larger k for as long as it serves."""
    n = len(log_terms)
    sizes, circle = _circle_for_tables(log_terms, first)
    values: list[float] = []
    transform = circle.transform**first
    for k in range(first, min(last, 2 * first) + 1):
        chance = circle.chance_of_n(transform)
        is_central = k * sizes.mean - n < SPREADS / 6 * np.sqrt(k * sizes.variance)
        if values and not (is_central and chance > 0):
            break
        values.append(np.log(chance) + k * sizes.log_total - n * sizes.tilt)
        transform *= circle.transform
    return values


def log_of_exponential(log_terms: Array) -> tuple[float, float]:
    """Return the log coefficient of x^n in exp(g(x)), and the mean k in it. NaN if they are lost.

    Here the number of tables is Poisson, with the mean g(x).
    """
    n = len(log_terms)
    sizes = _centred(log_terms, n, lambda sizes: sizes.log_total, guess=0.0)
    mean_count = np.exp(sizes.log_total)
    spread = np.sqrt(mean_count * (sizes.variance + sizes.mean**2))
    circle = _wrapped(log_terms, n, sizes, spread + sizes.mean)
    transform = np.exp(mean_count * (circle.transform - 1))
    chance = circle.chance_of_n(transform)
    mean_tables = mean_count * circle.chance_of_n(transform * circle.transform) / chance
    return np.log(chance) + mean_count - n * sizes.tilt, mean_tables


def draw_sizes(log_terms: Array, n_tables: int, rng: np.random.Generator) -> list[int]:
    """Draw the tables' sizes in turn, each by its own chance times that of the others' total."""
    n = len(log_terms)
    drawn: list[int] = []
    for k in range(n_tables, 1, -1):
        if k == n:
            return drawn + [1] * n
        sizes, circle = _circle_for_tables(log_terms[:n], k)
        candidates = np.arange(sizes.smallest, sizes.largest + 1)
        of_others = fft.irfft(circle.transform ** (k - 1), circle.length).clip(min=0)
        weights = circle.chances * of_others[(n - candidates) % circle.length]
        drawn.append(rng.choice(candidates, p=weights / weights.sum()))
        n -= drawn[-1]
    return drawn + [n]


def _circle_for_tables(log_terms: Array, k: int) -> tuple[Sizes, Circle]:
    n = len(log_terms)
    possible = log_terms[: n - k + 1]  # each other table has a customer
    slope = log_terms[n // k] - log_terms[n // k - 1]  # at the size of equal tables
    sizes = _centred(possible, n, lambda sizes: np.log(k), guess=-slope)
    return sizes, _wrapped(possible, n, sizes, np.sqrt(k * sizes.variance))


def _centred(log_terms: Array, n: int, log_count: Callable[[Sizes], float], guess: float) -> Sizes:
    """Return the law under which the tables hold n customers on average, but for the damping."""

    @cache
    def excess(tilt: float) -> float:
        sizes = Sizes(tilt, *_moments(log_terms, tilt))
        return log_count(sizes) + np.log(sizes.mean / n)

    near = guess
    far = guess - np.copysign(1 / n, excess(guess))
    while excess(near) * excess(far) > 0:
        near = far
        far = guess + 8 * (far - guess)
    tilt = optimize.brentq(excess, near, far, xtol=0.2 / n, maxiter=500) - DAMPING / n
    return Sizes(tilt, *_moments(log_terms, tilt))


def _wrapped(log_terms: Array, n: int, sizes: Sizes, spread: float) -> Circle:
    """`spread` is the standard deviation of the total."""
    likely = np.arange(sizes.smallest, sizes.largest + 1)
    chances = np.exp(log_terms[likely - 1] + sizes.tilt * likely - sizes.log_total)
    length = min(TURNS * n, int(SPREADS * spread) + 2 * len(likely))
    length = 2 * fft.next_fast_len(length // 2 + 1, real=True)
    transform = fft.rfft(np.bincount(likely % length, chances, length))

    turns = np.arange(len(transform)) * n % length / length
    waves = np.exp(2j * np.pi * turns) / length
    waves[1:-1] *= 2  # for the conjugates, which a real transform leaves out
    return Circle(chances, length, transform, waves)


@kernel
def _moments(log_terms: Array, tilt: float) -> tuple[float, float, float, int, int]:
    """Return the fields of `Sizes` that follow the tilt."""
    top = -np.inf
    mode = 0
    for m in range(1, len(log_terms) + 1):
        if log_terms[m - 1] + tilt * m > top:
            top = log_terms[m - 1] + tilt * m
            mode = m

    total = 0.0
    offsets = 0.0  # from the mode, so that the variance keeps its digits
    squares = 0.0
    smallest = mode
    largest = mode
    for m in range(1, len(log_terms) + 1):
        log_weight = log_terms[m - 1] + tilt * m - top
        if log_weight > -NEGLIGIBLE:
            weight = np.exp(log_weight)
            total += weight
            offsets += weight * (m - mode)
            squares += weight * (m - mode) ** 2
            smallest = min(smallest, m)
            largest = max(largest, m)
    shift = offsets / total
    return top + np.log(total), mode + shift, squares / total - shift**2, smallest, largest
