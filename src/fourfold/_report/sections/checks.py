"""Whether a result meets the conditions that it is checked against."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

from fourfold._data.slicing import SliceKey, slice_name
from fourfold._decisions.thresholds import refuse_checks_at_fitted_default
from fourfold._intervals.estimate import has_interval
from fourfold._metrics.conditions import Condition
from fourfold._metrics.exact import NOISE
from fourfold._metrics.statistic import COST
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.records import record
from fourfold._support.wording import joined, option

_OF_ANSWERS = (
    "A check on anything but the cost is of the model's own answers, not of the matrix's actions."
)


@record()
class Check:
    """A condition, and what it was judged on."""

    condition: Condition
    judged: dict[str, float]
    """The value, or the two ends of an interval, by their keys. All must meet the condition."""
    text: str
    cases_needed: int | None = None
    """About how many cases give 80% power to pass it, if it fails only for lack of evidence."""
    remedy: str = ""
    """If it fails only for lack of evidence, a clause that says what would settle it."""
    undefined: str | None = None
    """Why its metric has no value, if it has none."""
    model: str | None = None
    """Which of several models it holds against the first."""
    noun: str = "check"
    """It is a "requirement" if a saved decision brought it."""
    key: SliceKey | None = None
    """The slice that it was judged in, if it is about the worst."""
    doubt: str = ""
    """If it was judged on a value whose interval reaches past the bound, how far that is."""

    @property
    def passed(self) -> bool:
        """Whether the value, or both ends of an interval, meet the condition. NaN never does."""
        condition = self.condition
        # A metric may round to just beside a bound of 0, where a share of the bound allows nothing.
        noise = NOISE * (abs(condition.bound) or (1 / 16 if condition.statistic else 0))
        return bool(condition.is_met(list(self.judged.values()), noise).all())

    @property
    def name(self) -> str:
        """The condition as it was typed, with the model that it is about if there are several."""
        return str(self.condition) + (f" for {self.model}" if self.model else "")

    @property
    def where(self) -> str:
        """The end of a sentence that names the slice which decided the check, if one did."""
        return f" where {slice_name(self.key)}" if self.key else ""

    @property
    def result(self) -> str:
        """The outcome in a word: passed, inconclusive or FAILED."""
        if self.passed:
            return "passed"
        return "inconclusive" if self.remedy else "FAILED"

    @property
    def result_and_place(self) -> str:
        """The outcome, with any slice that decided it."""
        return f"{self.result}{', even' if self.key and self.passed else ''}{self.where}"

    @property
    def complaint(self) -> str:
        """The sentence that reports the check if it does not pass."""
        if not self.remedy:
            return f"The {self.noun} {self.name} does not hold{self.where}."
        verdict = f"The check {self.name} is inconclusive{self.where}"
        return f"{verdict}, so it does not pass: {self.remedy}."


@record()
class Checks(Section):
    """The checks of a report or of a comparison."""

    checks: list[Check]
    judged_title: str = "Value"
    remark: str = ""
    caveat: str = ""
    """What the answer must add about what was checked."""

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Each check, and each requirement of a saved decision, against the report's value."""
        if analysis.is_at_fitted_default:
            refuse_checks_at_fitted_default([analysis.predictions], analysis.options)
        rule = analysis.options.rule
        requirements = rule.requirements if rule else ()
        checks = [_judge(condition, analysis, "requirement") for condition in requirements]
        checks += [_judge(condition, analysis, "check") for condition in analysis.options.check]
        if not checks:
            return None
        checks_a_metric = any(check.condition.statistic for check in checks)
        if checks_a_metric and analysis.evaluation.has_other_actions:
            return cls(checks, caveat=_OF_ANSWERS)
        return cls(checks)

    @property
    def failed(self) -> list[Check]:
        """The checks that do not pass."""
        return [check for check in self.checks if not check.passed]

    @property
    def noun(self) -> str:
        """What the conditions are called together: "check", unless all are requirements."""
        return self.checks[-1].noun

    def answer(self) -> Iterator[str]:
        """Which checks fail, if any does."""
        failed = [check for check in self.checks if check.result == "FAILED"]
        noun = failed[-1].noun if failed else self.noun
        if len(failed) > 1:
            yield f"The {noun}s {joined(check.name for check in failed)} FAILED."
        elif failed and failed[0].undefined:
            yield f"The {noun} {failed[0].name} FAILED, as it has no value: {failed[0].undefined}."
        elif failed:
            yield f"The {noun} {failed[0].name} FAILED, at {failed[0].text}{failed[0].where}."
        elif not self.failed and noun == "requirement":
            yield f"The saved decision meets {joined(c.name for c in self.checks)} on these cases."
        elif not self.failed:
            yield self._all_passed()
        for check in self.checks:
            if check.remedy:
                yield check.complaint
        if self.caveat:
            yield self.caveat

    def _all_passed(self) -> str:
        """The sentence that every check passed, with any that might fail on other cases."""
        passed = "The check passed" if len(self.checks) == 1 else "All checks passed"
        doubts = [check.doubt for check in self.checks if check.doubt]
        return f"{passed}, but not beyond noise: {joined(doubts)}." if doubts else f"{passed}."

    def is_gate(self) -> bool:
        """A result with checks always passes or fails."""
        return True

    def failures(self) -> list[str]:
        """A sentence for each check that does not pass."""
        return [check.complaint for check in self.failed]

    def evidence(self) -> Iterator[Block]:
        """Each check beside what it was judged on."""
        rows = [[check.name, check.text, check.result_and_place] for check in self.checks]
        failed = frozenset((row, 2) for row, check in enumerate(self.checks) if not check.passed)
        yield Heading(f"{self.noun.capitalize()}s")
        if self.remark:
            yield Paragraph(self.remark, quiet=True)
        header = [self.noun.capitalize(), self.judged_title, "Result"]
        names_a_slice = any(check.key for check in self.checks)
        yield Table(header, rows, words=(0, 2) if names_a_slice else (0,), errors=failed)

    def to_dict(self) -> JsonObject:
        """The key `checks`."""
        checks = [
            without_nones(
                rule=str(check.condition),
                metric=check.condition.name,
                model=check.model,
                passed=check.passed,
                **check.judged,
                cases_needed=check.cases_needed,
                key=check.key,
            )
            for check in self.checks
        ]
        return {"checks": checks}


