"""Every interval of one model comes from here, by the first rule of one table that applies."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TypeAlias

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import BinaryScore, PredictedClasses, ScoresByClass, StatisticKind
from fourfold._intervals import auc, calibration, confusion, delta, groups, proportions, stratified
from fourfold._intervals.effective_table import at_effective_size
from fourfold._intervals.estimate import (
    Estimate,
    Estimates,
    Settings,
    Values,
    bounded,
    mover_interval,
    undefined_because,
    widened_to_cover,
    widest,
    without_interval,
)
from fourfold._intervals.tuned_labels import allowing_for_tuned_labels
from fourfold._kernels import Array
from fourfold._metrics.averages import candidates_for_worst, occurring_classes
from fourfold._metrics.count_arrays import evaluate_in_floats
from fourfold._metrics.entry import AreaMetric, CountMetric, Metric
from fourfold._metrics.prevalence import depends_on_prevalence
from fourfold._metrics.statistic import Statistic, count_metric
from fourfold._support.records import record
from fourfold._tables.confusion import ZERO_AND_ONE

Method: TypeAlias = Callable[[Values, Evaluation, Settings], Estimates]
"""A method gives several statistics their intervals at once, so that they share any resamples."""

_RATIOS = ("lr_positive", "lr_negative", "dor")
_SMALL_CLASS = 50
MOST_RESAMPLED_CLASSES = 100
"""With more classes than this, a list of them leaves out the intervals that need resampling."""


@record()
class Request:
    """A statistic that needs an interval, with the facts by which the rules pick its method."""

    statistic: Statistic
    evaluation: Evaluation
    """The simplest problem that has the statistic, such as one class against the rest."""
    settings: Settings

    @property
    def asks_for_bootstrap(self) -> bool:
        """Whether the user chose the bootstrap."""
        return self.settings.method == "bootstrap"

    @property
    def needs_rows(self) -> bool:
        """Whether the sampling design rules out the methods that see only a table of counts."""
        return self.evaluation.design.needs_rows

    @property
    def is_stratified(self) -> bool:
        """Whether the cases are a sample that was labelled within strata."""
        return self.evaluation.design.strata is not None

    @property
    def is_adjusted_to_prevalence(self) -> bool:
        """Whether there is a target prevalence, and it changes the statistic's value."""
        if self.evaluation.design.prevalence is None:
            return False
        metric = self.statistic.metric
        is_of_one_class = isinstance(metric, CountMetric) and not self.statistic.average
        return not is_of_one_class or depends_on_prevalence(metric)

    @property
    def is_binomial(self) -> bool:
        """Whether the statistic is a proportion of the cases as counted, or rises with one."""
        if self.is_adjusted_to_prevalence:
            return False
        if self.statistic.class_index_in(self.evaluation.classes) is None:
            return proportions.is_proportion_of_all_cases(self.statistic, self.evaluation)
        return proportions.is_binomial_for_class(self.statistic.metric)

    def is_one_of(self, *names: str) -> bool:
        """Whether the statistic has one of these names."""
        return self.statistic.name in names

    @property
    def has_weights_by_class_only(self) -> bool:
        """Whether the cases of each true class weigh the same, as the ratios' formulas assume."""
        return self.evaluation.confusion.label_counts.has_weights_by_class_only

    @property
    def is_largest_of_many_shares(self) -> bool:
        """Whether the statistic is the baseline accuracy of more than two classes."""
        return self.is_one_of("baseline_accuracy") and len(self.evaluation.classes.labels) > 2

    @property
    def has_small_class(self) -> bool:
        """Whether the statistic is a mean over not too many classes, one of which has few cases."""
        counts = self.evaluation.confusion.label_counts
        sizes = np.nan_to_num(counts.effective_trials(count_metric("recall")))
        sizes = sizes[occurring_classes(counts.amounts)]
        is_mean = bool(self.statistic.average) and 0 < len(sizes) <= MOST_RESAMPLED_CLASSES
        return is_mean and sizes.min() < _SMALL_CLASS


def _mean_areas_with_small_class(
    values: Values, evaluation: Evaluation, settings: Settings
) -> Estimates:
    """Averages of the classes' areas, with the outer ends of the delta method and of MOVER."""
    estimates = delta.estimate_means(values, evaluation, settings)
    counts = evaluation.confusion.counts.by_class
    metrics = {statistic.metric.name: statistic.metric for statistic in values}
    by_class = estimate_each_class(metrics.values(), evaluation, settings)
    for statistic, value in values.items():
        of_classes = by_class[statistic.metric.name]
        areas, low, high = np.array([(area.value, area.low, area.high) for area in of_classes]).T
        weights = (
            occurring_classes(counts) if statistic.average == "macro" else counts.tp + counts.fn
        )
        from_classes = mover_interval(value, weights, areas, (low, high), worst=0)
        estimates[statistic] = widest(estimates[statistic], from_classes)
    return estimates


