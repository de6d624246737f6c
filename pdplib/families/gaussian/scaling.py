"""Columns in the user's units, and on the common scale where the base measure is learned."""

from typing import NamedTuple

import numpy as np

from ...support.compiling import Array
from .base_measure import NormalInverseWishart

DECILE_RANGE = 2.563  # from the 10% to the 90% quantile of a Gaussian, in standard deviations
CONSTANT_STEP = 1e-3  # the recording step, relative to its value, given to a constant column


class Scaling(NamedTuple):
    """A value x becomes (x - centre) / unit. Only the columns that vary are sampled."""

    centres: Array
    units: Array
    varying: Array

    def restore_rows(self, rows: Array, rng: np.random.Generator) -> Array:
        """Return scaled rows in the user's units, with the constant columns back as faint noise."""
        whole = np.empty((len(rows), len(self.units)))
        whole[:, self.varying] = rows
        whole[:, ~self.varying] = rng.standard_normal((len(rows), np.sum(~self.varying)))
        return self.centres + self.units * whole

    def restore_base(self, base: NormalInverseWishart) -> NormalInverseWishart:
        """Return a base for the scaled rows as one for `restore_rows` of them."""
        dof = base.dof + np.sum(~self.varying)
        variances = self.units**2
        variances[self.varying] *= np.diag(base.scale) / base.dof
        return NormalInverseWishart(self.centres, base.kappa, dof, np.diag(dof * variances))


def blur_and_scale(X: Array, rng: np.random.Generator) -> tuple[Array, Scaling]:
    """Blur the values by a part of their recording step, so that ties form no clusters; scale."""
    steps = np.array([_recording_step(column) for column in X.T])
    varying = steps > 0
    steps[~varying] = CONSTANT_STEP * np.maximum(np.abs(X[0, ~varying]), 1)
    if not varying.any():
        varying[:] = True  # the sampler needs something to work on

    # Noise of sd s steps leaves ripples of height exp(-2 pi^2 s^2): too low for N points to show.
    noise_sds = steps * np.sqrt(np.log(max(len(X), 100) / 5)) / (2 * np.pi)
    # The stream is a new one, in case the user simulated X from the very same seed.
    noise = np.random.default_rng(rng.integers(2**63)).standard_normal(X.shape)
    blurred = X + noise_sds * noise

    low, centres, high = np.quantile(blurred, [0.1, 0.5, 0.9], axis=0, method="nearest")
    units = np.maximum((high - low) / DECILE_RANGE, noise_sds)  # an sd that is deaf to outliers
    scaled = (blurred - centres) / units
    return np.ascontiguousarray(scaled[:, varying]), Scaling(centres, units, varying)


def _recording_step(column: Array) -> float:
    """Return the lower quartile of the gaps between distinct values, or 0 for a constant."""
    gaps = np.diff(np.unique(column))
    return np.quantile(gaps, 0.25, method="lower") if len(gaps) > 0 else 0.0
