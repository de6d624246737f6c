"""Plumbing that every other module may use. None of it is statistics."""
