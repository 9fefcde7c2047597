"""Choosing a threshold: what for, which ones tie, and how sure the choice is."""
