"""The grid that scores are binned on, against one worked out in decimal arithmetic."""

import math
import tracemalloc
from decimal import ROUND_FLOOR, Context, Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold._tables.binning import binned, is_on_grid

EDGES = [0.0, 0.7, 0.1, 0.3, 0.999999, 1.0, 1e-10, 1e-15, 1e-16, 1e-30, 1e3, 123456e3, 1e15, 3e38]
AWKWARD = [
    sign * float(value)
    for edge in EDGES
    for kind in (np.float32, np.float64)
    for value in (edge, *np.nextafter(kind(edge), np.array([0, np.inf], kind)), math.inf)
    for sign in (1, -1)
]


def on_grid(score, lower=False):
    """The highest decimal of six digits and 15 places that, typed as a threshold, flags it."""
    if lower:
        return -on_grid(-score)
    if not abs(float(score)) < 1e15:
        return float(score)
    exact = Decimal(float(score))
    step = Decimal(1).scaleb(max(exact.adjusted() - 5, -15) if exact else -15)
    below = exact.quantize(step, ROUND_FLOOR, Context(prec=60))
    return float(below + step if score >= float(below + step) else below)


near_the_grid = st.builds(
    lambda digits, exponent, toward: math.nextafter(x := float(f"{digits}e{exponent}"), x * toward),
    st.integers(-999_999, 999_999) | st.sampled_from([1, -1, 999_999, -999_999]),
    st.integers(-22, 16),
    st.sampled_from([0, 1, 2]),
)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(st.lists(near_the_grid | st.floats(-1e38, 1e38) | st.floats(0, 1), max_size=50))
def test_the_grid_is_six_decimal_digits(dtype, lower, values):
    scores = np.array([*values, *AWKWARD], dtype)
    actual = binned(scores, lower_is_positive=lower)
    assert actual.tolist() == [on_grid(score, lower) for score in scores]
    assert all(map(is_on_grid, actual[:50]))


@pytest.mark.parametrize("lower", [False, True])
def test_every_decade_has_its_six_digits(lower):
    leads = (1, 1.0000001, 1.2345678, 3.1622771, 3.1622789, 4.35, 8.2, 9.9999999)
    points = np.array([float(f"{lead}e{power}") for lead in leads for power in range(-17, 17)])
    scores = np.concatenate([np.nextafter(points, 0), points, -points, -np.nextafter(points, 0)])
    assert binned(scores, lower_is_positive=lower).tolist() == [on_grid(s, lower) for s in scores]


def test_a_long_array_is_binned_to_its_end():
    millionths = 100_000 + np.arange(70_000)
    actual = binned((millionths + 0.5) / 1e6, lower_is_positive=False)
    assert np.array_equal(actual, millionths / 1e6)


def test_whole_scores_are_binned_too():
    actual = binned(np.array([7, 123_456_789, -123_456_789]), lower_is_positive=False)
    assert actual.tolist() == [7, 123_456_000, -123_457_000]


def test_a_threshold_is_on_the_grid_if_it_has_six_digits():
    assert all(map(is_on_grid, [0, 0.5, 0.123456, -123456000, math.inf]))
    assert not any(map(is_on_grid, [0.1234567, -0.1234567, 1234567, 1e-16]))


def test_the_float_just_below_a_point_of_the_grid_goes_to_the_point_before():
    millionths = np.arange(100_001, 102_000)
    actual = binned(np.nextafter(millionths / 1e6, 0), lower_is_positive=False)
    assert np.array_equal(actual, (millionths - 1) / 1e6)


def test_many_scores_are_binned_in_little_more_memory_than_the_result():
    scores = np.linspace(0, 1, 2**19)
    tracemalloc.start()
    try:
        binned(scores, lower_is_positive=False)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2.3 * scores.nbytes
