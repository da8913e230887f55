"""The ways to get a diagnosis: the API, Claude Code, or no model."""
