"""Intervals from resampling the cells of a confusion matrix, or drawing them from a posterior."""

import math
from collections.abc import Callable

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.resampling import ResamplingUnits
from fourfold._data.variance import effective_count
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.class_means import FEW_CLASSES, ClassMean
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded, widest
from fourfold._intervals.proportions import (
    as_proportion_of,
    ends_of_each_class,
    is_binomial_for_class,
    proportion_behind,
)
from fourfold._kernels import Array
from fourfold._metrics.averages import occurring_classes
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import Statistic, count_metric

_SPARSE_CELL = 5
"""With fewer cases than this in a cell, resamples show too little of what could be."""
_HEAVY_ERRORS = 2
"""How many errors from the tail of the weights a posterior leaves room for, over all classes."""
_MOST_SETS = 80_000
"""A multilabel table with more cells than this is resampled in random groups of its cases."""
_SMALL_SET = 50
"""A table whose cells have this many cases on average is always resampled by cell."""


def _has_sparse_cell(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a statistic depends on a cell with too few cases to resample.

    Where weights vary within a class, a cell's heavy cases may always be that few.
    """
    if evaluation.classes.is_multilabel:
        return False
    class_count = len(evaluation.classes.labels)
    counts = evaluation.confusion.label_counts
    if class_count <= FEW_CLASSES and not counts.has_weights_by_class_only:
        return True
    if class_count <= 2:
        return bool(min(vars(counts.effective_counts(0)).values()) < _SPARSE_CELL)
    if statistic.name not in ("balanced_accuracy", "macro_recall") or class_count > FEW_CLASSES:
        return False
    return any(
        cells.tp + cells.fn > 0 and min(cells.tp, cells.fn) < _SPARSE_CELL
        for cells in map(counts.effective_counts, range(class_count))
    )


def is_biased(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a statistic averages over so many classes that their small biases add up."""
    has_many = len(evaluation.classes.labels) > 2 or evaluation.classes.is_multilabel
    return statistic.average in ("macro", "weighted") and has_many


def by_resampling_cells(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The bootstrap of the cells, or Jeffreys' interval where a cell is sparse.

    Where those undercover a mean over classes, its interval is widened to cover `ClassMean`'s.
    """
    sparse = {s: value for s, value in values.items() if _has_sparse_cell(s, evaluation)}
    others = {s: value for s, value in values.items() if s not in sparse}
    estimates = by_jeffreys(sparse, evaluation, settings) if sparse else {}
    if others:
        estimates |= by_bootstrap(others, evaluation, settings)
    for statistic, value in values.items():
        mean = ClassMean.from_statistic(statistic, evaluation)
        if mean is not None and mean.bootstrap_undercovers:
            estimates[statistic] = widest(estimates[statistic], mean.estimate(value, settings))
        if statistic.average == "micro" and is_binomial_for_class(statistic.metric):
            estimates[statistic] = _widened_to_weighted_proportion(
                statistic, estimates[statistic], evaluation, settings
            )
    return estimates


def _widened_to_weighted_proportion(
    statistic: Statistic, resampled: Estimate, evaluation: Evaluation, settings: Settings
) -> Estimate:
    """A micro average's estimate, widened to that of a weighted proportion if weights vary."""
    summed = evaluation.confusion.label_counts.summed
    if summed.has_weights_by_class_only:
        return resampled
    low, high, method = ends_of_each_class(statistic.metric, summed, settings)
    return widest(resampled, bounded(resampled.value, (low, high), (0, 1), method))


def informative_groups(statistic: Statistic, evaluation: Evaluation) -> float:
    """The effective number of groups that bear on a statistic: for recall, of those with positives.

    Groups of unequal weight count as fewer. Kish (1965), Survey Sampling.
    """
    metric = statistic.metric
    if statistic.label is not None:
        evaluation = evaluation.against_rest(evaluation.classes.index_of(statistic.label))
    if evaluation.classes.positive is None or not isinstance(metric, CountMetric):
        return evaluation.design.independent_size
    if is_binomial_for_class(metric):
        hit_cells, miss_cells = proportion_behind(metric).hit_and_miss_cells
        denominators = [hit_cells + miss_cells]
    else:
        denominators = [["tp", "fn"], ["fp", "tn"]]
    by_group = vars(evaluation.answers.counts_by_group)
    return min(
        effective_count(np.sum([by_group[cell] for cell in cells], 0)) for cells in denominators
    )


def informative_size(statistic: Statistic, evaluation: Evaluation) -> float:
    """The effective number of groups, or else of cases, that bear on a statistic."""
    if evaluation.design.is_grouped:
        return informative_groups(statistic, evaluation)
    if statistic.label is None or not is_binomial_for_class(statistic.metric):
        return evaluation.design.independent_size
    trials = evaluation.confusion.label_counts.effective_trials(proportion_behind(statistic.metric))
    return float(trials[evaluation.classes.index_of(statistic.label)])


def by_bootstrap(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The bootstrap of the cells, or of the groups.

    A statistic whose resamples do not vary falls back on Jeffreys' interval, or a binomial one.
    """
    bootstrap, matrices = _resampler(evaluation, settings)
    draws = bootstrap.run(lambda times: statistics_of(matrices(times), values, evaluation))
    estimates = {}
    unvarying = {}
    for statistic, value in values.items():
        estimate = _estimate_from_draws(statistic, value, draws[statistic], evaluation, bootstrap)
        if estimate is None:
            unvarying[statistic] = value
        else:
            estimates[statistic] = estimate
    if evaluation.classes.is_multilabel:  # its cells are too many for each to get half a case
        size = evaluation.design.independent_size
        for statistic, value in unvarying.items():
            estimates[statistic] = as_proportion_of(size, value, statistic.metric.range, settings)
    elif unvarying:
        estimates |= by_jeffreys(unvarying, evaluation, settings)
    return estimates


def _estimate_from_draws(
    statistic: Statistic, value: float, draws: Array, evaluation: Evaluation, bootstrap: Bootstrap
) -> Estimate | None:
    """A statistic's interval from its resampled values, or None if those do not vary.

    With groups, a statistic from 0 to 1 that does not vary counts as a proportion of the groups.
    """
    within = statistic.metric.range
    has_bias = is_biased(statistic, evaluation)
    if not evaluation.design.is_grouped:
        return bootstrap.estimate(value, draws, within, is_biased=has_bias)
    groups = informative_groups(statistic, evaluation)
    estimate = bootstrap.with_group_count(groups).estimate(value, draws, within, is_biased=has_bias)
    if estimate is None and within == (0, 1):
        return as_proportion_of(groups, value, within, bootstrap.settings)
    return estimate


def numbers_per_matrix(evaluation: Evaluation) -> int:
    """About how many numbers it takes to work on one resample of a confusion table."""
    table = evaluation.confusion
    class_count = table.counts.size
    return class_count if evaluation.classes.is_multilabel else max(table.size, class_count)


def _resampler(
    evaluation: Evaluation, settings: Settings
) -> tuple[Bootstrap, Callable[[Array], SparseConfusion]]:
    """The bootstrap of a confusion table, and a function from its resamples to their matrices."""
    table = evaluation.confusion
    design = evaluation.design
    counts = table.counts
    is_multilabel = evaluation.classes.is_multilabel
    width = numbers_per_matrix(evaluation)
    if design.needs_rows:
        units = design.resampling_units(settings.seed)
        matrices = units.matrix(counts, evaluation.answers.row_cells, design.weights.amounts)
        return Bootstrap(units, settings, width), matrices
    units = ResamplingUnits.from_cells(table.weights)
    if is_multilabel and table.size > _MOST_SETS and units.sizes.mean() < _SMALL_SET:
        # Nearly every case has a cell of its own, so the cases are dealt into random groups.
        cases_in_cell = np.rint(units.sizes).astype(np.intp)
        cell_of_case = np.repeat(np.arange(table.size), cases_in_cell)
        units = ResamplingUnits.from_random_groups(np.arange(len(cell_of_case)), settings.seed)
        case_weights = (counts.amounts / cases_in_cell)[cell_of_case]
        return Bootstrap(units, settings, width), units.matrix(counts, cell_of_case, case_weights)
    amounts = counts.amounts[:, None]
    return Bootstrap(units, settings, width), lambda times: counts.with_amounts(amounts * times)


def by_jeffreys(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Percentiles of a Dirichlet posterior of the cells, in which an empty cell can fill.

    With two classes the prior is Jeffreys', half a case in each cell. Brown, Cai and DasGupta
    (2001), "Interval estimation for a binomial proportion", Statistical Science.
    """
    counts = evaluation.confusion.counts
    class_means = {s: v for s, v in values.items() if s.average or s.name == "balanced_accuracy"}
    others = {s: value for s, value in values.items() if s not in class_means}
    all_classes = np.arange(max(counts.size, 2))
    estimates = _from_posterior(
        others, evaluation, settings, all_classes[: counts.size], all_classes
    )
    # In a mean over classes, the prior must not bring in a class that is not there.
    true_classes = np.unique(counts.true)
    present = np.flatnonzero(occurring_classes(counts.by_class))
    if len(present) < 2:
        present = all_classes
    return estimates | _from_posterior(class_means, evaluation, settings, true_classes, present)


def _from_posterior(
    values: Values,
    evaluation: Evaluation,
    settings: Settings,
    true_classes: Array,
    predicted_classes: Array,
) -> Estimates:
    """Percentile intervals from Dirichlet draws of the cells, with prior cases added.

    Each of `true_classes` gets a fraction of a case that is predicted right, and one that is taken
    for the next of `predicted_classes`. Each weighs what an unseen case of its cell may weigh.
    If the weights of errors have a tail, the interval also covers the draws with its excess added.
    """
    if not values:
        return {}
    counts = evaluation.confusion.counts
    total = counts.amounts.sum()
    cases = ResamplingUnits.from_cells(evaluation.confusion.weights).sizes
    design = evaluation.design
    cases_per_unit = max(cases.sum() / design.independent_size, 1) if design.is_grouped else 1
    next_places = (predicted_classes.searchsorted(true_classes) + 1) % len(predicted_classes)
    true = np.concatenate([counts.true, true_classes, true_classes])
    pred = np.concatenate([counts.pred, true_classes, predicted_classes[next_places]])
    prior_cases = np.full(2 * len(true_classes), 1 / len(predicted_classes))
    shapes = np.append(cases / cases_per_unit, prior_cases)
    of_hit, of_miss, tail_excess = _unseen_weights(evaluation, true_classes) / total
    case_weights = np.concatenate([counts.amounts / total / cases, of_hit, of_miss])[:, None]
    case_weights = np.nan_to_num(case_weights, nan=1 / cases.sum())
    heavy_errors = np.zeros_like(case_weights)
    errors_per_class = min(_HEAVY_ERRORS / len(true_classes), 1)
    heavy_errors[-len(true_classes) :, 0] = errors_per_class * np.nan_to_num(tail_excess)
    extra_weights = (0, heavy_errors) if heavy_errors.any() else (0,)
    random = np.random.default_rng(settings.seed)

    def draw_batch(count: int) -> dict[Statistic, Array]:
        """Each statistic in `count` draws: a row as drawn, and any row with heavy errors added."""
        drawn = random.standard_gamma(shapes[:, None], (len(shapes), count)) * case_weights
        amounts = np.concatenate([drawn + extra for extra in extra_weights], axis=1)
        matrices = SparseConfusion(counts.size, true, pred, amounts / amounts.sum(0) * total)
        draws = statistics_of(matrices, values, evaluation)
        return {statistic: draws[statistic].reshape(-1, count) for statistic in values}

    all_draws = Bootstrap(ResamplingUnits(shapes), settings).in_batches(draw_batch)
    return {
        statistic: _outer_percentiles(statistic, values[statistic], draws, settings)
        for statistic, draws in all_draws.items()
    }


def _unseen_weights(evaluation: Evaluation, true_classes: Array) -> Array:
    """Three rows by class: an unseen hit's weight, an unseen miss's, and a miss's tail excess."""
    counts = evaluation.confusion.label_counts
    hits, misses = counts.hits_and_misses(count_metric("recall"))
    of_hit = hits.with_spread_of(misses).unseen_weight
    of_miss = misses.with_spread_of(hits).unseen_weight
    return np.asarray(
        np.array([of_hit, of_miss, misses.tail_excess])[:, true_classes] * counts.unit
    )


def _outer_percentiles(
    statistic: Statistic, value: float, draws: Array, settings: Settings
) -> Estimate:
    """The envelope of the percentile intervals of the rows of `draws`."""
    is_defined = np.isfinite(draws).all(0)
    ends = math.nan, math.nan
    if is_defined.any():
        lows, highs = np.quantile(draws[:, is_defined], [settings.tail, 1 - settings.tail], axis=1)
        ends = lows.min(), highs.max()
    undefined = int(np.count_nonzero(~is_defined))
    return bounded(value, ends, statistic.metric.range, "jeffreys", undefined)


def statistics_of(
    matrices: SparseConfusion, statistics: Values, evaluation: Evaluation
) -> dict[Statistic, Array]:
    """Each statistic in resampled matrices, adjusted to the evaluation's target prevalence."""
    adjusted = evaluation.adjust_to_prevalence(matrices)
    return {s: s.value_for(adjusted, evaluation.classes) for s in statistics}
