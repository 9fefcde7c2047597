"""The public functions and their results: a thin layer over the typed report."""
