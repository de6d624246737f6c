"""Partition priors, the powered Dirichlet process, and Bayesian clustering."""

from .datasets import load_inscriptions, load_newsgroups, make_stream, make_synthetic
from .experiments import run_trials
from .families.base import Family
from .families.categorical import Categorical
from .families.gaussian.base_measure import NormalInverseWishart
from .families.gaussian.family import Gaussian
from .measures import DirichletProcess, IndianBuffetProcess, polya_urn, stick_breaking
from .mixture.gaussian import InfiniteGaussianMixture
from .mixture.general import InfiniteMixture
from .partitions.draws import coclustering
from .partitions.estimate import point_estimate
from .partitions.scores import clustering_scores, variation_of_information
from .priors.balanced import BalancedProcess
from .priors.base import PartitionPrior
from .priors.gibbs_type import GeneralizedGammaProcess, MixtureOfFiniteMixtures
from .priors.rules import (
    ChineseRestaurantProcess,
    PitmanYorProcess,
    PoweredDirichletProcess,
    UniformProcess,
)
from .text.hawkes import PoweredDirichletHawkes
from .text.lda import PoweredLDA
