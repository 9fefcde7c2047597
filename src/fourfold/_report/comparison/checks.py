"""The checks of a comparison: conditions on each later model's difference from the first."""

from dataclasses import replace

from fourfold._intervals.difference import Difference
from fourfold._metrics.conditions import Condition
from fourfold._metrics.statistic import COST, Statistic, WorstSlice
from fourfold._report.comparison.contrast import Contrast
from fourfold._report.comparison.differences import change_interval, why_undefined
from fourfold._report.comparison.models import Models
from fourfold._report.estimates import interval_title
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
    if check.passed or check.undefined:
        return check
    if isinstance(statistic.metric, WorstSlice):
        return _with_deciding_slice(check, statistic.metric.of, contrast)
    if not condition.holds_for(change.value - condition.bound):
        return check
    return replace(check, cases_needed=contrast.cases_needed(statistic, change, condition.bound))


def _with_deciding_slice(check: Check, statistic: Statistic, contrast: Contrast) -> Check:
    """A worst-slice check that does not pass, with the slice that is furthest from passing.

    If that slice is only inconclusive, the cases that it needs are scaled up to all the cases.
    """
    condition = check.condition
    total_cases = contrast.a.evaluation.design.weights.total_cases
    failed = []
    inconclusive = []
    for key, part, difference in contrast.slice_differences(statistic):
        in_slice = _judge(condition, statistic, difference, part)
        if in_slice.cases_needed:
            share = part.a.evaluation.design.weights.total_cases / total_cases
            inconclusive.append((rounded_up(in_slice.cases_needed / share), key))
        elif not in_slice.passed:
            margin = difference.change.value - condition.bound
            failed.append((margin if condition.is_floor else -margin, key))
    if failed:
        _, key = min(failed, key=lambda margin_and_key: margin_and_key[0])
        return replace(check, key=key)
    if inconclusive:
        needed, key = max(inconclusive, key=lambda needed_and_key: needed_and_key[0])
        return replace(check, key=key, cases_needed=needed)
    return check
