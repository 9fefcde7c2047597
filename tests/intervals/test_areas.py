"""The intervals of areas, against all pairs, numerical derivatives and resampled rows."""

from functools import partial
from math import sqrt
from statistics import variance

import numpy as np
import pytest

from fourfold._columns.weights import Weights
from fourfold._data.design import SamplingDesign
from fourfold._intervals.auc import class_sizes

from .asking import assert_interval, evaluated, interval, scored, scored_classes, uneven_weights
from .textbook import (
    SIDES,
    Z,
    at_prevalence,
    average_precision,
    clopper_pearson,
    delta_reach,
    in_log_odds,
    kish,
    macro_area,
    moves,
    newcombe,
    outer,
    partial_auc,
    percentiles,
    resampled,
    roc_auc,
    standard_error,
    t_value,
    wilson,
)

THREE = -np.log(0.05)


def area(name, truth, score, method=None, resamples=None, **given):
    cases = evaluated(truth, y_score=score, threshold=0.5, **given)
    return interval(name, cases, method=method, resamples=resamples)


def outranking(beaten, negatives):
    """The truth and the scores of positives that each outrank so many negatives."""
    truth = np.arange(len(beaten) + negatives) < len(beaten)
    return truth, np.r_[np.subtract(beaten, 0.5), np.arange(negatives)]


def delong(truth, score):
    """The area, its standard error, and Welch's degrees of freedom."""
    wins = (np.sign(score[truth][:, None] - score[~truth]) + 1) / 2
    parts = np.array([side.var(ddof=1) / len(side) for side in (wins.mean(1), wins.mean(0))])
    freedom = parts.sum() ** 2 / np.sum(parts**2 / np.subtract(wins.shape, 1))
    return wins.mean(), sqrt(parts.sum()), freedom


def delong_in_log_odds(truth, score):
    auc, error, freedom = delong(truth, score)
    return in_log_odds(auc, t_value(freedom) * error)


def with_cases_at_chance(auc, interval_ends, smaller_class):
    """The ends for an area above one half, whose smaller class may lack three cases at chance."""
    with_those = np.average([auc, 0.5], weights=[smaller_class, THREE])
    return max(auc - np.hypot(auc - interval_ends[0], auc - with_those), 0), interval_ends[1]


def test_a_class_is_worth_its_effective_cases_or_its_groups_if_those_are_fewer():
    truth, score = scored(2, 6)
    given = {"y_score": score, "sample_weight": [1, 3, 1, 1, 1, 1, 1, 1]}
    assert class_sizes(evaluated(truth, **given)) == pytest.approx([1.6, 6])
    assert class_sizes(evaluated(truth, **given, group=np.arange(8) % 3)) == pytest.approx([1.6, 3])


def test_a_class_whose_groups_are_unequal_is_worth_fewer_of_them():
    truth, score = scored(6, 3)
    cases = evaluated(truth, y_score=score, group=[0, 0, 0, 0, 1, 2, 0, 1, 2])
    assert class_sizes(cases) == pytest.approx([kish([4, 1, 1]), 3])


def test_the_variance_of_a_mean_is_that_of_the_sample_over_its_size():
    values = np.array([1.0, 4, 9])
    assert SamplingDesign(Weights(3)).variance_of_mean(values) == pytest.approx(
        variance([1, 4, 9]) / 3
    )
    repeated = Weights(3, cases=np.array([2, 1, 1]))
    assert SamplingDesign(repeated).variance_of_mean(values) == pytest.approx(
        variance([1, 1, 4, 9]) / 4
    )


def test_weighted_values_vary_as_their_effective_number_does():
    weights = Weights.of_rows(2, None, np.array([1, 3]))  # worth 1.6 cases, with a mean of 3
    expected = ((1 / 4 * 3) ** 2 + (3 / 4 * 1) ** 2) * 1.6 / 0.6
    assert SamplingDesign(weights).variance_of_mean(np.array([0.0, 4])) == pytest.approx(expected)


