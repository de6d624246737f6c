"""One step of the particle filters of the powered Dirichlet-Hawkes process.

For each document, every particle draws a cluster from its posterior, and is reweighted by the
probability that it gave the document. When a few particles of a filter hold most of its weight,
they are resampled.

References
----------
Du, Farajtabar, Ahmed, Smola and Song (2015), Dirichlet-Hawkes processes with applications to
clustering continuous-time document streams.
"""

import math
from typing import NamedTuple

import numpy as np

from ..support.compiling import Array, allocating, inlined
from ..support.lanes import prefetch
from .particles import Particles, choose_places, close_old_clusters, resample, reweight
from .pool import NO_ROW, Pool, add_words, copy_into, copy_row, dot, give_columns, learn_kernel
from .timing import Kernels, add_excitations, bumps, extend_chain
from .word_prior import Text, WordPrior, best_concentration, log_predictive, score_candidates

LEAST_INTENSITY = 1e-300  # so that each has a logarithm
LOOK_AHEAD = 2  # rows: about as long as memory takes to answer

# Why `advance` stopped.
DONE = 0
NEEDS_PLACES = 1
NEEDS_COLUMNS = 2
NEEDS_ROWS = 3


class Model(NamedTuple):
    """The checked settings."""

    r: float
    base_rate: float
    kernels: Kernels
    filter_size: int  # its number of particles


class History(NamedTuple):
    """What each particle did with each document. It is only ever appended to."""

    times: Array  # (document,)
    ticks: Array  # (document,)
    tick_times: Array  # (tick,)
    links: Array  # (document, particle) of LINK
    founders: Array  # (document, particle): the founder of the cluster that it joined
    kernel_weights: Array  # (document, particle, bump): that cluster's, once it had joined
    parents: Array  # (document, particle): whom the particle descends from, after this document


class State(NamedTuple):
    """All that a document changes."""

    particles: Particles
    pool: Pool
    prior: WordPrior
    history: History


class Documents(NamedTuple):
    """Word counts, as the three arrays of a sparse matrix, and the random numbers to place them."""

    starts: Array
    words: Array
    counts: Array
    uniforms: Array  # (document, 2, particle): for each particle's draw, and for resampling


class Arrival(NamedTuple):
    """One document, and what each row of the pool makes of it."""

    number: int
    text: Text
    excitations: Array  # (row, bump): the sum of its members' bumps
    log_priors: Array  # (row,): its weight in the seating rule
    log_posteriors: Array  # (row,): that times the probability of the words


@allocating
def advance(
    model: Model, state: State, pinned: Array, documents: Documents, first: int
) -> tuple[int, int]:
    """Filter documents, numbered from `first`. Return how many were done, and why no more.

    The `pinned` rows of the pool are left as they are.
    """
    particles, pool, prior, history = state
    for n_done, uniforms in enumerate(documents.uniforms):
        number = first + n_done
        entries = slice(documents.starts[n_done], documents.starts[n_done + 1])
        words = documents.words[entries]
        if particles.n_places.max() == particles.places.shape[1]:
            return n_done, NEEDS_PLACES
        if not give_columns(pool, words):
            return n_done, NEEDS_COLUMNS
        shares = prior.frequencies[words] / prior.total
        text = Text(pool.columns[words], documents.counts[entries], shares)

        time = _set_tick(history, number, model.kernels.tick)
        holders = np.zeros(len(pool.totals), np.int64)
        close_old_clusters(particles, pool.last_times, time - model.kernels.closes, holders)
        arrival = _weigh_rows(model, state, holders, number, text)
        places, log_evidences = choose_places(
            particles, arrival.log_priors, arrival.log_posteriors, uniforms[0]
        )
        rows = np.array([particles.places[p, places[p]] for p in range(len(places))])
        new_rows = _rows_to_write(rows, holders, pinned)
        if len(new_rows) == 0:
            return n_done, NEEDS_ROWS

        reweight(particles.weights, log_evidences, model.filter_size)
        if len(prior.concentrations) > 1:
            row = rows[_witness(particles.weights, number, model.filter_size)]
            score_candidates(prior, text, pool.words[row], pool.totals[row])
        _seat(model, state, arrival, places, new_rows)
        resample(particles, model.filter_size, uniforms[1], history.parents[number])
    return len(documents.uniforms), DONE


@inlined
def _set_tick(history: History, number: int, tick_length: float) -> float:
    """Give a document the present tick or a new one, and return the time of that tick."""
    tick = history.ticks[number - 1] if number > 0 else -1
    if tick < 0 or history.times[number] - history.tick_times[tick] > tick_length:
        tick += 1
        history.tick_times[tick] = history.times[number]
    history.ticks[number] = tick
    return history.tick_times[tick]


