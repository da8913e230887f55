"""A file, folder, glob or pipe becomes a Source: a name, and bytes that can be read again."""
