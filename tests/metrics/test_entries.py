"""What the metrics' entries say of themselves, and how they are found."""

import json
from math import inf, isnan, nan

import numpy as np
import oracle
import pytest
from strategies import close_to

import fourfold as ff
from fourfold._columns.classes import Classes
from fourfold._metrics.averages import averaged_as_scikit_learn, micro_sum
from fourfold._metrics.confusion import SparseConfusion, ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import Statistic


def entry(name):
    """The catalog's entry for a metric's name."""
    return Statistic.named(name).metric


def of_resamples(grid, name, average=None, label=None):
    """A statistic's value in each resample of a matrix of three classes."""
    return Statistic(entry(name), average, label).value_for(grid, Classes((0, 1, 2)))


def grid_of(*resamples):
    """One matrix, or several of one size as resamples."""
    amounts = np.array(resamples).reshape(len(resamples), -1).T
    true, pred = np.divmod(np.arange(len(amounts)), len(resamples[0]))
    return SparseConfusion(
        len(resamples[0]), true, pred, amounts if len(resamples) > 1 else amounts[:, 0]
    )


CHANCE = "the truth and the predictions are all one class"
BINNED = "equal, right-closed bins of share of cases * |mean score - share positive|"
CALIBRATION = "how far, on average, a probability is from how often it comes true"
FAMILIES = {
    "f1": {
        "title": "F1",
        "aliases": ("dice", "f1_score", "f_measure"),
        "meaning": "the harmonic mean of precision and recall",
        "formula": "2 * tp / (2 * tp + fp + fn)",
    },
    "f0.5": {
        "title": "F0.5",
        "aliases": (),
        "meaning": "the harmonic mean of precision and recall, recall counting 0.5 times as much",
        "formula": "5 * tp / (5 * tp + 4 * fp + 1 * fn)",
    },
    "top_3_accuracy": {
        "title": "Top-3 accuracy",
        "meaning": "the share of cases whose true class is among the 3 with the highest scores",
        "formula": "cases with fewer than 3 classes before the true one / cases; a tie goes to "
        "the earlier label",
        "given_by": "a score for each class",
        "k": 3,
    },
    "ece": {
        "title": "Calibration error",
        "aliases": ("expected_calibration_error", "ece_10"),
        "meaning": CALIBRATION,
        "formula": f"sum over 10 {BINNED}",
        "better": "lower",
        "bins": 10,
    },
    "ece_15": {"title": "Calibration error in 15 bins", "aliases": (), "bins": 15},
    "quadratic_kappa": {
        "title": "Quadratic kappa",
        "aliases": ("qwk",),
        "meaning": "kappa for ordered classes, an error weighing its squared distance",
        "formula": "1 - mean squared distance / mean squared distance by chance",
        "low": -1,
        "ordinal": True,
    },
}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_member_of_a_family_describes_itself(name):
    expected = {"name": name} | FAMILIES[name]
    assert {trait: getattr(entry(name), trait) for trait in expected} == expected


@pytest.mark.parametrize(
    ("spelling", "name", "average"),
    [
        (" Balanced accuracy ", "balanced_accuracy", None),
        ("false-positive-rate", "fpr", None),
        ("LR-", "lr_negative", None),
        ("macro_error_rate", "error_rate", "macro"),
        ("samples_f1", "f1", "samples"),
        ("weighted F02.50", "f2.5", "weighted"),
        ("f100", "f100", None),
        ("top3", "top_3_accuracy", None),
        ("Top-12 accuracy", "top_12_accuracy", None),
        ("ece_10", "ece", None),
        ("ece_20", "ece_20", None),
    ],
)
def test_a_name_may_be_spelled_freely(spelling, name, average):
    actual = Statistic.named(spelling)
    assert (actual.metric.name, actual.average) == (name, average)


def test_f1_with_decimals_is_the_listed_entry():
    assert entry("f1.0") is entry("dice")


