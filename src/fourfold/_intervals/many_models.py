"""Every pair among several models, corrected so that all the verdicts hold at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import NormalDist
from typing import TypeAlias

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.variance import Variance
from fourfold._intervals.auc import class_sizes
from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.difference import Difference, range_of_change
from fourfold._intervals.estimate import Settings, bounded, holm
from fourfold._intervals.influence import influence_of_every_row
from fourfold._intervals.model import Model, no_costs
from fourfold._intervals.one_sample_tests import placement_values, with_unseen_costs
from fourfold._intervals.paired import (
    Test,
    among_many,
    differences,
    simpler_problem,
    suitable_test,
    with_unseen_heavy_cases,
)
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
from fourfold._intervals.tuned_labels import cross_fitted_t, optimism_of_difference, widened_change
from fourfold._kernels import Array
from fourfold._metrics.statistic import COST, Statistic

_DRAWS = 20_000
_FEWEST_ERRORS = 5
"""Fewer errors count as this many, or t would be too wide to tell any two models apart."""


@dataclass(frozen=True)
class Pair:
    """A difference between two of several models. Its p-value is that of this pair by itself."""

    difference: Difference
    adjusted_p_value: float
    is_clear: bool
    level: float
    """The level that its interval has by itself, so that those of all pairs hold together."""


Pairs: TypeAlias = dict[tuple[int, int], Pair]
"""The pairs by the indexes of their two models, the earlier first."""


def every_pair(statistic: Statistic, models: Sequence[Model], settings: Settings) -> Pairs:
    """Each later model's difference from each earlier one, with simultaneous intervals.

    Pairs are judged by the max-t method. One that it cannot judge gets its own test with
    Bonferroni's correction. With folds or runs every pair does, and the p-values get Holm's.
    """
    index_pairs = list(combinations(range(len(models)), 2))
    pair_count = len(index_pairs)
    has_replicates = suitable_test(statistic, models) in (Test.FOLDS, Test.RUNS)
    pairs = {} if has_replicates else _by_max_t(statistic, models, settings, pair_count)
    strict = settings.among(pair_count)
    remaining = {
        (a, b): among_many([statistic], models[a], models[b], strict)[statistic]
        for a, b in index_pairs
        if (a, b) not in pairs
    }
    p_values = [difference.p_value for difference in remaining.values()]
    if has_replicates:
        adjusted_p_values = holm(p_values)
    else:  # beside pairs that max-t has judged, only Bonferroni's correction holds
        adjusted_p_values = [min(p_value * pair_count, 1) for p_value in p_values]
    for (indexes, difference), adjusted in zip(remaining.items(), adjusted_p_values, strict=True):
        pairs[indexes] = Pair(difference, adjusted, adjusted < 1 - settings.level, strict.level)
    return {indexes: pairs[indexes] for indexes in index_pairs}


def _by_max_t(
    statistic: Statistic, models: Sequence[Model], settings: Settings, pair_count: int
) -> Pairs:
    """The pairs whose difference has a variance, judged by the single-step max-t method.

    Each t-statistic is set against the largest that equal models would give among all the pairs.
    Westfall and Young (1993), Resampling-Based Multiple Testing; Hothorn, Bretz and Westfall
    (2008), "Simultaneous inference in general parametric models", Biometrical Journal.
    """
    from scipy.special import stdtr

    values = [model.value(statistic) for model in models]
    finite = [index for index, value in enumerate(values) if math.isfinite(value)]
    if len(finite) < 2:
        return {}
    covariance, degrees_of_freedom = _covariance(statistic, [models[i] for i in finite], settings)
    standard_errors = _standard_errors_of_differences(covariance)
    if np.isnan(standard_errors).all():
        return {}
    null_draws = _draw_max_t(covariance, standard_errors, degrees_of_freedom, settings.seed)
    critical_value = float(np.quantile(null_draws, settings.level))
    level = min(2 * NormalDist().cdf(critical_value) - 1, 1 - 1e-12)
    has_exact_test = suitable_test(statistic, models) is Test.MCNEMAR
    pairs = {}
    for (row, a), (column, b) in combinations(enumerate(finite), 2):
        standard_error = float(standard_errors[row, column])
        if math.isnan(standard_error):
            continue
        change = values[b] - values[a]
        t = abs(change) / standard_error
        optimism = optimism_of_difference(statistic, models[a].evaluation, models[b].evaluation)
        if optimism is not None:
            t = min(t, cross_fitted_t(change, standard_error, optimism))
        if has_exact_test:
            p_value = differences([statistic], models[a], models[b], settings)[statistic].p_value
        else:
            p_value = 2 * float(stdtr(degrees_of_freedom, -t))
        max_t_p_value = (_DRAWS - int(null_draws.searchsorted(t)) + 1) / (_DRAWS + 1)
        adjusted = max(p_value, min(max_t_p_value, p_value * pair_count))
        half_width = critical_value * standard_error
        ends = change - half_width, change + half_width
        estimate = bounded(change, ends, range_of_change(statistic), "max-t")
        if optimism is not None:
            estimate = widened_change(statistic, estimate, optimism)
        difference = Difference(values[a], values[b], estimate, p_value)
        # Every pair lacks the same cases, so the room for those needs no correction.
        if statistic == COST:
            difference = with_unseen_costs(difference, models[a], models[b], settings)
        else:
            difference = with_unseen_heavy_cases(
                statistic, difference, models[a], models[b], settings
            )
        adjusted = max(adjusted, difference.p_value)
        is_clear = replace(difference, p_value=adjusted).is_clear(settings)
        pairs[a, b] = Pair(difference, adjusted, is_clear, level)
    return pairs


def _standard_errors_of_differences(covariance: Array) -> Array:
    """The standard error of each model's difference from each other, or NaN where it is 0."""
    variances = np.diag(covariance)
    sums = variances[:, None] + variances
    of_differences = sums - 2 * covariance
    return np.asarray(np.sqrt(np.where(of_differences > 1e-12 * sums, of_differences, np.nan)))


