"""Where a model fails: the figures behind the section on slices."""
