"""Arguments in, results out. No logic."""