@allocating
def _weigh_rows(model: Model, state: State, holders: Array, number: int, text: Text) -> Arrival:
    """Work out, once for all its holders, each cluster's claim on a document."""
    past = state.history.tick_times[: state.history.ticks[number] + 1]
    oldest = np.searchsorted(past, past[-1] - model.kernels.forgets)
    felt = bumps(model.kernels, past[-1] - past[oldest:])
    arrival = Arrival(
        number=number,
        text=text,
        excitations=np.zeros(state.pool.kernel_weights.shape),
        log_priors=np.full(len(holders), -np.inf),
        log_posteriors=np.full(len(holders), -np.inf),
    )
    held = np.flatnonzero(holders)
    _write_log_priors(model, state, held, felt, arrival)
    _write_log_posteriors(state.pool, best_concentration(state.prior), held, arrival)
    return arrival


@allocating
def _write_log_priors(
    model: Model, state: State, held: Array, felt: Array, arrival: Arrival
) -> None:
    pool = state.pool
    tick = state.history.ticks[arrival.number]
    links = state.history.links.reshape(-1)
    arrival.log_priors[NO_ROW] = math.log(model.base_rate)
    rows = held[1:]  # the first is NO_ROW, which every particle holds
    add_excitations(links, pool.last_links[rows], rows.copy(), felt, tick, arrival.excitations)
    for row in rows:
        intensity = dot(pool.kernel_weights[row], arrival.excitations[row])
        arrival.log_priors[row] = model.r * math.log(intensity + LEAST_INTENSITY)


@inlined
def _write_log_posteriors(pool: Pool, concentration: float, held: Array, arrival: Arrival) -> None:
    for place, row in enumerate(held):
        later = held[min(place + LOOK_AHEAD, len(held) - 1)]
        for column in arrival.text.columns:
            prefetch(pool.words, later * pool.words.shape[1] + column)
        log_words = log_predictive(arrival.text, pool.words[row], pool.totals[row], concentration)
        arrival.log_posteriors[row] = arrival.log_priors[row] + log_words


@allocating
def _rows_to_write(chosen: Array, holders: Array, pinned: Array) -> Array:
    """Return, by row, where a chosen cluster goes with its new member. Or nothing, if no room.

    It stays in its row only if all who hold it have chosen it.
    """
    takers = np.zeros_like(holders)
    for row in chosen:
        takers[row] += 1
    new_rows = np.arange(len(holders))
    free = np.flatnonzero((holders == 0) & ~pinned)
    to_copy = np.flatnonzero((takers > 0) & (pinned | (takers < holders)))
    if len(free) < len(to_copy):
        return new_rows[:0]
    for n_copied, row in enumerate(to_copy):
        new_rows[row] = free[n_copied]
    return new_rows


@inlined
def _witness(weights: Array, number: int, filter_size: int) -> int:
    """Return the particle whose choice teaches the word prior: each filter's heaviest in turn."""
    first = number * filter_size % len(weights)
    return first + int(np.argmax(weights[first : first + filter_size]))


@allocating
def _seat(model: Model, state: State, arrival: Arrival, places: Array, new_rows: Array) -> None:
    """Add the document to each chosen cluster, once, and record it for each particle."""
    particles, pool, _, history = state
    number = arrival.number
    tick = history.ticks[number]
    links = history.links.reshape(-1)
    is_done = np.zeros(len(new_rows), np.bool_)
    work = np.empty(pool.draw_weights.shape[1])
    for particle, place in enumerate(places):
        old_row = particles.places[particle, place]
        row = new_rows[old_row]
        if not is_done[row]:
            is_done[row] = True
            if row != old_row:
                copy_row(pool, old_row, row)
            if old_row == NO_ROW:
                pool.founders[row] = number
            link = number * len(places) + particle
            extend_chain(links, pool.last_links[row], link, tick)
            pool.last_links[row] = link
            pool.last_times[row] = history.tick_times[tick]
            add_words(pool, row, arrival.text)
            learn_kernel(pool, row, model.kernels, arrival.excitations[old_row], work)

        if old_row == NO_ROW:
            place = particles.n_places[particle]
            particles.n_places[particle] += 1
        particles.places[particle, place] = row
        history.founders[number, particle] = pool.founders[row]
        copy_into(pool.kernel_weights[row], history.kernel_weights[number, particle])
