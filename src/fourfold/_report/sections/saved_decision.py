"""A saved decision on new cases: what was expected of it, beside what is observed."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from fourfold._decisions.actions import MatrixPricing
from fourfold._intervals.dispatch import estimate, estimate_share
from fourfold._intervals.estimate import Estimate, Settings, estimate_json
from fourfold._intervals.runs import estimate_over_runs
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
from fourfold._support.json_values import JsonObject, without_nones
from fourfold._support.number_format import stated_percent
from fourfold._support.records import record
from fourfold._support.wording import in_sentence, joined, plural
from fourfold._tables.counts import as_confusion_table

_OTHER_ACTIONS = Statistic(
    Metric(
        name="other_actions", title="Share of other actions", meaning="", formula="", better=None
    )
)
"""The share of cases whose action is not a class, so that it can be listed like a metric."""
_BATCH_SIZE_TOLERANCE = 0.1
"""Batches that differ by less than this share count as equally large."""


@record()
class Outcome:
    """One statistic of a saved decision: its expected value, and its estimate on the new cases."""

    statistic: Statistic
    expected: float
    observed: Estimate
    is_unexpected: bool
    """Whether it is worse beyond the sampling error of both sets of cases.

    For a statistic with no better direction, a change either way counts.
    """


@record()
class Confirmation(Section):
    """The section that compares a saved decision's expected results with those on new cases."""

    analysis: Analysis
    rule: Rule
    outcomes: list[Outcome]

    @classmethod
    def from_analysis(cls, analysis: Analysis) -> Self | None:
        """Test each figure that the decision recorded. None without a saved decision.

        The tests hold together, by Bonferroni's correction.
        """
        rule = analysis.options.rule
        if rule is None:
            return None
        expected_values = _comparable_expected_values(analysis, rule)
        simultaneous_settings = analysis.settings.among(len(expected_values))
        outcomes = []
        for statistic, expected in expected_values.items():
            observed = _estimate_on_new_cases(statistic, analysis, analysis.settings)
            simultaneous = _estimate_on_new_cases(statistic, analysis, simultaneous_settings)
            below, above = _margins_of_expected(
                statistic, simultaneous, analysis, simultaneous_settings
            )
            margin_below = math.hypot(simultaneous.value - simultaneous.low, above)
            margin_above = math.hypot(simultaneous.high - simultaneous.value, below)
            is_higher = observed.value - expected > margin_below
            is_lower = expected - observed.value > margin_above
            better = statistic.metric.better
            is_unexpected = (is_higher and better != "higher") or (is_lower and better != "lower")
            outcomes.append(Outcome(statistic, expected, observed, is_unexpected))
        return cls(analysis, rule, outcomes)

    def answer(self) -> Iterator[str]:
        """A sentence that states the saved rule."""
        rule = self.rule
        if rule.threshold is None:
            yield "The saved rule gives each case the action with the lowest expected cost."
        else:
            flagged = rule_in_words(rule.threshold, lower_is_positive=rule.lower_is_positive)
            yield f"The saved rule flags a case when its {score_name(self.analysis)} is {flagged}."

    def findings(self) -> Findings:
        """Findings on figures that are not as expected, and on limits set for another size."""
        yield from self._not_as_expected_finding()
        yield from self._batch_size_finding()

    def evidence(self) -> Iterator[Block]:
        """A table of each figure as expected and as observed, with its footnotes."""
        rows: list[list[str]] = []
        unexpected_cells = set()
        for outcome in self.outcomes:
            statistic = outcome.statistic
            title = statistic.title
            if outcome.is_unexpected:
                title += " (!)"
                unexpected_cells.add((len(rows), 2))
            expected = statistic.formatted(outcome.expected)
            observed = statistic.formatted(outcome.observed.value)
            rows.append([title, expected, observed, interval_text(statistic, outcome.observed)])
        header = ["", "Expected", "Found", interval_title(self.analysis.settings)]
        yield Heading("Expected and found")
        yield Table(header, rows, errors=frozenset(unexpected_cells))
        yield Paragraph(" ".join(self._footnotes()), quiet=True)

    def methods(self) -> Iterator[str]:
        """A note that the rule was not tuned on the new cases."""
        yield "The decision was applied as it was saved, and nothing was tuned on these cases."

    def to_dict(self) -> JsonObject:
        """The JSON key `saved_decision`: each figure as expected and as observed."""
        metrics: JsonObject = {
            outcome.statistic.name: {
                "expected": outcome.expected,
                **estimate_json(outcome.observed),
                "as_expected": not outcome.is_unexpected,
            }
            for outcome in self.outcomes
        }
        entry = without_nones(
            n=self.rule.expected.cases, guarantee=self.rule.guarantee, metrics=metrics
        )
        return {"saved_decision": entry}

    def _not_as_expected_finding(self) -> Findings:
        """A finding that names the figures which are significantly worse than expected, if any."""
        changes = []
        for outcome in self.outcomes:
            if outcome.is_unexpected:
                statistic = outcome.statistic
                observed = statistic.formatted(outcome.observed.value)
                expected = statistic.formatted(outcome.expected)
                changes.append(f"{in_sentence(statistic.title)} is {observed} against {expected}")
        if changes:
            yield Finding(
                "not_as_expected",
                f"The decision does not do as expected, beyond noise: {joined(changes)}. The cases "
                "or the scores may have changed since it was made.",
            )

    def _batch_size_finding(self) -> Findings:
        """A finding if a requirement limits a total, and the number of cases has changed."""
        original_size = self.rule.expected.cases
        new_size = self.analysis.evaluation.case_count
        limits = [
            str(condition)
            for condition in self.rule.requirements
            if not (condition.statistic or COST).metric.is_ratio
        ]
        if limits and abs(new_size - original_size) > _BATCH_SIZE_TOLERANCE * original_size:
            yield Finding(
                "batch_size_differs",
                f"The limit {joined(limits)} was set for {plural(original_size, 'case')}, and "
                f"is held unchanged against these {new_size:,}. For one that grows with the batch, "
                "require a flag_rate.",
            )

    def _footnotes(self) -> Iterator[str]:
        """The sentences under the table, on where the expected values come from and on marks."""
        original = self.rule.expected
        yield f"Expected is what it gave on the {plural(original.cases, 'case')} it was made on."
        has_totals = not all(outcome.statistic.metric.is_ratio for outcome in self.outcomes)
        if has_totals and _total_weight(self.analysis) != original.total:
            yield "Totals are scaled to as many cases as there are here."
        if self.rule.guarantee:
            yield f"Its guarantee had {stated_percent(self.rule.guarantee)} confidence."
        if any(outcome.is_unexpected for outcome in self.outcomes):
            yield "(!) is off beyond noise."


