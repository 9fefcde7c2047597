"""Functions that take a table: choosing a threshold, and measuring how sure a number is."""
