"""How a statistic is named, shown and refused, and the entries that a number in a name makes."""

from math import inf, nan

import numpy as np
import pytest
from strategies import close_to

import fourfold as ff
from fourfold._metrics.catalog import net_benefit_in_floats
from fourfold._metrics.conditions import Condition
from fourfold._metrics.statistic import COST, Statistic, count_metric

named = Statistic.named
NO_LOGIT = "a score of exactly 0 or 1 has no logit"
ONE_CLASS = "there are no actual positives or there are no actual negatives"
FIT = "Brier score of the scores' isotonic fit"

ENTRIES = {
    "net_benefit_0.2": {
        "title": "Net benefit at 0.2",
        "meaning": "true positives a case, less the false alarms at the odds of a risk of 0.2",
        "range": (-1 / 4, 1),
        "risk": 0.2,
        "undefined_when": "there are no cases",
    },
    "partial_auc_0.05": {
        "title": "Partial AUC to FPR 0.05",
        "meaning": "ROC AUC up to 5% of negatives flagged; 0.5 is chance",
        "formula": "0.5 + (area up to that rate - its area by chance) / "
        "(2 * (rate - area by chance))",
        "fpr": 0.05,
        "undefined_when": ONE_CLASS,
    },
    "recall_at_fpr_0.05": {
        "title": "Recall at FPR 0.05",
        "meaning": "the best recall that flags at most 5% of negatives",
        "formula": "highest recall of a threshold within that rate, without interpolating",
        "fpr": 0.05,
        "undefined_when": ONE_CLASS,
    },
    "calibration_slope": {
        "title": "Calibration slope",
        "meaning": "1 if the probabilities are as bold as they should be, and less if they are "
        "too bold",
        "formula": "slope of a logistic fit of the outcome on logit(probability)",
        "range": (-inf, inf),
        "better": None,
        "undefined_when": f"the scores are not probabilities, or {ONE_CLASS}, or {NO_LOGIT}, or "
        "the classes' scores do not overlap",
    },
    "calibration_intercept": {
        "undefined_when": f"the scores are not probabilities, or {ONE_CLASS}, or {NO_LOGIT}"
    },
    "brier_miscalibration": {
        "title": "Brier miscalibration",
        "meaning": "the part of the Brier score that recalibrating would remove",
        "formula": f"Brier score of the scores - {FIT}",
        "range": (0, 1),
        "better": "lower",
    },
    "brier_discrimination": {"range": (0, 1 / 4), "better": "higher"},
}


def refusal(call, *arguments, **options):
    """The message of the InputError that a call raises."""
    with pytest.raises(ff.InputError) as raised:
        call(*arguments, **options)
    return str(raised.value)


@pytest.mark.parametrize("name", ENTRIES)
def test_a_measure_on_request_describes_itself(name):
    expected = {"name": name, "on_request": True} | ENTRIES[name]
    assert {trait: getattr(named(name).metric, trait) for trait in expected} == expected


def test_net_benefit_weighs_a_false_alarm_by_the_odds_of_the_risk():
    counts = ff.Counts(tp=6, fp=7, fn=2, tn=5)
    assert counts.metric("net_benefit_0.3") == close_to((6 - 7 * 3 / 7) / 20)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("net_benefit_.250", "net_benefit_0.25"),
        ("net_benefit_0.0000001", "net_benefit_0.0000001"),
        ("partial_auc_1.0", "partial_auc_1"),
        ("recall_at_fpr_0", "recall_at_fpr_0"),
        (" Worst slice macro dice", "worst_slice_macro_f1"),
        ("worst_slice_TPR[Cat]", "worst_slice_recall[Cat]"),
        ("recall[two\nlines] ", "recall[two\nlines]"),
    ],
)
def test_a_name_has_one_spelling(spelling, name):
    assert named(spelling).name == name


@pytest.mark.parametrize("name", ["net_benefit_0", "net_benefit_1", "partial_auc_0", "lift_0.5"])
def test_a_number_that_makes_no_metric_is_refused(name):
    assert refusal(named, name).startswith(f"No metric is called '{name}'.")


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("recall", "Recall"),
        ("recall[severe]", "Recall of severe"),
        ("macro_f1", "Macro F1"),
        ("worst_class_precision", "Worst-class precision"),
        ("worst_slice_macro_recall", "Worst-slice macro recall"),
    ],
)
def test_a_title_names_the_average_or_the_class(name, title):
    assert named(name).title == title


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("flagged", 1234.0, "1,234"),
        ("recall", 0.25, "0.250"),
        ("recall", 0.9999, ">0.999"),
        ("prevalence", 0.9999, ">0.999"),
        ("lift", 0.9999, ">0.999"),
        ("calibration_slope", 0.9999, "1.000"),
        ("calibration_slope", 0.9876, "0.988"),
    ],
)
def test_a_value_is_not_rounded_to_an_end_of_its_scale(name, value, shown):
    assert named(name).formatted(value) == shown


def test_the_cost_may_stand_for_a_statistic():
    assert Statistic.named_or_cost(" Cost ") is COST
    assert Statistic.named_or_cost("dice") == named("f1")
    assert refusal(Statistic.named_or_cost, 3) == refusal(named, 3)


def test_statistics_of_one_name_are_one_key():
    assert {named("dice"): 1}[named("F1")] == 1
    assert hash(named("f1")) != hash(named("macro_f1"))


def test_only_net_benefit_takes_the_threshold_as_its_risk():
    assert named("net_benefit").at_risk(0.2).name == "net_benefit_0.2"
    for name, risk in (("net_benefit", None), ("net_benefit_0.1", 0.2), ("f1", 0.2)):
        assert named(name).at_risk(risk).name == name


