"""From a model's predictions and the options to all that the sections of a report draw on."""

import math
from collections.abc import Iterable
from dataclasses import field, replace
from functools import cached_property
from typing import Self

from fourfold._columns.column import squeezed
from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import BinaryScore, LabelScores, Predictions
from fourfold._decisions.actions import MatrixPricing, acts_on_probabilities
from fourfold._decisions.choice import Choice
from fourfold._decisions.expected_saving import with_expected_saving
from fourfold._decisions.guarantee import check_guarantee
from fourfold._decisions.objectives import Goal, read_goal
from fourfold._decisions.optimism import Optimism, widened
from fourfold._decisions.pricing import Pricing
from fourfold._decisions.quantities import Cost, MetricQuantity
from fourfold._decisions.stability import Chooser, Stability, stability
from fourfold._decisions.stray_scores import check_no_stray_scores
from fourfold._decisions.thresholds import LabelThresholds, ScoreThreshold
from fourfold._intervals.dispatch import MOST_RESAMPLED_CLASSES, estimate
from fourfold._intervals.estimate import Estimate, Estimates, Settings
from fourfold._intervals.model import Model, no_costs
from fourfold._metrics.statistic import COST, Statistic, WorstSlice
from fourfold._options import Options
from fourfold._report.slices.worst import Worst
from fourfold._rules.costs import CostMatrix
from fourfold._support.findings import Finding, Findings
from fourfold._support.records import record
from fourfold._support.wording import option
from fourfold.errors import InputError


