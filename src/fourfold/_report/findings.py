"""What a reader should know before trusting the numbers, in plain words."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from fourfold._analysis.quantities import NOISE
from fourfold._analysis.ties import state_at
from fourfold._columns.labels import Label
from fourfold._metrics.names import find
from fourfold._report.entries import Record, headline_metrics
from fourfold._report.evaluation import Evaluation
from fourfold._report.figures import amount, decimal, exact, percent
from fourfold._tables.binning import is_on_grid
from fourfold._tables.matrix import ConfusionMatrix
from fourfold.errors import joined, listing, option, plural, quoted

Findings: TypeAlias = Iterator[tuple[str, str]]

FEW_CASES = 20
"""Below this many, a rate near one half is uncertain by more than 20 points either way."""
_CLEARLY_OFF = 0.03
"""A calibration error that is surely above this is worth a finding."""
_FRAGILE = 0.1
_MOST_NAMED = 5


def find_all(evaluation: Evaluation, model: Record) -> Findings:
    """Every finding that applies, as code and message, the gravest first."""
    yield from _requirements(model)
    yield from _given_threshold(evaluation)
    yield from _reversed_scores(evaluation, model)
    yield from _against_baseline(model)
    yield from _never_predicted(model)
    yield from _outside_the_truth(evaluation, model)
    yield from _weak_slices(model)
    yield from _undefined(model)
    yield from undefined_in_averages(model)
    yield from _miscalibrated(model)
    yield from _read_as_mask(model)
    yield from _too_few(evaluation, model)
    yield from _few_groups(model)
    yield from missing_rows(model)
    yield from _threshold_from_data(model)
    yield from _binned(model)


def commonest_class(model: Record) -> object:
    """The class that the baseline always answers."""
    if "target_prevalence" in model:
        is_commoner = model["target_prevalence"] > 0.5
        return next(c for c in model["labels"] if (c == model["positive"]) == is_commoner)
    return max(model["classes"], key=lambda entry: entry["support"])["label"]


def slice_name(part: Record) -> str:
    """`region = EU`."""
    return ", ".join(f"{column} = {value}" for column, value in part["key"].items())


def _requirements(model: Record) -> Findings:
    decision = model.get("decision", {})
    if unmet := [each["rule"] for each in decision.get("requirements", ()) if not each["met"]]:
        yield (
            "requirements_not_met",
            "No threshold meets all the requirements. The closest, "
            f"{exact(decision['threshold'])}, misses {joined(unmet)}.",
        )
    for each in decision.get("requirements", ()):
        if (share := each.get("fails_on_new_data", 0)) >= _FRAGILE:
            yield (
                "requirement_is_fragile",
                f"The chosen threshold meets {each['rule']} here, but broke it in "
                f"{percent(share, 0)} of resamples. If it must hold on new data, require a margin.",
            )


def _given_threshold(evaluation: Evaluation) -> Findings:
    decision, sweep, threshold = evaluation.decision, evaluation.sweep, evaluation.threshold
    if decision is None or sweep is None or threshold is None or threshold == decision.threshold:
        return
    state = state_at(sweep, threshold)
    here = decision._ledger[state : state + 1]
    if broken := [str(r.condition) for r in decision._goal.requirements if not r.is_met(here)[0]]:
        yield (
            "threshold_breaks_requirement",
            f"The given threshold, {exact(threshold)}, does not meet {joined(broken)}. "
            "Requirements only steer the choice beside it; to test this one, use "
            f"{option('check')}.",
        )


def _weak_slices(model: Record) -> Findings:
    slices = model.get("slices", ())
    weak = [part for part in slices if "worse" in part]
    for part in weak[:_MOST_NAMED]:
        worst = part["worse"][0]
        yield (
            "slice_is_worse",
            f"Where {slice_name(part)}, {worst['metric']} is {percent(worst['value'])}, against "
            f"{percent(worst['others'])} elsewhere. That is beyond noise, even among "
            f"{plural(len(slices), 'slice')}.",
        )
    if len(weak) > _MOST_NAMED:
        yield "slice_is_worse", f"So are {len(weak) - _MOST_NAMED:,} more, marked among the slices."


def _reversed_scores(evaluation: Evaluation, model: Record) -> Findings:
    auc = model["metrics"].get("roc_auc", {}).get("value")
    if auc is None or evaluation.sweep is None:
        return
    positives, negatives = (tally.mass.total_cases for tally in evaluation.sweep._tallies)
    noise = math.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    if auc < 0.5 - min(2 * noise, 0.2):
        lower = model.get("lower_is_positive")
        yield (
            "scores_look_reversed",
            f"The scores look reversed: ROC AUC is {decimal(auc)}, where chance gives 0.5. "
            f"If a {'higher' if lower else 'lower'} score means {quoted(model['positive'])}, "
            f"{'leave out' if lower else 'use'} {option('lower_is_positive', True)}; "
            f"if the other class is the positive one, name it with {option('pos_label')}.",
        )


def _against_baseline(model: Record) -> Findings:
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
    yield "no_better_than_baseline", message


def _never_predicted(model: Record) -> Findings:
    lost = [entry for entry in model["classes"] if entry["support"] and not entry["predicted"]]
    if lost:
        total = sum(entry["support"] for entry in model["classes"])
        share = percent(min(sum(entry["support"] for entry in lost) / total, 1))
        verb, whose = ("is", "its") if len(lost) == 1 else ("are", "their")
        yield (
            "class_never_predicted",
            f"{listing(entry['label'] for entry in lost)} {verb} never predicted, so all {whose} "
            f"cases ({share} of the total) are wrong.",
        )


def _outside_the_truth(evaluation: Evaluation, model: Record) -> Findings:
    invented = [e["label"] for e in model["classes"] if e["predicted"] and not e["support"]]
    # With a positive class, the other half of the problem is a class even when it is absent.
    if invented and "positive" not in model and not evaluation.matrix._classes.declared:
        be, occur = ("is", "occurs") if len(invented) == 1 else ("are", "occur")
        yield (
            "predicted_not_in_truth",
            f"{listing(invented)} {be} predicted but never {occur} in the truth. Each such label "
            "counts as a class and lowers the macro averages. To count them as invalid answers "
            f"instead, use {option('labels', 'truth')}.",
        )
    if invalid := model.get("invalid"):
        unflagged = " On a negative case it is thus a TN, and costs nothing." * ("counts" in model)
        yield (
            "invalid_predictions",
            f"Predictions that are not a class: {amount(invalid)}. Each is wrong, a miss for its "
            f"true class and a false alarm for none.{unflagged}",
        )


def _undefined(model: Record) -> Findings:
    by_reason = defaultdict(list)
    for name, record in headline_metrics(model).items():
        metric, average = find(name)
        if "undefined" in record and not average:
            by_reason[record["undefined"]].append(metric.title)
    for reason, titles in by_reason.items():
        verb = "is" if len(titles) == 1 else "are"
        yield "undefined_metric", f"{joined(titles)} {verb} undefined, because {reason}."


def undefined_in_averages(model: Record) -> Findings:
    """Which classes enter the averages at the worst value."""
    zeroed = [
        entry["label"]
        for entry in model["classes"]
        if (entry["support"] or entry["predicted"]) and "undefined" in entry["metrics"]["f1"]
    ]
    if zeroed:
        areas = ", of ROC AUC too" * ("macro_roc_auc" in model["metrics"])
        yield (
            "undefined_in_average",
            f"Precision or recall is undefined for {listing(zeroed)}, and so is F1. Macro and "
            f"weighted averages count an undefined value as 0{areas}, so that they never profit "
            "from it.",
        )


def _miscalibrated(model: Record) -> Findings:
    error = model["metrics"].get("ece", {})
    if "calibration" not in model or error.get("low", 0) < _CLEARLY_OFF:
        return
    found = model["calibration"]
    worst = max(found["bins"], key=lambda b: b["share"] * abs(b["promised"] - b["observed"]))
    outcome = "right" if found["of"] == "confidence" else "positive"
    yield (
        "miscalibrated",
        f"The {found['of']} is not a reliable probability: it is off by "
        f"{decimal(100 * error['value'], 0)} points on average. Cases given about "
        f"{percent(worst['promised'], 0)} are {outcome} {percent(worst['observed'], 0)} of the "
        "time.",
    )


def _read_as_mask(model: Record) -> Findings:
    if len(model.get("shape", ())) == 2 and model["labels"] == [0, 1]:
        yield (
            "read_as_mask",
            f"Each of the {model['shape'][0]:,} × {model['shape'][1]:,} values counts as one "
            "case, as in a mask. If each column is a label, use multilabel=True.",
        )


def _too_few(evaluation: Evaluation, model: Record) -> Findings:
    cases = dict.fromkeys(model["labels"], 0.0) | _effective_support(evaluation.matrix)
    about = "the weight of about " if "total_weight" in model else "only "
    if "positive" not in model:
        if small := [label for label, number in cases.items() if 0 < number < FEW_CASES]:
            verb, whose = ("has", "its") if len(small) == 1 else ("have", "their")
            yield (
                "small_classes",
                f"{listing(small)} {verb} fewer than {FEW_CASES} cases, too few to tell {whose} "
                "recall closely.",
            )
        return
    positives = cases.pop(model["positive"])
    for side, number, rate in (
        ("positive", positives, "recall"),
        ("negative", sum(cases.values()), "specificity"),
    ):
        if number == 0:
            yield f"too_few_{side}s", f"There is no {side} case, so {rate} cannot be told."
        elif round(number) < FEW_CASES:
            yield (
                f"too_few_{side}s",
                f"With {about}{plural(round(number), side + ' case')} there are too few to tell: "
                f"one case moves {rate} by {decimal(100 / number, 0)} points.",
            )


def _effective_support(matrix: ConfusionMatrix) -> dict[Label, float]:
    """How many equal cases each true class is worth."""
    rows, mass = matrix._mass.by_code(matrix._cells.true)
    sizes = mass.effective_counts.tolist()
    return {matrix.labels[row]: size for row, size in zip(rows, sizes, strict=True)}


def _few_groups(model: Record) -> Findings:
    if (groups := model.get("groups", FEW_CASES)) < FEW_CASES:
        yield "too_few_groups", f"With only {plural(groups, 'group')}, the intervals are rough."


def missing_rows(model: Record) -> Findings:
    """What was done about missing values."""
    gaps = model.get("missing", {})
    if dropped := gaps.get("dropped"):
        yield "rows_dropped", f"Left out for a missing value: {plural(dropped, 'row')}."
    if wrong := gaps.get("counted_wrong"):
        yield "missing_predictions", f"Counted as wrong for no prediction: {plural(wrong, 'row')}."


def _binned(model: Record) -> Findings:
    if binned := model.get("binned"):
        message = (
            f"There are too many distinct scores to keep, so they were cut to {binned['digits']} "
            "significant digits. Counts are exact at any threshold of that many digits, and ROC "
            f"AUC is off by at most {binned['roc_auc_error']:.2g}."
        )
        if not is_on_grid(model.get("threshold", 0)):
            message += (
                f" The threshold {exact(model['threshold'])} has more, so its counts are not."
            )
        yield "scores_binned", message


def _threshold_from_data(model: Record) -> Findings:
    if model.get("threshold_source") == "data":
        title = find(model["decision"]["objective"])[0].title
        yield (
            "threshold_from_data",
            f"The scores do not lie between 0 and 1, so the threshold {exact(model['threshold'])} "
            f"was chosen from the data, for the best {title}. That flatters the results at it a "
            f"little. To set it yourself, use {option('threshold')}.",
        )
