"""Match the rows of several sources, by id or by position."""
