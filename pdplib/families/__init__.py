"""Families: how a cluster models some columns. Nothing here knows of the prior on partitions.

A family has two halves.

- A `Family` (base.py) is plain Python. It turns columns into rows of numbers, and chooses the
  base measure: the law of a cluster's parameters before it has any rows.
- Its `Clusters` (clusters.py) are compiled. They hold each cluster's statistics, and answer the
  sampler's two questions: how likely is this row here, and how likely are this cluster's rows?

A reader's family defines two small methods, and summed.py makes its `Clusters` from them.
categorical.py and gaussian/ write their own. product.py lets several families act as one.
numbers.py reads columns as floats.
"""
