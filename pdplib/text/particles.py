"""The particle filter of the powered Dirichlet-Hawkes process: its state, and one step.

For each document, every particle draws a cluster from its posterior, and is reweighted by the
probability that it gave the document. When a few particles hold most of the weight, they are
resampled.

Particles agree on most clusters, so they share them: a cluster is a row of a pool, and is copied
only when a particle changes one that others hold. A closed cluster's row goes back to the pool.

References
----------
Du, Farajtabar, Ahmed, Smola and Song (2015), Dirichlet-Hawkes processes with applications to
clustering continuous-time document streams.
"""

import math
from typing import NamedTuple

import numpy as np

from ..support.compiling import Array, allocating, inlined, kernel

NO_ROW = 0  # this row of the pool is the empty cluster
# A particle keeps each of its clusters at a place: the cluster's row in the pool (NO_ROW once it
# has closed), the document that founded it, and the time of its last member.
PLACE = np.dtype([("row", np.int64), ("founder", np.int64), ("last", np.float64)])
VACANT = np.array((NO_ROW, 0, -np.inf), PLACE)

LEAST_EFFECTIVE_SHARE = 0.5  # of the particles, below which they are resampled
# Floors that keep every weight positive, so that each has a logarithm.
LEAST_INTENSITY = 1e-300
LEAST_DRAW_INTENSITY = 1e-100
LEAST_DRAW_WEIGHT = 1e-200
LARGEST_EXPONENT = 600  # of a bump's tail: underflow would be slow


class Model(NamedTuple):
    """The checked settings."""

    r: float
    base_rate: float
    word_prior: float
    means: Array  # (bump,)
    sds: Array  # (bump,)
    closes: float  # the age of its last member at which a cluster closes
    forgets: float  # the age at which a document adds nothing to an intensity
    prior_draws: Array  # (bump, draw): kernel weights from the flat Dirichlet prior


class Particles(NamedTuple):
    """What differs between the particles now."""

    weights: Array  # (particle,)
    places: Array  # (place, particle) of PLACE
    recent: Array  # [j % len(recent), particle]: the place of a recent document j. 2^m long


class Pool(NamedTuple):
    """The live clusters of all the particles."""

    holders: Array  # (row,): how many hold it. A row with none is free
    pinned: Array  # (row,): 1 if the state from before this call holds it, so that it cannot change
    words: Array  # (row, word): counts, with their total in a last column
    draw_weights: Array  # (row, draw): the posterior over the prior draws
    kernel_weights: Array  # (row, bump): its mean


class History(NamedTuple):
    """What each particle did with each document. It is only ever appended to."""

    times: Array  # (document,)
    founders: Array  # (document, particle): the founder of the cluster that it joined
    kernel_weights: Array  # (document, particle, bump): that cluster's, once it had joined
    parents: Array  # (document, particle): whom the particle descends from, after this document


class Documents(NamedTuple):
    """Word counts, as the three arrays of a sparse matrix, and the random numbers to place them."""

    starts: Array
    words: Array
    counts: Array
    uniforms: Array  # (document, particle + 1): for each particle's draw, and for resampling


class Arrival(NamedTuple):
    """One document, and what all particles need to know to place it."""

    number: int
    time: float
    words: Array
    counts: Array
    bumps: Array  # (recent document, bump): what each gives now. The latest document is last
    log_likelihoods: Array  # (row,): of the words, under each row of the pool


