"""Ranks a CI or build log by its steps. It alone in rank/ goes back to the lines."""
