"""The interval of a mean over classes that the classes' own counts give."""

from math import sqrt

import numpy as np
import pytest
from scipy.stats import poisson, ttest_1samp

import fourfold as ff
from fourfold._intervals.class_means import ClassMean
from fourfold._intervals.estimate import Settings
from fourfold._metrics.statistic import Statistic

from .asking import assert_interval, counted, interval
from .textbook import SIDES, Z, clopper_pearson, mover, wilson

THREE = [[30, 6, 4], [5, 20, 5], [7, 8, 15]]


def from_classes(name, cases):
    statistic = Statistic.named(name)
    return ClassMean.from_statistic(statistic, cases).estimate(cases.value(statistic), Settings())


def diagonal(classes, right, wrong):
    """A matrix in which each class is mistaken only for the next."""
    eye = np.eye(classes, dtype=int)
    return right * eye + wrong * np.roll(eye, 1, axis=1)


@pytest.mark.parametrize("name", ["macro_recall", "balanced_accuracy"])
def test_a_few_classes_combine_their_exact_intervals(name):
    values = np.divide([30, 20, 15], [40, 30, 30])
    expected = mover([1, 1, 1], values, list(map(clopper_pearson, values, [40, 30, 30])))
    assert_interval(from_classes(name, counted(THREE)), expected, "mover")


def test_precision_allows_for_classes_whose_sizes_were_fixed():
    sizes = np.array([40, 30, 30])
    values = np.divide([30, 20, 15], [42, 34, 24])
    low, high = mover(sizes, values, list(map(clopper_pearson, values, [42, 34, 24])))
    bias = np.average(values**2 * (1 - values) / sizes, weights=sizes)
    found = from_classes("weighted_precision", counted(THREE))
    assert_interval(found, (low - bias, high), "mover", within=1e-6)


def test_that_allowance_is_what_a_random_size_takes_from_precision():
    sizes = np.arange(1, 200)
    at_random_size = poisson.pmf(sizes, 40) @ (0.75 * sizes / (0.75 * sizes + 10))
    found = from_classes("macro_precision", counted(diagonal(400, 30, 10)))
    bias = (found.value - found.low) - (0.75 - wilson(0.75, 40)[0]) / sqrt(400)
    assert bias == pytest.approx(0.75 - at_random_size, rel=0.05)


def test_a_class_that_is_only_predicted_may_have_any_recall():
    cases = counted([[6, 1, 1], [0, 4, 0]], labels=[0, 1, 2, 3])
    own = mover([1, 1], [0.75, 1], [clopper_pearson(0.75, 8), clopper_pearson(1, 4)])
    assert_interval(from_classes("balanced_accuracy", cases), own, "mover")
    assert_interval(from_classes("macro_recall", cases), (2 * own + [0, 1]) / 3, "mover")


def test_many_tiny_classes_have_at_least_the_normal_margin():
    found = from_classes("macro_recall", counted(diagonal(50, 2, 2)))
    assert_interval(found, 0.5 + SIDES * Z * sqrt(0.25 / 3 / 50), "mover")


def test_many_classes_without_a_miss_have_wilsons_margin():
    found = from_classes("macro_recall", counted(diagonal(11, 4, 0)))
    assert_interval(found, (1 - (1 - wilson(1, 4)[0]) / sqrt(11), 1), "mover")


def test_the_upper_end_of_f1_gives_each_class_a_quarter_of_a_hit():
    found = from_classes("macro_f1", counted(diagonal(200, 2, 1)))
    # Each class has 2 hits among 4 cases. An error counts in two classes, which adds half as much.
    variance = 0.25 / 3 * (2 / 1.5**2) ** 2 * 1.5
    assert found.high == pytest.approx(4.5 / 6.5 + Z * sqrt(variance / 200))


def test_classes_that_were_seen_once_stand_for_those_never_seen():
    matrix = np.diag([50] * 20 + [0] * 4)
    matrix[20:, 0] = 1
    found = from_classes("balanced_accuracy", counted(matrix))
    unseen = 4 * 3 / 2
    assert found.low == pytest.approx(20 / (24 + unseen) - Z * sqrt(4 * 0.25) / 24)


@pytest.mark.parametrize(("classes", "method"), [(5, "bootstrap"), (300, "bootstrap-mover")])
def test_only_very_many_classes_make_the_design_matter(classes, method):
    assert (
        interval("macro_precision", counted(diagonal(classes, 30, 10)), resamples=20).method
        == method
    )


@pytest.mark.parametrize("model_count", [2, 3])
def test_classes_of_one_case_give_a_difference_the_error_of_a_paired_t_test(model_count):
    truth = np.arange(60)
    fixed = np.repeat([1, -1, 0], [14, 6, 40])
    old, new = (np.where(fixed == sign, (truth + 1) % 60, truth) for sign in (1, -1))
    answers = [old, new, old][:model_count]
    comparison = ff.compare(truth, answers, rank_by="balanced_accuracy").to_dict()
    pair = comparison["ranking"]["pairs"][0]
    assert pair["p_value"] == pytest.approx(ttest_1samp(fixed, 0).pvalue, abs=0.04)


def test_a_long_tail_is_covered():
    sizes = 1 / np.arange(1, 61)
    sizes /= sizes.sum()
    cells = sizes[:, None] * (0.7 * np.eye(60) + 0.3 * sizes)
    true_value = np.mean(np.diag(cells) / cells.sum(0))
    random = np.random.default_rng(0)
    covered = 0
    for _ in range(100):
        truth, pred = np.divmod(random.choice(3600, 300, p=cells.ravel()), 60)
        matrix = ff.ConfusionMatrix.from_predictions(truth, pred)
        found = ff.interval(matrix, "macro_precision", resamples=50)
        covered += found.low <= true_value <= found.high
    assert covered >= 93