def test_the_worst_slice_has_the_traits_of_its_statistic_and_is_that_in_one_slice():
    worst = named("worst_slice_lr_negative")
    assert (worst.metric.range, worst.metric.better) == ((0, inf), "lower")
    assert (
        worst.without_worst_slice
        == named("lr_negative")
        == named("lr_negative").without_worst_slice
    )


@pytest.mark.parametrize("name", ["prevalence", "worst_slice_f1"])
def test_no_slice_is_the_worst_where_that_means_nothing(name):
    assert refusal(named, f"worst_slice_{name}") == (
        f"No slice is the worst in {name}. Use a metric that is better when higher or lower, as "
        "in worst_slice_recall."
    )


@pytest.mark.parametrize("call", [count_metric, ff.ConfusionMatrix([[1, 2], [3, 4]]).metric])
def test_the_worst_slice_needs_slices(call):
    assert refusal(call, "worst_slice_f1") == (
        "worst_slice_f1 is only for the checks and metrics of cases that are sliced with by=, "
        "and cannot choose a threshold. Use f1."
    )


def test_no_class_is_the_worst_where_that_means_nothing():
    assert refusal(named, "worst_class_prevalence") == (
        "prevalence is neither better nor worse when higher, so no class is the worst in it. "
        "Name a class, as in 'prevalence[cat]'."
    )


def test_an_average_cannot_be_of_one_class():
    expected = "macro_f1[cat] is both an average and of one class. Ask for one."
    assert refusal(named, "macro_f1[cat]") == expected


def test_a_misspelled_worst_class_is_suggested():
    assert "Did you mean worst_class_recall" in refusal(named, "worst_class_recal")


def test_net_benefit_needs_a_risk():
    assert refusal(ff.ConfusionMatrix([[1, 2], [3, 4]]).metric, "net_benefit") == (
        "net_benefit weighs a false alarm by the odds of the threshold, so it needs one between "
        "0 and 1 on a probability. Or name the risk, as in net_benefit_0.1."
    )


def of_labels(true, pred, **options):
    """The report, without intervals, of true and predicted indicator matrices."""
    return ff.evaluate(np.array(true), np.array(pred), multilabel=True, interval="none", **options)


WHICH = "of which label? None of 0 and 1 is evidently the positive one. Name one, as in"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mcc", f"mcc {WHICH} 'mcc[1]', or ask for macro_mcc."),
        (
            "accuracy",
            f"accuracy {WHICH} 'accuracy[1]', or ask for subset_accuracy, the share of cases with "
            "every label right.",
        ),
        ("linear_kappa", "linear_kappa needs one class a case. Use one such as macro_f1."),
    ],
)
def test_sets_of_labels_have_no_metric_of_one_class_a_case(name, message):
    assert refusal(of_labels, [[1, 0], [1, 1]], [[1, 0], [0, 1]], metric=name) == message


@pytest.mark.parametrize(
    ("name", "true", "pred", "reason"),
    [
        ("micro_precision", [1, 0], [0, 0], "no label is predicted"),
        ("micro_recall", [0, 0], [0, 1], "no case has a label"),
    ],
)
def test_an_average_over_labels_says_why_it_is_undefined(name, true, pred, reason):
    assert of_labels([true] * 2, [pred] * 2, metric=name).metrics[name].undefined == reason


def test_a_micro_average_counts_a_label_that_occurs_nowhere():
    report = of_labels([[1, 0, 0], [0, 1, 0]], [[1, 1, 0], [0, 1, 0]])
    assert report.metric("micro_specificity") == 3 / 4


@pytest.mark.parametrize(
    ("rows", "name", "expected"),
    [
        ([[3, 1, 0], [1, 1, 0], [0, 0, 0]], "recall", 1 / 2),
        ([[3, 1, 0], [1, 1, 0], [0, 0, 0]], "fnr", 1 / 2),
        ([[3, 0, 1], [0, 2, 0], [0, 0, 0]], "recall", 3 / 4),  # the third never occurs
        ([[3, 0, 1], [0, 2, 0], [0, 0, 0]], "precision", 0),  # but it is predicted
        ([[3, 0, 0], [0, 2, 0], [1, 0, 0]], "precision", 0),  # the third is never predicted
        ([[3, 0, 0], [0, 2, 0], [0, 0, 0]], "specificity", 1),
        ([[3, 0, 0], [0, 0, 0], [0, 0, 0]], "specificity", nan),
    ],
)
def test_the_worst_class_is_among_those_that_occur(rows, name, expected):
    assert ff.ConfusionMatrix(rows).metric(f"worst_class_{name}") == close_to(expected)


@pytest.mark.parametrize(("name", "expected"), [("recall", 1 / 2), ("fnr", 1 / 2), ("fpr", 1 / 2)])
def test_the_worst_class_skips_what_zero_division_leaves_undefined(name, expected):
    matrix = ff.ConfusionMatrix([[3, 1, 0], [1, 1, 0], [0, 0, 0]])
    assert matrix.metric(f"worst_class_{name}", zero_division=nan) == expected


@pytest.mark.parametrize(
    ("text", "value", "shown"),
    [
        ("recall>=0.95", 0.94996, "0.94996"),
        ("recall>=0.95", 0.95, "0.950"),
        ("recall>=0.95", 0.91234, "0.912"),
        ("cost<2000", 2500, "2,500"),
    ],
)
def test_a_value_that_misses_a_bound_is_not_shown_as_equal_to_it(text, value, shown):
    assert Condition.read(text, "check").formatted(value) == shown


def test_net_benefit_at_any_odds():
    """Thirty hits, less a quarter for each of twenty false alarms, among two hundred cases."""
    assert net_benefit_in_floats(30, 20, cases=200, odds=0.25) == 0.125