def _judge(condition: Condition, analysis: Analysis, noun: str) -> Check:
    """Judge a condition on a report's own value. `noun` is "check" or "requirement"."""
    statistic = condition.statistic
    reason = None
    key = None
    if statistic is None:
        value = analysis.required_pricing(option("check", str(condition))).value
        reason = analysis.evaluation.why_incomplete
    elif worst := analysis.worst_slice(statistic):
        value = worst.value
        reason = worst.undefined
        key = worst.key
    else:
        value = analysis.value_of(statistic)
        if math.isnan(value):
            reason = analysis.estimates([statistic])[statistic].undefined
    text = condition.formatted(value)
    check = Check(condition, {"value": value}, text, undefined=reason, noun=noun, key=key)
    if noun == "check" and check.passed:
        return replace(check, doubt=_doubt_about(check, analysis))
    return check


def _doubt_about(check: Check, analysis: Analysis) -> str:
    """The end of a checked metric's interval that would fail the check, in words, if one would."""
    condition = check.condition
    (estimate,) = analysis.estimates([condition.statistic or COST]).values()
    if not has_interval(estimate):
        return ""
    for side, end in (("low", estimate.low), ("high", estimate.high)):
        if not replace(check, judged={side: end}).passed:
            return f"{condition.name} may be as {side} as {condition.formatted(end)}"
    return ""
