"""All pairs of several models at once, against covariances by hand and Tukey's range."""

from itertools import combinations
from math import inf, isnan, sqrt

import numpy as np
import pytest
from scipy import stats

from fourfold._intervals.estimate import Settings
from fourfold._intervals.many_models import every_pair

from .compared import (
    MANY,
    around,
    digits,
    ends,
    models_of,
    named,
    pairs_won,
    resampled_auc,
    times_drawn,
    wilson,
)

TRUTH = digits("111111 00000000")
ANSWERS = digits("110100 10010010"), digits("111011 10000000"), digits("010001 01110110")
SCORES = [digits(each) / 10 for each in ("865347 74221561", "947286 15361324", "556473 62548132")]
PLACES = list(combinations(range(3), 2))


def pairs_of(name, models, **settings):
    return every_pair(named(name), models, Settings(**settings))


def critical(pair):
    """How many standard errors its interval reaches."""
    return stats.norm.ppf((1 + pair.level) / 2)


def error(pair):
    """Its standard error, from an end of the interval that the metric's range has not cut off."""
    change = pair.difference.change
    return max(change.high - change.value, change.value - change.low) / critical(pair)


def assert_t_test(pair, change, error, freedom=inf):
    assert pair.difference.change.value == pytest.approx(change)
    assert pair.difference.p_value == pytest.approx(2 * stats.t.sf(abs(change) / error, freedom))


def apart(wrong, cases=200):
    """Models that each get their own cases wrong, so many of them."""
    truth, owner = np.arange(cases) % 2, np.full(cases, -1)
    owner[: sum(wrong)] = np.repeat(np.arange(len(wrong)), wrong)
    return truth, [np.where(owner == place, 1 - truth, truth) for place in range(len(wrong))]


@pytest.mark.parametrize("count", [3, 5])
def test_equal_and_independent_models_are_judged_by_tukeys_range(count):
    found = pairs_of("accuracy", models_of(*apart([8] * count)))
    assert list(found) == list(combinations(range(count), 2))
    (level,) = {pair.level for pair in found.values()}
    held = stats.studentized_range.cdf(sqrt(2) * stats.norm.ppf((1 + level) / 2), count, inf)
    assert held == pytest.approx(0.95, abs=0.005)


def test_the_range_is_studentized_when_few_errors_tell_the_spread():
    pair = pairs_of("error_rate", models_of(*apart([6] * 3)), resamples=MANY)[0, 1]
    # Tables give 4.60 as the 95th percentile of the range of 3 means at 5 degrees of freedom.
    assert critical(pair) == pytest.approx(4.60 / sqrt(2), rel=0.03)


def test_accuracy_has_mcnemars_p_and_the_error_of_each_cases_gain():
    wrong = 2, 9, 20
    found = pairs_of("accuracy", models_of(*apart(wrong)))
    for (a, b), pair in found.items():
        gains = np.repeat([1, -1, 0], [wrong[a], wrong[b], 200 - wrong[a] - wrong[b]])
        with_imagined = sqrt(stats.sem(gains) ** 2 + 2 / 200**2)
        exact = stats.binomtest(wrong[a], wrong[a] + wrong[b]).pvalue
        change = pair.difference.change
        assert ends(change) == around(gains.mean(), critical(pair) * with_imagined)
        assert (pair.difference.a, pair.difference.b) == (1 - wrong[a] / 200, 1 - wrong[b] / 200)
        assert (pair.difference.p_value, change.method) == (pytest.approx(exact), "max-t")
        assert exact * (1 - 1e-9) <= pair.adjusted_p_value <= 3 * exact * (1 + 1e-9)
    assert [pair.is_clear for pair in found.values()] == [False, True, False]


def test_a_pair_is_not_clear_while_its_exact_test_is_in_doubt():
    pair = pairs_of("accuracy", models_of(*apart([0, 0, 5], cases=5)))[0, 2]
    assert pair.difference.change.high < 0
    assert (pair.adjusted_p_value, pair.is_clear) == (pytest.approx(2 / 2**5), False)


