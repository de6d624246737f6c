"""The clusters that a fit keeps, on the sampler's scale: densities, guesses at gaps, and draws.

They come from many states of the chains, so each has its own base and its own tails. The symbols
are those of clusters.py and tails.py.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ...support import lanes, series
from ...support.compiling import Array, kernel
from ...support.lanes import LANES, store
from . import hidden
from .clusters import SCALARS, GaussianClusters, new_block
from .learning import bartlett
from .rows import pack

GAUSSIAN_DOF = 1e6  # at which Student's t stands for a Gaussian


class Posteriors(NamedTuple):
    """The normal-inverse-Wishart posteriors of some clusters."""

    means: Array  # m
    whiteners: Array  # W
    kappas: Array
    dofs: Array  # nu
    tail_dofs: Array  # t
    mean_weights: Array  # t / b, or 1 without tails


def posteriors_of(clusters: GaussianClusters, slots: Array) -> Posteriors:
    """Return a copy of the clusters in these slots."""
    scalars = clusters.scalars[slots]
    has_tails = clusters.tail_dof < np.inf
    mean_weight = clusters.tail_dof / clusters.tail_rate if has_tails else 1.0
    return Posteriors(
        means=clusters.means[slots],
        whiteners=clusters.whiteners[slots],
        kappas=clusters.kappa_0 + scalars["weight_sum"],
        dofs=clusters.dof_0 + scalars["n"],
        tail_dofs=np.full(len(slots), clusters.tail_dof),
        mean_weights=np.full(len(slots), mean_weight),
    )


def marginals(posteriors: Posteriors, columns: list[int]) -> Posteriors:
    """Return the posteriors of some columns: a block of Psi, and nu less one for each other."""
    roots = _roots(posteriors)[:, columns]
    whiteners = np.tril(np.linalg.inv(np.linalg.cholesky(roots @ roots.mT)))
    n_dropped = posteriors.means.shape[1] - len(columns)
    means = posteriors.means[:, columns]
    return posteriors._replace(means=means, whiteners=whiteners, dofs=posteriors.dofs - n_dropped)


def covariances(posteriors: Posteriors) -> Array:
    """Return the inverse of each cluster's mean precision."""
    roots = _roots(posteriors)
    return roots @ roots.mT / posteriors.dofs[:, None, None]


def _roots(posteriors: Posteriors) -> Array:
    """Return R with R R' = Psi."""
    return np.linalg.inv(posteriors.whiteners.mT).mT  # upper triangular, so nothing is pivoted


def predictives(posteriors: Posteriors) -> GaussianClusters:
    """Return each cluster's law of a new row.

    Without tails that is exactly Student's t. With them it is a mixture over the new row's weight,
    for which we take the one Student law whose 1 / degrees of freedom is the sum of the two.
    """
    own_dofs = posteriors.dofs - posteriors.means.shape[1] + 1
    dofs = 1 / (1 / own_dofs + 1 / posteriors.tail_dofs)
    shrinks = posteriors.kappas / (posteriors.kappas + 1)
    shrinks *= own_dofs / dofs * posteriors.mean_weights
    return _students(posteriors.means, posteriors.whiteners, dofs, shrinks)


def drawn(posteriors: Posteriors, rng: np.random.Generator) -> GaussianClusters:
    """Return each cluster's law of a row, given a draw of its centre and its covariance."""
    # Turned end for end, Bartlett's factor B is lower triangular with B'B Wishart.
    factors = bartlett(posteriors.dofs, posteriors.means.shape[1], rng).mT[:, ::-1, ::-1]
    whiteners = factors @ posteriors.whiteners
    means = np.ascontiguousarray(posteriors.means)
    centres = rng.standard_normal(means.shape)
    _unwhiten(whiteners, means, np.arange(len(means)), 1 / np.sqrt(posteriors.kappas), centres)
    dofs = posteriors.tail_dofs.clip(max=GAUSSIAN_DOF)
    return _students(centres, whiteners, dofs, posteriors.mean_weights / dofs)


def _students(means: Array, whiteners: Array, dofs: Array, shrinks: Array) -> GaussianClusters:
    """Hold Student laws as clusters, so that the sampler's code can measure distances from them."""
    n_columns = means.shape[1]
    scalars = np.zeros(len(means), SCALARS)
    scalars["power"] = (dofs + n_columns) / 2
    scalars["shrink"] = shrinks
    scalars["log_det"] = -2 * np.log(whiteners.diagonal(axis1=1, axis2=2)).sum(axis=1)
    scalars["log_peak"] = gammaln(scalars["power"]) - gammaln(dofs / 2) - scalars["log_det"] / 2
    scalars["log_peak"] += n_columns / 2 * np.log(shrinks / np.pi)
    return GaussianClusters(
        rows=np.empty((0, n_columns)),
        means=np.ascontiguousarray(means),
        whiteners=np.ascontiguousarray(whiteners),
        scalars=scalars,
        half_gammas=np.empty(0),
        by_size=np.empty((0, 2)),
        kappa_0=np.nan,
        dof_0=np.nan,
        tail_dof=np.nan,
        tail_rate=np.nan,
        diagonal_base=False,
        work=np.empty((hidden.FACTOR + n_columns, n_columns)),
    )


