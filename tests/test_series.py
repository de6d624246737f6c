"""Our logarithm and exponential, against NumPy's."""

import numpy as np
import pytest

from pdplib.support import series
from pdplib.support.compiling import kernel


@kernel
def take_logs(values):
    for i in range(len(values)):
        values[i] = series.log(values[i])


@kernel
def take_exps(values):
    for i in range(len(values)):
        values[i] = series.exp(values[i])


@pytest.mark.parametrize(
    "values",
    [
        1 + np.geomspace(1e-16, 4, 10_000),
        np.geomspace(1, 1e308, 10_000),
        np.array([1, np.sqrt(2), 2, np.finfo(float).max, np.inf, np.nan, -np.nan] * 9),
    ],
    ids=["near one", "large", "special"],
)
def test_the_logarithm_keeps_every_digit(values):
    found = values.copy()
    take_logs(found)
    np.testing.assert_allclose(found, np.log(values), rtol=1e-15)


@pytest.mark.parametrize("reach", [1, 700])
def test_the_exponential_loses_no_more_than_the_rounding_of_its_argument(reach):
    values = np.linspace(-reach, reach, 10_001)
    found = values.copy()
    take_exps(found)
    np.testing.assert_allclose(found, np.exp(values), rtol=5e-16 * reach)
