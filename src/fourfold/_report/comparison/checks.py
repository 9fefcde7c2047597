"""The checks of a comparison: conditions on each later model's difference from the first."""

import math
from collections.abc import Iterator
from dataclasses import replace

from fourfold._data.cases import Cases
from fourfold._intervals.difference import Difference
from fourfold._intervals.sample_size import POWER, has_too_few_groups
from fourfold._metrics.conditions import Condition
from fourfold._metrics.exact import NOISE
from fourfold._metrics.statistic import COST, Statistic, WorstSlice
from fourfold._report.comparison.contrast import Contrast
from fourfold._report.comparison.differences import change_interval, why_undefined
from fourfold._report.comparison.models import Models
from fourfold._report.estimates import interval_title
from fourfold._report.phrases import sample_to_collect
from fourfold._report.sections.checks import Check, Checks
from fourfold._support.number_format import rounded_up


def checks_of_differences(models: Models) -> Checks | None:
    """Judge each check for each later model. The whole interval of a difference must meet it."""
    conditions = models.options.check
    if not conditions:
        return None
    statistics = [condition.statistic or COST for condition in conditions]
    checks = []
    for contrast in models.contrasts:
        differences = contrast.differences(statistics)
        model = None if models.sole_contrast else contrast.names[1]
        for condition, statistic in zip(conditions, statistics, strict=True):
            check = _judge(condition, statistic, differences[statistic], contrast)
            if check.cases_needed:
                sample = sample_to_collect(check.cases_needed, contrast.a.evaluation)
                remedy = f"about {sample} would settle it {POWER:.0%} of the time"
                check = replace(check, remedy=remedy)
            checks.append(replace(check, model=model))
    remark = (
        f"A check passes only if the whole interval of the change from {models.names[0]} meets it."
    )
    if any(isinstance(statistic.metric, WorstSlice) for statistic in statistics):
        remark += " For the worst slice, that of every slice must."
    return Checks(checks, interval_title(models.settings), remark)


def _judge(
    condition: Condition, statistic: Statistic, difference: Difference, contrast: Contrast
) -> Check:
    """Judge one difference. If only noise keeps it from passing, say what would settle it."""
    change = difference.change
    check = Check(
        condition,
        {"low": change.low, "high": change.high},
        change_interval(statistic, difference),
        undefined=why_undefined(difference, contrast.names),
    )
    if check.undefined:
        return check
    if isinstance(statistic.metric, WorstSlice):
        in_slices = _judge_each_slice(condition, statistic.metric.statistic, contrast)
        return min(in_slices, key=_nearness_to_passing, default=check)
    if check.passed or not condition.holds_for(change.value - condition.bound):
        return check
    if cases_needed := contrast.cases_needed(statistic, change, condition.bound):
        return replace(check, cases_needed=cases_needed)
    if math.isclose(change.value, condition.bound, abs_tol=NOISE):
        return check
    return replace(check, remedy=_remedy_without_a_size(contrast.a.evaluation.cases))


def _remedy_without_a_size(cases: Cases) -> str:
    """What would settle a check, if the design is why no number of cases can be given."""
    if has_too_few_groups(cases):
        return "there are too few groups to tell how many would settle it"
    if cases.design.runs:
        return "more cases alone would not settle it, so add runs"
    if cases.design.folds:
        return "settling it would take a cross-validation on more cases"
    return ""


def _judge_each_slice(
    condition: Condition, statistic: Statistic, contrast: Contrast
) -> Iterator[Check]:
    """A check judged in each slice. The cases that a slice needs are scaled up to all the cases."""
    total_cases = contrast.a.evaluation.design.weights.total_cases
    for key, part, difference in contrast.slice_differences(statistic):
        check = replace(_judge(condition, statistic, difference, part), key=key)
        if check.cases_needed:
            share = part.a.evaluation.design.weights.total_cases / total_cases
            check = replace(check, cases_needed=rounded_up(check.cases_needed / share))
        yield check


def _nearness_to_passing(check: Check) -> tuple[bool, bool, float, float]:
    """A sort key for one check in several slices: failed, then inconclusive, then passed."""
    bound = check.condition.bound
    if check.condition.is_floor:
        margin = check.judged["low"] - bound
    else:
        margin = bound - check.judged["high"]
    is_inconclusive = bool(check.cases_needed or check.remedy)
    cases_needed = math.inf if check.remedy else check.cases_needed or 0
    return check.passed, is_inconclusive, -cases_needed, margin