def log_densities(students: GaussianClusters, values: Array, extra: Array | float = 0.0) -> Array:
    """Return the log density (row, law) of each row's observed values, plus its `extra` term.

    NaN marks a gap.
    """
    extras = np.zeros(len(values)) + extra
    by_law = np.empty((len(students.means), len(values)))  # as the lanes run
    _write_complete(_over(students, values), new_block(students), lanes.zeros(1), by_law)
    _take_logs(students.scalars, extras, by_law)

    log_p = by_law.T
    has_gaps = np.isnan(log_p[:, 0])
    if has_gaps.any():
        log_p_of_those = np.ascontiguousarray(log_p[has_gaps])
        _write_with_gaps(_over(students, pack(values[has_gaps])), log_p_of_those)
        log_p[has_gaps] = log_p_of_those + extras[has_gaps, None]
    return log_p


def filled(students: GaussianClusters, k: int, values: Array) -> Array:
    """Return the values, with each gap at its centre under law k given the rest of its row."""
    rows = pack(values.copy())
    _fill_rows(_over(students, rows), k)
    return rows[:, : values.shape[1]]


def draw_values(students: GaussianClusters, laws: Array, rng: np.random.Generator) -> Array:
    """Draw a row from each of these laws: a Gaussian over the root of a chi-square."""
    n_columns = students.means.shape[1]
    chi_squares = rng.chisquare(2 * students.scalars["power"][laws] - n_columns)
    stretches = 1 / np.sqrt(students.scalars["shrink"][laws] * chi_squares)
    values = rng.standard_normal((len(laws), n_columns))
    _unwhiten(students.whiteners, students.means, laws, stretches, values)
    return values


def _over(students: GaussianClusters, rows: Array) -> GaussianClusters:
    """Give them other rows, and a work space of their own in case other threads predict too."""
    rows = np.require(rows, requirements=["C_CONTIGUOUS", "WRITEABLE"])
    return students._replace(rows=rows, work=np.empty_like(students.work))


@kernel
def _write_complete(students: GaussianClusters, block: Array, distances: Array, out: Array) -> None:
    """Write 1 + shrink * d in out[law, row]. A row with a gap gets NaN."""
    for start in range(0, out.shape[1], LANES):
        width = min(LANES, out.shape[1] - start)
        for lane in range(width):
            students.put_in_block(start + lane, block, lane)
        for k in range(len(out)):
            shrink = students.scalars[k]["shrink"]
            store(distances, 0, 1.0 + shrink * students.block_distances(k, block))
            stretch = out[k, start:]
            for lane in range(width):
                stretch[lane] = distances[0, lane]


@kernel
def _take_logs(scalars: Array, extras: Array, out: Array) -> None:
    """Turn each 1 + shrink * d in out[law, row] into a log density."""
    for k in range(len(out)):
        log_peak = scalars[k]["log_peak"]
        power = scalars[k]["power"]
        for i in range(len(extras)):
            out[k, i] = log_peak - power * series.log(out[k, i]) + extras[i]


@kernel
def _write_with_gaps(students: GaussianClusters, out: Array) -> None:
    for i in range(out.shape[0]):
        for k in range(out.shape[1]):
            seen = hidden.observe(students, k, i)
            if seen.n_gaps == 0:  # the NaN came of an overflow
                continue
            law = students.scalars[k]
            log_gamma = math.lgamma(law["power"] - seen.n_gaps / 2)
            log_gamma -= math.lgamma(law["power"] - students.means.shape[1] / 2)
            out[i, k] = log_gamma + hidden.log_student(students, k, seen, law["shrink"])


@kernel
def _fill_rows(students: GaussianClusters, k: int) -> None:
    for i in range(len(students.rows)):
        hidden.fill_gaps(students, k, i, hidden.observe(students, k, i).n_gaps)


@kernel
def _unwhiten(whiteners: Array, means: Array, laws: Array, stretches: Array, values: Array) -> None:
    """Replace each row u by m + stretch * v, where W v = u, for its own law's m and W."""
    # Each column waits for those before it, so a batch of rows is solved side by side.
    for start in range(0, len(laws), LANES):
        batch = range(start, min(start + LANES, len(laws)))
        for a in range(values.shape[1]):
            for i in batch:
                weights = whiteners[laws[i], a]
                rest = values[i, a]
                for b in range(a):
                    rest -= weights[b] * values[i, b]
                values[i, a] = rest / weights[a]
        for i in batch:
            for a in range(values.shape[1]):
                values[i, a] = means[laws[i], a] + stretches[i] * values[i, a]
