"""The paired tests of two models on one sample of cases, without folds or runs."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import Answers
from fourfold._data.variance import Variance
from fourfold._intervals.auc import area_metric, class_sizes
from fourfold._intervals.confusion import informative_size, is_biased
from fourfold._intervals.difference import (
    Difference,
    Differences,
    ValuePairs,
    from_draws,
    less_clear,
    symmetric,
    untested,
    without_variance,
)
from fourfold._intervals.estimate import Settings, bounded
from fourfold._intervals.influence import influence_of_every_row
from fourfold._intervals.model import Model, no_costs
from fourfold._intervals.paired_bootstrap import (
    has_tiny_class,
    is_weighted_average_precision,
    jackknife_counts,
    jackknife_ranks,
    resample_costs,
    resample_counts,
    resample_ranks,
)
from fourfold._intervals.spread import Spread
from fourfold._intervals.tails import tail_of_fair_coin
from fourfold._intervals.totals import difference_in_totals
from fourfold._kernels import Array
from fourfold._kernels.encoding import hash_rows
from fourfold._metrics.scores import placements
from fourfold._metrics.statistic import COST, Statistic

MCNEMAR = "mcnemar"
TestFunction: TypeAlias = Callable[[ValuePairs, Model, Model, Settings], Differences]


def changed_rows(a: Answers, b: Answers) -> tuple[Array, Array]:
    """Flags of the rows that b fixes (b is right and a wrong), and of the rows that b breaks."""
    return b.is_right & ~a.is_right, a.is_right & ~b.is_right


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


def mcnemar_test(values: ValuePairs, a: Model, b: Model, settings: Settings) -> Differences:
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
    change = bounded((fixed - broken) / cases, ends, (-1, 1), MCNEMAR)
    p_value = mcnemar_p(fixed, broken)
    return {statistic: Difference(*pair, change, p_value) for statistic, pair in values.items()}


def bootstrap_counts_test(
    values: ValuePairs, a: Model, b: Model, settings: Settings
) -> Differences:
    """The paired bootstrap test of metrics of the confusion matrix.

    Those of a single class are resampled apart from the others, since their pseudo-cases differ.
    """
    of_one_class = {s: pair for s, pair in values.items() if s.label is not None}
    others = {s: pair for s, pair in values.items() if s.label is None}
    if of_one_class and others:
        results = bootstrap_counts_test(of_one_class, a, b, settings)
        return results | bootstrap_counts_test(others, a, b, settings)
    if _should_swap(a, b, (_resampled_output(a), _resampled_output(b))):
        return _run_swapped(bootstrap_counts_test, values, a, b, settings)
    bootstrap, draws = resample_counts(values, (a, b), settings)
    results = {}
    for statistic, (of_a, of_b) in draws.items():
        pair = values[statistic]
        size = min(informative_size(statistic, model.evaluation) for model in (a, b))
        if bootstrap.units.group_count:
            bootstrap = bootstrap.with_group_count(max(size, 2))
            if size == 1:  # which shows nothing of how groups differ
                results[statistic] = untested(statistic, pair)
                continue
        with np.errstate(invalid="ignore"):  # two infinite ratios have no difference
            changes = of_b - of_a
        has_bias = is_biased(statistic, a.evaluation)
        difference = from_draws(statistic, pair, bootstrap, changes, is_biased=has_bias)
        if difference.change.method == "none" and statistic.metric.range == (0, 1):
            difference = without_variance(pair, size, settings)
        results[statistic] = difference
    with_tiny_class = [statistic for statistic in values if has_tiny_class(statistic, (a, b))]
    if with_tiny_class:
        for statistic, (on_a, on_b) in jackknife_counts(with_tiny_class, (a, b), settings).items():
            results[statistic] = _no_bolder_than_jackknife(
                statistic, results[statistic], Variance.from_groups(on_b - on_a), settings
            )
    return results


def _no_bolder_than_jackknife(
    statistic: Statistic, resampled: Difference, variance: Variance, settings: Settings
) -> Difference:
    """A resampled difference, widened to the t interval of the jackknife's `variance` of it."""
    spread = Spread(variance)
    half_width = spread.half_width(settings)
    if not half_width:
        return resampled
    pair = resampled.a, resampled.b
    by_jackknife = symmetric(
        statistic, pair, half_width, "jackknife", settings, spread.degrees_of_freedom
    )
    return less_clear(resampled, by_jackknife)


def _resampled_output(model: Model) -> Array:
    """What a resample sees of a model: its score if the threshold is refitted, else its answers."""
    evaluation = model.evaluation
    return evaluation.binary_score.score if model.refit else evaluation.answers.pred


def delong_test(values: ValuePairs, a: Model, b: Model, settings: Settings) -> Differences:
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


def bootstrap_ranks_test(values: ValuePairs, a: Model, b: Model, settings: Settings) -> Differences:
    """The paired bootstrap test of metrics of one score's curves."""
    first = a.evaluation
    second = b.evaluation
    if _should_swap(a, b, (first.binary_score.score, second.binary_score.score)):
        return _run_swapped(bootstrap_ranks_test, values, a, b, settings)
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
            by_delta = delta_test({statistic: pair}, a, b, settings)[statistic]
            difference = less_clear(difference, by_delta)
        if is_weighted_average_precision(statistic, first):
            on_a, on_b = jackknife_ranks(statistic, (first, second), settings)
            variance = Variance.from_groups(on_b - on_a).with_normal_degrees_of_freedom()
            difference = _no_bolder_than_jackknife(statistic, difference, variance, settings)
        results[statistic] = difference
    return results


def delta_test(values: ValuePairs, a: Model, b: Model, settings: Settings) -> Differences:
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


def costs_test(values: ValuePairs, a: Model, b: Model, settings: Settings) -> Differences:
    """The paired test of the total cost, by the bootstrap for fitted thresholds or on request."""
    if not (a.refit or b.refit or settings.method == "bootstrap"):
        return {COST: difference_in_cost(a, b, settings)}
    if _should_swap(a, b, (_resampled_output(a), _resampled_output(b))):
        return _run_swapped(costs_test, values, a, b, settings)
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


def with_unseen_costs(resampled: Difference, a: Model, b: Model, settings: Settings) -> Difference:
    """A resampled difference in cost, widened for the costly cases that no resample can hold."""
    return less_clear(resampled, difference_in_cost(a, b, settings))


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
        return int(hash_rows(columns, weights.size) @ weights.counts.astype(np.uint64))

    in_order = sum_of_hashes(*columns_of_a, *columns_of_b)
    return in_order > sum_of_hashes(*columns_of_b, *columns_of_a)


def _run_swapped(
    test: TestFunction, values: ValuePairs, a: Model, b: Model, settings: Settings
) -> Differences:
    """Run a test with the models swapped, and mirror its results so that they are still b - a."""
    swapped_values = {statistic: (of_b, of_a) for statistic, (of_a, of_b) in values.items()}
    results = test(swapped_values, b, a, settings)
    return {statistic: difference.mirrored() for statistic, difference in results.items()}
