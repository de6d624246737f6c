"""Partitions as arrays of labels: distances between them, and summaries of many draws."""