@pytest.mark.parametrize(
    ("name", "when"),
    [
        ("flagged", ""),
        ("f1", "there are no actual positives or nothing is predicted positive"),
        ("linear_kappa", f"{CHANCE}, or a prediction is invalid"),
        ("brier", "the scores are not probabilities"),
        ("ovo_roc_auc", "the truth has only one class"),
    ],
)
def test_an_entry_says_when_it_is_undefined(name, when):
    assert entry(name).undefined_when == when


def test_the_reason_is_worded_for_two_classes_or_for_one_of_many():
    silent = CountArrays(tp=0, fp=0, fn=2, tn=1)
    assert entry("precision").why_undefined(silent) == "nothing is predicted positive"
    assert entry("precision").why_undefined(silent, for_class=True) == "it is never predicted"
    assert entry("lr+").why_undefined(silent, for_class=True) == "there are no false alarms"
    assert entry("recall").why_undefined(silent) is None


@pytest.mark.parametrize(
    ("name", "options", "rows", "binary", "reason"),
    [
        ("accuracy", {}, [[0, 0], [0, 0]], True, "there are no cases"),
        ("qwk", {}, [[2, 0], [0, 0]], True, f"{CHANCE}, or a prediction is invalid"),
        ("precision", {}, [[2, 0], [1, 0]], True, "nothing is predicted positive"),
        ("precision", {"label": 1}, [[2, 0], [1, 0]], False, "it is never predicted"),
        ("precision", {"label": 1}, [[2, 0], [1, 0]], True, "it is never predicted"),
        ("fpr", {"average": "micro"}, [[2, 0], [0, 0]], False, "it is the only true class"),
        ("lr+", {"average": "macro"}, [[2, 1], [1, 1]], False, "no class has a value"),
        ("mcc", {}, [[1, 1], [0, 0]], True, "the truth has only one class"),
        ("mcc", {}, [[1, 0], [1, 0]], True, "every prediction is the same"),
    ],
)
def test_a_matrix_says_why_a_value_is_undefined(name, options, rows, binary, reason):
    classes = Classes((0, 1) if binary else (-5, 1))
    assert Statistic(entry(name), **options).why_undefined_for(grid_of(rows), classes) == reason


def test_an_average_is_a_prefix_of_the_name():
    assert [Statistic(entry("dice"), average).name for average in (None, "macro")] == [
        "f1",
        "macro_f1",
    ]


def test_the_metrics_that_are_shares_of_cases_know_their_denominator():
    cases = "tp + fp + fn + tn"
    others = ("baseline_accuracy", "balanced_accuracy", "f1", "mcc", "kappa", "youden", "flagged")
    expected = dict.fromkeys((*others, "lr_positive", "lr_negative")) | {
        "accuracy": cases,
        "error_rate": cases,
        "precision": "tp + fp",
        "recall": "tp + fn",
        "specificity": "fp + tn",
        "npv": "fn + tn",
        "fpr": "fp + tn",
        "fnr": "tp + fn",
        "jaccard": "tp + fp + fn",
        "prevalence": cases,
        "flag_rate": cases,
    }
    assert {name: entry(name).trials for name in expected} == expected


@pytest.mark.parametrize("formula", ["tp / (fp + fn)", "(tp + fp) / (fp + tp)"])
def test_a_ratio_is_no_share_unless_its_top_is_part_of_its_bottom(formula):
    assert CountMetric(name="", title="", meaning="", formula=formula).trials is None


RESAMPLES = (
    [[5, 1, 0], [2, 3, 1], [0, 4, 7]],
    [[0, 6, 2], [5, 0, 0], [1, 1, 0]],
    [[3, 1, 0], [2, 0, 0], [0, 0, 0]],
    [[4, 0, 0], [0, 0, 0], [0, 0, 0]],
)


