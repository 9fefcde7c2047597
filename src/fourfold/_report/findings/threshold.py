"""Findings about the threshold."""

from fourfold._analysis.ties import state_at
from fourfold._metrics.names import find
from fourfold._report.evaluation import Evaluation
from fourfold._report.figures import exact, percent
from fourfold._report.records import Record
from fourfold._tables.binning import is_on_grid
from fourfold._wording import Finding, Findings, joined, option

_FRAGILE = 0.1


def unmet_requirements(model: Record) -> Findings:
    """Requirements that the decision misses, or meets too narrowly to hold on new data."""
    decision = model.get("decision", {})
    if unmet := [each["rule"] for each in decision.get("requirements", ()) if not each["met"]]:
        yield Finding(
            "requirements_not_met",
            "No threshold meets all the requirements. The closest, "
            f"{exact(decision['threshold'])}, misses {joined(unmet)}.",
        )
    for each in decision.get("requirements", ()):
        if (share := each.get("fails_on_new_data", 0)) >= _FRAGILE:
            yield Finding(
                "requirement_is_fragile",
                f"The chosen threshold meets {each['rule']} here, but by resampling has a "
                f"{percent(share, 0)} chance of breaking it on as many new cases. If it must hold, "
                "add a stricter requirement beside it.",
            )


def given_threshold(evaluation: Evaluation) -> Findings:
    """Requirements that a threshold given beside them breaks."""
    decision, sweep, threshold = evaluation.decision, evaluation.sweep, evaluation.threshold
    if decision is None or sweep is None or threshold is None or threshold == decision.threshold:
        return
    state = state_at(sweep, threshold)
    here = decision._ledger[state : state + 1]
    if broken := [str(r.condition) for r in decision._goal.requirements if not r.is_met(here)[0]]:
        yield Finding(
            "threshold_breaks_requirement",
            f"The given threshold, {exact(threshold)}, does not meet {joined(broken)}. "
            "Requirements only steer the choice beside it; to test this one, use "
            f"{option('check')}.",
        )


def chosen_from_data(model: Record) -> Findings:
    """A default threshold that had to be fitted."""
    if model.get("threshold_source") == "data":
        title = find(model["decision"]["objective"])[0].title
        yield Finding(
            "threshold_from_data",
            f"The scores do not lie between 0 and 1, so the threshold {exact(model['threshold'])} "
            f"was chosen from the data, for the best {title}. That flatters the results at it a "
            f"little. To set it yourself, use {option('threshold')}.",
        )


def binned_scores(model: Record) -> Findings:
    """What binning did to the scores."""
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
        yield Finding("scores_binned", message)