def _draw_max_t(
    covariance: Array, standard_errors: Array, degrees_of_freedom: float, seed: int
) -> Array:
    """Draws of the largest t-statistic among the pairs of equal models, in ascending order."""
    random = np.random.default_rng(seed)
    eigenvalues, eigenvectors = np.linalg.eigh(covariance)
    # The symmetric root does not depend on the signs that the solver happens to give.
    root = eigenvectors * np.sqrt(eigenvalues.clip(0)) @ eigenvectors.T
    noise = root @ random.standard_normal((len(root), _DRAWS))
    largest = np.zeros(_DRAWS)
    for noise_of_model, errors_to_others in zip(noise, standard_errors, strict=True):
        z_statistics = np.abs(noise - noise_of_model) / errors_to_others[:, None]
        largest = np.fmax(largest, np.fmax.reduce(z_statistics))
    if math.isfinite(degrees_of_freedom):
        largest /= np.sqrt(random.chisquare(degrees_of_freedom, _DRAWS) / degrees_of_freedom)
    return np.sort(largest)


def _covariance(
    statistic: Statistic, models: Sequence[Model], settings: Settings
) -> tuple[Array, float]:
    """The covariance matrix of the models' values of a statistic, and its degrees of freedom."""
    if problem := simpler_problem(statistic, models):
        statistic, models = problem
    evaluations = [model.evaluation for model in models]
    match suitable_test(statistic, models):
        case Test.MCNEMAR:
            return _covariance_of_accuracies(evaluations), math.inf
        case Test.DELONG:
            return _delong_covariance(evaluations), math.inf
        case Test.DELTA:
            influences = [influence_of_every_row(statistic, model) for model in evaluations]
            covariance = influences[0].design.covariance_of([i.of_row for i in influences])
            return covariance, min(Spread(i.variance).degrees_of_freedom for i in influences)
        case Test.RANKS:
            return _covariance_of_areas(statistic, evaluations, settings)
        case Test.COSTS:
            bootstrap, draws = resample_costs(models, settings)
            of_costs = float(np.mean(list(map(_degrees_of_freedom_of_cost, models))))
            return _covariance_of_draws(draws, bootstrap), min(of_costs, bootstrap.count - 1)
        case Test.COUNTS if has_tiny_class(statistic, models):
            contributions = jackknife_counts([statistic], models, settings)[statistic]
            spreads = [Spread(Variance.from_groups(of_model)) for of_model in contributions]
            return contributions @ contributions.T, min(s.degrees_of_freedom for s in spreads)
        case _:
            bootstrap, draws_by_statistic = resample_counts([statistic], models, settings)
            weights = evaluations[0].design.weights
            by_model = [weights.take(~e.answers.is_right).effective_size for e in evaluations]
            errors = max(float(np.mean(by_model)), _FEWEST_ERRORS)
            deciding = min(bootstrap.units.group_count or math.inf, errors)
            covariance = _covariance_of_draws(draws_by_statistic[statistic], bootstrap)
            return covariance, _degrees_of_freedom(bootstrap.count, deciding)


