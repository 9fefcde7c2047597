"""What must hold between the counts and the ratios, in both engines and among many classes.

Tolerances are in units of EPSILON, the gap between 1 and the next float: 2.2e-16.
"""

import random
from collections import Counter

import numpy as np
import pytest

import fourfold as ff

from . import grid, routes
from .grid import CELLS, differences
from .tables import INVALID, of_every_class, tables

EPSILON = 2.0**-52
RATIOS = {
    "accuracy": lambda tp, fp, fn, tn: (tp + tn, tp + fp + fn + tn),
    "error_rate": lambda tp, fp, fn, tn: (fp + fn, tp + fp + fn + tn),
    "precision": lambda tp, fp, fn, tn: (tp, tp + fp),
    "recall": lambda tp, fp, fn, tn: (tp, tp + fn),
    "specificity": lambda tp, fp, fn, tn: (tn, fp + tn),
    "npv": lambda tp, fp, fn, tn: (tn, fn + tn),
    "fpr": lambda tp, fp, fn, tn: (fp, fp + tn),
    "fnr": lambda tp, fp, fn, tn: (fn, tp + fn),
    "jaccard": lambda tp, fp, fn, tn: (tp, tp + fp + fn),
    "prevalence": lambda tp, fp, fn, tn: (tp + fn, tp + fp + fn + tn),
    "flag_rate": lambda tp, fp, fn, tn: (tp + fp, tp + fp + fn + tn),
    # F1 has no denominator unless precision and recall both have one.
    "f1": lambda tp, fp, fn, tn: (2 * tp, (2 * tp + fp + fn) * (tp + fp > 0) * (tp + fn > 0)),
}


@pytest.fixture(scope="module", params=["python", "page", "multiclass"])
def figures(request):
    """An engine's metrics beside an independent route's counts."""
    if request.param == "multiclass":
        return of_every_class()
    return request.getfixturevalue(f"{request.param}_grid") | grid.of_route(routes.by_bisection)


def cells(figures):
    return [figures[cell] for cell in CELLS]


def gap(one, other):
    """The largest difference between two arrays, which must be undefined in the same places."""
    assert differences(np.isnan(one), np.isnan(other)) == []
    return np.nanmax(np.abs(one - other)) / EPSILON


@pytest.mark.parametrize("name", RATIOS)
def test_a_ratio_times_its_denominator_is_its_numerator(figures, name):
    numerator, denominator = RATIOS[name](*cells(figures))
    numerator = np.where(denominator, numerator, np.nan)  # no denominator, no value
    product, size = figures[name] * denominator, numerator.clip(1)
    assert gap(product / size, numerator / size) <= 1  # relative; measured: 1
    assert gap(np.rint(product), numerator) == 0


@pytest.mark.parametrize(
    ("name", "complement"), [("accuracy", "error_rate"), ("recall", "fnr"), ("specificity", "fpr")]
)
def test_complements_agree(figures, name, complement):
    assert gap(figures[name], 1 - figures[complement]) <= 0.5  # measured: 0.5


def test_precision_and_npv_are_the_complements_of_their_errors(figures):
    tp, fp, fn, tn = cells(figures)
    with np.errstate(invalid="ignore"):
        assert gap(figures["precision"], 1 - fp / (tp + fp)) <= 0.5  # measured: 0.5
        assert gap(figures["npv"], 1 - fn / (fn + tn)) <= 0.5  # measured: 0.5


def test_f1_lies_between_precision_and_recall(figures):
    """With no tolerance: each is one division, and rounding keeps order."""
    both = figures["precision"], figures["recall"]
    assert gap(figures["f1"], np.clip(figures["f1"], np.minimum(*both), np.maximum(*both))) == 0


def test_f1_is_the_harmonic_mean_of_precision_and_recall(figures):
    with np.errstate(divide="ignore"):
        harmonic_mean = 2 / (1 / figures["precision"] + 1 / figures["recall"])
    assert gap(figures["f1"], harmonic_mean) <= 2  # measured: 1


def test_the_random_tables_hold_the_hard_cases():
    counts = of_every_class()
    assert {INVALID in table.pred for table in tables()} == {False, True}
    assert all(np.isnan(counts[name]).any() for name in ("precision", "recall", "specificity"))
    assert max(len(table.truth) for table in tables()) > 40_000


def test_margins_equal_the_class_counts():
    for table in tables():
        columns = [*table.labels, *{INVALID} & {*table.pred}]
        true, predicted, found = Counter(table.truth), Counter(table.pred), table.matrix.to_numpy()
        assert found.tolist() == [[table.pairs[t, p] for p in columns] for t in table.labels]
        assert found.sum(axis=1).tolist() == [true[label] for label in table.labels]
        assert found.sum(axis=0).tolist() == [predicted[label] for label in columns]


def test_a_reports_classes_have_the_counts_and_margins_of_plain_loops():
    for table in tables():
        classes = ff.evaluate(table.matrix, interval="none").to_dict()["classes"]
        for label, found in zip(table.labels, classes, strict=True):
            assert tuple(found[cell] for cell in CELLS) == table.against_rest(label)
            assert found["support"] == table.truth.count(label)
            assert found["predicted"] == table.pred.count(label)


def test_micro_f1_equals_accuracy_when_no_prediction_is_invalid():
    """With no tolerance: both are the float nearest to one fraction."""
    for table in tables():
        right, cases = sum(table.pairs[label, label] for label in table.labels), len(table.truth)
        assert table.matrix.metric("accuracy") == right / cases
        if INVALID not in table.pred:
            assert table.matrix.metric("micro_f1") == right / cases


def test_an_invalid_prediction_is_a_miss_but_no_false_alarm():
    for table in tables():
        right, cases = sum(table.pairs[label, label] for label in table.labels), len(table.truth)
        if answered := cases - table.pred.count(INVALID):
            assert table.matrix.metric("micro_recall") == right / cases
            assert table.matrix.metric("micro_precision") == right / answered
            assert table.matrix.metric("micro_f1") == 2 * right / (cases + answered)


@pytest.mark.parametrize("lower_is_positive", [False, True])
def test_recall_never_rises_as_the_threshold_gets_stricter(lower_is_positive):
    """For one class of each table against the rest, with tied scores and fractional weights."""
    rng = random.Random(0)
    thresholds = sorted((step / 20 for step in range(-1, 22)), reverse=lower_is_positive)
    for table in tables()[:100]:
        truth = [label == table.truth[0] for label in table.truth[:200]]
        scores = [rng.randint(0, 10) / 10 for _ in truth]
        weights = [10 ** rng.uniform(-9, 9) for _ in truth]
        sweep = ff.Sweep.from_scores(
            truth, scores, sample_weight=weights, lower_is_positive=lower_is_positive
        )
        asked = [sweep.at(threshold).metric("recall") for threshold in thresholds]
        for recalls in (asked, sweep.curve("recall")[0][::-1]):
            assert (recalls[0], recalls[-1]) == (1, 0)
            assert np.diff(recalls).max() <= 0
