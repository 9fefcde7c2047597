"""Files as people save them. Polars parses them a batch at a time, so size does not matter."""
