"""Fewer points that make the same picture."""

from itertools import pairwise

import numpy as np

from fourfold._kernels import Array

COLUMNS = 1500
"""More than a plot is wide, in pixels."""


def thinned(x: Array, y: Array) -> tuple[Array, Array]:
    """The first, last, lowest and highest point in each column of pixels, for a monotonic x.

    Those light the same pixels as all points would, so no spike is lost. Gaps stay gaps.
    """
    if len(x) <= 4 * COLUMNS:
        return x, y
    if x[0] > x[-1]:
        x, y = thinned(x[::-1].copy(), y[::-1].copy())
        return x[::-1], y[::-1]
    undefined = np.isnan(y)
    gap_ends = np.flatnonzero(undefined[1:] != undefined[:-1]) + 1
    columns = x.searchsorted(np.linspace(x[0], x[-1], COLUMNS, endpoint=False))
    kept = set()
    for start, stop in pairwise(np.unique([0, *columns, *gap_ends, len(x)]).tolist()):
        part = y[start:stop]
        kept |= {start, start + int(part.argmin()), start + int(part.argmax()), stop - 1}
    places = sorted(kept)
    return x[places], y[places]


def joined_spans(spans: Array, extent: float) -> Array:
    """Ascending rows of (low, high), with those that are less than a pixel apart made one."""
    apart = spans[1:, 0] - spans[:-1, 1] > extent / COLUMNS
    return np.column_stack([spans[np.append(True, apart), 0], spans[np.append(apart, True), 1]])
