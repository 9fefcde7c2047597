"""The paired tests of two models on the same cases, and which of them suits a statistic."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import TypeAlias

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Answers, StatisticKind
from fourfold._data.variance import Variance
from fourfold._intervals import folds, runs
from fourfold._intervals.auc import area_metric, class_sizes
from fourfold._intervals.confusion import informative_groups, is_biased
from fourfold._intervals.difference import (
    Difference,
    from_draws,
    p_from_ends,
    range_of_change,
    symmetric,
    untested,
    without_variance,
)
from fourfold._intervals.estimate import Settings, bounded, widest
from fourfold._intervals.influence import influence_of_every_row
from fourfold._intervals.model import Model, no_costs
from fourfold._intervals.paired_bootstrap import (
    has_tiny_class,
    jackknife_counts,
    resample_costs,
    resample_counts,
    resample_ranks,
)
from fourfold._intervals.run_errors import case_errors
from fourfold._intervals.spread import Spread
from fourfold._intervals.tails import tail_of_fair_coin
from fourfold._intervals.totals import difference_in_totals
from fourfold._intervals.tuned_labels import optimism_of_difference, widened_difference
from fourfold._intervals.unseen_scores import difference_with_room_for_heavy_cases
from fourfold._kernels import Array
from fourfold._metrics.scores import placements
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


Differences: TypeAlias = dict[Statistic, Difference]
_Values: TypeAlias = Mapping[Statistic, tuple[float, float]]
"""Each statistic's value for model a, and for model b."""
_TestFunction: TypeAlias = Callable[[_Values, Model, Model, Settings], Differences]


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
        if not math.isfinite(pair[1] - pair[0]):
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
    need. So a bootstrap's p-value is the normal one of its interval. That of groups is Student's
    already.
    """
    results = _at_fixed_label_thresholds(statistics, a, b, settings)
    for statistic, difference in results.items():
        change = difference.change
        if "bootstrap" in change.method and "group" not in change.method:
            p_value = p_from_ends(change.low, change.high, settings)
            results[statistic] = replace(difference, p_value=p_value, is_p_bound=False)
    return _allowing_for_tuned_labels(results, a, b, settings)


def changed_rows(a: Answers, b: Answers) -> tuple[Array, Array]:
    """Flags of the rows that b fixes (b is right and a wrong), and of the rows that b breaks."""
    return b.is_right & ~a.is_right, a.is_right & ~b.is_right


def simpler_problem(
    statistic: Statistic, models: Sequence[Model]
) -> tuple[Statistic, list[Model]] | None:
    """The statistic and the models of the problem that a statistic is tested in, if not this one.

    That is the models at the risk that the statistic names, one class's score against the rest, or
    being right against the confidence.
    """
    evaluations = [model.evaluation for model in models]
    first = evaluations[0]
    if statistic == COST or first.design.replicates:
        return None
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


def mcnemar_p(fixed: int, broken: int) -> float:
    """The two-sided p-value of McNemar's exact test, from the numbers of discordant cases.

    McNemar (1947), "Note on the sampling error of the difference between correlated proportions or
    percentages", Psychometrika.
    """
    return min(2 * tail_of_fair_coin(max(fixed, broken), min(fixed, broken)), 1)


def placement_values(model: Evaluation) -> Array:
    """DeLong's placement value of each row: the share of the other class that it outranks."""
    score = model.binary_score
    of_positives, of_negatives = placements(score.score_table.counts)
    places = score.score_ranks
    return np.where(score.cases.is_positive, of_positives[places], of_negatives[places])


