"""Proportions of weighted cases allow for what a miss would weigh, though none was seen."""

import numpy as np
import pytest
from scipy.stats import binom

import fourfold as ff

from .asking import assert_interval, assert_same, ends, evaluated, interval, rows_of
from .textbook import clopper_pearson, typical, weighted_wilson, wilson

COUNTED = ("recall", "precision", "f1", "accuracy", "mcc", "lr_positive", "balanced_accuracy")


def by_prediction(tp, fp, fn, tn, weight=50):
    """All the flagged cases, and one in so many of the others."""
    return ff.ConfusionMatrix.from_predictions(
        [1, 0, 1, 0], [1, 1, 0, 0], count=[tp, fp, fn, tn], sample_weight=[1, 1, weight, weight]
    )


def uneven():
    truth, pred = rows_of([[30, 8], [7, 15]])
    return truth, pred, np.random.default_rng(3).lognormal(size=60)


@pytest.mark.parametrize(("method", "formula"), [("wilson", wilson), ("exact", clopper_pearson)])
def test_no_miss_in_a_thin_sample_leaves_room_for_heavy_ones(method, formula):
    low = formula(1, 900)[0]
    misses = 50 * 900 * (1 - low) / low
    found = ff.interval(by_prediction(900, 250, 0, 180), "recall", method=method)
    assert_interval(found, (900 / (900 + misses), 1), method)


def test_a_thin_sample_does_not_pass_a_check_on_recall():
    weights = [1] * 1150 + [50] * 180
    report = ff.evaluate([1] * 900 + [0] * 430, [1] * 1150 + [0] * 180, sample_weight=weights)
    assert report.metrics["recall"].low < 0.83


def test_precision_rests_on_the_flagged_cases_alone():
    found = ff.interval(by_prediction(900, 250, 3, 180), "precision")
    assert_interval(found, wilson(900 / 1150, 1150), "wilson")


def test_npv_rests_on_the_unflagged_cases_alone():
    found = ff.interval(by_prediction(900, 250, 3, 180), "npv")
    assert_interval(found, wilson(180 / 183, 183), "wilson")


def test_a_few_heavy_misses_get_the_exact_end_on_their_own_side():
    fewest_misses = clopper_pearson(1 / 901, 901)[0]
    odds_of_a_miss = 50 * fewest_misses / (1 - fewest_misses)
    found = ff.interval(by_prediction(900, 250, 1, 180), "recall")
    assert found.high == pytest.approx(1 / (1 + odds_of_a_miss))


@pytest.mark.parametrize("name", ["recall", "f1"])
@pytest.mark.parametrize("missed", [0.0005, 0.001, 0.002, 0.005, 0.02])
def test_a_sample_by_prediction_is_covered_at_any_rate_of_misses(name, missed):
    true_value = ff.Counts(tp=120, fp=80, fn=1e4 * missed, tn=1e4 * (1 - missed)).metric(name)
    covered = 0
    for misses in range(16):
        found = ff.interval(by_prediction(120, 80, misses, 200 - misses), name)
        covered += binom.pmf(misses, 200, missed) * (found.low <= true_value <= found.high)
    assert covered >= 0.93


@pytest.mark.parametrize("name", COUNTED)
def test_equal_weights_give_the_interval_without_weights(name):
    truth, pred, _ = uneven()
    weighted = evaluated(truth, pred, sample_weight=np.full(60, 0.3))
    assert_same(interval(name, weighted), interval(name, evaluated(truth, pred)))


def test_uneven_weights_allow_for_their_tail():
    truth, pred, w = uneven()
    tn, fp, fn, tp = (w[2 * truth + pred == cell] for cell in range(4))

    def expected(same_truth, same_prediction, opposite):
        neighbours = typical(same_truth), typical(same_prediction)
        return np.clip(np.prod(neighbours) / typical(opposite), *sorted(neighbours))

    cases = evaluated(truth, pred, sample_weight=w)
    of_recall = weighted_wilson(tp, fn, expected(fn, fp, tn), expected(tp, tn, fp))
    assert_interval(interval("recall", cases), of_recall, "wilson")
    of_accuracy = weighted_wilson(w[truth == pred], w[truth != pred], typical(w), typical(w))
    assert_interval(interval("accuracy", cases), of_accuracy, "wilson")
    assert_interval(interval("error_rate", cases), 1 - np.array(of_accuracy)[::-1], "wilson")


@pytest.mark.parametrize(
    ("name", "errors", "mean", "spreads"),
    [("recall", 6, 3, (1, 1)), ("mcc", 45, 1, (0.5, 1.5))],
    ids=["few and heavy", "with a tail of their own"],
)
def test_errors_that_weigh_more_than_right_answers_are_covered(name, errors, mean, spreads):
    random = np.random.default_rng(0)
    true_value = ff.Counts(tp=200, tn=200, fp=errors * mean, fn=errors * mean).metric(name)
    covered = []
    for _ in range(600):
        truth, pred = rows_of(random.poisson([[200, errors], [errors, 200]]))
        spread = np.where(truth == pred, *spreads)
        weights = np.where(truth == pred, 1, mean) * random.lognormal(-(spread**2) / 2, spread)
        matrix = ff.ConfusionMatrix.from_predictions(truth, pred, sample_weight=weights)
        found = ff.interval(matrix, name)
        covered.append(found.low <= true_value <= found.high)
    assert np.mean(covered) >= 0.925


@pytest.mark.parametrize("name", COUNTED)
def test_counts_and_their_sums_give_the_interval_of_the_rows(name):
    truth, pred, w = uneven()
    parts = [
        ff.Sweep.from_scores(truth[rows], pred[rows], sample_weight=w[rows]).at(0.5)
        for rows in (slice(0, None, 2), slice(1, None, 2))
    ]
    of_rows = interval(name, evaluated(truth, pred, sample_weight=w))
    assert_same(ff.interval(sum(parts), name), of_rows)


@pytest.mark.parametrize("name", ["mcc", "balanced_accuracy", "lr_positive"])
def test_other_metrics_allow_for_unseen_heavy_misses_too(name):
    # One miss is expected in the sample, which then has none 37% of the time.
    plausible = ff.Counts(tp=900, fp=250, fn=50, tn=8950).metric(name)
    low, high = ends(ff.interval(by_prediction(900, 250, 0, 180), name))
    assert low < plausible < high


def test_one_heavy_miss_does_not_make_its_slice_worse():
    truth = [1, 0, 0] * 2 + [1]
    pred = [1, 1, 0] * 2 + [0]
    count = [450, 125, 90] * 2 + [1]
    weights = [1, 1, 50] * 2 + [50]
    report = ff.evaluate(truth, pred, count=count, sample_weight=weights, by=list("aaabbbb"))
    assert [part.get("worse") for part in report.to_dict()["slices"]] == [None, None]
