"""Every interval of one model comes from here, by the first rule of one table that applies."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import compress
from typing import TypeAlias

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import BinaryScore, Kind, PredictedClasses, ScoresByClass
from fourfold._intervals import auc as areas
from fourfold._intervals import confusion as counts
from fourfold._intervals import delta
from fourfold._intervals import proportions as binomial
from fourfold._intervals.estimate import (
    Estimate,
    Estimates,
    Settings,
    Values,
    bounded,
    combined,
    undefined_because,
    widest,
    without_interval,
)
from fourfold._kernels import Array
from fourfold._metrics.averages import candidates_for_worst, occurring
from fourfold._metrics.count_arrays import in_floats
from fourfold._metrics.entry import AreaMetric, CountMetric, Metric
from fourfold._metrics.prevalence import depends_on_prevalence
from fourfold._metrics.statistic import Statistic, count_metric
from fourfold._support.records import record
from fourfold._tables.confusion import ZERO_AND_ONE

Method: TypeAlias = Callable[[Values, Evaluation, Settings], Estimates]
"""It gives several statistics their intervals at once, so that they share any resamples."""

_RATIOS = ("lr_positive", "lr_negative", "dor")
_SMALL_CLASS = 50
MOST_RESAMPLED_CLASSES = 100
"""With more classes than this, a list of them leaves out the intervals that need resampling."""


@record()
class Question:
    """A statistic of the simplest problem that has it, and what the rules ask about it."""

    statistic: Statistic
    evaluation: Evaluation
    settings: Settings

    @property
    def asks_for_bootstrap(self) -> bool:
        """Whether the user chose the bootstrap."""
        return self.settings.method == "bootstrap"

    @property
    def is_grouped(self) -> bool:
        """Whether the cases come in groups."""
        return self.evaluation.design.is_grouped

    @property
    def is_restated(self) -> bool:
        """Whether a set prevalence moves the value."""
        metric = self.statistic.metric
        is_of_class = isinstance(metric, CountMetric) and not self.statistic.average
        is_moved = not is_of_class or depends_on_prevalence(metric)
        return self.evaluation.design.prevalence is not None and is_moved

    @property
    def is_share(self) -> bool:
        """Whether it is a proportion of the cases as they were counted, or rises with one."""
        if self.is_restated:
            return False
        if self.statistic.row_in(self.evaluation.classes) is None:
            return binomial.is_share_of_all(self.statistic, self.evaluation)
        return binomial.is_share_of_class(self.statistic.metric)

    def is_one_of(self, *names: str) -> bool:
        """Whether the statistic has one of these names."""
        return self.statistic.name in names

    @property
    def has_small_class(self) -> bool:
        """Whether it is a mean over not too many classes, one of which has few cases."""
        counts = self.evaluation.confusion.label_counts
        sizes = np.nan_to_num(counts.effective_trials(count_metric("recall")))[
            occurring(counts.amounts)
        ]
        is_mean = bool(self.statistic.average) and 0 < len(sizes) <= MOST_RESAMPLED_CLASSES
        return is_mean and sizes.min() < _SMALL_CLASS


def _means_with_small_class(
    values: Values, evaluation: Evaluation, settings: Settings
) -> Estimates:
    """The outer ends of the delta method's interval and of the one from the classes' own."""
    found, by_class = (
        delta.of_means(values, evaluation, settings),
        evaluation.confusion.counts.by_class,
    )
    each = estimate_each_class(
        {s.metric.name: s.metric for s in values}.values(), evaluation, settings
    )
    for statistic, value in values.items():
        own, low, high = np.array([(e.value, e.low, e.high) for e in each[statistic.metric.name]]).T
        shares = occurring(by_class) if statistic.average == "macro" else by_class.tp + by_class.fn
        found[statistic] = widest(found[statistic], combined(value, shares, own, (low, high), 0))
    return found


def _counts_of_groups(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Resample the groups. An empty cell gives no ratio, so the log method adds that tail."""
    found = counts.by_bootstrap(values, evaluation, settings)
    ratios = {
        statistic: value
        for statistic, value in values.items()
        if Question(statistic, evaluation, settings).is_one_of(*_RATIOS)
    }
    by_formula = binomial.of_ratios(ratios, evaluation, settings) if ratios else {}
    return found | {s: widest(found[s], by_formula[s]) for s in ratios}


