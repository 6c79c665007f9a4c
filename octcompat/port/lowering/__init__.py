"""Rewrites a routine in terms of fewer statements, so that the later steps meet only those."""