@pytest.mark.parametrize("unit", [1, 2**40, 0.1, 1e-200, 1e200])
class TestEachResampleHasItsOwnValue:
    def test_of_the_whole_matrix(self, unit):
        grid = grid_of(*np.array(RESAMPLES) * unit)
        for name in oracle.WHOLE_MATRIX_METRICS:
            expected = [oracle.of_matrix(name, rows) for rows in RESAMPLES]
            assert of_resamples(grid, name) == close_to(expected), name

    @pytest.mark.parametrize("name", ["f1", "fpr", "mcc", "balanced_accuracy"])
    def test_of_a_class_and_of_averages(self, unit, name):
        grid = grid_of(*np.array(RESAMPLES) * unit)
        fours = []
        for rows in RESAMPLES:
            cases = [(i, j, cell) for i, row in enumerate(rows) for j, cell in enumerate(row)]
            fours.append([oracle.against_rest(cases, label) for label in range(3)])
        expected = [oracle.of_four(name, four[1]) for four in fours]
        assert of_resamples(grid, name, label=1) == close_to(expected)
        for average in ("macro", "micro", "weighted"):
            expected = [oracle.averaged(name, average, four) for four in fours]
            assert of_resamples(grid, name, average) == close_to(expected), average


class TestZeroDivision:
    # Recalls of 1/2, 1 and 0/0; precisions of 1, 3/4 and 0/0.
    CM = ff.ConfusionMatrix([[1, 1, 0], [0, 3, 0], [0, 0, 0]])

    @pytest.mark.parametrize(
        ("name", "fill", "expected"),
        [
            ("macro_recall", 0, 1 / 2),
            ("macro_recall", 1, 5 / 6),
            ("macro_recall", nan, 3 / 4),
            ("weighted_precision", 1, 17 / 20),
            ("weighted_precision", nan, 17 / 20),
            ("micro_recall", 0, 4 / 5),
            ("micro_specificity", 0, 9 / 10),
            ("accuracy", 0, 4 / 5),
        ],
    )
    def test_an_average_is_over_every_class(self, name, fill, expected):
        assert self.CM.metric(name, zero_division=fill) == close_to(expected)

    @pytest.mark.parametrize("fill", [0, 1, nan, np.float32(1)])
    def test_it_fills_a_class_a_pool_and_a_whole_matrix(self, fill):
        assert self.CM.metric("recall", label=2, zero_division=fill) == close_to(fill)
        actual = self.CM.per_class("recall", zero_division=fill)
        assert list(actual.values()) == close_to([0.5, 1, fill])
        for name in ("micro_fpr", "macro_fpr", "mcc", "linear_kappa"):
            actual = ff.ConfusionMatrix([[2]], labels=[7]).metric(name, zero_division=fill)
            assert actual == close_to(fill), name

    def test_an_implied_class_is_not_averaged(self):
        cm = ff.ConfusionMatrix.from_predictions([1, 1], [1, 1])
        assert cm.metric("macro_recall", zero_division=0) == 1

    def test_classes_without_support_weigh_alike_when_no_other_has_a_value(self):
        by_class = CountArrays(tp=[0, 0], fp=[2, 0], fn=[0, 2], tn=[0, 0]).map(np.array)
        assert averaged_as_scikit_learn(entry("precision"), by_class, "weighted", nan) == 0

    def test_a_division_by_zero_is_filled_and_never_infinite(self):
        perfect = ff.ConfusionMatrix([[2, 0], [0, 2]])
        assert perfect.per_class("lr_positive", zero_division=1) == {0: 1, 1: 1}
        assert all(map(isnan, perfect.per_class("lr_positive").values()))


def test_an_undefined_value_is_worth_the_bad_end_of_the_range():
    worst = {name: entry(name).worst for name in ("f1", "fpr", "mcc", "lr_negative", "prevalence")}
    assert worst == {"f1": 0, "fpr": 1, "mcc": -1, "lr_negative": inf, "prevalence": 0}


