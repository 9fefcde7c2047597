"""Confidence intervals and tests. `dispatch` picks the method, and the other modules hold them."""
