"""Metrics of a matrix that have no formula, against resampled rows and beta distributions."""

from functools import partial
from math import inf

import numpy as np
import pytest
from scipy.stats import beta, binom

import fourfold as ff
from fourfold._intervals.confusion import by_jeffreys, informative_groups, is_biased
from fourfold._intervals.estimate import Settings
from fourfold._metrics.statistic import Statistic

from .asking import (
    THREE,
    TWO,
    assert_interval,
    counted,
    ends,
    evaluated,
    interval,
    rows_of,
    uneven_weights,
)
from .textbook import (
    TAILS,
    at_prevalence,
    clopper_pearson,
    kish,
    mean,
    mover,
    percentiles,
    resampled,
    typical,
    unseen,
    wilson,
)

MANY = 10_000
GROUP = np.arange(60) % 12


def f1(truth, pred, w, row=1):
    return 2 * mean((truth == row) & (pred == row), w) / mean(1 * (truth == row) + (pred == row), w)


def macro_f1(truth, pred, w):
    return np.mean([f1(truth, pred, w, row) for row in np.unique(truth)], axis=0)


def youden(truth, pred, w):
    return mean(pred, w * truth) - mean(pred, w * (1 - truth))


def diagonal(classes, right, wrong):
    """A matrix in which each class is mistaken only for the next."""
    eye = np.eye(classes, dtype=int)
    return right * eye + wrong * np.roll(eye, 1, axis=1)


def test_a_resampled_share_has_binomial_percentiles():
    found = interval("accuracy", counted(TWO), method="bootstrap", resamples=MANY)
    assert_interval(found, binom.ppf(TAILS, 60, 45 / 60) / 60, "bootstrap", within=1.01 / 60)


def test_each_resample_is_restated_at_the_prevalence():
    truth, pred = rows_of(TWO)
    draws = resampled(lambda w: f1(truth, pred, at_prevalence(0.1, truth, w)), 60)
    found = interval("f1", counted(TWO, prevalence=0.1), resamples=MANY)
    assert_interval(found, percentiles(draws), "bootstrap", within=0.015)


def test_a_macro_average_is_moved_against_the_bias_of_its_resamples():
    truth, pred = rows_of(diagonal(12, 3, 1))
    draws = resampled(partial(macro_f1, truth, pred), 48)
    found = interval("macro_f1", evaluated(truth, pred), method="bootstrap", resamples=4000)
    assert draws.mean() < 0.75 - 0.02
    assert_interval(found, percentiles(draws, unbiased_for=0.75), "bootstrap", within=0.015)


@pytest.mark.parametrize(
    ("name", "matrix", "expected"),
    [
        ("macro_f1", THREE, True),
        ("weighted_f1", THREE, True),
        ("micro_f1", THREE, False),
        ("mcc", THREE, False),
        ("macro_f1", TWO, False),
    ],
)
def test_only_means_over_more_than_two_classes_are_biased(name, matrix, expected):
    assert is_biased(Statistic.named(name), counted(matrix)) is expected


def test_a_mean_over_two_labels_is_biased():
    assert is_biased(Statistic.named("macro_f1"), evaluated(np.eye(2), np.eye(2), multilabel=True))


def test_on_request_groups_have_percentiles_stretched_for_their_effective_number():
    (truth, pred), w = rows_of(TWO), uneven_weights(60)
    draws = resampled(lambda times: youden(truth, pred, w * times), 12, group=GROUP)
    found = interval(
        "youden", counted(TWO, group=GROUP, sample_weight=w), method="bootstrap", resamples=MANY
    )
    groups = min(kish(np.bincount(GROUP, w * (truth == row))) for row in (0, 1))
    assert_interval(found, percentiles(draws, groups), "group-bootstrap", within=0.015)


