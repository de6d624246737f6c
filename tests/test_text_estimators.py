"""scikit-learn's own checks of the two text models.

The checks pass fractions, and no times. So the subclasses here round the one and supply the other.
"""

import numpy as np
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from pdplib import PoweredDirichletHawkes, PoweredLDA


def rounded(X):
    """Round floats away from zero, in the same container. Leave all else for the model to judge."""
    if sparse.issparse(X):
        return X.tocsr().ceil().asformat(X.format)
    values = np.asarray(X)
    try:
        values = values.astype(float) if values.dtype == object else values
    except TypeError:
        return X
    if values.dtype.kind != "f":
        return X
    return np.copysign(np.ceil(np.abs(values)), values)


def in_turn(X):
    return np.arange(X.shape[0] if sparse.issparse(X) else len(np.asarray(X)))


class RoundingLDA(PoweredLDA):
    def _checked_counts(self, X, reset):
        return super()._checked_counts(rounded(X), reset)


class ClockedHawkes(PoweredDirichletHawkes):
    def fit(self, X, y=None, times=None):
        return super().fit(rounded(X), times=in_turn(X))

    def partial_fit(self, X, y=None):
        latest = self.times_[-1] if hasattr(self, "times_") else 0
        return super().partial_fit(rounded(X), times=latest + 1 + in_turn(X))


def do_not_apply(estimator):
    return {"check_clustering": "It clusters points with negative coordinates."}


@parametrize_with_checks(
    [RoundingLDA(n_sweeps=5), ClockedHawkes()], expected_failed_checks=do_not_apply
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
