"""One kind of anomaly a file: what fails, slows, climbs, falls silent or is skipped."""
