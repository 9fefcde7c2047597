"""Which column has which role, judged from its name and its first rows."""
