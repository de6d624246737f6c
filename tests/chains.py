"""Chains made by hand, for tests of single moves."""

from copy import deepcopy

import numpy as np

from pdplib.mcmc.chain import Chain, Model


def make_chain(prior, parts, labels, seed=0):
    """`parts` pairs each family with a frame of its columns."""
    rng = np.random.default_rng(seed)
    families = [deepcopy(family) for family, _ in parts]
    rows = [family.prepare(frame, rng) for family, (_, frame) in zip(families, parts, strict=True)]
    model = Model.of(prior, families, rows).subset(np.arange(len(labels)))
    return Chain(model, labels, model.first_bases(labels, rng), rng)


def run(chain, moves, n_steps):
    """Make the moves in turn, `n_steps` times, and return the labels after each turn."""
    draws = np.empty((n_steps, chain.model.n_rows), int)
    for draw in draws:
        for move in moves:
            move.step(chain)
        draw[:] = chain.partition.labels
    return draws
