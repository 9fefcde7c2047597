"""Intervals for the areas under curves, and for points on the ROC curve."""

import math
from dataclasses import replace

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.evaluation import Evaluation
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.delta import influence_on, moments_of, of_means
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded, widest
from fourfold._intervals.proportions import as_share_of, on_logit_scale, proportion
from fourfold._intervals.score_bins import ScoreBins
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.entry import AreaMetric
from fourfold._metrics.prevalence import scores_at_prevalence
from fourfold._metrics.scores import placements
from fourfold._metrics.statistic import Statistic
from fourfold._tables.scores import ScoreTable

_FEW_CASES, _VERY_FEW_CASES, _FEWEST_NEGATIVES = 100, 20, 5
_ENOUGH_MISPLACED, _FEWEST_MISPLACED = 10, 3
"""An area rests on about (cases in the smaller class) × (its distance from 0 or 1) cases."""


def class_sizes(evaluation: Evaluation) -> list[float]:
    """How many independent cases the positives and the negatives are worth."""
    sizes = [h.weights.effective_size for h in _scores(evaluation).halves]
    if not evaluation.design.is_grouped:
        return sizes
    return [min(pair) for pair in zip(sizes, evaluation.cases.groups_by_class, strict=True)]


def variance_of_mean(values: Array, weights: Weights) -> float:
    """The sample variance over the number of cases, or its like for weighted ones."""
    cases = weights.effective_size
    if cases <= 1 + 1e-9 or values.min() == values.max():
        return 0
    deviations = values - (weights.amounts / weights.total) @ values
    return float(np.square(weights.norms / weights.total * deviations).sum()) * cases / (cases - 1)


