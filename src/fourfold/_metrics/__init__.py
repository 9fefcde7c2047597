"""The catalog of metrics, with one entry for each, and the arithmetic that computes them."""
