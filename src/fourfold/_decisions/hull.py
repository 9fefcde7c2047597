"""The thresholds that can be the cheapest, whatever the two errors cost."""

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.exact import NOISE


def cheapest_indexes(alarms: Array, misses: Array) -> tuple[Array, Array]:
    """The indexes of the ROC convex hull's corners, and of the points on its sloped edges.

    `alarms` rises from threshold to threshold and `misses` falls.
    """
    # A corner is about to gain a false alarm, and misses less than the last threshold that was.
    candidates = np.flatnonzero(np.append(alarms[1:] > alarms[:-1], True))
    fewest = misses[candidates]
    candidates = candidates[np.append(True, fewest[1:] < fewest[:-1])]
    noise = NOISE if alarms.dtype.kind == "f" or misses.dtype.kind == "f" else 0
    x, y = _multipliable(alarms[candidates]), _multipliable(misses[candidates])

    corners, on_edges = [0, len(candidates) - 1], [np.zeros(0, np.intp)]
    chords = [(0, len(candidates) - 1, np.arange(1, len(candidates) - 1))]
    while chords:
        start, end, between = chords.pop()
        depth = (y[start] - y[between]) * (x[end] - x[start])
        depth -= (y[start] - y[end]) * (x[between] - x[start])
        outside = between[depth >= -noise * (x[end] - x[start] + y[start] - y[end])]
        if not len(between) or depth.max() <= 0:
            on_edges.append(outside)
            continue
        corner = int(between[depth.argmax()])
        corners.append(corner)
        chords.append((start, corner, outside[outside < corner]))
        chords.append((corner, end, outside[outside > corner]))
    ends = [0, len(alarms) - 1]
    return np.union1d(ends, candidates[corners]), candidates[np.sort(np.concatenate(on_edges))]


def _multipliable(counts: Array) -> Array:
    if counts.dtype.kind == "f":
        return counts / (counts.max() or 1)
    return counts if counts.max() < 2**31 else counts.astype(object)
