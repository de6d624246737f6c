"""Two models of documents: topics, and clusters in time.

For LDA, read `lda`, then `lda_sweep` (the fit), `lda_shares` (the transform) and `topic_draw`.

For the Dirichlet-Hawkes process, read `hawkes`, then `filtering` (one document). That rests on
`timing` and `word_prior` (the model), and on `particles` and `pool` (the state). `stream` gives it
memory, and `agreement` sums up its draws.
"""
