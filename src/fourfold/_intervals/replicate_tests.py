"""The tests of two models over folds or runs.

Few folds or runs often agree by chance. So each test is handed `test_pooled`, the test of their
pooled cases as one sample, and is no bolder than that.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fourfold._data.predictions import StatisticKind
from fourfold._intervals import folds, runs
from fourfold._intervals.difference import (
    Difference,
    Differences,
    ValuePairs,
    range_of_change,
    untested,
    widened_to,
    without_variance,
)
from fourfold._intervals.estimate import Settings, bounded
from fourfold._intervals.model import Model
from fourfold._intervals.one_sample_tests import MCNEMAR
from fourfold._intervals.run_errors import case_errors
from fourfold._metrics.statistic import COST, Statistic

PooledTest: TypeAlias = Callable[[Iterable[Statistic], Model, Model, Settings], Differences]
"""It gives the differences in those of some statistics that have a test."""


def corrected_t_test(
    values: ValuePairs, a: Model, b: Model, settings: Settings, test_pooled: PooledTest
) -> Differences:
    """Nadeau and Bengio's (2003) corrected t-test, on the folds where both models have a value.

    It is never bolder than the paired test of the pooled cases of one repetition.
    """
    from scipy.special import stdtr

    results = {}
    for statistic, pair in values.items():
        changes = b.in_each_replicate(statistic) - a.in_each_replicate(statistic)
        standard_error, degrees_of_freedom = folds.corrected_standard_error(changes, a.folds)
        if standard_error > 0:
            change = float(np.nanmean(changes))
            half_width = standard_error * settings.student(degrees_of_freedom)
            ends = change - half_width, change + half_width
            estimate = bounded(change, ends, range_of_change(statistic), folds.METHOD)
            p_value = 2 * stdtr(degrees_of_freedom, -abs(change) / standard_error)
            results[statistic] = Difference(*pair, estimate, float(p_value))
        elif standard_error == 0 and statistic.metric.is_ratio:
            results[statistic] = without_variance(pair, folds.distinct_cases(a), settings)
        else:
            results[statistic] = untested(statistic, pair)
    repetition = folds.first_repetition(a), folds.first_repetition(b)
    return _no_bolder_than_pooled(results, a, repetition, settings, test_pooled)


def runs_test(
    values: ValuePairs, a: Model, b: Model, settings: Settings, test_pooled: PooledTest
) -> Differences:
    """The t-test of two means over runs, which allows for both the runs and the cases.

    Where few cases decide, or unseen heavy ones may, it is never bolder than the paired test of the
    runs' pooled rows.
    """
    for model in (a, b):  # all at once, so that they share any jackknife
        case_errors(list(values), model, settings.seed)
    results = {}
    needing_pooled_test = {}
    for statistic, pair in values.items():
        variance = runs.RunVariance.from_models(statistic, (a, b), settings.seed)
        change = pair[1] - pair[0]
        half_width = variance.half_width(settings)
        ends = change - half_width, change + half_width
        estimate = bounded(change, ends, range_of_change(statistic), runs.METHOD)
        results[statistic] = Difference(*pair, estimate, variance.p_value(change))
        if variance.rests_on_few_cases or a.evaluation.design.has_unequal_weights_or_prevalence:
            needing_pooled_test[statistic] = results[statistic]
    if needing_pooled_test:
        needing_pooled_test = _no_bolder_than_pooled(
            needing_pooled_test, a, _run_against_run(a, b), settings, test_pooled
        )
        results |= _allowing_for_unseen_cases(needing_pooled_test, (a, b), settings, test_pooled)
    for statistic, difference in results.items():
        if difference.change.low == difference.change.high:
            results[statistic] = untested(statistic, values[statistic])
    return results


def _allowing_for_unseen_cases(
    results: Differences, models: tuple[Model, Model], settings: Settings, test_pooled: PooledTest
) -> Differences:
    """Differences over runs, with those of counts and costs wide enough for a case not yet seen.

    The test of the pooled rows imagines one such row, but a case may differ in every run. So each
    model is tested against itself, with each case taken once. No real case then differs, and the
    interval's whole width is the margin for an imagined one.
    """
    first = models[0].evaluation
    of_errors = {
        statistic: difference
        for statistic, difference in results.items()
        if statistic == COST or first.kind_of(statistic) is StatisticKind.COUNTS
    }
    for model in models:
        own_runs = model.evaluation.design.runs
        assert own_runs is not None
        once = model.as_one_sample(own_runs.row_of_each_case)
        if once is None:
            continue
        for statistic, unseen in test_pooled(of_errors, once, once, settings).items():
            scale = model.scale_from(once, statistic)
            of_errors[statistic] = _with_margins_of(
                statistic, of_errors[statistic], unseen, scale, settings
            )
    return results | of_errors


def _run_against_run(a: Model, b: Model) -> tuple[Model | None, Model | None]:
    """Two models with their runs pooled, and as many rows as the one with more, case by case."""
    of_a = a.evaluation.design.runs
    of_b = b.evaluation.design.runs
    assert of_a is not None
    assert of_b is not None
    longer = max(of_a, of_b, key=lambda each: len(each.of_row))
    return a.as_one_sample(of_a.rows_facing(longer)), b.as_one_sample(of_b.rows_facing(longer))


def _no_bolder_than_pooled(
    results: Differences,
    whole: Model,
    pooled: tuple[Model | None, Model | None],
    settings: Settings,
    test_pooled: PooledTest,
) -> Differences:
    """Differences over folds or runs, with each side at least as wide as for the `pooled` models.

    Those are the two models on rows that are taken as one sample. `whole` is either, on all rows.
    """
    a, b = pooled
    if a is None or b is None:
        return results
    widened = dict(results)
    for statistic, of_cases in test_pooled(results, a, b, settings).items():
        if math.isnan(of_cases.p_value) and math.isfinite(of_cases.change.value):
            # One case or group decides it, however often that is repeated.
            widened[statistic] = untested(statistic, (results[statistic].a, results[statistic].b))
            continue
        scale = whole.scale_from(a, statistic)
        difference = _with_margins_of(statistic, results[statistic], of_cases, scale, settings)
        # An exact test is more cautious than its own interval.
        if of_cases.change.method == MCNEMAR and of_cases.p_value > difference.p_value:
            difference = replace(difference, p_value=of_cases.p_value)
        widened[statistic] = difference
    return widened


def _with_margins_of(
    statistic: Statistic,
    difference: Difference,
    other: Difference,
    scale: float,
    settings: Settings,
) -> Difference:
    """A difference with each side of its interval at least `scale` times that of the `other`."""
    if math.isnan(other.p_value) or math.isnan(difference.p_value):
        return difference
    change = difference.change
    low = min(change.low, change.value - scale * (other.change.value - other.change.low))
    high = max(change.high, change.value + scale * (other.change.high - other.change.value))
    if (low, high) == (change.low, change.high):
        return difference
    wider = bounded(change.value, (low, high), range_of_change(statistic), change.method)
    return widened_to(difference, wider, settings)
