"""Building the decision rule to save from an analysis, with the results to expect of it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, cast

from fourfold._columns.classes import Classes
from fourfold._columns.roles import Role
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import BinaryScore
from fourfold._decisions.actions import MatrixPricing
from fourfold._decisions.choice import Choice
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import Settings
from fourfold._metrics.statistic import COST, Statistic
from fourfold._options import PerRow
from fourfold._report.analysis import Analysis, statistics_in_goal
from fourfold._rules.rule import BY_ROW, REMEMBERED_ROLES, ExpectedPerformance, Price, Rule
from fourfold._rules.scale import ScoreScale
from fourfold._support.number_format import all_digits
from fourfold._support.wording import joined, option
from fourfold._tables.counts import Counts, counts_from_weights
from fourfold.errors import InputError

_BINARY_METRICS = ("recall", "specificity", "precision", "npv", "flag_rate", "prevalence")
"""The metrics that the rule of a binary problem records, to be compared on new cases."""
_MOST_CLASSES_WITH_RECALL = 10


def rule_of_report(analysis: Analysis) -> Rule:
    """The decision rule that a report evaluates, whether it was saved, chosen or given.

    A report that has no single rule, or whose threshold breaks a requirement, is refused.
    """
    if analysis.options.rule is not None:
        return analysis.options.rule
    if analysis.evaluation.cost_matrix is not None:
        return _cost_matrix_rule(analysis)
    threshold = analysis.threshold
    if threshold is None:
        raise InputError(
            "This report has no decision to save. That takes one score with a threshold, or each "
            f"class's probability with {option('cost_matrix')}."
        )
    if threshold.choice and threshold.is_fitted:
        return rule_of_choice(analysis, threshold.choice)
    if analysis.cost_matrix is not None:
        raise InputError(
            f"A decision holds a threshold or a cost matrix, not both. Leave out "
            f"{option('threshold')}, or give the costs as {option('cost_fp')} and "
            f"{option('cost_fn')}."
        )
    if threshold.unmet:
        raise InputError(
            f"The threshold {all_digits(threshold.value)} does not meet "
            f"{joined(threshold.unmet)}, so it cannot be saved with that requirement. "
            f"Leave out {option('threshold')} or "
            f"{option('require')}."
        )
    return _threshold_rule(analysis, threshold.value)


def rule_of_choice(analysis: Analysis, choice: Choice) -> Rule:
    """The decision rule at a chosen threshold, even if the report uses another threshold."""
    return replace(
        _threshold_rule(analysis, choice.threshold),
        guarantee=choice.goal.guarantee if choice.guarded else None,
        objective=choice.goal.objective.name,
        direction=choice.goal.direction,
        value=choice.value,
        ties=tuple(choice.ties.bounds),
    )


def _threshold_rule(analysis: Analysis, threshold: float) -> Rule:
    """The rule that flags cases at a threshold, with its metrics and its cost on these cases."""
    options = analysis.options
    evaluation = analysis.evaluation
    if evaluation.threshold != threshold:
        evaluation = Evaluation(evaluation.predictions, threshold)
    table = evaluation.with_ranking_score.binary_score.score_table
    goal = analysis.goal
    statistics = statistics_in_goal(goal) if goal else []
    statistics += map(Statistic.named, _BINARY_METRICS)
    metrics = {statistic.name: evaluation.value(statistic) for statistic in statistics}
    if analysis.pricing and analysis.has_costs:
        metrics[COST.name] = analysis.pricing.for_subset(evaluation).value
    requirements = goal.requirements if goal else ()
    counts = counts_from_weights(table.weights_at(threshold))
    all_scores = cast("BinaryScore", evaluation.predictions.of_all_rows).score_table.counts.scores
    return replace(
        _base_rule(analysis, evaluation, metrics, counts),
        threshold=threshold,
        lower_is_positive=table.lower_is_positive,
        scale=None if options.expected_saving else ScoreScale.from_scores(all_scores),
        expected_saving=options.expected_saving,
        cost_fp=price_of(options.cost_fp),
        cost_fn=price_of(options.cost_fn),
        prevalence=options.prevalence,
        requirements=tuple(requirement.condition for requirement in requirements),
    )


def _cost_matrix_rule(analysis: Analysis) -> Rule:
    """The rule that takes the action of lowest expected cost, with its results on these cases."""
    evaluation = analysis.evaluation
    pricing = analysis.pricing
    if not isinstance(pricing, MatrixPricing):
        raise TypeError("The actions of a cost matrix must be priced by that matrix.")
    metrics = {COST.name: pricing.value}
    if evaluation.predicts_by_cost:
        for statistic in _statistics_of_actions(evaluation.classes):
            metrics[statistic.name] = evaluation.value(statistic)
    rule = _base_rule(analysis, evaluation, metrics, None)
    return replace(
        rule,
        cost_matrix=pricing.matrix,
        objective=COST.name,
        direction="minimize",
        value=pricing.value,
        expected=replace(rule.expected, other_actions=pricing.share_of_other_actions),
    )


def _statistics_of_actions(classes: Classes) -> list[Statistic]:
    """The statistics that a cost matrix's rule records, if all its actions are classes."""
    if classes.positive is not None:
        return [Statistic.named(name) for name in _BINARY_METRICS]
    statistics = [Statistic.named("accuracy")]
    if len(classes.labels) <= _MOST_CLASSES_WITH_RECALL:
        recall = Statistic.named("recall")
        statistics += [replace(recall, label=label) for label in classes.labels]
    return statistics


