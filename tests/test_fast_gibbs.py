"""The Gaussian's fast sweep against the plain one, and its clusters against SciPy."""

import numpy as np
import pytest
from scipy import stats

from pdplib import Gaussian, NormalInverseWishart, PitmanYorProcess, PoweredDirichletProcess, paper
from pdplib.families.clusters import EMPTY, refill
from pdplib.families.gaussian.fitted import log_densities
from pdplib.mcmc.fast_gibbs import FastGibbs
from pdplib.mcmc.gibbs import Gibbs
from pdplib.partitions.labels import relabel

from . import reference as ref
from .chains import make_chain
from .examples import BLOBS, GROUPS
from .helpers import class_name


def paper_chain(dataset, prior):
    model = paper.mixture(0, dataset, r=1)
    points, _ = paper.load(dataset)
    labels = relabel(np.random.default_rng(0).integers(model.init, size=len(points)))
    return make_chain(prior, [(Gaussian(model.base), points)], labels)


def assert_same_chain(make):
    fast = make()
    plain = make()
    fast_report = FastGibbs(8).step(fast)
    assert Gibbs(8).step(plain) == fast_report
    assert fast_report.accepted > 0
    np.testing.assert_array_equal(fast.labels, plain.labels)
    assert fast.log_joint() == pytest.approx(plain.log_joint())


@pytest.mark.parametrize("dataset", ["iris", "wine", "breast_cancer", "grid"])
@pytest.mark.parametrize(
    "prior", [PoweredDirichletProcess(1, 0), PitmanYorProcess(5, 0.9)], ids=class_name
)
def test_the_bounds_never_change_a_decision(dataset, prior):
    assert_same_chain(lambda: paper_chain(dataset, prior))


@pytest.mark.parametrize("alpha", [1e-300, 1e3, 1e305])
@pytest.mark.parametrize("dof", [1.5, 1e10])
def test_nor_with_an_outlier_extreme_weights_or_more_clusters_than_slots(alpha, dof):
    points = np.vstack([BLOBS[1:], [1e5, 0]])
    base = NormalInverseWishart(np.zeros(2), 0.01, dof, dof * np.eye(2))
    parts = [(Gaussian(base), points)]
    prior = PoweredDirichletProcess(alpha, 0.5)
    assert_same_chain(lambda: make_chain(prior, parts, np.arange(150) % 3))


@pytest.mark.parametrize("dataset", ["iris", "breast_cancer"])
def test_densities_match_scipy_after_thousands_of_sweeps(dataset):
    chain = paper_chain(dataset, PoweredDirichletProcess(1, 0))
    FastGibbs(3000).step(chain)  # with no refill, so that any drift shows
    points, _ = paper.load(dataset)
    found = log_densities(chain.state.clusters, points)
    for k in chain.partition.choices():
        centre, shape, df = ref.student(points[chain.partition.labels == k], chain.bases[0])
        unit = np.sqrt(np.diag(shape))  # SciPy takes so ill-scaled a matrix for singular
        law = stats.multivariate_t(centre / unit, shape / np.outer(unit, unit), df)
        expected = law.logpdf(points / unit) - np.log(unit).sum()
        np.testing.assert_allclose(found[:, k], expected, rtol=1e-6, atol=1e-6)


def test_refilling_some_clusters_leaves_the_others():
    base = NormalInverseWishart(np.zeros(2), 0.1, 4, np.eye(2))
    chain = make_chain(PoweredDirichletProcess(), [(Gaussian(base), BLOBS)], GROUPS)
    clusters = chain.state.clusters
    before = log_densities(clusters, BLOBS)
    refill(clusters, chain.partition.labels, 1, left_out=0)
    refill(clusters, chain.partition.labels, 3, left_out=-1)
    after = log_densities(clusters, BLOBS)
    np.testing.assert_allclose(after[:, [EMPTY, 2, 3]], before[:, [EMPTY, 2, 3]])
    without_first = stats.multivariate_t(*ref.student(BLOBS[1:50], base))
    np.testing.assert_allclose(after[:, 1], without_first.logpdf(BLOBS))