_RULES: tuple[tuple[Kind, Callable[[Question], bool], Method], ...] = (
    (Kind.COUNTS, lambda q: q.asks_for_bootstrap, counts.by_bootstrap),
    (Kind.COUNTS, lambda q: q.is_grouped, _counts_of_groups),
    (Kind.COUNTS, lambda q: q.is_share, binomial.of_shares),
    (Kind.COUNTS, lambda q: q.is_one_of(*_RATIOS), binomial.of_ratios),
    (
        Kind.COUNTS,
        lambda q: counts.has_tiny_class(q.statistic, q.evaluation),
        counts.with_tiny_class,
    ),
    (Kind.COUNTS, lambda q: q.is_one_of("precision", "npv"), binomial.of_predictive_values),
    (Kind.COUNTS, lambda q: counts.has_sparse_cell(q.statistic, q.evaluation), counts.by_jeffreys),
    (Kind.COUNTS, lambda _: True, counts.by_bootstrap),
    (Kind.AREA, lambda q: q.asks_for_bootstrap, areas.by_bootstrap),
    (Kind.AREA, lambda q: q.is_one_of("roc_auc"), areas.by_delong),
    (Kind.AREA, lambda q: q.statistic.name.startswith("recall_at_fpr"), areas.by_bootstrap),
    (Kind.AREA, lambda _: True, areas.by_influence),
    (Kind.MEAN_AREA, lambda q: q.asks_for_bootstrap, areas.means_by_bootstrap),
    (Kind.MEAN_AREA, lambda q: q.has_small_class, _means_with_small_class),
    (Kind.MEAN_AREA, lambda _: True, delta.of_means),
    (Kind.MEAN, lambda _: True, delta.of_means),
    (Kind.CALIBRATION, lambda q: q.statistic.name.startswith("ece"), delta.of_calibration_errors),
    (Kind.CALIBRATION, lambda _: True, delta.of_fits),
)

_METHODS_BY_NAME: dict[str, Method] = {
    "wilson": binomial.of_shares,
    "exact": binomial.of_shares,
    "delong": areas.by_delong,
    "newcombe": areas.by_delong,
}


def estimate(
    statistics: Iterable[Statistic], evaluation: Evaluation, settings: Settings
) -> Estimates:
    """Each statistic with its interval, or with the reason that it is undefined."""
    values = {statistic: evaluation.value(statistic) for statistic in statistics}
    found: Estimates = {}
    batches: dict[tuple[int, Method], list[tuple[Statistic, Question]]] = defaultdict(list)
    for statistic, value in values.items():
        if math.isnan(value):
            found[statistic] = undefined_because(evaluation.why_undefined(statistic))
        elif settings.method == "none" or not evaluation.design.weights.size:
            found[statistic] = without_interval(value)
        elif statistic.average == "worst_class":
            metric = statistic.at_risk(evaluation.risk).metric
            found[statistic] = _of_worst_class(metric, value, evaluation, settings)
        else:
            question = _question(statistic, evaluation, settings)
            batches[id(question.evaluation), _method_for(question)].append((statistic, question))
    for (_, method), batch in batches.items():
        asked = {question.statistic: values[statistic] for statistic, question in batch}
        answers = method(asked, batch[0][1].evaluation, settings)
        found |= {statistic: answers[question.statistic] for statistic, question in batch}
    return {statistic: found[statistic] for statistic in values}


def estimate_share(is_hit: Array, design: SamplingDesign, settings: Settings) -> Estimate:
    """The share of some rows that are hits, with the interval that an accuracy would have."""
    cases = Cases(classes=ZERO_AND_ONE, true=np.ones(len(is_hit), np.uint8), design=design.pooled())
    hits = PredictedClasses(cases=cases, pred=is_hit.view(np.uint8))
    (found,) = estimate([Statistic.named("accuracy")], Evaluation(hits), settings).values()
    return found


def estimate_each_class(
    metrics: Iterable[Metric], evaluation: Evaluation, settings: Settings
) -> dict[str, list[Estimate]]:
    """For each metric, what `estimate` gives for every class, by short cuts where they exist."""
    labels, found, slow = evaluation.classes.labels, {}, []
    design = evaluation.design
    is_plain = not design.is_grouped and settings.method != "bootstrap" and not design.prevalence
    is_too_many = len(labels) > MOST_RESAMPLED_CLASSES
    for metric in (metrics := list(metrics)):
        is_share = binomial.is_share_of_class(metric) and is_plain
        if isinstance(metric, CountMetric) and (is_share or is_too_many):
            has_ends = is_share and settings.method != "none"
            found[metric.name] = _from_label_counts(metric, evaluation, settings, has_ends)
        elif (
            isinstance(metric, AreaMetric)
            and not metric.on_request
            and isinstance(evaluation.predictions, ScoresByClass)
            and is_plain
            and (is_too_many or not design.weights.weighted)  # merged rows hide their own weights
        ):
            found[metric.name] = _from_ranks(metric, evaluation, settings)
        else:
            slow.append(metric)
    if is_too_many and settings.method == "bootstrap":
        settings = replace(settings, method="none")
    for label in labels if slow else ():
        statistics = [Statistic(metric, label=label) for metric in slow]
        for statistic, each in estimate(statistics, evaluation, settings).items():
            found.setdefault(statistic.metric.name, []).append(each)
    return {metric.name: found[metric.name] for metric in metrics}


