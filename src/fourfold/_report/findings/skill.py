"""Findings about where the model does badly."""

import math

from fourfold._analysis.quantities import NOISE
from fourfold._report.classes import commonest_class
from fourfold._report.evaluation import Evaluation
from fourfold._report.figures import amount, decimal, percent
from fourfold._report.records import Record
from fourfold._report.rows import slice_name
from fourfold._wording import Finding, Findings, listing, option, plural, quoted

_CLEARLY_OFF = 0.03
"""A calibration error that is surely above this is worth a finding."""
_MOST_NAMED = 5


def reversed_scores(evaluation: Evaluation, model: Record) -> Findings:
    """A ROC AUC that is below chance beyond noise."""
    auc = model["metrics"].get("roc_auc", {}).get("value")
    if auc is None or evaluation.sweep is None:
        return
    positives, negatives = (tally.mass.total_cases for tally in evaluation.sweep._tallies)
    noise = math.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    if auc < 0.5 - min(2 * noise, 0.2):
        lower = model.get("lower_is_positive")
        yield Finding(
            "scores_look_reversed",
            f"The scores look reversed: ROC AUC is {decimal(auc)}, where chance gives 0.5. "
            f"If a {'higher' if lower else 'lower'} score means {quoted(model['positive'])}, "
            f"{'leave out' if lower else 'use'} {option('lower_is_positive', True)}; "
            f"if the other class is the positive one, name it with {option('pos_label')}.",
        )


def against_baseline(model: Record) -> Findings:
    """An accuracy that always giving one answer would reach."""
    accuracy = model["metrics"]["accuracy"]["value"]
    baseline = model["metrics"]["baseline_accuracy"]["value"]
    if accuracy is None or accuracy > baseline * (1 + NOISE):
        return
    verdict = "worse" if accuracy < baseline * (1 - NOISE) else "no better"
    message = (
        f"Accuracy is {percent(accuracy)}, {verdict} than the {percent(baseline)} of always "
        f"answering {quoted(commonest_class(model))}."
    )
    if model.get("threshold_source") == "chosen" and model["decision"]["objective"] != "accuracy":
        message += " That can be right here, as the threshold was not chosen for accuracy."
    yield Finding("no_better_than_baseline", message)


def never_predicted(model: Record) -> Findings:
    """True classes that no case is given."""
    lost = [entry for entry in model["classes"] if entry["support"] and not entry["predicted"]]
    if lost:
        total = sum(entry["support"] for entry in model["classes"])
        share = percent(min(sum(entry["support"] for entry in lost) / total, 1))
        verb, whose = ("is", "its") if len(lost) == 1 else ("are", "their")
        yield Finding(
            "class_never_predicted",
            f"{listing(entry['label'] for entry in lost)} {verb} never predicted, so all {whose} "
            f"cases ({share} of the total) are wrong.",
        )


def outside_the_truth(evaluation: Evaluation, model: Record) -> Findings:
    """Predictions that no case could have got right."""
    invented = [e["label"] for e in model["classes"] if e["predicted"] and not e["support"]]
    # With a positive class, the other half of the problem is a class even when it is absent.
    if invented and "positive" not in model and not evaluation.matrix._classes.declared:
        be, occur = ("is", "occurs") if len(invented) == 1 else ("are", "occur")
        yield Finding(
            "predicted_not_in_truth",
            f"{listing(invented)} {be} predicted but never {occur} in the truth. Each such label "
            "counts as a class and lowers the macro averages. To count them as invalid answers "
            f"instead, use {option('labels', 'truth')}.",
        )
    if invalid := model.get("invalid"):
        by_weight = " by weight" * ("total_weight" in model)
        unflagged = " On a negative case it is thus a TN, and costs nothing." * ("counts" in model)
        yield Finding(
            "invalid_predictions",
            f"Predictions that are not a class: {amount(invalid)}{by_weight}. Each is wrong, a "
            f"miss for its true class and a false alarm for none.{unflagged}",
        )


def weak_slices(model: Record) -> Findings:
    """Slices that are worse than the rest beyond noise."""
    slices = model.get("slices", ())
    weak = [part for part in slices if "worse" in part]
    for part in weak[:_MOST_NAMED]:
        worst = part["worse"][0]
        yield Finding(
            "slice_is_worse",
            f"Where {slice_name(part)}, {worst['metric']} is {percent(worst['value'])}, against "
            f"{percent(worst['others'])} elsewhere. That is beyond noise, even among "
            f"{plural(len(slices), 'slice')}.",
        )
    if len(weak) > _MOST_NAMED:
        yield Finding(
            "slice_is_worse", f"So are {len(weak) - _MOST_NAMED:,} more, marked among the slices."
        )


def miscalibrated(model: Record) -> Findings:
    """Probabilities that are clearly off."""
    error = model["metrics"].get("ece", {})
    if "calibration" not in model or error.get("low", 0) < _CLEARLY_OFF:
        return
    found = model["calibration"]
    worst = max(found["bins"], key=lambda b: b["share"] * abs(b["promised"] - b["observed"]))
    outcome = "right" if found["of"] == "confidence" else "positive"
    yield Finding(
        "miscalibrated",
        f"The {found['of']} is not a reliable probability: it is off by "
        f"{decimal(100 * error['value'], 0)} points on average. Cases given about "
        f"{percent(worst['promised'], 0)} are {outcome} {percent(worst['observed'], 0)} of the "
        "time.",
    )
