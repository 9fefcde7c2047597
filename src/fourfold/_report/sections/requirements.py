"""The requirements: whether the report's own threshold meets them, and whether that will last."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from fourfold._decisions.choice import Choice, requirements_json
from fourfold._decisions.guarantee import guaranteed, why_not_guaranteed
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.phrases import best_threshold
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import exact, percent, stated_percent
from fourfold._support.records import record
from fourfold._support.wording import advice, joined

_FRAGILE = 0.1
"""A requirement that fails on new data this often is worth a finding."""
_USUAL_GUARANTEE = 0.95


@record()
class Requirements(Section):
    """Each requirement at the report's threshold, and at any other that was chosen beside it."""

    analysis: Analysis
    choice: Choice
    threshold: float
    is_given: bool
    values: tuple[float, ...]
    are_met: tuple[bool, ...]

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """Judge the threshold that the report is at."""
        at, choice, table = analysis.threshold, analysis.choice, analysis.evaluation.ranked.scores
        if not (at and at.points and table and choice and choice.goal.requirements):
            return None
        judged = choice.goal.judged(at.points, table.index_of(at.value))
        return cls(analysis, choice, at.value, at.source == "given", *judged)

    def answer(self) -> Iterator[str]:
        """Whether a given threshold meets them, and whether any does."""
        choice = self.choice
        if self.is_given and all(self.are_met):
            yield f"The given threshold, {exact(self.threshold)}, meets {joined(self._rules)}."
        elif self.is_given:
            each = zip(choice.goal.requirements, self.values, self.are_met, strict=True)
            found = (
                f"{r.condition.name} is {r.condition.formatted(v)}" for r, v, ok in each if not ok
            )
            yield f"{self._missed}: {joined(found)} there."
            if choice.is_feasible:
                yield f"The {best_threshold(choice.goal)} that does is {exact(choice.threshold)}."
        if not choice.is_feasible:
            yield self._refusal

    def findings(self) -> Findings:
        """Requirements that are missed, and those that are met with no margin."""
        choice, stability = self.choice, self.analysis.stability
        if not choice.is_feasible:
            yield Finding("requirements_not_met", self._refusal)
        if self.is_given and not all(self.are_met):
            yield Finding("threshold_breaks_requirement", f"{self._missed}.")
        if stability is None or choice.goal.guarantee:
            return
        chances = [
            f"a {percent(share, 0)} chance of breaking {rule}"
            for rule, share in zip(self._rules, stability.failing, strict=True)
            if share >= _FRAGILE
        ]
        if chances:
            which = (
                f"The threshold {exact(choice.threshold)}"
                if self.is_given
                else "The chosen threshold"
            )
            yield Finding(
                "requirement_is_fragile",
                f"{which} has {joined(chances)} on as many new cases, by resampling. "
                + self._remedy,
            )

    def is_gate(self) -> bool:
        """A report with requirements always passes or fails."""
        return True

    def failures(self) -> Iterator[str]:
        """A sentence if no threshold meets the requirements, or if the given one does not."""
        if not self.choice.is_feasible:
            yield self.choice.refusal
        elif not all(self.are_met):
            yield f"{self._missed}."

    def evidence(self) -> Iterator[Block]:
        """Each requirement's value, at a given threshold first."""
        choice, stability = self.choice, self.analysis.stability
        header, judged = ["Requirement", "Value", "Met"], [(self.values, self.are_met)]
        if self.is_given:
            judged.append((choice.required_values, choice.are_met))
            places = f"At {exact(self.threshold)} (given)", f"At {exact(choice.threshold)}"
            header = ["Requirement", places[0], "Met", places[1], "Met"]
        rows = [[rule] for rule in self._rules]
        for values, are_met in judged:
            for row, r, value, is_met in zip(
                rows, choice.goal.requirements, values, are_met, strict=True
            ):
                row += [r.condition.formatted(value), "yes" if is_met else "NO"]
        unmet = frozenset(
            (r, c) for r, row in enumerate(rows) for c, t in enumerate(row) if t == "NO"
        )
        if stability and not (self.is_given or choice.guarded):
            header.append("Fails on new data")
            for row, share in zip(rows, stability.failing, strict=True):
                row.append(percent(share, 0))
        yield Heading("Requirements")
        yield Table(header, rows, errors=unmet)
        if choice.guarded:
            yield Paragraph(" ".join(self._what_is_guaranteed()), quiet=True)

    def methods(self) -> Iterator[str]:
        """How a guarantee is made."""
        if self.choice.guarded:
            shared = " The requirements share its risk equally." if len(self._rules) > 1 else ""
            yield (
                "The guarantee rests on order statistics, and for predictive values on binomial "
                f"tests in sequence.{shared}"
            )

    def to_dict(self) -> JsonObject:
        """The key `requirements`, which is about the report's own threshold."""
        return {"requirements": requirements_json(self.choice.goal, self.values, self.are_met)}

    @property
    def _remedy(self) -> str:
        """What to do about a requirement that is only just met."""
        goal, at = replace(self.choice.goal, guarantee=_USUAL_GUARANTEE), self.analysis.threshold
        if why_not_guaranteed(goal, self.analysis.design) or not (at and at.points):
            return "If it must hold, require a little more than you need."
        command = advice(guarantee=_USUAL_GUARANTEE, threshold=None)
        if np.logical_and.reduce(guaranteed(goal, at.points)).any():
            return f"For one that holds, {command}"
        return f"These cases cannot support one that holds. To see what would, {command}"

    @property
    def _rules(self) -> list[str]:
        return [str(requirement.condition) for requirement in self.choice.goal.requirements]

    def _unmet(self, are_met: tuple[bool, ...]) -> str:
        return joined(rule for rule, is_met in zip(self._rules, are_met, strict=True) if not is_met)

    @property
    def _missed(self) -> str:
        unmet = self._unmet(self.are_met)
        return f"The given threshold, {exact(self.threshold)}, does not meet {unmet}"

    @property
    def _refusal(self) -> str:
        choice = self.choice
        if choice.shortage:
            return (
                f"{choice.shortage.reason} The report is at {exact(choice.threshold)}, which meets "
                "that on these cases only."
            )
        return (
            f"No threshold meets the requirements. The closest, {exact(choice.threshold)}, misses "
            f"{self._unmet(choice.are_met)}."
        )

    def _what_is_guaranteed(self) -> Iterator[str]:
        goal, stability = self.choice.goal, self.analysis.stability
        assert goal.guarantee is not None
        yield (
            f"For {stated_percent(goal.guarantee)} of samples like this one, a threshold chosen "
            "this way keeps the requirements on independent new cases of the same kind."
        )
        names = [requirement.condition.name for requirement in goal.requirements]
        if "flagged" in names:
            size = self.analysis.design.weights.total_cases
            yield f"The number flagged is that of one new batch of {size:,} cases."
        each = zip(names, stability.failing, strict=True) if stability else ()
        if (chance := max((c for name, c in each if name != "flagged"), default=0)) >= 0.01:
            yield (
                "A rate is guaranteed in the long run: a test set of this size may still fall "
                f"short by chance, about {percent(chance, 0)} of the time."
            )
