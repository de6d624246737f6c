"""Markov chains on partitions, for any prior and any families.

The target is

    p(partition | data)  proportional to  prior weight of the partition * p(data | partition).

The prior arrives as three tables (`ReseatingWeights`) and the families as one `Clusters` object.
The code here looks inside neither, but for the Gaussian's fast path. Read in this order:

=================  ================================================================================
state.py           what compiled code sees: the partition, the clusters, the prior's tables
chain.py           the Python object that owns a state, and what a move is
gibbs.py           a move: reseat each row in turn
split_merge.py     a move: cut a cluster in two, or join two (with merging.py)
redraw_base.py     a move: redraw the families' base measures
redraw_prior.py    a move: redraw the prior's unknown arguments
redraw_hidden.py   a move: redraw the rows' gaps
sampler.py         which moves are made when
record.py          what a chain keeps
schedule.py        how long the chains are, and how long they may go on
run.py             the chains together, until they agree
diagnostics.py     whether the chains agree
fast_gibbs.py      the law of gibbs.py again, many times faster, when the only family is Gaussian
bounds.py          the floors and ceilings by which it skips work
=================  ================================================================================

The rest is a search, made before any sampling. It is not exact, and need not be.

=================  ================================================================================
start.py           where a chain begins
seeding.py         its first labels
evidence.py        how it judges clusters, and merges them
pilot.py           the choice among the families' variants
=================  ================================================================================
"""
