"""The difference between two models on the same cases, by the test that suits each statistic."""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import partial

from fourfold._data.predictions import StatisticKind
from fourfold._intervals.difference import (
    Difference,
    Differences,
    p_from_ends,
    untested,
)
from fourfold._intervals.estimate import Settings
from fourfold._intervals.model import Model
from fourfold._intervals.one_sample_tests import (
    TestFunction,
    bootstrap_counts_test,
    bootstrap_ranks_test,
    costs_test,
    delong_test,
    delta_test,
    mcnemar_test,
)
from fourfold._intervals.replicate_tests import corrected_t_test, runs_test
from fourfold._intervals.tuned_labels import optimism_of_difference, widened_difference
from fourfold._intervals.unseen_scores import difference_with_room_for_heavy_cases
from fourfold._metrics.statistic import COST, Statistic
from fourfold.errors import InputError


class Test(Enum):
    """A paired test of the difference between models."""

    MCNEMAR = auto()
    COUNTS = auto()
    """The paired bootstrap of the confusion matrices."""
    DELONG = auto()
    RANKS = auto()
    """The paired bootstrap of the scores."""
    DELTA = auto()
    COSTS = auto()
    """The paired score test of the total costs."""
    FOLDS = auto()
    """The corrected t-test over the folds of a cross-validation."""
    RUNS = auto()
    """The t-test over both the runs of each model and the cases."""


def differences(
    statistics: Iterable[Statistic], a: Model, b: Model, settings: Settings
) -> Differences:
    """B - a in each statistic, by a suitable test. Swapping the models mirrors the result."""
    results = _at_fixed_label_thresholds(statistics, a, b, settings)
    return _allowing_for_tuned_labels(results, a, b, settings)


def _allowing_for_tuned_labels(
    results: Differences, a: Model, b: Model, settings: Settings
) -> Differences:
    """The differences, widened by the optimism of any labels' thresholds that were chosen here."""
    adjusted = dict(results)
    for statistic, difference in results.items():
        optimism = optimism_of_difference(statistic, a.evaluation, b.evaluation)
        if optimism is not None:
            adjusted[statistic] = widened_difference(statistic, difference, optimism, settings)
    return adjusted


def _at_fixed_label_thresholds(
    statistics: Iterable[Statistic], a: Model, b: Model, settings: Settings
) -> Differences:
    """B - a in each statistic, as if no label's threshold had been chosen on these cases."""
    values = {statistic: (a.value(statistic), b.value(statistic)) for statistic in statistics}
    results: Differences = {}
    batches: dict[Test, dict[Statistic, tuple[float, float]]] = defaultdict(dict)
    for statistic, pair in values.items():
        test = suitable_test(statistic, (a, b))
        if not math.isfinite(pair[1] - pair[0]) or a.evaluation.design.is_one_group:
            results[statistic] = untested(statistic, pair)
        elif problem := simpler_problem(statistic, (a, b)):
            simpler, (simpler_a, simpler_b) = problem
            results[statistic] = differences([simpler], simpler_a, simpler_b, settings)[simpler]
        else:
            batches[test][statistic] = pair
    for test, batch in batches.items():
        for statistic, difference in _TESTS[test](batch, a, b, settings).items():
            results[statistic] = with_unseen_heavy_cases(statistic, difference, a, b, settings)
    return {statistic: results[statistic] for statistic in values}


def among_many(
    statistics: Iterable[Statistic], a: Model, b: Model, settings: Settings
) -> Differences:
    """B - a in each statistic, with p-values that are fit to be corrected for many tests.

    A p-value that counts resamples cannot go below one over their number, which a correction may
    need. So one that is only a bound gives way to the normal p-value of its interval.
    """
    results = _at_fixed_label_thresholds(statistics, a, b, settings)
    for statistic, difference in results.items():
        if difference.is_p_bound:
            p_value = p_from_ends(difference.change.low, difference.change.high, settings)
            results[statistic] = replace(difference, p_value=p_value, is_p_bound=False)
    return _allowing_for_tuned_labels(results, a, b, settings)


