"""Intervals for the areas under curves, and for points on the ROC curve."""

import math
from dataclasses import replace

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._data.evaluation import Evaluation
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.delta import estimate_mean
from fourfold._intervals.estimate import Estimate, Estimates, Settings, Values, bounded, widest
from fourfold._intervals.influence import variance_of
from fourfold._intervals.proportions import as_proportion_of, binomial_ends, logit_ends
from fourfold._intervals.score_bins import ScoreBins
from fourfold._intervals.spread import Spread
from fourfold._kernels import Array
from fourfold._metrics.confusion import ratio
from fourfold._metrics.entry import AreaMetric
from fourfold._metrics.prevalence import scores_at_prevalence
from fourfold._metrics.scores import placements
from fourfold._metrics.statistic import Statistic
from fourfold._tables.scores import ScoreTable

_FEW_POSITIVES = 100
_VERY_FEW_POSITIVES = 20
_FEW_NEGATIVES = 5
# ROC AUC rests on about (cases in the smaller class) * (its distance from 0 or 1) misranked cases.
_MISRANKED_FOR_SYMMETRY = 10
_MISRANKED_FOR_DELONG_ALONE = 3


def class_sizes(evaluation: Evaluation) -> list[float]:
    """How many independent cases the positives, and the negatives, of one score are worth."""
    sizes = [
        half.weights.effective_size for half in evaluation.binary_score.score_table.sorted_by_class
    ]
    if not evaluation.design.is_grouped:
        return sizes
    return [min(pair) for pair in zip(sizes, evaluation.cases.groups_by_class, strict=True)]


def area_metric(statistic: Statistic) -> AreaMetric:
    """The metric of a statistic that is an area under a curve, or a point on one."""
    if not isinstance(statistic.metric, AreaMetric):
        raise TypeError(f"{statistic.name} is not a metric of a curve.")
    return statistic.metric


