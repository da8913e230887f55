"""Text to records and events: envelopes, headers, levels, times and multi-line traces."""
