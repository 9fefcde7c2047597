"""Repeating the same cases, as runs, groups or pixels, adds no evidence about a small sample."""

import numpy as np
import pytest
from scipy.special import expit

import fourfold as ff

from .asking import ends, rows_of
from .textbook import wilson

COPIES = 5


def repeated(values):
    if isinstance(values, tuple):
        return tuple(map(repeated, values))
    return np.concatenate([values] * COPIES)


def with_copies(function, how, by_row, **options):
    """The result for several copies of each case, which are runs or make up a group."""
    size = len(by_row["y_true"])
    design = {"run": np.arange(COPIES).repeat(size), "group": repeated(np.arange(size))}
    columns = {name: repeated(values) for name, values in by_row.items()}
    return function(**columns, **{how: design[how]}, **options)


def thin_sample():
    """All 1,150 flagged cases and one in 50 of the rest, among which no positive was drawn."""
    truth, pred = rows_of([[180, 250], [0, 900]])
    return {"y_true": truth, "y_pred": pred, "sample_weight": np.where(pred, 1, 50)}


def lowest_recall_of_thin_sample():
    low = wilson(1, 900)[0]
    return 1 / (1 + 50 * (1 - low) / low)


def long_tail():
    """Two equal models on 500 cases, of whose classes many have a single case."""
    random = np.random.default_rng(0)
    truth = np.minimum(random.zipf(1.4, 500), 100)
    answers = (np.where(random.random(500) < 0.75, truth, random.choice(truth, 500)) for _ in "ab")
    return truth, tuple(answers)


@pytest.fixture(params=["run", "group"])
def how(request):
    return request.param


def test_an_unseen_heavy_miss_comes_in_every_copy(how):
    report = with_copies(ff.evaluate, how, thin_sample())
    assert report.metrics["recall"].low == pytest.approx(lowest_recall_of_thin_sample())


def test_an_unseen_heavy_miss_fills_its_image():
    given = thin_sample()
    masks = (np.tile(given[name][:, None, None], (8, 8)) for name in ("y_true", "y_pred"))
    report = ff.evaluate(*masks, sample_weight=given["sample_weight"], labels=[0, 1])
    assert report.metrics["recall"].low == pytest.approx(lowest_recall_of_thin_sample())


def test_a_micro_average_of_one_label_has_room_for_the_heavy_misses_of_its_recall():
    given = thin_sample()
    names = ["micro_recall", "samples_recall", "hamming_loss"]
    sets = given["y_true"][:, None], given["y_pred"][:, None]
    found = ff.evaluate(*sets, sample_weight=given["sample_weight"], multilabel=True, metric=names)
    assert found.metrics["micro_recall"].low == pytest.approx(lowest_recall_of_thin_sample())
    # Two missed cases in the sample would not be a surprise, and would stand for 100.
    assert found.metrics["samples_recall"].low < 900 / 1250
    assert found.metrics["hamming_loss"].high > 350 / 10_150


@pytest.mark.parametrize("name", ["average_precision", "precision", "f1"])
def test_copies_do_not_rule_out_a_false_alarm_at_a_low_prevalence(how, name):
    truth = np.arange(1000) % 2
    given = {"y_true": truth, "y_score": expit(np.random.default_rng(0).normal(4.4 * truth - 2.2))}
    options = {"prevalence": 0.01, "threshold": 0.9}
    once = ff.evaluate(**given, **options).metrics[name]
    copied = with_copies(ff.evaluate, how, given, **options).metrics[name]
    assert ends(copied) == pytest.approx(ends(once), abs=0.02)


def test_copies_do_not_make_rare_classes_common(how):
    truth, (pred, _) = long_tail()
    once = ff.evaluate(truth, pred).metrics["macro_precision"]
    copied = with_copies(ff.evaluate, how, {"y_true": truth, "y_pred": pred})
    assert ends(copied.metrics["macro_precision"]) == pytest.approx(ends(once), abs=0.02)


def test_one_broken_case_does_not_make_its_class_worse_in_any_number_of_copies(how):
    truth, answers = long_tail()
    comparison = with_copies(ff.compare, how, {"y_true": truth, "y_pred": answers})
    assert "class_got_worse" not in [finding.code for finding in comparison.findings]


def test_one_broken_case_does_not_make_its_class_worse_with_weights():
    truth, answers = long_tail()
    weights = np.random.default_rng(1).uniform(1, 2, 500)
    comparison = ff.compare(truth, answers, sample_weight=weights)
    assert "class_got_worse" not in [finding.code for finding in comparison.findings]


def test_a_class_that_breaks_in_many_cases_is_still_worse(how):
    truth, (before, _) = long_tail()
    after = np.where(truth == 2, 1, before)
    comparison = with_copies(ff.compare, how, {"y_true": truth, "y_pred": (before, after)})
    (finding,) = (each for each in comparison.findings if each.code == "class_got_worse")
    assert "the class 2" in finding.message


def test_runs_do_not_give_a_rare_label_enough_positives_for_a_threshold_of_its_own():
    truth = np.arange(100)[:, None] < [4, 5]
    given = {"y_true": truth, "y_score": expit(np.random.default_rng(0).normal(3.0 * truth))}
    report = with_copies(ff.evaluate, "run", given, multilabel=True, maximize="f1")
    assert [each["threshold"] for each in report.to_dict()["classes"]] == [0.5, 0.5]


def test_labels_that_are_unknown_do_not_shrink_the_room_in_the_hamming_loss():
    given = thin_sample()
    truth, pred = given["y_true"][:, None], given["y_pred"][:, None]
    unknown = np.full((len(truth), 9), -1)
    unknown[0] = 0
    options = {"sample_weight": given["sample_weight"], "multilabel": True, "ignore": -1}
    alone = ff.evaluate(truth, pred, **options)
    among_unknown = ff.evaluate(np.c_[truth, unknown], np.c_[pred, 0 * unknown], **options)
    expected = alone.metrics["hamming_loss"].high / (1 + 9 * 50 / 10_150)
    assert among_unknown.metrics["hamming_loss"].high == pytest.approx(expected, rel=0.02)
