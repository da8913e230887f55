"""The handoff: its format and text, where it is kept, and resuming from it."""