@allocating
def advance(
    model: Model,
    particles: Particles,
    pool: Pool,
    history: History,
    documents: Documents,
    first: int,
) -> int:
    """Filter documents, numbered from `first`, while there is room. Return how many were done."""
    n_particles = len(particles.weights)
    for n_done in range(len(documents.starts) - 1):
        number = first + n_done
        time = history.times[number]
        free_rows = np.flatnonzero(pool.holders[1:] == 0) + 1
        # Particles fill their places from the first, so each has a vacancy if the last is old.
        last_place_in_use = time - particles.places[-1]["last"].max() <= model.forgets
        if len(free_rows) < n_particles or last_place_in_use:
            return n_done

        entries = slice(documents.starts[n_done], documents.starts[n_done + 1])
        words = documents.words[entries]
        counts = documents.counts[entries]
        oldest = np.searchsorted(history.times[:number], time - model.forgets)
        felt = bumps(model, time - history.times[oldest:number])
        log_likelihoods = np.zeros(len(pool.holders))
        _write_log_likelihoods(model.word_prior, pool, words, counts, log_likelihoods)
        arrival = Arrival(number, time, words, counts, felt, log_likelihoods)

        uniforms = documents.uniforms[n_done]
        log_weights = np.log(particles.weights)
        for particle in range(n_particles):
            log_weights[particle] += _place(
                model,
                particles,
                pool,
                history,
                arrival,
                particle,
                free_rows[particle],
                uniforms[particle],
            )
        weights, _ = _normalised(log_weights)
        particles.weights[:] = weights
        effective_size = 1 / np.sum(weights * weights)
        if effective_size < LEAST_EFFECTIVE_SHARE * n_particles:
            history.parents[number] = _resample(particles, pool, uniforms[-1])
    return len(documents.starts) - 1


@allocating
def bumps(model: Model, ages: Array) -> Array:
    """Return each Gaussian bump's density at each age: an array (age, bump)."""
    z = (ages[:, None] - model.means) / model.sds
    return np.exp(-np.minimum(z * z / 2, LARGEST_EXPONENT)) / (model.sds * math.sqrt(2 * math.pi))


@inlined
def _write_log_likelihoods(
    prior: float, pool: Pool, words: Array, counts: Array, out: Array
) -> None:
    """Write the Dirichlet-multinomial log probability of a document under each row in use."""
    n_words = pool.words.shape[1] - 1
    length = counts.sum()
    for row in range(len(pool.holders)):
        if row != NO_ROW and pool.holders[row] == pool.pinned[row]:
            continue
        log_p = -_log_rising(pool.words[row, -1] + prior * n_words, length)
        for entry, word in enumerate(words):
            log_p += _log_rising(pool.words[row, word] + prior, counts[entry])
        out[row] = log_p


@inlined
def _log_rising(start: float, n: int) -> float:
    """Return the log of start (start + 1) ... (start + n - 1)."""
    if n == 1:  # as for most words of a document
        return math.log(start)
    return math.lgamma(start + n) - math.lgamma(start)


@allocating
def _place(
    model: Model,
    particles: Particles,
    pool: Pool,
    history: History,
    arrival: Arrival,
    particle: int,
    free_row: int,
    uniform: float,
) -> float:
    """Draw the document's cluster in one particle, and return its log probability there."""
    places = particles.places[:, particle]
    recent = particles.recent[:, particle]
    excitations = _excitations(recent, arrival, len(places))
    log_prior = _log_joining_weights(model, pool, places, excitations, arrival.time)
    vacant = np.argmax(arrival.time - places["last"] > model.forgets)
    log_prior[vacant] = math.log(model.base_rate)
    excitations[vacant] = 0.0

    _, log_prior_total = _normalised(log_prior)
    posterior, log_total = _normalised(log_prior + arrival.log_likelihoods[places["row"]])
    place = _pick(posterior, uniform)

    cluster = places[place]
    if cluster["row"] == NO_ROW:
        cluster["founder"] = arrival.number
    cluster["last"] = arrival.time
    cluster["row"] = _own_row(pool, cluster["row"], free_row)
    _add_document(model, pool, cluster["row"], arrival, excitations[place])
    recent[arrival.number % len(recent)] = place

    history.founders[arrival.number, particle] = cluster["founder"]
    history.kernel_weights[arrival.number, particle] = pool.kernel_weights[cluster["row"]]
    history.parents[arrival.number, particle] = particle
    return log_total - log_prior_total


