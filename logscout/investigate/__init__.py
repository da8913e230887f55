"""Digest to diagnosis: back ends, citation checks, usage and the handoff."""