def test_equal_values_or_all_but_one_case_have_no_variance():
    assert SamplingDesign(Weights(7)).variance_of_mean(np.full(7, 0.1)) == 0
    lopsided = Weights.of_rows(2, None, np.array([1, 1e-12]))
    assert SamplingDesign(lopsided).variance_of_mean(np.array([0.0, 4])) == 0


@pytest.mark.usefixtures("_by_either_route")
@pytest.mark.parametrize("beaten", [[16, 48] * 10, [32, 64] * 20, [0, 32] * 20])
def test_an_area_that_ten_cases_decide_has_delongs_symmetric_interval(beaten):
    cases = outranking(beaten, 64)
    auc, error, _ = delong(*cases)
    assert len(beaten) * min(auc, 1 - auc) == 10
    assert_interval(area("roc_auc", *cases), auc + SIDES * Z * error, "delong")


@pytest.mark.usefixtures("_by_either_route")
@pytest.mark.parametrize("beaten", [[16, 48] * 3, [32, 64] * 19])
def test_an_area_that_three_to_ten_cases_decide_is_taken_in_log_odds(beaten):
    cases = outranking(beaten, 64)
    assert_interval(area("roc_auc", *cases), delong_in_log_odds(*cases), "delong-logit")


@pytest.mark.parametrize("beaten", [[8, 15], [14, 15, 15, 15], [1, 16, 16, 16, 16]])
def test_an_area_that_fewer_decide_has_room_for_three_cases_that_rank_by_chance(beaten):
    cases = outranking(beaten, 16)
    expected = with_cases_at_chance(np.mean(beaten) / 16, delong_in_log_odds(*cases), len(beaten))
    assert_interval(area("roc_auc", *cases), expected, "delong-logit-unseen")


def test_delongs_interval_on_request_is_cut_off_at_both_ends():
    assert_interval(area("roc_auc", *outranking([1, 15], 16), "delong"), (0, 1), "delong")


@pytest.mark.parametrize(
    ("beaten", "method"),
    [
        ([6], None),
        ([8] * 3, None),
        ([0] * 3, None),
        ([2, 5, 8], "newcombe"),
        ([8] * 3, "bootstrap"),
    ],
)
def test_an_area_that_shows_no_spread_has_newcombes_interval(beaten, method):
    expected = newcombe(np.mean(beaten) / 8, len(beaten), 8)
    assert_interval(area("roc_auc", *outranking(beaten, 8), method), expected, "newcombe")


def test_scores_that_are_all_tied_show_no_spread():
    found = area("roc_auc", np.arange(11) < 3, np.zeros(11))
    assert_interval(found, newcombe(0.5, 3, 8), "newcombe")


def test_only_uneven_weights_take_a_large_sample_into_log_odds():
    (truth, score), w = scored(60, 80, gap=0.5), uneven_weights(140)
    auc, error, _ = delong(truth, score)
    by_class = area("roc_auc", truth, score, sample_weight=np.where(truth, 0.1, 0.7))
    assert_interval(by_class, auc + SIDES * Z * error, "delong")

    moved, sides = moves(partial(roc_auc, truth, score), w), (truth, ~truth)
    sizes = np.array([kish(w[side]) for side in sides])
    parts = np.array([standard_error(moved[side], kish(w[side])) ** 2 for side in sides])
    reach = t_value(parts.sum() ** 2 / np.sum(parts**2 / (sizes - 1))) * sqrt(parts.sum())
    expected = in_log_odds(roc_auc(truth, score, w), reach)
    assert_interval(area("roc_auc", truth, score, sample_weight=w), expected, "delong-logit")


@pytest.mark.parametrize(
    ("positives", "groups", "method"),
    [(30, 15, "group-delta-logit"), (8, 2, "group-delta-logit-unseen")],
)
def test_an_area_of_groups_has_the_spread_of_their_moves(positives, groups, method):
    truth, score = scored(positives, 40, gap=0.5)
    group, statistic = (
        np.arange(len(truth)) // (positives // groups),
        partial(roc_auc, truth, score),
    )
    moved = np.bincount(group, moves(statistic, np.ones(len(truth))))
    auc = statistic(np.ones(len(truth)))
    expected = in_log_odds(auc, t_value(groups - 1) * standard_error(moved, len(moved)))
    if groups == 2:
        expected = with_cases_at_chance(auc, expected, 2)
    assert_interval(area("roc_auc", truth, score, group=group), expected, method)