def test_counts_that_are_not_ratios_are_floats_like_every_other_value():
    (flagged,) = ff.Sweep.from_scores([1, 0], [2, 1]).curve("flagged")
    assert (flagged.tolist(), flagged.dtype) == ([0, 1, 2], np.float64)


def test_a_micro_average_adds_true_negatives_past_int64_exactly():
    cm = ff.ConfusionMatrix(np.diag([2**59] * 7) + np.eye(7, k=1, dtype=int))
    assert cm.metric("micro_fpr") == 6 / (6 * (7 * 2**59 + 6))


def test_whole_counts_that_nearly_cancel_keep_their_correlation():
    n = 10**17
    cm = ff.ConfusionMatrix([[n + 1, n], [n, n]])
    rows = [[n + 1, n], [n, n]]
    for name in ("mcc", "kappa"):
        assert cm.metric(name) == close_to(oracle.of_matrix(name, rows), floor=0)
    for name in ("youden", "micro_youden"):
        assert cm.metric(name) > 0


def test_pooled_true_negatives_of_resamples_do_not_wrap():
    grid = grid_of(*[np.diag([2**59] * 7)] * 2)
    assert micro_sum(grid.by_class, np.ones((7, 2), bool)).tn.tolist() == [42 * 2.0**59] * 2


@pytest.mark.parametrize("scale", [1e-200, 1e-21, 1e21, 1e200])
def test_very_heavy_or_light_counts_are_scaled_by_a_power_of_two(scale):
    scaled = CountArrays(tp=3 * scale, fp=scale, fn=0.0, tn=0.0).scaled()
    assert 0.5 <= scaled.tp + scaled.fp < 1
    assert scaled.tp / scaled.fp == 3 * scale / scale


@pytest.mark.parametrize("count", [2**62, 0.0, 0.25, 1e-19, 1e19])
def test_whole_and_ordinary_counts_need_no_scaling(count):
    assert vars(CountArrays(tp=count, fp=count, fn=count, tn=count).scaled()) == dict.fromkeys(
        ("tp", "fp", "fn", "tn"), count
    )


def test_a_macro_average_of_classes_that_all_have_a_value_is_a_plain_mean():
    rows = [[1, 1], [0, 2]]
    with_absent_class = [[1, 1, 0], [0, 2, 0], [0, 0, 0]]
    assert ff.ConfusionMatrix(rows).metric("macro_recall") == 3 / 4
    assert ff.ConfusionMatrix(with_absent_class).metric("macro_recall") == 3 / 4


def test_a_correlation_of_zero_has_no_sign():
    assert repr(ff.ConfusionMatrix([[1, 1], [1, 1]]).metric("mcc")) == "0.0"


def test_rounding_never_takes_a_correlation_past_one():
    for weights in np.random.default_rng(0).random((40, 3)):
        rows = np.diag(weights) + np.eye(3, k=1) * 1e-16
        assert 1 - 1e-12 < ff.ConfusionMatrix(rows).metric("mcc") <= 1


def test_counts_become_plain_numbers_for_json():
    actual = CountArrays(tp=np.array([1, 2]), fp=np.int64(3), fn=4, tn=0.5).to_dict()
    assert json.dumps(actual, sort_keys=True) == '{"fn": 4, "fp": 3, "tn": 0.5, "tp": [1, 2]}'


def test_a_resample_in_which_no_class_has_a_value_has_no_worst():
    grid = grid_of(RESAMPLES[0], [[2, 0, 0], [0, 2, 0], [0, 0, 2]])
    # The second class has 3 of its 6 cases flagged, and 5 of the 17 others.
    expected = [(3 / 6) / (5 / 17), None]
    assert of_resamples(grid, "lr_positive", "worst_class") == close_to(expected)


def test_a_ratio_takes_the_shape_of_either_side():
    assert ratio(1, np.array([2, 0])) == close_to([0.5, None])
    assert ratio(np.array([1, 3]), 2) == close_to([0.5, 1.5])
