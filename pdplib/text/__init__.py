"""Two models of documents: topics, and clusters in time."""
