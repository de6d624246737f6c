"""What is hidden of a row, while it is reseated: the values in its gaps, and its weight.

Both were drawn to suit the row's present cluster. Held fixed, they would pin it there. So the sweep
frees them, chooses a cluster without them, and draws them anew. The symbols are those of
clusters.py.

**Gaps** are integrated out. Any of a Student vector's coordinates are again Student. Let v be x - m
with 0 in the G gaps, u = W v, and B the gaps' columns of W. Factor B'B = L L', and let y solve
L y = B'u. Then the observed coordinates have

    distance = u'u - y'y,    log det = log det(Psi) + log det(L L'),    power less G / 2.

Given them, the gaps are Student too, about the point that makes the whole distance least.

**The weight** is Gamma(t / 2, b / 2) a priori (see tails.py). That cannot be integrated out in
closed form, so we change variables. Under cluster k write

    w = g / (b + d_k),

where d_k is the row's squared distance in that cluster's standard deviations. Under any cluster g
is then nearly chi-square, so to hold g fixed pins nothing. The step is an exact Gibbs step given g.
The prior density of w, times dw / dg, is proportional to w^(t / 2) exp(-b w / 2).
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...support.compiling import inlined
from ..clusters import EMPTY, UNSEATED

# Rows of `GaussianClusters.work`.
OFFSET = 0  # v
WHITE = 1  # u
SOLUTION = 2  # y
GAP_COLUMNS = 3
HELD = 4  # g, in its first entry
CONSTANT = 5  # likewise, the terms of `log_observed` that are the same for every cluster
FACTOR = 6  # L takes the rows from here on

LEAST_PIVOT = 1e-14  # of a diagonal entry of B'B: a smaller one is rounding

Clusters = Any  # GaussianClusters, whose module imports this one


class Observed(NamedTuple):
    """A row's observed coordinates, as one cluster sees them."""

    n_gaps: int
    distance: float
    log_det: float


@inlined
def free(clusters: Clusters, old: int, i: int) -> None:
    """Note g for a row that has been taken out of cluster `old`."""
    if clusters.tail_dof == np.inf:
        return
    t = clusters.tail_dof
    seen = observe(clusters, max(old, EMPTY), i)
    shape = (t + clusters.means.shape[1] - seen.n_gaps) / 2  # of g / 2, which is nearly a gamma
    g = 2 * shape if old == UNSEATED else clusters.weight(i) * _divisor(clusters, old, seen)
    clusters.work[HELD, 0] = g
    # The sweep needs no more. But with this, `log_observed` is nearly that of the values alone.
    log_normaliser = t / 2 * np.log(clusters.tail_rate / 2) - math.lgamma(t / 2)
    log_density_of_log_g = shape * np.log(g / 2) - g / 2 - math.lgamma(shape)
    clusters.work[CONSTANT, 0] = log_normaliser - log_density_of_log_g


@inlined
def log_observed(clusters: Clusters, k: int, i: int) -> float:
    """Return the log density of the row's observed values under cluster k, given g."""
    seen = observe(clusters, k, i)
    if seen.n_gaps == 0 and clusters.tail_dof == np.inf:
        return clusters.log_density_at(k, seen.distance)
    shrink = clusters.scalars[k]["shrink"]
    log_prior = 0.0
    if clusters.tail_dof < np.inf:
        weight = clusters.work[HELD, 0] / _divisor(clusters, k, seen)
        shrink = clusters.shrink_for(k, weight)
        log_prior = (clusters.tail_dof * np.log(weight) - clusters.tail_rate * weight) / 2
        log_prior += clusters.work[CONSTANT, 0]
    log_gamma = clusters.log_gamma(k, clusters.means.shape[1] - seen.n_gaps)
    return log_prior + log_gamma + log_student(clusters, k, seen, shrink)


@inlined
def draw(clusters: Clusters, k: int, i: int, rng: np.random.Generator) -> None:
    """Set the row's weight and draw its gaps, for cluster k."""
    if clusters.is_simple():
        return
    n_columns = clusters.means.shape[1]
    seen = observe(clusters, k, i)
    if clusters.tail_dof < np.inf:
        clusters.rows[i, n_columns] = clusters.work[HELD, 0] / _divisor(clusters, k, seen)
    if seen.n_gaps == 0:
        return
    shrink = clusters.shrink_for(k, clusters.weight(i))
    chi_square = 2 * rng.standard_gamma(clusters.scalars[k]["power"] - seen.n_gaps / 2)
    spread = np.sqrt((1 / shrink + seen.distance) / chi_square)
    for gap in range(seen.n_gaps):
        clusters.work[SOLUTION, gap] += spread * rng.standard_normal()
    fill_gaps(clusters, k, i, seen.n_gaps)


