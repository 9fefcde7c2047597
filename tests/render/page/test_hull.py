"""The hull against trying every pair of costs that could matter."""

from fractions import Fraction
from itertools import accumulate, combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourfold._decisions.hull import cheapest_indexes

STEPS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=25)


def states_of(steps):
    alarms, caught = (list(accumulate(part, initial=0)) for part in zip(*steps, strict=True))
    return alarms, [caught[-1] - count for count in caught]


@pytest.mark.parametrize("unit", [1, 2**40, 0.1, 1e-200, 1e200])
@settings(max_examples=40)
@given(steps=STEPS)
def test_every_cheapest_state_is_kept(unit, steps):
    alarms, misses = states_of(steps)
    corners, on_edges = cheapest_indexes(np.array(alarms) * unit, np.array(misses) * unit)
    points = list(zip(alarms, misses, strict=True))
    slopes = {
        Fraction(miss - later_miss, later_alarm - alarm)
        for (alarm, miss), (later_alarm, later_miss) in combinations(points, 2)
        if later_alarm > alarm and miss > later_miss
    }
    ever_cheapest = {points[0], points[-1]}
    for cost in [Fraction(1, 1000), *slopes, 1000]:
        least = min(cost * alarm + miss for alarm, miss in points)
        cheapest = {(alarm, miss) for alarm, miss in points if cost * alarm + miss == least}
        assert cheapest & {points[state] for state in corners}
        ever_cheapest |= cheapest
    assert {points[state] for state in (*corners, *on_edges)} == ever_cheapest