def _mcnemar_test(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """McNemar's exact test of accuracy, with an interval that keeps a width when few disagree.

    Bonett and Price (2012), "Adjusted Wald confidence interval for a difference of binomial
    proportions based on paired data", Journal of Educational and Behavioral Statistics.
    """
    weights = a.evaluation.design.weights
    changed = changed_rows(a.evaluation.answers, b.evaluation.answers)
    fixed, broken = (int(weights.counts[rows].sum()) for rows in changed)
    cases = weights.total_cases
    fixed_share = (fixed + 1) / (cases + 2)
    broken_share = (broken + 1) / (cases + 2)
    centre = fixed_share - broken_share
    half_width = settings.z * math.sqrt((fixed_share + broken_share - centre**2) / (cases + 2))
    ends = centre - half_width, centre + half_width
    change = bounded((fixed - broken) / cases, ends, (-1, 1), "mcnemar")
    p_value = mcnemar_p(fixed, broken)
    return {statistic: Difference(*pair, change, p_value) for statistic, pair in values.items()}


def _bootstrap_counts_test(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """The paired bootstrap test of metrics of the confusion matrix."""
    if _should_swap(a, b, (_resampled_output(a), _resampled_output(b))):
        return _run_swapped(_bootstrap_counts_test, values, a, b, settings)
    bootstrap, draws = resample_counts(values, (a, b), settings)
    results = {}
    for statistic, (of_a, of_b) in draws.items():
        pair = values[statistic]
        if bootstrap.units.group_count:
            groups = min(informative_groups(statistic, model.evaluation) for model in (a, b))
            bootstrap = bootstrap.with_group_count(max(groups, 2))
            if groups == 1:  # which shows nothing of how groups differ
                results[statistic] = untested(statistic, pair)
                continue
        with np.errstate(invalid="ignore"):  # two infinite ratios have no difference
            changes = of_b - of_a
        has_bias = is_biased(statistic, a.evaluation)
        difference = from_draws(statistic, pair, bootstrap, changes, is_biased=has_bias)
        if difference.change.method == "none" and statistic.metric.range == (0, 1):
            difference = without_variance(pair, a.evaluation.design.independent_size, settings)
        results[statistic] = difference
    with_tiny_class = [statistic for statistic in values if has_tiny_class(statistic, (a, b))]
    if with_tiny_class:
        for statistic, (on_a, on_b) in jackknife_counts(with_tiny_class, (a, b), settings).items():
            results[statistic] = _no_bolder_than_jackknife(
                statistic, results[statistic], on_b - on_a, settings
            )
    return results


def _no_bolder_than_jackknife(
    statistic: Statistic, resampled: Difference, contributions: Array, settings: Settings
) -> Difference:
    """A resampled difference, widened to the t interval of the groups' `contributions` to it."""
    spread = Spread(Variance.from_groups(contributions))
    half_width = spread.half_width(settings)
    if not half_width:
        return resampled
    pair = resampled.a, resampled.b
    by_jackknife = symmetric(
        statistic, pair, half_width, "jackknife", settings, spread.degrees_of_freedom
    )
    p_value = max(resampled.p_value, by_jackknife.p_value)
    return Difference(*pair, widest(resampled.change, by_jackknife.change), p_value)


def _resampled_output(model: Model) -> Array:
    """What a resample sees of a model: its score if the threshold is refitted, else its answers."""
    evaluation = model.evaluation
    return evaluation.binary_score.score if model.refit else evaluation.answers.pred


def _delong_test(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """The paired test of ROC AUC by DeLong, DeLong and Clarke-Pearson (1988), Biometrics."""
    ((statistic, pair),) = values.items()
    cases = a.evaluation.cases
    changes = np.round(placement_values(b.evaluation) - placement_values(a.evaluation), 14)
    is_positive = cases.is_positive
    variance = sum(
        cases.design.take(rows).variance_of_mean(changes[rows])
        for rows in (is_positive, ~is_positive)
    )
    if min(class_sizes(a.evaluation)) < 2 or not variance:
        size = _size_behind_equal_areas(a.evaluation, b.evaluation)
        return {statistic: without_variance(pair, size, settings)}
    half_width = settings.z * math.sqrt(variance)
    return {statistic: symmetric(statistic, pair, half_width, "delong", settings)}


def _bootstrap_ranks_test(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """The paired bootstrap test of metrics of one score's curves."""
    first = a.evaluation
    second = b.evaluation
    if _should_swap(a, b, (first.binary_score.score, second.binary_score.score)):
        return _run_swapped(_bootstrap_ranks_test, values, a, b, settings)
    rarer_class = min(class_sizes(first))
    results = {}
    for statistic, pair in values.items():
        bootstrap, (of_a, of_b) = resample_ranks(statistic, (first, second), settings)
        if bootstrap.units.group_count:
            bootstrap = bootstrap.with_group_count(rarer_class)
        difference = from_draws(statistic, pair, bootstrap, of_b - of_a)
        if difference.change.method == "none" or rarer_class < 2:
            difference = without_variance(pair, _size_behind_equal_areas(first, second), settings)
        elif area_metric(statistic).influence and not first.design.is_simple_random_sample:
            # A few heavy cases or groups may decide it, which the delta method's t allows for.
            by_delta = _delta_test({statistic: pair}, a, b, settings)[statistic]
            difference = _less_clear(difference, by_delta)
        results[statistic] = difference
    return results


def _delta_test(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """The paired delta method, from the difference in each case's influence on the two models."""
    results = {}
    for statistic, pair in values.items():
        on_a = influence_of_every_row(statistic, a.evaluation)
        on_b = influence_of_every_row(statistic, b.evaluation)
        spread = Spread(on_a.design.variance_of(np.round(on_b.of_row - on_a.of_row, 14)))
        half_width = spread.half_width(settings)
        if half_width:
            method = f"paired-{spread.method}"
            results[statistic] = symmetric(
                statistic, pair, half_width, method, settings, spread.degrees_of_freedom
            )
            continue
        if statistic.metric.range == (0, 1):
            largest = 1.0
        else:
            largest = max(np.abs(on_a.of_row).max(), 2 * abs(pair[1] - pair[0]), 1)
        results[statistic] = without_variance(pair, on_a.design.independent_size, settings, largest)
    return results


def _costs_test(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """The paired test of the total cost, by the bootstrap for fitted thresholds or on request."""
    if not (a.refit or b.refit or settings.method == "bootstrap"):
        return {COST: difference_in_cost(a, b, settings)}
    if _should_swap(a, b, (_resampled_output(a), _resampled_output(b))):
        return _run_swapped(_costs_test, values, a, b, settings)
    bootstrap, (of_a, of_b) = resample_costs((a, b), settings)
    resampled = from_draws(COST, values[COST], bootstrap, of_b - of_a)
    if resampled.change.method == "none":
        return {COST: difference_in_cost(a, b, settings)}
    if settings.method == "bootstrap":
        return {COST: resampled}
    return {COST: with_unseen_costs(resampled, a, b, settings)}


def difference_in_cost(a: Model, b: Model, settings: Settings) -> Difference:
    """B - a in the total cost, with any thresholds taken as fixed."""
    if a.pricing is None or b.pricing is None:
        raise no_costs()
    totals = a.pricing.value, b.pricing.value
    return difference_in_totals(totals, a.pricing.priced_cases, b.pricing.priced_cases, settings)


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


def with_unseen_costs(resampled: Difference, a: Model, b: Model, settings: Settings) -> Difference:
    """A resampled difference in cost, widened for the costly cases that no resample can hold."""
    return _less_clear(resampled, difference_in_cost(a, b, settings))


def _less_clear(first: Difference, second: Difference) -> Difference:
    """The outer ends and the larger p-value of two tests, under the name of the first."""
    change = replace(widest(first.change, second.change), method=first.change.method)
    return replace(max(first, second, key=lambda difference: difference.p_value), change=change)


def _corrected_t_test(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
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
    return _no_bolder_than_pooled(results, a, repetition, settings)


def _runs_test(values: _Values, a: Model, b: Model, settings: Settings) -> Differences:
    """The t-test of two means over runs, which allows for both the runs and the cases.

    Where few cases decide, it is never bolder than the paired test of the runs' pooled rows.
    """
    for model in (a, b):  # all at once, so that they share any jackknife
        case_errors(list(values), model, settings.seed)
    results = {}
    on_few_cases = {}
    for statistic, pair in values.items():
        variance = runs.RunVariance.from_models(statistic, (a, b), settings.seed)
        change = pair[1] - pair[0]
        half_width = variance.half_width(settings)
        ends = change - half_width, change + half_width
        estimate = bounded(change, ends, range_of_change(statistic), runs.METHOD)
        results[statistic] = Difference(*pair, estimate, variance.p_value(change))
        if variance.rests_on_few_cases:
            on_few_cases[statistic] = results[statistic]
    if on_few_cases:
        on_few_cases = _no_bolder_than_pooled(on_few_cases, a, _run_against_run(a, b), settings)
        results |= _allowing_for_unseen_cases(on_few_cases, (a, b), settings)
    for statistic, difference in results.items():
        if difference.change.low == difference.change.high:
            results[statistic] = untested(statistic, values[statistic])
    return results


def _allowing_for_unseen_cases(
    results: Differences, models: tuple[Model, Model], settings: Settings
) -> Differences:
    """Differences over runs, with those of counts and costs wide enough for a case not yet seen.

    The test of the pooled rows imagines one such row, but a case may differ in every run. A model's
    test against itself, with each case taken once, has just that allowance.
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
        of_errors = _no_bolder_than_pooled(of_errors, model, (once, once), settings)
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
) -> Differences:
    """Differences over folds or runs, with each side at least as wide as for the `pooled` models.

    Those are the two models on rows that are taken as one sample. `whole` is either, on all rows.
    """
    a, b = pooled
    if a is None or b is None:
        return results
    testable = [statistic for statistic in results if _test_of_one_sample(statistic, (a, b))]
    widened = dict(results)
    for statistic, of_cases in among_many(testable, a, b, settings).items():
        difference = results[statistic]
        if math.isnan(of_cases.p_value) or math.isnan(difference.p_value):
            continue
        change = difference.change
        sides = np.array([of_cases.change.low, of_cases.change.high]) - of_cases.change.value
        below, above = np.abs(sides) * whole.scale_from(a, statistic)
        ends = min(change.low, change.value - below), max(change.high, change.value + above)
        estimate = bounded(change.value, ends, range_of_change(statistic), change.method)
        towards_zero = below if change.value > 0 else above
        p_of_cases = p_from_ends(change.value - towards_zero, change.value + towards_zero, settings)
        p_value = max(difference.p_value, p_of_cases)
        widened[statistic] = replace(difference, change=estimate, p_value=p_value)
    return widened


_TESTS: dict[Test, _TestFunction] = {
    Test.MCNEMAR: _mcnemar_test,
    Test.COUNTS: _bootstrap_counts_test,
    Test.DELONG: _delong_test,
    Test.RANKS: _bootstrap_ranks_test,
    Test.DELTA: _delta_test,
    Test.COSTS: _costs_test,
    Test.FOLDS: _corrected_t_test,
    Test.RUNS: _runs_test,
}


def _size_behind_equal_areas(a: Evaluation, b: Evaluation) -> float:
    """The sample size behind a difference in areas that shows no variance.

    It is all the cases if the models rank every one alike, and otherwise the smaller class.
    """
    ranks_agree = np.array_equal(a.binary_score.score_ranks, b.binary_score.score_ranks)
    return a.design.independent_size if ranks_agree else min(class_sizes(a))


def _should_swap(a: Model, b: Model, outputs: tuple[Array, Array]) -> bool:
    """Whether to swap two models, so that a seed gives the same resamples either way round.

    `outputs` are the two models' scores or answers. The order goes by a hash of each case, summed,
    so the order and the merging of rows change nothing.
    """
    weights = a.evaluation.design.weights
    columns_of_a = a.evaluation.answers.cases.true, outputs[0]
    columns_of_b = b.evaluation.answers.cases.true, outputs[1]

    def sum_of_hashes(*columns: Array) -> int:
        """The sum over the cases of a hash of their values, which depends on the columns' order."""
        hashes = np.zeros(weights.size, np.uint64)
        for column in columns:
            hashes ^= (column.astype(np.float64) + 0).view(np.uint64)  # adding 0 clears -0.0
            hashes = (hashes ^ hashes >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
            hashes ^= hashes >> np.uint64(29)
        return int(hashes @ weights.counts.astype(np.uint64))

    in_order = sum_of_hashes(*columns_of_a, *columns_of_b)
    return in_order > sum_of_hashes(*columns_of_b, *columns_of_a)


def _run_swapped(
    test: _TestFunction, values: _Values, a: Model, b: Model, settings: Settings
) -> Differences:
    """Run a test with the models swapped, and mirror its results so that they are still b - a."""
    swapped_values = {statistic: (of_b, of_a) for statistic, (of_a, of_b) in values.items()}
    results = test(swapped_values, b, a, settings)
    return {statistic: difference.mirrored() for statistic, difference in results.items()}
