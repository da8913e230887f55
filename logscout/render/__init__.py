"""Text, terminal, JSON, Markdown and HTML views of the same data."""