def by_delong(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """DeLong's interval for ROC AUC as pROC gives it, or a safer one where few cases decide it.

    DeLong, DeLong and Clarke-Pearson (1988), "Comparing the areas under two or more correlated
    receiver operating characteristic curves", Biometrics. With groups the variance is
    cluster-robust, as in Obuchowski (1997), "Nonparametric analysis of clustered ROC curve data".
    """
    ((statistic, area),) = values.items()
    table = evaluation.binary_score.score_table
    sizes = class_sizes(evaluation)
    if min(sizes) < 2 or area in (0, 1) or settings.method == "newcombe":
        return {statistic: _newcombe(area, sizes, settings)}
    if evaluation.design.needs_rows:
        variance = variance_of(statistic, area, evaluation)
        standard_error = variance.standard_error
        degrees_of_freedom = min(sizes) - 1
        method = Spread(variance).method
    else:
        terms = _delong_variance_terms(table)
        standard_error = math.sqrt(sum(terms))
        degrees_of_freedom = _welch_degrees_of_freedom(terms, sizes)
        method = "delong"
    if standard_error == 0:
        return {statistic: _newcombe(area, sizes, settings)}
    # Uneven weights, which pROC does not take, skew the area more than a symmetric interval allows.
    cases = [half.weights.total_cases for half in table.sorted_by_class]
    is_skewed = any(size < count * (1 - 1e-9) for size, count in zip(sizes, cases, strict=True))
    misranked = min(sizes) * min(area, 1 - area)
    if settings.method == "delong" or (misranked >= _MISRANKED_FOR_SYMMETRY and not is_skewed):
        half_width = settings.z * standard_error
        return {statistic: bounded(area, (area - half_width, area + half_width), (0, 1), method)}
    half_width = settings.student(max(degrees_of_freedom, 1)) * standard_error
    estimate = bounded(area, logit_ends(area, half_width), (0, 1), f"{method}-logit")
    if misranked < _MISRANKED_FOR_DELONG_ALONE:
        estimate = widest(estimate, _newcombe(area, sizes, settings))
    return {statistic: estimate}


def by_influence(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The delta method in log odds, for average precision and partial AUC.

    Few cases do not show their own variance, so their interval is at least a binomial one.
    """
    estimates = {}
    for statistic, area in values.items():
        positives, negatives = _deciding_cases(statistic, area, evaluation)
        variance = variance_of(statistic, area, evaluation)
        spread = Spread(variance, deciding_cases=min(positives, negatives))
        estimate = spread.estimate(area, (0, 1), settings)
        if estimate.method != spread.method:  # the area has no variance
            estimate = _from_class_sizes(statistic, area, evaluation, settings)
        elif negatives < _FEW_NEGATIVES and statistic.name.startswith("partial_auc"):
            estimate = widest(estimate, _from_class_sizes(statistic, area, evaluation, settings))
        elif positives < _FEW_POSITIVES:
            binomial = _from_class_sizes(statistic, area, evaluation, settings, positives)
            estimate = widest(estimate, binomial)
        estimates[statistic] = estimate
    return estimates


def by_bootstrap(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The bootstrap for metrics of one score's curves. Each resample finds a cut-off again."""
    estimates = {}
    for statistic, area in values.items():
        metric = area_metric(statistic)
        bootstrap, draws = _resample_area(metric, area, evaluation, settings)
        estimate = bootstrap.estimate(area, draws, (0, 1))
        if estimate is None:
            estimate = _from_class_sizes(statistic, area, evaluation, settings)
        elif metric.influence is None:  # a recall, which is at least as unsure as at a fixed cut
            positives, _ = class_sizes(evaluation)
            estimate = widest(estimate, as_proportion_of(positives, area, (0, 1), settings))
        estimates[statistic] = estimate
    return estimates


def roc_band(evaluation: Evaluation, settings: Settings) -> tuple[Array, Array, Array]:
    """A pointwise band around the ROC curve: false positive rates, and the recall's ends at each.

    The ends are the outer ones of the bootstrap's interval and of the binomial one.
    """
    rates = np.linspace(0, 1, 201) ** 2
    bins = ScoreBins.from_table(evaluation.binary_score.score_table, detail=256)
    units, amounts = bins.resampler(evaluation.binary_score, settings.seed)

    def recalls(times: Array) -> dict[str, Array]:
        """The recall at each of the rates, with a column for each resample."""
        counts = bins.counts(amounts(times)).cumulative
        fpr = ratio(counts.fp, counts.fp[-1])
        recall = ratio(counts.tp, counts.tp[-1])
        curves = [np.interp(rates, *curve) for curve in zip(fpr.T, recall.T, strict=True)]
        return {"recall": np.stack(curves, axis=1)}

    bootstrap = Bootstrap(units, replace(settings, resamples=settings.resamples or 400), bins.size)
    observed = recalls(units.original_sample)["recall"][:, 0]
    by_rate = zip(observed, bootstrap.run(recalls)["recall"], strict=True)
    resampled = np.array([bootstrap.ends(recall, draws) for recall, draws in by_rate])
    positives, _ = class_sizes(evaluation)
    low, high = binomial_ends(observed, positives, settings)
    return rates, np.fmin(low, resampled[:, 0]).clip(0), np.fmax(high, resampled[:, 1]).clip(0, 1)


def averages_by_bootstrap(values: Values, evaluation: Evaluation, settings: Settings) -> Estimates:
    """The bootstrap for averages of every class's area. It resamples the rows, or the groups."""
    areas = evaluation.class_areas
    weights = evaluation.design.weights
    row_hashes = np.zeros(weights.size, np.uint64)  # they order the rows by their content
    for ranking in filter(None, areas.rankings()):
        row_hashes = row_hashes * np.uint64(0x9E3779B97F4A7C15) + ranking.cells.astype(np.uint64)
    units = evaluation.design.resampling_units(settings.seed, row_hashes)
    shares = (weights.amounts / weights.total)[:, None]
    bootstrap = Bootstrap(units, settings, width=weights.size)
    draws = bootstrap.run(lambda times: areas.resampled(shares * times[units.unit_of_row]))
    estimates = {}
    for statistic, value in values.items():
        resampled = bootstrap.estimate(value, draws[statistic.name], (0, 1), is_biased=True)
        estimates[statistic] = resampled or estimate_mean(statistic, value, evaluation, settings)
    return estimates


def _delong_variance_terms(table: ScoreTable) -> list[float]:
    """The positives' term and the negatives' term in DeLong's variance, for independent cases."""
    if table.fast_path:
        return table.fast_path.roc_auc_variances
    classes = zip(
        placements(table.counts), table.distinct_score_indexes, table.sorted_by_class, strict=True
    )
    return [
        SamplingDesign(half.weights).variance_of_mean(placement_by_score[places])
        for placement_by_score, places, half in classes
    ]


def _welch_degrees_of_freedom(terms: list[float], sizes: list[float]) -> float:
    """The degrees of freedom of a sum of variances from samples of these sizes (Welch 1947)."""
    denominator = sum(term**2 / (size - 1) for term, size in zip(terms, sizes, strict=True))
    return sum(terms) ** 2 / denominator if denominator else 1


def _resample_area(
    metric: AreaMetric, value: float, evaluation: Evaluation, settings: Settings
) -> tuple[Bootstrap, Array]:
    """A bootstrap of the binned scores, and a metric's value in each resample."""
    bins = ScoreBins.for_metric(evaluation.binary_score.score_table, metric)
    units, amounts = bins.resampler(evaluation.binary_score, settings.seed)

    def areas(times: Array) -> dict[str, Array]:
        """The metric in each resample, at the target prevalence."""
        counts = scores_at_prevalence(bins.counts(amounts(times)), evaluation.design.prevalence)
        return {"area": metric.compute(counts)}

    bootstrap = Bootstrap(units, settings, width=bins.size)
    draws = bootstrap.run(areas)["area"]
    binned_value = areas(units.original_sample)["area"]
    return bootstrap, draws - binned_value + value  # binning moves all the resamples alike


def _deciding_cases(
    statistic: Statistic, area: float, evaluation: Evaluation
) -> tuple[float, float]:
    """How many positives, and negatives within its false positive rate, a metric depends on."""
    positives, negatives = class_sizes(evaluation)
    table = evaluation.adjusted_scores
    if statistic.name == "average_precision" and table and negatives and area:
        # Where negatives weigh more than positives, a few of them decide the precision.
        positive_weight, negative_weight = (
            half.weights.total / half.weights.effective_size for half in table.sorted_by_class
        )
        positives /= max(area * (1 - area + area * negative_weight / positive_weight), 1)
    return positives, max(negatives * area_metric(statistic).fpr, 1)


def _from_class_sizes(
    statistic: Statistic, area: float, evaluation: Evaluation, settings: Settings, cases: float = 0
) -> Estimate:
    """An interval that needs no variance: Newcombe's for ROC AUC, and otherwise a binomial one.

    Partial AUC counts as a proportion of `cases`, by default the fewest that it depends on. Other
    metrics count as a proportion of the positives. Boyd, Eng and Page (2013), "Area under the
    precision-recall curve: point estimates and confidence intervals".
    """
    if statistic.name == "roc_auc":
        return _newcombe(area, class_sizes(evaluation), settings)
    positives, negatives = _deciding_cases(statistic, area, evaluation)
    if statistic.name.startswith("partial_auc"):  # whose scale is halved, with chance at one half
        cases = cases or min(positives, negatives)
        rescaled = as_proportion_of(cases, max(2 * area - 1, 0), (0, 1), settings)
        ends = (1 + rescaled.low) / 2, (1 + rescaled.high) / 2
        return bounded(area, ends, (0, 1), rescaled.method)
    if positives < _VERY_FEW_POSITIVES:
        settings = replace(settings, method="exact")
    return as_proportion_of(positives, area, (0, 1), settings)


def _newcombe(auc: float, sizes: list[float], settings: Settings) -> Estimate:
    """Newcombe's score interval for ROC AUC, from the area and the two classes' sizes alone.

    Newcombe (2006), "Confidence intervals for an effect size measure based on the Mann-Whitney
    statistic. Part 2: asymptotic methods and evaluation", Statistics in Medicine.
    """
    positives, negatives = sizes
    squared_z = settings.z**2
    mean_size_less_one = (positives + negatives) / 2 - 1

    def is_plausible(area: float) -> bool:
        """Whether the observed AUC is within z standard errors of this true area."""
        shape = 1 + mean_size_less_one * ((1 - area) / (2 - area) + area / (1 + area))
        variance = area * (1 - area) * shape / positives / negatives
        return (auc - area) ** 2 <= squared_z * variance

    def end_towards(outside: float) -> float:
        """The last plausible area on the way from the observed one to 0 or 1, by bisection."""
        inside = auc
        for _ in range(60):
            middle = (inside + outside) / 2
            if is_plausible(middle):
                inside = middle
            else:
                outside = middle
        return inside

    return bounded(auc, (end_towards(0), end_towards(1)), (0, 1), "newcombe")
