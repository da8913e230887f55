"""Chunks to one mergeable summary: patterns, counts over time and positions."""
