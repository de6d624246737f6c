"""Every method works on a table of any mix of columns, however small or full of gaps."""

import numpy as np
import pandas as pd
import pytest

from pdplib import InfiniteMixture

from .tables import spending

COLUMNS = {
    "gaussian": lambda rng, n: rng.normal(size=n),
    "huge": lambda rng, n: 1e18 + 1e9 * rng.normal(size=n),
    "skewed": lambda rng, n: -rng.lognormal(0, 3, n),
    "wild": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "spike": spending,
    "capped": lambda rng, n: rng.normal(size=n).clip(-0.5, 0.5),
    "counts": lambda rng, n: rng.poisson(30, n),
    "bytes": lambda rng, n: rng.integers(256, size=n, dtype=np.uint8),
    "nullable": lambda rng, n: pd.array(rng.integers(50, size=n), "Int32"),
    "halves": lambda rng, n: rng.normal(size=n).astype(np.float16),
    "constant": lambda rng, n: np.full(n, 2.5),
    "yes or no": lambda rng, n: rng.random(n) < 0.3,
    "text": lambda rng, n: rng.choice(["a", "$b$", "", "nan"], n),
    "category": lambda rng, n: pd.cut(rng.random(n), [0, 0.3, 1, 2]),
    "anything": lambda rng, n: rng.choice(np.array([1, "one", True, 2.5], object), n),
    "day": lambda rng, n: pd.date_range("2020", periods=n, tz="UTC"),
}


def any_table(rng):
    n = rng.choice([1, 2, 5, 40, 200])
    names = rng.choice(list(COLUMNS), rng.integers(1, 6), replace=False)
    columns = [pd.Series(COLUMNS[name](rng, n), name=name) for name in names]
    columns = [column.mask(rng.random(n) < rng.choice([0, 0, 0.2, 0.9])) for column in columns]
    return pd.concat([pd.Series(rng.normal(size=n), name="x"), *columns], axis=1)


@pytest.mark.filterwarnings("ignore:These columns are left out")
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(50))
def test_any_table(seed):
    table = any_table(np.random.default_rng(seed))
    if seed % 2 and table.iloc[:, 1:].select_dtypes("number").notna().any(axis=None):
        table = table.iloc[:, 1:]
    model = InfiniteMixture(n_chains=1, n_sweeps=16, random_state=0).fit(table)
    used = table.loc[:, model.families_ != "ignored"]

    assert np.isfinite(model.score_samples(table)).all()
    np.testing.assert_allclose(model.predict_proba(table).sum(axis=1), 1)
    assert model.summary()["size"].sum() == len(table)
    filled = model.impute(table)[used.columns]
    assert filled.notna().all(axis=None)
    assert (filled.astype(object) == used.astype(object))[used.notna()].all(axis=None)
    assert np.isfinite(model.score_samples(model.sample(20))).all()
