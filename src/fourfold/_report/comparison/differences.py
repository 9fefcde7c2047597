"""Each metric's difference between two models, and the checks of such differences."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from fourfold._intervals.difference import Difference
from fourfold._intervals.estimate import Estimates, has_interval
from fourfold._intervals.paired import Differences, differences
from fourfold._metrics.conditions import Condition
from fourfold._metrics.statistic import COST, Statistic
from fourfold._report.comparison.models import SIDES, Contrast, Models
from fourfold._report.document import FlatTable, Section
from fourfold._report.estimates import flat_key, flat_numbers, interval_title, methods_used, signed
from fourfold._report.sections.checks import Check, Checks
from fourfold._support.blocks import Block, Paragraph, Table
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import UNDEFINED, decimal
from fourfold._support.records import record


@record()
class PairedMetrics(Section):
    """Each metric of two models, and the test of b - a."""

    contrast: Contrast
    differences: Differences

    @classmethod
    def of(cls, contrast: Contrast, statistics: Iterable[Statistic]) -> Self:
        """Test each statistic."""
        return cls(contrast, differences(statistics, contrast.a, contrast.b, contrast.settings))

    @property
    def changes(self) -> Estimates:
        """Each difference b - a, with its interval or the reason that it has no value."""
        names, each = self.contrast.names, self.differences.items()
        return {s: replace(d.change, undefined=why_undefined(d, names)) for s, d in each}

    def headline(self) -> Iterator[Block]:
        """The table of the differences."""
        contrast = self.contrast
        rows = [
            [
                statistic.title,
                *map(statistic.formatted, (found.a, found.b)),
                signed(statistic, found.change.value),
                change_interval(statistic, found),
                p_text(found),
                named(contrast.winner(statistic, found), contrast.names) or "",
            ]
            for statistic, found in self.differences.items()
        ]
        ends = interval_title(contrast.settings)
        yield Table(["", *contrast.names, contrast.title, ends, "p", "Better"], rows, words=(0, 6))
        if reasons := [
            f"{s.title}: {e.undefined}." for s, e in self.changes.items() if e.undefined
        ]:
            yield Paragraph(" ".join(reasons), quiet=True)

    def methods(self) -> list[str]:
        """Which test gave which interval."""
        return methods_used(self.changes)

    def to_dict(self) -> JsonObject:
        """The key `metrics`."""
        each = self.differences.items()
        return {"metrics": {s.name: difference_json(s, found, self.contrast) for s, found in each}}

    def flat(self) -> dict[str, float]:
        """Each difference with its ends, each model's value, and the p-value."""
        numbers = flat_numbers(self.changes)
        for statistic, found in self.differences.items():
            for name in ("a", "b", "p_value"):
                numbers[flat_key(statistic, f"_{name}")] = getattr(found, name)
        return numbers

    def tables(self) -> dict[str, Callable[[], FlatTable]]:
        """A row for each metric."""
        each = self.differences.items()
        return {
            "metrics": lambda: {
                "metric": [statistic.name for statistic in self.differences],
                **difference_columns(list(self.differences.values())),
                "method": [d.change.method if has_interval(d.change) else None for _, d in each],
                "better": [named(self.contrast.winner(s, found), SIDES) for s, found in each],
            }
        }


def checks_of(models: Models, known: Differences | None = None) -> Checks | None:
    """Each later model against the first. The whole interval of a difference must meet a check."""
    conditions, (first, *later), checks = models.first.options.check, models.analyses, []
    if not conditions:
        return None
    for name in later:
        contrast, asked = models.contrast(first, name), [c.statistic or COST for c in conditions]
        tested = known or PairedMetrics.of(contrast, asked).differences
        for condition, statistic in zip(conditions, asked, strict=True):
            check = _judged(condition, statistic, tested[statistic], contrast)
            checks.append(replace(check, model=name) if later[1:] else check)
    remark = f"A check passes only if the whole interval of the change from {first} meets it."
    return Checks(checks, interval_title(models.settings), remark)


def _judged(
    condition: Condition, statistic: Statistic, found: Difference, contrast: Contrast
) -> Check:
    ends = {"low": found.change.low, "high": found.change.high}
    reason = why_undefined(found, contrast.names)
    check = Check(condition, ends, change_interval(statistic, found), undefined=reason)
    if check.passed or not condition.holds_for(found.change.value - condition.bound):
        return check
    needed = contrast.cases_needed(statistic, found.change, condition.bound)
    return replace(check, cases_needed=needed)


def named(place: int | None, names: Sequence[str]) -> str | None:
    """What the model in a place is called, if there is one."""
    return None if place is None else names[place]


def why_undefined(found: Difference, names: Sequence[str] = SIDES) -> str | None:
    """The reason that a difference has no value, if it has none."""
    sides = [
        side for side, value in zip(names, (found.a, found.b), strict=True) if math.isnan(value)
    ]
    is_undefined = math.isnan(found.change.value)
    return f"it is undefined for {' and '.join(sides) or 'both'}" if is_undefined else None


def difference_json(
    statistic: Statistic, found: Difference, contrast: Contrast, tests: int = 1
) -> JsonObject:
    """A difference as the JSON report holds it."""
    change = found.change
    values: JsonObject = {"a": found.a, "b": found.b, "difference": change.value}
    if reason := why_undefined(found):
        return values | {"undefined": reason}
    values |= {"low": change.low, "high": change.high, "p_value": found.p_value}
    better = named(contrast.winner(statistic, found, tests), SIDES)
    values |= {"method": change.method, "better": better}
    return values | present(
        p_value_is_bound=found.is_p_bound or None,
        undefined_resamples=change.undefined_resamples or None,
    )


def difference_columns(found: Sequence[Difference]) -> FlatTable:
    """Some differences as columns of a dataframe."""
    return {
        "a": [each.a for each in found],
        "b": [each.b for each in found],
        "difference": [each.change.value for each in found],
        "low": [each.change.low for each in found],
        "high": [each.change.high for each in found],
        "p_value": [each.p_value for each in found],
    }


def p_text(found: Difference) -> str:
    """A p-value, as a bound if resamples cannot count any lower."""
    text = decimal(max(found.p_value, 1e-300))  # a chance too small for a float is not 0
    return f"<{text}" if found.is_p_bound and text[0].isdigit() else text


def change_interval(statistic: Statistic, found: Difference) -> str:
    """The interval of a difference."""
    ends = signed(statistic, found.change.low), signed(statistic, found.change.high)
    return " to ".join(ends) if has_interval(found.change) else UNDEFINED