def test_areas_have_delongs_errors_and_the_chance_of_the_largest_of_them():
    found = pairs_of("roc_auc", models_of(TRUTH, y_score=SCORES))
    won = np.array([pairs_won(TRUTH, score) for score in SCORES])
    covariance = np.cov(won.mean(2)) / 6 + np.cov(won.mean(1)) / 8
    contrasts = np.array([np.eye(3)[b] - np.eye(3)[a] for a, b in PLACES])
    changes, errors = (
        contrasts @ won.mean((1, 2)),
        np.diag(contrasts @ covariance @ contrasts.T) ** 0.5,
    )
    noise = np.random.default_rng(1).multivariate_normal(np.zeros(3), covariance, 4 * MANY)
    largest = abs(noise @ contrasts.T / errors).max(1)
    for pair, change, own in zip(found.values(), changes, errors, strict=True):
        assert_t_test(pair, change, own)
        assert ends(pair.difference.change) == around(change, critical(pair) * own)
        assert np.mean(largest < critical(pair)) == pytest.approx(0.95, abs=0.007)
        assert pair.adjusted_p_value == pytest.approx(
            np.mean(largest > abs(change) / own), abs=0.015
        )


def test_a_p_value_too_low_to_be_drawn_is_corrected_by_bonferroni():
    losses = np.tile([[0.32, 0.4], [0.2, 0.2], [0.3, 0.1]], 20)
    pair = pairs_of("log_loss", models_of([1] * 40, y_score=list(np.exp(-losses))))[0, 1]
    assert pair.adjusted_p_value / pair.difference.p_value == pytest.approx(3)
    assert pair.is_clear


def test_the_same_seed_gives_the_same_verdicts():
    models = models_of(TRUTH, y_score=SCORES)
    assert pairs_of("roc_auc", models) == pairs_of("roc_auc", models)