def by_delong(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """DeLong's interval for ROC AUC as pROC gives it, or a safer one where few cases decide it."""
    ((statistic, area),), table = values.items(), _scores(evaluation)
    sizes = class_sizes(evaluation)
    if min(sizes) < 2 or area in (0, 1) or settings.method == "newcombe":
        return {statistic: _newcombe(area, sizes, settings)}
    if evaluation.design.group is None:
        parts = _delong_variances(table)
        variance = sum(parts)
        spread = sum(part**2 / (size - 1) for part, size in zip(parts, sizes, strict=True))
        freedom, method = variance**2 / spread if spread else 1, "delong"  # as Welch has it
    else:
        influence = influence_on(statistic, area, evaluation, needs_rows=False)
        variance, freedom, method = influence.error**2, min(sizes) - 1, influence.method
    if variance == 0:
        return {statistic: _newcombe(area, sizes, settings)}
    # Uneven weights, which pROC does not take, skew the area more than a symmetric interval allows.
    cases = [half.weights.total_cases for half in table.halves]
    is_skewed = any(size < count * (1 - 1e-9) for size, count in zip(sizes, cases, strict=True))
    misplaced, error = min(sizes) * min(area, 1 - area), math.sqrt(variance)
    if settings.method == "delong" or (misplaced >= _ENOUGH_MISPLACED and not is_skewed):
        ends = area - settings.z * error, area + settings.z * error
        return {statistic: bounded(area, ends, (0, 1), method)}
    ends = on_logit_scale(area, settings.student(max(freedom, 1)) * error)
    found = bounded(area, ends, (0, 1), f"{method}-logit")
    is_thin = misplaced < _FEWEST_MISPLACED
    return {statistic: widest(found, _newcombe(area, sizes, settings)) if is_thin else found}


def by_influence(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The delta method in log odds. Few cases do not show their own spread, so get more."""
    found = {}
    for statistic, area in values.items():
        influence = moments_of(statistic, area, evaluation) or influence_on(
            statistic, area, evaluation, needs_rows=False
        )
        sizes = _deciding_cases(statistic, area, evaluation)
        estimate = replace(influence, deciding=min(sizes)).estimate(area, (0, 1), settings)
        if estimate.method != influence.method:  # no case moves it
            estimate = _as_share(statistic, area, evaluation, settings)
        elif sizes[1] < _FEWEST_NEGATIVES and statistic.name.startswith("partial_auc"):
            estimate = widest(estimate, _as_share(statistic, area, evaluation, settings))
        elif sizes[0] < _FEW_CASES:
            estimate = widest(estimate, _as_share(statistic, area, evaluation, settings, sizes[0]))
        found[statistic] = estimate
    return found


def by_bootstrap(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Resample bins of the scores, or the groups. A cut is found again in each resample."""
    found = {}
    for statistic, area in values.items():
        metric = statistic.metric
        assert isinstance(metric, AreaMetric)
        bootstrap, draws = _resampled(metric, area, evaluation, settings)
        estimate = bootstrap.estimate(area, draws, (0, 1))
        if estimate is None:
            estimate = _as_share(statistic, area, evaluation, settings)
        elif metric.influence is None:  # a recall, which is at least as unsure as at a fixed cut
            estimate = widest(
                estimate, as_share_of(class_sizes(evaluation)[0], area, (0, 1), settings)
            )
        found[statistic] = estimate
    return found


def roc_band(evaluation: Evaluation, settings: Settings) -> tuple[Array, Array, Array]:
    """Some false positive rates, and at each the ends of the interval of the recall."""
    table, rates = _scores(evaluation), np.linspace(0, 1, 201) ** 2
    bins = ScoreBins.of(table, detail=256)
    units, amounts = bins.resampler(evaluation.binary_score, settings.seed)

    def recalls(times: Array) -> dict[str, Array]:
        c = bins.counts(amounts(times)).cumulative
        curves = zip(ratio(c.fp, c.fp[-1]).T, ratio(c.tp, c.tp[-1]).T, strict=True)
        return {"recall": np.stack([np.interp(rates, *curve) for curve in curves], axis=1)}

    bootstrap = Bootstrap(units, replace(settings, resamples=settings.resamples or 400), bins.size)
    own = recalls(np.ones((len(units.sizes), 1)))["recall"][:, 0]
    pairs = zip(own, bootstrap.run(recalls)["recall"], strict=True)
    resampled = np.array([bootstrap.ends(recall, draws) for recall, draws in pairs])
    low, high = proportion(own, class_sizes(evaluation)[0], settings)
    return rates, np.fmin(low, resampled[:, 0]).clip(0), np.fmax(high, resampled[:, 1]).clip(0, 1)


def means_by_bootstrap(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """Resample the rows, or the groups, for averages of the areas of every class."""
    areas, design = evaluation.class_areas, evaluation.design
    key = np.zeros(design.weights.size, np.uint64)  # it orders the rows by their content
    for ranking in filter(None, areas.rankings()):
        key = key * np.uint64(0x9E3779B97F4A7C15) + ranking.cells.astype(np.uint64)
    units = design.resampling_units(settings.seed, key)
    shares = (design.weights.amounts / design.weights.total)[:, None]
    bootstrap = Bootstrap(units, settings, width=design.weights.size)
    draws = bootstrap.run(lambda times: areas.resampled(shares * times[units.unit_of_row]))
    return {
        statistic: bootstrap.estimate(value, draws[statistic.name], (0, 1), is_biased=True)
        or of_means({statistic: value}, evaluation, settings)[statistic]
        for statistic, value in values.items()
    }


def _scores(evaluation: Evaluation) -> ScoreTable:
    return evaluation.binary_score.score_table


def _delong_variances(table: ScoreTable) -> list[float]:
    if table.many:
        return table.many.roc_auc_variances
    sides = zip(placements(table.counts), table.places, table.halves, strict=True)
    return [variance_of_mean(placed[at], half.weights) for placed, at, half in sides]


def _resampled(
    metric: AreaMetric, value: float, evaluation: Evaluation, settings: Settings
) -> tuple[Bootstrap, Array]:
    bins = ScoreBins.for_metric(_scores(evaluation), metric)
    units, amounts = bins.resampler(evaluation.binary_score, settings.seed)

    def statistics(times: Array) -> dict[str, Array]:
        counts = scores_at_prevalence(bins.counts(amounts(times)), evaluation.design.prevalence)
        return {"value": metric.compute(counts)}

    bootstrap = Bootstrap(units, settings, width=bins.size)
    draws, undrawn = bootstrap.run(statistics), statistics(np.ones((len(units.sizes), 1)))
    return bootstrap, draws["value"] - undrawn["value"] + value  # binning moves all alike


def _deciding_cases(statistic: Statistic, area: float, evaluation: Evaluation) -> list[float]:
    """The positives, and the negatives within the false positive rate that a metric looks at."""
    assert isinstance(statistic.metric, AreaMetric)
    (positives, negatives), table = class_sizes(evaluation), evaluation.adjusted_scores
    if statistic.name == "average_precision" and table and negatives and area:
        # Where negatives weigh more than positives, a few of them decide the precision.
        up, down = (half.weights.total / half.weights.effective_size for half in table.halves)
        positives /= max(area * (1 - area + area * down / up), 1)
    return [positives, max(negatives * statistic.metric.fpr, 1)]


def _as_share(
    statistic: Statistic, area: float, evaluation: Evaluation, settings: Settings, cases: float = 0
) -> Estimate:
    """An interval from the area and a number of cases alone: by default, the fewest that decide."""
    if statistic.name == "roc_auc":
        return _newcombe(area, class_sizes(evaluation), settings)
    sizes = _deciding_cases(statistic, area, evaluation)
    if statistic.name.startswith("partial_auc"):  # whose scale is halved, with chance at one half
        found = as_share_of(cases or min(sizes), max(2 * area - 1, 0), (0, 1), settings)
        return bounded(area, ((1 + found.low) / 2, (1 + found.high) / 2), (0, 1), found.method)
    method = "exact" if sizes[0] < _VERY_FEW_CASES else settings.method
    return as_share_of(sizes[0], area, (0, 1), replace(settings, method=method))


def _newcombe(auc: float, sizes: list[float], settings: Settings) -> Estimate:
    """Newcombe's score interval: the areas from which the one seen is no surprise."""
    (positives, negatives), squared_z = sizes, settings.z**2
    others = (positives + negatives) / 2 - 1

    def is_plausible(area: float) -> bool:
        shape = 1 + others * ((1 - area) / (2 - area) + area / (1 + area))
        variance = area * (1 - area) * shape / positives / negatives
        return (auc - area) ** 2 <= squared_z * variance

    def end_towards(outside: float) -> float:
        inside = auc
        for _ in range(60):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return inside

    return bounded(auc, (end_towards(0), end_towards(1)), (0, 1), "newcombe")