def by_delta(statistic, n, deciding):
    """The value, and its interval from the moves of n equal cases."""
    value = statistic(np.ones(n))
    return value, in_log_odds(value, delta_reach(moves(statistic, np.ones(n)), deciding=deciding))


@pytest.mark.usefixtures("_by_either_route")
@pytest.mark.parametrize("negatives", [6, 60])
def test_average_precision_has_the_spread_of_its_cases_moves(negatives):
    truth, score = scored(100, negatives)
    _, expected = by_delta(partial(average_precision, truth, score), len(truth), negatives)
    assert_interval(area("ap", truth, score), expected, "delta")


@pytest.mark.parametrize(
    ("positives", "negatives", "formula", "method"),
    [(99, 4, wilson, "wilson"), (20, 30, wilson, "wilson"), (19, 30, clopper_pearson, "exact")],
)
def test_average_precision_is_as_unsure_as_a_share_of_few_positives(
    positives, negatives, formula, method
):
    truth, score = scored(positives, negatives)
    statistic = partial(average_precision, truth, score)
    value, own = by_delta(statistic, len(truth), min(positives, negatives))
    expected = outer(own, formula(value, positives))
    assert_interval(area("ap", truth, score), expected, f"delta-{method}")


@pytest.mark.parametrize(
    ("method", "formula"), [(None, wilson), ("bootstrap", wilson), ("exact", clopper_pearson)]
)
@pytest.mark.parametrize("negatives", [0, 5])
def test_perfect_average_precision_is_a_share_of_the_positives(method, formula, negatives):
    found = area("ap", *outranking([negatives] * 25, negatives), method, resamples=20)
    assert_interval(found, formula(1, 25), "exact" if method == "exact" else "wilson")


@pytest.mark.usefixtures("_by_either_route")
@pytest.mark.parametrize(
    ("positives", "negatives", "gap", "cases"),
    [(100, 42, 1.2, None), (30, 42, 1.2, 30), (3, 42, 0.8, 3)],
)
def test_partial_auc_is_as_unsure_as_a_share_of_few_positives(positives, negatives, gap, cases):
    truth, score = scored(positives, negatives, gap)
    statistic = partial(partial_auc, 1 / 8, truth, score)
    value, expected = by_delta(statistic, len(truth), min(positives, negatives / 8))
    if cases:  # its scale runs from one half to 1
        expected = outer(expected, (1 + wilson(2 * value - 1, cases)) / 2)
    found = area("partial_auc_0.125", truth, score)
    assert_interval(found, expected, "delta-wilson" if cases else "delta")


def test_five_negatives_within_the_rate_are_enough_for_partial_auc():
    assert area("partial_auc_0.125", *scored(100, 40)).method == "delta"


@pytest.mark.parametrize("groups", [None, 20])
@pytest.mark.parametrize(("name", "statistic"), [("roc_auc", roc_auc), ("ap", average_precision)])
def test_resampled_areas_agree_with_resampled_rows(name, statistic, groups):
    truth, score = scored(20, 20)
    group = groups and np.arange(40) % groups
    draws = resampled(
        lambda w: statistic(truth, score, at_prevalence(0.7, truth, w)), groups or 40, 10_000, group
    )
    found = area(name, truth, score, "bootstrap", 10_000, group=group, prevalence=0.7)
    method = "group-bootstrap" if groups else "bootstrap"
    assert_interval(found, percentiles(draws, groups), method, within=0.015)


def test_a_resampled_area_of_two_groups_may_be_anything():
    found = area("roc_auc", *outranking([1, 7, 2, 8], 8), "bootstrap", group=np.arange(12) % 2)
    assert_interval(found, (0, 1), "group-bootstrap")


