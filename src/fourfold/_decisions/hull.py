"""The ROC convex hull: the thresholds that can be the cheapest, whatever the two errors cost.

Provost and Fawcett (2001), "Robust classification for imprecise environments", Machine Learning.
"""

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.exact import NOISE


def cheapest_indexes(false_alarms: Array, misses: Array) -> tuple[Array, Array]:
    """The threshold indexes of the ROC convex hull's corners, and of points on its sloped edges.

    `false_alarms` rises from threshold to threshold and `misses` falls. As in Quickhull, each chord
    is split at the point that lies farthest beyond it.
    """
    # A corner is the last threshold with its number of false alarms, and has fewer misses than the
    # previous such threshold.
    candidates = np.flatnonzero(np.append(false_alarms[1:] > false_alarms[:-1], True))
    candidate_misses = misses[candidates]
    candidates = candidates[np.append(True, candidate_misses[1:] < candidate_misses[:-1])]
    has_fractions = false_alarms.dtype.kind == "f" or misses.dtype.kind == "f"
    noise = NOISE if has_fractions else 0
    x = _safe_to_multiply(false_alarms[candidates])
    y = _safe_to_multiply(misses[candidates])

    last = len(candidates) - 1
    corners = [0, last]
    on_edges = [np.zeros(0, np.intp)]
    chords = [(0, last, np.arange(1, last))]
    while chords:
        start, end, between = chords.pop()
        # This cross product is proportional to each point's distance beyond the chord.
        distance = (y[start] - y[between]) * (x[end] - x[start])
        distance -= (y[start] - y[end]) * (x[between] - x[start])
        tolerance = noise * (x[end] - x[start] + y[start] - y[end])
        on_or_beyond = between[distance >= -tolerance]
        if not len(between) or distance.max() <= 0:
            on_edges.append(on_or_beyond)
            continue
        corner = int(between[distance.argmax()])
        corners.append(corner)
        chords.append((start, corner, on_or_beyond[on_or_beyond < corner]))
        chords.append((corner, end, on_or_beyond[on_or_beyond > corner]))
    corner_indexes = np.union1d([0, len(false_alarms) - 1], candidates[corners])
    edge_indexes = candidates[np.sort(np.concatenate(on_edges))]
    return corner_indexes, edge_indexes


def _safe_to_multiply(counts: Array) -> Array:
    """Counts whose products cannot overflow: floats scaled to 1, large integers as Python's own."""
    if counts.dtype.kind == "f":
        return counts / (counts.max() or 1)
    return counts if counts.max() < 2**31 else counts.astype(object)