def _counts_in_groups(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Metrics of counts by the jackknife of the groups.

    Each interval also covers that of independent cases, and that at the classes' effective sizes.
    """
    by_group = evaluation.as_counted_by_group
    if_independent = estimate(values, evaluation.as_counted, settings)
    estimates = groups.by_jackknife(if_independent, by_group, settings)
    if effective := at_effective_size(by_group):
        for statistic, floor in estimate(values, effective, settings).items():
            estimates[statistic] = widened_to_cover(estimates[statistic], floor)
    return estimates


def _counts_in_strata(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Metrics of counts in a labelled sample.

    If a stratum has too few labels to show its variance, each interval also covers that of
    independent cases with the same weights.
    """
    estimates = stratified.estimate_counts(values, evaluation, settings)
    sample_sizes = evaluation.stratified_table.strata.sample_sizes
    if sample_sizes[sample_sizes > 0].min() < stratified.FEWEST_FOR_VARIANCE:
        for statistic, floor in estimate(values, evaluation.as_counted, settings).items():
            estimates[statistic] = widened_to_cover(estimates[statistic], floor)
    return estimates


def _areas_in_strata(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Areas in a labelled sample.

    Average precision runs high on few positives, and its draws run higher still. So its interval
    also covers that of independent cases with the same weights.
    """
    estimates = stratified.estimate_areas(values, evaluation, settings)
    biased = {each: values[each] for each in values if each.metric.name == "average_precision"}
    for statistic, floor in auc.by_influence(biased, evaluation, settings).items():
        estimates[statistic] = widened_to_cover(estimates[statistic], floor)
    return estimates


def _largest_share(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The baseline accuracy of many classes, as the prevalence of the commonest.

    The largest of several similar shares overstates its class. So the lower end has Bonferroni's
    correction for the number of classes that could be the commonest. If they tie, the upper end
    cannot fail, so the lower one may take all of alpha.
    """
    ((statistic, value),) = values.items()
    by_class = evaluation.confusion.counts.by_class
    support = by_class.tp + by_class.fn
    commonest = evaluation.classes.labels[int(np.argmax(support))]
    share = Statistic(count_metric("prevalence"), label=commonest)
    plain = estimate([share], evaluation, settings)[share]
    contenders = np.count_nonzero(support / support.sum() >= plain.low - (value - plain.low))
    if contenders <= 2:
        return {statistic: replace(plain, value=value)}
    corrected = estimate([share], evaluation, settings.among(math.ceil(contenders / 2)))[share]
    method = f"{plain.method}-bonferroni"
    return {statistic: bounded(value, (corrected.low, plain.high), (0, 1), method)}


_RULES: tuple[tuple[StatisticKind, Callable[[Request], bool], Method], ...] = (
    (StatisticKind.COUNTS, lambda r: r.is_largest_of_many_shares, _largest_share),
    (StatisticKind.COUNTS, lambda r: r.is_stratified, _counts_in_strata),
    (StatisticKind.COUNTS, lambda r: r.asks_for_bootstrap, confusion.by_bootstrap),
    (StatisticKind.COUNTS, lambda r: r.needs_rows, _counts_in_groups),
    (StatisticKind.COUNTS, lambda r: r.is_binomial, proportions.estimate_proportions),
    (
        StatisticKind.COUNTS,
        lambda r: r.is_one_of(*_RATIOS) and r.has_weights_by_class_only,
        proportions.estimate_ratios,
    ),
    (
        StatisticKind.COUNTS,
        lambda r: r.is_one_of("precision", "npv") and r.has_weights_by_class_only,
        proportions.estimate_predictive_values,
    ),
    (StatisticKind.COUNTS, lambda _: True, confusion.by_resampling_cells),
    (StatisticKind.AREA, lambda r: r.asks_for_bootstrap, auc.by_bootstrap),
    (
        StatisticKind.AREA,
        lambda r: r.statistic.name.startswith("recall_at_fpr"),
        auc.by_order_statistics,
    ),
    (StatisticKind.AREA, lambda r: r.is_stratified, _areas_in_strata),
    (StatisticKind.AREA, lambda r: r.is_one_of("roc_auc"), auc.by_delong),
    (StatisticKind.AREA, lambda _: True, auc.by_influence),
    (StatisticKind.MEAN_AREA, lambda r: r.asks_for_bootstrap, auc.averages_by_bootstrap),
    (StatisticKind.MEAN_AREA, lambda r: r.has_small_class, _mean_areas_with_small_class),
    (StatisticKind.MEAN_AREA, lambda _: True, delta.estimate_means),
    (StatisticKind.MEAN, lambda _: True, delta.estimate_means),
    (
        StatisticKind.CALIBRATION,
        lambda r: r.statistic.name.startswith("ece"),
        calibration.estimate_errors,
    ),
    (StatisticKind.CALIBRATION, lambda _: True, calibration.estimate_fits),
)

_METHODS_BY_NAME: dict[str, Method] = {
    "wilson": proportions.estimate_proportions,
    "exact": proportions.estimate_proportions,
    "delong": auc.by_delong,
    "newcombe": auc.by_delong,
}


def estimate(
    statistics: Iterable[Statistic], evaluation: Evaluation, settings: Settings
) -> Estimates:
    """Each statistic with its interval, or with the reason that it is undefined."""
    values = {statistic: evaluation.value(statistic) for statistic in statistics}
    estimates: Estimates = {}
    batches: dict[tuple[Evaluation, Method], dict[Statistic, Statistic]] = defaultdict(dict)
    for statistic, value in values.items():
        if math.isnan(value):
            estimates[statistic] = undefined_because(evaluation.why_undefined(statistic))
        elif settings.method == "none" or not evaluation.predictions.of_all_rows.cases.row_count:
            estimates[statistic] = without_interval(value)
        elif statistic.average == "worst_class":
            metric = statistic.at_risk(evaluation.risk).metric
            estimates[statistic] = _estimate_worst_class(metric, value, evaluation, settings)
        else:
            request = _request(statistic, evaluation, settings)
            batches[request.evaluation, _method_for(request)][statistic] = request.statistic
    # A batch maps each statistic to what it is called in the batch's simpler problem.
    for (problem, method), batch in batches.items():
        batch_values = {simpler: values[statistic] for statistic, simpler in batch.items()}
        results = method(batch_values, problem, settings)
        estimates |= {statistic: results[simpler] for statistic, simpler in batch.items()}
    in_order = {statistic: estimates[statistic] for statistic in values}
    return allowing_for_tuned_labels(in_order, evaluation, partial(estimate, settings=settings))


def estimate_share(is_hit: Array, design: SamplingDesign, settings: Settings) -> Estimate:
    """The proportion of the rows that are hits, with the interval that an accuracy would have."""
    cases = Cases(classes=ZERO_AND_ONE, true=np.ones(len(is_hit), np.uint8), design=design.pooled())
    hits = PredictedClasses(cases=cases, pred=is_hit.view(np.uint8))
    (accuracy,) = estimate([Statistic.named("accuracy")], Evaluation(hits), settings).values()
    return accuracy


def estimate_each_class(
    metrics: Iterable[Metric], evaluation: Evaluation, settings: Settings
) -> dict[str, list[Estimate]]:
    """Each metric's estimate for every class against the rest, by the metric's name.

    They are those of `estimate`, worked out for all the classes at once where that is possible.
    """
    metrics = list(metrics)
    estimates = {}
    one_by_one = []
    for metric in metrics:
        at_once = _estimate_classes_at_once(metric, evaluation, settings)
        if at_once is None:
            one_by_one.append(metric)
        else:
            estimates[metric.name] = at_once
    labels = evaluation.classes.labels
    if len(labels) > MOST_RESAMPLED_CLASSES and settings.method == "bootstrap":
        settings = replace(settings, method="none")
    if one_by_one:
        for label in labels:
            statistics = [Statistic(metric, label=label) for metric in one_by_one]
            for statistic, of_class in estimate(statistics, evaluation, settings).items():
                estimates.setdefault(statistic.metric.name, []).append(of_class)
    return {metric.name: estimates[metric.name] for metric in metrics}


def suits(method: str, statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a method that a user named can give a statistic's interval."""
    if method == "bootstrap":
        return True
    if statistic.average == "worst_class":
        statistic = Statistic(statistic.metric, label=evaluation.classes.labels[0])
    if statistic.name == "baseline_accuracy":  # which is the prevalence of some class
        statistic = Statistic(count_metric("prevalence"), label=evaluation.classes.labels[0])
    return _method_for(_request(statistic, evaluation, Settings())) is _METHODS_BY_NAME[method]


def _request(statistic: Statistic, evaluation: Evaluation, settings: Settings) -> Request:
    """The request for a statistic's interval, in the simplest problem that has the statistic."""
    problem, simpler_statistic = evaluation.simplest_problem_for(statistic)
    return Request(simpler_statistic, problem, settings)


def _method_for(request: Request) -> Method:
    """The method of the first rule that applies to a request."""
    kind = request.evaluation.kind_of(request.statistic)
    return next(
        method for rule_kind, applies, method in _RULES if rule_kind is kind and applies(request)
    )


def of_worst(
    metric: Metric,
    value: float,
    estimate_parts: Callable[[Settings], list[Estimate]],
    settings: Settings,
) -> Estimate:
    """The interval of a metric's worst value among several parts, such as classes or slices.

    `estimate_parts` gives every part's estimate at some settings. The worst part was picked on
    these cases, which makes it look worse than it is. So the end on the good side takes
    Bonferroni's correction. The other end needs none.
    """
    plain = estimate_parts(settings)
    corrected = estimate_parts(settings.among(len(plain)))

    def worst_of(ends: list[float], if_unknown: float) -> float:
        """The worst of the parts' lower ends, or of their upper ends."""
        known = np.nan_to_num(ends, nan=if_unknown, posinf=math.inf)
        return float(known.max() if metric.better == "lower" else known.min())

    if metric.better == "lower":
        low = worst_of([part.low for part in corrected], metric.low)
        high = worst_of([part.high for part in plain], metric.high)
    else:
        low = worst_of([part.low for part in plain], metric.low)
        high = worst_of([part.high for part in corrected], metric.high)
    method = next((part.method for part in plain if not math.isnan(part.low)), "none")
    return bounded(value, (low, high), metric.range, f"{method}-bonferroni")


def _estimate_worst_class(
    metric: Metric, value: float, evaluation: Evaluation, settings: Settings
) -> Estimate:
    """The interval of a metric's worst value among the classes."""
    by_class = evaluation.confusion.counts.by_class
    is_candidate = candidates_for_worst(evaluation.value_of_each_class(metric), by_class)

    def estimate_candidates(at_level: Settings) -> list[Estimate]:
        """The estimates of the classes that could be the worst."""
        (of_classes,) = estimate_each_class([metric], evaluation, at_level).values()
        return list(compress(of_classes, is_candidate))

    return of_worst(metric, value, estimate_candidates, settings)


def _estimate_classes_at_once(
    metric: Metric, evaluation: Evaluation, settings: Settings
) -> list[Estimate] | None:
    """A metric's estimate for every class from tables at hand, or None if those do not serve."""
    design = evaluation.design
    tables_serve = not (design.needs_rows or design.strata or design.prevalence)
    tables_serve = tables_serve and settings.method != "bootstrap"
    has_too_many_classes = len(evaluation.classes.labels) > MOST_RESAMPLED_CLASSES
    is_binomial = tables_serve and proportions.is_binomial_for_class(metric)
    if isinstance(metric, CountMetric) and (is_binomial or has_too_many_classes):
        has_intervals = is_binomial and settings.method != "none"
        return _from_label_counts(metric, evaluation, settings, has_intervals=has_intervals)
    if (
        isinstance(metric, AreaMetric)
        and not metric.on_request
        and isinstance(evaluation.predictions, ScoresByClass)
        and tables_serve
        and (has_too_many_classes or not design.weights.weighted)  # merged rows hide their weights
    ):
        return _from_class_score_tables(metric, evaluation, settings)
    return None


def _from_label_counts(
    metric: CountMetric, evaluation: Evaluation, settings: Settings, *, has_intervals: bool
) -> list[Estimate]:
    """A metric of every class from its four counts, with binomial intervals or with none."""
    by_class = evaluation.adjusted_counts.by_class
    values = metric.values(by_class)
    if has_intervals:
        counts = evaluation.confusion.label_counts
        low, high, method = proportions.ends_of_each_class(metric, counts, settings)
        low = np.fmin(np.nan_to_num(low), values).clip(0)
        high = np.fmax(np.nan_to_num(high, nan=1), values).clip(0, 1)
        rows = zip(values.tolist(), low.tolist(), high.tolist(), strict=True)
        estimates = [Estimate(*numbers, method) for numbers in rows]
    else:
        estimates = list(map(without_interval, values.tolist()))
    reasons = [(np.isnan(values), "its weights vanish beside the largest")]
    for total in reversed(metric.needs):  # the first that applies is written last
        is_zero = evaluate_in_floats(total.formula, by_class) == 0
        reasons.append((is_zero, total.if_zero_for_class or total.if_zero))
    for applies, reason in reasons:
        undefined = undefined_because(reason)
        for class_index in np.flatnonzero(applies):
            estimates[class_index] = undefined
    return estimates


def _from_class_score_tables(
    metric: AreaMetric, evaluation: Evaluation, settings: Settings
) -> list[Estimate]:
    """An area of every class, from the table of its ranked scores that the averages also use."""
    statistic = Statistic(metric, label=1)
    estimates = []
    for table in evaluation.class_areas.tables:
        if table is None:
            estimates.append(undefined_because("it never occurs in the truth"))
        else:
            binary = Evaluation(BinaryScore.from_table(table))
            estimates.append(estimate([statistic], binary, settings)[statistic])
    return estimates
