"""Drop the detail that no pixel would show, so that a curve of millions of points draws quickly."""

from itertools import pairwise

import numpy as np

from fourfold._kernels import Array

PIXEL_COLUMNS = 1500
"""More than a plot is wide, in pixels."""


def thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """A curve's first, last, lowest and highest point in each column of pixels. `x` is monotonic.

    Those light the same pixels as all the points would, so no spike is lost, and gaps of NaN stay
    gaps. This is the M4 aggregation of Jugel, Jerzak, Hackenbroich and Markl (2014).
    """
    if len(x) <= 4 * PIXEL_COLUMNS:
        return x, y
    if x[0] > x[-1]:
        x, y = thinned(x[::-1].copy(), y[::-1].copy())
        return x[::-1], y[::-1]
    undefined = np.isnan(y)
    gap_ends = np.flatnonzero(undefined[1:] != undefined[:-1]) + 1
    column_starts = x.searchsorted(np.linspace(x[0], x[-1], PIXEL_COLUMNS, endpoint=False))
    boundaries = np.unique([0, *column_starts, *gap_ends, len(x)]).tolist()
    kept = set()
    for start, stop in pairwise(boundaries):
        part = y[start:stop]
        kept |= {start, start + int(part.argmin()), start + int(part.argmax()), stop - 1}
    indexes = sorted(kept)
    return x[indexes], y[indexes]


def merge_close_spans(spans: Array, axis_length: float) -> Array:
    """Merge the spans, ascending rows of (low, high), that lie less than a pixel apart."""
    is_apart = spans[1:, 0] - spans[:-1, 1] > axis_length / PIXEL_COLUMNS
    lows = spans[np.append(True, is_apart), 0]
    highs = spans[np.append(is_apart, True), 1]
    return np.column_stack([lows, highs])