def _total_weight(analysis: Analysis) -> float:
    """The total weight of the new cases, with any that are unlabelled."""
    design = analysis.design
    return design.weights.total if design.strata is None else analysis.evaluation.case_count


def _margins_of_expected(
    statistic: Statistic, observed: Estimate, analysis: Analysis, settings: Settings
) -> tuple[float, float]:
    """How far below and above its expected value a statistic may have been on the original cases.

    A decision from a labelled sample has its own intervals. Otherwise the original cases are taken
    to vary as the new ones do, given their number.
    """
    assert analysis.options.rule is not None
    original = analysis.options.rule.expected
    evaluation = analysis.evaluation
    if original.intervals and statistic.name in original.intervals:
        value = original.metrics[statistic.name]
        low, high = original.intervals[statistic.name]
        factor = settings.z / Settings().z
        if not statistic.metric.is_ratio:
            factor *= _total_weight(analysis) / original.total
        return (value - low) * factor, (high - value) * factor
    new_cases: float = evaluation.case_count
    if evaluation.design.strata is not None and statistic.needs_truth:
        if (
            original.counts
            and isinstance(statistic.metric, CountMetric)
            and statistic.label is None
        ):
            # The new labels are few, and unevenly spread, so the original counts tell better.
            counted = evaluation.as_independent(as_confusion_table(original.counts))
            (own,) = estimate([statistic.at_risk(evaluation.risk)], counted, settings).values()
            factor = 1 if statistic.metric.is_ratio else _total_weight(analysis) / original.total
            return (own.value - own.low) * factor, (own.high - own.value) * factor
        # No part of the sample says more than a random one at the highest rate of labelling.
        strata = evaluation.strata
        new_cases *= np.max(strata.sample_sizes / np.maximum(strata.sizes, 1))
    factor = math.sqrt(new_cases / original.cases)
    return (observed.high - observed.value) * factor, (observed.value - observed.low) * factor


def _comparable_expected_values(analysis: Analysis, rule: Rule) -> dict[Statistic, float]:
    """The rule's recorded figures that can be compared, with totals scaled to the new cases."""
    recorded = {
        Statistic.named_or_cost(name): value for name, value in rule.expected.metrics.items()
    }
    if rule.expected.other_actions is not None:
        recorded[_OTHER_ACTIONS] = rule.expected.other_actions
    scale = _total_weight(analysis) / rule.expected.total
    return {
        statistic: value if statistic.metric.is_ratio else value * scale
        for statistic, value in recorded.items()
        if _is_comparable(statistic, analysis, rule)
    }


def _is_comparable(statistic: Statistic, analysis: Analysis, rule: Rule) -> bool:
    """Whether a statistic means what it did when the rule was saved.

    It does not if it depends on a cost, or on a target prevalence, that has changed since. The
    prevalence itself is comparable only if neither run set a target.
    """
    options = analysis.options
    has_same_prevalence = options.prevalence == rule.prevalence
    if statistic == COST:
        costs = (price_of(options.cost_fp), price_of(options.cost_fn))
        has_same_costs = costs == (rule.cost_fp, rule.cost_fn)
        return analysis.has_costs and has_same_prevalence and has_same_costs
    if statistic.name == "prevalence":  # which is no measurement once it is set
        return options.prevalence is None and has_same_prevalence
    if has_same_prevalence:
        return True
    metric = statistic.metric
    if not isinstance(metric, CountMetric) or statistic.average:
        return False
    return not depends_on_prevalence(metric)


def _estimate_on_new_cases(
    statistic: Statistic, analysis: Analysis, settings: Settings
) -> Estimate:
    """The value and interval of a metric, of the cost or of the share of other actions."""
    pricing = analysis.pricing
    if statistic == COST and pricing:
        return pricing.estimate(settings)
    if statistic == _OTHER_ACTIONS and isinstance(pricing, MatrixPricing):
        evaluation = analysis.evaluation.on_all_rows or analysis.evaluation  # it needs no truth
        is_other_action = evaluation.actions >= len(pricing.matrix.classes)
        return estimate_share(is_other_action, evaluation.design, settings)
    return estimate_over_runs([statistic], analysis.evaluation, settings)[statistic]
