"""Which of the compared models meet the requirements, each at its own threshold."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

from fourfold._report.comparison.ranking import Ranking
from fourfold._report.document import Section
from fourfold._report.sections.requirements import Requirements
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject
from fourfold._support.number_format import stated_percent
from fourfold._support.records import record
from fourfold._support.wording import joined, listing

_MOST_EXPLAINED = 3


@record()
class ModelRequirements(Section):
    """The requirements of a comparison, which passes if any model meets them."""

    ranking: Ranking

    @classmethod
    def from_ranking(cls, ranking: Ranking) -> Self | None:
        """The section, if anything was required."""
        return cls(ranking) if ranking.models.options.require else None

    @property
    def _rules(self) -> str:
        """The requirements in words, with any guarantee."""
        options = self.ranking.models.options
        rules = joined(map(str, options.require))
        if options.guarantee:
            return f"{rules} with {stated_percent(options.guarantee)} confidence"
        return rules

    @property
    def is_met_by_none(self) -> bool:
        """Whether no model meets the requirements."""
        return len(self.ranking.models.failing_requirements) == len(self.ranking.names)

    @cached_property
    def _section_of_best(self) -> Requirements | None:
        """The requirements as the report of the first model in the ranking judges them."""
        return Requirements.from_analysis(self.ranking.models.analyses[self.ranking.names[0]])

    def answer(self) -> Iterator[str]:
        """Which models miss the requirements and, of a multilabel problem, for which labels."""
        yield from self.failures()
        if ruled_out := self.ranking.ruled_out:
            verb = "does" if len(ruled_out) == 1 else "do"
            yield f"{listing(ruled_out, spell=str)} {verb} not meet {self._rules}."
        models = self.ranking.models
        for name in models.failing_requirements[:_MOST_EXPLAINED]:
            if thresholds := models.analyses[name].label_thresholds:
                noun = "label" if len(thresholds.unmet) == 1 else "labels"
                yield f"{name} falls short for the {noun} {listing(thresholds.unmet)}."

    def findings(self) -> Findings:
        """Why the best model misses the requirements, or that it has no margin in meeting them."""
        best = self.ranking.names[0]
        section = self._section_of_best
        if section is None:
            return
        for finding in section.findings():
            # Fragility is of the threshold that would be chosen, which a comparison does not show.
            if not (section.is_given and finding.code == "requirement_is_fragile"):
                yield Finding(finding.code, f"{best}: {finding.message}")

    def is_gate(self) -> bool:
        """A comparison with requirements always passes or fails."""
        return True

    def failures(self) -> Iterator[str]:
        """A sentence if no model meets the requirements, with the reason of the first in rank."""
        if not self.is_met_by_none:
            return
        best = self.ranking.names[0]
        section = self._section_of_best
        reasons = [] if section is None else [f"For {best}: {text}" for text in section.failures()]
        yield " ".join([f"No model meets {self._rules}.", *reasons])

    def methods(self) -> Iterator[str]:
        """What a guarantee covers among several models."""
        if self.ranking.models.options.guarantee:
            yield (
                "The guarantee holds for each model by itself. It does not allow for picking the "
                "best of them, so confirm that one on new cases."
            )

    def to_dict(self) -> JsonObject:
        """The key `requirements`, with the rules and the models that do not meet them."""
        models = self.ranking.models
        rules = [str(condition) for condition in models.options.require]
        return {"requirements": {"rules": rules, "not_met_by": models.failing_requirements}}
