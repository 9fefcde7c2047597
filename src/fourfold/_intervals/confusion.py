"""Intervals from resampling the cells of a confusion matrix."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.resampling import ResamplingUnits
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.estimate import Estimates, Settings, Values, bounded, widest
from fourfold._intervals.proportions import (
    FEW_CLASSES,
    as_share_of,
    is_share_of_class,
    of_mean_of_shares,
)
from fourfold._kernels import Array
from fourfold._metrics.averages import occurring
from fourfold._metrics.confusion import SparseConfusion, ratio
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import Statistic, count_metric

_SPARSE_CELL = 5
"""With fewer cases than this in a cell, resamples show too little of what could be."""
_TINY_CLASS = 10
_MOST_SETS, _SMALL_SET = 80_000, 50


def has_sparse_cell(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a statistic hangs on a cell with too few cases to resample."""
    size, counts = len(evaluation.classes.labels), evaluation.confusion.label_counts
    if evaluation.classes.is_multilabel:
        return False
    if size <= 2:
        return bool(min(vars(counts.effective_counts(0)).values()) < _SPARSE_CELL)
    if statistic.name not in ("balanced_accuracy", "macro_recall") or size > FEW_CLASSES:
        return False
    classes = map(counts.effective_counts, range(size))
    return any(c.tp + c.fn > 0 and min(c.tp, c.fn) < _SPARSE_CELL for c in classes)


