"""Loads the knowledge in patterns/*.toml, and a project's own additions to it."""
