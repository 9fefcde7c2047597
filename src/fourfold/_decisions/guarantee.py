"""The thresholds whose requirements hold on new data with a stated confidence."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._decisions.claims import SUPPORTED, Claim
from fourfold._decisions.fixed_sequences import min_sample_size
from fourfold._decisions.objectives import Goal
from fourfold._decisions.quantities import MetricQuantity, OperatingPoints
from fourfold._kernels import Array
from fourfold._support.number_format import rounded_up, stated_percent
from fourfold._support.wording import joined, option, plural
from fourfold.errors import InputError

_MAX_SAMPLE_MULTIPLE = 4096
"""The search for a large enough sample stops at this multiple of the present one."""


@dataclass(frozen=True)
class Shortage:
    """Why the cases cannot support a guarantee, and how many would, if any number would."""

    reason: str
    cases_needed: int | None = None
    """In a labelled sample, this counts only the labelled cases."""
    lacks: str = "cases"
    """What the user should add, in words for a message."""


def why_not_guaranteed(goal: Goal, design: SamplingDesign) -> str | None:
    """What keeps a goal's requirements from being guaranteed under a design, if anything does."""
    for requirement in goal.requirements:
        quantity = requirement.quantity
        is_of_one_class = isinstance(quantity, MetricQuantity) and not quantity.statistic.average
        name_without_label = quantity.name.partition("[")[0]
        if not is_of_one_class or name_without_label not in SUPPORTED:
            return (
                f"does not cover {requirement.condition.name}. It covers recall, specificity, fnr, "
                "fpr, precision, npv, flag_rate and flagged. Test the others with "
                f"{option('check')}."
            )
    if design.weights.weighted and design.strata is None:
        return f"needs cases that count equally. Leave out {option('sample_weight')}."
    if design.repeats_cases:
        return f"needs independent cases. Keep one repetition, with {option('where')}."
    if design.is_grouped and design.independent_size < design.weights.total_cases:
        return "needs independent cases. Keep one row of each group or id, chosen at random."
    return None


def check_guarantee(goal: Goal | None, design: SamplingDesign) -> None:
    """Refuse a guarantee on a metric, or under a sampling design, that the tests do not cover."""
    if goal is None or goal.guarantee is None:
        return
    if reason := why_not_guaranteed(goal, design):
        raise InputError(f"{option('guarantee')} {reason}")


def guaranteed_thresholds(goal: Goal, points: OperatingPoints) -> list[Array]:
    """For each of a goal's requirements, a mask of the thresholds at which it is guaranteed."""
    return [
        claim.certified_thresholds() & requirement.is_met(points)
        for claim, requirement in zip(_claims(goal, points), goal.requirements, strict=True)
    ]


def tightened(goal: Goal, points: OperatingPoints, guaranteed_masks: list[Array]) -> Goal:
    """A goal without its guarantee, and with each bound as strict as the guarantee made it here.

    `guaranteed_masks` is the result of `guaranteed_thresholds(goal, points)`.
    """
    requirements = []
    for requirement, is_guaranteed in zip(goal.requirements, guaranteed_masks, strict=True):
        values = requirement.quantity.values(points)[is_guaranteed]
        if requirement.condition.is_floor:
            condition = replace(requirement.condition, bound=values.min(), operator=">=")
        else:
            condition = replace(requirement.condition, bound=values.max(), operator="<=")
        requirements.append(replace(requirement, condition=condition))
    return replace(goal, guarantee=None, requirements=tuple(requirements))


def shortage(goal: Goal, points: OperatingPoints, confidence: float) -> Shortage:
    """Why requirements that these cases meet cannot be guaranteed, and the sample size needed.

    `confidence` is that of the goal's guarantee.
    """
    rules = joined(str(requirement.condition) for requirement in goal.requirements)
    percent = stated_percent(confidence)
    opening = f"No threshold can be guaranteed to meet {rules} with {percent} confidence"
    claims = _claims(goal, points)
    sample = points.labelled_sample
    case_count = round(points.raw[0].total)
    sample_size = case_count if sample is None else sample.cases.design.weights.total_cases
    for claim in claims:
        if claim.required_proportion == 1 and claim.metric != "flagged":
            return Shortage(f"{opening}: no number of cases can show that a rate is perfect.")
        if claim.evidence.is_of_labelled_sample:
            continue
        if claim.metric == "flagged" and not claim.certified_thresholds().any():
            return Shortage(
                f"{opening}: a number of flags varies too much from batch to batch to keep a limit "
                "this tight, however many cases there are."
            )
        if claim.metric != "recall":
            continue
        class_size = int(claim.evidence.counts.tp[0] + claim.evidence.counts.fn[0])
        min_class_size = min_sample_size(claim.required_proportion, claim.alpha)
        if class_size < min_class_size:
            noun = "negative case" if claim.has_classes_swapped else "positive case"
            return Shortage(
                f"{opening}: that takes at least {plural(min_class_size, noun)}, and these have "
                f"{class_size:,}.",
                math.ceil(case_count * min_class_size / class_size),
            )

    needed = _search_sample_size(goal, points, claims, sample_size)
    if needed is None:
        return Shortage(f"{opening}: these cases meet that with no room to spare.")
    if sample is not None:
        lacks_cases = needed > case_count
        beyond = f", and there are only {case_count:,} cases" if lacks_cases else ""
        knows_ranges = sample.all_rows is not None and sample.all_rows.shows_ranges_of_strata
        with_all_rows = "" if knows_ranges else " With the unlabelled rows too, fewer may do."
        return Shortage(
            f"{opening}: that would take about {needed:,} labels drawn like these "
            f"{sample_size:,}{beyond}.{with_all_rows}",
            needed,
            lacks="cases and labels" if lacks_cases else "labels",
        )
    has_limit = any(claim.metric == "flagged" for claim in claims)
    limit = ", with the limit on flags raised in proportion" if has_limit else ""
    return Shortage(
        f"{opening}: that would take about {needed:,} cases like these {case_count:,}{limit}.",
        needed,
    )


def _search_sample_size(
    goal: Goal, points: OperatingPoints, claims: list[Claim], sample_size: int
) -> int | None:
    """About how many cases, or labels, would support a goal's guarantee. None if too many."""
    enlarged = Claim.with_more_cases if points.labelled_sample is None else Claim.with_more_labels
    meets_requirements = goal.meets_requirements(points)

    def is_enough(size: int) -> bool:
        """Whether some threshold would be guaranteed in a sample of this size."""
        masks = [enlarged(claim, size / sample_size).certified_thresholds() for claim in claims]
        return bool(np.logical_and.reduce([meets_requirements, *masks]).any())

    multiples = np.geomspace(1.05, _MAX_SAMPLE_MULTIPLE, 128).tolist()
    sizes = sorted({rounded_up(sample_size * multiple) for multiple in multiples})
    position = bisect_left(sizes, True, key=is_enough)
    return sizes[position] if position < len(sizes) else None


def _claims(goal: Goal, points: OperatingPoints) -> list[Claim]:
    """A goal's requirements as claims, which share its alpha equally (Bonferroni's correction)."""
    if goal.guarantee is None:
        raise TypeError("This needs a goal with a guarantee.")
    alpha = (1 - goal.guarantee) / len(goal.requirements)
    return [Claim.from_requirement(requirement, points, alpha) for requirement in goal.requirements]
