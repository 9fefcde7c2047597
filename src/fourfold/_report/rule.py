"""The rule that an analysis ships, with what can be expected of it."""

from dataclasses import replace

from fourfold._columns.roles import Role
from fourfold._data.evaluation import Evaluation
from fourfold._decisions.actions import MatrixPricing
from fourfold._decisions.choice import Choice
from fourfold._decisions.quantities import MetricQuantity
from fourfold._metrics.statistic import COST, Statistic
from fourfold._options import Options, PerRow
from fourfold._report.analysis import Analysis
from fourfold._rules.rule import BY_ROW, REMEMBERED_ROLES, Expected, Price, Rule
from fourfold._rules.scale import ScoreScale
from fourfold._support.number_format import exact
from fourfold._support.wording import joined, option
from fourfold._tables.counts import Counts, counts_of
from fourfold.errors import InputError

_OF_A_THRESHOLD = ("recall", "specificity", "precision", "npv", "flag_rate", "prevalence")
_MOST_CLASSES = 10


def rule_of_report(analysis: Analysis) -> Rule:
    """The rule that a report is at, whether it was saved, chosen or given."""
    at, choice = analysis.threshold, analysis.choice
    if analysis.options.rule is not None:
        return analysis.options.rule
    if analysis.evaluation.cost_matrix is not None:
        return _rule_of_matrix(analysis)
    if at is None:
        raise InputError(
            "This report has no decision to save. That takes one score with a threshold, or each "
            f"class's probability with {option('cost_matrix')}."
        )
    if choice and at.is_fitted:
        return rule_of_choice(analysis, choice)
    if analysis.cost_matrix is not None:
        raise InputError(
            f"A decision holds a threshold or a cost matrix, not both. Leave out "
            f"{option('threshold')}, or give the costs as {option('cost_fp')} and "
            f"{option('cost_fn')}."
        )
    if unmet := at.unmet:
        raise InputError(
            f"The threshold {exact(at.value)} does not meet {joined(unmet)}, so it cannot be saved "
            f"with that requirement. Leave out {option('threshold')} or {option('require')}."
        )
    return _rule_at(analysis, analysis.evaluation)


def rule_of_choice(analysis: Analysis, choice: Choice) -> Rule:
    """The threshold that was chosen, even if the report is at another."""
    evaluation = analysis.evaluation
    if evaluation.threshold != choice.threshold:
        evaluation = Evaluation(evaluation.predictions, choice.threshold)
    return replace(
        _rule_at(analysis, evaluation),
        guarantee=choice.goal.guarantee if choice.guarded else None,
        objective=choice.goal.objective.name,
        direction=choice.goal.direction,
        value=choice.value,
        ties=tuple(choice.ties.bounds),
    )


def _rule_at(analysis: Analysis, evaluation: Evaluation) -> Rule:
    options, table, threshold = analysis.options, evaluation.ranked.scores, evaluation.threshold
    assert table is not None
    assert isinstance(threshold, int | float)
    goal, pricing = analysis.goal, analysis.pricing
    asked = [q.statistic for q in goal.quantities if isinstance(q, MetricQuantity)] if goal else []
    statistics = [*asked, *map(Statistic.named, _OF_A_THRESHOLD)]
    metrics = {statistic.name: evaluation.value(statistic) for statistic in statistics}
    if pricing and analysis.has_costs:
        metrics[COST.name] = pricing.of_part(evaluation).value
    return replace(
        _about_the_scores(evaluation, options, metrics, counts_of(table.weights_at(threshold))),
        threshold=threshold,
        lower_is_positive=table.lower_is_positive,
        scale=None if options.expected_saving else ScoreScale.of(table.counts.scores),
        expected_saving=options.expected_saving,
        cost_fp=price_of(options.cost_fp),
        cost_fn=price_of(options.cost_fn),
        prevalence=options.prevalence,
        requirements=tuple(r.condition for r in goal.requirements) if goal else (),
    )


def _rule_of_matrix(analysis: Analysis) -> Rule:
    evaluation, pricing, statistics = analysis.evaluation, analysis.pricing, []
    assert isinstance(pricing, MatrixPricing)
    if evaluation.predicts_by_cost and evaluation.classes.positive is not None:
        statistics = list(map(Statistic.named, _OF_A_THRESHOLD))
    elif evaluation.predicts_by_cost:
        labels = (
            evaluation.classes.labels if len(evaluation.classes.labels) <= _MOST_CLASSES else ()
        )
        recall = Statistic.named("recall")
        statistics = [Statistic.named("accuracy"), *(replace(recall, label=c) for c in labels)]
    metrics = {COST.name: pricing.value} | {s.name: evaluation.value(s) for s in statistics}
    rule = _about_the_scores(evaluation, analysis.options, metrics, None)
    return replace(
        rule,
        cost_matrix=pricing.matrix,
        objective=COST.name,
        direction="minimize",
        value=pricing.value,
        expected=replace(rule.expected, other_actions=pricing.share_of_other_actions),
    )


def _about_the_scores(
    evaluation: Evaluation, options: Options, metrics: dict[str, float], counts: Counts | None
) -> Rule:
    """What every kind of rule holds."""
    read, weights = evaluation.predictions.provenance, evaluation.design.weights
    columns = {
        role.value: read.columns[role] for role in REMEMBERED_ROLES if read.columns.get(role)
    }
    if options.logits and read.had_class_scores and evaluation.scores is not None:
        columns.pop(Role.SCORES, None)  # it names one of the two logits
    return Rule(
        labels=evaluation.classes.labels,
        is_ordered=evaluation.cases.classes.declared,
        positive=evaluation.cases.classes.positive,
        logits=("softmax" if read.had_class_scores else "sigmoid") if options.logits else None,
        columns=columns,
        expected=Expected(
            cases=weights.total_cases,
            total=weights.total,
            counts=counts,
            metrics={name: float(f"{value:.12g}") for name, value in metrics.items()},
        ),
    )


def price_of(given: float | PerRow | None) -> Price:
    """A cost as a rule holds it."""
    return BY_ROW if isinstance(given, PerRow) else given
