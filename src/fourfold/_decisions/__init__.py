"""Choosing a threshold: its objective, its ties, its costs and the uncertainty of the choice."""
