"""An interval holds its value and keeps to its range, whatever its method gave."""

from math import hypot, nan

import numpy as np
import pytest

from fourfold import Estimate
from fourfold._intervals.estimate import (
    Settings,
    bounded,
    estimate_json,
    mover_interval,
    undefined_because,
    widest,
    without_interval,
)
from fourfold._options import Options

from .asking import assert_interval, assert_same


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ((0.2, 0.7), (0.2, 0.7)),
        ((-3, 3), (-1, 1)),
        ((0.6, 0.7), (0.5, 0.7)),
        ((0.2, 0.4), (0.2, 0.5)),
        ((nan, 0.7), (-1, 1)),
        ((0.2, nan), (-1, 1)),
    ],
)
def test_ends_are_moved_to_hold_the_value_within_its_range(given, kept):
    assert bounded(0.5, given, (-1, 1), "log") == Estimate(0.5, *kept, "log", 0)


def test_an_undefined_value_has_no_ends():
    assert_same(bounded(nan, (0.2, 0.7), (0, 1), "log", 3), Estimate(nan, nan, nan, "log", 3))
    reason = "there are no cases"
    assert_same(undefined_because(reason), Estimate(nan, nan, nan, "none", 0, reason))
    assert_same(without_interval(0.5), Estimate(0.5, nan, nan, "none"))


def test_the_widest_of_two_intervals_has_their_outer_ends_and_both_names():
    lower, higher = Estimate(0.5, 0.1, 0.6, "log", 3), Estimate(0.5, 0.4, 0.9, "exact")
    assert widest(lower, higher) == Estimate(0.5, 0.1, 0.9, "log-exact", 3)
    assert widest(higher, lower) == Estimate(0.5, 0.1, 0.9, "exact-log")


def test_the_distances_to_the_ends_of_a_mean_add_in_squares():
    shares, own, limits = np.array([3, 1]), np.array([0.4, 0.8]), np.array([[0.3, 0.4], [0.6, 0.9]])
    expected = 0.5 - hypot(0.075, 0.1), 0.5 + hypot(0.15, 0.025)
    assert_interval(mover_interval(0.5, shares, own, limits, 0), expected, "mover")


@pytest.mark.parametrize(
    ("worst", "value", "expected"),
    [(0, 0.2, (0.15, 0.2 + hypot(0.1, 0.5))), (1, 0.7, (0.7 - hypot(0.05, 0.5), 0.8))],
)
def test_an_undefined_part_of_a_mean_counts_as_the_worst_and_may_be_anything(
    worst, value, expected
):
    own, limits = np.array([0.4, nan]), np.array([[0.3, nan], [0.6, nan]])
    assert_interval(mover_interval(value, np.ones(2), own, limits, worst), expected, "mover")


@pytest.mark.parametrize(
    ("estimate", "record"),
    [
        (Estimate(0.5, nan, nan, "none"), {"value": 0.5}),
        (Estimate(0.5, 0.1, 0.6, "log"), {"value": 0.5, "low": 0.1, "high": 0.6, "method": "log"}),
        (
            Estimate(1, 0, 1, "bootstrap", 7),
            {"value": 1, "low": 0, "high": 1, "method": "bootstrap", "undefined_resamples": 7},
        ),
        (Estimate(nan, nan, nan, "none", 0, "no cases"), {"value": None, "undefined": "no cases"}),
    ],
)
def test_the_json_holds_only_what_an_estimate_has(estimate, record):
    assert estimate_json(estimate) == record


def test_the_settings_are_those_of_the_options():
    options = Options.read({"interval": "exact", "level": 0.9, "seed": 3, "resamples": 70})
    assert Settings.from_options(options) == Settings(
        method="exact", level=0.9, seed=3, resamples=70
    )


@pytest.mark.parametrize(("count", "level"), [(0, 0.9), (1, 0.9), (2, 0.95), (10, 0.99)])
def test_several_intervals_share_the_risk(count, level):
    assert Settings(level=0.9).among(count).level == pytest.approx(level)
