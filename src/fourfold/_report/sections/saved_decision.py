"""A saved decision on new cases: what was expected of it, beside what is found."""

import math
from collections.abc import Iterator
from typing import Self

from fourfold._decisions.actions import MatrixPricing
from fourfold._intervals.dispatch import estimate, estimate_share
from fourfold._intervals.estimate import Estimate, Settings, estimate_json
from fourfold._metrics.entry import CountMetric, Metric
from fourfold._metrics.prevalence import depends_on_prevalence
from fourfold._metrics.statistic import COST, Statistic
from fourfold._report.analysis import Analysis
from fourfold._report.document import Section
from fourfold._report.estimates import interval_text, interval_title
from fourfold._report.phrases import rule_in_words, score_name
from fourfold._report.rule import price_of
from fourfold._rules.rule import Rule
from fourfold._support.blocks import Block, Heading, Paragraph, Table
from fourfold._support.findings import Finding, Findings
from fourfold._support.json_values import JsonObject, present
from fourfold._support.number_format import stated_percent
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined, plural

_OTHER_ACTIONS = Statistic(
    Metric(
        name="other_actions", title="Share of other actions", meaning="", formula="", better=None
    )
)
_SAME_SIZE = 0.1
"""Batches that differ by less than this share count as equally large."""


@record()
class Outcome:
    """One figure as it was expected, and as it is."""

    statistic: Statistic
    expected: float
    found: Estimate
    is_off: bool
    """Whether it is worse, beyond the noise of both sets of cases. Some may move neither way."""


@record()
class Confirmation(Section):
    """The figures of a decision that was made on other cases."""

    analysis: Analysis
    rule: Rule
    outcomes: list[Outcome]

    @classmethod
    def of(cls, analysis: Analysis) -> Self | None:
        """Measure each figure that the decision recorded."""
        if (rule := analysis.options.rule) is None:
            return None
        expected, settings = _expected(analysis, rule), analysis.settings
        strict = settings.among(len(expected))
        # The cases that it was made on are taken to vary as these do, given their number.
        both = math.sqrt(1 + analysis.design.weights.total_cases / rule.expected.cases)
        outcomes = []
        for statistic, value in expected.items():
            found, wide = (_found(statistic, analysis, each) for each in (settings, strict))
            is_higher = found.value - value > (wide.value - wide.low) * both
            is_lower = value - found.value > (wide.high - wide.value) * both
            better = statistic.metric.better
            is_off = (is_higher and better != "higher") or (is_lower and better != "lower")
            outcomes.append(Outcome(statistic, value, found, is_off))
        return cls(analysis, rule, outcomes)

    def answer(self) -> Iterator[str]:
        """The rule that is judged."""
        if self.rule.threshold is None:
            yield "The saved rule gives each case the action with the lowest expected cost."
        else:
            flagged = rule_in_words(
                self.rule.threshold, lower_is_positive=self.rule.lower_is_positive
            )
            yield f"The saved rule flags a case when its {score_name(self.analysis)} is {flagged}."

    def findings(self) -> Findings:
        """Figures that moved beyond noise, and a limit that was set for a batch of another size."""
        moved = [
            f"{in_sentence(each.statistic.title)} is {each.statistic.formatted(each.found.value)} "
            f"against {each.statistic.formatted(each.expected)}"
            for each in self.outcomes
            if each.is_off
        ]
        if moved:
            yield Finding(
                "not_as_expected",
                f"The decision does not do as expected, beyond noise: {joined(moved)}. The cases "
                "or the scores may have changed since it was made.",
            )
        made_on, cases = self.rule.expected.cases, self.analysis.design.weights.total_cases
        totals = [c for c in self.rule.requirements if not (c.statistic or COST).metric.is_ratio]
        if totals and abs(cases - made_on) > _SAME_SIZE * made_on:
            yield Finding(
                "batch_size_differs",
                f"The limit {joined(map(str, totals))} was set for {plural(made_on, 'case')}, and "
                f"is held unchanged against these {cases:,}. For one that grows with the batch, "
                "require a flag_rate.",
            )

    def evidence(self) -> Iterator[Block]:
        """Each figure as expected and as found."""
        rows = [
            [
                each.statistic.title + (" (!)" if each.is_off else ""),
                each.statistic.formatted(each.expected),
                each.statistic.formatted(each.found.value),
                interval_text(each.statistic, each.found),
            ]
            for each in self.outcomes
        ]
        off = frozenset((row, 2) for row, each in enumerate(self.outcomes) if each.is_off)
        yield Heading("Expected and found")
        yield Table(
            ["", "Expected", "Found", interval_title(self.analysis.settings)], rows, errors=off
        )
        yield Paragraph(" ".join(self._notes()), quiet=True)

    def methods(self) -> Iterator[str]:
        """That these cases had no say in the rule."""
        yield "The decision was applied as it was saved, and nothing was tuned on these cases."

    def to_dict(self) -> JsonObject:
        """The key `saved_decision`."""
        metrics = {
            each.statistic.name: {"expected": each.expected, **estimate_json(each.found)}
            | {"as_expected": not each.is_off}
            for each in self.outcomes
        }
        found = present(n=self.rule.expected.cases, guarantee=self.rule.guarantee, metrics=metrics)
        return {"saved_decision": found}

    def _notes(self) -> Iterator[str]:
        rule, made_on = self.rule, self.rule.expected
        has_totals = not all(each.statistic.metric.is_ratio for each in self.outcomes)
        yield f"Expected is what it gave on the {plural(made_on.cases, 'case')} it was made on."
        if has_totals and self.analysis.design.weights.total != made_on.total:
            yield "Totals are scaled to as many cases as there are here."
        if rule.guarantee:
            yield f"Its guarantee had {stated_percent(rule.guarantee)} confidence."
        if any(each.is_off for each in self.outcomes):
            yield "(!) is off beyond noise."


def _expected(analysis: Analysis, rule: Rule) -> dict[Statistic, float]:
    """The recorded figures that still mean the same, with totals for as many cases as there are."""
    options, scale = analysis.options, analysis.design.weights.total / rule.expected.total
    is_restated = options.prevalence != rule.prevalence
    is_repriced = (price_of(options.cost_fp), price_of(options.cost_fn)) != (
        rule.cost_fp,
        rule.cost_fn,
    )

    def means_the_same(statistic: Statistic) -> bool:
        if statistic == COST:
            return analysis.has_costs and not (is_restated or is_repriced)
        if statistic.name == "prevalence":
            return options.prevalence is None and not is_restated
        metric = statistic.metric
        is_fixed = isinstance(metric, CountMetric) and not (
            statistic.average or depends_on_prevalence(metric)
        )
        return is_fixed or not is_restated

    recorded = {Statistic.named_or_cost(name): v for name, v in rule.expected.metrics.items()}
    if rule.expected.other_actions is not None:
        recorded[_OTHER_ACTIONS] = rule.expected.other_actions
    return {
        s: v if s.metric.is_ratio else v * scale for s, v in recorded.items() if means_the_same(s)
    }


def _found(statistic: Statistic, analysis: Analysis, settings: Settings) -> Estimate:
    pricing = analysis.pricing
    if statistic == COST and pricing:
        return pricing.estimate(settings)
    if statistic == _OTHER_ACTIONS and isinstance(pricing, MatrixPricing):
        is_other = pricing.actions >= len(pricing.matrix.classes)
        return estimate_share(is_other, analysis.design, settings)
    return estimate([statistic], analysis.evaluation, settings)[statistic]
