"""Claude Code: hooks, the status line, wrapped commands and installation."""