@record()
class Analysis:
    """One model's evaluation, with what was asked of it and the threshold that it is at."""

    evaluation: Evaluation
    options: Options
    goal: Goal | None = None
    threshold: ScoreThreshold | None = None
    label_thresholds: LabelThresholds | None = None
    cost_matrix: CostMatrix | None = None
    _estimates: Estimates = field(default_factory=dict, init=False, repr=False, compare=False)
    _worst: dict[Statistic, Worst] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @classmethod
    def of(
        cls, predictions: Predictions, options: Options, cost_matrix: CostMatrix | None = None
    ) -> Self:
        """Settle the threshold, if the predictions take one, and evaluate them at it."""
        goal = read_goal(options, predictions.cases.classes)
        check_guarantee(goal, predictions.cases.design)
        check_no_stray_scores(predictions, options, has_goal=goal is not None)
        acts_by = cost_matrix if acts_on_probabilities(predictions, options) else None
        threshold = None
        label_thresholds = None
        if isinstance(predictions, BinaryScore):
            if options.expected_saving:
                predictions = with_expected_saving(predictions, goal)
            if acts_by is None or acts_by.other_actions:
                threshold = ScoreThreshold.resolve(predictions.ranked, options, goal)
        elif isinstance(predictions, LabelScores):
            label_thresholds = LabelThresholds.resolve(predictions, options, goal)
        settled = threshold or label_thresholds
        evaluation = Evaluation(
            predictions,
            settled.value if settled else None,
            has_default_threshold=threshold is not None and threshold.source == "default",
            cost_matrix=acts_by,
        )
        options = options.without_data()
        return cls(evaluation, options, goal, threshold, label_thresholds, cost_matrix)

    @property
    def predictions(self) -> Predictions:
        """The model's output as it was given."""
        return self.evaluation.predictions

    @property
    def cases(self) -> Cases:
        """The cases that the predictions are for."""
        return self.evaluation.cases

    @property
    def design(self) -> SamplingDesign:
        """How the cases were drawn."""
        return self.evaluation.design

    @cached_property
    def settings(self) -> Settings:
        """How its intervals are made. Pooled repetitions of unknown cases can have none."""
        settings = Settings.of(self.options)
        if self.design.repeats_unknown_cases and not self.options.compares_models:
            return replace(settings, method="none")
        return settings

    @property
    def choice(self) -> Choice | None:
        """The threshold that was chosen, whether or not the report is at it."""
        return self.threshold.choice if self.threshold else None

    @property
    def is_at_fitted_default(self) -> bool:
        """Whether a threshold was fitted to these cases, though nobody asked for that."""
        at = self.threshold or self.label_thresholds
        return at is not None and at.is_fitted and self.goal is None

    @property
    def cost(self) -> Cost | None:
        """The costs of the two errors of a binary problem, if they play a part."""
        return self.goal.cost if self.goal and self.label_thresholds is None else None

    @cached_property
    def pricing(self) -> Pricing | MatrixPricing | None:
        """What its errors or its actions cost, if costs play a part."""
        if self.cost_matrix is not None:
            return MatrixPricing(self.cost_matrix, self.evaluation)
        return Pricing(self.cost, self.evaluation) if self.cost else None

    def required_pricing(self, asked_by: str) -> Pricing | MatrixPricing:
        """Its pricing, for a check or a caller that names the cost."""
        if self.label_thresholds:
            raise InputError(
                f"{asked_by} does not apply with {option('multilabel', True)}. Use another metric."
            )
        if self.pricing is None:
            raise no_costs(asked_by)
        return self.pricing

    @property
    def has_costs(self) -> bool:
        """Whether a user spoke of costs. Requirements alone only count the errors."""
        return self.cost.is_given if self.cost else self.cost_matrix is not None

    @property
    def asked(self) -> list[Statistic]:
        """The statistics that the options name."""
        goal = self.choice.goal if self.choice else self.goal if self.threshold else None
        quantities = goal.quantities if goal else []
        named = [
            quantity.statistic for quantity in quantities if isinstance(quantity, MetricQuantity)
        ]
        named += [check.statistic for check in self.options.check if check.statistic]
        return list(dict.fromkeys([*named, *self.options.metric]))

    def estimates(self, statistics: Iterable[Statistic]) -> Estimates:
        """Some statistics with their intervals. Each is worked out once."""
        wanted = list(statistics)
        unknown = [statistic for statistic in wanted if statistic not in self._estimates]
        if COST in unknown:
            self._estimates[COST] = self._cost_estimate()
            unknown.remove(COST)
        for statistic in list(unknown):
            if worst := self.worst_slice(statistic):
                self._estimates[statistic] = worst.estimate(self.settings)
                unknown.remove(statistic)
        for statistic, found in estimate(unknown, self.evaluation, self.settings).items():
            self._estimates[statistic] = self.allowing_for_choice(statistic, found)
        return {statistic: self._estimates[statistic] for statistic in wanted}

    def allowing_for_choice(self, statistic: Statistic, found: Estimate) -> Estimate:
        """An estimate, widened if the threshold was chosen on these cases."""
        bound = statistic.at_risk(self.evaluation.risk)
        return self.optimism.allowed_for(bound, found) if self.optimism else found

    @cached_property
    def stability(self) -> Stability | None:
        """What resampling says about the choice of a threshold, if one was made."""
        if self.choice is None or not all(self.choice.are_met) or self.settings.method == "none":
            return None
        return stability(self.choice, self.evaluation.ranked, self.settings)

    @cached_property
    def optimism(self) -> Optimism | None:
        """How much the thresholds flatter these cases, if they were chosen on them."""
        evaluation, by_label = self.evaluation, self.label_thresholds
        if self.threshold and self.threshold.is_fitted and self.stability:
            return Optimism.of_threshold(self.stability, evaluation.classes)
        choices = by_label.choices if by_label and self.settings.method != "none" else ()
        if not any(choices) or len(choices) > MOST_RESAMPLED_CLASSES:
            return None
        each = [
            stability(choice, evaluation.against_rest(row, with_score=True), self.settings)
            if choice
            else evaluation.confusion.counts.by_class[row]
            for row, choice in enumerate(choices)
        ]
        return Optimism.of_labels(each, evaluation.classes)

    @cached_property
    def model(self) -> Model:
        """Its evaluation for a paired test, with the means to choose its threshold again."""
        at, pricing = self.threshold, self.pricing
        if at is None or at.choice is None or not at.is_fitted:
            return Model(self.evaluation, None, pricing)
        return Model(self.evaluation, Chooser.of(at.choice, self.evaluation), pricing)

    def about_predictions(self, findings: Iterable[Finding]) -> Findings:
        """Findings about the counts, which say so if those are not of the rule that would ship."""
        is_aside = self.evaluation.has_other_actions
        for found in findings:
            message = f"Without the cost matrix: {found.message}" if is_aside else found.message
            yield Finding(found.code, message)

    def value(self, name: str) -> float:
        """The value of a statistic by its name."""
        return self.value_of(Statistic.named(name))

    def value_of(self, statistic: Statistic) -> float:
        """The value of a statistic."""
        worst = self.worst_slice(statistic)
        return worst.value if worst else self.evaluation.value(statistic)

    def worst_slice(self, statistic: Statistic) -> Worst | None:
        """The slice that a statistic is of, if it is of the worst."""
        if isinstance(statistic.metric, WorstSlice) and statistic not in self._worst:
            self._worst[statistic] = Worst.of(statistic.metric, self.evaluation)
        return self._worst.get(statistic)

    def _cost_estimate(self) -> Estimate:
        pricing = self.required_pricing("The total cost")
        found = pricing.estimate(self.settings)
        if self.model.refit is None or (chosen := self.stability) is None:
            return found
        if isinstance(pricing, Pricing):
            return widened(found, chosen.cost_optimism, COST.metric.range)
        gaps = pricing.of_counts(chosen.in_resample) - pricing.of_counts(chosen.in_full_sample)
        lowest = min(pricing.matrix.costs.min(), 0) * self.design.weights.total
        return widened(found, float(gaps.mean()), (lowest, math.inf))


def is_mask(evaluation: Evaluation) -> bool:
    """Whether the truth came in several dimensions, and was counted value by value."""
    return len(squeezed(evaluation.predictions.provenance.shape)) > 1
