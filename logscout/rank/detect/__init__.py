"""One kind of anomaly a file: what is new, more frequent, slower, silent or skipped."""
