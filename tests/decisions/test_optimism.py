"""How far an interval at a chosen threshold is widened, from hand-made resamples."""

import math

import numpy as np
import oracle
import pytest
from strategies import close_to

import fourfold as ff
from fourfold._columns.classes import Classes
from fourfold._decisions.optimism import Optimism, widened
from fourfold._decisions.stability import Stability
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import Statistic

FLATTERED = [oracle.Four(9, 2, 1, 8), oracle.Four(6, 1, 2, 11)]
UNFLATTERED = [oracle.Four(7, 3, 2, 8), oracle.Four(6, 2, 3, 9)]
BINARY = Classes.from_labels([0, 1], declared=False, positive=1)
ESTIMATE = ff.Estimate(0.6, 0.5, 0.7, "wilson")


def resampled(in_resample=FLATTERED, in_full_sample=UNFLATTERED):
    """A Stability with these four counts for each resample."""

    def arrays(fours):
        return CountArrays(**dict(zip(oracle.Four._fields, np.array(fours).T, strict=True)))

    return Stability(
        0, 1, 0, [], len(in_resample), 0, arrays(in_resample), arrays(in_full_sample), 0
    )


def ends(optimism, name, estimate=ESTIMATE):
    """The ends of a metric's interval, once it is widened for the optimism."""
    result = optimism.widen_interval(Statistic.named(name), estimate)
    return result.low, result.high


def widened_for(value_of):
    """The estimate's ends, with one moved by one and a half times the mean gap."""
    gaps = [value_of(a) - value_of(b) for a, b in zip(FLATTERED, UNFLATTERED, strict=True)]
    shift = 1.5 * oracle.mean(gaps)
    return close_to([0.5 - max(shift, 0), 0.7 - min(shift, 0)])


def of_negative(four):
    """The four counts with the classes swapped."""
    return oracle.Four(*four[::-1])


@pytest.mark.parametrize(
    ("optimism", "low", "high"), [(0.1, 0.35, 0.7), (-0.1, 0.5, 0.85), (1, 0, 0.7), (-1, 0.5, 1)]
)
def test_one_end_moves_against_the_optimism_and_stays_in_range(optimism, low, high):
    estimate = widened(ESTIMATE, optimism, (0, 1))
    assert (estimate.value, estimate.low, estimate.high) == close_to([0.6, low, high])
    assert estimate.method == "wilson-widened"


@pytest.mark.parametrize("positive", [0, 1])
class TestOneThreshold:
    @pytest.fixture
    def optimism(self, positive):
        """The optimism of the usual resamples, with this class as the positive one."""
        classes = Classes.from_labels([0, 1], declared=False, positive=positive)
        return Optimism.for_threshold(resampled(), classes)

    @pytest.mark.parametrize("name", ["recall", "fpr", "f1", "mcc", "accuracy"])
    def test_a_metric_moves_by_its_mean_gap(self, optimism, name):
        assert ends(optimism, name) == widened_for(lambda four: oracle.of_four(name, four))

    def test_the_other_class_has_its_own_gap(self, optimism, positive):
        expected = widened_for(lambda four: oracle.of_four("specificity", four))
        assert ends(optimism, f"recall[{1 - positive}]") == expected

    @pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
    def test_an_average_is_over_both_classes(self, optimism, average):
        expected = widened_for(lambda c: oracle.averaged("f1", average, [c, of_negative(c)]))
        assert ends(optimism, f"{average}_f1") == expected


def test_a_ratio_without_an_upper_limit_moves_by_a_factor():
    # The likelihood ratios are 9/2 and 9, against 77/27 and 11/3.
    factor = math.sqrt((9 / 2) / (77 / 27) * 9 / (11 / 3))
    optimism = Optimism.for_threshold(resampled(), BINARY)
    assert ends(optimism, "lr_positive") == close_to([0.5 / factor**1.5, 0.7])


def test_a_number_of_flags_moves_by_a_difference():
    # The resamples flag 11 and 7 cases, where all the cases have 10 and 6.
    optimism = Optimism.for_threshold(
        resampled(in_full_sample=[(7, 3, 2, 8), (5, 1, 4, 10)]), BINARY
    )
    assert ends(optimism, "flagged", ff.Estimate(9, 6, 12, "wilson")) == close_to([4.5, 12])


def test_resamples_in_which_the_metric_is_undefined_are_left_out():
    nothing_flagged = oracle.Four(0, 0, 9, 11)
    some = resampled([*FLATTERED, nothing_flagged], [*UNFLATTERED, UNFLATTERED[0]])
    expected = widened_for(lambda four: oracle.of_four("precision", four))
    assert ends(Optimism.for_threshold(some, BINARY), "precision") == expected
    none = Optimism.for_threshold(resampled([nothing_flagged], UNFLATTERED[:1]), BINARY)
    assert ends(none, "precision") == (0.5, 0.7)


def test_a_ratio_that_is_zero_in_a_resample_is_left_out_too():
    optimism = Optimism.for_threshold(resampled([(9, 2, 0, 9)], UNFLATTERED[:1]), BINARY)
    assert ends(optimism, "lr_negative") == (0.5, 0.7)


@pytest.mark.parametrize("name", ["roc_auc", "prevalence", "baseline_accuracy"])
def test_what_the_counts_at_a_threshold_do_not_decide_is_left_alone(name):
    optimism = Optimism.for_threshold(resampled(), BINARY)
    assert optimism.widen_interval(Statistic.named(name), ESTIMATE) == ESTIMATE


def test_a_value_without_an_interval_gets_none():
    bare = ff.Estimate(0.6, math.nan, math.nan, "none")
    optimism = Optimism.for_threshold(resampled(), BINARY)
    assert optimism.widen_interval(Statistic.named("f1"), bare).method == "none"
