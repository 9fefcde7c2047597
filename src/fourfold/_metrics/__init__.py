"""One entry a metric, and the arithmetic behind the entries."""