def _covariance_of_areas(
    statistic: Statistic, models: Sequence[Evaluation], settings: Settings
) -> tuple[Array, float]:
    """The covariance of a metric of the models' curves, and its degrees of freedom."""
    rarer_class = min(class_sizes(models[0]))
    if rarer_class < 2 or not is_weighted_average_precision(statistic, models[0]):
        bootstrap, draws = resample_ranks(statistic, models, settings)
        degrees_of_freedom = _degrees_of_freedom(bootstrap.count, rarer_class)
        return _covariance_of_draws(draws, bootstrap), degrees_of_freedom
    contributions = jackknife_ranks(statistic, models, settings)
    variances = [Variance.from_groups(of_model) for of_model in contributions]
    spreads = [Spread(variance.with_normal_degrees_of_freedom()) for variance in variances]
    degrees_of_freedom = min(spread.degrees_of_freedom for spread in spreads)
    return contributions @ contributions.T, min(degrees_of_freedom, rarer_class - 1)


def _degrees_of_freedom_of_cost(model: Model) -> float:
    """The degrees of freedom of a total cost's variance: few, if a few costly errors make it up."""
    if model.pricing is None:
        raise no_costs()
    paid = model.pricing.priced_cases.paid
    design = model.evaluation.design
    deviations = paid - np.average(paid, weights=design.weights.amounts)
    return Spread(design.variance_of(deviations / (np.abs(paid).max() or 1))).degrees_of_freedom


def _covariance_of_accuracies(models: Sequence[Evaluation]) -> Array:
    """The covariance of the models' accuracies, with a pseudo-case that only each gets wrong."""
    design = models[0].design
    is_right = np.array([model.answers.is_right for model in models], np.float64)
    of_pseudo_cases = np.eye(len(models)) / design.weights.total_cases**2
    return np.asarray(design.covariance_of_means(is_right) + of_pseudo_cases)


def _delong_covariance(models: Sequence[Evaluation]) -> Array:
    """The covariance of the models' ROC AUCs, by DeLong, DeLong and Clarke-Pearson (1988)."""
    cases = models[0].cases
    placements = np.array(list(map(placement_values, models)))
    of_positives, of_negatives = (
        cases.design.take(rows).covariance_of_means(placements[:, rows])
        for rows in (np.flatnonzero(cases.is_positive), np.flatnonzero(~cases.is_positive))
    )
    return np.asarray(of_positives + of_negatives)


def _covariance_of_draws(draws: Array, bootstrap: Bootstrap) -> Array:
    """The covariance of the models' resampled values, over the resamples in which all have one.

    Resamples of groups understate it, and get Bessel's correction.
    """
    groups = bootstrap.units.group_count or math.inf
    defined = draws[:, np.isfinite(draws).all(0)]
    if defined.shape[1] < 2 or groups <= 1:
        return np.full((len(draws), len(draws)), math.nan)
    return np.asarray(np.cov(defined) / (1 - 1 / groups))


def _degrees_of_freedom(resamples: int, cases: float) -> float:
    """The degrees of freedom of a resampled covariance. Few resamples and few cases both count."""
    return max(1 / sum(1 / max(count - 1, 1) for count in (resamples, cases)), 1)