@pytest.mark.parametrize("groups", [None, 18])
def test_a_resampled_mean_of_areas_is_moved_against_its_bias(groups):
    (truth, scores), group = scored_classes(12, 12, 12, gap=0.3), groups and np.arange(36) % groups
    w = uneven_weights(36) if groups else np.ones(36)
    statistic = partial(macro_area, average_precision, truth, scores)
    draws = resampled(lambda times: statistic(w * times), groups or 36, 4000, group)
    cases = evaluated(truth, y_score=scores, group=group, sample_weight=w)
    found = interval("macro_ap", cases, method="bootstrap", resamples=4000)
    assert draws.mean() > found.value + 0.02
    method = "group-bootstrap" if groups else "bootstrap"
    assert_interval(found, percentiles(draws, groups, statistic(w)), method, within=0.02)


def test_the_order_of_the_rows_changes_no_resample_of_a_mean_of_areas():
    truth, scores = scored_classes(8, 8, 8)
    forwards, backwards = (
        interval(
            "macro_roc_auc",
            evaluated(truth[::step], y_score=scores[::step]),
            method="bootstrap",
            resamples=30,
        )
        for step in (1, -1)
    )
    assert_interval(backwards, (forwards.low, forwards.high), "bootstrap")


def test_a_resampled_mean_of_areas_keeps_between_0_and_1():
    truth, scores = scored_classes(4, 4, 4, gap=0.3)
    cases = evaluated(truth, y_score=scores, group=np.arange(12) % 2)
    found = interval("macro_roc_auc", cases, method="bootstrap", resamples=50)
    assert_interval(found, (0, 1), "group-bootstrap")


def test_a_mean_of_areas_over_many_rows_gets_fewer_resamples_even_in_a_few_groups():
    truth, scores = scored_classes(2001, 2000, 2)
    cases = evaluated(truth, y_score=scores.round(1), group=np.arange(4003) % 9)
    assert interval("macro_roc_auc", cases, method="bootstrap").method == "group-bootstrap-normal"


def test_a_perfect_mean_of_areas_is_a_share_of_the_cases():
    truth, scores = scored_classes(8, 8, 8, gap=20)
    found = interval("macro_ap", evaluated(truth, y_score=scores), method="bootstrap", resamples=20)
    assert_interval(found, wilson(1, 24), "wilson")


@pytest.mark.parametrize("average", ["macro", "weighted"])
def test_a_mean_of_average_precisions_allows_for_each_positive_counting_itself(average):
    truth, scores = scored_classes(50, 60, 70)
    shares = np.bincount(truth) / 180 if average == "weighted" else np.full(3, 1 / 3)

    def statistic(weights):
        areas = [average_precision(truth == c, scores[:, c], weights) for c in range(3)]
        supports = [weights @ (truth == c) for c in range(3)]
        return np.average(areas, axis=0, weights=supports if average == "weighted" else None)

    gains = []
    for c in range(3):
        ranks = np.flatnonzero((truth == c)[np.argsort(-scores[:, c])]) + 1
        hits = np.arange(1, len(ranks) + 1)
        is_below_top = ranks > 1
        hits, ranks = hits[is_below_top], ranks[is_below_top]
        gains.append(np.sum(hits / ranks - (hits - 1) / (ranks - 1)) / len(is_below_top))
    _, (low, high) = by_delta(statistic, 180, np.inf)
    found = interval(f"{average}_ap", evaluated(truth, y_score=scores))
    assert_interval(found, (low - shares @ gains, high), "delta")


def test_a_class_that_is_only_predicted_may_have_any_area_in_a_macro_average():
    truth, scores = scored_classes(*[2] * 110, gap=3)
    rows = truth >= 10
    scores[20:30] += np.eye(110)[:10]  # so that each absent class is predicted
    scores /= scores.sum(1, keepdims=True)
    cases = evaluated(truth[rows], y_score=scores[rows], labels=range(110))
    found = interval("macro_roc_auc", cases)
    assert found.value < 100 / 110
    assert found.high > found.value + 10 / 110
