"""The mixture as a scikit-learn estimator: reading a table, and what a fit reports."""
