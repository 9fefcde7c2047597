"""Which states of a sweep are corners of the ROC convex hull, and which lie on its edges."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from fourfold._decisions.hull import cheapest_indexes

UNITS = pytest.mark.parametrize("units", [(1, 1), (2**31, 2**40), (0.25, 1), (2.0**-600, 2.0**600)])


def hull(alarms, misses, units=(1, 1)):
    """The indexes of the hull's corners and of its edges' points, with the counts times `units`."""
    indexes = cheapest_indexes(np.array(alarms) * units[0], np.array(misses) * units[1])
    assert [states.dtype.kind for states in indexes] == ["i", "i"]
    return [states.tolist() for states in indexes]


@UNITS
@pytest.mark.parametrize(
    ("alarms", "misses", "corners", "on_edges"),
    [
        ([0, 1], [1, 0], [0, 1], []),
        ([0, 0, 1], [1, 0, 0], [0, 1, 2], []),
        ([0, 1, 1], [1, 1, 0], [0, 2], []),
        ([0, 0, 0], [2, 1, 0], [0, 2], []),
        ([0, 1, 2], [0, 0, 0], [0, 2], []),
        ([0, 1, 2, 3], [3, 2, 1, 0], [0, 3], [1, 2]),
        ([0, 2, 3], [3, 2, 0], [0, 2], []),
        ([0, 0, 0, 1, 2, 3], [3, 2, 1, 0, 0, 0], [0, 2, 3, 5], []),
        ([0, 1, 2, 4, 6], [6, 4, 2, 1, 0], [0, 2, 4], [1, 3]),
    ],
)
def test_by_hand(alarms, misses, corners, on_edges, units):
    indexes = hull(alarms, misses, units)
    if isinstance(units[0], float):  # rounding may turn a state on an edge into a corner
        assert {*indexes[0]} >= {*corners}
        assert sorted(indexes[0] + indexes[1]) == sorted(corners + on_edges)
    else:
        assert indexes == [corners, on_edges]


@UNITS
@pytest.mark.parametrize("seed", range(8))
def test_against_every_slope(seed, units):
    random = np.random.default_rng(seed)
    steps = random.integers(0, 4, (16, 2)) + np.eye(2, dtype=int)[random.integers(0, 2, 16)]
    alarms, caught = np.vstack([[0, 0], steps.cumsum(0)]).T
    points = list(zip(alarms.tolist(), (caught[-1] - caught).tolist(), strict=True))
    needed = {0, 16}
    ever_cheapest = {0, 16}
    slopes = {
        Fraction(m - n, b - a) for (a, m), (b, n) in combinations(points, 2) if b > a and m > n
    }
    for cost in slopes:
        prices = [cost * alarm + miss for alarm, miss in points]
        cheapest = [state for state, price in enumerate(prices) if price == min(prices)]
        needed |= {cheapest[0], cheapest[-1]}
        ever_cheapest |= {*cheapest}
    corners, on_edges = hull(*zip(*points, strict=True), units)
    assert needed <= {*corners}
    assert sorted(corners + on_edges) == sorted(ever_cheapest)


@pytest.mark.parametrize("size", [2**31 - 2, 2**32 - 2, 10**17])
def test_one_whole_case_decides_among_very_many(size):
    half = size // 2
    assert hull([0, half, size], [size, half + 1, 0]) == [[0, 2], []]
    assert hull([0, half, size], [size, half - 1, 0]) == [[0, 1, 2], []]


@pytest.mark.parametrize("rounded", ["alarms", "misses"])
@pytest.mark.parametrize(("excess", "on_edges"), [(1e-13, [1]), (1e-11, [])])
def test_rounding_keeps_a_state_on_its_edge(rounded, excess, on_edges):
    counts = {"alarms": [0, 1, 2], "misses": [2, 1, 0]}
    counts[rounded][1] += excess
    assert hull(**counts) == [[0, 2], on_edges]


def test_whole_counts_are_allowed_no_rounding():
    n = 10**17
    assert hull([0, 1, n], [n + 1, n, 0]) == [[0, 2], []]
    assert hull([0, 1, 2**32 - 1], [2**32 - 1, 1, 0]) == [[0, 1, 2], []]