def simpler_problem(
    statistic: Statistic, models: Sequence[Model]
) -> tuple[Statistic, list[Model]] | None:
    """The statistic and the models of the problem that a statistic is tested in, if not this one.

    That is the models on their unlabelled rows too, the models at the risk that the statistic
    names, one class's score against the rest, or being right against the confidence.
    """
    evaluations = [model.evaluation for model in models]
    first = evaluations[0]
    if statistic == COST or first.design.replicates:
        return None
    on_all_rows = [
        each for evaluation in evaluations if (each := evaluation.all_rows_for(statistic))
    ]
    if on_all_rows:
        return statistic, list(map(Model, on_all_rows))
    at_risk = [evaluation.at_risk_of(statistic) for evaluation in evaluations]
    if any(map(operator.is_not, at_risk, evaluations)):
        pairs = zip(models, at_risk, strict=True)
        return statistic, [replace(model, evaluation=evaluation) for model, evaluation in pairs]
    kind = first.kind_of(statistic)
    is_of_confidence = (
        kind is StatisticKind.CALIBRATION and first.scores is None and not statistic.average
    )
    if kind is StatisticKind.COUNTS or (statistic.label is None and not is_of_confidence):
        return None
    narrowed = [evaluation.simplest_problem_for(statistic) for evaluation in evaluations]
    _, simpler_statistic = narrowed[0]
    return simpler_statistic, [Model(evaluation) for evaluation, _ in narrowed]


def suitable_test(statistic: Statistic, models: Sequence[Model]) -> Test:
    """The test for the models' differences in a statistic. One that has no test is refused."""
    first = models[0].evaluation
    design = first.design
    if len({statistic.at_risk(model.evaluation.risk) for model in models}) > 1:
        raise InputError(
            f"{statistic.name} would weigh a false alarm differently for each model, since their "
            f"thresholds differ. Name one risk for both, as in {statistic.name}_0.1."
        )
    if design.folds:
        return Test.FOLDS
    if design.runs:
        return Test.RUNS
    test = _test_of_one_sample(statistic, models)
    if test is None:
        raise InputError(
            f"{statistic.name} has no paired test. Check it on each model's own report."
        )
    return test


def _test_of_one_sample(statistic: Statistic, models: Sequence[Model]) -> Test | None:
    """The test of a statistic for models without folds or runs, or None if it has none."""
    first = models[0].evaluation
    design = first.design
    if statistic == COST:
        return Test.COSTS
    kind = first.kind_of(statistic)
    if kind is StatisticKind.COUNTS:
        is_as_counted = not (design.prevalence or any(model.refit for model in models))
        is_accuracy = statistic.name == "accuracy" and not first.classes.is_multilabel
        if is_accuracy and is_as_counted and design.is_simple_random_sample:
            return Test.MCNEMAR
        return Test.COUNTS
    if kind is StatisticKind.AREA and not statistic.average:
        has_delong = statistic.metric.name == "roc_auc" and not design.needs_rows
        return Test.DELONG if has_delong else Test.RANKS
    if kind is StatisticKind.MEAN_AREA or statistic.average in (None, "samples"):
        return Test.DELTA
    return None


def with_unseen_heavy_cases(
    statistic: Statistic, difference: Difference, a: Model, b: Model, settings: Settings
) -> Difference:
    """A difference with room for heavy cases that the sample may lack, if it is one of scores."""
    if suitable_test(statistic, (a, b)) not in (Test.DELONG, Test.RANKS, Test.DELTA):
        return difference
    if problem := simpler_problem(statistic, (a, b)):
        statistic, (a, b) = problem
    return difference_with_room_for_heavy_cases(
        statistic, difference, a.evaluation, b.evaluation, settings
    )


def _test_pooled(
    statistics: Iterable[Statistic], a: Model, b: Model, settings: Settings
) -> Differences:
    """B - a in those of some statistics that have a test for one sample."""
    testable = [statistic for statistic in statistics if _test_of_one_sample(statistic, (a, b))]
    return among_many(testable, a, b, settings)


_TESTS: dict[Test, TestFunction] = {
    Test.MCNEMAR: mcnemar_test,
    Test.COUNTS: bootstrap_counts_test,
    Test.DELONG: delong_test,
    Test.RANKS: bootstrap_ranks_test,
    Test.DELTA: delta_test,
    Test.COSTS: costs_test,
    Test.FOLDS: partial(corrected_t_test, test_pooled=_test_pooled),
    Test.RUNS: partial(runs_test, test_pooled=_test_pooled),
}
