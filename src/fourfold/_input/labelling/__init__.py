"""Rows of which only some have a truth become a weighted sample that stands for them all."""
