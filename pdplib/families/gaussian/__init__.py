"""The Gaussian family: numeric columns with a full covariance matrix in each cluster.

===============  ==================================================================================
base_measure.py  the normal-inverse-Wishart law
rows.py          how a row is stored, with what is hidden of it: its gaps, and its weight
clusters.py      a cluster's posterior, updated one row at a time
hidden.py        gaps and weights while a row is reseated
learning.py      the prior on the base measure, and its draw
tails.py         the draw of the tails' degrees of freedom, and of the weights
scaling.py       ties and units: what is done to the columns before any sampling
redundancy.py    and what is done to columns that the others determine
skew.py          bending a skewed column straight
sketch.py        a few telling directions of a wide table, in which to start
fitted.py        the clusters that a fit keeps: densities, guesses and draws
family.py        joins all these into a `Family`
===============  ==================================================================================
"""
