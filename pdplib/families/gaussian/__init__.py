"""The Gaussian family: numeric columns with a full covariance matrix in each cluster.

base_measure.py is the normal-inverse-Wishart law, and clusters.py its update by one row. When the
user gives no base, scaling.py prepares the columns and learning.py samples one. family.py joins
these into a `Family`.
"""