@allocating
def _excitations(recent: Array, arrival: Arrival, n_places: int) -> Array:
    """Sum the recent documents' bumps by place: an array (place, bump)."""
    n_recent, n_bumps = arrival.bumps.shape
    oldest = arrival.number - n_recent
    excitations = np.zeros((n_places, n_bumps))
    for j in range(n_recent):
        place = recent[(oldest + j) & (len(recent) - 1)]  # as %, but faster
        for bump in range(n_bumps):
            excitations[place, bump] += arrival.bumps[j, bump]
    return excitations


@allocating
def _log_joining_weights(
    model: Model, pool: Pool, places: Array, excitations: Array, time: float
) -> Array:
    """Close the clusters that are too old, and return r log intensity for the others."""
    log_weights = np.full(len(places), -np.inf)
    for place, cluster in enumerate(places):
        if cluster["row"] == NO_ROW:
            continue
        if time - cluster["last"] > model.closes:
            pool.holders[cluster["row"]] -= 1
            cluster["row"] = NO_ROW
        else:
            intensity = pool.kernel_weights[cluster["row"]] @ excitations[place]
            log_weights[place] = model.r * math.log(intensity + LEAST_INTENSITY)
    return log_weights


@inlined
def _own_row(pool: Pool, row: int, free_row: int) -> int:
    """Return a row with this cluster that nobody else holds, copying it if need be."""
    if row != NO_ROW and pool.holders[row] == 1:
        return row
    pool.holders[row] -= 1
    pool.holders[free_row] = 1
    _copy(pool.words[row], pool.words[free_row])
    _copy(pool.draw_weights[row], pool.draw_weights[free_row])
    return free_row


@inlined
def _copy(source: Array, destination: Array) -> None:
    for j in range(len(source)):
        destination[j] = source[j]


@allocating
def _add_document(model: Model, pool: Pool, row: int, arrival: Arrival, excitation: Array) -> None:
    for entry, word in enumerate(arrival.words):
        pool.words[row, word] += arrival.counts[entry]
        pool.words[row, -1] += arrival.counts[entry]
    # Weigh each prior draw by the intensity that it gives now. A founder leaves them equal.
    intensities = excitation @ model.prior_draws + LEAST_DRAW_INTENSITY
    weights = pool.draw_weights[row] * intensities
    pool.draw_weights[row] = np.maximum(weights / weights.sum(), LEAST_DRAW_WEIGHT)
    pool.kernel_weights[row] = model.prior_draws @ pool.draw_weights[row]


@allocating
def _resample(particles: Particles, pool: Pool, uniform: float) -> Array:
    """Resample systematically, and return each new particle's parent."""
    n_particles = len(particles.weights)
    parents = _pick(particles.weights, (np.arange(n_particles) + uniform) / n_particles)
    particles.weights[:] = 1 / n_particles
    particles.places[:] = particles.places[:, parents]
    particles.recent[:] = particles.recent[:, parents]
    count_holders(particles, pool)
    return parents


@kernel
def count_holders(particles: Particles, pool: Pool) -> None:
    """Set `pool.holders` from the particles' places and the pins."""
    for row in range(len(pool.holders)):
        pool.holders[row] = pool.pinned[row]
    for cluster in particles.places.flat:
        pool.holders[cluster["row"]] += 1


@allocating
def _normalised(log_weights: Array) -> tuple[Array, float]:
    """Return the weights as shares, and the log of their sum."""
    top = log_weights.max()
    weights = np.exp(log_weights - top)
    total = weights.sum()
    return weights / total, top + math.log(total)


@allocating
def _pick(chances: Array, uniforms: Array | float) -> Array:
    ends = np.cumsum(chances)
    return np.searchsorted(ends[:-1], uniforms * ends[-1], side="right")


@kernel
def trace_back(parents: Array, lineage: Array) -> None:
    """Given particles in lineage[-1], fill in which ancestor of theirs placed each document."""
    for number in range(len(lineage) - 2, -1, -1):
        for line in range(lineage.shape[1]):
            lineage[number, line] = parents[number, lineage[number + 1, line]]