@pytest.mark.parametrize("cases", [2, 8])
def test_losses_get_paired_t_tests(cases):
    """Each model has two losses, equally often, so that every case counts in full."""
    losses = np.tile([[0.2, 0.9], [0.5, 0.6], [1.4, 0.3]], cases // 2)
    found = pairs_of("log_loss", models_of([1] * cases, y_score=list(np.exp(-losses))))
    for (a, b), pair in found.items():
        gains = losses[b] - losses[a]
        assert_t_test(pair, gains.mean(), stats.sem(gains), cases - 1)


def test_weighted_areas_have_the_error_of_weighted_means():
    weight = 1.0 + np.arange(14) % 3
    found = pairs_of("roc_auc", models_of(TRUTH, y_score=SCORES, sample_weight=weight))
    up, down = (each / each.sum() for each in (weight[:6], weight[6:]))
    for (a, b), pair in found.items():
        gains = pairs_won(TRUTH, SCORES[b]) - pairs_won(TRUTH, SCORES[a])
        change = up @ gains @ down
        variance = sum(
            np.sum((shares * (placed - change)) ** 2) / (1 - shares @ shares)
            for shares, placed in ((up, gains @ down), (down, up @ gains))
        )
        assert_t_test(pair, change, sqrt(variance))


def test_two_cases_of_a_class_are_enough_for_a_covariance():
    found = pairs_of("roc_auc", models_of(TRUTH[4:], y_score=[score[4:] for score in SCORES]))
    assert {pair.difference.change.method for pair in found.values()} == {"max-t"}


def test_the_area_of_one_class_is_that_of_its_own_binary_problem():
    truth, chances = np.arange(12) % 3, np.random.default_rng(0).dirichlet([2] * 3, (3, 12))
    found = pairs_of("roc_auc[1]", models_of(truth, y_score=list(chances)))
    assert found == pairs_of("roc_auc", models_of(truth == 1, y_score=list(chances[:, :, 1])))


def joint_freedom(resamples, cases):
    return max(1 / (1 / (resamples - 1) + 1 / max(cases - 1, 1)), 1)


def test_resampled_areas_take_their_freedom_from_the_rarer_class():
    group = np.arange(14) // 2
    pair = pairs_of("roc_auc", models_of(TRUTH, y_score=SCORES, group=group), resamples=2000)[0, 1]
    a, b = (resampled_auc(TRUTH, score, times_drawn([1] * 7)[:, group]) for score in SCORES[:2])
    change = (pairs_won(TRUTH, SCORES[1]) - pairs_won(TRUTH, SCORES[0])).mean()
    assert stats.t.isf(pair.difference.p_value / 2, joint_freedom(2000, 3)) == pytest.approx(
        abs(change) / np.std(b - a) * sqrt(6 / 7), rel=0.06
    )


@pytest.mark.parametrize(
    ("wrong", "groups", "deciding"),
    [((6, 9, 15), None, 10), ((1, 2, 3), None, 5), ((6, 9, 15), 8, 8), ((6, 9, 15), 2, 2)],
)
def test_resampled_counts_take_their_freedom_from_the_errors_or_the_groups(wrong, groups, deciding):
    models = models_of(*apart(wrong), group=groups and np.arange(200) % groups)
    pair = pairs_of("error_rate", models, resamples=40, level=0.5)[0, 1]
    assert_t_test(pair, (wrong[1] - wrong[0]) / 200, error(pair), joint_freedom(40, deciding))


def test_costs_vary_as_the_cases_that_the_models_differ_on():
    truth, answers = apart((30, 27, 33))
    pair = pairs_of("cost", models_of(truth, answers, cost_fp=1), resamples=4000)[0, 1]
    gains = 1.0 * (answers[1] != truth) - (answers[0] != truth)
    assert error(pair) == pytest.approx(gains.std() * sqrt(len(gains)), rel=0.05)


@pytest.mark.parametrize(("miss", "is_clear"), [(2, True), (100, False)])
def test_fewer_false_alarms_win_no_pair_if_an_unseen_miss_would_cost_more(miss, is_clear):
    answers = [np.arange(200) < 20 + alarms for alarms in (60, 10, 30)]
    models = models_of(np.arange(200) < 20, answers, cost_fn=miss)
    assert pairs_of("cost", models)[0, 1].is_clear == is_clear


def test_an_interval_stays_within_what_the_metric_can_change_by():
    models = models_of(digits("1100"), [digits(each) for each in ("1100", "0011", "1000")])
    assert ends(pairs_of("youden", models, level=0.9999)[0, 1].difference.change) == (-2, 2)


def test_however_wide_an_interval_its_own_level_is_below_one():
    pair = pairs_of("f1", models_of(TRUTH, ANSWERS, group=np.arange(14) % 2), resamples=50)[0, 1]
    assert 0.999 < pair.level < 1


@pytest.mark.parametrize(("resamples", "method"), [(1, "none"), (2, "max-t")])
def test_a_covariance_needs_two_resamples(resamples, method):
    models = models_of(TRUTH, ANSWERS, count=[100] * 14)
    assert pairs_of("mcc", models, resamples=resamples)[0, 1].difference.change.method == method


def test_a_pair_without_spread_gets_its_own_test_by_bonferroni():
    models = models_of(TRUTH, y_score=(SCORES[0], SCORES[0] / 2, SCORES[1]))
    found = pairs_of("roc_auc", models, level=0.85)
    methods = [pair.difference.change.method for pair in found.values()]
    assert methods == ["wilson-bound", "max-t", "max-t"]
    # Three tests that hold together at 85% are each at 95%.
    assert ends(found[0, 1].difference.change) == around(0, wilson(0, 14)[1])
    assert (found[0, 1].level, found[0, 1].adjusted_p_value) == pytest.approx((0.95, 1))


@pytest.mark.parametrize("lowest", [0.1, 0.2, 0.3, 0.5])
def test_when_no_pair_has_a_spread_each_p_value_is_tripled(lowest):
    chance = np.linspace(lowest, 0.9, 12)
    found = pairs_of("log_loss", models_of([1] * 12, y_score=[chance / k for k in (1, 3, 12)]))
    for pair in found.values():
        assert pair.difference.change.method == "wilson-bound"
        assert pair.adjusted_p_value == pytest.approx(3 * pair.difference.p_value)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        (
            "roc_auc",
            {"y_true": [1, 0, 0], "y_score": [[0.9, 0.1, 0.5], [0.4, 0.1, 0.5], [0.1, 0.2, 0.3]]},
        ),
        ("log_loss", {"y_true": [1], "y_score": [[0.9], [0.4], [0.1]]}),
    ],
)
def test_a_lone_case_gives_no_covariance(name, given):
    found = pairs_of(name, models_of(**given))
    assert {pair.difference.change.method for pair in found.values()} == {"wilson-bound"}


@pytest.mark.parametrize(("silent", "tested"), [([0], [(1, 2)]), ([0, 2], [])])
def test_a_model_without_a_value_is_in_no_test(silent, tested):
    answers = [each * (place not in silent) for place, each in enumerate(ANSWERS)]
    found = pairs_of("precision", models_of(TRUTH, answers))
    assert list(found) == PLACES
    for place, pair in found.items():
        assert pair.difference.change.method == ("max-t" if place in tested else "none")
        assert isnan(pair.adjusted_p_value) == (place not in tested)
