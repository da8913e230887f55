"""The only door through which log text leaves: windows, queries, redaction and packing."""
