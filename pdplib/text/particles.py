"""The particles: which clusters each holds, how it chooses among them, and how they are resampled.

Resampling soon leaves a filter's particles with one ancestor, so they agree about the past whether
or not the data do. Hence there are several filters, and none takes particles from another.
"""

import math
from typing import NamedTuple

import numpy as np

from ..support import series
from ..support.compiling import Array, allocating, inlined, kernel
from .pool import copy_into, dot

LEAST_EFFECTIVE_SHARE = 0.5  # of a filter's particles, below which they are resampled
LEAST_TOTAL = 1e-250  # of weights that have lost no digits to underflow
LEAST_LOG_WEIGHT = -700.0  # beside the largest: far below that total, and just above underflow


class Particles(NamedTuple):
    """What differs between the particles now. Those of a filter are neighbours."""

    weights: Array  # (particle,), with a sum of 1 in each filter
    places: Array  # (particle, place): NO_ROW, and then the rows of its live clusters
    n_places: Array  # (particle,): how many are in use


class Scaled(NamedTuple):
    """Weights, divided by the largest so that they do not overflow."""

    logs: Array
    log_largest: float
    values: Array


@inlined
def close_old_clusters(
    particles: Particles, last_times: Array, earliest: float, holders: Array
) -> None:
    """Drop the clusters whose last member came before `earliest`. Count who holds the others."""
    for particle, places in enumerate(particles.places):
        n_kept = 0
        for row in places[: particles.n_places[particle]]:
            if last_times[row] >= earliest:
                places[n_kept] = row
                n_kept += 1
                holders[row] += 1
        particles.n_places[particle] = n_kept


@allocating
def choose_places(
    particles: Particles, log_priors: Array, log_posteriors: Array, uniforms: Array
) -> tuple[Array, Array]:
    """Draw a place in each particle, given two weights for each row of the pool.

    Also return the log probability that each particle gave the document.
    """
    priors = _scaled(log_priors)
    posteriors = _scaled(log_posteriors)
    places = np.empty(len(uniforms), np.int64)
    log_evidences = np.empty(len(uniforms))
    all_ends = np.empty(particles.places.shape[1])
    for particle, n_places in enumerate(particles.n_places):
        rows = particles.places[particle, :n_places]
        ends = all_ends[:n_places]
        log_prior_total = _accumulate(priors, rows, ends)
        log_evidences[particle] = _accumulate(posteriors, rows, ends) - log_prior_total
        places[particle] = _pick(ends, uniforms[particle])
    return places, log_evidences


@allocating
def _scaled(logs: Array) -> Scaled:
    log_largest = logs.max()
    values = np.empty(len(logs))
    for j in range(len(logs)):
        values[j] = series.exp(max(logs[j] - log_largest, LEAST_LOG_WEIGHT))
    return Scaled(logs, log_largest, values)


@inlined
def _accumulate(weights: Scaled, rows: Array, ends: Array) -> float:
    """Write running sums in proportion to these rows' weights. Return the log of their total."""
    total = 0.0
    for place, row in enumerate(rows):
        total += weights.values[row]
        ends[place] = total
    if total > LEAST_TOTAL:
        return weights.log_largest + math.log(total)

    # Another particle's cluster dwarfs all of these, so they need a scale of their own.
    log_largest = -np.inf
    for row in rows:
        log_largest = max(log_largest, weights.logs[row])
    total = 0.0
    for place, row in enumerate(rows):
        total += math.exp(weights.logs[row] - log_largest)
        ends[place] = total
    return log_largest + math.log(total)


@inlined
def _pick(ends: Array, uniform: float) -> int:
    target = uniform * ends[-1]
    n_passed = 0
    for j in range(len(ends) - 1):
        n_passed += int(ends[j] <= target)
    return n_passed


@allocating
def reweight(weights: Array, log_evidences: Array, filter_size: int) -> None:
    """Multiply each particle's weight by its evidence, and normalise within each filter."""
    log_weights = np.log(weights) + log_evidences
    for first in range(0, len(weights), filter_size):
        members = slice(first, first + filter_size)
        values = _scaled(log_weights[members]).values
        copy_into(values / values.sum(), weights[members])


@allocating
def resample(particles: Particles, filter_size: int, uniforms: Array, parents: Array) -> None:
    """Resample, systematically, each filter that needs it. Write each particle's parent."""
    copy_into(np.arange(len(parents)), parents)
    for first in range(0, len(parents), filter_size):
        members = slice(first, first + filter_size)
        weights = particles.weights[members]
        if 1 / dot(weights, weights) >= LEAST_EFFECTIVE_SHARE * filter_size:
            continue
        ends = np.cumsum(weights)
        places = particles.places[members].copy()
        n_places = particles.n_places[members].copy()
        weights[:] = 1 / filter_size
        parent = 0
        for child in range(filter_size):
            target = (child + uniforms[first]) / filter_size
            while parent < filter_size - 1 and ends[parent] <= target:
                parent += 1
            parents[first + child] = first + parent
            particles.n_places[first + child] = n_places[parent]
            copy_into(places[parent], particles.places[first + child])


@kernel
def trace_back(parents: Array, lineage: Array) -> None:
    """Given particles in lineage[-1], fill in which ancestor of theirs placed each document."""
    for number in range(len(lineage) - 2, -1, -1):
        for line in range(lineage.shape[1]):
            lineage[number, line] = parents[number, lineage[number + 1, line]]
