"""A move that keeps the partition, and redraws the gaps of each row.

The sweep does this as it goes. This move is for the end of a fit, to suit the hidden values to a
summary partition in which no chain need ever have been. The weights are left to `RedrawBase`.
"""

import numpy as np

from ..support.compiling import kernel
from .chain import Chain, Move, Report
from .state import State


class RedrawHidden(Move):
    """Draw each row's gaps given its cluster's other rows."""

    name = "hidden"

    def step(self, chain: Chain) -> Report:
        _redraw(chain.state, chain.rng)
        return Report(proposed=chain.model.n_rows, accepted=chain.model.n_rows)


@kernel
def _redraw(state: State, rng: np.random.Generator) -> None:
    for i, k in enumerate(state.partition.labels):
        state.take_out(i)
        state.clusters.free_hidden(k, i)
        state.clusters.draw_hidden(k, i, rng)
        state.clusters.add(k, i)
