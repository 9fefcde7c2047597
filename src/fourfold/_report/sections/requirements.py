"""The requirements: whether the report's own threshold meets them, and whether that will last."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from fourfold._decisions.choice import Choice, requirements_json
from fourfold._decisions.guarantee import guaranteed_thresholds, why_not_guaranteed
from fourfold._intervals.estimate import has_interval
from fourfold._metrics.exact import NOISE
from fourfold._metrics.statistic import Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.phrases import best_threshold
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import all_digits, percent, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import advice, joined

_FRAGILE_FAILURE_RATE = 0.1
"""A requirement that fails on new data this often is worth a finding."""
_USUAL_GUARANTEE = 0.95


@record()
class Requirements(Section):
    """The section that judges each requirement at the report's threshold and at the chosen one."""

    analysis: Analysis
    choice: Choice
    threshold: float
    """The threshold that the report uses."""
    is_given: bool
    """Whether the user gave that threshold, which may then differ from the chosen one."""
    values: tuple[float, ...]
    """For each requirement, the value of its metric at that threshold."""
    are_met: tuple[bool, ...]

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Judge the requirements at the report's threshold. None if there are none to judge."""
        threshold = analysis.threshold
        if threshold is None or threshold.points is None or threshold.choice is None:
            return None
        goal = threshold.choice.goal
        if not goal.requirements:
            return None
        table = analysis.evaluation.with_ranking_score.binary_score.score_table
        values, are_met = goal.judge_requirements(threshold.points, table.index_of(threshold.value))
        is_given = threshold.source == "given"
        return cls(analysis, threshold.choice, threshold.value, is_given, values, are_met)

    def answer(self) -> Iterator[str]:
        """Sentences on whether a given threshold meets the requirements, and whether any does."""
        choice = self.choice
        if self.is_given and all(self.are_met):
            conditions = joined(self._condition_texts)
            yield f"The given threshold, {all_digits(self.threshold)}, meets {conditions}."
        elif self.is_given:
            shortfalls = [
                f"{requirement.condition.name} is {requirement.condition.formatted(value)}"
                for requirement, value, is_met in zip(
                    choice.goal.requirements, self.values, self.are_met, strict=True
                )
                if not is_met
            ]
            yield f"{self._given_threshold_fails_text}: {joined(shortfalls)} there."
            if choice.is_feasible:
                best = best_threshold(choice.goal)
                yield f"The {best} that does is {all_digits(choice.threshold)}."
        if not choice.is_feasible:
            yield self._infeasible_text

    def findings(self) -> Findings:
        """Findings on requirements that are not met, or that may well fail on new data."""
        if not self.choice.is_feasible:
            yield Finding("requirements_not_met", self._infeasible_text)
        if self.is_given and not all(self.are_met):
            yield Finding("threshold_breaks_requirement", f"{self._given_threshold_fails_text}.")
        reports_on_guarantee = self.choice.goal.guarantee and not self.is_given
        if self.analysis.design.strata is not None and not reports_on_guarantee:
            yield from self._unproven_by_labels()
        stability = self.analysis.reported_stability
        if stability is None or self.choice.goal.guarantee:
            return
        risks = [
            f"a {percent(failure_rate, 0)} chance of breaking {condition}"
            for condition, failure_rate in zip(
                self._condition_texts, stability.failing, strict=True
            )
            if failure_rate >= _FRAGILE_FAILURE_RATE
        ]
        if not risks:
            return
        subject = "The chosen threshold"
        if self.is_given:
            subject = f"The threshold {all_digits(self.choice.threshold)}"
        yield Finding(
            "requirement_is_fragile",
            f"{subject} has {joined(risks)} on as many new cases, by resampling. "
            + self._advice_on_fragility(),
        )

    def _unproven_by_labels(self) -> Findings:
        """A finding for each requirement that a labelled sample meets, unlike its interval."""
        for requirement, is_met in zip(self.choice.goal.requirements, self.are_met, strict=True):
            condition = requirement.condition
            statistic = condition.statistic
            if not is_met or statistic is None or self._is_counted_in_every_case(statistic):
                continue
            estimate = self.analysis.estimates([statistic])[statistic]
            worst = estimate.low if condition.is_floor else estimate.high
            if has_interval(estimate) and not condition.is_met(np.array(worst), NOISE):
                yield Finding(
                    "requirement_is_fragile",
                    f"The labels are too few to show that the threshold meets {condition} in all "
                    f"the cases: {condition.name} may be {condition.formatted(worst)}. "
                    + self._advice_on_fragility(),
                )

    def _is_counted_in_every_case(self, statistic: Statistic) -> bool:
        """Whether a labelled sample's statistic needs no truth, and every case has its row."""
        on_all_rows = self.analysis.evaluation.all_rows_for(statistic)
        return on_all_rows is not None and on_all_rows.design.strata is None

    def is_gate(self) -> bool:
        """A report with requirements always passes or fails."""
        return True

    def failures(self) -> Iterator[str]:
        """A sentence if no threshold meets the requirements, or if the given one does not."""
        if not self.choice.is_feasible:
            yield self.choice.refusal
        elif not all(self.are_met):
            yield f"{self._given_threshold_fails_text}."

    def evidence(self) -> Iterator[Block]:
        """A table of the requirements, and a note on what any guarantee promises."""
        yield Heading("Requirements")
        yield self._table()
        guarantee = self.choice.goal.guarantee
        if self.choice.guarded and guarantee is not None:
            yield Paragraph(" ".join(self._guarantee_sentences(guarantee)), quiet=True)

    def methods(self) -> Iterator[str]:
        """A note on the tests behind a guarantee, if there is one."""
        if not self.choice.guarded:
            return
        note = (
            "The guarantee rests on order statistics, and for predictive values on binomial "
            "tests in sequence."
        )
        if self.analysis.design.strata is not None:
            note += (
                " Each test weights the labelled cases, and allows for one unseen error of the "
                "largest weight that it could have."
            )
        if len(self.choice.goal.requirements) > 1:
            note += " The requirements share its risk equally."
        yield note

    def to_dict(self) -> JsonObject:
        """The JSON key `requirements`, which judges the report's own threshold."""
        return {"requirements": requirements_json(self.choice.goal, self.values, self.are_met)}

    def _table(self) -> Table:
        """Each requirement's value and verdict: at any given threshold, then at the chosen one."""
        choice = self.choice
        header = ["Requirement", "Value", "Met"]
        judgements = [(self.values, self.are_met)]
        if self.is_given:
            at_given = f"At {all_digits(self.threshold)} (given)"
            at_chosen = f"At {all_digits(choice.threshold)}"
            header = ["Requirement", at_given, "Met", at_chosen, "Met"]
            judgements.append((choice.required_values, choice.are_met))
        rows = []
        unmet_cells = set()
        for place, requirement in enumerate(choice.goal.requirements):
            row = [str(requirement.condition)]
            for values, are_met in judgements:
                row.append(requirement.condition.formatted(values[place]))
                if not are_met[place]:
                    unmet_cells.add((place, len(row)))
                row.append("yes" if are_met[place] else "NO")
            rows.append(row)
        stability = self.analysis.reported_stability
        if stability and not self.is_given and not choice.guarded:
            header.append("Fails on new data")
            for row, failure_rate in zip(rows, stability.failing, strict=True):
                row.append(percent(failure_rate, 0))
        return Table(header, rows, errors=frozenset(unmet_cells))

    def _advice_on_fragility(self) -> str:
        """A sentence on what to do about a requirement that is only just met."""
        guarantee = self.choice.goal.guarantee or _USUAL_GUARANTEE
        goal = replace(self.choice.goal, guarantee=guarantee)
        threshold = self.analysis.threshold
        points = threshold.points if threshold else None
        if why_not_guaranteed(goal, self.analysis.design) or points is None:
            return "If it must hold, require a little more than you need."
        command = advice(guarantee=guarantee, threshold=None)
        are_all_guaranteed = np.logical_and.reduce(guaranteed_thresholds(goal, points))
        if are_all_guaranteed.any():
            return f"For one that holds, {command}"
        return f"These cases cannot support one that holds. To see what would, {command}"

    @property
    def _condition_texts(self) -> list[str]:
        """Each requirement as text, such as `recall >= 0.9`."""
        return [str(requirement.condition) for requirement in self.choice.goal.requirements]

    def _unmet_conditions_text(self, are_met: tuple[bool, ...]) -> str:
        """The requirements for which `are_met` is false, joined for a sentence."""
        verdicts = zip(self._condition_texts, are_met, strict=True)
        return joined(condition for condition, is_met in verdicts if not is_met)

    @property
    def _given_threshold_fails_text(self) -> str:
        """A sentence, without its full stop, on the requirements that a given threshold breaks."""
        unmet = self._unmet_conditions_text(self.are_met)
        return f"The given threshold, {all_digits(self.threshold)}, does not meet {unmet}"

    @property
    def _infeasible_text(self) -> str:
        """Sentences on why no threshold meets the requirements, and on which comes closest."""
        choice = self.choice
        if choice.shortage:
            return (
                f"{choice.shortage.reason} The report is at {all_digits(choice.threshold)}, which "
                "meets that on these cases only."
            )
        return (
            f"No threshold meets the requirements. The closest, {all_digits(choice.threshold)}, "
            f"misses {self._unmet_conditions_text(choice.are_met)}."
        )

    def _guarantee_sentences(self, confidence: float) -> Iterator[str]:
        """Sentences on what a guarantee with this confidence promises, and what it does not."""
        yield (
            f"For {stated_percent(confidence)} of samples like this one, a threshold chosen "
            "this way keeps the requirements on independent new cases of the same kind."
        )
        names = [requirement.condition.name for requirement in self.choice.goal.requirements]
        if "flagged" in names:
            batch_size = self.analysis.evaluation.case_count
            yield f"The number flagged is that of one new batch of {batch_size:,} cases."
        stability = self.analysis.reported_stability
        if stability is None:
            return
        failure_rates = [
            failure_rate
            for name, failure_rate in zip(names, stability.failing, strict=True)
            if name != "flagged"
        ]
        highest = max(failure_rates, default=0)
        if highest >= 0.01:
            yield (
                "A rate is guaranteed in the long run: a test set of this size may still fall "
                f"short by chance, about {percent(highest, 0)} of the time."
            )
