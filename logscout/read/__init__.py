"""Paths to chunks of UTF-8 text with their line numbers."""
