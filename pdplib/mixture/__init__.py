"""The mixture as a scikit-learn estimator: reading a table, and what a fit reports.

=============  ====================================================================================
frames.py      tables as users hold them
kinds.py       what kind of column this is
table.py       columns as the families' variables, and back
copies.py      which rows are copies of others
base.py        the fit
advice.py      what it warns of
predictive.py  the law of a new row, averaged over the draws
results.py     what can be asked of a fit
general.py     `InfiniteMixture`
gaussian.py    `InfiniteGaussianMixture`
describe.py    the table of `summary`
=============  ====================================================================================
"""
