"""From cells to values: labels, lists, dates, slices and, last, typed predictions."""