def suits(method: str, statistic: Statistic, evaluation: Evaluation) -> bool:
    """Whether a method that a user named can give a statistic's interval."""
    if method == "bootstrap":
        return True
    if statistic.average == "worst_class":
        statistic = Statistic(statistic.metric, label=evaluation.classes.labels[0])
    return _method_for(_question(statistic, evaluation, Settings())) is _METHODS_BY_NAME[method]


def _question(statistic: Statistic, evaluation: Evaluation, settings: Settings) -> Question:
    narrowed, bare = evaluation.narrowed(statistic)
    return Question(bare, narrowed, settings)


def _method_for(question: Question) -> Method:
    kind = question.evaluation.kind_of(question.statistic)
    return next(method for of, applies, method in _RULES if of is kind and applies(question))


def of_worst(
    metric: Metric, value: float, each_at: Callable[[Settings], list[Estimate]], settings: Settings
) -> Estimate:
    """The part that looks worst was picked on these cases, which makes it look worse than it is.

    So the end on the good side takes Bonferroni's correction. The other end needs none.
    """
    is_loss, plain = metric.better == "lower", each_at(settings)
    corrected, worst = each_at(settings.among(len(plain))), np.max if is_loss else np.min
    lows = [found.low for found in (corrected if is_loss else plain)]
    highs = [found.high for found in (plain if is_loss else corrected)]
    low = worst(np.nan_to_num(lows, nan=metric.low, posinf=math.inf))
    high = worst(np.nan_to_num(highs, nan=metric.high, posinf=math.inf))
    method = next((found.method for found in plain if not math.isnan(found.low)), "none")
    return bounded(value, (low, high), metric.range, f"{method}-bonferroni")


def _of_worst_class(
    metric: Metric, value: float, evaluation: Evaluation, settings: Settings
) -> Estimate:
    by_class = evaluation.confusion.counts.by_class
    occurs = candidates_for_worst(evaluation.value_of_each_class(metric), by_class)

    def each_at(wanted: Settings) -> list[Estimate]:
        (each,) = estimate_each_class([metric], evaluation, wanted).values()
        return list(compress(each, occurs))

    return of_worst(metric, value, each_at, settings)


def _from_label_counts(
    metric: CountMetric, evaluation: Evaluation, settings: Settings, has_ends: bool
) -> list[Estimate]:
    by_class = evaluation.adjusted_counts.by_class
    values = metric.values(by_class)
    if has_ends:
        counts = evaluation.confusion.label_counts
        low, high, method = binomial.ends_of_each_class(metric, counts, settings)
        low, high = np.fmin(np.nan_to_num(low), values), np.fmax(np.nan_to_num(high, nan=1), values)
        columns = values.tolist(), low.clip(0).tolist(), high.clip(0, 1).tolist()
        found = [Estimate(*numbers, method) for numbers in zip(*columns, strict=True)]
    else:
        found = list(map(without_interval, values.tolist()))
    reasons = [(np.isnan(values), "its weights vanish beside the largest")]
    for total in reversed(metric.needs):  # the first that applies is written last
        is_zero = in_floats(total.formula, by_class) == 0
        reasons.append((is_zero, total.if_zero_for_class or total.if_zero))
    for applies, reason in reasons:
        undefined = undefined_because(reason)
        for row in np.flatnonzero(applies):
            found[row] = undefined
    return found


def _from_ranks(metric: AreaMetric, evaluation: Evaluation, settings: Settings) -> list[Estimate]:
    found, statistic = [], Statistic(metric, label=1)
    for table in evaluation.class_areas.tables:
        if table is None:
            found.append(undefined_because("it never occurs in the truth"))
        else:
            ranks = Evaluation(BinaryScore.from_table(table))
            found.append(estimate([statistic], ranks, settings)[statistic])
    return found