@inlined
def _divisor(clusters: Clusters, k: int, seen: Observed) -> float:
    """Return b + d_k."""
    cluster = clusters.scalars[k]
    student_dof = 2 * cluster["power"] - clusters.means.shape[1]
    return clusters.tail_rate + student_dof * cluster["shrink"] * seen.distance


@inlined
def log_student(clusters: Clusters, k: int, seen: Observed, shrink: float) -> float:
    """Return the predictive of clusters.py, less log_gamma, for the observed coordinates alone."""
    n_observed = clusters.means.shape[1] - seen.n_gaps
    power = clusters.scalars[k]["power"] - seen.n_gaps / 2
    log_peak = n_observed / 2 * np.log(shrink / np.pi) - seen.log_det / 2
    return log_peak - power * np.log(1 + shrink * seen.distance)


@inlined
def observe(clusters: Clusters, k: int, i: int) -> Observed:
    """Integrate out a row's gaps, if it has any."""
    n_columns = clusters.means.shape[1]
    for flag in range(n_columns + 1, clusters.rows.shape[1]):
        if clusters.rows[i, flag] == 1:
            return _observe_with_gaps(clusters, k, i)
    return Observed(0, clusters.distance(k, i), clusters.scalars[k]["log_det"])


@inlined
def _observe_with_gaps(clusters: Clusters, k: int, i: int) -> Observed:
    """L and y are left in the work space, for `fill_gaps`."""
    n_columns = clusters.means.shape[1]
    log_det = clusters.scalars[k]["log_det"]
    work = clusters.work
    whitener = clusters.whiteners[k]

    n_gaps = 0
    distance = 0.0
    for a in range(n_columns):
        if clusters.rows[i, n_columns + 1 + a] == 1:
            work[GAP_COLUMNS, n_gaps] = a
            work[OFFSET, a] = 0.0
            n_gaps += 1
        else:
            work[OFFSET, a] = clusters.rows[i, a] - clusters.means[k, a]
        white = 0.0
        for b in range(a + 1):
            white += whitener[a, b] * work[OFFSET, b]
        work[WHITE, a] = white
        distance += white * white

    for gap in range(n_gaps):
        log_det += np.log(_extend_factor(clusters, k, gap))
        distance -= work[SOLUTION, gap] ** 2
    return Observed(n_gaps, max(distance, 0.0), log_det)


@inlined
def _extend_factor(clusters: Clusters, k: int, gap: int) -> float:
    """Add a gap's row to L and its entry to y, by Cholesky's method. Return the squared pivot."""
    work = clusters.work
    whitener = clusters.whiteners[k]
    factor = work[FACTOR:]
    column = int(work[GAP_COLUMNS, gap])
    below = range(column, len(whitener))  # where this column of W is not zero

    pivot = 0.0
    solution = 0.0
    for a in below:
        pivot += whitener[a, column] ** 2
        solution += whitener[a, column] * work[WHITE, a]
    least_pivot = LEAST_PIVOT * pivot
    for earlier in range(gap):
        earlier_column = int(work[GAP_COLUMNS, earlier])
        entry = 0.0
        for a in below:
            entry += whitener[a, column] * whitener[a, earlier_column]
        for j in range(earlier):
            entry -= factor[gap, j] * factor[earlier, j]
        entry /= factor[earlier, earlier]
        factor[gap, earlier] = entry
        pivot -= entry * entry
        solution -= entry * work[SOLUTION, earlier]

    pivot = max(pivot, least_pivot)
    factor[gap, gap] = np.sqrt(pivot)
    work[SOLUTION, gap] = solution / factor[gap, gap]
    return pivot


@inlined
def fill_gaps(clusters: Clusters, k: int, i: int, n_gaps: int) -> None:
    """Put m - inverse(L') y in the gaps: their centre, unless noise has been added to y."""
    work = clusters.work
    factor = work[FACTOR:]
    for gap in range(n_gaps - 1, -1, -1):
        for later in range(gap + 1, n_gaps):
            work[SOLUTION, gap] -= factor[later, gap] * work[SOLUTION, later]
        work[SOLUTION, gap] /= factor[gap, gap]
        column = int(work[GAP_COLUMNS, gap])
        clusters.rows[i, column] = clusters.means[k, column] - work[SOLUTION, gap]