def is_biased(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a statistic averages over so many classes that their small biases add up."""
    has_many = len(evaluation.classes.labels) > 2 or evaluation.classes.is_multilabel
    return statistic.average in ("macro", "weighted") and has_many


def has_tiny_class(statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a mean of the classes' shares includes one that a few cases decide."""
    is_mean = statistic.average in ("macro", "weighted") and is_share_of_class(statistic.metric)
    if evaluation.classes.positive is not None or not (
        is_mean or statistic.name == "balanced_accuracy"
    ):
        return False
    counts = evaluation.confusion.label_counts
    return bool(
        np.nanmin(counts.effective_trials(count_metric("recall")), initial=np.inf) < _TINY_CLASS
    )


def with_tiny_class(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The outer ends of the resampled interval and of the one from the classes' own intervals."""
    sparse = {s: value for s, value in values.items() if has_sparse_cell(s, evaluation)}
    others = {s: value for s, value in values.items() if s not in sparse}
    found = by_jeffreys(sparse, evaluation, settings)
    found |= by_bootstrap(others, evaluation, settings) if others else {}
    return {
        s: widest(found[s], of_mean_of_shares(s, v, evaluation, settings))
        for s, v in values.items()
    }


def groups_behind(statistic: Statistic, evaluation: Evaluation) -> int:
    """How many groups tell of a statistic: of recall, only those that have a positive."""
    metric = statistic.metric
    if evaluation.classes.positive is None or not isinstance(metric, CountMetric):
        return evaluation.design.group_count or 1
    cells = dict(zip(("tn", "fp", "fn", "tp"), evaluation.answers.groups_by_cell, strict=True))
    sums = [metric.trials] if metric.trials else ["tp + fn", "fp + tn"]
    sums = ["tp + fp + fn"] if metric.name == "f1" else sums
    among = (np.logical_or.reduce([cells[cell] for cell in each.split(" + ")]) for each in sums)
    return max(min(int(np.count_nonzero(some)) for some in among), 1)


def by_bootstrap(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Resample the cells, or the groups. Where no resample differs, fall back on Jeffreys."""
    bootstrap, matrix = _resampler(evaluation, settings)
    design, units = evaluation.design, bootstrap.units
    draws = bootstrap.run(lambda times: _of(values, evaluation, matrix(times)))
    found, unvarying = {}, {}
    for statistic, value in values.items():
        biased, within = is_biased(statistic, evaluation), statistic.metric.range
        if design.is_grouped:
            bootstrap.units = replace(units, group_count=groups_behind(statistic, evaluation))
        if design.is_grouped and within == (0, 1) and not biased:
            estimate = bootstrap.estimate_of_share(value, draws[statistic])
        else:
            estimate = bootstrap.estimate(value, draws[statistic], within, is_biased=biased)
        if estimate is None and design.is_grouped and within == (0, 1):
            found[statistic] = as_share_of(
                bootstrap.units.group_count or 1, value, within, settings
            )
        elif estimate is None:
            unvarying[statistic] = value
        else:
            found[statistic] = estimate
    if evaluation.classes.is_multilabel:  # its cells are too many for each to get half a case
        size = design.independent_size
        return found | {
            s: as_share_of(size, v, s.metric.range, settings) for s, v in unvarying.items()
        }
    return found | (by_jeffreys(unvarying, evaluation, settings) if unvarying else {})


def _resampler(
    evaluation: Evaluation, settings: Settings
) -> tuple[Bootstrap, Callable[[Array], SparseConfusion]]:
    """The resamples, and a function from how often each unit is drawn to the matrix."""
    table, design = evaluation.confusion, evaluation.design
    counts, is_of_sets = table.counts, evaluation.classes.is_multilabel
    width = counts.size if is_of_sets else max(table.size, counts.size)
    if design.is_grouped:
        units = design.resampling_units(settings.seed)
        matrix = units.matrix(counts, evaluation.answers.row_cells, design.weights.amounts)
        return Bootstrap(units, settings, width), matrix
    units = ResamplingUnits.from_cells(table.weights)
    if not (is_of_sets and table.size > _MOST_SETS and units.sizes.mean() < _SMALL_SET):
        each = counts.amounts[:, None]
        return Bootstrap(units, settings, width), lambda times: counts.with_amounts(each * times)
    # Nearly every case has a cell of its own, so the cases are dealt out as many groups are.
    cases = np.rint(units.sizes).astype(np.intp)
    cell = np.repeat(np.arange(table.size), cases)
    units = replace(
        ResamplingUnits.from_groups(np.arange(len(cell)), settings.seed), group_count=None
    )
    matrix = units.matrix(counts, cell, (counts.amounts / cases)[cell])
    return Bootstrap(units, settings, width), matrix


def by_jeffreys(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Draw the cells' shares with half a case added, so that empty cells can fill."""
    of_classes = {s: v for s, v in values.items() if s.average or s.name == "balanced_accuracy"}
    counts, others = evaluation.confusion.counts, {s: values[s] for s in values.keys() - of_classes}
    # In a mean over classes, an imagined case must not bring in a class that is not there.
    true, occurs = np.unique(counts.true), np.flatnonzero(occurring(counts.by_class))
    every = np.arange(max(counts.size, 2))
    found = _with_added_cases(others, evaluation, settings, every[: counts.size], every)
    occurs = occurs if len(occurs) > 1 else every
    return found | _with_added_cases(of_classes, evaluation, settings, true, occurs)


def _with_added_cases(
    values: Values, evaluation: Evaluation, settings: Settings, own: Array, among: Array
) -> Estimates:
    """Each of the `own` classes may be right, or be taken for the next `among` some classes."""
    if not values:
        return {}
    counts = evaluation.confusion.counts
    total, cases = (
        counts.amounts.sum(),
        ResamplingUnits.from_cells(evaluation.confusion.weights).sizes,
    )
    if groups := evaluation.design.group_count:
        cases = cases * min(groups / cases.sum(), 1)
    true = np.concatenate([counts.true, own, own])
    pred = np.concatenate([counts.pred, own, among[(among.searchsorted(own) + 1) % len(among)]])
    shapes = np.append(cases, np.full(2 * len(own), 1 / len(among)))
    # An added case weighs as much as the others of its class.
    shares = counts.amounts / total
    usual = ratio(*(np.bincount(counts.true, each, counts.size) for each in (shares, cases)))
    usual = np.nan_to_num(usual, nan=1 / cases.sum())
    each = np.concatenate([shares / cases, usual[own], usual[own]])[:, None]
    random = np.random.default_rng(settings.seed)

    def statistics(resamples: int) -> dict[Statistic, Array]:
        drawn = random.standard_gamma(shapes[:, None], (len(shapes), resamples)) * each
        smoothed = SparseConfusion(counts.size, true, pred, drawn / drawn.sum(0) * total)
        return _of(values, evaluation, smoothed)

    found = {}
    for statistic, draws in (
        Bootstrap(ResamplingUnits(shapes), settings).in_batches(statistics).items()
    ):
        defined, tails = draws[np.isfinite(draws)], [settings.tail, 1 - settings.tail]
        ends = np.quantile(defined, tails) if len(defined) else (math.nan, math.nan)
        within, lost = statistic.metric.range, len(draws) - len(defined)
        found[statistic] = bounded(values[statistic], ends, within, "jeffreys", lost)
    return found


def _of(values: Values, evaluation: Evaluation, drawn: SparseConfusion) -> dict[Statistic, Array]:
    restated = evaluation.adjust_to_prevalence(drawn)
    return {statistic: statistic.of_counts(restated, evaluation.classes) for statistic in values}
