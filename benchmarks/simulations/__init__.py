"""Simulated populations whose true values are known. Each subject's module has `simulations()`."""
