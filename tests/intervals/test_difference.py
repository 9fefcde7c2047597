"""From a spread or from resamples to the interval and the p-value of a difference."""

from math import inf, isnan, nan, sqrt

import numpy as np
import pytest
from scipy import stats

from fourfold._data.resampling import ResamplingUnits
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.difference import (
    Difference,
    from_draws,
    p_from_ends,
    symmetric,
    untested,
    without_variance,
)
from fourfold._intervals.estimate import Estimate, Settings

from .compared import Z, around, ends, named, wilson

USUAL = Settings()


def of_draws(draws, pair=(0.5, 0.6), *, biased=False, groups=None, width=0):
    bootstrap = Bootstrap(ResamplingUnits(np.ones(3), group_count=groups), USUAL, width)
    return from_draws(named("f1"), pair, bootstrap, np.array(draws, float), is_biased=biased)


def two_sided(middle, reach):
    """The p-value of a normal estimate whose 95% interval reaches so far."""
    return pytest.approx(2 * stats.norm.sf(abs(middle), scale=reach / Z))


@pytest.mark.parametrize(
    ("low", "high", "p_value", "expected"),
    [
        (0.1, 0.3, 0.2, True),
        (-0.3, -0.1, 0.2, True),
        (0, 0.3, 0.01, False),
        (-0.3, 0, 0.01, False),
        (0.1, 0.3, 0.25, False),
    ],
)
def test_a_clear_difference_excludes_zero_and_passes_its_test(low, high, p_value, expected):
    difference = Difference(0, 0, Estimate((low + high) / 2, low, high, "any"), p_value)
    assert difference.is_clear(Settings(level=0.75)) is expected


def test_a_mirrored_difference_swaps_the_models_and_the_ends():
    found = Difference(0.5, 0.7, Estimate(0.2, -0.1, 0.4, "any"), 0.3).mirrored()
    assert found == Difference(0.7, 0.5, Estimate(-0.2, -0.4, 0.1, "any"), 0.3)


@pytest.mark.parametrize(("name", "reach"), [("f1", 1), ("mcc", 2), ("log_loss", inf)])
def test_an_unknown_difference_may_be_any_that_the_metric_allows(name, reach):
    found = untested(named(name), (0.25, 0.75))
    assert (found.a, found.b, found.change) == (0.25, 0.75, Estimate(0.5, -reach, reach, "none"))
    assert isnan(found.p_value)


def test_a_symmetric_interval_is_cut_off_but_its_p_value_is_not():
    found = symmetric(named("f1"), (0.25, 0.75), 0.75, "any", USUAL)
    assert (found.a, found.b, found.change) == (0.25, 0.75, Estimate(0.5, -0.25, 1, "any"))
    assert found.p_value == two_sided(0.5, 0.75)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0, 0.4, 0.05), (-3, 0, 0.05), (-0.2, 0.2, 1), (0, 0, 1), (0.1, 0.1, 0)],
)
def test_an_interval_that_ends_at_zero_has_the_p_value_of_its_level(low, high, expected):
    assert p_from_ends(low, high, USUAL) == pytest.approx(expected)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("others", "against"),
    [([], 0), ([-0.1], 1), ([-0.1, 0, 1e-15, -1e-15], 4), ([nan, -0.2, nan, -0.1], 2)],
)
def test_a_p_value_counts_the_resamples_on_the_other_side_and_one_more(sign, others, against):
    draws = sign * np.array([*np.linspace(0.01, 0.2, 30), *others])
    found = of_draws(draws, (0.5, 0.5 + sign * 0.1))
    assert found.p_value == pytest.approx(2 * (against + 1) / (30 + against + 1))
    assert found.is_p_bound is (against == 0)
    assert ends(found.change) == pytest.approx(np.nanquantile(draws, [0.025, 0.975]))
    assert (found.change.value, found.change.method) == (
        pytest.approx(sign * 0.1),
        "paired-bootstrap",
    )


def test_a_counted_p_value_is_at_most_one():
    assert of_draws([-0.1, 0, 0, 0.1]).p_value == 1


def test_resamples_that_never_differ_tell_nothing():
    assert of_draws([0.1] * 9).change == Estimate(0.6 - 0.5, -1, 1, "none")


EVEN = np.linspace(-0.05, 0.35, 41)
"""Its mean is 0.15, and its middle 95% lie within 0.19 of that."""


@pytest.mark.parametrize(
    ("options", "middle", "reach"),
    [
        ({"biased": True}, 0.05, 0.19),
        ({"width": 10**6}, 0.15, stats.t.ppf(0.975, 40) * EVEN.std(ddof=1)),
    ],
)
def test_an_interval_that_is_not_of_plain_percentiles_gives_the_p_value(options, middle, reach):
    found = of_draws(EVEN, **options)
    assert ends(found.change) == around(middle, reach)
    assert found.p_value == two_sided(middle, reach)
    assert not found.is_p_bound


def test_resamples_of_groups_give_a_t_test():
    standard_error = EVEN.std(ddof=1) * stats.t.ppf(0.975, 40) / Z * sqrt(10 / 9)
    found = of_draws(EVEN, groups=10)
    assert ends(found.change) == around(0.15, stats.t.ppf(0.975, 9) * standard_error)
    assert found.p_value == two_sided(0.15, stats.t.ppf(0.975, 9) * standard_error)
    in_tail = of_draws(EVEN + 0.4, groups=10)
    assert in_tail.p_value == pytest.approx(2 * stats.t.sf(0.55 / standard_error, 9))


@pytest.mark.parametrize("change", [0.25, 0, -0.25])
@pytest.mark.parametrize("largest", [(), (7,)])
def test_without_spread_the_share_that_wilson_allows_may_go_either_way(change, largest):
    found, unseen = without_variance((0.5, 0.5 + change), 20, USUAL, *largest), wilson(0, 20)[1]
    most = max([1, *largest])
    assert ends(found.change) == around((1 - unseen) * change, unseen * most)
    assert (found.change.value, found.change.method) == (change, "wilson-bound")
    assert found.p_value == two_sided(change, unseen * (most + abs(change)))
