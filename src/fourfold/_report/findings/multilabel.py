"""Findings about a multilabel evaluation."""

from fourfold._analysis.goals import Goal
from fourfold._analysis.label_thresholds import FEWEST_POSITIVES, Thresholds
from fourfold._analysis.multilabel import Multilabel
from fourfold._metrics.measure import occurring
from fourfold._report.findings.evidence import missing_rows, too_few_groups, undefined_in_averages
from fourfold._report.records import Record
from fourfold._wording import Finding, Findings, joined, listing, plural


def of_multilabel(found: Multilabel, model: Record, thresholds: Thresholds | None) -> Findings:
    """Every finding that applies, the gravest first."""
    if lost := [e["label"] for e in model["classes"] if e["support"] and not e["predicted"]]:
        yield Finding("class_never_predicted", f"Never predicted: {listing(lost)}.")
    if thresholds and thresholds.kept_default:
        yield Finding(
            "too_few_positives",
            f"With fewer than {FEWEST_POSITIVES} positives, these labels keep the default "
            f"threshold: {listing(thresholds.kept_default, most=30)}.",
        )
    if thresholds and (thresholds.goal or thresholds.from_data):
        aim = _in_words(thresholds.goal) if thresholds.goal else "best Youden's J"
        yield Finding(
            "threshold_from_data",
            f"Each label's threshold was chosen for its own {aim}, on these very cases, which "
            "flatters the results.",
        )
    if empty := int(found.sample.mass.counts[~occurring(found.by_row)].sum()):
        yield Finding(
            "cases_without_labels",
            f"Per-sample averages leave out the {plural(empty, 'case')} with no true and no "
            "predicted label.",
        )
    yield from undefined_in_averages(model)
    yield from too_few_groups(model)
    yield from missing_rows(model)


def _in_words(goal: Goal) -> str:
    rules = [str(requirement.condition) for requirement in goal.requirements]
    aim = f"{'highest' if goal.sign > 0 else 'lowest'} {goal.objective.name}"
    return f"{aim} with {joined(rules)}" if rules else aim
