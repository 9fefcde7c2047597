"""One model's evaluation and options, with the results that a report's sections share."""

import math
from collections.abc import Iterable, Sequence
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
from fourfold._decisions.cross_fitting import cross_fit
from fourfold._decisions.expected_saving import with_expected_saving
from fourfold._decisions.guarantee import check_guarantee
from fourfold._decisions.objectives import Goal, read_goal
from fourfold._decisions.optimism import Optimism, widened
from fourfold._decisions.pricing import Pricing
from fourfold._decisions.quantities import Cost, MetricQuantity
from fourfold._decisions.stability import Chooser, Stability, bootstrap_stability
from fourfold._decisions.stray_scores import check_no_stray_scores
from fourfold._decisions.thresholds import LabelThresholds, ScoreThreshold
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import Estimate, Estimates, Settings, has_interval
from fourfold._intervals.model import Model, no_costs
from fourfold._intervals.runs import ratios_over_runs, value_over_runs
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
    """One model's evaluation, with the user's options and the threshold that the report uses."""

    evaluation: Evaluation
    options: Options
    goal: Goal | None = None
    """The objective and the requirements by which a threshold is chosen, if the user set any."""
    threshold: ScoreThreshold | None = None
    """The threshold on a binary problem's score, if the report uses one."""
    label_thresholds: LabelThresholds | None = None
    """The thresholds on a multilabel problem's scores, if the report uses them."""
    cost_matrix: CostMatrix | None = None
    _estimates: Estimates = field(default_factory=dict, init=False, repr=False, compare=False)
    _pooled_estimates: Estimates = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    _worst_slices: dict[Statistic, Worst] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    _optimism_by_label: dict[int, Optimism] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @classmethod
    def from_predictions(
        cls, predictions: Predictions, options: Options, cost_matrix: CostMatrix | None = None
    ) -> Self:
        """Settle the threshold, if the predictions take one, and evaluate them at it."""
        goal = read_goal(options, predictions.cases.classes)
        check_guarantee(goal, predictions.cases.design)
        check_no_stray_scores(predictions.of_all_rows, options, has_goal=goal is not None)
        action_costs = cost_matrix if acts_on_probabilities(predictions, options) else None
        threshold = None
        label_thresholds = None
        if isinstance(predictions, BinaryScore):
            if options.expected_saving:
                predictions = with_expected_saving(predictions, goal)
            if action_costs is None or action_costs.other_actions:
                threshold = ScoreThreshold.resolve(predictions.with_ranking_score, options, goal)
        elif isinstance(predictions, LabelScores):
            label_thresholds = LabelThresholds.resolve(predictions, options, goal)
            has_uncertainty = options.interval != "none" or options.compares_models
            if label_thresholds and label_thresholds.is_fitted and has_uncertainty:
                cross_fitted = cross_fit(predictions, label_thresholds, options.seed)
                predictions = replace(predictions, cross_fitted=cross_fitted)
        settled = threshold or label_thresholds
        evaluation = Evaluation(
            predictions,
            settled.value if settled else None,
            has_default_threshold=threshold is not None and threshold.source == "default",
            cost_matrix=action_costs,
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
    def without_target_prevalence(self) -> "Analysis":
        """The analysis of the data as it is, at the same threshold."""
        if self.design.prevalence is None:
            return self
        predictions = self.predictions.with_design(replace(self.design, prevalence=None))
        return Analysis(replace(self.evaluation, predictions=predictions), self.options)

    @cached_property
    def settings(self) -> Settings:
        """The level and the method of the report's intervals.

        A single group gets none. Nor does a repeated cross-validation, if nothing tells which rows
        are the same case.
        """
        settings = Settings.from_options(self.options)
        hides_repeats = self.design.repeats_unknown_cases and not self.options.compares_models
        if self.design.is_one_group or hides_repeats:
            return replace(settings, method="none")
        return settings

    @property
    def choice(self) -> Choice | None:
        """The result of the search for the best threshold, even if the report uses a given one."""
        return self.threshold.choice if self.threshold else None

    @property
    def is_at_fitted_default(self) -> bool:
        """Whether a threshold was fitted to these cases, though nobody asked for that."""
        settled = self.threshold or self.label_thresholds
        return settled is not None and settled.is_fitted and self.goal is None

    @property
    def cost(self) -> Cost | None:
        """The costs of a false alarm and of a miss in a binary problem, if the goal has any."""
        return self.goal.cost if self.goal and self.label_thresholds is None else None

    @cached_property
    def pricing(self) -> Pricing | MatrixPricing | None:
        """The costs applied to the model's errors or actions, or None without costs."""
        if self.cost_matrix is not None:
            return MatrixPricing(self.cost_matrix, self.evaluation)
        return Pricing(self.cost, self.evaluation) if self.cost else None

    def required_pricing(self, asked_by: str) -> Pricing | MatrixPricing:
        """The pricing, or without costs an error that names `asked_by` as what needs them."""
        if self.label_thresholds:
            raise InputError(
                f"{asked_by} does not apply with {option('multilabel', True)}. Use another metric."
            )
        if self.pricing is None:
            raise no_costs(asked_by)
        return self.pricing

    @property
    def has_costs(self) -> bool:
        """Whether the user gave costs. Requirements alone imply a cost of 1 for each error."""
        return self.cost.is_given if self.cost else self.cost_matrix is not None

    @property
    def requested_statistics(self) -> list[Statistic]:
        """The statistics that the user named in a threshold's goal, in a check or as a metric."""
        statistics = []
        goal = self.choice.goal if self.choice else self.goal
        if self.threshold and goal:
            statistics += statistics_in_goal(goal)
        statistics += [check.statistic for check in self.options.check if check.statistic]
        statistics += self.options.metric
        return list(dict.fromkeys(statistics))

    def estimates(self, statistics: Iterable[Statistic]) -> Estimates:
        """The value and the interval of each statistic. None is worked out twice.

        With runs, every statistic but a total is their mean. All the intervals are for new runs.
        """
        wanted = list(statistics)
        uncached = [statistic for statistic in wanted if statistic not in self._estimates]
        for statistic in list(uncached):
            if worst := self.worst_slice(statistic):
                self._estimates[statistic] = worst.estimate(self.settings)
                uncached.remove(statistic)
        pooled = self.pooled_estimates(uncached)
        if self.design.runs is not None:
            pooled = ratios_over_runs(pooled, self.model, self.settings)
        self._estimates.update(pooled)
        return {statistic: self._estimates[statistic] for statistic in wanted}

    def pooled_estimates(self, statistics: Sequence[Statistic]) -> Estimates:
        """The value and the interval of each statistic on all the rows, whatever their runs."""
        known = self._pooled_estimates
        uncached = [statistic for statistic in statistics if statistic not in known]
        if COST in uncached:
            known[COST] = self._estimate_total_cost()
            uncached.remove(COST)
        for statistic, unadjusted in estimate(uncached, self.evaluation, self.settings).items():
            known[statistic] = self.allowing_for_choice(statistic, unadjusted)
        return {statistic: known[statistic] for statistic in statistics}

    def allowing_for_choice(self, statistic: Statistic, unadjusted: Estimate) -> Estimate:
        """An estimate, widened if it rests on one threshold that was chosen on these cases."""
        is_counted = self.evaluation.all_rows_for(statistic) is not None  # so nothing flatters it
        if is_counted or not (has_interval(unadjusted) and statistic.depends_on_threshold):
            return unadjusted
        statistic = statistic.at_risk(self.evaluation.risk)
        optimism = self.optimism
        if self.label_thresholds and statistic.label is not None:
            optimism = self._optimism_of_label(self.evaluation.classes.index_of(statistic.label))
            statistic = replace(statistic, label=None)
        return unadjusted if optimism is None else optimism.widen_interval(statistic, unadjusted)

    @cached_property
    def stability(self) -> Stability | None:
        """How the chosen threshold varies in bootstrap resamples, if one met the requirements."""
        if self.choice is None or not all(self.choice.are_met) or self.settings.method == "none":
            return None
        return bootstrap_stability(self.choice, self.evaluation.with_ranking_score, self.settings)

    @property
    def reported_stability(self) -> Stability | None:
        """The stability, unless the cases are a labelled sample.

        Its resamples never hold a kind of case that it lacks, so they vary far too little.
        """
        return self.stability if self.design.strata is None else None

    @cached_property
    def optimism(self) -> Optimism | None:
        """The bootstrap estimate of the bias from choosing one threshold on these same cases."""
        if self.threshold and self.threshold.is_fitted and self.stability:
            return Optimism.for_threshold(self.stability, self.evaluation.classes)
        return None

    def _optimism_of_label(self, class_index: int) -> Optimism | None:
        """The bias from choosing one label's threshold on these cases; None if it was not."""
        choice = self.label_thresholds.choices[class_index] if self.label_thresholds else None
        if choice and class_index not in self._optimism_by_label:
            binary = self.evaluation.against_rest(class_index, with_score=True)
            stability = bootstrap_stability(choice, binary, self.settings)
            self._optimism_by_label[class_index] = Optimism.for_threshold(stability, binary.classes)
        return self._optimism_by_label.get(class_index)

    @cached_property
    def model(self) -> Model:
        """The model as a paired test needs it, able to choose a fitted threshold in a resample."""
        chooser = None
        if self.threshold and self.threshold.is_fitted and self.choice:
            chooser = Chooser.from_choice(self.choice, self.evaluation)
        return Model(self.evaluation, chooser, self.pricing)

    def about_predictions(self, findings: Iterable[Finding]) -> Findings:
        """Findings on the confusion matrix, with a prefix if it ignores a cost matrix's actions."""
        prefix = "Without the cost matrix: " if self.evaluation.has_other_actions else ""
        for finding in findings:
            yield Finding(finding.code, prefix + finding.message)

    def value(self, name: str) -> float:
        """The value of the statistic with this name."""
        return self.value_of(Statistic.named(name))

    def value_of(self, statistic: Statistic) -> float:
        """The value of a statistic, over all the cases or in the worst slice if it asks so."""
        worst = self.worst_slice(statistic)
        if worst:
            return worst.value
        if self.design.runs is None:
            return self.evaluation.value(statistic)
        return value_over_runs(statistic, self.model)

    def worst_slice(self, statistic: Statistic) -> Worst | None:
        """The worst slice, for a statistic that asks for its value there. Otherwise None."""
        if isinstance(statistic.metric, WorstSlice) and statistic not in self._worst_slices:
            self._worst_slices[statistic] = Worst.find(statistic.metric, self.evaluation)
        return self._worst_slices.get(statistic)

    def _estimate_total_cost(self) -> Estimate:
        """The total cost and its interval, widened if the threshold was chosen on these cases."""
        pricing = self.required_pricing("The total cost")
        total = pricing.estimate(self.settings)
        if self.model.refit is None or self.stability is None:
            return total
        if isinstance(pricing, Pricing):
            return widened(total, self.stability.cost_optimism, COST.metric.range)
        cost_in_resample = pricing.total_for_counts(self.stability.in_resample)
        cost_in_full_sample = pricing.total_for_counts(self.stability.in_full_sample)
        optimism = float((cost_in_resample - cost_in_full_sample).mean())
        lowest_total = min(pricing.matrix.costs.min(), 0) * self.design.weights.total
        return widened(total, optimism, (lowest_total, math.inf))


def thresholds_left_to_count(analyses: Iterable[Analysis]) -> tuple[float, ...]:
    """The thresholds that were chosen after a cluster had coarsened the unlabelled scores.

    Their flags are exact only once the data is loaded again, with these as `chosen_thresholds`.
    """
    thresholds = []
    for analysis in analyses:
        choice = analysis.choice
        if choice is None or not analysis.predictions.provenance.has_coarsened_scores:
            continue
        thresholds.append(choice.threshold)
        if choice.guarded:
            thresholds.append(choice.guarded.plain.threshold)
    return tuple(thresholds)


def statistics_in_goal(goal: Goal) -> list[Statistic]:
    """The metrics that a goal optimises or sets a requirement on. The cost is not among them."""
    return [
        quantity.statistic for quantity in goal.quantities if isinstance(quantity, MetricQuantity)
    ]


def overlap_statistics(*evaluations: Evaluation) -> list[Statistic]:
    """The IoU that masks are judged by, averaged unless every model is binary. Others have none."""
    if not is_mask(evaluations[0]):
        return []
    are_binary = all(evaluation.classes.positive is not None for evaluation in evaluations)
    return [Statistic.named("jaccard" if are_binary else "macro_jaccard")]


def is_mask(evaluation: Evaluation) -> bool:
    """Whether the truth is a segmentation mask: several dimensions, counted pixel by pixel."""
    return len(squeezed(evaluation.predictions.provenance.shape)) > 1