def _base_rule(
    analysis: Analysis, evaluation: Evaluation, metrics: dict[str, float], counts: Counts | None
) -> Rule:
    """A rule with only what both kinds hold: classes, columns to read and expected results.

    `metrics` and `counts` are the results of `evaluation`, which new cases are compared with.
    """
    options = analysis.options
    provenance = evaluation.predictions.provenance
    weights = evaluation.design.weights
    columns = {
        role.value: provenance.columns[role]
        for role in REMEMBERED_ROLES
        if provenance.columns.get(role)
    }
    logits: Literal["softmax", "sigmoid"] | None = None
    if options.logits:
        logits = "softmax" if provenance.had_class_scores else "sigmoid"
    if logits == "softmax" and evaluation.predictions.has_binary_score:
        columns.pop(Role.SCORES, None)  # it names only one of the two logits
    return Rule(
        labels=evaluation.classes.labels,
        is_ordered=evaluation.cases.classes.declared,
        positive=evaluation.cases.classes.positive,
        logits=logits,
        columns=columns,
        expected=ExpectedPerformance(
            cases=evaluation.case_count,
            total=weights.total,
            counts=counts,
            metrics={name: float(f"{value:.12g}") for name, value in metrics.items()},
            intervals=_intervals_of_sample(analysis, evaluation, metrics),
        ),
    )


def _intervals_of_sample(
    analysis: Analysis, evaluation: Evaluation, names: Iterable[str]
) -> dict[str, tuple[float, float]] | None:
    """The 95% intervals of the named results of an evaluation, if it is of a labelled sample."""
    if evaluation.design.strata is None:
        return None
    settings = Settings(seed=analysis.options.seed)
    statistics = [Statistic.named(name) for name in names if name != COST.name]
    estimates = {
        statistic: analysis.allowing_for_choice(statistic, unadjusted)
        for statistic, unadjusted in estimate(statistics, evaluation, settings).items()
    }
    if analysis.pricing and COST.name in names:
        estimates[COST] = analysis.pricing.for_subset(evaluation).estimate(settings)
    return {
        statistic.name: (float(f"{each.low:.6g}"), float(f"{each.high:.6g}"))
        for statistic, each in estimates.items()
    }


def price_of(cost: float | PerRow | None) -> Price:
    """A cost option as a rule saves it: the number, or only a mark that it differs by row."""
    return BY_ROW if isinstance(cost, PerRow) else cost