def test_a_biased_mean_of_groups_is_moved_and_not_taken_in_log_odds():
    statistic = partial(macro_f1, *rows_of(THREE))
    expected = percentiles(resampled(statistic, 12, group=GROUP), 12, statistic(np.ones(60)))
    found = interval("macro_f1", counted(THREE, group=GROUP), method="bootstrap", resamples=MANY)
    assert_interval(found, expected, "group-bootstrap", within=0.008)


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("accuracy", 15),
        ("recall", 1 + 4),
        ("precision", 1 + 2),
        ("specificity", 2 + 8),
        ("f1", 1 + 2 + 4),
        ("mcc", 1 + 4),
        ("linear_kappa", 15),
    ],
)
def test_only_groups_with_a_case_in_its_denominator_tell_of_a_metric(name, groups):
    cases = counted([[16, 4], [8, 2]], group=np.arange(30) // 2)  # each group lies in one cell
    assert informative_groups(Statistic.named(name), cases) == groups


@pytest.mark.parametrize(
    ("name", "matrix", "groups"),
    [("mcc", [[2, 1], [4, 8]], 3), ("mcc", THREE, 60), ("precision", [[2, 0], [4, 0]], 1)],
)
def test_the_rarer_class_of_two_limits_the_groups_but_never_to_none(name, matrix, groups):
    cases = counted(matrix, group=np.arange(np.sum(matrix)))
    assert informative_groups(Statistic.named(name), cases) == groups


@pytest.mark.parametrize(("name", "groups"), [("accuracy", 5), ("recall", 1), ("specificity", 4)])
def test_groups_without_a_mistake_count_as_one_case_each(name, groups):
    found = interval(name, counted([[8, 0], [0, 2]], group=np.arange(10) // 2))
    assert_interval(found, wilson(1, groups), "wilson")


def test_labels_without_a_mistake_count_as_a_share_of_the_cases():
    labels = np.tile(np.eye(3), (10, 1))
    cases = evaluated(labels, labels, multilabel=True)
    assert_interval(interval("micro_f1", cases), wilson(1, 30), "wilson")
    assert_interval(interval("micro_mcc", cases), 2 * wilson(1, 30) - 1, "wilson")


def test_a_table_of_very_many_cells_or_classes_gets_fewer_resamples():
    truth, pred = np.divmod(np.arange(65 * 65), 65)
    group = np.random.default_rng(0).integers(0, 9, len(truth))
    grouped = evaluated(truth, pred, group=group)
    assert interval("kappa", grouped, method="bootstrap").method == "group-bootstrap-normal"
    spread_out = counted(THREE, labels=range(40_000))
    assert interval("kappa", spread_out).method == "bootstrap-normal"


@pytest.mark.parametrize(
    ("name", "matrix", "method"),
    [
        ("mcc", [[20, 5], [5, 5]], "bootstrap"),
        ("mcc", [[20, 4], [9, 9]], "jeffreys"),
        ("mcc", [[20, 9], [9, 4]], "jeffreys"),
        ("macro_f1", [[5, 4], [4, 5]], "jeffreys"),
        ("mcc", diagonal(3, 20, 1), "bootstrap"),
        ("mcc", diagonal(3, 20, 0), "jeffreys"),
        ("macro_f1", diagonal(3, 20, 1), "bootstrap"),
        ("balanced_accuracy", diagonal(3, 5, 5), "bootstrap"),
        ("balanced_accuracy", diagonal(3, 4, 6), "jeffreys"),
        ("balanced_accuracy", diagonal(10, 6, 4), "jeffreys"),
        ("balanced_accuracy", diagonal(11, 6, 4), "bootstrap"),
        ("balanced_accuracy", [[5, 4, 1], [4, 5, 1]], "bootstrap"),
        ("balanced_accuracy", [[5, 4, 1], [4, 5, 1], [0, 0, 1]], "jeffreys-mover"),
        ("balanced_accuracy", [[5, 4, 1], [4, 5, 1], [5, 5, 5]], "bootstrap"),
        ("balanced_accuracy", diagonal(11, 5, 4), "bootstrap-mover"),
        ("macro_recall", diagonal(3, 6, 4), "jeffreys"),
        ("macro_f1", diagonal(3, 6, 3), "bootstrap-mover"),
        ("weighted_precision", diagonal(3, 6, 3), "bootstrap-mover"),
        ("macro_mcc", diagonal(3, 6, 3), "bootstrap"),
    ],
)
def test_sparse_cells_are_smoothed_and_tiny_classes_bring_their_own_intervals(name, matrix, method):
    assert interval(name, counted(matrix), resamples=20).method == method


def test_a_tiny_class_widens_a_mean_to_what_its_own_interval_allows():
    cases = counted([[40, 5, 5], [5, 40, 5], [0, 0, 2]])
    own = [clopper_pearson(0.8, 50), clopper_pearson(0.8, 50), clopper_pearson(1, 2)]
    found, smoothed = interval("macro_recall", cases), jeffreys("macro_recall", cases, 1000)
    low, high = mover([1, 1, 1], [0.8, 0.8, 1], own)
    assert low < smoothed.low
    assert_interval(found, (low, max(high, smoothed.high)), "jeffreys-mover")


def jeffreys(name, cases, resamples=MANY, **settings):
    statistic = Statistic.named(name)
    values = {statistic: cases.value(statistic)}
    return by_jeffreys(values, cases, Settings(resamples=resamples, **settings))[statistic]


@pytest.mark.parametrize(
    ("name", "matrix", "hits", "misses"),
    [
        ("recall", [[9, 1], [2, 3]], 3.5, 2.5),
        ("precision", [[9, 1], [2, 3]], 3.5, 1.5),
        ("accuracy", [[3, 1], [1, 2]], 5 + 1, 2 + 1),
        ("accuracy", [[2, 1, 0], [0, 1, 0], [1, 0, 2]], 5 + 1, 2 + 1),
        ("accuracy", [[5]], 5.5, 0.5),
    ],
)
def test_smoothed_shares_have_beta_distributions(name, matrix, hits, misses):
    low, high = beta.ppf([0.1, 0.9], hits, misses)
    found = jeffreys(name, counted(matrix, labels=range(len(matrix))), level=0.8)
    assert_interval(found, (low, max(high, found.value)), "jeffreys", within=0.012)
    assert found.undefined_resamples == 0


def test_a_smoothed_count_keeps_the_total():
    found = ff.interval(ff.Counts(tp=3, fp=1, fn=2, tn=9), "flagged", resamples=MANY)
    assert_interval(found, 15 * beta.ppf(TAILS, 4 + 1, 11 + 1), "jeffreys", within=0.2)


def test_an_added_case_weighs_what_an_unseen_one_of_its_cell_may():
    (truth, pred), w = rows_of([[2, 0], [2, 3]]), np.array([9, 9, 1, 4, 1, 1, 2])
    sizes = np.array([2, kish([1, 4]), kish([1, 1, 2])])
    # For tn, fp, fn and tp. The empty cell takes tn * tp / fn, and the others their own weights.
    of_false_alarm = 9 * typical([1, 1, 2]) / typical([1, 4])
    usual = [9, of_false_alarm, unseen([1, 4], 0), unseen([1, 1, 2], 0)]
    drawn = np.random.default_rng(1).gamma([*sizes, 0.5, 0.5, 0.5, 0.5], size=(MANY, 7))
    amounts = drawn * [*([18, 5, 4] / sizes), *usual]
    expected = np.quantile(mean(np.array([1, 0, 1, 1, 0, 0, 1]), amounts), [0.1, 0.9])
    found = jeffreys("accuracy", evaluated(truth, pred, sample_weight=w), level=0.8)
    assert_interval(found, expected, "jeffreys", within=0.012)


def test_a_class_without_cases_gets_added_ones_of_the_usual_weight():
    found = jeffreys("accuracy", counted([[5, 2]], sample_weight=np.full(7, 30)))
    assert_interval(found, beta.ppf(TAILS, 5 + 1, 2 + 1), "jeffreys", within=0.015)


def test_groups_are_smoothed_as_one_case_each():
    found = jeffreys("accuracy", counted([[9, 3], [3, 9]], group=np.arange(24) % 8))
    assert_interval(found, beta.ppf(TAILS, 6 + 1, 2 + 1), "jeffreys", within=0.015)


def test_groups_never_count_for_more_than_their_weights_do():
    w = np.tile([1, 1, 1, 9], 6)
    alone, grouped = (
        jeffreys("accuracy", counted([[8, 4], [4, 8]], sample_weight=w, group=group), 50)
        for group in (None, np.arange(24))
    )
    assert ends(grouped) == pytest.approx(ends(alone))


@pytest.mark.parametrize("name", ["balanced_accuracy", "macro_recall"])
def test_an_added_case_brings_no_absent_class_into_a_mean(name):
    recalls = np.random.default_rng(1).beta([4.5, 2.5], [1.5, 0.5], (MANY, 2))
    found = jeffreys(name, counted([[4, 0, 1], [0, 0, 0], [0, 0, 2]], labels=range(5)))
    assert_interval(found, np.quantile(recalls.mean(1), TAILS), "jeffreys", within=0.015)


@pytest.mark.parametrize("matrix", [[[5]], [[0, 0], [0, 5]]])
def test_a_class_that_is_alone_may_still_be_missed(matrix):
    found = jeffreys("balanced_accuracy", counted(matrix, labels=range(len(matrix))), level=0.8)
    assert_interval(found, (beta.ppf(0.1, 5.5, 0.5), 1), "jeffreys", within=0.015)


def test_a_metric_without_a_finite_smoothed_value_may_be_anything():
    cases = counted([[3, 1, 1], [1, 3, 1]])  # the third class is never true, so has no ratio
    found = jeffreys("macro_lr_negative", cases, 30)
    assert found == ff.Estimate(inf, 0, inf, "jeffreys", undefined_resamples=30)
