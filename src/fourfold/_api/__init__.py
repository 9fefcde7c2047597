"""`evaluate` and its report: they wire the floors below together."""
