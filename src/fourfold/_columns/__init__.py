"""Array-likes become checked, aligned columns."""
